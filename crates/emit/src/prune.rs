//! Drops the parts of the runtime that one reproducer does not use.
//!
//! This relies on the runtime's layout: a definition starts in the first column, after its comments.

use std::collections::HashSet;

/// Something at the top level of the runtime, with the comments and blank lines above it.
struct Item<'a> {
    text: String,
    /// The name of a static function or a macro. Everything else is always kept.
    optional: Option<&'a str>,
}

/// What `user` needs of `runtime`.
pub fn prune(runtime: &str, user: &str) -> String {
    let items = items(runtime);
    let mut kept = vec![false; items.len()];
    let mut used: HashSet<&str> = words(user).collect();
    let is_needed =
        |item: &Item, used: &HashSet<&str>| item.optional.is_none_or(|name| used.contains(name));
    while let Some(next) = (0..items.len()).find(|&at| !kept[at] && is_needed(&items[at], &used)) {
        kept[next] = true;
        used.extend(words(&items[next].text));
    }
    items.iter().zip(kept).filter(|(_, kept)| *kept).map(|(item, _)| &*item.text).collect()
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_')
}

fn items(runtime: &str) -> Vec<Item<'_>> {
    let (mut items, mut text, mut head) = (Vec::new(), String::new(), None);
    for line in runtime.lines() {
        text.extend([line, "\n"]);
        if head.is_none() && (line.is_empty() || line.starts_with("//")) {
            continue;
        }
        let first: &str = head.get_or_insert(line);
        let ends = match first.starts_with('#') {
            true => !line.ends_with('\\'),
            false => line.starts_with('}') || line == first && line.ends_with([';', '}']),
        };
        if ends {
            items.push(Item { text: std::mem::take(&mut text), optional: optional_name(first) });
            head = None;
        }
    }
    items.push(Item { text, optional: None });
    items
}

fn optional_name(head: &str) -> Option<&str> {
    if let Some(rest) = head.strip_prefix("#define ") {
        return words(rest).next().filter(|name| name.starts_with("HW_"));
    }
    let rest = head.strip_prefix("HW_INLINE ").or(head.strip_prefix("HW_PLAIN static "))?;
    words(rest.split_once('(')?.0).last()
}
