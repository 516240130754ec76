//! The plain evaluator: walks a concrete heap one statement at a time, and explains what fails.
//! The generator and the emitted C are tested against it, so it prefers clarity to speed.
//!
//! Internal to heapwright; this interface may change in any release.

mod collections;
mod evaluator;
mod explain;
mod expr;
mod footprint;
mod judge;
mod list;
mod memory;
mod outcome;
mod references;
mod route;
mod show;
mod validator;
mod value;
mod walker;
pub mod wording;

pub use evaluator::Evaluator;
pub use judge::{Inquiry, Judgement, Reading, Role, Violation};
pub use list::List;
pub use outcome::{Failure, Stop, Walk};
pub use route::{Hop, write_path};
pub use show::{list_objects, object_name, show, show_scalar};
pub use value::{Pointer, Value};
