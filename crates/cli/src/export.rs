//! `heapwright export`.

use std::path::{Path, PathBuf};

use heapwright_export::{Export, MARK, Options, Target, default_roots, export};
use heapwright_heap::Budget;
use heapwright_report::words::counted;
use heapwright_report::write_file;
use heapwright_shape::{Diagnostic, Rejected, Severity};

use crate::args::Building;
use crate::failure::Failure;
use crate::subject::Subject;
use crate::terminal;

#[derive(Clone, Copy, clap::ValueEnum)]
enum To {
    /// Predicates for C or Java, as an annotation
    Verifast,
    /// The SMT-LIB dialect of SL-COMP
    Smtlib,
}

#[derive(clap::Args)]
pub struct Args {
    /// A shape file
    subject: PathBuf,
    /// The language to write
    #[arg(long, value_name = "TARGET")]
    to: To,
    /// Write to this file [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Export this predicate and those that it calls; may repeat [default: all]
    #[arg(long, value_name = "P")]
    pred: Vec<String>,
    /// Leave out what the target cannot say, with a comment in its place
    #[arg(long)]
    partial: bool,
    /// Drop the results that no check depends on
    #[arg(long)]
    no_results: bool,
    /// For VeriFast: say that each struct owned whole came from malloc, so that it may be freed
    #[arg(long)]
    malloc_blocks: bool,
    #[command(flatten)]
    building: Building,
}

pub fn run(args: &Args) -> Result<u8, Failure> {
    let target = match args.to {
        To::Verifast => Target::VeriFast,
        To::Smtlib => Target::SmtLib,
    };
    if args.malloc_blocks && target != Target::VeriFast {
        return Err(Failure::usage("--malloc-blocks is for VeriFast", "leave it out"));
    }
    args.output.as_deref().map_or(Ok(()), refuse_foreign)?;
    let subject = Subject::open(&args.subject, &args.building, &Budget::default())?;
    if args.malloc_blocks && subject.spec.schema.types.is_java() {
        return Err(Failure::usage("--malloc-blocks is for C", "leave it out"));
    }
    let named = args.pred.iter().map(|name| subject.pred(Some(name)));
    let roots = if args.pred.is_empty() {
        default_roots(&subject.spec)
    } else {
        named.collect::<Result<_, _>>()?
    };
    if roots.is_empty() {
        let message = format!("{} has no predicate to export", subject.name);
        return Err(Failure::usage(message, "declare one with `pred`"));
    }
    let options = Options { target, results: !args.no_results, malloc_blocks: args.malloc_blocks };
    let Export { text, definitions, omissions } = export(&subject.spec, &roots, options);
    let mut diagnostics =
        Vec::from_iter(omissions.iter().map(|omission| omission.diagnostic(target)));
    if let Some(last) = diagnostics.last_mut().filter(|_| !args.partial || definitions == 0) {
        last.help = (definitions > 0)
            .then(|| "--partial exports the rest, and marks what is left out".into());
        return Err(Rejected { sources: subject.spec.sources, diagnostics }.into());
    }
    for diagnostic in diagnostics {
        let warning = Diagnostic { severity: Severity::Warning, ..diagnostic };
        terminal::say(&warning.render(&subject.spec.sources, terminal::stderr_has_color()));
    }
    match &args.output {
        None => drop(terminal::print(text.as_bytes())?),
        Some(path) => {
            write_file(path, text.as_bytes())?;
            terminal::say(&format!(
                "wrote {} with {}",
                path.display(),
                counted(definitions, "predicate")
            ));
        }
    }
    Ok(0)
}

/// `-o tree.h` is an easy slip.
fn refuse_foreign(path: &Path) -> Result<(), Failure> {
    let is_input = path
        .extension()
        .is_some_and(|end| ["c", "h", "java", "shape"].iter().any(|input| end == *input));
    let text = if is_input && path.is_file() {
        std::fs::read(path).unwrap_or_default()
    } else {
        Vec::new()
    };
    if text.is_empty() || String::from_utf8_lossy(&text).contains(MARK) {
        return Ok(());
    }
    let message = format!("{} exists, and heapwright did not write it", path.display());
    Err(Failure::usage(message, "move it away, or choose another file with -o"))
}
