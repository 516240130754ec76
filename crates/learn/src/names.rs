//! Names for the written file, taken from the program's own.

use heapwright_heap::{Kind, TypeId, Types};
use heapwright_shape::RESERVED;
pub use heapwright_shape::{is_word, spelling as of_type};

use crate::examples::Examples;

/// Short prefixes that say something, unlike the `tqe` of `tqe_next`.
const MEANINGFUL: &[&str] = &["has", "is", "key", "max", "min", "n", "nr", "num", "ref", "top"];

/// The names that one scope has given out.
#[derive(Clone, Debug, Default)]
pub struct Scope(Vec<String>);

impl Scope {
    pub fn fresh(&mut self, wanted: &str) -> String {
        // Every learned predicate may have an `i` and an `n`.
        let is_free = |name: &String| {
            !self.0.contains(name) && !RESERVED.contains(&&**name) && !["i", "n"].contains(&&**name)
        };
        let numbered = (2..).map(|number| format!("{wanted}{number}"));
        let name = [wanted.to_string()].into_iter().chain(numbered).find(is_free);
        self.0.extend(name.clone());
        name.unwrap_or_default()
    }
}

/// One word for a member: `left` for `link.rbe_left`, `child0` for `child[0]`.
pub fn of_member(path: &str) -> String {
    let last = path.rsplit(['.', '>', ':']).next().unwrap_or(path).replace("[i]", "");
    let word: String = last.chars().filter(|&c| c.is_ascii_alphanumeric() || c == '_').collect();
    let word = word.trim_matches('_');
    let short = match word.split_once('_') {
        Some((prefix, rest))
            if prefix.len() <= 3 && rest.len() >= 3 && !MEANINGFUL.contains(&prefix) =>
        {
            rest
        }
        _ => word,
    };
    if is_word(short) { short.into() } else { "first".into() }
}

pub fn of_roots(examples: &Examples) -> Vec<String> {
    let mut scope = Scope::default();
    let name = |text: &str| if is_word(text) { text.into() } else { of_member(text) };
    examples.roots.iter().map(|root| scope.fresh(&name(&root.name))).collect()
}

/// The type to which any pointer can be cast.
pub fn any_pointer(types: &Types) -> &'static str {
    if types.is_java() { "*Object" } else { "*void" }
}

/// A type as a part of a predicate's name: `entry` for `TreeMap.Entry`.
pub fn of_kind(types: &Types, ty: TypeId) -> String {
    if !types.is_java() {
        return types[ty].noun().trim_matches('_').into();
    }
    let (mut name, mut last) = (String::new(), '_');
    for letter in types[ty].name.rsplit('.').next().unwrap_or_default().chars() {
        name.extend((letter.is_ascii_uppercase() && last.is_ascii_lowercase()).then_some('_'));
        name.extend(letter.is_ascii_alphanumeric().then_some(letter.to_ascii_lowercase()));
        last = letter;
    }
    name
}

/// The type of a parameter that takes values of this type.
pub fn of_parameter(types: &Types, ty: TypeId) -> String {
    match types[ty].kind {
        Kind::Pointer(_) => of_type(types, ty).unwrap_or_else(|| any_pointer(types).into()),
        Kind::Bool => "bool".into(),
        _ => "int".into(),
    }
}

/// A value as the program would write it.
pub fn of_value(types: &Types, ty: TypeId, value: i128) -> String {
    let variant = match &types[ty].kind {
        Kind::Bool => return (value != 0).to_string(),
        Kind::Enum { variants, .. } => variants.iter().find(|variant| variant.1 == value),
        _ => None,
    };
    match variant {
        Some((name, _)) => name.clone(),
        None if value >= 1 << 16 => format!("{value:#x}"),
        None => value.to_string(),
    }
}
