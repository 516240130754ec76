//! Predicates and ops as C functions over the runtime's walk.

mod expr;
mod place;
mod stmt;
mod values;

use std::collections::BTreeSet;
use std::ops::Range;

use heapwright_heap::TypeId;
use heapwright_shape::ir::{Body, Expr, ExprKind, LocalId, Pred, PredId, Stmt, StmtKind, Ty};

pub use stmt::label;

use crate::scope::{Names, Scope};
use crate::text::{Lines, bare, call, declare, identifier, integer};
use crate::thunk::{self, Thunk, carrier};

/// The C for some ops.
pub struct Contract {
    pub text: String,
    /// The runtime files that it needs before it.
    pub runtime: BTreeSet<&'static str>,
}

pub(crate) struct Emitter<'a> {
    scope: Scope<'a>,
    runtime: BTreeSet<&'static str>,
    /// Record types and orders, in an order that C accepts.
    declarations: Lines,
    records: Vec<String>,
    orders: Vec<Ty>,
    out: Lines,
    // The function being written:
    names: Names,
    locals: Vec<String>,
    /// Bits that are sure to be owned here, from where these variables point.
    owned: Vec<(LocalId, Range<u64>)>,
}

impl Contract {
    /// Defines `check_OP` for each op, and `hw_prepare`. With `reports`, each call's result goes to
    /// `hw_returned`.
    pub fn new(scope: Scope, ops: &[usize], reports: bool) -> Contract {
        let spec = scope.spec;
        let mut emitter = Emitter::new(scope);
        let mut preds = BTreeSet::new();
        for op in ops.iter().map(|&op| &spec.ops[op]) {
            let mut stmts = [&op.body.stmts[..], &op.after].concat();
            let args = op.call.args.iter().filter_map(|arg| arg.expr());
            stmts.extend(args.map(|arg| Stmt { kind: StmtKind::Run(arg.clone()), span: arg.span }));
            preds.extend(spec.reachable(&stmts));
        }
        thunk::imports(scope, ops, &mut emitter.out);
        for &pred in &preds {
            let head = emitter.begin_pred(pred, "");
            emitter.out.line(format!("{head};"));
        }
        preds.into_iter().for_each(|pred| emitter.pred(pred));
        ops.iter().for_each(|&op| emitter.op(op, reports));
        emitter.prepare();
        Contract { text: emitter.declarations.text + &emitter.out.text, runtime: emitter.runtime }
    }
}

impl<'a> Emitter<'a> {
    pub fn new(scope: Scope<'a>) -> Self {
        let (declarations, records, orders, out, locals, owned) = Default::default();
        let (runtime, names) = (BTreeSet::from(["footprint.h"]), scope.names());
        Emitter { scope, runtime, declarations, records, orders, out, names, locals, owned }
    }

    fn pred_name(&self, pred: PredId) -> String {
        let preds = &self.scope.spec.preds;
        let name = identifier(&preds[pred].name);
        let repeated = preds[..pred].iter().any(|other| identifier(&other.name) == name);
        if repeated { format!("pred_{name}_{pred}") } else { format!("pred_{name}") }
    }

    /// Starts a function, and gives its head.
    fn begin(&mut self, name: &str, body: &Body, result: &Ty) -> String {
        self.names = self.scope.names();
        self.locals = body.locals.iter().map(|local| self.names.fresh(&local.name)).collect();
        self.owned.clear();
        let mut params = vec!["hw_walk *hw".to_owned()];
        for (index, local) in body.locals[..body.params].iter().enumerate() {
            params.push(declare(&self.c_type(&local.ty), &self.locals[index]));
        }
        format!("HW_PLAIN static {}", declare(&self.c_type(result), &call(name, params)))
    }

    fn begin_pred(&mut self, id: PredId, suffix: &str) -> String {
        let pred = &self.scope.spec.preds[id];
        self.begin(&(self.pred_name(id) + suffix), &pred.body, &pred.result)
    }

    fn pred(&mut self, id: PredId) {
        let pred = &self.scope.spec.preds[id];
        let remembered =
            pred.shared || pred.recursive && self.may_recur_first(&pred.body.stmts).is_none();
        let head = self.begin_pred(id, if remembered { "_body" } else { "" });
        self.out.line("");
        self.out.open(head);
        if pred.recursive {
            self.out.line("hw_descend(hw);");
        }
        self.block(&pred.body.stmts);
        self.out.close();
        if remembered {
            self.remember(id, pred);
        }
    }

    /// `None` if a recursive call can come before any `own`; else whether one is sure to be made.
    fn may_recur_first(&self, stmts: &[Stmt]) -> Option<bool> {
        let preds = &self.scope.spec.preds;
        for stmt in stmts {
            let mut recurs = false;
            let mut note = |expr: &Expr| {
                recurs |= matches!(expr.kind, ExprKind::Pred(pred, _) if preds[pred].recursive)
            };
            stmt.operands().into_iter().for_each(|expr| expr.walk(&mut note));
            let owns = match &stmt.kind {
                _ if recurs => return None,
                StmtKind::Own(_) | StmtKind::Return(_) => true,
                StmtKind::If(_, then, otherwise) => {
                    self.may_recur_first(then)? & self.may_recur_first(otherwise)?
                }
                StmtKind::For(_, _, body) => self.may_recur_first(body).map(|_| false)?,
                _ => false,
            };
            if owns {
                return Some(true);
            }
        }
        Some(false)
    }

