//! Which path to take next, and what follows when there are none left.

mod agenda;
mod quest;

use std::collections::BTreeSet;

use heapwright_report::Reason;
use heapwright_symbolic::{End, Outcome};

use crate::path::{Aim, Ending, Runner, Trip};
use crate::study::Plan;
use agenda::Agenda;
pub use quest::{Quest, Status};

/// Why the paths that were taken are not all there are: a reason, and a clause.
pub type Gap = (Reason, String);

pub fn gap_of(end: &End) -> Gap {
    match end {
        End::Solver(how) => (Reason::Solver, format!("the solver {how}")),
        End::OutOfMemory => (Reason::Memory, "memory ran out (--memory)".into()),
        End::NotModelled(what) => (Reason::NotModelled, format!("this is not modelled: {what}")),
        _ => (Reason::NotModelled, "a predicate cannot be opened here".into()),
    }
}

/// A search of the paths of one plan.
pub struct Hunt {
    pub plan: Plan,
    agenda: Agenda,
    pub gaps: BTreeSet<Gap>,
    pub effort: u64,
}

impl Hunt {
    /// The paths that wait may take about so many bytes.
    pub fn new(plan: Plan, memory: u64) -> Hunt {
        Hunt { plan, agenda: Agenda::new(memory), gaps: BTreeSet::new(), effort: 0 }
    }

    /// Takes a path, unless all have been. The runner still has its facts.
    pub fn step(&mut self, runner: &mut Runner, aim: Aim) -> Outcome<Option<Trip>> {
        let Some((turn, answers)) = self.agenda.take(&self.plan.charts, aim.is_survey()) else {
            return Ok(None);
        };
        let mut trip = runner.run((&self.plan, aim), &answers, turn.allowance())?;
        self.effort += trip.effort;
        // What comes after the one hit that is wanted cannot undo it.
        let is_over = matches!(aim, Aim::Mark { times: None, .. }) && trip.hits > 0;
        if let (Ending::Cut(end), false) = (&trip.ending, is_over) {
            self.gaps.insert(gap_of(end));
        }
        self.gaps.extend(
            trip.gaps
                .iter()
                .map(|what| (Reason::NotModelled, format!("this was not tried: {what}"))),
        );
        if !self.agenda.enter(&turn, &mut trip) {
            self.gaps.insert(gap_of(&End::OutOfMemory));
        }
        Ok(Some(trip))
    }

    /// Distances are from now on to the marks that are wanted.
    pub fn aim_at(&mut self, is_wanted: &dyn Fn(u32) -> bool) {
        self.plan.aim_at(is_wanted);
        self.agenda.forget_fitness();
    }

    /// Whether it is a proof that no path has done something, once all have been taken. A call that
    /// was skipped may have led one astray.
    pub fn is_conclusive(&self) -> bool {
        self.gaps.is_empty() && self.plan.skipped.is_empty()
    }
}
