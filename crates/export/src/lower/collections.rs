//! Expressions on sequences and sets, both of which become lists.

use heapwright_shape::ir::{Arith, Builtin, Compare, Expr, ExprKind, Ty};

use super::path::{Lowered, Path};
use crate::term::{Function, Op, Term, element};

pub const RECORDS: &str = "a collection of records";

pub fn holds_records(ty: &Ty) -> bool {
    element(ty)
        .is_some_and(|inner| matches!(inner, Ty::Record(_) | Ty::Unit) || holds_records(inner))
}

fn holds_sets(ty: &Ty) -> bool {
    element(ty).is_some_and(|inner| matches!(inner, Ty::Set(_)) || holds_sets(inner))
}

impl Path<'_> {
    pub fn collection(&mut self, expr: &Expr, name: &str) -> Lowered<Term> {
        let ty = &expr.ty;
        match &expr.kind {
            ExprKind::In(item, among) => return self.membership(item, among),
            ExprKind::Range { .. } | ExprKind::Comprehension { .. } => {
                return self.comprehension(expr, name);
            }
            _ => {}
        }
        let args =
            expr.operands().into_iter().map(|arg| self.expr(arg)).collect::<Lowered<Vec<_>>>()?;
        let is_set = matches!(ty, Ty::Set(_));
        Ok(match (&expr.kind, &args[..]) {
            _ if holds_records(ty) => self.unsayable(RECORDS, ty),
            (ExprKind::Join(..), _) if is_set => self.apply(Function::Union, &args, ty),
            (ExprKind::Join(..), _) => self.apply(Function::Append, &args, ty),
            (ExprKind::Subtract(..), _) => self.apply(Function::Minus, &args, ty),
            (ExprKind::Index(..), [list, index]) => self.index(list, index.clone())?,
            (ExprKind::Slice(..), [list, from, to]) => self.slice(list, from, to)?,
            (ExprKind::Builtin(builtin, _), [arg]) => self.builtin(*builtin, arg, ty)?,
            _ if is_set && args.len() > 1 => {
                self.apply(Function::SetOf, &[Term::new(Op::List, args, ty.clone())], ty)
            }
            _ => Term::new(Op::List, args, ty.clone()),
        })
    }

    /// Equal sets may be different lists, and equal boxes different objects, so lists of them
    /// cannot be compared.
    pub fn incomparable(&self, collection: &Ty, result: &Ty) -> Option<Term> {
        let innermost = std::iter::successors(Some(collection), |&ty| element(ty)).last();
        if innermost.is_some_and(|ty| self.may_be_box(ty)) {
            return Some(self.unsayable("a comparison of boxes inside a collection", result));
        }
        holds_sets(collection)
            .then(|| self.unsayable("a comparison of sets inside a collection", result))
    }

    pub fn apply(&self, function: Function, args: &[Term], ty: &Ty) -> Term {
        use Function::*;
        let list = &args[args.len() - 1];
        let refused = match function {
            Mem | SetOf | Union | Minus | SameSet => self.incomparable(&list.ty, ty),
            Least | Greatest | Sort if element(&list.ty) != Some(&Ty::Int) => {
                Some(self.unsayable("the dictionary order of sequences", ty))
            }
            Sum if self.may_be_infinite(list) => {
                Some(self.unsayable("a sum of what may be `inf`", ty))
            }
            _ => None,
        };
        refused.unwrap_or_else(|| Term::apply(function, args, ty.clone()))
    }

    pub fn index(&mut self, list: &Term, index: Term) -> Lowered<Term> {
        self.require(Term::int(0).compare(Compare::Le, index.clone()))?;
        self.require(index.clone().compare(Compare::Lt, list.length()))?;
        Ok(list.nth(index))
    }

    pub fn slice(&mut self, list: &Term, from: &Term, to: &Term) -> Lowered<Term> {
        for (low, high) in [(&Term::int(0), from), (from, to), (to, &list.length())] {
            self.require(low.clone().compare(Compare::Le, high.clone()))?;
        }
        let front = self.apply(Function::Take, &[to.clone(), list.clone()], &list.ty);
        Ok(match from.number() {
            Some(0) => front,
            _ => self.apply(Function::Drop, &[from.clone(), front], &list.ty),
        })
    }

    fn builtin(&mut self, builtin: Builtin, arg: &Term, ty: &Ty) -> Lowered<Term> {
        let args = std::slice::from_ref(arg);
        let function = match builtin {
            Builtin::Len => Function::Length,
            Builtin::Abs => Function::Abs,
            Builtin::Min => Function::Least,
            Builtin::Max => Function::Greatest,
            Builtin::Sum => Function::Sum,
            Builtin::Sort => Function::Sort,
            Builtin::Reverse => Function::Reverse,
            Builtin::Set => Function::SetOf,
            Builtin::Flatten if matches!(ty, Ty::Set(_)) => {
                return Ok(self.apply(
                    Function::SetOf,
                    &[self.apply(Function::Flatten, args, ty)],
                    ty,
                ));
            }
            Builtin::Flatten => {
                return Ok(self.apply(Function::Flatten, &[self.in_order(arg)], ty));
            }
        };
        if matches!(builtin, Builtin::Min | Builtin::Max) {
            self.require(Term::int(0).compare(Compare::Lt, arg.length()))?;
        }
        Ok(self.apply(function, args, ty))
    }

    /// A collection as the sequence that a walk over it meets.
    pub fn in_order(&self, collection: &Term) -> Term {
        let Ty::Set(element) = &collection.ty else { return collection.clone() };
        let ty = Ty::Seq(element.clone());
        match **element {
            Ty::Int => self.apply(Function::Sort, std::slice::from_ref(collection), &ty),
            _ => self.unsayable("the order of a set that does not hold integers", &ty),
        }
    }

    /// The first integer of a range, and the one after its last.
    pub fn bounds(&mut self, from: &Expr, to: &Expr, inclusive: bool) -> Lowered<(Term, Term)> {
        Ok((self.expr(from)?, self.expr(to)?.arith(Arith::Add, Term::int(inclusive.into()))))
    }

    fn membership(&mut self, item: &Expr, among: &Expr) -> Lowered<Term> {
        let item = self.expr(item)?;
        match &among.kind {
            ExprKind::Range { from, to, inclusive } => {
                let below = if *inclusive { Compare::Le } else { Compare::Lt };
                let above = self.expr(from)?.compare(Compare::Le, item.clone());
                Ok(above.and(item.compare(below, self.expr(to)?)))
            }
            ExprKind::Collection(choices) => {
                choices.iter().try_fold(Term::truth(false), |any, choice| {
                    let choice = self.expr(choice)?;
                    Ok(any.or(self.equal(item.clone(), choice)))
                })
            }
            _ => {
                let among = self.expr(among)?;
                Ok(self.apply(Function::Mem, &[item, among], &Ty::Bool))
            }
        }
    }
}
