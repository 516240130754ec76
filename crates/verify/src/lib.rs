//! Proves ops for every input within a bound, without visiting each: glass-box model checking.
//!
//! The real code runs on an input that is made up only as far as it looks. The rest stays folded, so
//! one path stands for all the structures that the folds can be. `docs/verify.md` has the argument.
//!
//! Internal to heapwright; this interface may change in any release.

mod account;
mod agreement;
mod assumption;
mod context;
mod count;
mod ladder;
mod lemma;
mod prover;
mod totals;
mod value;
mod verify;
mod walk;
mod witness;
mod worker;

pub use agreement::{AGREED_SIZE, agree};
pub use context::{Bounds, Context};
pub use lemma::{Summaries, infer};
pub use totals::{apportion, merge_proofs};
pub use value::Value;
pub use verify::{Measure, Verified, Verify};
pub use walk::Walk;
pub use walk::pointers::Pointer;
pub use witness::{Example, Suspect};
pub use worker::Worker;
