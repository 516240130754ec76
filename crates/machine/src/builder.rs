//! Writes the blocks of one function, for a front end.

use crate::ir::{Arith, Block, BlockId, Exit, Float, Instr, Lifetime, Line, Operand, Reg, Test};

/// The low `bits` of a number, as a register holds them.
pub fn narrowed(value: i64, bits: u8) -> i64 {
    if bits == 1 { value & 1 } else { value << (64 - bits) >> (64 - bits) }
}

/// A register's low `bits`, all set.
pub fn mask(bits: u8) -> i64 {
    (u64::MAX >> (64 - bits)) as i64
}

pub struct Builder {
    pub blocks: Vec<Block>,
    /// Of what is written next.
    pub line: Line,
    current: BlockId,
    registers: Reg,
    unfinished: String,
}

impl Builder {
    /// A block that is given no exit says that `unfinished`, a noun phrase, is not modelled.
    pub fn new(unfinished: impl Into<String>) -> Builder {
        let (blocks, line, current, registers) = Default::default();
        Builder { blocks, line, current, registers, unfinished: unfinished.into() }
    }

    /// The first of `count` new registers.
    pub fn registers(&mut self, count: usize) -> Reg {
        self.registers += count as Reg;
        self.registers - count as Reg
    }

    pub fn block(&mut self) -> BlockId {
        let exit = (Exit::NotModelled(self.unfinished.clone()), self.line);
        self.blocks.push(Block { steps: Vec::new(), exit });
        self.blocks.len() as BlockId - 1
    }

    pub fn enter(&mut self, block: BlockId) {
        self.current = block;
    }

    pub fn exit(&mut self, exit: Exit) {
        self.blocks[self.current as usize].exit = (exit, self.line);
    }

    /// Ends the block before the source's does. What follows goes into one that is never reached.
    pub fn stop(&mut self, exit: Exit) {
        self.exit(exit);
        self.current = self.block();
    }

    pub fn push(&mut self, instr: Instr) {
        self.blocks[self.current as usize].steps.push((instr, self.line));
    }

    /// Writes an instruction whose result goes to a new register.
    pub fn compute(&mut self, instr: impl FnOnce(Reg) -> Instr) -> Operand {
        let to = self.registers(1);
        self.push(instr(to));
        Operand::Reg(to)
    }

    pub fn assign(&mut self, to: Reg, from: Operand) {
        self.push(Instr::Move { to, from });
    }

    pub fn copy(&mut self, from: Operand) -> Operand {
        self.compute(|to| Instr::Move { to, from })
    }

    pub fn arith(&mut self, op: Arith, width: u8, left: Operand, right: Operand) -> Operand {
        self.compute(|to| Instr::Arith { op, width, to, left, right })
    }

    pub fn compare(&mut self, test: Test, left: Operand, right: Operand) -> Operand {
        self.compute(|to| Instr::Compare { test, to, left, right })
    }

    pub fn float(&mut self, op: Float, width: u8, left: Operand, right: Operand) -> Operand {
        self.compute(|to| Instr::Float { op, width, to, left, right })
    }

    pub fn convert(&mut self, op: Float, width: u8, from: Operand) -> Operand {
        self.float(op, width, from, Operand::Const(0))
    }

    pub fn not(&mut self, truth: Operand) -> Operand {
        self.compare(Test::Eq, truth, Operand::Const(0))
    }

    /// Truncates a 64-bit integer.
    pub fn narrow(&mut self, from: Operand, width: u8) -> Operand {
        match (from, width) {
            (_, 64) => from,
            (Operand::Const(number), _) => Operand::Const(narrowed(number, width)),
            (_, 1) => self.arith(Arith::And, 64, from, Operand::Const(1)),
            _ => self.compute(|to| Instr::Narrow { width, to, from }),
        }
    }

    /// Extends an integer of this width to 64 bits.
    pub fn extend(&mut self, from: Operand, width: u8, signed: bool) -> Operand {
        match (from, width, signed) {
            (_, 1, true) => self.arith(Arith::Sub, 64, Operand::Const(0), from),
            (_, _, true) | (_, 1 | 64, false) => from,
            (Operand::Const(number), ..) => Operand::Const(number & mask(width)),
            _ => self.arith(Arith::And, 64, from, Operand::Const(mask(width))),
        }
    }

    pub fn offset(&mut self, base: Operand, bytes: i64) -> Operand {
        if bytes == 0 {
            return base;
        }
        self.compute(|to| Instr::Offset { to, base, index: Operand::Const(bytes), scale: 1 })
    }

    /// An object that lasts until the function returns.
    pub fn allocate(&mut self, size: Operand) -> Operand {
        self.compute(|to| Instr::Allocate { to, size, lifetime: Lifetime::Call })
    }

    /// Writes code that runs only if the condition holds.
    pub fn when(&mut self, condition: Operand, write: impl FnOnce(&mut Builder)) {
        let (then, otherwise) = (self.block(), self.block());
        self.exit(Exit::Branch { condition, then, otherwise });
        self.enter(then);
        write(self);
        self.exit(Exit::Jump(otherwise));
        self.enter(otherwise);
    }

    pub fn select(&mut self, condition: Operand, then: Operand, otherwise: Operand) -> Operand {
        let to = self.registers(1);
        self.assign(to, otherwise);
        self.when(condition, |code| code.assign(to, then));
        Operand::Reg(to)
    }
}
