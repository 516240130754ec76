//! Machine words as integers: wrapping, and operations on bits.

use crate::formula::Bool;
use crate::int::Int;
use crate::store::{Definition, Logic};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bitwise {
    And,
    Or,
    Xor,
}

/// A mask with more runs of ones than this is left to the solver.
const MAX_RUNS: u32 = 4;

/// How many bits hold every number of a range, without the sign.
pub fn magnitude((least, most): (i128, i128)) -> u32 {
    128 - most.max(!least).max(0).leading_zeros()
}

impl Logic {
    /// The low bits, as a number without a sign.
    #[inline]
    pub fn unsigned(&mut self, term: Int, width: u32) -> Int {
        match term.literal() {
            Some(number) => Int::of(number & ((1 << width) - 1)),
            None => self.modulo(term, 1 << width),
        }
    }

    /// The low bits, sign-extended.
    #[inline]
    pub fn signed(&mut self, term: Int, width: u32) -> Int {
        let (term, half) = (self.normal(term), 1i128 << (width - 1));
        let (least, most) = self.interval(term);
        if -half <= least && most < half {
            return term;
        }
        let shifted = self.add(term, half);
        let shifted = self.unsigned(shifted, width);
        self.sub(shifted, half)
    }

    /// On two's complement, as wide as need be.
    pub fn bitwise(&mut self, op: Bitwise, a: Int, b: Int) -> Int {
        let both = match (self.constant(a), self.constant(b)) {
            (Some(a), Some(b)) => Some(Int::of(a & b)),
            (Some(mask), None) => self.masked(b, mask),
            (None, Some(mask)) => self.masked(a, mask),
            _ if self.same(a, b) => Some(a),
            _ => (self.ones(a) & self.ones(b) == 0).then_some(Int::ZERO),
        };
        let Some(both) = both else {
            let (first, second) = (self.range(a), self.range(b));
            let top = 1i128 << magnitude(first).max(magnitude(second)).min(126);
            let range = match (op, first.0 >= 0, second.0 >= 0) {
                (Bitwise::And, true, true) => (0, first.1.min(second.1)),
                (Bitwise::And, true, false) => (0, first.1),
                (Bitwise::And, false, true) => (0, second.1),
                (_, true, true) => (0, top - 1),
                _ => (-top, top - 1),
            };
            return self.define(Definition::Bits(op, a, b), range).0;
        };
        let sum = self.add(a, b);
        match op {
            Bitwise::And => both,
            Bitwise::Or => self.sub(sum, both),
            Bitwise::Xor => self.combine(sum, -2, both),
        }
    }

    /// The bits that may be set.
    fn ones(&mut self, term: Int) -> i128 {
        let term = self.normal(term);
        let (range, factors) = (self.interval(term), self.items(term).iter().map(|item| item.1));
        let zeros = factors.chain([term.offset]).map(i128::trailing_zeros).min().unwrap_or(0);
        let all = if range.0 < 0 { -1 } else { i128::MAX >> (127 - magnitude(range)) };
        all >> zeros.min(127) << zeros.min(127)
    }

    /// Each run of ones is the difference of two remainders.
    fn masked(&mut self, term: Int, mask: i128) -> Option<Int> {
        let mut edges = mask ^ mask << 1;
        if edges.count_ones() > 2 * MAX_RUNS || magnitude((mask, mask)) > 120 {
            return None;
        }
        let mut sum = if mask < 0 { term } else { Int::ZERO };
        while edges != 0 {
            let bit = edges.trailing_zeros();
            let low = self.unsigned(term, bit);
            sum = self.combine(sum, if mask >> bit & 1 == 1 { -1 } else { 1 }, low);
            edges &= edges - 1;
        }
        Some(sum)
    }

    /// Of two sign-extended words. Unsigned numbers are compared as they were before that.
    pub fn equal_words(&mut self, a: Int, b: Int) -> Bool {
        let (a, b) = (self.normal(a), self.normal(b));
        let width = |term: Int| match *self.items(term) {
            [(var, 1)]
                if let Definition::Remainder(_, by) = self.variables[var as usize].definition =>
            {
                by.literal()
                    .filter(|&by| by.count_ones() == 1 && by == -2 * term.offset())
                    .map(i128::ilog2)
            }
            _ => None,
        };
        let fits = |term: Int, width: u32| magnitude(self.interval(term)) < width;
        match width(a).or(width(b)).filter(|&width| fits(a, width) && fits(b, width)) {
            Some(width) => {
                let (a, b) = (self.unsigned(a, width), self.unsigned(b, width));
                self.eq(a, b)
            }
            None => self.eq(a, b),
        }
    }
}
