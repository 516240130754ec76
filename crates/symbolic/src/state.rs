//! One path: its facts, its memory and its forks.

use std::sync::Arc;

use heapwright_heap::{Budget, Types, address};
use heapwright_logic::{Bool, Int, Logic, Solver};
use heapwright_machine::ir::{FunctionId, Tag, Usage};
use heapwright_machine::{Layout, Machine};
use rustc_hash::FxHashMap;

use crate::call::Body;
use crate::end::{End, Outcome};
use crate::memory::{Memory, ObjectId};
use crate::pilot::{Cause, Pilot};
use crate::script::Script;

/// How many splits into cases are spent on ruling a branch out, and on a proof.
pub(crate) const SPLITS: [u32; 2] = [1, 48];
/// Each path runs from the start, so a longer one would make the search quadratic for nothing.
const MAX_TURNS: usize = 1 << 14;
/// Terms are numbered in 32 bits.
const MAX_ROOM: usize = 1 << 30;
pub(crate) const ENDLESS: &str = "a loop that only unknown data bounds";
/// The most values that a number is tried with.
const MAX_CASES: i128 = 1 << 10;

/// A client who makes up the arguments, and whose calls must come out as they would for real.
/// Its boxes are those of `valueOf`, which shares the small ones and no others.
#[derive(Clone, Copy)]
pub struct Caller {
    /// An object whose size is unknown is tried with its least, and up to this many bytes more.
    pub block_room: u32,
    /// A call that forks more often is in a loop that its arguments bound.
    pub most_forks: usize,
    /// It does not read a string that a call returns.
    pub ignores_text: bool,
}

pub struct State<'p> {
    pub logic: Logic,
    pub solver: Solver,
    pub script: Script,
    pub memory: Memory,
    /// It has the globals as the program starts, and runs the initialisers of classes.
    pub machine: Machine<'p>,
    pub types: &'p Types,
    pub budget: &'p Budget,
    /// The path must neither fork nor gain a fact, and ends as [`End::Unsure`] where it would.
    pub is_attempting: bool,
    /// The solver is asked about each branch, so that none is taken in vain.
    pub is_careful: bool,
    /// The values of memory and of variables that were never initialised, with their widths.
    pub junk: Vec<(Int, u32)>,
    /// The marked branches that the path has taken, in order.
    pub passed: Vec<u32>,
    /// The objects whose identity hash codes it has seen.
    pub hashed: Vec<ObjectId>,
    pub caller: Option<Caller>,
    pub pilot: Option<Pilot>,
    /// What an input for the path should satisfy if it can.
    pub wishes: Vec<Bool>,
    /// For a guided host: how the code uses what it is loading, and how many bytes that is.
    pub reading: (Usage, u8),
    /// The objects that a pointer with an unknown offset may lead into.
    pub(crate) indexed: Vec<ObjectId>,
    /// While branches are merged: what the running one needs, if nothing is to overflow.
    pub(crate) provisos: Option<Vec<Bool>>,
    pub(crate) has_short_pointers: bool,
    /// A call has returned with an unknown number written as 0.
    pub has_false_text: bool,
    /// The most bytes that the terms of a path may take.
    room: usize,
    pub(crate) bodies: FxHashMap<FunctionId, Arc<Body<'p>>>,
    layouts: FxHashMap<Tag, Option<Layout>>,
}

impl<'p> State<'p> {
    pub fn new(machine: Machine<'p>, types: &'p Types, solver: Solver, budget: &'p Budget) -> Self {
        let (script, memory, is_attempting, is_careful, junk, bodies, layouts) = Default::default();
        let (logic, has_short_pointers) =
            (Logic::new(), machine.program.module().has_short_pointers);
        State {
            logic,
            solver,
            script,
            memory,
            machine,
            types,
            budget,
            is_attempting,
            is_careful,
            junk,
            passed: Vec::new(),
            hashed: Vec::new(),
            caller: None,
            pilot: None,
            wishes: Vec::new(),
            reading: Default::default(),
            indexed: Vec::new(),
            provisos: None,
            has_short_pointers,
            has_false_text: false,
            room: MAX_ROOM,
            bodies,
            layouts,
        }
    }

