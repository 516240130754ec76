//! What both readers compute with: values, and a heap from which each byte may be taken once.

use std::collections::BTreeSet;

use heapwright_heap::{Heap, Repr, Scalar, TypeId, Types};

#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    /// Addresses and truth values too.
    Number(i128),
    /// A constructor and its fields.
    Data(String, Vec<Value>),
}

impl Value {
    pub fn number(&self) -> i128 {
        match self {
            Value::Number(number) => *number,
            other => panic!("{other:?} is no number"),
        }
    }

    pub fn holds(&self) -> bool {
        self.number() != 0
    }

    pub fn items(&self) -> Vec<Value> {
        match self {
            Value::Data(_, fields) if fields.is_empty() => Vec::new(),
            Value::Data(_, fields) => [vec![fields[0].clone()], fields[1].items()].concat(),
            other => panic!("{other:?} is no list"),
        }
    }
}

impl From<bool> for Value {
    fn from(truth: bool) -> Value {
        Value::Number(truth.into())
    }
}

#[derive(Clone)]
pub struct Memory<'a> {
    pub types: &'a Types,
    pub heap: &'a Heap,
    /// An object, and the first bit of a scalar in it.
    taken: BTreeSet<(usize, u64)>,
}

impl<'a> Memory<'a> {
    pub fn new(types: &'a Types, heap: &'a Heap) -> Self {
        Memory { types, heap, taken: BTreeSet::new() }
    }

    /// Takes a scalar of the `ty` at an address, unless it is taken or there is no such thing.
    pub fn take(&mut self, address: i128, ty: TypeId, scalar: &Scalar) -> Option<i128> {
        let (object, offset) = self.heap.locate(u64::try_from(address).ok()?)?;
        let (offset, found) = (u64::try_from(offset).ok()?, &self.heap.objects[object]);
        let bit = offset * 8 + scalar.bit;
        let fits = bit + u64::from(scalar.width) <= u64::from(found.size) * 8;
        if found.freed
            || !fits
            || offset % self.types[ty].align != 0
            || !self.taken.insert((object, bit))
        {
            return None;
        }
        let value = self.heap.get(object, &Scalar { bit, ..*scalar });
        if scalar.repr == Repr::Float { Some(0) } else { value }
    }

    pub fn footprint(&self) -> Vec<usize> {
        Vec::from_iter(BTreeSet::from_iter(self.taken.iter().map(|&(object, _)| object)))
    }
}

/// Exported text that has been read back.
pub trait Reader {
    /// The outputs of a predicate for these inputs, if it holds of some part of the memory.
    fn run(&self, predicate: &str, inputs: &[i128], memory: &mut Memory) -> Option<Vec<Value>>;
}
