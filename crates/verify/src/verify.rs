//! The `verify` command: all ops go up in bound together, until each holds, fails or is stopped.

use std::time::{Duration, Instant};

use heapwright_calls::Entries;
use heapwright_heap::{Budget, Halt};
use heapwright_report::{Portion, Progress, Report};
use heapwright_shape::Spec;
use heapwright_symbolic::{End, Outcome};
use num_bigint::BigUint;

use crate::context::{Bounds, Context};
use crate::count::Counter;
use crate::ladder::Ladder;
use crate::lemma::{Summaries, infer};
use crate::prover::{Proof, Prover};
use crate::witness::Suspect;
use crate::worker::Worker;

/// With no bound, a run ends here.
const LARGEST_UNASKED: u32 = 64;
/// Up to this bound, a proof that needs none may still gain paths with each.
const SHALLOW: u32 = 3;
/// After a bound with this many paths, the next is worth a journal, and shards go straight to the last.
const LARGE: u64 = 2000;
/// Counting goes on for this long after time has run out.
const GRACE: Duration = Duration::from_secs(1);

/// Which bound goes up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Measure {
    Height,
    Size,
}

pub struct Verify<'a> {
    /// What the report calls the shape file.
    pub subject: &'a str,
    pub spec: &'a Spec,
    pub entries: &'a Entries,
    pub ops: &'a [usize],
    /// What the caller has taken for granted, in words.
    pub assumed: &'a [String],
    /// Some predicates have taken the place of validators.
    pub is_lifted: bool,
    /// With none, it goes up for `time`.
    pub bounds: Bounds,
    pub time: Duration,
    pub choices: u32,
    pub solver: &'a str,
    /// Also sums the structures that take each path, which is only quick at a small bound.
    pub audits: bool,
    /// In bytes, for all the paths that are being taken.
    pub memory: u64,
    /// Only the last bound is shared out.
    pub portion: Portion<'a>,
    pub jobs: usize,
    pub budget: &'a Budget,
    pub progress: &'a Progress,
}

/// The report says nothing yet of the ops that have a suspect, which is to be run for real.
pub struct Verified {
    pub report: Report,
    /// Each with its op.
    pub suspects: Vec<(usize, Suspect)>,
}

/// How far one op has come.
#[derive(Default)]
pub struct Course {
    pub op: usize,
    pub summaries: Summaries,
    pub ladder: Ladder,
    pub suspect: Option<Suspect>,
    pub stop: Option<End>,
    pub is_general: bool,
    /// The paths of the last rung are only those of this shard.
    pub is_in_part: bool,
    /// The structures up to some bound, which is the last rung unless that could not be counted.
    pub count: Option<(u32, BigUint)>,
    pub weight: Option<u64>,
}

