//! The generated parts of the program that `test` runs.

use heapwright_shape::Spec;
use heapwright_shape::ir::Ty;

use crate::contract::{Contract, Emitter, carried};
use crate::runtime::Amalgam;
use crate::scope::Scope;
use crate::text::{Lines, call};
use crate::thunk::{self, Thunk};

/// What follows the sources of a unit.
pub fn exports(spec: &Spec, unit: usize, ops: &[usize]) -> String {
    let mut out = Lines::default();
    thunk::exports(Scope { spec, unit: None }, unit, ops, &mut out);
    out.text
}

/// The function through which an op makes its call.
pub fn thunk_name(spec: &Spec, op: usize) -> String {
    Thunk::of_op(spec, op).name
}

/// For each parameter of that function, the argument of the call that supplies it.
pub fn thunk_sources(spec: &Spec, op: usize) -> Vec<usize> {
    Thunk::of_op(spec, op).sources
}

/// The checker of these ops: a unit of its own, which is compiled without sanitizers, and which
/// stays the same for as long as the program's layouts do. `more` holds `subject.h`.
pub fn checker(spec: &Spec, ops: &[usize], more: &[(&str, &str)]) -> String {
    let scope = Scope { spec, unit: None };
    let (contract, mut runtime) = (Contract::new(scope, ops, true), Amalgam::for_harness(more));
    for file in contract.runtime.iter().chain(&["subject.h"]) {
        runtime.add(file);
    }
    let mut out = Lines::default();
    symbols(scope, &mut out);
    out.open("void hw_run_op(hw_walk *hw, int op, const hw_int *arguments)");
    for &op in ops {
        let body = &spec.ops[op].body;
        let params = body.locals[..body.params].iter().enumerate();
        let args = params.map(|(index, param)| {
            Emitter::new(scope).unboxed(&param.ty, &format!("arguments[{index}]"))
        });
        let run = call(
            &format!("hw_check_{}", thunk::op_name(spec, op)),
            ["hw".to_owned()].into_iter().chain(args),
        );
        out.line(format!("if (op == {op}) {run};"));
    }
    out.close();
    pure_functions(scope, &mut out);
    [&*runtime.text, &contract.text, &out.text].concat()
}

fn symbols(scope: Scope, out: &mut Lines) {
    let symbols = &scope.spec.schema.symbols;
    let sizes: String =
        symbols.iter().map(|symbol| format!("{}, ", scope.types()[symbol.ty].size)).collect();
    out.line(format!(
        "const size_t hw_symbol_count = {}, hw_symbol_sizes[] = {{{sizes}0}};",
        symbols.len()
    ));
    out.open("void *hw_symbol(int index)");
    for (index, symbol) in symbols.iter().enumerate() {
        out.line(format!(
            "if (index == {index}) return {};",
            scope.address_of(&symbol.name, symbol.unit)
        ));
    }
    out.line("return NULL;");
    out.close();
}

fn pure_functions(scope: Scope, out: &mut Lines) {
    out.open("hw_int hw_run_pure(int function, const hw_int *arguments)");
    out.line("hw_walk *hw = NULL; // a test's failures need none");
    for index in scope.spec.pure_calls() {
        let function = &scope.spec.pure[index];
        let (thunk, mut emitter) = (Thunk::of_pure(scope.spec, index), Emitter::new(scope));
        let args =
            thunk.carriers(scope.types()).into_iter().enumerate().map(|(position, carrier)| {
                let ty = if carrier == "void *" {
                    Ty::Ptr(heapwright_heap::Types::VOID)
                } else {
                    Ty::Int
                };
                carried(carrier, &emitter.unboxed(&ty, &format!("arguments[{position}]")))
            });
        let value = call(&thunk.name, args.collect::<Vec<_>>());
        let cast =
            if scope.types().pointee(function.result).is_some() { "(uintptr_t)" } else { "" };
        out.line(format!(
            "if (function == {index}) return {cast}{};",
            emitter.received(function.result, &value)
        ));
    }
    out.line("return 0;");
    out.close();
}
