//! A branch under a guided host, which says what way it prefers and learns how near the other was.

use heapwright_logic::Int;
use heapwright_machine::ir::{Block, BlockId, Exit, Instr, Line, Operand, Reg, Test};

use super::{Body, Call};
use crate::end::{End, Outcome};
use crate::host::Host;
use crate::numbers;

pub type Missed = Option<(BlockId, Option<u128>)>;

/// What a branch asks, and where it goes.
#[derive(Clone, Copy)]
pub struct Question {
    pub test: Test,
    pub sides: [Operand; 2],
    /// It gets the answer.
    pub register: Option<Reg>,
    /// For yes, and for no.
    pub ways: [BlockId; 2],
}

/// The steps of a block, but for a last one that is the test of its branch.
#[inline]
pub fn question(block: &Block) -> (&[(Instr, Line)], Option<Question>) {
    let Exit::Branch { condition, then, otherwise } = block.exit.0 else {
        return (&block.steps, None);
    };
    let ways = [then, otherwise];
    match block.steps.split_last() {
        Some((&(Instr::Compare { test, to, left, right }, _), before))
            if condition == Operand::Reg(to) =>
        {
            (before, Some(Question { test, sides: [left, right], register: Some(to), ways }))
        }
        _ => {
            let sides = [condition, Operand::Const(0)];
            (&block.steps, Some(Question { test: Test::Ne, sides, register: None, ways }))
        }
    }
}

impl<'p, H: Host<'p>> Call<'_, 'p, H> {
    /// Leaves a block that ends in a branch.
    pub(super) fn steer(&mut self, body: &Body, at: usize) -> Outcome<(BlockId, Missed)> {
        let asked = question(&body.function.blocks[at]).1.ok_or(End::Unsure)?;
        let [a, b] = asked.sides.map(|side| self.get(side));
        let [a, b] = [a, b].map(|side| self.host.state().logic.normal(side));
        if let Some(Some(join)) =
            body.joins.get(at).filter(|_| a.literal().and(b.literal()).is_none())
            && self.merge(body, asked, join)?
        {
            return Ok((join.block, None));
        }
        let wanted = self.host.prefers(asked.ways);
        let answer = numbers::test(self.host, asked.test, (a, b), wanted)?;
        self.answer(asked, answer);
        let gap = (answer != wanted).then(|| self.gap(a, b)).flatten();
        Ok((asked.ways[usize::from(!answer)], Some((asked.ways[usize::from(answer)], gap))))
    }

    pub(super) fn answer(&mut self, asked: Question, answer: bool) {
        asked
            .register
            .iter()
            .for_each(|&to| self.registers[self.base + to as usize] = answer.into());
    }

    /// How far apart two numbers must be.
    fn gap(&mut self, a: Int, b: Int) -> Option<u128> {
        let state = self.host.state();
        if state.is_pointer(a) || state.is_pointer(b) {
            return None;
        }
        let difference = state.logic.sub(a, b);
        let (least, most) = state.logic.range(difference);
        Some(0.clamp(least, most).unsigned_abs())
    }
}
