//! Reads the textual LLVM IR that clang 14 to 22 writes for unoptimised C, with values numbered.
//!
//! A unit is only indexed at first, and each definition is parsed when it is wanted. What cannot be
//! parsed spoils no more than its own instruction or definition.

mod body;
mod cursor;
mod instruction;
mod lines;
mod parser;
mod syntax;
mod target;
mod types;
mod unit;
mod value;

pub use cursor::unescape;
pub use syntax::*;
pub use target::{Architecture, Target};
pub use types::{Part, Shape, Type};
pub use unit::{Definition, Linkage, Symbol, Unit};
