//! Decides the cells of one space, so that a goal is met.
//!
//! Quotas propagate. The evaluator judges each condition as far as it can, and names the cell that it
//! needs next. A failure jumps back to the last decision that it rests on, and rules out every
//! decision that differs from that one only by a swap of objects that nothing tells apart yet.

mod symmetry;
mod trail;

use heapwright_ocl::{Demand, Evaluator, Model, Obstacle, Stop};
use rand_core::SeedableRng;
use rustc_hash::FxHashSet;

use crate::finder::Finder;
use crate::goal::{Condition, Goal, Stance};
use crate::space::{CellId, Literal, Meaning, Read, RowId, Space};
use crate::{Random, below};
use symmetry::Symmetry;
use trail::{Conflict, Trail};

/// The search starts again after this many failures, and then after half as many more each time.
const FIRST_RESTART: u64 = 200;

pub enum Outcome {
    /// Every cell is decided.
    Found,
    Exhausted,
    Paused,
}

struct Check {
    condition: Condition,
    /// It goes up with each failure, and the heaviest is decided first.
    weight: u32,
    is_met: bool,
    is_stale: bool,
    /// A row in which it needs a decision.
    needs: RowId,
}

pub struct Solver<'a> {
    model: &'a Model,
    goal: &'a Goal<'a>,
    space: &'a Space<'a>,
    evaluator: Evaluator<'a>,
    trail: Trail<'a>,
    symmetry: Symmetry<'a>,
    checks: Vec<Check>,
    stale: Vec<usize>,
    /// The checks that are met, each with the level at which it was.
    met: Vec<(usize, usize)>,
    rows_of: Vec<Vec<RowId>>,
    /// For each row, the checks that have ever waited on it.
    watchers: Vec<Vec<usize>>,
    watching: FxHashSet<(RowId, usize)>,
    /// How much of the trail the watchers have been told of.
    told: usize,
    random: Random,
    /// In how many of eight choices chance overrules the plainest.
    daring: usize,
    failures: u64,
    next_restart: u64,
    has_found: bool,
    pub effort: u64,
    /// What kept a condition from being judged on a candidate, which was then left out.
    pub obstacle: Option<Obstacle>,
}

impl<'a> Solver<'a> {
    /// Without a seed, it tries the fewest links and the first values first.
    pub fn new(
        finder: &'a Finder<'a>,
        goal: &'a Goal<'a>,
        space: &'a Space<'a>,
        seed: Option<u64>,
    ) -> Self {
        let (model, mut conditions) = (finder.model, Vec::new());
        let evaluator = Evaluator::new(model, space, finder.budget);
        for (rule, stance) in goal.stances.iter().enumerate() {
            match (*stance, model.rules[rule].demand) {
                (Stance::Free, _) => {}
                (Stance::Break(way), _) => conditions.push((Condition::Broken(rule, way), 4)),
                (_, Demand::Multiplicity(id, end))
                    if Space::has_quotas_for(&model.associations[id], end) => {}
                _ => conditions.extend(
                    evaluator
                        .subjects(rule)
                        .into_iter()
                        .map(|subject| (Condition::Holds(rule, subject), 1)),
                ),
            }
        }
        conditions.extend(goal.fresh.map(|_| (Condition::Fresh, 3)));
        conditions.extend(goal.sight.map(|_| (Condition::Seen, 2)));
        let check = |(condition, weight)| Check {
            condition,
            weight,
            is_met: false,
            is_stale: true,
            needs: 0,
        };
        let checks = Vec::from_iter(conditions.into_iter().map(check));
        let mut rows_of = vec![Vec::new(); space.keys.len()];
        for (cells, row) in space.rows.iter().zip(0..) {
            cells.iter().for_each(|&cell| rows_of[cell as usize].push(row));
        }
        Solver {
            model,
            goal,
            space,
            evaluator,
            trail: Trail::new(space),
            symmetry: Symmetry::new(space),
            stale: (0..checks.len()).rev().collect(),
            checks,
            met: Vec::new(),
            rows_of,
            watchers: vec![Vec::new(); space.rows.len()],
            watching: FxHashSet::default(),
            told: 0,
            random: Random::seed_from_u64(seed.unwrap_or(0)),
            daring: if seed.is_some() { 4 } else { 0 },
            failures: 0,
            next_restart: FIRST_RESTART,
            has_found: false,
            effort: space.keys.len() as u64 / 8 + 1,
            obstacle: None,
        }
    }

    /// Goes on to the next solution. Some may be isomorphic, but none is missed up to isomorphism.
    /// It pauses only before the first.
    pub fn next(&mut self, most_effort: u64) -> Result<Outcome, Stop> {
        if self.has_found && !self.retreat(&self.trail.decisions()) {
            return Ok(Outcome::Exhausted);
        }
        loop {
            self.effort += 1;
            self.evaluator.tick()?;
            if let Some(conflict) = self.propagate()? {
                self.failures += 1;
                if !self.retreat(&conflict) {
                    return Ok(Outcome::Exhausted);
                }
            } else if !self.has_found && self.failures >= self.next_restart {
                (self.failures, self.next_restart) = (0, self.next_restart * 3 / 2);
                self.daring = below(&mut self.random, 5);
                self.undo(0);
            } else if !self.has_found && self.effort > most_effort {
                return Ok(Outcome::Paused);
            } else if let Some(literal) = self.choose() {
                self.trail.decide(literal);
            } else {
                self.has_found = true;
                return Ok(Outcome::Found);
            }
        }
    }

