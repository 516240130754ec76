//! The commands, and the options that several of them share.

use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, Parser, Subcommand, ValueEnum, value_parser};
use heapwright_search::MAX_SIZE;

/// Describe a data structure's shape once, and test its real C or Java code on every valid input.
#[derive(Parser)]
#[command(name = "heapwright", version, max_term_width = 100)]
#[command(
    after_help = "Exit codes: 0 holds, 1 violated, 2 bad input, 3 inconclusive, 4 a fault in heapwright."
)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Write a first shape file, guessed from the types and functions of some code
    #[command(after_help = "Example:\n  heapwright init src/rbtree.c --cflags '-Iinclude'")]
    Init(crate::init::Args),
    /// Run every op on every valid input, smallest first
    #[command(after_help = "Example:\n  heapwright test rbtree.shape --max-size 8")]
    Test(crate::test::Args),
    /// Prove every op for every valid input within a bound, without visiting each
    #[command(after_help = "Example:\n  heapwright verify rbtree.shape --height 8")]
    Verify(crate::verify::Args),
    /// Find a shortest sequence of public calls after which a goal is met
    #[command(after_help = "Example:\n  heapwright synth Link.java --goal Link.isWanted")]
    Synth(crate::synth::Args),
    /// Find an input on which a line runs, or prove that there is none
    #[command(
        after_help = "Example:\n  heapwright reach ring.c --function survivor --line ring.c:25 --times 20"
    )]
    Reach(crate::reach::Args),
    /// Write a small test suite that takes every branch that can be taken
    #[command(
        after_help = "Example:\n  heapwright cover AvlTree.java --calls 8\n  heapwright cover ring.c --function survivor"
    )]
    Cover(crate::cover::Args),
    /// List, count or sample the valid instances of a predicate
    #[command(
        after_help = "Example:\n  heapwright generate rbtree.shape --size 10 --values 10 --count"
    )]
    Generate(crate::generate::Args),
    /// Compare what a predicate allows with what sequences of calls reach
    #[command(after_help = "Example:\n  heapwright compare rbtree.shape --max-size 5")]
    Compare(crate::compare::Args),
    /// List invalid instances of a predicate, or test a validator with them
    #[command(
        after_help = "Example:\n  heapwright mutate rbtree.shape --max-size 4 --validator rb_is_valid"
    )]
    Mutate(crate::mutate::Args),
    /// Take a core of a program at a function's entry or at its crash, or of a running process
    #[command(
        after_help = "Example:\n  heapwright capture -o tree.core --at tree_find -- ./app input"
    )]
    Capture(crate::capture::Args),
    /// Check a predicate on a core or a snapshot, and say which link is wrong
    #[command(
        after_help = "Example:\n  heapwright check rbtree.shape --heap core --root '&g_tree'"
    )]
    Check(crate::check::Args),
    /// Fold a core or a snapshot into a page to explore, or a picture
    #[command(after_help = "Example:\n  heapwright view --heap core -o heap.html")]
    View(crate::view::Args),
    /// Write a shape file from example heaps, or from a run of a program
    #[command(
        after_help = "Example:\n  heapwright learn -o tree.shape --source tree.c --at tree_find -- ./tests"
    )]
    Learn(crate::learn::Args),
    /// Print a script that adds `heapwright check` and `heapwright view` to gdb
    #[command(after_help = "Example:\n  heapwright gdb-script > hw.py && gdb -x hw.py ./app")]
    GdbScript,
    /// Write C or Java that validates a structure at run time, for a trust boundary
    #[command(after_help = "Example:\n  heapwright wrap rbtree.shape -o src/guard")]
    Wrap(crate::wrap::Args),
    /// Write the predicates for VeriFast, or in the SMT-LIB dialect of SL-COMP
    #[command(after_help = "Example:\n  heapwright export rbtree.shape --to verifast -o rbtree.gh")]
    Export(crate::export::Args),
    /// Join the reports of shards into the one that a single machine would have given
    #[command(
        after_help = "Example:\n  seq 8 | parallel heapwright test rbtree.shape --max-size 16 --shard {}/8\n  heapwright merge heapwright-out"
    )]
    Merge(crate::merge::Args),
    /// Check a shape file against the code, and warn of what would make a test vacuous
    #[command(after_help = "Example:\n  heapwright lint rbtree.shape")]
    Lint(crate::lint::Args),
    /// Say which outside tools are here, and what each missing one would enable
    #[command(after_help = "Example:\n  heapwright doctor")]
    Doctor(crate::doctor::Args),
    /// Print a script that has a shell complete commands and options
    #[command(after_help = "Example:\n  source <(heapwright completions bash)")]
    Completions(crate::manual::Completions),
    /// Print the manual page, or write one for each command
    #[command(after_help = "Example:\n  heapwright man | man -l -")]
    Man(crate::manual::Pages),
}

