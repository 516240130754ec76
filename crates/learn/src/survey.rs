//! Looks over the examples once, to see what each member of each type is used for.

use std::collections::BTreeMap;

use heapwright_heap::{BoxKind, Boxed, Kind, Repr, Scalar, TypeId, Types, address};
use rustc_hash::FxHashSet;

use crate::examples::{Example, Examples, innermost_element};
use crate::layout::{Index, Layout, Length, Member, Role, Storage, Target};
use crate::names;

/// What `malloc` may add to a block.
const SLACK_BYTES: u64 = 24;
/// The low bits of a link that may hold a tag.
const TAG_BITS: u8 = 2;
/// More globals than this are nodes that happen to be static, and not sentinels.
const MAX_SENTINELS: usize = 2;

/// A value that the outermost predicate starts from: a root, or the address of a global.
pub struct Start {
    pub member: Member,
    pub is_global: bool,
    /// One for each example.
    pub values: Vec<i128>,
}

pub struct Survey<'a> {
    pub examples: &'a Examples,
    pub layouts: BTreeMap<TypeId, Layout>,
    pub starts: Vec<Start>,
    /// How many records the examples have, in all and of each type.
    pub records: usize,
    pub census: BTreeMap<TypeId, usize>,
}

type Record<'a> = (&'a Example, u64);

impl<'a> Survey<'a> {
    pub fn of(examples: &'a Examples) -> Survey<'a> {
        let records = records(examples);
        let layout = |(&ty, records): (&TypeId, &Vec<Record>)| (ty, observe(examples, ty, records));
        Survey {
            examples,
            layouts: records.iter().map(layout).collect(),
            starts: starts(examples),
            records: records.values().map(Vec::len).sum(),
            census: records.iter().map(|(&ty, records)| (ty, records.len())).collect(),
        }
    }

    /// Whether records of this type link to their own kind.
    pub fn is_node(&self, ty: TypeId) -> bool {
        let mut targets = self.layouts[&ty].members.iter().filter_map(Member::target);
        targets.any(|target| target.ty == ty)
    }
}

fn records(examples: &Examples) -> BTreeMap<TypeId, Vec<Record<'_>>> {
    let (types, mut records) = (&examples.types, BTreeMap::<_, Vec<Record>>::new());
    for example in &examples.valid {
        for (index, object) in example.instance.heap.objects.iter().enumerate() {
            let ty = innermost_element(types, object.ty);
            // An array in Java has only references and numbers.
            if !object.freed
                && !types.fields(ty).is_empty()
                && (ty == object.ty || !types.is_java())
            {
                let places = (0..types.elements(ty, object.size.into()))
                    .map(|element| (example, address::of(index) + element * types[ty].size));
                records.entry(ty).or_default().extend(places);
            }
        }
        for (root, &value) in examples.roots.iter().zip(&example.instance.args) {
            let Some(ty) = types.pointee(root.ty).filter(|&ty| types[ty].size > 0) else {
                continue;
            };
            let (known, at) = (records.entry(ty).or_default(), value as u64);
            let is_listed =
                !types.fields(ty).is_empty() && example.element(types, at) == Some((ty, 0));
            if !is_listed && example.room(at) > 0 {
                known.push((example, at));
            }
        }
    }
    records
}

fn starts(examples: &Examples) -> Vec<Start> {
    let types = &examples.types;
    let start = |path: String, ty: TypeId, values: Vec<i128>, is_global: bool| {
        let scalar = types.scalar(ty, 0, None);
        let scalar = scalar.unwrap_or(Scalar { ty, bit: 0, width: 64, repr: Repr::Signed });
        let mut member = Member::new(path, scalar, Index::None);
        let seen: Vec<_> = examples.valid.iter().zip(values.iter().copied()).collect();
        (member.role, member.is_unshared) = (role(types, &scalar, &seen), true);
        Start { member, is_global, values }
    };
    let mut starts = Vec::new();
    for (index, (root, name)) in examples.roots.iter().zip(names::of_roots(examples)).enumerate() {
        let values = examples.valid.iter().map(|example| example.instance.args[index]).collect();
        starts.push(start(name, root.ty, values, false));
    }
    let mut globals = Vec::new();
    for symbol in examples.valid.iter().take(1).flat_map(|example| &example.symbols) {
        let place = |example: &Example| example.global(&symbol.name).map(i128::from);
        let Some(values) = examples.valid.iter().map(place).collect::<Option<Vec<_>>>() else {
            continue;
        };
        // The root of an empty structure may be its sentinel.
        let is_root = starts
            .iter()
            .any(|root| root.values.iter().zip(&values).all(|(&a, &b)| is_in_object(a, b)));
        if !is_root && types.is_recursive(symbol.ty) && names::is_word(&symbol.name) {
            let mut global = start(format!("&{}", symbol.name), Types::VOID, values, true);
            global.member.role = Role::Link(Target { ty: symbol.ty, offset: 0 });
            globals.push(global);
        }
    }
    if globals.len() <= MAX_SENTINELS {
        starts.append(&mut globals);
    }
    starts
}

