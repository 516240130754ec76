//! Expressions. A condition stays a term, unless one of its sides needs the path to fork.

use heapwright_logic::{Bool, Int};
use heapwright_shape::ir::{Builtin, Compare, Expr, ExprKind, Ty};
use heapwright_symbolic::Outcome;

use super::Walk;
use crate::value::{Form, INFINITY, Piece, Value, element};

impl Walk<'_, '_> {
    #[inline]
    pub fn int(&mut self, expr: &Expr, locals: &mut [Value]) -> Outcome<Int> {
        match expr.kind {
            ExprKind::Local(local) => Ok(locals[local].int()),
            _ => Ok(self.expr(expr, locals)?.int()),
        }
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
        Ok(match &expr.kind {
            &Kind::Int(number) => Value::Int(super::integers::literal(number)?),
            &Kind::Bool(truth) => Value::Bool(Bool::of(truth)),
            Kind::Null | Kind::Size => Value::Int(Int::ZERO),
            Kind::AllocFailed => Value::Bool(Bool::FALSE),
            &Kind::Local(local) => locals[local].clone(),
            &Kind::Symbol(index) => Value::Int(self.symbol(index)),
            Kind::Read(place) => self.read_place(place, &expr.ty, locals)?,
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
            Kind::Not(operand) => Value::Bool(!self.expr(operand, locals)?.bool()),
            &Kind::Arith(op, ref a, ref b) => {
                let (a, b) = (self.int(a, locals)?, self.int(b, locals)?);
                Value::Int(self.arith(op, a, b)?)
            }
            Kind::Compare(test, a, b) => Value::Bool(self.comparison(*test, a, b, locals)?),
            Kind::And(a, b) => Value::Bool(self.connective(true, a, b, locals)?),
            Kind::Or(a, b) => Value::Bool(self.connective(false, a, b, locals)?),
            Kind::If(condition, then, otherwise) => {
                self.conditional(condition, [then, otherwise], locals)?
            }
            Kind::Record(fields) => {
                let mut values = vec![Value::Unit; fields.len()];
                for (index, field) in fields {
                    values[*index] = self.expr(field, locals)?;
                }
                Value::Record(values.into())
            }
            Kind::Member(record, index) => match self.expr(record, locals)? {
                Value::Record(fields) => fields[*index].clone(),
                _ => Value::Unit,
            },
            Kind::Owned(place) => Value::Bool(self.is_owned(place, locals)?),
            Kind::String(pointer) => self.string(pointer, locals)?,
            Kind::Pred(pred, args) => {
                let args = args.iter().map(|arg| self.expr(arg, locals)).collect::<Outcome<_>>()?;
                self.call_pred(*pred, args)?
            }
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
            Kind::Join(a, b) => {
                let both = [self.expr(a, locals)?, self.expr(b, locals)?];
                self.join(form, &both, &expr.ty)?
            }
            Kind::Subtract(a, b) => {
                let (a, b) = (self.expr(a, locals)?, self.expr(b, locals)?);
                self.subtract(&a, &b, &expr.ty)?
            }
            Kind::In(item, source) => {
                let (item, collection) = (self.expr(item, locals)?, self.expr(source, locals)?);
                let is_in = self.contains(&collection, &item, &source.ty)?;
                Value::Bool(self.tell_apart(is_in, &item, &collection)?)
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
        let goes_on = self.expr(a, locals)?.bool().being(is_and);
        if goes_on.literal().is_none()
            && self.census.is_none()
            && self.logic().truth(goes_on).is_none()
            && let Some(second) = self.attempt(|walk| walk.expr(b, locals))?
        {
            return Ok(self.logic().and(goes_on, second.bool().being(is_and)).being(is_and));
        }
        Ok(if self.state().decide(goes_on)? {
            self.expr(b, locals)?.bool()
        } else {
            Bool::of(!is_and)
        })
    }

    fn conditional(
        &mut self,
        condition: &Expr,
        sides: [&Expr; 2],
        locals: &mut [Value],
    ) -> Outcome<Value> {
        let truth = self.expr(condition, locals)?.bool();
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
