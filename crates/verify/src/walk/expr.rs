//! Expressions. A condition stays a term, unless one of its sides needs the path to fork.

use std::rc::Rc;

use heapwright_logic::{Bool, Int};
use heapwright_shape::ir::{Builtin, Compare, Expr, ExprKind, Reference, Ty};
use heapwright_symbolic::Outcome;

use super::Walk;
use crate::value::{Form, INFINITY, Piece, Value, element};

impl Walk<'_, '_> {
    /// Of an integer or a pointer. This and [`truth`](Self::truth) spare most expressions a [`Value`].
    #[inline(always)]
    pub fn int(&mut self, expr: &Expr, locals: &mut [Value]) -> Outcome<Int> {
        match &expr.kind {
            &ExprKind::Local(local) => Ok(locals[local].int()),
            ExprKind::Null => Ok(Int::ZERO),
            &ExprKind::Int(number) => super::integers::literal(number),
            ExprKind::Read(place) => self.read_place(place, locals),
            _ => self.computed(expr, locals),
        }
    }

    #[inline(never)]
    fn computed(&mut self, expr: &Expr, locals: &mut [Value]) -> Outcome<Int> {
        match &expr.kind {
            &ExprKind::Arith(op, ref a, ref b) => {
                let (a, b) = (self.int(a, locals)?, self.int(b, locals)?);
                self.arith(op, a, b)
            }
            ExprKind::Reference(Reference::Unbox, boxed) => {
                let reference = self.int(boxed, locals)?;
                self.unbox(reference)
            }
            _ => self.expr(expr, locals).map(|value| value.int()),
        }
    }

    pub fn truth(&mut self, expr: &Expr, locals: &mut [Value]) -> Outcome<Bool> {
        match &expr.kind {
            &ExprKind::Local(local) => Ok(locals[local].bool()),
            &ExprKind::Bool(truth) => Ok(Bool::of(truth)),
            ExprKind::Read(place) => {
                self.read_place(place, locals).map(|bit| !self.logic().eq(bit, 0))
            }
            ExprKind::Not(operand) => self.truth(operand, locals).map(|truth| !truth),
            ExprKind::Compare(test, a, b) => self.comparison(*test, a, b, locals),
            ExprKind::And(a, b) => self.connective(true, a, b, locals),
            ExprKind::Or(a, b) => self.connective(false, a, b, locals),
            ExprKind::In(item, source) => self.membership(item, source, locals),
            _ => self.expr(expr, locals).map(|value| value.bool()),
        }
    }

    fn membership(&mut self, item: &Expr, source: &Expr, locals: &mut [Value]) -> Outcome<Bool> {
        let item = self.expr(item, locals)?;
        if let (ExprKind::Collection(listed), None) = (&source.kind, &self.census)
            && let [Expr { kind: ExprKind::Int(a), .. }, Expr { kind: ExprKind::Int(b), .. }] =
                listed[..]
            && a.abs_diff(b) == 1
        {
            return Ok(self.logic().within(item.int(), a.min(b), a.max(b)));
        }
        let collection = self.expr(source, locals)?;
        let is_in = self.contains(&collection, &item, &source.ty)?;
        self.tell_apart(is_in, &item, &collection)
    }

    /// An integer, or 1 or 0 for a truth value.
    pub fn number(&mut self, value: &Value) -> Int {
        if let Value::Bool(truth) = *value {
            self.logic().choice(truth, Int::ONE, Int::ZERO)
        } else {
            value.int()
        }
    }

