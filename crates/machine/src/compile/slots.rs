//! Gives registers their slots, while a block is read from its end to its start.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::liveness::Liveness;
use crate::code::Slot;
use crate::ir::{Block, Reg};

/// A call's slots and its callee's arguments must fit in one window of the stack.
pub const MAX_SLOTS: usize = 1 << 15;
/// Only so many are tried for sharing, or a huge function would take quadratic time.
const MAX_SHARED: usize = 64;

#[derive(Default)]
pub struct Slots {
    /// Parameters, and registers that are live between blocks. Two share a slot only if no block
    /// has to do with both.
    lasting: FxHashMap<Reg, Slot>,
    /// The registers that will still be read, each with its slot and the bits that matter.
    live: FxHashMap<Reg, (Slot, u64)>,
    free: Vec<Slot>,
    pub count: usize,
}

impl Slots {
    pub fn new(params: u32, blocks: &[Block], liveness: &Liveness) -> Slots {
        let mut homes = BTreeMap::from_iter((0..params).map(|reg| (reg, vec![0])));
        for (index, live) in liveness.on_entry.iter().enumerate() {
            live.iter().for_each(|&reg| homes.entry(reg).or_default().push(index));
        }
        for (index, block) in blocks.iter().enumerate() {
            for reg in block.steps.iter().flat_map(|(instr, _)| instr.writes()) {
                homes.entry(reg).and_modify(|home| home.push(index));
            }
        }
        // The parameters come first and meet in the first block, so each gets its own number.
        let (mut slots, mut used) = (Slots::default(), vec![FxHashSet::default(); blocks.len()]);
        for (reg, home) in homes {
            let is_free = |slot: &Slot| home.iter().all(|&block| !used[block].contains(slot));
            let shared = (0..slots.count.min(MAX_SHARED) as Slot).find(is_free);
            let slot = shared.unwrap_or_else(|| slots.take());
            home.iter().for_each(|&block| _ = used[block].insert(slot));
            slots.lasting.insert(reg, slot);
        }
        slots
    }

    pub fn begin_block(&mut self, live_on_exit: &[Reg]) {
        self.live.clear();
        for &reg in live_on_exit {
            self.read(reg, u64::MAX);
        }
    }

    /// The bits of a register that what follows depends on, if it reads the register at all.
    pub fn demand(&self, reg: Reg) -> Option<u64> {
        self.live.get(&reg).map(|&(_, demand)| demand)
    }

    pub fn read(&mut self, reg: Reg, demand: u64) -> Slot {
        let (slot, before) = self.live.remove(&reg).unwrap_or_else(|| (self.slot(reg), 0));
        self.live.insert(reg, (slot, before | demand));
        slot
    }

    /// Comes before the `read`s of the same instruction, which may then share the slot.
    pub fn write(&mut self, reg: Reg) -> Slot {
        let slot = self.live.remove(&reg).map_or_else(|| self.slot(reg), |(slot, _)| slot);
        if !self.lasting.contains_key(&reg) {
            self.release(slot);
        }
        slot
    }

    fn slot(&mut self, reg: Reg) -> Slot {
        self.lasting.get(&reg).copied().unwrap_or_else(|| self.take())
    }

    pub fn take(&mut self) -> Slot {
        self.free.pop().unwrap_or_else(|| {
            self.count += 1;
            (self.count - 1) as Slot
        })
    }

    pub fn release(&mut self, slot: Slot) {
        self.free.push(slot);
    }
}
