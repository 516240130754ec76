//! What a search can be asked for: every instance but isomorphic copies, a smallest one, a sample, or one of each class.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::ops::{ControlFlow, RangeInclusive};

use heapwright_heap::{Budget, Halt};
use heapwright_ocl::expr::Body;
use heapwright_ocl::{AttributeId, ClassId, Diagram, Evaluator, Model, Obstacle, Value};
use rand_core::{Rng, SeedableRng};
use rustc_hash::FxHashSet;

use crate::canonical::fingerprint;
use crate::domains::{Breadth, Domains, Flows};
use crate::goal::{Classes, Goal};
use crate::reads::Reads;
use crate::run::Next;
use crate::sight::Sight;
use crate::{Random, below};

/// A sample is uniform if every instance can be listed with this effort, or past size 6 with less.
const LISTING_EFFORT: u64 = 100_000;

#[derive(Clone, Debug, Default)]
pub struct Bounds {
    /// How many plain numbers and strings there are. By default it is one more than the size.
    pub values: Option<u32>,
    /// How many objects a class has, with its subclasses.
    pub objects: Vec<(ClassId, RangeInclusive<u32>)>,
    pub domains: BTreeMap<AttributeId, Vec<Value>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Error {
    Halted(Halt),
    /// There are too many possible links and values.
    TooLarge,
}

impl From<Halt> for Error {
    fn from(halt: Halt) -> Error {
        Error::Halted(halt)
    }
}

/// How a sample was drawn.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sampled {
    Uniformly,
    BySearch,
}

pub struct Finder<'a> {
    pub model: &'a Model,
    pub bounds: &'a Bounds,
    pub budget: &'a Budget,
    terms: &'a [Body],
    /// One for each rule.
    pub reads: Vec<Reads>,
    /// What the rules and the terms read between them.
    pub read: Reads,
    flows: Flows,
    /// What kept some candidate from being judged.
    pub obstacle: Cell<Option<Obstacle>>,
}

impl<'a> Finder<'a> {
    /// `terms` are those that [`classify`](Self::classify) goes by.
    pub fn new(
        model: &'a Model,
        bounds: &'a Bounds,
        terms: &'a [Body],
        budget: &'a Budget,
    ) -> Self {
        let reads = Vec::from_iter((0..model.rules.len()).map(|rule| Reads::of_rule(model, rule)));
        let mut read = Reads::default();
        reads.iter().for_each(|own| read.absorb(own));
        terms.iter().for_each(|term| read.add(model, term));
        let flows = Flows::new(model, &read, terms, bounds);
        Finder { model, bounds, budget, terms, reads, read, flows, obstacle: Cell::new(None) }
    }

    /// The attributes that are read, but have only one value because none can be made up for their type.
    pub fn gaps(&self) -> Vec<AttributeId> {
        self.flows.gaps(self.model, self.bounds)
    }

    pub(crate) fn domains(&self, size: u32, breadth: Breadth, sight: Option<&Sight>) -> Domains {
        let mut domains = self.flows.domains(self.model, self.bounds, size, breadth);
        for &id in sight.iter().flat_map(|sight| &sight.defined).filter(|&&id| domains.varied[id]) {
            domains.attributes[id].retain(|value| !value.is_undefined());
        }
        domains
    }

    fn list(
        &self,
        wanted: (&Goal, u32),
        most_effort: u64,
        each: &mut dyn FnMut(Diagram) -> ControlFlow<()>,
    ) -> Result<bool, Error> {
        let mut seen = FxHashSet::default();
        self.search(wanted, (None, most_effort), &mut |diagram| {
            let goes_on =
                !seen.insert(fingerprint(self.model, &diagram)) || each(diagram).is_continue();
            Ok(if goes_on { Next::Go } else { Next::Stop })
        })
    }

    /// One of each class of isomorphic instances.
    pub fn instances(
        &self,
        goal: &Goal,
        size: u32,
        each: &mut dyn FnMut(Diagram) -> ControlFlow<()>,
    ) -> Result<(), Error> {
        self.list((goal, size), u64::MAX, each).map(drop)
    }

    /// The outer option is none if the effort ran out.
    fn one(
        &self,
        wanted: (&Goal, u32),
        how: (Option<u64>, u64),
    ) -> Result<Option<Option<Diagram>>, Error> {
        let mut found = None;
        let ended = self.search(wanted, how, &mut |diagram| {
            found = Some(diagram);
            Ok(Next::Stop)
        })?;
        Ok(ended.then_some(found))
    }

    /// One of the least size that has any.
    pub fn smallest(
        &self,
        goal: &Goal,
        sizes: RangeInclusive<u32>,
    ) -> Result<Option<Diagram>, Error> {
        self.smallest_within(goal, sizes, u64::MAX).map(Option::flatten)
    }

    /// As that, but none if one size takes more than this effort.
    pub(crate) fn smallest_within(
        &self,
        goal: &Goal,
        sizes: RangeInclusive<u32>,
        effort: u64,
    ) -> Result<Option<Option<Diagram>>, Error> {
        let mut outcomes = sizes.map(|size| self.one((goal, size), (None, effort)));
        outcomes.find(|outcome| !matches!(outcome, Ok(Some(None)))).unwrap_or(Ok(Some(None)))
    }

    /// Up to `count` that are not isomorphic.
    pub fn sample(
        &self,
        (goal, size): (&Goal, u32),
        (count, seed): (u64, u64),
        each: &mut dyn FnMut(Diagram) -> ControlFlow<()>,
    ) -> Result<Sampled, Error> {
        let (mut random, mut all) = (Random::seed_from_u64(seed), Vec::new());
        let effort = LISTING_EFFORT * 36 / u64::from(size).max(6).pow(2);
        let mut keep = |diagram| {
            all.push(diagram);
            ControlFlow::Continue(())
        };
        if self.list((goal, size), effort, &mut keep)? {
            let mut draws = (0..count).map_while(|_| {
                (!all.is_empty()).then(|| all.swap_remove(below(&mut random, all.len())))
            });
            let _ = draws.try_for_each(each);
            return Ok(Sampled::Uniformly);
        }
        let (mut seen, mut misses) = (FxHashSet::default(), 0);
        while (seen.len() as u64) < count && misses < 1000 {
            let Some(diagram) =
                self.one((goal, size), (Some(random.next_u64()), u64::MAX))?.flatten()
            else {
                break;
            };
            let is_new = seen.insert(fingerprint(self.model, &diagram));
            misses = if is_new { 0 } else { misses + 1 };
            if is_new && each(diagram).is_break() {
                break;
            }
        }
        Ok(Sampled::BySearch)
    }

    /// One valid instance for each list of values of the terms that is not in `seen`, and is then added.
    pub fn classify(
        &self,
        size: u32,
        seen: &Classes,
        each: &mut dyn FnMut(Diagram, &[Value]) -> ControlFlow<()>,
    ) -> Result<(), Error> {
        let goal = Goal { fresh: Some((self.terms, seen)), ..Goal::valid(self.model) };
        let mut found = |diagram: Diagram| {
            let mut evaluator = Evaluator::new(self.model, &diagram, self.budget);
            let values = self
                .terms
                .iter()
                .map(|term| evaluator.run(term, &[]))
                .collect::<Result<Vec<_>, _>>()?;
            seen.borrow_mut().insert(values.clone());
            Ok(if each(diagram, &values).is_continue() { Next::Again } else { Next::Stop })
        };
        self.search((&goal, size), (None, u64::MAX), &mut found).map(drop)
    }
}
