//! The bits of one object that a walk owns.

use std::ops::Range;

use smallvec::SmallVec;

/// Ranges that neither overlap nor touch.
#[derive(Clone, Debug, Default)]
pub struct Claims(SmallVec<[Range<i64>; 1]>);

impl Claims {
    pub fn ranges(&self) -> &[Range<i64>] {
        &self.0
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    #[inline]
    pub fn covers(&self, bits: &Range<i64>) -> bool {
        self.0.iter().any(|own| own.start <= bits.start && bits.end <= own.end)
    }

    #[inline]
    pub fn overlaps(&self, bits: &Range<i64>) -> bool {
        self.0.iter().any(|own| own.start < bits.end && bits.start < own.end)
    }

    pub fn add(&mut self, mut bits: Range<i64>) {
        while let Some(at) =
            self.0.iter().position(|own| own.start <= bits.end && bits.start <= own.end)
        {
            let own = self.0.swap_remove(at);
            bits = own.start.min(bits.start)..own.end.max(bits.end);
        }
        self.0.push(bits);
    }
}
