//! What objects and their pointers are called.

use heapwright_heap::{Kind, Object, TypeId, Types, address};

use crate::survey::Survey;

impl Survey {
    pub(crate) fn global(&self, object: u32) -> Option<&str> {
        self.cut.schema.symbols.get(object as usize).map(|symbol| &*symbol.name)
    }

    /// `node@0x4052a0`, `node#3` or a global's name.
    pub(crate) fn title(&self, object: u32) -> String {
        let noun = || self.types()[self.object(object).ty].noun();
        match self.global(object) {
            Some(name) => name.into(),
            None if self.has_addresses => {
                format!("{}@{:#x}", noun(), self.cut.addresses[object as usize])
            }
            None => noun() + &self.short(object),
        }
    }

    /// Enough of a title to tell an object from its neighbours.
    pub(crate) fn short(&self, object: u32) -> String {
        let at = self.cut.addresses[object as usize];
        match self.global(object) {
            Some(name) => name.into(),
            None if self.has_addresses => format!("…{:05x}", at & 0xf_ffff),
            None => {
                let index = address::split(at).map_or(0, |(index, _)| index);
                format!("#{}", (index + 1).saturating_sub(self.cut.schema.symbols.len()))
            }
        }
    }

    /// The name of the pointer at a bit of an object: `link.next`, `[3]`.
    pub(crate) fn member(&self, object: u32, bit: u32) -> String {
        let Object { ty, size, .. } = *self.object(object);
        let (types, offset) = (self.types(), u64::from(bit / 8));
        let mut path = String::new();
        let (mut at, mut rest) = (ty, offset);
        if types.elements(ty, size.into()) > 1 {
            (path, rest) = (format!("[{}]", offset / types[ty].size), offset % types[ty].size);
        }
        while let Some((step, inner, within)) = step_toward(types, at, rest) {
            let dot = if path.is_empty() || step.starts_with('[') { "" } else { "." };
            (path, at, rest) = (format!("{path}{dot}{step}"), inner, within);
        }
        path
    }

    /// `node#3.next`.
    pub(crate) fn place(&self, object: u32, bit: u32) -> String {
        let member = self.member(object, bit);
        let dot = if member.is_empty() || member.starts_with('[') { "" } else { "." };
        format!("{}{dot}{member}", self.title(object))
    }
}

/// The part of a `ty` that holds a byte, its type, and the offset in it. In a union, a part with
/// pointers is preferred.
fn step_toward(types: &Types, ty: TypeId, offset: u64) -> Option<(String, TypeId, u64)> {
    if let Kind::Array { element, .. } = types[ty].kind {
        let stride = types[element].size;
        return Some((format!("[{}]", offset.checked_div(stride)?), element, offset % stride));
    }
    let holders = types.fields(ty).iter().filter(|field| {
        let rest = offset.checked_sub(field.bit / 8);
        rest.is_some_and(|rest| rest < types[field.ty].size || types.is_flexible(field.ty))
    });
    let is_plain = |ty| types.pointee(ty).is_none() && types.scalar(ty, 0, None).is_some();
    let field = holders.min_by_key(|field| is_plain(field.ty))?;
    Some((field.name.clone(), field.ty, offset - field.bit / 8))
}
