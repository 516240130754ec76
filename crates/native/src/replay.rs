//! Runs a sequence of calls on the real code, as the reproducer that the user will get.

use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use heapwright_emit::{Input, Scope, Sequence, UnitView};
use heapwright_emit_java::Source;
use heapwright_heap::Budget;
use heapwright_report::{FileError, Finding, Stack};
use heapwright_shape::{FailureKind, Spec};
use heapwright_toolchain::process;

use crate::build::{Code, Harness, Recipe, Sanitize};
use crate::c::build::OWN_FILES;
use crate::c::diagnosis::{ending_message, silent_ending};
use crate::c::reproducer::richest_unit;
use crate::c::server::sanitizer_options;
use crate::diagnosis::{Diagnosis, verdict};
use crate::error::Error;
use crate::java::{QUICK_JVM, REPLAY_FILE};
use crate::reproducer::{self, Case};
use crate::server::Limits;
use crate::witness::check_labelled;

/// Calls, and what `choose` and failing allocations decide in them.
#[derive(Clone, Copy)]
pub struct Replay<'a> {
    pub sequence: &'a Sequence,
    pub script: &'a [u64],
}

/// How the real code failed.
pub struct Replayed {
    pub kind: FailureKind,
    pub check: Option<String>,
    pub message: String,
    pub stacks: Vec<Stack>,
    pub output: String,
}

pub struct Replayer<'a> {
    recipe: Recipe<'a>,
    /// It says which sanitizers work here.
    harness: Harness,
    limits: Limits,
    budget: &'a Budget,
}

/// A sequence as lines of C or Java, for reading.
pub fn source_lines<'a>(
    program: impl Into<Code<'a>>,
    spec: &Spec,
    sequence: &Sequence,
) -> Vec<String> {
    let program = match program.into() {
        Code::C(program) => program,
        Code::Java(java) => return Source::new(spec, &*java.classes, "").lines(sequence),
    };
    let declares = |ty| program.units.iter().any(|unit| unit.declares(ty));
    let unit = Some(UnitView { index: richest_unit(program, spec), declares: &declares });
    // A reproducer reaches into another unit by an alias, which would mean nothing to a reader.
    let plain = |line: String| {
        (0..program.units.len())
            .fold(line, |line, unit| line.replace(&format!("hw_address_{unit}_"), "&"))
    };
    sequence.lines(Scope { spec, unit }).into_iter().map(plain).collect()
}

/// What those lines call the parameters of the last call, which is left to its contract.
pub fn goal_arguments(program: Code, spec: &Spec, sequence: &Sequence) -> Vec<String> {
    let program = match program {
        Code::C(program) => program,
        Code::Java(java) => return Source::new(spec, &*java.classes, "").parameters(sequence),
    };
    let declares = |ty| program.units.iter().any(|unit| unit.declares(ty));
    let unit = Some(UnitView { index: richest_unit(program, spec), declares: &declares });
    sequence.parameters(Scope { spec, unit })
}

/// Builds and runs a file by the command in its first line.
pub fn run_first_line(program: Code, path: &Path, budget: &Budget) -> Result<Output, Error> {
    let (for_build, for_run) = match program {
        Code::C(program) => (Vec::new(), sanitizer_options(&program.env).into()),
        Code::Java(_) => (vec![("JAVA_TOOL_OPTIONS", QUICK_JVM.into())], Vec::new()),
    };
    let text =
        std::fs::read_to_string(path).map_err(|cause| FileError { path: path.into(), cause })?;
    let command = text.lines().next().and_then(|line| line.strip_prefix("// "));
    let (build, run) = command.and_then(|line| line.rsplit_once(" && ")).unwrap_or_default();
    let shell = |line: &str, env: Vec<(&str, String)>| {
        let mut command = Command::new("sh");
        command.args(["-c", line]).current_dir(reproducer::folder_of(path));
        process::run(command.envs(env), budget)
    };
    let built = shell(build, for_build)?;
    if !built.status.success() {
        let summary = "the sequence of calls does not compile".into();
        return Err(Error::Build { summary, output: process::complaint(&built) });
    }
    Ok(shell(&format!("exec {run} >/dev/null"), for_run)?)
}

impl<'a> Replayer<'a> {
    pub fn new(
        program: impl Into<Code<'a>>,
        spec: &'a Spec,
        sanitize: &Sanitize,
        limits: Limits,
        jobs: usize,
        budget: &'a Budget,
    ) -> Result<Self, Error> {
        let recipe = Recipe { program: program.into(), spec, ops: &[], jobs };
        let harness = match recipe.program {
            Code::C(_) => Harness::build(recipe, sanitize, limits, budget)?.0,
            Code::Java(_) => Harness::default(),
        };
        Ok(Replayer { recipe, harness, limits, budget })
    }

    /// The path is given the language's extension.
    pub fn write(
        &self,
        replay: Replay,
        finding: &Finding,
        path: PathBuf,
    ) -> Result<PathBuf, FileError> {
        self.write_goal(replay, reproducer::story(finding), path)
    }

    /// The same for calls that are meant to pass, with what the file says of itself.
    pub fn write_goal(
        &self,
        replay: Replay,
        story: String,
        path: PathBuf,
    ) -> Result<PathBuf, FileError> {
        let case = Case {
            op: replay.sequence.steps.last().map_or(0, |step| step.op),
            input: Input::Called(replay.sequence),
            script: replay.script,
            story,
            limits: self.limits,
            harness: &self.harness,
        };
        reproducer::write(self.recipe, &case, &path)
    }

    /// Nothing if every call passes.
    pub fn run(&self, replay: Replay) -> Result<Option<Replayed>, Error> {
        let failed = |cause| FileError { path: std::env::temp_dir(), cause };
        let folder = tempfile::tempdir().map_err(failed)?;
        // Under these names, its own frames are left out of stacks.
        let name = if let Code::C(_) = self.recipe.program { OWN_FILES[0] } else { REPLAY_FILE };
        let path = self.write(replay, &Finding::default(), folder.path().join(name))?;
        let ran = run_first_line(self.recipe.program, &path, self.budget)?;
        Ok((!ran.status.success())
            .then(|| Replayed::of(self.recipe.program, self.recipe.spec, &ran)))
    }
}

impl Replayed {
    pub(crate) fn of(program: Code, spec: &Spec, ran: &Output) -> Replayed {
        let text = String::from_utf8_lossy(&ran.stderr);
        let (verdict, is_java) = (verdict(&text), matches!(program, Code::Java(_)));
        let errors = verdict.filter(|_| !is_java).map_or(&*text, |(before, ..)| before);
        let Diagnosis { cause, stacks, output, .. } =
            Diagnosis::of(program, errors, &spec.schema, None);
        let (kind, message) = match (verdict, cause) {
            (Some((_, kind, what)), _) if is_java => (kind, what.lines().take(1).collect()),
            (Some((_, kind, what)), _) => (kind, ending_message(Some(kind), what, 0, 0)),
            (None, Some(cause)) => (FailureKind::Crash, cause),
            (None, None) => silent_ending(ran.status),
        };
        let label = message.strip_prefix("check ").and_then(|rest| rest.strip_suffix(" is false"));
        let check = label.and_then(|label| check_labelled(spec, label)).map(|(name, _)| name);
        Replayed { kind, check, message, stacks, output }
    }
}
