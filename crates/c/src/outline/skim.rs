//! The names that the user's files seem to declare. The compiler has the last word on each.

use std::collections::HashSet;

use super::origin::{Line, Origin, own_lines};
use crate::scan::{Role, Scan, after_group, is_name, tokenize, without_annotations};
use crate::unit::Include;

#[derive(Default)]
pub struct Skim {
    /// Typedefs, and tags with their keyword.
    pub types: Vec<(String, Origin)>,
    pub functions: Vec<Function>,
    pub variables: Vec<String>,
    pub constants: Vec<String>,
}

pub struct Function {
    pub name: String,
    pub params: Vec<Option<String>>,
    pub private: bool,
    pub origin: Origin,
    pub body: Option<Vec<String>>,
}

impl Skim {
    /// Takes in the preprocessed text of one unit.
    pub fn add(&mut self, text: &str, scan: &Scan, sources: &[&Include]) {
        let lines = own_lines(text, sources);
        let mut tokens = Vec::new();
        for line in &lines {
            match line.text.trim_ascii_start().strip_prefix('#') {
                Some(directive) => self.directive(directive, scan),
                None => tokenize(line.text, &mut tokens),
            }
        }
        self.declarations(&without_annotations(&tokens), scan, &lines);
    }

    /// A project's headers may declare thousands of functions that have no bearing on the source.
    pub fn drop_unused_declarations(&mut self) {
        let bodies = self.functions.iter().filter_map(|function| function.body.as_ref());
        let used: HashSet<String> = bodies.flatten().cloned().collect();
        let has_own = self.functions.iter().any(|function| function.origin == Origin::Source);
        self.functions.retain(|Function { name, origin, body, .. }| {
            !has_own || *origin == Origin::Source || body.is_some() || used.contains(name)
        });
    }

    fn directive(&mut self, line: &str, scan: &Scan) {
        let Some(name) = line.strip_prefix("define ").and_then(|rest| rest.split(' ').next())
        else {
            return;
        };
        let body = scan.object_macro(name).unwrap_or_default().trim_start_matches(['(', '-']);
        if body.starts_with(|c: char| c.is_ascii_digit() || c == '\'') {
            add_new(&mut self.constants, name.into());
        }
    }

    fn declarations(&mut self, mut tokens: &[&str], scan: &Scan, lines: &[Line]) {
        let (mut depth, mut typedef, mut is_static) = (0usize, false, false);
        while let [token, rest @ ..] = tokens {
            tokens = rest;
            // Tokens and lines are slices of one text.
            let line = &lines[lines.partition_point(|l| l.text.as_ptr() <= token.as_ptr()) - 1];
            match (*token, scan.roles.get(*token), rest) {
                ("struct" | "union", _, [tag, "{", ..]) => {
                    add_new(&mut self.types, (format!("{token} {tag}"), line.origin));
                }
                ("struct" | "union" | "enum", _, [tag, more @ ..]) if is_name(tag) => tokens = more,
                ("{", ..) => depth += 1,
                ("}", ..) => depth = depth.saturating_sub(1),
                (_, Some(Role::Enumerator), _) => add_new(&mut self.constants, token.to_string()),
                _ if depth > 0 => {}
                (";", ..) => (typedef, is_static) = (false, false),
                ("typedef", ..) => typedef = true,
                ("static", ..) => is_static = true,
                (_, Some(Role::Typedef), [";" | ",", ..]) if typedef => {
                    add_new(&mut self.types, (token.to_string(), line.origin));
                }
                (_, Some(Role::Object), ["(", list @ ..] | [")", "(", list @ ..]) if !typedef => {
                    tokens = after_group(list);
                    let params = param_names(inside(list), scan);
                    let mut body = None;
                    let private = is_static && line.in_c_file;
                    if let ["{", rest @ ..] = tokens {
                        (body, tokens) = (Some(operators_joined(inside(rest))), after_group(rest));
                        is_static = false;
                    }
                    let (name, origin) = (token.to_string(), line.origin);
                    self.function(Function { name, params, private, origin, body });
                }
                (_, Some(Role::Object), [";" | "," | "=", ..]) if !typedef => {
                    add_new(&mut self.variables, token.to_string());
                }
                _ => {}
            }
        }
    }

    fn function(&mut self, new: Function) {
        let Some(known) = self.functions.iter_mut().find(|known| known.name == new.name) else {
            return self.functions.push(new);
        };
        known.origin = known.origin.min(new.origin);
        known.private |= new.private;
        if new.body.is_some() {
            (known.params, known.body) = (new.params, new.body);
        }
    }
}

fn add_new<T: PartialEq>(list: &mut Vec<T>, item: T) {
    if !list.contains(&item) {
        list.push(item);
    }
}

/// The tokens before the bracket that closes one already opened.
fn inside<'t, 'a>(tokens: &'t [&'a str]) -> &'t [&'a str] {
    &tokens[..(tokens.len() - after_group(tokens).len()).saturating_sub(1)]
}

/// In each parameter, the first word that cannot be part of its type.
fn param_names(list: &[&str], scan: &Scan) -> Vec<Option<String>> {
    let (mut names, mut depth, mut typed) = (vec![None], 0usize, false);
    // What follows a declarator's name is an array's length or a callback's own parameters.
    let mut settled = false;
    for (at, &token) in list.iter().enumerate() {
        match token {
            "," if depth == 0 => {
                names.push(None);
                (typed, settled) = (false, false);
            }
            "(" => depth += 1,
            "[" => (depth, settled) = (depth + 1, true),
            ")" | "]" => (depth, settled) = (depth.saturating_sub(1), true),
            "struct" | "union" | "enum" => {}
            "void" | "char" | "short" | "int" | "long" | "float" | "double" | "signed"
            | "unsigned" | "_Bool" => typed = true,
            _ if settled || !is_name(token) => {}
            _ if at > 0 && matches!(list[at - 1], "struct" | "union" | "enum") => typed = true,
            _ if !typed && scan.roles.get(token) == Some(&Role::Typedef) => typed = true,
            _ => {
                names.pop();
                names.push(Some(token.to_string()));
                settled = true;
            }
        }
    }
    names
}

fn operators_joined(tokens: &[&str]) -> Vec<String> {
    let mut joined: Vec<String> = Vec::new();
    for &token in tokens {
        match (joined.last_mut(), token) {
            (Some(last), ">") if last == "-" => last.push('>'),
            (Some(last), "=" | "&" | "|") if last == token || last == "!" && token == "=" => {
                last.push_str(token);
            }
            _ => joined.push(token.to_string()),
        }
    }
    joined
}
