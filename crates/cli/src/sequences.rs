//! What the commands on sequences of calls share: their options, and the search that those give.

use std::path::Path;

use clap::value_parser;
use heapwright_calls::{Bare, Error, Library, Search};
use heapwright_native::{Limits, Sanitize};
use heapwright_report::Report;
use heapwright_shape::{Diagnostic, Sources};

use crate::args::{Bounds, Building};
use crate::failure::Failure;
use crate::memory::Memory;
use crate::session::Session;
use crate::subject::{Code, Form, Subject};

const MAX_CALLS: i64 = 1_000_000;

#[derive(clap::Args)]
#[command(next_help_heading = "Sequences of calls")]
#[group(id = "Sequences")]
pub struct Args {
    /// Build states by sequences of up to this many calls
    #[arg(long, value_name = "L", value_parser = value_parser!(u32).range(..=MAX_CALLS))]
    pub calls: Option<u32>,
    /// With a C file or a Java class for a subject, a function or method to call; may repeat [default: all that are public]
    #[arg(long = "call", value_name = "F", value_delimiter = ',')]
    pub functions: Vec<String>,
    #[command(flatten)]
    pub memory: Memory,
}

/// A subject, and its code as the machine runs it.
pub struct Callable {
    pub subject: Subject,
    pub library: Library,
    pub is_bare: bool,
    notes: Vec<String>,
}

/// What a search needs besides its subject.
#[derive(Clone, Copy)]
pub struct Setting<'a> {
    pub calls: u32,
    pub values: u32,
    pub memory: u64,
    pub sanitize: &'a Sanitize,
    pub limits: Limits,
    pub out: &'a Path,
    pub session: &'a Session,
}

impl Args {
    /// Whether they ask for sequences in place of generated instances.
    pub fn are_given(&self) -> bool {
        self.calls.is_some() || !self.functions.is_empty()
    }

    /// L and K.
    pub fn bounds(&self, bounds: &Bounds) -> Result<(u32, u32), Failure> {
        let largest = bounds.sizes().map(|sizes| *sizes.end());
        let calls = self.calls.or(largest.map(|size| 2 * size + 1));
        let calls =
            calls.ok_or_else(|| Failure::usage("sequences need a bound", "add --calls L"))?;
        Ok((calls, bounds.values.or(largest.map(|size| size + 1)).unwrap_or(calls)))
    }

    /// What a subject is, if it can be read and these options fit it.
    pub fn form(&self, path: &Path, building: &Building) -> Result<Form, Failure> {
        match (Form::of(path, building), std::fs::File::open(path)) {
            (Form::C | Form::JavaSource, Err(cause)) => {
                let message = format!("cannot read {}: {cause}", path.display());
                Err(Failure::unplaced(Diagnostic::unplaced(message)))
            }
            (Form::Shape, _) if !self.functions.is_empty() => Err(Failure::usage(
                "--call is for a C file or a Java class",
                "in a shape file, the ops say what is called",
            )),
            (form, _) => Ok(form),
        }
    }

    pub fn open(
        &self,
        path: &Path,
        building: &Building,
        session: &Session,
    ) -> Result<Callable, Failure> {
        session.progress.stage("reading");
        let (form, name) = (self.form(path, building)?, path.display().to_string());
        match form {
            Form::C => {
                let opened = Bare::open(path, &self.functions, &building.options(&session.budget)?);
                return Callable::bare(name, opened, Code::C);
            }
            Form::JavaSource | Form::Class => {
                let options = building.java_options(&session.budget);
                let opened = Bare::of_class(path, &self.functions, &options);
                return Callable::bare(name, opened, Code::Java);
            }
            Form::Shape | Form::Model => {}
        }
        let subject = Subject::open(path, building, &session.budget)?;
        need_ops(&subject)?;
        let library = library(&subject).map_err(|error| failure(error, &subject.spec.sources))?;
        Ok(Callable { subject, library, is_bare: false, notes: Vec::new() })
    }
}

pub fn need_ops(subject: &Subject) -> Result<(), Failure> {
    if subject.spec.ops.is_empty() {
        return Err(Failure::usage(
            format!("{} declares no op, so there is nothing to call", subject.name),
            "an `op` names a function to call, and what must hold before and after",
        ));
    }
    Ok(())
}

/// The ops of a shape file, as the machine calls them.
pub fn library(subject: &Subject) -> Result<Library, Error> {
    match &subject.program {
        Code::C(program) => Library::of_contracts(program, &subject.spec),
        Code::Java(program) => Library::of_methods(&program.catalogue, &subject.spec),
    }
}

/// For an error that comes before there is a report to put it in.
pub fn failure(error: Error, sources: &Sources) -> Failure {
    match error {
        Error::Native(error) => Failure::native(error, sources),
        Error::NotModelled { what, .. } => Failure::NotModelled(what),
        Error::Observed(_) => Failure::Internal("a counter was left out".into()),
        Error::Memory(_) => Failure::NotModelled("more memory than --memory allows".into()),
    }
}

impl Callable {
    fn bare<P>(
        name: String,
        opened: Result<Bare<P>, Error>,
        code: fn(Box<P>) -> Code,
    ) -> Result<Callable, Failure> {
        let Bare { program, spec, library, notes } =
            opened.map_err(|error| failure(error, &Sources::default()))?;
        let subject = Subject { name, program: code(program.into()), spec };
        Ok(Callable { subject, library, is_bare: true, notes })
    }

    pub fn search<T>(
        &self,
        setting: Setting,
        work: impl FnOnce(Search) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        search(&self.subject, &self.library, setting, work)
    }

    pub fn report(
        &self,
        setting: Setting,
        command: impl FnOnce(Search) -> Result<Report, Failure>,
    ) -> Result<Report, Failure> {
        let mut report = self.search(setting, command)?;
        report.notes.extend(self.notes.iter().cloned());
        Ok(report)
    }
}

pub fn search<T>(
    subject: &Subject,
    library: &Library,
    setting: Setting,
    work: impl FnOnce(Search) -> Result<T, Failure>,
) -> Result<T, Failure> {
    let Setting { calls, values, memory, sanitize, limits, out, session } = setting;
    let (Subject { name, spec, .. }, Session { jobs, budget, progress, .. }) = (subject, session);
    let program = subject.code();
    let pure = subject.pure(*jobs, budget)?;
    let pure = &*pure;
    progress.restart("the start");
    let jobs = *jobs;
    work(Search {
        subject: name,
        program,
        spec,
        library,
        pure,
        calls,
        values,
        memory,
        sanitize,
        limits,
        jobs,
        out,
        budget,
        progress,
    })
}
