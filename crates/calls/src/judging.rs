//! An op that calls nothing and then runs a predicate, so that a sequence can end by judging a state.

use heapwright_heap::{Heap, Types};
use heapwright_shape::Spec;
use heapwright_shape::ir::{
    Arg, Body, Call, Expr, ExprKind, Method, MethodKind, Op, PredId, Stmt, StmtKind,
};

use crate::world::Choice;

impl Choice {
    /// A step of that op, which has this number.
    pub(crate) fn judging(op: usize, args: &[i128]) -> Choice {
        Choice { op, params: args.into(), arguments: Vec::new(), new: Heap::default(), size: 0 }
    }
}

/// It is the last op, and has the predicate's parameters.
pub fn with_judging_op(spec: &Spec, id: PredId) -> Spec {
    let (mut spec, pred) = (spec.clone(), &spec.preds[id]);
    let (span, locals) = (pred.span, pred.body.locals[..pred.body.params].to_vec());
    let args = (locals.iter().enumerate()).map(|(index, local)| Expr {
        kind: ExprKind::Local(index),
        ty: local.ty.clone(),
        span,
    });
    let run = Expr { kind: ExprKind::Pred(id, args.collect()), ty: pred.result.clone(), span };
    let method = idle_method(&mut spec.schema.types);
    let (callee, args) = match method {
        Some(_) => ("Object".into(), Vec::new()),
        None => ("(void)".into(), vec![Arg::Word("0".into())]),
    };
    let unit = spec.ops.first().map_or(0, |op| op.call.unit);
    spec.ops.push(Op {
        name: pred.name.clone(),
        span,
        body: Body {
            params: locals.len(),
            locals,
            stmts: Vec::new(),
            roots: pred.body.roots.clone(),
        },
        call: Call { callee, unit, args, result: None, method, throws: Vec::new(), span },
        after: vec![Stmt { kind: StmtKind::Run(run), span }],
        needed: Vec::new(),
    });
    spec
}

/// `new Object()`, in Java.
fn idle_method(types: &mut Types) -> Option<Method> {
    let owner = types.class_named("java.lang.Object")?;
    Some(Method {
        owner,
        name: "<init>".into(),
        descriptor: "()V".into(),
        kind: MethodKind::Constructor,
        is_public: true,
        params: Vec::new(),
        result: types.pointer_to(owner),
    })
}
