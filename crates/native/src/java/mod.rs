//! What is particular to Java: its build, its JVMs, JaCoCo and its reproducers.

mod aftermath;
mod build;
mod counter;
mod diagnosis;
mod printer;
pub mod reproducer;
mod server;
mod setup;
pub mod suite;
mod words;

pub use aftermath::{aftermath, pure_result};
pub use counter::{Jacoco, jacoco_jars};
pub use diagnosis::{REPLAY_FILE, diagnose};
pub use printer::Printer;
pub use server::Jvm;

pub type Recipe<'a> = crate::build::Recipe<'a, &'a heapwright_jvm::JavaProgram>;

/// For a JVM that lives for a second, as javac's does.
pub const QUICK_JVM: &str = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:-UsePerfData";
