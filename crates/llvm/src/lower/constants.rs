//! Constants that need no code: numbers, addresses, and the first contents of variables.

use heapwright_machine::ir::{Arith, Global, GlobalId, Operand, mask, narrowed};

use super::memory::{Step, steps};
use crate::link::Linker;
use crate::read::{Cast, Definition, Op, Type, Typed, Value, unescape};

/// How far into a variable its last byte that is not zero may lie.
const MAX_CONTENTS: u64 = 1 << 26;
/// How many aliases may lead to one another.
const MAX_ALIASES: u32 = 8;

/// The operand for a constant of one part, unless it takes code to compute.
pub fn fold<'a>(linker: &mut Linker<'_, 'a>, unit: usize, constant: &Typed<'a>) -> Option<Operand> {
    Folder { linker, unit, aliases: 0 }.fold(constant)
}

/// Fills in a variable. One whose contents cannot be worked out stays as if only declared.
pub fn define<'a>(linker: &mut Linker<'_, 'a>, unit: usize, id: GlobalId, text: &'a str) {
    let Some(value) = linker.units[unit].constant(text) else { return };
    let mut contents = Global { size: Some(value.ty.size()), ..Global::default() };
    if (Folder { linker, unit, aliases: 0 }).write(&value, 0, &mut contents).is_some() {
        let global = &mut linker.module.globals[id as usize];
        (global.size, global.bytes) = (contents.size, contents.bytes);
        global.addresses = contents.addresses;
    }
}

struct Folder<'l, 'u, 'a> {
    linker: &'l mut Linker<'u, 'a>,
    unit: usize,
    aliases: u32,
}

impl<'a> Folder<'_, '_, 'a> {
    fn fold(&mut self, constant: &Typed<'a>) -> Option<Operand> {
        let width = constant.ty.width()?;
        match &constant.value {
            Value::Bits(bits) => Some(Operand::Const(narrowed(*bits, width))),
            Value::Zero => Some(Operand::Const(0)),
            Value::Undefined => Some(Operand::Undefined),
            Value::Symbol(name) => self.symbol(name),
            Value::Expression(op) if self.holds_address(&constant.ty) => self.expression(op),
            _ => None,
        }
    }

    fn holds_address(&self, ty: &Type) -> bool {
        ty.width() == self.linker.units[self.unit].target.pointer().width()
    }

    fn symbol(&mut self, name: &str) -> Option<Operand> {
        let place = self.linker.resolve(self.unit, name)?;
        let Definition::Alias(text) = self.linker.symbol(place).definition else {
            return Some(self.linker.address(place));
        };
        let aliases = Some(self.aliases + 1).filter(|&count| count <= MAX_ALIASES)?;
        let target = self.linker.units[place.unit].aliased(text)?;
        Folder { linker: self.linker, unit: place.unit, aliases }.fold(&target)
    }

    fn expression(&mut self, op: &Op<'a>) -> Option<Operand> {
        match op {
            Op::Cast(Cast::Unsigned, from, _) if self.holds_address(&from.ty) => self.fold(from),
            Op::Arith(Arith::Add | Arith::ExactAdd, left, right) => {
                moved(self.fold(left)?, self.number(right)?)
            }
            Op::Arith(Arith::Sub | Arith::ExactSub, left, right) => {
                moved(self.fold(left)?, self.number(right)?.wrapping_neg())
            }
            Op::Address { source, base, indices } => {
                let mut address = self.fold(base)?;
                for step in steps(source, indices)? {
                    let Step::Fixed(bytes) = step else { return None };
                    address = moved(address, bytes)?;
                }
                Some(address)
            }
            _ => None,
        }
    }

    fn number(&mut self, constant: &Typed<'a>) -> Option<i64> {
        match self.fold(constant)? {
            Operand::Const(number) => Some(number),
            _ => None,
        }
    }

    fn write(&mut self, constant: &Typed<'a>, offset: u64, global: &mut Global) -> Option<()> {
        let Typed { ty, value } = constant;
        let bytes = match value {
            Value::Zero | Value::Undefined => return Some(()),
            Value::Aggregate(children) => {
                return children.iter().zip(0..).try_for_each(|(child, index)| {
                    let (start, _) =
                        ty.child(index).filter(|(_, ty)| ty.size() == child.ty.size())?;
                    self.write(child, offset + start, global)
                });
            }
            Value::Text(text) => unescape(text),
            Value::Limbs(limbs) => limbs.iter().flat_map(|limb| limb.to_le_bytes()).collect(),
            _ => match self.fold(constant)? {
                Operand::Const(number) => (number & mask(ty.width()?)).to_le_bytes().into(),
                address => {
                    global.addresses.push((offset, address));
                    return self.holds_address(ty).then_some(());
                }
            },
        };
        let bytes = &bytes[..bytes.len().min(ty.size() as usize)];
        if bytes.iter().any(|&byte| byte != 0) {
            global.bytes.resize((offset <= MAX_CONTENTS).then_some(offset as usize)?, 0);
            global.bytes.extend(bytes);
        }
        Some(())
    }
}

fn moved(address: Operand, bytes: i64) -> Option<Operand> {
    match address {
        Operand::Const(number) => Some(Operand::Const(number.wrapping_add(bytes))),
        Operand::Global(id, offset) => Some(Operand::Global(id, offset.wrapping_add(bytes))),
        _ => (bytes == 0).then_some(address),
    }
}
