//! Sequences of calls on unknown arguments: those that build a wanted heap, break a contract, or take
//! each branch.
//!
//! A state is a concrete graph of objects whose numbers are unknowns, with what is known of those.
//! States are explored breadth first, and one that an earlier state includes is dropped. A sequence is
//! then solved for backward, a call at a time. `docs/synth.md` has the argument.
//!
//! Internal to heapwright; this interface may change in any release.

mod api;
mod branches;
mod call;
mod capture;
mod cover;
mod explorer;
mod graph;
mod prove;
mod saved;
mod scene;
mod search;
mod synth;
mod witness;

pub use api::{Api, GoalKind};
pub use prove::Breach;
pub use search::{Bounds, Search};
