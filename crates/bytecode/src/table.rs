//! Numbers things in the order in which any thread first mentions them.

use std::hash::Hash;
use std::sync::{Mutex, MutexGuard, PoisonError};

use rustc_hash::FxHashMap;

use crate::Result;

pub struct Table<T> {
    entries: Mutex<(Vec<T>, FxHashMap<T, u32>)>,
    limit: usize,
    /// What it holds, in the plural.
    what: &'static str,
}

/// What a lock guards is whole between any two statements, so a panic elsewhere spoils nothing.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl<T: Clone + Eq + Hash> Table<T> {
    /// `first` is number 0.
    pub fn new(first: T, limit: usize, what: &'static str) -> Table<T> {
        let numbers = [(first.clone(), 0)].into_iter().collect();
        Table { entries: Mutex::new((vec![first], numbers)), limit, what }
    }

    pub fn number(&self, item: &T) -> Result<u32> {
        let (items, numbers) = &mut *lock(&self.entries);
        if let Some(&known) = numbers.get(item) {
            return Ok(known);
        } else if items.len() == self.limit {
            return Err(format!("a program that uses over {} {}", self.limit, self.what));
        }
        numbers.insert(item.clone(), items.len() as u32);
        items.push(item.clone());
        Ok(items.len() as u32 - 1)
    }

    /// The first stands for a number that was never given.
    pub fn get(&self, number: u32) -> T {
        let (items, _) = &*lock(&self.entries);
        items.get(number as usize).unwrap_or(&items[0]).clone()
    }
}
