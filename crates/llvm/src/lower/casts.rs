//! Conversions between integers, pointers and floats.

use heapwright_machine::ir::Float;

use super::Lowered;
use super::arithmetic::float_width;
use super::function::Lowering;
use super::operands::{Parts, width_of};
use crate::read::{Cast, Local, Shape, Type, Typed};

impl<'a> Lowering<'_, '_, 'a> {
    pub fn cast(
        &mut self,
        cast: Cast,
        from: &Typed<'a>,
        to: &Type<'a>,
        result: Option<Local>,
    ) -> Lowered<Parts> {
        let is_wide = |ty: &Type| matches!(ty.shape(), Some(Shape::Wide(_)));
        let signed = matches!(cast, Cast::Signed | Cast::FromSigned);
        if matches!(cast, Cast::Signed | Cast::Unsigned) && (is_wide(&from.ty) || is_wide(to)) {
            return self.wide_cast(from, to, signed);
        }
        if let (Some(result), Type::Pointer, Type::Pointer) = (result, &from.ty, to) {
            self.slots[result as usize].within = self.within(from);
        }
        let (value, old, new) = (self.operand(from)?, width_of(&from.ty)?, width_of(to)?);
        Ok(Parts::One(match cast {
            Cast::Unsigned | Cast::Signed if new == old => value,
            Cast::Unsigned | Cast::Signed if new < old => self.code.narrow(value, new),
            Cast::Unsigned | Cast::Signed => self.code.extend(value, old, signed),
            Cast::Resize => self.code.convert(Float::Resize, float_width(to)?, value),
            Cast::FromSigned | Cast::FromUnsigned => {
                let op = if signed { Float::FromSigned } else { Float::FromUnsigned };
                let value = self.code.extend(value, old, signed);
                self.code.convert(op, float_width(to)?, value)
            }
            Cast::ToSigned | Cast::ToUnsigned => {
                let op = if cast == Cast::ToSigned { Float::ToSigned } else { Float::ToUnsigned };
                let value = self.code.convert(op, float_width(&from.ty)?, value);
                self.code.narrow(value, new)
            }
        }))
    }
}
