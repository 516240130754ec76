//! Runs ops on the real code: builds a test program, feeds it inputs, and explains what fails.
//!
//! Internal to heapwright; this interface may change in any release.

mod aftermath;
#[cfg(test)]
mod agreement;
mod build;
mod c;
mod diagnosis;
mod error;
mod feed;
mod forecast;
mod guards;
mod java;
mod ledger;
mod meter;
mod model;
mod pool;
mod process;
mod protocol;
mod pure;
mod replay;
mod reproducer;
mod scenarios;
mod scope;
mod server;
mod shrink;
mod specimens;
mod supply;
mod test;
mod validator;
mod witness;

pub use build::{Code, Harness, Sanitize};
pub use c::probe::Probe;
pub use c::reproducer::{include_lines, richest_unit};
pub use error::Error;
pub use guards::{WRAPPING, Wrap, Wrapped};
pub use java::reproducer::package;
pub use java::suite::junit_banner;
pub use java::{Printer, jacoco_jars};
pub use model::{Binding, ModelTests, ModelValidator, Trial};
pub use pure::NativePure;
pub use replay::{Replay, Replayed, Replayer, goal_arguments, source_lines};
pub use scenarios::{Instruments, Scenarios};
pub use server::Limits;
pub use specimens::Measure;
pub use supply::Sample;
pub use test::{Counterexample, Extent, Test};
pub use validator::{Audit, Audited, Auditor, SuiteWriter, Validator, picture};
pub use witness::{MAX_LISTED, call_text, free_path, roots_after};
