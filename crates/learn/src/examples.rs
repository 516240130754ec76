//! The heaps to learn from, and how to read them.

use heapwright_heap::{Instance, Kind, Root, Scalar, Symbol, TypeId, Types, address};

#[derive(Clone, Debug, Default)]
pub struct Example {
    /// What reports call it.
    pub name: String,
    pub instance: Instance,
    /// The globals and functions that its first objects are.
    pub symbols: Vec<Symbol>,
    /// Where each object was in the real program. Empty for a snapshot.
    pub addresses: Vec<u64>,
}

/// Heaps of one program, all seen through the same roots.
#[derive(Clone, Debug, Default)]
pub struct Examples {
    pub types: Types,
    pub roots: Vec<Root>,
    pub valid: Vec<Example>,
    pub invalid: Vec<Example>,
    /// The types were inferred from snapshots, so a pointer's declared type is not known.
    pub has_guessed_types: bool,
}

impl Example {
    /// How many bytes of a live object lie at `at` and after it.
    pub(crate) fn room(&self, at: u64) -> u64 {
        let Some((index, offset)) = self.instance.heap.locate(at) else { return 0 };
        let object = &self.instance.heap.objects[index];
        let is_live = !object.freed && offset >= 0;
        if is_live { u64::from(object.size).saturating_sub(offset as u64) } else { 0 }
    }

    /// A scalar of the record at `at`.
    pub(crate) fn read(&self, at: u64, scalar: &Scalar) -> Option<i128> {
        let (object, offset) = self.instance.heap.locate(at)?;
        let fits = scalar.bit + u64::from(scalar.width) <= self.room(at) * 8;
        let bit = fits.then(|| offset as u64 * 8 + scalar.bit)?;
        let bits = self.instance.heap.bits(object, bit, scalar.width);
        scalar.decode(bits)
    }

    /// The type of the whole element that `at` points into, and the offset in that element.
    pub(crate) fn element(&self, types: &Types, at: u64) -> Option<(TypeId, u64)> {
        let (index, offset) = self.instance.heap.locate(at).filter(|_| self.room(at) > 0)?;
        let ty = innermost_element(types, self.instance.heap.objects[index].ty);
        let offset = offset as u64;
        Some((ty, if types.is_flexible(ty) { offset } else { offset.checked_rem(types[ty].size)? }))
    }

    pub(crate) fn global(&self, name: &str) -> Option<u64> {
        self.symbols.iter().position(|symbol| symbol.name == name).map(address::of)
    }

    /// `node#3`, or with a real address `node at 0x5591a2c0`.
    pub(crate) fn describe(&self, types: &Types, at: u64) -> String {
        let Some((index, _)) = self.instance.heap.locate(at) else { return "the root".into() };
        let noun = types[self.instance.heap.objects[index].ty].noun();
        match (self.symbols.get(index), self.addresses.get(index)) {
            (Some(symbol), _) => symbol.name.clone(),
            (None, Some(real)) => format!("{noun} at {real:#x}"),
            (None, None) => format!("{noun}#{}", index + 1 - self.symbols.len()),
        }
    }
}

pub(crate) fn innermost_element(types: &Types, ty: TypeId) -> TypeId {
    match types[ty].kind {
        Kind::Array { element, .. } => innermost_element(types, element),
        _ => ty,
    }
}
