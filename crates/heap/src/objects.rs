//! A concrete heap: objects side by side in one run of words, pointing at each other by address.

use std::ops::Range;

use crate::address;
use crate::scalar::Scalar;
use crate::types::{TypeId, Types};

/// What fills memory that stands for fresh `malloc` memory. As a pointer it is never mapped.
pub const JUNK: u64 = 0xbebe_bebe_bebe_bebe;

/// A global or a function whose address a shape file uses.
#[derive(Clone, Debug, PartialEq)]
pub struct Symbol {
    pub name: String,
    pub ty: TypeId,
    /// The translation unit that can name it.
    pub unit: usize,
}

impl Symbol {
    /// What a report calls it. In Java that leaves out the package and any outer class.
    pub fn title(&self, types: &Types) -> &str {
        let class =
            self.name.rsplit_once('.').filter(|_| types.is_java()).map_or("", |(class, _)| class);
        &self.name[class.rfind(['.', '$']).map_or(0, |at| at + 1)..]
    }
}

/// What is needed to make sense of a heap.
#[derive(Clone, Debug, Default)]
pub struct Schema {
    pub types: Types,
    /// Symbol `i` is object `i` of every heap. The allocated objects follow.
    pub symbols: Vec<Symbol>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Object {
    /// Its outermost type, or that of its elements; `void` when unknown.
    pub ty: TypeId,
    /// In bytes. Zero for a function, and for a global of which the heap says nothing.
    pub size: u32,
    /// Where its bytes start in [`Heap::words`].
    pub word: u32,
    pub freed: bool,
}

impl Object {
    pub fn words(&self) -> Range<usize> {
        self.word as usize..(self.word + self.size.div_ceil(8)) as usize
    }
}

/// Bits of a global that an input sets. Its other bits keep the program's initial values.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Patch {
    pub object: u32,
    pub bits: Range<u32>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Heap {
    /// Object `i` is at [`address::of(i)`](address::of).
    pub objects: Vec<Object>,
    pub words: Vec<u64>,
    pub patches: Vec<Patch>,
}

/// A heap with the arguments of a predicate or an op. Pointers are addresses; `true` is 1.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Instance {
    pub heap: Heap,
    pub args: Vec<i128>,
}

/// The name and type of one of an instance's arguments.
#[derive(Clone, Debug, PartialEq)]
pub struct Root {
    pub name: String,
    pub ty: TypeId,
}

impl Heap {
    /// Adds a zeroed object and gives its index.
    pub fn allocate(&mut self, ty: TypeId, size: u32) -> usize {
        let object = Object { ty, size, word: self.words.len() as u32, freed: false };
        self.words.resize(object.words().end, 0);
        self.objects.push(object);
        self.objects.len() - 1
    }

    /// The object whose window holds `address`, and the offset from its start.
    #[inline]
    pub fn locate(&self, address: u64) -> Option<(usize, i64)> {
        address::split(address).filter(|&(object, _)| object < self.objects.len())
    }

    /// The `width` bits at `bit` of an object, within which they must lie.
    pub fn bits(&self, object: usize, bit: u64, width: u32) -> u64 {
        let (word, shift) = (self.objects[object].word as usize + bit as usize / 64, bit % 64);
        let mut bits = self.words[word] >> shift;
        if shift + u64::from(width) > 64 {
            bits |= self.words[word + 1] << (64 - shift);
        }
        bits & (u64::MAX >> (64 - width))
    }

    pub fn set_bits(&mut self, object: usize, bit: u64, width: u32, bits: u64) {
        let (word, shift) = (self.objects[object].word as usize + bit as usize / 64, bit % 64);
        let ones = u64::MAX >> (64 - width);
        self.words[word] = self.words[word] & !(ones << shift) | (bits & ones) << shift;
        if shift + u64::from(width) > 64 {
            let next = &mut self.words[word + 1];
            *next = *next & !(ones >> (64 - shift)) | (bits & ones) >> (64 - shift);
        }
    }

    /// The number in a scalar of an object; see [`Scalar::decode`].
    pub fn get(&self, object: usize, scalar: &Scalar) -> Option<i128> {
        scalar.decode(self.bits(object, scalar.bit, scalar.width))
    }

    pub fn set(&mut self, object: usize, scalar: &Scalar, value: i128) {
        self.set_bits(object, scalar.bit, scalar.width, scalar.encode(value));
    }
}
