//! Which registers may still be read at the edges of each block.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::{Block, Reg};

pub struct Liveness {
    pub on_entry: Vec<Vec<Reg>>,
    pub on_exit: Vec<Vec<Reg>>,
}

impl Liveness {
    /// Follows each register backward from the blocks that read it.
    pub fn of(blocks: &[Block]) -> Liveness {
        let mut predecessors = vec![Vec::new(); blocks.len()];
        let mut readers = FxHashMap::<Reg, Vec<usize>>::default();
        let mut written = vec![FxHashSet::default(); blocks.len()];
        for (index, block) in blocks.iter().enumerate() {
            block.exit.0.targets().into_iter().for_each(|target| predecessors[target].push(index));
            let steps = block.steps.iter().map(|(instr, _)| (instr.reads(), instr.writes()));
            for (reads, writes) in steps.chain([(block.exit.0.reads(), Vec::new())]) {
                for reg in reads.into_iter().filter(|reg| !written[index].contains(reg)) {
                    readers.entry(reg).or_default().push(index);
                }
                written[index].extend(writes);
            }
        }
        let none = vec![Vec::new(); blocks.len()];
        let mut live = Liveness { on_entry: none.clone(), on_exit: none };
        for (reg, mut pending) in readers {
            let add = |set: &mut Vec<Reg>| (set.last() != Some(&reg)).then(|| set.push(reg));
            while let Some(block) = pending.pop() {
                if add(&mut live.on_entry[block]).is_none() {
                    continue;
                }
                for &before in &predecessors[block] {
                    add(&mut live.on_exit[before]);
                    if !written[before].contains(&reg) {
                        pending.push(before);
                    }
                }
            }
        }
        live
    }
}
