//! Expressions on numbers, truth values, pointers and records.

use heapwright_heap::{INF, Kind};
use heapwright_shape::ir::{Arith, Compare, Expr, ExprKind, Ty};

use super::path::{Lowered, MAX_TERM, Path};
use super::stmts::is_spatial;
use crate::term::{Function, Op, Term};

impl Path<'_> {
    pub fn expr(&mut self, expr: &Expr) -> Lowered<Term> {
        self.named_expr(expr, "")
    }

    /// `name` is what the shape file calls the value, if anything.
    pub fn named_expr(&mut self, expr: &Expr, name: &str) -> Lowered<Term> {
        let outer = std::mem::replace(&mut self.span, expr.span);
        let term = self.translate(expr, name).map(|term| {
            if term.size > MAX_TERM {
                return self.unsayable(
                    format!("an expression of more than {MAX_TERM} operators"),
                    &expr.ty,
                );
            }
            let lacked =
                self.is_smtlib().then(|| crate::smtlib::lacks(&term, &self.pass.known.cells()));
            lacked.flatten().map_or(term, |what| self.unsayable(what, &expr.ty))
        });
        self.span = outer;
        term
    }

    fn translate(&mut self, expr: &Expr, name: &str) -> Lowered<Term> {
        let ty = &expr.ty;
        Ok(match &expr.kind {
            ExprKind::Int(value) => self.number(*value),
            ExprKind::Bool(value) => Term::truth(*value),
            ExprKind::Null => Term::zero(ty),
            ExprKind::Local(local) => {
                self.locals[*local].clone().expect("a variable is bound before use")
            }
            ExprKind::Symbol(symbol) => Term::new(Op::Symbol(*symbol), [], ty.clone()),
            ExprKind::Read(place) => self.read(place, ty)?,
            ExprKind::Address(place) => self.address(place)?,
            ExprKind::Container { pointer, member, .. } => self.container(pointer, member, ty)?,
            ExprKind::Cast(value) => self.expr(value).map(|value| self.cast(value, ty))?,
            ExprKind::Not(value) => self.expr(value)?.negated(),
            ExprKind::Arith(arith, a, b) => {
                let (a, b) = (self.expr(a)?, self.expr(b)?);
                self.arith(*arith, a, b)?
            }
            ExprKind::Compare(compare, a, b) => {
                let (a, b) = (self.expr(a)?, self.expr(b)?);
                self.compare(*compare, a, b)
            }
            ExprKind::And(a, b) => self.both(a, b, true)?,
            ExprKind::Or(a, b) => self.both(a, b, false)?,
            ExprKind::If(test, then, otherwise) => self.conditional(test, then, otherwise, name)?,
            ExprKind::Record(written) => {
                let mut fields = vec![Term::int(0); written.len()];
                for (index, field) in written {
                    fields[*index] = self.expr(field)?;
                }
                Term::new(Op::Record, fields, ty.clone())
            }
            ExprKind::Member(record, index) => self.expr(record)?.field(*index, ty),
            ExprKind::String(pointer) => self.own_string(pointer, name)?,
            ExprKind::Reference(operator, of) => self.reference(*operator, of, ty)?,
            ExprKind::Pred(pred, args) => self.call(*pred, args, name)?,
            ExprKind::Pure(function, args) => {
                args.iter().try_for_each(|arg| self.expr(arg).map(drop))?;
                let function = self.pass.spec.pure[*function].title();
                let noun = if self.is_java() { "method" } else { "C function" };
                self.unsayable(format!("a call of the {noun} `{function}`"), ty)
            }
            ExprKind::Owned(_) => {
                self.unsayable("`owned`, which asks what the walk has seen so far", ty)
            }
            ExprKind::Size | ExprKind::AllocFailed => {
                self.unsayable("a value that only tests have", ty)
            }
            _ => self.collection(expr, name)?,
        })
    }

    /// Keeps the name of an enum constant or a macro. In a template, a name may be a parameter's.
    fn number(&self, value: i128) -> Term {
        let (spec, span) = (self.pass.spec, self.declared().span);
        let after_name = &spec.sources.files[span.file as usize].text[span.end as usize..];
        let text = spec.sources.text(self.span);
        let types = &spec.schema.types;
        let is_variant = types.ids().any(|ty| match &types[ty].kind {
            Kind::Enum { variants, .. } => {
                variants.iter().any(|variant| variant.0 == text && variant.1 == value)
            }
            _ => false,
        });
        let is_macro = after_name.starts_with('(')
            && crate::names::identifier(text) == text
            && text == text.to_uppercase();
        if is_variant || is_macro && !self.is_java() {
            Term::new(Op::Constant(text.into(), value), [], Ty::Int)
        } else {
            Term::int(value)
        }
    }

    /// `a && b`, or `a || b`.
    fn both(&mut self, a: &Expr, b: &Expr, is_and: bool) -> Lowered<Term> {
        let a = self.expr(a)?;
        if is_spatial(b) {
            return if self.branch(a)? == is_and { self.expr(b) } else { Ok(Term::truth(!is_and)) };
        }
        let guard = if is_and { a.clone() } else { a.clone().negated() };
        let b = self.guarded(guard, |path| path.expr(b))?;
        Ok(if is_and { a.and(b) } else { a.or(b) })
    }

    fn conditional(
        &mut self,
        test: &Expr,
        then: &Expr,
        otherwise: &Expr,
        name: &str,
    ) -> Lowered<Term> {
        let test = self.expr(test)?;
        if is_spatial(then) || is_spatial(otherwise) {
            let taken = if self.branch(test)? { then } else { otherwise };
            return self.named_expr(taken, name);
        }
        let then = self.guarded(test.clone(), |path| path.expr(then))?;
        let otherwise = self.guarded(test.clone().negated(), |path| path.expr(otherwise))?;
        Ok(test.choose(then, otherwise))
    }

    /// The targets take `inf` for a very large number, which is right until it is computed with.
    fn arith(&mut self, arith: Arith, a: Term, b: Term) -> Lowered<Term> {
        let is_infinite = |x: &Term| {
            let is = |value| x.clone().compare(Compare::Eq, Term::int(value));
            is(INF).or(is(-INF))
        };
        let plain = a.clone().arith(arith, b.clone());
        Ok(match (arith, self.may_be_infinite(&a), self.may_be_infinite(&b)) {
            (Arith::Min | Arith::Max, ..) => plain,
            (Arith::Add | Arith::Sub, true, false) => is_infinite(&a).choose(a, plain),
            (Arith::Add, false, true) => is_infinite(&b).choose(b, plain),
            (Arith::Sub, false, true) if a.number() == Some(0) => plain,
            (_, true, _) | (_, _, true) => {
                self.unsayable("arithmetic on what may be `inf`", &Ty::Int)
            }
            (Arith::Div | Arith::Rem, ..) => {
                self.require(b.compare(Compare::Ne, Term::int(0)))?;
                plain
            }
            (Arith::Shl | Arith::Shr, ..) => {
                self.require(Term::int(0).compare(Compare::Le, b))?;
                plain
            }
            _ => plain,
        })
    }

    pub fn compare(&self, compare: Compare, a: Term, b: Term) -> Term {
        match compare {
            Compare::Eq => self.equal(a, b),
            Compare::Ne => self.equal(a, b).negated(),
            _ if a.ty == Ty::Int => a.compare(compare, b),
            _ => self.unsayable("the dictionary order of sequences", &Ty::Bool),
        }
    }

    pub fn equal(&self, a: Term, b: Term) -> Term {
        match &a.ty {
            Ty::Record(_) => {
                let pairs = a.parts().into_iter().zip(b.parts());
                pairs.map(|(a, b)| self.equal(a, b)).fold(Term::truth(true), Term::and)
            }
            Ty::Set(_) => self.apply(Function::SameSet, &[a, b], &Ty::Bool),
            Ty::Seq(_) => {
                self.incomparable(&a.ty, &Ty::Bool).unwrap_or_else(|| a.compare(Compare::Eq, b))
            }
            Ty::Ptr(_) if a.op == Op::Null => b.is_null(),
            Ty::Ptr(_) if b.op != Op::Null && self.may_be_box(&a.ty) && self.may_be_box(&b.ty) => {
                self.same_box(a, b)
            }
            _ => {
                let b = self.cast(b, &a.ty);
                a.compare(Compare::Eq, b)
            }
        }
    }

    fn cast(&self, value: Term, ty: &Ty) -> Term {
        let is_reference = self.is_java() && ty.target().is_some() && value.op != Op::Null;
        if is_reference && !self.is_smtlib() { value } else { cast(value, ty) }
    }
}

fn cast(value: Term, ty: &Ty) -> Term {
    match (&value.op, &value.ty, ty) {
        _ if value.ty == *ty => value,
        (Op::Null, ..) => Term::zero(ty),
        (_, Ty::Bool, _) => value.choose(Term::int(1), Term::int(0)),
        (Op::Cast, Ty::Ptr(_), Ty::Ptr(_)) if matches!(value.args[0].ty, Ty::Ptr(_)) => {
            cast(value.args[0].clone(), ty)
        }
        _ => Term::new(Op::Cast, [value], ty.clone()),
    }
}
