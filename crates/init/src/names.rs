//! Reading the words in C names, and choosing names that a shape file allows.

use std::collections::HashSet;

/// In lower case. `avlTree_insert2` has avl, tree and insert.
pub fn words(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    let mut after_lower = false;
    for c in name.chars() {
        if after_lower && c.is_uppercase() {
            spaced.push(' ');
        }
        after_lower = c.is_lowercase();
        spaced.push(if c.is_alphabetic() { c.to_ascii_lowercase() } else { ' ' });
    }
    spaced.split_whitespace().map(String::from).collect()
}

/// Whether `word` is one of the space-separated `list`.
pub fn among(word: &str, list: &str) -> bool {
    list.split(' ').any(|entry| entry == word)
}

/// Whether a name has one of the space-separated words. Long ones may be run together with
/// others, as in `pprev`.
pub fn says(name: &str, list: &str) -> bool {
    let has = |word: &str, entry: &str| word == entry || entry.len() >= 4 && word.contains(entry);
    words(name).iter().any(|word| list.split(' ').any(|entry| has(word, entry)))
}

/// Whether a shape file can spell it.
pub fn is_plain(name: &str) -> bool {
    !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

pub fn is_keyword(name: &str) -> bool {
    heapwright_shape::RESERVED.contains(&name)
}

/// Hands out names that differ from each other.
#[derive(Default)]
pub struct Names(HashSet<String>);

impl Names {
    pub fn without<'a>(taken: impl IntoIterator<Item = &'a str>) -> Names {
        Names(taken.into_iter().map(String::from).collect())
    }

    pub fn is_free(&self, name: &str) -> bool {
        !self.0.contains(name)
    }

    pub fn fresh(&mut self, wanted: &str) -> String {
        let (mut name, mut number) = (wanted.to_string(), 1);
        while !self.0.insert(name.clone()) {
            number += 1;
            name = format!("{wanted}{number}");
        }
        name
    }

    /// The C name where that can name a variable, or else `fallback`.
    pub fn variable(&mut self, name: Option<&str>, fallback: &str) -> String {
        let name = name.map(|name| name.trim_start_matches('_'));
        let usable = |name: &&str| is_plain(name) && !name.starts_with(|c: char| c.is_numeric());
        match name.filter(usable) {
            Some(name) if is_keyword(name) => self.fresh(&format!("{name}_")),
            name => self.fresh(name.unwrap_or(fallback)),
        }
    }
}
