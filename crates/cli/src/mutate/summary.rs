//! Puts what mutation came to into a report.

use heapwright_mutate::{Convention, Input, Mutation, Outcome, Scores, Undecided, Unmet};
use heapwright_report::{Doubt, Place, Reason, Report, Run, Tally, Warning, words};
use heapwright_search::Error;
use serde_json::{Value, json};

use crate::failure::Failure;
use crate::session::halted;
use crate::subject::Subject;

/// How many classes, or sets of checks, a note names.
const MOST_NAMED: usize = 12;

pub struct Summary<'s, 'a> {
    pub subject: &'s Subject,
    pub mutation: &'s Mutation<'a>,
    pub report: Report,
}

impl Summary<'_, '_> {
    pub fn mutated(&mut self, outcome: Outcome, validator: Option<&str>) -> Result<(), Failure> {
        let (Subject { name, spec, .. }, pred) = (self.subject, self.mutation.predicate.pred);
        let sizes = outcome.sizes.iter().map(|of| Tally {
            size: of.size,
            count: of.inputs.into(),
            complete: of.complete,
        });
        let run = Run {
            subject: name.clone(),
            name: validator.unwrap_or(&spec.preds[pred].name).into(),
            sizes: sizes.collect(),
            method: None,
        };
        match outcome.error {
            None => {}
            Some(Error::Invalid(error)) => return Err(Failure::of(&error, &spec.sources)),
            Some(Error::Halted(halt)) => self.report.doubts.push(halted(halt, name, &run.so_far())),
            Some(Error::NotModelled { what, span }) => {
                self.not_modelled("", &Undecided { what, span })
            }
        }
        if let Some((count, why)) = &outcome.undecided {
            self.not_modelled(
                &format!("{} left out, because ", words::counted(count, "mutant")),
                why,
            );
        }
        if validator.is_some() && self.report.doubts.is_empty() && run.count() == 0u8.into() {
            let (subject, message) = (name.clone(), "there is no input within the bounds".into());
            self.report.doubts.push(Doubt {
                reason: Reason::NoCase,
                subject,
                op: None,
                message,
                place: None,
            });
        }
        if outcome.withheld > 0 {
            self.report.notes.push(format!(
                "left out: {} in which an allocation is too short, as a validator cannot tell; --dangling keeps them",
                words::counted(outcome.withheld, "input")
            ));
        }
        let vacuous = outcome.vacuity.warnings("valid instance", words::sizes).into_iter();
        self.report.warnings.extend(vacuous.map(|warning| Warning::of(warning, &spec.sources)));
        self.report.scope = format!("from {}", self.sizes());
        if validator.is_some() {
            self.report.scope = format!(
                "{} are judged as `{}` judges them",
                self.report.scope, spec.preds[pred].name
            );
        }
        self.report.runs.push(run);
        self.unmet(&outcome.unmet);
        Ok(())
    }

    fn sizes(&self) -> String {
        words::sizes(&self.mutation.sizes.clone().collect::<Vec<_>>())
    }

    fn not_modelled(&mut self, consequence: &str, Undecided { what, span }: &Undecided) {
        self.report.doubts.push(Doubt {
            reason: Reason::NotModelled,
            subject: self.subject.name.clone(),
            op: None,
            message: format!("{consequence}this is not modelled: {what}"),
            place: Some(Place::of(&self.subject.spec.sources, *span)),
        });
    }

    fn unmet(&mut self, unmet: &[Unmet]) {
        let (sources, sizes) = (&self.subject.spec.sources, self.sizes());
        let (mut unbroken, mut apart) = (Vec::new(), Vec::new());
        for Unmet { checks, span, in_part, obstacle } in unmet {
            let names = checks.join("` with `");
            let what = match in_part {
                true => format!("`{}`, in check `{names}`,", sources.text(*span)),
                false => format!("check `{names}`"),
            };
            if let Some(why) = obstacle {
                self.not_modelled(&format!("{what} was not broken, because "), why);
                continue;
            }
            unbroken.extend((!in_part).then(|| checks.join(" + ")));
            if checks.len() > 1 {
                apart.push(checks.join(" + "));
                continue;
            }
            self.report.warnings.push(Warning {
                message: format!("{what} cannot be broken alone at {sizes}, so it may be redundant"),
                help: Some("other checks or ownership may imply it, or breaking it may take a larger size or more values".into()),
                place: Some(Place::of(sources, *span)),
            });
        }
        if !apart.is_empty() {
            self.report.notes.push(format!("no instance of {sizes} breaks just {}", some(apart)));
        }
        if self.mutation.kinds.by_spec.is_some() {
            self.report.extra.insert("unbroken".into(), unbroken.into());
            let spec = &self.subject.spec;
            if spec.runs_validator(&spec.preds[self.mutation.predicate.pred].body.stmts) {
                let note = "a predicate that is code has no checks to break one by one; --by instance covers it";
                self.report.notes.push(note.into());
            }
        }
    }

    /// Takes what stopped the test of a validator, if anything did.
    pub fn audited(
        &mut self,
        outcome: Result<(), heapwright_native::Error>,
    ) -> Result<(), Failure> {
        match outcome.map_err(|error| Failure::native(error, &self.subject.spec.sources)) {
            Err(Failure::Halted(halt)) => {
                let is_said =
                    |doubt: &Doubt| matches!(doubt.reason, Reason::Timeout | Reason::Interrupted);
                if !self.report.doubts.iter().any(is_said) {
                    self.report.doubts.push(halted(
                        halt,
                        &self.subject.name,
                        "while the validator ran",
                    ));
                }
                Ok(())
            }
            other => other,
        }
    }

    /// Counts the inputs of each class and, with a convention, the validator's mistakes in it.
    pub fn classes(&mut self, scores: &Scores, convention: Option<Convention>) {
        let lapses = convention.map(|convention| scores.lapses(convention)).unwrap_or_default();
        let (mut listed, mut named) = (Vec::new(), Vec::new());
        for (class, count) in scores.classes() {
            let mut entry = json!({"class": class.to_string(), "violates": class.names(), "count": count.to_string()});
            for lapse in lapses.iter().filter(|lapse| lapse.class == *class) {
                entry[lapse.mistake.name()] = lapse.score.count.to_string().into();
            }
            listed.push(entry);
            named.push(format!("{class} ({})", words::number(count)));
        }
        if !named.is_empty() {
            let classes = words::counted(named.len(), "class");
            self.report.notes.insert(0, format!("{classes}: {}", some(named)));
        }
        self.report.extra.insert("classes".into(), Value::Array(listed));
    }

    /// From here on, the report counts only these.
    pub fn kept(&mut self, kept: &[Input]) {
        let all = self.report.count();
        for tally in self.report.runs.iter_mut().flat_map(|run| &mut run.sizes) {
            tally.count = kept.iter().filter(|input| input.size == tally.size).count().into();
        }
        self.report.scope = format!("(kept of {}) {}", words::number(&all), self.report.scope);
        self.report.extra.insert("minimized_from".into(), all.to_string().into());
    }
}

/// The first few, and how many more there are.
pub fn some(mut items: Vec<String>) -> String {
    if items.len() > MOST_NAMED + 1 {
        let more = items.split_off(MOST_NAMED).len();
        items.push(format!("{more} more"));
    }
    items.join(", ")
}
