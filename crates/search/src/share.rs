//! Divides the instances of a space among shards, so that none has to make the others'.
//!
//! With tables, a shard is a range of ranks. Otherwise the tree of choices is cut at a depth that
//! has many subtrees. Every shard meets those in the same order, and enters the ones dealt to it.
//! Depth is in bits, so that wide choices in one part of the tree do not leave another part uncut.

use std::ops::ControlFlow;

use heapwright_heap::{Instance, Shard};
use num_bigint::BigUint;

use crate::block::Block;
use crate::cursor::Cursor;
use crate::error::Error;
use crate::space::{Space, into_error};
use crate::walk::{Abort, Machine, Step, require};

/// Subtrees differ widely in size, so it takes this many for each shard to even them out.
const SUBTREES: u64 = 4096;
const MOST_SUBTREES: u64 = 1 << 20;

/// How many subtrees the cut should have.
pub(crate) fn subtrees_for(shard: Shard) -> u64 {
    (SUBTREES * u64::from(shard.count)).min(MOST_SUBTREES)
}

pub struct Cut {
    depth: usize,
    /// Without one, no subtree is entered, and the walk ends when it has met `enough`.
    shard: Option<Shard>,
    met: u64,
    enough: u64,
}

impl Cut {
    /// For a choice that leads from one depth to another.
    pub(crate) fn pass(&mut self, above: usize, below: usize) -> Step {
        let crosses = above < self.depth && self.depth <= below;
        self.met += u64::from(crosses);
        match self.shard {
            None if self.met >= self.enough => Err(Abort::Spent.into()),
            shard => require(!crosses || shard.is_some_and(|shard| shard.owns(self.met - 1))),
        }
    }
}

/// Part `seat` of `seats` equal ones of a number of ranks.
fn ranks(count: &BigUint, seat: u64, seats: u32) -> (BigUint, BigUint) {
    (count * seat / seats, count * (seat + 1) / seats)
}

impl Space<'_> {
    /// The blocks of one shard, in the order that they have in the whole.
    pub fn blocks_of(
        &mut self,
        shard: Shard,
        each: &mut dyn FnMut(Block) -> ControlFlow<()>,
    ) -> Result<(), Error> {
        if shard.count == 1 {
            return self.blocks(each);
        } else if let Some(count) = self.known_count() {
            let ((first, end), mut passed) =
                (ranks(count, shard.index.into(), shard.count), BigUint::ZERO);
            return self.blocks(&mut |block| {
                let start = passed.clone();
                passed += block.count();
                let within = |rank: &BigUint| rank.max(&start) - &start;
                block
                    .part(&within(&first), &within(&end))
                    .map_or(ControlFlow::Continue(()), &mut *each)?;
                if passed < end { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
            });
        } else if let Some(bare) = &self.bare {
            return bare.share(&self.env, shard, |instance, order| {
                each(Block { order, ..instance.clone().into() })
            });
        }
        let (mut machine, depth, mut round) =
            (Machine::root(&self.env), self.depth_of_cut(shard)?, 0);
        machine.cut = Some(Cut { depth, shard: Some(shard), met: 0, enough: 0 });
        self.walk_blocks(&mut machine, &mut |block, machine| {
            // Places count subtrees in their high half, and in the low the blocks above the cut.
            let met = machine.cut.as_ref().map_or(0, |cut| cut.met) << 32;
            if machine.depth >= depth {
                return each(Block { order: met, ..block });
            }
            // Every shard meets this one, and takes a part of it.
            let (count, seat) = (block.count(), shard.seat(round / u64::from(shard.count)));
            let seat = (seat + round) % u64::from(shard.count);
            let (first, end) = ranks(&count, seat, shard.count);
            round += 1;
            let order = met + (round * u64::from(shard.count) + seat).min(u32::MAX.into());
            block
                .part(&first, &end)
                .map_or(ControlFlow::Continue(()), |block| each(Block { order, ..block }))
        })
    }

    /// The least depth with enough subtrees, or one below all the tree.
    fn depth_of_cut(&self, shard: Shard) -> Result<usize, Error> {
        let (mut depth, enough) = (1, subtrees_for(shard));
        loop {
            let mut machine = Machine::root(&self.env);
            machine.cut = Some(Cut { depth, shard: None, met: 0, enough });
            let mut step = || machine.next(None);
            match std::iter::repeat_with(&mut step).find(|more| !matches!(more, Ok(true))) {
                Some(Err(Abort::Spent)) => return Ok(depth),
                Some(Err(abort)) => return Err(into_error(abort)),
                _ if machine.cut.is_some_and(|cut| cut.met == 0) => return Ok(depth),
                _ => depth += 1 + depth / 8,
            }
        }
    }

    pub fn count_of(&mut self, shard: Shard, jobs: usize) -> Result<BigUint, Error> {
        if shard.count == 1 {
            return self.count_with(jobs);
        } else if let Some(count) = self.known_count() {
            let (first, end) = ranks(count, shard.index.into(), shard.count);
            return Ok(end - first);
        }
        let mut count = BigUint::ZERO;
        self.blocks_of(shard, &mut |block| {
            count += block.count();
            ControlFlow::Continue(())
        })?;
        Ok(count)
    }

    /// Builds each instance of a shard but the first `skip`, which is lowered by those that were left out.
    pub fn instances_of(
        &mut self,
        shard: Shard,
        skip: &mut u64,
        mut each: impl FnMut(&Instance) -> ControlFlow<()>,
    ) -> Result<(), Error> {
        if shard.count == 1 && *skip == 0 {
            return self.instances(each);
        }
        let (budget, mut halted) = (self.env.budget.clone(), Ok(()));
        self.blocks_of(shard, &mut |block| {
            let (count, first) = (block.reachable_count(), block.reachable_count().min(*skip));
            *skip -= first;
            let Some(mut cursor) = (first < count).then(|| Cursor::new(&block, first.into()))
            else {
                return ControlFlow::Continue(());
            };
            for left in (0..count - first).rev() {
                each(cursor.instance())?;
                halted = if left % (1 << 12) == 0 { budget.check() } else { Ok(()) };
                if halted.is_err() {
                    return ControlFlow::Break(());
                } else if left > 0 {
                    cursor.advance();
                }
            }
            ControlFlow::Continue(())
        })?;
        halted.map_err(Error::Halted)
    }

    /// Of the whole space, for a shard whose own part is empty.
    pub fn is_empty(&mut self) -> Result<bool, Error> {
        let mut is_empty = true;
        self.blocks(&mut |block| {
            is_empty = block.reachable_count() == 0;
            if is_empty { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        })?;
        Ok(is_empty)
    }
}
