//! What Java's words mean. Boxes, strings and constants are shown in the cell that refers to them.

use heapwright_heap::{Boxed, Repr, Scalar, TypeId, Types};

use super::cells::LONGEST_STRING;
use super::{Link, Value};
use crate::Scene;

/// Nothing for a number, which reads as it does in C.
pub(super) fn value(scene: &Scene, scalar: &Scalar, bits: u64) -> Option<Value> {
    let types = &scene.schema.types;
    if !matches!(scalar.repr, Repr::Pointer { .. }) {
        return (types[scalar.ty].name == "char")
            .then(|| Value::Text(quoted(&[bits as u16], '\'')));
    }
    Some(match (Boxed::of(bits), scene.heap.locate(bits)) {
        (Some(Boxed::Text(units)), _) => Value::Text(quoted(&units, '"')),
        (Some(boxed), _) => Value::Text(boxed.literal(types)),
        (_, Some((to, _))) => Value::Link(Link { to, part: None, note: String::new() }),
        _ if bits == 0 => Value::Null,
        _ => Value::Wild(bits),
    })
}

/// Whether an `owner` can be what a field declared as `target` refers to, and nothing else is meant.
pub(super) fn links_to_kin(types: &Types, owner: TypeId, target: TypeId) -> bool {
    types.boxes(target).is_none() && types.element(owner).is_none() && types.extends(owner, target)
}

/// Unlike a literal, this keeps letters of every script as they are.
fn quoted(units: &[u16], quote: char) -> String {
    let mut letters = char::decode_utf16(units.iter().copied()).map(|letter| match letter {
        Ok(other @ ('"' | '\'')) if other != quote => other.to_string(),
        Ok(letter) => letter.escape_debug().to_string(),
        Err(half) => format!("\\u{:04x}", half.unpaired_surrogate()),
    });
    let shown: String = letters.by_ref().take(LONGEST_STRING).collect();
    format!("{quote}{shown}{quote}{}", if letters.next().is_some() { "…" } else { "" })
}

#[cfg(test)]
mod tests {
    #[test]
    fn text_is_escaped_and_cut_short() {
        let quoted = |text: &str| super::quoted(&Vec::from_iter(text.encode_utf16()), '"');
        assert_eq!(quoted("é'\"\n"), r#""é'\"\n""#);
        assert_eq!(quoted(&"a".repeat(41)), format!("\"{}\"…", "a".repeat(40)));
        assert_eq!(super::quoted(&[0xd800], '\''), r"'\ud800'");
    }
}
