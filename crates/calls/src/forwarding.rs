//! Ops that only make a call, and pass on their parameters as they are.

use heapwright_heap::{Kind, Root, TypeId, Types};
use heapwright_shape::Span;
use heapwright_shape::ir::{Arg, Body, Call, Expr, ExprKind, Local, Method, MethodKind, Op, Ty};

pub const NOWHERE: Span = Span { file: 0, start: 0, end: 0 };

fn language_type(types: &Types, ty: TypeId) -> Ty {
    match types[ty].kind {
        Kind::Pointer(target) => Ty::Ptr(target),
        Kind::Record { .. } => Ty::Ptr(ty),
        Kind::Bool => Ty::Bool,
        _ => Ty::Int,
    }
}

pub fn local(op: &Op, local: usize) -> Expr {
    Expr { kind: ExprKind::Local(local), ty: op.body.locals[local].ty.clone(), span: NOWHERE }
}

/// For a struct that is passed by value, the op takes its address.
pub fn calling(name: &str, (callee, unit): (&str, usize), params: &[TypeId], types: &Types) -> Op {
    let name_of = |index: usize| format!("arg{index}");
    let declare =
        |(index, &ty)| Local { name: name_of(index), ty: language_type(types, ty), span: NOWHERE };
    let locals = Vec::from_iter(params.iter().enumerate().map(declare));
    let root = |(local, &ty): (&Local, &TypeId)| Root {
        name: local.name.clone(),
        ty: if local.ty == Ty::Int { Types::LONG_LONG } else { ty },
    };
    let roots = Some(locals.iter().zip(params).map(root).collect());
    let (args, result, method, throws) = Default::default();
    let call = Call { callee: callee.into(), unit, args, result, method, throws, span: NOWHERE };
    let body = Body { params: params.len(), locals, stmts: Vec::new(), roots };
    let mut op =
        Op { name: name.into(), span: NOWHERE, body, call, after: Vec::new(), needed: Vec::new() };
    let pass = |(index, &ty): (usize, &TypeId)| match types[ty].kind {
        Kind::Record { .. } => Arg::Lvalue { name: name_of(index), ty, address: local(&op, index) },
        _ => Arg::Value { name: name_of(index), ty, value: local(&op, index) },
    };
    op.call.args = params.iter().enumerate().map(pass).collect();
    op
}

/// `result` is what a variable for its result is called.
pub fn of_method(name: &str, method: &Method, result: &str, types: &Types) -> Op {
    let callee = if method.kind == MethodKind::Constructor {
        &types[method.owner].name
    } else {
        &method.name
    };
    let mut op = calling(name, (callee, 0), &method.params, types);
    op.call.method = Some(method.clone());
    if !matches!(types[method.result].kind, Kind::Void | Kind::Float) {
        bind_result(&mut op, method.result, result, types);
    }
    op
}

pub fn bind_result(op: &mut Op, ty: TypeId, name: &str, types: &Types) {
    op.call.result = Some((op.body.locals.len(), ty));
    op.body.locals.push(Local { name: name.into(), ty: language_type(types, ty), span: NOWHERE });
}
