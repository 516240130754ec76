//! Which of the inputs that passed are run again to measure coverage. That depends on the inputs
//! alone: the smallest are all taken, and then about as many each time that their number doubles.

use crate::protocol::Cases;

/// Inputs are weighed by their size, so that large ones cost no more than small ones.
const ALL_UP_TO: u64 = 300_000;
const SHARE: u64 = 40_000;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Measure {
    All,
    #[default]
    Sample,
    Off,
}

/// Inputs of one op, on their way to the meter.
#[derive(Debug, Default)]
pub struct Specimens {
    pub cases: Cases,
    /// Some that passed were left out.
    pub thinned: bool,
}

impl Measure {
    /// One input in this many is taken, of a batch that brings its op's inputs to `weight`.
    pub(crate) fn stride(self, weight: u64) -> Option<u64> {
        match self {
            Measure::Off => None,
            Measure::Sample if weight > ALL_UP_TO => Some(weight / SHARE),
            _ => Some(1),
        }
    }
}

/// One place in each stretch of `stride`. Even steps could keep time with the inputs' own cycles.
pub fn places(stride: u64, total: u64, batch: u64) -> impl Iterator<Item = u64> {
    const GOLDEN: u64 = 0x9e37_79b9_7f4a_7c15;
    let place = move |stretch: u64| {
        let mixed = (stretch ^ batch << 32).wrapping_mul(GOLDEN);
        stretch * stride + ((mixed ^ mixed >> 29).wrapping_mul(GOLDEN) >> 32) % stride
    };
    (0..).map(place).take_while(move |&place| place < total)
}

impl Specimens {
    pub fn absorb(&mut self, other: Specimens) {
        self.cases.append(other.cases);
        self.thinned |= other.thinned;
    }
}
