//! The concrete heap that a finished walk stands for.

use std::ops::Range;

use heapwright_heap::{Heap, Instance, JUNK, Patch, address};

use super::{Machine, Source, Value, Var};
use crate::block::{Digit, Holder};

/// Splits `bits` at word boundaries, giving each word's index and the mask of its part.
pub fn word_masks(bits: Range<i64>) -> impl Iterator<Item = (i64, u64)> {
    let words = if bits.is_empty() {
        0..0
    } else {
        bits.start.div_euclid(64)..(bits.end + 63).div_euclid(64)
    };
    words.map(move |word| {
        let (low, high) = ((bits.start - word * 64).max(0), (bits.end - word * 64).min(64));
        (word, u64::MAX >> (64 - (high - low)) << low)
    })
}

impl Machine<'_> {
    /// How many bytes an object takes in a heap: none for a symbol that the walk leaves alone.
    pub fn stored_size(&self, object: u32) -> u32 {
        let state = self.store.object(object);
        if state.claims.is_empty() && (object as usize) < self.env.symbols() {
            0
        } else {
            state.shape.size
        }
    }

    pub fn patches(&self) -> Vec<Patch> {
        let symbols = self.store.objects()[..self.env.symbols()].iter().zip(0..);
        let claimed = symbols.flat_map(|(state, object)| {
            state.claimed(|_| true).into_iter().map(move |b| (object, b))
        });
        claimed
            .map(|(object, bits)| Patch { object, bits: bits.start as u32..bits.end as u32 })
            .collect()
    }

    /// The root's arguments.
    pub fn arguments(&self, count: usize) -> impl Iterator<Item = Value> {
        self.store.registers[..count].iter().map(|&arg| self.store.resolve(arg))
    }

    /// Overwrites `digits` with the intervals that are left. Each lies in one argument or cell.
    pub fn write_digits(&self, args: usize, digits: &mut Vec<Digit>) {
        digits.clear();
        let mut add = |value: Value, holder: Holder| {
            let (value, boxed) = match self.store.resolve(value) {
                Value::Boxed(kind, number) => (Value::Var(number, 0), Some(kind)),
                _ => (value, None),
            };
            if let Value::Var(var, _) = value
                && let Var { value: None, interval: Some((first, last)), .. } = *self.store.var(var)
            {
                digits.push(Digit { holder, boxed, first, count: (last - first + 1) as u32 });
            }
        };
        for (index, object) in self.store.objects().iter().enumerate() {
            for cell in &object.cells {
                let bit = (cell.bit - object.shape.bits().start) as u64;
                add(cell.value, Holder::Object(index, cell.field.scalar(bit)));
            }
        }
        (0..args).for_each(|arg| add(self.store.registers[arg], Holder::Arg(arg)));
    }

    /// The number for a chosen value, when each object keeps its index.
    pub fn number(&self, value: Value) -> Option<i128> {
        match self.store.resolve(value) {
            Value::Int(value) => Some(value),
            Value::Ptr(object, offset) => {
                let offset = offset - self.store.object(object).shape.start;
                Some(address::of(object as usize).wrapping_add_signed(offset.into()).into())
            }
            _ => None,
        }
    }

    /// Adds one object to the end of a heap.
    #[inline]
    pub fn append_object(&self, object: u32, heap: &mut Heap) {
        let state = self.store.object(object);
        let index = heap.allocate(state.shape.ty, self.stored_size(object));
        let start = state.shape.bits().start;
        for claim in state.claims.iter().filter(|claim| claim.source == Source::Junk) {
            fill_junk(heap, index, claim.bits.start - start..claim.bits.end - start);
        }
        if !state.claims.is_empty() {
            for (word, blank) in self.types().blanks(state.shape.ty) {
                heap.set_bits(index, word as u64 * 64, 64, blank);
            }
        }
        for cell in &state.cells {
            if let Some(number) = self.number(cell.value) {
                heap.set(index, &cell.field.scalar((cell.bit - start) as u64), number);
            }
        }
    }

    /// Overwrites `instance` with that of a path which made no tabled call.
    pub fn write_instance(&self, args: usize, instance: &mut Instance) {
        let heap = &mut instance.heap;
        heap.objects.clear();
        heap.words.clear();
        heap.patches = self.patches();
        (0..self.store.at.objects).for_each(|object| self.append_object(object, heap));
        instance.args.clear();
        instance.args.extend(self.arguments(args).map(|arg| self.number(arg).unwrap_or(0)));
    }
}

fn fill_junk(heap: &mut Heap, object: usize, bits: Range<i64>) {
    let first = heap.objects[object].word as usize;
    word_masks(bits).for_each(|(word, mask)| heap.words[first + word as usize] |= JUNK & mask);
}
