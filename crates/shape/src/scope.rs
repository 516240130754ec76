//! Names that come and go with blocks, where a later one hides an earlier.

use std::collections::HashMap;

pub struct Scope<T> {
    meanings: HashMap<String, Vec<T>>,
    order: Vec<String>,
}

impl<T> Default for Scope<T> {
    fn default() -> Self {
        Scope { meanings: HashMap::new(), order: Vec::new() }
    }
}

impl<T> Scope<T> {
    pub fn bind(&mut self, name: &str, meaning: T) {
        self.meanings.entry(name.into()).or_default().push(meaning);
        self.order.push(name.into());
    }

    pub fn get(&self, name: &str) -> Option<&T> {
        self.meanings.get(name)?.last()
    }

    pub fn names(&self) -> &[String] {
        &self.order
    }

    pub fn mark(&self) -> usize {
        self.order.len()
    }

    /// Forgets what was bound since `mark`.
    pub fn leave(&mut self, mark: usize) {
        for name in self.order.drain(mark..) {
            self.meanings.get_mut(&name).and_then(Vec::pop);
        }
    }
}
