//! `cover` for a class or a C file: a small suite of sequences that takes every branch it can.

use std::collections::BTreeSet;

use heapwright_calls::Error;
use heapwright_emit::{Scenario, Sequence};
use heapwright_machine::Fault;
use heapwright_native::Scenarios;
use heapwright_report::words::{assuming, counted};
use heapwright_report::{Fate, Reason, Report, Tour, fewest};
use heapwright_symbolic::{End, Outcome};
use heapwright_verify::{Context, Walk};

use crate::api::Api;
use crate::branches::{Marked, Standing};
use crate::call::Call;
use crate::explorer::{Explorer, Watch, is_feasible};
use crate::graph::Edge;
use crate::prove::Breach;
use crate::search::{Search, error_of};
use crate::witness::{Leg, Witness};

/// With no bound, a search ends here.
const MOST_UNASKED: u32 = 24;

/// With no bound, it tries this many more calls for code that nothing seems to call, and for methods
/// that have only thrown.
const PATIENCE: u32 = 2;

/// How well a target has been met: a branch, or after those an op.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Strength {
    Unmet,
    /// An exception then ended the method, so a tool for coverage may not count it.
    Thrown,
    Sure,
}

enum Sight {
    Met(Vec<(usize, Strength)>),
    Crash,
}

struct Tally<'a> {
    api: &'a Api,
    /// What need not be met starts as if it had been.
    met: Vec<Strength>,
    /// The calls that met something new in the latest stage, and for each op the first that crashed.
    hits: Vec<Edge>,
    crashes: Vec<Edge>,
    crashed: BTreeSet<usize>,
    /// How well each target can be expected to be met.
    expected: Vec<Strength>,
    /// How many more calls are tried once all are. With a bound on calls, there is no end to it.
    patience: u32,
}

/// The targets that a call meets. The first op is target number `ops`.
fn targets(passed: &[u32], mishap: Option<&End>, op: usize) -> Vec<(usize, Strength)> {
    let is_stated = matches!(mishap, Some(End::Fault(fault)) if matches!(&**fault, Fault::Thrown(thrown) if thrown.object.is_some()));
    let strength = |is_last: bool| {
        if mishap.is_none() || is_last && is_stated { Strength::Sure } else { Strength::Thrown }
    };
    let branches = passed
        .iter()
        .zip(1..)
        .map(|(&branch, turn)| (branch as usize, strength(turn == passed.len())));
    branches.chain([(op, strength(false))]).collect()
}

impl Tally<'_> {
    fn op_target(&self, op: usize) -> usize {
        self.met.len() - self.api.roles.len() + op
    }

    fn is_done(&self) -> bool {
        self.patience == 0 || self.met.iter().all(|&strength| strength == Strength::Sure)
    }

    fn is_as_expected(&self) -> bool {
        self.met.iter().zip(&self.expected).all(|(met, expected)| met >= expected)
    }
}

impl Watch for Tally<'_> {
    type Sight = Sight;

    fn look(
        &self,
        walk: &mut Walk,
        call: &mut Call,
        seen: &[(Edge, Sight)],
    ) -> Outcome<Option<Sight>> {
        if self.api.role(call.op).is_private {
            return Ok(None);
        } else if call.mishap.is_some() && call.caught(self.api, walk).is_none() {
            let is_new = !self.crashed.contains(&call.op)
                && !seen.iter().any(|(_, sight)| matches!(sight, Sight::Crash));
            return Ok((is_new && is_feasible(walk)?).then_some(Sight::Crash));
        }
        let mut new = targets(&walk.state().passed, call.mishap.as_ref(), self.op_target(call.op));
        new.retain(|target| {
            target.1 > self.met[target.0]
                && !seen
                    .iter()
                    .any(|(_, sight)| matches!(sight, Sight::Met(met) if met.contains(target)))
        });
        Ok((!new.is_empty() && is_feasible(walk)?).then_some(Sight::Met(new)))
    }

    fn note(&mut self, edge: Edge, sight: Sight) -> bool {
        match sight {
            Sight::Crash => self.crashes.extend(self.crashed.insert(edge.op).then_some(edge)),
            Sight::Met(targets) => {
                self.hits.extend(
                    targets
                        .iter()
                        .any(|&(target, strength)| strength > self.met[target])
                        .then_some(edge),
                );
                targets.into_iter().for_each(|(target, strength)| {
                    self.met[target] = strength.max(self.met[target])
                });
            }
        }
        self.is_done()
    }
}

