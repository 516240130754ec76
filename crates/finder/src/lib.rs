//! Finds valid and invalid instances of a class model, by a search that the model's own evaluator prunes.
//!
//! Internal to heapwright; this interface may change in any release.

mod canonical;
mod census;
mod change;
mod conflict;
mod domains;
mod finder;
mod goal;
mod mutation;
mod reads;
mod roster;
mod run;
mod sight;
mod solver;
mod space;
mod values;

pub use canonical::fingerprint;
pub use finder::{Bounds, Error, Finder, Sampled};
pub use goal::{Goal, Stance, Way};
pub use mutation::{Input, Mutation, Unbroken, Why};
pub use reads::Reads;
pub use sight::{Holder, Sight};

/// The most objects that an instance may be asked to have.
pub const MAX_SIZE: u32 = 1000;

type Random = rand_pcg::Pcg64Mcg;

/// A number below `count`, which is not 0.
fn below(random: &mut Random, count: usize) -> usize {
    (rand_core::Rng::next_u64(random) % count as u64) as usize
}
