//! Makes invalid instances: by changing valid ones, and by negating rules.

use std::ops::{ControlFlow, RangeInclusive};

use heapwright_ocl::{Demand, Diagram, Evaluator, Judgement, Obstacle, RuleId};
use rustc_hash::FxHashSet;

use crate::canonical::fingerprint;
use crate::domains::Breadth;
use crate::finder::{Error, Finder};
use crate::goal::{Goal, Stance, Way};
use crate::sight::Sight;

/// Before a rule is called implied, sizes up to twice the bound and this many more get a quick look.
const GLANCE: u32 = 4;
/// The effort, at one size, of each search that only says why a rule cannot be violated.
const EXPLAINING: u64 = 60_000;

pub struct Mutation<'a> {
    pub finder: &'a Finder<'a>,
    pub sizes: RangeInclusive<u32>,
    pub by_instance: bool,
    /// How many rules are negated at once, if any are.
    pub by_spec: Option<usize>,
    /// How many instances each negation gives.
    pub each: usize,
    /// With it, the valid instances are inputs too.
    pub sight: Option<&'a Sight>,
    /// An input that violates one of these is left out.
    pub ignored: &'a [RuleId],
}

pub struct Input {
    pub diagram: Diagram,
    /// That of the instance that it was made from.
    pub size: u32,
    /// It has no violation if the input is valid.
    pub judgement: Judgement,
    pub changed: Option<String>,
}

/// Rules that no instance within the bounds violates while it meets the rest.
pub struct Unbroken {
    pub rules: Vec<RuleId>,
    pub why: Why,
}

pub enum Why {
    /// The fewest rules that imply it, unless they were hard to find. If they are none, nothing within the bounds can violate it.
    Implied(Option<Vec<RuleId>>),
    /// An instance of this size, which is past the bounds, violates it alone.
    Larger(usize),
    /// There is such an instance, but the validator could not be shown it.
    Unseen,
    /// Several rules, which do not go together.
    Apart,
}

type Negation = Vec<(RuleId, Way)>;
type Each<'e> = dyn FnMut(Input) -> ControlFlow<()> + 'e;

struct Sieve<'e> {
    seen: FxHashSet<u128>,
    each: &'e mut Each<'e>,
    is_stopped: bool,
}

impl Input {
    pub fn violates(&self) -> Vec<RuleId> {
        self.judgement.violations.iter().map(|found| found.rule).collect()
    }
}

