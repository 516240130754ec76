//! A skim of preprocessed C: its macros, and the names that it seems to declare at file scope.
//!
//! This only decides which questions to ask, so that one probe is usually enough. The answers,
//! and all types, come from the compiler.

use std::collections::{BTreeSet, HashMap};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Typedef,
    Enumerator,
    /// A variable or a function.
    Object,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Macro {
    /// With its body.
    Object(String),
    Function,
}

#[derive(Debug, Default)]
pub struct Scan {
    /// Those still defined at the end.
    pub macros: HashMap<String, Macro>,
    pub roles: HashMap<String, Role>,
    /// The keyword that goes with each tag.
    pub tags: HashMap<String, &'static str>,
    /// How to spell each struct and union that is defined and has a name.
    pub records: BTreeSet<String>,
    /// Whether anything is packed, which debug information does not say.
    pub packs: bool,
    /// Functions defined as `inline`, and neither `static` nor `extern`.
    pub inline: BTreeSet<String>,
}

/// What has been seen of the declaration being skimmed.
#[derive(Default)]
struct Declaration<'a> {
    typedef: bool,
    inline: bool,
    storage: bool,
    /// The last thing was the body of a record without a tag.
    after_untagged: bool,
    /// A parenthesis here would hold parameters.
    after_declarator: bool,
    name: Option<&'a str>,
}

impl Scan {
    pub fn of(text: &str) -> Scan {
        let mut scan = Scan::default();
        let mut tokens = Vec::new();
        for line in text.lines() {
            match line.trim_ascii_start().strip_prefix('#') {
                Some(directive) => scan.directive(directive),
                None => tokenize(line, &mut tokens),
            }
        }
        scan.packs |= tokens.iter().any(|token| matches!(*token, "packed" | "__packed__"));
        scan.declarations(&without_annotations(&tokens));
        scan
    }

    pub fn object_macro(&self, name: &str) -> Option<&str> {
        match self.macros.get(name)? {
            Macro::Object(body) => Some(body),
            Macro::Function => None,
        }
    }

    /// Follows macros that only stand for another name.
    pub fn unalias<'a>(&'a self, mut name: &'a str) -> &'a str {
        let mut seen = vec![name];
        while let Some(body) = self.object_macro(name) {
            let inner = body.trim_matches(['(', ')', ' ']);
            let known = self.macros.contains_key(inner) || self.roles.contains_key(inner);
            if !known || seen.contains(&inner) {
                break;
            }
            seen.push(inner);
            name = inner;
        }
        name
    }

    /// Whether a macro's expansion stays inside the parentheses that it is put in. One that does
    /// not would make the compiler reject the questions after it too.
    pub fn is_contained(&self, name: &str) -> bool {
        let (mut pending, mut seen) = (vec![name], BTreeSet::new());
        while let Some(name) = pending.pop() {
            let Some(body) = self.object_macro(name).filter(|_| seen.insert(name)) else {
                continue;
            };
            let mut tokens = Vec::new();
            tokenize(body, &mut tokens);
            let count = |wanted| tokens.iter().filter(|&&token| token == wanted).count();
            if count("(") != count(")") || count("{") + count("}") + count(";") > 0 {
                return false;
            }
            pending.extend(tokens);
        }
        true
    }

    fn directive(&mut self, line: &str) {
        if let Some(rest) = line.strip_prefix("define ") {
            let (name, rest) = rest.split_at(rest.find([' ', '(']).unwrap_or(rest.len()));
            let meaning = if rest.starts_with('(') {
                Macro::Function
            } else {
                Macro::Object(rest.trim().into())
            };
            self.macros.insert(name.into(), meaning);
        } else if let Some(name) = line.strip_prefix("undef ") {
            self.macros.remove(name.trim());
        } else if line.starts_with("pragma pack") {
            self.packs = true;
        }
    }

    fn declarations(&mut self, mut tokens: &[&str]) {
        let mut now = Declaration::default();
        // How many struct and union bodies are open, and whether the outermost has no tag.
        let (mut depth, mut untagged) = (0usize, false);
        while let [token, rest @ ..] = tokens {
            let after_untagged = std::mem::take(&mut now.after_untagged);
            let after_declarator = std::mem::take(&mut now.after_declarator);
            tokens = rest;
            match *token {
                "struct" | "union" => {
                    let keyword = if *token == "struct" { "struct" } else { "union" };
                    let tag = self.tag(keyword, &mut tokens);
                    if let ["{", rest @ ..] = tokens {
                        self.records.extend(tag.map(|tag| format!("{keyword} {tag}")));
                        untagged = if depth == 0 { tag.is_none() } else { untagged };
                        (depth, tokens) = (depth + 1, rest);
                    }
                }
                "enum" => {
                    self.tag("enum", &mut tokens);
                    tokens = self.enumerators(tokens);
                }
                "}" => {
                    depth = depth.saturating_sub(1);
                    now.after_untagged = depth == 0 && untagged;
                }
                "{" => {
                    tokens = after_group(tokens);
                    if depth == 0 {
                        let inline = now.inline && !now.storage;
                        self.inline.extend(now.name.filter(|_| inline).map(String::from));
                        now = Declaration::default();
                    }
                }
                _ if depth > 0 => {}
                ";" => now = Declaration::default(),
                "=" => tokens = after_expression(tokens),
                "[" => tokens = after_group(tokens),
                "(" if after_declarator && rest.first() != Some(&"*") => {
                    tokens = after_group(tokens)
                }
                ")" => now.after_declarator = true,
                "typedef" => now.typedef = true,
                "inline" | "__inline" | "__inline__" => now.inline = true,
                "static" | "extern" => now.storage = true,
                name if is_name(name) && self.roles.get(name) != Some(&Role::Typedef) => {
                    let role = if now.typedef { Role::Typedef } else { Role::Object };
                    self.roles.insert(name.into(), role);
                    if now.typedef && after_untagged && matches!(rest, [";" | ",", ..]) {
                        self.records.insert(name.into());
                    }
                    (now.name, now.after_declarator) = (Some(name), true);
                }
                _ => {}
            }
        }
    }

