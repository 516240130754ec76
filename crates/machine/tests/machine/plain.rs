//! Runs the IR exactly as it is written, on one array of bytes, with wide arithmetic.

use std::collections::HashMap;

use heapwright_machine::ir::{Arith, Exit, Instr, Module, Operand, Test};

pub struct Plain<'a> {
    pub module: &'a Module,
    /// The one global. Its address is 0.
    pub bytes: Vec<u8>,
    /// What calls of a function without a body return, in turn.
    pub answers: std::slice::Iter<'a, i64>,
}

fn wrap(value: i128, width: u8) -> i64 {
    let modulus = 1i128 << width;
    let low = value.rem_euclid(modulus);
    (if low >= modulus / 2 { low - modulus } else { low }) as i64
}

fn arith(op: Arith, width: u8, a: i64, b: i64) -> Option<i64> {
    let (a, b) = (i128::from(a), i128::from(b));
    let (x, y) = (a.rem_euclid(1 << width), b.rem_euclid(1 << width));
    let exact = |value: i128| (i128::from(wrap(value, width)) == value).then_some(value);
    let distance = || (0..width.into()).contains(&b).then_some(b as u32);
    let value = match op {
        Arith::Add => a + b,
        Arith::Sub => a - b,
        Arith::Mul => a * b,
        Arith::ExactAdd => exact(a + b)?,
        Arith::ExactSub => exact(a - b)?,
        Arith::ExactMul => exact(a * b)?,
        Arith::Div => exact(a.checked_div(b)?)?,
        Arith::Rem => a - exact(a.checked_div(b)?)? * b,
        Arith::UnsignedDiv => x.checked_div(y)?,
        Arith::UnsignedRem => x.checked_rem(y)?,
        Arith::Shl => a << distance()?,
        Arith::Shr => a >> distance()?,
        Arith::UnsignedShr => x >> distance()?,
        Arith::And => a & b,
        Arith::Or => a | b,
        Arith::Xor => a ^ b,
    };
    Some(wrap(value, width))
}

impl Plain<'_> {
    /// `None` is a fault.
    pub fn call(&mut self, function: usize, args: &[i64]) -> Option<i64> {
        let blocks = &self.module.functions[function].blocks;
        let Some(mut block) = blocks.first() else {
            return Some(self.answers.next().copied().unwrap_or(0));
        };
        let mut regs: HashMap<u32, i64> = (0..).zip(args.iter().copied()).collect();
        loop {
            for (instr, _) in &block.steps {
                regs.extend(self.step(instr, &regs)?);
            }
            let next = match &block.exit.0 {
                Exit::Jump(target) => *target,
                Exit::Branch { condition, then, otherwise } => {
                    *if read(*condition, &regs) != 0 { then } else { otherwise }
                }
                Exit::Switch { on, cases, otherwise } => {
                    let case = cases.iter().find(|case| case.0 == read(*on, &regs));
                    case.map_or(*otherwise, |case| case.1)
                }
                Exit::Return(results) => return Some(read(results[0], &regs)),
                other => panic!("{other:?} is never generated"),
            };
            block = &blocks[next as usize];
        }
    }

    fn step(&mut self, instr: &Instr, regs: &HashMap<u32, i64>) -> Option<Option<(u32, i64)>> {
        let get = |operand| read(operand, regs);
        let span = |address, bytes: u8| {
            let first = usize::try_from(get(address)).ok()?;
            Some(first..first + usize::from(bytes))
        };
        Some(Some(match *instr {
            Instr::Move { to, from } => (to, get(from)),
            Instr::Arith { op, width, to, left, right } => {
                (to, arith(op, width, get(left), get(right))?)
            }
            Instr::Compare { test, to, left, right } => {
                let (a, b) = (get(left), get(right));
                let (x, y) = (a as u64, b as u64);
                let holds = match test {
                    Test::Eq => a == b,
                    Test::Ne => a != b,
                    Test::Lt => a < b,
                    Test::Le => a <= b,
                    Test::UnsignedLt => x < y,
                    Test::UnsignedLe => x <= y,
                };
                (to, holds.into())
            }
            Instr::Narrow { width, to, from } => (to, wrap(get(from).into(), width)),
            Instr::Offset { to, base, index, scale } => (to, get(base) + get(index) * scale),
            Instr::Load { to, address, bytes, .. } => {
                let read = self.bytes.get(span(address, bytes)?)?.iter();
                (to, wrap(read.rfold(0, |sum, &byte| sum * 256 + i128::from(byte)), bytes * 8))
            }
            Instr::Store { address, bytes, from } => {
                let value = get(from).to_le_bytes();
                self.bytes.get_mut(span(address, bytes)?)?.copy_from_slice(&value[..bytes.into()]);
                return Some(None);
            }
            Instr::Copy { destination, source, size } => {
                let size = get(size) as u8;
                let read = self.bytes.get(span(source, size)?)?.to_vec();
                self.bytes.get_mut(span(destination, size)?)?.copy_from_slice(&read);
                return Some(None);
            }
            Instr::Fill { destination, byte, size } => {
                self.bytes.get_mut(span(destination, get(size) as u8)?)?.fill(get(byte) as u8);
                return Some(None);
            }
            Instr::Call { callee: Operand::Function(callee), ref args, ref results, .. } => {
                let args: Vec<i64> = args.iter().copied().map(get).collect();
                (results[0], self.call(callee as usize, &args)?)
            }
            ref other => panic!("{other:?} is never generated"),
        }))
    }
}

fn read(operand: Operand, regs: &HashMap<u32, i64>) -> i64 {
    match operand {
        Operand::Reg(reg) => regs[&reg],
        Operand::Const(value) | Operand::Global(_, value) => value,
        other => panic!("{other:?} is never generated"),
    }
}
