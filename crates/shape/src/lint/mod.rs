//! Warnings about shape files that are valid but would test less than they seem to.

mod fields;
mod ops;

use crate::ir::{Expr, ExprKind, Pred, Spec, Stmt, StmtKind, Ty};
use crate::source::Diagnostic;
use crate::visit::{walk_exprs, walk_stmts};

/// The warnings, in the order of the text.
pub fn lint(spec: &Spec) -> Vec<Diagnostic> {
    let mut warnings = [lint_contracts(spec), fields::unnamed_fields(spec)].concat();
    warnings.sort_by_key(|warning| warning.span);
    warnings.dedup();
    warnings
}

/// Without those about fields that stay zero, which a run can see for itself.
pub fn lint_contracts(spec: &Spec) -> Vec<Diagnostic> {
    let mut warnings = Vec::new();
    for op in &spec.ops {
        warnings.extend(ops::unchecked(spec, op));
        warnings.extend(ops::idle_params(spec, op));
        warnings.extend(constant_checks(&op.body.stmts));
        warnings.extend(constant_checks(&op.after));
    }
    for pred in spec.preds.iter().filter(|pred| !spec.sources.is_built_in(pred.span)) {
        warnings.extend(constant_checks(&pred.body.stmts));
        warnings.extend(empty_recursion(spec, pred));
    }
    warnings.extend(fields::unread_values(spec));
    // The instances of a template say the same things about the same lines.
    warnings.sort_by_key(|warning| warning.span);
    warnings.dedup();
    warnings
}

/// Whether these statements, or the predicates that they run, own anything.
fn owns(spec: &Spec, stmts: &[Stmt]) -> bool {
    let directly = |stmts: &[Stmt]| {
        let mut found = false;
        walk_stmts(stmts, &mut |stmt| {
            found |= matches!(stmt.kind, StmtKind::Own(_) | StmtKind::OwnRange { .. })
                || stmt.validates();
        });
        walk_exprs(stmts, &mut |expr| found |= matches!(expr.kind, ExprKind::String(_)));
        found
    };
    directly(stmts) || spec.reachable(stmts).iter().any(|&id| directly(&spec.preds[id].body.stmts))
}

fn is_constant(condition: &Expr) -> bool {
    use ExprKind::*;
    let mut varies = false;
    condition.walk(&mut |expr| {
        varies |= matches!(
            expr.kind,
            Local(_) | AllocFailed | Read(_) | Owned(_) | String(_) | Pred(..) | Pure(..)
        );
    });
    let mirrored = match &condition.kind {
        Compare(_, a, b) => matches!((&a.kind, &b.kind), (Local(a), Local(b)) if a == b),
        _ => false,
    };
    !varies || mirrored
}

fn constant_checks(stmts: &[Stmt]) -> Vec<Diagnostic> {
    let mut warnings = Vec::new();
    let mut branched = false;
    walk_stmts(stmts, &mut |stmt| match &stmt.kind {
        StmtKind::If(..) => branched = true,
        // This is how to say that a case must not arise.
        StmtKind::Check { condition: Expr { kind: ExprKind::Bool(false), .. }, .. } if branched => {
        }
        StmtKind::Check { condition, .. } if is_constant(condition) => warnings.push(
            Diagnostic::warning(condition.span, "this check comes out the same on every heap")
                .help("it should compare something that the walk read with what is expected"),
        ),
        _ => {}
    });
    warnings
}

/// Whether it asks if a pointer that it was given is owned, or is in a collection: the mark of a
/// second pass over nodes that another predicate owns.
fn revisits(pred: &Pred) -> bool {
    let is_given = |pointer: &Expr| matches!((&pointer.kind, &pointer.ty), (ExprKind::Local(local), Ty::Ptr(_)) if *local < pred.body.params);
    let mut found = false;
    walk_exprs(&pred.body.stmts, &mut |expr| match &expr.kind {
        ExprKind::In(pointer, _) => found |= is_given(pointer),
        ExprKind::Owned(place) => found |= is_given(&place.base),
        _ => {}
    });
    found
}

/// A recursion over integers or collections alone is a function, and has nothing to own.
fn empty_recursion(spec: &Spec, pred: &Pred) -> Option<Diagnostic> {
    let params = &pred.body.locals[..pred.body.params];
    let walks = pred.recursive && params.iter().any(|param| matches!(param.ty, Ty::Ptr(_)));
    (walks && !owns(spec, &pred.body.stmts) && !revisits(pred)).then(|| {
        Diagnostic::warning(pred.span, format!("`{}` is recursive but owns nothing", pred.name))
            .help("it adds nothing to the size, and can read only what others own; is an `own` missing?")
    })
}
