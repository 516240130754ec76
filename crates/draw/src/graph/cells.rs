//! Reads one object's bytes as named cells. Links still hold object numbers at this stage.

use std::collections::HashMap;
use std::rc::Rc;

use heapwright_heap::{Heap, JUNK, Kind, Leaf, Object, Repr, Scalar, TypeId, Types, address};

use super::{Cell, Link, Value, java};
use crate::Scene;

pub(super) const LONGEST_STRING: usize = 40;

/// The scalars of objects, flattened once for each type and size.
#[derive(Default)]
pub struct Leaves(HashMap<(TypeId, u32), Rc<[Leaf]>>);

impl Leaves {
    /// Only scalars that can be read. An object that its type does not explain is a run of words.
    pub(crate) fn of(&mut self, types: &Types, heap: &Heap, object: usize) -> Rc<[Leaf]> {
        let Object { ty, size, .. } = heap.objects[object];
        let size = if readable(heap, object) { size } else { 0 };
        let flatten = || {
            let end = u64::from(size) * 8;
            let mut leaves = if size == 0 { Vec::new() } else { types.leaves(ty, size.into()) };
            leaves.retain(|leaf| leaf.scalar.bit + u64::from(leaf.scalar.width) <= end);
            if leaves.is_empty() && !types.is_java() {
                leaves.extend((0..end).step_by(64).map(|bit| {
                    let width = (end - bit).min(64) as u32;
                    let scalar = Scalar { ty: Types::LONG_LONG, bit, width, repr: Repr::Unsigned };
                    Leaf { path: format!("+{}", bit / 8), scalar }
                }));
            }
            leaves.into()
        };
        self.0.entry((ty, size)).or_insert_with(flatten).clone()
    }
}

/// Whether an object has bytes that mean something.
pub(super) fn readable(heap: &Heap, object: usize) -> bool {
    heap.objects.get(object).is_some_and(|object| {
        let end = object.word as usize + object.size.div_ceil(8) as usize;
        !object.freed && end <= heap.words.len()
    })
}

pub(super) fn read(scene: &Scene, object: usize, leaves: &[Leaf]) -> Vec<Cell> {
    let (types, heap) = (&scene.schema.types, scene.heap);
    let owner = heap.objects[object].ty;
    let mut recursive_types = HashMap::new();
    let mut cells = Vec::new();
    let same_string = |a: &Leaf, b: &Leaf| {
        string_name(types, a).is_some_and(|name| string_name(types, b) == Some(name))
    };
    for run in leaves.chunk_by(same_string) {
        let Leaf { path, scalar } = &run[0];
        let bits = |leaf: &Leaf| heap.bits(object, leaf.scalar.bit, leaf.scalar.width);
        let (name, value) = match string_name(types, &run[0]) {
            Some(name) => (name, string(&run.iter().map(|l| bits(l) as u8).collect::<Vec<_>>())),
            None => (path.as_str(), value(scene, scalar, bits(&run[0]))),
        };
        let pointee = types.pointee(scalar.ty);
        let declared = pointee.is_some_and(|pointee| {
            *recursive_types.entry(pointee).or_insert_with(|| embeds(types, owner, pointee))
        });
        let target = if let Value::Link(link) = &value { Some(link.to) } else { None };
        let is_boxed = types.is_java() && matches!(value, Value::Text(_));
        let last = run[run.len() - 1].scalar;
        cells.push(Cell {
            name: name.into(),
            ty: scalar.ty,
            bits: scalar.bit..last.bit + u64::from(last.width),
            value,
            pointer: !is_boxed && (pointee.is_some() || target.is_some()),
            recursive: !is_boxed
                && (declared || target.is_some_and(|to| heap.objects[to].ty == owner)),
            changed: false,
            culprit: false,
            hint: None,
        });
    }
    drop_link_prefix(&mut cells);
    cells
}

/// Whether `outer` is the record `inner`, or has one as a member outside any array.
fn embeds(types: &Types, outer: TypeId, inner: TypeId) -> bool {
    if types.is_java() {
        return java::links_to_kin(types, outer, inner);
    }
    let fields = types.fields(outer);
    (outer == inner && !fields.is_empty()) || fields.iter().any(|f| embeds(types, f.ty, inner))
}

/// `entry.rbe_left` says no more than `rbe_left` where every pointer is inside `entry`.
fn drop_link_prefix(cells: &mut [Cell]) {
    let Some(first) = cells.iter().find(|cell| cell.recursive) else { return };
    let Some(dot) = first.name.rfind('.') else { return };
    let prefix = first.name[..=dot].to_string();
    let shared = cells.iter().all(|cell| !cell.recursive || cell.name.starts_with(&prefix));
    if prefix.contains('[') || !shared {
        return;
    }
    let short = cells.iter().filter_map(|cell| cell.name.strip_prefix(&prefix));
    if short.clone().any(|name| cells.iter().any(|cell| cell.name == name)) {
        return;
    }
    for cell in cells.iter_mut().filter(|cell| cell.name.starts_with(&prefix)) {
        cell.name.drain(..prefix.len());
    }
}

