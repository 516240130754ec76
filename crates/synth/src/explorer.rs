//! Grows the graph a level at a time, on several threads. Nothing depends on their number.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use heapwright_logic::Closure;
use heapwright_report::Progress;
use heapwright_symbolic::{End, Outcome, Script};
use heapwright_verify::{Bounds, Context, Summaries, Walk, Worker};

use crate::call::{Call, Client, has_changed};
use crate::capture::Captured;
use crate::graph::{Cut, Edge, Graph};
use crate::scene::{Scene, Shape};

/// How many nodes are expanded before what they have found is entered.
const BATCH: usize = 48;
/// Predicates recurse once for each node.
const STACK_BYTES: usize = 1 << 26;

/// What a command does with the paths of the calls, besides following them.
pub trait Watch: Sync {
    type Sight: Send;

    /// After a call. `seen` has what this op has shown in this scene so far.
    fn look(
        &self,
        walk: &mut Walk,
        call: &mut Call,
        seen: &[(Edge, Self::Sight)],
    ) -> Outcome<Option<Self::Sight>>;

    /// True if there is no need to go on.
    fn note(&mut self, edge: Edge, sight: Self::Sight) -> bool;
}

pub struct Nothing;

impl Watch for Nothing {
    type Sight = ();

    fn look(&self, _: &mut Walk, _: &mut Call, _: &[(Edge, ())]) -> Outcome<Option<()>> {
        Ok(None)
    }

    fn note(&mut self, _: Edge, (): ()) -> bool {
        false
    }
}

/// What takes paths.
#[derive(Clone, Copy)]
pub struct Stage<'a> {
    pub client: Client<'a>,
    pub context: &'a Context<'a>,
}

pub struct Explorer<'a> {
    pub stage: Stage<'a>,
    pub workers: Vec<Worker<'a>>,
    pub graph: Graph,
    /// The most objects of one class.
    pub objects: Option<u32>,
    pub merges: bool,
    pub memory: u64,
    /// It gives up after about this many paths.
    pub effort: u64,
    pub progress: &'a Progress,
    /// How many each op has taken to their ends, and then the goal.
    pub paths: Vec<u64>,
}

/// What one op comes to in one scene.
struct Expansion<S> {
    successors: Vec<(Edge, Shape, Closure)>,
    sights: Vec<(Edge, S)>,
    cuts: Vec<Cut>,
    paths: u64,
}

pub fn is_feasible(walk: &mut Walk) -> Outcome<bool> {
    let state = walk.state();
    Ok(state.solver.is_consistent(&mut state.logic)?)
}

impl<'a> Stage<'a> {
    /// Runs `work` on the path that a script gives.
    pub fn take<T>(
        self,
        worker: &mut Worker<'a>,
        script: &mut Script,
        work: impl FnOnce(&mut Walk) -> T,
    ) -> T {
        script.rewind();
        Walk::take((self.context, &Summaries::default()), worker, (script, Bounds::default()), work)
    }

    /// The state after an edge.
    pub fn follow(
        self,
        worker: &mut Worker<'a>,
        scene: Scene,
        edge: &Edge,
    ) -> Outcome<(Shape, Closure)> {
        self.take(worker, &mut Script::of(&edge.answers), |walk| {
            let call = self.client.call(walk, scene, edge.op)?;
            let captured = self.capture(walk, &call, edge.holding)?;
            captured.facts(walk).map(|facts| (captured.shape, facts))
        })
    }

    pub fn capture(self, walk: &mut Walk, call: &Call, holding: usize) -> Outcome<Captured> {
        let holdings = self.client.holdings(walk, call);
        Captured::of(walk, holdings.get(holding).ok_or(End::Unsure)?)
    }
}