    /// Wraps a predicate's body in a comparison of its arguments with those of earlier calls.
    fn remember(&mut self, id: PredId, pred: &Pred) {
        self.runtime.insert("calls.h");
        let head = self.begin_pred(id, "");
        let args = self.locals[..pred.body.params].to_vec();
        let params = pred
            .body
            .locals
            .iter()
            .zip(&args)
            .map(|(local, name)| (name.clone(), local.ty.clone()));
        let key = Ty::Record(params.chain([("hw_end".to_owned(), Ty::Bool)]).collect());
        let record = format!(
            "(({}){{{}}})",
            self.c_type(&key),
            [&args[..], &["0".into()]].concat().join(", ")
        );
        let (boxed, order) = (self.boxed(&key, &record), self.order(&key));
        let body = call(&(self.pred_name(id) + "_body"), ["hw".to_owned()].into_iter().chain(args));
        let result = if pred.result == Ty::Unit {
            format!("({body}, 0)")
        } else {
            self.boxed(&pred.result, &body)
        };
        self.out.line("");
        self.out.open(head);
        self.out.line(format!(
            "hw_call *hw_this = hw_enter(hw, {id}, {}, {boxed}, {order});",
            u8::from(pred.shared)
        ));
        self.out.line("if (!hw_this->done)");
        self.out.line(format!("    hw_leave(hw, hw_this, {result});"));
        if pred.result != Ty::Unit {
            let result = self.unboxed(&pred.result, "hw_this->result");
            self.out.line(format!("return {};", bare(&result)));
        }
        self.out.close();
    }

    fn op(&mut self, index: usize, reports: bool) {
        let spec = self.scope.spec;
        let (op, thunk) = (&spec.ops[index], Thunk::of_op(spec, index));
        let head =
            self.begin(&format!("hw_check_{}", thunk::op_name(spec, index)), &op.body, &Ty::Unit);
        self.out.line("");
        self.out.open(head);
        op.body.stmts.iter().for_each(|stmt| self.stmt(stmt));
        let exprs = thunk.sources.iter().filter_map(|&source| op.call.args[source].expr());
        let mut args = Vec::new();
        for (expr, carrier) in exprs.zip(thunk.carriers(self.scope.types())) {
            let value = self.expr(expr);
            let value = self.settled(expr, value);
            args.push(carried(carrier, &value));
        }
        self.out.line("hw_call_begins();");
        let run = call(&thunk.name, args);
        match op.call.result {
            Some((_, ty)) => self.out.line(format!(
                "{} = {run};",
                declare(carrier(self.scope.types(), ty), "hw_result")
            )),
            None => self.out.line(format!("{run};")),
        }
        self.out.line("hw_call_ends(hw);");
        if let Some((local, ty)) = op.call.result {
            let local_ty = &op.body.locals[local].ty;
            self.bind(local, local_ty, &self.received(ty, "hw_result"));
            if reports {
                let result = self.boxed(local_ty, &self.locals[local].clone());
                self.out.line(format!("hw_returned({result});"));
            }
        }
        self.owned.clear();
        self.block(&op.after);
        self.out.line("hw_check_leaks(hw);");
        self.out.close();
    }

    /// A value of the real code's type `ty`, as the language reads it.
    pub fn received(&self, ty: TypeId, value: &str) -> String {
        match carrier(self.scope.types(), ty) {
            "double" => call("hw_whole", [value]),
            "void *" => value.into(),
            _ => format!("(hw_int){value}"),
        }
    }

    /// Defines the stand-ins for chosen functions, and `hw_prepare`, which installs them.
    fn prepare(&mut self) {
        let (scope, mut steps) = (self.scope, Vec::new());
        for (index, choice) in scope.spec.choices.iter().enumerate() {
            let (function, types) = (&choice.function, scope.types());
            let result = match carrier(types, function.result) {
                "double" => &types[function.result].spelling,
                other => other,
            };
            let head = declare(result, &format!("hw_chosen_{}(void)", function.name));
            self.out.line("");
            if function.defined {
                let address = scope.address_of(&function.name, function.unit);
                steps.push(format!("hw_redirect({address}, (void *)hw_chosen_{});", function.name));
            } else {
                self.out.line(format!("{head} __asm__(\"{}\");", function.name));
            }
            let values: Vec<String> = choice.values.iter().map(|&value| integer(value)).collect();
            self.out.open(format!("HW_PLAIN {head}"));
            self.out.line(format!("static const hw_int values[] = {{{}}};", values.join(", ")));
            self.out
                .line(format!("return ({result})values[hw_choose({index}, {})];", values.len()));
            self.out.close();
        }
        if let Some(allocator) = &scope.spec.allocator {
            let [allocate, release] = [&allocator.allocate, &allocator.release]
                .map(|f| scope.address_of(&f.name, f.unit));
            let redirect = u8::from(allocator.allocate.defined && allocator.release.defined);
            steps.push(format!("hw_use_allocator({allocate}, {release}, {redirect});"));
        }
        self.out.line("");
        self.out.open("HW_PLAIN void hw_prepare(void)");
        steps.into_iter().for_each(|step| self.out.line(step));
        self.out.close();
    }
}

/// A value of the language, as an argument of a thunk.
pub fn carried(carrier: &str, value: &str) -> String {
    if carrier == "double" { call("hw_float", [value]) } else { value.into() }
}
