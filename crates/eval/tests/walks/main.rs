//! Walks of real shape text over small hand-built heaps, built as one program.

mod case;
mod expressions;
mod failures;
mod memory;
mod ops;
mod scale;