impl<'a> Explorer<'a> {
    /// The results are in order. The first that is an error ends the work.
    pub fn map<T: Send>(
        workers: &mut [Worker<'a>],
        count: usize,
        work: impl Fn(&mut Worker<'a>, usize) -> Outcome<T> + Sync,
    ) -> Outcome<Vec<T>> {
        let (next, work) = (&AtomicUsize::new(0), &work);
        let run = move |worker: &mut Worker<'a>| {
            worker.state.machine.catch_up();
            let indexes = std::iter::repeat_with(|| next.fetch_add(1, Relaxed))
                .take_while(|&index| index < count);
            Vec::from_iter(indexes.map(|index| {
                (index, work(worker, index).inspect_err(|_| next.store(count, Relaxed)))
            }))
        };
        let mut results = std::thread::scope(|scope| {
            let mut workers = workers.iter_mut().take(count.div_ceil(4));
            let own = workers.next();
            // With fewer threads it only takes longer.
            let spawn = |worker| {
                std::thread::Builder::new()
                    .stack_size(STACK_BYTES)
                    .spawn_scoped(scope, move || run(worker))
                    .ok()
            };
            let threads = Vec::from_iter(workers.filter_map(spawn));
            let own = own.map(run).unwrap_or_default();
            let others = threads.into_iter().flat_map(|thread| {
                thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
            });
            Vec::from_iter(own.into_iter().chain(others))
        });
        results.sort_unstable_by_key(|result| result.0);
        results.into_iter().map(|result| result.1).collect()
    }

    /// Makes every call in each state of the last level. False if the watch has seen enough. Without
    /// `keeps`, the states that this reaches are not wanted.
    pub fn deepen<W: Watch>(&mut self, watch: &mut W, keeps: bool) -> Outcome<bool> {
        let (depth, ops) = (self.graph.depth(), self.stage.client.api.roles.len());
        for nodes in Vec::from_iter(self.graph.level(depth)).chunks(BATCH) {
            let Explorer { stage, ref graph, objects, merges, .. } = *self;
            let growth = keeps.then_some(Growth { graph, objects, merges });
            let expand = |worker: &mut _, task: usize| {
                stage.expand(worker, (graph, nodes[task / ops], task % ops), growth, &*watch)
            };
            let expansions = Explorer::map(&mut self.workers, nodes.len() * ops, expand)?;
            let mut is_over = false;
            for (task, Expansion { successors, sights, cuts, paths }) in
                expansions.into_iter().enumerate()
            {
                self.paths[task % ops] += paths;
                self.progress.advance(paths);
                cuts.into_iter()
                    .for_each(|cut| _ = self.graph.cuts.entry(cut).or_insert(depth + 1));
                sights.into_iter().for_each(|(edge, sight)| is_over |= watch.note(edge, sight));
                for (edge, shape, facts) in successors {
                    if !merges || !self.graph.includes(&shape, &facts) {
                        self.graph.add(shape, facts.projection, edge);
                    }
                }
            }
            if is_over {
                return Ok(false);
            } else if self.graph.bytes as u64 > self.memory / 2 {
                return Err(End::OutOfMemory);
            } else if self.paths.iter().sum::<u64>() > self.effort {
                return Err(End::TooLong);
            }
        }
        self.graph.levels.push(self.graph.nodes.len());
        Ok(true)
    }

    /// The first path through the goal's op in the states of a level that holds, or else that fails.
    pub fn judge(&mut self, calls: usize, wants_it_to_hold: bool) -> Outcome<Option<Edge>> {
        let Some(op) = self.stage.client.api.goal_op() else { return Ok(None) };
        for nodes in Vec::from_iter(self.graph.level(calls)).chunks(4 * BATCH) {
            let (stage, graph, judge) = (self.stage, &self.graph, Judge(wants_it_to_hold));
            let expand = |worker: &mut _, task: usize| {
                stage.expand(worker, (graph, nodes[task], op), None, &judge)
            };
            for Expansion { sights, cuts, paths, .. } in
                Explorer::map(&mut self.workers, nodes.len(), expand)?
            {
                self.paths[op] += paths;
                cuts.into_iter().for_each(|cut| _ = self.graph.cuts.entry(cut).or_insert(calls));
                if let Some((edge, ())) = sights.into_iter().next() {
                    return Ok(Some(edge));
                }
            }
        }
        Ok(None)
    }
}

/// Looks for a path that holds, or else one that fails.
struct Judge(bool);

impl Watch for Judge {
    type Sight = ();

    fn look(&self, walk: &mut Walk, call: &mut Call, seen: &[(Edge, ())]) -> Outcome<Option<()>> {
        Ok((seen.is_empty() && call.holds(walk)? == self.0 && is_feasible(walk)?).then_some(()))
    }

