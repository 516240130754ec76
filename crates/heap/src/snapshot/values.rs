//! Reads one value of a snapshot: a pointer, an integer, a boolean or a float.

use serde_json::{Map, Value};

use crate::address;
use crate::objects::Schema;
use crate::scalar::{INF, Repr, Scalar};
use crate::types::{Kind, TypeId};

/// What a reference can name.
pub(super) struct Targets<'a> {
    pub schema: &'a Schema,
    /// How many objects have an id.
    pub allocated: usize,
}

impl Targets<'_> {
    /// The index of the object that has this id.
    pub fn object(&self, id: &Value) -> Result<usize, String> {
        let count = self.allocated;
        match id.as_u64().filter(|id| (1..=count as u64).contains(id)) {
            Some(id) => Ok(self.schema.symbols.len() + id as usize - 1),
            None if count == 0 => Err(format!("there is no object {id}")),
            None => Err(format!("there is no object {id}: ids run from 1 to {count}")),
        }
    }

    pub fn symbol(&self, name: &Value) -> Result<usize, String> {
        (self.schema.symbols.iter().position(|symbol| *name == *symbol.name))
            .ok_or_else(|| format!("the shape file uses no global or function named {name}"))
    }

    pub fn root(&self, ty: TypeId, json: &Value) -> Result<i128, String> {
        match (&self.schema.types[ty].kind, json) {
            (Kind::Pointer(_), _) | (_, Value::Object(_)) => self.pointer(json).map(i128::from),
            (Kind::Bool, Value::Bool(truth)) => Ok((*truth).into()),
            _ => integer(json),
        }
    }

    /// The bits of a scalar.
    pub fn bits(&self, scalar: &Scalar, json: &Value) -> Result<u64, String> {
        let misfit = || format!("{json} does not fit in the {} bits of this field", scalar.width);
        match (scalar.repr, json) {
            (Repr::Pointer { low }, _) => {
                let word = self.pointer(json)?;
                let bits = scalar.encode(word.into());
                if bits << low == word { Ok(bits) } else { Err(misfit()) }
            }
            (Repr::Float, _) => float(scalar, json),
            (Repr::Bool, Value::Bool(truth)) => Ok((*truth).into()),
            (_, Value::Object(_)) if scalar.width == 64 => self.pointer(json),
            _ => {
                let repr = if scalar.repr == Repr::Bool { Repr::Unsigned } else { scalar.repr };
                let (scalar, value) = (Scalar { repr, ..*scalar }, integer(json)?);
                if scalar.range().contains(&value) {
                    Ok(scalar.encode(value))
                } else {
                    Err(misfit())
                }
            }
        }
    }

    /// A word of `raw`.
    pub fn word(&self, json: &Value) -> Result<u64, String> {
        if json.is_object() { self.pointer(json) } else { hex(json) }
    }

    fn pointer(&self, json: &Value) -> Result<u64, String> {
        let expected = || {
            format!("expected null or an object with `ref`, `symbol` or `address`, found {json}")
        };
        if self.schema.types.is_java()
            && let Some(boxed) = super::boxes::read(&self.schema.types, json)?
        {
            return Ok(boxed.word());
        }
        let keys = match json {
            Value::Null => return Ok(0),
            Value::Object(keys) => keys,
            _ => return Err(expected()),
        };
        let object = match (keys.get("ref"), keys.get("symbol"), keys.get("address")) {
            (Some(id), None, None) => self.object(id)?,
            (None, Some(name), None) => self.symbol(name)?,
            (None, None, Some(word)) => return only(keys, &["address"]).and_then(|()| hex(word)),
            _ => return Err(expected()),
        };
        only(keys, &["ref", "symbol", "offset", "tag"])?;
        let reach = i128::from(address::MAX_OBJECT_BYTES);
        let offset = keys.get("offset").map_or(Ok(0), integer)?;
        if !(-reach..reach).contains(&offset) {
            return Err(format!("the offset {offset} is too far from its object"));
        }
        let tag = keys.get("tag").map_or(Ok(0), integer)?;
        let tag =
            u16::try_from(tag).map_err(|_| format!("the tag {tag} does not fit in 16 bits"))?;
        let word = address::of(object).wrapping_add_signed(offset as i64);
        Ok(word | u64::from(tag) << address::MASK.count_ones())
    }
}

/// Rejects other keys, since a misspelt one would silently change the heap.
pub(super) fn only(keys: &Map<String, Value>, known: &[&str]) -> Result<(), String> {
    match keys.keys().find(|key| !known.contains(&key.as_str())) {
        Some(key) => Err(format!("unknown key `{key}`")),
        None => Ok(()),
    }
}

fn integer(json: &Value) -> Result<i128, String> {
    let value = match json {
        Value::Number(number) => number.as_i128(),
        Value::String(digits) => digits.parse().ok().filter(|&value| value >= -INF),
        _ => None,
    };
    value.ok_or_else(|| format!("expected an integer, found {json}"))
}

fn hex(json: &Value) -> Result<u64, String> {
    (json.as_str().and_then(parse_hex))
        .ok_or_else(|| format!("expected a string such as \"0x1f\", found {json}"))
}

fn parse_hex(text: &str) -> Option<u64> {
    u64::from_str_radix(text.strip_prefix("0x")?, 16).ok()
}

fn float(scalar: &Scalar, json: &Value) -> Result<u64, String> {
    let bits = |float: f64| match scalar.width {
        32 => (float as f32).to_bits().into(),
        _ => float.to_bits(),
    };
    let found = match json.as_str() {
        Some("inf") => Some(bits(f64::INFINITY)),
        Some("-inf") => Some(bits(f64::NEG_INFINITY)),
        Some("nan") => Some(bits(f64::NAN)),
        Some(text) => (text.strip_prefix("nan(").and_then(|rest| rest.strip_suffix(')')))
            .and_then(parse_hex)
            .filter(|&bits| bits <= scalar.ones() && scalar.float(bits).is_nan()),
        None => json.as_f64().map(bits),
    };
    found.ok_or_else(|| format!("expected a number, \"inf\", \"-inf\" or \"nan\", found {json}"))
}
