//! Adds up one op's batches in the order they were made, so that results do not depend on timing.

use std::collections::BTreeMap;

use heapwright_heap::Instance;
use heapwright_report::{Reason, Tally};
use heapwright_shape::Span;

use crate::protocol::Reply;
use crate::specimens::Specimens;

/// An input on which an op failed, and what running it alone showed.
#[derive(Clone, Debug)]
pub struct Fault {
    pub size: u32,
    pub input: Instance,
    pub reply: Reply,
    /// That of its input's block.
    pub order: u64,
}

/// What keeps an op from holding.
#[derive(Clone, Debug)]
pub struct Obstacle {
    pub reason: Reason,
    pub message: String,
    pub span: Option<Span>,
}

/// What came of a batch.
#[derive(Debug, Default)]
pub struct Entry {
    pub size: u32,
    pub inputs: u64,
    pub runs: u64,
    /// It is the last of its size.
    pub closes: bool,
    pub fault: Option<Fault>,
    pub obstacle: Option<Obstacle>,
    /// The op goes no further.
    pub stops: bool,
    pub specimens: Specimens,
    /// Its calls take identity hash codes.
    pub hashes: bool,
}

#[derive(Debug, Default)]
pub struct Ledger {
    pub hashes: bool,
    pub sizes: Vec<Tally>,
    pub fault: Option<Fault>,
    pub obstacle: Option<Obstacle>,
    /// Those of the batches added so far, until the pool sends them on.
    pub specimens: Specimens,
    /// The inputs of the batches issued so far, each weighed by its size.
    pub weight: u64,
    /// Of the last size.
    inputs: u64,
    issued: u64,
    added: u64,
    early: BTreeMap<u64, Entry>,
    /// The first batch that is known to stop the op.
    last: Option<u64>,
}

impl Ledger {
    /// The number of the next batch, unless the op has stopped.
    pub fn issue(&mut self) -> Option<u64> {
        self.issued += 1;
        self.last.is_none().then_some(self.issued - 1)
    }

    pub fn wants(&self, batch: u64) -> bool {
        self.last.is_none_or(|last| batch <= last)
    }

    pub fn has_stopped(&self) -> bool {
        self.last.is_some()
    }

    pub fn enter(&mut self, batch: u64, entry: Entry) {
        if entry.stops && self.wants(batch) {
            self.last = Some(batch);
        }
        self.early.insert(batch, entry);
        while let Some(entry) = self.early.remove(&self.added).filter(|_| self.wants(self.added)) {
            self.added += 1;
            self.add(entry);
        }
    }

    fn add(&mut self, entry: Entry) {
        if self.sizes.last().is_none_or(|tally| tally.size != entry.size) {
            self.sizes.push(Tally { size: entry.size, count: 0u8.into(), complete: false });
            self.inputs = 0;
        }
        self.inputs += entry.inputs;
        if let Some(tally) = self.sizes.last_mut() {
            tally.count += entry.runs;
            tally.complete = entry.closes && !entry.stops;
        }
        self.specimens.absorb(entry.specimens);
        self.fault = entry.fault;
        self.hashes |= entry.hashes;
        self.obstacle = self.obstacle.take().or(entry.obstacle);
    }

    /// The last size, and what of it has passed: inputs, runs, whether that is all, and whether calls take hash codes.
    pub fn passed(&self) -> Option<(u32, Vec<u64>)> {
        let tally = self
            .sizes
            .last()
            .filter(|_| self.last.is_none() && self.obstacle.is_none() && self.inputs > 0)?;
        Some((
            tally.size,
            vec![
                self.inputs,
                (&tally.count).try_into().ok()?,
                tally.complete.into(),
                self.hashes.into(),
            ],
        ))
    }

    /// Closes the books. A fault that overtook a batch which was then cut short is still a fault.
    pub fn close(&mut self) {
        if self.fault.is_none() {
            let early = std::mem::take(&mut self.early).into_values();
            early.filter(|entry| entry.fault.is_some()).take(1).for_each(|entry| self.add(entry));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_order_of_arrival_changes_nothing() {
        let entry = |batch: u64| Entry {
            size: batch as u32 / 2,
            runs: 10 + batch,
            closes: batch % 2 == 1,
            stops: batch >= 2,
            ..Entry::default()
        };
        for order in [[0, 1, 2, 3], [3, 2, 1, 0], [2, 3, 0, 1], [1, 3, 0, 2]] {
            let mut ledger = Ledger::default();
            order.into_iter().for_each(|batch| ledger.enter(batch, entry(batch)));
            let sizes = [(0, 21u8, true), (1, 12, false)];
            assert_eq!(
                ledger.sizes,
                sizes.map(|(size, count, complete)| Tally { size, count: count.into(), complete })
            );
        }
    }
}