/// The name of the `char` array of which this is an element.
fn string_name<'a>(types: &Types, leaf: &'a Leaf) -> Option<&'a str> {
    if leaf.scalar.width != 8 || types[leaf.scalar.ty].name != "char" {
        return None;
    }
    if leaf.path.is_empty() {
        return Some("");
    }
    Some(leaf.path.strip_suffix(']')?.rsplit_once('[')?.0)
}

/// The start of the string that is `offset` bytes into an object, in quotes.
pub fn quoted(heap: &Heap, object: usize, offset: u64) -> String {
    let rest = (offset..heap.objects[object].size.into()).take(LONGEST_STRING + 1);
    string(&rest.map(|at| heap.bits(object, at * 8, 8) as u8).collect::<Vec<_>>()).text()
}

fn string(bytes: &[u8]) -> Value {
    let junk = JUNK as u8;
    if bytes.iter().all(|&byte| byte == junk) {
        return Value::Junk;
    }
    // Padding after the terminator is noise, but anything else there is data.
    let used = bytes.iter().rposition(|&byte| byte != 0 && byte != junk).map_or(0, |last| last + 1);
    let end = bytes[used..].iter().position(|&byte| byte == 0).map_or(bytes.len(), |n| used + n);
    let more = if end > LONGEST_STRING { "…" } else { "" };
    let shown = bytes[..end.min(LONGEST_STRING)].escape_ascii().to_string();
    Value::Text(format!("\"{}\"{more}", shown.replace("\\'", "'")))
}

/// What these bits of a scalar mean.
pub(super) fn value(scene: &Scene, scalar: &Scalar, bits: u64) -> Value {
    let types = &scene.schema.types;
    if let Some(value) = types.is_java().then(|| java::value(scene, scalar, bits)).flatten() {
        return value;
    }
    if let Repr::Pointer { low } = scalar.repr {
        return match bits << low {
            0 => Value::Null,
            word if word >> low == JUNK >> low => Value::Junk,
            word => pointer(scene, types.pointee(scalar.ty), word).unwrap_or(Value::Wild(word)),
        };
    }
    let whole_bytes = scalar.width.is_multiple_of(8) && scalar.bit.is_multiple_of(8);
    if whole_bytes && bits == JUNK & scalar.ones() && !types.is_java() {
        return Value::Junk;
    }
    if scalar.repr == Repr::Float {
        let float = scalar.float(bits);
        let narrow = scalar.width == 32;
        return Value::Text(if narrow {
            format!("{:?}", float as f32)
        } else {
            format!("{float:?}")
        });
    }
    if scalar.width == 64
        && scalar.bit.is_multiple_of(64)
        && !types.is_java()
        && let Some(value) = pointer(scene, None, bits)
    {
        return value;
    }
    let number = scalar.decode(bits).unwrap_or_default();
    Value::Text(match &types[scalar.ty].kind {
        Kind::Bool if bits <= 1 => (bits == 1).to_string(),
        Kind::Bool => bits.to_string(),
        Kind::Enum { variants, .. } => match variants.iter().find(|(_, value)| *value == number) {
            Some((name, _)) => name.clone(),
            None => number.to_string(),
        },
        _ => number.to_string(),
    })
}

/// A link, or a function's name, if `word` is in some object's window.
fn pointer(scene: &Scene, pointee: Option<TypeId>, word: u64) -> Option<Value> {
    let types = &scene.schema.types;
    let (to, offset) = scene.heap.locate(word & address::MASK)?;
    if let Some(symbol) = scene.schema.symbols.get(to)
        && matches!(types[symbol.ty].kind, Kind::Function(_))
    {
        return Some(Value::Text(symbol.name.clone()));
    }
    let Object { ty, size, .. } = scene.heap.objects[to];
    let pointee = pointee.filter(|&pointee| types[pointee].size > 0);
    let align = types[pointee.unwrap_or(ty)].align.clamp(1, 8) as i64;
    let low_tag = offset.rem_euclid(align);
    let offset = offset - low_tag;
    let inside = (0..i64::from(size)).contains(&offset);
    let member = pointee.is_some_and(|pointee| pointee != ty && types.holds(ty, 0, pointee));
    let part = (inside && (offset > 0 || member)).then(|| {
        let start = offset as u64 * 8;
        start..start.saturating_add(pointee.map_or(1, |p| types[p].size).saturating_mul(8))
    });
    let mut notes = Vec::new();
    if offset != 0 && (!inside || align == 1) {
        notes.push(format!("{offset:+}"));
    }
    match word & !address::MASK | low_tag as u64 {
        0 => {}
        tag @ 1..8 => notes.push(format!("|{tag}")),
        tag => notes.push(format!("|{tag:#x}")),
    }
    Some(Value::Link(Link { to, part, note: notes.join(" ") }))
}
