//! The values of C expressions, and what the operators do to them.

use heapwright_heap::{Kind, TypeId, Types};
use heapwright_shape::Diagnostic;
use heapwright_shape::ir::Arith;

use super::{Outcome, Scope, refuse};
use crate::memory::Absence;

#[derive(Clone, Copy, Debug)]
pub struct Operand {
    pub ty: TypeId,
    pub form: Form,
}

#[derive(Clone, Copy, Debug)]
pub enum Form {
    /// An lvalue. A bit-field has its first bit and its width.
    At(u64, Option<(u64, u32)>),
    /// A number, or the bits of a small struct that is in a register.
    Value(i128),
}

impl Operand {
    /// A number, cut to fit its type as C would cut it.
    pub fn number(types: &Types, ty: TypeId, value: i128) -> Operand {
        let fitted =
            types.scalar(ty, 0, None).and_then(|scalar| scalar.decode(scalar.encode(value)));
        Operand { ty, form: Form::Value(fitted.unwrap_or(value)) }
    }

    /// Its type and value. An array stands for its first element's address, and so does a function.
    pub fn load(self, scope: &mut dyn Scope) -> Outcome<(TypeId, i128)> {
        let types = scope.program().types_mut();
        let (address, field) = match (self.form, &types[self.ty].kind) {
            (Form::At(address, _), &Kind::Array { element, .. }) => {
                return Ok((types.pointer_to(element), address.into()));
            }
            (Form::At(address, _), Kind::Function(_)) => {
                return Ok((types.pointer_to(self.ty), address.into()));
            }
            (Form::Value(value), _) if types.scalar(self.ty, 0, None).is_some() => {
                return Ok((self.ty, value));
            }
            (Form::Value(_), _) => return Err(no_address()),
            (Form::At(address, field), _) => (address, field),
        };
        let Some(scalar) = types.scalar(self.ty, field.map_or(0, |f| f.0), field.map(|f| f.1))
        else {
            return refuse(format!("a `{}` is no number and no pointer", types[self.ty].name));
        };
        match scope.bits(address, scalar.bit, scalar.width).map(|bits| scalar.decode(bits)) {
            Ok(Some(value)) => Ok((self.ty, value)),
            Ok(None) => refuse("it reads a float that is not a whole number"),
            Err(Absence::Unmapped) if address < 4096 => refuse("it follows a null pointer"),
            Err(Absence::Unmapped) => refuse(format!("it reads {address:#x}, which is not mapped")),
            Err(Absence::Missing) => Err(scope.missing(address)),
        }
    }

    pub fn address(self, scope: &mut dyn Scope) -> Outcome<Operand> {
        let Form::At(address, None) = self.form else { return Err(no_address()) };
        let ty = scope.program().types_mut().pointer_to(self.ty);
        Ok(Operand { ty, form: Form::Value(address.into()) })
    }

    pub fn target(self, scope: &mut dyn Scope) -> Outcome<Operand> {
        let (ty, address) = self.load(scope)?;
        let types = scope.program().types();
        match types.pointee(ty) {
            Some(ty) => Ok(Operand { ty, form: Form::At(address as u64, None) }),
            None => refuse(format!("a `{}` is not a pointer", types[ty].name)),
        }
    }

    /// `.` and `->` are alike, as in a shape file.
    pub fn member(self, name: &str, scope: &mut dyn Scope) -> Outcome<Operand> {
        let is_record = matches!(scope.program().types()[self.ty].kind, Kind::Record { .. });
        let record = if is_record { self } else { self.target(scope)? };
        let types = scope.program().types();
        let fields = types.fields(record.ty);
        let Some(field) = fields.iter().find(|field| field.name == name) else {
            let names: Vec<&str> = fields.iter().map(|field| &*field.name).collect();
            let help = match names.is_empty() {
                true => "the debug information gives it no members".into(),
                false => format!("it has {}", names.join(", ")),
            };
            let message = format!("`{}` has no member `{name}`", types[record.ty].name);
            return Err(Diagnostic::unplaced(message).help(help).suggest(name, names).into());
        };
        let form = match record.form {
            Form::At(address, _) => {
                let bits = field.width.map(|width| (field.bit % 8, width));
                Form::At(address.wrapping_add(field.bit / 8), bits)
            }
            Form::Value(bits) => {
                let bits = bits >> field.bit.min(64);
                let scalar = types.scalar(field.ty, 0, field.width);
                Form::Value(scalar.and_then(|s| s.decode(bits as u64 & s.ones())).unwrap_or(bits))
            }
        };
        Ok(Operand { ty: field.ty, form })
    }

    pub fn apply(self, op: Arith, other: Operand, scope: &mut dyn Scope) -> Outcome<Operand> {
        let ((left, a), (right, mut b)) = (self.load(scope)?, other.load(scope)?);
        let types = scope.program().types();
        let is_unsigned = |ty: TypeId| types[ty].kind == Kind::Int { signed: false };
        let ty = match (types.pointee(left), types.pointee(right), op) {
            (Some(element), None, Arith::Add | Arith::Sub) => {
                b = b.saturating_mul(types[element].size.max(1).into());
                left
            }
            (None, None, _) => {
                let is_shift = matches!(op, Arith::Shl | Arith::Shr);
                let all = [if is_shift { left } else { right }, left, Types::INT];
                all.into_iter().max_by_key(|&ty| (types[ty].size, is_unsigned(ty))).unwrap_or(left)
            }
            _ => return refuse("a pointer can only have a number added to it or taken from it"),
        };
        let value = op.apply(a, b).or_else(|_| refuse("its arithmetic is undefined"))?;
        Ok(Operand::number(types, ty, value))
    }
}

fn no_address() -> super::Refusal {
    Diagnostic::unplaced(
        "the value has no address: it is computed, or was optimised into a register",
    )
    .help("name the value itself, or build with -O0")
    .into()
}
