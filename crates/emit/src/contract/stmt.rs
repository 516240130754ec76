//! Statements.

use heapwright_shape::ir::{Expr, ExprKind, LocalId, Stmt, StmtKind, Ty};
use heapwright_shape::{Span, Spec};

use super::Emitter;
use super::expr::has_statements;
use crate::text::{bare, call, declare, literal};

/// What generated code calls a statement that fails: its name or text, and where it stands.
pub fn label(spec: &Spec, what: &str, span: Span) -> String {
    let location = spec.sources.locate(span);
    let file = location.path.file_name().unwrap_or_default().to_string_lossy();
    let label = format!("`{}` ({file}:{})", what.trim_end_matches(';'), location.line);
    label.split_whitespace().collect::<Vec<_>>().join(" ")
}

impl Emitter<'_> {
    pub(super) fn block(&mut self, stmts: &[Stmt]) {
        let known = self.owned.len();
        stmts.iter().for_each(|stmt| self.stmt(stmt));
        self.owned.truncate(known);
    }

    pub(super) fn label(&self, what: &str, span: Span) -> String {
        literal(&label(self.scope.spec, what, span))
    }

    pub(super) fn bind(&mut self, local: LocalId, ty: &Ty, value: &str) {
        let declaration = declare(&self.c_type(ty), &self.locals[local]);
        self.out.line(format!("{declaration} = {};", bare(value)));
    }

    pub(super) fn stmt(&mut self, stmt: &Stmt) {
        let text = self.scope.spec.sources.text(stmt.span);
        match &stmt.kind {
            StmtKind::Own(place) => self.own(place, &self.label(text, stmt.span)),
            StmtKind::OwnRange { first, from, to, length } => {
                self.own_range(first, [from, to], *length, &self.label(text, stmt.span));
            }
            StmtKind::Check { name, condition } => {
                let condition = self.expr(condition);
                self.out.line(call("hw_check", [condition, self.label(name, stmt.span)]) + ";");
            }
            // Inputs satisfy it already, so it matters only for what it owns.
            StmtKind::Assume(condition) if has_statements(condition) => {
                self.out.open("if (!hw->called)");
                let condition = self.expr(condition);
                self.out.line(call("hw_check", [condition, self.label(text, stmt.span)]) + ";");
                self.out.close();
            }
            StmtKind::Assume(_) => {}
            StmtKind::Let(local, value) => {
                let text = self.last_expr(value);
                self.bind(*local, &value.ty, &text);
            }
            StmtKind::Run(expr) | StmtKind::Size(expr) => {
                let text = self.last_expr(expr);
                self.out.line(if expr.ty == Ty::Unit {
                    format!("{text};")
                } else {
                    format!("(void){text};")
                });
            }
            StmtKind::Return(None) => self.out.line("return;"),
            StmtKind::Return(Some(result)) => {
                let result = self.last_expr(result);
                self.out.line(format!("return {};", bare(&result)));
            }
            StmtKind::If(condition, then, otherwise) => {
                let condition = self.expr(condition);
                self.out.open(format!("if ({})", bare(&condition)));
                self.block(then);
                if !otherwise.is_empty() {
                    self.out.otherwise();
                    self.block(otherwise);
                }
                self.out.close();
            }
            StmtKind::For(local, source, body) => {
                self.each(*local, source, |this| this.block(body))
            }
        }
    }

    /// A loop that binds `local` to each element of `source`.
    pub(super) fn each(&mut self, local: LocalId, source: &Expr, body: impl FnOnce(&mut Self)) {
        if let ExprKind::Range { from, to, inclusive } = &source.kind {
            let [first, end] = self.operands([from, to]);
            let (end, name) = (self.settled(to, end), self.locals[local].clone());
            let below = if *inclusive { "<=" } else { "<" };
            self.out.open(format!(
                "for (hw_int {name} = {}; {name} {below} {end}; {name}++)",
                bare(&first)
            ));
        } else {
            let (element, items) = self.elements(source);
            let (items, index) =
                (self.temporary(&Ty::Seq(element.clone().into()), &items), self.names.fresh("i"));
            self.out
                .open(format!("for (size_t {index} = 0; {index} < hw_len({items}); {index}++)"));
            let item = self.unboxed(element, &format!("hw_items(hw, {items})[{index}]"));
            self.bind(local, element, &item);
        }
        body(self);
        self.out.close();
    }
}
