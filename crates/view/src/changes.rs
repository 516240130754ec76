//! How a heap differs from the one before it. Objects of one type at one address are the same.

use std::ops::Range;

use heapwright_report::words::number;

use crate::survey::Survey;
use crate::{NONE, some};

pub struct Changes {
    /// For each object, its number in the earlier heap.
    pub earlier: Vec<u32>,
    /// For each word of the heap, the bits that differ.
    flipped: Vec<u64>,
    gone: usize,
}

impl Changes {
    pub fn between(before: &Survey, after: &Survey) -> Changes {
        let mut earlier = vec![NONE; after.cut.addresses.len()];
        let mut flipped = vec![0; after.heap().words.len()];
        let mut gone = before.forest.order.iter().filter(|&&o| !before.object(o).freed).count();
        for &object in &after.forest.order {
            let Some((old, 0)) = before.locate(after.cut.addresses[object as usize]) else {
                continue;
            };
            let (was, is) = (before.object(old), after.object(object));
            if before.types()[was.ty].name != after.types()[is.ty].name || (was.freed && !is.freed)
            {
                continue;
            }
            earlier[object as usize] = old;
            gone -= usize::from(!is.freed && before.forest.is_shown[old as usize]);
            for (then, now) in was.words().zip(is.words()) {
                let (old, new) = (before.heap().words[then], after.heap().words[now]);
                flipped[now] = before.original(old) ^ after.original(new);
            }
        }
        Changes { earlier, flipped, gone }
    }
}

impl Survey {
    pub(crate) fn is_new(&self, object: u32) -> bool {
        self.changes
            .as_ref()
            .is_some_and(|changes| some(changes.earlier[object as usize]).is_none())
    }

    /// Whether an object has a box, and is new or changed.
    pub(crate) fn is_marked(&self, object: u32) -> bool {
        self.forest.is_shown[object as usize] && (self.is_new(object) || self.is_changed(object))
    }

    fn is_changed(&self, object: u32) -> bool {
        self.differs(object, 0..u64::from(self.object(object).size) * 8)
    }

    /// Whether any of these bits of an object has changed.
    pub(crate) fn differs(&self, object: u32, bits: Range<u64>) -> bool {
        let Some(changes) = self.changes.as_ref().filter(|_| !bits.is_empty()) else {
            return false;
        };
        let words = &changes.flipped[self.object(object).words()];
        (bits.start / 64..bits.end.div_ceil(64)).any(|word| {
            let (low, high) =
                (bits.start.saturating_sub(word * 64), (bits.end - word * 64).min(64));
            words[word as usize] >> low << (64 - (high - low)) != 0
        })
    }

    /// `2 new, 1 changed, 0 gone`, in a series.
    pub fn changes(&self) -> Option<String> {
        let gone = number(self.changes.as_ref()?.gone);
        let objects = || self.forest.order.iter();
        let new = number(objects().filter(|&&object| self.is_new(object)).count());
        let changed = number(objects().filter(|&&object| self.is_changed(object)).count());
        Some(format!("{new} new, {changed} changed, {gone} gone"))
    }
}
