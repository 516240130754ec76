//! Statements. `assume` and `size` only steer generation, and say nothing of a valid structure.

use heapwright_shape::ir::{Expr, ExprKind, Stmt, StmtKind, Ty};
use heapwright_shape::visit::walk_stmts;

use super::path::{Lowered, Path, Stop};
use crate::Omission;
use crate::logic::Conjunct;
use crate::term::Term;

impl Path<'_> {
    pub fn body(&mut self) -> Lowered<Vec<Term>> {
        let result = self.block(&self.declared().body.stmts)?;
        self.give(&result.unwrap_or_else(|| Term::zero(&Ty::Unit)))
    }

    /// Gives the result, if it returns.
    pub fn block(&mut self, stmts: &[Stmt]) -> Lowered<Option<Term>> {
        for stmt in stmts {
            if let Some(result) = self.stmt(stmt)? {
                return Ok(Some(result));
            }
        }
        Ok(None)
    }

    fn stmt(&mut self, stmt: &Stmt) -> Lowered<Option<Term>> {
        self.span = stmt.span;
        match &stmt.kind {
            StmtKind::Assume(_) | StmtKind::Size(_) => {}
            StmtKind::Own(place) => self.own(place)?,
            StmtKind::OwnRange { first, from, to, length } => {
                self.own_range(first, from, to, *length)?
            }
            StmtKind::Check { name, condition } => self.named_check(name, condition)?,
            StmtKind::Let(local, value) => {
                let name = &self.declared().body.locals[*local].name;
                self.locals[*local] = Some(self.named_expr(value, name)?);
            }
            StmtKind::Run(call) => drop(self.expr(call)?),
            StmtKind::Return(None) => return Ok(Some(Term::zero(&Ty::Unit))),
            StmtKind::Return(Some(value)) => return self.expr(value).map(Some),
            StmtKind::If(test, then, otherwise) => {
                let test = self.expr(test)?;
                if is_spatial_block(then) || is_spatial_block(otherwise) {
                    let taken = if self.branch(test)? { then } else { otherwise };
                    return self.block(taken);
                }
                self.guarded(test.clone(), |path| path.block(then))?;
                self.guarded(test.negated(), |path| path.block(otherwise))?;
            }
            StmtKind::For(local, source, body) => return self.for_loop(*local, source, body),
            StmtKind::Validate { function, .. } => {
                let name = self.pass.spec.pure[*function].title();
                let noun = if self.is_java() { "method" } else { "function" };
                return self.refuse(format!("a predicate that is code, the {noun} `{name}`"));
            }
        }
        Ok(None)
    }

    fn named_check(&mut self, name: &str, condition: &Expr) -> Lowered<()> {
        let span = self.span;
        let is_named = crate::names::identifier(name) == name;
        let said = self.expr(condition).and_then(|condition| {
            self.span = span;
            self.check(condition, is_named.then(|| name.into()))
        });
        match said {
            // Without a check the formula is only weaker. Without what it owns, it would be wrong.
            Err(Stop::Refused(cause)) if !owns(condition) => {
                let part = format!("check `{name}` of `{}`", self.declared().name);
                self.conjuncts.push(Conjunct::Omitted(Omission { part, cause }));
                Ok(())
            }
            other => other,
        }
    }
}

/// Whether it may claim memory.
pub fn owns(expr: &Expr) -> bool {
    matches!(expr.kind, ExprKind::Pred(..) | ExprKind::String(_))
        || expr.operands().into_iter().any(owns)
}

/// Whether it may become more than a condition.
pub fn is_spatial(expr: &Expr) -> bool {
    let is_loop = match &expr.kind {
        ExprKind::In(item, range) if matches!(range.kind, ExprKind::Range { .. }) => {
            return is_spatial(item) || range.operands().into_iter().any(is_spatial);
        }
        kind => matches!(kind, ExprKind::Comprehension { .. } | ExprKind::Range { .. }),
    };
    is_loop
        || matches!(expr.kind, ExprKind::Pred(..) | ExprKind::String(_))
        || expr.operands().into_iter().any(is_spatial)
}

fn is_spatial_block(stmts: &[Stmt]) -> bool {
    let mut found = false;
    walk_stmts(stmts, &mut |stmt| {
        found |= match stmt.kind {
            StmtKind::Assume(_) | StmtKind::Size(_) => false,
            StmtKind::Check { .. } | StmtKind::Let(..) | StmtKind::If(..) => {
                stmt.operands().into_iter().any(is_spatial)
            }
            _ => true,
        };
    });
    found
}
