//! Equality, order and membership, on values that may not be chosen yet.

use std::cmp::Ordering;

use heapwright_shape::ir::Compare;

use super::{List, Machine, Step, Value};
use crate::code::Mode;

impl Machine<'_> {
    /// A comparison of which either answer lets the walk go on.
    pub(super) fn compare(&mut self, op: Compare, a: Value, b: Value) -> Step<bool> {
        Ok(match op {
            Compare::Eq => self.equal(a, b)?,
            Compare::Ne => !self.equal(a, b)?,
            Compare::Lt => self.less(a, b, true)?,
            Compare::Le => self.less(a, b, false)?,
            Compare::Gt => !self.less(a, b, false)?,
            Compare::Ge => !self.less(a, b, true)?,
        })
    }

    /// `a == b` in a check. `a` may take its value from `b`; in a `Must`, either may.
    pub(super) fn equate(&mut self, a: Value, b: Value, mode: Mode) -> Step<bool> {
        let resolved = (self.firm(a)?, self.firm(b)?);
        let declared = |var: u32| self.store.var(var).field.values.is_some();
        let (var, offset, other) = match resolved {
            (x, y) if x == y => return self.equal(a, b),
            (Value::Var(x, _), Value::Var(y, offset))
                if mode == Mode::Must && declared(x) && !declared(y) =>
            {
                (y, offset, a)
            }
            (Value::Var(var, offset), _) => (var, offset, b),
            (_, Value::Var(var, offset)) if mode == Mode::Must => (var, offset, a),
            _ => {
                self.note_late_equality(a, b);
                return self.equal(a, b);
            }
        };
        if self.is_open_pointer(var) {
            let other = self.pointer(other)?;
            return self.pointer_equals(var, offset, other, mode == Mode::Must);
        }
        let other = self.atom(other)?;
        if mode == Mode::Must || self.choose(2)? == 0 {
            return self.take(var, other.offset(-offset)).map(|()| true);
        }
        self.separate(Value::Var(var, offset), other);
        Ok(false)
    }

    fn note_late_equality(&self, a: Value, b: Value) {
        let defaulted =
            |value| matches!(value, Value::Var(var, _) if self.store.var(var).defaulted);
        if defaulted(a) != defaulted(b) {
            let (site, sites) = (self.site(), &mut self.env.notes.borrow_mut().late_equalities);
            if !sites.contains(&site) {
                sites.push(site);
            }
        }
    }

    /// Resolves a value, choosing it if it is an integer.
    #[inline]
    pub(super) fn atom(&mut self, value: Value) -> Step<Value> {
        match self.pointer(value)? {
            key @ Value::Key(..) => self.int(key).map(Value::Int),
            other => Ok(other),
        }
    }

    pub(super) fn equal(&mut self, a: Value, b: Value) -> Step<bool> {
        if self.types().is_java()
            && let (Value::Boxed(..), Value::NULL) | (Value::NULL, Value::Boxed(..)) =
                (self.store.resolve(a), self.store.resolve(b))
        {
            return Ok(false);
        }
        match (self.atom(a)?, self.atom(b)?) {
            (Value::Int(a), Value::Int(b)) => Ok(a == b),
            (a @ Value::Var(var, _), b) if a == b => {
                self.store.update_var(var, |var| var.needed = true);
                Ok(true)
            }
            (Value::Var(var, offset), other) | (other, Value::Var(var, offset)) => {
                self.pointer_equals(var, offset, other, false)
            }
            (a @ Value::Set(_), b) => {
                let items = self.needed_items(a)?;
                if items.len() != self.needed_items(b)?.len() {
                    return Ok(false);
                }
                for item in items {
                    if !self.contains(b, self.store.items[item], Mode::Test)? {
                        return Ok(false);
                    }
                }
                Ok(true)
            }
            (a @ (Value::Seq(_) | Value::Record(..)), b) => {
                let (left, right) = (self.needed_items(a)?, self.needed_items(b)?);
                if left.len() != right.len() {
                    return Ok(false);
                }
                for (x, y) in left.zip(right) {
                    if !self.equal(self.store.items[x], self.store.items[y])? {
                        return Ok(false);
                    }
                }
                Ok(true)
            }
            (a, b) => Ok(a == b),
        }
    }

    /// Whether two values are already known to be equal. Chooses nothing.
    pub(super) fn identical(&self, a: Value, b: Value) -> bool {
        let same = |a: &[Value], b: &[Value]| {
            a.len() == b.len() && a.iter().zip(b).all(|(&a, &b)| self.identical(a, b))
        };
        let items = |start: u32, end: u32| &self.store.items[start as usize..end as usize];
        match (self.store.resolve(a), self.store.resolve(b)) {
            (a, b) if a == b => true,
            (Value::Record(a, a_end), Value::Record(b, b_end)) => {
                same(items(a, a_end), items(b, b_end))
            }
            (Value::Seq(a), Value::Seq(b)) | (Value::Set(a), Value::Set(b)) => {
                let (a, b) = (self.parts(a), self.parts(b));
                a.unsorted.or(b.unsorted).is_none() && same(&a.items, &b.items)
            }
            _ => false,
        }
    }

    /// The order of two integers or two sequences.
    #[inline]
    pub(super) fn order(&mut self, a: Value, b: Value) -> Step<Ordering> {
        if let Value::Seq(_) = a {
            self.needed_items(a)?;
            self.needed_items(b)?;
            return Ok(self.rank(a, b));
        }
        Ok(self.int(a)?.cmp(&self.int(b)?))
    }

    /// A total order on values whose parts have all been needed.
    pub(super) fn rank(&self, a: Value, b: Value) -> Ordering {
        let (a, b) = (self.store.resolve(a), self.store.resolve(b));
        let items = |value| match value {
            Value::Record(start, end) => Some(&self.store.items[start as usize..end as usize]),
            Value::Seq(list) | Value::Set(list) => match self.store.lists[list as usize] {
                List::Items { start, end, .. } => {
                    Some(&self.store.items[start as usize..end as usize])
                }
                _ => None,
            },
            _ => None,
        };
        let (Some(left), Some(right)) = (items(a), items(b)) else { return a.cmp(&b) };
        let difference =
            left.iter().zip(right).map(|(&x, &y)| self.rank(x, y)).find(|order| order.is_ne());
        difference.unwrap_or(left.len().cmp(&right.len()))
    }

    /// `item in list`.
    pub(super) fn contains(&mut self, list: Value, item: Value, mode: Mode) -> Step<bool> {
        let items = self.needed_items(list)?;
        if let (Value::Var(var, offset), Mode::Offer | Mode::Must) = (self.firm(item)?, mode) {
            let items = self.distinct_items(list)?;
            let index = self.choose(items.len() as u64 + u64::from(mode == Mode::Offer))? as usize;
            if index == items.len() {
                items.for_each(|other| {
                    self.separate(Value::Var(var, offset), self.store.items[other])
                });
                return Ok(false);
            }
            return match self.store.resolve(self.store.items[items.start + index]) {
                Value::Var(same, other) if same == var => Ok(other == offset),
                other => self.take(var, other.offset(-offset)).map(|()| true),
            };
        }
        self.need(item)?;
        self.spend(items.len())?;
        for other in items {
            if self.equal(item, self.store.items[other])? {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
