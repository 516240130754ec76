//! Takes cores with gdb: of a program at a function's entry or at its crash, or of a process now.
//! Of a running JVM it takes an HPROF dump.
//!
//! Internal to heapwright; this interface may change in any release.

mod gdb;
mod jvm;
mod output;

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use heapwright_heap::{Budget, Halt};
use heapwright_shape::Diagnostic;

pub use gdb::script;
pub use jvm::is_jvm;

pub enum Target<'a> {
    /// It goes on running afterwards.
    Process(u32),
    /// A program and its arguments. It is ended once the cores are taken.
    Program(&'a [OsString], Moment<'a>),
}

#[derive(Clone, Copy)]
pub enum Moment<'a> {
    Crash,
    /// `nth` counts from 1.
    Entry {
        function: &'a str,
        nth: u64,
    },
    /// From the `nth` on, up to `most` of them, and a crash if one comes.
    EveryEntry {
        function: &'a str,
        nth: u64,
        most: u64,
    },
    /// Up to `most` entries, ever further apart, so that they span a long run. A crash is not taken.
    Spread {
        function: &'a str,
        most: u64,
    },
}

pub struct Capture<'a> {
    pub target: Target<'a>,
    /// The core, or for a series the folder of cores.
    pub output: &'a Path,
    /// The program's standard output goes to standard error.
    pub keeps_stdout_clear: bool,
    pub budget: &'a Budget,
}

#[derive(Debug)]
pub struct Captured {
    /// In order. None if the moment never came.
    pub cores: Vec<PathBuf>,
    /// How often the function was entered.
    pub entries: u64,
    pub ending: Ending,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Ending {
    /// All that was asked for was taken.
    Done,
    /// With the name of the signal.
    Crashed(String),
    /// As in "exited with status 0".
    Exited(String),
}

#[derive(Debug)]
pub enum Error {
    Input(Diagnostic),
    Halted(Halt),
}

impl Capture<'_> {
    pub fn run(&self) -> Result<Captured, Error> {
        let is_series = matches!(
            self.target,
            Target::Program(_, Moment::EveryEntry { .. } | Moment::Spread { .. })
        );
        let staging = output::Staging::beside(self.output, is_series)?;
        let (count, entries, ending) = match self.target {
            Target::Process(pid) if is_jvm(pid) => {
                let is_gzipped = self.output.extension().is_some_and(|end| end == "gz");
                jvm::dump(pid, &staging.place(1), is_gzipped, self.budget)?;
                (1, 0, Ending::Done)
            }
            _ => gdb::run(self, staging.folder())?,
        };
        Ok(Captured { cores: staging.publish(count)?, entries, ending })
    }
}

fn refusal(message: impl Into<String>, help: impl Into<String>) -> Error {
    Error::Input(Diagnostic::unplaced(message).help(help))
}
