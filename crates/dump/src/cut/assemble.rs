//! Copies the objects that were found into a heap, and points their pointers at the copies.

use std::collections::HashSet;
use std::ops::Range;

use heapwright_heap::{Heap, Instance, Patch, Schema, Symbol, TypeId, address};

use super::Cut;
use super::links::Links;
use super::search::Found;
use crate::memory::{BlockKind, Memory, extract};
use crate::roots::Argument;

struct Piece {
    range: Range<u64>,
    ty: TypeId,
    freed: bool,
}

/// `places` has the address of each of the schema's symbols.
pub fn assemble(
    memory: &dyn Memory,
    mut schema: Schema,
    places: &[Option<u64>],
    found: Found,
    roots: &[Argument],
) -> Cut {
    let (unfollowed, shortened) = (found.unfollowed, found.shortened);
    let pieces = arrange(memory, &mut schema, places, found);
    let mut index: Vec<_> = pieces.iter().map(|piece| piece.range.clone()).zip(0..).collect();
    index.retain(|(range, _)| range.start != 0);
    index.sort_unstable_by_key(|(range, _)| (range.start, range.end));
    let moved = |word: u64| {
        let at = word & address::MASK;
        let (range, object) =
            index[..index.partition_point(|(range, _)| range.start <= at)].last()?;
        let is_inside = at < range.end || at == range.start;
        is_inside.then(|| word - range.start + address::of(*object))
    };
    let (mut heap, mut links) = (Heap::default(), Links::default());
    for Piece { range, ty, freed } in &pieces {
        let bytes = memory.bytes(range.start, range.end - range.start).unwrap_or_default();
        let object = heap.allocate(*ty, bytes.len() as u32);
        heap.objects[object].freed = *freed;
        let words = heap.objects[object].words();
        for (word, bytes) in heap.words[words].iter_mut().zip(bytes.chunks(8)) {
            let stored = extract(bytes, 0, 64);
            *word = moved(stored).filter(|_| bytes.len() == 8).unwrap_or(stored);
        }
        for link in links.of(&schema.types, *ty, bytes.len() as u64).iter() {
            if let Some((bit, word)) =
                link.unaligned().and_then(|bit| Some((bit, moved(link.value(bytes))?)))
            {
                heap.set_bits(object, bit, 64, word);
            }
        }
        if object < schema.symbols.len() && !bytes.is_empty() {
            heap.patches.push(Patch { object: object as u32, bits: 0..bytes.len() as u32 * 8 });
        }
    }
    let argument = |root: &Argument| {
        u64::try_from(root.value).ok().and_then(moved).map_or(root.value, i128::from)
    };
    Cut {
        instance: Instance { heap, args: roots.iter().map(argument).collect() },
        schema,
        roots: roots.iter().map(|argument| argument.root.clone()).collect(),
        addresses: pieces.iter().map(|piece| piece.range.start).collect(),
        unfollowed,
        shortened,
    }
}

/// Puts the symbols first, adding those that are new to the schema.
fn arrange(
    memory: &dyn Memory,
    schema: &mut Schema,
    places: &[Option<u64>],
    found: Found,
) -> Vec<Piece> {
    let blank = |(symbol, place): (&Symbol, &Option<u64>)| {
        let at = place.unwrap_or(0);
        Piece { range: at..at, ty: symbol.ty, freed: false }
    };
    let mut pieces: Vec<Piece> = schema.symbols.iter().zip(places).map(blank).collect();
    let mut names: HashSet<String> = schema.symbols.iter().map(|s| s.name.clone()).collect();
    let mut extents: Vec<_> = found.extents.into_iter().collect();
    extents.sort_unstable_by_key(|(_, extent)| extent.order);
    let mut allocated = Vec::new();
    for (start, extent) in extents {
        let block = memory.block(start);
        let freed = block.as_ref().is_some_and(|block| block.kind == BlockKind::Freed);
        let piece = Piece { range: start..extent.end, ty: extent.ty, freed };
        let name = block.filter(|block| block.range.start == start).and_then(|block| block.name());
        if let Some(known) = places.iter().position(|&place| place == Some(start)) {
            pieces[known] = piece;
        } else if let Some(name) = name.filter(|&name| names.insert(name.into())) {
            schema.symbols.push(Symbol { name: name.into(), ty: piece.ty, unit: 0 });
            pieces.push(piece);
        } else {
            allocated.push(piece);
        }
    }
    pieces.append(&mut allocated);
    pieces
}
