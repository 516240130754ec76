//! Why a program could not be built.

use std::fmt;

use heapwright_heap::Halt;
use heapwright_shape::{Diagnostic, Span};

#[derive(Clone, Debug)]
pub enum Error {
    /// A declaration, an option or the machine's set-up is wrong.
    Setup(Diagnostic),
    /// `output` is the compiler's or the linker's own message.
    Compile {
        summary: String,
        output: String,
    },
    Halted(Halt),
}

impl Error {
    pub fn setup(span: Option<Span>, message: impl Into<String>) -> Error {
        Error::Setup(Diagnostic { span, ..Diagnostic::error(Span::default(), message) })
    }

    pub fn help(self, help: impl Into<String>) -> Error {
        match self {
            Error::Setup(diagnostic) => Error::Setup(diagnostic.help(help)),
            other => other,
        }
    }
}

impl From<Halt> for Error {
    fn from(halt: Halt) -> Error {
        Error::Halted(halt)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Error::Setup(Diagnostic { message, help: Some(help), .. }) => {
                write!(f, "{message}\nhelp: {help}")
            }
            Error::Setup(diagnostic) => f.write_str(&diagnostic.message),
            Error::Compile { summary, output } => write!(f, "{summary}\n{}", output.trim_end()),
            Error::Halted(Halt::Deadline) => f.write_str("time ran out while building the code"),
            Error::Halted(Halt::Interrupted) => f.write_str("interrupted while building the code"),
        }
    }
}

impl std::error::Error for Error {}
