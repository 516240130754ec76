//! Why a program could not be lowered at all.

use std::fmt;

#[derive(Clone, Debug)]
pub enum Error {
    /// clang is missing or rejects the code, or time ran out.
    Build(heapwright_c::Error),
    /// The code is for this target, which is big-endian or has no 64-bit pointers.
    Target(String),
}

impl From<heapwright_c::Error> for Error {
    fn from(error: heapwright_c::Error) -> Error {
        Error::Build(error)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Error::Build(error) => error.fmt(f),
            Error::Target(triple) => write!(
                f,
                "code for {triple} is not modelled: the target must be little-endian, with 64-bit \
                 pointers"
            ),
        }
    }
}

impl std::error::Error for Error {}
