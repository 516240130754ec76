//! `heapwright compare`.

use std::path::PathBuf;

use heapwright_calls::Comparison;
use heapwright_report::Report;

use crate::args::{Bounds, Building, Running};
use crate::failure::Failure;
use crate::sequences::{self, Setting};
use crate::session::{Session, or_halted};
use crate::test::Native;

#[derive(clap::Args)]
#[command(mut_arg("size", |arg| arg.hide(true)), mut_arg("functions", |arg| arg.hide(true)))]
#[command(mut_arg("calls", |arg| arg.help("The most calls in a sequence [default: twice the size plus one]")))]
pub struct Args {
    /// A shape file
    subject: PathBuf,
    /// The predicate [default: the one that no other calls]
    #[arg(long, value_name = "P")]
    pred: Option<String>,
    #[command(flatten)]
    bounds: Bounds,
    #[command(flatten)]
    sequences: sequences::Args,
    #[command(flatten)]
    building: Building,
    #[command(flatten)]
    native: Native,
    #[command(flatten)]
    running: Running,
}

pub fn run(args: &Args) -> Result<u8, Failure> {
    let max_size = args.bounds.max_size;
    let max_size = max_size
        .ok_or_else(|| Failure::usage("`compare` needs a largest size", "add --max-size N"))?;
    let session = Session::start(&args.running, true);
    let subject = args.subject.display().to_string();
    let report =
        or_halted(compare(args, max_size, &session), Report::new("compare", "instance"), &subject)?;
    session.finish(&report)
}

fn compare(args: &Args, max_size: u32, session: &Session) -> Result<Report, Failure> {
    let callable = args.sequences.open(&args.subject, &args.building, session)?;
    let pred = callable.subject.pred(args.pred.as_deref())?;
    let ((calls, values), memory) =
        (args.sequences.bounds(&args.bounds)?, args.sequences.memory.bytes());
    let (sanitize, limits, out) =
        (&args.native.sanitize(), args.native.limits(), &*args.running.out);
    callable.report(Setting { calls, values, memory, sanitize, limits, out, session }, |search| {
        let report = search.compare(Comparison { pred, max_size });
        report.map_err(|error| Failure::native(error, &search.spec.sources))
    })
}
