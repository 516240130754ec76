//! What `reach` and `cover --function` share: their options, and the function that they explore.

use std::path::{Path, PathBuf};

use heapwright_calls::{build_of, open_class};
use heapwright_native::Limits;
use heapwright_reach::{Competition, DataModel, Entrance, Property, Task};
use heapwright_report::Report;
use heapwright_shape::{Diagnostic, Sources};

use crate::args::Building;
use crate::failure::Failure;
use crate::sequences::failure;
use crate::session::Session;
use crate::subject::{Code, Form, Subject};

#[derive(clap::Args)]
#[group(id = "Function")]
pub struct Args {
    /// The C function, the Java method or the op whose inputs are searched
    #[arg(long, value_name = "F")]
    pub function: Option<String>,
    /// A property file of Test-Comp's, which names the function and the goal; also writes test-suite.zip
    #[arg(long, value_name = "FILE", conflicts_with = "function")]
    pub property: Option<PathBuf>,
    /// The sizes of `int`, `long` and pointers, for a program that starts at `main`
    #[arg(long, value_enum, ignore_case = true, value_name = "MODEL", default_value = "LP64")]
    data_model: Model,
    /// Also report how long the search took, without compiling and the run on the real code
    #[arg(long)]
    timed: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
#[value(rename_all = "UPPER")]
enum Model {
    #[value(alias = "32")]
    Ilp32,
    #[value(alias = "64")]
    Lp64,
}

/// What a task needs besides its function.
pub struct Setting<'a> {
    pub building: &'a Building,
    pub solver: &'a str,
    pub memory: u64,
    pub limits: Limits,
    pub out: &'a Path,
    pub session: &'a Session,
}

fn unplaced(error: heapwright_calls::Error) -> Failure {
    failure(error, &Sources::default())
}

impl Args {
    pub fn are_given(&self) -> bool {
        self.function.is_some() || self.property.is_some()
    }

    pub fn run(
        &self,
        path: &Path,
        Setting { building, solver, memory, limits, out, session }: Setting,
        work: impl FnOnce(&Task) -> Result<Report, heapwright_calls::Error>,
    ) -> Result<Report, Failure> {
        session.progress.stage("reading");
        let model =
            if self.data_model == Model::Ilp32 { DataModel::Ilp32 } else { DataModel::Lp64 };
        let property =
            self.property.as_deref().map(Property::read).transpose().map_err(unplaced)?;
        let name = self
            .function
            .clone()
            .or(property.as_ref().map(|it| it.function.clone()))
            .unwrap_or("main".into());
        let (competition, mut building) = (
            property.map(|property| Competition { property, model, program: path.into() }),
            building.clone(),
        );
        if model == DataModel::Ilp32 {
            if name != "main" || Form::of(path, &building) != Form::C {
                return Err(Failure::usage(
                    "ILP32 is only for a C file that starts at `main`",
                    "leave out --data-model",
                ));
            }
            building.cflags.push("-m32".into());
        }
        let (program, entrance) = open(path, &name, &building, session)?;
        let (subject, is_timed, competition) =
            (&path.display().to_string(), self.timed, competition.as_ref());
        let (code, budget, progress) = (program.borrowed(), &session.budget, &*session.progress);
        let task = Task {
            subject,
            code,
            entrance: &entrance,
            competition,
            solver,
            memory,
            limits,
            is_timed,
            out,
            budget,
            progress,
        };
        work(&task).map_err(|error| failure(error, &entrance.spec.sources))
    }
}

/// A function that no op of a shape file calls has any input.
fn open(
    path: &Path,
    name: &str,
    building: &Building,
    session: &Session,
) -> Result<(Code, Entrance), Failure> {
    let in_java = |mut program: Box<_>| {
        Entrance::of_method(&mut program, name).map(|entrance| (Code::Java(program), entrance))
    };
    let build = match (Form::of(path, building), std::fs::File::open(path)) {
        (Form::C | Form::JavaSource, Err(cause)) => {
            return Err(Failure::unplaced(Diagnostic::unplaced(format!(
                "cannot read {}: {cause}",
                path.display()
            ))));
        }
        (Form::C, _) => build_of(path).map_err(unplaced)?,
        (Form::JavaSource | Form::Class, _) => {
            let opened = open_class(path, &[], &building.java_options(&session.budget));
            return opened.and_then(|(program, ..)| in_java(program.into())).map_err(unplaced);
        }
        (Form::Shape | Form::Model, _) => {
            let Subject { program, spec, .. } = Subject::open(path, building, &session.budget)?;
            match (Entrance::of_contracts(&spec, name), program) {
                (Some(entrance), program) => return Ok((program, entrance)),
                (None, Code::Java(program)) => return in_java(program).map_err(unplaced),
                (None, Code::C(_)) => heapwright_shape::load(path)?.build(),
            }
        }
    };
    let (program, entrance) =
        Entrance::of_function(&build, name, &building.options(&session.budget)?)
            .map_err(unplaced)?;
    Ok((Code::C(program.into()), entrance))
}
