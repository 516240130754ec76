//! The order in which declarations are checked, and the signatures and bodies of predicates and ops.

use std::collections::HashMap;

use heapwright_heap::Root;

use super::templates::Instance;
use super::{Callee, Check, Checker, Frame, Part, Stop, distinct, fail, refuse, twice};
use crate::ir::{Body, ExprKind, Op, Pred, PredId, Stmt, StmtKind, Ty};
use crate::load::MAX_ERRORS;
use crate::source::{Diagnostic, Span};
use crate::syntax::ast::{self, Decl, Name};
use crate::visit::walk_exprs;

/// Analyses of which predicate reaches which are quadratic.
const MAX_PREDICATES: usize = 2000;

impl<'a> Checker<'a> {
    /// Each pass needs only what those before it found, so the file's order does not matter.
    pub(super) fn declarations(&mut self, decls: &'a [Decl]) {
        self.pass(decls, |checker, decl| match decl {
            Decl::Pred(pred) => checker.declare_pred(pred),
            Decl::Pure(name) if checker.is_java() => checker.pure_method(name),
            Decl::Pure(name) => checker.pure(name),
            Decl::Allocator { allocate, release } => checker.allocator(allocate, release),
            _ => Ok(()),
        });
        let mut views = HashMap::new();
        self.pass(decls, |checker, decl| match decl {
            Decl::View(view) => checker.view(view, &mut views).inspect_err(|_| {
                checker.broken_views.insert(view.name.text.clone());
            }),
            _ => Ok(()),
        });
        self.pass(decls, |checker, decl| match decl {
            Decl::Values { record, path, among } => checker.values(record, path, among),
            Decl::Pattern { name, from, route } => checker.pattern(name, from, route),
            Decl::Choose { function, among } => checker.choose(function, among),
            _ => Ok(()),
        });
        let mut ops = HashMap::new();
        self.pass(decls, |checker, decl| match decl {
            Decl::Op(op) => match ops.insert(&op.name.text, op.name.span) {
                Some(first) => twice(&format!("the op `{}`", op.name.text), op.name.span, first),
                None => checker.op(op),
            },
            _ => Ok(()),
        });
        self.pred_bodies();
        self.mark_recursion();
    }

