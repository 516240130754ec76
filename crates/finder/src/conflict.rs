//! Finds the fewest rules that leave a goal without an instance.
//!
//! Each instance that meets some rules breaks others, and a conflict must have one of those. So the
//! smallest set that has one from each instance so far is tried, until it has no instance.

use std::ops::RangeInclusive;

use heapwright_ocl::{Demand, Diagram, Evaluator, RuleId};

use crate::finder::{Error, Finder};
use crate::goal::{Goal, Stance};

impl Finder<'_> {
    /// For a goal that has no instance of these sizes. The result has invariants if the rest of the
    /// model has an instance, and else rules of structure. It is empty if the bounds alone leave none.
    pub fn conflict(&self, goal: &Goal, sizes: RangeInclusive<u32>) -> Result<Vec<RuleId>, Error> {
        self.conflict_within(goal, sizes, u64::MAX).map(Option::unwrap_or_default)
    }

    /// There is none if a search of one size takes more than this effort.
    pub(crate) fn conflict_within(
        &self,
        goal: &Goal,
        sizes: RangeInclusive<u32>,
        effort: u64,
    ) -> Result<Option<Vec<RuleId>>, Error> {
        let is_invariant =
            |rule: &RuleId| matches!(self.model.rules[*rule].demand, Demand::Invariant(_));
        let (invariants, structure): (Vec<_>, Vec<_>) = goal.held().partition(is_invariant);
        let mut goal = goal.clone();
        for suspects in [invariants, structure] {
            let mut breaches: Vec<Vec<RuleId>> = Vec::new();
            let mut fewest = loop {
                let mut fewest = Vec::new();
                for count in 0..=suspects.len() {
                    if self.hit(&breaches, count, &mut fewest)? {
                        break;
                    }
                }
                suspects.iter().for_each(|rule| {
                    goal.stances[*rule] =
                        if fewest.contains(rule) { Stance::Hold } else { Stance::Free }
                });
                let Some(found) = self.smallest_within(&goal, sizes.clone(), effort)? else {
                    return Ok(None);
                };
                match found.map(|diagram| self.breach(&goal, &suspects, &diagram)).transpose()? {
                    Some(broken) if broken.is_empty() => return Ok(Some(suspects)),
                    Some(broken) => breaches.push(broken),
                    None => break fewest,
                }
            };
            if !fewest.is_empty() {
                fewest.sort_unstable();
                return Ok(Some(fewest));
            }
        }
        Ok(Some(Vec::new()))
    }

    /// The suspects that an instance of the goal does not meet.
    fn breach(
        &self,
        goal: &Goal,
        suspects: &[RuleId],
        diagram: &Diagram,
    ) -> Result<Vec<RuleId>, Error> {
        let judgement = Evaluator::new(self.model, diagram, self.budget).judge_all()?;
        let unmet = judgement
            .violations
            .iter()
            .map(|found| found.rule)
            .chain(judgement.obstacles.iter().map(|(rule, _)| *rule));
        Ok(unmet
            .filter(|rule| suspects.contains(rule) && goal.stances[*rule] == Stance::Free)
            .collect())
    }

    /// Adds up to `count` rules to `chosen`, so that it has one of each set.
    fn hit(
        &self,
        sets: &[Vec<RuleId>],
        count: usize,
        chosen: &mut Vec<RuleId>,
    ) -> Result<bool, Error> {
        self.budget.check()?;
        let missed = sets.iter().filter(|set| !set.iter().any(|rule| chosen.contains(rule)));
        let Some(set) = missed.min_by_key(|set| set.len()) else { return Ok(true) };
        for &rule in set.iter().filter(|_| count > 0) {
            chosen.push(rule);
            if self.hit(sets, count - 1, chosen)? {
                return Ok(true);
            }
            chosen.pop();
        }
        Ok(false)
    }
}
