//! Explores for a comparison. A small state may be reached only through larger ones, of which there
//! can be any number, so the limit on size rises for as long as a fixed number of calls lasts.

use num_traits::ToPrimitive;

use super::Comparer;
use crate::Map;
use crate::error::Error;
use crate::explore::End;
use crate::graph::Graph;
use crate::identity::{Identity, Reached, Standing};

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
    /// Every sequence of up to L calls was run that passes through no larger state.
    pub limit: u32,
    /// So was every longer one.
    pub exhausted: bool,
    /// Sequences of up to L calls were left out for their size.
    pub cut_within: bool,
}

impl Survey {
    fn has_only_instances(&self) -> bool {
        self.reached.values().all(|reached| reached.standing == Standing::Generated)
    }
}

impl Comparer<'_> {
    pub(super) fn survey(&mut self) -> Result<Survey, Error> {
        let max_size = self.max_size;
        let first = self.round(max_size, u64::MAX, false)?;
        let mut best = first.ok_or(Error::Memory(self.search.memory))?;
        let (mut fruitless, mut idle_left) = (0, IDLE);
        while best.graph.cut {
            let allowed = match (self.has_all(), fruitless) {
                (false, 0) if best.limit == max_size => FIRST_OVERSHOOT,
                (false, 0 | 1) => FRUITFUL,
                (true, _) if best.limit > max_size || best.graph.calls > IDLE => break,
                _ => idle_left,
            };
            // The last round's states stay in memory beside this one's.
            self.explorer.search.memory = self.search.memory.saturating_sub(best.graph.bytes());
            let may_stop = best.has_only_instances() && best.graph.mishaps.is_empty();
            let wider = match self.round(best.limit + 1, allowed, may_stop) {
                Ok(Some(wider)) => wider,
                Ok(None) | Err(Error::Memory(_)) => break,
                Err(error) => return Err(error),
            };
            if wider.reached.len() > best.reached.len() {
                fruitless = 0;
            } else if wider.exhausted || !best.exhausted && wider.limit > best.limit {
                fruitless += 1;
                idle_left -= if allowed == idle_left { wider.graph.calls.min(allowed) } else { 0 };
            } else {
                break;
            }
            best = wider;
        }
        Ok(best)
    }

    fn total(&self) -> Option<u64> {
        self.counts.iter().try_fold(0u64, |sum, count| sum.checked_add(count.to_u64()?))
    }

    /// Whether the last round reached every instance.
    fn has_all(&self) -> bool {
        self.total().is_some_and(|total| self.census.generated >= total)
    }

    /// Nothing if the sequences of up to L calls need more calls than are allowed. If it `may_stop`,
    /// it is enough that they reach every instance, and the round before speaks for the rest.
    fn round(&mut self, limit: u32, allowed: u64, may_stop: bool) -> Result<Option<Survey>, Error> {
        let (mut graph, calls) = (Graph::default(), self.search.calls);
        self.census.restart(limit, self.total().filter(|_| may_stop));
        let mut end = self.explorer.grow(&mut graph, calls, allowed, &mut self.census)?;
        let has_stopped = end == End::Stopped;
        if has_stopped {
            let allowed = graph.calls + IDLE;
            end = self.explorer.grow(&mut graph, calls, allowed, &mut self.census)?;
        }
        let (cut_within, limit) = match end {
            End::Spent if has_stopped => (true, limit - 1),
            End::Spent => return Ok(None),
            _ => (graph.cut, limit),
        };
        if end == End::Length {
            self.census.goal = None;
            let allowed = graph.calls + if self.has_all() { IDLE } else { graph.calls.max(IDLE) };
            end = match self.explorer.grow(&mut graph, u32::MAX, allowed, &mut self.census) {
                Err(Error::Memory(_)) => End::Spent,
                other => other?,
            };
        }
        let (reached, exhausted) =
            (std::mem::take(&mut self.census.reached), end == End::Exhausted);
        Ok(Some(Survey { graph, reached, limit, exhausted, cut_within }))
    }
}