    fn tag<'a>(&mut self, keyword: &'static str, tokens: &mut &[&'a str]) -> Option<&'a str> {
        let (&tag, rest) = tokens.split_first().filter(|(tag, _)| is_name(tag))?;
        self.tags.insert(tag.into(), keyword);
        *tokens = rest;
        Some(tag)
    }

    /// Notes the constants in an enum's body, if one comes next, and gives what follows.
    fn enumerators<'t, 'a>(&mut self, tokens: &'t [&'a str]) -> &'t [&'a str] {
        let base = match tokens {
            [":", rest @ ..] => 1 + rest.iter().take_while(|token| is_word(token)).count(),
            _ => 0,
        };
        let ["{", body @ ..] = &tokens[base..] else { return tokens };
        let mut rest = body;
        while let [name, more @ ..] = rest
            && is_word(name)
        {
            self.roles.insert(name.to_string(), Role::Enumerator);
            rest = after_expression(more);
            rest = rest.strip_prefix(&[","]).unwrap_or(rest);
        }
        after_group(body)
    }
}

fn is_word_byte(byte: u8) -> bool {
    matches!(byte, b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_' | b'$' | b'\\' | 0x80..)
}

fn is_word(token: &str) -> bool {
    token.bytes().next().is_some_and(|first| is_word_byte(first) && !first.is_ascii_digit())
}

#[rustfmt::skip]
pub fn is_name(token: &str) -> bool {
    is_word(token) && !matches!(
        token,
        "void" | "char" | "short" | "int" | "long" | "float" | "double" | "signed" | "unsigned"
            | "_Bool" | "_Complex" | "__int128" | "const" | "volatile" | "restrict" | "__restrict"
            | "_Atomic" | "register" | "_Thread_local" | "__thread" | "_Noreturn" | "__extension__"
    )
}

/// Splits a line into words, literals and single marks.
pub fn tokenize<'a>(line: &'a str, tokens: &mut Vec<&'a str>) {
    let bytes = line.as_bytes();
    let mut at = 0;
    while at < bytes.len() {
        let (start, first) = (at, bytes[at]);
        at += 1;
        match first {
            b' ' | b'\t' | b'\r' | 0x0b | 0x0c => continue,
            b'"' | b'\'' => {
                while at < bytes.len() && bytes[at] != first {
                    at += if bytes[at] == b'\\' { 2 } else { 1 };
                }
                at = bytes.len().min(at + 1);
            }
            _ if is_word_byte(first) => {
                while at < bytes.len() && is_word_byte(bytes[at]) {
                    at += 1;
                }
            }
            _ => {}
        }
        tokens.extend(line.get(start..at));
    }
}

/// Leaves out attributes and the like, which declare nothing and may stand anywhere.
pub fn without_annotations<'a>(mut tokens: &[&'a str]) -> Vec<&'a str> {
    let mut kept = Vec::with_capacity(tokens.len());
    loop {
        tokens = match tokens {
            [
                "__attribute__" | "__attribute" | "__asm__" | "__asm" | "asm" | "_Alignas"
                | "_Static_assert" | "__typeof__" | "__typeof" | "typeof",
                "(",
                rest @ ..,
            ] => after_group(rest),
            [token, rest @ ..] => {
                kept.push(*token);
                rest
            }
            [] => return kept,
        };
    }
}

/// What follows the bracket that closes one already opened.
pub fn after_group<'t, 'a>(tokens: &'t [&'a str]) -> &'t [&'a str] {
    from_first(tokens, b")]}").get(1..).unwrap_or_default()
}

/// The tokens from the mark that ends an initialiser.
fn after_expression<'t, 'a>(tokens: &'t [&'a str]) -> &'t [&'a str] {
    from_first(tokens, b",;}")
}

/// The tokens from the first of `marks` that no inner brackets enclose.
fn from_first<'t, 'a>(tokens: &'t [&'a str], marks: &[u8]) -> &'t [&'a str] {
    let mut depth = 0usize;
    for (at, token) in tokens.iter().enumerate() {
        match token.as_bytes() {
            [mark] if depth == 0 && marks.contains(mark) => return &tokens[at..],
            [b'(' | b'[' | b'{'] => depth += 1,
            [b')' | b']' | b'}'] => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    &[]
}
