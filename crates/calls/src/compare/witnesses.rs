//! The smallest state that the predicate rejects, and the smallest instance that calls miss.

use std::ops::ControlFlow;

use heapwright_draw::{Culprit, Scene};
use heapwright_eval::{Evaluator, list_objects};
use heapwright_heap::{Heap, Instance};
use heapwright_native::{MAX_LISTED, Replay};
use heapwright_report::{Finding, Reason, Report, write_file};
use heapwright_search::{Binding, Bounds, Space};
use serde_json::json;

use super::Comparer;
use super::account::{Account, Row};
use super::survey::Survey;
use crate::chooser::bound;
use crate::error::Error;
use crate::history::script;
use crate::identity::{Identifier, Reached, Standing};
use crate::judging::with_judging_op;
use crate::search::Search;
use crate::witness::{add_calls, explain, save};
use crate::world::Choice;

impl Comparer<'_> {
    /// The rejected state is a finding, once the real calls build one that is rejected too.
    pub(super) fn show_rejected(
        &mut self,
        survey: &Survey,
        account: &mut Account,
        report: &mut Report,
    ) -> Result<(), Error> {
        let rejected = survey.reached.values().filter(|of| of.standing == Standing::Rejected);
        let Some(reached) =
            rejected.min_by_key(|of| (of.length > self.search.calls, of.size, of.length))
        else {
            return Ok(());
        };
        let (search, steps) =
            (self.search, self.explorer.retrace(&survey.graph.path(reached.node))?);
        let scene = self.explorer.world.scene();
        let (mut finding, picture) =
            self.describe(reached, &self.identifier.instance(&scene, &reached.args));

        let spec = with_judging_op(&search.library.relaxed, self.pred);
        let op = spec.ops.len() - 1;
        let (params, arguments) = (reached.args.to_vec(), Vec::new());
        let last = Choice { op, params, arguments, new: Heap::default(), size: 0 };
        let mut sequence = self.explorer.sequence_before(&steps, &last)?;
        let Instance { heap, args } = &mut sequence.steps[steps.len()].input;
        heapwright_draw::infer_types(&spec.schema, heap, &self.identifier.roots, args);
        let (search, replay) = (
            Search { spec: &spec, ..search },
            Replay { sequence: &sequence, script: &script(&steps) },
        );
        let (replayer, lines) = (search.replayer(&spec)?, search.lines(&sequence));
        if replayer.run(replay)?.is_none() {
            let message = format!(
                "the predicate rejects a state on the machine, but not when the real code runs `{}`",
                lines.join(" ")
            );
            report.doubts.push(search.doubt(Reason::NotReplayed, None, message));
            return Ok(());
        }
        add_calls(&mut finding, lines.clone());
        save(&mut finding, &replayer, replay, &picture, search.free_path("only-calls", report));
        let picture = finding.picture.as_ref().map(|path| path.to_string_lossy());
        let witness = json!({"size": reached.size, "input": finding.input, "calls": lines, "picture": picture});
        account.witnesses.insert("only_calls".into(), witness);
        report.findings.push(finding);
        Ok(())
    }

    /// A finding that says why the predicate rejects a state, and its picture.
    fn describe(&self, reached: &Reached, instance: &Instance) -> (Finding, String) {
        let Search { spec, pure, subject, .. } = self.search;
        let mut finding = Finding {
            subject: subject.into(),
            kind: "check",
            size: Some(reached.size.into()),
            input: list_objects(&spec.schema, &instance.heap, MAX_LISTED),
            ..Finding::default()
        };
        let failure = Evaluator { spec, pure }.foreign(self.pred, instance).failure().cloned();
        let culprit = failure.map(|failure| explain(&mut finding, failure, spec));
        let rejects = format!("calls reach a state that `{}` rejects", spec.preds[self.pred].name);
        let picture =
            self.picture(&rejects, &finding.message, instance, &culprit.unwrap_or_default());
        finding.message = [rejects, finding.message].join(": ").trim_end_matches(": ").into();
        (finding, picture)
    }

    fn picture(
        &self,
        title: &str,
        subtitle: &str,
        instance: &Instance,
        culprit: &Culprit,
    ) -> String {
        let (schema, roots) = (&self.search.spec.schema, &self.identifier.roots);
        let scene = Scene { schema, heap: &instance.heap, roots, args: &instance.args };
        heapwright_draw::finding(title, subtitle, &scene, None, culprit)
    }

    pub(super) fn show_unreached(
        &mut self,
        survey: &Survey,
        account: &mut Account,
    ) -> Result<(), Error> {
        let search = self.search;
        let never = account.rows.iter().position(Row::has_unreached).map(|size| (size, u32::MAX));
        let not_yet =
            || account.rows.iter().position(|row| row.later > 0).map(|size| (size, search.calls));
        let Some((size, calls)) = never.or_else(not_yet) else { return Ok(()) };
        let bounds = Bounds::new(size as u32, Some(search.values));
        let mut space = self.generator.space(bounds, search.budget)?;
        let Some(instance) = first_unreached(&mut space, &mut self.identifier, survey, calls)?
        else {
            return Ok(());
        };
        let title = format!("the smallest instance that calls do not reach has size {size}");
        let (path, picture) = (
            search.out.join("only-predicate.svg"),
            self.picture(&title, "", &instance, &Culprit::default()),
        );
        let path =
            write_file(&path, picture.as_bytes()).map(|()| path.to_string_lossy().into_owned());
        let input = list_objects(&search.spec.schema, &instance.heap, MAX_LISTED);
        let last = path.as_ref().map_or_else(
            |cause| format!("not saved   {cause}"),
            |path| format!("picture     {path}"),
        );
        account
            .paragraphs
            .push(format!("{title}:\n  input       {}\n  {last}", input.join("\n              ")));
        let witness = json!({"size": size, "input": input, "picture": path.ok()});
        account.witnesses.insert("only_predicate".into(), witness);
        Ok(())
    }
}

/// Whether up to `calls` calls reach the instance that a heap is with these arguments, if it is one.
pub fn is_reached(
    identifier: &mut Identifier,
    survey: &Survey,
    (input, params): (&Instance, &[Binding]),
    calls: u32,
) -> Result<Option<bool>, Error> {
    let mut found = Vec::new();
    identifier.identify(input, params, &mut found)?;
    let is_known =
        |identity| survey.reached.get(identity).is_some_and(|of: &Reached| of.length <= calls);
    Ok(found.first().map(|(identity, _)| is_known(identity)))
}

fn first_unreached(
    space: &mut Space,
    identifier: &mut Identifier,
    survey: &Survey,
    calls: u32,
) -> Result<Option<Instance>, Error> {
    let mut found = Ok(None);
    space.instances(|instance| {
        match is_reached(identifier, survey, (instance, &bound(instance)), calls) {
            Ok(Some(true)) => ControlFlow::Continue(()),
            outcome => {
                found = outcome.map(|_| Some(instance.clone()));
                ControlFlow::Break(())
            }
        }
    })?;
    found
}
