//! The operations on truth values, numbers and strings.

use super::MAX_ITEMS;
use crate::expr::{Number, Operator, Text};
use crate::model::Model;
use crate::types::Kind;
use crate::value::{Value, spell_real};

/// USE takes two reals that are this close to be equal.
const TOLERANCE: f64 = 1e-10;

fn equal(a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::Real(a), Value::Real(b)) => a == b || (a - b).abs() <= TOLERANCE,
        _ => a == b,
    }
}

/// The arguments are known. There is no result past a limit.
pub fn apply(model: &Model, operator: Operator, args: &[Value]) -> Option<Value> {
    Some(match (operator, args) {
        (Operator::Equal, [a, b]) => Value::Bool(equal(a, b)),
        (Operator::Unequal, [a, b]) => Value::Bool(!equal(a, b)),
        (Operator::IsDefined, [a]) => Value::Bool(!a.is_undefined()),
        (Operator::IsUndefined, [a]) => Value::Bool(a.is_undefined()),
        (Operator::AsOne, _) => {
            Value::many(Kind::Set, args.iter().filter(|a| !a.is_undefined()).cloned().collect())
        }
        _ if args.iter().any(Value::is_undefined) => Value::Undefined,
        (Operator::Not, [Value::Bool(a)]) => Value::Bool(!a),
        (Operator::Xor, [a, b]) => Value::Bool(a != b),
        (Operator::ToString, [Value::Enum(ty, at)]) => {
            Value::Text(model.enums[*ty as usize].literals[*at as usize].clone())
        }
        (Operator::ToString, [Value::Real(real)]) => Value::text(spell_real(*real)),
        (Operator::ToString, [a]) => Value::text(model.spell(a, &crate::Diagram::default())),
        (Operator::Compare(wanted, or_equal), [a, b]) => {
            let order =
                a.number().zip(b.number()).map_or(Some(a.cmp(b)), |(a, b)| a.partial_cmp(&b));
            Value::Bool(order.is_some_and(|order| order == wanted || or_equal && order.is_eq()))
        }
        (Operator::Number(operator), _) => number(operator, args).unwrap_or_default(),
        (Operator::Text(operator), [Value::Text(own), rest @ ..]) => text(operator, own, rest)?,
        _ => Value::Undefined,
    })
}

/// Integers wrap as Java's do. There is no result where it is undefined.
pub fn number(operator: Number, args: &[Value]) -> Option<Value> {
    let (first, last) = (args.first()?, args.last()?);
    if let (&Value::Int(a), &Value::Int(b)) = (first, last) {
        let whole = match operator {
            Number::Quotient | Number::Remainder if b == 0 => return None,
            Number::Add => Some(a.wrapping_add(b)),
            Number::Subtract => Some(a.wrapping_sub(b)),
            Number::Multiply => Some(a.wrapping_mul(b)),
            Number::Quotient => Some(a.wrapping_div(b)),
            Number::Remainder => Some(a.wrapping_rem(b)),
            Number::Negate => Some(a.wrapping_neg()),
            Number::Abs => Some(a.wrapping_abs()),
            Number::Max => Some(a.max(b)),
            Number::Min => Some(a.min(b)),
            _ => None,
        };
        if let Some(whole) = whole {
            return Some(Value::Int(whole));
        }
    }
    let (a, b) = (first.number()?, last.number()?);
    Some(Value::Real(match operator {
        Number::Add => a + b,
        Number::Subtract => a - b,
        Number::Multiply => a * b,
        Number::Divide => Some(a / b).filter(|real| real.is_finite())?,
        Number::Power => Some(a.powf(b)).filter(|real| real.is_finite())?,
        Number::Negate => -a,
        Number::Abs => a.abs(),
        Number::Max => a.max(b),
        Number::Min => a.min(b),
        Number::Root => a.sqrt(),
        Number::Floor => return Some(Value::Int(a.floor() as i32)),
        Number::Round => return Some(Value::Int((a + 0.5).floor() as i64 as i32)),
        Number::Quotient | Number::Remainder => return None,
    }))
}

/// Positions count UTF-16 units, as in Java.
fn text(operator: Text, own: &str, rest: &[Value]) -> Option<Value> {
    let length = |text: &str| text.encode_utf16().count() as i32;
    let slice = |first: i32, last: i32| {
        let units = Vec::from_iter(own.encode_utf16());
        let range = usize::try_from(first).ok()?.checked_sub(1)?..usize::try_from(last).ok()?;
        units.get(range).map(|units| Value::text(String::from_utf16_lossy(units)))
    };
    Some(match (operator, rest) {
        (Text::Size, []) => Value::Int(length(own)),
        (Text::Concat, [Value::Text(other)]) => {
            (own.len() + other.len() <= MAX_ITEMS).then(|| Value::text([own, other].concat()))?
        }
        (Text::Substring, &[Value::Int(first), Value::Int(last)]) => {
            slice(first, last).unwrap_or(Value::text(""))
        }
        (Text::At, &[Value::Int(at)]) => slice(at, at).unwrap_or_default(),
        (Text::ToInteger, []) => own.parse().map(Value::Int).unwrap_or_default(),
        (Text::ToReal, []) => {
            let real = own.trim().parse().ok().filter(|real: &f64| real.is_finite());
            real.map(Value::Real).unwrap_or_default()
        }
        (Text::ToBoolean, []) => Value::Bool(own.eq_ignore_ascii_case("true")),
        (Text::ToUpper, []) => Value::text(own.to_uppercase()),
        (Text::ToLower, []) => Value::text(own.to_lowercase()),
        (Text::IndexOf, [Value::Text(other)]) => Value::Int(
            own.find(&**other).filter(|_| !own.is_empty()).map_or(0, |at| length(&own[..at]) + 1),
        ),
        (Text::EqualsIgnoreCase, [Value::Text(other)]) => {
            Value::Bool(own.to_lowercase() == other.to_lowercase())
        }
        (Text::Characters, []) => {
            Value::many(Kind::Sequence, own.chars().map(|c| Value::text(c.to_string())).collect())
        }
        (Text::Split, [Value::Text(pattern)]) => {
            let pattern = regex_lite::Regex::new(pattern).ok()?;
            let mut parts = Vec::from_iter(pattern.split(own));
            // Java drops what an empty match leaves at the start, and all that is empty at the end.
            if pattern.find(own).is_some_and(|found| found.end() == 0) {
                parts.remove(0);
            }
            while !own.is_empty() && parts.pop_if(|last| last.is_empty()).is_some() {}
            Value::many(Kind::Sequence, parts.into_iter().map(Value::text).collect())
        }
        _ => Value::Undefined,
    })
}
