//! Tests of the heap model and the snapshot format, built as one program.

mod canonical;
mod random;
mod sample;
mod scalars;
mod snapshots;
mod types;
