//! What a program that writes shape files needs to know of their words.

use heapwright_heap::{Kind, TypeId, Types};

/// The keywords and the built-in functions, which make poor names for anything else.
pub const RESERVED: &[&str] = &[
    "abs",
    "as",
    "assume",
    "call",
    "check",
    "else",
    "false",
    "flatten",
    "for",
    "if",
    "in",
    "inf",
    "len",
    "let",
    "max",
    "min",
    "null",
    "own",
    "owned",
    "return",
    "reverse",
    "set",
    "size",
    "sort",
    "string",
    "sum",
    "true",
    "NULL",
    "sizeof",
    "container_of",
    "alloc_failed",
];

pub fn is_word(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

/// How a shape file writes a type, if it can.
pub fn spelling(types: &Types, ty: TypeId) -> Option<String> {
    match types[ty].kind {
        Kind::Pointer(target) => spelling(types, target).map(|target| format!("*{target}")),
        Kind::Array { element, .. } if types.is_java() => {
            spelling(types, element).map(|_| types[ty].name.clone())
        }
        _ => types[ty].name.split([' ', '.']).all(is_word).then(|| types[ty].name.clone()),
    }
}
