//! Steers one path for a search that takes the others in an order of its own.

use heapwright_logic::{Bool, Logic};

use crate::end::{End, Outcome};
use crate::state::{SPLITS, State};

/// What a question to the solver counts for, in jumps.
const QUESTION: u64 = 400;

/// Why a path forks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    /// The code tests something.
    Branch,
    /// The code may be at fault.
    Check,
    /// A number or an input must be given a value.
    Value,
    /// An input may be an object that is known already.
    Alias,
}

/// A way that was not taken. It may turn out to be impossible.
#[derive(Clone, Copy, Debug)]
pub struct Opening {
    /// How many answers come before it.
    pub turn: usize,
    pub answer: u32,
    pub cause: Cause,
}

/// With one, sizes and indices stay unknown, and a number may have any count of values.
#[derive(Debug, Default)]
pub struct Pilot {
    /// After this many more, the path ends as [`End::TooLong`].
    pub forks_left: u32,
    /// Otherwise the code is taken not to be at fault, wherever it need not be.
    pub seeks_faults: bool,
    pub openings: Vec<Opening>,
    /// About how much work the path has been, in jumps.
    pub effort: u64,
}

impl State<'_> {
    /// As [`decide`](Self::decide). A pilot takes the side that is `wanted` first.
    #[inline]
    pub fn lean(&mut self, condition: Bool, wanted: bool, cause: Cause) -> Outcome<bool> {
        if self.pilot.is_none() {
            return self.decide(condition);
        }
        match self.logic.truth(condition) {
            Some(truth) => Ok(truth),
            None => self.steer(condition, (wanted, cause), |_| [condition, !condition]),
        }
    }

    pub(crate) fn steer(
        &mut self,
        condition: Bool,
        (wanted, cause): (bool, Cause),
        implied: impl FnOnce(&mut Logic) -> [Bool; 2],
    ) -> Outcome<bool> {
        self.be_sure()?;
        let is_true = match self.script.replay() {
            Some(taken) if self.script.is_new() && !self.may(condition.being(taken == 0))? => {
                return Err(End::Infeasible);
            }
            Some(taken) => taken == 0,
            None => {
                self.count_fork()?;
                let sides = implied(&mut self.logic);
                let is_open = self.may(sides[usize::from(!wanted)])?;
                if is_open && !self.logic.refutes(sides[usize::from(wanted)], SPLITS[0]) {
                    self.leave_open(wanted.into(), cause);
                }
                let taken = u32::from(is_open != wanted);
                self.script.record(taken, taken) == 0
            }
        };
        self.logic.assume(condition.being(is_true))?;
        Ok(is_true)
    }

    /// As [`choose`](Self::choose), with a cause for all ways but the first.
    pub fn pick(&mut self, ways: usize, cause: Cause) -> Outcome<usize> {
        if self.pilot.is_none() || ways < 2 {
            return self.choose(ways);
        }
        self.be_sure()?;
        if let Some(taken) = self.script.replay() {
            return Ok(taken as usize);
        }
        self.count_fork()?;
        (1..ways as u32).for_each(|answer| self.leave_open(answer, cause));
        Ok(self.script.record(0, 0) as usize)
    }

    /// Whether a condition holds on which the code would otherwise be at fault.
    #[inline]
    pub fn expect(&mut self, condition: Bool) -> Outcome<bool> {
        match &self.pilot {
            Some(pilot) if !pilot.seeks_faults && !self.is_attempting => self.trust(condition),
            _ => self.holds(condition),
        }
    }

    /// False only if the condition is known to be.
    pub(crate) fn trust(&mut self, condition: Bool) -> Outcome<bool> {
        match self.logic.truth(condition) {
            Some(truth) => Ok(truth),
            None => self.assume(condition).map(|()| true),
        }
    }

    /// False only if a condition is shown to be impossible. It is no turn of the script.
    pub fn may(&mut self, condition: Bool) -> Outcome<bool> {
        if self.logic.refutes(condition, SPLITS[0]) {
            return Ok(false);
        } else if self.logic.is_plain_about(condition) {
            return Ok(true);
        }
        self.pilot.iter_mut().for_each(|pilot| pilot.effort += QUESTION);
        Ok(self.solver.allows(&mut self.logic, condition)?)
    }

    fn count_fork(&mut self) -> Outcome {
        self.check_limits()?;
        if let Some(pilot) = &mut self.pilot {
            pilot.forks_left = pilot.forks_left.checked_sub(1).ok_or(End::TooLong)?;
        }
        Ok(())
    }

    fn leave_open(&mut self, answer: u32, cause: Cause) {
        let opening = Opening { turn: self.script.length(), answer, cause };
        self.pilot.iter_mut().for_each(|pilot| pilot.openings.push(opening));
    }

    /// Each value of a term in turn, in steps that double away from zero.
    pub(crate) fn gallop(&mut self, term: heapwright_logic::Int) -> Outcome<i128> {
        let is_natural = self.logic.le(0, term);
        let sign = if self.lean(is_natural, true, Cause::Value)? { 1 } else { -1 };
        let size = self.logic.scale(term, sign);
        let ((least, mut most), mut stride) = (self.logic.range(size), 0);
        let mut least = least.max(0);
        while least < most {
            let middle = least + stride.min((most - least) / 2);
            let is_low = self.logic.le(size, middle);
            match self.lean(is_low, true, Cause::Value)? {
                true => most = middle,
                false => (least, stride) = (middle + 1, stride.saturating_mul(2) | 1),
            }
        }
        let is_it = self.logic.eq(size, least);
        self.logic.assume(is_it)?;
        Ok(sign * least)
    }
}
