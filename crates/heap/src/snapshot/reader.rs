//! Reads a snapshot back into an instance, and says where one is wrong.

use std::collections::HashMap;

use serde_json::{Map, Value};

use super::document::Document;
use super::layout::{self, Layout};
use super::values::{Targets, only};
use crate::address::{MAX_OBJECT_BYTES, MAX_OBJECTS};
use crate::leaves::Leaf;
use crate::objects::{Heap, Instance, Patch, Root, Schema};
use crate::scalar::Scalar;
use crate::types::TypeId;

/// A short line can declare large objects; this bounds the memory that it can ask for.
const MAX_HEAP_BYTES: u64 = 1 << 30;
const OBJECT_KEYS: &[&str] = &["id", "type", "size", "freed", "fields", "views", "raw"];
const GLOBAL_KEYS: &[&str] =
    &["symbol", "type", "size", "freed", "fields", "views", "raw", "patched"];

type Keys = Map<String, Value>;

/// The instance that a line stands for. Keys beside `version`, `roots` and `objects` are ignored.
pub fn read(schema: &Schema, roots: &[Root], line: &str) -> Result<Instance, String> {
    instance(schema, roots, &Document::parse(line.as_bytes())?)
}

pub(super) fn instance(
    schema: &Schema,
    roots: &[Root],
    document: &Document,
) -> Result<Instance, String> {
    let Document { objects: listed, roots: given, .. } = document;
    let allocated = listed.iter().filter(|object| object.get("id").is_some()).count();
    if schema.symbols.len() + allocated > MAX_OBJECTS {
        return Err(format!("the snapshot has more than {MAX_OBJECTS} objects"));
    }
    let mut reader = Reader {
        targets: Targets { schema, allocated },
        heap: Heap::default(),
        types: HashMap::new(),
        layouts: HashMap::new(),
    };
    for (index, keys) in reader.in_order(listed)?.into_iter().enumerate() {
        reader.object(index, keys).map_err(|error| format!("{}: {error}", name(schema, index)))?;
    }
    Ok(Instance { args: arguments(&reader.targets, roots, given)?, heap: reader.heap })
}

fn name(schema: &Schema, object: usize) -> String {
    match schema.symbols.get(object) {
        Some(symbol) => format!("global `{}`", symbol.name),
        None => format!("object {}", object - schema.symbols.len() + 1),
    }
}

fn arguments(targets: &Targets, roots: &[Root], given: &Keys) -> Result<Vec<i128>, String> {
    let argument = |Root { name, ty }: &Root| {
        let json = given.get(name).ok_or_else(|| {
            let names: Vec<_> = given.keys().map(|name| format!("`{name}`")).collect();
            let names = if names.is_empty() { "none".into() } else { names.join(", ") };
            format!("the snapshot has no root `{name}`; it has {names}")
        })?;
        targets.root(*ty, json).map_err(|error| format!("root `{name}`: {error}"))
    };
    roots.iter().map(argument).collect()
}

struct Reader<'a> {
    targets: Targets<'a>,
    heap: Heap,
    types: HashMap<&'a str, Option<TypeId>>,
    /// The fields and the views, by key, of each type and size.
    layouts: HashMap<(TypeId, u32), [HashMap<String, Scalar>; 2]>,
}

