//! Searches memory for what a broken link once pointed to.

use heapwright_dump::memory::{BlockKind, Memory};
use heapwright_heap::{Repr, Types};

use super::Repair;
use crate::explain::names::Names;
use crate::explain::paths::Field;

/// The most pointers to suspects that are looked at.
const MAX_POINTERS: usize = 64;
/// A larger area is not searched. It is mostly address space that was only reserved.
const MAX_AREA_BYTES: usize = 1 << 33;
/// The most blocks that are tried for lack of any evidence, and how far off they may lie.
const MAX_SIBLINGS: usize = 48;
const NEARBY_BYTES: u64 = 1 << 14;
/// A larger object is a table, and what points into it says little about one of its links.
const MAX_NODE_BYTES: u64 = 4096;

/// An object that a link has lost often still points back at the link's holder. `on_the_way` are
/// the objects before it, which point to it in any case.
pub fn lost_targets(names: Names, links: &[Field], on_the_way: &[u64]) -> Vec<Repair> {
    let (memory, types) = (names.memory, &names.schema.types);
    let size = |ty| types[ty].size.min(MAX_NODE_BYTES);
    let holders: Vec<(u64, u64)> =
        links.iter().map(|link| (link.base, size(link.holder))).collect();
    let mut ranked = Vec::new();
    for (at, value) in pointers_into(memory, &holders) {
        for link in links.iter().filter(|link| value.wrapping_sub(link.base) < size(link.holder)) {
            let ty = types
                .pointee(link.scalar.ty)
                .filter(|&ty| ty != Types::VOID)
                .unwrap_or(link.holder);
            if types[ty].size > MAX_NODE_BYTES {
                continue;
            }
            let leaves = types.leaves(ty, types[ty].size).into_iter().map(|leaf| leaf.scalar);
            // Two neighbours do not point at each other through the same member.
            let backs = leaves.filter(|leaf| matches!(leaf.repr, Repr::Pointer { .. }));
            for back in backs.filter(|back| (ty, back.bit) != (link.holder, link.scalar.bit)) {
                let target = at.wrapping_sub(back.bit / 64 * 8);
                let is_alike = [link.base, value]
                    .iter()
                    .any(|&like| offset(memory, like) == offset(memory, target));
                let is_in_a_pool = offset(memory, link.base) != Some(0);
                let is_behind =
                    on_the_way.iter().any(|&before| at.wrapping_sub(before) < size(link.holder));
                let is_live =
                    memory.block(target).is_some_and(|block| block.kind != BlockKind::Freed);
                if is_live && !is_behind && (is_alike || is_in_a_pool) {
                    ranked.push((!is_alike, Repair { field: link.clone(), value: target.into() }));
                }
            }
        }
    }
    ranked.sort_by_key(|(is_odd, repair)| {
        (*is_odd, links.iter().position(|link| *link == repair.field))
    });
    ranked.into_iter().map(|(_, repair)| repair).collect()
}

/// How far into its allocation an address lies.
fn offset(memory: &dyn Memory, address: u64) -> Option<u64> {
    let block = memory.block(address).filter(|block| block.kind == BlockKind::Allocated)?;
    Some(address.wrapping_sub(block.range.start))
}

/// The address and value of each word that points into one of these starts and sizes.
fn pointers_into(memory: &dyn Memory, objects: &[(u64, u64)]) -> Vec<(u64, u64)> {
    let mut objects = objects.to_vec();
    objects.sort_unstable();
    objects.dedup();
    let (Some(&(low, _)), Some(&(high, _))) = (objects.first(), objects.last()) else {
        return Vec::new();
    };
    let is_near = |word: u64| word.wrapping_sub(low) < (high - low).saturating_add(MAX_NODE_BYTES);
    let is_inside =
        |word: u64| objects.iter().any(|&(start, size)| word.wrapping_sub(start) < size);
    let mut found = Vec::new();
    for area in memory.writable().iter().filter(|area| area.bytes.len() <= MAX_AREA_BYTES) {
        for (index, word) in area.bytes.as_chunks().0.iter().enumerate() {
            let word = u64::from_le_bytes(*word);
            if is_near(word) && is_inside(word) && found.len() < MAX_POINTERS {
                found.push((area.start + index as u64 * 8, word));
            }
        }
    }
    found
}

/// The blocks of the holder's size that lie nearest to it, as they were often allocated in order.
pub fn siblings(memory: &dyn Memory, link: &Field) -> Vec<i128> {
    let Some(home) = memory.block(link.base) else { return Vec::new() };
    let probes: Vec<u64> = match home.ty {
        Some(_) => memory.writable().iter().map(|area| area.start).collect(),
        None => (link.base.saturating_sub(NEARBY_BYTES)..link.base.saturating_add(NEARBY_BYTES))
            .step_by(16)
            .collect(),
    };
    let size = |range: &std::ops::Range<u64>| range.end - range.start;
    let blocks = probes.into_iter().filter_map(|probe| memory.block(probe));
    let alike = blocks.filter(|block| {
        block.kind == BlockKind::Allocated && size(&block.range) == size(&home.range)
    });
    let mut starts: Vec<u64> = alike.map(|block| block.range.start).collect();
    starts.dedup();
    starts.sort_by_key(|start| start.abs_diff(link.base));
    starts.into_iter().take(MAX_SIBLINGS).map(i128::from).collect()
}