    /// Readies it for another path, but for the script.
    pub fn clear(&mut self) {
        self.logic.clear();
        self.memory.clear();
        self.junk.clear();
        self.passed.clear();
        self.hashed.clear();
        self.wishes.clear();
        self.indexed.clear();
        (self.pilot, self.provisos) = (None, None);
        (self.is_attempting, self.is_careful, self.has_false_text) = (false, false, false);
    }

    /// Half is for its terms, and half for the solver.
    pub fn limit_memory(&mut self, bytes: u64) {
        self.room = MAX_ROOM.min(bytes as usize / 2);
        self.solver.limit_memory(bytes / 2);
    }

    pub fn check_limits(&self) -> Outcome {
        if self.logic.is_spoilt() {
            return Err(End::not_modelled("a number of over 127 bits"));
        } else if self.logic.bytes() > self.room {
            return Err(End::OutOfMemory);
        } else if self.script.length() > MAX_TURNS {
            return Err(End::not_modelled(ENDLESS));
        }
        self.budget.check().map_err(End::Halted)
    }

    #[inline]
    pub fn be_sure(&self) -> Outcome {
        if self.is_attempting { Err(End::Unsure) } else { Ok(()) }
    }

    #[inline]
    pub fn assume(&mut self, fact: Bool) -> Outcome {
        if fact != Bool::TRUE {
            self.be_sure()?;
        }
        Ok(self.logic.assume(fact)?)
    }

    /// Each number below `ways`, on a path of its own.
    pub fn choose(&mut self, ways: usize) -> Outcome<usize> {
        if ways > 1 && self.pilot.is_some() {
            return self.pick(ways, Cause::Value);
        } else if ways != 1 {
            self.be_sure()?;
        }
        let last = (ways as u32).checked_sub(1).ok_or(End::Infeasible)?;
        Ok(self.script.replay().unwrap_or_else(|| self.script.record(0, last)) as usize)
    }

    /// Forks, unless one side is known to be impossible. Equality, and at most, come first.
    #[inline]
    pub fn decide(&mut self, condition: Bool) -> Outcome<bool> {
        if let Some(truth) = self.logic.truth(condition) {
            return Ok(truth);
        }
        let upright = condition.being(!condition.is_negated());
        self.fork(upright, |_| [upright, !upright]).map(|is| is != condition.is_negated())
    }

    /// Takes a condition as true, and then as false. `implied` says what each side would come to,
    /// and is only asked on the first path that gets here.
    pub fn fork(
        &mut self,
        condition: Bool,
        implied: impl FnOnce(&mut Logic) -> [Bool; 2],
    ) -> Outcome<bool> {
        if self.pilot.is_some() {
            return self.steer(condition, (true, Cause::Value), implied);
        }
        self.be_sure()?;
        let taken = match self.script.replay() {
            Some(taken) => taken,
            None => {
                self.check_limits()?;
                let sides = implied(&mut self.logic);
                let first = self.is_impossible(sides[0])?;
                let second = !first && self.is_impossible(sides[1])?;
                self.script.record(first.into(), u32::from(!second))
            }
        };
        self.logic.assume(condition.being(taken == 0))?;
        Ok(taken == 0)
    }

    fn is_impossible(&mut self, condition: Bool) -> Outcome<bool> {
        Ok(self.logic.refutes(condition, SPLITS[0])
            || self.is_careful && !self.solver.allows(&mut self.logic, condition)?)
    }

