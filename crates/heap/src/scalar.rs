//! Where a scalar lies in memory, and how its bits stand for a number.

use std::ops::RangeInclusive;

use crate::types::TypeId;

/// The language's `inf`; its negation is `-inf`. Every finite integer lies strictly between.
pub const INF: i128 = i128::MAX;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Repr {
    Unsigned,
    Signed,
    Bool,
    Float,
    /// An address without its `low` lowest bits, which hold a tag and read as zero.
    Pointer {
        low: u8,
    },
}

/// A field, a bit-field, a view or an array element.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Scalar {
    pub ty: TypeId,
    /// Bits from the start of whatever it is measured in.
    pub bit: u64,
    /// From 1 to 64.
    pub width: u32,
    pub repr: Repr,
}

impl Scalar {
    /// `width` ones.
    #[inline]
    pub fn ones(&self) -> u64 {
        u64::MAX >> (64 - self.width)
    }

    /// The number that these bits stand for. A float that is not whole has none.
    pub fn decode(&self, bits: u64) -> Option<i128> {
        let spare = 64 - self.width;
        match self.repr {
            Repr::Unsigned => Some(bits.into()),
            Repr::Signed => Some((((bits << spare) as i64) >> spare).into()),
            Repr::Bool => Some((bits != 0).into()),
            Repr::Pointer { low } => Some((bits << low).into()),
            Repr::Float => {
                let float = self.float(bits);
                if float.is_infinite() {
                    return Some(if float > 0.0 { INF } else { -INF });
                }
                (float.fract() == 0.0 && float.abs() < INF as f64).then_some(float as i128)
            }
        }
    }

    /// These bits as a `float` or a `double`.
    pub fn float(&self, bits: u64) -> f64 {
        if self.width == 32 { f32::from_bits(bits as u32).into() } else { f64::from_bits(bits) }
    }

    /// The bits that stand for `value`, which is cut to fit as C would cut it.
    #[inline]
    pub fn encode(&self, value: i128) -> u64 {
        match self.repr {
            Repr::Pointer { low } => (value as u64 >> low) & self.ones(),
            Repr::Float => {
                let infinite = value.unsigned_abs() == INF as u128;
                let float =
                    if infinite { f64::INFINITY.copysign(value as f64) } else { value as f64 };
                if self.width == 32 { (float as f32).to_bits().into() } else { float.to_bits() }
            }
            Repr::Bool => (value != 0).into(),
            _ => value as u64 & self.ones(),
        }
    }

    /// The run of integers that it holds exactly.
    pub fn range(&self) -> RangeInclusive<i128> {
        match self.repr {
            Repr::Bool => 0..=1,
            Repr::Unsigned => 0..=self.ones().into(),
            Repr::Pointer { .. } => 0..=u64::MAX.into(),
            Repr::Signed => -(1 << (self.width - 1))..=(1 << (self.width - 1)) - 1,
            Repr::Float if self.width == 32 => -(1 << 24)..=1 << 24,
            Repr::Float => -(1 << 53)..=1 << 53,
        }
    }
}
