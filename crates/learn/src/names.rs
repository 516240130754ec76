//! Names for the written file, taken from the program's own.

use heapwright_heap::{Kind, TypeId, Types};

use crate::examples::Examples;

/// Words of the language, and the variables that every learned predicate may have.
const TAKEN: &[&str] = &[
    "abs", "as", "assume", "call", "check", "else", "false", "flatten", "for", "i", "if", "in",
    "inf", "len", "let", "max", "min", "n", "null", "own", "owned", "return", "reverse", "set",
    "size", "sort", "string", "sum", "true",
];

/// Short prefixes that say something, unlike the `tqe` of `tqe_next`.
const MEANINGFUL: &[&str] = &["has", "is", "key", "max", "min", "n", "nr", "num", "ref", "top"];

/// The names that one scope has given out.
#[derive(Clone, Debug, Default)]
pub struct Scope(Vec<String>);

impl Scope {
    pub fn fresh(&mut self, wanted: &str) -> String {
        let is_free = |name: &String| !self.0.contains(name) && !TAKEN.contains(&name.as_str());
        let numbered = (2..).map(|number| format!("{wanted}{number}"));
        let name = [wanted.to_string()].into_iter().chain(numbered).find(is_free);
        self.0.extend(name.clone());
        name.unwrap_or_default()
    }
}

pub fn is_word(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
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

/// How a shape file writes a type, if it can.
pub fn of_type(types: &Types, ty: TypeId) -> Option<String> {
    match types[ty].kind {
        Kind::Pointer(target) => of_type(types, target).map(|target| format!("*{target}")),
        Kind::Array { element, .. } if types.is_java() => {
            of_type(types, element).map(|_| types[ty].name.clone())
        }
        _ => types[ty].name.split([' ', '.']).all(is_word).then(|| types[ty].name.clone()),
    }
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
