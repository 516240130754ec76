//! The heap that a call left, read from the test program's dump.

use heapwright_heap::{Heap, Instance, Schema, Types, address};
use heapwright_shape::ir::Op;

use crate::protocol::Reply;

pub struct Aftermath {
    /// The input's objects keep their numbers, and new ones follow, without types.
    pub heap: Heap,
    pub result: Option<i128>,
    /// The real address, size and number of each object, in order of address.
    places: Vec<(u64, u64, usize)>,
}

impl Aftermath {
    /// There is none if the program died too suddenly to write it.
    pub fn of(schema: &Schema, op: &Op, input: &Instance, reply: &Reply) -> Option<Aftermath> {
        if schema.types.is_java() {
            let (heap, result) = crate::java::aftermath(schema, op, input, reply)?;
            return Some(Aftermath { heap, result, places: Vec::new() });
        }
        let (mut heap, mut places, mut rest) = (Heap::default(), Vec::new(), &reply.dump[..]);
        while let [start, size, freed, more @ ..] = rest {
            let ty =
                input.heap.objects.get(heap.objects.len()).map_or(Types::VOID, |object| object.ty);
            let size = Some(*size).filter(|&size| size < address::MAX_OBJECT_BYTES)?;
            let index = heap.allocate(ty, size as u32);
            let words = heap.objects[index].words();
            (heap.objects[index].freed, rest) = (*freed != 0, more);
            if *freed == 0 {
                heap.words[words.clone()].copy_from_slice(rest.split_off(..words.len())?);
            } else if let Some(old) =
                input.heap.objects.get(index).filter(|old| u64::from(old.size) == size)
            {
                heap.words[words].copy_from_slice(&input.heap.words[old.words()]);
            }
            places.push((*start, size, index));
        }
        if heap.objects.len() < input.heap.objects.len() {
            return None;
        }
        // Where an allocator has used an address again, the later object is the one meant.
        places.sort_unstable_by_key(|&(start, _, index)| (start, index));
        let mut aftermath = Aftermath { heap, result: None, places };
        aftermath.heap.words =
            aftermath.heap.words.iter().map(|&word| aftermath.rebased(word)).collect();
        aftermath.result = reply.result.map(|result| {
            u64::try_from(result).map_or(result, |word| aftermath.rebased(word).into())
        });
        Some(aftermath)
    }

    /// The object at or just before a real address, and the offset from its start.
    pub fn near(&self, real: u64) -> Option<(usize, u64)> {
        let (start, _, index) =
            self.places[..self.places.partition_point(|place| place.0 <= real)].last()?;
        Some((*index, real - start))
    }

    /// A word with any real address in it turned into one of this heap.
    fn rebased(&self, word: u64) -> u64 {
        let real = word & address::MASK;
        match self
            .near(real)
            .filter(|&(index, offset)| offset <= self.heap.objects[index].size.into())
        {
            Some((index, offset)) => word - real + address::of(index) + offset,
            None => word,
        }
    }
}
