//! The machine against a plain interpreter of its IR, and its promises about marks and states.

mod heaps;
mod plain;
mod random;
mod runs;
