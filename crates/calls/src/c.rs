//! A C program as a library: each op is called through its thunk.

use heapwright_c::CProgram;
use heapwright_emit::harness;
use heapwright_machine::Program;
use heapwright_machine::ir::{Block, Exit, Instr, Lifetime, Line, Module, Operand};
use heapwright_shape::Spec;
use heapwright_shape::ir::{Arg, Function, Op};

use crate::entries::Entry;
use crate::error::Error;
use crate::roles::{Role, Roles};
use crate::search::Library;

/// C for the machine, with a function for each op's call. It needs clang.
pub fn lower(program: &CProgram, spec: &Spec) -> Result<Module, Error> {
    let ops: Vec<usize> = (0..spec.ops.len()).collect();
    let lowered = heapwright_llvm::lower(program, &|unit| harness::exports(spec, unit, &ops));
    Ok(lowered?)
}

impl From<heapwright_llvm::Error> for Error {
    fn from(error: heapwright_llvm::Error) -> Error {
        match error {
            heapwright_llvm::Error::Build(error) => error.into(),
            heapwright_llvm::Error::Target(triple) => {
                Error::NotModelled { what: format!("code for {triple}"), span: None }
            }
        }
    }
}

impl Library {
    /// The ops of a shape file. It needs clang.
    pub fn of_contracts(program: &CProgram, spec: &Spec) -> Result<Library, Error> {
        Library::lower(program, spec, Roles::of_contracts(spec), true)
    }

    /// Whether some op may give a first structure. It takes no compiler to tell.
    pub fn can_start(spec: &Spec) -> bool {
        let starts = |(role, op): (&Role, &Op)| {
            let gives_another = |&(local, _): &(usize, usize)| local >= op.body.params;
            role.starts
                || role.takes().count() == 0
                || role.gives.iter().any(gives_another)
                || role.owns_header
        };
        Roles::of_contracts(spec).ops.iter().zip(&spec.ops).any(starts)
    }

    pub(crate) fn lower(
        program: &CProgram,
        spec: &Spec,
        roles: Roles,
        has_contracts: bool,
    ) -> Result<Library, Error> {
        let known = spec.program.as_ref().map(|known| Ok(known.module().clone()));
        let mut module = known.unwrap_or_else(|| lower(program, spec))?;
        if let Some(allocator) = &spec.allocator {
            let (to, first) = (1, Operand::Reg(0));
            let allocate = Instr::Allocate { to, size: first, lifetime: Lifetime::Manual };
            replace(&mut module, &allocator.allocate, allocate, vec![Operand::Reg(to)]);
            replace(&mut module, &allocator.release, Instr::Free { address: first }, Vec::new());
        }
        let mut program = Program::new(module);
        let mut chosen = Vec::new();
        for (index, choice) in spec.choices.iter().enumerate() {
            if let Some(function) = program.function(&choice.function.name, choice.function.unit) {
                program.intercept(function);
                chosen.push((function, index));
            }
        }
        let entries = (0..spec.ops.len()).map(|op| entry(&program, spec, op));
        let entries = entries.collect::<Result<_, _>>()?;
        Ok(Library::new(spec, program.into(), entries, chosen, roles, has_contracts))
    }
}

/// Gives a function a body of one instruction. The objects of a pool must be the machine's own, or
/// it could not tell them apart, nor merge states that differ only in which slots they use.
fn replace(module: &mut Module, function: &Function, instr: Instr, results: Vec<Operand>) {
    let named = module.functions.iter_mut().filter(|found| found.name.text == function.name);
    for found in named.filter(|found| found.name.unit.is_none_or(|unit| unit == function.unit)) {
        let (steps, exit) = (vec![(instr.clone(), Line::default())], Exit::Return(results.clone()));
        found.blocks = vec![Block { steps, exit: (exit, Line::default()) }];
        (found.params, found.library) = (1, true);
    }
}

fn entry(program: &Program, spec: &Spec, op: usize) -> Result<Entry, Error> {
    let call = &spec.ops[op].call;
    let (name, sources) = (harness::thunk_name(spec, op), harness::thunk_sources(spec, op));
    let missing = || Error::NotModelled { what: "this call".into(), span: Some(call.span) };
    let argument = |source: usize| {
        let ty = match call.args[source] {
            Arg::Value { ty, .. } | Arg::Temporary { ty, .. } => Some(ty),
            _ => None,
        };
        (call.args[..source].iter().filter_map(Arg::expr).count(), ty)
    };
    let function = program.function(&name, call.unit).ok_or_else(missing)?;
    Ok(Entry { function, arguments: sources.into_iter().map(argument).collect() })
}
