//! The `synth` command: a shortest sequence of calls after which a goal is met.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::time::Instant;

use heapwright_calls::{Entries, Error};
use heapwright_emit::{Scenario, Sequence};
use heapwright_jvm::Classes;
use heapwright_native::{Code, Replay, Scenarios, goal_arguments, source_lines};
use heapwright_report::words::{assuming, counted};
use heapwright_report::{Finding, Reason, Report, file_stem};
use heapwright_symbolic::Outcome;
use heapwright_toolchain::stamp::Key;

use crate::explorer::{Explorer, Nothing};
use crate::graph::{Cut, Edge};
use crate::saved::{Saved, save};
use crate::search::{Search, error_of};
use crate::witness::{Leg, Witness};

/// With no bound, a search ends here.
const MOST_UNASKED: u32 = 64;

/// How far a search has come.
#[derive(Default)]
struct Course {
    /// The goal is met in no state that fewer calls reach.
    judged: usize,
    /// How many levels came from the file.
    restored: usize,
}

impl Search<'_> {
    /// With `is_timed`, the report says how long the search and the real run took.
    pub fn synth(&self, is_timed: bool) -> Result<Report, Error> {
        let (started, entries) = (Instant::now(), Entries::symbolic(self.code, &self.api.spec)?);
        let (context, rooms, budget) = (self.context(&entries), self.rooms(), self.allowance(1.0));
        let (mut explorer, mut course) =
            (self.explorer(&context, &rooms, &budget)?, Course::default());
        let (path, key) = (self.graph_path(&rooms), self.key(&entries, &rooms));
        let saved = Saved::read(&path, key).unwrap_or_default();
        let outcome = self.seek(&mut explorer, &saved, &mut course);
        let (mut report, graph) = (Report::new("synth", "state"), &explorer.graph);
        if graph.depth() > course.restored || !path.exists() {
            report.notes.extend(
                save(graph, self.api.goal_op(), &path, key).err().map(|error| error.to_string()),
            );
        }
        let (calls, is_closed) = (
            course.judged.saturating_sub(usize::from(!matches!(outcome, Ok(Some(_))))),
            graph.level(graph.depth()).is_empty(),
        );
        report.extra.insert("graph".into(), path.to_string_lossy().into());
        report.extra.insert("reused_calls".into(), course.restored.into());
        let assumed = self.account(&mut report, &mut explorer, calls, is_closed);
        let Ok(Some(edge)) = outcome else {
            report.doubts = self.doubts(&explorer.graph, calls, outcome.as_ref().err());
            report.doubts.extend(self.untried(&explorer.graph, true));
            report.summary = Some(assuming(&assumed));
            report.findings.extend(
                report
                    .doubts
                    .is_empty()
                    .then(|| self.unreachable(&self.extent(&explorer.graph, calls, is_closed))),
            );
            report.extra.insert("calls".into(), serde_json::Value::Null);
            report.extra.extend(
                is_timed.then(|| ("search_seconds".into(), started.elapsed().as_secs_f64().into())),
            );
            return Ok(report);
        };
        // What has been found is worth the time to confirm it, even if that has run out.
        let budget = self.budget.without_deadline();
        let mut worker = self.worker(&context, &budget).map_err(error_of)?;
        let witness = explorer
            .stage
            .witness(&mut worker, &Leg::all(&explorer.graph, &edge), true)
            .map_err(error_of)?;
        report.extra.extend(
            is_timed.then(|| ("search_seconds".into(), started.elapsed().as_secs_f64().into())),
        );
        let is_obscure =
            |(cut, &first): (&Cut, &usize)| matches!(cut, Cut::NotModelled(..)) && first < calls;
        if explorer.graph.cuts.iter().any(is_obscure) {
            report.notes.push("a shorter sequence may go through code that is not modelled".into());
        }
        Search { budget: &budget, ..*self }.show(witness, &mut report)?;
        Ok(report)
    }

    fn seek(
        &self,
        explorer: &mut Explorer,
        saved: &Saved,
        course: &mut Course,
    ) -> Outcome<Option<Edge>> {
        loop {
            let calls = course.judged;
            self.progress.stage(counted(calls, "call"));
            if let Some(edge) = explorer.judge(calls, true)? {
                return Ok(Some(edge));
            }
            course.judged += 1;
            if calls as u32 == self.bounds.calls.unwrap_or(MOST_UNASKED)
                || explorer.graph.level(calls).is_empty()
            {
                return Ok(None);
            }
            match saved.levels.get(calls).filter(|_| course.restored == calls) {
                Some(level) if explorer.restore(level)? => course.restored += 1,
                _ => _ = explorer.deepen(&mut Nothing, true)?,
            }
        }
    }

    fn goal_name(&self) -> &str {
        self.api.goal_op().map_or("", |op| &self.api.spec.ops[op].name)
    }

    fn unreachable(&self, extent: &str) -> Finding {
        let message = format!("no sequence of {extent} meets `{}`", self.goal_name());
        Finding { subject: self.subject.into(), kind: "unreachable", message, ..Finding::default() }
    }

    /// Runs the calls for real, and puts them in the report.
    fn show(&self, witness: Witness, report: &mut Report) -> Result<(), Error> {
        self.progress.stage("running the calls");
        let (spec, name, calls) =
            (&self.api.spec, self.goal_name(), witness.sequence.steps.len() - 1);
        let lines = source_lines(self.code, spec, &witness.sequence);
        let goal =
            format!("{name}({})", goal_arguments(self.code, spec, &witness.sequence).join(", "));
        let path = match self
            .run(witness, &format!("It exits with 0 if these calls meet the goal {goal}."))?
        {
            Ok(path) => path,
            Err(complaint) => {
                let message = format!(
                    "`{}` meets the goal on the machine, but not when the real code runs: {complaint}",
                    lines.join(" ")
                );
                report.doubts.push(self.doubt(Reason::NotReplayed, None, message));
                return Ok(());
            }
        };
        let shown = String::from_iter(lines.iter().map(|line| format!("  {line}\n")));
        report.summary =
            Some(format!("{shown}  // now {goal} holds\n\nreproducer: {}", path.display()));
        report.scope = format!("explored; a shortest sequence has {}", counted(calls, "call"));
        report.extra.insert("reproducer".into(), path.to_string_lossy().into());
        report.extra.extend([("calls".into(), lines.into()), ("goal".into(), goal.into())]);
        Ok(())
    }

    /// Gives the reproducer, or else how the real code failed. Only a predicate, or a `choose`
    /// function, needs any support code.
    fn run(
        &self,
        Witness { sequence, script, .. }: Witness,
        story: &str,
    ) -> Result<Result<PathBuf, String>, Error> {
        let (spec, stem) = (&self.api.spec, file_stem(self.goal_name()));
        if spec.choices.is_empty()
            && sequence
                .steps
                .last()
                .is_some_and(|last| last.observed.is_some() && spec.ops[last.op].needed.len() == 1)
        {
            let tests =
                &[Scenario::new("goal".into(), Sequence { checks_last: false, ..sequence })];
            let (are_apart, rig, instruments) = Default::default();
            let program = Scenarios {
                code: self.code,
                spec,
                stem,
                story,
                tests,
                are_apart,
                rig: &rig,
                instruments,
            };
            let complaint = program.run(self.limits, self.budget)?;
            return Ok(match complaint {
                Some(complaint) => Err(complaint),
                None => Ok(program.write_program(self.out)?),
            });
        }
        let (replayer, replay) =
            (self.replayer(self.budget)?, Replay { sequence: &sequence, script: &script });
        Ok(match replayer.run(replay)? {
            Some(replayed) => Err(replayed.message),
            None => Ok(replayer.write_goal(
                replay,
                format!("Written by heapwright. {story}"),
                self.out.join(stem),
            )?),
        })
    }

    /// Goals that need more in hand have a graph of their own.
    fn graph_path(&self, rooms: &[usize]) -> PathBuf {
        let name = self.subject.rsplit('/').next().unwrap_or_default();
        let held = rooms
            .iter()
            .max()
            .filter(|&&most| most > 1)
            .map_or(String::new(), |most| format!("-{most}"));
        self.out.join(format!("{}{held}.graph", file_stem(name)))
    }

    /// All that the graph depends on. The goal is not part of it.
    fn key(&self, entries: &Entries, rooms: &[usize]) -> Key {
        let (api, own) = (self.api, std::env::current_exe().unwrap_or_default());
        let ops = &api.spec.ops[..api.roles.len()];
        let settings = format!(
            "{:?}",
            (
                rooms,
                self.bounds.objects,
                self.merges,
                self.limits.choices,
                Vec::from_iter(ops.iter().map(|op| &op.name))
            )
        );
        let texts =
            api.spec.sources.files.iter().filter(|_| api.has_contracts).map(|file| &file.text);
        let key = texts.fold(Key::default().with_file(&own).with(settings), Key::with);
        match self.code {
            Code::C(_) => {
                let functions = entries.ops[..ops.len()]
                    .iter()
                    .map(|entry| entry.function)
                    .chain(entries.pure.iter().flatten().copied());
                key.with(entries.program.module().digest(functions))
            }
            Code::Java(java) => {
                let methods = ops
                    .iter()
                    .map(|op| &op.call.method)
                    .chain(api.spec.pure.iter().map(|pure| &pure.method));
                let owners = methods
                    .flatten()
                    .filter_map(|method| api.spec.schema.types.class(method.owner));
                let (mut pending, mut seen) = (
                    Vec::from_iter(owners.map(|class| class.binary_name.replace('.', "/"))),
                    BTreeSet::new(),
                );
                let mut key = key.with(java.classes.jdk.key().to_string());
                while let Some(name) = pending.pop() {
                    let class = (!name.starts_with("java/") && seen.insert(name.clone()))
                        .then(|| java.classes.find(&name).ok())
                        .flatten()
                        .flatten();
                    if let Some(class) = class.filter(|class| class.module.is_none()) {
                        key = key.with(&class.bytes);
                        pending.extend(
                            class
                                .mentions
                                .iter()
                                .chain(&class.superclass)
                                .chain(&class.interfaces)
                                .cloned(),
                        );
                    }
                }
                key
            }
        }
    }
}
