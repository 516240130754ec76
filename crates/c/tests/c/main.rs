//! Tests against the real gcc and clang.

mod building;
mod errors;
mod layout;
mod libraries;
mod names;
mod outline;
mod project;
mod running;
mod types;
mod units;
