//! Warnings about ops: nothing checked, and parameters that do nothing.

use std::collections::HashSet;

use super::owns;
use crate::ir::{Arg, Expr, ExprKind, LocalId, Op, Spec, Stmt, StmtKind, Ty};
use crate::source::Diagnostic;
use crate::visit::{walk_exprs, walk_stmts};

/// An op that frees its structure rightly ends at its call, and only its name gives that away.
const RELEASING: [&str; 9] =
    ["free", "destroy", "delete", "release", "dispose", "drop", "unref", "close", "fini"];

pub(super) fn unchecked(spec: &Spec, op: &Op) -> Option<Diagnostic> {
    let names = format!("{} {}", op.name, op.call.callee).to_lowercase();
    let owned_before = owns(spec, &op.body.stmts);
    let frees = owned_before && !spec.schema.types.is_java();
    if frees && RELEASING.iter().any(|word| names.contains(word)) {
        return None;
    }
    let mut checks = owns(spec, &op.after) || !spec.reachable(&op.after).is_empty();
    walk_stmts(&op.after, &mut |stmt| checks |= matches!(stmt.kind, StmtKind::Check { .. }));
    let (message, help) = if !checks {
        (
            "checks nothing below its call",
            "run the structure's predicate again, and `check` what changed",
        )
    } else if frees && !owns(spec, &op.after) {
        (
            "owns memory above its call and none below",
            "ownership starts afresh at the call, so whatever it does not free will be a leak",
        )
    } else {
        return None;
    };
    Some(Diagnostic::warning(op.span, format!("`{}` {message}", op.name)).help(help))
}

fn note_local(found: &mut HashSet<LocalId>, expr: &Expr) {
    if let ExprKind::Local(local) = expr.kind {
        found.insert(local);
    }
}

fn locals_in(stmts: &[Stmt]) -> HashSet<LocalId> {
    let mut found = HashSet::new();
    walk_exprs(stmts, &mut |expr| note_local(&mut found, expr));
    found
}

pub(super) fn idle_params(spec: &Spec, op: &Op) -> Vec<Diagnostic> {
    let (above, below) = (locals_in(&op.body.stmts), locals_in(&op.after));
    let (mut passed, mut as_integer) = (HashSet::new(), HashSet::new());
    for arg in op.call.args.iter().filter_map(Arg::expr) {
        arg.walk(&mut |expr| {
            note_local(&mut passed, expr);
            if let (ExprKind::Cast(operand), Ty::Int) = (&expr.kind, &expr.ty) {
                note_local(&mut as_integer, operand);
            }
        });
    }
    let params = op.body.locals[..op.body.params].iter().enumerate();
    let idle = params.filter(|(id, param)| !above.contains(id) && !param.name.starts_with('_'));
    idle.filter_map(|(id, param)| {
        let name = &param.name;
        let (message, help) = if !passed.contains(&id) && !below.contains(&id) {
            (format!("`{name}` is never used"), "pass it to the call, or remove it".to_owned())
        } else if param.ty.target().is_some_and(|target| spec.schema.types.boxes(target).is_none())
            && !as_integer.contains(&id)
        {
            (
                format!("`{name}` will always be null"),
                format!("above the call, write `own {name};` or say what it equals"),
            )
        } else {
            return None;
        };
        Some(Diagnostic::warning(param.span, message).help(help))
    })
    .collect()
}
