//! Explores for a comparison. A small state may be reached only through larger ones, of which there
//! can be any number, so the limit on size rises for as long as a fixed number of calls lasts.

use heapwright_search::BigUint;

use super::Comparer;
use crate::Map;
use crate::census::{Identity, Reached, Standing};
use crate::error::Error;
use crate::explore::{End, Graph};

/// The calls that a round may make, where instances are missing and it is the first to overshoot.
const FIRST_OVERSHOOT: u64 = 8_000_000;
/// Those of a later round, while rounds still find something.
const FRUITFUL: u64 = 1_000_000;
/// Those of any other round, and the least for sequences longer than L.
const IDLE: u64 = 30_000;

pub struct Survey {
    pub graph: Graph,
    /// With those that take more than L calls.
    pub reached: Map<Identity, Reached>,
    /// Sequences passed through no larger state.
    pub limit: u32,
    /// Sequences of any length were followed.
    pub exhausted: bool,
    /// Sequences of up to L calls were left out for their size.
    pub cut_within: bool,
}

impl Survey {
    fn generated(&self) -> BigUint {
        self.reached
            .values()
            .filter(|reached| reached.standing == Standing::Generated)
            .count()
            .into()
    }
}

impl Comparer<'_> {
    pub(super) fn survey(&mut self) -> Result<Survey, Error> {
        let (max_size, all) = (self.census.max_size, self.counts.iter().sum::<BigUint>());
        let mut best = self.round(max_size, u64::MAX)?.ok_or(Error::Memory(self.search.memory))?;
        let (mut fruitless, mut idle_left) = (0, IDLE);
        while best.graph.cut {
            let allowed = match (best.generated() < all, fruitless) {
                (true, 0) if best.limit == max_size => FIRST_OVERSHOOT,
                (true, 0 | 1) => FRUITFUL,
                (false, _) if best.limit > max_size => break,
                _ => idle_left,
            };
            // The last round's states stay in memory beside this one's.
            self.explorer.search.memory = self.search.memory.saturating_sub(best.graph.bytes());
            let wider = match self.round(best.limit + 1, allowed) {
                Ok(Some(wider))
                    if wider.exhausted
                        || !best.exhausted
                        || wider.reached.len() > best.reached.len() =>
                {
                    wider
                }
                Ok(_) | Err(Error::Memory(_)) => break,
                Err(error) => return Err(error),
            };
            if allowed == idle_left {
                idle_left = idle_left.saturating_sub(wider.graph.calls);
            }
            fruitless = if wider.reached.len() > best.reached.len() { 0 } else { fruitless + 1 };
            best = wider;
        }
        Ok(best)
    }

    /// Nothing if the sequences of up to L calls need more calls than are allowed.
    fn round(&mut self, limit: u32, allowed: u64) -> Result<Option<Survey>, Error> {
        let (mut graph, census) = (Graph::default(), &mut self.census);
        census.take();
        census.limit = Some(limit);
        let mut end = self.explorer.grow(&mut graph, self.search.calls, allowed, census)?;
        let cut_within = graph.cut;
        if end == End::Spent {
            return Ok(None);
        } else if end == End::Length {
            let allowed = graph.calls + graph.calls.max(IDLE);
            end = match self.explorer.grow(&mut graph, u32::MAX, allowed, census) {
                Err(Error::Memory(_)) => End::Spent,
                other => other?,
            };
        }
        let exhausted = end == End::Exhausted;
        Ok(Some(Survey { graph, reached: census.take(), limit, exhausted, cut_within }))
    }
}
