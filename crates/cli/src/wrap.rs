//! `heapwright wrap`.

use std::path::{Path, PathBuf};

use heapwright_emit::GUARD_MARK;
use heapwright_native::{WRAPPING, Wrap, Wrapped};
use heapwright_report::words::counted;
use heapwright_report::{FileError, Report, write_file};
use heapwright_shape::Diagnostic;
use heapwright_shape::ir::PredId;

use crate::args::{Building, Format, Running};
use crate::failure::Failure;
use crate::session::Session;
use crate::subject::Subject;
use crate::terminal;

const FILES: [&str; 2] = ["guard.h", "guard.c"];

#[derive(clap::Args)]
pub struct Args {
    /// A shape file
    subject: PathBuf,
    /// The folder for guard.h and guard.c [default: that of --out]
    #[arg(short, long, value_name = "DIR")]
    output: Option<PathBuf>,
    /// Guard this predicate; may repeat [default: each that no other calls]
    #[arg(long, value_name = "P")]
    pred: Vec<String>,
    /// Wrap this op; may repeat [default: all]
    #[arg(long, value_name = "O")]
    op: Vec<String>,
    /// Wrap no op
    #[arg(long, conflicts_with_all = ["op", "after"])]
    no_ops: bool,
    /// Wrappers also check what stands below the call
    #[arg(long)]
    after: bool,
    #[command(flatten)]
    building: Building,
    #[command(flatten)]
    running: Running,
}

pub fn run(args: &Args) -> Result<u8, Failure> {
    let session = Session::start(&args.running, false);
    let folder = args.output.as_ref().unwrap_or(&args.running.out);
    let paths = FILES.map(|name| folder.join(name));
    paths.iter().try_for_each(|path| refuse_foreign(path))?;
    let cflags = [&args.building.cflags[..], &[format!("-D{WRAPPING}")]].concat();
    let building = Building { cflags, ..args.building.clone() };
    let subject = Subject::open(&args.subject, &building, &session.budget)?;
    let (preds, ops) = (preds(args, &subject)?, ops(args, &subject)?);
    if preds.is_empty() && ops.is_empty() {
        let message = format!("{} has no predicate to guard", subject.name);
        return Err(Failure::usage(message, "declare one with `pred`, or name one with --pred"));
    }
    let unusable = |cause| FileError { path: folder.clone(), cause };
    std::fs::create_dir_all(folder).map_err(unusable)?;
    let wrap = Wrap {
        program: subject.c()?,
        spec: &subject.spec,
        origin: &args.subject.file_name().unwrap_or_default().to_string_lossy(),
        preds: &preds,
        ops: &ops,
        after: args.after,
        folder: &folder.canonicalize().map_err(unusable)?,
    };
    let wrapped = wrap.run().map_err(|error| Failure::native(error, &subject.spec.sources))?;
    write_file(&paths[0], wrapped.header.as_bytes())?;
    write_file(&paths[1], wrapped.source.as_bytes())?;
    let notes = notes(&wrap, &wrapped, &paths);
    if args.running.format == Format::Text {
        terminal::print((notes.join("\n") + "\n").as_bytes())?;
        return Ok(0);
    }
    let mut report = Report { notes, ..Report::new("wrap", "guard") };
    for (key, path) in ["header", "source"].into_iter().zip(&paths) {
        report.extra.insert(key.into(), path.to_string_lossy().into());
    }
    report.extra.insert("include_in".into(), wrapped.host.into());
    session.finish(&report)
}

/// A project may have a guard.c of its own.
fn refuse_foreign(path: &Path) -> Result<(), Failure> {
    let text = if path.is_file() { std::fs::read(path).unwrap_or_default() } else { Vec::new() };
    if text.is_empty() || String::from_utf8_lossy(&text).contains(GUARD_MARK) {
        return Ok(());
    }
    let message = format!("{} exists, and heapwright did not write it", path.display());
    Err(Failure::usage(message, "move it away, or choose another folder with -o"))
}

fn preds(args: &Args, subject: &Subject) -> Result<Vec<PredId>, Failure> {
    let spec = &subject.spec;
    let is_root = |&pred: &PredId| {
        let pred = &spec.preds[pred];
        !pred.inner && pred.body.roots.is_some() && !spec.sources.is_built_in(pred.span)
    };
    if args.pred.is_empty() {
        return Ok((0..spec.preds.len()).filter(is_root).collect());
    }
    let named = chosen(&args.pred, |name| subject.pred(Some(name)))?;
    match named.iter().map(|&pred| &spec.preds[pred]).find(|pred| pred.body.roots.is_none()) {
        None => Ok(named),
        Some(pred) => {
            let message = format!("C cannot pass `{}` a collection or a record", pred.name);
            let error =
                Diagnostic::error(pred.span, message).help("guard a predicate that calls it");
            Err(Failure::of(&error, &spec.sources))
        }
    }
}

fn ops(args: &Args, subject: &Subject) -> Result<Vec<usize>, Failure> {
    if args.op.is_empty() && !args.no_ops {
        return Ok((0..subject.spec.ops.len()).collect());
    }
    chosen(&args.op, |name| subject.op(name))
}

fn chosen(
    names: &[String],
    find: impl Fn(&str) -> Result<usize, Failure>,
) -> Result<Vec<usize>, Failure> {
    let mut found = names.iter().map(|name| find(name)).collect::<Result<Vec<_>, _>>()?;
    found.sort_unstable();
    found.dedup();
    Ok(found)
}

fn notes(wrap: &Wrap, wrapped: &Wrapped, [header, source]: &[PathBuf; 2]) -> Vec<String> {
    let (guards, wrappers) =
        (counted(wrap.preds.len(), "guard"), counted(wrap.ops.len(), "wrapper"));
    let mut notes = vec![
        format!("wrote {} and {} with {guards} and {wrappers}", header.display(), source.display()),
        match &wrapped.host {
            Some(host) => {
                format!("include guard.c at the end of {host}: it needs what no header declares")
            }
            None => "compile guard.c with the rest of the program".into(),
        },
    ];
    if wrapped.source.contains("hw_whole(") {
        notes.push("these guards read floats, and reject any that is not a whole number".into());
    }
    notes
}
