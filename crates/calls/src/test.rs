//! `test --calls`: every contract, along every sequence.

use std::collections::BTreeMap;

use heapwright_heap::Budget;
use heapwright_report::words::counted;
use heapwright_report::{Reason, Report, Run, Tally};

use crate::error::Error;
use crate::expand::Lookout;
use crate::explore::{End, Explorer, Fate, Lookouts, Observer};
use crate::graph::{Edge, Graph};
use crate::search::Search;
use crate::world::{Choice, Return, Scene, World};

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
    pub fn add(&mut self, op: usize, size: u32) {
        *self.0[op].entry(size).or_default() += 1;
    }
}

#[derive(Clone, Copy)]
struct Checker<'a> {
    search: Search<'a>,
    trial: Trial<'a>,
}

impl Lookout for Checker<'_> {
    type Sight = ();

    fn state(&mut self, _: &mut World, _: bool) -> Result<(), Error> {
        Ok(())
    }

    fn admits(&self, choice: &Choice) -> bool {
        self.trial.max_size.is_none_or(|most| choice.size <= most)
    }

    fn accepts(
        &mut self,
        world: &World,
        scene: &Scene,
        choice: &Choice,
        returned: &Return,
    ) -> Result<bool, Error> {
        Ok(!self.trial.ops.contains(&choice.op)
            || self.search.holds(world, scene, choice, returned)?)
    }
}

struct Inspector<'a, 'c> {
    checker: Checker<'a>,
    cases: &'c mut Cases,
    /// The first call of each op that broke its contract.
    failures: Vec<Edge>,
    /// An input was left out for its size.
    cut: bool,
}

impl<'a> Observer<'a> for Inspector<'a, '_> {
    type Lookout = Checker<'a>;

    fn lookouts(&self) -> Lookouts<'a, Checker<'a>> {
        let checker = self.checker;
        Box::new(move || Ok(checker))
    }

    fn state(&mut self, (): (), _: usize, _: u32) -> Fate {
        Fate::Keep
    }

    fn barred(&mut self) {
        self.cut = true;
    }

    fn call(&mut self, edge: &Edge, size: u32, holds: bool) {
        self.cases.add(edge.op as usize, size);
        if !holds && self.failures.iter().all(|failure| failure.op != edge.op) {
            self.failures.push(edge.clone());
        }
    }
}

impl Search<'_> {
    pub fn test(&self, trial: Trial) -> Result<Report, heapwright_native::Error> {
        let (mut cases, mut finished) = (Cases(vec![BTreeMap::new(); self.spec.ops.len()]), false);
        let mut report = self.reporting(Report::new("test", "case"), |report| {
            let mut explorer = Explorer::new(*self, true)?;
            cases.0.iter_mut().for_each(BTreeMap::clear);
            match trial.sample {
                Some(sample) => explorer.test_at_random(trial, sample, &mut cases, report)?,
                None => explorer.test_all(trial, &mut cases, report)?,
            }
            finished = true;
            Ok(())
        })?;
        let has_cases = trial.ops.iter().any(|&op| !cases.0[op].is_empty());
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

impl<'a> Explorer<'a> {
    fn test_all(
        &mut self,
        trial: Trial<'a>,
        cases: &mut Cases,
        report: &mut Report,
    ) -> Result<(), Error> {
        let (search, mut graph) = (self.search, Graph::default());
        let checker = Checker { search, trial };
        let mut inspector = Inspector { checker, cases, failures: Vec::new(), cut: false };
        // Once an op has failed, the others get a fair share more, and not all that is left.
        let (mut end, mut allowed) = (Ok(End::Length), u64::MAX);
        for length in 1..=search.calls {
            end = self.grow(&mut graph, length, allowed, &mut inspector);
            if let Err(Error::Observed(_)) = end {
                return end.map(drop);
            } else if !matches!(end, Ok(End::Length)) {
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
        search.note_refusals(&graph, report);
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
