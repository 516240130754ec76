//! Searches a Java heap for what a wrong reference once held.

use heapwright_dump::objects::Objects;
use heapwright_heap::{BoxKind, Boxed, Types};

use super::Repair;
use crate::explain::paths::Field;

/// The most objects that are tried for each kind of evidence.
const MOST: usize = 48;
/// How far off siblings may lie in a dump. A snapshot is searched whole.
const NEARBY: u64 = 1 << 17;

/// Whether a field could hold a word, which may be any number.
pub fn fits(
    types: &Types,
    objects: &dyn Objects,
    is_object: bool,
    field: &Field,
    word: u64,
) -> bool {
    let class = if is_object { objects.class_at(types, word) } else { None };
    let class = class.or_else(|| types.box_class(objects.boxed(word)?.kind()));
    let both = class.zip(types.pointee(field.scalar.ty));
    word == 0
        || both
            .is_some_and(|(class, declared)| objects.extends(types, class, declared) != Some(false))
}

/// An object that a link has lost often still refers to the link's holder. `on_the_way` are the
/// objects before it, which do so in any case.
pub fn lost_targets(objects: &dyn Objects, links: &[Field], on_the_way: &[u64]) -> Vec<Repair> {
    let mut found = Vec::new();
    for object in objects.all().take_while(|_| !links.is_empty()) {
        objects.links(&object, &mut |slot, word| {
            // Two neighbours do not refer to each other through the same field.
            let is_answered = |link: &&Field| link.base == word && link.scalar.bit != slot * 64;
            for link in links.iter().filter(is_answered) {
                if found.len() < MOST && !on_the_way.contains(&object.address) {
                    found.push(Repair { field: link.clone(), value: object.address.into() });
                }
            }
        });
    }
    found.sort_by_key(|repair| links.iter().position(|link| *link == repair.field));
    found
}

/// The objects that the link could hold and that lie nearest to it, as they were often made in order.
pub fn siblings(types: &Types, objects: &dyn Objects, is_dump: bool, link: &Field) -> Vec<i128> {
    let Some(declared) = types.pointee(link.scalar.ty).filter(|&ty| types.boxes(ty).is_none())
    else {
        return Vec::new();
    };
    let reach = if is_dump { NEARBY } else { u64::MAX };
    let near = objects.within(link.base.saturating_sub(reach)..link.base.saturating_add(reach));
    let mut found =
        Vec::from_iter(near.filter(|of| types.extends(of.ty, declared)).map(|of| of.address));
    found.sort_by_key(|address| address.abs_diff(link.base));
    found.into_iter().take(MOST).map(i128::from).collect()
}

/// An enum's constants, or else boxes of the numbers at and beside those that were seen.
pub fn boxes(
    types: &Types,
    objects: &dyn Objects,
    link: &Field,
    held: u64,
    seen: &[i128],
) -> Vec<i128> {
    let (kind, own) = match objects.boxed(held) {
        Some(Boxed::Number(kind, number)) => (Some(kind), Some(number)),
        None if held == 0 => (types.pointee(link.scalar.ty).and_then(|ty| types.boxes(ty)), None),
        _ => (None, None),
    };
    let Some(kind) = kind.filter(|&kind| kind != BoxKind::String) else { return Vec::new() };
    let range = types.box_range(kind);
    let numbers: Vec<i128> = match kind {
        BoxKind::Enum(_) | BoxKind::Boolean => range.clone().take(MOST).collect(),
        _ => seen
            .iter()
            .chain(&own)
            .flat_map(|&at| [at, at.saturating_add(1), at.saturating_sub(1)])
            .collect(),
    };
    let boxed = |number| objects.word(&Boxed::Number(kind, number)).into();
    numbers.into_iter().filter(|number| range.contains(number)).map(boxed).collect()
}
