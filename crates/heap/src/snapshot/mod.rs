//! The JSON snapshot format: one instance on one line. `docs/snapshots.md` defines it.

mod layout;
mod reader;
mod values;
mod writer;

pub use reader::read;
pub use writer::Writer;

const VERSION: u64 = 1;
