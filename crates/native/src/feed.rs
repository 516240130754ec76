//! Cuts the inputs of an op into batches. Where the cuts fall depends on the inputs alone.

use std::ops::ControlFlow;
use std::sync::Mutex;
use std::sync::mpsc::SyncSender;

use heapwright_heap::Budget;
use heapwright_report::Journal;
use heapwright_search::Block;

use crate::ledger::{Entry, Ledger, Obstacle};
use crate::pool::lock;
use crate::specimens::Specimens;

/// Batches start small, so that a small run is shared out, and grow until a fork costs nothing.
const FIRST_CASES: u64 = 1 << 10;
const MOST_OBJECTS: u64 = 1 << 21;
/// Inputs that the search made one by one are held whole, and take memory.
const MOST_HELD_OBJECTS: u64 = 1 << 16;

/// Some consecutive instances of a block.
pub struct Slice {
    pub block: Block,
    pub first: u64,
    pub count: u64,
}

pub struct Batch {
    /// Which of the pool's ops.
    pub lane: usize,
    pub number: u64,
    pub size: u32,
    pub slices: Vec<Slice>,
    pub closes: bool,
    /// The ledger's, with this batch.
    pub weight: u64,
}

pub struct Feed<'a> {
    pub(crate) sender: SyncSender<Batch>,
    pub(crate) ledgers: &'a [Mutex<Ledger>],
    pub budget: &'a Budget,
    pub(crate) journal: Option<&'a Journal>,
}

/// Under what a journal has one size of one op.
pub(crate) fn key(lane: usize, size: u32) -> String {
    format!("op {lane}, size {size}")
}

impl Feed<'_> {
    pub fn is_open(&self, lane: usize) -> bool {
        !lock(&self.ledgers[lane]).has_stopped() && self.budget.check().is_ok()
    }

    /// Starts on the inputs of one size. Those that passed in an earlier run are entered, and left out.
    pub fn level(&self, lane: usize, size: u32) -> Level<'_> {
        let mut level = Level {
            feed: self,
            lane,
            size,
            slices: Vec::new(),
            room: FIRST_CASES,
            inputs: 0,
            skip: 0,
            is_done: false,
        };
        let mut ledger = lock(&self.ledgers[lane]);
        if let Some(&[inputs, runs, is_done, hashes]) =
            self.journal.and_then(|journal| journal.recall(&key(lane, size)))
            && let Some(number) = ledger.issue()
        {
            (level.inputs, level.skip, level.is_done) = (inputs, inputs, is_done == 1);
            let specimens = Specimens { thinned: true, ..Specimens::default() };
            ledger.enter(
                number,
                Entry { size, inputs, runs, specimens, hashes: hashes == 1, ..Entry::default() },
            );
        }
        level
    }

    /// Ends an op, once the batches before have run.
    pub fn stop(&self, lane: usize, size: u32, obstacle: Obstacle) {
        let mut ledger = lock(&self.ledgers[lane]);
        if let Some(number) = ledger.issue() {
            ledger.enter(
                number,
                Entry { size, obstacle: Some(obstacle), stops: true, ..Entry::default() },
            );
        }
    }
}

pub struct Level<'a> {
    feed: &'a Feed<'a>,
    lane: usize,
    size: u32,
    slices: Vec<Slice>,
    room: u64,
    pub inputs: u64,
    skip: u64,
    /// An earlier run has been through them all.
    pub is_done: bool,
}

impl Level<'_> {
    /// Breaks when the op has stopped, or the budget has run out.
    pub fn push(&mut self, block: Block) -> ControlFlow<()> {
        let end = block.reachable_count();
        let mut first = end.min(self.skip);
        self.skip -= first;
        if first == end {
            return if self.feed.budget.check().is_ok() {
                ControlFlow::Continue(())
            } else {
                ControlFlow::Break(())
            };
        }
        while end - first > self.room {
            self.slices.push(Slice { block: block.clone(), first, count: self.room });
            (first, self.inputs) = (first + self.room, self.inputs + self.room);
            self.send(false)?;
        }
        let count = end - first;
        self.slices.push(Slice { block, first, count });
        (self.room, self.inputs) = (self.room - count, self.inputs + count);
        if self.room == 0 || self.slices.len() as u64 * u64::from(self.size + 8) > MOST_HELD_OBJECTS
        {
            self.send(false)?;
        }
        ControlFlow::Continue(())
    }

    /// Sends what is left. `complete` says that the size has no more inputs.
    pub fn finish(mut self, complete: bool) {
        let _ = self.send(complete);
    }

    fn send(&mut self, closes: bool) -> ControlFlow<()> {
        let (lane, size, slices) = (self.lane, self.size, std::mem::take(&mut self.slices));
        self.room = (self.inputs / 2).max(FIRST_CASES).min(MOST_OBJECTS / u64::from(size + 8));
        let inputs: u64 = slices.iter().map(|slice| slice.count).sum();
        let (number, weight) = {
            let mut ledger = lock(&self.feed.ledgers[lane]);
            ledger.weight += inputs * u64::from(size + 8);
            (ledger.issue(), ledger.weight)
        };
        let sent = number.is_some_and(|number| {
            self.feed.sender.send(Batch { lane, number, size, slices, closes, weight }).is_ok()
        });
        if sent && self.feed.budget.check().is_ok() {
            ControlFlow::Continue(())
        } else {
            ControlFlow::Break(())
        }
    }
}
