//! Turns a path into the writes that build its part of a heap.
//!
//! Every group takes a fixed number of objects and words, and every bit has one alternative that
//! writes it. So swapping an alternative for another of its group disturbs nothing around it.

use std::collections::BTreeMap;
use std::ops::Range;

use heapwright_heap::{JUNK, Repr, TypeId};
use num_bigint::BigUint;
use num_traits::One;

use super::Tables;
use crate::code::Field;
use crate::walk::{self, Abort, Cell, Machine, Step, Value, word_masks};

/// What the instances of a group take up, besides the objects that their caller places.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Footprint {
    pub objects: u32,
    pub words: u32,
    pub keys: u32,
    /// The sum of its `size` statements.
    pub size: u32,
}

/// An object that an alternative places at the start of its region.
#[derive(Clone, Copy, Debug)]
pub struct Placed {
    pub ty: TypeId,
    pub size: u32,
    pub word: u32,
    /// Bytes from its start to its origin.
    pub origin: i32,
}

/// Sets the `mask` bits of a word, counted from the origin of the object in a slot. An alternative's
/// slots are the objects that its caller places, then its own.
#[derive(Clone, Copy, Debug)]
pub struct Write {
    pub slot: u32,
    pub word: i32,
    pub mask: u64,
    /// A fill's bits, a link's offset or a key's shift.
    pub value: u64,
    /// A link's slot or a key's rank.
    pub from: u32,
}

/// A call within an alternative.
#[derive(Clone, Debug)]
pub struct Part {
    pub group: u32,
    pub slots: Box<[u32]>,
    /// Where its objects, words and keys start, within those of the alternative.
    pub start: Footprint,
}

#[derive(Clone, Debug)]
pub struct Alternative {
    pub objects: Box<[Placed]>,
    pub fills: Box<[Write]>,
    pub links: Box<[Write]>,
    pub keys: Box<[Write]>,
    /// Those with the most instances come last, and so change most often.
    pub parts: Box<[Part]>,
    pub count: BigUint,
}

/// The constant bits to write, as a mask and a value for each slot and word.
#[derive(Default)]
struct Fills(BTreeMap<(u32, i64), (u64, u64)>);

impl Fills {
    /// Sets some bits from those in the same places of `pattern`.
    fn set(&mut self, slot: u32, bits: Range<i64>, pattern: u64) {
        for (word, mask) in word_masks(bits) {
            let fill = self.0.entry((slot, word)).or_default();
            *fill = (fill.0 | mask, fill.1 & !mask | pattern & mask);
        }
    }

    fn leave(&mut self, slot: u32, bits: Range<i64>) {
        for (word, mask) in word_masks(bits) {
            self.0.entry((slot, word)).and_modify(|fill| *fill = (fill.0 & !mask, fill.1 & !mask));
        }
    }
}

/// One path's writes, while they are being gathered.
struct Writes<'a> {
    slots: &'a [u32],
    ranks: &'a [Option<u32>],
    fills: Fills,
    links: Vec<Write>,
    keys: Vec<Write>,
}

