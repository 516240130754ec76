//! Swaps of two objects that leave all that is decided as it is.

use heapwright_ocl::ObjectId;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::space::{CellId, Space};

type Swap = (ObjectId, ObjectId);

pub struct Symmetry<'a> {
    space: &'a Space<'a>,
    /// For each object, the cells that speak of it.
    cells_of: Vec<Vec<CellId>>,
    /// For each swap, the cells that it trades.
    trades: FxHashMap<Swap, Vec<(CellId, CellId)>>,
}

fn image(space: &Space, cell: CellId, (a, b): Swap) -> CellId {
    let (label, objects) = &space.keys[cell as usize];
    if !objects.contains(&a) && !objects.contains(&b) {
        return cell;
    }
    let swapped = objects.iter().map(|&object| {
        if object == a {
            b
        } else if object == b {
            a
        } else {
            object
        }
    });
    space.cells[&(*label, swapped.collect())]
}

impl<'a> Symmetry<'a> {
    pub fn new(space: &'a Space<'a>) -> Self {
        Symmetry { space, cells_of: Vec::new(), trades: FxHashMap::default() }
    }

    fn is_idle(&mut self, swap: Swap) -> bool {
        let space = self.space;
        if self.cells_of.is_empty() {
            self.cells_of = vec![Vec::new(); space.roster.classes.len()];
            for ((_, objects), cell) in space.keys.iter().zip(0..) {
                objects.iter().for_each(|&object| self.cells_of[object as usize].push(cell));
            }
        }
        let trade = |&cell: &CellId| (cell, image(space, cell, swap));
        let trades = self
            .trades
            .entry(swap)
            .or_insert_with(|| self.cells_of[swap.0 as usize].iter().map(trade).collect());
        trades.iter().all(|&(a, b)| space.value(a) == space.value(b))
    }

    /// An undecided cell and those that such swaps make of it, each with what they make of `reason`.
    pub fn orbit(&mut self, cell: CellId, reason: Vec<CellId>) -> Vec<(CellId, Vec<CellId>)> {
        let space = self.space;
        let (mut orbit, mut seen, mut done) =
            (vec![(cell, reason)], FxHashSet::from_iter([cell]), 0);
        let mut idle = FxHashMap::default();
        while let Some(&(cell, _)) = orbit.get(done) {
            for &a in &space.keys[cell as usize].1 {
                for b in space.roster.ranges[space.roster.classes[a as usize]]
                    .clone()
                    .filter(|&b| b != a)
                {
                    let swap = (a.min(b), a.max(b));
                    if *idle.entry(swap).or_insert_with(|| self.is_idle(swap))
                        && seen.insert(image(space, cell, swap))
                    {
                        let reason =
                            orbit[done].1.iter().map(|&cause| image(space, cause, swap)).collect();
                        orbit.push((image(space, cell, swap), reason));
                    }
                }
            }
            done += 1;
        }
        orbit
    }
}
