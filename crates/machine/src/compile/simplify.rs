//! Removes the copies, constant tests and chains of jumps that unoptimised code is full of.

use rustc_hash::FxHashSet;

use super::facts::Facts;
use super::liveness::Liveness;
use crate::arith::{is_far, offset};
use crate::ir::{Arith, Block, BlockId, Exit, Instr, Operand, Reg, Test};
use crate::value::{Value, narrow};

const ROUNDS: usize = 4;
/// A block of at most this many steps is copied in place of a jump to it.
const MAX_COPIED: usize = 4;

pub fn simplify(blocks: &mut Vec<Block>, params: u32) {
    keep_reachable(blocks);
    keep_parameters_in_place(blocks, params);
    for round in 0..ROUNDS {
        if round > 0 {
            thread_jumps(blocks);
        }
        blocks.iter_mut().for_each(propagate);
        keep_reachable(blocks);
        remove_dead_steps(blocks);
    }
}

/// A parameter that is only copied to a variable becomes that variable.
fn keep_parameters_in_place(blocks: &mut [Block], params: u32) {
    if predecessor_counts(blocks)[0] > 1 {
        return;
    }
    let mut mentions = vec![0; params as usize];
    for block in &*blocks {
        let steps = block.steps.iter().flat_map(|(instr, _)| [instr.reads(), instr.writes()]);
        for reg in steps.flatten().chain(block.exit.0.reads()).filter(|&reg| reg < params) {
            mentions[reg as usize] += 1;
        }
    }
    let (mut renamed, mut earlier) = (Vec::new(), FxHashSet::default());
    for (instr, _) in &blocks[0].steps {
        if let Instr::Move { to, from: Operand::Reg(param) } = *instr
            && mentions.get(param as usize) == Some(&1)
            && to >= params
            && !earlier.contains(&to)
        {
            renamed.push((to, param));
        }
        earlier.extend([instr.reads(), instr.writes()].concat());
    }
    let rename = |reg: &mut Reg| {
        *reg = renamed.iter().find(|(variable, _)| variable == reg).map_or(*reg, |&(_, new)| new);
    };
    for block in blocks {
        block.steps.iter_mut().flat_map(|(instr, _)| instr.outputs_mut()).for_each(rename);
        for input in block.inputs_mut() {
            if let Operand::Reg(reg) = input {
                rename(reg);
            }
        }
    }
}

fn propagate(block: &mut Block) {
    let mut facts = Facts::default();
    let replace = |input: &mut Operand, facts: &Facts| {
        if let Some(&Instr::Move { from, .. }) = facts.definition(*input) {
            *input = from;
        }
    };
    block.steps.retain_mut(|(instr, _)| {
        instr.inputs_mut().into_iter().for_each(|input| replace(input, &facts));
        if let Some(simpler) = fold(instr, &facts) {
            *instr = simpler;
        }
        let idle = matches!(*instr, Instr::Move { to, from } if from == Operand::Reg(to));
        if !idle {
            facts.pass(instr);
        }
        !idle
    });
    let exit = &mut block.exit.0;
    exit.inputs_mut().iter_mut().for_each(|input| replace(input, &facts));
    match *exit {
        Exit::Branch { condition: Operand::Const(condition), then, otherwise } => {
            *exit = Exit::Jump(if condition != 0 { then } else { otherwise });
        }
        Exit::Switch { on: Operand::Const(on), ref cases, otherwise } => {
            let case = cases.iter().find(|(value, _)| *value == on);
            *exit = Exit::Jump(case.map_or(otherwise, |&(_, target)| target));
        }
        _ => {}
    }
}

