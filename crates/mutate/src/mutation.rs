//! All the invalid instances of a predicate within a bound, smallest first.

use std::ops::{ControlFlow, RangeInclusive};

use heapwright_eval::Violation;
use heapwright_heap::{Budget, Instance};
use heapwright_search::{Bounds, Error, Generator, Space, Strategy, Subject, Vacuity};
use heapwright_shape::FailureKind;

use crate::goals::{Goals, Unmet};
use crate::predicate::Predicate;
use crate::sieve::{Input, Sieve};
use crate::validity::{Undecided, Validity};

/// At each size, mutation by specification changes this many valid instances at most.
const MOST_CHANGED: u64 = 32;

/// Which inputs to give.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Kinds {
    pub by_instance: bool,
    /// By specification, with this many checks broken in each.
    pub by_spec: Option<usize>,
    /// They are to test a validator, which also wants the valid instances, and those by
    /// specification that break a check and then fail on what it guards.
    pub for_validator: bool,
    /// Leave out those whose first fault is `dangling`, which code cannot tell from their bytes.
    pub withhold_dangling: bool,
}

#[derive(Clone)]
pub struct Mutation<'a> {
    pub predicate: &'a Predicate<'a>,
    pub sizes: RangeInclusive<u32>,
    /// K, unless it follows the size.
    pub values: Option<u32>,
    pub kinds: Kinds,
    /// Inputs with a violation of one of these names or labels are left out.
    pub ignored: &'a [String],
    pub jobs: usize,
    pub budget: &'a Budget,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SizeCount {
    pub size: u32,
    pub inputs: u64,
    pub complete: bool,
}

#[derive(Debug, Default)]
pub struct Outcome<'a> {
    pub sizes: Vec<SizeCount>,
    /// What stopped the work, if that was not the receiver of the inputs.
    pub error: Option<Error>,
    /// Known only if every size is complete.
    pub unmet: Vec<Unmet<'a>>,
    /// How many were left out because they could not be judged, and why the first was.
    pub undecided: Option<(u64, Undecided)>,
    /// How many were left out for `dangling`.
    pub withheld: u64,
    pub vacuity: Vacuity,
}

type Receiver<'r, 'a> = dyn FnMut(Input<'a>) -> ControlFlow<()> + 'r;

struct Run<'r, 'a> {
    mutation: &'r Mutation<'a>,
    each: &'r mut Receiver<'r, 'a>,
    sieve: Sieve<'a>,
    goals: Option<Goals<'a>>,
    vacuity: Vacuity,
    given: u64,
    withheld: u64,
    /// False once the receiver has had enough.
    open: bool,
}

impl<'a> Mutation<'a> {
    /// Gives `each` every input once, in an order that does not depend on `jobs`.
    pub fn run(&self, mut each: impl FnMut(Input<'a>) -> ControlFlow<()>) -> Outcome<'a> {
        let Mutation { predicate, kinds, .. } = *self;
        let mut run = Run {
            mutation: self,
            each: &mut each,
            sieve: Sieve::new(predicate, self.jobs),
            goals: kinds.by_spec.map(|negate| Goals::new(predicate, negate, kinds.for_validator)),
            vacuity: Vacuity::default(),
            given: 0,
            withheld: 0,
            open: true,
        };
        let mut sizes = Vec::new();
        let error = run.sizes(&mut sizes).err();
        let goals = run.goals.filter(|_| run.open && error.is_none());
        let unmet = goals.map(|goals| goals.unmet()).unwrap_or_default();
        Outcome {
            sizes,
            error,
            unmet,
            undecided: run.sieve.undecided,
            withheld: run.withheld,
            vacuity: run.vacuity,
        }
    }

    fn ignores(&self, input: &Input) -> bool {
        let is_ignored = |name: &str| self.ignored.iter().any(|ignored| ignored == name);
        input.violations.iter().any(|one| is_ignored(one.name()) || is_ignored(one.label()))
    }

    fn generator(&self) -> Result<Generator<'a>, Error> {
        let Predicate { evaluator, pred, .. } = *self.predicate;
        Generator::new(evaluator.spec, Subject::Pred(pred), evaluator.pure, Strategy::Fastest)
    }
}

impl<'a> Run<'_, 'a> {
    fn sizes(&mut self, counts: &mut Vec<SizeCount>) -> Result<(), Error> {
        let mut generator = self.mutation.generator()?;
        for size in self.mutation.sizes.clone() {
            let outcome = self.size(&mut generator, Bounds::new(size, self.mutation.values));
            let (inputs, complete) =
                (std::mem::take(&mut self.given), outcome.is_ok() && self.open);
            counts.push(SizeCount { size, inputs, complete });
            if !complete {
                return outcome;
            }
        }
        Ok(())
    }

    fn size(&mut self, generator: &mut Generator, bounds: Bounds) -> Result<(), Error> {
        let Mutation { predicate, kinds, jobs, budget, .. } = *self.mutation;
        let mut space = generator.space(bounds, budget)?;
        let some = some_instances(&mut space, MOST_CHANGED)?;
        let name = &predicate.evaluator.spec.preds[predicate.pred].name;
        self.vacuity.observe((0, name), bounds.size, some.is_empty(), space.observed());
        if let Some(goals) = self.goals.as_mut().filter(|goals| !goals.are_met()) {
            for input in goals.meet(bounds, &some, jobs, budget)? {
                if self.sieve.is_new(&input.instance) {
                    self.give(input);
                }
            }
        }
        if kinds.by_instance || kinds.for_validator {
            space.instances(|valid| self.instance(valid, bounds))?;
            self.flush();
        }
        budget.check().map_err(Error::Halted)
    }

    fn instance(&mut self, valid: &Instance, bounds: Bounds) -> ControlFlow<()> {
        let Mutation { predicate, kinds, budget, .. } = *self.mutation;
        if kinds.for_validator {
            let instance = valid.canonical(predicate.schema().symbols.len());
            self.give(Input { instance, size: bounds.size, violations: Vec::new(), change: None });
        }
        if kinds.by_instance {
            self.sieve.add_changes(valid, &predicate.spots(valid, bounds), bounds.size);
        }
        if self.sieve.is_full() {
            self.flush();
        }
        match self.open && budget.check().is_ok() {
            true => ControlFlow::Continue(()),
            false => ControlFlow::Break(()),
        }
    }

    fn flush(&mut self) {
        for input in self.sieve.judge() {
            if !input.violations.is_empty() {
                self.give(input);
            }
        }
    }

    fn give(&mut self, input: Input<'a>) {
        let dangles = input.violations.first() == Some(&Violation::Other(FailureKind::Dangling));
        if dangles && self.mutation.kinds.withhold_dangling {
            self.withheld += 1;
        } else if self.open && !self.mutation.ignores(&input) {
            self.given += 1;
            self.open = (self.each)(input).is_continue();
        }
    }
}

/// All the instances if they are few. Otherwise a sample, or failing a count the first ones.
fn some_instances(space: &mut Space, most: u64) -> Result<Vec<Instance>, Error> {
    let mut some = Vec::new();
    let mut keep = |instance: Instance| {
        some.push(instance);
        if (some.len() as u64) < most { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    };
    match space.known_count().filter(|&count| *count > most.into()).cloned() {
        Some(count) => space.sample(&count, most, 0, &mut keep)?,
        None => space.instances(|instance| keep(instance.clone()))?,
    }
    Ok(some)
}
