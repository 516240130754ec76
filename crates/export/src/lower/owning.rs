//! Addresses, and the claims that `own` and `string` make.

use heapwright_heap::{Kind, Types};
use heapwright_shape::ir::{Compare, Expr, Place, Step, Ty};

use super::lessons::Lesson;
use super::path::{Lowered, Owned, Path, Stop};
use crate::layout::{Shape, layout, scalar};
use crate::logic::Conjunct;
use crate::term::{Function, Member, Op, Term};

impl<'a> Path<'a> {
    pub fn types(&self) -> &'a Types {
        &self.pass.spec.schema.types
    }

    pub fn address(&mut self, place: &Place) -> Lowered<Term> {
        self.follow(&place.base, &place.path)
    }

    pub fn follow(&mut self, base: &Expr, steps: &[Step]) -> Lowered<Term> {
        let mut at = self.expr(base)?;
        if let Some(class) = base.ty.target().filter(|_| self.is_java() && !steps.is_empty()) {
            self.require_class(&at, class)?;
        }
        for step in steps {
            at = match step {
                &Step::Field { record, index } => {
                    let field = &self.types().fields(record)[index];
                    at.member(&Member { record, name: field.name.clone(), ty: field.ty })
                }
                &Step::View { record, index } => {
                    let view = &self.types().views(record)[index];
                    if !self.is_smtlib() {
                        return Ok(self.unsayable(
                            format!("the view `{}`", view.name),
                            &Ty::Ptr(view.scalar.ty),
                        ));
                    }
                    at.member(&Member { record, name: view.name.clone(), ty: view.scalar.ty })
                }
                Step::Element { index, length, .. } => {
                    let index = self.expr(index)?;
                    if let Some(length) = length {
                        self.require(Term::int(0).compare(Compare::Le, index.clone()))?;
                        self.require(
                            index.clone().compare(Compare::Lt, Term::int((*length).into())),
                        )?;
                    }
                    self.element(at, index)
                }
            };
        }
        Ok(at)
    }

    pub fn element(&self, first: Term, index: Term) -> Term {
        let ty = match first.ty {
            Ty::Ptr(target) => match self.types()[target].kind {
                Kind::Array { element, .. } => Ty::Ptr(element),
                _ => first.ty.clone(),
            },
            _ => first.ty.clone(),
        };
        Term::new(Op::Element, [first, index], ty)
    }

    pub fn container(&mut self, pointer: &Expr, path: &str, ty: &Ty) -> Lowered<Term> {
        let pointer = self.expr(pointer)?;
        let Ty::Ptr(mut record) = *ty else { return Ok(pointer) };
        let mut members = Vec::new();
        for name in path.split('.') {
            let Some(field) = self.types().fields(record).iter().find(|field| field.name == name)
            else {
                return Ok(self.unsayable("`container_of` an element of an array", ty));
            };
            members.push(Member { record, name: name.into(), ty: field.ty });
            record = field.ty;
        }
        Ok(members.iter().rev().fold(pointer, Term::container))
    }

    pub fn own(&mut self, place: &Place) -> Lowered<()> {
        let pointer = self.address(place)?;
        self.settle(&pointer)?;
        let mut whole = place.ty;
        if self.types().class(whole).is_some() {
            if let Some(element) = self.types().element(whole) {
                return self.own_java_array(pointer, whole, element);
            }
            whole = self.class_to_own(&pointer, whole)?;
        }
        let shapes = layout(self.types(), whole, self.pass.options.target);
        let shapes = shapes.map_err(|what| Stop::Refused(self.refusal(what)))?;
        self.pass.learn(Lesson::Cell(whole));
        let (mut contents, mut arrays) = (Vec::new(), Vec::new());
        for Shape { path, ty, length } in shapes {
            let address = path.iter().fold(pointer.clone(), Term::member);
            let noun = path.last().map_or("value", |member| &member.name);
            let qualified = format!("{}_{noun}", noun_of(&pointer));
            let Some(held) =
                scalar(self.types(), ty).filter(|_| length.is_none() || self.is_smtlib())
            else {
                arrays.extend(length.map(|length| (address, length, ty)));
                continue;
            };
            let Some(length) = length else {
                let value = self.variable(&[noun, &qualified], &held);
                contents.push((address.clone(), value.clone()));
                self.owned.push(Owned { address, value, from: None });
                continue;
            };
            let items = Vec::from_iter(
                (0..length).map(|at| self.variable(&[&format!("{noun}{at}")], &held)),
            );
            contents.extend(items.iter().map(|item| (address.clone(), item.clone())));
            let value = Term::new(Op::List, items, Ty::Seq(held.into()));
            self.owned.push(Owned { address, value, from: Some(Term::int(0)) });
        }
        self.conjuncts.push(Conjunct::Object { pointer: pointer.clone(), contents });
        for (first, length, ty) in arrays {
            self.own_array(first, Term::int(0), Term::int(length.into()), ty)?;
        }
        self.facts.push(pointer.is_null().negated());
        Ok(())
    }

    pub fn own_string(&mut self, pointer: &Expr, name: &str) -> Lowered<Term> {
        if self.is_smtlib() {
            return self.refuse("a string");
        }
        let pointer = self.expr(pointer)?;
        self.settle(&pointer)?;
        let ty = Ty::Seq(Ty::Int.into());
        let noun = if name.is_empty() { noun_of(&pointer) } else { name };
        let chars = self.variable(&[&format!("{noun}_chars")], &ty);
        self.conjuncts.push(Conjunct::Text { pointer, chars: chars.clone() });
        Ok(Term::apply(Function::Bytes, &[chars], ty))
    }
}

/// An array and its first element are one place.
pub fn array_start(address: Term) -> Term {
    match (&address.op, &address.args[..]) {
        (Op::Element, [array, index]) if index.number() == Some(0) => array.clone(),
        _ => address,
    }
}

/// A word for what a term stands for, to name variables after.
pub fn noun_of(term: &Term) -> &str {
    match &term.op {
        Op::Var(name) | Op::Member(Member { name, .. }) => name,
        _ => term.args.last().map_or("the", noun_of),
    }
}
