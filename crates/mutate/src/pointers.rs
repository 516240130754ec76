//! Where else in an instance a pointer could lead.

use heapwright_heap::{Heap, Kind, Schema, TypeId, Types, address};

pub struct Targets<'a> {
    pub schema: &'a Schema,
    pub heap: &'a Heap,
    /// The pointers that the instance holds, each with the type that it is taken to point to.
    pub held: &'a [(TypeId, i128)],
}

impl Targets<'_> {
    /// Null, and every address that a pointer to `wanted` could hold in the place of `current`.
    pub fn of(&self, wanted: TypeId, current: i128) -> Vec<i128> {
        let located = self.heap.locate(current as u64 & address::MASK);
        let mut found = vec![0];
        match located {
            // Nothing says what it points to, so it goes to the same place in like objects.
            Some((object, _)) if wanted == Types::VOID => {
                let inside = current - i128::from(address::of(object));
                found.extend(self.starts(self.type_of(object)).map(|start| start + inside));
            }
            None if wanted == Types::VOID => {
                let allocated = self.schema.symbols.len()..self.heap.objects.len();
                found.extend(allocated.map(|object| i128::from(address::of(object))));
            }
            _ if self.is_buffer(wanted, located) => found.extend(self.starts(wanted)),
            _ => found.extend((0..self.heap.objects.len()).flat_map(|of| self.members(of, wanted))),
        }
        // These take in a sentinel that is cast to the type of the nodes.
        found.extend(self.held.iter().filter(|(ty, _)| *ty == wanted).map(|&(_, held)| held));
        found.sort_unstable();
        found.dedup();
        found
    }

    /// Whether a pointer is one to arrays, strings or functions, which it only meets at the start.
    fn is_buffer(&self, wanted: TypeId, current: Option<(usize, i64)>) -> bool {
        match self.schema.types[wanted].kind {
            Kind::Record { .. } => false,
            Kind::Pointer(_) => {
                current.is_some_and(|(object, at)| at == 0 && self.type_of(object) == wanted)
            }
            _ => current.is_none_or(|(object, _)| self.type_of(object) == wanted),
        }
    }

    fn type_of(&self, object: usize) -> TypeId {
        self.schema.symbols.get(object).map_or(self.heap.objects[object].ty, |symbol| symbol.ty)
    }

    fn starts(&self, ty: TypeId) -> impl Iterator<Item = i128> {
        let objects =
            (0..self.heap.objects.len()).filter(move |&object| self.type_of(object) == ty);
        objects.map(|object| address::of(object).into())
    }

    /// The slots of a global that the instance does not use are no part of it.
    fn members(&self, object: usize, wanted: TypeId) -> impl Iterator<Item = i128> {
        let (types, ty) = (&self.schema.types, self.type_of(object));
        let size = types[ty].size.max(self.heap.objects[object].size.into());
        let offsets = types.offsets_of(wanted, ty, size).into_iter();
        let is_used = move |offset: &u64| {
            let mut patches =
                self.heap.patches.iter().filter(|patch| patch.object as usize == object);
            object >= self.schema.symbols.len()
                || patches.any(|patch| patch.bits.contains(&(*offset as u32 * 8)))
        };
        offsets.filter(is_used).map(move |offset| (address::of(object) + offset).into())
    }
}
