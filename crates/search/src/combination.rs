//! Ascending choices of `len` numbers below `width`, in dictionary order.

use num_bigint::BigUint;
use num_traits::{One, Zero};

pub fn count(width: u64, len: u64) -> BigUint {
    if len > width {
        return BigUint::zero();
    }
    (0..len.min(width - len)).fold(BigUint::one(), |product, i| product * (width - i) / (i + 1))
}

/// Fills `chosen` with choice number `rank`, which is below their [`count`].
pub fn unrank(width: u64, mut rank: BigUint, chosen: &mut [u64]) {
    let mut next = 0;
    let mut remaining = count(width, chosen.len() as u64);
    for (left, slot) in (1..=chosen.len() as u64).rev().zip(chosen) {
        loop {
            let starting_here = &remaining * left / (width - next);
            next += 1;
            if rank < starting_here {
                remaining = starting_here;
                break;
            }
            rank -= &starting_here;
            remaining -= starting_here;
        }
        *slot = next - 1;
    }
}

/// Moves to the next choice. After the last it returns false and starts again.
pub fn advance(width: u64, chosen: &mut [u64]) -> bool {
    let slack = width - chosen.len() as u64;
    let movable = (0..chosen.len()).rfind(|&i| chosen[i] < slack + i as u64);
    let (from, first) = movable.map_or((0, 0), |i| (i, chosen[i] + 1));
    chosen[from..].iter_mut().zip(first..).for_each(|(slot, value)| *slot = value);
    movable.is_some()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn unranking_follows_the_order_of_advancing() {
        for (width, len) in [(0, 0), (5, 0), (5, 5), (7, 3), (9, 8)] {
            let mut stepped: Vec<u64> = (0..len).collect();
            let mut rank = 0u32;
            loop {
                let mut direct = vec![0; len as usize];
                unrank(width, rank.into(), &mut direct);
                assert_eq!(direct, stepped);
                rank += 1;
                if !advance(width, &mut stepped) {
                    break;
                }
            }
            assert_eq!(count(width, len), rank.into());
        }
    }
}
