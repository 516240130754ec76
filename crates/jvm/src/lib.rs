//! Finds the JDK, compiles Java sources, and reads classes from folders, jars and the JDK itself.
//!
//! Internal to heapwright; this interface may change in any release.

mod bookkeeping;
mod catalogue;
mod class;
mod classpath;
pub mod descriptor;
mod file;
mod jar;
mod javac;
mod jdk;
mod program;
pub mod sketch;

pub use bookkeeping::is_bookkeeping;
pub use catalogue::Catalogue;
pub use class::{Class, Classes, Constant, Field, Member, Method, Nested, flags};
pub use classpath::ClassPath;
pub use file::parse;
pub use heapwright_toolchain::Error;
pub use javac::Compiled;
pub use jdk::Jdk;
pub use program::{JavaProgram, Options};

/// How a sentence starts to name code that the machine met and could not load. That is bad input,
/// where anything else that it cannot run is only not modelled.
pub const UNLOADABLE: &str = "code that cannot be loaded";
