//! Opens a shape file with its code, and finds the predicates and ops that the user names.

use std::path::Path;

use heapwright_c::{CProgram, Options};
use heapwright_heap::{Budget, Root};
use heapwright_jvm::JavaProgram;
use heapwright_machine::ir::Module;
use heapwright_shape::ir::{Method, PredId};
use heapwright_shape::{Diagnostic, Parsed, Program as _, PureFunctions, Spec};
pub use heapwright_subject::Code;
use heapwright_subject::link;

use crate::args::Building;
use crate::failure::Failure;

pub struct Subject {
    /// The path as the user gave it.
    pub name: String,
    pub program: Code,
    pub spec: Spec,
}

/// What a SUBJECT is, by the look of it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    Shape,
    C,
    JavaSource,
    Class,
    Model,
}

impl Form {
    /// A name that is no file is a class if it has a capital where one would, or a class path.
    pub fn of(path: &Path, building: &Building) -> Form {
        let text = path.to_string_lossy();
        let is_word = |word: &str| {
            !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || "_$".contains(c))
        };
        let last = text.rsplit('.').next().unwrap_or_default();
        match path.extension().and_then(|extension| extension.to_str()) {
            Some("c" | "h" | "i") => Form::C,
            Some("java") => Form::JavaSource,
            Some(end) if end.eq_ignore_ascii_case("use") => Form::Model,
            Some("shape") => Form::Shape,
            _ if path.is_file() || !text.split('.').all(is_word) => Form::Shape,
            _ if last.starts_with(char::is_uppercase) || !building.classpath.is_empty() => {
                Form::Class
            }
            _ => Form::Shape,
        }
    }
}

impl Building {
    pub fn options(&self, budget: &Budget) -> Result<Options, Failure> {
        let split = |flags: &String| {
            shell_words::split(flags).map_err(|cause| {
                Failure::usage(format!("--cflags {flags}: {cause}"), "quote it as for a shell")
            })
        };
        let cflags = self.cflags.iter().map(split).collect::<Result<Vec<_>, _>>()?.concat();
        Ok(Options { cc: self.cc.clone(), cflags, budget: budget.clone() })
    }

    pub fn java_options(&self, budget: &Budget) -> heapwright_jvm::Options {
        heapwright_jvm::Options { classpath: self.classpath.clone(), budget: budget.clone() }
    }
}

impl Subject {
    pub fn open(path: &Path, building: &Building, budget: &Budget) -> Result<Subject, Failure> {
        Subject::open_naming(path, None, building, budget)
    }

    /// Also asks the program about a name that the command line gives.
    pub fn open_naming(
        path: &Path,
        extra: Option<&str>,
        building: &Building,
        budget: &Budget,
    ) -> Result<Subject, Failure> {
        let name = path.display().to_string();
        let found = match Form::of(path, building) {
            Form::C if path.is_file() => Some("C"),
            Form::JavaSource if path.is_file() => Some("Java"),
            Form::Model => {
                let message = format!("{name} is a class model, and this command needs code");
                return Err(Failure::usage(
                    message,
                    "`lint`, `check`, `generate`, `mutate` and `view` take a model",
                ));
            }
            Form::Class => Some("the name of a class"),
            _ => None,
        };
        if let Some(found) = found {
            return Err(Failure::usage(
                format!("{name} is {found}, and this command needs a shape file"),
                format!("`heapwright init {name}` writes a first one"),
            ));
        }
        Subject::of_parsed(name, heapwright_shape::load(path)?, extra, building, budget)
    }

    /// The same subject, as if its shape file ended with some more text.
    pub fn extended(
        &self,
        text: &str,
        building: &Building,
        budget: &Budget,
    ) -> Result<Subject, Failure> {
        let file = &self.spec.sources.files[0];
        let parsed = heapwright_shape::load_text(&file.path, &format!("{}\n{text}", file.text))?;
        Subject::of_parsed(self.name.clone(), parsed, None, building, budget)
    }

    fn of_parsed(
        name: String,
        parsed: Parsed,
        extra: Option<&str>,
        building: &Building,
        budget: &Budget,
    ) -> Result<Subject, Failure> {
        if parsed.build().is_java() {
            return Subject::open_java(name, parsed, building, budget);
        }
        let (program, spec) = Code::open_c(parsed, extra.as_slice(), &building.options(budget)?)?;
        Ok(Subject { name, program, spec })
    }

