//! The shape language: from the text of a `.shape` file to a checked, lowered [`Spec`].
//!
//! Internal to heapwright; this interface may change in any release.

mod arith;
mod check;
mod code;
pub mod ir;
mod library;
mod lint;
mod load;
mod names;
mod outcome;
pub mod pattern;
mod program;
mod render;
mod scope;
mod source;
mod spelling;
mod suggest;
mod syntax;
mod values;
pub mod visit;

pub use arith::ArithError;
pub use ir::Spec;
pub use lint::{lint, lint_contracts};
pub use load::{Parsed, Rejected, load, load_text};
pub use outcome::{FailureKind, NoPureFunctions, PureFunctions};
pub use program::{Build, Entity, MacroArg, Program, Setting, Static};
pub use source::{Diagnostic, Location, Severity, SourceFile, Sources, Span};
pub use spelling::{RESERVED, is_word, spelling};
