//! Runs a sequence of calls on the real code, as the reproducer that the user will get.

use std::path::PathBuf;
use std::process::Command;

use heapwright_c::{CProgram, Symbolizer, process};
use heapwright_emit::{Input, Scope, Sequence, UnitView};
use heapwright_heap::Budget;
use heapwright_report::{FileError, Finding, Stack};
use heapwright_shape::{FailureKind, Spec};

use crate::build::{Harness, OWN_FILES, Recipe, Sanitize};
use crate::diagnosis::{cause_message, ending_message};
use crate::error::Error;
use crate::reproducer::{self, Case, richest_unit};
use crate::sanitizer::Complaint;
use crate::server::{Limits, sanitizer_options};
use crate::witness::check_labelled;

const SIGALRM: i32 = 14;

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

/// A sequence as lines of C, for reading.
pub fn source_lines(program: &CProgram, spec: &Spec, sequence: &Sequence) -> Vec<String> {
    let declares = |ty| program.units.iter().any(|unit| unit.declares(ty));
    let unit = Some(UnitView { index: richest_unit(program, spec), declares: &declares });
    sequence.lines(Scope { spec, unit })
}

impl<'a> Replayer<'a> {
    pub fn new(
        program: &'a CProgram,
        spec: &'a Spec,
        sanitize: &Sanitize,
        limits: Limits,
        jobs: usize,
        budget: &'a Budget,
    ) -> Result<Self, Error> {
        let recipe = Recipe { program, spec, ops: &[], jobs };
        let (harness, _) = Harness::build(recipe, sanitize, limits, budget)?;
        Ok(Replayer { recipe, harness, limits, budget })
    }

    pub fn write(
        &self,
        replay: Replay,
        finding: &Finding,
        path: PathBuf,
    ) -> Result<PathBuf, FileError> {
        let case = Case {
            op: replay.sequence.steps.last().map_or(0, |step| step.op),
            input: Input::Called(replay.sequence),
            script: replay.script,
            finding,
            limits: self.limits,
            harness: &self.harness,
        };
        reproducer::write(self.recipe, &case, path)
    }

    /// Nothing if every call passes.
    pub fn run(&self, replay: Replay) -> Result<Option<Replayed>, Error> {
        let failed = |cause| FileError { path: std::env::temp_dir(), cause };
        let folder = tempfile::tempdir().map_err(failed)?;
        // Under this name, its own frames are left out of stacks.
        let path = self.write(replay, &Finding::default(), folder.path().join(OWN_FILES[0]))?;
        let text = std::fs::read_to_string(path).map_err(failed)?;
        let command = text.lines().next().and_then(|line| line.strip_prefix("// "));
        let (build, run) = command.and_then(|line| line.rsplit_once(" && ")).unwrap_or_default();
        let shell = |line: &str| {
            let mut command = Command::new("sh");
            command.args(["-c", line]).current_dir(folder.path());
            process::run(command.envs(sanitizer_options(&self.harness.env)), self.budget)
        };
        let built = shell(build)?;
        if !built.status.success() {
            let summary = "the sequence of calls does not compile".into();
            return Err(Error::Build { summary, output: process::complaint(&built) });
        }
        let ran = shell(&format!("exec {run} >/dev/null"))?;
        Ok((!ran.status.success()).then(|| self.diagnose(&ran)))
    }

    fn diagnose(&self, ran: &std::process::Output) -> Replayed {
        let (spec, text) = (self.recipe.spec, String::from_utf8_lossy(&ran.stderr));
        let verdict = text.rsplit_once("FAILED (").and_then(|(before, rest)| {
            let (name, what) = rest.trim_end().split_once("): ")?;
            Some((before, FailureKind::named(name)?, what))
        });
        let complaint = Complaint::read(verdict.map_or(&text, |(before, ..)| before));
        let signal = std::os::unix::process::ExitStatusExt::signal(&ran.status).unwrap_or(0);
        let (kind, message) = match (verdict, &complaint.cause) {
            (Some((_, kind, what)), _) => (kind, ending_message(Some(kind), what, 0, 0)),
            (None, Some(cause)) => (FailureKind::Crash, cause_message(cause, &spec.schema, None).0),
            (None, None) => {
                let kind =
                    if signal == SIGALRM { FailureKind::Timeout } else { FailureKind::Crash };
                (kind, ending_message(Some(kind), "", signal, ran.status.code().unwrap_or(0)))
            }
        };
        let check =
            verdict.and_then(|(_, _, what)| check_labelled(spec, what)).map(|(name, _)| name);
        let stacks = complaint.stacks(&mut Symbolizer::new());
        Replayed { kind, check, message, stacks, output: complaint.output }
    }
}
