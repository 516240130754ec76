//! `heapwright check`.

use std::path::PathBuf;

use heapwright_check::{Error, Inspection, NoInterpreter};
use heapwright_report::Report;

use crate::args::{Building, Running};
use crate::failure::Failure;
use crate::heaps::HeapArgs;
use crate::session::{self, Session};
use crate::subject;

#[derive(clap::Args)]
pub struct Args {
    /// A shape file
    #[arg(value_name = "SUBJECT")]
    subject: PathBuf,
    /// The predicate [default: the only one that no other calls]
    #[arg(long, value_name = "P")]
    pred: Option<String>,
    /// Write the structure alone as a JSON snapshot, which can be checked without the program
    #[arg(long, value_name = "FILE")]
    save: Option<PathBuf>,
    #[command(flatten)]
    heaps: HeapArgs,
    #[command(flatten)]
    building: Building,
    #[command(flatten)]
    running: Running,
}

pub fn run(args: &Args) -> Result<u8, Failure> {
    let session = Session::start(&args.running, true);
    let name = args.subject.display().to_string();
    let report =
        session::or_halted(check(args, &name, &session), Report::new("check", "object"), &name)?;
    session.finish(&report)
}

fn check(args: &Args, name: &str, session: &Session) -> Result<Report, Failure> {
    session.progress.stage("reading debug information");
    let (mut heaps, spec) =
        args.heaps.open(Some(&args.subject), &args.building, &session.budget)?;
    let spec = spec.ok_or_else(|| Failure::Internal("the shape file was not read".into()))?;
    let inspection = Inspection {
        subject: name,
        spec: &spec,
        pred: subject::pred(name, &spec, args.pred.as_deref())?,
        roots: &args.heaps.roots,
        pure: &NoInterpreter,
        budget: &session.budget,
        progress: &session.progress,
        out: &args.running.out,
        save: args.save.as_deref(),
    };
    let (mut report, halt) =
        inspection.run(&mut heaps.reader, &heaps.entries).map_err(|error| match error {
            Error::Input(diagnostic) => Failure::of(&diagnostic, &spec.sources),
            Error::File(error) => error.into(),
        })?;
    report.doubts.extend(halt.map(|halt| session::halted(halt, name, "before the walk was done")));
    Ok(report)
}
