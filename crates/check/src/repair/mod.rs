//! Looks for one field whose change would remove a fault. Each guess is proved by walking again.

mod pointers;
mod references;
mod suspects;

use crate::code::Code;
use crate::explain::paths::Field;
use crate::explain::{Narrator, Story};
use crate::walk::Walker;
use crate::walk::outcome::{Fault, Outcome, Patch, Question};
use crate::walk::trace::Evidence;

/// All trials together may take this many steps, or as many as `FEWEST_TRIALS` walks.
const MAX_STEPS: u64 = 30_000_000;
const FEWEST_TRIALS: u64 = 8;
/// After a walk longer than this, the first repair that works is taken, and not the best.
const LONG_WALK: u64 = 200_000;

#[derive(Clone, Debug, PartialEq)]
pub struct Repair {
    pub field: Field,
    pub value: i128,
}

impl Repair {
    fn patch(&self) -> Patch {
        Patch { base: self.field.base, scalar: self.field.scalar, value: self.value }
    }
}

/// Mends a heap a fault at a time.
pub struct Mender<'a> {
    question: Question<'a>,
    code: &'a Code<'a>,
    patches: Vec<Patch>,
    /// That of the heap with the patches so far.
    pub outcome: Outcome,
    steps_left: u64,
}

impl<'a> Mender<'a> {
    pub fn new(question: Question<'a>, code: &'a Code<'a>, outcome: Outcome) -> Self {
        let steps_left = MAX_STEPS.max(FEWEST_TRIALS * outcome.steps);
        Mender { question, code, patches: Vec::new(), outcome, steps_left }
    }

    /// Whether a fault is still there after the repairs so far.
    pub fn remains(&self, fault: &Fault) -> bool {
        self.outcome.faults.iter().any(|left| left.identity == fault.identity)
    }

    /// Makes the repair that removes this fault, brings no other, and keeps the most objects.
    pub fn mend(
        &mut self,
        fault: &Fault,
        evidence: &Evidence,
        story: &Story,
        narrator: &Narrator,
    ) -> Option<Repair> {
        let mut others = self.outcome.faults.clone();
        others.retain(|other| other.identity != fault.identity);
        let merit = |outcome: &Outcome| (std::cmp::Reverse(outcome.faults.len()), outcome.objects);
        let mut best: Option<(Repair, Outcome)> = None;
        for repair in suspects::repairs(narrator, evidence, story) {
            if self.steps_left == 0 || (best.is_some() && self.outcome.steps > LONG_WALK) {
                break;
            }
            let outcome = self.try_out(&repair, &others);
            // Cutting a structure short hides its other faults, and mends nothing.
            let cuts = outcome.objects < self.outcome.objects && repair.value == 0;
            let is_complete = !outcome.gave_up
                && outcome.halt.is_none()
                && outcome.gaps.len() <= self.outcome.gaps.len();
            if is_complete
                && !cuts
                && best.as_ref().is_none_or(|best| merit(&outcome) > merit(&best.1))
            {
                best = Some((repair, outcome));
            }
        }
        let (repair, outcome) = best?;
        self.patches.push(repair.patch());
        self.outcome = outcome;
        Some(repair)
    }

    fn try_out(&mut self, repair: &Repair, others: &[Fault]) -> Outcome {
        let patches = [&self.patches[..], &[repair.patch()]].concat();
        let mut walker = Walker::new(self.question, self.code);
        (walker.patches, walker.expected) = (&patches, Some(others));
        let outcome = walker.run();
        self.steps_left = self.steps_left.saturating_sub(outcome.steps);
        outcome
    }
}
