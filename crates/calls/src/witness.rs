//! Turns a sequence that goes wrong on the machine into a finding, once the real code agrees.

use std::path::PathBuf;

use heapwright_draw::{Culprit, Scene, infer_types};
use heapwright_emit::Sequence;
use heapwright_eval::{Failure, list_objects, show};
use heapwright_heap::Instance;
use heapwright_native::{
    MAX_LISTED, Replay, Replayed, Replayer, call_text, free_path, roots_after, source_lines,
};
use heapwright_report::{Doubt, Finding, Place, Reason, Report, write_file};
use heapwright_shape::{FailureKind, Spec};

use crate::error::Error;
use crate::explore::Explorer;
use crate::graph::Graph;
use crate::history::{Step, script};
use crate::search::Search;
use crate::world::Mishap;

/// Puts the lines that build a finding's input into its story and its JSON.
pub fn add_calls(finding: &mut Finding, lines: Vec<String>) {
    if !lines.is_empty() {
        finding.details.push(("calls", lines.join("\n")));
    }
    finding.extra.insert("calls".into(), lines.into());
}

/// Copies what the evaluator says into a finding, and gives what to mark in its picture.
pub fn explain(finding: &mut Finding, failure: Failure, spec: &Spec) -> Culprit {
    let Failure { kind, check, span, message, path, object, fields, values, .. } = failure;
    let label = check.clone().unwrap_or_else(|| kind.name().into());
    (finding.kind, finding.check, finding.message) = (kind.name(), check, message);
    (finding.path, finding.values) = (path, values);
    finding.place = Some(Place::of(&spec.sources, span));
    Culprit { object, fields, label }
}

impl<'a> Search<'a> {
    pub(crate) fn replayer(&self, spec: &'a Spec) -> Result<Replayer<'a>, Error> {
        Ok(Replayer::new(self.program, spec, self.sanitize, self.limits, self.jobs, self.budget)?)
    }

    pub fn lines(&self, sequence: &Sequence) -> Vec<String> {
        source_lines(self.program, self.spec, sequence)
    }

    /// A place in the output folder that no finding of the report has, without an extension.
    pub(crate) fn free_path(&self, name: &str, report: &Report) -> PathBuf {
        let files = report.findings.iter().filter_map(|finding| finding.picture.as_ref());
        let stems = files.filter_map(|path| Some(path.file_stem()?.to_string_lossy().into()));
        free_path(self.out, name, &mut stems.collect())
    }
}

/// Writes a finding's reproducer and picture. A folder that cannot be written does not cost it.
pub fn save(
    finding: &mut Finding,
    replayer: &Replayer,
    replay: Replay,
    picture: &str,
    path: PathBuf,
) {
    let reproducer = replayer.write(replay, finding, path.with_extension("c"));
    let path = path.with_extension("svg");
    let picture = write_file(&path, picture.as_bytes()).map(|()| path);
    let cause = reproducer.as_ref().and(picture.as_ref()).err().map(ToString::to_string);
    finding.details.extend(cause.map(|cause| ("not saved", cause)));
    (finding.reproducer, finding.picture) = (reproducer.ok(), picture.ok());
}

impl Explorer<'_> {
    /// Reports each op that crashed, or that could not be followed, among those `wanted`.
    pub fn report_mishaps(
        &mut self,
        graph: &Graph,
        wanted: &dyn Fn(usize) -> bool,
        report: &mut Report,
    ) -> Result<(), Error> {
        for (edge, _) in graph.mishaps.iter().filter(|(edge, _)| wanted(edge.op as usize)) {
            let name = &self.search.spec.ops[edge.op as usize].name;
            if report.findings.iter().all(|finding| finding.op.as_ref() != Some(name)) {
                let steps = self.retrace(&graph.path_through(edge))?;
                self.report_last(&steps, Vec::new(), report)?;
            }
        }
        Ok(())
    }

