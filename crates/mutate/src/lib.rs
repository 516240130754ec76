//! Invalid instances: valid ones with one change, and the smallest that break one check.
//!
//! [`single_mutants`] gives those of one instance. A [`Mutation`] gives all within a bound.
//!
//! Internal to heapwright; this interface may change in any release.

mod change;
mod class;
mod goals;
mod mutation;
mod numbers;
mod pointers;
mod predicate;
mod sieve;
mod validity;

pub use change::{Change, Describer, Holder, Spot};
pub use class::Class;
pub use goals::Unmet;
pub use heapwright_eval::Violation;
pub use mutation::{Kinds, Mutation, Outcome, SizeCount};
pub use predicate::Predicate;
pub use sieve::{Input, single_mutants};
pub use validity::{Undecided, Validity};
