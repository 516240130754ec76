//! Java's expressions: boxes, class tests, arrays' lengths and static fields.

use heapwright_heap::{BoxKind, Boxed, TypeId};

use super::exprs::integer;
use super::places::Operand;
use super::{Check, Checker, fail, node, refuse};
use crate::ir::{Compare, Expr, ExprKind, Reference, Ty};
use crate::program::Static;
use crate::source::{Diagnostic, Span};
use crate::syntax::ast::{self, Name};

fn apply(operator: Reference, operand: Expr, ty: Ty, span: Span) -> Expr {
    node(ExprKind::Reference(operator, operand.into()), ty, span)
}

fn units(units: impl Iterator<Item = u16>, span: Span) -> Expr {
    let items = units.map(|unit| integer(unit.into(), span)).collect();
    node(ExprKind::Collection(items), Ty::Seq(Ty::Int.into()), span)
}

/// A string literal, as `string` gives a Java string.
pub(super) fn text(bytes: &[u8], span: Span) -> Expr {
    units(String::from_utf8_lossy(bytes).encode_utf16(), span)
}

impl Checker<'_> {
    pub(super) fn is_java(&self) -> bool {
        self.types().is_java()
    }

    /// Refuses a construct that means nothing in Java.
    pub(super) fn only_c(&self, what: &str, span: Span, help: &str) -> Check<()> {
        if self.is_java() {
            refuse(span, format!("{what} is for C, not Java"), help)
        } else {
            Ok(())
        }
    }

    pub(super) fn only_java(&self, what: &str, span: Span, help: &str) -> Check<()> {
        if self.is_java() {
            Ok(())
        } else {
            refuse(span, format!("{what} is for Java, not C"), help)
        }
    }

    /// A type that the shape file names, and which a reference may so be generated to lead to.
    pub(super) fn named_class(&mut self, name: &Name) -> Check<TypeId> {
        let ty = self.named_type(name)?;
        if self.types().class(ty).is_none() {
            return fail(name.span, format!("`{}` is not a class", name.text));
        }
        self.program.types_mut().class_mut(ty).is_named = true;
        Ok(ty)
    }

    pub(super) fn is(&mut self, operand: &ast::Expr, class: &Name, span: Span) -> Check<Expr> {
        let help = "test the field that tells the kinds apart, then cast with `as *T`";
        self.only_java("`is`", span, help)?;
        let (operand, class) = (self.expr(operand)?, self.named_class(class)?);
        let operand = self.convert(operand, &Ty::Ptr(class)).map(uncast)?;
        Ok(apply(Reference::Is(class), operand, Ty::Bool, span))
    }

    pub(super) fn java_cast(&mut self, operand: Expr, ty: Ty, span: Span) -> Check<Expr> {
        let cast = match (&operand.ty, &ty) {
            (&Ty::Ptr(from), Ty::Int | Ty::Bool) => {
                if self.types().boxes(from).is_none() && !self.is_interface(from) {
                    let message = format!("a `{}` is not a box", self.types()[from].name);
                    return refuse(
                        span,
                        message,
                        "an object has no number; read one of its fields",
                    );
                }
                let number = apply(Reference::Unbox, operand, Ty::Int, span);
                if ty == Ty::Int {
                    return Ok(number);
                }
                let test = ExprKind::Compare(Compare::Ne, number.into(), integer(0, span).into());
                node(test, Ty::Bool, span)
            }
            (Ty::Bool, Ty::Int) => node(ExprKind::Cast(operand.into()), ty, span),
            _ => self.passed(operand, &ty)?,
        };
        Ok(Expr { span, ..cast })
    }

    fn is_interface(&self, ty: TypeId) -> bool {
        self.types().class(ty).is_some_and(|class| class.is_interface)
    }

    /// The box that a value is put in to be a `target`.
    pub(super) fn box_for(&self, value: &Ty, target: TypeId) -> Option<BoxKind> {
        let types = self.types();
        let fits =
            |&kind: &BoxKind| types.box_class(kind).is_some_and(|of| types.extends(of, target));
        match value {
            Ty::Int => types.boxes(target),
            Ty::Bool => Some(BoxKind::Boolean).filter(fits),
            Ty::Seq(unit) if **unit == Ty::Int => Some(BoxKind::String).filter(fits),
            _ => None,
        }
    }

    /// Converts an argument. In Java, that boxes it where a reference is wanted.
    pub(super) fn passed(&self, value: Expr, ty: &Ty) -> Check<Expr> {
        let kind = if let Ty::Ptr(target) = *ty { self.box_for(&value.ty, target) } else { None };
        let (span, is_text) = (value.span, matches!(value.ty, Ty::Seq(_)));
        match kind {
            Some(_) if is_text => Ok(apply(Reference::Text, value, ty.clone(), span)),
            Some(kind) => Ok(apply(Reference::Box(kind), value, ty.clone(), span)),
            None => self.convert(value, ty),
        }
    }

    pub(super) fn chars(&self, string: Expr, span: Span) -> Check<Expr> {
        let units = Ty::Seq(Ty::Int.into());
        if !matches!(string.ty, Ty::Ptr(target) if self.box_for(&units, target).is_some()) {
            let found = self.show(&string.ty);
            return fail(string.span, format!("`string` takes a `*String`, not `{found}`"));
        }
        Ok(apply(Reference::Chars, string, units, span))
    }

    /// `array.length`, if that is what this is.
    pub(super) fn length(&self, array: &Expr, path: &[Name], span: Span) -> Option<Expr> {
        let Ty::Ptr(target) = array.ty else { return None };
        let is_array = self.is_java() && self.types().element(target).is_some();
        (is_array && matches!(path, [name] if name.text == "length"))
            .then(|| apply(Reference::Length, array.clone(), Ty::Int, span))
    }

    /// The class that some words with dots between name, unless they start with a variable or a
    /// static field, which hide classes.
    pub(super) fn as_class(&mut self, expr: &ast::Expr) -> Check<Option<TypeId>> {
        let Some(name) = self.dotted_name(expr).filter(|_| self.is_java()) else { return Ok(None) };
        let first = name.split('.').next().unwrap_or_default();
        let found = match self.program.static_field(None, first) {
            Ok(None) => self.program.type_named(&name),
            other => other.map(|_| None),
        };
        found.or_else(|why| fail(expr.span, why))
    }

    pub(super) fn static_field(
        &mut self,
        owner: Option<TypeId>,
        name: &Name,
        span: Span,
    ) -> Check<Option<Operand>> {
        let found =
            self.program.static_field(owner, &name.text).or_else(|why| fail(name.span, why));
        let value = match (found?, owner) {
            (Some(Static::Number(number)), _) => integer(number, span),
            (Some(Static::Truth(truth)), _) => node(ExprKind::Bool(truth), Ty::Bool, span),
            (Some(Static::Boxed(boxed)), _) => self.boxed(&boxed, span)?,
            (Some(Static::Symbol(symbol)), _) => {
                let is_cell = self.types().class(symbol.ty).is_none();
                let address = self.symbol(symbol, span);
                if is_cell {
                    return self.pointee(address).map(|place| Some(Operand::Place(place)));
                }
                address
            }
            (None, None) => return Ok(None),
            (None, Some(owner)) => {
                let class = &self.types()[owner].name;
                let message = format!("`{class}` has no static field `{}`", name.text);
                let known = self.program.member_names(owner);
                return Err(Diagnostic::error(name.span, message)
                    .suggest(&name.text, known)
                    .into());
            }
        };
        Ok(Some(Operand::Value(value)))
    }

    fn boxed(&self, boxed: &Boxed, span: Span) -> Check<Expr> {
        let class = self.types().box_class(boxed.kind());
        match (boxed, class.map(Ty::Ptr)) {
            (Boxed::Text(text), Some(ty)) => {
                Ok(apply(Reference::Text, units(text.iter().copied(), span), ty, span))
            }
            (&Boxed::Number(kind, number), Some(ty)) => {
                Ok(apply(Reference::Box(kind), integer(number, span), ty, span))
            }
            _ => fail(span, "this constant is not a whole number"),
        }
    }
}

/// A reference without the conversion that showed it to fit.
fn uncast(expr: Expr) -> Expr {
    match expr.kind {
        ExprKind::Cast(inner) => *inner,
        _ => expr,
    }
}
