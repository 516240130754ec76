//! A first shape file, guessed from a program's types, its function signatures and their names.
//!
//! A guess that may be wrong is written as a comment, or as an `assume`, which only narrows the
//! inputs. The code is compiled and never run.
//!
//! Internal to heapwright; this interface may change in any release.

mod code;
mod document;
mod evidence;
mod guess;
pub mod java;
mod names;
mod op;
mod preamble;
mod predicate;
mod role;
mod sources;

use std::path::Path;

use heapwright_c::{CProgram, Compiler, Error, Options, Outline};
use heapwright_shape::{Diagnostic, Rejected};

use code::Code;
use document::Document;
pub use preamble::Preamble;
use sources::Sources;

/// A shape file that has been checked against the code.
#[derive(Clone, Debug)]
pub struct Draft {
    pub text: String,
    /// What each structure was taken for: "`list`, a doubly linked list".
    pub structures: Vec<String>,
    /// How many ops are ready to run.
    pub ops: usize,
    /// How many more are commented out, each with its reason.
    pub disabled: usize,
}

/// `source` is a path or a `<header.h>`. Paths in the draft start from `folder`, which must exist.
pub fn draft(source: &str, folder: &Path, options: &Options) -> Result<Draft, Error> {
    let sources = Sources::new(source, folder, options)?;
    // From here on the flags are the draft's own, as they will be for `lint`.
    let options = Options { cflags: Vec::new(), ..options.clone() };
    let compiler = Compiler::find(&options)?;
    let path = sources.folder.join("draft.shape");
    let parsed = heapwright_shape::load_text(&path, &sources.declarations).map_err(unusable)?;
    let outline = Outline::read(compiler.clone(), &parsed.build(), &options).map_err(unplaced)?;
    let code = Code::new(&outline);
    let structures = guess::structures(&code);
    if structures.is_empty() {
        return Err(no_struct(source, &outline));
    }
    Document::new(&code, &sources, &structures).settle(|text| {
        let parsed = match heapwright_shape::load_text(&path, text) {
            Ok(parsed) => parsed,
            Err(rejected) => return Ok(Some(rejected)),
        };
        let program = CProgram::open_with(compiler.clone(), &parsed.build(), &options);
        Ok(parsed.check(&mut program.map_err(unplaced)?).err())
    })
}

fn no_struct(source: &str, outline: &Outline) -> Error {
    let (message, help) = match outline.records.first() {
        None => (
            format!("{source} defines no struct, so there is no shape to describe"),
            "name the file that defines the structure's types; for a library of macros, write a \
             small C file that uses them on a struct of your own",
        ),
        Some(record) => (
            format!("a shape file cannot name `{}`", record.names.join("` or `")),
            "give it a typedef name in ASCII",
        ),
    };
    Error::Setup(Diagnostic::unplaced(message).help(help))
}

fn unusable(rejected: Rejected) -> Error {
    Error::Setup(Diagnostic::unplaced(format!("cannot write a valid shape file:\n{rejected}")))
}

/// The lines that an error would point to are in no file yet.
fn unplaced(error: Error) -> Error {
    match error {
        Error::Setup(diagnostic) => Error::Setup(Diagnostic { span: None, ..diagnostic }),
        other => other,
    }
}
