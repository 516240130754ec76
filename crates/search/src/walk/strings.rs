//! Strings: the few that are generated, and how one is owned.

use heapwright_heap::{Kind, Repr, TypeId, Types};

use super::{Cell, Machine, Step, Stop, Value, require};
use crate::code::{Field, Owner};

/// String number `index`. The first few are prefixes of each other, or branch after one.
pub fn string(index: u64) -> Vec<u8> {
    const FIRST: [&str; 8] = ["a", "ab", "b", "abb", "", "ac", "ba", "abc"];
    if let Some(text) = FIRST.get(index as usize) {
        return text.as_bytes().to_vec();
    }
    // The rest count in bijective base 3, behind prefixes that none of the first have.
    let rest = index - FIRST.len() as u64;
    let mut text = [b"aa", b"bb"][rest as usize % 2].to_vec();
    let mut number = rest / 2;
    while number > 0 {
        text.push(b'a' + ((number - 1) % 3) as u8);
        number = (number - 1) / 3;
    }
    text
}

impl Machine<'_> {
    /// `string(pointer)`, where `ty` is what the pointer is declared to point to.
    pub(super) fn string(&mut self, pointer: Value, ty: TypeId) -> Step<Value> {
        let pointer = self.pointer(pointer)?;
        let values = u64::from(self.env.bounds.values);
        let text = match self.given_string(pointer)? {
            Some(text) => {
                self.store.at.odd_string |= (0..values).all(|index| string(index) != text);
                text
            }
            None => string(self.choose(values)?),
        };
        let types = self.types();
        let byte = |ty: &TypeId| {
            types.scalar(*ty, 0, None).is_some_and(|s| s.width == 8 && s.repr != Repr::Bool)
        };
        let ty = std::iter::once(ty).chain(types.ids()).find(byte);
        let Some((ty, scalar)) = ty.and_then(|ty| Some((ty, types.scalar(ty, 0, None)?))) else {
            return Err(self.not_modelled("a string in a program that has no character type"));
        };
        if let Value::Var(var, _) = pointer {
            self.use_as(pointer, ty);
            self.allocate(var)?;
        }
        let Value::Ptr(object, offset) = self.store.resolve(pointer) else {
            return Err(Stop::Fail);
        };
        let (first, shape) = (i64::from(offset) * 8, self.store.object(object).shape);
        let room = room(types, shape.ty, (offset - shape.start) as u64);
        require(room.is_none_or(|room| (text.len() as u64) < room))?;
        self.claim(
            object,
            first..first + 8 * (text.len() as i64 + 1),
            shape.ty == ty,
            Owner::Pred,
        )?;
        for (index, byte) in (0..).zip(text.iter().chain(&[0])) {
            let (field, value) = (Field::new(scalar, None), Value::Int((*byte).into()));
            self.store
                .add_cell(object, Cell { bit: first + 8 * index, field, value, inherited: false });
        }
        Ok(self.list_of(text.into_iter().map(|byte| Value::Int(byte.into())), false))
    }
}

/// The bytes from `offset` of a `ty` to the end of the fixed array of bytes that is there, if one is.
fn room(types: &Types, ty: TypeId, offset: u64) -> Option<u64> {
    match types[ty].kind {
        Kind::Array { element, length } if types[element].size == 1 => {
            length?.checked_sub(offset).filter(|&n| n > 0)
        }
        Kind::Array { element, .. } => {
            room(types, element, offset.checked_rem(types[element].size)?)
        }
        _ => types.fields(ty).iter().find_map(|field| {
            let inner =
                offset.checked_sub(field.bit / 8).filter(|&inner| inner < types[field.ty].size)?;
            room(types, field.ty, inner)
        }),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn strings_are_distinct() {
        let strings: std::collections::HashSet<_> = (0..5000).map(super::string).collect();
        assert_eq!(strings.len(), 5000);
    }
}
