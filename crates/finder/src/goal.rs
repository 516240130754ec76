//! What a search is asked for.

use std::cell::RefCell;
use std::collections::BTreeSet;

use heapwright_ocl::expr::Body;
use heapwright_ocl::{Demand, Evaluator, Model, ObjectId, RuleId, Stop, Value};

use crate::sight::Sight;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stance {
    Hold,
    Break(Way),
    Free,
}

/// How a rule is broken. Only a multiplicity can be broken in the last two ways.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Way {
    Any,
    TooFew,
    TooMany,
}

/// The values that some terms have had together.
pub type Classes = RefCell<BTreeSet<Vec<Value>>>;

#[derive(Clone)]
pub struct Goal<'a> {
    /// One for each rule.
    pub stances: Vec<Stance>,
    /// The instance must be one that this can see whole.
    pub sight: Option<&'a Sight>,
    /// The terms must have values that are not among these.
    pub(crate) fresh: Option<(&'a [Body], &'a Classes)>,
}

/// A part of a goal that the evaluator judges.
#[derive(Clone, Copy)]
pub(crate) enum Condition {
    Holds(RuleId, Option<ObjectId>),
    Broken(RuleId, Way),
    Seen,
    Fresh,
}

impl Goal<'_> {
    pub fn valid(model: &Model) -> Self {
        Goal { stances: vec![Stance::Hold; model.rules.len()], sight: None, fresh: None }
    }

    pub(crate) fn held(&self) -> impl Iterator<Item = RuleId> {
        (0..self.stances.len()).filter(|&rule| self.stances[rule] == Stance::Hold)
    }

    pub(crate) fn holds(&self, model: &Model, demand: Demand) -> bool {
        self.held().any(|rule| model.rules[rule].demand == demand)
    }

    /// Whether the condition is met, if that is known.
    pub(crate) fn judge(
        &self,
        model: &Model,
        evaluator: &mut Evaluator,
        condition: Condition,
    ) -> Result<Option<bool>, Stop> {
        match condition {
            Condition::Holds(rule, subject) => evaluator.judge(rule, subject),
            Condition::Broken(rule, way) => {
                let mut is_known = true;
                for subject in evaluator.subjects(rule) {
                    match is_broken(model, evaluator, (rule, way), subject)? {
                        Some(true) => return Ok(Some(true)),
                        outcome => is_known &= outcome.is_some(),
                    }
                }
                Ok(is_known.then_some(false))
            }
            Condition::Seen => {
                self.sight.map_or(Ok(Some(true)), |sight| sight.sees_all(model, evaluator))
            }
            Condition::Fresh => {
                let Some((terms, seen)) = self.fresh else { return Ok(Some(true)) };
                let values = terms
                    .iter()
                    .map(|term| evaluator.run(term, &[]))
                    .collect::<Result<Vec<_>, _>>()?;
                Ok(values.iter().all(Value::is_known).then(|| !seen.borrow().contains(&values)))
            }
        }
    }
}

fn is_broken(
    model: &Model,
    evaluator: &mut Evaluator,
    (rule, way): (RuleId, Way),
    subject: Option<ObjectId>,
) -> Result<Option<bool>, Stop> {
    let (Demand::Multiplicity(id, end), Some(object), false) =
        (model.rules[rule].demand, subject, way == Way::Any)
    else {
        return Ok(evaluator.judge(rule, subject)?.map(|holds| !holds));
    };
    let allowed = &model.associations[id].ends[end].multiplicity;
    let is_wrong = |count: usize| {
        if way == Way::TooFew { count < allowed.least() } else { count > allowed.most() }
    };
    let counts = evaluator.counts(id, end, object)?;
    Ok(match counts.iter().any(|&(least, most)| is_wrong(least) && is_wrong(most)) {
        true => Some(true),
        false => {
            counts.iter().all(|&(least, most)| !is_wrong(least) && !is_wrong(most)).then_some(false)
        }
    })
}
