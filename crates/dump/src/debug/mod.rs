//! Programs and libraries on disk: their symbols, and what their DWARF says of types and variables.

mod identity;
mod image;
mod info;
pub mod location;
mod macros;
mod program;
pub mod scopes;
mod separate;

pub use identity::Identity;
pub use image::{Image, Images};
pub use info::Info;
pub use program::Linked;
