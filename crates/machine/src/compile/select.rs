//! Turns one block into ops. It works backward, so that it knows which results are read, which of
//! their bits matter, and when a slot is free.

use super::fusion::{Address, Condition, Fusions};
use super::slots::Slots;
use crate::code::{Call, Callee, Op, Rare, Site, Slot, Source};
use crate::ir::{Arith, Block, BlockId, Catch, Exit, Instr, Line, Operand, Reg, Test};
use crate::program::Program;
use crate::value::{Value, ones};

const ALL: u64 = u64::MAX;

struct Selector<'a> {
    program: &'a Program,
    slots: &'a mut Slots,
    /// Last first.
    ops: Vec<(Op, Site)>,
    /// Constants that the op being made needs in slots.
    constants: Vec<(Slot, Value)>,
}

/// Jumps name blocks. `next` is the block that will follow this one.
pub fn select(
    program: &Program,
    slots: &mut Slots,
    block: &Block,
    next: BlockId,
) -> Vec<(Op, Site)> {
    let fusions = Fusions::of(block);
    let mut selector = Selector { program, slots, ops: Vec::new(), constants: Vec::new() };
    selector.exit(&block.exit, fusions.condition, next);
    let mut steps: Vec<_> = block.steps.iter().cloned().zip(fusions.addresses).collect();
    while let Some(((instr, line), address)) = steps.pop() {
        let is_read = |reg| selector.slots.demand(reg).is_some();
        if instr.is_pure() && !instr.writes().into_iter().any(is_read) {
            continue;
        }
        // A result that is only copied is written straight to where it would go.
        if let Instr::Move { to, from: Operand::Reg(from) } = instr
            && !is_read(from)
            && let Some(((earlier, _), _)) = steps.last_mut()
            && let [result] = earlier.outputs_mut()
            && *result == from
        {
            *result = to;
            continue;
        }
        selector.step(&instr, line, address);
    }
    selector.ops.reverse();
    selector.ops
}

fn constant(operand: Operand) -> Value {
    if let Operand::Const(bits) = operand { Value::of(bits as u64) } else { Value::UNDEFINED }
}

fn set(to: Slot, value: Value) -> Op {
    value.known().map_or(Op::Unset { to }, |bits| Op::Set { to, bits })
}

/// The bits of `left` that the `wanted` bits of `left op right` depend on.
fn demand_through(op: Arith, width: u8, right: u64, wanted: u64) -> u64 {
    let (wanted, sign) = (demand_within(width, wanted), 1 << (width - 1));
    match op {
        Arith::And => wanted & right,
        Arith::Shl if right < 64 => wanted >> right,
        Arith::UnsignedShr if right < 64 => wanted << right & ones(width),
        Arith::Shr if right < 64 => wanted << right & ones(width) | sign,
        _ => ALL,
    }
}

/// Bits above `width` are copies of the sign.
fn demand_within(width: u8, wanted: u64) -> u64 {
    wanted & ones(width) | u64::from(wanted & !ones(width) != 0) << (width - 1)
}

