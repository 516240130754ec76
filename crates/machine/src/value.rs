//! What a register or a word of memory holds.

/// 64 bits, some of which may have no value. That is tracked bit by bit, because C copies padding
/// and sets bit-fields by reading and writing back their neighbours.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Value {
    /// Zero wherever `unknown` is set, but for a [drifting](Value::drifting) number.
    pub bits: u64,
    pub unknown: u64,
}

impl Value {
    pub const UNDEFINED: Value = Value { bits: 0, unknown: u64::MAX };

    #[inline]
    pub const fn of(bits: u64) -> Value {
        Value { bits, unknown: 0 }
    }

    /// An integer of this many bits, as a register holds it.
    #[inline]
    pub fn narrowed(bits: u64, width: u8) -> Value {
        Value::of(narrow(bits, width))
    }

    /// Its bits, if all have a value.
    #[inline]
    pub fn known(self) -> Option<u64> {
        (self.unknown == 0).then_some(self.bits)
    }

    /// Moves or masks the bits, and their unknownness with them.
    #[inline]
    pub(crate) fn map(self, change: impl Fn(u64) -> u64) -> Value {
        Value { bits: change(self.bits), unknown: change(self.unknown) }
    }

    /// The bits of `other` under `mask`, and its own elsewhere.
    #[inline]
    pub(crate) fn merge(self, other: Value, mask: u64) -> Value {
        Value {
            bits: self.bits & !mask | other.bits & mask,
            unknown: self.unknown & !mask | other.unknown & mask,
        }
    }
}

/// The low `width` bits, sign-extended.
#[inline]
pub(crate) fn narrow(bits: u64, width: u8) -> u64 {
    let spare = 64u32.wrapping_sub(width.into());
    (bits.wrapping_shl(spare) as i64).wrapping_shr(spare) as u64
}

/// A mask of the low `width` bits, of which there is at least one.
#[inline]
pub(crate) fn ones(width: u8) -> u64 {
    u64::MAX.wrapping_shr(64u32.wrapping_sub(width.into()))
}
