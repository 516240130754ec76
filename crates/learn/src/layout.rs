//! A type as the learner sees it: scalars and arrays, each with what the examples keep in it.

use heapwright_heap::{Boxed, Kind, Repr, Scalar, TypeId, Types};

use crate::examples::Example;

/// An array of up to this many elements is taken as that many members, as `child[2]` is.
const SPELLED_OUT: u64 = 2;

/// What a link points to: the member at `offset` of a `ty`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Target {
    pub ty: TypeId,
    pub offset: u64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    /// An integer, perhaps kept in a pointer.
    Number,
    Link(Target),
    /// A pointer that is null in every example.
    Null,
    /// Text, code, or memory of no known type.
    Opaque,
}

/// Which elements of which of the layout's arrays a member is in.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Index {
    None,
    Each(usize),
    First(usize),
}

#[derive(Clone, Debug)]
pub struct Member {
    /// `link.next`, `buckets[i].head`; empty for a lone scalar.
    pub path: String,
    /// Measured from the record, or from the element that it is in.
    pub scalar: Scalar,
    pub index: Index,
    pub role: Role,
    /// Few of its values occur twice.
    pub is_unshared: bool,
    /// The `view` that names it, if it is only some bits of a field.
    pub view: Option<String>,
}

#[derive(Clone, Copy, Debug)]
pub enum Storage {
    Inline { offset: u64, length: u64 },
    Flexible { offset: u64 },
    Behind(Scalar),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Length {
    Constant(u64),
    Member {
        member: usize,
        plus: i128,
    },
    /// That of this array of the layout's, which in Java knows its own. A null one has none.
    Own {
        array: usize,
        may_be_null: bool,
    },
}

#[derive(Clone, Debug)]
pub struct Array {
    pub path: String,
    pub stride: u64,
    pub storage: Storage,
    /// How many elements it has room for, and how many of them are in use, where that is known.
    pub capacity: Option<Length>,
    pub used: Option<Length>,
}

#[derive(Clone, Debug, Default)]
pub struct Layout {
    pub members: Vec<Member>,
    pub arrays: Vec<Array>,
}

impl Member {
    pub fn new(path: String, scalar: Scalar, index: Index) -> Member {
        Member { path, scalar, index, role: Role::Opaque, is_unshared: false, view: None }
    }

    pub fn target(&self) -> Option<Target> {
        if let Role::Link(target) = self.role { Some(target) } else { None }
    }
}

impl Array {
    pub fn start(&self, example: &Example, record: u64) -> Option<u64> {
        match self.storage {
            Storage::Inline { offset, .. } | Storage::Flexible { offset } => Some(record + offset),
            Storage::Behind(pointer) => example.read(record, &pointer).map(|start| start as u64),
        }
    }

    /// How many elements the memory would hold.
    pub fn room(&self, example: &Example, record: u64) -> u64 {
        match self.storage {
            Storage::Inline { length, .. } => length,
            _ => self.start(example, record).map_or(0, |start| example.room(start) / self.stride),
        }
    }
}

impl Layout {
    /// What the declaration alone tells.
    pub fn declared(types: &Types, ty: TypeId) -> Layout {
        let mut layout = Layout::default();
        layout.add(types, String::new(), ty, 0, None);
        layout
    }

    fn add(&mut self, types: &Types, path: String, ty: TypeId, bit: u64, width: Option<u32>) {
        match types[ty].kind {
            // Nothing says which member of a union is live.
            Kind::Record { union: true, .. } => {}
            Kind::Record { ref fields, .. } => {
                for (_, field) in (0..).zip(fields).filter(|&(at, _)| !is_idle(types, ty, at)) {
                    let path = joined(&path, &field.name);
                    self.add(types, path, field.ty, bit + field.bit, field.width);
                }
            }
            Kind::Array { element, length: Some(length @ 1..=SPELLED_OUT) } => {
                for index in 0..length {
                    let bit = bit + index * types[element].size * 8;
                    self.add(types, format!("{path}[{index}]"), element, bit, None);
                }
            }
            Kind::Array { element, length } => {
                let storage = match length {
                    Some(length @ 1..) => Storage::Inline { offset: bit / 8, length },
                    _ => Storage::Flexible { offset: bit / 8 },
                };
                self.add_array(types, path, element, storage);
            }
            _ => {
                let scalar = types.scalar(ty, bit, width);
                self.members.extend(scalar.map(|scalar| Member::new(path, scalar, Index::None)));
            }
        }
    }

    pub fn add_array(&mut self, types: &Types, path: String, element: TypeId, storage: Storage) {
        let (array, stride) = (self.arrays.len(), types[element].size);
        if stride == 0 || path.is_empty() {
            return;
        }
        let inner = Layout::declared(types, element).members;
        for member in inner.iter().filter(|member| member.index == Index::None) {
            let within = |index: &str| joined(&format!("{path}[{index}]"), &member.path);
            self.members.push(Member::new(within("i"), member.scalar, Index::Each(array)));
            if types.pointee(member.scalar.ty).is_some() {
                self.members.push(Member::new(within("0"), member.scalar, Index::First(array)));
            }
        }
        self.arrays.push(Array { path, stride, storage, capacity: None, used: None });
    }

    /// Where the scalar of a member is measured from.
    pub fn holder(&self, of: &Member, example: &Example, record: u64, index: u32) -> Option<u64> {
        let (array, index) = match of.index {
            Index::None => return Some(record),
            Index::Each(array) => (&self.arrays[array], index),
            Index::First(array) => (&self.arrays[array], 0),
        };
        Some(array.start(example, record)? + u64::from(index) * array.stride)
    }

    pub fn read(&self, of: &Member, example: &Example, record: u64, index: u32) -> Option<i128> {
        let value = example.read(self.holder(of, example, record, index)?, &of.scalar)?;
        let is_boxed = of.role == Role::Number && matches!(of.scalar.repr, Repr::Pointer { .. });
        Some(
            Boxed::number_of(value as u64).filter(|_| is_boxed).map_or(value, |(_, number)| number),
        )
    }

    pub fn length(&self, length: Length, example: &Example, record: u64) -> Option<i128> {
        match length {
            Length::Constant(length) => Some(length.into()),
            Length::Own { array, .. } => Some(self.arrays[array].room(example, record).into()),
            Length::Member { member, plus } => {
                example.read(record, &self.members[member].scalar)?.checked_add(plus)
            }
        }
    }

    /// How many values a member has in one record.
    pub fn count(&self, of: &Member, example: &Example, record: u64) -> u32 {
        let Index::Each(array) = of.index else { return 1 };
        let used = self.arrays[array].used.and_then(|used| self.length(used, example, record));
        let room = self.arrays[array].room(example, record);
        used.unwrap_or(0).clamp(0, room.into()) as u32
    }
}

/// A count of changes, or a view that the JDK keeps. A user's field that is filled on demand may
/// well hold the structure.
fn is_idle(types: &Types, record: TypeId, index: usize) -> bool {
    let declarer = types.class(types.declarer(record, index));
    types.is_bookkeeping(record, index)
        && (types.pointee(types.fields(record)[index].ty).is_none()
            || declarer.is_some_and(|class| class.binary_name.starts_with("java.")))
}

pub fn joined(path: &str, name: &str) -> String {
    if path.is_empty() || name.is_empty() {
        format!("{path}{name}")
    } else {
        format!("{path}.{name}")
    }
}
