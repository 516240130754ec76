//! USE's scripts, which build object diagrams: `.soil` and `.cmd` files.

mod create;
mod lines;
mod run;
mod write;

pub use lines::{Script, read};
pub use run::{Error, Shell};
pub use write::write;
