//! Java's references: classes, boxes, strings and the lengths of arrays.
//!
//! For VeriFast a cast leaves a term as it is, and the printer converts it where it is used. In
//! SL-COMP each class has its own sort, and a box is a number: 0 is null, so the rest move up by one.

use std::cmp::Reverse;

use heapwright_heap::{BoxKind, TypeId};
use heapwright_shape::ir::{Arith, Compare, Expr, Reference, Ty};

use super::path::{Lowered, Path};
use crate::term::{Function, Op, Term};

impl Path<'_> {
    pub fn is_java(&self) -> bool {
        self.types().is_java()
    }

    pub fn reference(&mut self, operator: Reference, of: &Expr, ty: &Ty) -> Lowered<Term> {
        let (value, declared) = (self.expr(of)?, of.ty.target());
        Ok(match operator {
            Reference::Is(class) => self.is(value, class),
            Reference::Box(kind) => self.boxed(kind, value, ty)?,
            Reference::Unbox => {
                let kind = declared.and_then(|declared| self.types().boxes(declared));
                let kind = kind.unwrap_or(BoxKind::Integer);
                self.require(self.is_box(&value, kind))?;
                self.unboxed(kind, value)
            }
            _ if self.is_smtlib() && operator == Reference::Length => {
                self.unsayable("an array", ty)
            }
            _ if self.is_smtlib() => self.unsayable("a string", ty),
            Reference::Length => {
                self.require(value.is_null().negated())?;
                array_length(value)
            }
            Reference::Chars => {
                self.require(self.is_box(&value, BoxKind::String))?;
                units(value)
            }
            Reference::Text => Term::new(Op::Boxed(BoxKind::String), [value], ty.clone()),
        })
    }

    fn is(&self, value: Term, class: TypeId) -> Term {
        let (types, is_there) = (self.types(), value.is_null().negated());
        match self.classes.iter().find(|(owned, _)| *owned == value) {
            Some(&(_, exact)) => Term::truth(types.extends(exact, class)),
            _ if value.ty.target().is_some_and(|of| types.extends(of, class)) => is_there,
            _ if self.is_smtlib() => self.unsayable("a test of a class", &Ty::Bool),
            _ => is_there.and(Term::new(Op::Is(class), [value], Ty::Bool)),
        }
    }

    fn is_box(&self, value: &Term, kind: BoxKind) -> Term {
        match self.types().box_class(kind).filter(|_| !self.is_smtlib()) {
            Some(class) => self.is(value.clone(), class),
            None => value.is_null().negated(),
        }
    }

    fn boxed(&mut self, kind: BoxKind, value: Term, ty: &Ty) -> Lowered<Term> {
        let number = match value.ty {
            Ty::Bool => value.choose(Term::int(1), Term::int(0)),
            _ => value,
        };
        let range = self.types().box_range(kind);
        self.require(Term::int(*range.start()).compare(Compare::Le, number.clone()))?;
        self.require(number.clone().compare(Compare::Le, Term::int(*range.end())))?;
        if !self.is_smtlib() {
            return Ok(Term::new(Op::Boxed(kind), [number], ty.clone()));
        }
        let is_negative = number.clone().compare(Compare::Lt, Term::int(0));
        let moved = is_negative.choose(number.clone(), number.arith(Arith::Add, Term::int(1)));
        Ok(Term::new(Op::Cast, [moved], ty.clone()))
    }

    fn unboxed(&self, kind: BoxKind, value: Term) -> Term {
        match (kind, &value.op) {
            (BoxKind::String | BoxKind::Float | BoxKind::Double, _) => {
                self.unsayable(format!("the number of a `{}`", kind.name()), &Ty::Int)
            }
            (_, Op::Boxed(_)) => value.args[0].clone(),
            _ if self.is_smtlib() => {
                let word = Term::new(Op::Cast, [value], Ty::Int);
                let is_negative = word.clone().compare(Compare::Lt, Term::int(0));
                is_negative.choose(word.clone(), word.arith(Arith::Sub, Term::int(1)))
            }
            (BoxKind::Boolean, _) => {
                Term::new(Op::Unboxed(kind), [value], Ty::Bool).choose(Term::int(1), Term::int(0))
            }
            _ => Term::new(Op::Unboxed(kind), [value], Ty::Int),
        }
    }

    /// Whether VeriFast would compare addresses where the shape file compares what boxes hold.
    pub fn may_be_box(&self, ty: &Ty) -> bool {
        let is_box = |class| self.types().boxes(class).is_some();
        !self.is_smtlib() && ty.target().is_some_and(is_box)
    }

    /// Two references that may be boxes, neither of them a bare null.
    pub fn same_box(&self, a: Term, b: Term) -> Term {
        let types = self.types();
        let kind = |term: &Term| match term.op {
            Op::Boxed(kind) => Some((true, kind)),
            _ => term.ty.target().and_then(|of| Some((types.is_value(of), types.boxes(of)?))),
        };
        let kind = kind(&a).max(kind(&b)).map_or(BoxKind::Integer, |(_, kind)| kind);
        let [(a_is, a_holds), (b_is, b_holds)] = [&a, &b].map(|side| match (&side.op, kind) {
            (&Op::Boxed(own), _) => (Term::truth(own == kind), side.args[0].clone()),
            (_, BoxKind::String) => (self.is_box(side, kind), units(side.clone())),
            _ => (self.is_box(side, kind), self.unboxed(kind, side.clone())),
        });
        let is_new = [&a, &b].iter().any(|side| matches!(side.op, Op::Boxed(_)));
        let identical = if is_new { Term::truth(false) } else { a.compare(Compare::Eq, b) };
        identical.or(a_is.and(b_is).and(a_holds.compare(Compare::Eq, b_holds)))
    }

    /// The class whose fields `own` claims, among those that are named. It is a branch for each.
    pub fn class_to_own(&mut self, object: &Term, declared: TypeId) -> Lowered<TypeId> {
        let types = self.types();
        let mut classes = types.choices(declared);
        if self.is_smtlib() && classes != [declared] {
            return self
                .refuse(format!("a `{}`, which may be of a subclass", types[declared].name));
        }
        classes.sort_by_key(|&ty| Reverse(types.class(ty).map(|class| class.supertypes.len())));
        let is = |class| Term::new(Op::Is(class), [object.clone()], Ty::Bool);
        let is_told = |class| self.knows(&is(class));
        let mut class = classes.pop().unwrap_or(declared);
        // What an earlier test has settled needs no branch.
        let settled = classes.iter().chain([&class]).copied().find(|&class| is_told(class));
        if let Some(settled) = settled {
            classes.retain(|&other| other != settled && types.extends(other, settled));
            class = settled;
        }
        if !classes.is_empty() || types.fields(class).is_empty() {
            self.require(object.is_null().negated())?;
        }
        for narrower in classes {
            if self.branch(is(narrower))? {
                class = narrower;
                break;
            }
        }
        self.require_class(object, class)?;
        self.classes.push((object.clone(), class));
        Ok(class)
    }

    /// The walk fails where a cast was wrong.
    pub fn require_class(&mut self, object: &Term, class: TypeId) -> Lowered<()> {
        let fits = object.ty.target().is_some_and(|of| self.types().extends(of, class));
        if fits || self.is_smtlib() { Ok(()) } else { self.require(self.is(object.clone(), class)) }
    }
}

pub fn array_length(array: Term) -> Term {
    Term::new(Op::ArrayLength, [array], Ty::Int)
}

fn units(string: Term) -> Term {
    let ty = Ty::Seq(Ty::Int.into());
    let chars = Term::new(Op::Unboxed(BoxKind::String), [string], ty.clone());
    Term::apply(Function::Units, &[chars], ty)
}
