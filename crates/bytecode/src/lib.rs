//! Java for the machine. Each method is lowered from its class file when it is first called, and
//! the JDK's own code runs too, but for its natives.
//!
//! Internal to heapwright; this interface may change in any release.

mod branches;
mod decode;
mod insn;
mod kinds;
mod library;
mod linker;
mod loader;
mod lower;
mod natives;
mod pure;
mod resolve;
mod routines;
mod runtime;
mod sites;
mod strings;
mod table;

use std::collections::BTreeSet;
use std::sync::Arc;

use heapwright_jvm::{Class, JavaProgram};
use heapwright_machine::Program;
use heapwright_shape::Spec;

pub use branches::{Branches, Selector};
pub use pure::MachinePure;

/// The function for a method is found by its [symbol](heapwright_shape::ir::Method::symbol). It
/// takes a receiver first, and dispatches on it. That of a constructor gives the new object.
pub fn program(java: &JavaProgram, spec: &Spec) -> Program {
    let linker = linker::Linker::new(java, &spec.schema);
    Program::with_runtime(linker.module(), Box::new(linker))
}

/// The same for unknown numbers, which cannot be looked up in a cache of boxes. Whoever runs it must
/// allow that any two equal boxes are one object. A number that is written as text first passes
/// through a [native](heapwright_machine::Runtime::is_spelling) that gives it back.
/// The branches of the `marked` classes say when they are taken.
pub fn symbolic_program(
    java: &JavaProgram,
    spec: &Spec,
    marked: &[Arc<Class>],
) -> (Program, Branches) {
    let mut linker = linker::Linker::new(java, &spec.schema);
    linker.is_symbolic = true;
    let branches = linker.mark_branches(marked);
    (Program::with_runtime(linker.module(), Box::new(linker)), branches)
}

/// A program in which mark 0 says that a line starts.
pub struct Watching {
    pub program: Program,
    /// Those of the same classes that have code.
    pub lines: BTreeSet<u32>,
    /// Nothing in the program calls the methods that have the line.
    pub is_uncalled: bool,
}

/// As [`symbolic_program`], for a line of some classes.
pub fn watching_program(
    java: &JavaProgram,
    spec: &Spec,
    classes: &[Arc<Class>],
    line: u32,
) -> Watching {
    let mut linker = linker::Linker::new(java, &spec.schema);
    linker.is_symbolic = true;
    let lines = linker.watch_line(classes, line);
    let compiled = java.compiled.as_ref().filter(|_| java.classes.paths().count() == 1);
    let all = compiled
        .map(|compiled| java.nests(compiled.classes.iter().map(|it| it.0.clone()).collect()));
    let is_uncalled = all.is_some_and(|all| !linker.is_watched_called(&all));
    Watching {
        program: Program::with_runtime(linker.module(), Box::new(linker)),
        lines,
        is_uncalled,
    }
}

/// For reading, and not for running: each call is a call, and no class or constant is initialised.
pub fn plain_program(java: &JavaProgram, spec: &Spec) -> Program {
    let mut linker = linker::Linker::new(java, &spec.schema);
    linker.is_plain = true;
    Program::with_runtime(linker.module(), Box::new(linker))
}

/// What is not modelled, as a noun phrase.
type Result<T> = std::result::Result<T, String>;