impl Machine<'_> {
    /// The alternative for the path just ended. The caller places the `shown` objects and writes
    /// the `handed` cells.
    pub(super) fn lay_out(
        &self,
        shown: &[u32],
        handed: &[(u32, i64)],
        ranks: &[Option<u32>],
        tables: &Tables,
    ) -> Step<(Alternative, Footprint)> {
        let store = &self.store;
        self.spend(128 + 32 * store.at.objects as usize)?;
        let mut slots = vec![u32::MAX; store.at.objects as usize];
        shown.iter().zip(0..).for_each(|(&object, slot)| slots[object as usize] = slot);
        let keys =
            store.runs.iter().zip(ranks).filter_map(|(run, rank)| rank.and(Some(run.len))).sum();
        let mut used = Footprint { keys, size: store.at.size, ..Footprint::default() };
        let mut objects = Vec::new();
        for (slot, object) in slots.iter_mut().zip(0..).filter(|(slot, _)| **slot == u32::MAX) {
            let (shape, size) = (store.object(object).shape, self.stored_size(object));
            *slot = shown.len() as u32 + used.objects;
            objects.push(Placed { ty: shape.ty, size, word: used.words, origin: -shape.start });
            (used.objects, used.words) = (used.objects + 1, used.words + size.div_ceil(8));
        }
        let mut crossing = shown.iter().chain(store.children.iter().flat_map(|child| &child.slots));
        if crossing.any(|&object| store.object(object).shape.start % 8 != 0) {
            return Err(self
                .untabled("an object is reached through a member that is not aligned to 8 bytes"));
        }

        let mut writes = Writes {
            slots: &slots,
            ranks,
            fills: Fills::default(),
            links: Vec::new(),
            keys: Vec::new(),
        };
        for (object, &slot) in (0..).zip(&slots) {
            self.write_object(object, slot as usize >= shown.len(), handed, &mut writes)?;
        }
        let fill =
            |((slot, word), (mask, value))| Write { slot, word: word as i32, mask, value, from: 0 };
        let fills = writes.fills.0.into_iter().map(fill).filter(|fill| fill.mask != 0).collect();

        let (mut parts, mut count) = (Vec::new(), BigUint::one());
        for child in &store.children {
            let group = &tables.groups[child.group as usize];
            if !matches!(&group.alternatives[..], [only] if only.is_empty()) {
                let keys = child.run.and_then(|run| ranks[run as usize]).unwrap_or(0);
                let slots = child.slots.iter().map(|&object| slots[object as usize]).collect();
                parts.push(Part { group: child.group, slots, start: Footprint { keys, ..used } });
                (used.objects, used.words) =
                    (used.objects + group.footprint.objects, used.words + group.footprint.words);
                count *= &group.count;
            }
        }
        parts.sort_by_key(|part| &tables.groups[part.group as usize].count);
        let (links, keys) = (writes.links.into(), writes.keys.into());
        Ok((
            Alternative { objects: objects.into(), fills, links, keys, parts: parts.into(), count },
            used,
        ))
    }

    fn write_object(
        &self,
        object: u32,
        placed_here: bool,
        handed: &[(u32, i64)],
        writes: &mut Writes,
    ) -> Step {
        let (state, slot) = (self.store.object(object), writes.slots[object as usize]);
        // Words are counted from the origin, or from the word boundary after it.
        let skew = i64::from(state.shape.start.rem_euclid(8)) * 8;
        let aligned = |bits: &Range<i64>| bits.start - skew..bits.end - skew;
        if placed_here {
            let start = state.shape.bits().start - skew;
            writes.fills.set(
                slot,
                start..start + i64::from(self.stored_size(object).div_ceil(8)) * 64,
                0,
            );
        }
        for claim in &state.claims {
            match claim.source {
                walk::Source::Here => writes.fills.set(slot, aligned(&claim.bits), 0),
                walk::Source::Junk => writes.fills.set(slot, aligned(&claim.bits), JUNK),
                walk::Source::Foreign(_) => writes.fills.leave(slot, aligned(&claim.bits)),
            }
        }
        for (word, blank) in self.types().blanks(state.shape.ty) {
            let bit = word as i64 * 64;
            if state.claim_at(bit).map_or(placed_here && self.stored_size(object) > 0, |claim| {
                claim.source == walk::Source::Here
            }) {
                writes.fills.set(slot, bit..bit + 64, blank);
            }
        }
        for cell in state.cells.iter().filter(|cell| !cell.inherited) {
            let junk =
                state.claim_at(cell.bit).is_some_and(|claim| claim.source == walk::Source::Junk);
            match self.store.resolve(cell.value) {
                _ if handed.contains(&(object, cell.bit)) => {
                    writes.fills.leave(slot, aligned(&cell.bits()))
                }
                Value::Var(..) if junk || self.types().is_java() => {}
                Value::Boxed(kind, number) => {
                    writes.fills.set(slot, cell.bits(), kind.word(0));
                    let field = Field { width: kind.number_bits(), ..cell.field };
                    if let value @ Value::Key(..) = self.store.resolve(Value::Var(number, 0)) {
                        self.write_cell(slot, Cell { field, value, ..*cell }, writes)?;
                    }
                }
                value => {
                    self.write_cell(slot, Cell { bit: cell.bit - skew, value, ..*cell }, writes)?
                }
            }
        }
        Ok(())
    }

    fn write_cell(&self, slot: u32, cell: Cell, writes: &mut Writes) -> Step {
        let (scalar, shift) = (cell.field.scalar(0), cell.bit.rem_euclid(64) as u32);
        let (word, mask) = (cell.bit.div_euclid(64) as i32, scalar.ones() << shift);
        match cell.value {
            Value::Ptr(target, offset) => {
                if shift != if let Repr::Pointer { low } = scalar.repr { low.into() } else { 0 } {
                    return Err(self.not_modelled("a pointer that is not aligned to 8 bytes"));
                }
                let (value, from) = (i64::from(offset) as u64, writes.slots[target as usize]);
                writes.links.push(Write { slot, word, mask, value, from });
            }
            Value::Key(run, rank) => {
                let first = writes.ranks[run as usize]
                    .filter(|_| shift + scalar.width <= 64)
                    .ok_or(Abort::Unordered)?;
                writes.keys.push(Write {
                    slot,
                    word,
                    mask,
                    value: shift.into(),
                    from: first + rank,
                });
            }
            other => {
                let bits = if let Value::Int(value) = other { scalar.encode(value) } else { 0 };
                writes.fills.set(slot, cell.bits(), bits.rotate_left(shift));
                return Ok(());
            }
        }
        writes.fills.leave(slot, cell.bits());
        Ok(())
    }
}

impl Alternative {
    fn is_empty(&self) -> bool {
        [self.objects.len(), self.fills.len(), self.links.len(), self.keys.len(), self.parts.len()]
            == [0; 5]
    }
}