    pub fn expr(&mut self, expr: &Expr, locals: &mut [Value]) -> Outcome<Value> {
        use ExprKind as Kind;
        match &expr.kind {
            &Kind::Local(local) => Ok(locals[local].clone()),
            Kind::Read(_) if expr.ty == Ty::Bool => self.truth(expr, locals).map(Value::Bool),
            Kind::Int(_) | Kind::Null | Kind::Read(_) | Kind::Arith(..) => {
                self.int(expr, locals).map(Value::Int)
            }
            Kind::Bool(_)
            | Kind::Not(_)
            | Kind::Compare(..)
            | Kind::And(..)
            | Kind::Or(..)
            | Kind::In(..) => self.truth(expr, locals).map(Value::Bool),
            &Kind::Member(ref record, index) => Ok(match record.kind {
                Kind::Local(local) => locals[local].member(index),
                _ => self.expr(record, locals)?.member(index),
            }),
            Kind::Record(fields) => {
                let mut record = Rc::from_iter(std::iter::repeat_n(Value::Unit, fields.len()));
                let values: &mut [Value] = Rc::make_mut(&mut record);
                for (index, field) in fields {
                    values[*index] = self.expr(field, locals)?;
                }
                Ok(Value::Record(record))
            }
            Kind::Pred(pred, args) => {
                let mut values = Vec::with_capacity(self.spec.preds[*pred].body.locals.len());
                for arg in args {
                    values.push(self.expr(arg, locals)?);
                }
                self.call_pred(*pred, values)
            }
            Kind::Join(..) => {
                let mut pieces = Vec::with_capacity(32);
                self.gather(expr, locals, &mut pieces)?;
                Ok(Value::List(Form::of(&expr.ty), pieces.into()))
            }
            _ => self.rare(expr, locals),
        }
    }

    /// Adds the pieces of a collection, with no list for each part of a join.
    fn gather(&mut self, expr: &Expr, locals: &mut [Value], pieces: &mut Vec<Piece>) -> Outcome {
        match &expr.kind {
            ExprKind::Join(a, b) => {
                [a, b].into_iter().try_for_each(|part| self.gather(part, locals, pieces))
            }
            ExprKind::Collection(items) => items.iter().try_for_each(|item| {
                self.expr(item, locals).map(|item| pieces.push(Piece::One(item)))
            }),
            _ => {
                match self.expr(expr, locals)? {
                    Value::List(Form::Seq | Form::Set, part) => pieces.extend_from_slice(&part),
                    other => pieces.extend(self.pieces(&other, &expr.ty)?),
                }
                Ok(())
            }
        }
    }

    #[inline(never)]
    fn rare(&mut self, expr: &Expr, locals: &mut [Value]) -> Outcome<Value> {
        use ExprKind as Kind;
        Ok(match &expr.kind {
            Kind::Size => Value::Int(Int::ZERO),
            Kind::AllocFailed => Value::Bool(Bool::FALSE),
            &Kind::Symbol(index) => Value::Int(self.symbol(index)),
            Kind::Address(place) => Value::Int(self.address(place, locals)?),
            Kind::Container { pointer, offset, .. } => {
                let pointer = self.int(pointer, locals)?;
                let is_null =
                    if *offset == 0 { Bool::FALSE } else { self.same_address(pointer, Int::ZERO)? };
                Value::Int(if self.state().decide(is_null)? {
                    Int::ZERO
                } else {
                    self.logic().sub(pointer, *offset)
                })
            }
            Kind::Cast(operand) => {
                let value = self.expr(operand, locals)?;
                Value::Int(self.cast(&value, &operand.ty, &expr.ty)?)
            }
            Kind::If(condition, then, otherwise) => {
                self.conditional(condition, [then, otherwise], locals)?
            }
            Kind::Owned(place) => Value::Bool(self.is_owned(place, locals)?),
            Kind::String(pointer) => self.string(pointer, locals)?,
            Kind::Pure(function, args) => {
                let args =
                    args.iter().map(|arg| self.expr(arg, locals)).collect::<Outcome<Vec<_>>>()?;
                self.call_pure(*function, &args, &expr.ty)?
            }
            Kind::Reference(operator, operand) => {
                let operand = self.expr(operand, locals)?;
                self.reference(*operator, operand)?
            }
            _ => self.on_collections(expr, locals)?,
        })
    }