fn fold(instr: &Instr, facts: &Facts) -> Option<Instr> {
    use Operand::Const;
    let value = |number: i64| Value::of(number as u64);
    let set = |to, value: Value| Instr::Move { to, from: Const(value.bits as i64) };
    let is_truth = |operand| matches!(facts.definition(operand), Some(Instr::Compare { .. }));
    Some(match *instr {
        Instr::Arith { op, width, to, left: Const(left), right: Const(right) } => {
            set(to, op.apply(width, value(left), value(right)).ok()?)
        }
        Instr::Compare { test, to, left: Const(left), right: Const(right) } => {
            set(to, test.apply(value(left), value(right)))
        }
        Instr::Narrow { width, to, from: Const(from) } => {
            set(to, Value::of(narrow(from as u64, width)))
        }
        Instr::Offset { to, base: Const(base), index: Const(index), scale } => {
            set(to, offset(value(base), value(index), scale))
        }
        Instr::Offset { to, base, index: Const(0), .. } => Instr::Move { to, from: base },
        Instr::Offset { to, base, index: Const(index), scale } => {
            let &Instr::Offset { base, index: Const(earlier), scale: stride, .. } =
                facts.definition(base)?
            else {
                return None;
            };
            let (first, second) = (earlier.checked_mul(stride)?, index.checked_mul(scale)?);
            let total = first.checked_add(second).filter(|&total| !is_far(total))?;
            Instr::Offset { to, base, index: Const(total), scale: 1 }
        }
        Instr::Narrow { width: 2.., to, from }
        | Instr::Compare { test: Test::Ne, to, left: from, right: Const(0) }
            if is_truth(from) =>
        {
            Instr::Move { to, from }
        }
        Instr::Arith { op: Arith::And, width: 2.., to, left, right: Const(mask) }
            if mask & 1 == 1 && is_truth(left) =>
        {
            Instr::Move { to, from: left }
        }
        Instr::Arith { op: Arith::Xor, width: 2.., to, left: truth, right: Const(1) }
        | Instr::Compare { test: Test::Eq, to, left: truth, right: Const(0) } => {
            let &Instr::Compare { test, left, right, .. } = facts.definition(truth)? else {
                return None;
            };
            Instr::Compare { test: test.opposite(), to, left: right, right: left }
        }
        _ => return None,
    })
}

fn remove_dead_steps(blocks: &mut [Block]) {
    let liveness = Liveness::of(blocks);
    for (block, on_exit) in blocks.iter_mut().zip(liveness.on_exit) {
        let mut live: FxHashSet<Reg> = on_exit.into_iter().chain(block.exit.0.reads()).collect();
        block.steps.reverse();
        block.steps.retain(|(instr, _)| {
            let results_read = instr.writes().iter().filter(|reg| live.remove(reg)).count();
            let needed = results_read > 0 || !instr.is_pure();
            if needed {
                live.extend(instr.reads());
            }
            needed
        });
        block.steps.reverse();
    }
}

/// Replaces a jump by its target where that is short, or reached in no other way. This settles the
/// tests behind `&&` and `||`, and moves a loop's test to its end.
fn thread_jumps(blocks: &mut [Block]) {
    let mut counts = predecessor_counts(blocks);
    for index in 0..blocks.len() {
        let mut copies = 0;
        while let Exit::Jump(target) = blocks[index].exit.0
            && let target = target as usize
            && target != index
            && counts[index] > 0
            && (counts[target] == 1 || copies < 2 && blocks[target].steps.len() <= MAX_COPIED)
        {
            let next = blocks[target].clone();
            counts[target] -= 1;
            if counts[target] > 0 {
                next.exit.0.targets().into_iter().for_each(|beyond| counts[beyond] += 1);
                copies += 1;
            }
            blocks[index].steps.extend(next.steps);
            blocks[index].exit = next.exit;
        }
    }
    let shortcut = |block: &Block| match block.exit.0 {
        Exit::Jump(beyond) if block.steps.is_empty() => Some(beyond),
        _ => None,
    };
    let shortcuts: Vec<Option<BlockId>> = blocks.iter().map(shortcut).collect();
    for target in blocks.iter_mut().flat_map(|block| block.exit.0.targets_mut()) {
        *target = shortcuts[*target as usize].unwrap_or(*target);
    }
}

/// The call counts as a predecessor of the first block.
fn predecessor_counts(blocks: &[Block]) -> Vec<u32> {
    let mut counts = vec![0; blocks.len()];
    let targets = blocks.iter().flat_map(|block| block.exit.0.targets());
    targets.chain([0]).for_each(|target| counts[target] += 1);
    counts
}

fn keep_reachable(blocks: &mut Vec<Block>) {
    let (mut reached, mut pending) = (vec![false; blocks.len()], vec![0]);
    while let Some(index) = pending.pop() {
        if !std::mem::replace(&mut reached[index], true) {
            pending.extend(blocks[index].exit.0.targets());
        }
    }
    let mut numbers = Vec::new();
    let mut kept: BlockId = 0;
    blocks.retain(|_| {
        let keep = reached[numbers.len()];
        numbers.push(kept);
        kept += BlockId::from(keep);
        keep
    });
    for target in blocks.iter_mut().flat_map(|block| block.exit.0.targets_mut()) {
        *target = numbers[*target as usize];
    }
}
