//! Inputs that drive a function to a line, or through every branch.
//!
//! The code is first studied backward from its goal: how far each block is from it, what must hold on
//! the way, and what cannot matter. Paths then run forward on unknown inputs, the most promising first.
//! `docs/reach.md` has the argument.
//!
//! Internal to heapwright; this interface may change in any release.

mod competition;
mod confirm;
mod cover;
mod entrance;
mod ground;
mod path;
mod reach;
mod search;
mod study;
mod task;

pub use competition::{Competition, DataModel, Property};
pub use entrance::Entrance;
pub use ground::{Criterion, Goal};
pub use task::Task;
