//! Sequences of calls: the states that they reach, how those compare with a predicate's instances,
//! and whether contracts hold along them.
//!
//! The calls run on the machine. A [`Library`] says what can be called, and what each call does to
//! the structures that its caller holds. A [`Search`] is a library with bounds, and has the commands.
//!
//! Internal to heapwright; this interface may change in any release.

mod atlas;
mod bare;
mod c;
mod census;
mod chooser;
mod class;
mod compare;
mod contract;
mod counters;
mod decisions;
mod entries;
mod error;
mod expand;
mod explore;
pub mod forwarding;
mod generate;
mod graph;
mod history;
mod identity;
mod invoke;
mod java;
mod judging;
mod moves;
mod random;
mod roles;
mod search;
mod sources;
mod test;
mod trace;
mod witness;
mod world;

pub use atlas::{Atlas, Charting, charted_spec};
pub use bare::{Bare, build_of, unplaced};
pub use c::lower;
pub use class::{called_methods, open_class, plain_name, stem};
pub use compare::Comparison;
pub use entries::{Entries, Entry};
pub use error::Error;
pub use generate::Listing;
pub use java::links_to_its_kind;
pub use judging::with_judging_op;
pub use roles::{Class, Role, Roles, Supply};
pub use search::{Library, Search, relax};
pub use test::Trial;
pub use trace::{Tracing, untraceable};
pub use witness::add_calls;

type Map<K, V> = indexmap::IndexMap<K, V, rustc_hash::FxBuildHasher>;
