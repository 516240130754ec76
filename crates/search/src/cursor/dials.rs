//! The current setting of a block's digits.

use heapwright_heap::Instance;
use num_bigint::BigUint;
use num_traits::{ToPrimitive, Zero};

use crate::block::Digit;

#[derive(Default)]
pub struct Dials(Vec<(Digit, u32)>);

impl Dials {
    /// Sets the digits from the low end of a rank, and gives what is left of it.
    pub fn set(&mut self, digits: &[Digit], mut rank: BigUint) -> BigUint {
        self.0.clear();
        self.0.extend(digits.iter().map(|&digit| (digit, 0)));
        for (digit, index) in self.0.iter_mut().rev() {
            if !rank.is_zero() {
                *index = (&rank % digit.count).to_u32().unwrap_or(0);
                rank /= digit.count;
            }
        }
        rank
    }

    #[inline]
    pub fn write(&self, instance: &mut Instance) {
        self.0.iter().for_each(|(digit, index)| digit.write(*index, instance));
    }

    /// Moves to the next setting. After the last it returns false and starts again.
    #[inline]
    pub fn turn(&mut self, instance: &mut Instance) -> bool {
        for (digit, index) in self.0.iter_mut().rev() {
            *index = if *index + 1 < digit.count { *index + 1 } else { 0 };
            digit.write(*index, instance);
            if *index > 0 {
                return true;
            }
        }
        false
    }
}
