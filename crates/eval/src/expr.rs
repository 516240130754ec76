//! Expressions: which rule evaluates each, and the rules for scalars, records and calls.

use heapwright_heap::{Instance, Kind, Symbol, Types, address};
use heapwright_shape::ir::{Arith, Compare, Expr, ExprKind, PredId, PureId, Ty};
use heapwright_shape::{ArithError, Span};

use crate::judge::Role;
use crate::outcome::{Outcome, Stop};
use crate::route::Route;
use crate::value::{Pointer, Value};
use crate::walker::Walker;

/// With less stack than this left, the walk moves on to a new segment.
const STACK_RESERVE: usize = 256 << 10;
const STACK_SEGMENT: usize = 8 << 20;

/// The checker rules this out, so it is a fault of ours; but it is no reason to panic.
pub(crate) fn ill_typed(span: Span) -> Stop {
    Stop::not_modelled("an expression whose value is not of its type", span)
}

impl<'a> Walker<'a, '_> {
    /// Evaluates an expression, and remembers its value in case the statement fails.
    pub fn expr(&mut self, expr: &'a Expr) -> Outcome<Value> {
        if !self.explains() {
            return self.evaluate(expr);
        }
        let outcome = stacker::maybe_grow(STACK_RESERVE, STACK_SEGMENT, || self.evaluate(expr));
        if let Ok(value) = &outcome {
            self.frame.seen.note(expr, value);
        }
        outcome
    }

    /// As `expr`, but the `n` of `n.key` is not worth showing beside `n.key`.
    pub fn operand(&mut self, expr: &'a Expr) -> Outcome<Value> {
        match expr.kind {
            ExprKind::Local(_) | ExprKind::Member(..) => self.evaluate(expr),
            _ => self.expr(expr),
        }
    }

    fn evaluate(&mut self, expr: &'a Expr) -> Outcome<Value> {
        let span = expr.span;
        match &expr.kind {
            ExprKind::Int(number) => Ok(Value::Int(*number)),
            ExprKind::Bool(truth) => Ok(Value::Bool(*truth)),
            ExprKind::Null if !self.explains() => Ok(Value::bare(&expr.ty, 0)),
            ExprKind::Null => Ok(Value::Ptr(Pointer { address: 0, route: Route::named("null") })),
            ExprKind::Local(local) => Ok(self.frame.locals[*local].clone()),
            ExprKind::Symbol(symbol) => self.symbol(*symbol, &expr.ty),
            ExprKind::Size => (self.target_size.map(|size| Value::Int(size.into())))
                .ok_or_else(|| Stop::not_modelled("`size` outside `values`", span)),
            ExprKind::AllocFailed => Ok(Value::Bool(self.alloc_failed)),
            ExprKind::Read(place) => self.read(place, expr),
            ExprKind::Address(place) => self.address(place, span),
            ExprKind::Owned(place) => self.owned(place, span),
            ExprKind::String(pointer) => self.string(pointer, span),
            ExprKind::Reference(operator, of) => self.reference(*operator, of, expr),
            ExprKind::Container { pointer, offset, member } => {
                self.container(pointer, *offset, member, &expr.ty)
            }
            ExprKind::Cast(inner) => self.cast(inner, expr),
            ExprKind::Not(inner) => self.truth(inner).map(|truth| Value::Bool(!truth)),
            ExprKind::Arith(op, a, b) => self.arith(*op, a, b, span),
            ExprKind::Compare(op, a, b) => self.compare(*op, a, b, expr),
            ExprKind::And(a, b) => self.shortcut(a, false, b),
            ExprKind::Or(a, b) => self.shortcut(a, true, b),
            ExprKind::If(condition, a, b) => self.choose(condition, a, b),
            ExprKind::Record(fields) => self.record(fields),
            ExprKind::Member(record, index) => self.member(record, *index),
            ExprKind::Collection(items) => self.collection(items, &expr.ty),
            ExprKind::Range { from, to, inclusive } => self.range(from, to, *inclusive, span),
            ExprKind::Join(a, b) => self.join(a, b, span),
            ExprKind::Subtract(a, b) => self.subtract(a, b),
            ExprKind::In(item, collection) => self.contains(item, collection),
            ExprKind::Index(list, index) => self.index(list, index, span),
            ExprKind::Slice(list, from, to) => self.slice(list, from, to, span),
            ExprKind::Comprehension { local, source, filter, item } => {
                self.comprehension(*local, source, filter.as_deref(), item)
            }
            ExprKind::Builtin(builtin, argument) => self.builtin(*builtin, argument, expr),
            ExprKind::Pred(pred, args) => self.call_pred(*pred, args, span),
            ExprKind::Pure(function, args) => self.call_pure(*function, args, expr),
        }
    }

    pub fn int(&mut self, expr: &'a Expr) -> Outcome<i128> {
        match self.expr(expr)? {
            Value::Int(number) => Ok(number),
            _ => Err(ill_typed(expr.span)),
        }
    }

    pub fn truth(&mut self, expr: &'a Expr) -> Outcome<bool> {
        match self.expr(expr)? {
            Value::Bool(truth) => Ok(truth),
            _ => Err(ill_typed(expr.span)),
        }
    }

    pub fn pointer(&mut self, expr: &'a Expr) -> Outcome<Pointer> {
        match self.operand(expr)? {
            Value::Ptr(pointer) => Ok(pointer),
            _ => Err(ill_typed(expr.span)),
        }
    }

    pub fn all(&mut self, exprs: &'a [Expr]) -> Outcome<Vec<Value>> {
        exprs.iter().map(|expr| self.expr(expr)).collect()
    }

    pub fn apply(&self, op: Arith, a: i128, b: i128, span: Span) -> Outcome<i128> {
        op.apply(a, b).map_err(|error| match error {
            ArithError::Undefined(what) => self.undefined(span, &format!("it involves {what}")),
            ArithError::TooLarge => Stop::not_modelled("an integer of more than 127 bits", span),
        })
    }

    fn symbol(&self, symbol: usize, ty: &Ty) -> Outcome<Value> {
        if !self.explains() {
            return Ok(Value::bare(ty, address::of(symbol).into()));
        }
        let Symbol { name, ty: declared, .. } = &self.spec.schema.symbols[symbol];
        // As in C, an array's bare name points to its first element.
        let is_array = matches!(self.spec.schema.types[*declared].kind, Kind::Array { .. });
        let decays = is_array && *ty != Ty::Ptr(*declared)
            || self.spec.schema.types.class(*declared).is_some();
        let route = if decays { Route::named(name) } else { Route::symbol(name) };
        Ok(Value::Ptr(Pointer { address: address::of(symbol), route }))
    }

    fn container(&mut self, of: &'a Expr, offset: u64, member: &str, ty: &Ty) -> Outcome<Value> {
        let mut pointer = self.pointer(of)?;
        if pointer.address != 0 {
            let record = if let Ty::Ptr(record) = ty { *record } else { Types::VOID };
            pointer.address = pointer.address.wrapping_sub(offset);
            pointer.route = pointer.route.container(&self.spec.schema.types[record].name, member);
        }
        Ok(Value::Ptr(pointer))
    }

    fn cast(&mut self, inner: &'a Expr, whole: &Expr) -> Outcome<Value> {
        let value = self.expr(inner)?;
        let is_java = self.spec.schema.types.is_java();
        if let (false, ExprKind::Read(_), Some([.., last])) =
            (is_java, &inner.kind, self.readings().map(|all| &mut all[..]))
        {
            last.role = Role::of(&whole.ty);
        }
        Ok(match (value, &whole.ty) {
            (Value::Int(number), Ty::Ptr(_)) if !self.explains() => Value::bare(&whole.ty, number),
            (Value::Int(number), Ty::Ptr(_)) => {
                let address = number as u64;
                let route = self.frame.seen.source_of(address);
                let route = route.unwrap_or_else(|| Route::named(&self.text(whole.span)));
                Value::Ptr(Pointer { address, route })
            }
            (Value::Ptr(pointer), Ty::Int) => Value::Int((pointer.address as i64).into()),
            (Value::Bool(truth), Ty::Int) => Value::Int(truth.into()),
            (value, _) => value,
        })
    }

    fn arith(&mut self, op: Arith, a: &'a Expr, b: &'a Expr, span: Span) -> Outcome<Value> {
        let (a, b) = (self.int(a)?, self.int(b)?);
        self.apply(op, a, b, span).map(Value::Int)
    }

    fn compare(
        &mut self,
        op: Compare,
        a: &'a Expr,
        b: &'a Expr,
        whole: &'a Expr,
    ) -> Outcome<Value> {
        let (a, b) = (self.expr(a)?, self.expr(b)?);
        let order = a.cmp(&b);
        if self.explains() {
            self.frame.seen.compared(whole, a, b);
        }
        Ok(Value::Bool(op.accepts(order)))
    }

    /// `b`, unless `a` is `decisive`.
    fn shortcut(&mut self, a: &'a Expr, decisive: bool, b: &'a Expr) -> Outcome<Value> {
        if self.truth(a)? == decisive { Ok(Value::Bool(decisive)) } else { self.expr(b) }
    }

    fn choose(&mut self, condition: &'a Expr, a: &'a Expr, b: &'a Expr) -> Outcome<Value> {
        if self.truth(condition)? { self.expr(a) } else { self.expr(b) }
    }

    fn record(&mut self, fields: &'a [(usize, Expr)]) -> Outcome<Value> {
        let mut values = vec![Value::Unit; fields.len()];
        for (index, field) in fields {
            values[*index] = self.expr(field)?;
        }
        Ok(Value::Record(values.into()))
    }

    fn member(&mut self, record: &'a Expr, index: usize) -> Outcome<Value> {
        match self.operand(record)? {
            Value::Record(values) => Ok(values[index].clone()),
            _ => Err(ill_typed(record.span)),
        }
    }

    fn call_pred(&mut self, pred: PredId, args: &'a [Expr], span: Span) -> Outcome<Value> {
        let mut values = Vec::with_capacity(self.spec.preds[pred].body.locals.len());
        for arg in args {
            values.push(self.expr(arg)?);
        }
        stacker::maybe_grow(STACK_RESERVE, STACK_SEGMENT, || self.call(pred, values, span))
    }

    fn call_pure(&mut self, function: PureId, args: &'a [Expr], whole: &Expr) -> Outcome<Value> {
        let args: Option<Vec<_>> = self.all(args)?.iter().map(Value::number).collect();
        let args = args.ok_or_else(|| ill_typed(whole.span))?;
        args.iter().for_each(|&arg| self.read_whole(arg as u64));
        match self.pure.call(function, &Instance { heap: self.heap.clone(), args }) {
            Ok(number) if !self.explains() => Ok(Value::bare(&whole.ty, number)),
            Ok(number) => Ok(Value::scalar(&whole.ty, number).named(&self.text(whole.span))),
            Err(how) => {
                let name = self.spec.pure[function].title();
                let what = format!("a call of the pure function `{name}` that failed ({how})");
                Err(Stop::not_modelled(what, whole.span))
            }
        }
    }
}
