//! Checks the iterators. One over several variables becomes several over one.

use std::rc::Rc;

use heapwright_shape::Span;

use super::Checker;
use crate::expr::{Body, Expr, Iterator, Many, Node, Number, Operator, Query};
use crate::model::ClassId;
use crate::syntax::{Binder, Term, Word};
use crate::types::{Kind, Type};
use crate::value::{Name, Value};
use crate::{Checked, error};

fn parts(range: &Expr) -> Checked<(Kind, Type)> {
    match &range.ty {
        Type::Collection(kind, element) => Ok((*kind, Type::clone(element))),
        Type::Void => Ok((Kind::Bag, Type::Void)),
        _ => error(range.span, "this is not a collection, so nothing can iterate over it"),
    }
}

impl Checker<'_> {
    /// An invariant's body. The first `given` names are its parameters, and the rest range over the class.
    pub(super) fn quantified(
        mut self,
        class: ClassId,
        names: &[Name],
        (kind, given): (Iterator, usize),
        term: &Term,
    ) -> Checked<Body> {
        for name in names {
            let slot = self.bind(name.clone(), Type::Class(class));
            self.implicit = vec![slot];
        }
        let mut expr = self.expect(term, &Type::Boolean)?;
        for slot in (given..names.len()).rev() {
            expr =
                self.iteration(kind, self.all_instances(class, term.span), slot, expr, term.span)?;
        }
        Ok(self.finish(expr))
    }

    fn bind_elements(&mut self, range: &Expr, binders: &[Binder]) -> Checked<Vec<usize>> {
        let element = parts(range)?.1;
        let bind = |(name, ty): &Binder| {
            let ty =
                ty.as_ref().map_or_else(|| Ok(element.clone()), |ty| self.model.resolve(ty))?;
            self.fit(&element, &ty, name.span)?;
            Ok(self.bind(name.text.clone(), ty))
        };
        binders.iter().map(bind).collect()
    }

    pub(super) fn query(
        &mut self,
        range: Rc<Expr>,
        name: &Word,
        binders: &[Binder],
        body: &Term,
        span: Span,
    ) -> Checked<Rc<Expr>> {
        let (outer, implicit) = (self.scope.len(), self.implicit.len());
        let mut slots = self.bind_elements(&range, binders)?;
        if binders.is_empty() {
            slots.push(self.bind("".into(), parts(&range)?.1));
            self.implicit.push(outer);
        }
        let body = self.check(body)?;
        self.scope.truncate(outer);
        self.implicit.truncate(implicit);
        let kind = match &*name.text {
            "one" => return self.one(&range, &slots, body, span),
            "forAll" => Iterator::ForAll,
            "exists" => Iterator::Exists,
            _ if slots.len() > 1 => {
                return error(name.span, format!("`{}` takes one variable", name.text));
            }
            "select" => Iterator::Select,
            "reject" => Iterator::Reject,
            "collect" => Iterator::Collect,
            "collectNested" => Iterator::CollectNested,
            "any" => Iterator::Any,
            "isUnique" => Iterator::IsUnique,
            "sortedBy" => Iterator::SortedBy,
            _ => Iterator::Closure,
        };
        slots
            .iter()
            .rev()
            .try_fold(body, |body, &slot| self.iteration(kind, range.clone(), slot, body, span))
    }

    /// It counts what is selected.
    fn one(
        &self,
        range: &Rc<Expr>,
        slots: &[usize],
        body: Rc<Expr>,
        span: Span,
    ) -> Checked<Rc<Expr>> {
        let apply = |operator, args, ty| Expr::new(Node::Apply(operator, args), ty, span);
        let mut found = body;
        for (depth, &slot) in slots.iter().rev().enumerate() {
            let kind = if depth == 0 { Iterator::Select } else { Iterator::Collect };
            found = self.iteration(kind, range.clone(), slot, found, span)?;
        }
        let count = apply(Operator::Many(Many::Size), vec![found], Type::Integer);
        let one = Expr::new(Node::Constant(Value::Int(1)), Type::Integer, span);
        // Unlike `=`, these two keep the undefined value of an undefined range.
        let gap =
            apply(Operator::Number(Number::Subtract), vec![count, one.clone()], Type::Integer);
        let gap = apply(Operator::Number(Number::Abs), vec![gap], Type::Integer);
        Ok(apply(Operator::Compare(std::cmp::Ordering::Less, false), vec![gap, one], Type::Boolean))
    }

    pub(super) fn iteration(
        &self,
        kind: Iterator,
        range: Rc<Expr>,
        variable: usize,
        body: Rc<Expr>,
        span: Span,
    ) -> Checked<Rc<Expr>> {
        let (own, element) = parts(&range)?;
        let flat = body.ty.collection().map_or(&body.ty, |(_, element)| element);
        let ty = match kind {
            Iterator::Collect => Type::many(Kind::of(own.is_ordered(), false), flat.clone()),
            Iterator::CollectNested => {
                Type::many(Kind::of(own.is_ordered(), false), body.ty.clone())
            }
            Iterator::IsUnique => Type::Boolean,
            Iterator::SortedBy if body.ty.is_number() || body.ty == Type::String => {
                Type::many(Kind::of(true, own.is_unique()), element)
            }
            Iterator::SortedBy => {
                return error(body.span, "only a number or a string can be a key to sort by");
            }
            Iterator::Closure => {
                if !self.model.conforms(&body.ty, &element) {
                    self.fit(flat, &element, body.span)?;
                }
                Type::many(Kind::of(own.is_ordered(), true), element)
            }
            _ => {
                self.fit(&body.ty, &Type::Boolean, body.span)?;
                match kind {
                    Iterator::Any => element,
                    Iterator::Select | Iterator::Reject => range.ty.clone(),
                    _ => Type::Boolean,
                }
            }
        };
        let key = super::key::find(kind, variable, &body).filter(|_| range.free == 0);
        Ok(Expr::new(Node::Query(Query { kind, range, variable, body, key }), ty, span))
    }

    pub(super) fn iterate(
        &mut self,
        range: Rc<Expr>,
        binders: &[Binder],
        (total, start): (&Binder, &Term),
        body: &Term,
        span: Span,
    ) -> Checked<Rc<Expr>> {
        if let Some((name, _)) = binders.iter().find(|(name, _)| name.text == total.0.text) {
            return super::twice(name);
        }
        let (start, ty) = self.initial(total, start)?;
        let total = self.bind(total.0.text.clone(), ty.clone());
        let variables = self.bind_elements(&range, binders)?;
        let body = self.expect(body, &ty)?;
        self.scope.truncate(total);
        Ok(Expr::new(Node::Iterate { range, variables, total, start, body }, ty, span))
    }
}