/// A test, and all that it meets.
struct Candidate {
    scenario: Scenario,
    met: BTreeSet<(usize, Strength)>,
}

/// What the stages of a search have found.
#[derive(Default)]
struct Harvest {
    candidates: Vec<Candidate>,
    breaches: Vec<Breach>,
    has_globals: bool,
    /// The bounds of the last stage, in words.
    extent: String,
    assumed: Vec<String>,
}

impl Search<'_> {
    pub fn cover(&self) -> Result<Report, Error> {
        if !self.api.spec.choices.is_empty() {
            return Err(Error::NotModelled {
                what: "a `choose` function, in a suite".into(),
                span: Some(self.api.spec.choices[0].function.span),
            });
        }
        let Marked { entries, branches } = Marked::of(self.code, self.api)?;
        let wanted = branches
            .iter()
            .map(|branch| branch.1 != Standing::Apart)
            .chain(self.api.roles.iter().map(|role| !role.is_private));
        let met = wanted
            .map(|is_wanted| if is_wanted { Strength::Unmet } else { Strength::Sure })
            .collect();
        let (hits, crashes, crashed) = Default::default();
        let expected = branches
            .iter()
            .map(
                |branch| {
                    if branch.1 == Standing::Uncalled { Strength::Unmet } else { Strength::Sure }
                },
            )
            .chain(self.api.roles.iter().map(|_| Strength::Thrown))
            .collect();
        let patience = if self.bounds.calls.is_some() { u32::MAX } else { PATIENCE };
        let mut tally = Tally { api: self.api, met, hits, crashes, crashed, expected, patience };
        let context = self.context(&entries);
        // A client that holds less gets far deeper in the same time.
        let mut stages = vec![self.api.holding(1, 0), self.api.holding(1, 1), self.rooms()];
        stages.retain(|stage| stage.iter().zip(self.rooms()).all(|(&room, most)| room <= most));
        stages.dedup();
        let (mut harvest, mut report) = (Harvest::default(), Report::default());
        for rooms in &stages {
            report = Report::new("cover", "state");
            self.stage(
                &context,
                (rooms, 1.0 / stages.len() as f64),
                &mut tally,
                (&mut harvest, &mut report),
            )?;
            if tally.is_done() || self.budget.check().is_err() {
                break;
            }
        }
        let is_proof = report.doubts.is_empty();
        let fate = |(&met, (_, standing)): (&Strength, &(_, Standing))| match (met, standing) {
            (Strength::Unmet, Standing::Counted | Standing::Uncalled)
                if is_proof && tally.crashed.is_empty() =>
            {
                Fate::Infeasible
            }
            (Strength::Unmet, _) => Fate::Undecided,
            _ => Fate::Covered,
        };
        let fates = branches
            .iter()
            .zip(tally.met.iter().zip(&branches).map(fate))
            .filter(|(branch, _)| branch.1 != Standing::Apart);
        let tour = Tour::new(fates.map(|(branch, fate)| (branch.0.clone(), fate)).collect());
        if tour.count(Fate::Undecided) == 0 {
            report.doubts.clear();
        } else if is_proof && tally.crashed.is_empty() {
            let message = format!(
                "only a method that was left out could take {}",
                counted(tour.count(Fate::Undecided), "branch")
            );
            report.doubts.push(self.doubt(Reason::NotModelled, None, message));
        }
        let assumed = if tour.count(Fate::Infeasible) > 0 {
            format!("\n\n{}", assuming(&harvest.assumed))
        } else {
            String::new()
        };
        let tests = Vec::from_iter(
            fewest(harvest.candidates, |it| &it.met).into_iter().map(|it| it.scenario),
        );
        self.progress.stage("running the suite");
        let (budget, stem) =
            (self.budget.without_deadline(), Scenarios::stem_for(self.code, self.subject));
        let story = "Its assertions say what the code does today, which may not be what it should.";
        let scenarios = Scenarios {
            code: self.code,
            spec: &self.api.spec,
            stem,
            story,
            tests: &tests,
            are_apart: harvest.has_globals,
            rig: &Default::default(),
            instruments: Default::default(),
        };
        match scenarios.run(self.limits, &budget)? {
            Some(complaint) => report.doubts.push(self.doubt(
                Reason::NotReplayed,
                None,
                format!("the suite passes on the machine, but not on the real code: {complaint}"),
            )),
            None => tour.enter(
                &mut report,
                (&scenarios.write_suite(self.out)?, tests.len()),
                &format!("no sequence of {} takes", harvest.extent),
            ),
        }
        report.summary = report.summary.map(|summary| summary + &assumed);
        for breach in &harvest.breaches {
            self.confirm(breach, None, &mut report)?;
        }
        Ok(report)
    }

    /// Explores for a client that holds so much, for a share of the time.
    fn stage<'c>(
        &self,
        context: &'c Context<'c>,
        (rooms, share): (&[usize], f64),
        tally: &mut Tally,
        (harvest, report): (&mut Harvest, &mut Report),
    ) -> Result<(), Error> {
        let (budget, unhurried) = (self.allowance(share), self.budget.without_deadline());
        let (mut explorer, most) = (
            self.explorer(context, rooms, &budget)?,
            self.bounds.calls.unwrap_or(MOST_UNASKED) as usize,
        );
        let climb = |explorer: &mut Explorer, tally: &mut Tally| {
            while explorer.graph.depth() < most
                && !explorer.graph.level(explorer.graph.depth()).is_empty()
                && !tally.is_done()
            {
                self.progress.stage(counted(explorer.graph.depth() + 1, "call"));
                let is_spare = tally.is_as_expected();
                explorer.deepen(tally, explorer.graph.depth() + 1 < most)?;
                tally.patience -= u32::from(is_spare);
            }
            Ok(())
        };
        let (stop, calls) = (climb(&mut explorer, tally).err(), explorer.graph.depth());
        let is_closed = calls < most && explorer.graph.level(calls).is_empty();
        // The level that meets the last target is left unfinished.
        let is_cut_short = tally.met.iter().all(|&met| met == Strength::Sure) && stop.is_none();
        let calls = calls + usize::from(is_cut_short);
        harvest.assumed = self.account(report, &mut explorer, calls, is_closed);
        harvest.extent = self.extent(&explorer.graph, calls, is_closed);
        report.doubts = self.doubts(&explorer.graph, calls, stop.as_ref());
        report.doubts.extend(self.untried(&explorer.graph, true));
        let mut worker = self.worker(context, &unhurried).map_err(error_of)?;
        for edge in std::mem::take(&mut tally.hits) {
            let mut legs = Leg::all(&explorer.graph, &edge);
            explorer.stage.observe(&mut worker, &mut legs);
            let Witness { sequence, traces, .. } =
                explorer.stage.witness(&mut worker, &legs, false).map_err(error_of)?;
            let each = sequence.steps.iter().zip(&traces).flat_map(|(step, (passed, mishap))| {
                targets(passed, mishap.as_ref(), tally.op_target(step.op))
            });
            let met = each
                .flat_map(|(target, strength)| [(target, strength), (target, Strength::Thrown)])
                .collect();
            harvest.candidates.push(Candidate { scenario: self.scenario(edge.op, sequence), met });
        }
        harvest.has_globals |= (0..explorer.graph.nodes.len())
            .any(|node| !explorer.graph.scene(node).shape.globals.is_empty());
        harvest.breaches.extend(self.breaches(
            &explorer,
            &std::mem::take(&mut tally.crashes),
            &unhurried,
        )?);
        Ok(())
    }

    fn scenario(&self, op: usize, sequence: Sequence) -> Scenario {
        Scenario::new(self.api.spec.ops[op].name.clone(), sequence)
    }
}
