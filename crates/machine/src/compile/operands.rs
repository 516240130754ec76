//! What each instruction reads, writes and leads to.

use crate::ir::{Block, BlockId, Exit, Instr, Operand, Reg};

impl Operand {
    pub fn reg(self) -> Option<Reg> {
        if let Operand::Reg(reg) = self { Some(reg) } else { None }
    }
}

impl Instr {
    pub fn inputs_mut(&mut self) -> Vec<&mut Operand> {
        match self {
            Instr::Move { from, .. } | Instr::Narrow { from, .. } => vec![from],
            Instr::Arith { left, right, .. }
            | Instr::Compare { left, right, .. }
            | Instr::Float { left, right, .. } => vec![left, right],
            Instr::Offset { base, index, .. } => vec![base, index],
            Instr::Load { address, .. }
            | Instr::Free { address }
            | Instr::Describe { address, .. }
            | Instr::SizeOf { address, .. } => vec![address],
            Instr::Store { address, from, .. } => vec![address, from],
            Instr::Allocate { size, .. } | Instr::New { size, .. } => vec![size],
            Instr::Lookup { address, selector, .. } => vec![address, selector],
            Instr::Native { args, .. } => args.iter_mut().collect(),
            Instr::Once { flag, .. } => vec![flag],
            Instr::Pass(_) => Vec::new(),
            Instr::Copy { destination, source, size } => vec![destination, source, size],
            Instr::Fill { destination, byte, size } => vec![destination, byte, size],
            Instr::Call { callee, args, .. } => [callee].into_iter().chain(args).collect(),
        }
    }

    pub(super) fn outputs_mut(&mut self) -> &mut [Reg] {
        match self {
            Instr::Move { to, .. }
            | Instr::Arith { to, .. }
            | Instr::Compare { to, .. }
            | Instr::Narrow { to, .. }
            | Instr::Float { to, .. }
            | Instr::Offset { to, .. }
            | Instr::Load { to, .. }
            | Instr::Allocate { to, .. }
            | Instr::New { to, .. }
            | Instr::Describe { to, .. }
            | Instr::Lookup { to, .. }
            | Instr::Native { to, .. }
            | Instr::SizeOf { to, .. } => std::slice::from_mut(to),
            Instr::Call { results, .. } => results,
            Instr::Once { .. }
            | Instr::Pass(_)
            | Instr::Store { .. }
            | Instr::Free { .. }
            | Instr::Copy { .. }
            | Instr::Fill { .. } => &mut [],
        }
    }

    pub fn reads(&self) -> Vec<Reg> {
        self.clone().inputs_mut().into_iter().filter_map(|input| input.reg()).collect()
    }

    pub fn writes(&self) -> Vec<Reg> {
        self.clone().outputs_mut().to_vec()
    }

    /// Whether it can be left out when nothing reads its result.
    pub(super) fn is_pure(&self) -> bool {
        match self {
            Instr::Arith { op, .. } => !op.may_fault(),
            Instr::Move { .. }
            | Instr::Compare { .. }
            | Instr::Narrow { .. }
            | Instr::Float { .. }
            | Instr::Offset { .. } => true,
            _ => false,
        }
    }
}

impl Exit {
    pub(crate) fn inputs_mut(&mut self) -> &mut [Operand] {
        match self {
            Exit::Branch { condition: on, .. } | Exit::Switch { on, .. } | Exit::Throw(on) => {
                std::slice::from_mut(on)
            }
            Exit::Return(results) => results,
            Exit::Jump(_) | Exit::Raise(_) | Exit::Abort(_) | Exit::NotModelled(_) => &mut [],
        }
    }

    pub(super) fn targets_mut(&mut self) -> Vec<&mut BlockId> {
        match self {
            Exit::Jump(target) => vec![target],
            Exit::Branch { then, otherwise, .. } => vec![then, otherwise],
            Exit::Switch { cases, otherwise, .. } => {
                cases.iter_mut().map(|(_, target)| target).chain([otherwise]).collect()
            }
            Exit::Return(_)
            | Exit::Throw(_)
            | Exit::Raise(_)
            | Exit::Abort(_)
            | Exit::NotModelled(_) => Vec::new(),
        }
    }

    pub fn reads(&self) -> Vec<Reg> {
        self.clone().inputs_mut().iter().filter_map(|input| input.reg()).collect()
    }

    pub fn targets(&self) -> Vec<usize> {
        self.clone().targets_mut().into_iter().map(|target| *target as usize).collect()
    }
}

impl Block {
    pub fn inputs_mut(&mut self) -> impl Iterator<Item = &mut Operand> {
        let steps = self.steps.iter_mut().flat_map(|(instr, _)| instr.inputs_mut());
        steps.chain(self.exit.0.inputs_mut())
    }
}
