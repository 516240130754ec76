//! Views that a structure keeps once it has been asked for them, such as a map's set of keys.

use heapwright_heap::{Instance, Kind, Schema, address};

use crate::java::links_to_its_kind;

/// Drops each object that holds nothing of its own, but only leads back to a holder of it. Whether
/// one has been made yet does not tell two structures apart.
pub fn forget_views(schema: &Schema, instance: &mut Instance) {
    let (types, symbols) = (&schema.types, schema.symbols.len());
    // Views keep views of their own.
    loop {
        let heap = &instance.heap;
        let is_view = |index: usize| {
            let object = heap.objects[index];
            let (fields, words) = (types.fields(object.ty), &heap.words[object.words()]);
            let is_holder = |word: u64| {
                let holder = heap.locate(word).map(|(holder, _)| holder).filter(|&at| at < index);
                holder.is_some_and(|at| {
                    heap.words[heap.objects[at].words()].contains(&address::of(index))
                })
            };
            let is_empty =
                |(field, &word): (&heapwright_heap::Field, &u64)| match types[field.ty].kind {
                    Kind::Pointer(_) => {
                        word == 0 || heap.locate(word).is_some_and(|(at, _)| at < index)
                    }
                    ref kind => *kind == Kind::Bool,
                };
            fields.len() == words.len()
                && fields.iter().zip(words).all(is_empty)
                && words.iter().any(|&word| is_holder(word))
                && !links_to_its_kind(types, object.ty)
                && !instance.args.contains(&address::of(index).into())
        };
        let views = Vec::from_iter(
            (symbols..heap.objects.len()).filter(|&at| is_view(at)).map(address::of),
        );
        if views.is_empty() {
            return;
        }
        instance
            .heap
            .words
            .iter_mut()
            .filter(|word| views.contains(word))
            .for_each(|word| *word = 0);
        *instance = instance.renumbered(&instance.reachable(symbols));
    }
}
