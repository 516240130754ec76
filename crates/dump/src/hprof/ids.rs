//! Ids in four bytes each, and the bitmaps that number them.

use rustc_hash::FxHashMap;

use super::{Flaw, Outcome};

/// Ids are addresses, so they come in regions. A code is a region's number and these bits of an id.
const WITHIN: u64 = 0xfff8;
const WITHIN_BITS: u32 = WITHIN.count_ones();

/// Null has the code zero.
#[derive(Default)]
pub struct Codes {
    numbers: FxHashMap<u64, u32>,
    /// Region `n` is at `n - 1`.
    regions: Vec<u64>,
}

impl Codes {
    #[inline(always)]
    pub fn code(&mut self, id: u64) -> Outcome<u32> {
        if id == 0 {
            return Ok(0);
        }
        let region = match self.numbers.get(&(id & !WITHIN)) {
            Some(&region) => region,
            None => self.add(id & !WITHIN)?,
        };
        Ok(region << WITHIN_BITS | (id & WITHIN) as u32 >> 3)
    }

    #[cold]
    fn add(&mut self, region: u64) -> Outcome<u32> {
        self.regions.push(region);
        if self.regions.len() >> (32 - WITHIN_BITS) != 0 {
            let why =
                "its objects are spread over more than 32 GiB, which is the most that is read";
            return Err(Flaw::Damaged(why.into()));
        }
        self.numbers.insert(region, self.regions.len() as u32);
        Ok(self.regions.len() as u32)
    }

    pub fn id(&self, code: u32) -> u64 {
        let region = self.regions.get((code as usize >> WITHIN_BITS).wrapping_sub(1));
        region.map_or(0, |region| region | u64::from(code) << 3 & WITHIN)
    }

    /// Every code is below this.
    pub fn end(&self) -> usize {
        (self.regions.len() + 1) << WITHIN_BITS
    }
}

/// A set of numbers that knows how many of them lie below each.
#[derive(Default)]
pub struct Ranked {
    words: Vec<u64>,
    below: Vec<u32>,
    pub count: usize,
}

impl Ranked {
    /// The numbers are below `end`. The error is one that comes twice.
    pub fn new(end: usize, numbers: impl Iterator<Item = u32>) -> Result<Ranked, u32> {
        let mut words = vec![0u64; end.div_ceil(64)];
        for number in numbers {
            let (word, bit) = (&mut words[number as usize / 64], 1 << (number % 64));
            if *word & bit != 0 {
                return Err(number);
            }
            *word |= bit;
        }
        let mut count = 0;
        let pass = |word: &u64| {
            count += word.count_ones();
            count - word.count_ones()
        };
        let below = words.iter().map(pass).collect();
        Ok(Ranked { words, below, count: count as usize })
    }

    /// None for a number that is not in the set.
    #[inline]
    pub fn rank(&self, number: u32) -> Option<usize> {
        let (index, bit) = (number as usize / 64, 1u64 << (number % 64));
        let word = self.words.get(index).filter(|&word| word & bit != 0)?;
        Some((self.below[index] + (word & (bit - 1)).count_ones()) as usize)
    }

    /// The greatest that is no greater than `number`.
    pub fn at_most(&self, number: u32) -> Option<u32> {
        let index = number as usize / 64;
        let own = self.words.get(index)? & u64::MAX >> (63 - number % 64);
        let earlier = || self.below.partition_point(|&below| below < self.below[index]);
        let (index, word) = match own {
            0 => earlier().checked_sub(1).map(|index| (index, self.words[index]))?,
            _ => (index, own),
        };
        Some(index as u32 * 64 + word.ilog2())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_id_comes_back_from_its_code() {
        let (mut codes, ids) = (Codes::default(), [0, 1, 2, 8, 0x7_ffe0_1238, u64::MAX]);
        let coded = ids.map(|id| codes.code(id).unwrap());
        assert_eq!(coded.map(|code| codes.id(code)), ids);
    }

    #[test]
    fn a_set_ranks_its_members_and_finds_the_one_before() {
        let members = [3, 63, 64, 700];
        let set = Ranked::new(1000, members.into_iter()).unwrap();
        for number in 0..1000 {
            assert_eq!(set.rank(number), members.iter().position(|&member| member == number));
            assert_eq!(set.at_most(number), members.into_iter().rfind(|&member| member <= number));
        }
        assert_eq!(Ranked::new(9, [4, 4].into_iter()).err(), Some(4));
    }
}
