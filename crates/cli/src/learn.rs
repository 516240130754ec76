//! `heapwright learn`.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use clap::value_parser;
use heapwright_capture::{Capture, Ending, Moment, Target};
use heapwright_dump::Entry;
use heapwright_heap::snapshot::Document;
use heapwright_init::Preamble;
use heapwright_learn::{Destination, Error, Examples, Gathering, gather, gather_untyped};
use heapwright_report::words::counted;
use heapwright_report::{FileError, Report, Warning, write_file};
use heapwright_shape::Sources;

use crate::args::{Building, Format, Running};
use crate::failure::Failure;
use crate::heaps::HeapArgs;
use crate::session::{self, Session};
use crate::subject::Form;

#[derive(clap::Args)]
pub struct Args {
    /// The shape file to write
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// Replace the file even if `learn` did not write it
    #[arg(long)]
    force: bool,
    /// A heap that the predicate must reject
    #[arg(long = "not", value_name = "FILE")]
    invalid: Vec<PathBuf>,
    /// The C file, '<header.h>', Java file or class with the types. The shape file names it, and gets ops for it
    #[arg(long, value_name = "FILE")]
    source: Option<String>,
    /// Run PROGRAM, and learn from its heap at entries of this function
    #[arg(long, value_name = "FUNCTION", requires = "program")]
    at: Option<String>,
    /// The most heaps to take from the run. They are ever further apart
    #[arg(long, value_name = "N", default_value_t = 32, requires = "at", value_parser = value_parser!(u64).range(1..=100))]
    limit: u64,
    /// The program to run, and its arguments
    #[arg(last = true, value_name = "PROGRAM", requires = "at")]
    program: Vec<OsString>,
    #[command(flatten)]
    heaps: HeapArgs,
    #[command(flatten)]
    building: Building,
    #[command(flatten)]
    running: Running,
}

pub fn run(args: &Args) -> Result<u8, Failure> {
    check_output(args)?;
    let session = Session::start(&args.running, args.at.is_none());
    let report = match learn(args, &session) {
        Err(Failure::Halted(halt)) => {
            let doubt = session::halted(
                halt,
                &args.output.display().to_string(),
                "before anything was written",
            );
            Report { doubts: vec![doubt], ..Report::new("learn", "heap") }
        }
        outcome => outcome?,
    };
    session.finish(&report)
}

fn check_output(args: &Args) -> Result<(), Failure> {
    let shown = args.output.display();
    if args.output.is_dir() {
        return Err(Failure::usage(
            format!("{shown} is a folder"),
            "give -o a name that ends in .shape",
        ));
    }
    let held = if args.output.is_file() {
        std::fs::read(&args.output).unwrap_or_default()
    } else {
        Vec::new()
    };
    if !held.is_empty() && !held.starts_with(heapwright_learn::MARK.as_bytes()) && !args.force {
        let help = "choose another name with -o, or replace it with --force";
        return Err(Failure::usage(
            format!("{shown} exists already, and `learn` did not write it"),
            help,
        ));
    }
    Ok(())
}

fn learn(args: &Args, session: &Session) -> Result<Report, Failure> {
    let scratch =
        tempfile::tempdir().map_err(|cause| FileError { path: std::env::temp_dir(), cause })?;
    let (mut paths, mut notes) = (args.heaps.heaps.clone(), Vec::new());
    if let Some(function) = &args.at {
        paths.push(scratch.path().join("run"));
        notes.push(capture(args, function, &scratch.path().join("run"), session)?);
    }
    session.progress.stage("reading the heaps");
    let (mut examples, warnings) = read(args, paths, scratch.path(), session)?;
    session.budget.check().map_err(Failure::Halted)?;
    for example in &mut examples.valid {
        if let Ok(within) = Path::new(&example.name).strip_prefix(scratch.path().join("run")) {
            example.name = format!("the run's heap {}", within.with_extension("").display());
        }
    }
    session.progress.stage("searching");
    let learned =
        heapwright_learn::learn(&examples, &session.budget).map_err(|error| match error {
            Error::Halted(halt) => Failure::Halted(halt),
            Error::Internal(what) => Failure::Internal(what),
            Error::NothingToLearn => Failure::usage(
                "the roots lead to no struct in any of the heaps, so there is nothing to learn",
                "give heaps in which the structure is not empty, and name it with --root",
            ),
        })?;
    let folder = args.output.parent().unwrap_or(Path::new(""));
    let here = preamble(args, folder, session)?;
    let there = if learned.alternatives.is_empty() {
        None
    } else {
        preamble(args, &args.running.out, session)?
    };
    let ops = here.as_ref().map(|here| {
        let classes = heapwright_learn::classes(&examples, &learned.text, here.declarations());
        here.ops(&(classes + &learned.text.predicates), &learned.text.name)
    });
    let ops = ops.transpose();
    let ops = ops.map_err(|error| Failure::native(error, &Sources::default()))?.unwrap_or_default();
    let declarations =
        [&here, &there].map(|preamble| preamble.as_ref().map_or("", Preamble::declarations));
    let destination =
        Destination { output: &args.output, out: &args.running.out, declarations, ops: &ops };
    let mut report = destination.publish(&examples, &learned)?;
    report.notes.splice(0..0, notes);
    report.warnings.extend(warnings);
    Ok(report)
}

