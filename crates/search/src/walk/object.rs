//! What a walk knows of one object: its extent, who owns which bits, and the scalars read so far.

use std::ops::Range;

use heapwright_heap::TypeId;

use super::Value;
use crate::code::Field;
use crate::table::Origin;

/// An object's type and extent. Its origin is where the walk first met it; finding a larger object
/// around it moves `start` below zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Shape {
    pub ty: TypeId,
    pub start: i32,
    pub size: u32,
    /// A recursive predicate has claimed some of it.
    pub counted: bool,
}

impl Shape {
    pub fn bits(&self) -> Range<i64> {
        i64::from(self.start) * 8..(i64::from(self.start) + i64::from(self.size)) * 8
    }
}

/// Who decides what is in some claimed bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    /// This machine; what it never needs is zero.
    Here,
    /// This machine, in the body of an op; what it never needs is junk.
    Junk,
    /// The caller of this machine, or a tabled call that it made.
    Foreign(Origin),
}

#[derive(Clone, Debug)]
pub struct Claim {
    pub bits: Range<i64>,
    pub source: Source,
}

/// A scalar that the walk has read.
#[derive(Clone, Copy, Debug)]
pub struct Cell {
    pub bit: i64,
    pub field: Field,
    pub value: Value,
    /// It belongs to the caller of this machine.
    pub inherited: bool,
}

impl Cell {
    pub fn bits(&self) -> Range<i64> {
        self.bit..self.bit + i64::from(self.field.width)
    }
}

#[derive(Clone, Debug)]
pub struct Object {
    pub shape: Shape,
    pub claims: Vec<Claim>,
    pub cells: Vec<Cell>,
    /// Where among the cells some were last put. It may be out of date, so it need not be undone.
    hints: [u8; HINTS],
}

pub fn overlap(a: &Range<i64>, b: &Range<i64>) -> bool {
    a.start < b.end && b.start < a.end
}

const HINTS: usize = 64;

fn hint(bit: i64) -> usize {
    (bit >> 5) as usize % HINTS
}

impl Object {
    pub fn new(shape: Shape) -> Object {
        Object { shape, claims: Vec::new(), cells: Vec::new(), hints: [0; HINTS] }
    }

    pub fn add_cell(&mut self, cell: Cell) {
        self.hints[hint(cell.bit)] = self.cells.len() as u8;
        self.cells.push(cell);
    }

    /// The cell that starts at `bit`, if it can be found without a search.
    #[inline(always)]
    pub fn hinted_cell(&self, bit: i64) -> Option<&Cell> {
        self.cells.get(usize::from(self.hints[hint(bit)])).filter(|cell| cell.bit == bit)
    }

    pub fn is_free(&self, bits: &Range<i64>) -> bool {
        !self.claims.iter().any(|claim| overlap(&claim.bits, bits))
    }

    pub fn claim_at(&self, bit: i64) -> Option<&Claim> {
        self.claims.iter().rfind(|claim| claim.bits.contains(&bit))
    }

    pub fn owns(&self, bits: &Range<i64>) -> bool {
        let mut at = bits.start;
        while at < bits.end {
            let Some(claim) = self.claim_at(at) else { return false };
            at = claim.bits.end;
        }
        true
    }

    /// The bits of the claims that `keep` accepts, as few ascending ranges as can hold them.
    pub fn claimed(&self, keep: impl Fn(Source) -> bool) -> Vec<Range<i64>> {
        let kept = self.claims.iter().filter(|claim| keep(claim.source));
        let mut ranges: Vec<_> = kept.map(|claim| claim.bits.clone()).collect();
        ranges.sort_unstable_by_key(|range| range.start);
        ranges.dedup_by(|next, last| {
            let touches = last.end == next.start;
            if touches {
                last.end = next.end;
            }
            touches
        });
        ranges
    }
}
