//! What `test` does with sequences of calls: runs them in place of generated inputs, or looks for
//! one that builds the input of each finding.

use std::path::Path;

use heapwright_calls::{Error, Library, Tracing, Trial, untraceable};
use heapwright_native::Counterexample;
use heapwright_report::Report;

use super::Args;
use crate::failure::Failure;
use crate::sequences::{Callable, Setting, library, search};
use crate::session::Session;
use crate::subject::Subject;

pub fn test(
    args: &Args,
    callable: &Callable,
    ops: &[usize],
    out: &Path,
    session: &Session,
) -> Result<Report, Failure> {
    let ((calls, values), memory) = (args.sequences.bounds(&args.bounds)?, args.sequences.memory());
    let (sanitize, limits) = (&args.native.sanitize(), args.limits());
    let sample = args.sampling.sample.map(|draws| (draws, args.sampling.seed));
    let trial = Trial { ops, max_size: args.bounds.max_size, sample };
    callable.report(Setting { calls, values, memory, sanitize, limits, out, session }, |search| {
        search.test(trial).map_err(|error| Failure::native(error, &search.spec.sources))
    })
}

/// Says of each finding whether calls reach its input. Nothing that goes wrong here costs one.
pub fn trace(
    args: &Args,
    subject: &Subject,
    (report, counterexamples): (&mut Report, &[Counterexample]),
    out: &Path,
    session: &Session,
) {
    for finding in &mut report.findings {
        finding.extra.insert("reachable".into(), "unknown".into());
    }
    if counterexamples.is_empty() || args.trace_calls == 0 || !Library::can_start(&subject.spec) {
        return;
    }
    session.progress.restart("looking for calls");
    let library = match library(subject) {
        Ok(library) => library.for_clients(),
        Err(error) => return report.notes.push(skipped(error)),
    };
    let (sanitize, limits, memory) =
        (&args.native.sanitize(), args.limits(), args.sequences.memory());
    for (finding, counterexample) in report.findings.iter_mut().zip(counterexamples) {
        let calls = 2 * counterexample.size + 1;
        let values = args.bounds.values.unwrap_or(counterexample.size + 1);
        let setting = Setting { calls, values, memory, sanitize, limits, out, session };
        let traced = search(subject, &library, setting, |search| {
            Ok(search.trace(Tracing { counterexample, effort: args.trace_calls }, finding))
        });
        if !matches!(traced, Ok(Ok(()))) {
            untraceable(finding, "the ops cannot be run as a sequence; `test --calls` says why");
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
