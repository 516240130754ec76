//! The ways in which a command ends without a report.

use heapwright_heap::Halt;
use heapwright_report::FileError;
use heapwright_shape::{Diagnostic, Rejected, Sources};

use crate::{terminal, unloadable};

const BAD_INPUT: u8 = 2;
const FAULT: u8 = 4;

pub enum Failure {
    /// Rendered, and ready to print.
    BadInput(String),
    /// Commands turn this into an inconclusive report where they can.
    Halted(Halt),
    /// A noun phrase. Commands turn this into an inconclusive report too.
    NotModelled(String),
    Internal(String),
}

impl Failure {
    pub fn of(diagnostic: &Diagnostic, sources: &Sources) -> Failure {
        Failure::BadInput(diagnostic.render(sources, terminal::stderr_has_color()))
    }

    pub fn unplaced(diagnostic: Diagnostic) -> Failure {
        Failure::of(&diagnostic, &Sources::default())
    }

    pub fn usage(message: impl Into<String>, help: impl Into<String>) -> Failure {
        Failure::unplaced(Diagnostic::unplaced(message).help(help))
    }

    pub fn native(error: impl Into<heapwright_native::Error>, sources: &Sources) -> Failure {
        use heapwright_native::Error;
        match error.into() {
            Error::Invalid(diagnostic) => Failure::of(&diagnostic, sources),
            Error::Build { summary, output } => {
                let summary =
                    Diagnostic::unplaced(summary).render(sources, terminal::stderr_has_color());
                Failure::BadInput(format!("{summary}\n{}", output.trim_end()))
            }
            Error::File(error) => error.into(),
            Error::Halted(halt) => Failure::Halted(halt),
            Error::Internal(what) => Failure::Internal(what),
        }
    }

    /// Prints it, and gives the exit code.
    pub fn report(self) -> u8 {
        let (text, code) = match self {
            Failure::BadInput(text) => (text, BAD_INPUT),
            Failure::Halted(Halt::Deadline) => ("inconclusive: time ran out".into(), 3),
            Failure::Halted(Halt::Interrupted) => ("inconclusive: interrupted".into(), 3),
            Failure::NotModelled(what) => match unloadable::in_message(&what) {
                Some(refusal) => return refusal.report(),
                None => (format!("inconclusive: this is not modelled: {what}"), 3),
            },
            Failure::Internal(what) => {
                (format!("error: this is a fault in heapwright, not in your input: {what}"), FAULT)
            }
        };
        terminal::say(&text);
        code
    }
}

impl From<Rejected> for Failure {
    fn from(Rejected { sources, diagnostics }: Rejected) -> Failure {
        let rendered = diagnostics
            .iter()
            .map(|diagnostic| diagnostic.render(&sources, terminal::stderr_has_color()));
        Failure::BadInput(rendered.collect::<Vec<_>>().join("\n\n"))
    }
}

impl From<heapwright_subject::Error> for Failure {
    fn from(error: heapwright_subject::Error) -> Failure {
        match error {
            heapwright_subject::Error::Rejected(rejected) => rejected.into(),
            heapwright_subject::Error::Code(error, sources) => {
                crate::sequences::failure(*error, &sources)
            }
        }
    }
}

impl From<FileError> for Failure {
    fn from(error: FileError) -> Failure {
        Failure::unplaced(Diagnostic::unplaced(error.to_string()))
    }
}

/// A panic on any thread ends the program at once. Test programs end when their sockets close.
pub fn exit_on_panic() {
    std::panic::set_hook(Box::new(|panic| {
        let trace = std::backtrace::Backtrace::capture();
        let trace = (trace.status() == std::backtrace::BacktraceStatus::Captured)
            .then(|| format!("\n{trace}"));
        std::process::exit(
            Failure::Internal(format!("{panic}{}", trace.unwrap_or_default())).report().into(),
        );
    }));
}
