//! The JSON snapshot format: one instance on one line. `docs/snapshots.md` defines it.

mod boxes;
mod definitions;
mod document;
mod inferred;
mod layout;
mod nesting;
mod reader;
mod values;
mod writer;

pub use definitions::definitions;
pub use document::Document;
pub use inferred::inferred;
pub use reader::read;
pub use writer::Writer;

const VERSION: u64 = 1;
