//! Terms over mathematical integers, and two ways to decide them.
//!
//! A [`Logic`] holds what has been assumed. It answers most questions by itself, in well under a
//! microsecond, from equalities, intervals and orders. It may fail to know, but is never wrong. A
//! [`Solver`] is asked the rest, and sees only the facts as they were assumed.
//!
//! Internal to heapwright; this interface may change in any release.

mod arith;
mod bits;
mod claim;
mod formula;
mod gaps;
mod guess;
mod int;
mod order;
mod projection;
mod propagate;
mod smtlib;
mod solver;
mod store;
mod words;

pub use bits::Bitwise;
pub use formula::Bool;
pub use int::{Int, Var};
pub use projection::{Closure, Projection};
pub use propagate::Conflict;
pub use solver::{Solver, SolverError};
pub use store::{Logic, Mark};
