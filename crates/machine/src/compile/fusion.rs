//! Finds the address computations and comparisons that can be done by the op that uses them.

use super::facts::Facts;
use crate::arith::is_far;
use crate::ir::{Block, Exit, Instr, Operand, Test};

/// `base + index * scale + offset`.
#[derive(Clone, Copy)]
pub struct Address {
    pub base: Operand,
    pub element: Option<(Operand, i32)>,
    pub offset: i32,
}

#[derive(Clone, Copy)]
pub struct Condition {
    pub test: Test,
    pub left: Operand,
    pub right: Operand,
}

pub struct Fusions {
    /// For each step that loads or stores.
    pub addresses: Vec<Option<Address>>,
    /// If the block ends in a branch.
    pub condition: Option<Condition>,
}

impl Fusions {
    pub fn of(block: &Block) -> Fusions {
        let (mut facts, mut addresses) = (Facts::default(), Vec::new());
        for (instr, _) in &block.steps {
            addresses.push(match *instr {
                Instr::Load { address, .. } | Instr::Store { address, .. } => {
                    Some(Address::of(address, &facts))
                }
                _ => None,
            });
            facts.pass(instr);
        }
        let condition = match block.exit.0 {
            Exit::Branch { condition, .. } => Some(match facts.definition(condition) {
                Some(&Instr::Compare { test, left, right, .. }) => Condition { test, left, right },
                _ => Condition { test: Test::Ne, left: condition, right: Operand::Const(0) },
            }),
            _ => None,
        };
        Fusions { addresses, condition }
    }
}

impl Address {
    fn of(base: Operand, facts: &Facts) -> Address {
        let mut address = Address { base, element: None, offset: 0 };
        while let Some(&Instr::Offset { base, index, scale, .. }) = facts.definition(address.base) {
            if let Operand::Const(index) = index {
                let offset = index.saturating_mul(scale).saturating_add(address.offset.into());
                if is_far(offset) {
                    break;
                }
                address.offset = offset as i32;
            } else if let (None, Ok(scale)) = (address.element, i32::try_from(scale)) {
                address.element = Some((index, scale));
            } else {
                break;
            }
            address.base = base;
        }
        address
    }
}

impl Condition {
    pub fn opposite(self) -> Condition {
        Condition { test: self.test.opposite(), left: self.right, right: self.left }
    }

    /// For a comparison with a constant: the other operand, and the first and last of its values
    /// that pass, wrapping. `None` also if there are none.
    pub fn range(self) -> Option<(Operand, u64, u64)> {
        let unsigned = matches!(self.test, Test::UnsignedLt | Test::UnsignedLe);
        let least = if unsigned { 0 } else { i64::MIN as u64 };
        let greatest = least.wrapping_sub(1);
        let (other, constant, is_below) = match (self.left, self.right) {
            (other, Operand::Const(constant)) => (other, constant as u64, true),
            (Operand::Const(constant), other) => (other, constant as u64, false),
            _ => return None,
        };
        let (before, after) = (constant.wrapping_sub(1), constant.wrapping_add(1));
        let (first, last) = match (self.test, is_below) {
            (Test::Eq, _) => (constant, constant),
            (Test::Ne, _) => (after, before),
            (Test::Le | Test::UnsignedLe, true) => (least, constant),
            (Test::Le | Test::UnsignedLe, false) => (constant, greatest),
            (_, true) => (constant != least).then_some((least, before))?,
            (_, false) => (constant != greatest).then_some((after, greatest))?,
        };
        Some((other, first, last))
    }
}
