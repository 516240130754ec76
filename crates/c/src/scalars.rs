//! C's built-in types, each under one name however a compiler or a user spells it.

use heapwright_heap::{Kind, TypeId, Types};

/// What the standard headers' names stand for on 64-bit Linux.
const STANDARD: [(&str, &str); 16] = [
    ("bool", "_Bool"),
    ("int8_t", "signed char"),
    ("int16_t", "short"),
    ("int32_t", "int"),
    ("int64_t", "long"),
    ("intmax_t", "long"),
    ("intptr_t", "long"),
    ("ptrdiff_t", "long"),
    ("ssize_t", "long"),
    ("uint8_t", "unsigned char"),
    ("uint16_t", "unsigned short"),
    ("uint32_t", "unsigned int"),
    ("uint64_t", "unsigned long"),
    ("uintmax_t", "unsigned long"),
    ("uintptr_t", "unsigned long"),
    ("size_t", "unsigned long"),
];

pub fn names<'a>() -> impl Iterator<Item = &'a str> {
    let keywords = ["void", "char", "short", "int", "long", "unsigned", "float", "double"];
    keywords.into_iter().chain(STANDARD.map(|(name, _)| name))
}

/// Whether plain `char` is signed depends on the target and the flags. The first call decides.
pub fn declare_char(types: &mut Types, signed: bool) -> TypeId {
    types.primitive("char", 1, Kind::Int { signed })
}

pub fn standard(types: &mut Types, name: &str) -> Option<TypeId> {
    let (_, spelling) = STANDARD.iter().find(|(standard, _)| *standard == name)?;
    spelled(types, &spelling.split(' ').collect::<Vec<_>>())
}

/// The type that these keywords make, in any order.
pub fn spelled(types: &mut Types, words: &[&str]) -> Option<TypeId> {
    let (signs, mut rest): (Vec<&str>, Vec<&str>) =
        words.iter().partition(|word| matches!(**word, "signed" | "unsigned"));
    rest.sort_unstable();
    let signed = signs != ["unsigned"];
    let size = match (&signs[..], &rest[..]) {
        ([], []) | ([_, _, ..], _) => return None,
        ([], ["void"]) => return Some(Types::VOID),
        ([], ["_Bool"]) => return Some(Types::BOOL),
        ([], ["float"]) => return Some(types.primitive("float", 4, Kind::Float)),
        ([], ["double"]) => return Some(types.primitive("double", 8, Kind::Float)),
        ([], ["double", "long"]) => return Some(opaque(types, "long double", 16, 16)),
        ([], ["char"]) => return Some(declare_char(types, true)),
        (_, ["long", "long"] | ["int", "long", "long"]) => {
            let name = if signed { "long long" } else { "unsigned long long" };
            return Some(types.primitive(name, 8, Kind::Int { signed }));
        }
        (_, ["char"]) => 1,
        (_, ["short"] | ["int", "short"]) => 2,
        (_, [] | ["int"]) => 4,
        (_, ["long"] | ["int", "long"]) => 8,
        (_, ["__int128"]) => 16,
        _ => return None,
    };
    integer(types, size, signed)
}

/// The usual integer type of `size` bytes.
pub fn integer(types: &mut Types, size: u64, signed: bool) -> Option<TypeId> {
    let name = integer_name(size, signed)?;
    Some(types.primitive(name, size, if size > 8 { Kind::Opaque } else { Kind::Int { signed } }))
}

pub fn integer_name(size: u64, signed: bool) -> Option<&'static str> {
    let names = match size {
        1 => ["unsigned char", "signed char"],
        2 => ["unsigned short", "short"],
        4 => ["unsigned int", "int"],
        8 => ["unsigned long", "long"],
        16 => ["unsigned __int128", "__int128"],
        _ => return None,
    };
    Some(names[usize::from(signed)])
}

/// A scalar that takes up room but is not modelled.
pub fn opaque(types: &mut Types, name: &str, size: u64, align: u64) -> TypeId {
    let ty = types.primitive(name, size, Kind::Opaque);
    types.get_mut(ty).align = align.max(1);
    ty
}