    fn note(&mut self, _: Edge, (): ()) -> bool {
        true
    }
}

impl Call {
    /// Runs the statements below the call.
    pub fn holds(&mut self, walk: &mut Walk) -> Outcome<bool> {
        match self.mishap.clone().map_or_else(|| walk.check_after(self.op, &mut self.locals), Err) {
            Err(End::Broken | End::Fault(_) | End::OutOfFuel) => Ok(false),
            outcome => outcome.map(|()| true),
        }
    }
}

#[derive(Clone, Copy)]
struct Growth<'g> {
    graph: &'g Graph,
    objects: Option<u32>,
    merges: bool,
}

impl<'a> Stage<'a> {
    fn expand<W: Watch>(
        self,
        worker: &mut Worker<'a>,
        (graph, from, op): (&Graph, usize, usize),
        growth: Option<Growth>,
        watch: &W,
    ) -> Outcome<Expansion<W::Sight>> {
        let mut found =
            Expansion { successors: Vec::new(), sights: Vec::new(), cuts: Vec::new(), paths: 0 };
        let (scene, mut script) = (graph.scene(from), Script::default());
        let mut is_open = self.client.may_call(op, scene);
        while is_open {
            let outcome = self.take(worker, &mut script, |walk| {
                walk.state().check_limits()?;
                let mut call = self.client.call(walk, scene, op)?;
                let edge = |walk: &mut Walk| Edge {
                    from,
                    op,
                    answers: walk.state().script.answers(),
                    holding: 0,
                };
                let goes_on = call.mishap.is_none() || call.caught(self.client.api, walk).is_some();
                if let Some(growth) = growth.filter(|_| {
                    goes_on && !self.client.api.role(op).is_private && walk.state().script.is_new()
                }) {
                    self.grow(walk, &call, growth, &edge, &mut found)?;
                }
                let sight = watch.look(walk, &mut call, &found.sights)?;
                found.sights.extend(sight.map(|sight| (edge(walk), sight)));
                Ok(())
            });
            let cut = match outcome.clone() {
                Ok(()) | Err(End::Infeasible) => None,
                Err(End::TooLarge) => Some(Cut::Large),
                Err(End::TooLong) => Some(Cut::Long),
                Err(End::NotModelled(what)) => Some(Cut::NotModelled(op, what.into())),
                Err(end @ (End::Halted(_) | End::Solver(_) | End::OutOfMemory)) => return Err(end),
                Err(_) => {
                    Some(Cut::NotModelled(op, "a failure of a function above the call".into()))
                }
            };
            found.paths += u64::from(cut.is_none() && outcome != Err(End::Infeasible));
            let is_known = |cut: &Cut| found.cuts.contains(cut) || graph.cuts.contains_key(cut);
            if let Some(cut) = cut.filter(|cut| !is_known(cut))
                && worker.state.solver.is_consistent(&mut worker.state.logic)?
            {
                found.cuts.push(cut);
            }
            is_open = script.advance();
        }
        Ok(found)
    }

    fn grow<S>(
        self,
        walk: &mut Walk,
        call: &Call,
        growth: Growth,
        edge: &dyn Fn(&mut Walk) -> Edge,
        found: &mut Expansion<S>,
    ) -> Outcome {
        let is_as_before = |held: &[(usize, heapwright_logic::Int)]| {
            let spelt = |handle: &(usize, heapwright_logic::Int)| (handle.0, handle.1.literal());
            held.len() == call.loaded.handles.len()
                && held
                    .iter()
                    .all(|it| call.loaded.handles.iter().any(|old| spelt(old) == spelt(it)))
        };
        let has_changed = has_changed(walk);
        for (holding, held) in self.client.holdings(walk, call).into_iter().enumerate() {
            if growth.merges && !has_changed && is_as_before(&held) {
                continue;
            }
            let captured = Captured::of(walk, &held)?;
            if growth.objects.is_some_and(|most| captured.shape.largest_class() > most as usize) {
                found.cuts.extend((!found.cuts.contains(&Cut::Objects)).then_some(Cut::Objects));
                continue;
            }
            let facts = captured.facts(walk)?;
            let is_here = |known: &(Edge, Shape, Closure)| {
                known.1 == captured.shape && known.2.projection.includes(&facts)
            };
            if growth.merges
                && (growth.graph.includes(&captured.shape, &facts)
                    || found.successors.iter().any(is_here))
            {
                continue;
            } else if (!facts.projection.is_plain() || walk.logic().has_definitions())
                && !is_feasible(walk)?
            {
                return Err(End::Infeasible);
            }
            found.successors.push((Edge { holding, ..edge(walk) }, captured.shape, facts));
        }
        Ok(())
    }
}
