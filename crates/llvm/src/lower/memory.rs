//! Variables, addresses, loads and stores. With one thread, an atomic access is an ordinary one.

use heapwright_machine::ir::{Arith, Builder, Float, Instr, Member, Operand, Reg, Test, Usage};

use super::function::Lowering;
use super::operands::{Parts, parts_of, width_of};
use super::{Lowered, Unmodelled};
use crate::read::{Local, Part, Shape, Type, Typed, Value};

/// Where in a record an address is known to lie.
#[derive(Clone, Copy)]
pub struct Within {
    member: Member,
    record_size: u64,
}

impl Within {
    fn moved(self, bytes: i64) -> Option<Within> {
        let offset = u32::try_from(bytes.checked_add(self.member.offset.into())?).ok()?;
        let member = Member { offset, ..self.member };
        (u64::from(offset) < self.record_size).then_some(Within { member, ..self })
    }
}

/// What one index of a `getelementptr` adds to an address.
pub enum Step<'t, 'a> {
    Fixed(i64),
    Scaled(&'t Typed<'a>, i64),
}

pub fn steps<'t, 'a>(source: &Type<'a>, indices: &'t [Typed<'a>]) -> Option<Vec<Step<'t, 'a>>> {
    let mut ty = source;
    let mut steps = Vec::with_capacity(indices.len());
    for index in indices {
        let known = match index.value {
            Value::Bits(number) => Some(number),
            _ => None,
        };
        match ty.shape() {
            _ if steps.is_empty() => {}
            Some(Shape::Array(element, _) | Shape::Vector(element, _)) => ty = element,
            _ => {
                let offset;
                (offset, ty) = ty.child(known? as u64)?;
                steps.push(Step::Fixed(offset as i64));
                continue;
            }
        }
        let scale = ty.size() as i64;
        steps.push(match known {
            Some(number) => Step::Fixed(number.wrapping_mul(scale)),
            None => Step::Scaled(index, scale),
        });
    }
    Some(steps)
}

pub fn store(code: &mut Builder, base: Operand, part: Part, value: Operand) {
    let address = code.offset(base, part.offset as i64);
    let from =
        if part.bits.is_multiple_of(8) { value } else { code.extend(value, part.bits, false) };
    code.push(Instr::Store { address, bytes: part.bytes(), from });
}

impl<'a> Lowering<'_, '_, 'a> {
    pub fn within(&self, address: &Typed) -> Option<Within> {
        let Value::Local(local) = address.value else { return None };
        self.slots[local as usize].within
    }

    fn variable(&self, address: &Typed) -> Option<Reg> {
        let Value::Local(local) = address.value else { return None };
        self.slots[local as usize].variable
    }

    pub fn alloca(
        &mut self,
        ty: &Type,
        count: Option<&Typed<'a>>,
        result: Option<Local>,
    ) -> Lowered<Operand> {
        if result.is_some_and(|result| self.slots[result as usize].variable.is_some()) {
            return Ok(Operand::Undefined);
        }
        let mut size = Operand::Const(ty.size() as i64);
        if let Some(count) = count {
            let count = self.unsigned(count)?;
            size = self.code.arith(Arith::ExactMul, 64, count, size);
        }
        Ok(self.code.allocate(size))
    }

    /// An integer, extended to 64 bits with zeros.
    pub fn unsigned(&mut self, value: &Typed<'a>) -> Lowered<Operand> {
        let operand = self.operand(value)?;
        Ok(self.code.extend(operand, width_of(&value.ty)?, false))
    }

    pub fn address(
        &mut self,
        source: &Type<'a>,
        base: &Typed<'a>,
        indices: &[Typed<'a>],
        result: Option<Local>,
    ) -> Lowered<Operand> {
        let steps = steps(source, indices).ok_or_else(Unmodelled::malformed)?;
        let (mut address, mut within) = (self.operand(base)?, self.within(base));
        let mut fixed = 0_i64;
        for (position, step) in steps.into_iter().enumerate() {
            // The first index chooses among records, and the second leads into one.
            if position == 1 && within.is_none() {
                within = self.start_of(source);
            }
            match step {
                Step::Fixed(bytes) => {
                    fixed = fixed.wrapping_add(bytes);
                    within = within.and_then(|within| within.moved(bytes));
                }
                Step::Scaled(index, scale) => {
                    let (base, index) = (address, self.operand(index)?);
                    address = self.code.compute(|to| Instr::Offset { to, base, index, scale });
                    within = None;
                }
            }
        }
        if let Some(result) = result {
            self.slots[result as usize].within = within;
        }
        Ok(self.code.offset(address, fixed))
    }

    fn start_of(&mut self, ty: &Type<'a>) -> Option<Within> {
        let member = Member { record: self.linker.record(ty.record_name()?), offset: 0 };
        Some(Within { member, record_size: ty.size() })
    }

    pub fn load(&mut self, ty: &Type<'a>, address: &Typed<'a>) -> Lowered<Parts> {
        if let Some(variable) = self.variable(address) {
            return Ok(Parts::One(self.code.copy(Operand::Reg(variable))));
        }
        let (base, within) = (self.operand(address)?, self.within(address));
        let parts = parts_of(ty)?.into_iter().map(|part| {
            let within = within.and_then(|within| within.moved(part.offset as i64));
            let usage = Usage { pointer: part.pointer, member: within.map(|within| within.member) };
            let (address, bytes) = (self.code.offset(base, part.offset as i64), part.bytes());
            let value = self.code.compute(|to| Instr::Load { to, address, bytes, usage });
            if part.bits.is_multiple_of(8) { value } else { self.code.narrow(value, part.bits) }
        });
        Ok(parts.collect())
    }

    pub fn store(&mut self, value: &Typed<'a>, address: &Typed<'a>) -> Lowered {
        if let Some(variable) = self.variable(address) {
            let value = self.operand(value)?;
            self.code.assign(variable, value);
            return Ok(());
        }
        let base = self.operand(address)?;
        self.store_at(base, value)
    }

    pub fn store_at(&mut self, base: Operand, value: &Typed<'a>) -> Lowered {
        for (&operand, part) in self.operands(value)?.iter().zip(parts_of(&value.ty)?) {
            store(&mut self.code, base, part, operand);
        }
        Ok(())
    }

    /// The address, the only part of the type, and what is there now.
    fn before_update(
        &mut self,
        address: &Typed<'a>,
        ty: &Type<'a>,
    ) -> Lowered<(Operand, Part, Operand)> {
        width_of(ty)?;
        Ok((self.operand(address)?, parts_of(ty)?[0], self.load(ty, address)?[0]))
    }

    pub fn modify(&mut self, how: &str, address: &Typed<'a>, value: &Typed<'a>) -> Lowered<Parts> {
        let (address, part, old) = self.before_update(address, &value.ty)?;
        let (given, width) = (self.operand(value)?, part.bits);
        let code = &mut self.code;
        let new = match (how, &value.ty) {
            ("xchg", _) => given,
            ("add", _) => code.arith(Arith::Add, width, old, given),
            ("sub", _) => code.arith(Arith::Sub, width, old, given),
            ("and", _) => code.arith(Arith::And, width, old, given),
            ("or", _) => code.arith(Arith::Or, width, old, given),
            ("xor", _) => code.arith(Arith::Xor, width, old, given),
            ("nand", _) => {
                let both = code.arith(Arith::And, width, old, given);
                code.arith(Arith::Xor, width, both, Operand::Const(-1))
            }
            ("fadd", Type::Float(_)) => code.float(Float::Add, width, old, given),
            ("fsub", Type::Float(_)) => code.float(Float::Sub, width, old, given),
            _ => (super::intrinsics::extreme(code, how, old, given))
                .ok_or_else(|| Unmodelled(format!("the atomic operation `{how}`")))?,
        };
        store(code, address, part, new);
        Ok(Parts::One(old))
    }

    pub fn exchange(
        &mut self,
        address: &Typed<'a>,
        expected: &Typed<'a>,
        new: &Typed<'a>,
    ) -> Lowered<Parts> {
        let (address, part, old) = self.before_update(address, &new.ty)?;
        let (expected, new) = (self.operand(expected)?, self.operand(new)?);
        let equal = self.code.compare(Test::Eq, old, expected);
        self.code.when(equal, |code| store(code, address, part, new));
        Ok(Parts::Several(vec![old, equal]))
    }
}
