//! Infers types for snapshots that come without a program, from their field names and values.
//!
//! The widths of integers are guessed to fit each object's size. They matter only for naming the
//! member that an interior pointer points to.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use heapwright_heap::{Field, Kind, Type, TypeId, Types};
use serde_json::Value;

/// Deeper paths than this, and longer inline arrays, are left for the reader to refuse.
const MAX_DEPTH: usize = 16;
const MAX_LENGTH: u64 = 1 << 20;

/// What has been seen at one path.
#[derive(Default)]
struct Seen {
    members: Vec<(String, Seen)>,
    element: Option<Box<Seen>>,
    /// The lengths that an array here had.
    lengths: BTreeSet<u64>,
    is_pointer: bool,
    is_bool: bool,
    is_float: bool,
    largest: u128,
    /// The types of the objects pointed to, with `void` for a pointer into one.
    targets: BTreeSet<String>,
}

#[derive(Default)]
pub struct Sightings {
    /// For each type's name, its members and the size of one.
    records: BTreeMap<String, (Seen, u64)>,
}

impl Sightings {
    pub fn add(&mut self, snapshot: &Value) {
        let objects = snapshot["objects"].as_array().map_or(&[][..], Vec::as_slice);
        let key = |value: &Value, id: &str| {
            (value[id].as_u64(), value["symbol"].as_str().map(String::from))
        };
        let names: HashMap<_, _> =
            objects.iter().filter_map(|o| Some((key(o, "id"), o["type"].as_str()?))).collect();
        for object in objects {
            let Some(name) = object["type"].as_str() else { continue };
            let (seen, size) = self.records.entry(name.into()).or_default();
            let (mut elements, mut lengths) = (1, BTreeMap::new());
            for (path, value) in object["fields"].as_object().into_iter().flatten() {
                let mut path = path.as_str();
                if let Some((index, rest)) =
                    path.strip_prefix('[').and_then(|rest| rest.split_once(']'))
                {
                    elements = elements.max(index.parse::<u64>().unwrap_or(0).saturating_add(1));
                    path = rest;
                }
                let is_inside = value["offset"].as_i64().is_some_and(|offset| offset != 0);
                let target =
                    names.get(&key(value, "ref")).map(|name| if is_inside { "void" } else { name });
                seen.at(path, 0, &mut lengths, String::new()).note(value, target);
            }
            for (path, length) in lengths {
                seen.at(&path, 0, &mut BTreeMap::new(), String::new()).lengths.insert(length);
            }
            *size = (*size).max(object["size"].as_u64().unwrap_or(0) / elements);
        }
    }

    pub fn types(&self) -> Types {
        let mut builder =
            Builder { types: Types::default(), named: HashMap::new(), widths: Vec::new(), used: 0 };
        let records = || self.records.iter().filter(|(name, (seen, _))| is_record(name, seen));
        for (name, _) in records() {
            let ty = builder.record(name);
            builder.named.insert(name.clone(), ty);
        }
        for (name, (seen, size)) in &self.records {
            if is_record(name, seen) {
                builder.fit(builder.named[name], seen, *size);
            } else if !name.starts_with('*') && name != "void" {
                builder.types.primitive(name, (*size).clamp(1, 8), Kind::Int { signed: true });
            }
        }
        self.records.keys().for_each(|name| _ = builder.named(name));
        builder.types
    }
}

fn is_record(name: &str, seen: &Seen) -> bool {
    let is_scalar = name
        .split(' ')
        .all(|word| ["unsigned", "signed", "char", "short", "int", "long"].contains(&word));
    !name.starts_with('*') && !is_scalar && !seen.members.is_empty()
}

impl Seen {
    /// What is at the rest of a path. `lengths` gets how far each array on the way reaches.
    fn at(
        &mut self,
        path: &str,
        depth: usize,
        lengths: &mut BTreeMap<String, u64>,
        done: String,
    ) -> &mut Seen {
        let path = path.trim_start_matches('.');
        if path.is_empty() || depth == MAX_DEPTH {
            return self;
        }
        if let Some((index, rest)) = path.strip_prefix('[').and_then(|rest| rest.split_once(']')) {
            let length = lengths.entry(done.clone()).or_default();
            *length = (*length).max(index.parse::<u64>().unwrap_or(0).min(MAX_LENGTH) + 1);
            return self.element.get_or_insert_default().at(rest, depth + 1, lengths, done + "[0]");
        }
        let (name, rest) = path.split_at(path.find(['.', '[']).unwrap_or(path.len()));
        let index = self.members.iter().position(|(known, _)| known == name).unwrap_or_else(|| {
            self.members.push((name.into(), Seen::default()));
            self.members.len() - 1
        });
        self.members[index].1.at(rest, depth + 1, lengths, format!("{done}.{name}"))
    }

