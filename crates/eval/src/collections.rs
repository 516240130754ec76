//! The rules for sequences, sets and ranges.

use std::ops::Range;

use heapwright_heap::INF;
use heapwright_shape::Span;
use heapwright_shape::ir::{Arith, Builtin, Expr, ExprKind, LocalId, Ty};

use crate::expr::ill_typed;
use crate::list::List;
use crate::outcome::{Outcome, Stop};
use crate::value::Value;
use crate::walker::Walker;
use crate::wording;

/// The longest collection and the longest loop, so that a corrupt count cannot hang the walk.
const MAX_ELEMENTS: usize = 1 << 24;

/// What a loop does with one element. It ends the loop by giving a value.
type Turn<'t, 'a> = dyn FnMut(&mut Walker<'a, '_>, Value) -> Outcome<Option<Value>> + 't;

impl<'a> Walker<'a, '_> {
    /// Takes a turn for each element. A range is not built, so that an early turn can fail first.
    pub fn each(&mut self, source: &'a Expr, turn: &mut Turn<'_, 'a>) -> Outcome<Option<Value>> {
        let (mut numbers, list) = match &source.kind {
            ExprKind::Range { from, to, inclusive } => {
                (self.bounds(from, to, *inclusive, source.span)?, List::default())
            }
            _ => (0..0, self.list(source)?),
        };
        let range = numbers.by_ref().take(MAX_ELEMENTS).map(Value::Int);
        for item in range.chain(list.iter().cloned()) {
            if let Some(result) = turn(self, item)? {
                return Ok(Some(result));
            }
        }
        if numbers.is_empty() { Ok(None) } else { Err(too_long("a range", source.span)) }
    }

    fn list(&mut self, expr: &'a Expr) -> Outcome<List<Value>> {
        self.expr(expr)?.elements().cloned().ok_or_else(|| ill_typed(expr.span))
    }

    fn bounds(
        &mut self,
        from: &'a Expr,
        to: &'a Expr,
        inclusive: bool,
        span: Span,
    ) -> Outcome<Range<i128>> {
        let (from, to) = (self.int(from)?, self.int(to)?);
        let bounds = from..to.saturating_add(inclusive.into());
        if from == -INF && !bounds.is_empty() { Err(too_long("a range", span)) } else { Ok(bounds) }
    }

    pub fn range(
        &mut self,
        from: &'a Expr,
        to: &'a Expr,
        inclusive: bool,
        span: Span,
    ) -> Outcome<Value> {
        let bounds = self.bounds(from, to, inclusive, span)?;
        if bounds.end.saturating_sub(bounds.start) > MAX_ELEMENTS as i128 {
            return Err(too_long("a range", span));
        }
        Ok(Value::Seq(bounds.map(Value::Int).collect()))
    }

    pub fn collection(&mut self, items: &'a [Expr], ty: &Ty) -> Outcome<Value> {
        self.all(items).map(|items| collect(ty, items))
    }

    pub fn join(&mut self, a: &'a Expr, b: &'a Expr, span: Span) -> Outcome<Value> {
        let a = self.expr(a)?;
        joined(&a, &self.expr(b)?, span)
    }

    pub fn subtract(&mut self, a: &'a Expr, b: &'a Expr) -> Outcome<Value> {
        let a = self.list(a)?;
        Ok(Value::Set(a.without(&self.list(b)?)))
    }

    pub fn contains(&mut self, item: &'a Expr, collection: &'a Expr) -> Outcome<Value> {
        if let ExprKind::Range { from, to, inclusive } = &collection.kind {
            let (item, from, to) = (self.int(item)?, self.int(from)?, self.int(to)?);
            return Ok(Value::Bool(from <= item && (item < to || (*inclusive && item == to))));
        }
        let item = self.expr(item)?;
        match self.expr(collection)? {
            Value::Seq(list) => Ok(Value::Bool(list.iter().any(|other| *other == item))),
            Value::Set(set) => Ok(Value::Bool(set.has(&item))),
            _ => Err(ill_typed(collection.span)),
        }
    }

    pub fn index(&mut self, list: &'a Expr, index: &'a Expr, span: Span) -> Outcome<Value> {
        let (list, index) = (self.list(list)?, self.int(index)?);
        let item = usize::try_from(index).ok().and_then(|index| list.get(index));
        item.cloned().ok_or_else(|| self.bad_index(index, list.len() as u64, span))
    }

    pub fn slice(
        &mut self,
        list: &'a Expr,
        from: &'a Expr,
        to: &'a Expr,
        span: Span,
    ) -> Outcome<Value> {
        let (list, from, to) = (self.list(list)?, self.int(from)?, self.int(to)?);
        if !(0 <= from && from <= to && to <= list.len() as i128) {
            return Err(self.bad_range(from, to, list.len() as u64, span));
        }
        Ok(Value::Seq(list.take(to as usize).skip(from as usize)))
    }

    pub fn comprehension(
        &mut self,
        local: LocalId,
        source: &'a Expr,
        filter: Option<&'a Expr>,
        item: &'a Expr,
    ) -> Outcome<Value> {
        let mut items = Vec::new();
        self.each(source, &mut |walker, element| {
            walker.frame.locals[local] = element;
            let mark = walker.frame.seen.mark();
            let kept = filter.map_or(Ok(true), |filter| walker.truth(filter))?;
            if kept {
                items.push(walker.expr(item)?);
            }
            walker.frame.seen.end_turn(mark, kept);
            Ok(None)
        })?;
        Ok(Value::Seq(items.into_iter().collect()))
    }

    pub fn builtin(
        &mut self,
        builtin: Builtin,
        argument: &'a Expr,
        whole: &Expr,
    ) -> Outcome<Value> {
        let argument = self.expr(argument)?;
        self.apply_builtin(builtin, &argument, whole)
    }

    fn apply_builtin(&self, builtin: Builtin, argument: &Value, whole: &Expr) -> Outcome<Value> {
        let span = whole.span;
        let number = |value: &Value| value.number().ok_or_else(|| ill_typed(span));
        let list = || argument.elements().ok_or_else(|| ill_typed(span));
        let items = || list().map(|list| list.iter().cloned().collect::<Vec<_>>());
        let extreme = |found: Option<&Value>| {
            found.cloned().ok_or_else(|| self.undefined(span, "the collection is empty"))
        };
        match (builtin, argument) {
            (Builtin::Abs, _) => Ok(Value::Int(number(argument)?.saturating_abs())),
            (Builtin::Len, _) => Ok(Value::Int(list()?.len() as i128)),
            (Builtin::Min, Value::Set(set)) => extreme(set.get(0)),
            (Builtin::Max, Value::Set(set)) => extreme(set.last()),
            (Builtin::Min, _) => extreme(list()?.iter().min()),
            (Builtin::Max, _) => extreme(list()?.iter().max()),
            (Builtin::Sum, _) => (list()?.iter())
                .try_fold(0, |sum, item| self.apply(Arith::Add, sum, number(item)?, span))
                .map(Value::Int),
            (Builtin::Sort, _) => {
                let mut items = items()?;
                items.sort();
                Ok(Value::Seq(items.into_iter().collect()))
            }
            (Builtin::Reverse, _) => Ok(Value::Seq(items()?.into_iter().rev().collect())),
            (Builtin::Flatten, _) => (list()?.iter())
                .try_fold(collect(&whole.ty, Vec::new()), |all, part| joined(&all, part, span)),
            (Builtin::Set, _) => Ok(Value::Set(List::set_of(items()?))),
        }
    }

    pub fn bad_index(&self, index: i128, length: u64, span: Span) -> Stop {
        self.undefined(span, &wording::bad_index(index, length))
    }

    pub fn bad_range(&self, from: i128, to: i128, length: u64, span: Span) -> Stop {
        self.undefined(span, &wording::bad_range(from, to, length))
    }
}

fn collect(ty: &Ty, items: Vec<Value>) -> Value {
    match ty {
        Ty::Set(_) => Value::Set(List::set_of(items)),
        _ => Value::Seq(items.into_iter().collect()),
    }
}

fn joined(a: &Value, b: &Value, span: Span) -> Outcome<Value> {
    match (a, b) {
        (Value::Seq(a), Value::Seq(b)) if a.len() + b.len() > MAX_ELEMENTS => {
            Err(too_long("a sequence", span))
        }
        (Value::Seq(a), Value::Seq(b)) => Ok(Value::Seq(a.concat(b))),
        (Value::Set(a), Value::Set(b)) => Ok(Value::Set(a.union(b))),
        _ => Err(ill_typed(span)),
    }
}

fn too_long(what: &str, span: Span) -> Stop {
    Stop::not_modelled(format!("{what} of more than 2^24 elements"), span)
}
