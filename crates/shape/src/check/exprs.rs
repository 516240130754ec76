//! Expressions that give values: literals, names, collections, records and casts.

use heapwright_heap::{Kind, Symbol};

use super::places::Operand;
use super::{Check, Checker, Part, Stop, distinct, fail, node, refuse};
use crate::ir::{Builtin, Expr, ExprKind, Ty};
use crate::program::Entity;
use crate::source::{Diagnostic, Span};
use crate::syntax::ast::{self, Binary, Brackets, Name, TemplateArg, TypeKind, Unary, path_text};

pub(super) fn integer(value: i128, span: Span) -> Expr {
    node(ExprKind::Int(value), Ty::Int, span)
}

impl Checker<'_> {
    /// Only dispatches, which keeps the frames of the deepest expression small.
    pub(super) fn expr(&mut self, expr: &ast::Expr) -> Check<Expr> {
        use ast::ExprKind::*;
        let span = expr.span;
        match &*expr.kind {
            Text(bytes) if self.is_java() => Ok(super::references::text(bytes, span)),
            Int(_) | Bool(_) | Null | Text(_) => Ok(literal(expr)),
            Name(_) | Member(..) | Index(..) | Unary(self::Unary::Deref, _) => self.read(expr),
            Unary(self::Unary::Address, operand) => self.address_of(operand, span),
            Unary(operator, operand) => self.unary(*operator, operand, span),
            Binary(operator, a, b) => self.binary(*operator, a, b, span),
            Cast(operand, ty) => self.cast(operand, ty, span),
            Is(operand, class) => self.is(operand, class, span),
            Method(receiver, name, args) => self.method(receiver, name, args, span),
            If(condition, a, b) => self.conditional(condition, a, b, span),
            Collection(brackets, items) => self.collection(*brackets, items, span),
            Record(fields) => self.record(fields, span),
            Comprehension(comprehension) => self.comprehension(comprehension, span),
            SizeOf(ty) => self.size_of(ty, span),
            ContainerOf(pointer, record, path) => self.container_of(pointer, record, path, span),
            Apply(apply) => self.applied_value(apply, span),
        }
    }

    pub(super) fn expect(&mut self, expr: &ast::Expr, ty: &Ty) -> Check<Expr> {
        self.expr(expr).and_then(|expr| self.convert(expr, ty))
    }

    pub(super) fn name(&mut self, name: &Name, span: Span) -> Check<Operand> {
        if let Some(&local) = self.frame.scope.get(&name.text) {
            let ty = self.frame.locals[local].ty.clone();
            return Ok(Operand::Value(node(ExprKind::Local(local), ty, span)));
        }
        match (self.argument(name), name.text.as_str(), self.frame.part) {
            (Some(TemplateArg::Literal(value)), ..) => {
                Ok(Operand::Value(Expr { span, ..literal(&value) }))
            }
            (Some(TemplateArg::Path(path)), ..) => {
                let mut operand = self.outside_name(&path[0], span)?;
                if path.len() > 1 {
                    operand = self.members(operand, &path[1..], span)?;
                }
                Ok(operand)
            }
            (None, "size", Part::Values) => Ok(Operand::Value(node(ExprKind::Size, Ty::Int, span))),
            (None, "alloc_failed", Part::BelowCall) => {
                Ok(Operand::Value(node(ExprKind::AllocFailed, Ty::Bool, span)))
            }
            _ => self.outside_name(name, span),
        }
    }

    /// A name that the program defines.
    fn outside_name(&mut self, name: &Name, span: Span) -> Check<Operand> {
        if self.is_java() {
            return self.static_field(None, name, span)?.ok_or_else(|| self.unknown_name(name));
        }
        let symbol = |ty, unit| Symbol { name: name.text.clone(), ty, unit };
        match self.entity(name)? {
            Some(Entity::Constant(value)) => Ok(Operand::Value(integer(value, span))),
            Some(Entity::Function { ty, unit, .. }) => {
                Ok(Operand::Value(self.symbol(symbol(ty, unit), span)))
            }
            Some(Entity::Global { ty, unit }) => {
                let address = self.symbol(symbol(ty, unit), span);
                self.pointee(address).map(Operand::Place)
            }
            Some(Entity::Macro) => refuse(
                name.span,
                format!("`{}` is a macro with parameters, and has no value", name.text),
                "only `call` can use one",
            ),
            None => Err(self.unknown_name(name)),
        }
    }

    fn unknown_name(&self, name: &Name) -> Stop {
        let error = Diagnostic::error(name.span, format!("unknown name `{}`", name.text));
        let gone = self.frame.locals.iter().rfind(|local| local.name == name.text);
        match (name.text.as_str(), gone) {
            (_, Some(local)) => error.related(local.span, "this one ends with its block"),
            ("alloc_failed", _) => error.help("it has a value only in an op, below the `call`"),
            ("size", _) => error.help("it has a value only in a `values` declaration"),
            ("nil" | "nullptr" | "None", _) => error.help("did you mean `null`?"),
            _ if self.callee(name).is_some() => error.help("to run it, give it its arguments"),
            _ => {
                let words = ["true", "false", "null", "inf", "alloc_failed"].map(String::from);
                // A variable is the likelier meaning, so its suggestion replaces the other.
                error
                    .suggest(&name.text, self.program.value_names().into_iter().chain(words))
                    .suggest(&name.text, self.frame.scope.names())
            }
        }
        .into()
    }

    fn conditional(
        &mut self,
        condition: &ast::Expr,
        then: &ast::Expr,
        otherwise: &ast::Expr,
        span: Span,
    ) -> Check<Expr> {
        let condition = self.expect(condition, &Ty::Bool)?;
        let mut branches = [self.expr(then)?, self.expr(otherwise)?];
        let ty = self.unify(&mut branches)?;
        let [then, otherwise] = branches.map(Box::new);
        Ok(node(ExprKind::If(condition.into(), then, otherwise), ty, span))
    }

    fn collection(&mut self, brackets: Brackets, written: &[ast::Expr], span: Span) -> Check<Expr> {
        let mut items = Vec::new();
        for item in written {
            items.push(self.expr(item)?);
        }
        let element = self.unify(&mut items)?.into();
        let ty = if brackets == Brackets::Seq { Ty::Seq(element) } else { Ty::Set(element) };
        Ok(node(ExprKind::Collection(items), ty, span))
    }

    fn record(&mut self, written: &[(Name, ast::Expr)], span: Span) -> Check<Expr> {
        distinct(written.iter().map(|(name, _)| name))?;
        let mut types: Vec<_> = written.iter().map(|(n, _)| (n.text.clone(), Ty::Unit)).collect();
        types.sort_by(|a, b| a.0.cmp(&b.0));
        let mut fields = Vec::new();
        for (name, value) in written {
            let index = types.partition_point(|(other, _)| *other < name.text);
            let value = self.expr(value)?;
            types[index].1 = value.ty.clone();
            fields.push((index, value));
        }
        Ok(node(ExprKind::Record(fields), Ty::Record(types), span))
    }

    fn comprehension(&mut self, written: &ast::Comprehension, span: Span) -> Check<Expr> {
        let source = Box::new(self.expr(&written.source)?);
        let mark = self.frame.scope.mark();
        let local = self.bind(&written.variable, self.element_type(&source)?)?;
        let filter = match &written.filter {
            Some(filter) => Some(self.expect(filter, &Ty::Bool)?.into()),
            None => None,
        };
        let item = Box::new(self.expr(&written.item)?);
        self.frame.scope.leave(mark);
        let element = Box::new(item.ty.clone());
        let kind = ExprKind::Comprehension { local, source, filter, item };
        let items = node(kind, Ty::Seq(element.clone()), span);
        Ok(match written.brackets {
            Brackets::Seq => items,
            Brackets::Set => {
                node(ExprKind::Builtin(Builtin::Set, items.into()), Ty::Set(element), span)
            }
        })
    }

    fn cast(&mut self, operand: &ast::Expr, written: &ast::Type, span: Span) -> Check<Expr> {
        self.expr(operand).and_then(|operand| self.cast_value(operand, written, span))
    }

    fn cast_value(&mut self, operand: Expr, written: &ast::Type, span: Span) -> Check<Expr> {
        let ty = self.ty(written)?;
        if ty == Ty::Int && matches!(&written.kind, TypeKind::Named(name) if name.text != "int") {
            let help = "write `as int`, and cut it with `&` if it should wrap";
            return refuse(written.span, "an integer here has no width", help);
        }
        self.no_float(&operand)?;
        match (&operand.kind, &operand.ty, &ty) {
            (_, from, to) if from == to => Ok(Expr { span, ..operand }),
            (ExprKind::Null, _, Ty::Ptr(_)) => Ok(node(ExprKind::Null, ty, span)),
            _ if self.is_java() => self.java_cast(operand, ty, span),
            (_, Ty::Ptr(_) | Ty::Int, Ty::Ptr(_)) | (_, Ty::Ptr(_) | Ty::Bool, Ty::Int) => {
                Ok(node(ExprKind::Cast(operand.into()), ty, span))
            }
            _ => self.convert(operand, &ty),
        }
    }

    fn size_of(&mut self, written: &ast::Type, span: Span) -> Check<Expr> {
        self.only_c("`sizeof`", span, "an array has `.length`")?;
        let ty = self.c_type(written)?;
        let ty = &self.types()[ty];
        if ty.size == 0 && !matches!(ty.kind, Kind::Record { .. }) {
            return fail(written.span, format!("the size of `{}` is not known", ty.name));
        }
        Ok(integer(ty.size.into(), span))
    }

    fn container_of(
        &mut self,
        pointer: &ast::Expr,
        record: &Name,
        path: &[Name],
        span: Span,
    ) -> Check<Expr> {
        self.only_c("`container_of`", span, "cast to a subclass with `as *T`")?;
        let pointer = self.expr(pointer)?;
        let record = self.named_type(record)?;
        let path = self.substitute_path(path)?;
        let member = self.find_nested(record, &path)?;
        if member.part.is_some() {
            return fail(ast::path_span(&path), "a bit-field or a view has no address");
        }
        if !matches!(pointer.ty, Ty::Ptr(target) if self.comparable(target, member.ty)) {
            return Err(self.mismatch(&pointer, &Ty::Ptr(member.ty)));
        }
        let (pointer, offset) = (pointer.into(), member.bit / 8);
        let kind = ExprKind::Container { pointer, offset, member: path_text(&path) };
        Ok(node(kind, Ty::Ptr(record), span))
    }
}

/// The ends of `a..b` or `a..=b`, and whether the second is taken in.
pub(super) fn as_range(expr: &ast::Expr) -> Option<(&ast::Expr, &ast::Expr, bool)> {
    match &*expr.kind {
        ast::ExprKind::Binary(Binary::Range { inclusive }, from, to) => {
            Some((from, to, *inclusive))
        }
        _ => None,
    }
}

fn literal(expr: &ast::Expr) -> Expr {
    let span = expr.span;
    match &*expr.kind {
        &ast::ExprKind::Int(value) => integer(value, span),
        &ast::ExprKind::Bool(value) => node(ExprKind::Bool(value), Ty::Bool, span),
        ast::ExprKind::Text(bytes) => {
            let items = bytes.iter().map(|&byte| integer(byte.into(), span)).collect();
            node(ExprKind::Collection(items), Ty::Seq(Ty::Int.into()), span)
        }
        _ => node(ExprKind::Null, Ty::Ptr(heapwright_heap::Types::VOID), span),
    }
}
