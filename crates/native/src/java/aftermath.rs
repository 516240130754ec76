//! Reads what `Dump.java` writes: the result, and then each object of the input and each new one.
//! An object is its class, a count, and so many fields or elements. A static field is its value.

use heapwright_heap::{Heap, Instance, Schema, TypeId, Types, address};
use heapwright_shape::ir::Op;

use super::words::Reader;
use crate::protocol::{End, Phase, Reply};

/// The heap that a call left, and its result.
pub fn aftermath(
    schema: &Schema,
    op: &Op,
    input: &Instance,
    reply: &Reply,
) -> Option<(Heap, Option<i128>)> {
    let (types, mut dump, mut heap) = (&schema.types, Reader(&reply.dump), Heap::default());
    let returned = dump.reference()?;
    while !dump.0.is_empty() {
        match schema.symbols.get(heap.objects.len()) {
            Some(symbol) if types.class(symbol.ty).is_none() => {
                let object = heap.allocate(symbol.ty, types[symbol.ty].size as u32);
                let word = heap.objects[object].word as usize;
                heap.words[word] = slot(types, symbol.ty, &mut dump)?;
            }
            _ => object(types, &mut dump, &mut heap)?,
        }
    }
    let result = op.call.result.filter(|_| reply.phase == Phase::After).and_then(|(_, ty)| {
        if types.pointee(ty).is_some() { Some(returned.into()) } else { reply.result }
    });
    (heap.objects.len() >= input.heap.objects.len()).then_some((heap, result))
}

fn slot(types: &Types, ty: TypeId, dump: &mut Reader) -> Option<u64> {
    if types.pointee(ty).is_some() { dump.reference() } else { dump.word() }
}

fn object(types: &Types, dump: &mut Reader, heap: &mut Heap) -> Option<()> {
    let (ty, count) = (TypeId::from_index(dump.word()? as usize), dump.word()?);
    let element = types.class(ty).map(|_| types.element(ty))?;
    let size = element.map_or(types[ty].size, |element| count.saturating_mul(types[element].size));
    let index =
        heap.allocate(ty, Some(size).filter(|&size| size < address::MAX_OBJECT_BYTES)? as u32);
    let words = heap.objects[index].words();
    for (at, word) in heap.words[words].iter_mut().enumerate().take(count as usize) {
        *word = slot(types, element.or_else(|| Some(types.fields(ty).get(at)?.ty))?, dump)?;
    }
    Some(())
}

/// What a `pure` function gave, or how it failed to.
pub fn pure_result(reply: &Reply, input: &Instance) -> Result<i128, String> {
    has_returned(reply)?;
    match Reader(&reply.dump).reference() {
        Some(word) if address::split(word).is_some() && input.heap.locate(word).is_none() => {
            Err("it returns an object outside its input".into())
        }
        Some(word) => Ok(word.into()),
        None => reply.result.ok_or_else(|| "it returns a float that is not a whole number".into()),
    }
}

/// The string that a `pure` method returned.
pub fn pure_text(reply: &Reply) -> Result<String, String> {
    has_returned(reply)?;
    Ok(Reader(reply.dump.get(1..).unwrap_or_default()).text().unwrap_or_else(|| "null".into()))
}

fn has_returned(reply: &Reply) -> Result<(), String> {
    match reply.end {
        End::Finished => Ok(()),
        End::Unsteady => Err("its result depends on identity hash codes".into()),
        _ if reply.message.is_empty() => Err("it does not return".into()),
        _ => Err(reply.message.replacen("the call", "it", 1)),
    }
}
