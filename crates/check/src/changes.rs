//! What differs between the last heap in which a structure was valid and the next.

use std::collections::HashSet;

use heapwright_dump::memory::{BlockKind, Memory};
use heapwright_heap::Schema;

use crate::explain::names::Names;
use crate::walk::outcome::Claim;

const MAX_LINES: usize = 12;
/// Fields are compared one by one only in objects up to this size.
const MAX_COMPARED_BYTES: u64 = 1 << 23;

/// One heap, and what the walk owned in it.
pub struct Stage<'a> {
    pub memory: &'a dyn Memory,
    pub claims: &'a [Claim],
}

/// A line for each field that changed, and for each object that was freed, dropped or added.
/// Those of the object at `blamed` come first.
pub fn changes(schema: &Schema, before: &Stage, after: &Stage, blamed: Option<u64>) -> Vec<String> {
    let (old, new) = (
        Names { schema, memory: before.memory, typed: &[] },
        Names { schema, memory: after.memory, typed: &[] },
    );
    let known: HashSet<u64> = before.claims.iter().map(|claim| claim.bytes.start).collect();
    let (first, rest): (Vec<&Claim>, Vec<&Claim>) =
        before.claims.iter().partition(|claim| Some(claim.base) == blamed);
    let changed = first.into_iter().chain(rest).flat_map(|claim| of_claim(old, new, claim));
    let added = after.claims.iter().filter(|claim| !known.contains(&claim.bytes.start));
    let mut all =
        changed.chain(added.map(|claim| format!("{} is new", new.object(claim.base, claim.ty))));
    let mut lines: Vec<String> = all.by_ref().take(MAX_LINES).collect();
    lines.extend(
        Some(all.count()).filter(|&more| more > 0).map(|more| format!("… and {more} more")),
    );
    lines
}

fn of_claim(old: Names, new: Names, &Claim { base, ty, ref bytes }: &Claim) -> Vec<String> {
    let (name, length) = (|| old.object(base, ty), bytes.end - bytes.start);
    let now = new.memory.bytes(bytes.start, length);
    if new.memory.block(bytes.start).is_some_and(|block| block.kind == BlockKind::Freed) {
        return vec![format!("{} was freed", name())];
    } else if now.is_err() {
        return vec![format!("{} is gone", name())];
    } else if now == old.memory.bytes(bytes.start, length) {
        return Vec::new();
    }
    let Some(size) = bytes.end.checked_sub(base).filter(|&size| size <= MAX_COMPARED_BYTES) else {
        return vec![format!("{} changed", name())];
    };
    let types = &old.schema.types;
    let leaves = types.leaves(ty, size.max(types[ty].size));
    let owned = leaves.iter().filter(|leaf| bytes.contains(&(base + leaf.scalar.bit / 8)));
    let line = |leaf: &heapwright_heap::Leaf| {
        let (scalar, dot) = (
            &leaf.scalar,
            if leaf.path.starts_with(char::is_alphabetic) || leaf.path.starts_with('_') {
                "."
            } else {
                ""
            },
        );
        let read =
            |names: Names| scalar.decode(names.memory.bits(base, scalar.bit, scalar.width).ok()?);
        let (was, is) = read(old).zip(read(new)).filter(|(was, is)| was != is)?;
        Some(format!(
            "{}{dot}{}: {} -> {}",
            name(),
            leaf.path,
            old.stored(scalar, was),
            new.stored(scalar, is)
        ))
    };
    owned.filter_map(line).collect()
}
