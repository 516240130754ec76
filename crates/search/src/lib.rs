//! Finds the instances of a predicate, or the inputs of an op: counts, samples and lists them.
//!
//! One machine ([`walk`]) runs a predicate over a heap that it chooses as it goes. Left to itself
//! it backtracks. Given [`table`]s, it runs each recursive call once per distinct state and reuses
//! the outcomes, so that a path through the root stands for a whole [`Block`] of instances.
//!
//! Internal to heapwright; this interface may change in any release.

mod block;
mod code;
mod combination;
mod cursor;
mod error;
mod generator;
mod guide;
mod lazy;
mod sample;
mod share;
mod space;
mod table;
mod vacuity;
mod variety;
mod walk;

pub use block::Block;
pub use cursor::Cursor;
pub use error::Error;
pub use generator::{Bounds, Breach, Generator, MAX_SIZE, Strategy, Subject};
pub use guide::{Binding, Guide, Path, Start};
pub use num_bigint::BigUint;
pub use space::{Method, Observed, Space};
pub use vacuity::Vacuity;
pub use variety::Variety;
pub use walk::Projection;
