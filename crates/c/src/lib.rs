//! Drives the user's C compiler, and reads the program's types from its debug information.
//!
//! Internal to heapwright; this interface may change in any release.

mod compiler;
mod database;
pub mod dwarf;
mod elf;
mod entities;
mod flags;
mod gcov;
mod globals;
mod link;
mod macros;
mod messages;
mod outline;
mod plan;
mod preprocess;
mod probe;
mod program;
pub mod scalars;
mod scan;
mod settings;
mod statement;
mod symbolize;
mod unit;

pub use compiler::{Compiler, Options};
pub use elf::{function_names, symbol_address};
pub use gcov::{CountedFunction, CountedLine, Gcov, Section};
pub use heapwright_toolchain::{Error, process};
pub use outline::{Function, Origin, Outline, Param, Record};
pub use program::CProgram;
pub use statement::{Insertion, PROBE, Statements};
pub use symbolize::{Frame, Symbolizer};
pub use unit::{Include, Unit};
