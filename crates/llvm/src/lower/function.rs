//! Lowers one function: its parameters, its control flow, and each instruction in turn.

use heapwright_machine::ir::{BlockId, Builder, Exit, FunctionId, Instr, Operand, Reg};
use rustc_hash::FxHashMap;

use super::memory::Within;
use super::operands::{Parts, parts_of};
use super::varargs::Varargs;
use super::{Lowered, Unmodelled, locals};
use crate::link::Linker;
use crate::read::{Block, Body, Instruction, Local, Op, Typed};

/// What is known of one of LLVM's numbered values or blocks.
#[derive(Clone, Default)]
pub struct Slot {
    /// Where its parts are, once it has been defined or used.
    pub parts: Option<Parts>,
    /// The register that stands for the variable that it points to.
    pub variable: Option<Reg>,
    pub within: Option<Within>,
    block: Option<BlockId>,
}

pub struct Lowering<'l, 'u, 'a> {
    pub linker: &'l mut Linker<'u, 'a>,
    pub unit: usize,
    pub code: Builder,
    pub slots: Vec<Slot>,
    pub varargs: Varargs,
    /// For each block, the values that it hands to phis, and the first register of each.
    handed: FxHashMap<Local, Vec<(Reg, &'l Typed<'a>)>>,
    /// The first register through which each phi gets its value.
    received: FxHashMap<Local, Reg>,
}

/// Fills in a function. One whose parameters cannot be read stays as if only declared.
pub fn define<'a>(linker: &mut Linker<'_, 'a>, unit: usize, id: FunctionId, text: &'a str) {
    let Some(body) = linker.units[unit].body(text) else { return };
    let mut lowering = Lowering {
        linker,
        unit,
        code: Builder::new(Unmodelled::malformed().0),
        slots: vec![Slot::default(); body.uses.len()],
        varargs: Varargs::default(),
        handed: FxHashMap::default(),
        received: FxHashMap::default(),
    };
    let Ok(params) = lowering.prologue(&body) else { return };
    for block in &body.blocks {
        if let Err(Unmodelled(what)) = lowering.block(block) {
            lowering.code.exit(Exit::NotModelled(what));
        }
    }
    lowering.varargs.prepare(&mut lowering.code);
    let blocks = lowering.code.blocks;
    let function = &mut linker.module.functions[id as usize];
    (function.params, function.blocks) = (params, blocks);
}

