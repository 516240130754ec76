//! What is known of registers at one point of a block: the instruction that each still equals.

use rustc_hash::FxHashMap;

use crate::ir::{Instr, Operand, Reg};

#[derive(Default)]
pub struct Facts {
    definitions: FxHashMap<Reg, Instr>,
    /// For each register, those whose definitions may read it.
    dependants: FxHashMap<Reg, Vec<Reg>>,
}

impl Facts {
    /// An instruction that would give this operand's value if it ran now.
    pub fn definition(&self, operand: Operand) -> Option<&Instr> {
        self.definitions.get(&operand.reg()?)
    }

    /// Moves past an instruction.
    pub fn pass(&mut self, instr: &Instr) {
        let (reads, writes) = (instr.reads(), instr.writes());
        for reg in &writes {
            self.definitions.remove(reg);
            for dependant in self.dependants.remove(reg).unwrap_or_default() {
                self.definitions.remove(&dependant);
            }
        }
        if let [to] = writes[..]
            && instr.is_pure()
            && !reads.contains(&to)
        {
            reads.into_iter().for_each(|reg| self.dependants.entry(reg).or_default().push(to));
            self.definitions.insert(to, instr.clone());
        }
    }
}
