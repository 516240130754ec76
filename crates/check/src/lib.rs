//! Checks a predicate on a real heap of any size, and says which link is wrong.
//!
//! A first walk only judges. If it meets faults, a second one traces them, and further ones try
//! out repairs.
//!
//! Internal to heapwright; this interface may change in any release.

mod binding;
mod census;
mod changes;
mod code;
mod explain;
mod findings;
mod inspection;
mod instances;
mod picture;
mod placing;
mod repair;
mod rope;
mod value;
mod walk;

pub use code::Code;
pub use findings::findings;
pub use inspection::{Error, Inspection};
pub use placing::place;
pub use walk::Walker;
pub use walk::outcome::{Outcome, Question, RealCode};
