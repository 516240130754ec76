//! Runs real code in a form that can be stopped, inspected and wound back.
//!
//! A front end writes an [`ir::Module`]. A [`Program`] compiles its functions as they are first
//! called, and any number of [`Machine`]s run them. A machine never chooses anything: it stops, and
//! its driver takes a [`Mark`], supplies what is missing, and later comes back for another try.
//!
//! Internal to heapwright; this interface may change in any release.

mod arith;
mod backtrace;
mod branches;
mod builder;
mod code;
mod compile;
mod drift;
mod image;
pub mod ir;
mod machine;
mod memory;
mod permanent;
mod program;
mod run;
mod runtime;
mod stack;
mod state;
mod stop;
mod unwind;
mod value;

pub use backtrace::Activation;
pub use branches::Branch;
pub use compile::liveness::Liveness;
pub use image::Image;
pub use machine::{Machine, Mark};
pub use memory::{Class, Extent, Memory, Objects, Outside, Reading};
pub use program::Program;
pub use runtime::{Layout, MAX_FUNCTIONS, MAX_SELECTORS, Runtime};
pub use state::State;
pub use stop::{Access, Exception, Fault, Stop};
pub use value::Value;
