//! Why a run gave no report.

use heapwright_heap::Halt;
use heapwright_report::FileError;
use heapwright_shape::Diagnostic;

#[derive(Debug)]
pub enum Error {
    /// The shape file, an option or the machine's set-up is wrong.
    Invalid(Diagnostic),
    /// `output` is the compiler's, the linker's or the program's own message.
    Build {
        summary: String,
        output: String,
    },
    File(FileError),
    Halted(Halt),
    /// A fault in heapwright.
    Internal(String),
}

impl From<heapwright_c::Error> for Error {
    fn from(error: heapwright_c::Error) -> Error {
        match error {
            heapwright_c::Error::Setup(diagnostic) => Error::Invalid(diagnostic),
            heapwright_c::Error::Compile { summary, output } => Error::Build { summary, output },
            heapwright_c::Error::Halted(halt) => Error::Halted(halt),
        }
    }
}

impl From<FileError> for Error {
    fn from(error: FileError) -> Error {
        Error::File(error)
    }
}

impl From<Halt> for Error {
    fn from(halt: Halt) -> Error {
        Error::Halted(halt)
    }
}
