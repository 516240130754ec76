//! Identifiers that clash neither with each other nor with the target's own.

use std::collections::HashSet;
use std::rc::Rc;

#[derive(Clone)]
pub struct Names {
    reserved: Rc<HashSet<String>>,
    taken: HashSet<String>,
}

impl Names {
    pub fn avoiding(reserved: impl IntoIterator<Item = String>) -> Names {
        Names { reserved: Rc::new(reserved.into_iter().collect()), taken: HashSet::new() }
    }

    /// A scope inside this one, cheap to copy.
    pub fn inner(&self) -> Names {
        Names::avoiding(self.reserved.iter().chain(&self.taken).cloned())
    }

    /// The first of these that is free, or else the last with a number.
    pub fn fresh(&mut self, wishes: &[&str]) -> String {
        let wishes = Vec::from_iter(wishes.iter().map(|wish| identifier(wish)));
        let last = wishes.last().cloned().unwrap_or_default();
        let numbered = (0..).map(|number| format!("{last}{number}"));
        let is_free = |name: &String| !self.reserved.contains(name) && !self.taken.contains(name);
        let name = wishes.into_iter().chain(numbered).find(is_free).unwrap_or_default();
        self.taken.insert(name.clone());
        name
    }
}

/// The letters and digits of a text, with `_` for what lies between.
pub fn identifier(text: &str) -> String {
    let name = words(text).collect::<Vec<_>>().join("_");
    if name.starts_with(|first: char| !first.is_ascii_digit()) { name } else { format!("v{name}") }
}

pub fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}
