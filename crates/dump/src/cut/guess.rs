//! What object a pointer points into: where it starts and ends, and what its type is.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use heapwright_heap::{Kind, TypeId, Types, address};

use super::links::Links;
use crate::memory::{Absence, Block, BlockKind, Memory};

/// How much is kept of memory whose extent nothing tells.
const MAX_STRING: usize = 4096;

pub struct Guesser<'a> {
    pub memory: &'a dyn Memory,
    pub types: &'a Types,
    pub links: Links,
    variables: BTreeMap<u64, TypeId>,
    /// `char`.
    text: Option<TypeId>,
    /// The records that would be given a block of each size.
    records: HashMap<u64, Vec<TypeId>>,
    /// Those of them that have a member of some type at some offset.
    containers: HashMap<(u64, u64, TypeId), Vec<TypeId>>,
}

pub type Guess = (Range<u64>, TypeId);

impl<'a> Guesser<'a> {
    pub fn new(
        memory: &'a dyn Memory,
        types: &'a Types,
        variables: BTreeMap<u64, TypeId>,
        text: Option<TypeId>,
    ) -> Self {
        let mut records: HashMap<u64, Vec<TypeId>> = HashMap::new();
        for ty in types.ids().filter(|&ty| !types.fields(ty).is_empty()) {
            records.entry(memory.granted(types[ty].size)).or_default().push(ty);
        }
        let (links, containers) = (Links::default(), HashMap::new());
        Guesser { memory, types, links, variables, text, records, containers }
    }

    /// `holder` is the type of the object that has the pointer.
    pub fn guess(&mut self, at: u64, ty: TypeId, holder: TypeId, block: &Block) -> Option<Guess> {
        let (types, start) = (self.types, block.range.start);
        if let Some(stated) = block.ty {
            return Some((block.range.clone(), stated));
        }
        let sized = |start: u64, ty: TypeId| (start..start.saturating_add(types[ty].size), ty);
        let variable = self.variables.range(..=at).next_back().filter(|&(&start, &outer)| {
            let offset = at - start;
            offset < types[outer].size && (types[ty].size <= 1 || types.holds(outer, offset, ty))
        });
        match (block.kind, variable) {
            (BlockKind::Function(_), _) => (at == start).then_some((at..at, ty)),
            (_, Some((&start, &outer))) => Some(sized(start, outer)),
            _ if !block.range.contains(&at) => None,
            (BlockKind::Allocated | BlockKind::Freed, _) => {
                match self.container(at, ty, &block.range) {
                    Some(outer) => Some(sized(start, outer)),
                    None if block.kind == BlockKind::Freed => {
                        Some(if at == start && types[ty].size > 1 {
                            sized(at, ty)
                        } else {
                            (block.range.clone(), Types::VOID)
                        })
                    }
                    None if at == start => Some(self.whole_block(ty, holder, &block.range)),
                    None => self.alone(at, ty),
                }
            }
            _ => self.alone(at, ty),
        }
    }

    /// With nothing to go by but the pointer.
    fn alone(&self, at: u64, ty: TypeId) -> Option<Guess> {
        let string = self.string(at).filter(|_| ty == Types::VOID || Some(ty) == self.text);
        let size = self.types[ty].size;
        string.or((size > 0).then(|| (at..at.saturating_add(size), ty)))
    }

    fn string(&self, at: u64) -> Option<Guess> {
        let bytes = self.memory.area(at).ok()?.from(at);
        let length = bytes.iter().take(MAX_STRING).position(|&byte| byte == 0)?;
        let text = std::str::from_utf8(&bytes[..length]).ok()?;
        let is_text = text.chars().all(|c| !c.is_control() || c.is_whitespace());
        is_text.then_some((at..at + length as u64 + 1, self.text?))
    }

    /// The record that fills a block and has a `ty` at `at`, as around an intrusive link.
    fn container(&mut self, at: u64, ty: TypeId, block: &Range<u64>) -> Option<TypeId> {
        let (types, offset, usable) = (self.types, at - block.start, block.end - block.start);
        let fills = self.memory.granted(types[ty].size) == usable && !self.is_bare_link(ty);
        if offset == 0 && (fills || types.fields(ty).is_empty()) {
            return None;
        }
        let candidates = self.containers.entry((usable, offset, ty)).or_insert_with(|| {
            let records = self.records.get(&usable).into_iter().flatten().copied();
            records.filter(|&outer| outer != ty && types.holds(outer, offset, ty)).collect()
        });
        match candidates[..] {
            [] => None,
            [only] => Some(only),
            [first, ..] => {
                let mut all = candidates.clone().into_iter();
                all.find(|&outer| self.is_plausible(block.start, outer)).or(Some(first))
            }
        }
    }

    /// A record of nothing but pointers to its own kind, which is of no use by itself.
    fn is_bare_link(&self, ty: TypeId) -> bool {
        let fields = self.types.fields(ty);
        !fields.is_empty() && fields.iter().all(|field| self.types.pointee(field.ty) == Some(ty))
    }

    /// Whether a `ty` here would have no wild pointer.
    fn is_plausible(&mut self, at: u64, ty: TypeId) -> bool {
        let Ok(bytes) = self.memory.bytes(at, self.types[ty].size) else { return false };
        let links =
            self.links.of(self.types, ty, self.types[ty].size.min(address::MAX_OBJECT_BYTES));
        let typed = links.iter().filter(|link| !link.in_union && link.target != Types::VOID);
        let mut values = typed.map(|link| link.value(bytes) & address::MASK);
        values.all(|to| to < 8 || self.memory.area(to).err() != Some(Absence::Unmapped))
    }

    /// What a pointer to the start of a live block points to.
    fn whole_block(&mut self, ty: TypeId, holder: TypeId, block: &Range<u64>) -> Guess {
        let (types, usable) = (self.types, block.end - block.start);
        let sized =
            |ty: TypeId, count: u64| (block.start..block.start + types[ty].size * count, ty);
        if types[ty].size == 0 {
            let is_sibling = !types.fields(holder).is_empty()
                && self.memory.granted(types[holder].size) == usable
                && self.is_plausible(block.start, holder);
            let string = self.string(block.start).filter(|(text, _)| {
                self.memory.granted(text.end - text.start) == usable && text.end - text.start > 3
            });
            let sibling = is_sibling.then(|| sized(holder, 1));
            return string.or(sibling).unwrap_or((block.clone(), Types::VOID));
        }
        if Some(ty) == self.text {
            return self.string(block.start).unwrap_or((block.clone(), ty));
        }
        if types.is_flexible(ty) {
            return (block.clone(), ty);
        }
        let is_record = matches!(types[ty].kind, Kind::Record { .. });
        // A pool of nodes is not an array: each node is an object, found by its own links.
        let is_node = types.fields(ty).iter().any(|field| types.pointee(field.ty) == Some(ty));
        let is_single = is_record && self.memory.granted(types[ty].size) == usable;
        if is_single || (is_node && !self.is_bare_link(ty)) {
            return sized(ty, 1);
        }
        // The end of a block may be slack that was never written.
        let (stride, mut count) = (types[ty].size, (usable / types[ty].size).max(1));
        while count > 1
            && self.memory.granted((count - 1) * stride) == usable
            && !self.is_plausible(block.start + (count - 1) * stride, ty)
        {
            count -= 1;
        }
        sized(ty, count)
    }
}
