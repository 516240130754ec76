//! Why a path goes no further. "The program is wrong" is kept apart from "I cannot model this".

use heapwright_heap::Halt;
use heapwright_logic::{Conflict, SolverError};
use heapwright_machine::{Fault, Stop};

pub type Outcome<T = ()> = Result<T, End>;

#[derive(Clone, Debug, PartialEq)]
pub enum End {
    /// No input takes it.
    Infeasible,
    /// An [attempt](crate::State::is_attempting) would have to fork.
    Unsure,
    Fault(Box<Fault>),
    OutOfFuel,
    /// Its terms, or the solver, have outgrown their room.
    OutOfMemory,
    /// It makes an object that is larger than its [caller](crate::Caller) wants to try.
    TooLarge,
    /// It goes on for longer than its caller wants to follow.
    TooLong,
    /// The host's own rules are broken.
    Broken,
    /// A noun phrase.
    NotModelled(Box<str>),
    /// A clause that can follow "the solver".
    Solver(Box<str>),
    Halted(Halt),
}

impl End {
    pub fn false_text() -> End {
        End::not_modelled("the text of an unknown number")
    }

    pub(crate) fn too_large() -> End {
        End::not_modelled("an object of over 8 MiB")
    }

    #[cold]
    pub fn not_modelled(what: impl Into<Box<str>>) -> End {
        End::NotModelled(what.into())
    }
}

impl From<Conflict> for End {
    fn from(_: Conflict) -> End {
        End::Infeasible
    }
}

impl From<Fault> for End {
    #[cold]
    fn from(fault: Fault) -> End {
        End::Fault(fault.into())
    }
}

impl From<Stop> for End {
    fn from(stop: Stop) -> End {
        match stop {
            Stop::Fault(fault) => fault.into(),
            Stop::OutOfFuel => End::OutOfFuel,
            other => End::not_modelled(other.to_string()),
        }
    }
}

impl From<SolverError> for End {
    fn from(error: SolverError) -> End {
        match error {
            SolverError::Halted(halt) => End::Halted(halt),
            SolverError::OutOfMemory => End::OutOfMemory,
            SolverError::Failed(how) => End::Solver(how.into()),
        }
    }
}
