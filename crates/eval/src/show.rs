//! Values and objects as reports write them.

use heapwright_heap::{Boxed, Heap, INF, JUNK, Kind, Leaf, Scalar, Schema, TypeId, Types};
use heapwright_shape::ir::Ty;

use crate::list::List;
use crate::value::Value;

/// A longer collection is cut short.
const SHOWN_ELEMENTS: usize = 32;

/// A value as the shape language would write it, with pointers as `node#3` or `&node#3.link`.
pub fn show(schema: &Schema, heap: &Heap, ty: &Ty, value: &Value) -> String {
    let elements = |list: &List<Value>| {
        let element = if let Ty::Seq(element) | Ty::Set(element) = ty { element } else { ty };
        let first = list.iter().take(SHOWN_ELEMENTS);
        let mut shown: Vec<_> = first.map(|item| show(schema, heap, element, item)).collect();
        if list.len() > SHOWN_ELEMENTS {
            shown.push(format!("… {} more", list.len() - SHOWN_ELEMENTS));
        }
        shown.join(", ")
    };
    match value {
        Value::Unit => "()".into(),
        Value::Int(number) => integer(*number),
        Value::Bool(truth) => truth.to_string(),
        Value::Ptr(pointer) => {
            let target = if let Ty::Ptr(target) = ty { *target } else { Types::VOID };
            address(schema, heap, target, pointer.address)
        }
        Value::Seq(list) => format!("[{}]", elements(list)),
        Value::Set(list) => format!("{{{}}}", elements(list)),
        Value::Record(values) => {
            let fields = if let Ty::Record(fields) = ty { &fields[..] } else { &[] };
            let shown: Vec<_> = (fields.iter().zip(values.iter()))
                .map(|((name, ty), value)| format!("{name}: {}", show(schema, heap, ty, value)))
                .collect();
            format!("{{ {} }}", shown.join(", "))
        }
    }
}

/// `node#3`, where the first allocated object is #1; or the name of a global or a function.
pub fn object_name(schema: &Schema, heap: &Heap, object: usize) -> String {
    name_as(schema, heap.objects.get(object).map_or(Types::VOID, |found| found.ty), object)
}

/// The first objects of a heap, one to a line: `node#2 { key: 1, next: null }`. Of a global it
/// gives only what the heap sets.
pub fn list_objects(schema: &Schema, heap: &Heap, most: usize) -> Vec<String> {
    let is_set = |object: usize, bit: u64| {
        let mut patches = heap.patches.iter().filter(|patch| patch.object as usize == object);
        object >= schema.symbols.len() || patches.any(|patch| patch.bits.contains(&(bit as u32)))
    };
    let line = |(index, object): (usize, &heapwright_heap::Object)| {
        if object.freed {
            return Some(format!("{} (freed)", object_name(schema, heap, index)));
        }
        if let Some(text) = text(schema, heap, index) {
            return Some(format!("{} {text:?}", object_name(schema, heap, index)));
        }
        let mut leaves = schema.types.leaves(object.ty, object.size.into());
        drop_dead_members(&schema.types, heap, index, &mut leaves);
        let set = leaves.iter().filter(|leaf| is_set(index, leaf.scalar.bit));
        let mut fields: Vec<String> = set
            .map(|leaf| match leaf.path.as_str() {
                "" => stored(schema, heap, index, &leaf.scalar),
                path => format!("{path}: {}", stored(schema, heap, index, &leaf.scalar)),
            })
            .collect();
        if fields.len() > SHOWN_ELEMENTS {
            let more = fields.split_off(SHOWN_ELEMENTS).len();
            fields.push(format!("… {more} more"));
        }
        let name = object_name(schema, heap, index);
        (!fields.is_empty()).then(|| format!("{name} {{ {} }}", fields.join(", ")))
    };
    let mut lines: Vec<String> =
        heap.objects.iter().enumerate().filter_map(line).take(most).collect();
    let more = heap.objects.len().saturating_sub(schema.symbols.len() + most);
    lines.extend((more > 0).then(|| format!("… {more} more objects")));
    lines
}

/// Where a pointer and a number of a union share bits, those bits tell which is meant: an address
/// rules the number out, and anything else but null or junk rules the pointer out.
fn drop_dead_members(types: &Types, heap: &Heap, object: usize, leaves: &mut Vec<Leaf>) {
    let bits = |leaf: &Leaf| leaf.scalar.bit..leaf.scalar.bit + u64::from(leaf.scalar.width);
    let (pointers, numbers): (Vec<&Leaf>, Vec<&Leaf>) =
        leaves.iter().partition(|leaf| types.pointee(leaf.scalar.ty).is_some());
    let mut dead = Vec::new();
    for pointer in pointers.into_iter().filter(|leaf| leaf.scalar.width == 64) {
        let word = heap.bits(object, pointer.scalar.bit, 64);
        if word == 0 || word == JUNK {
            continue;
        }
        let overlaps = |leaf: &&&Leaf| {
            bits(leaf).start < bits(pointer).end && bits(pointer).start < bits(leaf).end
        };
        for number in numbers.iter().filter(overlaps) {
            dead.push(match heap.locate(word) {
                Some(_) => alternative(&number.path, &pointer.path),
                None => alternative(&pointer.path, &number.path),
            });
        }
    }
    leaves.retain(|leaf| !dead.iter().any(|member| is_within(&leaf.path, member)));
}

