//! Expressions that can stand for memory: members, elements, `*p` and `&x`.

use heapwright_heap::{Field, Kind, Scalar, TypeId};

use super::exprs::{as_range, integer};
use super::operators::arithmetic;
use super::{Check, Checker, fail, node, refuse};
use crate::ir::{Arith, Expr, ExprKind, Local, Place, Step, Ty};
use crate::source::{Diagnostic, Span};
use crate::syntax::ast::{self, Name, Unary};

/// A place is not read until its use is known: it may be extended, owned or pointed to.
pub(super) enum Operand {
    Value(Expr),
    Place(Place),
}

impl Checker<'_> {
    pub(super) fn operand(&mut self, expr: &ast::Expr) -> Check<Operand> {
        match &*expr.kind {
            ast::ExprKind::Name(name) => self.name(name, expr.span),
            ast::ExprKind::Member(of, name) => self.selection(of, name, expr.span),
            ast::ExprKind::Index(of, index) => {
                self.operand(of).and_then(|operand| self.index(operand, of.span, index, expr.span))
            }
            ast::ExprKind::Unary(Unary::Deref, pointer) => {
                self.only_c(
                    "a prefix `*`",
                    expr.span,
                    "name a field, or read a box with `as int`",
                )?;
                self.expr(pointer).and_then(|pointer| self.pointee(pointer)).map(Operand::Place)
            }
            _ => self.expr(expr).map(Operand::Value),
        }
    }

    fn selection(&mut self, of: &ast::Expr, name: &Name, span: Span) -> Check<Operand> {
        if let Some(class) = self.as_class(of)?
            && let Some(field) = self.static_field(Some(class), name, span)?
        {
            return Ok(field);
        }
        self.operand(of).and_then(|of| self.member(of, name, span))
    }

    pub(super) fn read(&mut self, expr: &ast::Expr) -> Check<Expr> {
        self.operand(expr).and_then(|operand| self.value(operand, expr.span))
    }

    /// Reads a place. As in C, an array gives the address of its first element.
    pub(super) fn value(&mut self, operand: Operand, span: Span) -> Check<Expr> {
        let place = match operand {
            Operand::Value(value) => return Ok(value),
            Operand::Place(place) => place,
        };
        if let Some(ty) = self.value_type(place.ty) {
            return Ok(node(ExprKind::Read(place), ty, span));
        }
        let ty = &self.types()[place.ty];
        let help = match ty.kind {
            Kind::Array { .. } => {
                let (first, _) = self.first_element(Operand::Place(place), span)?;
                return self.address(first, span);
            }
            Kind::Function(_) => return self.address(place, span),
            Kind::Record { .. } => "read its members one by one, or take its address with `&`",
            Kind::Void => "say what the pointer points to, with `as *T`",
            _ => "it is incomplete or not modelled; a `pure` function can look at it",
        };
        refuse(span, format!("a `{}` cannot be read as a value", ty.name), help)
    }

    /// Works out what follows from a place's path and type.
    fn settle(&self, mut place: Place, ty: TypeId, part: Option<Scalar>) -> Place {
        let bit = place.bit;
        place.ty = ty;
        place.scalar = part.map(|p| Scalar { bit, ..p }).or(self.types().scalar(ty, bit, None));
        place.width = part.map_or_else(|| self.fixed_width(ty), |p| p.width.into());
        place.values = self.values_for(&place);
        place
    }

    /// The bits of a type short of its flexible array member, which may start in its tail padding.
    fn fixed_width(&self, ty: TypeId) -> u64 {
        let types = self.types();
        let end = |field: &Field| {
            field.bit + field.width.map_or_else(|| self.fixed_width(field.ty), u64::from)
        };
        let short = types.is_flexible(ty).then(|| types.fields(ty).iter().map(end).max());
        short.flatten().unwrap_or(types[ty].size.saturating_mul(8))
    }

    /// The place with an empty path.
    fn at(&self, pointer: Expr) -> Check<Place> {
        let Ty::Ptr(ty) = pointer.ty else {
            let message = format!("expected a pointer, found `{}`", self.show(&pointer.ty));
            return match pointer.ty {
                Ty::Int => refuse(pointer.span, message, "`as *T` makes a pointer of an integer"),
                _ => fail(pointer.span, message),
            };
        };
        let (base, path) = (pointer.into(), Vec::new());
        let place = Place { base, path, ty, bit: 0, width: 0, scalar: None, values: None };
        Ok(self.settle(place, ty, None))
    }

    /// What a pointer points to.
    pub(super) fn pointee(&self, pointer: Expr) -> Check<Place> {
        match pointer.kind {
            ExprKind::Address(place) => Ok(place),
            _ => self.at(pointer),
        }
    }

    /// Whether it is a bit-field or a view.
    pub(super) fn is_part(&self, place: &Place) -> bool {
        match place.path.last() {
            Some(&Step::Field { record, index }) => {
                self.types().fields(record)[index].width.is_some()
            }
            last => matches!(last, Some(Step::View { .. })),
        }
    }

    pub(super) fn address(&self, mut place: Place, span: Span) -> Check<Expr> {
        if self.is_part(&place) {
            let help = "only `own` and `owned` can point at one";
            return refuse(span, "a bit-field or a view has no address", help);
        }
        match place.path.last_mut() {
            None => return Ok(Expr { span, ..*place.base }),
            // C lets a pointer stand just past the end of an array.
            Some(Step::Element { length, .. }) => *length = None,
            Some(_) => {}
        }
        let ty = Ty::Ptr(place.ty);
        Ok(node(ExprKind::Address(place), ty, span))
    }

    pub(super) fn address_of(&mut self, of: &ast::Expr, span: Span) -> Check<Expr> {
        self.only_c("an address", span, "only `own` and `owned` take `&p.f`")?;
        self.lvalue(of).and_then(|place| self.address(place, span))
    }

    /// What follows a `&`.
    pub(super) fn lvalue(&mut self, expr: &ast::Expr) -> Check<Place> {
        match self.operand(expr)? {
            Operand::Place(place) => Ok(place),
            Operand::Value(function @ Expr { kind: ExprKind::Symbol(_), .. }) => self.at(function),
            Operand::Value(_) if self.variable(expr).is_some() => refuse(
                expr.span,
                "a variable of a shape file has no address",
                "only an argument of `call` may be `&variable`",
            ),
            Operand::Value(_) => fail(expr.span, "this is not in memory, so it has no address"),
        }
    }

    fn member(&mut self, of: Operand, name: &Name, span: Span) -> Check<Operand> {
        match of {
            Operand::Value(record @ Expr { ty: Ty::Record(_), .. }) => {
                self.record_field(record, name, span).map(Operand::Value)
            }
            of => self.members(of, &self.substitute_path(std::slice::from_ref(name))?, span),
        }
    }

    fn record_field(&self, record: Expr, name: &Name, span: Span) -> Check<Expr> {
        let fields = if let Ty::Record(fields) = &record.ty { &fields[..] } else { &[] };
        let Some(index) = fields.iter().position(|(field, _)| *field == name.text) else {
            let message = format!("`{}` has no field `{}`", self.show(&record.ty), name.text);
            let error = Diagnostic::error(name.span, message);
            let error = match record.ty {
                Ty::Seq(_) | Ty::Set(_) => error.help("`len(…)` counts its elements"),
                _ => error.suggest(&name.text, fields.iter().map(|(field, _)| field)),
            };
            return Err(error.into());
        };
        let ty = fields[index].1.clone();
        Ok(node(ExprKind::Member(record.into(), index), ty, span))
    }

    /// Follows `of` if it is a pointer, and then goes down through embedded members.
    pub(super) fn members(&mut self, of: Operand, path: &[Name], span: Span) -> Check<Operand> {
        let mut place = match of {
            Operand::Place(place) if !self.points(place.ty) => place,
            of => match self.value(of, self.without_last_member(span))? {
                pointer @ Expr { ty: Ty::Ptr(_), .. } => match self.length(&pointer, path, span) {
                    Some(length) => return Ok(Operand::Value(length)),
                    None => self.pointee(pointer)?,
                },
                other => return self.record_field(other, &path[0], span).map(Operand::Value),
            },
        };
        for name in path {
            let member = self.find_member(place.ty, name)?;
            place.path.push(member.step);
            place.bit += member.bit;
            place = self.settle(place, member.ty, member.part);
        }
        Ok(Operand::Place(place))
    }

    fn points(&self, ty: TypeId) -> bool {
        matches!(self.types()[ty].kind, Kind::Pointer(_) | Kind::Array { .. })
    }

    fn without_last_member(&self, span: Span) -> Span {
        let text = self.sources.text(span);
        let dot = text.rfind('.').max(text.rfind("->")).unwrap_or(text.len());
        Span { end: span.start + dot as u32, ..span }
    }

    /// Element 0 of an array, or what a pointer points to; and the array's length.
    pub(super) fn first_element(&mut self, of: Operand, span: Span) -> Check<(Place, Option<u64>)> {
        if let Operand::Place(array) = &of
            && let Kind::Array { element, length } = self.types()[array.ty].kind
        {
            let (mut first, length) = (array.clone(), length.filter(|&length| length > 0));
            if first.path.is_empty() {
                // A path's first element step indexes the base, which must point to an element.
                let kind = match first.base.kind {
                    ExprKind::Symbol(symbol) => ExprKind::Symbol(symbol),
                    _ => ExprKind::Cast(first.base),
                };
                return Ok((self.at(node(kind, Ty::Ptr(element), span))?, length));
            }
            let stride = self.types()[element].size;
            first.path.push(Step::Element { index: integer(0, span), stride, length });
            return Ok((self.settle(first, element, None), length));
        }
        let pointer = self.value(of, span)?;
        let mut first = self.at(pointer)?;
        if self.is_java() {
            let Some(element) = self.types().element(first.ty) else {
                let message = format!("a `{}` is not an array", self.types()[first.ty].name);
                return refuse(span, message, "cast it, as with `as *Object[]`");
            };
            let stride = self.types()[element].size;
            first.path.push(Step::Element { index: integer(0, span), stride, length: None });
            return Ok((self.settle(first, element, None), None));
        }
        self.sized(&first, "index", span)?;
        Ok((first, None))
    }

    /// Refuses a place whose extent is not known.
    pub(super) fn sized(&self, place: &Place, verb: &str, span: Span) -> Check<()> {
        let ty = &self.types()[place.ty];
        let help = match ty.kind {
            _ if self.types().is_value(place.ty) => {
                let message = format!("a `{}` is a value, and is never owned", ty.name);
                return refuse(
                    span,
                    message,
                    "read it with `as int`, or a string with `string(…)`",
                );
            }
            _ if place.width > 0 || self.types().class(place.ty).is_some() => return Ok(()),
            Kind::Void => "say what the pointer points to, with `as *T`",
            Kind::Function(_) => "a pointer to a function can only be compared",
            Kind::Array { .. } => "name the elements, as in `own p.items[0..n];`",
            Kind::Record { .. } => "it takes up no memory",
            _ => "add the `source` that defines this type",
        };
        refuse(span, format!("cannot {verb} `{}`, which has no size", ty.name), help)
    }

    fn element(&self, mut first: Place, length: Option<u64>, index: Expr) -> Place {
        let stride = self.types()[first.ty].size;
        first.path.pop();
        first.path.push(Step::Element { index, stride, length });
        first
    }

    /// The ends of a range, the second not taken in.
    pub(super) fn bounds(
        &mut self,
        (from, to, inclusive): (&ast::Expr, &ast::Expr, bool),
    ) -> Check<(Expr, Expr)> {
        let (from, last) = (self.expect(from, &Ty::Int)?, self.expect(to, &Ty::Int)?);
        if !inclusive {
            return Ok((from, last));
        }
        Ok((from, arithmetic(Arith::Add, last, integer(1, to.span), to.span)?))
    }

    fn index(
        &mut self,
        of: Operand,
        of_span: Span,
        index: &ast::Expr,
        span: Span,
    ) -> Check<Operand> {
        match as_range(index) {
            Some(range) => self.bounds(range).and_then(|ends| self.slice(of, of_span, ends, span)),
            None => self.expect(index, &Ty::Int).and_then(|i| self.select(of, of_span, i, span)),
        }
    }

    fn select(&mut self, of: Operand, of_span: Span, index: Expr, span: Span) -> Check<Operand> {
        match of {
            Operand::Value(sequence) if !matches!(sequence.ty, Ty::Ptr(_)) => {
                let ty = self.indexed(&sequence)?;
                Ok(Operand::Value(node(ExprKind::Index(sequence.into(), index.into()), ty, span)))
            }
            of => {
                let (first, length) = self.first_element(of, of_span)?;
                Ok(Operand::Place(self.element(first, length, index)))
            }
        }
    }

    fn indexed(&self, sequence: &Expr) -> Check<Ty> {
        match sequence.ty {
            Ty::Set(_) => refuse(sequence.span, "a set has no positions", "`sort(…)` orders one"),
            _ => self.element_type(sequence),
        }
    }

    fn slice(
        &mut self,
        of: Operand,
        of_span: Span,
        ends: (Expr, Expr),
        span: Span,
    ) -> Check<Operand> {
        let (from, to) = (ends.0.into(), ends.1.into());
        let (first, length) = match of {
            Operand::Value(sequence) if !matches!(sequence.ty, Ty::Ptr(_)) => {
                let ty = Ty::Seq(self.indexed(&sequence)?.into());
                let slice = ExprKind::Slice(sequence.into(), from, to);
                return Ok(Operand::Value(node(slice, ty, span)));
            }
            of => self.first_element(of, of_span)?,
        };
        // The place is worked out again for each element, so it must not own anything.
        let mut owns = false;
        for operand in first.operands() {
            operand
                .walk(&mut |e| owns |= matches!(e.kind, ExprKind::Pred(..) | ExprKind::String(_)));
        }
        if owns {
            let message = "a slice of memory cannot start from a predicate's result";
            return refuse(of_span, message, "name the result with `let` first");
        }
        let local = self.frame.locals.len();
        self.frame.locals.push(Local { name: "index".into(), ty: Ty::Int, span });
        let place = self.element(first, length, node(ExprKind::Local(local), Ty::Int, span));
        let item = Box::new(self.value(Operand::Place(place), span)?);
        let range = ExprKind::Range { from, to, inclusive: false };
        let source = node(range, Ty::Seq(Ty::Int.into()), span).into();
        let ty = Ty::Seq(item.ty.clone().into());
        let reads = ExprKind::Comprehension { local, source, filter: None, item };
        Ok(Operand::Value(node(reads, ty, span)))
    }
}
