//! Looks for calls that build the input of each finding.

use std::path::Path;

use heapwright_calls::{Error, Library, Tracing, untraceable};
use heapwright_native::{Counterexample, Limits, Sanitize};
use heapwright_report::Report;

use crate::sequences::{Setting, library, search};
use crate::session::Session;
use crate::subject::Subject;

/// How many calls are tried, unless the user says.
pub const TRACE_CALLS: u64 = 50_000;

pub struct Tracer<'a> {
    pub effort: u64,
    pub values: Option<u32>,
    /// Whether the input of an op has only numbers that the search tries.
    pub is_complete: &'a dyn Fn(usize) -> bool,
    pub memory: u64,
    pub sanitize: &'a Sanitize,
    pub limits: Limits,
}

impl Tracer<'_> {
    /// Says of each finding whether calls reach its input. Nothing that goes wrong here costs one.
    pub fn trace(
        &self,
        subject: &Subject,
        (report, counterexamples): (&mut Report, &[Counterexample]),
        out: &Path,
        session: &Session,
    ) {
        for finding in &mut report.findings {
            finding.extra.insert("reachable".into(), "unknown".into());
        }
        if counterexamples.is_empty() || self.effort == 0 || !Library::can_start(&subject.spec) {
            return;
        }
        session.progress.restart("looking for calls");
        let library = match library(subject) {
            Ok(library) => library.for_clients(),
            Err(error) => return report.notes.push(skipped(error)),
        };
        let Tracer { sanitize, limits, memory, .. } = *self;
        for (finding, counterexample) in report.findings.iter_mut().zip(counterexamples) {
            if !(self.is_complete)(counterexample.op) {
                untraceable(
                    finding,
                    "its numbers are not among those that a search of calls tries",
                );
                continue;
            }
            let calls = 2 * counterexample.size + 1;
            let values = self.values.unwrap_or(counterexample.size + 1);
            let setting = Setting { calls, values, memory, sanitize, limits, out, session };
            let traced = search(subject, &library, setting, |search| {
                Ok(search.trace(Tracing { counterexample, effort: self.effort }, finding))
            });
            if !matches!(traced, Ok(Ok(()))) {
                untraceable(
                    finding,
                    "the ops cannot be run as a sequence; `test --calls` says why",
                );
            }
        }
    }
}

fn skipped(error: Error) -> String {
    let why = match error {
        Error::Native(heapwright_native::Error::Invalid(diagnostic)) => {
            [Some(diagnostic.message), diagnostic.help]
                .into_iter()
                .flatten()
                .collect::<Vec<_>>()
                .join("; ")
        }
        Error::Native(heapwright_native::Error::Build { summary, .. }) => summary,
        Error::NotModelled { what, .. } => format!("this is not modelled: {what}"),
        _ => "the run was stopped".into(),
    };
    format!("there was no search for calls that build the inputs of findings: {why}")
}
