//! What both commands are given, and what each says of its search.

use std::collections::BTreeSet;
use std::path::Path;
use std::time::Instant;

use heapwright_calls::Error;
use heapwright_heap::{Budget, Halt};
use heapwright_native::{Code, Limits};
use heapwright_report::{Doubt, Progress, Reason, Report, Run, Tally};
use heapwright_symbolic::{End, Outcome};
use heapwright_verify::{Context, Summaries, Worker, infer};

use crate::competition::Competition;
use crate::entrance::Entrance;
use crate::ground::{Goal, Ground, Start};
use crate::path::Runner;
use crate::search::{Gap, gap_of};

/// Of the reasons why something is undecided, so many are told.
const MOST_GAPS: usize = 8;

#[derive(Clone, Copy)]
pub struct Task<'a> {
    /// What the report calls the subject.
    pub subject: &'a str,
    pub code: Code<'a>,
    pub entrance: &'a Entrance,
    /// Its suite is written too.
    pub competition: Option<&'a Competition>,
    pub solver: &'a str,
    pub memory: u64,
    pub limits: Limits,
    /// The report says how long the search took.
    pub is_timed: bool,
    pub out: &'a Path,
    pub budget: &'a Budget,
    pub progress: &'a Progress,
}

impl Task<'_> {
    /// Readies the code for a goal, and has `work` explore it.
    pub(crate) fn explore(
        &self,
        command: &'static str,
        goal: &Goal,
        work: impl FnOnce(&mut Runner, &mut Report) -> Result<(), Error>,
    ) -> Result<Report, Error> {
        self.progress.stage("compiling");
        let ground = Ground::new(self.code, self.entrance, goal, self.budget)?;
        let (context, mut report) =
            (Context::new(&ground.spec, &ground.entries, None, 0), Report::new(command, "path"));
        let mut paths = 0;
        match self.runner(&ground, &context) {
            Ok(mut runner) => {
                self.progress.stage("searching");
                work(&mut runner, &mut report)?;
                paths = runner.paths;
            }
            Err(End::Halted(halt)) => return Err(halt.into()),
            Err(end) => report.doubts.push(self.doubt(gap_of(&end))),
        }
        let sizes =
            vec![Tally { size: 0, count: paths.into(), complete: report.doubts.is_empty() }];
        report.runs.push(Run {
            subject: self.subject.into(),
            name: self.entrance.name.clone(),
            sizes,
            method: None,
        });
        Ok(report)
    }

    fn runner<'r>(
        &'r self,
        ground: &'r Ground<'r>,
        context: &'r Context<'r>,
    ) -> Outcome<Runner<'r>> {
        let mut worker = Worker::new(context, self.solver, self.budget)?;
        worker.state.limit_memory(self.memory / 2);
        let above =
            Vec::from_iter(self.entrance.ops.iter().map(|&op| &ground.spec.ops[op].body.stmts));
        let preds = Vec::from_iter(above.iter().flat_map(|stmts| ground.spec.reachable(stmts)));
        let may_fold = !preds.is_empty() && !above.iter().any(|stmts| context.needs_order(stmts));
        let summaries =
            if may_fold { infer(context, &mut worker, &preds)? } else { Summaries::default() };
        Ok(Runner { ground, context, summaries, worker, paths: 0 })
    }

    pub(crate) fn doubt(&self, (reason, message): Gap) -> Doubt {
        Doubt { reason, subject: self.subject.into(), op: None, message, place: None }
    }

    /// Enters why something is left undecided.
    pub(crate) fn doubt_for(&self, halt: Option<Halt>, gaps: &BTreeSet<Gap>, report: &mut Report) {
        let stop = halt.map(|halt| match halt {
            Halt::Deadline => (Reason::Timeout, "time ran out with paths still to take".into()),
            Halt::Interrupted => {
                (Reason::Interrupted, "interrupted with paths still to take".into())
            }
        });
        let last = (
            Reason::NotModelled,
            "it may depend on a call of a function whose body is in none of the sources".into(),
        );
        let all = gaps
            .iter()
            .take(MOST_GAPS)
            .cloned()
            .chain(stop)
            .chain((gaps.is_empty() && halt.is_none()).then_some(last));
        report.doubts.extend(all.map(|gap| self.doubt(gap)));
    }

    pub(crate) fn time(&self, started: Instant, report: &mut Report) {
        report.extra.extend(
            self.is_timed
                .then(|| ("search_seconds".into(), started.elapsed().as_secs_f64().into())),
        );
    }

    pub(crate) fn note_skipped(&self, skipped: &BTreeSet<String>, report: &mut Report) {
        if !skipped.is_empty() {
            let names = Vec::from_iter(
                skipped.iter().map(|name| format!("`{}`", name.trim_start_matches("__isoc99_"))),
            );
            let names = heapwright_report::words::list(&names);
            report.notes.push(format!(
                "calls of {names} are left out: the sources have no body for them, and no goal depends on them"
            ));
        }
    }

    /// Enters what a proof has taken for granted, and gives that as text.
    pub(crate) fn assume(&self, runner: &Runner, report: &mut Report) -> String {
        let ground = runner.ground;
        let (is_java, is_main) =
            (ground.spec.schema.types.is_java(), matches!(ground.start, Start::Main(_)));
        let own = [
            (true, "allocation succeeds, and no other thread runs"),
            (!is_java, "a run has no undefined behaviour on the way"),
            (!is_java, "the goal does not hang on a new block getting the address of a freed one"),
            (is_main, "the program is given no arguments"),
            (
                !ground.is_free,
                "the input satisfies the op's precondition, and a global that it does not own has its initial value",
            ),
            (ground.is_free && is_java, "static fields have their initial values"),
            (
                ground.is_free && !is_java && !is_main,
                "a `static` variable inside a function, or one that nothing changes, has its initial value",
            ),
            (
                ground.is_free && !is_java && !is_main,
                "two pointers of the input lead to separate objects, or one to a part of the other's that has its type",
            ),
            (
                !ground.rig.stubs.is_empty(),
                "a function without a body changes only public globals, and what its arguments lead to",
            ),
        ];
        let used = runner.worker.assumed.iter().map(|assumption| assumption.text(&ground.spec));
        let all =
            Vec::from_iter(own.into_iter().filter(|it| it.0).map(|it| it.1.to_owned()).chain(used));
        report.extra.insert("assumptions".into(), all.clone().into());
        heapwright_report::words::assuming(&all)
    }
}