    fn propagate(&mut self) -> Result<Option<Conflict>, Stop> {
        if let Some(conflict) = self.trail.propagate() {
            return Ok(Some(conflict));
        }
        for &cell in &self.trail.cells[self.told..] {
            for &at in
                self.rows_of[cell as usize].iter().flat_map(|&row| &self.watchers[row as usize])
            {
                let check = &mut self.checks[at];
                if !check.is_met && !std::mem::replace(&mut check.is_stale, true) {
                    self.stale.push(at);
                }
            }
        }
        self.told = self.trail.cells.len();
        while let Some(&at) = self.stale.last() {
            if let Some(conflict) = self.judge(at)? {
                self.checks[at].weight += 1;
                return Ok(Some(conflict));
            }
            self.checks[at].is_stale = false;
            self.stale.pop();
        }
        Ok(None)
    }

    fn judge(&mut self, at: usize) -> Result<Option<Conflict>, Stop> {
        let (space, condition) = (self.space, self.checks[at].condition);
        space.reads.borrow_mut().clear();
        self.evaluator.obstacle = None;
        let mut outcome = self.goal.judge(self.model, &mut self.evaluator, condition)?;
        let reads = space.reads.borrow();
        if outcome.is_none() {
            let row = |read: &Read| {
                if let Read::Row(row) | Read::Open(row) = *read { Some(row) } else { None }
            };
            let is_open = |&row: &RowId| {
                space.rows[row as usize].iter().any(|&cell| space.value(cell).is_none())
            };
            let mut needs = None;
            for row in reads.iter().filter_map(row).filter(is_open) {
                needs.get_or_insert(row);
                if self.watching.insert((row, at)) {
                    self.watchers[row as usize].push(at);
                }
            }
            if let Some(row) = needs {
                self.checks[at].needs = row;
                return Ok(None);
            }
            // The multiplicity is to blame for an overfull end, and not the rule that meets it.
            match self.evaluator.obstacle {
                Some(Obstacle::Overfull(_)) => {
                    outcome = Some(matches!(condition, Condition::Holds(..)))
                }
                limit => self.obstacle = self.obstacle.or(limit),
            }
        }
        if outcome == Some(true) {
            self.checks[at].is_met = true;
            self.met.push((at, self.trail.level()));
            return Ok(None);
        }
        let cells = reads.iter().flat_map(|read| match read {
            Read::Row(row) => &space.rows[*row as usize][..],
            Read::Cell(cell) => std::slice::from_ref(cell),
            Read::Open(_) => &[],
        });
        Ok(Some(cells.copied().filter(|&cell| space.value(cell).is_some()).collect()))
    }

    fn undo(&mut self, level: usize) {
        self.trail.undo(level);
        self.told = self.told.min(self.trail.cells.len());
        while let Some((at, _)) = self.met.pop_if(|(_, own)| *own > level) {
            self.checks[at].is_met = false;
        }
    }

    /// False if the conflict rests on no decision.
    fn retreat(&mut self, conflict: &[CellId]) -> bool {
        let mut decisions = self.trail.decisions_behind(conflict);
        let Some(last) = decisions.pop() else { return false };
        let value = self.space.value(last) == Some(true);
        self.undo(self.trail.level_of(last) - 1);
        for (cell, reason) in self.symmetry.orbit(last, decisions) {
            self.trail.imply((cell, !value), reason);
        }
        true
    }

    fn choose(&mut self) -> Option<Literal> {
        let space = self.space;
        let is_open = |cell: &CellId| space.value(*cell).is_none();
        let check =
            self.checks.iter().filter(|check| !check.is_met).rev().max_by_key(|check| check.weight);
        let needy = self
            .trail
            .neediest()
            .filter(|(_, weight)| check.is_none_or(|check| *weight > check.weight));
        let (open, is_eager): (Vec<CellId>, bool) = match (needy, check) {
            (Some((quota, _)), _) => {
                (quota.literals.iter().map(|&(cell, _)| cell).filter(is_open).collect(), true)
            }
            (_, Some(check)) => {
                let open = space.rows[check.needs as usize].iter().copied().filter(is_open);
                (open.collect(), !matches!(check.condition, Condition::Holds(..)))
            }
            _ => ((0..space.keys.len() as CellId).find(is_open).into_iter().collect(), false),
        };
        let (first, dares) = (*open.first()?, below(&mut self.random, 8) < self.daring);
        let cell = if self.daring > 0 { open[below(&mut self.random, open.len())] } else { first };
        let is_link = matches!(space.meanings[cell as usize], Meaning::Link(_));
        let dares = dares && (is_eager || below(&mut self.random, space.roster.classes.len()) < 6);
        Some((cell, !is_link || self.trail.is_needed(cell) || is_eager != dares))
    }
}
