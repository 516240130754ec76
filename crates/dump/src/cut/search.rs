//! Follows pointers breadth first, and keeps the objects that it finds apart.

use std::collections::{BTreeMap, VecDeque};

use heapwright_heap::address::{MASK, MAX_OBJECT_BYTES};
use heapwright_heap::{TypeId, Types};

use super::guess::{Guess, Guesser};
use super::{Reach, Seed};
use crate::memory::{Block, BlockKind};

/// All objects together may have this many bytes, as in a snapshot.
const MAX_BYTES: u64 = 1 << 30;

pub struct Extent {
    pub end: u64,
    pub ty: TypeId,
    /// Counts up as objects are found.
    pub order: usize,
}

#[derive(Default)]
pub struct Found {
    /// By start. They do not overlap.
    pub extents: BTreeMap<u64, Extent>,
    pub unfollowed: usize,
    pub shortened: usize,
}

/// A pointer to follow, and the type of the object that has it.
type Lead = (Seed, TypeId);

pub struct Search<'a> {
    guesser: Guesser<'a>,
    most: usize,
    reach: Reach,
    found: Found,
    bytes: u64,
    order: usize,
    leads: VecDeque<Lead>,
    /// Pointers that say little about their targets wait, in case another says more.
    vague: VecDeque<Lead>,
}

impl<'a> Search<'a> {
    pub fn new(guesser: Guesser<'a>, most: usize, reach: Reach) -> Self {
        let (leads, vague, found) = Default::default();
        Search { guesser, most, reach, found, bytes: 0, order: 0, leads, vague }
    }

    pub fn start(&mut self, seeds: impl Iterator<Item = Seed>) {
        self.leads.extend(seeds.map(|seed| (seed, Types::VOID)));
        while let Some((seed, holder)) = self.leads.pop_front().or_else(|| self.vague.pop_front()) {
            self.visit(seed, holder);
        }
    }

    pub fn finish(self) -> Found {
        self.found
    }

    fn visit(&mut self, seed: Seed, holder: TypeId) -> Option<()> {
        let (memory, ty) = (self.guesser.memory, &self.guesser.types[seed.ty]);
        // Programs keep tags in the bits that an address does not need.
        let tags = if seed.bytes.is_some() { 0 } else { ty.align.clamp(1, 8) - 1 };
        let at = seed.address & MASK & !tags;
        let end = at.saturating_add(seed.bytes.unwrap_or(ty.size).max(1));
        let before = self.found.extents.range(..=at).next_back();
        if before
            .is_some_and(|(&start, known)| end <= known.end || (start, start) == (at, known.end))
        {
            return None;
        }
        let block = memory.block(at)?;
        let guess = match seed.bytes {
            Some(_) if block.ty.is_none() => Some((at..end, seed.ty)),
            None if self.reach == Reach::Seeds && !is_cheap(&block) => None,
            _ => self.guesser.guess(at, seed.ty, holder, &block),
        };
        let (mut range, ty) = guess?;
        let held = memory.area(range.start).map_or(range.start, |area| area.end());
        range.end = range.end.min(block.range.end).min(held).max(range.start);
        self.add((range, ty), block.kind == BlockKind::Freed)
    }

    fn add(&mut self, (mut range, ty): Guess, freed: bool) -> Option<()> {
        let is_long = range.end - range.start > MAX_OBJECT_BYTES;
        range.end = range.end.min(range.start.saturating_add(MAX_OBJECT_BYTES));
        let extents = &mut self.found.extents;
        let overlaps = |(&start, known): (&u64, &Extent)| {
            (known.end > range.start || start == range.start).then_some((start, known.end))
        };
        let last = range.end.max(range.start + 1);
        let overlapped: Vec<_> = extents.range(..last).rev().map_while(overlaps).collect();
        // It takes the place of what it encloses, and gives way to anything else.
        let is_inside = |&(start, end): &(u64, u64)| {
            range.start <= start && end <= range.end && (start..end) != range
        };
        overlapped.iter().all(is_inside).then_some(())?;
        if extents.len() - overlapped.len() >= self.most || self.bytes > MAX_BYTES {
            self.found.unfollowed += 1;
            return None;
        }
        let replaced = overlapped.iter().filter_map(|(start, _)| extents.remove(start));
        let order = replaced.map(|known| known.order).min().unwrap_or(self.order);
        extents.insert(range.start, Extent { end: range.end, ty, order });
        self.order += 1;
        self.bytes += range.end - range.start;
        self.found.shortened += usize::from(is_long);
        if !freed {
            self.follow(range.start, range.end - range.start, ty);
        }
        Some(())
    }

    fn follow(&mut self, start: u64, size: u64, holder: TypeId) {
        let Guesser { memory, types, links, .. } = &mut self.guesser;
        let Ok(bytes) = memory.bytes(start, size) else { return };
        for link in links.of(types, holder, size).iter() {
            let address = link.value(bytes);
            let is_vague = link.in_union || types.fields(link.target).is_empty();
            let is_array =
                || memory.block(address).is_some_and(|block| block.range.start == address);
            let seed = Seed { address, ty: link.target, bytes: None };
            match is_vague && (types.pointee(link.target).is_none() || !is_array()) {
                _ if address == 0 => {}
                true => self.vague.push_back((seed, holder)),
                false => self.leads.push_back((seed, holder)),
            }
        }
    }
}

/// Whether a cut of the seeds alone needs a block, so that pointers to it keep their meaning.
fn is_cheap(block: &Block) -> bool {
    matches!(block.kind, BlockKind::Freed | BlockKind::Function(_))
}
