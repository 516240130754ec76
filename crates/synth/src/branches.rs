//! The code with its branches marked, and which of them the calls can be expected to take.

use std::sync::Arc;

use heapwright_c::CProgram;
use heapwright_calls::{Entries, Error};
use heapwright_jvm::{Class, JavaProgram};
use heapwright_machine::{Branch, Program};
use heapwright_native::Code;
use heapwright_shape::Spec;
use heapwright_shape::ir::Method;

use crate::api::Api;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standing {
    Counted,
    /// Nothing in its class calls its method, though a class above it may.
    Uncalled,
    /// A method that was left out may come to it.
    Shared,
    /// Only a method that was not asked for can.
    Apart,
}

pub struct Marked {
    pub entries: Entries,
    pub branches: Vec<(Branch, Standing)>,
}

impl Marked {
    pub fn of(code: Code, api: &Api) -> Result<Marked, Error> {
        match code {
            Code::C(program) => in_c(program, api),
            Code::Java(program) => in_java(program, api),
        }
    }
}

fn in_c(program: &CProgram, api: &Api) -> Result<Marked, Error> {
    let plain = Entries::symbolic(program.into(), &api.spec)?;
    let mut module = plain.program.module().clone();
    let functions = module.reachable(plain.ops.iter().map(|entry| entry.function));
    let branches = module
        .mark_branches(&functions, &heapwright_llvm::is_users)
        .into_iter()
        .map(|branch| (branch, Standing::Counted))
        .collect();
    let spec = Spec { program: Some(Arc::new(Program::new(module))), ..api.spec.clone() };
    Ok(Marked { entries: Entries::symbolic(program.into(), &spec)?, branches })
}

/// The subject's classes, with those nested in them.
fn measured(program: &JavaProgram, api: &Api) -> Vec<Arc<Class>> {
    let owners = api
        .spec
        .ops
        .iter()
        .filter_map(|op| api.spec.schema.types.class(op.call.method.as_ref()?.owner));
    program.nests(match api.has_contracts {
        true => Vec::from_iter(owners.map(|class| class.binary_name.replace('.', "/"))),
        false => api.subjects.clone(),
    })
}

fn in_java(program: &JavaProgram, api: &Api) -> Result<Marked, Error> {
    let (entries, found) = Entries::marking(program, &api.spec, &measured(program, api))?;
    let selector = |method: &Method| (method.name.clone(), method.descriptor.clone());
    let called =
        found.reachable(api.spec.ops.iter().filter_map(|op| op.call.method.as_ref()).map(selector));
    let omitted = found.reachable(api.omitted.iter().map(selector));
    let standing = |method| match (called.contains(method), omitted.contains(method)) {
        (_, true) => Standing::Shared,
        (false, _) if api.is_partial => Standing::Apart,
        (false, _) => Standing::Uncalled,
        _ => Standing::Counted,
    };
    let branches = found.all.iter().cloned().zip(found.methods.iter().map(standing)).collect();
    Ok(Marked { entries, branches })
}
