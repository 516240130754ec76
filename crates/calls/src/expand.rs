//! Makes every call from each node of a batch, on as many threads as there are. Nothing here changes
//! the graph, so it does not matter which thread takes which node.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread::Scope;

use heapwright_machine::State;
use indexmap::map::Entry;

use crate::Map;
use crate::decisions::Decisions;
use crate::error::Error;
use crate::explore::Explorer;
use crate::graph::Edge;
use crate::world::{Choice, Mishap, Return, Scene, Thrown, World};

/// Looks at calls and states for an observer. What it says depends on nothing that it saw before.
pub trait Lookout {
    type Sight: Send + 'static;

    fn state(&mut self, world: &mut World, is_first: bool) -> Result<Self::Sight, Error>;

    fn admits(&self, _: &Choice) -> bool {
        true
    }

    /// Sees each call that returns, and says whether to go on from it.
    fn accepts(&mut self, _: &World, _: &Scene, _: &Choice, _: &Return) -> Result<bool, Error> {
        Ok(true)
    }
}

pub type Sight<L> = <L as Lookout>::Sight;

/// A state that the graph did not have, and what the lookout made of it.
pub type Found<S> = (State, Result<S, Error>);

pub enum Event {
    /// What follows is about this op.
    Op(usize),
    /// A call was not admitted.
    Barred,
    /// Its ending says whether the lookout accepts it.
    Call {
        edge: Edge,
        size: u32,
        effort: u64,
        is_refused: bool,
        ending: Result<bool, Box<Mishap>>,
    },
    /// The last call leads to this state of the haul, or else to another node of the graph.
    Arrival {
        holding: u32,
        state: Option<usize>,
    },
    Failed(Box<Error>),
}

/// Nodes in a row, for as long as some number of calls lasts. There is at least one.
pub struct Batch {
    nodes: Arc<Map<State, Edge>>,
    next: AtomicUsize,
    /// Nodes that take this many calls are not expanded.
    length: u32,
    calls: u64,
    made: AtomicU64,
    /// For each op, whether it is no longer tried on a full state.
    outgrown: Vec<bool>,
}

/// The events of each node of a batch, in order.
pub struct Haul<S> {
    pub expansions: VecDeque<Vec<Event>>,
    pub states: Vec<Option<Found<S>>>,
}

/// One thread's part of a haul.
struct Share<S> {
    expansions: Vec<(usize, Vec<Event>)>,
    states: Map<State, Result<S, Error>>,
}

/// The threads besides the first.
pub struct Crew<S>(Vec<Member<S>>);

type Member<S> = (Sender<Arc<Batch>>, Receiver<Share<S>>);

impl<S> Default for Haul<S> {
    fn default() -> Self {
        Haul { expansions: VecDeque::new(), states: Vec::new() }
    }
}

impl<S> Default for Crew<S> {
    fn default() -> Self {
        Crew(Vec::new())
    }
}

impl Batch {
    pub fn new(
        nodes: Arc<Map<State, Edge>>,
        first: usize,
        length: u32,
        calls: u64,
        outgrown: Vec<bool>,
    ) -> Batch {
        Batch { nodes, next: first.into(), length, calls, made: 0.into(), outgrown }
    }

    fn take(&self) -> Option<usize> {
        let has_calls = self.made.load(Ordering::Relaxed) <= self.calls;
        let node = has_calls.then(|| self.next.fetch_add(1, Ordering::Relaxed))?;
        self.nodes.get_index(node).filter(|(_, edge)| edge.length < self.length).map(|_| node)
    }
}

impl<S: Send + 'static> Crew<S> {
    /// A machine cannot change threads, so each makes its own. One that cannot leaves the work to
    /// the others.
    pub fn muster<'scope, 'a, L: Lookout<Sight = S>>(
        &mut self,
        scope: &'scope Scope<'scope, '_>,
        threads: usize,
        recruit: &'scope (impl Fn() -> Result<(Explorer<'a>, L), Error> + Sync),
    ) {
        while self.0.len() < threads {
            let ((orders, batches), (shares, results)) = (channel::<Arc<Batch>>(), channel());
            let _ =
                std::thread::Builder::new().stack_size(8 << 20).spawn_scoped(scope, move || {
                    let Ok((mut explorer, mut lookout)) = recruit() else { return };
                    for batch in batches {
                        let share = explorer.work(&batch, &mut lookout);
                        // The graph can be changed only once nothing shares it.
                        drop(batch);
                        let _ = shares.send(share);
                    }
                });
            self.0.push((orders, results));
        }
    }

    pub fn run(
        &self,
        batch: Batch,
        explorer: &mut Explorer,
        lookout: &mut impl Lookout<Sight = S>,
    ) -> Haul<S> {
        let batch = Arc::new(batch);
        self.0.iter().for_each(|(orders, _)| _ = orders.send(batch.clone()));
        let own = explorer.work(&batch, lookout);
        let (mut expansions, mut states) = (Vec::new(), Vec::new());
        for mut share in [own].into_iter().chain(self.0.iter().flat_map(|(_, done)| done.recv())) {
            for event in share.expansions.iter_mut().flat_map(|(_, events)| events) {
                if let Event::Arrival { state: Some(state), .. } = event {
                    *state += states.len();
                }
            }
            expansions.append(&mut share.expansions);
            states.extend(share.states.into_iter().map(Some));
        }
        expansions.sort_unstable_by_key(|&(node, _)| node);
        Haul { expansions: expansions.into_iter().map(|(_, events)| events).collect(), states }
    }
}

