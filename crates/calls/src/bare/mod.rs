//! A C file with no shape file: ops are drafted from the signatures of its functions, and short
//! trials on the machine tell which of them start a structure and which take a new node.

mod draft;
mod probe;
mod signature;

use std::path::Path;

use heapwright_c::{CProgram, Compiler, Function, Options, Origin, Outline};
use heapwright_native::Error::Invalid;
use heapwright_shape::{Diagnostic, Parsed, Spec};

use crate::error::Error;
use crate::roles::Roles;
use crate::search::Library;
use draft::Draft;
pub use draft::{header, source_line};
use signature::Signature;

/// Code with no shape file, and the ops that were drafted for it.
pub struct Bare<P> {
    pub program: P,
    pub spec: Spec,
    pub library: Library,
    /// What was assumed, for the report.
    pub notes: Vec<String>,
}

impl Bare<CProgram> {
    /// With no `names`, it takes every function that a client could call.
    pub fn open(source: &Path, names: &[String], options: &Options) -> Result<Self, Error> {
        Bare::open_apart(source, names, None, options)
    }

    /// The program also knows the function `apart`, which is no op unless it is among the `names`.
    pub fn open_apart(
        source: &Path,
        names: &[String],
        apart: Option<&str>,
        options: &Options,
    ) -> Result<Self, Error> {
        let (compiler, mut notes) = (Compiler::find(options)?, Vec::new());
        let header = header(source);
        let outline = Outline::read(compiler.clone(), &build_of(source)?, options);
        let outline = outline.map_err(unplaced)?;
        let mut signatures = Vec::new();
        let is_op = |function: &&Function| !names.is_empty() || Some(&*function.name) != apart;
        for function in functions(&outline, source, names)?.into_iter().filter(is_op) {
            match Signature::of(function, &outline) {
                Ok(signature) => signatures.push(signature),
                Err(why) if names.is_empty() => {
                    notes.push(format!("`{}` is left out: {why}", function.name))
                }
                Err(why) => {
                    let help = "`heapwright init` writes a shape file, whose ops can pass anything";
                    return Err(Error::usage(
                        format!("`{}` cannot be called: {why}", function.name),
                        help,
                    ));
                }
            }
        }
        if signatures.is_empty() {
            let message = format!("{} defines no function that can be called", source.display());
            return Err(Error::usage(message, "name some with --call, or write a shape file"));
        }
        let check = |draft: &Draft| -> Result<(CProgram, Spec), Error> {
            let attempt = |text: String| {
                let parsed = parse(source, &(header.clone() + &text))?;
                let mut build = parsed.build();
                build.names.extend(apart.map(String::from));
                let mut program =
                    CProgram::open_with(compiler.clone(), &build, options).map_err(unplaced)?;
                let spec = parsed.check(&mut program).map_err(unusable)?;
                Ok::<_, Error>((program, spec))
            };
            // A parameter may be named as a word of the shape language is.
            attempt(draft.text(true)).or_else(|_| attempt(draft.text(false)))
        };
        let mut draft = Draft::new(signatures);
        let (program, spec) = check(&draft)?;
        let library = Library::lower(&program, &spec, Roles::default(), false)?;
        probe::refine(&mut draft, &library, &outline)?;
        notes.extend(draft.note());
        let (program, spec) = check(&draft)?;
        let library = Library::lower(&program, &spec, draft.roles(&spec), false)?;
        Ok(Bare { program, spec, library, notes })
    }
}

fn functions<'a>(
    outline: &'a Outline,
    source: &Path,
    names: &[String],
) -> Result<Vec<&'a Function>, Error> {
    if names.is_empty() {
        let is_public = |function: &&Function| {
            !function.private
                && function.body.is_some()
                && function.origin == Origin::Source
                && function.name != "main"
        };
        return Ok(outline.functions.iter().filter(is_public).collect());
    }
    let find = |name: &String| {
        outline.functions.iter().find(|function| function.name == *name).ok_or_else(|| {
            let known = outline.functions.iter().map(|function| &*function.name);
            let message = format!("there is no function `{name}` in {}", source.display());
            Invalid(Diagnostic::unplaced(message).suggest(name, known)).into()
        })
    };
    let distinct = names.iter().enumerate().filter(|(at, name)| !names[..*at].contains(name));
    distinct.map(|(_, name)| find(name)).collect()
}

/// How a source file is built when it has no shape file.
pub fn build_of(source: &Path) -> Result<heapwright_shape::Build, Error> {
    Ok(parse(source, &header(source))?.build())
}

pub fn parse(source: &Path, text: &str) -> Result<Parsed, Error> {
    heapwright_shape::load_text(&source.with_extension("shape"), text).map_err(unusable)
}

pub fn unusable(rejected: heapwright_shape::Rejected) -> Error {
    let cause = rejected.diagnostics.first().map(|first| &*first.message).unwrap_or_default();
    Error::usage(
        format!("these functions cannot be called: {cause}"),
        "`heapwright init` writes a shape file to edit",
    )
}

/// The lines that an error would point to are in no file.
pub fn unplaced(error: heapwright_c::Error) -> Error {
    match error {
        heapwright_c::Error::Setup(diagnostic) => {
            Invalid(Diagnostic { span: None, ..diagnostic }).into()
        }
        other => other.into(),
    }
}
