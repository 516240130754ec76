//! Invalid instances: valid ones with one change, and the smallest that break one check.
//!
//! [`single_mutants`] gives those of one instance. A [`Mutation`] gives all within a bound, and
//! [`Scores`] say which of them a validator gets wrong.
//!
//! Internal to heapwright; this interface may change in any release.

mod change;
mod class;
mod convention;
mod goals;
mod minimize;
mod mutation;
mod numbers;
mod pointers;
mod predicate;
mod quick;
mod references;
mod scores;
mod sieve;
mod validity;

pub use change::{Change, Describer, Holder, Recast, Spot};
pub use class::Class;
pub use convention::{Convention, Mistake, Response, ValidWhen};
pub use goals::Unmet;
pub use heapwright_eval::Violation;
pub use minimize::minimize;
pub use mutation::{Kinds, Mutation, Outcome, SizeCount};
pub use predicate::Predicate;
pub use scores::{Lapse, Score, Scores};
pub use sieve::{Input, single_mutants};
pub use validity::{Undecided, Validity};
