//! What a walk needs of a Java heap, which has objects and boxes where C has bytes.

use std::ops::Range;

use heapwright_heap::{Boxed, Scalar, TypeId, Types};

/// An instance, an array, or a static field.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Object {
    pub address: u64,
    pub ty: TypeId,
    /// How many elements or fields it has. An instance has at least one.
    pub slots: u64,
    /// The bytes of one slot, in the layout that [`Types`] describe.
    pub stride: u64,
    /// Numbers its first slot. No two slots of a heap have one number.
    pub position: u64,
    /// It is a static field that may be `final`, and so can be read without being owned.
    pub is_constant: bool,
    /// For the heap's own use.
    pub(crate) handle: usize,
}

impl Object {
    #[inline]
    pub fn bytes(&self) -> Range<u64> {
        self.address..self.address + self.slots * self.stride
    }

    /// The slot that holds this bit.
    #[inline]
    pub fn slot_at(&self, bit: u64) -> u64 {
        bit >> (3 + self.stride.trailing_zeros())
    }

    /// How to read a slot, unless the types leave it out.
    pub fn scalar(&self, types: &Types, slot: u64) -> Option<Scalar> {
        let ty = match types.class(self.ty) {
            Some(_) => types
                .element(self.ty)
                .or_else(|| types.fields(self.ty).get(slot as usize).map(|field| field.ty))?,
            None => self.ty,
        };
        types.scalar(ty, slot * self.stride * 8, None)
    }
}

/// A word is null, the address of an object, or a box. Equal boxes have one word, but only
/// [`boxed`](Objects::boxed) can tell what it holds.
pub trait Objects: Sync {
    /// The word must come from this heap. None for null and for a box.
    fn locate(&self, word: u64) -> Option<Object>;

    /// The bits of a slot that the object has. None if the file lacks what it refers to.
    fn slot(&self, object: &Object, slot: u64) -> Option<u64>;

    fn boxed(&self, word: u64) -> Option<Boxed>;

    fn word(&self, boxed: &Boxed) -> u64;

    /// The objects that start in a range of addresses, in order. Arrays of numbers may be left out.
    fn within(&self, addresses: Range<u64>) -> Box<dyn Iterator<Item = Object> + '_>;

    /// Calls `each` with the slots of an object that may lead to others, and their words. This is
    /// faster than reading them, but only the words of instances and arrays of references are right.
    fn links(&self, object: &Object, each: &mut dyn FnMut(u64, u64));

    /// The type and the bits of a field that [`Types`] leave out.
    fn hidden_field(&self, _: &Object, _name: &str) -> Option<(TypeId, Option<u64>)> {
        None
    }

    /// A dump does not say which interfaces a class implements. Only its class file does.
    fn knows_interfaces(&self, _: TypeId) -> bool {
        true
    }

    fn all(&self) -> Box<dyn Iterator<Item = Object> + '_> {
        self.within(0..u64::MAX)
    }

    /// Whether every `sub` is a `sup`, if that is known.
    #[inline]
    fn extends(&self, types: &Types, sub: TypeId, sup: TypeId) -> Option<bool> {
        if types.extends(sub, sup) {
            return Some(true);
        }
        let referent = |array| types.pointee(types.element(array)?);
        if let Some((sub, sup)) = referent(sub).zip(referent(sup)) {
            return self.extends(types, sub, sup);
        }
        let is_interface = types.class(sup).is_some_and(|class| class.is_interface);
        (!is_interface || self.knows_interfaces(sub)).then_some(false)
    }

    /// That of an object or a box.
    fn class_at(&self, types: &Types, word: u64) -> Option<TypeId> {
        self.locate(word)
            .map(|object| object.ty)
            .or_else(|| types.box_class(self.boxed(word)?.kind()))
    }
}