impl Mutation<'_> {
    /// Smaller inputs come first, and none is isomorphic to another. `done` hears of each size that is complete.
    pub fn run<'e>(
        &self,
        each: &'e mut Each<'e>,
        done: &mut dyn FnMut(u32),
    ) -> Result<Vec<Unbroken>, Error> {
        let mut sieve = Sieve { seen: FxHashSet::default(), each, is_stopped: false };
        let mut pending =
            Vec::from_iter(self.negations().into_iter().map(|negation| (negation, self.each)));
        for size in self.sizes.clone() {
            for (negation, wanted) in pending.iter_mut().filter(|(_, wanted)| *wanted > 0) {
                *wanted -=
                    self.take(&self.goal(negation, self.sight), size, *wanted, &mut sieve)?;
            }
            if self.by_instance {
                self.change_all(size, &mut sieve)?;
            } else if self.sight.is_some() {
                self.take(&self.goal(&[], self.sight), size, self.each, &mut sieve)?;
            }
            if sieve.is_stopped {
                return Ok(Vec::new());
            }
            done(size);
        }
        let rules = |negation: &Negation| Vec::from_iter(negation.iter().map(|(rule, _)| *rule));
        let unmet = pending
            .chunk_by(|a, b| rules(&a.0) == rules(&b.0))
            .filter(|ways| ways.iter().all(|(_, wanted)| *wanted == self.each));
        unmet.map(|ways| self.explain(rules(&ways[0].0))).collect()
    }

    /// Alone, a multiplicity is broken from below and from above.
    fn negations(&self) -> Vec<Negation> {
        let (model, Some(count)) = (self.finder.model, self.by_spec) else { return Vec::new() };
        let ways = |rule: RuleId| match model.rules[rule].demand {
            Demand::Multiplicity(id, end)
                if count == 1
                    && let [(least, most)] =
                        model.associations[id].ends[end].multiplicity.0[..] =>
            {
                [(least > 0).then_some(Way::TooFew), (most < usize::MAX).then_some(Way::TooMany)]
            }
            _ => [Some(Way::Any), None],
        };
        let extend = |start: &Negation| {
            let later = start.last().map_or(0, |(rule, _)| rule + 1)..model.rules.len();
            let later = later.filter(|rule| !self.ignored.contains(rule));
            let last =
                later.flat_map(|rule| ways(rule).into_iter().flatten().map(move |way| (rule, way)));
            Vec::from_iter(last.map(|last| [&start[..], &[last]].concat()))
        };
        (0..count).fold(vec![Vec::new()], |all, _| all.iter().flat_map(extend).collect())
    }

    fn goal<'s>(&self, negation: &[(RuleId, Way)], sight: Option<&'s Sight>) -> Goal<'s> {
        let mut goal = Goal { sight, ..Goal::valid(self.finder.model) };
        negation.iter().for_each(|&(rule, way)| goal.stances[rule] = Stance::Break(way));
        goal
    }

    fn explain(&self, rules: Vec<RuleId>) -> Result<Unbroken, Error> {
        let goal = self.goal(&Vec::from_iter(rules.iter().map(|&rule| (rule, Way::Any))), None);
        let why = match rules.len() {
            2.. => Why::Apart,
            _ if self.sight.is_some()
                && self.finder.smallest(&goal, self.sizes.clone())?.is_some() =>
            {
                Why::Unseen
            }
            _ if let Some(size) = self.larger(&goal)? => Why::Larger(size),
            _ => {
                Why::Implied(self.finder.conflict_within(&goal, self.sizes.clone(), EXPLAINING)?)
            }
        };
        Ok(Unbroken { rules, why })
    }

    /// The size of an instance past the bounds that little effort finds.
    fn larger(&self, goal: &Goal) -> Result<Option<usize>, Error> {
        let end = *self.sizes.end();
        match self.finder.smallest_within(goal, end + 1..=2 * end + GLANCE, EXPLAINING / 4) {
            Err(Error::TooLarge) => Ok(None),
            outcome => Ok(outcome?.flatten().map(|diagram| diagram.size())),
        }
    }

    /// Calls `visit` with each instance, until it says to stop or fails.
    fn each_instance(
        &self,
        goal: &Goal,
        size: u32,
        visit: &mut dyn FnMut(Diagram) -> Result<bool, Error>,
    ) -> Result<(), Error> {
        let mut outcome = Ok(true);
        self.finder.instances(goal, size, &mut |diagram| {
            outcome = visit(diagram);
            if outcome == Ok(true) { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        })?;
        outcome.map(drop)
    }

    /// Gives how many it found.
    fn take(
        &self,
        goal: &Goal,
        size: u32,
        wanted: usize,
        sieve: &mut Sieve,
    ) -> Result<usize, Error> {
        let mut found = 0;
        if !sieve.is_stopped {
            self.each_instance(goal, size, &mut |diagram| {
                found += usize::from(self.offer(diagram, size, None, sieve)?);
                Ok(found < wanted && !sieve.is_stopped)
            })?;
        }
        Ok(found)
    }

    fn change_all(&self, size: u32, sieve: &mut Sieve) -> Result<(), Error> {
        let (model, domains) =
            (self.finder.model, self.finder.domains(size, Breadth::Wide, self.sight));
        self.each_instance(&self.goal(&[], self.sight), size, &mut |valid| {
            self.offer(valid.clone(), size, None, sieve)?;
            for change in crate::change::all(model, &domains, &valid) {
                self.finder.budget.check()?;
                let mut mutant = change.apply(model, &domains, &valid);
                self.sight
                    .map_or(Ok(()), |sight| sight.trim(model, &mut mutant, self.finder.budget))?;
                self.offer(mutant, size, Some(&|| change.describe(model, &valid)), sieve)?;
            }
            Ok(!sieve.is_stopped)
        })
    }

    /// Whether it is an input, though it may have been given before.
    fn offer(
        &self,
        diagram: Diagram,
        size: u32,
        changed: Option<&dyn Fn() -> String>,
        sieve: &mut Sieve,
    ) -> Result<bool, Error> {
        let Finder { model, budget, .. } = self.finder;
        let mut evaluator = Evaluator::new(model, &diagram, budget);
        let judgement = evaluator.judge_all()?;
        let limit = judgement
            .obstacles
            .iter()
            .map(|(_, obstacle)| *obstacle)
            .find(|own| matches!(own, Obstacle::Limit(..)));
        let is_wanted = match judgement.violations.is_empty() {
            true => changed.is_none() && self.sight.is_some(),
            false => judgement.violations.iter().all(|found| !self.ignored.contains(&found.rule)),
        };
        if !is_wanted
            || !self
                .sight
                .map_or(Ok(true), |sight| sight.admits(model, &diagram, &mut evaluator))?
        {
            self.finder.obstacle.set(self.finder.obstacle.get().or(limit));
            return Ok(false);
        }
        if !sieve.is_stopped && sieve.seen.insert(fingerprint(model, &diagram)) {
            let changed = changed.map(|describe| describe());
            sieve.is_stopped = (sieve.each)(Input { diagram, size, judgement, changed }).is_break();
        }
        Ok(true)
    }
}
