//! One mark: a search of the whole code for an input, beside one of its slice for a proof.

use std::collections::BTreeSet;

use heapwright_report::Reason;
use heapwright_symbolic::{End, Outcome};

use super::{Gap, Hunt, gap_of};
use crate::path::{Aim, Ending, Runner, Trip, Witness};
use crate::study::Plan;

/// After a path has met the goal and then gone wrong, one that does not is looked for this long.
const PATIENCE: u64 = 1 << 16;

pub enum Status {
    Open,
    /// With `stops`, the run does not end well after the mark. The search can go on.
    Met {
        witness: Witness,
        stops: bool,
    },
    Impossible,
    /// Every path that can be followed has been.
    Stuck,
}

pub struct Quest {
    mark: u32,
    times: Option<u32>,
    /// A run that goes wrong after the mark will do, if there is no other.
    may_stop: bool,
    whole: Hunt,
    is_whole_done: bool,
    /// Until it has met the goal, or has failed to show that nothing does.
    sliced: Option<Hunt>,
    /// The answers that lead to the mark, and the effort at which to settle for them.
    fallback: Option<(Box<[u32]>, u64)>,
}

impl Quest {
    /// None if it is plain that no run passes the mark.
    pub fn new(
        runner: &mut Runner,
        (mark, times): (u32, Option<u32>),
        may_stop: bool,
        memory: u64,
    ) -> Option<Quest> {
        let code = runner.ground.code.keeping(mark);
        let (whole, sliced) =
            match Plan::of_goal(code.clone(), &mut |literals| runner.is_possible(literals)) {
                None if times == Some(0) => (Plan::of_all(code), None),
                plans => plans?,
            };
        let (whole, sliced) =
            (Hunt::new(whole, memory / 2), sliced.map(|plan| Hunt::new(plan, memory / 2)));
        Some(Quest { mark, times, may_stop, whole, is_whole_done: false, sliced, fallback: None })
    }

    pub fn effort(&self) -> u64 {
        self.whole.effort + self.sliced.as_ref().map_or(0, |sliced| sliced.effort)
    }

    pub fn gaps(&mut self) -> &mut BTreeSet<Gap> {
        &mut self.whole.gaps
    }

    pub fn skipped(&self) -> &BTreeSet<String> {
        &self.whole.plan.skipped
    }

    fn aim(&self, stops: bool) -> Aim<'static> {
        Aim::Mark { mark: self.mark, times: self.times, stops }
    }

    fn is_met(&self, trip: &Trip) -> bool {
        match self.times {
            Some(times) => {
                trip.hits == times && !matches!(trip.ending, Ending::Lost | Ending::Paused { .. })
            }
            None => trip.hits > 0,
        }
    }

    /// Takes one path.
    pub fn step(&mut self, runner: &mut Runner) -> Outcome<Status> {
        let is_due = |fallback: &mut (_, u64)| self.is_whole_done || fallback.1 < self.whole.effort;
        if let Some((answers, _)) = self.fallback.take_if(is_due) {
            return self.witness(runner, &answers, true);
        }
        match &self.sliced {
            Some(sliced) if self.is_whole_done || sliced.effort < self.whole.effort => {
                self.try_slice(runner)
            }
            None if self.is_whole_done => Ok(Status::Stuck),
            _ => self.try_whole(runner),
        }
    }

    fn try_slice(&mut self, runner: &mut Runner) -> Outcome<Status> {
        let aim = self.aim(self.times.is_none());
        let Some(mut sliced) = self.sliced.take() else { return Ok(Status::Open) };
        match sliced.step(runner, aim)? {
            None if sliced.is_conclusive() => return Ok(Status::Impossible),
            Some(trip)
                if sliced.gaps.is_empty() && !(self.is_met(&trip) && runner.is_feasible()?) =>
            {
                self.sliced = Some(sliced)
            }
            _ => {}
        }
        Ok(Status::Open)
    }

    fn try_whole(&mut self, runner: &mut Runner) -> Outcome<Status> {
        let aim = self.aim(false);
        let Some(trip) = self.whole.step(runner, aim)? else {
            self.is_whole_done = true;
            return Ok(if self.fallback.is_none() && self.whole.is_conclusive() {
                Status::Impossible
            } else {
                Status::Open
            });
        };
        if !self.is_met(&trip) {
            return Ok(Status::Open);
        } else if matches!(trip.ending, Ending::Returns | Ending::Leaves(_)) {
            let status = self.witness(runner, &trip.answers, false)?;
            if !matches!(status, Status::Open) || self.times.is_some() {
                return Ok(status);
            }
        }
        // What was assumed after the mark may be all that makes the path impossible.
        if self.times.is_some() {
            self.note_fault(runner, &trip)?;
        } else if self.fallback.is_none()
            && self.is_possible(runner, &trip.answers[..trip.first_hit])?
        {
            match self.may_stop {
                true => {
                    self.fallback =
                        Some((trip.answers[..trip.first_hit].into(), self.whole.effort + PATIENCE))
                }
                false => self.note_fault(runner, &trip)?,
            }
        }
        Ok(Status::Open)
    }

    fn is_possible(&mut self, runner: &mut Runner, answers: &[u32]) -> Outcome<bool> {
        let allowance = crate::path::Allowance { fuel: u32::MAX, forks: 0 };
        Ok(runner.run((&self.whole.plan, self.aim(true)), answers, allowance)?.hits > 0
            && runner.is_feasible()?)
    }

    fn note_fault(&mut self, runner: &mut Runner, trip: &Trip) -> Outcome {
        let gap = match &trip.ending {
            _ if self.times.is_some() && !runner.is_feasible()? => return Ok(()),
            Ending::Crashes(fault) => {
                (Reason::NotReplayed, format!("an input gets there, but then {fault}"))
            }
            Ending::Cut(end) => gap_of(end),
            _ => (
                Reason::NotReplayed,
                "an input gets there, but none was found that then ends well".into(),
            ),
        };
        self.whole.gaps.insert(gap);
        Ok(())
    }

    fn witness(&mut self, runner: &mut Runner, answers: &[u32], stops: bool) -> Outcome<Status> {
        match runner.witness((&self.whole.plan, self.aim(stops)), answers) {
            Ok(found) => Ok(found.map_or(Status::Open, |witness| Status::Met { witness, stops })),
            Err(halted @ End::Halted(_)) => Err(halted),
            Err(end) => {
                self.whole.gaps.insert(gap_of(&end));
                Ok(Status::Open)
            }
        }
    }
}
