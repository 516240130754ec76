//! What is particular to C: its build, its sanitizers, gcov and its reproducers.

pub mod build;
pub mod counter;
pub mod diagnosis;
pub mod probe;
pub mod reproducer;
pub mod sanitizer;
pub mod server;
pub mod suite;

pub type Recipe<'a> = crate::build::Recipe<'a, &'a heapwright_c::CProgram>;
