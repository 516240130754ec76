//! The code that is to be emitted, and the slots through which its values pass.

use heapwright_shape::Spec;
use heapwright_shape::ir::{Arg, Body, Expr, ExprKind, LocalId, PredId, Stmt, StmtKind, Ty};
use heapwright_shape::visit::walk_stmts;

/// What a variable belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Owner {
    Pred(PredId),
    Op(usize),
}

/// Somewhere that a value is kept. All records of one type share their slots, as do all
/// collections, so that one C type serves them and nothing has to be converted.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Slot {
    Local(Owner, LocalId),
    Result(PredId),
    Field(Ty, usize),
    /// The elements that have this type.
    Element(Ty),
}

/// The predicates and ops that are called from outside.
#[derive(Clone, Copy)]
pub struct Entries<'a, 'b> {
    pub spec: &'a Spec,
    pub owners: &'b [Owner],
}

impl Owner {
    pub fn body(self, spec: &Spec) -> &Body {
        match self {
            Owner::Pred(pred) => &spec.preds[pred].body,
            Owner::Op(op) => &spec.ops[op].body,
        }
    }

    /// Calls `each` on every statement, on both sides of an op's call.
    pub fn stmts<'a>(self, spec: &'a Spec, each: &mut dyn FnMut(&'a Stmt)) {
        walk_stmts(&self.body(spec).stmts, each);
        if let Owner::Op(op) = self {
            walk_stmts(&spec.ops[op].after, each);
        }
    }

    /// Calls `each` on every expression, the arguments of an op's call too.
    pub fn exprs<'a>(self, spec: &'a Spec, each: &mut dyn FnMut(&'a Expr)) {
        self.stmts(spec, &mut |stmt| stmt.operands().into_iter().for_each(|expr| expr.walk(each)));
        if let Owner::Op(op) = self {
            spec.ops[op].call.args.iter().filter_map(Arg::expr).for_each(|expr| expr.walk(each));
        }
    }

    /// The slot that an expression takes its value from, if it only does that.
    pub fn source(self, expr: &Expr) -> Option<Slot> {
        match &expr.kind {
            ExprKind::Local(local) => Some(Slot::Local(self, *local)),
            ExprKind::Member(record, index) => Some(Slot::Field(record.ty.clone(), *index)),
            ExprKind::Pred(pred, _) => Some(Slot::Result(*pred)),
            _ => None,
        }
    }

    /// The slot that a statement fills, and with what.
    pub fn store(self, stmt: &Stmt) -> Option<(Slot, &Expr)> {
        match (&stmt.kind, self) {
            (StmtKind::Let(local, value), _) => Some((Slot::Local(self, *local), value)),
            (StmtKind::Return(Some(value)), Owner::Pred(pred)) => Some((Slot::Result(pred), value)),
            _ => None,
        }
    }
}

/// The slots that an expression itself fills, and with what.
pub fn stores(expr: &Expr) -> Vec<(Slot, &Expr)> {
    let element = |item: &Expr| Slot::Element(item.ty.clone());
    match &expr.kind {
        ExprKind::Pred(pred, args) => {
            (0..).map(|param| Slot::Local(Owner::Pred(*pred), param)).zip(args).collect()
        }
        ExprKind::Record(fields) => {
            fields.iter().map(|(at, value)| (Slot::Field(expr.ty.clone(), *at), value)).collect()
        }
        ExprKind::Collection(items) => items.iter().map(|item| (element(item), item)).collect(),
        ExprKind::Comprehension { item, .. } => vec![(element(item), item)],
        _ => Vec::new(),
    }
}

impl Entries<'_, '_> {
    /// The entries, and every predicate that they can come to run.
    pub fn reachable(&self) -> Vec<Owner> {
        let (mut found, mut next) = (self.owners.to_vec(), 0);
        while let Some(&owner) = found.get(next) {
            owner.exprs(self.spec, &mut |expr| {
                if let ExprKind::Pred(pred, _) = expr.kind
                    && !found.contains(&Owner::Pred(pred))
                {
                    found.push(Owner::Pred(pred));
                }
            });
            next += 1;
        }
        found
    }
}
