//! Finds, for each instruction, whether anything after it can add to the size. Where nothing can,
//! the size that is left must be spent there, which saves trying every other amount.

use std::ops::BitOr;

use super::{Code, Instr, Owner};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Growth {
    /// An `own` in a recursive predicate.
    pub nodes: bool,
    /// A `size` statement.
    pub size: bool,
}

impl BitOr for Growth {
    type Output = Growth;

    fn bitor(self, other: Growth) -> Growth {
        Growth { nodes: self.nodes || other.nodes, size: self.size || other.size }
    }
}

pub fn analyse(code: &mut Code) {
    // What an instruction and those after it can add.
    let mut from = vec![Growth::default(); code.instrs.len()];
    code.later = from.clone();
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for (at, instr) in code.instrs.iter().enumerate().rev() {
            code.later[at] = match *instr {
                Instr::Return(_) | Instr::Finish => Growth::default(),
                Instr::Jump(target) => from[target as usize],
                Instr::Branch { target, .. }
                | Instr::Compare { target, .. }
                | Instr::Breach { target, .. }
                | Instr::Repeat { target, .. } => from[target as usize] | from[at + 1],
                _ => from[at + 1],
            };
            let own = match *instr {
                Instr::Own { owner: Owner::RecursivePred, .. } | Instr::Validate { .. } => {
                    Growth { nodes: true, size: false }
                }
                Instr::Size(_) => Growth { nodes: false, size: true },
                Instr::Call { pred, .. } => from[code.functions[pred].entry as usize],
                _ => Growth::default(),
            };
            changed |= from[at] != own | code.later[at];
            from[at] = own | code.later[at];
        }
    }
    code.explicit_size = code.functions.last().is_some_and(|root| from[root.entry as usize].size);
}
