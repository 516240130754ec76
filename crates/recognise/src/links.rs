//! Every pointer from one object of a heap to another.

use std::ops::Range;

use heapwright_heap::{Heap, JUNK, Kind, Object, Schema, Types, address};
use rustc_hash::FxHashMap;

use crate::slots::{Catalogue, Field, FieldId, Layout, Slot};
use crate::{Flaw, FlawKind};

/// An index into [`Links::all`].
pub type LinkId = u32;

#[derive(Clone, Copy, Debug)]
pub struct Link {
    pub from: u32,
    /// Where the pointer is in `from`.
    pub bit: u32,
    pub field: FieldId,
    pub to: u32,
    /// In bytes, without tag bits.
    pub offset: u32,
}

/// Pointers to strings and to functions are values, and not among these.
pub struct Links {
    /// In order of object and position.
    pub all: Vec<Link>,
    pub fields: Vec<Field>,
    pub(crate) classes: usize,
    starts: Vec<LinkId>,
    layouts: Vec<Layout>,
    layout_of: Vec<u32>,
}

/// Whether an object is a live run of `char`.
pub fn is_text(types: &Types, object: &Object) -> bool {
    let element = match types[object.ty].kind {
        Kind::Array { element, .. } => element,
        _ => object.ty,
    };
    !object.freed && object.size > 0 && types[element].name == "char"
}

impl Links {
    /// Also gives the pointers that lead to no live object.
    pub(crate) fn read(schema: &Schema, heap: &Heap) -> (Links, Vec<Flaw>) {
        let (mut catalogue, mut known) = (Catalogue::default(), FxHashMap::default());
        let mut layouts = Vec::new();
        let layout = |object: &Object| {
            let size = if object.freed { 0 } else { object.size };
            *known.entry((object.ty, size)).or_insert_with(|| {
                layouts.push(catalogue.layout(&schema.types, object.ty, size));
                layouts.len() as u32 - 1
            })
        };
        let layout_of: Vec<u32> = heap.objects.iter().map(layout).collect();
        let (fields, classes) = (catalogue.fields, catalogue.classes.len());
        let mut reader = Reader { schema, heap, fields: &fields, all: vec![], flaws: vec![] };
        let mut starts = vec![0];
        for (from, &layout) in (0..).zip(&layout_of) {
            layouts[layout as usize].slots.iter().for_each(|slot| reader.read(from, slot));
            starts.push(reader.all.len() as LinkId);
        }
        let Reader { all, flaws, .. } = reader;
        (Links { all, fields, classes, starts, layouts, layout_of }, flaws)
    }

    /// The links that an object holds.
    pub fn of(&self, object: u32) -> Range<LinkId> {
        self.starts[object as usize]..self.starts[object as usize + 1]
    }

    /// The link at a bit of an object.
    pub fn at(&self, object: u32, bit: u32) -> Option<LinkId> {
        let Range { start, end } = self.of(object);
        let held = &self.all[start as usize..end as usize];
        held.binary_search_by_key(&bit, |link| link.bit).ok().map(|at| start + at as LinkId)
    }

    /// The field at a bit of an object, whether or not it holds a link.
    pub fn field_at(&self, object: u32, bit: u32) -> Option<FieldId> {
        self.layout(object).slot_at(bit).map(|slot| slot.field)
    }

    pub(crate) fn layout(&self, object: u32) -> &Layout {
        &self.layouts[self.layout_of[object as usize] as usize]
    }
}

impl std::ops::Index<LinkId> for Links {
    type Output = Link;

    fn index(&self, link: LinkId) -> &Link {
        &self.all[link as usize]
    }
}

struct Reader<'a> {
    schema: &'a Schema,
    heap: &'a Heap,
    fields: &'a [Field],
    all: Vec<Link>,
    flaws: Vec<Flaw>,
}

impl Reader<'_> {
    fn read(&mut self, from: u32, slot: &Slot) {
        let (types, Slot { bit, field, .. }) = (&self.schema.types, *slot);
        let word = self.heap.bits(from as usize, bit.into(), 64);
        let flaw = |kind, target| Flaw { kind, object: from, bit, target, family: None };
        // A union or an integer may hold anything.
        let is_pointer = slot.pointee.is_some() && !slot.in_union;
        let Some((to, offset)) = self.heap.locate(word & address::MASK) else {
            if is_pointer && self.fields[field as usize].recursive && word >= 8 && word != JUNK {
                self.flaws.push(flaw(FlawKind::Wild, None));
            }
            return;
        };
        let target = &self.heap.objects[to];
        if is_text(types, target) || matches!(types[target.ty].kind, Kind::Function(_)) {
            return;
        }
        if target.freed && is_pointer {
            self.flaws.push(flaw(FlawKind::Dangling, Some(to as u32)));
        }
        let tags = types[target.ty].align.clamp(1, 8) as u32 - 1;
        let offset = offset.max(0) as u32 & !tags;
        self.all.push(Link { from, bit, field, to: to as u32, offset });
    }
}