impl Selector<'_> {
    fn push(&mut self, op: Op, site: Site) {
        self.ops.push((op, site));
        for (slot, value) in std::mem::take(&mut self.constants) {
            self.ops.push((set(slot, value), site));
            self.slots.release(slot);
        }
    }

    fn slot(&mut self, operand: Operand, demand: u64) -> Slot {
        if let Some(reg) = operand.reg() {
            return self.slots.read(reg, demand);
        }
        let slot = self.slots.take();
        self.constants.push((slot, constant(operand)));
        slot
    }

    fn source(&mut self, operand: Operand) -> Source {
        match operand.reg() {
            Some(reg) => Source::Slot(self.slots.read(reg, ALL)),
            None => Source::Value(constant(operand)),
        }
    }

    fn sources(&mut self, operands: &[Operand]) -> Box<[Source]> {
        operands.iter().map(|&operand| self.source(operand)).collect()
    }

    fn step(&mut self, instr: &Instr, line: Line, address: Option<Address>) {
        let result: Option<Reg> = instr.writes().first().copied();
        let wanted = result.and_then(|reg| self.slots.demand(reg)).unwrap_or(0);
        let mut site = Site { line, ..Site::default() };
        if let Instr::Call { callee, args, results, catches } = instr {
            let op = self.call(*callee, args, results, *catches);
            return self.push(op, site);
        }
        let to = result.map_or(0, |reg| self.slots.write(reg));
        let op = match (instr, address) {
            (&Instr::Move { from: Operand::Reg(from), .. }, _) => {
                Op::Move { to, from: self.slots.read(from, wanted) }
            }
            (&Instr::Move { from, .. }, _) => set(to, constant(from)),
            (&Instr::Arith { op, width, left, right, .. }, _) => {
                self.arith(op, width, to, [left, right], wanted)
            }
            (&Instr::Compare { test, left, right, .. }, _) => {
                Op::Compare { test, to, left: self.slot(left, ALL), right: self.slot(right, ALL) }
            }
            (&Instr::Narrow { width, from, .. }, _) => {
                Op::Narrow { width, to, from: self.slot(from, demand_within(width, wanted)) }
            }
            (&Instr::Float { op, width, left, right, .. }, _) => {
                let left = self.slot(left, ALL);
                let right = if op.is_unary() { left } else { self.slot(right, ALL) };
                Op::Float { op, width, to, left, right }
            }
            (&Instr::Offset { base, index, scale, .. }, _) => {
                Op::Offset { to, base: self.slot(base, ALL), index: self.slot(index, ALL), scale }
            }
            (&Instr::Load { bytes, usage, .. }, Some(Address { base, element, offset })) => {
                (site.demand, site.usage) = (demand_within(bytes * 8, wanted), usage);
                let base = self.slot(base, ALL);
                match element.map(|(index, scale)| (self.slot(index, ALL), scale)) {
                    Some((index, scale)) => {
                        Op::LoadElement { bytes, to, base, index, scale, offset }
                    }
                    None => Op::Load { bytes, to, base, offset },
                }
            }
            (&Instr::Store { bytes, from, .. }, Some(Address { base, element, offset })) => {
                let (from, base) = (self.slot(from, ALL), self.slot(base, ALL));
                match element.map(|(index, scale)| (self.slot(index, ALL), scale)) {
                    Some((index, scale)) => {
                        Op::StoreElement { bytes, from, base, index, scale, offset }
                    }
                    None => Op::Store { bytes, from, base, offset },
                }
            }
            (&Instr::New { size, tag, .. }, _) => Op::New { to, size: self.slot(size, ALL), tag },
            (&Instr::Describe { address, aspect, .. }, _) => {
                Op::Describe { aspect, to, base: self.slot(address, ALL) }
            }
            (&Instr::Lookup { address, selector: Operand::Const(selector), .. }, _) => {
                Op::LookupConst { to, base: self.slot(address, ALL), selector: selector as u32 }
            }
            (&Instr::Lookup { address, selector, .. }, _) => {
                Op::Lookup { to, base: self.slot(address, ALL), selector: self.slot(selector, ALL) }
            }
            (&Instr::Native { native, ref args, .. }, _) => {
                Op::Rare(Rare::Native { to, native, args: self.sources(args) }.into())
            }
            _ => Op::Rare(Box::new(self.rare(instr, to))),
        };
        self.push(op, site);
    }

    fn arith(&mut self, op: Arith, width: u8, to: Slot, operands: [Operand; 2], wanted: u64) -> Op {
        let [left, Operand::Const(right)] = operands else {
            let [left, right] = operands.map(|operand| self.slot(operand, ALL));
            return Op::Arith { op, width, to, left, right };
        };
        let left = self.slot(left, demand_through(op, width, right as u64, wanted));
        let increase = |exact, by| Op::Increase { exact, width, to, from: left, by };
        match (op, right.checked_neg()) {
            (Arith::Add | Arith::ExactAdd, _) => increase(op == Arith::ExactAdd, right),
            (Arith::Sub | Arith::ExactSub, Some(by)) => increase(op == Arith::ExactSub, by),
            _ => Op::ArithConst { op, width, to, left, right: right as u64 },
        }
    }

    fn call(
        &mut self,
        callee: Operand,
        args: &[Operand],
        results: &[Reg],
        catches: Option<Catch>,
    ) -> Op {
        // Results that nothing reads must not share a slot with the others.
        results.iter().for_each(|&reg| _ = self.slots.read(reg, 0));
        let results = results.iter().map(|&reg| self.slots.write(reg)).collect();
        let known = constant(callee).known().and_then(|address| self.program.function_at(address));
        let callee = match callee {
            Operand::Selected(selector) => Callee::Selected(selector),
            _ => known.map_or_else(|| Callee::At(self.source(callee)), Callee::Known),
        };
        Op::Call(Box::new(Call { callee, args: self.sources(args), results, catches }))
    }

    fn rare(&mut self, instr: &Instr, to: Slot) -> Rare {
        let mut source = |operand| self.source(operand);
        match *instr {
            Instr::Allocate { size, lifetime, .. } => {
                Rare::Allocate { to, size: source(size), lifetime }
            }
            Instr::Free { address } => Rare::Free { address: source(address) },
            Instr::SizeOf { address, .. } => Rare::SizeOf { to, address: source(address) },
            Instr::Copy { destination, source: from, size } => {
                let [destination, source, size] = [destination, from, size].map(source);
                Rare::Copy { destination, source, size }
            }
            Instr::Fill { destination, byte, size } => {
                let [destination, byte, size] = [destination, byte, size].map(source);
                Rare::Fill { destination, byte, size }
            }
            Instr::Once { function, flag } => Rare::Once { function, flag: source(flag) },
            _ => unreachable!("every other instruction has an op of its own"),
        }
    }

    fn exit(&mut self, (exit, line): &(Exit, Line), condition: Option<Condition>, next: BlockId) {
        let site = Site { line: *line, ..Site::default() };
        let (op, rest) = match (exit, condition) {
            (&Exit::Branch { then, otherwise, .. }, Some(condition)) if then == next => {
                (Some(self.branch(condition.opposite(), otherwise)), then)
            }
            (&Exit::Branch { then, otherwise, .. }, Some(condition)) => {
                (Some(self.branch(condition, then)), otherwise)
            }
            (Exit::Switch { on, cases, otherwise }, _) => {
                let mut cases: Box<[_]> = cases.iter().map(|&(n, to)| (n as u64, to)).collect();
                cases.sort_by_key(|&(value, _)| value);
                (Some(Op::Switch { on: self.slot(*on, ALL), cases }), *otherwise)
            }
            (Exit::Return(results), _) => (Some(Op::Return(self.sources(results))), next),
            (Exit::Throw(object), _) => {
                (Some(Op::Rare(Rare::Throw(self.source(*object)).into())), next)
            }
            (Exit::Raise(class), _) => (Some(Op::Rare(Rare::Raise(class).into())), next),
            (Exit::Abort(how), _) => (Some(Op::Rare(Rare::Abort(how.clone()).into())), next),
            (Exit::NotModelled(what), _) => {
                (Some(Op::Rare(Rare::NotModelled(what.clone()).into())), next)
            }
            _ => (None, exit.targets()[0] as BlockId),
        };
        if rest != next {
            self.ops.push((Op::Jump { target: rest }, site));
        }
        op.into_iter().for_each(|op| self.push(op, site));
    }

    fn branch(&mut self, condition: Condition, target: BlockId) -> Op {
        if let Some((on, low, last)) = condition.range() {
            let (on, span) = (self.slot(on, ALL), last.wrapping_sub(low));
            return Op::JumpWithin { on, target, low, span };
        }
        let (left, right) = (self.slot(condition.left, ALL), self.slot(condition.right, ALL));
        match condition.test {
            Test::Eq => Op::JumpEq { left, right, target },
            Test::Ne => Op::JumpNe { left, right, target },
            Test::Lt => Op::JumpLt { left, right, target },
            Test::Le => Op::JumpLe { left, right, target },
            Test::UnsignedLt => Op::JumpUnsignedLt { left, right, target },
            Test::UnsignedLe => Op::JumpUnsignedLe { left, right, target },
        }
    }
}
