//! Writes Java: predicates, ops, inputs and sequences of calls, over the small runtime in
//! `runtime/`. It never compiles or runs anything.
//!
//! Everything starts from a [`Source`], which stands for one Java file. Ask it for the predicates,
//! ops, inputs and methods that the file needs, write the members that use them, and give those to
//! [`Source::file`]. The JVM that runs the result needs [`Source::opens`].
//!
//! Internal to heapwright; this interface may change in any release.

mod checker;
mod contract;
mod guard;
mod handles;
mod input;
mod reproducer;
pub mod runtime;
mod scenarios;
mod sequence;
mod source;
mod suite;
pub mod text;

pub use checker::Checker;
pub use guard::Guard;
pub use input::{Builder, implicit_outer, literal};
pub use reproducer::Reproducer;
pub use source::{File, Source};
pub use suite::{Judge, Purpose, Runner, Tests};