fn is_in_object(one: i128, other: i128) -> bool {
    let object = |at: i128| address::split(at as u64).map(|(object, _)| object);
    object(one).is_some() && object(one) == object(other)
}

fn observe(examples: &Examples, ty: TypeId, records: &[Record]) -> Layout {
    let types = &examples.types;
    let mut layout = Layout::declared(types, ty);
    for member in layout.members.clone().into_iter().filter(|member| member.index == Index::None) {
        let seen = values(&layout, &member, records);
        if let Some(element) = array_element(types, &member, &seen) {
            layout.members.retain(|other| other.path != member.path);
            layout.add_array(types, member.path, element, Storage::Behind(member.scalar));
        } else if let Some(views) = split_tagged(types, ty, &member, &seen) {
            layout.members.retain(|other| other.path != member.path);
            layout.members.extend(views);
        }
    }
    for array in 0..layout.arrays.len() {
        measure(types, &mut layout, array, records);
    }
    for index in 0..layout.members.len() {
        let seen = values(&layout, &layout.members[index], records);
        let member = &mut layout.members[index];
        member.role = role(types, &member.scalar, &seen);
        if member.target().is_some() {
            let set = seen.iter().filter(|(_, value)| *value != 0);
            let keys: Vec<_> =
                set.map(|&(example, to)| (std::ptr::from_ref(example), to)).collect();
            member.is_unshared = FxHashSet::from_iter(&keys).len() * 4 >= keys.len() * 3;
        }
    }
    layout
}

fn values<'a>(layout: &Layout, of: &Member, records: &[Record<'a>]) -> Vec<(&'a Example, i128)> {
    let mut seen = Vec::new();
    for &(example, at) in records {
        let each = (0..layout.count(of, example, at)).map(|i| layout.read(of, example, at, i));
        seen.extend(each.flatten().map(|value| (example, value)));
    }
    seen
}

fn role(types: &Types, scalar: &Scalar, seen: &[(&Example, i128)]) -> Role {
    if !matches!(scalar.repr, Repr::Pointer { .. }) {
        return Role::Number;
    }
    let mut votes = BTreeMap::<Target, usize>::new();
    let declared = types.pointee(scalar.ty);
    // What is behind one of the JDK's interfaces is a structure of its own.
    let class = declared.and_then(|ty| types.class(ty)).filter(|class| class.boxes.is_none());
    if class.is_some_and(|class| class.is_interface && class.binary_name.starts_with("java."))
        && seen.iter().any(|seen| seen.1 != 0)
    {
        return Role::Opaque;
    }
    for &(example, value) in seen {
        let Some((ty, offset)) = example.element(types, value as u64) else { continue };
        // A link back into a header says little of what the nodes are.
        let is_header =
            declared != Some(ty) && example.instance.args.iter().any(|&a| is_in_object(a, value));
        if !types.fields(ty).is_empty() {
            *votes.entry(Target { ty, offset }).or_default() += if is_header { 1 } else { 1 << 20 };
        }
    }
    let is_small = |&(_, value): &(_, i128)| i32::try_from(value as i64).is_ok();
    match votes.into_iter().max_by_key(|&(_, count)| count) {
        Some((target, _)) => Role::Link(target),
        None if seen.iter().all(|&(_, value)| value == 0) => Role::Null,
        None if seen.iter().all(|&(_, value)| {
            Boxed::number_of(value as u64).is_some_and(|(kind, _)| kind != BoxKind::String)
        }) =>
        {
            Role::Number
        }
        None if declared == Some(Types::VOID) && seen.iter().all(is_small) => Role::Number,
        None => Role::Opaque,
    }
}

/// The element type, if this pointer leads to an array and not to one record or to text.
fn array_element(types: &Types, member: &Member, seen: &[(&Example, i128)]) -> Option<TypeId> {
    if types.is_java() {
        return types.element(types.pointee(member.scalar.ty)?).filter(|_| !member.path.is_empty());
    }
    let element = types.pointee(member.scalar.ty).filter(|&ty| types[ty].size > 1)?;
    let is_record = !types.fields(element).is_empty();
    let links_to_itself =
        types.fields(element).iter().any(|f| types.pointee(f.ty) == Some(element));
    let mut is_array = false;
    for &(example, value) in seen.iter().filter(|(_, value)| *value != 0) {
        let (object, offset) = example.instance.heap.locate(value as u64)?;
        let ty = innermost_element(types, example.instance.heap.objects[object].ty);
        if offset != 0 || ty != element || example.instance.args.contains(&value) {
            return None;
        }
        is_array |= !is_record || types.elements(ty, example.room(value as u64)) > 1;
    }
    // Heads of intrusive rings link to their own kind, and have nothing else in them.
    let is_pool = links_to_itself && types[element].size > 16;
    (is_array && !is_pool && !member.path.is_empty()).then_some(element)
}

