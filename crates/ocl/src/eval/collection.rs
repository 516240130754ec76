//! The operations on collections that are known.

use super::{Evaluator, MAX_ITEMS, scalar};
use crate::expr::{Expr, Many, Number};
use crate::types::{Kind, Type};
use crate::value::{Collection, Value};

/// There is no result past the limit of size.
pub fn apply(evaluator: &Evaluator, many: Many, args: &[Value], expr: &Expr) -> Option<Value> {
    let Value::Collection(own) = &args[0] else {
        return Some(match many {
            Many::Includes | Many::Excludes => Value::Bool(false),
            Many::Count => Value::Int(0),
            _ => Value::Undefined,
        });
    };
    let (items, rest) = (&own.items[..], &args[1..]);
    let kind = expr
        .ty
        .collection()
        .map(|(kind, _)| kind)
        .filter(|&kind| kind != Kind::Collection)
        .unwrap_or(own.kind);
    let of = |items: Vec<Value>| (items.len() <= MAX_ITEMS).then(|| Value::many(kind, items));
    let place = |at: i32| usize::try_from(at).ok()?.checked_sub(1);
    Some(match (many, rest) {
        (Many::Size, _) => Value::Int(items.len() as i32),
        (Many::IsEmpty, _) => Value::Bool(items.is_empty()),
        (Many::NotEmpty, _) => Value::Bool(!items.is_empty()),
        (Many::Includes, [item]) => Value::Bool(own.has(item)),
        (Many::Excludes, [item]) => Value::Bool(!own.has(item)),
        (Many::Count, [item]) => Value::Int(items.iter().filter(|own| *own == item).count() as i32),
        (Many::Sum, _) => {
            let zero = if expr.ty == Type::Integer { Value::Int(0) } else { Value::Real(0.0) };
            fold(Number::Add, Some(&zero), items)
        }
        (Many::Max, _) => fold(Number::Max, items.first(), items),
        (Many::Min, _) => fold(Number::Min, items.first(), items),
        (Many::As(kind), _) if kind.is_ordered() => {
            of(evaluator.model.in_order(own, evaluator.world))?
        }
        (Many::As(_), _) => of(items.to_vec())?,
        (Many::Flatten, _) => of(flatten(evaluator, own, expr)?)?,
        (Many::Single, _) => {
            items.first().filter(|_| items.len() == 1).cloned().unwrap_or_default()
        }
        (Many::First, _) => items.first().cloned().unwrap_or_default(),
        (Many::Last, _) => items.last().cloned().unwrap_or_default(),
        (Many::Reverse, _) => of(items.iter().rev().cloned().collect())?,
        (Many::Including, _) => of([items, rest].concat())?,
        (Many::Prepend, [item]) if kind.is_unique() && own.has(item) => args[0].clone(),
        (Many::Prepend, _) => of([rest, items].concat())?,
        (Many::Excluding, [item]) => {
            of(items.iter().filter(|own| *own != item).cloned().collect())?
        }
        (Many::IndexOf, [item]) => items
            .iter()
            .position(|own| own == item)
            .map_or(Value::Undefined, |at| Value::Int(at as i32 + 1)),
        (Many::At, &[Value::Int(at)]) => {
            place(at).and_then(|at| items.get(at)).cloned().unwrap_or_default()
        }
        (Many::InsertAt, [Value::Int(at), item]) if !item.is_undefined() => {
            match place(*at).and_then(|at| items.split_at_checked(at)) {
                Some((before, after)) => of([before, &rest[1..], after].concat())?,
                None => Value::Undefined,
            }
        }
        (Many::Slice, &[Value::Int(first), Value::Int(last)]) if first <= last => {
            match place(first).and_then(|first| items.get(first..last as usize)) {
                Some(slice) => of(slice.to_vec())?,
                None => Value::Undefined,
            }
        }
        (Many::IncludesAll, [Value::Collection(other)]) => {
            Value::Bool(other.items.iter().all(|item| own.has(item)))
        }
        (Many::ExcludesAll, [Value::Collection(other)]) => {
            Value::Bool(!other.items.iter().any(|item| own.has(item)))
        }
        (_, [Value::Collection(other)]) => of(combine(many, own, other)?)?,
        _ => Value::Undefined,
    })
}

fn fold(operator: Number, start: Option<&Value>, items: &[Value]) -> Value {
    let step = |total, item: &Value| scalar::number(operator, &[total, item.clone()]);
    start.and_then(|start| items.iter().try_fold(start.clone(), step)).unwrap_or_default()
}

/// One level. Only a bag keeps an undefined collection.
fn flatten(evaluator: &Evaluator, own: &Collection, expr: &Expr) -> Option<Vec<Value>> {
    let element = expr.children()[0].ty.collection().map(|(_, element)| element);
    if element.and_then(Type::collection).is_none() {
        return Some(own.items.clone());
    }
    let mut all = Vec::new();
    for item in &own.items {
        match item {
            Value::Collection(inner) => {
                all.extend(evaluator.model.in_order(inner, evaluator.world))
            }
            _ if own.kind == Kind::Bag => all.push(item.clone()),
            _ => {}
        }
        (all.len() <= MAX_ITEMS).then_some(())?;
    }
    Some(all)
}

fn combine(many: Many, a: &Collection, b: &Collection) -> Option<Vec<Value>> {
    let without = |a: &Collection, b: &Collection| {
        Vec::from_iter(a.items.iter().filter(|item| !b.has(item)).cloned())
    };
    Some(match many {
        Many::Difference => without(a, b),
        Many::SymmetricDifference => [without(a, b), without(b, a)].concat(),
        Many::Intersection => {
            let shared = |run: &[Value]| {
                let start = b.items.partition_point(|item| *item < run[0]);
                Vec::from_iter(
                    run.iter()
                        .zip(&b.items[start..])
                        .filter(|(a, b)| a == b)
                        .map(|(a, _)| a.clone()),
                )
            };
            a.items.chunk_by(|a, b| a == b).flat_map(shared).collect()
        }
        Many::Product => {
            (a.items.len() * b.items.len() <= MAX_ITEMS).then_some(())?;
            let (first, second) = (crate::Name::from("first"), crate::Name::from("second"));
            let pair = |a: &Value, b: &Value| {
                Value::Tuple([(first.clone(), a.clone()), (second.clone(), b.clone())].into())
            };
            a.items.iter().flat_map(|a| b.items.iter().map(|b| pair(a, b))).collect()
        }
        _ => [&a.items[..], &b.items].concat(),
    })
}
