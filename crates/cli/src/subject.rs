//! Opens a shape file with its code, and finds the predicates and ops that the user names.

use std::path::Path;
use std::sync::Arc;

use heapwright_c::{CProgram, Options};
use heapwright_heap::Budget;
use heapwright_machine::Program;
use heapwright_machine::ir::Module;
use heapwright_shape::ir::PredId;
use heapwright_shape::{Diagnostic, Program as _, Spec};

use crate::args::Building;
use crate::failure::Failure;

pub struct Subject {
    /// The path as the user gave it.
    pub name: String,
    pub program: CProgram,
    pub spec: Spec,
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
        if path.is_file()
            && path.extension().is_some_and(|extension| extension == "c" || extension == "h")
        {
            return Err(Failure::usage(
                format!("{name} is C, and this command needs a shape file"),
                format!("`heapwright init {name}` writes a first one"),
            ));
        }
        let parsed = heapwright_shape::load(path)?;
        let mut build = parsed.build();
        build.names.extend(extra.map(String::from));
        let program = CProgram::open(&build, &building.options(budget)?);
        let mut program = program.map_err(|error| Failure::native(error, parsed.sources()))?;
        let checked = parsed.check(&mut program);
        // Checking a macro runs the compiler, and a halt there looks like a rejection.
        budget.check().map_err(Failure::Halted)?;
        let mut subject = Subject { name, spec: checked?, program };
        if subject.spec.has_validators() {
            let module = subject.module()?;
            // A validator may cast to a type that the shape file never names.
            module.records.iter().for_each(|name| _ = subject.program.type_named(name));
            subject.spec.schema.types = subject.program.types().clone();
            subject.spec.program = Some(Arc::new(Program::new(module)));
        }
        Ok(subject)
    }

    /// The real code for the machine, with a function for each op's call. It needs clang.
    pub fn module(&self) -> Result<Module, Failure> {
        let ops = Vec::from_iter(0..self.spec.ops.len());
        let thunks = |unit| heapwright_emit::harness::exports(&self.spec, unit, &ops);
        heapwright_llvm::lower(&self.program, &thunks).map_err(|error| match error {
            heapwright_llvm::Error::Build(error) => Failure::native(error, &self.spec.sources),
            other => Failure::unplaced(Diagnostic::unplaced(other.to_string())),
        })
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