    /// Adds a finding or a doubt about the last step, after which the world has not changed.
    pub fn report_last(
        &mut self,
        steps: &[Step],
        details: Vec<(&'static str, String)>,
        report: &mut Report,
    ) -> Result<(), Error> {
        let (search, Some(last)) = (self.search, steps.last()) else { return Ok(()) };
        let (op, has_contracts) = (last.choice.op, search.library.has_contracts);
        if let Err(Mishap::NotModelled(what)) = &last.ending {
            let message = format!("this is not modelled: {what}");
            report.doubts.push(search.doubt(Reason::NotModelled, Some(op), message));
            return Ok(());
        }
        search.progress.stage("writing findings");
        let sequence = self.sequence(steps, has_contracts)?;
        let input = &sequence.steps[steps.len() - 1].input;
        let (mut finding, mut culprit, after) = self.describe(last, input)?;
        let (replayer, lines) = (search.replayer(search.spec)?, search.lines(&sequence));
        let replay = Replay { sequence: &sequence, script: &script(steps) };
        let Some(replayed) = replayer.run(replay)? else {
            report.doubts.push(not_replayed(&search, op, &finding.message, &lines));
            return Ok(());
        };
        if take_in(&mut finding, replayed) {
            culprit = Culprit { label: finding.kind.into(), ..Culprit::default() };
        }
        add_calls(&mut finding, lines);
        finding.details.extend(details);
        let picture = picture(search.spec, op, &finding, input, after, &culprit);
        let path = search.free_path(&search.spec.ops[op].name, report);
        save(&mut finding, &replayer, replay, &picture, path);
        report.findings.push(finding);
        Ok(())
    }

    /// The machine's account of a step, and the heap after it.
    fn describe(
        &self,
        step: &Step,
        input: &Instance,
    ) -> Result<(Finding, Culprit, Option<Instance>), Error> {
        let (search, spec) = (self.search, self.search.spec);
        let (index, op) = (step.choice.op, &spec.ops[step.choice.op]);
        let mut finding = Finding {
            subject: search.subject.into(),
            op: Some(op.name.clone()),
            size: search.library.has_contracts.then_some(step.choice.size.into()),
            place: search.library.has_contracts.then(|| Place::of(&spec.sources, op.call.span)),
            input: list_objects(&spec.schema, &input.heap, MAX_LISTED),
            ..Finding::default()
        };
        let (mut culprit, mut after) = (Culprit::default(), None);
        let before = match &step.ending {
            Ok(returned) => {
                let checked = search.check(&self.world, index, input, returned)?;
                if let Some(failure) = checked.failure {
                    culprit = explain(&mut finding, failure, spec);
                }
                after = Some(checked.after);
                checked.before
            }
            Err(mishap) => {
                if let Mishap::Crash { kind, how, .. } = mishap {
                    (finding.kind, finding.message) = (kind.name(), how.clone());
                    culprit.label = kind.name().into();
                }
                search.before(index, input)
            }
        };
        for (text, ty, value) in &before.arguments {
            finding.arguments.push((text.clone(), show(&spec.schema, &input.heap, ty, value)));
        }
        let returned = after
            .as_ref()
            .and_then(|after| Some((&after.heap, *after.args.get(input.args.len())?)));
        finding.call = Some(call_text(spec, op, &finding.arguments, returned));
        Ok((finding, culprit, after))
    }
}

fn not_replayed(search: &Search, op: usize, what: &str, lines: &[String]) -> Doubt {
    let message = format!(
        "it fails on the machine ({what}), but not when the real code runs after `{}`",
        lines.join(" ")
    );
    search.doubt(Reason::NotReplayed, Some(op), message)
}

/// Adds what the real code did. True if that is not what the machine saw, and takes its place.
fn take_in(finding: &mut Finding, replayed: Replayed) -> bool {
    let differs = finding.kind != replayed.kind.name();
    if differs || replayed.kind == FailureKind::Crash && !replayed.stacks.is_empty() {
        (finding.kind, finding.message) = (replayed.kind.name(), replayed.message);
        (finding.check, finding.path, finding.values) = (replayed.check, None, Vec::new());
    }
    (finding.stacks, finding.output) = (replayed.stacks, replayed.output);
    differs
}

fn picture(
    spec: &Spec,
    op: usize,
    finding: &Finding,
    input: &Instance,
    mut after: Option<Instance>,
    culprit: &Culprit,
) -> String {
    let result = after.as_ref().and_then(|after| after.args.get(input.args.len()).copied());
    let (schema, (roots, args)) = (&spec.schema, roots_after(&spec.ops[op], input, result));
    after.iter_mut().for_each(|after| infer_types(schema, &mut after.heap, &roots, &args));
    let first =
        Scene { schema, heap: &input.heap, roots: &roots[..input.args.len()], args: &input.args };
    let last =
        after.as_ref().map(|after| Scene { schema, heap: &after.heap, roots: &roots, args: &args });
    let title = format!("{}: {}", spec.ops[op].name, finding.message);
    let call = finding.call.as_deref().unwrap_or_default();
    heapwright_draw::finding(&title, call, &first, last.as_ref(), culprit)
}
