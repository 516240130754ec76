//! Statements. A check is assumed above the call, and proved below it.

use heapwright_logic::{Bool, Int};
use heapwright_shape::ir::{Compare, Expr, ExprKind, Reference, Stmt, StmtKind, Ty};
use heapwright_symbolic::Outcome;

use super::inputs::Domain;
use super::{Phase, Walk};
use crate::value::{Value, element};

impl Walk<'_, '_> {
    /// Gives what a `return` does.
    pub fn block(&mut self, stmts: &[Stmt], locals: &mut [Value]) -> Outcome<Option<Value>> {
        for (index, stmt) in stmts.iter().enumerate() {
            match &stmt.kind {
                StmtKind::Own(place) => self.own(place, locals)?,
                StmtKind::OwnRange { first, from, to, length } => {
                    let ends = (self.int(from, locals)?, self.int(to, locals)?);
                    self.impose_domains()?;
                    self.own_range(first, ends, *length, locals)?;
                }
                StmtKind::Assume(_) if self.phase == Phase::After => {}
                StmtKind::Check { condition, .. } | StmtKind::Assume(condition) => {
                    self.check(condition, locals)?
                }
                StmtKind::Let(local, value) => {
                    locals[*local] = self.expr(value, locals)?;
                    continue;
                }
                StmtKind::Run(call) => _ = self.expr(call, locals)?,
                StmtKind::Return(None) => return Ok(Some(Value::Unit)),
                StmtKind::Return(Some(value)) => return self.expr(value, locals).map(Some),
                StmtKind::If(condition, then, otherwise) => {
                    let branch = if self.branch(condition, locals)? { then } else { otherwise };
                    if let Some(result) = self.block(branch, locals)? {
                        return Ok(Some(result));
                    }
                }
                StmtKind::For(local, source, body) => {
                    let collection = self.expr(source, locals)?;
                    for item in self.elements(&collection, &source.ty)? {
                        locals[*local] = item;
                        if let Some(result) = self.block(body, locals)? {
                            return Ok(Some(result));
                        }
                    }
                }
                StmtKind::Size(size) => self.declare_size(size, locals)?,
                StmtKind::Validate { function, .. } => {
                    return self.validate(*function, &stmts[index + 1..], locals).map(|()| None);
                }
            }
            self.impose_domains()?;
        }
        Ok(None)
    }

    pub fn declare_size(&mut self, size: &Expr, locals: &mut [Value]) -> Outcome {
        let mut size = self.int(size, locals)?;
        let (Phase::Before, Some(so_far)) = (self.phase, self.declared_size) else { return Ok(()) };
        self.free_of_domain(size);
        let most = self.bounds.size.map_or(crate::context::MOST_OBJECTS, i128::from);
        let room = self.logic().sub(most.into(), so_far);
        let fits = self.logic().within(size, 0, room);
        self.state().assume(fits)?;
        if self.census.is_some() {
            size = self.state().number(size, "a size")?.into();
        }
        self.declared_size = Some(self.logic().add(so_far, size));
        Ok(())
    }

    /// Forks on a condition, a conjunct at a time.
    pub fn branch(&mut self, condition: &Expr, locals: &mut [Value]) -> Outcome<bool> {
        let truth = self.truth(condition, locals)?;
        self.impose_domains()?;
        self.state().decide(truth)
    }

    #[inline]
    pub fn demand(&mut self, condition: Bool) -> Outcome {
        if self.phase != Phase::Before {
            return if self.state().holds(condition)? { Ok(()) } else { self.fail() };
        }
        let is_known = self.logic().truth(condition) == Some(true);
        if is_known { Ok(()) } else { self.state().assume(condition) }
    }

    pub fn check(&mut self, condition: &Expr, locals: &mut [Value]) -> Outcome {
        let is_before = self.phase == Phase::Before;
        let truth = match &condition.kind {
            ExprKind::And(a, b) => {
                return self.check(a, locals).and_then(|()| self.check(b, locals));
            }
            ExprKind::In(item, source) if is_before && matches!(item.ty, Ty::Ptr(_)) => {
                let (item, collection) = (self.int(item, locals)?, self.expr(source, locals)?);
                return self.choose_member(item, &collection, element(&source.ty));
            }
            ExprKind::Compare(Compare::Eq, a, b) if self.census.is_some() && a.ty == Ty::Int => {
                let (a, b) = (self.int(a, locals)?, self.int(b, locals)?);
                self.tie(a, b)?
            }
            _ => self.truth(condition, locals)?,
        };
        if is_before
            && !self.unbound.is_empty()
            && let Some(number) = self.narrowed(condition, locals)?
        {
            self.free_of_domain(number);
        }
        if is_before { self.state().assume(truth) } else { self.demand(truth) }
    }

    fn free_of_domain(&mut self, number: Int) {
        let logic = &mut self.worker.state.logic;
        self.unbound.retain(|&(other, domain)| {
            matches!(domain, Domain::Float(..)) || !logic.same(number, other)
        });
    }

    /// The number without a domain yet that a check lists the values of.
    fn narrowed(&mut self, condition: &Expr, locals: &mut [Value]) -> Outcome<Option<Int>> {
        let candidates = match &condition.kind {
            ExprKind::Compare(Compare::Eq, a, b) => [a, b],
            ExprKind::In(item, _) => [item, item],
            ExprKind::Or(a, b) => {
                let both = self.narrowed(a, locals)?.zip(self.narrowed(b, locals)?);
                return Ok(both
                    .filter(|&(a, b)| self.logic().same(a, b))
                    .map(|(number, _)| number));
            }
            _ => return Ok(None),
        };
        for candidate in candidates.into_iter().filter(|expr| expr.ty == Ty::Int) {
            use ExprKind::{Local, Read};
            let is_plain = matches!(
                candidate.kind,
                Local(_) | Read(_) | ExprKind::Reference(Reference::Unbox | Reference::Length, _)
            );
            let number =
                if is_plain { self.attempt(|walk| walk.int(candidate, locals))? } else { None };
            let logic = &mut self.worker.state.logic;
            if number.is_some_and(|number| {
                self.unbound.iter().any(|&(other, _)| logic.same(number, other))
            }) {
                return Ok(number);
            }
        }
        Ok(None)
    }
}
