//! What a value would be, for reasoning about code that has not run. Nothing here forks or is a turn.

use heapwright_logic::{Bool, Int};
use heapwright_machine::ir::{Arith, Test};

use crate::memory::Cell;
use crate::state::State;

impl State<'_> {
    /// What a load would give, if that is a term which the path has already.
    pub fn glance(&mut self, address: Int, bytes: u8) -> Option<Int> {
        let address = self.logic.constant(address)?;
        let (id, offset) = self.locate(address as u64)?;
        let (object, bits) = (&self.memory[id], offset * 8..(offset + i64::from(bytes)) * 8);
        let layers =
            [&object.written, &object.initial].map(|cells| &cells[Cell::overlapping(cells, &bits)]);
        let &[cell] = layers.into_iter().find(|cells| !cells.is_empty())? else { return None };
        let is_whole = (cell.bit, cell.end(), cell.shift) == (bits.start, bits.end, 0);
        (is_whole && object.log.is_empty()).then(|| self.widened(cell.value, bytes))
    }

    /// Any value that a load may give.
    pub fn any_load(&mut self, bytes: u8) -> Int {
        let half = 1i128 << if self.has_short_pointers { 63 } else { bytes * 8 - 1 };
        self.logic.fresh(-half, half - 1)
    }

    /// The result of an operation on numbers, unless it overflows.
    pub fn suppose(&mut self, op: Arith, width: u8, a: Int, b: Int) -> Option<Int> {
        use Arith::*;
        let (a, b) = (self.logic.normal(a), self.logic.normal(b));
        let may_fork =
            matches!(op, Div | Rem | UnsignedDiv | UnsignedRem | Shl | Shr | UnsignedShr);
        // An unknown word may be a short pointer, which does not wrap.
        let may_point = self.has_short_pointers
            && matches!(op, Add | Sub | And | Or | Xor)
            && self.logic.range(a).1.max(self.logic.range(b).1) >= 1 << 40;
        if may_fork && b.literal().is_none()
            || may_point
            || self.is_pointer(a)
            || self.is_pointer(b)
        {
            return None;
        }
        let outer =
            (std::mem::replace(&mut self.is_attempting, true), self.provisos.replace(Vec::new()));
        let result = self.arith(op, width, a, b).ok();
        (self.is_attempting, self.provisos) = outer;
        result
    }

    pub fn suppose_narrow(&mut self, value: Int, width: u8) -> Option<Int> {
        let is_word = width == if self.has_short_pointers { 32 } else { 64 };
        // An unknown load may be a short pointer.
        let may_point = self.is_pointer(value) || is_word && self.logic.range(value).1 >= 1 << 40;
        if may_point {
            (is_word && self.is_pointer(value)).then_some(value)
        } else {
            Some(self.logic.signed(value, width.into()))
        }
    }

    /// When a test would hold, if that does not depend on where objects lie or on which boxes are shared.
    pub fn suppose_test(&mut self, test: Test, a: Int, b: Int) -> Option<Bool> {
        let pointers = [a, b].map(|side| self.is_pointer(side));
        let (a, b) = match test {
            Test::Eq | Test::Ne if self.types.is_java() && pointers == [true; 2] => return None,
            Test::Eq | Test::Ne => {
                return Some(self.logic.equal_words(a, b).being(test == Test::Eq));
            }
            _ if pointers.contains(&true) => return None,
            Test::UnsignedLt | Test::UnsignedLe => self.unsigned_pair(a, b),
            Test::Lt | Test::Le => (a, b),
        };
        Some(if matches!(test, Test::Lt | Test::UnsignedLt) {
            self.logic.lt(a, b)
        } else {
            self.logic.le(a, b)
        })
    }
}