    fn pass(&mut self, decls: &'a [Decl], mut each: impl FnMut(&mut Self, &'a Decl) -> Check<()>) {
        for decl in decls {
            self.frame = Frame::default();
            if self.errors.len() < MAX_ERRORS
                && let Err(Stop::Error(error)) = each(self, decl)
            {
                self.errors.push(*error);
            }
        }
    }

    /// Gives a name its meaning, which `meaning` works out unless the name is taken.
    pub(super) fn declare(
        &mut self,
        name: &Name,
        meaning: impl FnOnce(&mut Self) -> Check<Callee<'a>>,
    ) -> Check<()> {
        let key = (name.text.clone(), self.sources.is_built_in(name.span));
        if let Some(&(_, first)) = self.callees.get(&key) {
            return twice(&format!("`{}`", name.text), name.span, first);
        }
        let meaning = meaning(self);
        self.callees.insert(key, (*meaning.as_ref().unwrap_or(&Callee::Broken), name.span));
        meaning.map(drop)
    }

    fn declare_pred(&mut self, pred: &'a ast::Pred) -> Check<()> {
        self.declare(&pred.name, |checker| {
            if pred.template.is_empty() {
                return checker.signature(pred, None).map(Callee::Pred);
            }
            distinct(&pred.template).map(|()| Callee::Template(pred))
        })
    }

    /// Adds a predicate to the spec, and leaves its body for later.
    pub(super) fn signature(
        &mut self,
        pred: &'a ast::Pred,
        instance: Option<Instance<'a>>,
    ) -> Check<PredId> {
        if self.spec.preds.len() == MAX_PREDICATES {
            return fail(pred.name.span, format!("there are over {MAX_PREDICATES} predicates"));
        }
        let frame = Frame { instance: instance.clone(), ..Frame::default() };
        let outer = std::mem::replace(&mut self.frame, frame);
        let signature = self.params(&pred.params).and_then(|body| {
            let result = pred.result.as_ref().map_or(Ok(Ty::Unit), |result| self.ty(result))?;
            Ok((body, result))
        });
        let signature = signature.map_err(|stop| self.trace(stop));
        self.frame = outer;
        let (body, result) = signature?;
        self.spec.preds.push(Pred {
            name: pred.name.text.clone(),
            span: pred.name.span,
            shared: pred.shared,
            recursive: false,
            inner: instance.is_some(),
            result,
            body,
        });
        self.pending.push((pred, instance));
        Ok(self.spec.preds.len() - 1)
    }

    /// Binds the parameters, and gives a body without statements.
    fn params(&mut self, params: &[(Name, ast::Type)]) -> Check<Body> {
        distinct(params.iter().map(|(name, _)| name))?;
        let mut roots = Vec::new();
        for (name, written) in params {
            let ty = self.ty(written)?;
            roots.push(self.c_type_of(&ty).map(|ty| Root { name: name.text.clone(), ty }));
            self.bind(name, ty)?;
        }
        self.frame.params = params.len();
        let (locals, roots) = (self.frame.locals.clone(), roots.into_iter().collect());
        Ok(Body { params: params.len(), locals, stmts: Vec::new(), roots })
    }

    /// Checking a body can add instances of templates, which then wait their turn.
    fn pred_bodies(&mut self) {
        let mut blamed: Vec<Span> = Vec::new();
        let mut id = 0;
        while id < self.pending.len() && self.errors.len() < MAX_ERRORS {
            let (pred, instance) = self.pending[id].clone();
            let culprits = [pred.name.span, instance.as_ref().map_or(pred.name.span, |i| i.origin)];
            self.frame = Frame { part: Part::Pred, instance, ..Frame::default() };
            if let Err(Stop::Error(error)) = self.pred_body(id, pred).map_err(|s| self.trace(s))
                && !culprits.iter().any(|culprit| blamed.contains(culprit))
            {
                blamed.extend(culprits);
                self.errors.push(*error);
            }
            id += 1;
        }
    }

    fn pred_body(&mut self, id: PredId, pred: &ast::Pred) -> Check<()> {
        self.params(&pred.params)?;
        self.frame.result = pred.result.as_ref().map(|_| self.spec.preds[id].result.clone());
        let validation = pred.validator.as_ref().map(|function| self.validation(pred, function));
        let mut stmts = Vec::from_iter(validation.transpose()?);
        stmts.extend(self.block(&pred.body)?);
        if self.frame.result.is_some() && !always_returns(&stmts) {
            let message = format!("`{}` can reach its end without a result", pred.name.text);
            return refuse(pred.name.span, message, "end every path with `return …;`");
        }
        let body = &mut self.spec.preds[id].body;
        (body.stmts, body.locals) = (stmts, std::mem::take(&mut self.frame.locals));
        Ok(())
    }

    fn op(&mut self, op: &ast::Op) -> Check<()> {
        let mut body = self.params(&op.params)?;
        let scalar = |ty: &Ty| matches!(ty, Ty::Int | Ty::Bool | Ty::Ptr(_));
        if let Some(param) = body.locals.iter().find(|param| !scalar(&param.ty)) {
            return refuse(
                param.span,
                "an op's parameter must be an `int`, a `bool` or a pointer",
                "for a sequence, take a pointer and a length, and `own p[0..n];`",
            );
        }
        let (mut call, mut after) = (None, Vec::new());
        self.frame.part = Part::AboveCall;
        for stmt in &op.body {
            match (&stmt.kind, &call) {
                (ast::StmtKind::Call(written), None) if self.is_java() => {
                    let (lowered, [expecting, verifying]) = self.java_call(written, stmt.span)?;
                    let above = self.frame.locals.len();
                    body.stmts.extend(expecting);
                    (call, after) = (Some(((lowered, Vec::new()), above)), verifying);
                    self.frame.part = Part::BelowCall;
                }
                (ast::StmtKind::Call(written), None) => {
                    let above = self.frame.locals.len();
                    call = Some((self.call(written, stmt.span)?, above));
                    self.frame.part = Part::BelowCall;
                }
                (ast::StmtKind::Call(_), Some(((first, _), _))) => {
                    return Err(Diagnostic::error(stmt.span, "an op has only one `call`")
                        .related(first.span, "the first")
                        .help("write two ops, or one function that makes both calls")
                        .into());
                }
                (_, None) => body.stmts.push(self.stmt(stmt)?),
                (_, Some(_)) => after.push(self.stmt(stmt)?),
            }
        }
        let Some(((call, lvalues), above)) = call else {
            let message = format!("the op `{}` has no `call`", op.name.text);
            return refuse(op.name.span, message, "`call f(…);` runs the code under test");
        };
        let mut needed = [self.needed(&after, above), lvalues].concat();
        let is_outcome = |local| {
            call.result.is_some_and(|(result, _)| result == local)
                || call.throws.iter().any(|throws| throws.thrown == local)
        };
        needed.retain(|expr| !matches!(expr.kind, ExprKind::Local(local) if is_outcome(local)));
        body.locals = std::mem::take(&mut self.frame.locals);
        let (name, span) = (op.name.text.clone(), op.name.span);
        self.spec.ops.push(Op { name, span, body, call, after, needed });
        Ok(())
    }

    fn mark_recursion(&mut self) {
        let preds = &mut self.spec.preds;
        let callees: Vec<_> = preds.iter().map(|pred| direct_callees(&pred.body.stmts)).collect();
        for (id, direct) in callees.iter().enumerate() {
            direct
                .iter()
                .filter(|&&other| other != id)
                .for_each(|&other| preds[other].inner = true);
            let mut reached = vec![false; preds.len()];
            let mut stack = direct.clone();
            while let Some(next) = stack.pop() {
                if !std::mem::replace(&mut reached[next], true) {
                    stack.extend(&callees[next]);
                }
            }
            preds[id].recursive = reached[id];
        }
    }
}

fn direct_callees(stmts: &[Stmt]) -> Vec<PredId> {
    let mut callees = Vec::new();
    walk_exprs(stmts, &mut |expr| {
        if let ExprKind::Pred(callee, _) = expr.kind {
            callees.push(callee);
        }
    });
    callees
}

fn always_returns(stmts: &[Stmt]) -> bool {
    stmts.iter().any(|stmt| match &stmt.kind {
        StmtKind::Return(_) => true,
        StmtKind::If(_, then, otherwise) => always_returns(then) && always_returns(otherwise),
        _ => false,
    })
}
