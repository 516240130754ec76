//! Looks for calls that build the input of each finding.

use std::path::Path;

use heapwright_calls::{Error, Library, untraceable};
use heapwright_logic::Solver;
use heapwright_native::{Counterexample, Extent, Limits, Measure, Sanitize, Test};
use heapwright_report::{Finding, Report};
use heapwright_synth::{Api, Bounds, Breach, Search};

use crate::sequences::{Setting, library, search};
use crate::session::Session;
use crate::subject::Subject;

/// A path on unknown arguments costs as much as this many calls.
const PATH_COST: u64 = 4;

#[derive(clap::Args)]
#[command(next_help_heading = "Sequences of calls")]
pub struct Tracing {
    /// How many calls to try, to find some that build the input of each finding; 0 tries none
    #[arg(long, value_name = "N", default_value_t = 50_000)]
    pub trace_calls: u64,
}

pub struct Tracer<'a> {
    pub effort: u64,
    /// For where known values find no calls. It need not be installed.
    pub solver: &'a str,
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
                Ok(search.trace(
                    heapwright_calls::Tracing { counterexample, effort: self.effort },
                    finding,
                ))
            });
            if !matches!(traced, Ok(Ok(()))) {
                untraceable(
                    finding,
                    "the ops cannot be run as a sequence; `test --calls` says why",
                );
            }
        }
        if Solver::new(self.solver, &session.budget).is_installed() {
            let api = Api::of_ops(&subject.spec, &library.roles, true);
            for (finding, counterexample) in report.findings.iter_mut().zip(counterexamples) {
                if finding.extra["reachable"] != "yes" {
                    self.solve(subject, (&api, counterexample), finding, (out, session));
                }
            }
        }
    }

    /// Looks for calls with any arguments after which the op fails in the same way. Their input then
    /// takes the place of the finding's.
    fn solve(
        &self,
        subject: &Subject,
        (api, counterexample): (&Api, &Counterexample),
        finding: &mut Finding,
        (out, session): (&Path, &Session),
    ) {
        let search = Search {
            subject: &subject.name,
            code: subject.code(),
            api,
            bounds: Bounds { calls: Some(2 * counterexample.size + 2), ..Bounds::default() },
            merges: true,
            solver: self.solver,
            memory: self.memory,
            sanitize: self.sanitize,
            limits: self.limits,
            jobs: session.jobs,
            out,
            budget: &session.budget,
            progress: &session.progress,
        };
        let Ok(Some(breach)) = search.trace(counterexample.op, self.effort / PATH_COST) else {
            return;
        };
        if !breach
            .sequence
            .steps
            .last()
            .is_some_and(|last| is_input(subject, breach.op, &last.input, session))
        {
            return;
        }
        // Its files must not take the place of the finding's own unless it does.
        let (Ok(folder), mut found) = (tempfile::tempdir(), Report::default()) else { return };
        let is_alike = |found: &Report| {
            found.findings.iter().any(|it| (it.kind, &it.check) == (finding.kind, &finding.check))
        };
        if (Search { out: folder.path(), ..search }).confirm(&breach, None, &mut found).is_ok()
            && is_alike(&found)
        {
            found.findings.clear();
            _ = confirm(subject, search, &breach, &mut found);
            found.findings.pop().into_iter().for_each(|reached| *finding = reached);
        }
    }
}

/// Sequences ignore `assume`, so one may end in a state that the op was never meant for.
fn is_input(
    subject: &Subject,
    op: usize,
    input: &heapwright_heap::Instance,
    session: &Session,
) -> bool {
    let (spec, Ok(pure)) = (&subject.spec, subject.pure(1, &session.budget)) else { return false };
    heapwright_eval::Evaluator { spec, pure: &*pure }.before(&spec.ops[op], input).outcome.is_ok()
}

/// Adds a breach to a report, with what `test` says of the input of its last call.
pub fn confirm(
    subject: &Subject,
    search: Search,
    breach: &Breach,
    report: &mut Report,
) -> Result<(), Error> {
    let last = breach
        .sequence
        .steps
        .last()
        .filter(|_| search.api.has_contracts && Some(breach.op) != search.api.goal_op());
    let told = last.and_then(|last| {
        let test = Test {
            subject: &subject.name,
            program: subject.code(),
            spec: &heapwright_calls::relax(&subject.spec).0,
            ops: &[breach.op],
            extent: Extent::Given(vec![(breach.size, last.input.clone())]),
            values: None,
            sample: None,
            sanitize: search.sanitize,
            limits: search.limits,
            coverage: Measure::Off,
            portion: heapwright_report::Portion::ALL,
            jobs: 1,
            out: search.out,
            budget: &search.budget.without_deadline(),
            progress: search.progress,
        };
        test.run().ok()?.0.findings.pop()
    });
    search.confirm(breach, told, report)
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
