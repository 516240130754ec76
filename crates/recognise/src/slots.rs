//! Where objects of each type and size can hold an address, and where links can attach to them.

use heapwright_heap::{Kind, Scalar, TypeId, Types};
use rustc_hash::FxHashMap;

/// An index into [`Links::fields`](crate::Links::fields).
pub type FieldId = u32;

/// A member that can hold an address.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Field {
    /// The record to which it points and in which it lies, or else the type of the whole object.
    pub record: TypeId,
    /// The way to it from there: `link.next`, `child[1]`, `buckets[*]`.
    pub path: String,
    /// It is declared to point to `record`.
    pub recursive: bool,
}

#[derive(Clone, Copy)]
pub(crate) struct Slot {
    pub bit: u32,
    pub field: FieldId,
    /// None for an integer.
    pub pointee: Option<TypeId>,
    pub in_union: bool,
    /// The byte offsets of the innermost node around it, and of the array element that it is in.
    pub node: u32,
    pub element: u32,
}

/// A node in an object: the object itself, an element of it, or a member such as a `list_head`.
#[derive(Clone, Copy)]
pub(crate) struct Site {
    pub offset: u32,
    /// The same for sites that differ only in array indices.
    pub class: u32,
    pub embedded: bool,
}

/// Both are sorted by position.
#[derive(Default)]
pub(crate) struct Layout {
    pub slots: Vec<Slot>,
    pub sites: Vec<Site>,
}

impl Layout {
    pub fn site_at(&self, offset: u32) -> Option<usize> {
        self.sites.binary_search_by_key(&offset, |site| site.offset).ok()
    }

    pub fn slot_at(&self, bit: u32) -> Option<&Slot> {
        self.slots.binary_search_by_key(&bit, |slot| slot.bit).ok().map(|at| &self.slots[at])
    }
}

#[derive(Default)]
pub(crate) struct Catalogue {
    pub fields: Vec<Field>,
    field_ids: FxHashMap<Field, FieldId>,
    pub classes: FxHashMap<(TypeId, String), u32>,
}

impl Catalogue {
    pub fn layout(&mut self, types: &Types, ty: TypeId, size: u32) -> Layout {
        let mut walk = Walk {
            catalogue: self,
            types,
            ty,
            size: size.into(),
            element: 0,
            path: Vec::new(),
            records: Vec::new(),
            layout: Layout::default(),
        };
        walk.site(0, 0, false);
        let count = if may_link(types, ty) { types.elements(ty, size.into()) } else { 0 };
        for index in 0..count {
            walk.element = index * types[ty].size;
            if !types.fields(ty).is_empty() {
                walk.site(walk.element, 0, false);
            }
            walk.part(ty, walk.element, false);
        }
        walk.finish()
    }

    fn field(&mut self, field: Field) -> FieldId {
        *self.field_ids.entry(field).or_insert_with_key(|field| {
            self.fields.push(field.clone());
            self.fields.len() as FieldId - 1
        })
    }
}

fn may_link(types: &Types, ty: TypeId) -> bool {
    match types[ty].kind {
        Kind::Pointer(_) | Kind::Record { .. } => true,
        Kind::Int { .. } => types[ty].size == 8,
        Kind::Array { element, .. } => may_link(types, element),
        _ => false,
    }
}

#[derive(Clone, Copy)]
enum Step<'a> {
    Member(&'a str),
    Index(u64),
}

fn spell(steps: &[Step], with_indices: bool) -> String {
    let mut path = String::new();
    for step in steps {
        match step {
            Step::Member(name) if path.is_empty() => path += name,
            Step::Member(name) => path += &format!(".{name}"),
            Step::Index(index) if with_indices => path += &format!("[{index}]"),
            Step::Index(_) => path += "[*]",
        }
    }
    path
}

/// A record that the walk is inside.
struct Open {
    ty: TypeId,
    offset: u64,
    /// The length of the path to it.
    depth: usize,
    is_node: bool,
}

struct Walk<'a> {
    catalogue: &'a mut Catalogue,
    types: &'a Types,
    ty: TypeId,
    size: u64,
    element: u64,
    path: Vec<Step<'a>>,
    records: Vec<Open>,
    layout: Layout,
}

impl<'a> Walk<'a> {
    fn part(&mut self, ty: TypeId, offset: u64, in_union: bool) {
        let types = self.types;
        match &types[ty].kind {
            _ if !may_link(types, ty) => {}
            Kind::Record { union, fields, .. } => {
                let is_node = fields.iter().any(|field| types.pointee(field.ty) == Some(ty));
                self.records.push(Open { ty, offset, depth: self.path.len(), is_node });
                if is_node {
                    self.site(offset, self.path.len(), !self.path.is_empty());
                }
                for field in fields.iter().filter(|field| field.width.is_none()) {
                    // The members of an anonymous union are listed in its place.
                    let overlaps = fields.iter().filter(|other| other.bit == field.bit).count() > 1;
                    self.path.push(Step::Member(&field.name));
                    self.part(field.ty, offset + field.bit / 8, in_union || *union || overlaps);
                    self.path.pop();
                }
                self.records.pop();
            }
            &Kind::Array { element, length } => {
                let stride = types[element].size;
                let room = self.size.saturating_sub(offset).checked_div(stride).unwrap_or(0);
                for index in 0..length.filter(|&length| length > 0).unwrap_or(room).min(room) {
                    self.path.push(Step::Index(index));
                    self.part(element, offset + index * stride, in_union);
                    self.path.pop();
                }
            }
            _ => {
                if let Some(scalar) = types.scalar(ty, offset * 8, None) {
                    self.slot(scalar, in_union);
                }
            }
        }
    }

    fn slot(&mut self, Scalar { ty, bit, .. }: Scalar, in_union: bool) {
        if bit + 64 > self.size * 8 {
            return;
        }
        let pointee = self.types.pointee(ty);
        let own = self.records.iter().rev().find(|open| Some(open.ty) == pointee);
        let home = own.or(self.records.iter().rev().find(|open| open.is_node));
        let element = if self.records.is_empty() { 0 } else { self.element };
        let (node, depth) = home.map_or((element, 0), |open| (open.offset, open.depth));
        let recursive = own.is_some();
        let field = Field {
            record: own.map_or(self.ty, |open| open.ty),
            path: spell(&self.path[if recursive { depth } else { 0 }..], recursive),
            recursive,
        };
        if recursive {
            self.site(node, depth, depth > 0);
        }
        let (bit, node, element) = (bit as u32, node as u32, element as u32);
        let field = self.catalogue.field(field);
        self.layout.slots.push(Slot { bit, field, pointee, in_union, node, element });
    }

    fn site(&mut self, offset: u64, depth: usize, embedded: bool) {
        let classes = &mut self.catalogue.classes;
        let (key, next) = ((self.ty, spell(&self.path[..depth], false)), classes.len() as u32);
        let class = *classes.entry(key).or_insert(next);
        self.layout.sites.push(Site { offset: offset as u32, class, embedded });
    }

    /// Of the members of a union, the one that says the most stands for all.
    fn finish(self) -> Layout {
        let Layout { mut slots, mut sites } = self.layout;
        let fields = &self.catalogue.fields;
        slots.sort_by_key(|s| (s.bit, !fields[s.field as usize].recursive, s.pointee.is_none()));
        slots.dedup_by_key(|slot| slot.bit);
        sites.sort_by_key(|site| (site.offset, !site.embedded));
        sites.dedup_by_key(|site| site.offset);
        Layout { slots, sites }
    }
}
