//! What `synth`, `cover` and `verify --calls` share: their options, and the API of a subject.

use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::value_parser;
use heapwright_calls::{Bare, Roles};
use heapwright_logic::Solver;
use heapwright_native::{Limits, Sanitize};
use heapwright_shape::{Diagnostic, Sources};
use heapwright_synth::{Api, Bounds, GoalKind, Search};

use crate::args::Building;
use crate::failure::Failure;
use crate::sequences::{self, failure};
use crate::session::Session;
use crate::subject::{Code, Form, Subject};

#[derive(clap::Args)]
#[group(id = "Symbolic")]
pub struct Args {
    #[command(flatten)]
    pub sequences: sequences::Args,
    /// Leave out states with more than this many objects of one class
    #[arg(long, value_name = "N", help_heading = "Sequences of calls")]
    objects: Option<u32>,
    /// How many objects of one class the client holds at a time [default: as many as one call takes]
    #[arg(long, value_name = "N", help_heading = "Sequences of calls", value_parser = value_parser!(u32).range(1..=8))]
    hold: Option<u32>,
    /// Give every sequence a state of its own, to see what merging gains
    #[arg(long, help_heading = "Sequences of calls")]
    no_merge: bool,
    #[command(flatten)]
    pub solving: Solving,
}

#[derive(clap::Args)]
pub struct Solving {
    /// An SMT solver that reads SMT-LIB from its standard input, with any options that it needs
    #[arg(long, value_name = "COMMAND", default_value = "z3", help_heading = "Running")]
    solver: String,
}

/// What a search needs besides its subject.
pub struct Setting<'a> {
    /// With no bound, it goes up for this long.
    pub time: Duration,
    pub sanitize: &'a Sanitize,
    pub limits: Limits,
    pub out: &'a Path,
    pub session: &'a Session,
}

impl Solving {
    /// Its command, if it is installed.
    pub fn solver(&self, session: &Session) -> Result<&str, Failure> {
        if Solver::new(&self.solver, &session.budget).is_installed() {
            return Ok(&self.solver);
        }
        Err(Failure::usage(
            format!("this command needs an SMT solver, and `{}` was not found", self.solver),
            "install one, as with `apt install z3`, or name another with --solver",
        ))
    }
}

/// The source of a goal's class, if it lies beside the subject.
fn source_beside(subject: &Path, goal: Option<&str>) -> Option<PathBuf> {
    let class =
        goal?.rsplit_once('.')?.0.split('.').find(|word| word.starts_with(char::is_uppercase))?;
    let name = PathBuf::from(format!("{class}.java"));
    (subject.with_file_name(&name).is_file() && subject.file_name() != Some(name.as_os_str()))
        .then_some(name)
}

impl Args {
    /// A client that `is_thorough` also passes null, and its calls give their results.
    pub fn open(
        &self,
        path: &Path,
        (goal, is_thorough): (Option<&str>, bool),
        building: &Building,
        session: &Session,
    ) -> Result<(Subject, Api), Failure> {
        session.progress.stage("reading");
        let (form, name) = (self.sequences.form(path, building)?, path.display().to_string());
        let (functions, unplaced) =
            (&self.sequences.functions, |error| failure(error, &Sources::default()));
        let (mut subject, mut api) = match form {
            Form::Shape | Form::Model => {
                let subject = Subject::open_naming(path, goal, building, &session.budget)?;
                sequences::need_ops(&subject)?;
                let roles = match &subject.program {
                    Code::C(_) => Roles::of_contracts(&subject.spec),
                    Code::Java(java) => Roles::of_methods(&java.catalogue, &subject.spec),
                };
                let api = Api::of_ops(&subject.spec, &roles, true);
                (subject, api)
            }
            Form::C => {
                let opened =
                    Bare::open_apart(path, functions, goal, &building.options(&session.budget)?);
                let Bare { program, spec, library, notes } = opened.map_err(unplaced)?;
                let api = Api { notes, ..Api::of_ops(&spec, &library.roles, false) };
                (Subject { name, program: Code::C(program.into()), spec }, api)
            }
            Form::JavaSource | Form::Class => {
                let (more, options) = (
                    Vec::from_iter(source_beside(path, goal).filter(|_| form == Form::JavaSource)),
                    building.java_options(&session.budget),
                );
                let (program, api) = Api::of_class(path, &more, functions, is_thorough, &options)
                    .map_err(unplaced)?;
                (Subject { name, program: Code::Java(program.into()), spec: api.spec.clone() }, api)
            }
        };
        if let (Code::C(program), true) = (&subject.program, is_thorough) {
            api.keep_results(program);
        }
        if let Some(goal) = goal {
            let kind = match &mut subject.program {
                Code::C(program) => GoalKind::Function(program),
                Code::Java(java) => GoalKind::Method(&mut java.catalogue),
            };
            api.set_goal(goal, kind).map_err(unplaced)?;
        }
        if api.roles.iter().all(|role| role.is_private) {
            return Err(Failure::unplaced(Diagnostic::unplaced(
                "no op makes a call that a client could",
            )));
        }
        Ok((subject, api))
    }

    pub fn search<'a>(
        &'a self,
        subject: &'a Subject,
        api: &'a Api,
        setting: Setting<'a>,
    ) -> Result<Search<'a>, Failure> {
        let Setting { time, sanitize, limits, out, session } = setting;
        Ok(Search {
            subject: &subject.name,
            code: subject.code(),
            api,
            bounds: Bounds {
                calls: self.sequences.calls,
                time,
                objects: self.objects,
                held: self.hold,
            },
            merges: !self.no_merge,
            solver: self.solving.solver(session)?,
            memory: self.sequences.memory.bytes(),
            sanitize,
            limits,
            jobs: session.jobs,
            out,
            budget: &session.budget,
            progress: &session.progress,
        })
    }
}
