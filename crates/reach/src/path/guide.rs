//! Steers a path toward its marks, gives it up when it cannot get there, and rates the ways not taken.

use std::ops::Range;
use std::sync::Arc;

use heapwright_logic::{Bool, Int};
use heapwright_machine::ir::{BlockId, Exit, FunctionId};
use heapwright_symbolic::{Body, Cause, End, Host, Jump, ObjectId, Opening, Outcome, State};
use heapwright_verify::Walk;

use super::inputs::Inputs;
use super::{Ending, Trip, necessity};
use crate::ground::Ground;
use crate::study::{FAR, Plan, UNCHARTED};

/// What a way not taken costs, besides its depth, if it is of these kinds.
const ALIAS_TOLL: u32 = 6;
const IDLE_TOLL: u32 = 24;
/// A survey that has found something new looks for more for this many forks, and then heads for the end.
const LINGERING: usize = 8;

#[derive(Clone, Copy)]
pub enum Aim<'a> {
    /// To pass a mark, exactly so many times if that is given. With `stops`, the path ends there.
    Mark { mark: u32, times: Option<u32>, stops: bool },
    /// To pass the marks that are not yet covered, and to find faults.
    Survey(&'a [bool]),
}

impl Aim<'_> {
    pub fn is_survey(self) -> bool {
        matches!(self, Aim::Survey(_))
    }
}

/// How near a path has come, and less is nearer: the hits that it lacks, the branches that were
/// left, and by how much it missed the last test.
pub type Fitness = (u32, u32, u128);

#[derive(Clone, Copy)]
pub struct Label {
    pub opening: Opening,
    /// The function and the block that it is likely to lead to.
    pub site: (u32, u32),
    pub distance: u32,
    pub toll: u32,
}

/// A call that is running.
#[derive(Clone, Copy)]
struct Level {
    routine: Option<usize>,
    block: usize,
    /// The distance to a mark once it has returned.
    beyond: u32,
}

pub struct Guide<'a, 'w, 'p> {
    pub walk: &'a mut Walk<'w, 'p>,
    pub ground: &'a Ground<'a>,
    plan: &'a Plan,
    aim: Aim<'a>,
    stack: Vec<Level>,
    hits: u32,
    /// How many answers came before the first hit, and in a survey before the latest.
    hit_at: usize,
    fitness: Fitness,
    labels: Vec<Label>,
    jumps: u64,
    pub inputs: Inputs,
}

impl<'a, 'w, 'p> Guide<'a, 'w, 'p> {
    pub fn new(
        walk: &'a mut Walk<'w, 'p>,
        ground: &'a Ground<'a>,
        plan: &'a Plan,
        aim: Aim<'a>,
    ) -> Self {
        let (stack, hits, hit_at, labels, jumps, inputs) = Default::default();
        let mut guide = Guide {
            walk,
            ground,
            plan,
            aim,
            stack,
            hits,
            hit_at,
            fitness: (0, 0, 0),
            labels,
            jumps,
            inputs,
        };
        guide.fitness = (guide.lacking(), FAR, 0);
        guide
    }

    fn lacking(&self) -> u32 {
        match self.aim {
            Aim::Mark { times, .. } => times.unwrap_or(1).saturating_sub(self.hits),
            Aim::Survey(_) => 1,
        }
    }

    fn turn(&self) -> usize {
        self.walk.worker.state.script.length()
    }

    fn to_mark(&self, level: Level, block: usize) -> u32 {
        level
            .routine
            .map_or(UNCHARTED, |routine| self.plan.charts[routine].distance(block, level.beyond))
    }

    /// To where the path is heading, from a block of the running function.
    fn distance(&self, block: usize) -> u32 {
        let Some(&level) = self.stack.last() else { return 0 };
        let to_end =
            || level.routine.map_or(0, |routine| self.plan.charts[routine].to_return[block]);
        match (self.aim, self.to_mark(level, block)) {
            (Aim::Survey(_), _) if self.hits > 0 && self.turn() > self.hit_at + LINGERING => {
                to_end()
            }
            (Aim::Survey(_), FAR) => to_end().saturating_add(2 * UNCHARTED),
            (_, to_mark) if self.lacking() > 0 => to_mark,
            // One more hit would be too many.
            (Aim::Mark { times: Some(_), .. }, to_mark) => {
                to_end().saturating_add(u32::from(to_mark != FAR) * UNCHARTED)
            }
            _ => to_end(),
        }
    }

    fn enter(&mut self, depth: usize, function: FunctionId) {
        self.stack.truncate(depth);
        let beyond = self.stack.last().map_or(FAR, |&caller| {
            let exit = caller
                .routine
                .map(|it| &self.plan.routines[it].body.function().blocks[caller.block].exit.0);
            let after =
                if let Some(&Exit::Jump(next)) = exit { next as usize } else { caller.block };
            // An exception goes past the rest of the caller.
            self.to_mark(caller, after).min(if self.walk.types.is_java() {
                caller.beyond
            } else {
                FAR
            })
        });
        self.stack.push(Level { routine: self.plan.index_of(function), block: 0, beyond });
    }

    fn site(&self, block: Option<usize>) -> (u32, u32) {
        let top = self.stack.last();
        let routine =
            top.and_then(|level| level.routine).map_or(u32::MAX, |routine| routine as u32);
        (routine, block.or(top.map(|level| level.block)).unwrap_or(0) as u32)
    }

