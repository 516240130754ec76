//! Checks expressions: variables, literals and conditionals. Properties and operators have their own files.

use std::rc::Rc;

use heapwright_shape::Span;

use super::unknown;
use crate::expr::{Body, Expr, Node};
use crate::model::{ClassId, Model};
use crate::syntax::{Binder, Form, Term, Word};
use crate::types::{Kind, Type};
use crate::value::{Name, Value};
use crate::{Checked, error};

/// What the names in a script stand for.
pub trait Globals {
    fn variable(&self, name: &str) -> Option<(Value, Type)>;
    fn object(&self, name: &str) -> Option<(Value, Type)>;
}

pub struct Checker<'a> {
    pub(super) model: &'a Model,
    pub(super) globals: Option<&'a dyn Globals>,
    pub(super) scope: Vec<(Name, Type)>,
    /// The variables whose properties need no source, innermost last.
    pub(super) implicit: Vec<usize>,
    most: usize,
}

impl<'a> Checker<'a> {
    pub fn new(model: &'a Model, globals: Option<&'a dyn Globals>) -> Self {
        Checker { model, globals, scope: Vec::new(), implicit: Vec::new(), most: 0 }
    }

    /// The first parameter is implicit.
    pub(super) fn over(model: &'a Model, params: Vec<(Name, Type)>) -> Self {
        Checker {
            most: params.len(),
            scope: params,
            implicit: vec![0],
            ..Checker::new(model, None)
        }
    }

    pub(super) fn within(model: &'a Model, class: ClassId, params: &[(Name, Type)]) -> Self {
        Checker::over(model, [&[("self".into(), Type::Class(class))], params].concat())
    }

    pub fn body(mut self, term: &Term, wanted: Option<&Type>) -> Checked<Body> {
        let expr = match wanted {
            Some(wanted) => self.expect(term, wanted)?,
            None => self.check(term)?,
        };
        Ok(self.finish(expr))
    }

    pub(super) fn finish(self, expr: Rc<Expr>) -> Body {
        Body { expr, variables: self.most }
    }

    pub(super) fn bind(&mut self, name: Name, ty: Type) -> usize {
        self.scope.push((name, ty));
        self.most = self.most.max(self.scope.len());
        self.scope.len() - 1
    }

    pub(super) fn variable(&self, slot: usize, span: Span) -> Rc<Expr> {
        Expr::new(Node::Variable(slot), self.scope[slot].1.clone(), span)
    }

    pub(super) fn fit(&self, ty: &Type, wanted: &Type, span: Span) -> Checked<()> {
        if self.model.conforms(ty, wanted) {
            return Ok(());
        }
        let [ty, wanted] = [ty, wanted].map(|ty| self.model.spell_type(ty));
        error(span, format!("expected `{wanted}`, and this is `{ty}`"))
    }

    pub(super) fn expect(&mut self, term: &Term, wanted: &Type) -> Checked<Rc<Expr>> {
        let expr = self.check(term)?;
        self.fit(&expr.ty, wanted, term.span).map(|()| expr)
    }

    /// A variable's first value, and its type.
    pub(super) fn initial(&mut self, (_, ty): &Binder, term: &Term) -> Checked<(Rc<Expr>, Type)> {
        let value = self.check(term)?;
        let ty = ty.as_ref().map_or_else(|| Ok(value.ty.clone()), |ty| self.model.resolve(ty))?;
        self.fit(&value.ty, &ty, term.span).map(|()| (value, ty))
    }

    pub(super) fn check_all(&mut self, terms: &[Term]) -> Checked<Vec<Rc<Expr>>> {
        terms.iter().map(|term| self.check(term)).collect()
    }

