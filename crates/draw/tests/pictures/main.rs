//! Tests of what the pictures promise, on sample structures and on random heaps.

mod graphs;
mod inference;
mod random;
mod samples;
mod shapes;
mod sketch;