    pub fn open_java(
        name: String,
        parsed: Parsed,
        building: &Building,
        budget: &Budget,
    ) -> Result<Subject, Failure> {
        let (program, spec) = Code::open_java(parsed, &building.java_options(budget))?;
        Ok(Subject { name, program, spec })
    }

    /// The Java method that the command line names, and that takes the first of `roots`.
    pub fn method(&mut self, name: &str, roots: &[Root]) -> Result<Method, Failure> {
        let Code::Java(program) = &mut self.program else { return Err(only("C")) };
        let given = Vec::from_iter(roots.iter().map(|root| root.ty));
        let method = program.catalogue.method_taking(name, &given).map_err(Failure::unplaced)?;
        // Its signature may have classes that nothing else names.
        self.spec.schema.types = program.catalogue.types().clone();
        link(program, &mut self.spec);
        Ok(method)
    }

    pub fn code(&self) -> heapwright_native::Code<'_> {
        self.program.borrowed()
    }

    /// The program, for what only Java can do.
    pub fn java(&self) -> Result<&JavaProgram, Failure> {
        match &self.program {
            Code::C(_) => Err(only("C")),
            Code::Java(program) => Ok(program),
        }
    }

    /// The program, for what only C can do.
    pub fn c(&self) -> Result<&CProgram, Failure> {
        match &self.program {
            Code::C(program) => Ok(program),
            Code::Java(_) => Err(only("Java")),
        }
    }

    /// What runs the functions that are declared `pure`.
    pub fn pure(
        &self,
        jobs: usize,
        budget: &Budget,
    ) -> Result<Box<dyn PureFunctions + '_>, Failure> {
        Ok(self.program.pure(&self.spec, jobs, budget)?)
    }

    pub fn pred(&self, name: Option<&str>) -> Result<PredId, Failure> {
        pred(&self.name, &self.spec, name)
    }

    pub fn op(&self, name: &str) -> Result<usize, Failure> {
        let ops = &self.spec.ops;
        ops.iter().position(|op| op.name == name).ok_or_else(|| {
            unknown(&self.name, "op", name, ops.iter().map(|op| &*op.name).collect())
        })
    }
}

fn only(language: &str) -> Failure {
    Failure::NotModelled(format!("{language}, in this command"))
}

/// C for the machine, with a function for each op's call. It needs clang.
pub fn module(program: &CProgram, spec: &Spec) -> Result<Module, Failure> {
    let lowered = heapwright_calls::lower(program, spec);
    lowered.map_err(|error| crate::sequences::failure(error, &spec.sources))
}

/// The named predicate, or else the only one that no other calls.
pub fn pred(subject: &str, spec: &Spec, name: Option<&str>) -> Result<PredId, Failure> {
    let preds = &spec.preds;
    let outer: Vec<PredId> = (0..preds.len()).filter(|&pred| !preds[pred].inner).collect();
    let names: Vec<&str> = outer.iter().map(|&pred| &*preds[pred].name).collect();
    match (name, &outer[..]) {
        (Some(name), _) => preds.iter().position(|pred| pred.name == name).ok_or_else(|| {
            unknown(subject, "predicate", name, preds.iter().map(|pred| &*pred.name).collect())
        }),
        (None, &[only]) => Ok(only),
        (None, []) if preds.is_empty() => Err(Failure::usage(
            format!("{subject} declares no predicate"),
            "declare one with `pred`",
        )),
        (None, _) => {
            let all = || preds.iter().map(|pred| &*pred.name).collect();
            let choices = if names.is_empty() { all() } else { names }.join(", ");
            Err(Failure::usage(
                format!("{subject} has several predicates to choose from"),
                format!("name one with --pred: {choices}"),
            ))
        }
    }
}

pub fn unknown(subject: &str, kind: &str, name: &str, known: Vec<&str>) -> Failure {
    let help = if known.is_empty() {
        "it has none".into()
    } else {
        format!("there are: {}", known.join(", "))
    };
    Failure::unplaced(
        Diagnostic::unplaced(format!("there is no {kind} `{name}` in {subject}"))
            .help(help)
            .suggest(name, known),
    )
}
