//! Statements.

use heapwright_heap::Types;
use heapwright_shape::ir::{Expr, ExprKind, LocalId, PureId, Stmt, StmtKind, Ty};

use super::Emitter;
use crate::text::{bare, call};

fn always_returns(stmt: &Stmt) -> bool {
    match &stmt.kind {
        StmtKind::If(_, then, otherwise) => {
            then.iter().any(always_returns) && otherwise.iter().any(always_returns)
        }
        kind => matches!(kind, StmtKind::Return(_)),
    }
}

impl<'a> Emitter<'_, 'a> {
    pub(super) fn block(&mut self, stmts: &'a [Stmt]) {
        // Java refuses a statement that cannot be reached.
        let end = stmts.iter().position(always_returns).map_or(stmts.len(), |last| last + 1);
        stmts[..end].iter().for_each(|stmt| self.stmt(stmt));
    }

    /// What a block that may not run owns is not surely owned after it.
    fn inner_block(&mut self, stmts: &'a [Stmt]) {
        let owned = self.owned.len();
        self.block(stmts);
        self.owned.truncate(owned);
    }

    fn stmt(&mut self, stmt: &'a Stmt) {
        let line = match &stmt.kind {
            StmtKind::Own(place) => self.own(place, stmt.span),
            StmtKind::OwnRange { first, from, to, .. } => {
                return self.own_range(first, from, to, stmt.span);
            }
            StmtKind::Check { name, condition } => {
                call("check", [self.expr(condition), self.label(name, stmt.span)])
            }
            StmtKind::Assume(_) => return,
            StmtKind::Let(_, value) | StmtKind::Run(value) if value.ty == Ty::Unit => {
                self.expr(value)
            }
            StmtKind::Let(local, value) => {
                let value = self.expr(value);
                format!("{} = {}", self.target(*local), bare(&value))
            }
            StmtKind::Run(value) if matches!(value.kind, ExprKind::Pred(..)) => self.expr(value),
            StmtKind::Run(value) | StmtKind::Size(value) => call("ignore", [self.expr(value)]),
            StmtKind::Return(None) => "return".into(),
            StmtKind::Return(Some(value)) if value.ty == Ty::Unit => self.expr(value) + ";\nreturn",
            StmtKind::Return(Some(value)) => format!("return {}", bare(&self.expr(value))),
            StmtKind::If(condition, then, otherwise) => {
                let condition = self.expr(condition);
                self.out.open(format!("if ({})", bare(&condition)));
                self.inner_block(then);
                if !otherwise.is_empty() {
                    self.out.reopen("else");
                    self.inner_block(otherwise);
                }
                return self.out.close();
            }
            StmtKind::For(local, source, body) => {
                self.open_loop(*local, source);
                self.inner_block(body);
                return self.out.close();
            }
            StmtKind::Validate { name, function, call } => {
                self.validate(self.label(name, stmt.span), *function, call)
            }
        };
        self.out.line(line + ";");
    }

    fn target(&mut self, local: LocalId) -> String {
        if self.fields.contains(&local) {
            self.locals[local].clone()
        } else {
            self.declaration(local)
        }
    }

    /// A range is not built, so that an early turn can fail first.
    pub(super) fn open_loop(&mut self, local: LocalId, source: &'a Expr) {
        let value = if let ExprKind::Range { from, to, inclusive } = &source.kind {
            let [first, turns, turn] =
                ["first", "turns", "turn"].map(|name| self.names.fresh(name));
            let (from, to) = (self.expr(from), self.expr(to));
            let length = call("rangeLength", [&first, &to, &inclusive.to_string()]);
            self.out.line(format!("long {first} = {};\nlong {turns} = {length};", bare(&from)));
            self.out.open(format!("for (long {turn} = 0; isTurn({turn}, {turns}); {turn}++)"));
            format!("add({first}, {turn}, \"\")")
        } else {
            let (item, items) = (self.names.fresh("item"), self.in_order(source));
            self.out.open(format!("for (long {item} : {items}.items())"));
            self.source.unpack(&self.body.locals[local].ty, &item)
        };
        let declared = self.declaration(local);
        self.out.line(format!("{declared} = {};", bare(&value)));
    }

    fn validate(&mut self, label: String, function: PureId, whole: &'a Expr) -> String {
        self.source.open_all();
        let (args, run) = (whole.operands(), self.pure_call(function, whole.operands()));
        let validator = match self.source.spec.pure[function].result {
            Types::VOID => format!("() -> {{ {run}; return true; }}"),
            _ => format!("() -> {run}"),
        };
        let references = args.into_iter().filter(|arg| arg.ty.target().is_some());
        let roots: Vec<String> = references.map(|arg| self.expr(arg)).collect();
        call("validate", [label, validator].into_iter().chain(roots))
    }
}
