//! The shape language: from the text of a `.shape` file to a checked, lowered [`Spec`].
//!
//! Internal to heapwright; this interface may change in any release.

mod arith;
pub mod ir;
mod outcome;
mod program;
mod source;
pub mod visit;

pub use arith::ArithError;
pub use ir::Spec;
pub use outcome::{FailureKind, NoPureFunctions, PureFunctions};
pub use program::{Build, Entity, MacroArg, Program, Setting};
pub use source::{Diagnostic, Location, Severity, SourceFile, Sources, Span};
