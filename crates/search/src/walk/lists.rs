//! Sequences and sets. Building one needs none of its elements; looking into one does.

use std::ops::Range;

use heapwright_shape::ir::{Arith, Builtin};

use super::{List, Machine, Step, Stop, Value, require};
use crate::code::Mode;

fn wrap(list: u32, set: bool) -> Value {
    if set { Value::Set(list) } else { Value::Seq(list) }
}

/// The most elements that a collection may have.
pub const MAX_ITEMS: u32 = 1 << 21;

/// A list, taken apart.
#[derive(Default)]
pub struct Parts {
    /// The elements that are at hand: in order, unless some are still to be sorted.
    pub items: Vec<Value>,
    /// The parts that tables hide.
    pub hidden: Vec<u32>,
    /// A [`List::Sorted`] in it.
    pub unsorted: Option<u32>,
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

    /// How many items and hidden parts a list has.
    fn weight(&self, list: u32) -> u32 {
        match self.store.lists[list as usize] {
            List::Items { start, end, .. } => end - start,
            List::Join(.., weight) => weight,
            List::Sorted(inner) => self.weight(inner),
            List::Hidden(_) => 1,
        }
    }

    pub(super) fn join(&mut self, a: Value, b: Value) -> Step<Value> {
        let (Value::Set(x) | Value::Seq(x), Value::Set(y) | Value::Seq(y)) = (a, b) else {
            return Ok(a);
        };
        Ok(match (self.weight(x), self.weight(y)) {
            (0, _) => b,
            (_, 0) => a,
            (left, right) if left + right > MAX_ITEMS => return Err(self.too_long()),
            (left, right) => {
                wrap(self.store.add_list(List::Join(x, y, left + right)), a == Value::Set(x))
            }
        })
    }

    /// A sequence with one more item, which is a single run of items if nothing came between.
    #[inline]
    pub(super) fn append(&mut self, list: Value, item: Value) -> Step<Value> {
        let next = self.store.items.len() as u32;
        self.store.items.push(item);
        if let Value::Seq(list) = list
            && let List::Items { start, end, .. } = self.store.lists[list as usize]
            && end == next
        {
            return Ok(self.list_from(start, false));
        }
        let last = self.list_from(next, false);
        self.join(list, last)
    }

    pub(super) fn too_long(&self) -> Stop {
        self.invalid("this is too long to walk", "a range or a collection may hold 2^21 elements")
    }

    pub fn parts(&self, list: u32) -> Parts {
        let mut parts = Parts::default();
        parts.items.reserve(self.weight(list) as usize);
        let mut pending = vec![list];
        while let Some(list) = pending.pop() {
            match self.store.lists[list as usize] {
                List::Items { start, end, .. } => {
                    parts.items.extend(&self.store.items[start as usize..end as usize])
                }
                List::Join(a, b, _) => pending.extend([b, a]),
                List::Sorted(inner) => {
                    parts.unsorted = Some(list);
                    pending.push(inner);
                }
                List::Hidden(part) => parts.hidden.push(part),
            }
        }
        parts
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
        loop {
            let Parts { items, hidden, unsorted } = self.parts(list);
            self.spend(items.len())?;
            if let Some(&part) = hidden.first() {
                return Err(self.reveal(part));
            }
            match unsorted.map(|part| (part, self.store.lists[part as usize])) {
                Some((part, List::Sorted(inner))) => {
                    let sorted = self.sorted(Value::Seq(inner))?;
                    self.replace_items(part, sorted, false);
                }
                _ => return Ok(self.replace_items(list, items, false)),
            }
        }
    }

    fn sorted(&mut self, list: Value) -> Step<Vec<Value>> {
        let items = self.needed_items(list)?;
        let mut items = self.store.items[items].to_vec();
        items.sort_by(|&a, &b| self.rank(a, b));
        Ok(items)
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
            Value::Seq(_) | Value::Set(_) | Value::Record(..) => {
                self.needed_items(value)?;
            }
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
        self.spend(items.len())?;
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
            self.spend(kept.len())?;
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
        if let (Value::Seq(list), true) = (of, self.store.hidden.is_empty()) {
            return Ok(self.weight(list) as usize);
        }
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
            Builtin::Sort => match of {
                // What is sorted above a call is mostly kept to compare with below it.
                Value::Seq(list) if self.defers() => {
                    self.need_at_end(of)?;
                    match self.store.lists[list as usize] {
                        List::Sorted(_) => of,
                        _ => Value::Seq(self.store.add_list(List::Sorted(list))),
                    }
                }
                _ => {
                    let items = self.sorted(of)?;
                    self.list_of(items, false)
                }
            },
            Builtin::Reverse => {
                let items = self.items(of)?;
                self.spend(items.len())?;
                let items = self.store.items[items].to_vec();
                self.list_of(items.into_iter().rev(), false)
            }
            Builtin::Flatten => {
                let (mut items, empty) = (self.elements(of)?, self.list_of([], set));
                items.try_fold(empty, |joined, item| self.join(joined, self.store.items[item]))?
            }
            Builtin::Set => {
                let items = self.needed_items(of)?;
                let (start, end) = (items.start as u32, items.end as u32);
                Value::Set(self.store.add_list(List::Items { start, end, distinct: false }))
            }
        })
    }
}
