//! Searches one size: shares the effort among the ways to populate the classes, and drops isomorphic copies.

use std::cell::Cell;
use std::collections::{BTreeMap, VecDeque};
use std::ops::{ControlFlow, RangeInclusive};

use heapwright_heap::{Budget, Halt};
use heapwright_ocl::expr::Body;
use heapwright_ocl::{AttributeId, ClassId, Diagram, Evaluator, Model, Obstacle, Value};
use rand_core::{Rng, SeedableRng};
use rustc_hash::FxHashSet;

use crate::canonical::fingerprint;
use crate::census::{Census, STRIDE};
use crate::domains::{Breadth, Domains, Flows};
use crate::goal::{Classes, Condition, Goal, Stance};
use crate::reads::Reads;
use crate::sight::Sight;
use crate::solver::{Outcome, Solver};
use crate::space::Space;
use crate::{Random, below};

/// The effort that a population gets at first. One that needs more waits its turn, and gets twice as much.
const FIRST_EFFORT: u64 = 4000;
/// After this many populations without an instance, random ones are tried in between.
const PATIENCE: u32 = 32;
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

/// What to do after an instance.
enum Next {
    Go,
    /// Search its population again, for the goal has changed.
    Again,
    Stop,
}

/// One search of one size.
struct Run<'r, 'a> {
    finder: &'r Finder<'a>,
    goal: &'r Goal<'r>,
    size: u32,
    census: &'r Census<'r>,
    domains: Domains,
    random: Random,
    is_random: bool,
    /// The search gives up at this.
    most_effort: u64,
    each: &'r mut dyn FnMut(Diagram) -> Result<Next, Error>,
    /// Populations that were tried, but for those that the census gave.
    drawn: FxHashSet<Vec<u32>>,
    waiting: VecDeque<(Vec<u32>, u64)>,
    /// On new populations, and on those that waited.
    efforts: [u64; 2],
    fruitless: u32,
}

/// Why a run ends early.
enum End {
    Stopped,
    Spent,
    Failed(Error),
}

impl<T: Into<Error>> From<T> for End {
    fn from(error: T) -> End {
        End::Failed(error.into())
    }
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

