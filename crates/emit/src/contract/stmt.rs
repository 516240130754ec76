//! Statements.

use heapwright_shape::ir::{Expr, ExprKind, LocalId, Stmt, StmtKind, Ty};
use heapwright_shape::{Span, Spec};

use super::{Emitter, Need, Slot, Target};
use crate::text::{bare, call, declare, literal};

fn place_of(spec: &Spec, span: Span) -> String {
    let location = spec.sources.locate(span);
    let file = location.path.file_name().unwrap_or_default().to_string_lossy();
    format!("{file}:{}", location.line)
}

/// What generated code calls a statement that fails: its name or text, and where it stands.
pub fn label(spec: &Spec, what: &str, span: Span) -> String {
    let label = format!("`{}` ({})", what.trim_end_matches(';'), place_of(spec, span));
    label.split_whitespace().collect::<Vec<_>>().join(" ")
}

pub fn always_returns(stmts: &[Stmt]) -> bool {
    stmts.iter().any(|stmt| match &stmt.kind {
        StmtKind::If(_, then, otherwise) => always_returns(then) && always_returns(otherwise),
        kind => matches!(kind, StmtKind::Return(_)),
    })
}

impl Emitter<'_> {
    pub(crate) fn block(&mut self, stmts: &[Stmt]) {
        stmts.iter().for_each(|stmt| self.stmt(stmt));
    }

    fn inner_block(&mut self, stmts: &[Stmt]) {
        let subject = self.function.subject.clone();
        self.block(stmts);
        self.function.subject = subject;
    }

    pub(crate) fn place_of(&self, span: Span) -> String {
        place_of(self.scope.spec, span)
    }

    pub(super) fn label(&self, what: &str, span: Span) -> String {
        match self.target {
            Target::Test => literal(&label(self.scope.spec, what, span)),
            Target::Guard => {
                call("HW_AT", [what.trim_end_matches(';'), &self.place_of(span)].map(literal))
            }
        }
    }

    /// Declares a variable, if anything reads it.
    pub(crate) fn bind(&mut self, local: LocalId, value: &str) {
        let slot = Slot::Local(self.function.owner, local);
        if let Some(c_type) = self.slot_type(&slot) {
            self.define(&c_type, &self.name_of(local), value);
        }
    }

    fn stmt(&mut self, stmt: &Stmt) {
        let text = self.scope.spec.sources.text(stmt.span);
        self.function.place = self.place_of(stmt.span);
        match &stmt.kind {
            StmtKind::Own(place) => self.own(place, &self.label(text, stmt.span)),
            StmtKind::OwnRange { first, from, to, length } => {
                self.own_range(first, [from, to], *length, &self.label(text, stmt.span));
            }
            StmtKind::Check { name, condition } => {
                self.check(condition, &self.label(name, stmt.span));
            }
            // Inputs satisfy it already, so it matters only for what it owns.
            StmtKind::Assume(condition) if self.target == Target::Test && can_own(condition) => {
                self.open("if (!hw->called)");
                self.check(condition, &self.label(text, stmt.span));
                self.out.close();
            }
            StmtKind::Assume(_) => {}
            StmtKind::Let(local, value) => self.let_stmt(*local, value),
            StmtKind::Run(expr) | StmtKind::Size(expr) => self.discard(expr),
            StmtKind::Validate { name, call, .. } => {
                self.validate(call, &self.label(name, stmt.span))
            }
            StmtKind::Return(result) => self.return_stmt(result.as_ref()),
            StmtKind::If(condition, then, otherwise) => {
                let condition = self.expr(condition);
                self.open(format!("if ({})", bare(&condition)));
                self.inner_block(then);
                if !otherwise.is_empty() {
                    self.out.otherwise();
                    self.inner_block(otherwise);
                }
                self.out.close();
            }
            StmtKind::For(local, source, body) => {
                self.each(*local, source, |this| this.inner_block(body))
            }
        }
    }

    fn check(&mut self, condition: &Expr, label: &str) {
        let fails = self.negation(condition);
        let subject = self.function.subject.clone().unwrap_or("NULL".into());
        self.line(format!("if ({})", bare(&fails)));
        self.line(format!("    return hw_failed(hw, {label}, {subject});"));
    }

    /// Only a test has predicates that are code: a guard could not say what they read.
    fn validate(&mut self, validator: &Expr, label: &str) {
        self.runtime.insert("reach.h");
        for pointer in validator.operands().into_iter().filter(|arg| matches!(arg.ty, Ty::Ptr(_))) {
            let pointer = self.expr(pointer);
            self.line(format!("hw_reach(hw, {});", bare(&pointer)));
        }
        self.line(format!("hw_heap.validating = {label};"));
        if validator.ty == Ty::Unit {
            let run = self.expr(validator);
            self.line(format!("{run};"));
        } else {
            self.check(validator, label);
        }
        self.line("hw_heap.validating = NULL;");
    }

    fn let_stmt(&mut self, local: LocalId, value: &Expr) {
        let slot = Slot::Local(self.function.owner, local);
        // The call can put its result straight into the variable, if that is kept alike.
        if let ExprKind::Pred(pred, args) = &value.kind
            && !self.is_unrolled(*pred)
            && self.need(&slot) == self.need(&Slot::Result(*pred))
            && self.ranges.slot(&slot) == self.ranges.slot(&Slot::Result(*pred))
        {
            self.run_pred(*pred, args, Some(&self.name_of(local)));
        } else if let Some(value) = self.wanted(value, &slot) {
            self.bind(local, &value);
        }
    }

    /// A loop that binds `local` to each element of `source`.
    pub(super) fn each(&mut self, local: LocalId, source: &Expr, body: impl FnOnce(&mut Self)) {
        let slot = Slot::Local(self.function.owner, local);
        let ExprKind::Range { from, to, inclusive } = &source.kind else {
            let (element, items) = self.elements(source);
            return self.each_item(&items, |this, item| {
                // An element is there in full, however little is read of it.
                if this.need(&slot) != Need::Nothing {
                    this.demand(slot, Need::Value);
                    let item = this.unboxed(element, item);
                    this.bind(local, &item);
                }
                body(this);
            });
        };
        self.demand(slot.clone(), Need::Value);
        let [first, end] = self.operands([from, to]);
        let (end, name) = (self.settled(to, Need::Value, end), self.name_of(local));
        let test = format!("{name} {} {end}", if *inclusive { "<=" } else { "<" });
        let c_type = self.slot_type(&slot).unwrap_or_default();
        self.count_up((&c_type, &name), bare(&first), &test, body);
    }

    /// A loop over the sequence `items`. `body` is given the element, still boxed.
    pub(super) fn each_item(&mut self, items: &str, body: impl FnOnce(&mut Self, &str)) {
        let items = self.temporary("hw_seq", "each", &call("hw_flat", ["hw", items]));
        let index = self.function.names.fresh("at");
        let (test, item) =
            (format!("{index} < hw_len({items})"), format!("{items}->items[{index}]"));
        self.count_up(("size_t", &index), "0", &test, |this| body(this, &item));
    }

    fn count_up(
        &mut self,
        (c_type, name): (&str, &str),
        first: &str,
        test: &str,
        body: impl FnOnce(&mut Self),
    ) {
        let alive = if self.target == Target::Guard { " && hw_ok(hw)" } else { "" };
        self.note_variable(c_type, name);
        self.enter_loop();
        self.open(format!("for ({} = {first}; {test}{alive}; {name}++)", declare(c_type, name)));
        body(self);
        self.out.close();
        self.leave_loop();
    }
}

fn can_own(expr: &Expr) -> bool {
    matches!(expr.kind, ExprKind::Pred(..) | ExprKind::String(_))
        || expr.operands().into_iter().any(can_own)
}
