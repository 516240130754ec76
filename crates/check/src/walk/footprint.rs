//! The bits that a walk owns: one bit for each byte of the heap, in pages that are made on demand.

use std::ops::Range;

use rustc_hash::FxHashMap;

const PAGE_WORDS: usize = 512;

/// Ranges count bits from position zero of the memory.
#[derive(Default)]
pub struct Footprint {
    pages: Vec<Option<Box<[u64; PAGE_WORDS]>>>,
    /// The owned bits of each byte that is owned in part.
    partial: FxHashMap<u64, u8>,
    /// The numbers of the pages that are there, and pages of zeros for later.
    made: Vec<usize>,
    spare: Vec<Box<[u64; PAGE_WORDS]>>,
}

/// Splits a range into units of `size`, each with a mask of what the range takes of it.
#[inline]
fn masks(range: Range<u64>, size: u64) -> impl Iterator<Item = (u64, u64)> {
    (range.start / size..range.end.div_ceil(size)).map(move |unit| {
        let from = range.start.saturating_sub(unit * size);
        let to = (range.end - unit * size).min(size);
        (unit, u64::MAX >> (64 - (to - from)) << from)
    })
}

#[inline]
fn bytes(bits: &Range<u64>) -> Range<u64> {
    bits.start / 8..bits.end.div_ceil(8)
}

impl Footprint {
    #[inline]
    fn word(&self, index: u64) -> u64 {
        match self.pages.get(index as usize / PAGE_WORDS) {
            Some(Some(page)) => page[index as usize % PAGE_WORDS],
            _ => 0,
        }
    }

    #[inline]
    fn set(&mut self, index: u64, mask: u64) {
        let page = index as usize / PAGE_WORDS;
        if page >= self.pages.len() {
            self.pages.resize(page + 1, None);
        }
        let words = self.pages[page].get_or_insert_with(|| {
            self.made.push(page);
            self.spare.pop().unwrap_or_else(|| Box::new([0; PAGE_WORDS]))
        });
        words[index as usize % PAGE_WORDS] |= mask;
    }

    /// Gives up its whole bytes, and adds them to `all`, but for the one at `except`.
    pub fn move_into(&mut self, all: &mut Footprint, except: u64) {
        for page in self.made.drain(..) {
            let Some(mut words) = self.pages[page].take() else { continue };
            if except as usize / 64 / PAGE_WORDS == page {
                words[except as usize / 64 % PAGE_WORDS] &= !(1 << (except % 64));
            }
            all.set((page * PAGE_WORDS) as u64, 0);
            let known = all.pages[page].iter_mut().flat_map(|known| known.iter_mut());
            known.zip(words.iter_mut()).for_each(|(known, word)| *known |= std::mem::take(word));
            self.spare.push(words);
        }
    }

    fn of_byte(&self, byte: u64) -> u64 {
        let is_whole = self.word(byte / 64) >> (byte % 64) & 1 != 0;
        if is_whole { 0xff } else { self.partial.get(&byte).map_or(0, |&bits| bits.into()) }
    }

    /// Whether every one of these bits, of which there is at least one, is owned.
    #[inline]
    pub fn covers(&self, bits: Range<u64>) -> bool {
        masks(bytes(&bits), 64).all(|(index, mask)| self.word(index) & mask == mask)
            || masks(bits, 8).all(|(byte, mask)| self.of_byte(byte) & mask == mask)
    }

    /// Owns these bits, of which there is at least one, or gives the first byte that is in the way.
    #[inline]
    pub fn claim(&mut self, bits: Range<u64>) -> Result<(), u64> {
        if !(bits.start | bits.end).is_multiple_of(8) || !self.partial.is_empty() {
            return self.claim_bits(bits);
        }
        for (index, mask) in masks(bytes(&bits), 64) {
            if let taken @ 1.. = self.word(index) & mask {
                return Err(index * 64 + u64::from(taken.trailing_zeros()));
            }
        }
        masks(bytes(&bits), 64).for_each(|(index, mask)| self.set(index, mask));
        Ok(())
    }

    fn claim_bits(&mut self, bits: Range<u64>) -> Result<(), u64> {
        if let Some((byte, _)) =
            masks(bits.clone(), 8).find(|&(b, mask)| self.of_byte(b) & mask != 0)
        {
            return Err(byte);
        }
        for (byte, mask) in masks(bits, 8) {
            match self.of_byte(byte) | mask {
                0xff => self.set(byte / 64, 1 << (byte % 64)),
                some => drop(self.partial.insert(byte, some as u8)),
            }
        }
        Ok(())
    }
}
