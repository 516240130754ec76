//! The operands that hold a value, and the instructions that only regroup them.

use std::ops::{Deref, Range};

use heapwright_machine::ir::{Operand, narrowed};

use super::constants::fold;
use super::function::Lowering;
use super::{Lowered, Unmodelled};
use crate::read::{Local, Part, Type, Typed, Value, unescape};

/// An operand for each part of a value. None of them changes while the value is in use.
#[derive(Clone, Debug)]
pub enum Parts {
    One(Operand),
    Several(Vec<Operand>),
}

impl Parts {
    pub const NONE: Parts = Parts::Several(Vec::new());
}

impl Deref for Parts {
    type Target = [Operand];

    fn deref(&self) -> &[Operand] {
        match self {
            Parts::One(operand) => std::slice::from_ref(operand),
            Parts::Several(operands) => operands,
        }
    }
}

impl FromIterator<Operand> for Parts {
    fn from_iter<I: IntoIterator<Item = Operand>>(operands: I) -> Parts {
        let mut operands = operands.into_iter().fuse();
        match (operands.next(), operands.next()) {
            (Some(only), None) => Parts::One(only),
            (first, second) => {
                Parts::Several(first.into_iter().chain(second).chain(operands).collect())
            }
        }
    }
}

pub fn parts_of(ty: &Type) -> Lowered<Vec<Part>> {
    ty.parts().ok_or_else(|| Unmodelled(format!("a value of {} bytes in registers", ty.size())))
}

pub fn width_of(ty: &Type) -> Lowered<u8> {
    ty.width().ok_or_else(|| Unmodelled::computing_with(ty))
}

fn count_parts(ty: &Type) -> Lowered<usize> {
    if ty.width().is_some() { Ok(1) } else { Ok(parts_of(ty)?.len()) }
}

/// Which parts of an aggregate belong to the member at `path`.
fn span(ty: &Type, path: &[u64]) -> Lowered<Range<usize>> {
    let (mut offset, mut member) = (0, ty);
    for &index in path {
        let (start, child) = member.child(index).ok_or_else(Unmodelled::malformed)?;
        (offset, member) = (offset + start, child);
    }
    let first = parts_of(ty)?.partition_point(|part| part.offset < offset);
    Ok(first..first + count_parts(member)?)
}

impl<'a> Lowering<'_, '_, 'a> {
    /// One that is used before the text defines it gets registers, which its definition will set.
    pub fn local(&mut self, local: Local, ty: &Type) -> Lowered<Parts> {
        let count = count_parts(ty)?;
        let parts = self.slots[local as usize].parts.get_or_insert_with(|| {
            (self.code.registers(count)..).take(count).map(Operand::Reg).collect()
        });
        Ok(parts.clone())
    }

    pub fn bind(&mut self, local: Local, parts: Parts) {
        let Some(awaited) = &self.slots[local as usize].parts else {
            self.slots[local as usize].parts = Some(parts);
            return;
        };
        for (&to, &from) in awaited.iter().zip(parts.iter()) {
            if let Operand::Reg(to) = to {
                self.code.assign(to, from);
            }
        }
    }

    /// For a value of one part.
    pub fn operand(&mut self, typed: &Typed<'a>) -> Lowered<Operand> {
        width_of(&typed.ty)?;
        Ok(self.operands(typed)?[0])
    }

    /// As many as the type has parts.
    pub fn operands(&mut self, typed: &Typed<'a>) -> Lowered<Parts> {
        if let Some(constant) = fold(self.linker, self.unit, typed) {
            return Ok(Parts::One(constant));
        }
        let count = count_parts(&typed.ty)?;
        let constant = |(part, bits): (Part, i64)| Operand::Const(narrowed(bits, part.bits));
        let parts = match &typed.value {
            Value::Local(local) => self.local(*local, &typed.ty)?,
            Value::Expression(op) => self.evaluate(op, None)?,
            Value::Zero => vec![Operand::Const(0); count].into_iter().collect(),
            Value::Undefined => vec![Operand::Undefined; count].into_iter().collect(),
            Value::Limbs(limbs) => {
                let limbs = limbs.iter().map(|&limb| limb as i64);
                parts_of(&typed.ty)?.into_iter().zip(limbs).map(constant).collect()
            }
            Value::Text(text) => {
                let bytes = unescape(text).into_iter().map(i64::from);
                parts_of(&typed.ty)?.into_iter().zip(bytes).map(constant).collect()
            }
            Value::Aggregate(children) => {
                let children = children.iter().map(|child| Ok(self.operands(child)?.to_vec()));
                children.collect::<Lowered<Vec<_>>>()?.into_iter().flatten().collect()
            }
            Value::Bits(_) | Value::Symbol(_) => return Err(Unmodelled::malformed()),
        };
        if parts.len() == count { Ok(parts) } else { Err(Unmodelled::malformed()) }
    }

    pub fn extract(&mut self, from: &Typed<'a>, path: &[u64]) -> Lowered<Parts> {
        let parts = self.operands(from)?;
        let member = parts.get(span(&from.ty, path)?).ok_or_else(Unmodelled::malformed)?;
        Ok(member.iter().copied().collect())
    }

    pub fn insert(
        &mut self,
        into: &Typed<'a>,
        element: &Typed<'a>,
        path: &[u64],
    ) -> Lowered<Parts> {
        let (mut parts, element) = (self.operands(into)?.to_vec(), self.operands(element)?);
        let member = parts.get_mut(span(&into.ty, path)?).ok_or_else(Unmodelled::malformed)?;
        member.iter_mut().zip(element.iter()).for_each(|(old, &new)| *old = new);
        Ok(parts.into_iter().collect())
    }

    pub fn select(
        &mut self,
        condition: &Typed<'a>,
        then: &Typed<'a>,
        otherwise: &Typed<'a>,
    ) -> Lowered<Parts> {
        let condition = self.operand(condition)?;
        let (then, otherwise) = (self.operands(then)?, self.operands(otherwise)?);
        let pairs = then.iter().zip(otherwise.iter());
        Ok(pairs.map(|(&then, &otherwise)| self.code.select(condition, then, otherwise)).collect())
    }
}
