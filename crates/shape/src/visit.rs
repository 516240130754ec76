//! Walks over the lowered form, for analyses that care about only a few constructs.

use crate::ir::{Arg, Expr, ExprKind, Place, PredId, Spec, Step, Stmt, StmtKind};

impl Place {
    /// The base, then each index.
    pub fn operands(&self) -> Vec<&Expr> {
        let indexes = self.path.iter().filter_map(|step| match step {
            Step::Element { index, .. } => Some(index),
            _ => None,
        });
        std::iter::once(&*self.base).chain(indexes).collect()
    }
}

impl Arg {
    /// What is evaluated to pass it.
    pub fn expr(&self) -> Option<&Expr> {
        match self {
            Arg::Value { value, .. } | Arg::Temporary { value, .. } => Some(value),
            Arg::Lvalue { address, .. } => Some(address),
            Arg::Word(_) => None,
        }
    }
}

impl Expr {
    /// Its direct parts, in the order of evaluation.
    pub fn operands(&self) -> Vec<&Expr> {
        use ExprKind::*;
        match &self.kind {
            Int(_) | Bool(_) | Null | Local(_) | Symbol(_) | Size | AllocFailed => Vec::new(),
            Read(place) | Address(place) | Owned(place) => place.operands(),
            Container { pointer: a, .. }
            | Cast(a)
            | Not(a)
            | Member(a, _)
            | Builtin(_, a)
            | Reference(_, a)
            | String(a) => vec![a],
            Arith(_, a, b) | Compare(_, a, b) | And(a, b) | Or(a, b) | Join(a, b) => vec![a, b],
            Subtract(a, b) | In(a, b) | Index(a, b) | Range { from: a, to: b, .. } => vec![a, b],
            If(a, b, c) | Slice(a, b, c) => vec![a, b, c],
            Collection(items) | Pred(_, items) | Pure(_, items) => items.iter().collect(),
            Record(fields) => fields.iter().map(|(_, field)| field).collect(),
            Comprehension { source, filter, item, .. } => {
                [Some(&**source), filter.as_deref(), Some(&**item)].into_iter().flatten().collect()
            }
        }
    }

    /// Calls `each` on it and on everything in it.
    pub fn walk<'a>(&'a self, each: &mut dyn FnMut(&'a Expr)) {
        each(self);
        self.operands().into_iter().for_each(|operand| operand.walk(each));
    }

    /// The conditions that `&&` joins at its top.
    pub fn conjuncts(&self) -> Vec<&Expr> {
        match &self.kind {
            ExprKind::And(a, b) => [a.conjuncts(), b.conjuncts()].concat(),
            _ => vec![self],
        }
    }
}

impl Stmt {
    /// Its own expressions, without those of the statements in it.
    pub fn operands(&self) -> Vec<&Expr> {
        use StmtKind::*;
        match &self.kind {
            Own(place) => place.operands(),
            OwnRange { first, from, to, .. } => [vec![from, to], first.operands()].concat(),
            Check { condition: e, .. } | Assume(e) | Let(_, e) | Run(e) | Size(e) => vec![e],
            If(e, ..) | For(_, e, _) | Validate { call: e, .. } => vec![e],
            Return(result) => result.iter().collect(),
        }
    }
}

/// Calls `each` on every statement, nested ones too.
pub fn walk_stmts<'a>(stmts: &'a [Stmt], each: &mut dyn FnMut(&'a Stmt)) {
    for stmt in stmts {
        each(stmt);
        match &stmt.kind {
            StmtKind::If(_, then, otherwise) => {
                walk_stmts(then, each);
                walk_stmts(otherwise, each);
            }
            StmtKind::For(_, _, body) => walk_stmts(body, each),
            _ => {}
        }
    }
}

/// Calls `each` on every expression in these statements.
pub fn walk_exprs<'a>(stmts: &'a [Stmt], each: &mut dyn FnMut(&'a Expr)) {
    walk_stmts(stmts, &mut |stmt| stmt.operands().into_iter().for_each(|e| e.walk(each)));
}

impl Spec {
    /// The predicates that these statements can come to run, each once.
    pub fn reachable(&self, stmts: &[Stmt]) -> Vec<PredId> {
        let mut found = Vec::new();
        let mut pending = vec![stmts];
        while let Some(stmts) = pending.pop() {
            walk_exprs(stmts, &mut |expr| {
                if let ExprKind::Pred(pred, _) = expr.kind
                    && !found.contains(&pred)
                {
                    found.push(pred);
                    pending.push(&self.preds[pred].body.stmts);
                }
            });
        }
        found
    }
}
