//! Runs the user's compilers within a budget, and caches what they make.
//!
//! Internal to heapwright; this interface may change in any release.

pub mod cache;
mod error;
pub mod process;
pub mod stamp;

pub use error::Error;
