//! Runs the machine's code on unknown values, one path at a time.
//!
//! A path is an ordinary call of some function, which asks its [`State`] at each fork. The next
//! path runs from the start, with a [`Script`] of the answers that the two share. So nothing is ever
//! copied or wound back, and any thread can take up a script. A [`Host`] says what the inputs are.
//!
//! Internal to heapwright; this interface may change in any release.

mod access;
mod call;
mod divide;
mod end;
mod explore;
mod glance;
mod host;
mod indexing;
mod memory;
mod natives;
mod numbers;
mod pilot;
mod script;
mod state;

pub use access::{View, load, read, store};
pub use call::{Body, FUEL, Join, call};
pub use divide::divide;
pub use end::{End, Outcome};
pub use explore::{Ending, Exploration, explore, explore_from};
pub use host::{Host, Jump};
pub use memory::{Cell, Memory, Object, ObjectId, Origin};
pub use numbers::box_bytes;
pub use pilot::{Cause, Opening, Pilot};
pub use script::Script;
pub use state::{Caller, State};
