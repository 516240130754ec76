//! Structures that live in an array: vectors, stacks, heaps, buffers and ring buffers.

use heapwright_heap::{TypeId, Types};

use super::element::{Element, Payload};
use super::links::{CAPACITY, LENGTH};
use crate::code::{Code, Member, take, take_any};

/// Each string is a member's path.
pub struct Array {
    pub path: String,
    pub items: Items,
    /// The length of an array member. Any other array is allocated by itself.
    pub fixed: Option<u64>,
    pub capacity: Option<String>,
    /// Only a ring buffer can do without.
    pub length: Option<String>,
    /// Whether `length` is the last index, and so -1 when there is none.
    pub is_last_index: bool,
    /// Whether items start at index 1.
    pub skips_first: bool,
    /// In a ring buffer, the index of the first item and the one after the last.
    pub first: Option<String>,
    pub end: Option<String>,
    /// The flag that tells a full ring from an empty one.
    pub full: Option<String>,
    pub doubt: Option<String>,
}

pub enum Items {
    Numbers,
    /// Characters, and a NUL after them.
    Characters,
    /// Pointers of this type.
    Payloads(Payload, TypeId),
    Structs(Element),
    Pointers(Element),
    Other,
}

impl Items {
    pub fn element(&self) -> Option<&Element> {
        if let Items::Structs(element) | Items::Pointers(element) = self {
            Some(element)
        } else {
            None
        }
    }

    fn of(code: &Code, ty: TypeId) -> Items {
        let element = |ty| {
            (code.is_struct(ty) && code.name(ty).is_some())
                .then(|| Element::new(code, ty, code.members(ty)))
        };
        match code.types.pointee(ty) {
            Some(Types::VOID) => Items::Payloads(Payload::of_keys(code), ty),
            Some(_) if code.is_text(ty) => Items::Payloads(Payload::Text, ty),
            Some(target) => element(target).map_or(Items::Other, Items::Pointers),
            None if code.types[ty].name == "char" && code.everywhere().has("= '\\0'") => {
                Items::Characters
            }
            None if code.is_number(ty) => Items::Numbers,
            None => element(ty).map_or(Items::Other, Items::Structs),
        }
    }
}

impl Array {
    /// Takes the members that it explains out of `rest`.
    pub fn of(code: &Code, header: TypeId, rest: &mut Vec<Member>) -> Option<Array> {
        if rest.len() > super::MAX_HEADER_MEMBERS {
            return None;
        }
        let mut left = rest.clone();
        let item = |ty| code.array(ty).map(|(element, _)| element).or(code.types.pointee(ty));
        let holds_items = |ty| item(ty).is_some() && !code.is_callback(ty);
        let named = "items data elem elts buf buffer array arr values entries vec heap slots";
        // A `void *` beside a number could be anything.
        let is_typed =
            |m: &Member| holds_items(m.ty) && !code.points_to(m.ty, Types::VOID) && !m.says("name");
        left.retain(|member| !member.says("ref refs refcount refcnt"));
        let storage =
            take(&mut left, named, holds_items).or_else(|| take_any(&mut left, is_typed))?;
        let int = |ty| code.is_int(ty);
        let path = |member: Member| member.path;
        let fixed = code.array(storage.ty).map(|(_, length)| length);
        let mut capacity = take(&mut left, CAPACITY, int).map(path);
        let first = take(&mut left, "head front start first read rd out", int).map(path);
        let end =
            first.as_ref().and_then(|_| take(&mut left, "tail rear back end write wr in", int));
        let mut length = take(&mut left, LENGTH, int);
        if capacity.is_none() && fixed.is_none() {
            // Beside another measure, `size` is the room that there is.
            let alone = length.as_ref().is_some_and(|length| length.says("size")) && end.is_some();
            let room = if alone { length.take() } else { take(&mut left, "size", int) };
            capacity = room.map(path);
        }
        if capacity.is_none() && length.as_ref().is_some_and(|length| length.says("size")) {
            let top = take(&mut left, "top n", int);
            capacity = top.and_then(|top| length.replace(top)).map(path);
        }
        let is_ring = first.is_some() && (capacity.is_some() || fixed.is_some());
        if length.is_none() && !(is_ring && end.is_some()) {
            return None;
        }
        let items = Items::of(code, item(storage.ty)?);
        let hashes = code.functions().any(|function| {
            function.params.iter().any(|param| code.points_to(param.ty, header))
                && code.reached_from(function).calls_any("hash")
        });
        let doubt = match items {
            _ if code.points_to(storage.ty, Types::VOID) => Some("what type its items have"),
            _ if hashes => Some("which of its slots are in use, since the code hashes"),
            _ if fixed == Some(0) && capacity.is_none() => Some("how long it is"),
            Items::Other => Some("what its items lead to"),
            _ => None,
        };
        *rest = left;
        Some(Array {
            doubt: doubt.map(|what| format!("of `{}`, it is not known {what}", storage.path)),
            path: match code.points_to(storage.ty, Types::VOID) {
                true => format!("{} as *char", storage.path),
                false => storage.path,
            },
            items,
            fixed: fixed.filter(|&length| length > 0),
            capacity,
            is_last_index: length
                .as_ref()
                .is_some_and(|l| code.everywhere().stores(l.name(), "-1")),
            length: length.map(path),
            skips_first: false,
            full: None,
            first: first.filter(|_| is_ring),
            end: end.filter(|_| is_ring).map(path),
        })
    }
}
