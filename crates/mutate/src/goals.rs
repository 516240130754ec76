//! Mutation by specification: the smallest instances that are wrong in just one named way.
//!
//! The search finds those that break a check, within the values that it chooses from. What it
//! cannot choose (a pointer to what is owned already, a value outside an enum) comes from changes
//! to some valid instances.

use std::ops::ControlFlow;

use heapwright_eval::Violation;
use heapwright_heap::{Budget, Instance};
use heapwright_search::{Bounds, Breach, Error, Generator, Subject};
use heapwright_shape::ir::{Expr, ExprKind};
use heapwright_shape::{FailureKind, Span};

use crate::predicate::Predicate;
use crate::sieve::{Input, Sieve};
use crate::validity::Undecided;

/// Some checks, or one conjunct of a check, that nothing within the bounds breaks alone.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unmet<'a> {
    pub checks: Vec<&'a str>,
    pub span: Span,
    /// Other conjuncts of the same check were broken, so this is about the one at `span` only.
    pub in_part: bool,
    /// Set if the search could not tell.
    pub obstacle: Option<Undecided>,
}

#[derive(Clone, Debug, PartialEq)]
enum Aim<'a> {
    /// One conjunct is false, once.
    Clause {
        check: &'a str,
        span: Span,
        is_membership: bool,
    },
    /// Each of these is false, once.
    Checks(Vec<&'a str>),
    /// The conjunct is false, and then what it guards cannot be read.
    Guard(Span),
    Cycle,
    Sharing,
    /// Sharing that no check gives away, even to a walk that goes on through it.
    HiddenSharing,
    Null,
}

struct Goal<'a> {
    aim: Aim<'a>,
    met: bool,
    obstacle: Option<Undecided>,
}

pub struct Goals<'a> {
    predicate: &'a Predicate<'a>,
    goals: Vec<Goal<'a>>,
}

impl<'a> Goals<'a> {
    /// Each instance is to break `negate` checks. With `guards`, some also break a check that keeps
    /// the walk from reading out of bounds, which can never be broken alone.
    pub fn new(predicate: &'a Predicate<'a>, negate: usize, guards: bool) -> Self {
        let mut aims = Vec::new();
        if negate == 1 {
            for &(check, &Expr { span, ref kind, .. }) in &predicate.clauses {
                let aim =
                    Aim::Clause { check, span, is_membership: matches!(kind, ExprKind::In(..)) };
                // The instances of a template have their checks in common.
                if !aims.contains(&aim) {
                    aims.push(aim);
                    aims.extend(guards.then_some(Aim::Guard(span)));
                }
            }
            aims.extend([Aim::Cycle, Aim::Sharing, Aim::HiddenSharing, Aim::Null]);
        } else {
            aims.extend(subsets(&predicate.checks(), negate).into_iter().map(Aim::Checks));
        }
        let goals = aims.into_iter().map(|aim| Goal { aim, met: false, obstacle: None });
        Goals { predicate, goals: goals.collect() }
    }

    pub fn are_met(&self) -> bool {
        self.goals.iter().all(|goal| goal.met)
    }

    /// The instances of this size for the goals that no smaller size met. `valid` are some valid
    /// instances of this size.
    pub fn meet(
        &mut self,
        bounds: Bounds,
        valid: &[Instance],
        jobs: usize,
        budget: &Budget,
    ) -> Result<Vec<Input<'a>>, Error> {
        let (predicate, mut changed) = (self.predicate, Vec::new());
        let mut sieve = Sieve::new(predicate, jobs);
        for instance in valid {
            budget.check().map_err(Error::Halted)?;
            sieve.add_changes(instance, &predicate.wide_spots(instance, bounds), bounds.size);
            let is_wanted = |input: &Input| self.open().any(|aim| aim.fits(predicate, input));
            changed.extend(sieve.judge().into_iter().filter(is_wanted));
        }
        let mut all = Vec::new();
        for goal in self.goals.iter_mut().filter(|goal| !goal.met) {
            let mut found = goal.search(predicate, bounds, jobs, budget)?;
            // A value can miss a range at either end, and the search may reach only one.
            if found.is_empty() || matches!(goal.aim, Aim::Clause { is_membership: true, .. }) {
                found.extend(
                    changed.iter().filter(|input| goal.aim.fits(predicate, input)).cloned(),
                );
            }
            goal.met = !found.is_empty();
            all.extend(found);
        }
        Ok(all)
    }

    fn open(&self) -> impl Iterator<Item = &Aim<'a>> {
        self.goals.iter().filter(|goal| !goal.met).map(|goal| &goal.aim)
    }

    pub fn unmet(&self) -> Vec<Unmet<'a>> {
        let is_broken = |name: &str| {
            let mut met = self.goals.iter().filter(|goal| goal.met);
            met.any(|goal| matches!(goal.aim, Aim::Clause { check, .. } if check == name))
        };
        let mut all = Vec::<Unmet>::new();
        for Goal { aim, obstacle, .. } in self.goals.iter().filter(|goal| !goal.met) {
            let (checks, in_part) = match aim {
                Aim::Clause { check, .. } => (vec![*check], is_broken(check)),
                Aim::Checks(checks) => (checks.clone(), false),
                _ => continue,
            };
            let (span, obstacle) = (aim.breaches(self.predicate)[0][0], obstacle.clone());
            match all.iter_mut().find(|known| !in_part && known.checks == checks) {
                Some(known) => known.obstacle = known.obstacle.take().or(obstacle),
                None => all.push(Unmet { checks, span, in_part, obstacle }),
            }
        }
        all
    }
}

