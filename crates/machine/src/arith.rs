//! What the operations on values mean. The compiler folds constants with these too.

use heapwright_heap::address;

use crate::drift;
use crate::ir::{Arith, Float, Test};
use crate::stop::Fault;
use crate::value::{Value, narrow, ones};

impl Arith {
    #[inline]
    pub(crate) fn apply(self, width: u8, left: Value, right: Value) -> Result<Value, Fault> {
        if left.unknown | right.unknown == 0 {
            return self.on_known(width, left.bits, right.bits).map(Value::of);
        }
        self.on_unknown(width, left, right)
    }

    #[inline]
    pub fn on_known(self, width: u8, a: u64, b: u64) -> Result<u64, Fault> {
        let (x, y) = (a as i64, b as i64);
        let exact = |result: Option<i64>| {
            let bits = result.map(|result| result as u64);
            bits.filter(|&bits| narrow(bits, width) == bits).ok_or(Fault::Overflow)
        };
        let bits = match self {
            Arith::Add => a.wrapping_add(b),
            Arith::Sub => a.wrapping_sub(b),
            Arith::Mul => a.wrapping_mul(b),
            Arith::ExactAdd => return exact(x.checked_add(y)),
            Arith::ExactSub => return exact(x.checked_sub(y)),
            Arith::ExactMul => return exact(x.checked_mul(y)),
            Arith::Div | Arith::Rem | Arith::UnsignedDiv | Arith::UnsignedRem if b == 0 => {
                return Err(Fault::DivisionByZero);
            }
            Arith::Div => return exact(x.checked_div(y)),
            Arith::Rem => exact(x.checked_div(y)).map(|_| (x % y) as u64)?,
            Arith::UnsignedDiv => (a & ones(width)) / (b & ones(width)),
            Arith::UnsignedRem => (a & ones(width)) % (b & ones(width)),
            Arith::Shl | Arith::Shr | Arith::UnsignedShr if b >= width.into() => {
                return Err(Fault::BadShift);
            }
            Arith::Shl => a << b,
            Arith::Shr => (x >> b) as u64,
            Arith::UnsignedShr => (a & ones(width)) >> b,
            Arith::And => a & b,
            Arith::Or => a | b,
            Arith::Xor => a ^ b,
        };
        Ok(narrow(bits, width))
    }

    #[cold]
    fn on_unknown(self, width: u8, left: Value, right: Value) -> Result<Value, Fault> {
        if let Some(moved) = drift::arith(self, width, left, right) {
            return Ok(moved);
        }
        let (left, right) = (left.anonymous(), right.anonymous());
        let either = left.unknown | right.unknown;
        let (bits, unknown) = match self {
            Arith::And => {
                let may_be_set = (left.bits | left.unknown) & (right.bits | right.unknown);
                (left.bits & right.bits, either & may_be_set)
            }
            Arith::Or => (left.bits | right.bits, either & !(left.bits | right.bits)),
            Arith::Xor => (left.bits ^ right.bits, either),
            // A carry spreads the doubt upward only.
            Arith::Add | Arith::Sub | Arith::Mul => {
                (self.on_known(width, left.bits, right.bits)?, either | either.wrapping_neg())
            }
            Arith::ExactAdd | Arith::ExactSub | Arith::ExactMul => (0, u64::MAX),
            _ if right.unknown != 0 => return Err(Fault::Uninitialised),
            Arith::Shl | Arith::Shr | Arith::UnsignedShr => (
                self.on_known(width, left.bits, right.bits)?,
                self.on_known(width, left.unknown, right.bits)?,
            ),
            _ => self.on_known(width, 0, right.bits).map(|_| (0, u64::MAX))?,
        };
        Ok(Value { bits: bits & !unknown, unknown }.map(|bits| narrow(bits, width)))
    }

