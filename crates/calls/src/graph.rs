//! The states that a search has found. Isomorphic ones are one node, which keeps the call that first
//! reached it, and so a shortest sequence.

use std::sync::Arc;

use heapwright_machine::State;
use indexmap::map::Entry;

use crate::Map;
use crate::error::Error;
use crate::expand::{Batch, Event, Found, Haul, Sight};
use crate::explore::{Fate, Observer};
use crate::world::Mishap;

/// An op that has only ever outgrown the limit on size, this often, is no longer tried at the limit.
const PATIENCE: u32 = 1 << 12;
/// The most calls in one thread's share of a batch.
const BATCH: u64 = 1 << 12;
/// A node's share of a table that has just grown, with what the allocator adds.
const OVERHEAD: u64 = 2 * size_of::<(u64, State, Edge, usize)>() as u64;

/// One call from a node, by its places in orders that are the same every time.
#[derive(Clone, Debug, Default)]
pub struct Edge {
    pub from: u32,
    pub op: u32,
    pub choice: u32,
    pub holding: u32,
    pub decisions: Box<[u32]>,
    /// The calls in the sequence that it ends.
    pub length: u32,
    /// The state that it leads to is as large as the search allows.
    pub full: bool,
}

#[derive(Default)]
pub struct Graph {
    /// Threads share them while a batch runs.
    pub nodes: Arc<Map<State, Edge>>,
    /// The nodes before this one have had their calls made.
    pub expanded: usize,
    bytes: u64,
    /// A long one counts as many.
    pub calls: u64,
    /// Some state was left out for its size.
    pub cut: bool,
    /// For each op, the first call that crashed, and the first that could not be followed.
    pub mishaps: Vec<(Edge, Mishap)>,
    /// For each op, how often it led from a full state to a cut one, while it led to no other.
    pub outgrown: Vec<Option<u32>>,
    /// For each op that was called, whether it refused every call.
    pub is_refused: Vec<Option<bool>>,
}

impl Graph {
    /// The calls that lead to a node.
    pub fn path(&self, node: usize) -> Vec<Edge> {
        if node == 0 { Vec::new() } else { self.path_through(&self.nodes[node]) }
    }

    pub fn path_through(&self, last: &Edge) -> Vec<Edge> {
        let earlier = |edge: &&Edge| (edge.from > 0).then(|| &self.nodes[edge.from as usize]);
        let mut path: Vec<Edge> = std::iter::successors(Some(last), earlier).cloned().collect();
        path.reverse();
        path
    }

    pub fn bytes(&self) -> u64 {
        self.bytes
    }

    pub fn states(&self) -> usize {
        self.nodes.len()
    }

    fn is_outgrown(&self, op: usize) -> bool {
        self.outgrown[op].is_some_and(|count| count >= PATIENCE)
    }

    /// Work done past the end of a search is wasted, so a batch is a small share of that so far.
    pub fn batch(&self, length: u32, most_calls: u64, jobs: usize) -> Batch {
        let outgrown = (0..self.outgrown.len()).map(|op| self.is_outgrown(op)).collect();
        let calls = (self.calls / 8).min(BATCH * jobs as u64).min(most_calls - self.calls);
        Batch::new(self.nodes.clone(), self.expanded, length, calls, outgrown)
    }

    /// Takes in the calls from the next node. `arrivals` says, of each state of the haul, whether it
    /// has been kept or cut. False if the observer has seen enough.
    pub fn enter<'a, O: Observer<'a>>(
        &mut self,
        haul: &mut Haul<Sight<O::Lookout>>,
        arrivals: &mut [Option<bool>],
        observer: &mut O,
    ) -> Result<bool, Error> {
        let (full, mut is_skipped) = (self.nodes[self.expanded].full, false);
        let mut edge = Edge::default();
        for event in haul.expansions.pop_front().unwrap_or_default() {
            let (holding, target) = match event {
                Event::Op(op) => {
                    is_skipped = full && self.is_outgrown(op);
                    continue;
                }
                _ if is_skipped => continue,
                Event::Failed(error) => return Err(*error),
                Event::Barred => {
                    observer.barred();
                    continue;
                }
                Event::Call { edge: made, size, effort, is_refused, ending } => {
                    (edge, self.calls) = (made, self.calls + effort);
                    *self.is_refused[edge.op as usize].get_or_insert(true) &= is_refused;
                    match ending {
                        Ok(is_accepted) => observer.call(&edge, size, is_accepted),
                        Err(mishap) => self.note(edge.clone(), *mishap),
                    }
                    continue;
                }
                Event::Arrival { holding, state } => (holding, state),
            };
            let fate = match target.map(|at| (at, arrivals[at])) {
                None | Some((_, Some(true))) => None,
                Some((_, Some(false))) => Some(Fate::Cut),
                Some((at, None)) => {
                    let edge = Edge { holding, ..edge.clone() };
                    let fate = self.arrive(haul.states[at].take(), edge, observer)?;
                    arrivals[at] = Some(fate != Some(Fate::Cut));
                    fate
                }
            };
            if full {
                let outgrown = &mut self.outgrown[edge.op as usize];
                *outgrown = outgrown.filter(|_| fate == Some(Fate::Cut)).map(|count| count + 1);
            }
            self.cut |= fate == Some(Fate::Cut);
            if fate == Some(Fate::Last) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Nothing if another thread's copy of the state came first.
    fn arrive<'a, O: Observer<'a>>(
        &mut self,
        found: Option<Found<Sight<O::Lookout>>>,
        edge: Edge,
        observer: &mut O,
    ) -> Result<Option<Fate>, Error> {
        let Some((state, sight)) = found else { return Ok(None) };
        let bytes = state.bytes() as u64 + OVERHEAD;
        let Entry::Vacant(entry) = Arc::make_mut(&mut self.nodes).entry(state) else {
            return Ok(None);
        };
        let fate = observer.state(sight?, entry.index(), edge.length);
        if fate != Fate::Cut {
            self.bytes += bytes;
            entry.insert(Edge { full: fate == Fate::Full, ..edge });
        }
        Ok(Some(fate))
    }

    fn note(&mut self, edge: Edge, mishap: Mishap) {
        let sort = |mishap: &Mishap| match mishap {
            Mishap::Crash { quiet, .. } => Some(*quiet),
            Mishap::NotModelled(_) => None,
        };
        let is_alike =
            |(old, known): &(Edge, Mishap)| old.op == edge.op && sort(known) == sort(&mishap);
        if !self.mishaps.iter().any(is_alike) {
            self.mishaps.push((edge, mishap));
        }
    }
}