/// A link and a tag, if this integer holds both.
fn split_tagged(
    types: &Types,
    ty: TypeId,
    member: &Member,
    seen: &[(&Example, i128)],
) -> Option<[Member; 2]> {
    let mask = (1 << TAG_BITS) - 1;
    let is_link = |&(example, value): &(&Example, i128)| example.room((value & !mask) as u64) > 0;
    let is_word =
        member.scalar.width == 64 && matches!(types[member.scalar.ty].kind, Kind::Int { .. });
    if !is_word
        || types.is_java()
        || !seen.iter().any(is_link)
        || !seen.iter().all(|v| v.1 <= mask || is_link(v))
    {
        return None;
    }
    let (outer, field) = member.path.rsplit_once('.').unwrap_or(("", &member.path));
    let inward = |ty, name: &str| Some(types.fields(ty).iter().find(|f| f.name == name)?.ty);
    let holder = outer.split('.').filter(|name| !name.is_empty()).try_fold(ty, inward)?;
    let pointer = types.ids().find(|&id| types.pointee(id) == Some(holder))?;
    let (record, Scalar { bit, .. }) = (names::of_type(types, holder)?, member.scalar);
    let low = u32::from(TAG_BITS);
    let link = Scalar {
        ty: pointer,
        bit: bit + u64::from(low),
        width: 64 - low,
        repr: Repr::Pointer { low: TAG_BITS },
    };
    let tag = Scalar { width: low, repr: Repr::Unsigned, ..member.scalar };
    let view = |name: &str, scalar: Scalar, ty: String, mask: String| Member {
        view: Some(format!("view {record}.{name}: {ty} = {field} & {mask};")),
        ..Member::new(crate::layout::joined(outer, name), scalar, Index::None)
    };
    Some([
        view("pointer", link, format!("*{record}"), format!("~{mask}")),
        view("tag", tag, "int".into(), mask.to_string()),
    ])
}

/// Finds what says how long an array is, and how much of it is in use.
fn measure(types: &Types, layout: &mut Layout, index: usize, records: &[Record]) {
    let array = &layout.arrays[index];
    let is_count = |member: &Member| {
        member.index == Index::None && matches!(member.scalar.repr, Repr::Signed | Repr::Unsigned)
    };
    let counts = (0..layout.members.len()).filter(|&member| is_count(&layout.members[member]));
    let stored: Vec<_> = [0, 1]
        .iter()
        .flat_map(|&plus| counts.clone().map(move |member| Length::Member { member, plus }))
        .collect();
    let holds = |length: Length, test: &dyn Fn(Record, u64, u64) -> bool| {
        records.iter().all(|&(example, at)| {
            let length = layout.length(length, example, at).and_then(|n| u64::try_from(n).ok());
            let room = array.room(example, at);
            length.is_some_and(|length| length <= room && test((example, at), length, room))
        })
    };
    let fills = |(example, _): Record, length: u64, room: u64| {
        (room - length) * array.stride <= if example.addresses.is_empty() { 0 } else { SLACK_BYTES }
    };
    let least = records.iter().map(|&(example, at)| array.room(example, at)).min().unwrap_or(0);
    let capacity = match array.storage {
        Storage::Inline { length, .. } => Some(Length::Constant(length)),
        _ if types.is_java() => {
            let may_be_null =
                records.iter().any(|&(example, at)| array.start(example, at) == Some(0));
            Some(Length::Own { array: index, may_be_null })
        }
        _ => {
            let mut lengths = stored.iter().copied().chain([Length::Constant(least)]);
            lengths.find(|&length| holds(length, &fills))
        }
    };
    let is_link =
        |m: &&Member| m.index == Index::Each(index) && types.pointee(m.scalar.ty).is_some();
    let link = layout.members.iter().find(is_link);
    // Slots in use are all set. What follows them is null, or left over in a growable array.
    let is_packed = |(example, at): Record, length: u64, room: u64| {
        let read = |i: u64| link.and_then(|link| layout.read(link, example, at, i as u32));
        let is_set = |i: u64| {
            read(i)
                .is_some_and(|value| example.room(value as u64) > 0 || Boxed::is_word(value as u64))
        };
        (0..length).all(is_set) && (length == room || length > 0 || !is_set(0))
    };
    let total = |length: &Length| -> i128 {
        records.iter().filter_map(|&(example, at)| layout.length(*length, example, at)).sum()
    };
    let packed = stored.iter().copied().filter(|&length| holds(length, &is_packed));
    let used = packed.filter(|length| total(length) > 0).max_by_key(total).or(capacity);
    (layout.arrays[index].capacity, layout.arrays[index].used) = (capacity.or(used), used);
}
