//! The real code as the machine calls it, for a command that explores it in a way of its own.

use std::sync::Arc;

use heapwright_bytecode::Branches;
use heapwright_heap::TypeId;
use heapwright_jvm::{Class, JavaProgram};
use heapwright_machine::Program;
use heapwright_machine::ir::FunctionId;
use heapwright_native::Code;
use heapwright_shape::Spec;

use crate::error::Error;
use crate::search::Library;

/// How the machine makes an op's call.
pub struct Entry {
    pub function: FunctionId,
    /// For each of its parameters, which of the call's arguments it is, and its scalar type.
    pub arguments: Vec<(usize, Option<TypeId>)>,
}

pub struct Entries {
    pub program: Arc<Program>,
    pub ops: Vec<Entry>,
    /// Each of [`Spec::pure`] that has a body.
    pub pure: Vec<Option<FunctionId>>,
    /// Each function that forks, with its place in [`Spec::choices`].
    pub chosen: Vec<(FunctionId, usize)>,
}

impl Entries {
    /// For running on unknown values.
    pub fn symbolic(code: Code, spec: &Spec) -> Result<Entries, Error> {
        match code {
            Code::C(program) => Ok(Entries::of(Library::of_contracts(program, spec)?, spec)),
            Code::Java(java) => Entries::marking(java, spec, &[]).map(|(entries, _)| entries),
        }
    }

    /// The same for Java, with the branches of some classes marked.
    pub fn marking(
        java: &JavaProgram,
        spec: &Spec,
        classes: &[Arc<Class>],
    ) -> Result<(Entries, Branches), Error> {
        let (program, branches) = heapwright_bytecode::symbolic_program(java, spec, classes);
        Ok((Entries::of_methods(java, spec, program)?, branches))
    }

    pub fn of_methods(java: &JavaProgram, spec: &Spec, program: Program) -> Result<Entries, Error> {
        let linked = Spec { program: Some(program.into()), ..spec.clone() };
        Ok(Entries::of(Library::of_methods(&java.catalogue, &linked)?, spec))
    }

    fn of(Library { program, entries: ops, chosen, .. }: Library, spec: &Spec) -> Entries {
        let pure = spec.pure.iter().map(|function| program.function(&function.name, function.unit));
        Entries { pure: pure.collect(), program, ops, chosen }
    }
}
