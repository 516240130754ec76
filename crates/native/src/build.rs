//! A test program, in either language, and what it is built from.

use std::path::PathBuf;

use heapwright_c::CProgram;
use heapwright_heap::Budget;
use heapwright_jvm::JavaProgram;
use heapwright_report::Warning;
use heapwright_shape::Spec;

use crate::error::Error;
use crate::process::Launch;
use crate::server::{Limits, Server};

/// The real code.
#[derive(Clone, Copy)]
pub enum Code<'a> {
    C(&'a CProgram),
    Java(&'a JavaProgram),
}

impl<'a> From<&'a CProgram> for Code<'a> {
    fn from(program: &'a CProgram) -> Self {
        Code::C(program)
    }
}

impl<'a> From<&'a JavaProgram> for Code<'a> {
    fn from(program: &'a JavaProgram) -> Self {
        Code::Java(program)
    }
}

impl Code<'_> {
    /// That of its source files, and so of its reproducers.
    pub fn extension(self) -> &'static str {
        match self {
            Code::C(_) => "c",
            Code::Java(_) => "java",
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Sanitize {
    /// AddressSanitizer and UndefinedBehaviorSanitizer, or as many of them as work here.
    #[default]
    Available,
    /// What to give `-fsanitize=`. Empty for none.
    Exactly(String),
}

#[derive(Clone, Copy)]
pub(crate) struct Recipe<'a, P = Code<'a>> {
    pub program: P,
    pub spec: &'a Spec,
    pub ops: &'a [usize],
    pub jobs: usize,
}

impl<'a, P> Recipe<'a, P> {
    /// The same, once the language is known.
    pub fn of<Q>(self, program: Q) -> Recipe<'a, Q> {
        Recipe { program, spec: self.spec, ops: self.ops, jobs: self.jobs }
    }
}

/// A test program that is ready to start. Only C has objects and sanitizers.
#[derive(Debug, Default)]
pub struct Harness {
    pub(crate) launch: Launch,
    /// The runtime's, the checker's, and then those of the user's units.
    pub(crate) objects: Vec<PathBuf>,
    /// What `-fsanitize=` was given.
    pub sanitizers: String,
    /// Why there are fewer sanitizers than usual.
    pub shortfall: Option<String>,
}

impl Harness {
    /// Also gives a first server, since starting one is the proof that the build works.
    pub(crate) fn build(
        recipe: Recipe,
        sanitize: &Sanitize,
        limits: Limits,
        budget: &Budget,
    ) -> Result<(Harness, Server), Error> {
        match recipe.program {
            Code::C(program) => Harness::for_c(recipe.of(program), sanitize, limits, budget),
            Code::Java(program) => {
                let harness = recipe.of(program).harness(None, budget)?;
                let server = Server::start(&harness, limits, budget)?;
                Ok((harness, server))
            }
        }
    }

    /// That there are fewer sanitizers than usual.
    pub(crate) fn warning(&self) -> Option<Warning> {
        let help = Some(self.shortfall.clone()?);
        let left = if self.sanitizers.is_empty() { "sanitizers" } else { "AddressSanitizer" };
        let message = format!(
            "this run was made without {left}, so it can miss overflows and uses after free"
        );
        Some(Warning { message, help, place: None })
    }
}
