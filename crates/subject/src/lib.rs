//! Opens a shape file with its real code, for the command line and the library alike.
//!
//! Internal to heapwright; this interface may change in any release.

use std::sync::Arc;

use heapwright_bytecode::MachinePure;
use heapwright_c::CProgram;
use heapwright_heap::Budget;
use heapwright_jvm::JavaProgram;
use heapwright_machine::Program;
use heapwright_native::NativePure;
use heapwright_shape::{Parsed, Program as _, PureFunctions, Rejected, Sources, Spec};

/// The real code.
pub enum Code {
    C(Box<CProgram>),
    Java(Box<JavaProgram>),
}

pub enum Error {
    Rejected(Rejected),
    /// With the files that it may point into.
    Code(Box<heapwright_calls::Error>, Sources),
}

impl Error {
    fn of(error: impl Into<heapwright_native::Error>, sources: &Sources) -> Error {
        Error::Code(heapwright_calls::Error::Native(error.into()).into(), sources.clone())
    }
}

impl Code {
    /// `names` are also asked of the program, besides those in the shape file.
    pub fn open_c(
        parsed: Parsed,
        names: &[&str],
        options: &heapwright_c::Options,
    ) -> Result<(Code, Spec), Error> {
        let mut build = parsed.build();
        build.names.extend(names.iter().map(|&name| name.into()));
        let mut program =
            CProgram::open(&build, options).map_err(|error| Error::of(error, parsed.sources()))?;
        let checked = parsed.check(&mut program);
        // Checking a macro runs the compiler, and a halt there looks like a rejection.
        options.budget.check().map_err(|halt| Error::of(halt, &Sources::default()))?;
        let mut spec = checked.map_err(Error::Rejected)?;
        if spec.has_validators() {
            let module = heapwright_calls::lower(&program, &spec)
                .map_err(|error| Error::Code(error.into(), spec.sources.clone()))?;
            // A validator may cast to a type that the shape file never names.
            module.records.iter().for_each(|name| _ = program.type_named(name));
            spec.schema.types = program.types().clone();
            spec.program = Some(Arc::new(Program::new(module)));
        }
        Ok((Code::C(program.into()), spec))
    }

    pub fn open_java(
        parsed: Parsed,
        options: &heapwright_jvm::Options,
    ) -> Result<(Code, Spec), Error> {
        let mut program = JavaProgram::open(&parsed.build(), options)
            .map_err(|error| Error::of(error, parsed.sources()))?;
        let mut spec = parsed.check(&mut program.catalogue).map_err(Error::Rejected)?;
        link(&program, &mut spec);
        Ok((Code::Java(program.into()), spec))
    }

    pub fn borrowed(&self) -> heapwright_native::Code<'_> {
        match self {
            Code::C(program) => heapwright_native::Code::C(program),
            Code::Java(program) => heapwright_native::Code::Java(program),
        }
    }

    /// What runs the functions that are declared `pure`.
    pub fn pure<'a>(
        &'a self,
        spec: &'a Spec,
        jobs: usize,
        budget: &Budget,
    ) -> Result<Box<dyn PureFunctions + 'a>, Error> {
        Ok(match self {
            Code::C(program) => Box::new(
                NativePure::build(program, spec, jobs, budget)
                    .map_err(|error| Error::of(error, &spec.sources))?,
            ),
            Code::Java(_) => Box::new(MachinePure(spec)),
        })
    }
}

/// Gives the machine the classes that the spec now has.
pub fn link(program: &JavaProgram, spec: &mut Spec) {
    program.catalogue.mark_bookkeeping(spec);
    spec.program = Some(Arc::new(heapwright_bytecode::program(program, spec)));
}