impl<'l, 'a> Lowering<'l, '_, 'a> {
    /// Returns how many registers the arguments take.
    fn prologue(&mut self, body: &'l Body<'a>) -> Lowered<u32> {
        self.code.line = self.linker.line(self.unit, body.location).unwrap_or_default();
        for block in &body.blocks {
            self.slots[block.label as usize].block = Some(self.code.block());
        }
        for (local, param) in (0..).zip(&body.params) {
            self.local(local, &param.typed.ty)?;
        }
        self.varargs.received = body.variadic.then(|| self.code.registers(1));
        let params = self.code.registers(0);
        for (slot, param) in self.slots.iter_mut().zip(&body.params) {
            if let (Some(ty), Some(Parts::One(source))) = (&param.copied, &mut slot.parts) {
                let size = Operand::Const(ty.size() as i64);
                let destination = self.code.allocate(size);
                self.code.push(Instr::Copy { destination, source: *source, size });
                *source = destination;
            }
        }
        for (slot, promoted) in self.slots.iter_mut().zip(locals::promotable(body)) {
            slot.variable = promoted.then(|| self.code.registers(1));
        }
        body.blocks.iter().flat_map(|block| &block.instructions).for_each(|i| self.plan_phi(i));
        Ok(params)
    }

    /// A phi has registers apart from its result, which a block can set whichever way it leaves.
    fn plan_phi(&mut self, instruction: &'l Instruction<'a>) {
        if let (Some(result), Op::Phi(ty, incoming)) = (instruction.result, &instruction.op) {
            let first = self.code.registers(ty.parts().map_or(0, |parts| parts.len()));
            self.received.insert(result, first);
            for (value, from) in incoming {
                self.handed.entry(*from).or_default().push((first, value));
            }
        }
    }

    fn block(&mut self, block: &Block<'a>) -> Lowered {
        let id = self.label(block.label)?;
        self.code.enter(id);
        for instruction in &block.instructions {
            if let Some(line) = self.linker.line(self.unit, instruction.location) {
                self.code.line = line;
            }
            if let Some(exit) = self.exit(&instruction.op)? {
                for (first, value) in self.handed.remove(&block.label).unwrap_or_default() {
                    let parts = self.operands(value)?;
                    (first..).zip(parts.iter()).for_each(|(to, &from)| self.code.assign(to, from));
                }
                self.code.exit(exit);
                return Ok(());
            }
            let parts = self.evaluate(&instruction.op, instruction.result)?;
            if let Some(result) = instruction.result {
                self.bind(result, parts);
            }
        }
        Err(Unmodelled::malformed())
    }

    fn label(&self, label: Local) -> Lowered<BlockId> {
        self.slots[label as usize].block.ok_or_else(Unmodelled::malformed)
    }

    fn exit(&mut self, op: &Op<'a>) -> Lowered<Option<Exit>> {
        Ok(Some(match op {
            Op::Jump(label) => Exit::Jump(self.label(*label)?),
            Op::Branch { condition, then, otherwise } => Exit::Branch {
                condition: self.operand(condition)?,
                then: self.label(*then)?,
                otherwise: self.label(*otherwise)?,
            },
            Op::Switch { on, cases, otherwise } => {
                let cases = cases.iter().map(|&(value, label)| Ok((value, self.label(label)?)));
                let cases = cases.collect::<Lowered<_>>()?;
                let otherwise = match otherwise {
                    Some(label) => self.label(*label)?,
                    None => self.stray_jump(),
                };
                Exit::Switch { on: self.operand(on)?, cases, otherwise }
            }
            Op::Return(None) => Exit::Return(Vec::new()),
            Op::Return(Some(value)) => Exit::Return(self.operands(value)?.to_vec()),
            Op::Unreachable => Exit::Abort("code that is marked unreachable is reached".into()),
            _ => return Ok(None),
        }))
    }

    fn stray_jump(&mut self) -> BlockId {
        let block = self.code.block();
        self.code.blocks[block as usize].exit.0 = Exit::Abort("a goto leads to no label".into());
        block
    }

    /// Writes the code of an instruction or a constant expression, and gives its value.
    pub fn evaluate(&mut self, op: &Op<'a>, result: Option<Local>) -> Lowered<Parts> {
        match op {
            Op::Arith(op, left, right) => self.arith(*op, left, right),
            Op::Float(op, left, right) => self.float(*op, left, right).map(Parts::One),
            Op::Negate(value) => self.negate(value).map(Parts::One),
            Op::Compare(how, left, right) => self.compare(how, left, right).map(Parts::One),
            Op::FloatCompare(how, left, right) => {
                self.compare_floats(how, left, right).map(Parts::One)
            }
            Op::Cast(cast, from, to) => self.cast(*cast, from, to, result),
            Op::Select { condition, then, otherwise } => self.select(condition, then, otherwise),
            Op::Extract { from, path } => self.extract(from, path),
            Op::Insert { into, element, path } => self.insert(into, element, path),
            Op::Address { source, base, indices } => {
                self.address(source, base, indices, result).map(Parts::One)
            }
            Op::Alloca { ty, count } => self.alloca(ty, count.as_ref(), result).map(Parts::One),
            Op::Load { ty, address } => self.load(ty, address),
            Op::Store { value, address } => self.store(value, address).map(|()| Parts::NONE),
            Op::Modify { how, address, value } => self.modify(how, address, value),
            Op::Exchange { address, expected, new } => self.exchange(address, expected, new),
            Op::Nothing => Ok(Parts::NONE),
            Op::Call(call) => self.call(call),
            Op::Phi(ty, _) => {
                let first = result.and_then(|result| self.received.get(&result).copied());
                let registers = (first.ok_or_else(Unmodelled::malformed)?..).map(Operand::Reg);
                let registers = registers.take(parts_of(ty)?.len());
                Ok(registers.map(|from| self.code.copy(from)).collect())
            }
            Op::Unknown("callbr") => Err(Unmodelled::new("inline assembly")),
            Op::Unknown("extractelement" | "insertelement" | "shufflevector") => {
                Err(Unmodelled::new("a vector operation"))
            }
            Op::Unknown(opcode) => Err(Unmodelled(format!("this form of LLVM's `{opcode}`"))),
            _ => Err(Unmodelled::malformed()),
        }
    }
}
