//! Learns shape predicates from example heaps.
//!
//! A survey sees what each member is used for. A search then tries skeletons of rising complexity,
//! which say what links own; rules explain all the other fields; and the shortest description wins.
//! What is written is lowered and run by the plain evaluator before it is offered.
//!
//! Internal to heapwright; this interface may change in any release.

mod choice;
mod draft;
mod examples;
mod gather;
mod judge;
mod layout;
mod names;
mod publish;
mod rivals;
mod rules;
mod search;
mod skeleton;
mod survey;
mod text;
mod untyped;

pub use choice::{Alternative, Error, Learned, Rejection, learn};
pub use examples::{Example, Examples};
pub use gather::{Gathering, gather, gather_untyped};
pub use judge::Judge;
pub use publish::{Destination, MARK, classes};
