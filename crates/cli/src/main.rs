//! The command line. This is the only crate that prints or exits.

mod args;
mod capture;
mod check;
mod compare;
mod cover;
mod doctor;
mod export;
mod failure;
mod function;
mod generate;
mod heaps;
mod init;
mod instances;
mod learn;
mod lint;
mod manual;
mod memory;
mod merge;
mod model;
mod mutate;
mod outlet;
mod reach;
mod sequences;
mod session;
mod shards;
mod subject;
mod symbolic;
mod synth;
mod terminal;
mod test;
mod tracer;
mod unloadable;
mod verify;
mod view;
mod wrap;

use std::process::ExitCode;

use clap::Parser;

use args::{Cli, Command};
use failure::Failure;

/// Deeply nested shape files and heaps recurse, within stated limits.
const STACK_BYTES: usize = 1 << 28;

fn main() -> ExitCode {
    let cli = Cli::parse();
    failure::exit_on_panic();
    let work = std::thread::Builder::new().stack_size(STACK_BYTES).spawn(move || run(&cli.command));
    let outcome = work.ok().and_then(|work| work.join().ok());
    let outcome = outcome.unwrap_or_else(|| Err(Failure::Internal("cannot start a thread".into())));
    outcome.unwrap_or_else(Failure::report).into()
}

/// Gives the exit code.
fn run(command: &Command) -> Result<u8, Failure> {
    match command {
        Command::Init(args) => init::run(args),
        Command::Test(args) => test::run(args),
        Command::Verify(args) => verify::run(args),
        Command::Synth(args) => synth::run(args),
        Command::Reach(args) => reach::run(args),
        Command::Cover(args) => cover::run(args),
        Command::Generate(args) => generate::run(args),
        Command::Compare(args) => compare::run(args),
        Command::Mutate(args) => mutate::run(args),
        Command::Capture(args) => capture::run(args),
        Command::Check(args) => check::run(args),
        Command::View(args) => view::run(args),
        Command::Learn(args) => learn::run(args),
        Command::GdbScript => capture::print_script(),
        Command::Wrap(args) => wrap::run(args),
        Command::Export(args) => export::run(args),
        Command::Merge(args) => merge::run(args),
        Command::Lint(args) => lint::run(args),
        Command::Doctor(args) => doctor::run(args),
        Command::Completions(args) => manual::completions(args),
        Command::Man(args) => manual::pages(args),
    }
}
