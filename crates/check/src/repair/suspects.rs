//! Which fields may be to blame for a fault, and which values are worth trying, likeliest first.

use heapwright_dump::Seed;
use heapwright_heap::{BoxKind, Kind, Repr, Types};

use super::{Repair, pointers, references};
use crate::explain::paths::Field;
use crate::explain::{Narrator, Story};
use crate::value::Value;
use crate::walk::trace::Evidence;

/// How many of the reads before a fault are suspected, and how far back they are looked for.
const RECENT_READS: usize = 6;
const RECENT_HOPS: usize = 64;
/// The most fields that are looked at in one object, and the most values for one field.
const MOST: usize = 32;

pub fn repairs(narrator: &Narrator, evidence: &Evidence, story: &Story) -> Vec<Repair> {
    let paths = &narrator.paths;
    // Almost any memory passes for a string, so a walk that succeeds would prove nothing.
    let (types, memory) = (paths.types, narrator.names.memory);
    let java = memory.objects();
    if java.is_none() && story.target.is_some_and(|target| paths.types[target.ty].size <= 1) {
        return Vec::new();
    }
    let mut fields = story.fields.clone();
    fields.truncate(MOST);
    fields.extend(paths.fields(story.way).take(2));
    fields.extend(paths.fields(story.first_way).take(1));
    fields.extend(
        evidence.seen.iter().filter_map(|seen| paths.fields(seen.1.origin()).next()).take(MOST),
    );
    let recent = (1..=evidence.latest).rev().take(RECENT_HOPS).filter_map(|hop| paths.field(hop));
    fields.extend(recent.take(RECENT_READS));
    let fields = distinct(fields);
    let (links, numbers): (Vec<Field>, Vec<Field>) = fields.iter().cloned().partition(is_pointer);

    let seen = evidence.seen.iter().flat_map(|(_, value, _)| match value {
        Value::List(list) => list.iter().take(4).filter_map(Value::number).collect(),
        scalar => Vec::from_iter(scalar.number()),
    });
    let seen: Vec<i128> = distinct(seen.take(MOST).collect());
    let with = |fields: &[Field], values: &dyn Fn(&Field) -> Vec<i128>| -> Vec<Repair> {
        let each = |field: &Field| {
            let repairs =
                values(field).into_iter().map(|value| Repair { field: field.clone(), value });
            repairs.collect::<Vec<_>>()
        };
        fields.iter().flat_map(each).collect()
    };
    let on_the_way: Vec<u64> = paths.holders(story.way).take(MOST).map(|at| at.address).collect();
    let read = &fields[..fields.len().min(story.fields.len())];
    let lost = match java {
        Some(objects) => references::lost_targets(objects, &links, &on_the_way),
        None => pointers::lost_targets(narrator.names, &links, &on_the_way),
    };
    let boxes = |field: &Field| {
        let held = field.current(memory).unwrap_or(0) as u64;
        java.map(|objects| references::boxes(types, objects, field, held, &seen))
            .unwrap_or_default()
    };
    let siblings = |field: &Field| match java {
        Some(objects) => {
            references::siblings(types, objects, memory.number(field.base).is_none(), field)
        }
        None => pointers::siblings(memory, field),
    };
    let tiers = [
        lost,
        with(read, &|_| seen.clone()),
        with(&numbers, &|field| nearby(narrator, field, &seen)),
        with(&links, &boxes),
        with(&neighbours(narrator, story), &|field| nearby(narrator, field, &[])),
        with(&links, &|_| [&[0], &seen[..]].concat()),
        with(&links, &|_| on_the_way.iter().map(|&address| address.into()).collect()),
        with(&numbers, &|field| far_off(field.current(narrator.names.memory).unwrap_or(0))),
        with(&links, &siblings),
    ];
    let mut repairs = tiers.concat();
    repairs
        .iter_mut()
        .filter(|r| is_pointer(&r.field))
        .for_each(|r| r.value = (r.value as u64).into());
    repairs.retain(|Repair { field, value }| {
        let fits = field.scalar.decode(field.scalar.encode(*value)) == Some(*value);
        let (word, block) = (*value as u64, memory.block(*value as u64));
        let is_wild = is_pointer(field)
            && match java {
                Some(objects) => {
                    let is_object = block.is_some_and(|block| block.range.start == word);
                    !references::fits(types, objects, is_object, field, word)
                }
                None => word != 0 && block.is_none(),
            };
        fits && !is_wild && field.current(narrator.names.memory) != Some(*value)
    });
    distinct(repairs)
}

fn distinct<T: PartialEq>(items: Vec<T>) -> Vec<T> {
    items.into_iter().fold(Vec::new(), |mut kept, item| {
        if !kept.contains(&item) {
            kept.push(item);
        }
        kept
    })
}

fn is_pointer(field: &Field) -> bool {
    matches!(field.scalar.repr, Repr::Pointer { .. })
}

/// Whether it holds a constant of a Java enum.
fn is_constant(types: &Types, field: &Field) -> bool {
    matches!(types.pointee(field.scalar.ty).and_then(|ty| types.boxes(ty)), Some(BoxKind::Enum(_)))
}

/// An enum's constants, or else the numbers at and beside those that were seen and its own.
fn nearby(narrator: &Narrator, field: &Field, seen: &[i128]) -> Vec<i128> {
    let types = &narrator.names.schema.types;
    if let Kind::Enum { variants, .. } = &types[field.scalar.ty].kind {
        return variants.iter().take(MOST).map(|(_, value)| *value).collect();
    }
    if let Some(kind @ BoxKind::Enum(_)) =
        types.pointee(field.scalar.ty).and_then(|ty| types.boxes(ty))
    {
        return types.box_range(kind).take(MOST).map(|ordinal| kind.word(ordinal).into()).collect();
    }
    let centres = seen.iter().copied().chain(field.current(narrator.names.memory));
    centres.flat_map(|at| [at, at.saturating_add(1), at.saturating_sub(1)]).collect()
}

/// A size that was halved or doubled, or a number with one bit flipped.
fn far_off(number: i128) -> Vec<i128> {
    [number / 2, number.saturating_mul(2)]
        .into_iter()
        .chain((0..32).map(|bit| number ^ 1 << bit))
        .collect()
}

/// The numbers in the faulty object and in those that it points to: a colour or a height there
/// can upset a check that does not read it.
fn neighbours(narrator: &Narrator, story: &Story) -> Vec<Field> {
    let types = &narrator.names.schema.types;
    let fields_of = |Seed { address, ty, .. }: Seed| {
        let leaves = types.leaves(ty, types[ty].size.min(4096)).into_iter().take(MOST);
        leaves.map(move |leaf| Field {
            base: address,
            holder: ty,
            scalar: leaf.scalar,
            steps: format!(".{}", leaf.path),
        })
    };
    let own: Vec<Field> = story
        .object
        .into_iter()
        .filter(|at| types[at.ty].size <= 4096)
        .flat_map(fields_of)
        .collect();
    let targets = own.iter().filter_map(|link| {
        let ty = types.pointee(link.scalar.ty).filter(|&ty| types.extends(link.holder, ty))?;
        Some(Seed { address: link.current(narrator.names.memory)? as u64, ty, bytes: None })
    });
    let all = own.iter().cloned().chain(targets.flat_map(fields_of));
    all.filter(|field| {
        (!is_pointer(field) || is_constant(types, field))
            && field.current(narrator.names.memory).is_some()
    })
    .collect()
}
