//! Turns the flat paths of a snapshot, such as `link.next` and `child[1]`, back into members.

use crate::types::{Field, Kind, Type, TypeId, Types};

/// Bounds the depth of nesting.
const MAX_PATH: usize = 256;

/// The members of the record `owner`. Paths that fit no struct or array stay as they are.
pub fn nest(types: &mut Types, owner: &str, flat: &[Field]) -> Vec<Field> {
    let mut members = Vec::new();
    for parts in flat.chunk_by(|a, b| first_step(&a.name) == first_step(&b.name)) {
        let name = first_step(&parts[0].name);
        match part_type(types, &format!("{owner}_{name}"), parts) {
            Some(ty) => members.push(Field { name: name.into(), ty, ..parts[0].clone() }),
            None => members.extend_from_slice(parts),
        }
    }
    members
}

/// `link` of `link.next`, or `[1]` of `[1].key`.
fn first_step(path: &str) -> &str {
    let end = path.char_indices().skip(1).find(|&(_, letter)| matches!(letter, '.' | '['));
    &path[..end.map_or(path.len(), |(at, _)| at)]
}

/// The type of the step that these paths all start with.
fn part_type(types: &mut Types, name: &str, parts: &[Field]) -> Option<TypeId> {
    let start = parts.first().filter(|_| parts.iter().all(|part| part.name.len() <= MAX_PATH))?.bit;
    let within = |part: &Field| {
        let rest = &part.name[first_step(&part.name).len()..];
        Field { name: rest.trim_start_matches('.').into(), bit: part.bit - start, ..part.clone() }
    };
    let inner: Vec<Field> = parts.iter().map(within).collect();
    match &inner[..] {
        [only] if only.name.is_empty() => Some(only.ty),
        _ if inner.iter().any(|part| part.name.is_empty()) => None,
        _ if inner.iter().all(|part| part.name.starts_with('[')) => array(types, name, &inner),
        _ => record(types, name, &inner),
    }
}

fn array(types: &mut Types, name: &str, flat: &[Field]) -> Option<TypeId> {
    let elements: Vec<&[Field]> =
        flat.chunk_by(|a, b| first_step(&a.name) == first_step(&b.name)).collect();
    // An element that was always null says less than the others.
    let is_vague = |part: &Field| types.pointee(part.ty) == Some(Types::VOID);
    let telling =
        elements.iter().min_by_key(|parts| parts.iter().filter(|p| is_vague(p)).count())?;
    let element = part_type(types, name, telling)?;
    let stride = types[element].size * 8;
    let is_regular = elements.iter().zip(0..).all(|(parts, index)| {
        first_step(&parts[0].name) == format!("[{index}]") && parts[0].bit == index * stride
    });
    is_regular.then(|| types.array_of(element, Some(elements.len() as u64)))
}

fn record(types: &mut Types, name: &str, flat: &[Field]) -> Option<TypeId> {
    let size = flat.last().map(|last| last.bit / 8 + types[last.ty].size)?;
    let fields = nest(types, name, flat);
    let kind = Kind::Record { union: false, fields: Vec::new(), views: Vec::new() };
    let (name, spelling) = (name.to_string(), format!("struct {name}"));
    let ty = types.add(Type { name, spelling, size, align: 1, kind });
    types.set_fields(ty, fields).then_some(ty)
}