impl<'a> Goal<'a> {
    fn search(
        &mut self,
        predicate: &'a Predicate<'a>,
        bounds: Bounds,
        jobs: usize,
        budget: &Budget,
    ) -> Result<Vec<Input<'a>>, Error> {
        let breaches = self.aim.breaches(predicate);
        if breaches.is_empty() {
            return Ok(Vec::new());
        }
        let (spec, pure) = (predicate.evaluator.spec, predicate.evaluator.pure);
        let mut generator =
            Generator::breaking(spec, Subject::Pred(predicate.pred), pure, &breaches)?;
        let (mut sieve, symbols) = (Sieve::new(predicate, jobs), spec.schema.symbols.len());
        let searched = generator.space(bounds, budget)?.instances(|instance| {
            sieve.add(instance.renumbered(&instance.reachable(symbols)), bounds.size, None);
            ControlFlow::Continue(())
        });
        // The check may have been all that kept the search finite.
        let obstacle = match searched {
            Ok(()) => None,
            Err(Error::NotModelled { what, span }) => Some(Undecided { what, span }),
            Err(Error::Invalid(error)) => Some(Undecided {
                what: format!("a search in which {}", error.message),
                span: error.span.unwrap_or(breaches[0][0]),
            }),
            Err(halted) => return Err(halted),
        };
        self.obstacle = self.obstacle.take().or(obstacle);
        Ok(sieve.judge().into_iter().filter(|input| self.aim.fits(predicate, input)).collect())
    }
}

impl Aim<'_> {
    /// What to ask of the search. Nothing, if it cannot meet this aim.
    fn breaches(&self, predicate: &Predicate) -> Vec<Breach> {
        let of_check = |check: &&str| {
            let own = predicate.clauses.iter().filter(|(name, _)| name == check);
            own.map(|(_, clause)| clause.span).collect()
        };
        match self {
            Aim::Clause { span, .. } => vec![vec![*span]],
            Aim::Checks(checks) => checks.iter().map(of_check).collect(),
            _ => Vec::new(),
        }
    }

    fn fits(&self, predicate: &Predicate, input: &Input) -> bool {
        use Violation::{Check, Cycle, Other, Sharing};
        match (self, &input.violations[..]) {
            (Aim::Clause { span, .. }, [Check { clause, .. }]) => span == clause,
            (Aim::Guard(span), [Check { clause, .. }, Other(_)]) => span == clause,
            (Aim::Checks(checks), all) => {
                let fails = |check: &&str| {
                    all.iter().any(|one| matches!(one, Check { name, .. } if name == check))
                };
                all.len() == checks.len() && checks.iter().all(fails)
            }
            (Aim::Cycle, [Cycle | Other(FailureKind::Cycle)]) => true,
            (Aim::Sharing, [Sharing]) | (Aim::Null, [Other(FailureKind::Null)]) => true,
            (Aim::HiddenSharing, [Sharing]) => predicate.only_shares(&input.instance),
            _ => false,
        }
    }
}

/// The ways to take `count` of the items, each in their order.
fn subsets<T: Copy>(items: &[T], count: usize) -> Vec<Vec<T>> {
    if count == 0 {
        return vec![Vec::new()];
    }
    let starting_at = |first: usize| {
        let rests = subsets(&items[first + 1..], count - 1);
        rests.into_iter().map(move |rest| [vec![items[first]], rest].concat())
    };
    (0..items.len()).flat_map(starting_at).collect()
}
