//! `heapwright check`.

use std::path::{Path, PathBuf};

use heapwright_check::{Error, Inspection};
use heapwright_machine::ir::Module;
use heapwright_report::Report;
use heapwright_shape::Spec;

use crate::args::{Building, Running};
use crate::failure::Failure;
use crate::heaps::HeapArgs;
use crate::model;
use crate::session::{self, Session};
use crate::subject::{self, Form, Subject};

#[derive(clap::Args)]
pub struct Args {
    /// A shape file or a class model (.use)
    #[arg(value_name = "SUBJECT")]
    pub subject: PathBuf,
    /// The predicate [default: the only one that no other calls]
    #[arg(long, value_name = "P")]
    pub pred: Option<String>,
    /// Write the structure alone as a JSON snapshot, which can be checked without the program
    #[arg(long, value_name = "FILE")]
    pub save: Option<PathBuf>,
    /// For a class model, also print the value of this OCL expression; may repeat
    #[arg(long, value_name = "EXPR", allow_hyphen_values = true)]
    pub query: Vec<String>,
    #[command(flatten)]
    pub heaps: HeapArgs,
    #[command(flatten)]
    pub building: Building,
    #[command(flatten)]
    pub running: Running,
}

pub fn run(args: &Args) -> Result<u8, Failure> {
    let session = Session::start(&args.running, true);
    let name = args.subject.display().to_string();
    let outcome = if Form::of(&args.subject, &args.building) == Form::Model {
        model::check::check(args, &session)
    } else {
        model::refuse(&[(!args.query.is_empty(), "--query")], model::SHAPE)?;
        check(args, &name, &session)
    };
    let report = session::or_halted(outcome, Report::new("check", "object"), &name)?;
    session.finish(&report)
}

fn check(args: &Args, name: &str, session: &Session) -> Result<Report, Failure> {
    session.progress.stage("reading the heap");
    let (mut heaps, spec) =
        args.heaps.open(Some(&args.subject), &args.building, &session.budget)?;
    let spec = spec.ok_or_else(|| Failure::Internal("the shape file was not read".into()))?;
    let (code, why_not) = match real_code(&args.subject, &args.building, &spec, session) {
        Ok(code) => (code, None),
        Err(Failure::BadInput(why)) => (None, Some(why)),
        Err(other) => return Err(other),
    };
    let inspection = Inspection {
        subject: name,
        spec: &spec,
        pred: subject::pred(name, &spec, args.pred.as_deref())?,
        roots: &args.heaps.roots,
        module: code.as_ref().map(|(module, units)| (module, &units[..])),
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
    let lacked = why_not.filter(|_| !report.doubts.is_empty());
    report.notes.extend(
        lacked.map(|why| format!("the code is read from `source` files, with clang:\n{why}")),
    );
    Ok(report)
}

/// The code of the functions that the shape file calls, if any, and the unit of each.
pub fn real_code(
    shape: &Path,
    building: &Building,
    spec: &Spec,
    session: &Session,
) -> Result<Option<(Module, Vec<usize>)>, Failure> {
    if spec.pure.is_empty() || spec.schema.types.is_java() {
        return Ok(None);
    }
    let compiled = Subject::open(shape, building, &session.budget)?;
    let unit = |name: &str| {
        compiled.spec.pure.iter().find(|function| function.name == name).map_or(0, |f| f.unit)
    };
    let units = spec.pure.iter().map(|function| unit(&function.name)).collect();
    Ok(Some((crate::subject::module(compiled.c()?, &compiled.spec)?, units)))
}