    #[inline(never)]
    fn on_collections(&mut self, expr: &Expr, locals: &mut [Value]) -> Outcome<Value> {
        use ExprKind as Kind;
        let form = Form::of(&expr.ty);
        Ok(match &expr.kind {
            Kind::Collection(items) => {
                let items = items.iter().map(|item| self.expr(item, locals).map(Piece::One));
                Value::List(form, items.collect::<Outcome<_>>()?)
            }
            Kind::Range { from, to, inclusive } => {
                let (from, to) = (self.int(from, locals)?, self.int(to, locals)?);
                Value::Range((from, self.logic().add(to, *inclusive)).into())
            }
            Kind::Subtract(a, b) => {
                let (a, b) = (self.expr(a, locals)?, self.expr(b, locals)?);
                self.subtract(&a, &b, &expr.ty)?
            }
            Kind::Index(source, index) => {
                let (sequence, index) = (self.expr(source, locals)?, self.int(index, locals)?);
                self.index(&sequence, index, &source.ty)?
            }
            Kind::Slice(source, from, to) => {
                let sequence = self.expr(source, locals)?;
                let ends = (self.int(from, locals)?, self.int(to, locals)?);
                self.slice(&sequence, ends, &source.ty)?
            }
            Kind::Comprehension { .. } => self.comprehension(expr, Form::Seq, locals)?,
            Kind::Builtin(Builtin::Set, inner)
                if matches!(inner.kind, Kind::Comprehension { .. }) =>
            {
                self.comprehension(inner, Form::Set, locals)?
            }
            Kind::Builtin(builtin, operand) => {
                let value = self.expr(operand, locals)?;
                self.builtin(*builtin, value, &operand.ty)?
            }
            _ => Value::Unit,
        })
    }

    /// `a && b`, or else `a || b`.
    fn connective(
        &mut self,
        is_and: bool,
        a: &Expr,
        b: &Expr,
        locals: &mut [Value],
    ) -> Outcome<Bool> {
        let goes_on = self.truth(a, locals)?.being(is_and);
        if goes_on.literal().is_none()
            && self.census.is_none()
            && self.logic().truth(goes_on).is_none()
            && let Some(second) = self.attempt(|walk| walk.truth(b, locals))?
        {
            return Ok(self.logic().and(goes_on, second.being(is_and)).being(is_and));
        }
        Ok(if self.state().decide(goes_on)? { self.truth(b, locals)? } else { Bool::of(!is_and) })
    }

    fn conditional(
        &mut self,
        condition: &Expr,
        sides: [&Expr; 2],
        locals: &mut [Value],
    ) -> Outcome<Value> {
        let truth = self.truth(condition, locals)?;
        self.impose_domains()?;
        let may_merge = matches!(sides[0].ty, Ty::Int | Ty::Bool) && self.census.is_none();
        if may_merge && self.logic().truth(truth).is_none() {
            match self
                .attempt(|walk| Ok((walk.expr(sides[0], locals)?, walk.expr(sides[1], locals)?)))?
            {
                Some((Value::Bool(a), Value::Bool(b))) => {
                    return Ok(Value::Bool(self.logic().either(truth, a, b)));
                }
                Some((Value::Int(a), Value::Int(b)))
                    if [a, b].iter().all(|side| side.offset().abs() < INFINITY) =>
                {
                    return Ok(Value::Int(self.logic().choice(truth, a, b)));
                }
                _ => {}
            }
        }
        let side = sides[usize::from(!self.state().decide(truth)?)];
        self.expr(side, locals)
    }

