//! Gives equal boxes one word. A small number has it in the word, as everywhere. Any other box is
//! the address of the first equal one that was read, so that no string is copied.

use std::hash::BuildHasher;

use hashbrown::HashTable;
use heapwright_heap::{BoxKind, Boxed};
use rustc_hash::{FxBuildHasher, FxHashSet};

use crate::hprof::Cell;

#[derive(Default)]
pub struct Values {
    /// Each with its hash.
    firsts: HashTable<(u32, Cell)>,
    /// Those that a walk made before it read any that is equal. They keep their usual words.
    made: FxHashSet<Boxed>,
}

/// Whether a number fits in its word.
#[inline]
pub fn is_small(kind: BoxKind, number: i128) -> bool {
    !matches!(kind, BoxKind::String | BoxKind::Float | BoxKind::Double) && number.abs() < 1 << 40
}

fn spread(hash: u32) -> u64 {
    u64::from(hash).wrapping_mul(0x9e37_79b9_7f4a_7c15)
}

impl Values {
    /// The object that stands for a value, unless [`Boxed::word`] does. `cell` is one that holds it.
    pub fn first(
        &mut self,
        value: &Boxed,
        cell: Option<Cell>,
        read: impl Fn(Cell) -> Option<Boxed>,
    ) -> Option<Cell> {
        let hash = FxBuildHasher.hash_one(value) as u32;
        let is_equal = |&(known, first): &(u32, Cell)| {
            known == hash && (Some(first) == cell || read(first).as_ref() == Some(value))
        };
        if let Some(&(_, first)) = self.firsts.find(spread(hash), is_equal) {
            return Some(first);
        } else if !self.made.is_empty() && self.made.contains(value) {
            return None;
        }
        match cell {
            Some(cell) => {
                _ = self.firsts.insert_unique(spread(hash), (hash, cell), |of| spread(of.0))
            }
            None => _ = self.made.insert(value.clone()),
        }
        cell
    }
}
