//! Searches one size, and shares the effort among the ways to populate the classes.

use std::collections::VecDeque;
use std::ops::ControlFlow;

use heapwright_heap::Halt;
use heapwright_ocl::{Diagram, Evaluator, Obstacle};
use rand_core::{Rng, SeedableRng};
use rustc_hash::FxHashSet;

use crate::Random;
use crate::census::{Census, STRIDE};
use crate::domains::{Breadth, Domains};
use crate::finder::{Error, Finder};
use crate::goal::{Condition, Goal, Stance};
use crate::solver::{Outcome, Solver};
use crate::space::Space;

/// The effort that a population gets at first. One that needs more waits its turn, and gets twice as much.
const FIRST_EFFORT: u64 = 4000;
/// After this many populations without an instance, random ones are tried in between.
const PATIENCE: u32 = 32;

/// What to do after an instance.
pub enum Next {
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
    /// False if the effort ran out.
    pub(crate) fn search(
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
