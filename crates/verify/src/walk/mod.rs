//! One path through an op: the statements above the call, the call, and those below.
//!
//! Above the call, the walk makes up the input as it goes, and a failure only ends the path. A
//! recursive call is put off as a [fold](folds) until something needs what is in it.

mod calls;
mod claims;
mod comprehension;
mod expr;
pub mod folds;
mod host;
pub mod inputs;
mod integers;
mod lists;
mod op;
mod places;
pub mod pointers;
mod references;
mod sets;
mod stmt;
mod validator;

use heapwright_heap::Types;
use heapwright_logic::{Int, Logic};
use heapwright_shape::Spec;
use heapwright_shape::ir::PredId;
use heapwright_symbolic::{End, Outcome, Script, State};

use crate::assumption::Assumption;
use crate::context::{Bounds, Context, MOST_OBJECTS};
use crate::count::Census;
use crate::lemma::{Sighting, Summaries};
use crate::value::Value;
use crate::worker::Worker;
use folds::Fold;
use inputs::{Domain, Usage};
use pointers::Pointer;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    Before,
    Call,
    After,
}

/// What the innermost call of a predicate may do, and has done.
#[derive(Clone, Copy, Debug)]
pub struct Level {
    /// How many more recursive calls that own something may nest.
    pub height: Int,
    pub is_recursive: bool,
    pub has_owned: bool,
    /// It runs because a fold is opened, and that may have been owned below the call already.
    pub is_late: bool,
    pub is_owned_after: bool,
}

/// What the real code is run for, when that is not the op's call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Errand {
    None,
    Pure,
    Validator,
}

pub struct Walk<'w, 'p> {
    pub context: &'w Context<'p>,
    pub spec: &'p Spec,
    pub types: &'p Types,
    pub worker: &'w mut Worker<'p>,
    pub summaries: &'w Summaries,
    pub bounds: Bounds,
    pub phase: Phase,
    pub level: Level,
    pub errand: Errand,
    /// By object, and by variable.
    pub usage: Vec<Usage>,
    pub pointers: Vec<Option<Pointer>>,
    pub folds: Vec<Fold>,
    /// Some pointer is a fold's result or may equal another, so that it need not know its fold.
    has_ties: bool,
    /// The numbers of the input, and those whose domains are yet to be imposed.
    pub data: Vec<Int>,
    pub unbound: Vec<(Int, Domain<'w>)>,
    /// The nodes that have been made, and the most that may be.
    pub nodes: i128,
    pub most_nodes: i128,
    /// The nodes of the walk or of the fold that is being opened, with those of its folds.
    pub weight: Int,
    /// The sum of the `size` statements.
    pub declared_size: Option<Int>,
    /// The calls that are running, each with the number of claims at its start.
    running: Vec<(PredId, Option<Vec<Value>>, usize)>,
    claims: usize,
    /// Calls of shared predicates, with the results of those that have ended.
    shared: Vec<(PredId, Vec<Value>, Option<Value>)>,
    /// Which of its values each call of a `choose` function has given.
    pub decisions: Vec<u64>,
    /// In a sequence of calls, how many objects earlier calls have left. They are the first. Nothing
    /// is then made up but what the op itself owns, and globals are as they were left.
    pub inherited: Option<usize>,
    /// It is set while a lemma is proved, and while structures are counted.
    pub sighting: Option<Sighting>,
    pub census: Option<Census<'w>>,
}

impl<'w, 'p> Walk<'w, 'p> {
    /// Runs `work` on the path that a script gives.
    pub fn take<T>(
        (context, summaries): (&'w Context<'p>, &'w Summaries),
        worker: &'w mut Worker<'p>,
        (script, bounds): (&mut Script, Bounds),
        work: impl FnOnce(&mut Walk<'w, 'p>) -> T,
    ) -> T {
        worker.state.clear();
        std::mem::swap(&mut worker.state.script, script);
        let height = bounds.height.map_or(MOST_OBJECTS, i128::from).into();
        let mut walk = Walk {
            context,
            spec: context.spec,
            types: &context.spec.schema.types,
            worker,
            summaries,
            bounds,
            phase: Phase::Before,
            level: Level {
                height,
                is_recursive: false,
                has_owned: false,
                is_late: false,
                is_owned_after: false,
            },
            errand: Errand::None,
            usage: Vec::with_capacity(64),
            pointers: Vec::with_capacity(256),
            folds: Vec::with_capacity(64),
            has_ties: false,
            data: Vec::with_capacity(64),
            unbound: Vec::new(),
            nodes: 0,
            most_nodes: MOST_OBJECTS,
            weight: Int::ZERO,
            declared_size: None,
            running: Vec::new(),
            claims: 0,
            shared: Vec::new(),
            decisions: Vec::new(),
            inherited: None,
            sighting: None,
            census: None,
        };
        let result = work(&mut walk);
        std::mem::swap(&mut walk.worker.state.script, script);
        result
    }

    #[inline]
    pub fn state(&mut self) -> &mut State<'p> {
        &mut self.worker.state
    }

    #[inline]
    pub fn logic(&mut self) -> &mut Logic {
        &mut self.worker.state.logic
    }

    pub fn is_inherited(&self, object: usize) -> bool {
        self.inherited.is_some_and(|count| object < count)
    }

    pub fn rely_on(&mut self, assumption: Assumption) {
        self.worker.assumed.insert(assumption);
    }

    /// The walk fails: above the call this is no input, and below it the op is wrong.
    #[cold]
    pub fn fail<T>(&self) -> Outcome<T> {
        Err(if self.phase == Phase::Before { End::Infeasible } else { End::Broken })
    }

    /// What `work` gives, if it needs neither to fork nor to learn a fact, and does not fail.
    #[inline]
    pub fn attempt<T>(&mut self, work: impl FnOnce(&mut Self) -> Outcome<T>) -> Outcome<Option<T>> {
        let outer = std::mem::replace(&mut self.state().is_attempting, true);
        let outcome = work(self);
        self.state().is_attempting = outer;
        match outcome {
            Ok(result) => Ok(Some(result)),
            Err(end @ (End::Halted(_) | End::Solver(_) | End::OutOfMemory)) => Err(end),
            Err(_) => Ok(None),
        }
    }
}