    /// Whether a condition follows from the facts.
    #[inline]
    pub fn proves(&mut self, condition: Bool) -> Outcome<bool> {
        if let Some(truth) = self.logic.truth(condition) {
            return Ok(truth);
        } else if let Some(known) = self.script.replay() {
            return Ok(known == 1);
        }
        let is_proved = self.logic.refutes(!condition, SPLITS[1]) || {
            self.check_limits()?;
            !self.solver.allows(&mut self.logic, !condition)?
        };
        Ok(self.script.record(is_proved.into(), is_proved.into()) == 1)
    }

    /// As [`decide`](Self::decide), for what should be true: it tries hard not to fork, and takes
    /// the false side first.
    #[inline]
    pub fn holds(&mut self, condition: Bool) -> Outcome<bool> {
        if self.pilot.is_some() && !self.is_attempting {
            return self.lean(condition, true, Cause::Check);
        } else if self.proves(condition)? {
            return Ok(true);
        }
        let is_true = self.logic.truth(condition).is_none() && self.choose(2)? == 1;
        self.logic.assume(condition.being(is_true))?;
        Ok(is_true)
    }

    /// Whether any input takes this path, as far as its facts go.
    pub fn is_feasible(&mut self) -> Outcome<bool> {
        if let Some(known) = self.script.replay() {
            return Ok(known == 1);
        }
        let is_feasible = self.solver.is_consistent(&mut self.logic)?;
        Ok(self.script.record(is_feasible.into(), is_feasible.into()) == 1)
    }

    /// Each value of a term on a path of its own, least first. `what` is a noun phrase for it.
    pub fn number(&mut self, term: Int, what: &str) -> Outcome<i128> {
        let (mut least, mut most) = self.logic.range(term);
        if least < most && self.pilot.is_some() {
            return self.gallop(term);
        } else if most.abs_diff(least) > MAX_CASES as u128 {
            self.be_sure()?;
            (least, most) = (least.max(-MAX_CASES), most.min(MAX_CASES));
            let is_small = self.logic.within(term, least, most);
            if !self.holds(is_small)? {
                return Err(End::not_modelled(format!("{what} that can be over {MAX_CASES}")));
            }
            self.logic.assume(is_small)?;
        }
        while least < most {
            let middle = least + (most - least) / 2;
            let is_low = self.logic.le(term, middle);
            if self.decide(is_low)? { most = middle } else { least = middle + 1 }
        }
        let is_it = self.logic.eq(term, least);
        self.logic.assume(is_it)?;
        Ok(least)
    }

    /// A divisor with few values is tried with each, which keeps the division linear.
    pub fn divisor(&mut self, term: Int) -> Outcome<Int> {
        let (least, most) = self.logic.range(term);
        if most.abs_diff(least) <= 32 {
            self.number(term, "a divisor").map(Int::of)
        } else {
            Ok(term)
        }
    }

    /// A value that nothing says anything about.
    pub fn fresh_junk(&mut self, width: u32) -> Int {
        let value = self.logic.fresh(-(1 << (width - 1)), (1 << (width - 1)) - 1);
        self.junk.push((value, width));
        value
    }

    pub fn layout(&mut self, tag: Tag) -> Option<&Layout> {
        let runtime = self.machine.program.runtime().filter(|_| tag != 0);
        self.layouts.entry(tag).or_insert_with(|| Some(runtime?.layout(tag))).as_ref()
    }

    /// Whether a term is, or may turn out to be, the address of an object or a function.
    pub fn is_pointer(&mut self, term: Int) -> bool {
        let is_among = |number: i128| (1 << 40..1 << 48).contains(&(number as u64 & address::MASK));
        let (least, most) = self.logic.range(term);
        self.has_address(term) || least > 0 && is_among(least) && is_among(most) || {
            let known = self.logic.normal(term).offset();
            known > 0 && self.is_address(known as u64)
        }
    }

    /// Whether a pointer that may yet be chosen is part of a term.
    #[inline]
    pub fn has_address(&mut self, term: Int) -> bool {
        let term = self.logic.normal(term);
        self.logic.items(term).iter().any(|&(var, _)| self.logic.is_address(var))
    }
}