    pub(super) fn check(&mut self, term: &Term) -> Checked<Rc<Expr>> {
        let (node, ty) = match &term.form {
            Form::Property(property) => return self.property(property, term.span),
            Form::Operator(name, args) => {
                let args = self.check_all(args)?;
                return self.operator(name, args, term.span);
            }
            Form::Constant(value) => (
                Node::Constant(value.clone()),
                self.model.type_of(value, &crate::Diagram::default()),
            ),
            Form::Literal(ty, name) => self.literal(ty.as_ref(), name)?,
            Form::Object(name) => match self.globals.and_then(|globals| globals.object(&name.text))
            {
                Some((value, ty)) => (Node::Constant(value), ty),
                None => return error(name.span, format!("there is no object `{}`", name.text)),
            },
            Form::Collection(kind, items) => self.collection(*kind, items, term.span)?,
            Form::Empty(ty) => match self.model.resolve(ty)? {
                ty @ Type::Collection(kind, _) if kind != Kind::Collection => {
                    (Node::Collection(kind, Vec::new()), ty)
                }
                _ => {
                    return error(
                        term.span,
                        "only a set, a bag, a sequence or an ordered set can be empty",
                    );
                }
            },
            Form::Undefined(ty) => (Node::Constant(Value::Undefined), self.model.resolve(ty)?),
            Form::Tuple(parts) => self.tuple(parts)?,
            Form::If(parts) => self.conditional(parts)?,
            Form::Let(binder, value, body) => {
                let (value, ty) = self.initial(binder, value)?;
                let slot = self.bind(binder.0.text.clone(), ty);
                let body = self.check(body)?;
                self.scope.pop();
                let ty = body.ty.clone();
                (Node::Let(slot, value, body), ty)
            }
        };
        Ok(Expr::new(node, ty, term.span))
    }

    fn literal(&self, ty: Option<&Word>, name: &Word) -> Checked<(Node, Type)> {
        let enums = || {
            let all = self.model.enums.iter().zip(0..);
            all.filter(|(own, _)| ty.is_none_or(|ty| ty.text == own.name))
        };
        for (own, id) in enums() {
            if let Some(at) = own.literals.iter().position(|literal| *literal == name.text) {
                return Ok((Node::Constant(Value::Enum(id, at as u32)), Type::Enum(id)));
            }
        }
        if let Some(ty) = ty.filter(|_| enums().next().is_none()) {
            let known = self.model.enums.iter().map(|own| &own.name);
            return unknown(format!("there is no enumeration `{}`", ty.text), ty, known);
        }
        let known = enums().flat_map(|(own, _)| &own.literals);
        unknown(format!("there is no literal `{}`", name.text), name, known)
    }

    fn collection(
        &mut self,
        kind: Kind,
        items: &[(Term, Option<Term>)],
        span: Span,
    ) -> Checked<(Node, Type)> {
        let mut checked = Vec::new();
        for (first, last) in items {
            checked.push(match last {
                Some(last) => {
                    (self.expect(first, &Type::Integer)?, Some(self.expect(last, &Type::Integer)?))
                }
                None => (self.check(first)?, None),
            });
        }
        let ty = |(first, last): &(Rc<Expr>, Option<_>)| {
            if last.is_some() { Type::Integer } else { first.ty.clone() }
        };
        match self.model.join_all(&Vec::from_iter(checked.iter().map(ty))) {
            Some(element) => Ok((Node::Collection(kind, checked), Type::many(kind, element))),
            None => error(span, "these elements have no common type"),
        }
    }

    fn tuple(&mut self, parts: &[(Binder, Term)]) -> Checked<(Node, Type)> {
        let (mut values, mut types) = (Vec::new(), Vec::new());
        for (binder @ (name, _), term) in parts {
            if crate::types::part(&types, &name.text).is_some() {
                return super::twice(name);
            }
            let (value, ty) = self.initial(binder, term)?;
            values.push((name.text.clone(), value));
            types.push((name.text.clone(), ty));
        }
        Ok((Node::Tuple(values), Type::Tuple(types.into())))
    }

    fn conditional(&mut self, [test, then, otherwise]: &[Term; 3]) -> Checked<(Node, Type)> {
        let parts = [self.expect(test, &Type::Boolean)?, self.check(then)?, self.check(otherwise)?];
        match self.model.join(&parts[1].ty, &parts[2].ty) {
            Some(ty) => Ok((Node::If(parts), ty)),
            None => error(otherwise.span, "the two branches have no common type"),
        }
    }
}