/// Takes cores into `folder`, and says how the run went.
fn capture(
    args: &Args,
    function: &str,
    folder: &Path,
    session: &Session,
) -> Result<String, Failure> {
    let capture = Capture {
        target: Target::Program(&args.program, Moment::Spread { function, most: args.limit }),
        output: folder,
        keeps_stdout_clear: args.running.format != Format::Text,
        budget: &session.budget,
    };
    let captured = capture.run().map_err(|error| match error {
        heapwright_capture::Error::Input(diagnostic) => Failure::unplaced(diagnostic),
        heapwright_capture::Error::Halted(halt) => Failure::Halted(halt),
    })?;
    let ended = match captured.ending {
        Ending::Done => "was stopped".into(),
        Ending::Crashed(signal) => format!("crashed with {signal}"),
        Ending::Exited(how) => how,
    };
    let story = format!(
        "{} {ended} after {} of `{function}`",
        args.program[0].display(),
        counted(captured.entries, "call")
    );
    if captured.cores.is_empty() {
        return Err(Failure::usage(
            story,
            "give --at a function that is called while the structure is valid",
        ));
    }
    Ok(story)
}

fn is_java(args: &Args) -> bool {
    let form = args.source.as_ref().map(|source| Form::of(Path::new(source), &args.building));
    matches!(form, Some(Form::JavaSource | Form::Class))
}

/// What the shape file says of the source, with paths as `folder` sees them.
fn preamble(args: &Args, folder: &Path, session: &Session) -> Result<Option<Preamble>, Failure> {
    let Some(source) = &args.source else { return Ok(None) };
    std::fs::create_dir_all(folder).map_err(|cause| FileError { path: folder.into(), cause })?;
    let preamble = if is_java(args) {
        Preamble::java(source, folder, &args.building.java_options(&session.budget))
    } else {
        Preamble::new(source, folder, &args.building.options(&session.budget)?)
    };
    preamble.map(Some).map_err(|error| Failure::native(error, &Sources::default()))
}

fn read(
    args: &Args,
    paths: Vec<PathBuf>,
    scratch: &Path,
    session: &Session,
) -> Result<(Examples, Vec<Warning>), Failure> {
    let valid = heapwright_dump::list(&paths).map_err(Failure::unplaced)?;
    let invalid = heapwright_dump::list(&args.invalid).map_err(Failure::unplaced)?;
    let gathering = Gathering {
        valid: &valid,
        invalid: &invalid,
        roots: &args.heaps.roots,
        budget: &session.budget,
    };
    let lacks_types = |entry: &Entry| {
        let document = entry.snapshot().and_then(|text| Document::parse(text).ok());
        document.is_some_and(|document| matches!(document.types(), Ok(None)))
    };
    let mut shape = None;
    // A dump lacks the declared types of fields.
    if args.heaps.exe.is_none() && (is_java(args) || valid.first().is_some_and(lacks_types)) {
        let Some(preamble) = preamble(args, scratch, session)? else {
            return Ok((gather_untyped(&gathering).map_err(Failure::unplaced)?, Vec::new()));
        };
        let path = shape.insert(scratch.join("types.shape"));
        write_file(
            path,
            (preamble.declarations().to_string() + &gathering.mention_types()).as_bytes(),
        )?;
    }
    let heaps =
        HeapArgs { heaps: paths, exe: args.heaps.exe.clone(), roots: args.heaps.roots.clone() };
    let (mut heaps, _) = heaps.open(shape.as_deref(), &args.building, &session.budget)?;
    let (examples, warnings) = gather(&mut heaps.reader, &gathering).map_err(Failure::unplaced)?;
    Ok((
        examples,
        warnings.into_iter().map(|warning| Warning::of(warning, &Sources::default())).collect(),
    ))
}
