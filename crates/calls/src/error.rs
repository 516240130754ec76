//! Why a search ended early.

use heapwright_heap::Halt;
use heapwright_machine::Stop;
use heapwright_report::{Doubt, FileError, Place, Reason};
use heapwright_shape::{Diagnostic, Span, Spec};

use crate::counters::Counter;

#[derive(Debug)]
pub enum Error {
    /// The input is bad, or time ran out.
    Native(heapwright_native::Error),
    /// `what` is a noun phrase.
    NotModelled { what: String, span: Option<Span> },
    /// The states would take more than this many bytes.
    Memory(u64),
    /// A call depends on these, so the search must start again with them in its states.
    Observed(Vec<Counter>),
}

impl Error {
    pub fn usage(message: impl Into<String>, help: impl Into<String>) -> Error {
        heapwright_native::Error::Invalid(Diagnostic::unplaced(message).help(help)).into()
    }

    /// What it leaves unchecked, unless it is the input's fault. `when` says how far the work came.
    pub fn into_doubt(
        self,
        subject: &str,
        spec: &Spec,
        when: &str,
    ) -> Result<Doubt, heapwright_native::Error> {
        use heapwright_native::Error::Halted;
        let (reason, message, span) = match self {
            Error::Native(Halted(Halt::Deadline)) => {
                (Reason::Timeout, format!("time ran out {when}"), None)
            }
            Error::Native(Halted(Halt::Interrupted)) => {
                (Reason::Interrupted, format!("interrupted {when}"), None)
            }
            Error::Native(other) => return Err(other),
            Error::Observed(_) => {
                return Err(heapwright_native::Error::Internal("a counter was left out".into()));
            }
            Error::NotModelled { what, span } => {
                (Reason::NotModelled, format!("this is not modelled: {what}"), span)
            }
            Error::Memory(cap) => {
                let cap = cap >> 20;
                (
                    Reason::Memory,
                    format!("the states filled the {cap} MiB of --memory {when}"),
                    None,
                )
            }
        };
        let place = span.map(|span| Place::of(&spec.sources, span));
        Ok(Doubt { reason, subject: subject.into(), op: None, message, place })
    }
}

impl From<heapwright_native::Error> for Error {
    fn from(error: heapwright_native::Error) -> Error {
        Error::Native(error)
    }
}

impl From<heapwright_c::Error> for Error {
    fn from(error: heapwright_c::Error) -> Error {
        Error::Native(error.into())
    }
}

impl From<FileError> for Error {
    fn from(error: FileError) -> Error {
        Error::Native(error.into())
    }
}

impl From<Halt> for Error {
    fn from(halt: Halt) -> Error {
        Error::Native(halt.into())
    }
}

impl From<heapwright_search::Error> for Error {
    fn from(error: heapwright_search::Error) -> Error {
        match error {
            heapwright_search::Error::Invalid(diagnostic) => {
                heapwright_native::Error::Invalid(diagnostic).into()
            }
            heapwright_search::Error::Halted(halt) => halt.into(),
            heapwright_search::Error::NotModelled { what, span } => {
                Error::NotModelled { what, span: Some(span) }
            }
        }
    }
}

/// A stop outside any call: while the program starts, or while a state is made.
impl From<Stop> for Error {
    fn from(stop: Stop) -> Error {
        let what = match stop {
            Stop::NotModelled(what) => what,
            Stop::Fault(fault) => format!("a program that crashes as it starts: {fault}"),
            _ => "a program whose constructors do not return".into(),
        };
        Error::NotModelled { what, span: None }
    }
}
