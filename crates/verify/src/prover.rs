//! Takes every path of an op within one bound.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use heapwright_report::{Portion, Progress};
use heapwright_symbolic::{
    End, Ending, Exploration, Outcome, Script, divide, explore, explore_from,
};

use crate::context::{Bounds, Context};
use crate::lemma::Summaries;
use crate::walk::Walk;
use crate::witness::Suspect;
use crate::worker::Worker;

/// How many runs are spent on each try for a smaller input.
const SIDE_RUNS: u64 = 1 << 14;
/// Each run that fills folds asks the solver, and counts for this many.
const FILLING: u64 = 32;

/// How many paths every shard takes to cut the rest into tasks: for each shard, and at most.
const CUTTING: (u64, u64) = (256, 16384);
/// A journal ticks off a search in this many lots.
const LOTS: usize = 64;

pub enum Proof {
    /// With this many paths.
    Holds(u64),
    /// This shard's paths hold, and there are others.
    HoldsInPart(u64),
    Fails(Suspect),
    Stopped(End),
}

pub struct Prover<'a, 'p> {
    pub context: &'a Context<'p>,
    pub workers: &'a mut [Worker<'p>],
    pub summaries: &'a Summaries,
    pub op: usize,
    pub progress: &'a Progress,
}

/// What is done at the end of a path, besides.
#[derive(Clone, Copy)]
enum Aim<'a> {
    Prove,
    /// As that, in lots of which this process takes its portion.
    Share(Portion<'a>),
    /// Any failure only ends the search, and so does this many runs.
    Generalise(u64),
    Shrink,
    /// Each path is split into one for each structure that takes it.
    Audit,
}

impl<'p> Prover<'_, 'p> {
    pub fn prove(&mut self, bounds: Bounds) -> Proof {
        self.search(bounds, Aim::Prove)
    }

    pub fn prove_portion(&mut self, bounds: Bounds, portion: Portion) -> Proof {
        self.search(bounds, Aim::Share(portion))
    }

    /// Whether the proof goes through with no bound at all. If it does, it has about as many paths
    /// as it had within one.
    pub fn holds_at_every_size(&mut self, paths: u64) -> bool {
        matches!(self.search(Bounds::default(), Aim::Generalise(4 * paths + 32)), Proof::Holds(_))
    }

    /// The sum over the paths of the structures that take each.
    pub fn weigh(&mut self, bounds: Bounds) -> Proof {
        self.search(bounds, Aim::Audit)
    }

    /// The smallest failing input that a limited search finds.
    pub fn shrink(&mut self, mut best: Suspect, height: Option<u32>, mut untried: u32) -> Suspect {
        let mut is_smallest = true;
        while untried < best.size {
            let size = untried + (best.size - untried) / 2;
            match self.search(Bounds { height, size: Some(size) }, Aim::Shrink) {
                Proof::Fails(smaller) if smaller.size <= size => best = smaller,
                Proof::Holds(_) => (untried, is_smallest) = (size + 1, true),
                _ => (untried, is_smallest) = (size + 1, false),
            }
        }
        Suspect { is_smallest, ..best }
    }

    fn search(&mut self, bounds: Bounds, aim: Aim) -> Proof {
        let Prover { context, summaries, op: index, progress, .. } = *self;
        let op = &context.spec.ops[index];
        let (declares_size, runs) = (context.declares_size(&op.body.stmts), AtomicU64::new(0));
        // On one thread, a limited search ends at the same place each time.
        let limit = match aim {
            Aim::Generalise(runs) => Some(runs),
            Aim::Shrink => Some(SIDE_RUNS),
            _ => None,
        };
        let workers = if limit.is_some() { &mut self.workers[..1] } else { &mut *self.workers };
        let path = |walk: &mut Walk| -> Outcome<Option<Suspect>> {
            if limit.is_some_and(|limit| runs.fetch_add(1, Relaxed) > limit) {
                return Err(End::Unsure);
            }
            walk.state().check_limits()?;
            let mut locals = walk.begin(op, declares_size)?;
            let outcome = walk.run_op(index, &mut locals);
            walk.state().check_limits()?;
            match outcome {
                Ok(()) if matches!(aim, Aim::Audit) => walk.split_structures().map(|()| None),
                Ok(()) => Ok(None),
                Err(
                    end @ (End::Infeasible
                    | End::Halted(_)
                    | End::Solver(_)
                    | End::OutOfMemory
                    | End::Unsure),
                ) => Err(end),
                Err(end) if let Aim::Generalise(_) = aim => {
                    Err(if walk.state().is_feasible()? { end } else { End::Infeasible })
                }
                Err(end) => {
                    runs.fetch_add(FILLING, Relaxed);
                    walk.fill_folds()?;
                    if let End::NotModelled(_) = end {
                        Err(end)
                    } else {
                        walk.suspect(op, &locals).map(Some)
                    }
                }
            }
        };
        let run = |worker: &mut Worker<'p>, script: &mut Script| match Walk::take(
            (context, summaries),
            worker,
            (script, bounds),
            path,
        ) {
            Ok(None) => {
                progress.advance(1);
                Ending::Complete
            }
            Ok(Some(suspect)) => Ending::Stop(Proof::Fails(suspect)),
            Err(End::Infeasible) => Ending::Void,
            Err(end @ End::Halted(_)) => Ending::Abort(Proof::Stopped(end)),
            Err(end) => Ending::Stop(Proof::Stopped(end)),
        };
        let Aim::Share(Portion { shard, journal }) = aim else {
            let found = explore(workers, run);
            return found.stop.map_or(Proof::Holds(found.paths), |(_, proof)| proof);
        };
        let runs = (CUTTING.0 * u64::from(shard.count)).min(CUTTING.1);
        let (Exploration { paths, stop }, tasks) =
            divide(runs, |script| run(&mut workers[0], script));
        if stop.is_some() || tasks.is_empty() {
            return stop.map_or(Proof::Holds(paths), |(_, proof)| proof);
        }
        let own = Vec::from_iter(
            (0..).zip(tasks).filter(|(ticket, _)| shard.owns(*ticket)).map(|(_, task)| task),
        );
        let mut paths = shard.part_of(paths);
        for lot in 0..LOTS.min(own.len()) {
            let key = format!("op {index}, {:?} and {:?}, lot {lot}", bounds.height, bounds.size);
            if let Some(&[done]) = journal.and_then(|journal| journal.recall(&key)) {
                paths += done;
                continue;
            }
            let found =
                explore_from(workers, own.iter().skip(lot).step_by(LOTS).cloned().collect(), run);
            if let Some((_, proof)) = found.stop {
                return proof;
            }
            paths += found.paths;
            journal.iter().for_each(|journal| journal.note(key.clone(), vec![found.paths]));
        }
        if shard.count == 1 { Proof::Holds(paths) } else { Proof::HoldsInPart(paths) }
    }
}

impl Walk<'_, '_> {
    /// Opens every fold, and tries each value of each field that has few.
    fn split_structures(&mut self) -> Outcome {
        self.open_all()?;
        for datum in self.data.clone() {
            let (least, most) = self.logic().range(datum);
            if most - least < 2 {
                self.state().number(datum, "a field")?;
            }
        }
        if self.state().is_feasible()? { Ok(()) } else { Err(End::Infeasible) }
    }
}
