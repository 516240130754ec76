//! Compiles checks, whose form decides how the values in them are chosen.

use heapwright_shape::Span;
use heapwright_shape::ir::{Body, Compare, Expr, ExprKind, StmtKind};
use heapwright_shape::visit::walk_stmts;

use super::compile::Compiler;
use super::{Instr, Mode};

impl Compiler<'_> {
    pub(super) fn check(&mut self, name: &str, condition: &Expr) {
        self.code.names.push(name.into());
        self.site.check = Some(self.code.names.len() as u32 - 1);
        let (conjuncts, mut exits) = (condition.conjuncts(), Vec::new());
        for (index, breach) in self.breaches.iter().enumerate() {
            for broken in conjuncts.iter().filter(|conjunct| breach.contains(&conjunct.span)) {
                let kept = self.emit(Instr::Breach { bit: 1 << index, target: 0 });
                self.conjuncts(&conjuncts, Some(broken.span));
                exits.push(self.emit(Instr::Jump(0)));
                self.land([kept]);
            }
        }
        self.conjuncts(&conjuncts, None);
        self.land(exits);
    }

    /// Fails unless all hold, but for the one at `broken`, which must not.
    fn conjuncts(&mut self, conjuncts: &[&Expr], broken: Option<Span>) {
        for conjunct in conjuncts {
            if broken == Some(conjunct.span) {
                let (is_false, never) = (self.jump_if(conjunct, false), self.int(0));
                self.emit(Instr::Require(never));
                self.land(is_false);
            } else if !self.alternatives(conjunct) {
                self.require(conjunct);
            }
        }
    }

    /// Fails unless a condition holds. An ordering that must hold tries no value that breaks it.
    fn require(&mut self, condition: &Expr) {
        if let Some((a, b, strict, swapped)) = as_below(condition) {
            let (a, b) = (self.expr(a), self.expr(b));
            let (a, b) = if swapped { (b, a) } else { (a, b) };
            self.emit(Instr::RequireBelow { a, b, strict });
            return;
        }
        match &condition.kind {
            ExprKind::And(a, b) => [a, b].into_iter().for_each(|side| self.require(side)),
            ExprKind::Or(a, b) => {
                let done = self.jump_if(a, true);
                self.require(b);
                self.land(done);
            }
            _ => {
                let condition = self.expr(condition);
                self.emit(Instr::Require(condition));
            }
        }
    }

    /// Compiles `x == e`, `e == x`, `x in c`, or an `||` of these with one `x`, so that an `x` not
    /// yet chosen takes those values. False if the conjunct has another form.
    fn alternatives(&mut self, conjunct: &Expr) -> bool {
        let text = |expr: &Expr| self.spec.sources.text(expr.span);
        let sides = disjuncts(conjunct);
        let shared =
            |x: &&Expr| sides.iter().all(|side| subjects(side).iter().any(|y| text(x) == text(y)));
        let Some(subject) = subjects(sides[0]).into_iter().find(shared).map(text) else {
            return false;
        };
        let mut exits = Vec::new();
        for (index, side) in sides.iter().enumerate() {
            let mode = if index + 1 == sides.len() { Mode::Must } else { Mode::Offer };
            let holds = match &side.kind {
                ExprKind::Compare(_, left, right) => {
                    let (a, b) = (self.expr(left), self.expr(right));
                    let (a, b) =
                        if self.spec.sources.text(left.span) == subject { (a, b) } else { (b, a) };
                    self.value(|to| Instr::Equal { to, a, b, mode })
                }
                ExprKind::In(item, list) => self.membership(item, list, mode),
                _ => continue,
            };
            if mode == Mode::Offer {
                exits.push(self.emit(Instr::Branch { condition: holds, when: true, target: 0 }));
            }
        }
        self.land(exits);
        true
    }
}

fn disjuncts(expr: &Expr) -> Vec<&Expr> {
    match &expr.kind {
        ExprKind::Or(a, b) => [disjuncts(a), disjuncts(b)].concat(),
        _ => vec![expr],
    }
}

/// The parts of a condition that could take their value from it.
fn subjects(condition: &Expr) -> Vec<&Expr> {
    let parts = match &condition.kind {
        ExprKind::Compare(Compare::Eq, a, b) => vec![&**a, &**b],
        ExprKind::In(item, _) => vec![&**item],
        _ => Vec::new(),
    };
    let literal =
        |e: &Expr| matches!(e.kind, ExprKind::Int(_) | ExprKind::Bool(_) | ExprKind::Null);
    parts.into_iter().filter(|part| !literal(part)).collect()
}

/// The sides of an ordering as written, whether it is strict, and whether the right is the lesser.
fn as_below(condition: &Expr) -> Option<(&Expr, &Expr, bool, bool)> {
    match &condition.kind {
        ExprKind::Compare(Compare::Eq | Compare::Ne, ..) => None,
        ExprKind::Compare(op, a, b) => {
            let strict = matches!(op, Compare::Lt | Compare::Gt);
            Some((a, b, strict, matches!(op, Compare::Gt | Compare::Ge)))
        }
        _ => None,
    }
}

/// A guess at which parameters bound the keys of a search tree. The tables verify it as they go.
pub fn bound_params(body: &Body) -> [Option<usize>; 2] {
    let mut bounds = [None, None];
    walk_stmts(&body.stmts, &mut |stmt| {
        let (StmtKind::Check { condition, .. } | StmtKind::Assume(condition)) = &stmt.kind else {
            return;
        };
        for (a, b, strict, swapped) in condition.conjuncts().into_iter().filter_map(as_below) {
            let sides = if swapped { [b, a] } else { [a, b] };
            for (bound, side) in bounds.iter_mut().zip(sides) {
                if let ExprKind::Local(local) = side.kind
                    && strict
                    && local < body.params
                {
                    bound.get_or_insert(local);
                }
            }
        }
    });
    bounds
}
