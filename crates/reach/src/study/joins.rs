//! Finds the branches whose ways are better merged than taken one at a time.

use std::collections::BTreeSet;

use heapwright_machine::Liveness;
use heapwright_machine::ir::{Block, Exit, Function, Instr};
use heapwright_symbolic::Join;

use super::flow::Flow;

/// Summed over the ways.
const MOST_BLOCKS: usize = 48;

pub fn find(function: &Function, flow: &Flow) -> Vec<Option<Join>> {
    let (blocks, live) = (&function.blocks, Liveness::of(&function.blocks).on_entry);
    let join = |(at, block): (usize, &Block)| {
        let end = flow.join[at].filter(|_| matches!(block.exit.0, Exit::Branch { .. }))?;
        // The value of `a && b` is only made to be branched on, and is the simpler for forking.
        let is_copy = |instr: &Instr| matches!(instr, Instr::Move { .. });
        let goes_on = matches!(blocks[end].exit.0, Exit::Branch { .. })
            && blocks[end].steps.iter().all(|it| is_copy(&it.0));
        let test = block.steps.last().filter(|step| matches!(step.0, Instr::Compare { .. }));
        let mut assigned = BTreeSet::from_iter(test.into_iter().flat_map(|step| step.0.writes()));
        let mut pending = flow.successors[at].clone();
        for _ in 0..if goes_on { 0 } else { MOST_BLOCKS } {
            match pending.pop() {
                None => {
                    let assigned =
                        assigned.into_iter().map(|reg| (reg, live[end].contains(&reg))).collect();
                    return Some(Join { block: end as u32, assigned });
                }
                Some(next) if next == end => {}
                Some(next) if flow.is_head(next) || !is_plain(&blocks[next]) => return None,
                Some(next) => {
                    assigned.extend(blocks[next].steps.iter().flat_map(|step| step.0.writes()));
                    pending.extend(&flow.successors[next]);
                }
            }
        }
        None
    };
    blocks.iter().enumerate().map(join).collect()
}

fn is_plain(block: &Block) -> bool {
    use Instr::*;
    matches!(block.exit.0, Exit::Jump(_) | Exit::Branch { .. })
        && block.steps.iter().all(|(instr, _)| {
            matches!(
                instr,
                Move { .. }
                    | Arith { .. }
                    | Compare { .. }
                    | Narrow { .. }
                    | Offset { .. }
                    | Load { .. }
                    | Store { .. }
            )
        })
}
