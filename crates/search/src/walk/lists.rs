//! Sequences and sets. Building one needs none of its elements; looking into one does.

use std::ops::Range;

use heapwright_shape::ir::{Arith, Builtin};

use super::{List, Machine, Step, Stop, Value, require};
use crate::code::Mode;

fn wrap(list: u32, set: bool) -> Value {
    if set { Value::Set(list) } else { Value::Seq(list) }
}

impl Machine<'_> {
    /// The collection of the items from `start` on.
    pub fn list_from(&mut self, start: u32, set: bool) -> Value {
        let end = self.store.items.len() as u32;
        wrap(self.store.add_list(List::Items { start, end, distinct: false }), set)
    }

    pub fn list_of(&mut self, items: impl IntoIterator<Item = Value>, set: bool) -> Value {
        let start = self.store.items.len() as u32;
        self.store.items.extend(items);
        self.list_from(start, set)
    }

    pub(super) fn join(&mut self, a: Value, b: Value) -> Value {
        match (a, b) {
            (Value::Set(a), Value::Set(b)) => Value::Set(self.store.add_list(List::Join(a, b))),
            (Value::Seq(a), Value::Seq(b)) => Value::Seq(self.store.add_list(List::Join(a, b))),
            _ => a,
        }
    }

    /// The elements of a list that are at hand, in order, and the parts that tables hide.
    pub fn parts(&self, list: u32) -> (Vec<Value>, Vec<u32>) {
        let (mut items, mut hidden) = (Vec::new(), Vec::new());
        let mut pending = vec![list];
        while let Some(list) = pending.pop() {
            match self.store.lists[list as usize] {
                List::Items { start, end, .. } => {
                    items.extend(&self.store.items[start as usize..end as usize])
                }
                List::Join(a, b) => pending.extend([b, a]),
                List::Hidden(part) => hidden.push(part),
            }
        }
        (items, hidden)
    }

    /// Where the elements of a collection or the fields of a record lie, as they were put in.
    pub fn items(&mut self, value: Value) -> Step<Range<usize>> {
        let list = match value {
            Value::Record(start, end) => return Ok(start as usize..end as usize),
            Value::Seq(list) | Value::Set(list) => list,
            _ => return Ok(0..0),
        };
        if let List::Items { start, end, .. } = self.store.lists[list as usize] {
            return Ok(start as usize..end as usize);
        }
        let (items, hidden) = self.parts(list);
        if let Some(&part) = hidden.first() {
            return Err(self.reveal(part));
        }
        Ok(self.replace_items(list, items, false))
    }

    fn replace_items(&mut self, list: u32, items: Vec<Value>, distinct: bool) -> Range<usize> {
        let start = self.store.items.len();
        self.store.items.extend(items);
        let end = self.store.items.len();
        self.store
            .rewrite_list(list, List::Items { start: start as u32, end: end as u32, distinct });
        start..end
    }

    /// Chooses the integers in a value, and marks its pointers as looked at.
    pub(super) fn need(&mut self, value: Value) -> Step {
        match self.atom(value)? {
            Value::Var(var, _) => self.store.update_var(var, |var| var.needed = true),
            Value::Seq(_) | Value::Set(_) | Value::Record(..) => drop(self.needed_items(value)?),
            _ => {}
        }
        Ok(())
    }

    /// As [`items`](Self::items), with each one needed, and a set's in order without repeats.
    pub(super) fn needed_items(&mut self, value: Value) -> Step<Range<usize>> {
        if let Value::Set(list) = value
            && let List::Items { start, end, distinct: true } = self.store.lists[list as usize]
        {
            return Ok(start as usize..end as usize);
        }
        let items = self.items(value)?;
        items.clone().try_for_each(|item| self.need(self.store.items[item]))?;
        let Value::Set(list) = value else { return Ok(items) };
        let distinct = self.without_repeats(items)?;
        Ok(self.replace_items(list, distinct, true))
    }

    /// The needed elements of any collection, in order and without repeats.
    pub(super) fn distinct_items(&mut self, value: Value) -> Step<Range<usize>> {
        let items = self.needed_items(value)?;
        if let Value::Set(_) = value {
            return Ok(items);
        }
        let (distinct, start) = (self.without_repeats(items)?, self.store.items.len());
        self.store.items.extend(distinct);
        Ok(start..self.store.items.len())
    }

    fn without_repeats(&mut self, items: Range<usize>) -> Step<Vec<Value>> {
        let mut values: Vec<Value> =
            items.map(|item| self.store.resolve(self.store.items[item])).collect();
        if values.iter().all(|value| matches!(value, Value::Int(_) | Value::Ptr(..))) {
            values.sort_unstable();
            values.dedup();
            return Ok(values);
        }
        // Open pointers may or may not be equal, and each way is an instance.
        let mut kept: Vec<Value> = Vec::new();
        'values: for value in values {
            for &earlier in &kept {
                if self.equal(value, earlier)? {
                    continue 'values;
                }
            }
            kept.push(value);
        }
        kept.sort_by(|&a, &b| self.rank(a, b));
        Ok(kept)
    }

    /// The elements in the order that a loop takes them.
    fn elements(&mut self, list: Value) -> Step<Range<usize>> {
        if let Value::Set(_) = list { self.needed_items(list) } else { self.items(list) }
    }

    pub(super) fn index(&mut self, list: Value, index: Value) -> Step<Value> {
        let (items, index) = (self.elements(list)?, self.int(index)?);
        require((0..items.len() as i128).contains(&index))?;
        Ok(self.store.items[items.start + index as usize])
    }

    pub(super) fn slice(&mut self, list: Value, from: Value, until: Value) -> Step<Value> {
        let (items, from, until) = (self.items(list)?, self.int(from)?, self.int(until)?);
        require(0 <= from && from <= until && until <= items.len() as i128)?;
        let [start, end] = [from, until].map(|index| items.start as u32 + index as u32);
        Ok(Value::Seq(self.store.add_list(List::Items { start, end, distinct: false })))
    }

    pub(super) fn subtract(&mut self, a: Value, b: Value) -> Step<Value> {
        let items = self.needed_items(a)?;
        self.needed_items(b)?;
        let mut kept = Vec::new();
        for item in items {
            let item = self.store.items[item];
            if !self.contains(b, item, Mode::Test)? {
                kept.push(item);
            }
        }
        Ok(self.list_of(kept, true))
    }

    fn len(&mut self, of: Value) -> Step<usize> {
        if let Value::Seq(list) | Value::Set(list) = of
            && !self.store.hidden.is_empty()
            && let Some(len) = self.known_len(list, matches!(of, Value::Set(_)))
        {
            return Ok(len as usize);
        }
        Ok(self.elements(of)?.len())
    }

    pub(super) fn builtin(&mut self, builtin: Builtin, of: Value, set: bool) -> Step<Value> {
        Ok(match builtin {
            Builtin::Len => Value::Int(self.len(of)? as i128),
            Builtin::Abs => Value::Int(self.int(of)?.abs()),
            Builtin::Min | Builtin::Max => {
                let items = self.needed_items(of)?;
                let items = self.store.items[items].iter().copied();
                let order = |a: &Value, b: &Value| self.rank(*a, *b);
                if builtin == Builtin::Min { items.min_by(order) } else { items.max_by(order) }
                    .ok_or(Stop::Fail)?
            }
            Builtin::Sum => Value::Int(self.needed_items(of)?.try_fold(0, |sum, item| {
                let item = self.int(self.store.items[item])?;
                self.arith(Arith::Add, sum, item)
            })?),
            Builtin::Sort => {
                let items = self.needed_items(of)?;
                let mut items = self.store.items[items].to_vec();
                items.sort_by(|&a, &b| self.rank(a, b));
                self.list_of(items, false)
            }
            Builtin::Reverse => {
                let items = self.items(of)?;
                let items = self.store.items[items].to_vec();
                self.list_of(items.into_iter().rev(), false)
            }
            Builtin::Flatten => {
                let (items, empty) = (self.elements(of)?, self.list_of([], set));
                items.fold(empty, |joined, item| self.join(joined, self.store.items[item]))
            }
            Builtin::Set => {
                let items = self.needed_items(of)?;
                let (start, end) = (items.start as u32, items.end as u32);
                Value::Set(self.store.add_list(List::Items { start, end, distinct: false }))
            }
        })
    }
}