    fn comparison(
        &mut self,
        test: Compare,
        a: &Expr,
        b: &Expr,
        locals: &mut [Value],
    ) -> Outcome<Bool> {
        let is_balance = matches!(a.kind, ExprKind::Builtin(Builtin::Abs, _));
        if matches!(a.ty, Ty::Int | Ty::Ptr(_)) && self.census.is_none() && !is_balance {
            let (first, second) = (self.int(a, locals)?, self.int(b, locals)?);
            return Ok(match test {
                Compare::Eq | Compare::Ne if a.ty != Ty::Int => {
                    self.same_reference(first, second)?.being(test == Compare::Eq)
                }
                Compare::Eq | Compare::Ne => {
                    self.logic().eq(first, second).being(test == Compare::Eq)
                }
                Compare::Le | Compare::Gt => {
                    self.logic().le(first, second).being(test == Compare::Le)
                }
                Compare::Ge | Compare::Lt => {
                    self.logic().le(second, first).being(test == Compare::Ge)
                }
            });
        }
        let (is_strict, is_upward) = match test {
            Compare::Eq | Compare::Ne => {
                let (first, second) = (self.expr(a, locals)?, self.expr(b, locals)?);
                let is_equal = self.equal_values(&first, &second, &a.ty)?;
                return Ok(self.decide_if_counting(is_equal)?.being(test == Compare::Eq));
            }
            _ => (
                matches!(test, Compare::Lt | Compare::Gt),
                matches!(test, Compare::Lt | Compare::Le),
            ),
        };
        // As two differences, a balance is something that the quick prover can follow.
        if let (ExprKind::Builtin(Builtin::Abs, inner), None) = (&a.kind, &self.census) {
            let (number, limit) = (self.int(inner, locals)?, self.int(b, locals)?);
            let most = self.logic().sub(limit, is_strict == is_upward);
            let least = self.logic().scale(most, -1);
            return Ok(self.logic().within(number, least, most).being(is_upward));
        }
        let (first, second) = (self.expr(a, locals)?, self.expr(b, locals)?);
        let (low, high) = if is_upward { (first, second) } else { (second, first) };
        let is_below = self.precedes(&low, &high, is_strict, &a.ty)?;
        self.split_if_counting(is_below, &low, &high)
    }

    pub fn precedes(
        &mut self,
        low: &Value,
        high: &Value,
        is_strict: bool,
        ty: &Ty,
    ) -> Outcome<Bool> {
        if let (&Value::Int(low), &Value::Int(high)) = (low, high) {
            return Ok(if is_strict {
                self.logic().lt(low, high)
            } else {
                self.logic().le(low, high)
            });
        }
        let (low, high) = (self.elements(low, ty)?, self.elements(high, ty)?);
        let mut so_far = Bool::of(low.len() + usize::from(is_strict) <= high.len());
        for (a, b) in low.iter().zip(&high).rev() {
            let (is_less, is_equal) =
                (self.precedes(a, b, true, element(ty))?, self.equal_values(a, b, element(ty))?);
            let tail = self.logic().and(is_equal, so_far);
            so_far = self.logic().or(is_less, tail);
        }
        Ok(so_far)
    }

    pub fn equal_values(&mut self, a: &Value, b: &Value, ty: &Ty) -> Outcome<Bool> {
        Ok(match (a, b, ty) {
            (&Value::Int(a), &Value::Int(b), Ty::Ptr(_)) => self.same_reference(a, b)?,
            (&Value::Int(a), &Value::Int(b), _) => self.logic().eq(a, b),
            (&Value::Bool(a), &Value::Bool(b), _) if a == b => Bool::TRUE,
            (&Value::Bool(a), &Value::Bool(b), _) => match (a.literal(), b.literal()) {
                (Some(known), _) => b.being(known),
                (_, Some(known)) => a.being(known),
                _ => self.logic().either(a, b, !b),
            },
            (Value::Record(a), Value::Record(b), Ty::Record(fields)) => {
                let mut all = Bool::TRUE;
                for ((a, b), (_, ty)) in a.iter().zip(b.iter()).zip(fields) {
                    let is_equal = self.equal_values(a, b, ty)?;
                    all = self.logic().and(all, is_equal);
                }
                all
            }
            (.., Ty::Set(_)) => self.equal_sets(a, b, ty)?,
            (.., Ty::Seq(_)) => self.equal_sequences(a, b, ty)?,
            _ => Bool::TRUE,
        })
    }
}
