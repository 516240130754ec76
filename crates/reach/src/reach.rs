//! The `reach` command: an input on which a line runs, or a proof that there is none.

use std::time::Instant;

use heapwright_calls::Error;
use heapwright_emit::{Purpose, Scenario, Sequence};
use heapwright_native::goal_arguments;
use heapwright_report::words::counted;
use heapwright_report::{Finding, Reason, Report, file_stem};
use heapwright_shape::ir::Ty;
use heapwright_symbolic::End;
use serde_json::{Map, Value};

use crate::confirm::complaint;
use crate::ground::{Goal, Ground};
use crate::path::Runner;
use crate::search::{Quest, Status, gap_of};
use crate::task::Task;

/// After so many inputs have failed on the real code, the search ends.
const MOST_MISSES: usize = 6;
/// So many lines of an input are shown, and the last.
const MOST_LINES: usize = 40;

impl Task<'_> {
    pub fn reach(&self, goal: &Goal, times: Option<u32>) -> Result<Report, Error> {
        self.explore("reach", goal, |runner, report| {
            let ground = runner.ground;
            let condition = if let Goal::Line { condition: Some(text), .. } = goal {
                format!(" where `{text}`")
            } else {
                String::new()
            };
            let count =
                times.map_or(String::new(), |times| format!(" exactly {}", counted(times, "time")));
            let deed = format!("{}{condition}{count}", ground.title);
            report
                .extra
                .extend([("arguments".into(), Value::Null), ("reproducer".into(), Value::Null)]);
            self.seek(runner, (&deed, times), report)
        })
    }

    /// `deed` follows "runs".
    fn seek(
        &self,
        runner: &mut Runner,
        (deed, times): (&str, Option<u32>),
        report: &mut Report,
    ) -> Result<(), Error> {
        let (started, ground, mut misses) = (Instant::now(), runner.ground, 0);
        let Some(mut quest) = Quest::new(runner, (0, times), true, self.memory / 2) else {
            self.time(started, report);
            return self.refute(runner, deed, report);
        };
        self.note_skipped(quest.skipped(), report);
        let halt = loop {
            let status = quest.step(runner);
            self.progress.advance(1);
            self.time(started, report);
            match status {
                Ok(Status::Open) => {}
                Ok(Status::Stuck) => break None,
                Ok(Status::Impossible) => return self.refute(runner, deed, report),
                Ok(Status::Met { witness, stops }) => {
                    let Some(why) = self.show(
                        ground,
                        witness.scenario,
                        (deed, Purpose::Goal { times, stops }),
                        report,
                    )?
                    else {
                        return Ok(());
                    };
                    let why = if witness.is_lucky {
                        "its path depends on a value that was never initialised".into()
                    } else {
                        why
                    };
                    quest.gaps().insert((
                        Reason::NotReplayed,
                        format!("an input gets there on the machine, but not in a real run: {why}"),
                    ));
                    misses += 1;
                    if misses == MOST_MISSES {
                        break None;
                    }
                }
                Err(End::Halted(halt)) => break Some(halt),
                Err(end) => {
                    quest.gaps().insert(gap_of(&end));
                    break None;
                }
            }
        };
        self.doubt_for(halt, quest.gaps(), report);
        self.submit(&[], report)
    }

    fn refute(&self, runner: &Runner, deed: &str, report: &mut Report) -> Result<(), Error> {
        let message = format!("no input of `{}` runs {deed}", self.entrance.name);
        report.summary = Some(self.assume(runner, report));
        report.findings.push(Finding {
            subject: self.subject.into(),
            kind: "unreachable",
            message,
            ..Finding::default()
        });
        self.submit(&[], report)
    }

    /// Runs an input for real, and puts it in the report. Otherwise it says what went wrong.
    fn show(
        &self,
        ground: &Ground,
        test: Scenario,
        (deed, purpose): (&str, Purpose),
        report: &mut Report,
    ) -> Result<Option<String>, Error> {
        let story = format!("It exits with 0 if this input runs {deed}.");
        let (mut tests, stem) = ([test], format!("{}_reach", file_stem(&self.entrance.name)));
        let written = ground.with_file(purpose, (stem, &story), &tests, |file| {
            Ok::<_, Error>(
                match complaint(
                    file.run(self.limits, &self.budget.with_grace(crate::confirm::GRACE)),
                )? {
                    Ok(None) => Ok(file.write_program(self.out)?),
                    Ok(Some(why)) | Err(why) => Err(why),
                },
            )
        })?;
        let path = match written {
            Ok(path) => path,
            Err(why) => return Ok(Some(why)),
        };
        let lines = ground.lines(&tests[0]);
        let mut shown = lines.clone();
        if shown.len() > MOST_LINES + 2 {
            shown.splice(
                MOST_LINES..lines.len() - 1,
                [format!("// and {} more lines", lines.len() - 1 - MOST_LINES)],
            );
        }
        let shown = String::from_iter(shown.iter().map(|line| format!("  {line}\n")));
        report.summary = Some(format!("{shown}\nreproducer: {}", path.display()));
        report.scope = format!("explored; this input runs {deed}");
        if let Purpose::Goal { stops: true, .. } = purpose {
            report.notes.push(
                "no input was found that goes on to end well, so the reproducer stops there".into(),
            );
        }
        let inputs = Vec::from_iter(tests[0].inputs.iter().map(|&input| number(input)));
        report.extra.insert("arguments".into(), arguments(ground, &mut tests[0].sequence).into());
        report.extra.extend([
            ("reproducer".into(), path.to_string_lossy().into()),
            ("calls".into(), lines.into()),
            ("inputs".into(), inputs.into()),
        ]);
        self.submit(&tests, report).map(|()| None)
    }
}

fn number(value: i128) -> Value {
    i64::try_from(value).map_or((value as u64).into(), Value::from)
}

/// By name: a number, a truth value, null, or what the lines that build it call an object.
fn arguments(ground: &Ground, sequence: &mut Sequence) -> Map<String, Value> {
    sequence.checks_last = !sequence.steps.is_empty();
    let texts = goal_arguments(ground.program, &ground.spec, sequence);
    sequence.checks_last = false;
    let Some(step) = sequence.steps.first() else { return Map::new() };
    let params = ground.spec.ops[step.op].body.locals.iter().zip(&step.input.args).zip(texts);
    let pair = |((local, &value), text): ((&heapwright_shape::ir::Local, &i128), String)| {
        let value = match local.ty {
            Ty::Ptr(_) if value == 0 => Value::Null,
            Ty::Ptr(_) => text.into(),
            Ty::Bool => (value != 0).into(),
            _ => number(value),
        };
        (local.name.clone(), value)
    };
    params.map(pair).collect()
}
