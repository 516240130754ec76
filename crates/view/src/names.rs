//! What objects and their pointers are called.

use heapwright_heap::{Field, Kind, Object, TypeId, Types, address};
use heapwright_recognise::Link;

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
        let (types, Object { ty, size, .. }) = (self.types(), *self.object(object));
        let (mut start, mut offset) = (String::new(), u64::from(bit / 8));
        if types.elements(ty, size.into()) > 1 {
            (start, offset) = (format!("[{}]", offset / types[ty].size), offset % types[ty].size);
        }
        let link = self.links().at(object, bit).map(|link| self.links()[link]);
        let misfit = |(_, ty): &(String, TypeId)| link.map(|link| self.misfit(*ty, &link));
        let best = scalars_at(types, ty, offset, start).into_iter().min_by_key(misfit);
        best.map(|(path, _)| path).unwrap_or_default()
    }

    /// Ranks the members of a union by how well each explains the link that they hold.
    pub(crate) fn misfit(&self, ty: TypeId, link: &Link) -> u8 {
        let (types, target) = (self.types(), self.object(link.to).ty);
        let offset = u64::from(link.offset).checked_rem(types[target].size).unwrap_or(0);
        match types.pointee(ty) {
            Some(pointee) if types.holds(target, offset, pointee) => 0,
            Some(Types::VOID) => 1,
            Some(_) => 2,
            None => 3,
        }
    }

    /// `node#3.next`.
    pub(crate) fn place(&self, object: u32, bit: u32) -> String {
        let member = self.member(object, bit);
        let dot = if member.is_empty() || member.starts_with('[') { "" } else { "." };
        format!("{}{dot}{member}", self.title(object))
    }
}

/// The scalars of a `ty` that hold a byte, each with its path: several, in a union.
fn scalars_at(types: &Types, ty: TypeId, offset: u64, path: String) -> Vec<(String, TypeId)> {
    if offset >= types[ty].size && !types.is_flexible(ty) {
        return Vec::new();
    }
    match &types[ty].kind {
        &Kind::Array { element, .. } => {
            let stride = types[element].size.max(1);
            scalars_at(types, element, offset % stride, format!("{path}[{}]", offset / stride))
        }
        Kind::Record { fields, .. } => {
            let dot = if path.is_empty() { "" } else { "." };
            let within = |field: &Field| {
                let (rest, path) = (offset - field.bit / 8, format!("{path}{dot}{}", field.name));
                scalars_at(types, field.ty, rest, path)
            };
            fields.iter().filter(|field| field.bit / 8 <= offset).flat_map(within).collect()
        }
        _ => vec![(path, ty)],
    }
}
