//! Where a walk starts, and where it calls the program.

use heapwright_heap::{Kind, TypeId, Types};
use heapwright_shape::ir::{Arg, PredId};

use super::interface::Interface;
use crate::contract::{Emitter, Mentions, Need, Owner, Slot, carried};
use crate::scope::Scope;
use crate::text::{Lines, bare, call, declare, literal};
use crate::thunk::{self, Thunk, carrier};

pub fn define(emitter: &mut Emitter, interface: &Interface) {
    match interface.owner {
        Owner::Pred(pred) => guard(emitter, interface, pred),
        Owner::Op(op) => wrapper(emitter, interface, op),
    }
}

/// Opens a function of `guard.h`, and gives those of its parameters that the walk reads.
fn start_walk(emitter: &mut Emitter, interface: &Interface, op: &str) -> Vec<String> {
    emitter.begin(&[]);
    emitter.out.line("");
    emitter.out.open(interface.full_head());
    let mut args = Vec::new();
    for (param, (_, name)) in interface.params.iter().enumerate() {
        emitter.function.names.fresh(name);
        match emitter.need(&Slot::Local(interface.owner, param)) {
            Need::Nothing => emitter.line(format!("(void){name};")),
            _ => args.push(name.clone()),
        }
    }
    emitter.line(format!("hw_walk walk, *hw = hw_begin(&walk, options, {});", literal(op)));
    args
}

fn end_walk(emitter: &mut Emitter, run: &str) {
    emitter.line(format!("{run};"));
    emitter.line("return hw_end(hw, failure);");
    emitter.out.close();
}

fn guard(emitter: &mut Emitter, interface: &Interface, pred: PredId) {
    let args = start_walk(emitter, interface, "");
    let (run, _) = emitter.call_text(pred, args, None);
    end_walk(emitter, &run);
    let args = interface.params.iter().map(|(_, name)| &**name).chain(["NULL", "NULL"]);
    emitter.out.line("");
    emitter.out.open(interface.short_head());
    emitter.line(format!("return {};", call(&format!("{}_with", interface.name), args)));
    emitter.out.close();
}

fn wrapper(emitter: &mut Emitter, interface: &Interface, op: usize) {
    let spec = emitter.scope.spec;
    let name = format!("hw_op_{}", thunk::op_name(spec, op));
    real_call(emitter.scope, op, &mut emitter.out);
    contract(emitter, interface, op, &name);
    let args = start_walk(emitter, interface, &spec.ops[op].name);
    let result = interface.result.as_ref().map(|_| "result".to_owned());
    end_walk(emitter, &call(&name, ["hw".to_owned()].into_iter().chain(args).chain(result)));
}

/// Unlike a test's thunks, so that a source that includes `guard.c` can still be tested.
fn call_name(scope: Scope, op: usize) -> String {
    format!("hw_call_{}", thunk::op_name(scope.spec, op))
}

/// A function of its own gives a macro the variables that it was tried with.
fn real_call(scope: Scope, op: usize, out: &mut Lines) {
    let mut thunk = Thunk::of_op(scope.spec, op);
    thunk.name = call_name(scope, op);
    out.line("");
    thunk.define_static(scope, out);
}

fn contract(emitter: &mut Emitter, interface: &Interface, index: usize, name: &str) {
    let (spec, types) = (emitter.scope.spec, emitter.scope.types());
    let (op, thunk) = (&spec.ops[index], Thunk::of_op(spec, index));
    emitter.begin(&[interface.owner]);
    let [out, returned] = ["result", "returned"].map(|name| emitter.function.names.fresh(name));
    let last = interface.result.as_ref().map(|ty| declare(ty, &format!("*{out}")));
    let head = emitter.head(name, interface.owner, last);
    emitter.out.line("");
    emitter.out.comment(&format!("{} ({})", op.name, emitter.place_of(op.span)));
    emitter.out.open(head);
    emitter.block(&op.body.stmts);
    let exprs = thunk.sources.iter().filter_map(|&source| op.call.args[source].expr());
    let mut args = Vec::new();
    for (expr, carrier) in exprs.zip(thunk.carriers(types)) {
        let value = emitter.expr(expr);
        let value = carried(carrier, &emitter.settled(expr, Need::Value, value));
        args.push(if carrier == "void *" { format!("(void *){value}") } else { value });
    }
    emitter.give_up_if("!hw_ok(hw)");
    // ISO C has no way from `void *` to a pointer to a function.
    let passes_function = op.call.args.iter().any(|arg| {
        matches!(arg, Arg::Value { ty, .. } | Arg::Temporary { ty, .. } if is_function_pointer(types, *ty))
    });
    let run = call(&call_name(emitter.scope, index), args);
    let run = if passes_function { format!("__extension__ {run}") } else { run };
    match &interface.result {
        Some(public) => {
            emitter.line(format!("{} = {run};", declare(public, &returned)));
            emitter.line(format!("if ({out})"));
            emitter.line(format!("    *{out} = {returned};"));
        }
        None => emitter.line(format!("{run};")),
    }
    if !op.after.is_empty() {
        emitter.line("hw->failure.after = true;");
        emitter.line("hw_forget(hw);");
    }
    if let Some((local, ty)) = op.call.result {
        emitter.bind(local, &emitter.received(ty, &returned));
    }
    emitter.block(&op.after);
    emitter.finish(&op.after);
    emitter.out.close();
}

fn is_function_pointer(types: &Types, ty: TypeId) -> bool {
    types.pointee(ty).is_some_and(|target| matches!(types[target].kind, Kind::Function(_)))
}

/// The program's functions that predicates call. A walk that has failed may have wrong arguments
/// for them, so it calls none.
pub fn pure_functions(scope: Scope, mentions: &Mentions) -> String {
    let (types, mut out) = (scope.types(), Lines::default());
    let crossing = |ty| carrier(types, ty).replace("void *", "const void *");
    for &id in &mentions.pure {
        let function = &scope.spec.pure[id];
        let (mut params, mut args) = (vec!["const hw_walk *hw".to_owned()], Vec::new());
        for (index, &ty) in function.params.iter().enumerate() {
            params.push(declare(&crossing(ty), &format!("hw_{index}")));
            let through = if types.pointee(ty).is_some() { "(uintptr_t)" } else { "" };
            args.push(format!("({}){through}hw_{index}", types[ty].spelling));
        }
        let head = call(&format!("hw_use_{}", function.name), params);
        out.line("");
        out.open(format!("static {}", declare(&crossing(function.result), &head)));
        out.line(format!("return hw_ok(hw) ? {} : 0;", bare(&call(&function.name, args))));
        out.close();
    }
    out.text
}
