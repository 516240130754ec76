//! `heapwright cover`.

use std::path::PathBuf;
use std::time::Duration;

use heapwright_reach::{Criterion, Goal};
use heapwright_report::Report;

use crate::args::{Building, Running, seconds};
use crate::failure::Failure;
use crate::function;
use crate::sequences::failure;
use crate::session::{Session, or_halted};
use crate::symbolic::{self, Setting};
use crate::test::Native;

#[derive(clap::Args)]
pub struct Args {
    /// A shape file, a C file, a Java source file or the name of a class
    subject: PathBuf,
    #[command(flatten)]
    function: function::Args,
    /// With --function, cover each line that has code, and not each branch
    #[arg(long, requires = "function")]
    statements: bool,
    /// With no --calls, try longer sequences for this long; with --function, go on for this long after each find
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
    let report = match args.function.are_given() {
        true => or_halted(cover_function(args, &session), Report::new("cover", "path"), &subject)?,
        false => or_halted(cover(args, &session), Report::new("cover", "state"), &subject)?,
    };
    session.finish(&report)
}

fn cover(args: &Args, session: &Session) -> Result<Report, Failure> {
    let (subject, api) =
        args.symbolic.open(&args.subject, (None, true), &args.building, session)?;
    let (sanitize, limits) = (&args.native.sanitize(), args.native.limits());
    let setting = Setting { time: args.seconds, sanitize, limits, out: &args.running.out, session };
    let search = args.symbolic.search(&subject, &api, setting)?;
    search.cover().map_err(|error| failure(error, &subject.spec.sources))
}

fn cover_function(args: &Args, session: &Session) -> Result<Report, Failure> {
    if args.symbolic.sequences.are_given() {
        return Err(Failure::usage(
            "--function searches the inputs of one call, and makes no sequences",
            "leave out --calls and --call",
        ));
    }
    let (building, solver, out) =
        (&args.building, args.symbolic.solving.solver(session)?, &args.running.out);
    let (memory, limits) = (args.symbolic.sequences.memory.bytes(), args.native.limits());
    let setting = function::Setting { building, solver, memory, limits, out, session };
    args.function.run(&args.subject, setting, |task| {
        match task.competition.map(|it| &it.property.goal) {
            Some(&Goal::All(criterion)) => task.cover(criterion, args.seconds),
            Some(_) => Err(heapwright_calls::Error::usage(
                "this property asks for a call",
                "give it to `heapwright reach`",
            )),
            None => task.cover(
                if args.statements { Criterion::Statements } else { Criterion::Branches },
                args.seconds,
            ),
        }
    })
}