    /// False if the effort ran out.
    fn search(
        &self,
        (goal, size): (&Goal, u32),
        (seed, most_effort): (Option<u64>, u64),
        each: &mut dyn FnMut(Diagram) -> Result<Next, Error>,
    ) -> Result<bool, Error> {
        let breaks = goal.stances.iter().any(|stance| matches!(stance, Stance::Break(_)));
        let mut run = Run {
            finder: self,
            goal,
            size,
            census: &Census::new(self, goal),
            domains: self.domains(
                size,
                if breaks { Breadth::Wide } else { Breadth::Asked },
                goal.sight,
            ),
            random: Random::seed_from_u64(seed.unwrap_or(0)),
            is_random: seed.is_some(),
            most_effort,
            each,
            drawn: FxHashSet::default(),
            waiting: VecDeque::new(),
            efforts: [0, 0],
            fruitless: 0,
        };
        match run.all() {
            Ok(()) | Err(End::Stopped) => Ok(true),
            Err(End::Spent) => Ok(false),
            Err(End::Failed(error)) => Err(error),
        }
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

impl Run<'_, '_> {
    fn all(&mut self) -> Result<(), End> {
        let (census, size) = (self.census, self.size);
        let mut random = self.is_random.then(|| self.random.clone());
        let mut visit = |counts: Option<&[u32]>| {
            self.step(counts).err().map_or(ControlFlow::Continue(()), ControlFlow::Break)
        };
        if let ControlFlow::Break(end) = census.walk(size, random.as_mut(), &mut visit)? {
            return Err(end);
        }
        while !self.waiting.is_empty() {
            self.resume()?;
        }
        Ok(())
    }

    fn step(&mut self, counts: Option<&[u32]>) -> Result<(), End> {
        self.fruitless += if counts.is_some() { 1 } else { PATIENCE };
        self.efforts[0] += if counts.is_some() { 0 } else { u64::from(STRIDE) };
        if self.efforts[0] > self.most_effort {
            return Err(End::Spent);
        }
        if let Some(counts) = counts.filter(|counts| !self.drawn.contains(*counts)) {
            self.drawn.insert(counts.to_vec());
            self.efforts[0] += self.attempt(counts, FIRST_EFFORT)?;
        }
        if self.fruitless > PATIENCE && (counts.is_none() || self.fruitless.is_multiple_of(4)) {
            let mut first = |counts: Option<&[u32]>| ControlFlow::Break(counts.map(<[_]>::to_vec));
            let drawn = self.census.walk(self.size, Some(&mut self.random), &mut first)?;
            if let Some(counts) =
                drawn.break_value().flatten().filter(|counts| self.drawn.insert(counts.clone()))
            {
                self.efforts[0] += self.attempt(&counts, FIRST_EFFORT)?;
            }
        }
        if self.efforts[1] * 2 < self.efforts[0] { self.resume() } else { Ok(()) }
    }

    fn resume(&mut self) -> Result<(), End> {
        if let Some((counts, effort)) = self.waiting.pop_front() {
            self.efforts[1] += self.attempt(&counts, effort)?;
        }
        Ok(())
    }

    /// Gives the effort that it took.
    fn attempt(&mut self, counts: &[u32], allowed: u64) -> Result<u64, End> {
        let (finder, goal, mut spent) = (self.finder, self.goal, 0);
        finder.budget.check()?;
        loop {
            let space = Space::new(finder.model, &self.domains, goal, counts)
                .map_err(|_| Error::TooLarge)?;
            let mut solver =
                Solver::new(finder, goal, &space, self.is_random.then(|| self.random.next_u64()));
            let (limit, mut found) = (allowed + 2 * space.keys.len() as u64, 0);
            let is_done = loop {
                let outcome = solver.next(limit)?;
                finder.obstacle.set(finder.obstacle.get().or(solver.obstacle));
                if self.efforts[0] + self.efforts[1] + solver.effort + found > self.most_effort {
                    return Err(End::Spent);
                }
                match outcome {
                    Outcome::Exhausted => break true,
                    Outcome::Paused => {
                        self.waiting.push_back((counts.to_vec(), 2 * allowed));
                        break true;
                    }
                    Outcome::Found => (self.fruitless, found) = (0, found + 1),
                }
                let diagram = space.diagram(finder.model);
                if finder.is_sound(goal, &diagram)? {
                    match (self.each)(diagram)? {
                        Next::Go => {}
                        Next::Again => break false,
                        Next::Stop => return Err(End::Stopped),
                    }
                }
            };
            spent += solver.effort + found;
            if is_done {
                return Ok(spent);
            }
        }
    }
}

impl Finder<'_> {
    /// A recursion without end may hide behind a value that was known before all was decided.
    fn is_sound(&self, goal: &Goal, diagram: &Diagram) -> Result<bool, Halt> {
        if self.read.operations.is_empty()
            && !self.read.attributes.iter().any(|&id| self.model.attributes[id].is_derived)
        {
            return Ok(true);
        }
        let mut evaluator = Evaluator::new(self.model, diagram, self.budget);
        let mut obstacles = evaluator
            .judge_all()?
            .obstacles
            .into_iter()
            .filter(|(rule, _)| goal.stances[*rule] != Stance::Free);
        let limit = obstacles.find(|(_, obstacle)| matches!(obstacle, Obstacle::Limit(..)));
        self.obstacle.set(self.obstacle.get().or(limit.map(|(_, obstacle)| obstacle)));
        Ok(limit.is_none()
            && goal.judge(self.model, &mut evaluator, Condition::Fresh)? == Some(true))
    }
}