    pub(crate) fn may_fault(self) -> bool {
        !matches!(self, Arith::Add | Arith::Sub | Arith::Mul | Arith::And | Arith::Or | Arith::Xor)
    }
}

impl Test {
    #[inline]
    pub fn holds(self, a: u64, b: u64) -> bool {
        match self {
            Test::Eq => a == b,
            Test::Ne => a != b,
            Test::Lt => (a as i64) < b as i64,
            Test::Le => a as i64 <= b as i64,
            Test::UnsignedLt => a < b,
            Test::UnsignedLe => a <= b,
        }
    }

    #[inline]
    pub(crate) fn apply(self, left: Value, right: Value) -> Value {
        match left.unknown | right.unknown {
            0 => Value::of(self.holds(left.bits, right.bits).into()),
            _ => drift::test(self, left, right),
        }
    }

    /// The test that, with its operands exchanged, has the opposite outcome.
    pub(crate) fn opposite(self) -> Test {
        match self {
            Test::Eq => Test::Ne,
            Test::Ne => Test::Eq,
            Test::Lt => Test::Le,
            Test::Le => Test::Lt,
            Test::UnsignedLt => Test::UnsignedLe,
            Test::UnsignedLe => Test::UnsignedLt,
        }
    }
}

impl Float {
    pub fn is_unary(self) -> bool {
        use Float::*;
        !matches!(self, Add | Sub | Mul | Div | Rem | Eq | Lt | Le)
    }

    pub fn apply(self, width: u8, left: Value, right: Value) -> Value {
        if left.unknown != 0 || right.unknown != 0 && !self.is_unary() {
            let truth = matches!(self, Float::Eq | Float::Lt | Float::Le);
            return Value { bits: 0, unknown: if truth { 1 } else { u64::MAX } };
        }
        let read = |bits: u64, double: bool| match double {
            true => f64::from_bits(bits),
            false => f32::from_bits(bits as u32).into(),
        };
        let single = |number: f32| narrow(number.to_bits().into(), 32);
        let (a, b) = (read(left.bits, width == 64), read(right.bits, width == 64));
        // A double holds enough bits that rounding its result again gives what floats would.
        let number = match self {
            Float::Add => a + b,
            Float::Sub => a - b,
            Float::Mul => a * b,
            Float::Div => a / b,
            Float::Rem => a % b,
            Float::Sqrt => a.sqrt(),
            Float::Floor => a.floor(),
            Float::Resize => read(left.bits, width != 64),
            Float::FromSigned if width == 32 => return Value::of(single(left.bits as i64 as f32)),
            Float::FromUnsigned if width == 32 => return Value::of(single(left.bits as f32)),
            Float::FromSigned => left.bits as i64 as f64,
            Float::FromUnsigned => left.bits as f64,
            Float::Eq => return Value::of((a == b).into()),
            Float::Lt => return Value::of((a < b).into()),
            Float::Le => return Value::of((a <= b).into()),
            Float::ToSigned => return Value::of(a as i64 as u64),
            Float::ToUnsigned => return Value::of(a as u64),
        };
        Value::of(if width == 64 { number.to_bits() } else { single(number as f32) })
    }
}

/// Whether an address that is this far from another may lie in a different object's window.
#[inline]
pub(crate) fn is_far(distance: i64) -> bool {
    distance.unsigned_abs() >= address::MAX_OBJECT_BYTES
}

/// `base + index * scale`. What would leave an object's window stays at its edge, out of bounds.
#[inline]
pub(crate) fn offset(base: Value, index: Value, scale: i64) -> Value {
    if base.unknown | index.unknown != 0 {
        return Value::UNDEFINED;
    }
    let distance = (index.bits as i64).wrapping_mul(scale);
    if is_far(distance)
        && let Some((object, _)) = address::split(base.bits)
    {
        return Value::of(address::of(object) - address::MAX_OBJECT_BYTES / 2);
    }
    Value::of(base.bits.wrapping_add_signed(distance))
}
