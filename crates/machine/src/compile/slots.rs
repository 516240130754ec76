//! Gives registers their slots, while a block is read from its end to its start.

use rustc_hash::FxHashMap;

use super::liveness::Liveness;
use crate::code::Slot;
use crate::ir::Reg;

/// A call's slots and its callee's arguments must fit in one window of the stack.
pub const MAX_SLOTS: usize = 1 << 15;

#[derive(Default)]
pub struct Slots {
    /// Parameters, and registers that are live between blocks, each have a slot to themselves.
    lasting: FxHashMap<Reg, Slot>,
    /// The registers that will still be read, each with its slot and the bits that matter.
    live: FxHashMap<Reg, (Slot, u64)>,
    free: Vec<Slot>,
    pub count: usize,
}

impl Slots {
    pub fn new(params: u32, liveness: &Liveness) -> Slots {
        let mut slots = Slots::default();
        for reg in (0..params).chain(liveness.on_entry.iter().flatten().copied()) {
            if !slots.lasting.contains_key(&reg) {
                let slot = slots.take();
                slots.lasting.insert(reg, slot);
            }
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
