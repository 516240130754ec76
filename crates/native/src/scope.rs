//! What a test's report says of its reach: the bounds, the build, and what was not checked.

use heapwright_heap::Halt;
use heapwright_report::{Doubt, Place, Reason, Report, Run, Warning, words};
use heapwright_shape::ir::Ty;
use num_traits::Zero;

use crate::build::{Code, Harness};
use crate::ledger::{Ledger, Obstacle};
use crate::supply::{Sample, Supply};
use crate::test::{Extent, Test};

impl Test<'_> {
    /// What keeps an op without a finding from holding.
    pub(crate) fn doubt(
        &self,
        run: &Run,
        ledger: &Ledger,
        supply: &Supply,
        halt: Option<Halt>,
    ) -> Option<Doubt> {
        let Supply { grows, biased, .. } = *supply;
        let skips_zero = self.sample.is_none()
            && matches!(&self.extent, Extent::Sizes(sizes) if *sizes.start() > 0);
        let finished = match &self.extent {
            Extent::Sizes(sizes) => run.completed() == Some(*sizes.end()),
            Extent::For(_) | Extent::Given(_) => halt.is_none() && run.completed().is_some(),
        };
        let obstacle = |reason, message: String| Obstacle { reason, message, span: None };
        let so_far = run.so_far();
        let Obstacle { reason, message, span } = match (&ledger.obstacle, halt) {
            (Some(known), _) => known.clone(),
            _ if !grows && skips_zero => obstacle(
                Reason::NoCase,
                "it has inputs only at size 0; use --max-size, or leave it out with --skip-op"
                    .into(),
            ),
            _ if finished || !grows && run.completed().is_some() => {
                let message = match biased {
                    true => "random walks found no input within the bounds",
                    false => "it has no input within the bounds",
                };
                Some(obstacle(Reason::NoCase, message.into()))
                    .filter(|_| run.count().is_zero() && !supply.has_others)?
            }
            (_, Some(Halt::Interrupted)) => {
                obstacle(Reason::Interrupted, format!("interrupted {so_far}"))
            }
            _ => obstacle(Reason::Timeout, format!("time ran out {so_far}")),
        };
        let place = span.map(|span| Place::of(&self.spec.sources, span));
        Some(Doubt {
            reason,
            subject: self.subject.into(),
            op: Some(run.name.clone()),
            message,
            place,
        })
    }

    /// States the bounds and the build.
    pub(crate) fn describe(&self, report: &mut Report, harness: &Harness, supplies: &[Supply]) {
        let fixed = report.runs.iter().zip(supplies).filter(|(_, supply)| !supply.grows);
        report.sharing.fixed =
            fixed.map(|(run, _)| (run.subject.clone(), run.name.clone())).collect();
        let completed = report.completed_size();
        report.scope = match (&self.extent, self.sample) {
            (Extent::Sizes(sizes), Some(Sample { seed, .. })) => format!(
                "drawn at random from {} (seed {seed})",
                words::sizes(&sizes.clone().collect::<Vec<_>>())
            ),
            (Extent::Sizes(sizes), None) if *sizes.start() > 0 => {
                format!("cover every input of size {}", sizes.end())
            }
            _ => format!("cover every input up to size {}", completed.unwrap_or(0)),
        };
        report.scope += &self
            .values
            .map(|values| format!(", with {}", words::counted(values, "value")))
            .unwrap_or_default();
        report.warnings.extend(harness.warning());
        report
            .extra
            .insert("completed_size".into(), completed.filter(|_| self.sample.is_none()).into());
        match self.program {
            Code::C(program) => {
                let sanitizers = harness.sanitizers.split(',').filter(|name| !name.is_empty());
                report.extra.insert("compiler".into(), program.compiler.version().into());
                report.extra.insert("sanitizers".into(), sanitizers.collect());
            }
            Code::Java(program) => {
                report.extra.insert("jdk".into(), program.classes.jdk.feature.into());
            }
        }
        if self.sample.is_some() {
            report.notes.extend(self.sample_notes(&report.runs, supplies));
        }
    }

    /// Narrows the claim for ops that passed, but whose calls take identity hash codes.
    pub(crate) fn note_hashes(&self, report: &mut Report, ops: &[usize]) {
        if ops.is_empty() {
            return;
        }
        report.scope += ", with the identity hash codes of this run";
        let names = ops.iter().map(|&op| self.spec.ops[op].name.as_str());
        report.extra.insert("identity_hashes".into(), names.collect());
        report.warnings.extend(ops.iter().map(|&op| &self.spec.ops[op]).map(|op| Warning {
            message: format!("`{}` takes identity hash codes, and may fail with others than this run gave", op.name),
            help: Some("they come from `Object.hashCode` and `System.identityHashCode`, as when a `HashSet` holds nodes".into()),
            place: Some(Place::of(&self.spec.sources, op.call.span)),
        }));
    }

    /// The ways in which a sample may be weaker than it looks.
    fn sample_notes(&self, runs: &[Run], supplies: &[Supply]) -> Vec<String> {
        let biased = runs.iter().zip(supplies).filter(|(_, supply)| supply.biased);
        let biased: Vec<String> = biased.map(|(run, _)| format!("`{}`", run.name)).collect();
        let mut notes = Vec::new();
        if !biased.is_empty() {
            notes.push(format!(
                "the inputs of {} could not be counted, so they come from random walks and are not uniform",
                words::list(&biased)
            ));
        }
        let takes_integer = |&op: &usize| {
            let body = &self.spec.ops[op].body;
            body.locals[..body.params].iter().any(|param| param.ty == Ty::Int)
        };
        if self.values.is_none() && self.ops.iter().any(takes_integer) {
            let advice = "where keys are distinct, a drawn key is seldom new; give --values twice the size to test insertion";
            notes.push(advice.into());
        }
        notes
    }
}
