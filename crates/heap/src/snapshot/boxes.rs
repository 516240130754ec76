//! Java's boxes in a snapshot. An `Integer`, a `Boolean` and a string are JSON's own values, and any
//! other is `{"box": CLASS, "value": …}`.

use serde_json::{Value, json};

use super::layout;
use crate::boxes::{BoxKind, Boxed};
use crate::types::Types;

pub(super) fn write(types: &Types, boxed: &Boxed) -> Value {
    let named = |kind: BoxKind, value: Value| json!({"box": kind.name(), "value": value});
    match *boxed {
        Boxed::Number(BoxKind::Integer, number) => json!(number as i32),
        Boxed::Number(BoxKind::Boolean, number) => json!(number != 0),
        Boxed::Number(BoxKind::Enum(ty), _) => {
            json!({"box": layout::label(types, ty), "value": boxed.literal(types)})
        }
        Boxed::Number(kind, number) if number.abs() > 1 << 53 => {
            named(kind, json!(number.to_string()))
        }
        Boxed::Number(kind, number) => named(kind, json!(number as i64)),
        Boxed::Real(kind, bits) => named(kind, json!(format!("{:?}", f64::from_bits(bits)))),
        Boxed::Text(ref units) => String::from_utf16(units)
            .map_or_else(|_| named(BoxKind::String, json!(units[..])), Value::from),
    }
}

/// Nothing, if this is no box but null or a reference.
pub(super) fn read(types: &Types, json: &Value) -> Result<Option<Boxed>, String> {
    let (class, value) = match json {
        Value::Bool(truth) => return Ok(Some(Boxed::Number(BoxKind::Boolean, (*truth).into()))),
        Value::String(text) => return Ok(Some(Boxed::text(text))),
        Value::Number(_) => (BoxKind::Integer.name(), json),
        _ => match json["box"].as_str() {
            Some(class) => (class, &json["value"]),
            None => return Ok(None),
        },
    };
    let boxed = match BoxKind::PLAIN.into_iter().find(|kind| kind.name() == class) {
        Some(kind) => plain(kind, value),
        None => layout::labelled(types, class).and_then(|ty| {
            let ordinal = types.class(ty)?.constants.iter().position(|name| *value == **name)?;
            Some(Boxed::Number(BoxKind::Enum(ty), ordinal as i128))
        }),
    };
    boxed.map(Some).ok_or_else(|| format!("{value} is not a value of the class `{class}`"))
}

fn plain(kind: BoxKind, value: &Value) -> Option<Boxed> {
    let text = value.as_str().map_or_else(|| value.to_string(), String::from);
    match kind {
        BoxKind::String => {
            let unit = |unit: &Value| u16::try_from(unit.as_u64()?).ok();
            value.as_array()?.iter().map(unit).collect::<Option<_>>().map(Boxed::Text)
        }
        BoxKind::Float | BoxKind::Double => {
            Some(Boxed::Real(kind, text.parse::<f64>().ok()?.to_bits()))
        }
        _ => text.parse().ok().filter(|n| kind.range().contains(n)).map(|n| Boxed::Number(kind, n)),
    }
}
