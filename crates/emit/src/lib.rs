//! Writes C: the checker that `test` compiles, reproducers, and functions that build heaps.
//!
//! Internal to heapwright; this interface may change in any release.

mod build;
mod contract;
mod guard;
pub mod harness;
mod inputs;
mod prune;
mod reproducer;
mod rig;
pub mod runtime;
mod scenarios;
mod scope;
mod sequence;
mod suite;
mod text;
mod thunk;

pub use contract::label;
pub use guard::{GUARD_MARK, Guards};
pub use inputs::Inputs;
pub use reproducer::{Input, Reproducer};
pub use rig::{Purpose, Rig, Watch};
pub use scenarios::{CScenarios, Scenario};
pub use scope::{Scope, UnitView};
pub use sequence::{Made, Observed, Sequence, Step, Style};
pub use suite::{Suite, Verdict};
pub use text::shell_word;
