//! The left and right edges of a subtree, band by band, for packing subtrees tightly.
//!
//! Moving an outline is free and joining two costs the height of the shorter, so a whole tree
//! takes near-linear time.

use std::collections::VecDeque;
use std::ops::Range;

use super::geometry::{GRID, Point, Rect};

const EMPTY: (i32, i32) = (i32::MAX, i32::MIN);

#[derive(Clone, Debug, Default)]
pub(super) struct Outline {
    /// The first band's number. A band is one grid step high.
    first: i32,
    /// Each band's extent, less `shift`.
    bands: VecDeque<(i32, i32)>,
    shift: i32,
    pub bounds: Rect,
}

impl Outline {
    pub fn of(rect: Rect) -> Outline {
        let bands = vec![(rect.x, rect.right()); (rect.height / GRID) as usize].into();
        Outline { first: rect.y.div_euclid(GRID), bands, shift: 0, bounds: rect }
    }

    pub fn shift(&mut self, by: Point) {
        self.first += by.y / GRID;
        self.shift += by.x;
        self.bounds = self.bounds.moved(by);
    }

    pub fn join(&mut self, mut other: Outline) {
        if other.bands.len() > self.bands.len() {
            std::mem::swap(self, &mut other);
        }
        if other.bands.is_empty() {
            return;
        }
        self.bounds = self.bounds.union(&other.bounds);
        while self.first > other.first {
            self.bands.push_front(EMPTY);
            self.first -= 1;
        }
        let needed = (other.numbers().end - self.first) as usize;
        self.bands.resize(self.bands.len().max(needed), EMPTY);
        for number in other.numbers() {
            let Some((left, right)) = other.band(number) else { continue };
            let band = &mut self.bands[(number - self.first) as usize];
            *band = (band.0.min(left - self.shift), band.1.max(right - self.shift));
        }
    }

    /// How far `other` must move right to be just clear of this, if they come within a band or
    /// two of each other.
    pub fn clearance(&self, other: &Outline) -> Option<i32> {
        let (mine, theirs) = (self.numbers(), other.numbers());
        let shared = (mine.start - 2).max(theirs.start)..(mine.end + 2).min(theirs.end);
        let overlap = |number: i32| {
            let near = (number - 2..=number + 2).filter_map(|near| self.band(near));
            Some(near.map(|(_, right)| right).max()? - other.band(number)?.0)
        };
        shared.filter_map(overlap).max()
    }

    fn numbers(&self) -> Range<i32> {
        self.first..self.first + self.bands.len() as i32
    }

    fn band(&self, number: i32) -> Option<(i32, i32)> {
        let &(left, right) = self.bands.get(usize::try_from(number - self.first).ok()?)?;
        (left <= right).then(|| (left + self.shift, right + self.shift))
    }
}
