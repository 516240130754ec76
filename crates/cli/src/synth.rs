//! `heapwright synth`.

use std::path::PathBuf;
use std::time::Duration;

use heapwright_report::Report;

use crate::args::{Building, Running, seconds};
use crate::failure::Failure;
use crate::sequences::failure;
use crate::session::{Session, or_halted};
use crate::symbolic::{self, Setting};
use crate::test::Native;

#[derive(clap::Args)]
pub struct Args {
    /// A shape file, a C file, a Java source file or the name of a class
    subject: PathBuf,
    /// A predicate, a boolean C function, or a boolean Java method as `method` or `pkg.Class.method`
    #[arg(long, value_name = "G")]
    goal: String,
    /// Also report how long the search took, without the run on the real code
    #[arg(long)]
    timed: bool,
    /// With no --calls, try longer sequences for this long
    #[arg(long, value_name = "SECONDS", default_value = "10", value_parser = seconds, conflicts_with = "calls")]
    seconds: Duration,
    #[command(flatten)]
    symbolic: symbolic::Args,
    #[command(flatten)]
    building: Building,
    #[command(flatten)]
    native: Native,
    #[command(flatten)]
    running: Running,
}

pub fn run(args: &Args) -> Result<u8, Failure> {
    let session = Session::start(&args.running, true);
    let subject = args.subject.display().to_string();
    let report = or_halted(synth(args, &session), Report::new("synth", "state"), &subject)?;
    session.finish(&report)
}

fn synth(args: &Args, session: &Session) -> Result<Report, Failure> {
    let (subject, mut api) =
        args.symbolic.open(&args.subject, (Some(&args.goal), false), &args.building, session)?;
    api.pass_null_to_goal();
    let (sanitize, limits) = (&args.native.sanitize(), args.native.limits());
    let setting = Setting { time: args.seconds, sanitize, limits, out: &args.running.out, session };
    let search = args.symbolic.search(&subject, &api, setting)?;
    search.synth(args.timed).map_err(|error| failure(error, &subject.spec.sources))
}
