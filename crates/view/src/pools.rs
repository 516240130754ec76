//! Makes each node in a static pool an object of its own, as it would be after `malloc`.

use heapwright_dump::Cut;
use heapwright_heap::{Kind, Object, TypeId, Types, address};
use rustc_hash::FxHashMap;

/// A pool is a global array of nodes. One that is left whole would be a single box.
pub fn split(cut: &mut Cut) {
    let (types, heap) = (&cut.schema.types, &mut cut.instance.heap);
    let globals = heap.objects.iter().take(cut.schema.symbols.len());
    let pools: Vec<Option<TypeId>> = globals.map(|global| node_type(types, global.ty)).collect();
    let pooled = pools
        .iter()
        .zip(&heap.objects)
        .filter_map(|(node, pool)| Some(u64::from(pool.size) / types[(*node)?].size));
    let room = address::MAX_OBJECTS - heap.objects.len();
    if !(1..=room as u64).contains(&pooled.sum()) {
        return;
    }
    // Only nodes that something points to are taken out, so the unused ones are not shown.
    let (mut nodes, objects) = (FxHashMap::default(), &mut heap.objects);
    let mut moved = |word: u64| {
        let (pool, offset) = address::split(word & address::MASK)?;
        let (ty, whole) = ((*pools.get(pool)?)?, objects[pool]);
        let (size, offset) = (types[ty].size, u64::try_from(offset).ok()?);
        let start = Some(offset / size * size).filter(|start| start + size <= whole.size.into())?;
        let node = *nodes.entry((pool, start)).or_insert_with(|| {
            let word = whole.word + (start / 8) as u32;
            objects.push(Object { ty, size: size as u32, word, freed: false });
            cut.addresses.push(cut.addresses[pool] + start);
            objects.len() - 1
        });
        Some(word - address::of(pool) - start + address::of(node))
    };
    heap.words.iter_mut().for_each(|word| *word = moved(*word).unwrap_or(*word));
    for argument in &mut cut.instance.args {
        *argument =
            u64::try_from(*argument).ok().and_then(&mut moved).map_or(*argument, i128::from);
    }
    for (pool, _) in pools.iter().enumerate().filter(|(_, node)| node.is_some()) {
        (heap.objects[pool].size, cut.addresses[pool]) = (0, 0);
    }
}

/// The element type, if it links to its own kind and has more to it than a list's head has.
fn node_type(types: &Types, array: TypeId) -> Option<TypeId> {
    let Kind::Array { element, .. } = types[array].kind else { return None };
    let size = types[element].size;
    let is_link = |leaf: &heapwright_heap::Leaf| types.pointee(leaf.scalar.ty) == Some(element);
    let leaves = if types.is_recursive(element) { types.leaves(element, size) } else { Vec::new() };
    let is_node = leaves.iter().any(is_link) && !leaves.iter().all(is_link);
    (is_node && size.is_multiple_of(8)).then_some(element)
}
