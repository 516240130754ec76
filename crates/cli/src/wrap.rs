//! `heapwright wrap`.

use std::path::{Path, PathBuf};

use heapwright_emit::GUARD_MARK;
use heapwright_emit_java::Guard;
use heapwright_emit_java::text::Names;
use heapwright_native::{WRAPPING, Wrap, Wrapped};
use heapwright_report::words::counted;
use heapwright_report::{FileError, Report, write_file};
use heapwright_shape::Diagnostic;
use heapwright_shape::ir::PredId;
use serde_json::Value;

use crate::args::{Building, Format, Running};
use crate::failure::Failure;
use crate::session::Session;
use crate::subject::{Code, Subject};
use crate::terminal;

#[derive(clap::Args)]
pub struct Args {
    /// A shape file
    subject: PathBuf,
    /// The folder for guard.h and guard.c, or for Guard.java [default: that of --out]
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
    /// The package of Guard.java [default: that of the first class named, unless it is the JDK's]
    #[arg(long, value_name = "NAME", value_parser = package)]
    package: Option<String>,
    #[command(flatten)]
    building: Building,
    #[command(flatten)]
    running: Running,
}

/// What to write, and to say of it.
struct Written {
    /// Each file's key in the report, its name and its text.
    files: Vec<(&'static str, &'static str, String)>,
    advice: Vec<String>,
    /// A further key of the report.
    extra: (&'static str, Value),
}

fn package(name: &str) -> Result<String, String> {
    let is_word = |word: &str| Names::default().fresh(word) == word;
    let is_one = name.is_empty() || name.split('.').all(is_word);
    if is_one { Ok(name.into()) } else { Err("expected the name of a package".into()) }
}

pub fn run(args: &Args) -> Result<u8, Failure> {
    let session = Session::start(&args.running, false);
    let folder = args.output.as_ref().unwrap_or(&args.running.out);
    let cflags = [&args.building.cflags[..], &[format!("-D{WRAPPING}")]].concat();
    let building = Building { cflags, ..args.building.clone() };
    let subject = Subject::open(&args.subject, &building, &session.budget)?;
    let (preds, ops) = (&preds(args, &subject)?, &ops(args, &subject)?);
    if preds.is_empty() && ops.is_empty() {
        let message = format!("{} has no predicate to guard", subject.name);
        return Err(Failure::usage(message, "declare one with `pred`, or name one with --pred"));
    }
    let unusable = |cause| FileError { path: folder.clone(), cause };
    std::fs::create_dir_all(folder).map_err(unusable)?;
    let origin = &args.subject.file_name().unwrap_or_default().to_string_lossy();
    let (spec, after) = (&subject.spec, args.after);
    let written = match &subject.program {
        Code::C(_) if args.package.is_some() => {
            return Err(Failure::usage("--package is for Java", "leave it out"));
        }
        Code::C(program) => {
            let folder = &folder.canonicalize().map_err(unusable)?;
            let wrapped = Wrap { program, spec, origin, preds, ops, after, folder }.run();
            in_c(wrapped.map_err(|error| Failure::native(error, &spec.sources))?)
        }
        Code::Java(program) => {
            let own = program.catalogue.named().iter().find(|class| class.module.is_none());
            let usual = own.map(|class| class.package().replace('/', "."));
            let package = &args.package.clone().or(usual).unwrap_or_default();
            let classes = &*program.classes;
            in_java(&Guard { spec, classes, package, origin, preds, ops, after })
        }
    };
    let paths = Vec::from_iter(written.files.iter().map(|(_, name, _)| folder.join(name)));
    paths.iter().try_for_each(|path| refuse_foreign(path))?;
    let mut report = Report::new("wrap", "guard");
    for ((key, _, text), path) in written.files.iter().zip(&paths) {
        write_file(path, text.as_bytes())?;
        report.extra.insert((*key).into(), path.to_string_lossy().into());
    }
    report.extra.insert(written.extra.0.into(), written.extra.1);
    report.notes.push(format!(
        "wrote {} with {} and {}",
        Vec::from_iter(paths.iter().map(|path| path.display().to_string())).join(" and "),
        counted(preds.len(), "guard"),
        counted(ops.len(), "wrapper")
    ));
    report.notes.extend(written.advice);
    if args.running.format == Format::Text {
        terminal::print((report.notes.join("\n") + "\n").as_bytes())?;
        return Ok(0);
    }
    session.finish(&report)
}

fn in_c(Wrapped { header, source, host }: Wrapped) -> Written {
    let mut advice = vec![match &host {
        Some(host) => {
            format!("include guard.c at the end of {host}: it needs what no header declares")
        }
        None => "compile guard.c with the rest of the program".into(),
    }];
    if source.contains("hw_whole(") {
        advice.push("these guards read floats, and reject any that is not a whole number".into());
    }
    let files = vec![("header", "guard.h", header), ("source", "guard.c", source)];
    Written { files, advice, extra: ("include_in", host.into()) }
}

fn in_java(guard: &Guard) -> Written {
    let (text, opens) = guard.text();
    let mut advice = vec!["compile Guard.java with the rest of the program".to_owned()];
    advice.extend((!opens.is_empty()).then(|| format!("the JVM needs {}", opens.join(" "))));
    let files = vec![("source", "Guard.java", text)];
    Written { files, advice, extra: ("jvm_options", opens.into()) }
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
            let language = if spec.schema.types.is_java() { "Java" } else { "C" };
            let message =
                format!("{language} cannot pass `{}` a collection or a record", pred.name);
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
