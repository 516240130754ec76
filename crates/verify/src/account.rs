//! What a report says of a proof: its bounds, its paths, its lemmas and what it takes for granted.

use std::collections::BTreeSet;

use heapwright_heap::Halt;
use heapwright_report::words::list;
use heapwright_report::{Doubt, Reason, Report, Run, Tally, Warning};
use heapwright_shape::ir::PredId;
use heapwright_shape::lint_contracts;
use heapwright_symbolic::End;
use serde_json::{Value, json};

use crate::assumption::Assumption;
use crate::context::Context;
use crate::lemma::{Lemma, Summary};
use crate::verify::{Course, Measure, Verify};

impl Verify<'_> {
    pub(crate) fn account(
        &self,
        context: &Context,
        courses: &[Course],
        mut assumed: BTreeSet<Assumption>,
    ) -> Report {
        let (mut report, measure) = (Report::new("verify", "structure"), self.measure(context));
        let name = |course: &Course| &*self.spec.ops[course.op].name;
        for course in courses {
            let tally = |(size, count): &(u32, _)| Tally {
                size: *size,
                count: Clone::clone(count),
                complete: true,
            };
            let (subject, sizes) =
                (self.subject.into(), Vec::from_iter(course.count.iter().map(tally)));
            report.runs.push(Run { subject, name: name(course).into(), sizes, method: None });
            report.doubts.extend(self.doubt(course, measure).map(|(reason, message)| Doubt {
                reason,
                subject: self.subject.into(),
                op: Some(name(course).into()),
                message,
                place: None,
            }));
            if let Some((top, _)) = course
                .ladder
                .top()
                .filter(|top| Some(top.0) != course.count.as_ref().map(|it| it.0))
            {
                let counted = course
                    .count
                    .as_ref()
                    .map(|(bound, _)| format!("only those up to {} {bound} are", measure.name()));
                let counted = counted.unwrap_or("none are".into());
                report.notes.push(format!("`{}` is proved to {} {top}, but listing its structures was cut short, and {counted} counted", name(course), measure.name()));
            }
        }
        assumed.extend([Assumption::Allocation, Assumption::Globals]);
        assumed.extend(courses.iter().any(|course| course.is_general).then_some(Assumption::Room));
        let assumptions = assumed.into_iter().map(|assumption| assumption.text(self.spec));
        let assumptions = Vec::from_iter(assumptions.chain(self.assumed.iter().cloned()));
        let (lemmas, slow) = self.lemmas(context, courses);
        if !slow.is_empty() {
            report.notes.push(format!(
                "{} cannot be left folded, so each shape takes paths of its own",
                list(&slow)
            ));
        }
        report.warnings = lint_contracts(self.spec)
            .into_iter()
            .map(|it| Warning::of(it, &self.spec.sources))
            .collect();
        let extra = json!({
            "measure": measure.name(),
            "max_size": self.bounds.height.and(self.bounds.size),
            "proofs": courses.iter().map(|course| proof(name(course), course)).collect::<Value>(),
            "assumptions": assumptions,
            "lemmas": lemmas,
        });
        report.extra = extra.as_object().cloned().unwrap_or_default();
        crate::totals::conclude(&mut report);
        report
    }

    fn doubt(&self, course: &Course, measure: Measure) -> Option<(Reason, String)> {
        let top = course.ladder.top();
        let so_far = match top {
            Some((bound, _)) => format!("it holds up to {} {bound}", measure.name()),
            None => "no bound was completed".into(),
        };
        let is_empty = !course.is_in_part && top.is_some_and(|(_, paths)| paths == 0);
        let (reason, what) = match &course.stop {
            _ if course.suspect.is_some() => return None,
            // With no bound, it goes on until its time is up.
            Some(End::Halted(Halt::Deadline))
                if self.goal().is_none()
                    && top.is_some()
                    && !is_empty
                    && self.budget.check().is_ok() =>
            {
                return None;
            }
            None if is_empty => {
                return Some((Reason::NoCase, "it has no input within the bounds".into()));
            }
            None => return None,
            Some(End::Halted(Halt::Deadline)) => (Reason::Timeout, "time ran out".into()),
            Some(End::Halted(Halt::Interrupted)) => (Reason::Interrupted, "interrupted".into()),
            Some(End::OutOfMemory) => (Reason::Memory, "memory ran out (--memory)".into()),
            Some(End::Solver(how)) => (Reason::Solver, format!("the solver {how}")),
            Some(End::NotModelled(what)) => {
                (Reason::NotModelled, format!("this is not modelled: {what}"))
            }
            Some(_) => (Reason::NotModelled, "the program cannot be started on the machine".into()),
        };
        Some((reason, format!("{what}; {so_far}")))
    }

    /// The lemmas in words, and the predicates that have none because they are not put off.
    fn lemmas(&self, context: &Context, courses: &[Course]) -> (Vec<String>, Vec<String>) {
        let (mut lemmas, mut slow) = (BTreeSet::new(), BTreeSet::new());
        for course in courses {
            for pred in self.spec.reachable(&self.spec.ops[course.op].body.stmts) {
                let declared = &self.spec.preds[pred];
                match course.summaries.foldable(pred) {
                    Some(summary) => lemmas.extend(
                        summary
                            .lemmas
                            .iter()
                            .map(|&lemma| self.lemma(context, pred, summary, lemma)),
                    ),
                    None if declared.recursive
                        || declared.body.stmts.iter().any(|stmt| stmt.validates()) =>
                    {
                        slow.insert(format!("`{}`", declared.name));
                    }
                    None => {}
                }
            }
        }
        (lemmas.into_iter().collect(), slow.into_iter().collect())
    }

    fn lemma(&self, context: &Context, pred: PredId, summary: &Summary, lemma: Lemma) -> String {
        let declared = &self.spec.preds[pred];
        let (param, result) = (
            |at: usize| &declared.body.locals[at].name,
            |slot: usize| format!("result{}", summary.slots[slot].0),
        );
        let each = |slot, field: Option<usize>| match field {
            Some(field) => format!("`{}` of each of {}", context.fields[field].name, result(slot)),
            None => format!("each of {}", result(slot)),
        };
        let plus = |plus: i8| {
            if plus == 0 {
                String::new()
            } else {
                format!(" {} 1", if plus > 0 { '+' } else { '-' })
            }
        };
        let order = |is_upper: bool, is_strict: bool| {
            [[">=", ">"], ["<=", "<"]][usize::from(is_upper)][usize::from(is_strict)]
        };
        let text = match lemma {
            Lemma::Widens { param: at, is_upward } => {
                format!("{} may be {}", param(at), if is_upward { "raised" } else { "lowered" })
            }
            Lemma::LengthIsSize { slot } => format!("len({}) == size", result(slot)),
            Lemma::OwnNodes { slot } => format!("{} is a node of its own", each(slot, None)),
            Lemma::Readable { slot, field } => format!("{} is owned", each(slot, Some(field))),
            Lemma::Distinct { slot, field } => format!("{} is different", each(slot, field)),
            Lemma::Bounded { slot, field, param: at, is_upper, is_strict } => {
                format!("{} {} {}", each(slot, field), order(is_upper, is_strict), param(at))
            }
            Lemma::EndsAt { param: end } => {
                format!(
                    "size == 0 exactly if {} == {}",
                    param(summary.root),
                    end.map_or("null", |at| param(at))
                )
            }
            Lemma::WhenEmpty { slot, number } => {
                format!("{} == {number} if size == 0", result(slot))
            }
            Lemma::Otherwise { slot, least } => format!("{} >= {least} if size > 0", result(slot)),
            Lemma::IsSize { slot } => format!("{} == size", result(slot)),
            Lemma::AtLeast { slot, least } => format!("{} >= {least}", result(slot)),
            Lemma::AtMostHeight { slot, plus: more } => {
                format!("{} <= height{}", result(slot), plus(more))
            }
            Lemma::AtMostSize { slot, plus: more } => {
                format!("{} <= size{}", result(slot), plus(more))
            }
            Lemma::Finite { slot } => format!("{} is finite", result(slot)),
            Lemma::Beside { slot, param: at, is_upper } => {
                format!("{} {} {}", result(slot), order(is_upper, false), param(at))
            }
        };
        format!("{}: {text}", declared.name)
    }
}

fn proof(name: &str, course: &Course) -> Value {
    let rung = |&(bound, paths): &(u32, u64)| json!({"bound": bound, "paths": paths.to_string()});
    let mut proof = json!({
        "op": name,
        "every_size": course.is_general,
        "bounds": course.ladder.rungs.iter().map(rung).collect::<Value>(),
    });
    if course.is_in_part {
        proof["in_part"] = true.into();
    }
    if let Some(weight) = course.weight {
        proof["weight"] = weight.to_string().into();
    }
    proof
}
