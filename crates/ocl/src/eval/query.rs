//! The iterators.

use std::rc::Rc;

use rustc_hash::FxHashSet;

use super::{Evaluator, Index, MAX_ITEMS, Outcome, Stop};
use crate::expr::{Expr, Iterator, Query};
use crate::types::Kind;
use crate::value::{Members, Value};

/// A range that is shorter is scanned.
const INDEXED: usize = 16;

impl Evaluator<'_> {
    pub(super) fn query(&mut self, query: &Query, expr: &Expr) -> Outcome {
        let range = self.eval(&query.range)?;
        let range = self.narrowed(query, &range, expr)?.unwrap_or(range);
        let Some((kind, sure, maybe)) = range.members() else { return Ok(range) };
        // Within a call, following all that may be there could take time without end.
        let maybe = maybe.filter(|maybe| maybe.is_empty() || self.calls.len() < 2);
        let is_known = range.is_known();
        match query.kind {
            Iterator::ForAll => self.quantify(query, sure, maybe, false),
            Iterator::Exists => self.quantify(query, sure, maybe, true),
            Iterator::Select | Iterator::Reject => {
                self.select(query, (kind, sure, maybe), is_known)
            }
            Iterator::Collect | Iterator::CollectNested => {
                self.collect(query, (kind, sure, maybe), is_known)
            }
            Iterator::IsUnique => self.is_unique(query, sure, maybe),
            Iterator::Closure => self.closure(query, &range, expr),
            Iterator::Any => self.any(query, &range),
            Iterator::SortedBy => self.sorted(query, &range),
        }
    }

    /// The items of a known collection, in the order in which they are taken.
    fn items(&self, range: &Value) -> Option<Vec<Value>> {
        let Value::Collection(all) = range else { return None };
        Some(self.model.in_order(all, self.world))
    }

    /// The part of the range that the query's key picks.
    fn narrowed(
        &mut self,
        query: &Query,
        range: &Value,
        expr: &Expr,
    ) -> Result<Option<Value>, Stop> {
        let (Some((key, wanted)), Value::Collection(all)) = (&query.key, range) else {
            return Ok(None);
        };
        if all.items.len() < INDEXED || !self.world.is_settled() {
            return Ok(None);
        }
        if !self.indexes.contains_key(&std::ptr::from_ref(expr)) {
            let mut index = Index::default();
            for item in &all.items {
                index.entry(self.with(query.variable, item, key)?).or_default().push(item.clone());
            }
            self.indexes.insert(expr, index.keys().all(Value::is_known).then(|| Rc::new(index)));
        }
        let wanted = self.eval(wanted)?;
        let index = self.indexes[&std::ptr::from_ref(expr)].as_ref().filter(|_| wanted.is_known());
        Ok(index
            .map(|index| Value::many(all.kind, index.get(&wanted).cloned().unwrap_or_default())))
    }

    /// One item for which the body's truth is `decisive` settles it.
    fn quantify(
        &mut self,
        query: &Query,
        sure: &[Value],
        maybe: Option<&[Value]>,
        decisive: bool,
    ) -> Outcome {
        let (start, mut is_known) = (self.world.mark(), maybe.is_some());
        for item in sure {
            let before = self.world.mark();
            match self.with(query.variable, item, &query.body)?.truth() {
                Some(truth) if truth == decisive => {
                    self.world.forget(start..before);
                    return Ok(Value::Bool(decisive));
                }
                truth => is_known &= truth.is_some(),
            }
        }
        for item in maybe.unwrap_or_default() {
            is_known = is_known
                && self.with(query.variable, item, &query.body)?.truth() == Some(!decisive);
        }
        Ok(if is_known { Value::Bool(!decisive) } else { Value::Unknown })
    }

    fn select(&mut self, query: &Query, (kind, sure, maybe): Members, is_known: bool) -> Outcome {
        let (mut kept, mut open) = (Vec::new(), Vec::new());
        for (at, item) in sure.iter().chain(maybe.unwrap_or_default()).enumerate() {
            let truth = self.with(query.variable, item, &query.body)?.truth();
            match truth.map(|truth| truth == (query.kind == Iterator::Select)) {
                Some(false) => {}
                Some(true) if at < sure.len() => kept.push(item.clone()),
                _ => open.push(item.clone()),
            }
        }
        Ok(if is_known && open.is_empty() {
            Value::many(kind, kept)
        } else {
            Value::open(kind, kept, maybe.map(|_| open))
        })
    }

    fn collect(
        &mut self,
        query: &Query,
        (kind, sure, maybe): Members,
        mut is_known: bool,
    ) -> Outcome {
        let flattens = query.kind == Iterator::Collect && query.body.ty.collection().is_some();
        let kind = Kind::of(kind.is_ordered(), false);
        let (mut all, mut open, mut is_listed) = (Vec::new(), Vec::new(), maybe.is_some());
        for (at, item) in sure.iter().chain(maybe.unwrap_or_default()).enumerate() {
            if at >= sure.len() && !is_listed {
                break;
            }
            let value = self.with(query.variable, item, &query.body)?;
            is_known &= value.is_known();
            let into = if at < sure.len() { &mut all } else { &mut open };
            match (&value, flattens) {
                (Value::Collection(inner), true) if kind.is_ordered() => {
                    into.extend(self.model.in_order(inner, self.world))
                }
                (Value::Collection(inner), true) => into.extend_from_slice(&inner.items),
                (Value::Open(inner), true) => {
                    into.extend_from_slice(&inner.sure);
                    open.extend(inner.maybe.iter().flatten().cloned());
                    is_listed &= inner.maybe.is_some();
                }
                _ if value.is_known() => into.push(value),
                _ => is_listed = false,
            }
            if all.len() + open.len() > MAX_ITEMS {
                return Ok(self.too_large(query.body.span));
            }
        }
        Ok(if is_known {
            Value::many(kind, all)
        } else {
            Value::open(kind, all, is_listed.then_some(open))
        })
    }

    fn is_unique(&mut self, query: &Query, sure: &[Value], maybe: Option<&[Value]>) -> Outcome {
        let (mut seen, mut is_known) =
            (rustc_hash::FxHashMap::default(), maybe.is_some_and(<[_]>::is_empty));
        let start = self.world.mark();
        for item in sure {
            let before = self.world.mark();
            let value = self.with(query.variable, item, &query.body)?;
            if !value.is_known() {
                is_known = false;
            } else if let Some(twin) = seen.insert(value, before..self.world.mark()) {
                self.world.forget(twin.end..before);
                self.world.forget(start..twin.start);
                return Ok(Value::Bool(false));
            }
        }
        Ok(if is_known { Value::Bool(true) } else { Value::Unknown })
    }

    fn any(&mut self, query: &Query, range: &Value) -> Outcome {
        let Some(items) = self.items(range) else { return Ok(Value::Unknown) };
        for item in items {
            match self.with(query.variable, &item, &query.body)?.truth() {
                Some(true) => return Ok(item),
                Some(false) => {}
                None => return Ok(Value::Unknown),
            }
        }
        Ok(Value::Undefined)
    }

    fn sorted(&mut self, query: &Query, range: &Value) -> Outcome {
        let Some((items, (kind, ..))) = self.items(range).zip(range.members()) else {
            return Ok(Value::Unknown);
        };
        let keyed = items
            .into_iter()
            .map(|item| Ok((self.with(query.variable, &item, &query.body)?, item)));
        let mut keyed = keyed.collect::<Result<Vec<_>, Stop>>()?;
        if !keyed.iter().all(|(key, _)| key.is_known()) {
            return Ok(Value::Unknown);
        }
        keyed.sort_by(|a, b| a.0.cmp(&b.0));
        Ok(Value::many(
            Kind::of(true, kind.is_unique()),
            keyed.into_iter().map(|(_, item)| item).collect(),
        ))
    }

    /// It has the range itself, and then what is found, depth first.
    fn closure(&mut self, query: &Query, range: &Value, expr: &Expr) -> Outcome {
        let (Some((_, sure, _)), Some((kind, element))) = (range.members(), expr.ty.collection())
        else {
            return Ok(Value::Unknown);
        };
        let flattens =
            query.body.ty.collection().is_some() && !self.model.conforms(&query.body.ty, element);
        let (mut all, mut is_known) = (sure.to_vec(), range.is_known());
        let mut seen = FxHashSet::from_iter(all.iter().cloned());
        let mut pending = Vec::from_iter(sure.iter().rev().map(|item| (item.clone(), true)));
        while let Some((item, is_start)) = pending.pop() {
            if !is_start && !seen.insert(item.clone()) {
                continue;
            } else if all.len() > MAX_ITEMS {
                return Ok(self.too_large(expr.span));
            }
            self.tick()?;
            let next = self.with(query.variable, &item, &query.body)?;
            all.extend((!is_start).then_some(item));
            is_known &= next.is_known();
            match &next {
                Value::Collection(_) if flattens => {
                    pending.extend(
                        self.items(&next).into_iter().flatten().rev().map(|item| (item, false)),
                    );
                }
                Value::Open(open) if flattens => {
                    pending.extend(open.sure.iter().map(|item| (item.clone(), false)))
                }
                _ if next.is_known() => pending.push((next, false)),
                _ => {}
            }
        }
        Ok(if is_known { Value::many(kind, all) } else { Value::open(kind, all, None) })
    }

    pub(super) fn iterate(
        &mut self,
        range: &Expr,
        variables: &[usize],
        total: usize,
        start: &Expr,
        body: &Expr,
    ) -> Outcome {
        let range = self.eval(range)?;
        let Some(items) = self.items(&range) else {
            return Ok(if range.is_known() { range } else { Value::Unknown });
        };
        let mut value = self.eval(start)?;
        for mut number in 0..items.len().saturating_pow(variables.len() as u32) {
            self.tick()?;
            for variable in variables.iter().rev() {
                self.variables[self.base + variable] = items[number % items.len()].clone();
                number /= items.len();
            }
            value = self.with(total, &value, body)?;
        }
        Ok(value)
    }
}
