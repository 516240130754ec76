//! Arithmetic and comparisons, on integers and floats.

use heapwright_machine::ir::{Arith, Builder, Float, Operand, Test};

use super::function::Lowering;
use super::operands::{Parts, width_of};
use super::{Lowered, Unmodelled};
use crate::read::{Shape, Type, Typed};

/// The width of a float that the machine can compute with.
pub fn float_width(ty: &Type) -> Lowered<u8> {
    match *ty {
        Type::Float(width) => Ok(width),
        _ => Err(Unmodelled::computing_with(ty)),
    }
}

impl<'a> Lowering<'_, '_, 'a> {
    pub fn arith(&mut self, op: Arith, left: &Typed<'a>, right: &Typed<'a>) -> Lowered<Parts> {
        if let Some(Shape::Wide(_)) = left.ty.shape() {
            return self.wide_arith(op, left, right);
        }
        let width = width_of(&left.ty)?;
        let (left, right) = (self.operand(left)?, self.operand(right)?);
        Ok(Parts::One(match op {
            _ if width > 1 => self.code.arith(op, width, left, right),
            Arith::Xor if right == Operand::Const(1) => self.code.not(left),
            Arith::And | Arith::Or | Arith::Xor => self.code.arith(op, 64, left, right),
            _ => return Err(Unmodelled::new("arithmetic on 1-bit integers")),
        }))
    }

    pub fn float(&mut self, op: Float, left: &Typed<'a>, right: &Typed<'a>) -> Lowered<Operand> {
        let width = float_width(&left.ty)?;
        let (left, right) = (self.operand(left)?, self.operand(right)?);
        Ok(self.code.float(op, width, left, right))
    }

    pub fn negate(&mut self, value: &Typed<'a>) -> Lowered<Operand> {
        let (width, value) = (float_width(&value.ty)?, self.operand(value)?);
        Ok(self.code.arith(Arith::Xor, width, value, Operand::Const(-1 << (width - 1))))
    }

    pub fn compare(&mut self, how: &str, left: &Typed<'a>, right: &Typed<'a>) -> Lowered<Operand> {
        let (left, right) = (self.operand(left)?, self.operand(right)?);
        let (test, left, right) = match how {
            "eq" => (Test::Eq, left, right),
            "ne" => (Test::Ne, left, right),
            "slt" => (Test::Lt, left, right),
            "sle" => (Test::Le, left, right),
            "sgt" => (Test::Lt, right, left),
            "sge" => (Test::Le, right, left),
            "ult" => (Test::UnsignedLt, left, right),
            "ule" => (Test::UnsignedLe, left, right),
            "ugt" => (Test::UnsignedLt, right, left),
            "uge" => (Test::UnsignedLe, right, left),
            _ => return Err(Unmodelled::malformed()),
        };
        Ok(self.code.compare(test, left, right))
    }

    pub fn compare_floats(
        &mut self,
        how: &str,
        left: &Typed<'a>,
        right: &Typed<'a>,
    ) -> Lowered<Operand> {
        let width = float_width(&left.ty)?;
        let (left, right) = (self.operand(left)?, self.operand(right)?);
        // Each test that not-a-number passes is the opposite of one that it fails.
        let opposite = match how {
            "ueq" => "one",
            "une" => "oeq",
            "ult" => "oge",
            "ule" => "ogt",
            "ugt" => "ole",
            "uge" => "olt",
            "uno" => "ord",
            _ => return ordered(&mut self.code, how, width, left, right),
        };
        let truth = ordered(&mut self.code, opposite, width, left, right)?;
        Ok(self.code.not(truth))
    }
}

/// A comparison that is false if either side is not a number.
fn ordered(code: &mut Builder, how: &str, width: u8, a: Operand, b: Operand) -> Lowered<Operand> {
    let mut test = |op, left, right| code.float(op, width, left, right);
    let (join, first, second) = match how {
        "oeq" => return Ok(test(Float::Eq, a, b)),
        "olt" => return Ok(test(Float::Lt, a, b)),
        "ole" => return Ok(test(Float::Le, a, b)),
        "ogt" => return Ok(test(Float::Lt, b, a)),
        "oge" => return Ok(test(Float::Le, b, a)),
        "one" => (Arith::Or, test(Float::Lt, a, b), test(Float::Lt, b, a)),
        "ord" => (Arith::And, test(Float::Eq, a, a), test(Float::Eq, b, b)),
        _ => return Err(Unmodelled::malformed()),
    };
    Ok(code.arith(join, 64, first, second))
}