impl Verify<'_> {
    pub(crate) fn measure(&self, context: &Context) -> Measure {
        let is_sized = |&op: &usize| context.declares_size(&self.spec.ops[op].body.stmts);
        match self.bounds {
            Bounds { height: Some(_), .. } => Measure::Height,
            Bounds { size: None, .. } if !self.ops.iter().any(is_sized) => Measure::Height,
            _ => Measure::Size,
        }
    }

    fn at(&self, measure: Measure, bound: u32) -> Bounds {
        match measure {
            Measure::Height => Bounds { height: Some(bound), ..self.bounds },
            Measure::Size => Bounds { size: Some(bound), ..self.bounds },
        }
    }

    pub fn goal(&self) -> Option<u32> {
        self.bounds.height.or(self.bounds.size)
    }

    pub fn run(&self) -> Verified {
        let context = Context::new(self.spec, self.entries, self.bounds.size, self.choices);
        let context = Context { is_lifted: self.is_lifted, ..context };
        let mut courses =
            Vec::from_iter(self.ops.iter().map(|&op| Course { op, ..Course::default() }));
        let allowed = if self.goal().is_some() {
            self.budget.clone()
        } else {
            self.budget.until(Instant::now() + self.time)
        };
        let workers = (0..self.jobs).map(|_| Worker::new(&context, self.solver, &allowed));
        let mut workers = workers.collect::<Outcome<Vec<_>>>().unwrap_or_else(|end| {
            courses.iter_mut().for_each(|course| course.stop = Some(end.clone()));
            Vec::new()
        });
        workers
            .iter_mut()
            .for_each(|worker| worker.state.limit_memory(self.memory / self.jobs as u64));
        if !workers.is_empty() {
            if let Err(end) = self.learn(&context, &mut workers[0], &mut courses) {
                courses.iter_mut().for_each(|course| course.stop = Some(end.clone()));
            }
            self.climb(&context, &mut workers, &mut courses);
        }
        let assumed = workers.into_iter().flat_map(|worker| worker.assumed).collect();
        self.count(&context, &mut courses);
        let report = self.account(&context, &courses, assumed);
        let suspects = courses.into_iter().filter_map(|course| Some((course.op, course.suspect?)));
        Verified { report, suspects: suspects.collect() }
    }

    fn learn<'p>(
        &self,
        context: &Context<'p>,
        worker: &mut Worker<'p>,
        courses: &mut [Course],
    ) -> Outcome {
        self.progress.restart("proving lemmas");
        worker.state.solver.greet()?;
        let above = |course: &Course| &self.spec.ops[course.op].body.stmts;
        let preds =
            Vec::from_iter(courses.iter().flat_map(|course| self.spec.reachable(above(course))));
        let summaries = infer(context, worker, &preds)?;
        for course in courses {
            if !context.needs_order(above(course))
                && !context.reaches(&self.spec.ops[course.op].after, |stmt| stmt.validates())
            {
                course.summaries = summaries.clone();
            }
        }
        Ok(())
    }

    fn climb<'p>(&self, context: &Context<'p>, workers: &mut [Worker<'p>], courses: &mut [Course]) {
        let (measure, progress) = (self.measure(context), self.progress);
        let is_large =
            |course: &Course| course.ladder.top().is_some_and(|(_, paths)| paths >= LARGE);
        let next = |course: &Course| {
            let is_open = course.stop.is_none()
                && course.suspect.is_none()
                && (self.goal().is_some() || !course.is_general);
            let next = course.ladder.next(self.goal());
            // One that holds at every size needs no more rungs on the way.
            let leaps = course.is_general || self.portion.shard.count > 1 && is_large(course);
            next.and_then(|next| if leaps { self.goal() } else { Some(next) })
                .filter(|&bound| is_open && bound <= self.goal().unwrap_or(LARGEST_UNASKED))
        };
        while let Some((bound, course)) =
            courses.iter_mut().filter_map(|of| Some((next(of)?, of))).min_by_key(|it| it.0)
        {
            let (name, bounds) = (&self.spec.ops[course.op].name, self.at(measure, bound));
            progress.stage(format!("{name}, {} {bound}", measure.name()));
            let mut prover =
                Prover { context, workers, summaries: &course.summaries, op: course.op, progress };
            let is_shared = self.portion.shard.count > 1 && Some(bound) == self.goal();
            let is_journalled = self.portion.journal.is_some() && is_large(course);
            match if is_shared || is_journalled {
                prover.prove_portion(bounds, self.portion)
            } else {
                prover.prove(bounds)
            } {
                Proof::HoldsInPart(paths) => {
                    course.ladder.rungs.push((bound, paths));
                    course.is_in_part = true;
                }
                Proof::Holds(paths) => {
                    let is_steady = course.ladder.top().is_some_and(|(_, before)| before == paths);
                    course.ladder.rungs.push((bound, paths));
                    if !course.is_general
                        && paths > 0
                        && (is_steady || Some(bound) == self.goal() && bound <= SHALLOW)
                    {
                        course.is_general = prover.holds_at_every_size(paths);
                    }
                    if self.audits
                        && let Proof::Holds(weight) = prover.weigh(bounds)
                    {
                        course.weight = Some(weight);
                    }
                }
                Proof::Fails(suspect) => {
                    progress.stage(format!("{name}, looking for a smaller input"));
                    // An input is no taller than it is large.
                    let untried = course.ladder.top().map_or(0, |(proved, _)| proved + 1);
                    course.suspect = Some(prover.shrink(suspect, self.bounds.height, untried));
                }
                Proof::Stopped(end) => course.stop = Some(end),
            }
        }
    }

    /// At the last rung that can be counted.
    fn count(&self, context: &Context, courses: &mut [Course]) {
        self.progress.stage("counting");
        let budget = match self.budget.check() {
            Err(Halt::Deadline) => self.budget.without_deadline().until(Instant::now() + GRACE),
            _ => self.budget.clone(),
        };
        let (Ok(mut worker), measure) =
            (Worker::new(context, self.solver, &budget), self.measure(context))
        else {
            return;
        };
        let mut counter = Counter { context, worker: &mut worker };
        for course in courses {
            let mut count = |&(bound, _): &(u32, u64), may_list| {
                let bounds = self.at(measure, bound);
                Some((bound, counter.count(course.op, &course.summaries, bounds, may_list).ok()??))
            };
            // A count that fails is slow, so without tables it goes up until one does.
            course.count =
                course.ladder.top().and_then(|top| count(&top, false)).or_else(|| {
                    course.ladder.rungs.iter().map_while(|rung| count(rung, true)).last()
                });
        }
    }
}

impl Measure {
    pub fn name(self) -> &'static str {
        match self {
            Measure::Height => "height",
            Measure::Size => "size",
        }
    }
}
