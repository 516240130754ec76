//! Statements, other than an op's `call`.

use heapwright_heap::Kind;

use super::exprs::as_range;
use super::places::Operand;
use super::{Check, Checker, Part, fail, refuse};
use crate::ir::{ExprKind, Place, Stmt, StmtKind, Ty};
use crate::source::Span;
use crate::syntax::ast::{self, Binding, Name, Unary};

impl Checker<'_> {
    pub(super) fn block(&mut self, written: &[ast::Stmt]) -> Check<Vec<Stmt>> {
        let mark = self.frame.scope.mark();
        let mut stmts = Vec::new();
        for stmt in written {
            stmts.push(self.stmt(stmt)?);
        }
        self.frame.scope.leave(mark);
        Ok(stmts)
    }

    pub(super) fn stmt(&mut self, stmt: &ast::Stmt) -> Check<Stmt> {
        use ast::StmtKind::*;
        let span = stmt.span;
        let kind = match &stmt.kind {
            If(condition, then, otherwise) => self.branch(condition, then, otherwise),
            For(variable, source, body) => self.repeat(variable, source, body),
            Own(target) => self.own(target),
            Check(name, condition) => self.check(name.as_ref(), condition),
            Assume(condition) => self.expect(condition, &Ty::Bool).map(StmtKind::Assume),
            Let(binding, value) => self.binding(binding, value),
            Run(expr) => self.run(expr),
            Return(result) => self.result(result.as_ref(), span),
            Size(_) if self.frame.part == Part::BelowCall => {
                refuse(span, "`size` describes an input", "move it above the `call`")
            }
            Size(size) => self.expect(size, &Ty::Int).map(StmtKind::Size),
            Call(_) if self.frame.part == Part::Pred => refuse(
                span,
                "only an op can `call` the real code",
                "a predicate can use a function that is declared `pure`",
            ),
            Call(_) => refuse(
                span,
                "`call` cannot be inside `if` or `for`",
                "write one op for each case, and select its inputs with `assume`",
            ),
        };
        kind.map(|kind| Stmt { kind, span })
    }

    fn branch(
        &mut self,
        condition: &ast::Expr,
        then: &[ast::Stmt],
        otherwise: &[ast::Stmt],
    ) -> Check<StmtKind> {
        let condition = self.expect(condition, &Ty::Bool)?;
        Ok(StmtKind::If(condition, self.block(then)?, self.block(otherwise)?))
    }

    fn repeat(
        &mut self,
        variable: &Name,
        source: &ast::Expr,
        body: &[ast::Stmt],
    ) -> Check<StmtKind> {
        let source = self.expr(source)?;
        let mark = self.frame.scope.mark();
        let local = self.bind(variable, self.element_type(&source)?)?;
        let body = self.block(body)?;
        self.frame.scope.leave(mark);
        Ok(StmtKind::For(local, source, body))
    }

    fn check(&mut self, name: Option<&Name>, condition: &ast::Expr) -> Check<StmtKind> {
        let name = name.map_or_else(|| self.text(condition.span), |name| name.text.clone());
        Ok(StmtKind::Check { name, condition: self.expect(condition, &Ty::Bool)? })
    }

    fn binding(&mut self, binding: &Binding, value: &ast::Expr) -> Check<StmtKind> {
        let value = match &binding.ty {
            Some(ty) => self.ty(ty).and_then(|ty| self.expect(value, &ty))?,
            None => self.expr(value)?,
        };
        Ok(StmtKind::Let(self.bind(&binding.name, value.ty.clone())?, value))
    }

    fn run(&mut self, expr: &ast::Expr) -> Check<StmtKind> {
        let run = match &*expr.kind {
            ast::ExprKind::Apply(apply) => self.apply(apply, expr.span)?,
            _ => self.expr(expr)?,
        };
        match run.kind {
            ExprKind::Pred(..) | ExprKind::String(_) => Ok(StmtKind::Run(run)),
            _ => refuse(expr.span, "this result is not used", "`check` it, or name it with `let`"),
        }
    }

    fn result(&mut self, result: Option<&ast::Expr>, span: Span) -> Check<StmtKind> {
        match (result, self.frame.result.clone(), self.frame.part) {
            (.., Part::AboveCall) => refuse(
                span,
                "an op cannot return before its `call`",
                "leave those inputs out with `assume`",
            ),
            (None, None, _) => Ok(StmtKind::Return(None)),
            (Some(result), Some(ty), _) => Ok(StmtKind::Return(Some(self.expect(result, &ty)?))),
            (None, Some(ty), _) => fail(span, format!("this must return a `{}`", self.show(&ty))),
            (Some(result), None, Part::BelowCall) => fail(result.span, "an op has no result"),
            (Some(result), None, _) => {
                let ty = self.expr(result)?.ty;
                let help = format!("add `-> {}` after its parameters", self.show(&ty));
                refuse(result.span, "this predicate declares no result", help)
            }
        }
    }

    fn own(&mut self, target: &ast::Expr) -> Check<StmtKind> {
        let (addressed, inner) = match &*target.kind {
            ast::ExprKind::Unary(Unary::Address, inner) => (true, inner),
            _ => (false, target),
        };
        if let ast::ExprKind::Index(array, index) = &*inner.kind
            && let Some(range) = as_range(index)
        {
            let operand = self.operand(array)?;
            let (first, length) = self.first_element(operand, array.span)?;
            self.sized(&first, "own", array.span)?;
            let (from, to) = self.bounds(range)?;
            return Ok(StmtKind::OwnRange { first, from, to, length });
        }
        let place = if addressed { self.lvalue(inner)? } else { self.owned_pointee(target)? };
        self.readable(place.ty, target.span)?;
        self.sized(&place, "own", target.span)?;
        Ok(StmtKind::Own(place))
    }

    /// Refuses memory that is no pointer, an array too: `own` of one would claim only its start.
    fn owned_pointee(&mut self, pointer: &ast::Expr) -> Check<Place> {
        let operand = self.operand(pointer)?;
        if let Operand::Place(place) = &operand
            && self.types().pointee(place.ty).is_none()
        {
            let (text, ty) = (self.text(pointer.span), &self.types()[place.ty]);
            let help = match (&ty.kind, text.strip_prefix('*')) {
                (_, Some(pointer)) => format!("write `own {pointer};`"),
                (Kind::Array { .. }, _) if place.width == 0 => format!("write `own {text}[0..n];`"),
                _ => format!("write `own &{text};`, unless what holds it is owned already"),
            };
            let message = format!("`own` takes a pointer, and this is a `{}`", ty.name);
            return refuse(pointer.span, message, help);
        }
        self.value(operand, pointer.span).and_then(|pointer| self.pointee(pointer))
    }

    /// What a pointer points to, where the pointer may be to a bit-field or a view.
    pub(super) fn pointed_at(&mut self, pointer: &ast::Expr) -> Check<Place> {
        match &*pointer.kind {
            ast::ExprKind::Unary(Unary::Address, inner) => self.lvalue(inner),
            _ => self.expr(pointer).and_then(|pointer| self.pointee(pointer)),
        }
    }
}
