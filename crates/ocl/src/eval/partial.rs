//! What can be said of an operation when an argument is known only in part.

use crate::expr::{Many, Number, Operator};
use crate::types::{Kind, Type};
use crate::value::Value;

pub fn apply(operator: Operator, args: &[Value], ty: &Type) -> Value {
    let is_defined = |value: &Value| !matches!(value, Value::Unknown | Value::Undefined);
    let value = match (operator, args) {
        (Operator::IsDefined, [a]) => is_defined(a).then_some(Value::Bool(true)),
        (Operator::IsUndefined, [a]) => is_defined(a).then_some(Value::Bool(false)),
        (Operator::Equal, [a, b]) => differ(a, b).then_some(Value::Bool(false)),
        (Operator::Unequal, [a, b]) => differ(a, b).then_some(Value::Bool(true)),
        (Operator::AsOne, _) => Some(Value::open(Kind::Set, Vec::new(), None)),
        (Operator::Compare(order, or_equal), [a, b]) => {
            let (low, high) = if order.is_lt() { (a, b) } else { (b, a) };
            range(low).zip(range(high)).and_then(|(low, high)| {
                let holds = |a: i64, b: i64| a < b || or_equal && a == b;
                let always = holds(low.1, high.0);
                (always || !holds(low.0, high.1)).then_some(Value::Bool(always))
            })
        }
        (Operator::Number(operator), _) => number(operator, args),
        (Operator::Many(many), [own, rest @ ..]) => collection(many, own, rest, ty),
        _ => None,
    };
    value.unwrap_or(Value::Unknown)
}

fn range(value: &Value) -> Option<(i64, i64)> {
    match *value {
        Value::Int(int) => Some((int.into(), int.into())),
        Value::Between(least, most) => Some((least.into(), most.into())),
        _ => None,
    }
}

fn number(operator: Number, args: &[Value]) -> Option<Value> {
    let (a, b) = (range(args.first()?)?, range(args.last()?)?);
    let (least, most) = match operator {
        Number::Add => (a.0 + b.0, a.1 + b.1),
        Number::Subtract => (a.0 - b.1, a.1 - b.0),
        Number::Abs => (a.0.max(-a.1).max(0), a.1.max(-a.0)),
        Number::Multiply if a.0 >= 0 && b.0 >= 0 => (a.0 * b.0, a.1 * b.1),
        _ => return None,
    };
    // What may wrap is unknown.
    let (least, most) = (least.try_into().ok()?, most.try_into().ok()?);
    Some(if least == most { Value::Int(least) } else { Value::Between(least, most) })
}

/// Whether the collection has the item, if that is known.
fn has(all: &Value, item: &Value) -> Option<bool> {
    let (_, sure, maybe) = all.members()?;
    if !item.is_known() {
        return (sure.is_empty() && maybe?.is_empty()).then_some(false);
    }
    if sure.contains(item) { Some(true) } else { (!maybe?.contains(item)).then_some(false) }
}

/// Whether `has` is `wanted` for every item of `other`.
fn has_each(all: &Value, other: &Value, wanted: bool) -> Option<bool> {
    all.members()?;
    let (_, sure, maybe) = other.members()?;
    if sure.iter().any(|item| has(all, item) == Some(!wanted)) {
        return Some(false);
    }
    sure.iter().chain(maybe?).all(|item| has(all, item) == Some(wanted)).then_some(true)
}

fn size(all: &Value) -> Option<Value> {
    let (_, sure, maybe) = all.members()?;
    Some(Value::between(
        sure.len(),
        maybe.map_or(super::MAX_ITEMS, |maybe| sure.len() + maybe.len()),
    ))
}

fn differ(a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::Unknown, _) | (_, Value::Unknown) => false,
        (Value::Undefined, _) | (_, Value::Undefined) => true,
        _ if let Some((a, b)) = range(a).zip(range(b)) => a.1 < b.0 || b.1 < a.0,
        _ => has_each(a, b, true) == Some(false) || has_each(b, a, true) == Some(false),
    }
}

fn collection(many: Many, own: &Value, rest: &[Value], ty: &Type) -> Option<Value> {
    let (kind, sure, maybe) = own.members()?;
    let kind = ty
        .collection()
        .map(|(kind, _)| kind)
        .filter(|&kind| kind != Kind::Collection)
        .unwrap_or(kind);
    let is_empty = || if sure.is_empty() { maybe?.is_empty().then_some(true) } else { Some(false) };
    // Keeps the items for which `keeps` is true, and may keep those for which it is not known.
    let filter = |keeps: &dyn Fn(&Value) -> Option<bool>| {
        let kept = sure.iter().filter(|item| keeps(item) == Some(true));
        let open = sure.iter().filter(|item| keeps(item).is_none());
        let maybe = maybe.map(|maybe| {
            open.chain(maybe.iter().filter(|item| keeps(item) != Some(false))).cloned().collect()
        });
        Value::open(kind, kept.cloned().collect(), maybe)
    };
    Some(match (many, rest) {
        (Many::Size, _) => size(own)?,
        (Many::IsEmpty, _) => Value::Bool(is_empty()?),
        (Many::NotEmpty, _) => Value::Bool(!is_empty()?),
        (Many::Includes, [item]) => Value::Bool(has(own, item)?),
        (Many::Excludes, [item]) => Value::Bool(!has(own, item)?),
        (Many::IncludesAll, [other]) => Value::Bool(has_each(own, other, true)?),
        (Many::ExcludesAll, [other]) => Value::Bool(has_each(own, other, false)?),
        (Many::As(_), _) => filter(&|_| Some(true)),
        (Many::Sum, _) if *ty == Type::Integer => {
            let sum = |items: &[Value], part: fn(i64) -> i64| -> Option<i64> {
                items.iter().map(|item| Some(part(range(item)?.0))).sum()
            };
            let base = sum(sure, |int| int)?;
            let [least, most] = [sum(maybe?, |int| int.min(0))?, sum(maybe?, |int| int.max(0))?]
                .map(|more| i32::try_from(base + more).ok());
            if least? == most? { Value::Int(least?) } else { Value::Between(least?, most?) }
        }
        (Many::Including | Many::Prepend, [item]) if item.is_known() => {
            Value::open(kind, [sure, rest].concat(), maybe.map(<[_]>::to_vec))
        }
        (Many::Including | Many::Prepend, _) => Value::open(kind, sure.to_vec(), None),
        (Many::Excluding, [other]) => filter(&|item| other.is_known().then(|| item != other)),
        (Many::Union, [other]) => {
            let (_, more, others) = other.members()?;
            Value::open(
                kind,
                [sure, more].concat(),
                maybe.zip(others).map(|(a, b)| [a, b].concat()),
            )
        }
        (Many::Intersection | Many::Difference, [other]) if kind == Kind::Set => {
            other.members()?;
            filter(&|item| has(other, item).map(|has| has == (many == Many::Intersection)))
        }
        _ => return None,
    })
}