#[derive(Args, Debug)]
#[command(next_help_heading = "Bounds")]
pub struct Bounds {
    /// Exactly this size
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(..=i64::from(MAX_SIZE)))]
    pub size: Option<u32>,
    /// Every size from 0 to this
    #[arg(long, value_name = "N", conflicts_with = "size", value_parser = value_parser!(u32).range(..=i64::from(MAX_SIZE)))]
    pub max_size: Option<u32>,
    /// Integers that nothing else decides run from 0 to K-1 [default: the size plus one]
    #[arg(long, value_name = "K", value_parser = value_parser!(u32).range(..=1_000_000_000))]
    pub values: Option<u32>,
}

impl Bounds {
    pub fn sizes(&self) -> Option<RangeInclusive<u32>> {
        self.size.map(|size| size..=size).or(self.max_size.map(|size| 0..=size))
    }
}

#[derive(Args)]
#[command(next_help_heading = "Bounds")]
pub struct Sampling {
    /// Draw this many at random, in place of taking all
    #[arg(long, value_name = "M", value_parser = value_parser!(u64).range(1..))]
    pub sample: Option<u64>,
    /// The same seed gives the same sample
    #[arg(long, value_name = "S", default_value_t = 0)]
    pub seed: u64,
}

#[derive(Args, Clone)]
#[command(next_help_heading = "Building")]
pub struct Building {
    /// The C compiler: gcc or clang [default: $CC, or cc]
    #[arg(long, value_name = "COMMAND")]
    pub cc: Option<String>,
    /// Compiler flags, after those of the shape file
    #[arg(long, value_name = "FLAGS", allow_hyphen_values = true)]
    pub cflags: Vec<String>,
    /// Java's folders and jars, with colons between, after those of the shape file
    #[arg(long, visible_alias = "cp", value_name = "PATHS")]
    pub classpath: Vec<String>,
}

/// What every long command takes.
#[derive(Args)]
#[command(next_help_heading = "Running")]
pub struct Running {
    /// How many cores to use [default: all]
    #[arg(short, long, value_name = "N", value_parser = value_parser!(u16).range(1..=1024))]
    pub jobs: Option<u16>,
    /// Give up after this long, with the verdict `inconclusive`
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    pub timeout: Option<Duration>,
    /// Where pictures, reproducers and other files go
    #[arg(long, value_name = "DIR", default_value = "heapwright-out")]
    pub out: PathBuf,
    /// The form of the report
    #[arg(long, value_enum, default_value_t)]
    pub format: Format,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
pub enum Format {
    #[default]
    Text,
    Json,
    Junit,
    Sarif,
}

impl From<Format> for heapwright_report::Format {
    fn from(format: Format) -> Self {
        match format {
            Format::Text => Self::Text,
            Format::Json => Self::Json,
            Format::Junit => Self::Junit,
            Format::Sarif => Self::Sarif,
        }
    }
}

pub fn seconds(text: &str) -> Result<Duration, String> {
    let seconds = text.parse().ok().filter(|seconds| (0.0..=1e9).contains(seconds));
    seconds
        .map(Duration::from_secs_f64)
        .ok_or_else(|| "expected a number of seconds from 0 to 1e9".into())
}
