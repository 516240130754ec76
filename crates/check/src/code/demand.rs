//! Leaves out what no check depends on. A predicate that returns its nodes for the sake of an op
//! then builds nothing, and one whose caller only counts them keeps a count.

use heapwright_shape::ir::Builtin;

use super::{Code, Instr, Op, Operand};
use crate::value::Value;

/// How much of a register's value matters.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Demand {
    Nothing,
    Length,
    Whole,
}

impl Op<'_> {
    /// Whether it can neither fail, nor own, nor jump.
    fn is_harmless(&self) -> bool {
        use Op::*;
        match self {
            Builtin { builtin, .. } => {
                !matches!(builtin, self::Builtin::Min | self::Builtin::Max | self::Builtin::Sum)
            }
            Copy | Compare(_) | Not | ToPointer | Container { .. } | Owned(_) | Unpack => true,
            Collect { .. } | Add { .. } | Join { .. } | Subtract | In { .. } | InRange { .. } => {
                true
            }
            _ => false,
        }
    }
}

fn of_result(instr: &Instr, demands: &[Demand]) -> Demand {
    let wanted = instr.outs.iter().map(|&out| demands[out]).max().unwrap_or(Demand::Nothing);
    if instr.op.is_harmless() { wanted } else { Demand::Whole }
}

fn of_operand(op: &Op, index: usize, result: Demand) -> Demand {
    match (op, result) {
        (_, Demand::Nothing) => Demand::Nothing,
        (Op::Builtin { builtin: Builtin::Len, .. }, _) => Demand::Length,
        (Op::Copy | Op::Join { set: false }, Demand::Length) => Demand::Length,
        (Op::Add { set: false, .. }, Demand::Length) if index == 0 => Demand::Length,
        (Op::Add { set: false, .. } | Op::Collect { set: false }, Demand::Length) => {
            Demand::Nothing
        }
        _ => Demand::Whole,
    }
}

fn demands(code: &Code) -> Vec<Demand> {
    let (mut demands, mut changed) = (vec![Demand::Nothing; code.registers.len()], true);
    while std::mem::take(&mut changed) {
        for instr in code.instrs.iter().rev() {
            let result = of_result(instr, &demands);
            for (index, operand) in instr.ins.iter().enumerate() {
                let demand = of_operand(&instr.op, index, result);
                changed |= demand > demands[operand.register];
                demands[operand.register] = demand.max(demands[operand.register]);
            }
        }
    }
    demands
}

pub fn prune(code: &mut Code) {
    let demands = demands(code);
    // The new index of each old instruction.
    let mut moved = Vec::new();
    for mut instr in std::mem::take(&mut code.instrs) {
        moved.push(code.instrs.len());
        let result = of_result(&instr, &demands);
        for operand in instr.ins.iter_mut().filter(|o| demands[o.register] < Demand::Whole) {
            operand.expr = None;
        }
        let mut count = |count: usize| Operand::of(code.register(Value::int(count as i128, 0)));
        match (&instr.op, result) {
            (_, Demand::Nothing) => continue,
            (Op::Join { set: false }, Demand::Length) => instr.op = Op::AddLengths,
            (Op::Add { set: false, .. }, Demand::Length) => {
                (instr.op, instr.ins[1]) = (Op::AddLengths, count(1));
            }
            (Op::Collect { set: false }, Demand::Length) => {
                (instr.op, instr.ins) = (Op::Copy, vec![count(instr.ins.len())]);
            }
            _ => {}
        }
        code.instrs.push(instr);
    }
    moved.push(code.instrs.len());
    for target in code.instrs.iter_mut().filter_map(|instr| instr.op.target_mut()) {
        *target = moved[*target];
    }
    for routine in &mut code.routines {
        routine.body = moved[routine.body.start]..moved[routine.body.end];
    }
}
