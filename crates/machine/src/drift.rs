//! Numbers that are known only as an unknown origin plus a small offset.
//!
//! Code can add a constant to one, and test two of one origin for equality. Any other use gives no
//! value, so a call that runs to its end with one would have done the same from every origin.

use std::ops::Range;

use crate::ir::{Arith, Test};
use crate::machine::Machine;
use crate::value::Value;

/// No bit of such a number has a value, so `bits` is free to hold its origin above its offset. Both
/// survive a store of 32 bits, and a narrower one loses the origin.
const OFFSET_BITS: u32 = 16;
const ORIGINS: Range<u64> = 1..1 << (31 - OFFSET_BITS);

impl Value {
    /// A number of 32 or 64 bits about which nothing is known, but that it is itself.
    pub fn drifting(origin: usize) -> Value {
        let origin = Some(ORIGINS.start + origin as u64).filter(|at| ORIGINS.contains(at));
        let bits = origin.map_or(0, |origin| origin << OFFSET_BITS | 1 << (OFFSET_BITS - 1));
        Value { bits, ..Value::UNDEFINED }
    }

    fn origin(self) -> Option<u64> {
        let origin = self.bits >> OFFSET_BITS;
        (self.unknown == u64::MAX && ORIGINS.contains(&origin)).then_some(origin)
    }

    /// The same, with no origin.
    pub(crate) fn anonymous(self) -> Value {
        Value { bits: self.bits & !self.unknown, ..self }
    }
}

pub(crate) fn arith(op: Arith, width: u8, left: Value, right: Value) -> Option<Value> {
    let (from, by) = match op {
        Arith::Add if left.unknown == 0 => (right, left.bits),
        Arith::Add => (left, right.known()?),
        Arith::Sub => (left, right.known()?.wrapping_neg()),
        _ => return None,
    };
    let moved = Value { bits: from.bits.wrapping_add(by), ..from };
    (width >= 32 && moved.origin()? == from.origin()?).then_some(moved)
}

#[cold]
pub(crate) fn test(test: Test, left: Value, right: Value) -> Value {
    let is_related = left.origin().is_some() && left.origin() == right.origin();
    match test {
        Test::Eq | Test::Ne if is_related => Value::of(test.holds(left.bits, right.bits).into()),
        _ => Value { bits: 0, unknown: 1 },
    }
}

impl Machine<'_> {
    /// The numbers of the objects that have been made since the program's start.
    pub fn made_objects(&self) -> Range<usize> {
        self.start.memory.objects as usize..self.memory.object_count()
    }

    /// Whether every bit has a value, in what the roots and the globals reach.
    pub fn is_definite(&self, roots: &[Value]) -> bool {
        let is_known = |object| self.memory.words(object).iter().all(|word| word.unknown == 0);
        self.memory.changed_words(self.start.memory).iter().all(|(_, word)| word.unknown == 0)
            && (self.made_objects().all(is_known)
                || self.capture(roots).1.into_iter().all(is_known))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::value::narrow;

    const OPS: [Arith; 8] = [
        Arith::Add,
        Arith::Sub,
        Arith::Mul,
        Arith::And,
        Arith::Or,
        Arith::Xor,
        Arith::Shr,
        Arith::Rem,
    ];

    /// Whatever is known of a result is true of every origin.
    #[test]
    fn what_is_known_holds_for_every_origin() {
        let results = |start: Value, other: Value| {
            let steps = OPS.into_iter().flat_map(|op| [0, 1, 3].map(|by| (op, Value::of(by))));
            let mut values = Vec::from_iter(steps.flat_map(|(op, by)| op.apply(32, start, by)));
            values.extend([other, Value::of(1), start.map(|bits| narrow(bits, 16))]);
            let pairs = values.iter().flat_map(|&a| values.iter().map(move |&b| (a, b)));
            let tests = [Test::Eq, Test::Ne, Test::Lt, Test::UnsignedLe];
            let outcomes = |(a, b)| {
                let sums = OPS[..6].iter().map(move |op| op.apply(32, a, b).unwrap());
                sums.chain(tests.map(|test| test.apply(a, b)))
            };
            Vec::from_iter(pairs.flat_map(outcomes))
        };
        let vague = results(Value::drifting(0), Value::drifting(1));
        for origin in [0, 1, -1, 70_000, i32::MAX].map(|origin| Value::of(origin as u64)) {
            for (vague, real) in vague.iter().zip(results(origin, Value::of(1))) {
                assert_eq!(vague.anonymous().bits, real.bits & !vague.unknown);
            }
        }
    }

    #[test]
    fn a_copy_equals_its_counter_until_that_moves() {
        let counter = Value::drifting(5);
        let moved = Arith::Add.apply(32, counter, Value::of(1)).unwrap();
        assert_eq!(Test::Eq.apply(counter, counter), Value::of(1));
        assert_eq!(Test::Eq.apply(counter, moved), Value::of(0));
    }
}