    /// Rates the ways that the running block has left open. The last is likely to be `missed`.
    fn label(&mut self, missed: Option<usize>) {
        let openings =
            self.walk.worker.state.pilot.as_ref().map_or(&[][..], |pilot| &pilot.openings);
        for (at, &opening) in openings.iter().enumerate().skip(self.labels.len()) {
            let is_missed = opening.cause == Cause::Branch && at + 1 == openings.len();
            let site = self.site(missed.filter(|_| is_missed));
            let is_idle = self
                .stack
                .last()
                .and_then(|top| Some(self.plan.routines[top.routine?].is_idle[top.block]));
            let toll = match opening.cause {
                Cause::Alias => ALIAS_TOLL,
                Cause::Branch if is_idle == Some(true) => IDLE_TOLL,
                _ => 0,
            };
            self.labels.push(Label {
                opening,
                site,
                distance: self.distance(site.1 as usize),
                toll,
            });
        }
    }

    pub fn trip(&mut self, ending: Ending) -> Trip {
        self.label(None);
        let (site, state) = (self.site(None), self.walk.state());
        let (answers, effort) =
            (state.script.answers(), state.pilot.as_ref().map_or(0, |pilot| pilot.effort));
        Trip {
            effort: 50 + effort + self.jumps + 10 * answers.len() as u64,
            answers,
            ending,
            passed: state.passed.clone(),
            hits: self.hits,
            first_hit: self.hit_at,
            fitness: self.fitness,
            labels: std::mem::take(&mut self.labels),
            site,
            gaps: std::mem::take(&mut self.inputs.gaps),
            is_tangled: self.inputs.is_tangled,
        }
    }
}

impl<'p> Host<'p> for Guide<'_, '_, 'p> {
    const IS_GUIDED: bool = true;

    #[inline]
    fn state(&mut self) -> &mut State<'p> {
        &mut self.walk.worker.state
    }

    fn settle(&mut self, term: Int) -> Outcome<Int> {
        if self.ground.is_free { self.resolve(term, true) } else { self.walk.settle(term) }
    }

    fn equal(&mut self, a: Int, b: Int) -> Outcome<Bool> {
        if self.ground.is_free { self.same_pointer(a, b) } else { self.walk.equal(a, b) }
    }

    fn follow(&mut self, term: Int) -> Outcome<Int> {
        if self.ground.is_free { self.resolve(term, false) } else { self.walk.follow(term) }
    }

    fn fill(&mut self, object: ObjectId, bit: i64) -> Outcome<bool> {
        if self.ground.is_free {
            self.fill_freely(object, bit)
        } else {
            self.walk.fill(object, bit)
        }
    }

    fn access(&mut self, object: ObjectId, bits: Range<i64>, _: bool) -> Outcome {
        self.learn_type(object, bits.start / 8);
        Ok(())
    }

    fn answer(&mut self, function: FunctionId) -> Outcome<Int> {
        self.draw(*self.ground.sources.get(&function).ok_or(End::Unsure)?)
    }

    fn answers(&self, function: FunctionId) -> bool {
        self.ground.sources.contains_key(&function)
    }

    fn body(&self, function: FunctionId) -> Option<Arc<Body<'p>>> {
        Some(self.plan.routines[self.plan.index_of(function)?].body.clone())
    }

    fn prefers(&self, [a, b]: [BlockId; 2]) -> bool {
        self.distance(a as usize) <= self.distance(b as usize)
    }

    fn arrive(&mut self, jump: Jump, registers: &[Int]) -> Outcome {
        let (Jump { depth, function, from, missed, .. }, to) = (jump, jump.to as usize);
        self.jumps += 1;
        if from.is_some() {
            self.stack.truncate(depth + 1);
        }
        self.label(missed.map(|(block, _)| block as usize));
        if from.is_none() {
            self.enter(depth, function);
        }
        self.stack[depth].block = to;
        let (level, lacking) = (self.stack[depth], self.lacking());
        if lacking == 0 {
            return Ok(());
        }
        let distance = self.to_mark(level, to);
        self.fitness = self.fitness.min((lacking, distance, 0));
        if let Some((other, gap)) = missed {
            let gap = gap.map_or(u128::MAX, |gap| gap + 1);
            self.fitness = self.fitness.min((lacking, self.to_mark(level, other as usize), gap));
        }
        let Some(routine) =
            level.routine.map(|it| &self.plan.routines[it]).filter(|_| !self.aim.is_survey())
        else {
            return Ok(());
        };
        let is_threshold = from.is_none_or(|from| {
            routine.flow.is_head(to) && !routine.flow.goes_back(from as usize, to)
        });
        match routine.needs.get(to) {
            _ if distance == FAR => Err(End::Infeasible),
            Some(need) if is_threshold && level.beyond == FAR => {
                necessity::impose(self.walk.state(), need, registers)
            }
            _ => Ok(()),
        }
    }

    fn pass(&mut self, passed: u32) -> Outcome {
        match self.aim {
            Aim::Survey(covered) if covered.get(passed as usize) == Some(&false) => {
                let earlier = &self.walk.worker.state.passed;
                if !earlier[..earlier.len() - 1].contains(&passed) {
                    (self.hits, self.hit_at) = (self.hits + 1, self.turn());
                }
            }
            Aim::Mark { mark, times, stops } if mark == passed => {
                self.hits += 1;
                self.hit_at = if self.hits == 1 { self.turn() } else { self.hit_at };
                self.fitness = (self.lacking(), if self.lacking() == 0 { 0 } else { FAR }, 0);
                if let Some(times) = times.filter(|&times| self.hits > times) {
                    self.fitness = (self.hits - times, 0, 0);
                    return Err(End::Infeasible);
                } else if stops {
                    return Err(End::Broken);
                }
            }
            _ => {}
        }
        Ok(())
    }
}
