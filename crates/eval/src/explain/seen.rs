//! What the current statement has evaluated, kept so that a failure needs no second run.

use std::collections::BTreeSet;

use heapwright_heap::address;
use heapwright_shape::ir::{self, Expr, ExprKind};

use crate::route::Route;
use crate::value::Value;

#[derive(Default)]
pub(crate) struct Seen<'a> {
    values: Vec<(&'a Expr, Value)>,
    /// Each scalar that was read, and the way to it.
    reads: Vec<(u64, Route)>,
    /// The last comparison, and its two sides.
    comparison: Option<Box<(&'a Expr, Value, Value)>>,
}

/// How much had been seen when a comprehension came to an element.
pub(crate) struct Mark {
    values: usize,
    reads: usize,
}

impl<'a> Seen<'a> {
    pub fn clear(&mut self) {
        *self = Seen::default();
    }

    /// Keeps the value of a variable, a read or a call. The reader can work out the rest.
    pub fn note(&mut self, expr: &'a Expr, value: &Value) {
        use ExprKind::*;
        let named = matches!(expr.kind, Local(_) | AllocFailed | Member(..) | Read(_) | Index(..));
        let call = matches!(expr.kind, Builtin(..) | Owned(_) | String(_) | Pred(..) | Pure(..))
            || matches!(expr.kind, Reference(operator, _) if !matches!(operator, ir::Reference::Box(_) | ir::Reference::Text));
        if named || call || matches!(expr.kind, Comprehension { .. }) {
            self.values.push((expr, value.clone()));
        }
    }

    pub fn read(&mut self, bits: u64, route: &Route) {
        self.reads.push((bits, route.clone()));
    }

    pub fn compared(&mut self, comparison: &'a Expr, left: Value, right: Value) {
        self.comparison = Some(Box::new((comparison, left, right)));
    }

    pub fn mark(&self) -> Mark {
        Mark { values: self.values.len(), reads: self.reads.len() }
    }

    /// Forgets one element's values, and its reads too if the filter dropped it.
    pub fn end_turn(&mut self, mark: Mark, kept: bool) {
        self.values.truncate(mark.values);
        if !kept {
            self.reads.truncate(mark.reads);
        }
    }

    /// The read that an address was computed from, as when a tag is masked off by hand.
    pub fn source_of(&self, pointer: u64) -> Option<Route> {
        let window = |word: u64| address::split(word & address::MASK).map(|(object, _)| object);
        let (bits, route) = self.reads.last()?;
        (window(*bits) == window(pointer)).then(|| route.clone())
    }

    pub fn values(&self) -> &[(&'a Expr, Value)] {
        &self.values
    }

    /// The object and bit offset of each read, once each.
    pub fn fields(&self) -> Vec<(usize, u64)> {
        let mut met = BTreeSet::new();
        let holders = self.reads.iter().filter_map(|(_, route)| route.holder());
        holders.filter(|&field| met.insert(field)).collect()
    }

    /// The two sides of this comparison, if it was the last.
    pub fn sides(&self, comparison: &Expr) -> Option<(&Value, &Value)> {
        let (last, left, right) = self.comparison.as_deref()?;
        std::ptr::eq(*last, comparison).then_some((left, right))
    }
}
