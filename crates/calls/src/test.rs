//! `test --calls`: every contract, along every sequence.

use std::collections::BTreeMap;

use heapwright_heap::Budget;
use heapwright_report::words::counted;
use heapwright_report::{Reason, Report, Run, Tally};

use crate::error::Error;
use crate::explore::{Call, Edge, End, Explorer, Fate, Graph, Observer};
use crate::search::Search;
use crate::world::{Choice, World};

/// How many more calls are made, at the least, once one has failed.
const AFTER_FAILURE: u64 = 20_000;

/// What to test.
#[derive(Clone, Copy)]
pub struct Trial<'a> {
    /// The ops whose contracts are checked. The others still build states.
    pub ops: &'a [usize],
    /// No op is called on a larger input.
    pub max_size: Option<u32>,
    /// How many random sequences to run in place of all, and their seed.
    pub sample: Option<(u64, u64)>,
}

/// How many calls of each op were checked, by the size of their input.
pub(crate) struct Cases(Vec<BTreeMap<u32, u64>>);

impl Cases {
    pub fn add(&mut self, choice: &Choice) {
        *self.0[choice.op].entry(choice.size).or_default() += 1;
    }
}

struct Inspector<'a, 'c> {
    search: Search<'a>,
    trial: Trial<'a>,
    cases: &'c mut Cases,
    /// The first call of each op that broke its contract.
    failures: Vec<Edge>,
    /// An input was left out for its size.
    cut: bool,
}

impl Observer for Inspector<'_, '_> {
    fn state(&mut self, _: &World, _: usize, _: u32) -> Result<Fate, Error> {
        Ok(Fate::Keep)
    }

    fn admits(&mut self, choice: &Choice) -> bool {
        let fits = self.trial.max_size.is_none_or(|most| choice.size <= most);
        self.cut |= !fits;
        fits
    }

    fn call(&mut self, world: &World, call: Call) -> Result<bool, Error> {
        let op = call.choice.op;
        if !self.trial.ops.contains(&op) {
            return Ok(true);
        }
        self.cases.add(call.choice);
        let holds = self.search.holds(world, call.scene, call.choice, call.returned)?;
        if !holds && self.failures.iter().all(|edge| edge.op as usize != op) {
            self.failures.push(call.edge.clone());
        }
        Ok(holds)
    }
}

impl Search<'_> {
    pub fn test(&self, trial: Trial) -> Result<Report, heapwright_native::Error> {
        let (mut cases, mut finished) = (Cases(vec![BTreeMap::new(); self.spec.ops.len()]), false);
        let mut report = self.reporting(Report::new("test", "case"), |report| {
            let mut explorer = Explorer::new(*self, true)?;
            match trial.sample {
                Some(sample) => explorer.test_at_random(trial, sample, &mut cases, report)?,
                None => explorer.test_all(trial, &mut cases, report)?,
            }
            finished = true;
            Ok(())
        })?;
        let has_cases = cases.0.iter().any(|sizes| !sizes.is_empty());
        let is_clean = finished && report.findings.is_empty() && report.doubts.is_empty();
        for &op in trial.ops {
            let tally = |(&size, &count): (&u32, &u64)| Tally {
                size,
                count: count.into(),
                complete: finished,
            };
            let (subject, name) = (self.subject.into(), self.spec.ops[op].name.clone());
            let sizes = cases.0[op].iter().map(tally).collect();
            report.runs.push(Run { subject, name, sizes, method: Some("calls".into()) });
            if is_clean && has_cases && cases.0[op].is_empty() {
                let message = "no sequence within the bounds enables it".into();
                report.doubts.push(self.doubt(Reason::NoCase, Some(op), message));
            }
        }
        report.doubts.extend((is_clean && !has_cases).then(|| self.no_start()));
        Ok(report)
    }
}

impl Explorer<'_> {
    fn test_all(
        &mut self,
        trial: Trial,
        cases: &mut Cases,
        report: &mut Report,
    ) -> Result<(), Error> {
        let (search, mut graph) = (self.search, Graph::default());
        let mut inspector = Inspector { search, trial, cases, failures: Vec::new(), cut: false };
        // Once an op has failed, the others get a fair share more, and not all that is left.
        let (mut end, mut allowed) = (Ok(End::Length), u64::MAX);
        for length in 1..=search.calls {
            end = self.grow(&mut graph, length, allowed, &mut inspector);
            if !matches!(end, Ok(End::Length)) {
                break;
            } else if !inspector.failures.is_empty() || !graph.mishaps.is_empty() {
                allowed = allowed.min(2 * graph.calls + AFTER_FAILURE);
            }
        }
        let stage = search.progress.status().stage.clone();
        // What was found before time ran out is still reported.
        let unhurried = Budget::default();
        let mut explorer = Explorer::new(Search { budget: &unhurried, ..search }, true)?;
        for edge in &inspector.failures {
            let steps = explorer.retrace(&graph.path_through(edge))?;
            explorer.report_last(&steps, Vec::new(), report)?;
        }
        explorer.report_mishaps(&graph, &|op| trial.ops.contains(&op), report)?;
        search.progress.stage(stage);
        let end = end?;
        if end == End::Spent {
            let message = "the search was ended early, because a call had failed".into();
            report.doubts.push(search.doubt(Reason::NoCase, None, message));
        }
        report.extra.insert("closed".into(), (end == End::Exhausted && !inspector.cut).into());
        report.extra.insert("states".into(), graph.states().to_string().into());
        let sized = trial.max_size.map(|size| format!(" on inputs up to size {size}"));
        report.scope = format!(
            "cover every sequence of up to {}{}, with {}",
            counted(search.calls, "call"),
            sized.unwrap_or_default(),
            counted(search.values, "value")
        );
        Ok(())
    }
}