/// One thread's work on one node.
struct Expansion<'w, L: Lookout> {
    batch: &'w Batch,
    from: usize,
    lookout: &'w mut L,
    events: Vec<Event>,
    states: &'w mut Map<State, Result<L::Sight, Error>>,
    calls: u64,
}

impl Explorer<'_> {
    fn work<L: Lookout>(&mut self, batch: &Batch, lookout: &mut L) -> Share<L::Sight> {
        let mut share = Share { expansions: Vec::new(), states: Map::default() };
        while let Some(from) = batch.take() {
            let (states, events) = (&mut share.states, Vec::with_capacity(32));
            let mut node = Expansion { batch, from, lookout, events, states, calls: 1 };
            if let Err(error) = self.expand(&mut node) {
                node.events.push(Event::Failed(error.into()));
                node.calls += batch.calls;
            }
            batch.made.fetch_add(node.calls, Ordering::Relaxed);
            share.expansions.push((from, node.events));
        }
        share
    }

    fn expand<L: Lookout>(&mut self, node: &mut Expansion<L>) -> Result<(), Error> {
        let Some((state, last)) = node.batch.nodes.get_index(node.from) else { return Ok(()) };
        self.world.restore(state)?;
        let (scene, start) = (self.world.scene(), self.world.machine.mark());
        let from = Edge { from: node.from as u32, length: last.length + 1, ..Edge::default() };
        for (op, &is_outgrown) in node.batch.outgrown.iter().enumerate() {
            let library = self.search.library;
            if last.full && is_outgrown
                || library.is_for_clients && library.roles.ops[op].is_private
            {
                continue;
            }
            node.events.push(Event::Op(op));
            for (choice, index) in self.chooser.all(op, &scene, node.from == 0)?.iter().zip(0..) {
                let (mut decisions, mut is_open) =
                    (Decisions::default(), node.lookout.admits(choice));
                node.events.extend((!is_open).then_some(Event::Barred));
                while is_open {
                    self.search.budget.check()?;
                    let outcome = self.world.call_for_all_counts(&scene, choice, &mut decisions)?;
                    let (op, taken) = (op as u32, decisions.taken[..].into());
                    let edge = Edge { op, choice: index, decisions: taken, ..from.clone() };
                    self.follow(node, (&scene, choice), edge, outcome)?;
                    self.world.machine.undo(start);
                    self.world.handles.clone_from(&scene.handles);
                    is_open = decisions.advance();
                }
            }
        }
        Ok(())
    }

    /// Notes a call that has just been made, and the states that it leads to.
    fn follow<L: Lookout>(
        &mut self,
        node: &mut Expansion<L>,
        (scene, choice): (&Scene, &Choice),
        edge: Edge,
        outcome: Result<Return, Mishap>,
    ) -> Result<(), Error> {
        let (size, effort) = (choice.size, self.world.effort());
        let is_refused = matches!(outcome, Ok(Return { thrown: Some(Thrown::Refusal), .. }));
        let (ending, holdings) = match outcome {
            Ok(returned) if node.lookout.accepts(&self.world, scene, choice, &returned)? => {
                (Ok(true), returned.holdings)
            }
            Ok(_) => (Ok(false), Vec::new()),
            Err(mishap) => (Err(mishap.into()), Vec::new()),
        };
        node.calls += effort;
        node.events.push(Event::Call { edge, size, effort, is_refused, ending });
        for (handles, holding) in holdings.into_iter().zip(0..) {
            self.world.handles = handles;
            let state = self.world.capture();
            let state = match node.batch.nodes.get_index_of(&state) {
                Some(known) if known == node.from => continue,
                Some(_) => None,
                None => {
                    let entry = node.states.entry(state);
                    let index = entry.index();
                    if let Entry::Vacant(entry) = entry {
                        entry.insert(node.lookout.state(&mut self.world, false));
                    }
                    Some(index)
                }
            };
            node.events.push(Event::Arrival { holding, state });
        }
        Ok(())
    }
}
