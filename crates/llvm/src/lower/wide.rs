//! Integers of more than 64 bits, as far as long runs of bit-fields need them: conversions, bitwise
//! operations, and shifts by constants.

use heapwright_machine::ir::{Arith, Builder, Operand};

use super::function::Lowering;
use super::operands::{Parts, parts_of};
use super::{Lowered, Unmodelled};
use crate::read::{Shape, Type, Typed};

const ZERO: Operand = Operand::Const(0);

/// An integer that has been extended for ever, in both directions.
struct Limbs {
    /// Of 64 bits each, lowest first.
    limbs: Vec<Operand>,
    above: Operand,
}

impl Limbs {
    fn limb(&self, index: i64) -> Operand {
        usize::try_from(index).map_or(ZERO, |index| *self.limbs.get(index).unwrap_or(&self.above))
    }

    /// The value of type `ty` whose lowest bit is bit `start` of this.
    fn window(&self, code: &mut Builder, start: i64, ty: &Type) -> Lowered<Parts> {
        let shift = start.rem_euclid(64);
        let parts = parts_of(ty)?.into_iter().zip(start.div_euclid(64)..);
        let parts = parts.map(|(part, index)| {
            let mut bits = self.limb(index);
            if shift > 0 {
                let low = code.arith(Arith::UnsignedShr, 64, bits, Operand::Const(shift));
                let high =
                    code.arith(Arith::Shl, 64, self.limb(index + 1), Operand::Const(64 - shift));
                bits = code.arith(Arith::Or, 64, low, high);
            }
            code.narrow(bits, part.bits)
        });
        Ok(parts.collect())
    }
}

impl<'a> Lowering<'_, '_, 'a> {
    fn limbs(&mut self, value: &Typed<'a>, signed: bool) -> Lowered<Limbs> {
        let (operands, parts) = (self.operands(value)?, parts_of(&value.ty)?);
        let limbs = operands.iter().zip(parts);
        let limbs: Vec<_> =
            limbs.map(|(&limb, part)| self.code.extend(limb, part.bits, signed)).collect();
        let above = match limbs.last() {
            Some(&top) if signed => self.code.arith(Arith::Shr, 64, top, Operand::Const(63)),
            _ => ZERO,
        };
        Ok(Limbs { limbs, above })
    }

    pub fn wide_cast(&mut self, from: &Typed<'a>, to: &Type<'a>, signed: bool) -> Lowered<Parts> {
        let is_vector = |ty: &&Type| matches!(ty.shape(), Some(Shape::Vector(..)));
        if let Some(vector) = [&from.ty, to].into_iter().find(is_vector) {
            return Err(Unmodelled::computing_with(vector));
        }
        self.limbs(from, signed)?.window(&mut self.code, 0, to)
    }

    pub fn wide_arith(&mut self, op: Arith, left: &Typed<'a>, right: &Typed<'a>) -> Lowered<Parts> {
        let (ty, right) = (&left.ty, self.operands(right)?);
        let bits: i64 = parts_of(ty)?.iter().map(|part| i64::from(part.bits)).sum();
        let distance = match *right {
            [Operand::Const(low), ref high @ ..] if high.iter().all(|&limb| limb == ZERO) => {
                Some(low).filter(|low| (0..bits).contains(low))
            }
            _ => None,
        };
        match (op, distance) {
            (Arith::And | Arith::Or | Arith::Xor, _) => {
                let left = self.operands(left)?;
                let pairs = left.iter().zip(right.iter());
                Ok(pairs.map(|(&left, &right)| self.code.arith(op, 64, left, right)).collect())
            }
            (Arith::Shl, Some(by)) => self.limbs(left, false)?.window(&mut self.code, -by, ty),
            (Arith::Shr | Arith::UnsignedShr, Some(by)) => {
                self.limbs(left, op == Arith::Shr)?.window(&mut self.code, by, ty)
            }
            _ => Err(Unmodelled::computing_with(ty)),
        }
    }
}
