//! The bits that a walk owns, and who claimed each.

use std::collections::BTreeMap;
use std::ops::Range;

use crate::route::Route;

pub(crate) struct Claim {
    pub bits: Range<u64>,
    /// The way to what was claimed.
    pub route: Route,
    /// The [`Frame::serial`](crate::walker::Frame::serial) of the call that claimed it.
    pub frame: u64,
}

/// Claims that are not empty and do not overlap, by object and first bit.
#[derive(Default)]
pub(crate) struct Footprint(BTreeMap<(usize, u64), Claim>);

impl Footprint {
    /// The bits must not be empty or owned.
    pub fn add(&mut self, object: usize, claim: Claim) {
        self.0.insert((object, claim.bits.start), claim);
    }

    /// A claim on any of these bits.
    pub fn overlap(&self, object: usize, bits: Range<u64>) -> Option<&Claim> {
        let (_, last) = self.0.range((object, 0)..(object, bits.end)).next_back()?;
        (last.bits.end > bits.start).then_some(last)
    }

    /// Whether every one of these bits is owned.
    pub fn covers(&self, object: usize, mut bits: Range<u64>) -> bool {
        while !bits.is_empty() {
            match self.overlap(object, bits.start..bits.start + 1) {
                Some(claim) => bits.start = claim.bits.end,
                None => return false,
            }
        }
        true
    }
}
