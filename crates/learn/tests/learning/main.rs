//! The learner, on cores of a real program, on generated snapshots, and on bad input.

mod generated;
mod study;