/// The member of a union that holds `path` and not `rival`: `u.pair` for `u.pair.left` and `u.key`.
fn alternative(path: &str, rival: &str) -> String {
    let mut members = path.match_indices(['.', '[']).map(|(end, _)| &path[..end]);
    members.find(|member| !member.is_empty() && !is_within(rival, member)).unwrap_or(path).into()
}

fn is_within(path: &str, member: &str) -> bool {
    path.strip_prefix(member).is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
}

/// What an allocated object holds, if it is exactly one short, printable C string.
fn text(schema: &Schema, heap: &Heap, index: usize) -> Option<String> {
    let object = &heap.objects[index];
    let is_short = object.size as usize <= SHOWN_ELEMENTS;
    if index < schema.symbols.len() || schema.types[object.ty].name != "char" || !is_short {
        return None;
    }
    let bytes = (0..u64::from(object.size)).map(|at| heap.bits(index, at * 8, 8) as u8 as char);
    let text = bytes.collect::<String>().strip_suffix('\0')?.to_owned();
    text.chars().all(|c| c == ' ' || c.is_ascii_graphic()).then_some(text)
}

fn stored(schema: &Schema, heap: &Heap, object: usize, scalar: &Scalar) -> String {
    let bits = heap.bits(object, scalar.bit, scalar.width);
    match scalar.decode(bits) {
        _ if scalar.width >= 8 && bits == JUNK & scalar.ones() => "junk".into(),
        Some(value) => show_scalar(schema, heap, scalar, value),
        None => scalar.float(bits).to_string(),
    }
}

/// A number that a scalar holds, as a pointer, an enum constant or an integer.
pub fn show_scalar(schema: &Schema, heap: &Heap, scalar: &Scalar, value: i128) -> String {
    match schema.types.pointee(scalar.ty) {
        Some(target) => address(schema, heap, target, value as u64),
        None if scalar.width == 64 && heap.locate(value as u64).is_some() => {
            address(schema, heap, Types::VOID, value as u64)
        }
        None => stored_integer(&schema.types, scalar, value),
    }
}

fn name_as(schema: &Schema, ty: TypeId, object: usize) -> String {
    if let Some(symbol) = schema.symbols.get(object) {
        return symbol.title(&schema.types).into();
    }
    format!("{}#{}", schema.types[ty].noun(), object - schema.symbols.len() + 1)
}

pub(crate) fn integer(number: i128) -> String {
    match number {
        INF => "inf".into(),
        _ if number == -INF => "-inf".into(),
        _ => number.to_string(),
    }
}

/// An integer that was read from memory: its C type may have a name for it.
pub(crate) fn stored_integer(types: &Types, scalar: &Scalar, number: i128) -> String {
    if let Kind::Enum { variants, .. } = &types[scalar.ty].kind
        && let Some((name, _)) = variants.iter().find(|(_, value)| *value == number)
    {
        return name.clone();
    }
    if types.is_java() && types[scalar.ty].kind == Kind::Bool {
        return (number != 0).to_string();
    }
    // A narrower field would look like junk by chance too often.
    let junk = scalar.width >= 16 && scalar.encode(number) == JUNK & scalar.ones();
    if junk { format!("{number} (junk)") } else { integer(number) }
}

pub(crate) fn address(schema: &Schema, heap: &Heap, target: TypeId, address: u64) -> String {
    let Some((object, offset)) = heap.locate(address) else {
        return match address {
            _ if schema.types.is_java()
                && let Some(boxed) = Boxed::of(address) =>
            {
                boxed.literal(&schema.types)
            }
            0 => "null".into(),
            JUNK => "junk".into(),
            _ => format!("{address:#x}"),
        };
    };
    let (types, symbol) = (&schema.types, schema.symbols.get(object));
    let ty = match symbol.map_or(heap.objects[object].ty, |symbol| symbol.ty) {
        Types::VOID if offset == 0 => target,
        ty => ty,
    };
    let size = extent(schema, heap, object);
    let name = name_as(schema, ty, object);
    if types.class(ty).is_some() {
        return name;
    }
    let whole = if symbol.is_some() { format!("&{name}") } else { name.clone() };
    let member = u64::try_from(offset).ok().and_then(|at| types.path_to(ty, size, at, target));
    match member.as_deref() {
        None | Some("" | "[0]") if offset == 0 => whole,
        None => format!("{whole}{offset:+}"),
        Some(path) if path.starts_with('[') => format!("&{name}{path}"),
        Some(path) => format!("&{name}.{path}"),
    }
}

/// An object's size in bytes. A heap may hold less of a global than there is.
pub(crate) fn extent(schema: &Schema, heap: &Heap, object: usize) -> u64 {
    let held = u64::from(heap.objects[object].size);
    match schema.symbols.get(object) {
        Some(symbol) => schema.types[symbol.ty].size.max(held),
        None => held,
    }
}
