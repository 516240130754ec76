//! Random modules that always end, in the wasteful style of a front end.

use heapwright_machine::ir::{
    Arith, Block, Exit, Function, Global, Instr, Line, Module, Operand, Reg, Test, Usage,
};
use rand_core::{Rng, SeedableRng};
use rand_pcg::Pcg64;

pub const BYTES: usize = 96;
/// The last function has no body.
pub const FUNCTIONS: u32 = 4;
const PARAMS: u32 = 2;
const VARIABLES: u32 = 6;
/// Counts a call's jumps backward.
const LAPS: Reg = VARIABLES;

struct Writer {
    random: Pcg64,
    function: u32,
    steps: Vec<Instr>,
    /// The temporaries of this block that hold numbers.
    temporaries: Vec<Reg>,
    registers: u32,
}

pub fn module(seed: u64) -> Module {
    let (steps, temporaries) = Default::default();
    let random = Pcg64::seed_from_u64(seed);
    let mut writer = Writer { random, function: 0, steps, temporaries, registers: 0 };
    let functions = (0..FUNCTIONS - 1).map(|id| writer.function(id)).chain([Function::default()]);
    let global = Global { size: Some(BYTES as u64), ..Global::default() };
    Module { functions: functions.collect(), globals: vec![global], ..Module::default() }
}

impl Writer {
    fn below(&mut self, limit: u32) -> u32 {
        self.random.next_u32() % limit
    }

    fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.below(items.len() as u32) as usize]
    }

    fn emit(&mut self, instr: impl FnOnce(Reg) -> Instr) -> Operand {
        self.registers += 1;
        self.steps.push(instr(self.registers));
        Operand::Reg(self.registers)
    }

    fn number(&mut self) -> Operand {
        let variable = Operand::Reg(PARAMS + self.below(VARIABLES - PARAMS));
        match self.below(8) {
            0 => Operand::Const(self.pick(&[0, 1, 1, -1, 2, 7, 127, i64::MIN, i64::MAX])),
            1..=4 if !self.temporaries.is_empty() => {
                let recent = self.temporaries[self.temporaries.len().saturating_sub(3)..].to_vec();
                Operand::Reg(self.pick(&recent))
            }
            5 => variable,
            _ => self.emit(|to| Instr::Move { to, from: variable }),
        }
    }

    fn narrow(&mut self, width: u8) -> Operand {
        let from = self.number();
        if width == 64 { from } else { self.emit(|to| Instr::Narrow { width, to, from }) }
    }

    fn masked(&mut self, mask: i64) -> Operand {
        let (left, right) = (self.number(), Operand::Const(mask));
        self.emit(|to| Instr::Arith { op: Arith::And, width: 64, to, left, right })
    }

    fn address(&mut self) -> Operand {
        let mut base = Operand::Global(0, self.below(9).into());
        for _ in 0..self.below(4) {
            let constant = Operand::Const(i64::from(self.below(5)));
            let index = if self.below(2) == 0 { self.masked(3) } else { constant };
            let scale = self.pick(&[1, 4, 8]);
            base = self.emit(|to| Instr::Offset { to, base, index, scale });
        }
        base
    }

    fn arith(&mut self) -> Operand {
        use Arith::*;
        let width = self.pick(&[8, 24, 32, 64, 64]);
        let op = match self.below(12) {
            0 => self.pick(&[ExactAdd, ExactSub, ExactMul, Div, Rem, UnsignedDiv, UnsignedRem]),
            _ => self.pick(&[Add, Sub, Mul, And, Or, Xor, Shl, Shr, UnsignedShr]),
        };
        let left = self.narrow(width);
        let right =
            if matches!(op, Shl | Shr | UnsignedShr) { self.masked(7) } else { self.narrow(width) };
        self.emit(|to| Instr::Arith { op, width, to, left, right })
    }

    fn compare(&mut self) -> Operand {
        use Test::*;
        let test = self.pick(&[Eq, Ne, Lt, Le, UnsignedLt, UnsignedLe]);
        let (left, right) = (self.number(), self.number());
        self.emit(|to| Instr::Compare { test, to, left, right })
    }

    fn statement(&mut self) {
        let bytes = self.pick(&[1, 2, 3, 4, 8]);
        let result = match self.below(14) {
            0..=2 => self.arith(),
            3..=5 => self.compare(),
            6 | 7 => {
                let address = self.address();
                self.emit(|to| Instr::Load { to, address, bytes, usage: Usage::default() })
            }
            8 => {
                let callee = self.function + 1 + self.below(FUNCTIONS - 1 - self.function);
                let (callee, args) =
                    (Operand::Function(callee), vec![self.number(), self.number()]);
                self.emit(|to| Instr::Call { callee, args, results: vec![to], catches: None })
            }
            kind => return self.effect(kind, bytes),
        };
        if let Operand::Reg(reg) = result {
            self.temporaries.push(reg);
        }
    }

    fn effect(&mut self, kind: u32, bytes: u8) {
        let (address, source, from) = (self.address(), self.address(), self.number());
        let (to, size) =
            (PARAMS + self.below(VARIABLES - PARAMS), Operand::Const(i64::from(bytes) * 2));
        let instr = match (kind, self.below(4)) {
            (9, 0) => Instr::Copy { destination: address, source, size },
            (9, 1) => Instr::Fill { destination: address, byte: from, size },
            (9 | 10, _) => Instr::Store { address, bytes, from },
            _ => Instr::Move { to, from },
        };
        self.steps.push(instr);
    }

    fn exit(&mut self, block: u32, blocks: u32) -> Exit {
        if block + 1 == blocks {
            return Exit::Return(vec![self.number()]);
        }
        let [then, otherwise] = [(); 2].map(|()| block + 1 + self.below(blocks - block - 1));
        match self.below(8) {
            0..=2 => Exit::Jump(then),
            3 => Exit::Switch {
                on: self.masked(3),
                cases: vec![(2, then), (0, block + 1)],
                otherwise,
            },
            4 if block > 0 => {
                let (left, right) = (Operand::Reg(LAPS), Operand::Const(1));
                self.steps.push(Instr::Arith { op: Arith::Add, width: 32, to: LAPS, left, right });
                let right = Operand::Const(4);
                let condition = self.emit(|to| Instr::Compare { test: Test::Lt, to, left, right });
                Exit::Branch { condition, then: 1 + self.below(block), otherwise }
            }
            _ => Exit::Branch { condition: self.number(), then, otherwise },
        }
    }

    fn function(&mut self, id: u32) -> Function {
        (self.function, self.registers) = (id, LAPS);
        for to in PARAMS..=LAPS {
            let from = if to < 2 * PARAMS { Operand::Reg(to - PARAMS) } else { Operand::Const(0) };
            self.steps.push(Instr::Move { to, from });
        }
        let (count, mut blocks) = (1 + self.below(9), Vec::new());
        for block in 0..count {
            self.temporaries.clear();
            (0..self.pick(&[0, 1, 2, 4, 9])).for_each(|_| self.statement());
            let exit = (self.exit(block, count), Line::default());
            let steps = self.steps.drain(..).map(|instr| (instr, Line::default())).collect();
            blocks.push(Block { steps, exit });
        }
        Function { params: PARAMS, blocks, ..Function::default() }
    }
}
