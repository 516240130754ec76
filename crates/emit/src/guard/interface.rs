//! The functions of `guard.h`, in types that need none of the program's headers.

use std::collections::BTreeSet;

use heapwright_heap::{Kind, TypeId, Types};
use heapwright_shape::ir::{Arg, ExprKind, LocalId, Ty};

use super::Guards;
use crate::contract::Owner;
use crate::scope::Scope;
use crate::text::{Lines, call, declare, identifier};
use crate::thunk;

/// Words that C++ keeps, and those that the functions use themselves.
const TAKEN: &str = "and bitand bitor catch class compl concept decltype delete explicit export \
    friend mutable namespace new noexcept not operator or private protected public requires \
    template this throw try typeid typename using virtual xor options failure result walk";

pub struct Interface {
    pub owner: Owner,
    pub name: String,
    /// The type and name of each of the predicate's or op's parameters.
    pub params: Vec<(String, String)>,
    /// The type of an op's result.
    pub result: Option<String>,
}

impl Interface {
    pub fn new(scope: Scope, owner: Owner) -> Interface {
        let (spec, mut names) = (scope.spec, scope.names());
        TAKEN.split_whitespace().for_each(|word| drop(names.fresh(word)));
        let params = (0..owner.body(spec).params).map(|param| {
            (param_type(scope, owner, param), names.fresh(&owner.body(spec).locals[param].name))
        });
        let (name, result) = match owner {
            Owner::Pred(pred) => (format!("guard_{}", identifier(&spec.preds[pred].name)), None),
            Owner::Op(op) => (
                format!("guarded_{}", thunk::op_name(spec, op)),
                spec.ops[op].call.result.map(|(_, ty)| public_type(scope.types(), ty)),
            ),
        };
        Interface { owner, name, params: params.collect(), result }
    }

    pub fn takes_unsigned(&self) -> bool {
        self.params.iter().any(|(ty, _)| ty.contains("unsigned") && ty.contains("long"))
    }

    fn head(&self, suffix: &str, more: &[String]) -> String {
        let params = self.params.iter().map(|(ty, name)| declare(ty, name));
        let mut params: Vec<String> = params.chain(more.iter().cloned()).collect();
        if params.is_empty() {
            params.push("void".into());
        }
        format!("bool {}", call(&format!("{}{suffix}", self.name), params))
    }

    /// The head of a guard that takes no options.
    pub fn short_head(&self) -> String {
        self.head("", &[])
    }

    pub fn full_head(&self) -> String {
        let mut more = Vec::from_iter(self.result_param());
        more.extend(
            ["const guard_options_t *options", "guard_failure_t *failure"].map(String::from),
        );
        self.head(if let Owner::Pred(_) = self.owner { "_with" } else { "" }, &more)
    }

    pub fn result_param(&self) -> Option<String> {
        self.result.as_ref().map(|ty| declare(ty, "*result"))
    }

    pub fn declare(&self, guards: &Guards, out: &mut Lines) {
        let spec = guards.scope.spec;
        out.line("");
        match self.owner {
            Owner::Pred(pred) => {
                let name = &spec.preds[pred].name;
                out.comment(&format!(
                    "Whether `{name}` holds. `options` and `failure` may be null."
                ));
                out.line(self.short_head() + ";");
            }
            Owner::Op(op) => {
                let (name, callee) = (&spec.ops[op].name, &spec.ops[op].call.callee);
                out.comment(&format!("Calls {callee} if its input is one that `{name}` allows."));
                out.comment(match guards.after {
                    true => "Gives whether the call was made and kept the contract.",
                    false => "Gives whether the call was made.",
                });
            }
        }
        out.line(self.full_head() + ";");
    }
}

fn param_type(scope: Scope, owner: Owner, param: LocalId) -> String {
    let types = scope.types();
    match (&owner.body(scope.spec).locals[param].ty, owner) {
        (Ty::Bool, _) => "bool".into(),
        (&Ty::Ptr(target), Owner::Pred(_)) if types.pointee(target).is_none() => {
            format!("const {}", pointer_to(types, target))
        }
        (&Ty::Ptr(target), _) => pointer_to(types, target),
        (_, Owner::Op(op)) => {
            // What is checked must be what is passed, so it has the callee's type from the start.
            let passed_as = scope.spec.ops[op].call.args.iter().find_map(|arg| match arg {
                Arg::Value { ty, value, .. } | Arg::Temporary { ty, value, .. } => {
                    let is_integer =
                        matches!(types[*ty].kind, Kind::Int { .. } | Kind::Enum { .. });
                    (is_integer && matches!(value.kind, ExprKind::Local(local) if local == param))
                        .then_some(*ty)
                }
                _ => None,
            });
            public_type(types, passed_as.unwrap_or(Types::LONG_LONG))
        }
        _ => "long long".into(),
    }
}

fn public_type(types: &Types, ty: TypeId) -> String {
    match (&types[ty].kind, types[ty].size) {
        (Kind::Bool, _) => "bool".into(),
        (Kind::Pointer(target), _) => pointer_to(types, *target),
        (Kind::Enum { signed: true, .. }, ..=4) => "int".into(),
        (Kind::Enum { signed: false, .. }, ..=4) => "unsigned".into(),
        (Kind::Enum { .. }, _) => "long long".into(),
        _ => types[ty].spelling.clone(),
    }
}

/// A struct with no tag cannot be declared ahead, so a pointer to one is a `void *`.
fn pointer_to(types: &Types, target: TypeId) -> String {
    let spelling = &types[target].spelling;
    match types[target].kind {
        Kind::Bool | Kind::Int { .. } | Kind::Float => declare(&public_type(types, target), "*"),
        Kind::Pointer(inner) if tag(&pointer_to(types, inner)).is_some() => {
            pointer_to(types, inner) + "*"
        }
        _ if tag(spelling) == Some(spelling) => declare(spelling, "*"),
        _ => "void *".into(),
    }
}

/// The `struct x` or `union x` that a type is, or points to.
fn tag(ty: &str) -> Option<&str> {
    let ty = ty.strip_prefix("const ").unwrap_or(ty).trim_end_matches(['*', ' ']);
    (ty.starts_with("struct ") || ty.starts_with("union ")).then_some(ty)
}

pub fn declare_tags(interfaces: &[Interface], out: &mut Lines) {
    let types = interfaces
        .iter()
        .flat_map(|interface| interface.params.iter().map(|(ty, _)| ty).chain(&interface.result));
    let tags: BTreeSet<&str> = types.filter_map(|ty| tag(ty)).collect();
    tags.iter().for_each(|tag| out.line(format!("{tag};")));
}