impl<'a> Reader<'a> {
    /// The entry for each object of the heap. Only a symbol can be left without one.
    fn in_order(&self, listed: &'a [Value]) -> Result<Vec<Option<&'a Keys>>, String> {
        let Targets { schema, allocated } = self.targets;
        let mut entries = vec![None; schema.symbols.len() + allocated];
        for (position, entry) in listed.iter().enumerate() {
            let index = match (entry.get("id"), entry.get("symbol")) {
                (Some(id), None) => self.targets.object(id),
                (None, Some(name)) => self.targets.symbol(name),
                _ => Err("it needs either an `id` or a `symbol`".into()),
            };
            let index = index.map_err(|error| format!("objects[{position}]: {error}"))?;
            if std::mem::replace(&mut entries[index], entry.as_object()).is_some() {
                return Err(format!("{} is listed twice", name(schema, index)));
            }
        }
        Ok(entries)
    }

    /// Adds the next object to the heap.
    fn object(&mut self, index: usize, keys: Option<&'a Keys>) -> Result<(), String> {
        let declared = self.targets.schema.symbols.get(index).map(|symbol| symbol.ty);
        let ty = self.type_of(keys.and_then(|keys| keys.get("type")), declared)?;
        let Some(keys) = keys else {
            self.heap.allocate(ty, 0);
            return Ok(());
        };
        only(keys, if declared.is_some() { GLOBAL_KEYS } else { OBJECT_KEYS })?;
        let size = self.size_of(keys.get("size"), ty)?;
        self.heap.allocate(ty, size);
        if let Some(freed) = keys.get("freed") {
            self.heap.objects[index].freed = freed.as_bool().ok_or("`freed` is not a boolean")?;
        }
        self.raw(index, keys)?;
        let scalars = self.scalars(index, keys)?;
        if declared.is_some() {
            self.patches(index, keys.get("patched"), &scalars)?;
        }
        Ok(())
    }

    fn type_of(&mut self, json: Option<&'a Value>, or: Option<TypeId>) -> Result<TypeId, String> {
        let Some(json) = json else { return or.ok_or_else(|| "it has no `type`".into()) };
        let label = json.as_str().ok_or("`type` is not a string")?;
        let types = &self.targets.schema.types;
        let found = self.types.entry(label).or_insert_with(|| layout::labelled(types, label));
        found.ok_or_else(|| format!("the program has no type `{label}`"))
    }

    fn size_of(&self, json: Option<&Value>, ty: TypeId) -> Result<u32, String> {
        let size = json.map_or(Some(self.targets.schema.types[ty].size), Value::as_u64);
        let size = (size.filter(|&size| size <= MAX_OBJECT_BYTES))
            .ok_or_else(|| format!("its size must be from 0 to {MAX_OBJECT_BYTES} bytes"))?;
        if self.heap.words.len() as u64 * 8 + size > MAX_HEAP_BYTES {
            return Err(format!("with it the heap has more than {MAX_HEAP_BYTES} bytes"));
        }
        Ok(size as u32)
    }

    fn raw(&mut self, object: usize, keys: &Keys) -> Result<(), String> {
        let size = u64::from(self.heap.objects[object].size);
        for (key, json) in section(keys, "raw")? {
            let offset = key.parse().ok().filter(|at: &u64| at.is_multiple_of(8) && *at < size);
            let offset = offset.ok_or_else(|| format!("raw `{key}` is not one of its words"))?;
            let word = self.targets.word(json).map_err(|error| format!("raw `{key}`: {error}"))?;
            self.heap.set_bits(object, offset * 8, 64, word);
        }
        Ok(())
    }

    /// Sets the fields and views that are listed, and gives them.
    fn scalars(&mut self, object: usize, keys: &Keys) -> Result<Vec<Scalar>, String> {
        let (ty, size) = (self.heap.objects[object].ty, self.heap.objects[object].size);
        let types = &self.targets.schema.types;
        let [fields, views] = &*self.layouts.entry((ty, size)).or_insert_with(|| {
            let Layout { fields, views } = Layout::new(types, ty, size);
            let entry = |leaf: Leaf| (leaf.path, leaf.scalar);
            [fields, views].map(|leaves| leaves.into_iter().map(entry).collect())
        });
        let mut set = Vec::new();
        for (heading, noun, known) in [("fields", "field", fields), ("views", "view", views)] {
            for (key, json) in section(keys, heading)? {
                let scalar = *known.get(key).ok_or_else(|| {
                    format!("a `{}` of {size} bytes has no {noun} `{key}`", types[ty].name)
                })?;
                let bits = self.targets.bits(&scalar, json);
                let bits = bits.map_err(|error| format!("{noun} `{key}`: {error}"))?;
                self.heap.set_bits(object, scalar.bit, scalar.width, bits);
                set.push((key, scalar, bits));
            }
        }
        // Members of a union overlap, and so do a view and its field.
        for (key, scalar, bits) in &set {
            if self.heap.bits(object, scalar.bit, scalar.width) != *bits {
                return Err(format!("`{key}` disagrees with a field or view that shares its bits"));
            }
        }
        Ok(set.into_iter().map(|(_, scalar, _)| scalar).collect())
    }

    /// Without `patched`, a global is patched where its listed scalars lie.
    fn patches(
        &mut self,
        object: usize,
        json: Option<&Value>,
        set: &[Scalar],
    ) -> Result<(), String> {
        let end = u64::from(self.heap.objects[object].size) * 8;
        let range = |pair: &Value| match pair.as_array()?.as_slice() {
            [from, to] => {
                Some(from.as_u64()?..to.as_u64()?).filter(|r| r.start <= r.end && r.end <= end)
            }
            _ => None,
        };
        let ranges: Vec<_> = match json {
            Some(json) => (json.as_array().and_then(|pairs| pairs.iter().map(range).collect()))
                .ok_or_else(|| format!("`patched` must list [from, to] within its {end} bits"))?,
            None => set.iter().map(layout::bits).collect(),
        };
        for bits in ranges {
            let bits = bits.start as u32..bits.end as u32;
            self.heap.patches.push(Patch { object: object as u32, bits });
        }
        Ok(())
    }
}

/// The members of `fields`, `views` or `raw`, which may be left out.
fn section<'k>(
    keys: &'k Keys,
    heading: &str,
) -> Result<impl Iterator<Item = (&'k String, &'k Value)>, String> {
    let members = keys.get(heading).map(Value::as_object);
    let members = members.map(|found| found.ok_or_else(|| format!("`{heading}` is not an object")));
    Ok(members.transpose()?.into_iter().flatten())
}