    fn note(&mut self, value: &Value, target: Option<&str>) {
        match value {
            Value::Null | Value::Object(_) => self.is_pointer = true,
            Value::Bool(_) => self.is_bool = true,
            _ => match value.as_i64().map(i128::from).or_else(|| value.as_str()?.parse().ok()) {
                Some(number) => self.largest = self.largest.max(number.unsigned_abs()),
                None => self.is_float = true,
            },
        }
        self.targets.extend(target.map(String::from));
    }
}

struct Builder {
    types: Types,
    named: HashMap<String, TypeId>,
    /// The bytes of each integer of the record being laid out, and how many have been given out.
    widths: Vec<u64>,
    used: usize,
}

impl Builder {
    fn record(&mut self, name: &str) -> TypeId {
        let kind = Kind::Record { union: false, fields: Vec::new(), views: Vec::new() };
        self.types.add(Type { name: name.into(), spelling: name.into(), size: 0, align: 1, kind })
    }

    fn named(&mut self, name: &str) -> TypeId {
        let target = name.trim_start_matches('*');
        let known = self
            .named
            .get(target)
            .copied()
            .or(self.types.ids().find(|&ty| self.types[ty].name == target));
        let mut ty = known.unwrap_or_else(|| self.types.primitive(target, 0, Kind::Opaque));
        for _ in 0..(name.len() - target.len()).min(MAX_DEPTH) {
            ty = self.types.pointer_to(ty);
        }
        ty
    }

    /// Starts from `int` if that fits, and widens integers from the last while there is room.
    fn fit(&mut self, record: TypeId, seen: &Seen, size: u64) {
        for least in [4, 1] {
            self.widths.clear();
            if self.lay_out(record, seen, least) <= size || size == 0 {
                break;
            }
        }
        for index in (0..self.widths.len().min(64)).rev() {
            if self.lay_out(record, seen, 1) < size {
                let before = std::mem::replace(&mut self.widths[index], 8);
                if self.lay_out(record, seen, 1) > size {
                    self.widths[index] = before;
                }
            }
        }
        let natural = self.lay_out(record, seen, 1);
        if !self.types.is_flexible(record) {
            self.types.get_mut(record).size = natural.max(size);
        }
    }

    fn lay_out(&mut self, record: TypeId, seen: &Seen, least: u64) -> u64 {
        self.used = 0;
        self.fill(record, seen, least);
        self.types[record].size
    }

    fn fill(&mut self, record: TypeId, seen: &Seen, least: u64) {
        let (mut fields, mut end, mut align) = (Vec::new(), 0u64, 1);
        for (name, member) in &seen.members {
            let ty = self.member(member, least);
            let start = end.next_multiple_of(self.types[ty].align);
            fields.push(Field { name: name.clone(), ty, bit: start * 8, width: None });
            (end, align) =
                ((start + self.types[ty].size.min(1 << 32)), align.max(self.types[ty].align));
        }
        let ty = self.types.get_mut(record);
        (ty.size, ty.align) = (end.next_multiple_of(align), align);
        ty.kind = Kind::Record { union: false, fields, views: Vec::new() };
    }

    fn member(&mut self, seen: &Seen, least: u64) -> TypeId {
        if let Some(element) = &seen.element {
            let element = self.member(element, least);
            let length = seen.lengths.first().copied().filter(|_| seen.lengths.len() == 1);
            self.types.array_of(element, length)
        } else if !seen.members.is_empty() {
            // A name that no shape file can write, since the real one is not known.
            let inner = self.record("(member)");
            self.fill(inner, seen, least);
            inner
        } else if seen.is_pointer {
            let only = seen.targets.first().filter(|_| seen.targets.len() == 1);
            let target = self.named(only.map_or("void", String::as_str));
            self.types.pointer_to(target)
        } else if seen.is_bool {
            Types::BOOL
        } else if seen.is_float {
            self.types.primitive("double", 8, Kind::Float)
        } else {
            self.integer(seen.largest, least)
        }
    }

    fn integer(&mut self, largest: u128, least: u64) -> TypeId {
        if self.used == self.widths.len() {
            let needed =
                [1, 2, 4].into_iter().find(|bytes| largest < 1 << (8 * bytes)).unwrap_or(8);
            self.widths.push(needed.max(least));
        }
        let bytes = self.widths[self.used];
        self.used += 1;
        let signed = largest < 1 << (8 * bytes - 1);
        let name = format!("{}int{}_t", if signed { "" } else { "u" }, 8 * bytes);
        self.types.primitive(&name, bytes, Kind::Int { signed })
    }
}
