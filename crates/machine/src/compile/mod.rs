//! From a function of the IR to the code that the interpreter runs.

mod facts;
mod fusion;
pub mod liveness;
mod operands;
mod select;
mod simplify;
mod slots;

use crate::code::{Code, Op, Pc, Rare, Site};
use crate::ir::{BlockId, Function, FunctionId};
use crate::program::Program;
use liveness::Liveness;
use slots::{MAX_SLOTS, Slots};

/// The function must have a body.
pub fn compile(program: &Program, id: FunctionId, function: &Function) -> Code {
    let mut blocks = function.blocks.clone();
    for input in blocks.iter_mut().flat_map(|block| block.inputs_mut()) {
        *input = program.resolve(*input);
    }
    simplify::simplify(&mut blocks, function.params);

    let liveness = Liveness::of(&blocks);
    let mut slots = Slots::new(function.params, &blocks, &liveness);
    // A slot still holds what an earlier call left there.
    let unassigned = liveness.on_entry[0].iter().filter(|&&reg| reg >= function.params);
    let mut ops: Vec<(Op, Site)> =
        unassigned.map(|&reg| (Op::Unset { to: slots.read(reg, 0) }, Site::default())).collect();
    let mut starts = Vec::new();
    for (index, block) in blocks.iter().enumerate() {
        starts.push(ops.len() as Pc);
        slots.begin_block(&liveness.on_exit[index]);
        ops.extend(select::select(program, &mut slots, block, index as BlockId + 1));
    }
    for target in ops.iter_mut().flat_map(|(op, _)| op.targets()) {
        *target = starts[*target as usize];
    }
    if slots.count > MAX_SLOTS {
        let what = format!("`{}`, which has over {MAX_SLOTS} variables", function.name.text);
        let ops = vec![Op::Rare(Rare::NotModelled(what).into())];
        return Code { function: id, ops, sites: vec![Site::default()], ..Code::default() };
    }
    let (ops, sites) = ops.into_iter().unzip();
    let (params, scopes) = (function.params as usize, function.scopes.clone());
    Code { function: id, params, slots: slots.count, ops, sites, scopes }
}
