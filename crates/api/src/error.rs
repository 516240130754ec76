//! Why there is no answer.

use std::fmt;

use heapwright_shape::Sources;

/// It prints as the command line would: with the file, the line and the cause.
#[derive(Clone, Debug)]
pub struct Error {
    kind: ErrorKind,
    message: String,
}

/// The command line's exit codes 2, 3 and 4.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The shape file, the code, a snapshot or the machine's set-up is wrong.
    BadInput,
    /// The answer needs something that is not modelled.
    Inconclusive,
    /// A fault in heapwright.
    Internal,
}

impl Error {
    /// What sort it is.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    pub(crate) fn new(kind: ErrorKind, message: String) -> Error {
        Error { kind, message }
    }

    pub(crate) fn not_modelled(what: &str) -> Error {
        Error::new(ErrorKind::Inconclusive, format!("this is not modelled: {what}"))
    }

    pub(crate) fn of(error: heapwright_subject::Error) -> Error {
        use heapwright_calls::Error::{Native, NotModelled};
        use heapwright_native::Error::{Build, File, Invalid};
        let message = match error {
            heapwright_subject::Error::Rejected(rejected) => Vec::from_iter(
                rejected.diagnostics.iter().map(|why| why.render(&rejected.sources, false)),
            )
            .join("\n\n"),
            heapwright_subject::Error::Code(error, sources) => match *error {
                Native(Invalid(why)) => why.render(&sources, false),
                Native(Build { summary, output }) => format!("{summary}\n{output}"),
                Native(File(error)) => error.to_string(),
                NotModelled { what, .. } => return Error::not_modelled(&what),
                other => return Error::new(ErrorKind::Internal, format!("{other:?}")),
            },
        };
        Error::new(ErrorKind::BadInput, message)
    }

    pub(crate) fn of_search(error: heapwright_search::Error, sources: &Sources) -> Error {
        match error {
            heapwright_search::Error::Invalid(why) => {
                Error::new(ErrorKind::BadInput, why.render(sources, false))
            }
            heapwright_search::Error::NotModelled { what, .. } => Error::not_modelled(&what),
            heapwright_search::Error::Halted(halt) => {
                Error::new(ErrorKind::Internal, format!("{halt:?}"))
            }
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}
