//! The ways to start a walk: a predicate, the two halves of an op, and a `values` declaration.

use heapwright_heap::{Heap, Instance};
use heapwright_shape::ir::{Arg, Body, ExprKind, Op, PredId, Stmt, StmtKind, Ty, ValuesId};
use heapwright_shape::visit::walk_stmts;
use heapwright_shape::{PureFunctions, Span, Spec};

use crate::outcome::{Outcome, Stop, Walk};
use crate::value::Value;
use crate::walker::Walker;

#[derive(Clone, Copy)]
pub struct Evaluator<'a> {
    pub spec: &'a Spec,
    pub pure: &'a dyn PureFunctions,
}

impl Evaluator<'_> {
    pub fn pred(&self, pred: PredId, input: &Instance) -> Walk {
        self.walk_pred(pred, input, true)
    }

    /// As [`pred`](Self::pred), on a heap that was not generated from it: `assume` is ignored.
    pub fn foreign(&self, pred: PredId, input: &Instance) -> Walk {
        self.walk_pred(pred, input, false)
    }

    /// The numbers or addresses that a `values` declaration gives at a size.
    pub fn values(&self, values: ValuesId, size: u32) -> Result<Vec<i128>, Stop> {
        let (heap, body) = (Heap::default(), &self.spec.values[values].body);
        let mut walker = Walker::new(*self, &heap);
        walker.target_size = Some(size);
        walker.frame.locals = vec![Value::Unit; body.locals.len()];
        let listed = walker.block(&body.stmts)?;
        let items = listed.iter().filter_map(Value::elements).flat_map(|list| list.iter());
        Ok(items.filter_map(Value::number).collect())
    }

    fn walk_pred(&self, pred: PredId, input: &Instance, assumes: bool) -> Walk {
        let mut walker = Walker::new(*self, &input.heap);
        walker.assumes = assumes;
        let root = &self.spec.preds[pred];
        let outcome = parameters(&root.body, input, root.span, true)
            .and_then(|args| walker.call(pred, args, root.span));
        walker.finish(outcome, self.declares_size(&root.body.stmts))
    }

    /// The statements above the call, then the call's arguments.
    pub fn before(&self, op: &Op, input: &Instance) -> Walk {
        let mut walker = Walker::new(*self, &input.heap);
        let mut arguments = Vec::new();
        let passed = || op.call.args.iter().filter_map(Arg::expr);
        let outcome = parameters(&op.body, input, op.span, true).and_then(|mut variables| {
            variables.resize(op.body.locals.len(), Value::Unit);
            walker.frame.locals = variables;
            walker.block(&op.body.stmts)?;
            for expr in passed() {
                walker.frame.seen.clear();
                arguments.push((walker.text(expr.span), expr.ty.clone(), walker.expr(expr)?));
            }
            Ok(Value::Unit)
        });
        let mut sized = self.declares_size(&op.body.stmts);
        for expr in passed() {
            expr.walk(&mut |part| {
                if let ExprKind::Pred(pred, _) = part.kind {
                    sized |= self.declares_size(&self.spec.preds[pred].body.stmts);
                }
            });
        }
        Walk { arguments, ..walker.finish(outcome, sized) }
    }

    /// The statements below the call, on the heap that the call left. Objects keep their numbers,
    /// new ones follow, and released ones are `freed`. `assume` is ignored. If the statements
    /// succeed, an allocated object that is neither freed nor owned at least in part is a leak.
    pub fn after(
        &self,
        op: &Op,
        before: &Walk,
        heap: &Heap,
        result: Option<i128>,
        alloc_failed: bool,
    ) -> Walk {
        let mut walker = Walker::new(*self, heap);
        walker.assumes = false;
        walker.alloc_failed = alloc_failed;
        let outcome = variables_after(op, before, result).and_then(|variables| {
            walker.frame.locals = variables;
            walker.block(&op.after)?;
            if self.spec.schema.types.is_java() {
                return Ok(Value::Unit);
            }
            let leaked: Vec<usize> = (self.spec.schema.symbols.len()..heap.objects.len())
                .filter(|&object| {
                    !heap.objects[object].freed && walker.usage[object].route.is_none()
                })
                .collect();
            walker.leak(&leaked, op, before).map_or(Ok(Value::Unit), Err)
        });
        walker.finish(outcome, self.declares_size(&op.after))
    }

    /// Whether these statements can come to a `size` statement.
    fn declares_size(&self, stmts: &[Stmt]) -> bool {
        let mut found = false;
        let mut look = |stmt: &Stmt| found |= matches!(stmt.kind, StmtKind::Size(_));
        walk_stmts(stmts, &mut look);
        for pred in self.spec.reachable(stmts) {
            walk_stmts(&self.spec.preds[pred].body.stmts, &mut look);
        }
        found
    }
}

/// Only `named` pointers start a path.
pub(crate) fn parameters(
    body: &Body,
    input: &Instance,
    span: Span,
    named: bool,
) -> Outcome<Vec<Value>> {
    if input.args.len() != body.params {
        let (given, wanted) = (input.args.len(), body.params);
        let what = format!("an input with {given} arguments for {wanted} parameters");
        return Err(Stop::not_modelled(what, span));
    }
    (body.locals.iter().zip(&input.args))
        .map(|(local, &number)| match local.ty {
            Ty::Ptr(_) if !named => Ok(Value::bare(&local.ty, number)),
            Ty::Int | Ty::Bool | Ty::Ptr(_) => {
                Ok(Value::scalar(&local.ty, number).named(&local.name))
            }
            _ => Err(Stop::not_modelled("a collection or a record as an input", local.span)),
        })
        .collect()
}

fn variables_after(op: &Op, before: &Walk, result: Option<i128>) -> Outcome<Vec<Value>> {
    before.outcome.clone()?;
    let mut variables = before.variables.clone();
    variables.resize(op.body.locals.len(), Value::Unit);
    if let Some((local, _)) = op.call.result {
        let missing = || Stop::not_modelled("a call whose result is unknown", op.call.span);
        variables[local] = Value::scalar(&op.body.locals[local].ty, result.ok_or_else(missing)?);
    }
    // The path by which a variable was found may lead elsewhere now, but its name still holds.
    let named = variables.into_iter().zip(&op.body.locals);
    Ok(named.map(|(value, local)| value.named(&local.name)).collect())
}
