//! Makes up values of a type: a few plain ones, and those at the edges of given constants.

use std::collections::BTreeSet;

use heapwright_ocl::{Kind, Model, Type, Value};

/// A number that a string's size is compared with is a length up to this.
const LONGEST: i32 = 1000;
/// A collection has up to two of this many values.
const ELEMENTS: usize = 4;

pub fn is_plain(ty: &Type) -> bool {
    !ty.has_objects()
        && !matches!(ty, Type::Tuple(_))
        && ty.collection().is_none_or(|(_, element)| is_plain(element))
}

/// `a` to `z`, and then `aa`.
fn word(number: usize) -> String {
    let last = char::from(b'a' + (number % 26) as u8);
    if number < 26 { last.into() } else { format!("{}{last}", word(number / 26 - 1)) }
}

fn concrete(kind: Kind) -> Kind {
    if kind == Kind::Collection { Kind::Set } else { kind }
}

/// The value of what nothing reads.
pub fn zero(model: &Model, ty: &Type) -> Value {
    match ty {
        Type::Collection(kind, _) => Value::many(concrete(*kind), Vec::new()),
        Type::Tuple(parts) => {
            Value::Tuple(parts.iter().map(|(name, ty)| (name.clone(), zero(model, ty))).collect())
        }
        _ => values(model, ty, 1, &BTreeSet::new(), 0).swap_remove(0),
    }
}

/// The edges lie within `reach` of a constant. They come first, so that a search for one instance lands on them.
pub fn values(
    model: &Model,
    ty: &Type,
    count: usize,
    constants: &BTreeSet<Value>,
    reach: i32,
) -> Vec<Value> {
    let numbers = || constants.iter().filter(|_| reach > 0).filter_map(Value::number);
    let within = |reach: i32| {
        (0..=reach)
            .flat_map(|step| [-step, step])
            .flat_map(|step| numbers().map(move |real| real + f64::from(step)))
    };
    let whole = || within(reach).map(|real| real.floor() as i32);
    let plain = 0..count.min(crate::space::MAX_CELLS + 1);
    let mut all: Vec<Value> = match ty {
        Type::Boolean => vec![Value::Bool(false), Value::Bool(true)],
        Type::Enum(id) => (0..model.enums[*id as usize].literals.len() as u32)
            .map(|at| Value::Enum(*id, at))
            .collect(),
        Type::Integer => whole().chain(plain.map(|int| int as i32)).map(Value::Int).collect(),
        Type::Unlimited => whole()
            .chain(plain.map(|int| int as i32))
            .filter(|int| *int >= 0)
            .map(Value::Int)
            .collect(),
        Type::Real => {
            let sorted = Vec::from_iter(numbers());
            let between = sorted.windows(2).map(|pair| f64::midpoint(pair[0], pair[1]));
            within(reach)
                .chain(between)
                .chain(plain.map(|int| int as f64))
                .map(Value::Real)
                .collect()
        }
        Type::String => {
            let lengths =
                within(1).map(|real| real as i32).filter(|length| (0..=LONGEST).contains(length));
            let sized =
                lengths.flat_map(|length| ["a", "b"].map(|letter| letter.repeat(length as usize)));
            let named = constants.iter().filter(|value| matches!(value, Value::Text(_))).cloned();
            // Where the constants are letters, as in a rule on spelling, pairs of them make more names.
            let texts = || {
                constants.iter().filter_map(|value| {
                    if let Value::Text(text) = value { Some(text) } else { None }
                })
            };
            let pairs =
                texts().rev().flat_map(|last| texts().map(move |first| format!("{first}{last}")));
            let pairs = pairs.take(if reach > 1 { 2 * count } else { 0 }).map(Value::text);
            sized.chain(plain.map(word)).map(Value::text).chain(named).chain(pairs).collect()
        }
        Type::Collection(kind, element) if is_plain(element) => {
            let mut items = values(model, element, count, constants, reach);
            items.retain(|item| !item.is_undefined());
            items.truncate(ELEMENTS);
            let pairs = items.iter().flat_map(|a| items.iter().map(|b| vec![a.clone(), b.clone()]));
            let lists = [Vec::new()]
                .into_iter()
                .chain(items.iter().map(|item| vec![item.clone()]))
                .chain(pairs);
            lists.map(|items| Value::many(concrete(*kind), items)).collect()
        }
        Type::Collection(..) | Type::Tuple(_) => vec![zero(model, ty)],
        _ => Vec::new(),
    };
    all.extend(
        (all.is_empty() || constants.contains(&Value::Undefined)).then_some(Value::Undefined),
    );
    let mut seen = rustc_hash::FxHashSet::default();
    all.retain(|value| seen.insert(value.clone()));
    all
}
