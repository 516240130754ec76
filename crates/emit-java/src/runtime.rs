//! The classes that generated code runs on, and how a single file takes in those that it uses.

use std::collections::{BTreeSet, HashSet};

use crate::text::{Lines, words};

/// The package of the runtime's own files.
pub const PACKAGE: &str = "heapwright";

/// Each class's name and source.
pub const CLASSES: [(&str, &str); 12] = [
    ("Operation", include_str!("../runtime/Operation.java")),
    ("Trial", include_str!("../runtime/Trial.java")),
    ("Heap", include_str!("../runtime/Heap.java")),
    ("Failure", include_str!("../runtime/Failure.java")),
    ("Walk", include_str!("../runtime/Walk.java")),
    ("Values", include_str!("../runtime/Values.java")),
    ("Integers", include_str!("../runtime/Integers.java")),
    ("Footprint", include_str!("../runtime/Footprint.java")),
    ("Sequence", include_str!("../runtime/Sequence.java")),
    ("Growing", include_str!("../runtime/Growing.java")),
    ("Members", include_str!("../runtime/Members.java")),
    ("Access", include_str!("../runtime/Access.java")),
];

fn imports(source: &str) -> impl Iterator<Item = &str> {
    source.lines().filter_map(|line| line.strip_prefix("import ")?.strip_suffix(';'))
}

fn simple_name(class: &str) -> &str {
    class.rsplit('.').next().unwrap_or(class)
}

/// The simple names that mean the runtime's classes, or those that it uses, in a file that has it.
pub(crate) fn class_names() -> impl Iterator<Item = &'static str> {
    let used = CLASSES.iter().flat_map(|(_, source)| imports(source)).map(simple_name);
    CLASSES.iter().map(|&(name, _)| name).chain(used)
}

/// A class, cut at its blank lines.
struct Outline<'a> {
    name: &'a str,
    head: &'a str,
    /// Each with the name of the method that it is, unless it stays whenever the class does.
    members: Vec<(Option<&'a str>, &'a str)>,
}

impl<'a> Outline<'a> {
    fn of(name: &'a str, source: &'a str) -> Outline<'a> {
        let class = &source[source.find("\n/**").map_or(0, |at| at + 1)..];
        let (head, body) = class.split_once(" {\n").unwrap_or((class, ""));
        let method = |member: &'a str| {
            let line = code(member).next().filter(|line| !line.contains('='))?;
            let method = words(line.split_once('(')?.0).last()?;
            (method != name && !line.ends_with(';')).then_some(method)
        };
        let members = body.trim_end().trim_end_matches('}').trim_end().split("\n\n");
        let members = members.map(|text| (method(text).filter(|_| !text.contains("@Over")), text));
        Outline { name, head, members: members.collect() }
    }
}

/// The lines that are not comments or annotations.
fn code(text: &str) -> impl Iterator<Item = &str> {
    text.lines().filter(|line| !line.trim_start().starts_with(['/', '*', '@']))
}

/// What `user` needs of the runtime, as nested classes, and the classes that they import.
pub(crate) fn nested(user: &str) -> (String, BTreeSet<String>) {
    let outlines = CLASSES.map(|(name, source)| Outline::of(name, source));
    let mut used: HashSet<&str> = code(user).flat_map(words).collect();
    let kept = |used: &HashSet<&str>, method: Option<&str>| method.is_none_or(|m| used.contains(m));
    let mut known = 0;
    while std::mem::replace(&mut known, used.len()) < used.len() {
        for class in &outlines {
            let parts = class.members.iter().copied().chain([(None, class.head)]);
            for (method, text) in parts {
                if used.contains(class.name) && kept(&used, method) {
                    used.extend(code(text).flat_map(words));
                }
            }
        }
    }
    let mut out = Lines::default();
    for class in outlines.iter().filter(|class| used.contains(class.name)) {
        let (about, head) = class.head.rsplit_once('\n').unwrap_or(("", class.head));
        out.member(about);
        out.line(if head.starts_with("interface") {
            format!("{head} {{")
        } else {
            format!("static {head} {{")
        });
        for (_, text) in class.members.iter().filter(|(method, _)| kept(&used, *method)) {
            out.member(text);
        }
        out.line("}");
    }
    let all = CLASSES.iter().flat_map(|(_, source)| imports(source));
    (out.text, all.filter(|class| used.contains(simple_name(class))).map(String::from).collect())
}
