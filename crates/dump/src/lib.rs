//! Heaps of real programs: ELF cores, HPROF dumps and JSON snapshots, with their types and roots.
//!
//! ```no_run
//! # use heapwright_dump::{Options, Reader, list};
//! let entries = list(&["core".into()]).unwrap();      // each heap in these files and folders
//! let (mut reader, _spec) = Reader::open(&entries[0], &Options::default()).unwrap();
//! for entry in &entries {
//!     let dump = reader.read(entry).unwrap();         // mapped, and not loaded
//!     let variables = reader.variables(&dump);
//!     let roots = reader.roots(&dump, &["ctx->index".into()]).unwrap();   // or `&[]` for all
//!     let cut = reader.cut(&dump, &roots);            // an instance, its schema and addresses
//! }
//! ```
//!
//! Internal to heapwright; this interface may change in any release.

mod core;
mod cut;
mod debug;
mod expr;
mod files;
mod hprof;
mod java;
mod mapped;
pub mod memory;
pub mod objects;
mod reader;
mod roots;
mod snapshot;
mod variables;

pub use cut::{Cut, Reach, Seed};
pub use debug::location::{Loss, Storage};
pub use expr::Refusal;
pub use files::{Entry, list};
pub use hprof::Route;
pub use reader::{Dump, Error, Options, Reader};
pub use roots::Argument;
pub use snapshot::Snapshot;
pub use variables::{Home, Variable};
