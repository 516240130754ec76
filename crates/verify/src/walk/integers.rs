//! Arithmetic that never wraps, and the conversions at its border with the real code.

use heapwright_heap::{INF, Kind, Repr, TypeId};
use heapwright_logic::{Bitwise, Int};
use heapwright_shape::ir::{Arith, Ty};
use heapwright_symbolic::{End, Outcome};

use super::Walk;
use super::pointers::Role;
use crate::value::{INFINITY, Value};

fn too_large() -> End {
    End::not_modelled("a number of over 119 bits")
}

pub fn literal(number: i128) -> Outcome<Int> {
    match number.abs() {
        INF => Ok(Int::of(number.signum() * INFINITY)),
        INFINITY.. => Err(too_large()),
        _ => Ok(Int::of(number)),
    }
}

impl Walk<'_, '_> {
    /// The sign of a number that is infinite.
    #[inline]
    fn infinity(&mut self, number: Int) -> Outcome<Option<i128>> {
        let (least, most) = self.logic().range(number);
        for (sign, end) in [(1, most), (-1, -least)] {
            if end >= INFINITY {
                let upright = self.logic().scale(number, sign);
                let is_infinite = self.logic().le(INFINITY, upright);
                if self.state().decide(is_infinite)? {
                    return Ok(Some(sign));
                }
            }
        }
        Ok(None)
    }

    pub fn arith(&mut self, op: Arith, a: Int, b: Int) -> Outcome<Int> {
        match op {
            Arith::Max => return Ok(self.logic().max(a, b)),
            Arith::Min => return Ok(self.logic().min(a, b)),
            _ => {}
        }
        if let signs @ ((Some(_), _) | (_, Some(_))) = (self.infinity(a)?, self.infinity(b)?) {
            let [a, b] = [signs.0, signs.1].map(|sign| sign.unwrap_or(0) * INF);
            return op.apply(a, b).map_or_else(|_| self.fail(), literal);
        }
        let result = match op {
            Arith::Add => self.logic().add(a, b),
            Arith::Sub => self.logic().sub(a, b),
            Arith::Mul => self.logic().mul(a, b),
            Arith::Div | Arith::Rem => {
                let is_zero = self.logic().eq(b, 0);
                self.demand(!is_zero)?;
                let b = self.state().divisor(b)?;
                if op == Arith::Div {
                    self.logic().quotient(a, b)
                } else {
                    self.logic().remainder(a, b)
                }
            }
            Arith::Shl | Arith::Shr => {
                let is_natural = self.logic().le(0, b);
                self.demand(is_natural)?;
                let by = self.state().number(b, "a shift")?;
                let power = (by < 120).then(|| 1 << by).ok_or_else(too_large)?;
                if op == Arith::Shl {
                    self.logic().scale(a, power)
                } else {
                    self.logic().floor(a, power)
                }
            }
            Arith::BitAnd => self.logic().bitwise(Bitwise::And, a, b),
            Arith::BitOr => self.logic().bitwise(Bitwise::Or, a, b),
            _ => self.logic().bitwise(Bitwise::Xor, a, b),
        };
        // A lemma is proved for arguments that no input has, and what happens to those is no matter.
        let (least, most) = self.logic().range(result);
        if most.max(-least) < INFINITY || self.sighting.is_some() {
            Ok(result)
        } else {
            Err(too_large())
        }
    }

    pub fn cast(&mut self, value: &Value, from: &Ty, to: &Ty) -> Outcome<Int> {
        let number = self.number(value);
        match (from, to) {
            (Ty::Int, Ty::Ptr(_)) => Ok(self.logic().signed(number, 64)),
            (Ty::Ptr(_), Ty::Int) => {
                let is_generic =
                    self.resolve(number, false)?.is_some_and(|(_, of)| of.role == Role::Element);
                let offset = self.logic().normal(number).offset();
                if is_generic || self.state().is_address(offset as u64) {
                    return Err(End::not_modelled("a check that depends on where objects lie"));
                }
                Ok(number)
            }
            _ => Ok(number),
        }
    }

    /// A number as the real code gets it in a parameter of this type.
    pub fn as_register(&mut self, number: Int, ty: TypeId) -> Int {
        match self.types.scalar(ty, 0, None) {
            Some(scalar) if scalar.repr == Repr::Unsigned && self.types.is_java() => {
                self.logic().unsigned(number, scalar.width)
            }
            Some(scalar) if scalar.repr == Repr::Bool => number,
            scalar => self.logic().signed(number, scalar.map_or(64, |scalar| scalar.width)),
        }
    }

    /// What a result of the real code is to a predicate.
    pub fn result_of(&mut self, register: Int, declared: TypeId, ty: &Ty) -> Outcome<Value> {
        let Some(scalar) = self.types.scalar(declared, 0, None) else { return Ok(Value::Unit) };
        let number = match scalar.repr {
            Repr::Float => return Err(End::not_modelled("a result that is a float")),
            Repr::Unsigned | Repr::Bool => self.logic().unsigned(register, scalar.width),
            _ => self.logic().signed(register, scalar.width),
        };
        Ok(if let Ty::Bool = ty {
            Value::Bool(!self.logic().eq(number, 0))
        } else {
            Value::Int(number)
        })
    }

    pub fn refuse_floats(&self, types: &[TypeId]) -> Outcome {
        let has_float = types.iter().any(|&ty| matches!(self.types[ty].kind, Kind::Float));
        if has_float { Err(End::not_modelled("an argument that is a float")) } else { Ok(()) }
    }
}
