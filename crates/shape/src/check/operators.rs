//! The unary and binary operators on values.

use heapwright_heap::Repr;

use super::exprs::integer;
use super::types::is_ordered;
use super::{Check, Checker, fail, node, refuse};
use crate::arith::ArithError;
use crate::ir::{Arith, Compare, Expr, ExprKind, Ty};
use crate::source::Span;
use crate::syntax::ast::{self, Binary, Unary};

/// Folds constants, so that a mask such as `~3` is a number. What is undefined is left for the walk,
/// which may never come to it.
pub(super) fn arithmetic(operator: Arith, a: Expr, b: Expr, span: Span) -> Check<Expr> {
    if let (&ExprKind::Int(a), &ExprKind::Int(b)) = (&a.kind, &b.kind) {
        match operator.apply(a, b) {
            Ok(value) => return Ok(integer(value, span)),
            Err(ArithError::TooLarge) => return fail(span, "this needs more than 127 bits"),
            Err(ArithError::Undefined(_)) => {}
        }
    }
    Ok(node(ExprKind::Arith(operator, a.into(), b.into()), Ty::Int, span))
}

impl Checker<'_> {
    pub(super) fn unary(
        &mut self,
        operator: Unary,
        operand: &ast::Expr,
        span: Span,
    ) -> Check<Expr> {
        let operand = self.expr(operand)?;
        if operator == Unary::Not {
            let operand = self.convert(operand, &Ty::Bool)?;
            return Ok(node(ExprKind::Not(operand.into()), Ty::Bool, span));
        }
        let from = integer(if operator == Unary::Negate { 0 } else { -1 }, span);
        arithmetic(Arith::Sub, from, self.number(operand)?, span)
    }

    pub(super) fn binary(
        &mut self,
        operator: Binary,
        a: &ast::Expr,
        b: &ast::Expr,
        span: Span,
    ) -> Check<Expr> {
        let (a, b) = (self.expr(a)?, self.expr(b)?);
        self.combine(operator, a, b, span)
    }

    fn combine(&self, operator: Binary, mut a: Expr, mut b: Expr, span: Span) -> Check<Expr> {
        let both = |a, b, ty| -> Check<_> {
            Ok((Box::new(self.convert(a, &ty)?), Box::new(self.convert(b, &ty)?)))
        };
        let kind = match operator {
            Binary::Arith(operator) => return self.arith(operator, a, b, span),
            Binary::Compare(operator) => self.compare(operator, a, b, span)?,
            Binary::And => both(a, b, Ty::Bool).map(|(a, b)| ExprKind::And(a, b))?,
            Binary::Or => both(a, b, Ty::Bool).map(|(a, b)| ExprKind::Or(a, b))?,
            Binary::In => {
                self.unify_element(&mut a, &mut b)?;
                ExprKind::In(a.into(), b.into())
            }
            Binary::Range { inclusive } => {
                let (from, to) = both(a, b, Ty::Int)?;
                let range = ExprKind::Range { from, to, inclusive };
                return Ok(node(range, Ty::Seq(Ty::Int.into()), span));
            }
        };
        Ok(node(kind, Ty::Bool, span))
    }

    fn arith(&self, operator: Arith, a: Expr, b: Expr, span: Span) -> Check<Expr> {
        let join = match (operator, &a.ty, &b.ty) {
            (_, Ty::Ptr(_), _) if self.is_java() => return Err(self.mismatch(&a, &Ty::Int)),
            (Arith::Add | Arith::Sub, Ty::Ptr(_), Ty::Int | Ty::Ptr(_))
            | (Arith::Add, Ty::Int, Ty::Ptr(_)) => {
                let help = "write `&p[i]` for the address of an element";
                return refuse(span, "pointer arithmetic is not supported", help);
            }
            (Arith::Sub, Ty::Seq(_), _) => {
                let help = "make a set with `set(s)`, or filter: `[x for x in s if x != y]`";
                return refuse(span, "sequences cannot be subtracted", help);
            }
            (Arith::Add, Ty::Seq(_) | Ty::Set(_), _) => ExprKind::Join,
            (Arith::Sub, Ty::Set(_), _) => ExprKind::Subtract,
            (Arith::Add, _, Ty::Seq(_) | Ty::Set(_)) => return Err(self.mismatch(&a, &b.ty)),
            (Arith::BitAnd | Arith::BitOr, Ty::Bool, Ty::Bool) => {
                return refuse(span, "`&` and `|` take integers", "conditions take `&&` and `||`");
            }
            (Arith::BitAnd | Arith::BitOr, Ty::Set(_), _) => {
                let help = "`a + b` unites sets, and `a - (a - b)` is what they share";
                return refuse(span, "`&` and `|` take integers", help);
            }
            _ => return arithmetic(operator, self.number(a)?, self.number(b)?, span),
        };
        let mut sides = [a, b];
        let ty = self.unify(&mut sides)?;
        let [a, b] = sides.map(Box::new);
        Ok(node(join(a, b), ty, span))
    }

    fn compare(&self, operator: Compare, a: Expr, b: Expr, span: Span) -> Check<ExprKind> {
        let ordering = !matches!(operator, Compare::Eq | Compare::Ne);
        let null = matches!(a.kind, ExprKind::Null) || matches!(b.kind, ExprKind::Null);
        match (&a.ty, &b.ty) {
            (Ty::Ptr(_), Ty::Ptr(_)) if ordering && self.is_java() => {
                return refuse(span, "references have no order", "read boxes with `as int`");
            }
            (Ty::Ptr(_), Ty::Ptr(_)) if ordering => {
                let help = "addresses differ from run to run; compare indexes, and use `&p[i]`";
                return refuse(span, "pointers have no order", help);
            }
            (Ty::Ptr(_), Ty::Int) if ordering => return Err(self.mismatch(&a, &Ty::Int)),
            (&Ty::Ptr(first), &Ty::Ptr(second)) if !null => {
                if self.comparable(first, second) {
                    return Ok(ExprKind::Compare(operator, a.into(), b.into()));
                }
                let (first, second) = (self.show(&a.ty), self.show(&b.ty));
                let help = match self.is_java() {
                    true => "no object is of both classes",
                    false => "take a member's address, or use `container_of` or `as`",
                };
                return refuse(span, format!("cannot compare `{first}` with `{second}`"), help);
            }
            (Ty::Bool, Ty::Int) if ordering && matches!(a.kind, ExprKind::Compare(..)) => {
                return refuse(span, "comparisons do not chain", "write `a < b && b < c`");
            }
            (Ty::Bool, Ty::Int) | (Ty::Int, Ty::Bool) => {
                let help = "make the integer a condition with `!= 0`, or convert with `as int`";
                return refuse(span, "cannot compare `int` with `bool`", help);
            }
            _ => {}
        }
        let mut sides = [a, b];
        let ty = self.unify(&mut sides)?;
        if ordering && !is_ordered(&ty) {
            let help = match ty {
                Ty::Set(_) => "`a - b == {}` says that `a` is a subset of `b`",
                _ => "only integers, and sequences of them, have one",
            };
            return refuse(span, format!("`{}` has no order", self.show(&ty)), help);
        }
        let [a, b] = sides.map(Box::new);
        Ok(ExprKind::Compare(operator, a, b))
    }

    /// An integer to do arithmetic on.
    pub(super) fn number(&self, expr: Expr) -> Check<Expr> {
        self.no_float(&expr)?;
        self.convert(expr, &Ty::Int)
    }

    pub(super) fn no_float(&self, expr: &Expr) -> Check<()> {
        match &expr.kind {
            ExprKind::Read(place) if place.scalar.is_some_and(|s| s.repr == Repr::Float) => refuse(
                expr.span,
                "a float can only be compared",
                "do the arithmetic in a C function, and declare that `pure`",
            ),
            _ => Ok(()),
        }
    }
}
