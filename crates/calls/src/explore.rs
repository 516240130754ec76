//! Breadth-first search over calls. Isomorphic states are one node, which keeps the call that first
//! reached it, and so a shortest sequence.

use heapwright_machine::State;

use crate::Map;
use crate::chooser::Chooser;
use crate::decisions::Decisions;
use crate::error::Error;
use crate::search::Search;
use crate::world::{Choice, Mishap, Return, Scene, World};

/// An op that has only ever outgrown the limit on size, this often, is no longer tried at the limit.
const PATIENCE: u32 = 1 << 12;
/// A node's share of a table that has just grown, with what the allocator adds.
const OVERHEAD: u64 = 2 * size_of::<(u64, State, Edge, usize)>() as u64;

/// One call from a node, by its places in orders that are the same every time.
#[derive(Clone, Debug, Default)]
pub struct Edge {
    pub from: u32,
    pub op: u32,
    pub choice: u32,
    pub holding: u32,
    pub decisions: Box<[u32]>,
    /// The calls in the sequence that it ends.
    pub length: u32,
    /// The state that it leads to is as large as the search allows.
    full: bool,
}

/// What becomes of a state that is met for the first time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    Keep,
    /// It is kept, and any larger one would be cut.
    Full,
    Cut,
    /// It is kept, and the search is over.
    Last,
}

impl Fate {
    pub fn by_size(size: u32, limit: Option<u32>) -> Fate {
        match limit {
            Some(limit) if size > limit => Fate::Cut,
            Some(limit) if size == limit => Fate::Full,
            _ => Fate::Keep,
        }
    }
}

pub trait Observer {
    /// `node` is the number that the state gets, unless it is cut.
    fn state(&mut self, world: &World, node: usize, length: u32) -> Result<Fate, Error>;

    fn admits(&mut self, _: &Choice) -> bool {
        true
    }

    /// Sees each call that returns, and says whether to go on from it.
    fn call(&mut self, _: &World, _: Call) -> Result<bool, Error> {
        Ok(true)
    }

    /// Roughly the memory that it takes.
    fn bytes(&self) -> u64 {
        0
    }
}

#[derive(Clone, Copy)]
pub struct Call<'c> {
    pub scene: &'c Scene,
    pub choice: &'c Choice,
    pub returned: &'c Return,
    pub edge: &'c Edge,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum End {
    /// No call from any node leads anywhere new.
    Exhausted,
    /// Every sequence of the length asked for has been run.
    Length,
    /// The calls that were allowed have been made.
    Spent,
    /// The observer has seen enough.
    Stopped,
}

#[derive(Default)]
pub struct Graph {
    nodes: Map<State, Edge>,
    /// The nodes before this one have had their calls made.
    expanded: usize,
    bytes: u64,
    /// A long one counts as many.
    pub calls: u64,
    /// Some state was left out for its size.
    pub cut: bool,
    /// For each op, the first call that crashed, and the first that could not be followed.
    pub mishaps: Vec<(Edge, Mishap)>,
    /// For each op, how often it led from a full state to a cut one, while it led to no other.
    outgrown: Vec<Option<u32>>,
}

impl Graph {
    /// The calls that lead to a node.
    pub fn path(&self, node: usize) -> Vec<Edge> {
        if node == 0 { Vec::new() } else { self.path_through(&self.nodes[node]) }
    }

    pub fn path_through(&self, last: &Edge) -> Vec<Edge> {
        let earlier = |edge: &&Edge| (edge.from > 0).then(|| &self.nodes[edge.from as usize]);
        let mut path: Vec<Edge> = std::iter::successors(Some(last), earlier).cloned().collect();
        path.reverse();
        path
    }

    pub fn bytes(&self) -> u64 {
        self.bytes
    }

    pub fn states(&self) -> usize {
        self.nodes.len()
    }

    fn note(&mut self, edge: Edge, mishap: Mishap) {
        let sort = |mishap: &Mishap| match mishap {
            Mishap::Crash { quiet, .. } => Some(*quiet),
            Mishap::NotModelled(_) => None,
        };
        let is_alike =
            |(old, known): &(Edge, Mishap)| old.op == edge.op && sort(known) == sort(&mishap);
        if !self.mishaps.iter().any(is_alike) {
            self.mishaps.push((edge, mishap));
        }
    }
}

pub struct Explorer<'a> {
    pub search: Search<'a>,
    pub world: World<'a>,
    pub chooser: Chooser<'a>,
}

impl<'a> Explorer<'a> {
    /// With `keeps_loose`, an object that a structure lets go can be passed in again.
    pub fn new(search: Search<'a>, keeps_loose: bool) -> Result<Self, Error> {
        let Search { library, pure, values, budget, .. } = search;
        let chooser = Chooser::new(&library.relaxed, &library.roles, pure, values, budget)?;
        let world = World::new(library, search.limits.choices, keeps_loose)?;
        Ok(Explorer { search, world, chooser })
    }

    /// Goes on until sequences have `length` calls, or until the graph has had `most_calls`.
    pub fn grow(
        &mut self,
        graph: &mut Graph,
        length: u32,
        most_calls: u64,
        observer: &mut dyn Observer,
    ) -> Result<End, Error> {
        if graph.nodes.is_empty() {
            self.world.reset();
            graph.outgrown = vec![Some(0); self.search.spec.ops.len()];
            graph.nodes.insert(self.world.capture(), Edge::default());
            if observer.state(&self.world, 0, 0)? == Fate::Last {
                return Ok(End::Stopped);
            }
        }
        let mut announced = 0;
        while let Some((state, edge)) = graph.nodes.get_index(graph.expanded) {
            if edge.length >= length {
                return Ok(End::Length);
            } else if graph.calls >= most_calls {
                return Ok(End::Spent);
            } else if edge.length >= announced {
                announced = edge.length + 1;
                self.search.progress.stage(format!("call {announced}"));
            }
            self.world.restore(state)?;
            if !self.expand(graph, observer)? {
                return Ok(End::Stopped);
            }
            graph.expanded += 1;
            self.search.progress.advance(1);
        }
        Ok(End::Exhausted)
    }

    /// Makes every call from the next node. False if the observer has seen enough.
    fn expand(&mut self, graph: &mut Graph, observer: &mut dyn Observer) -> Result<bool, Error> {
        let (from, scene) = (graph.expanded, self.world.scene());
        let (Edge { length, full, .. }, start) = (&graph.nodes[from], self.world.machine.mark());
        let (length, full) = (length + 1, *full);
        for op in 0..graph.outgrown.len() {
            if full && graph.outgrown[op].is_some_and(|count| count >= PATIENCE) {
                continue;
            }
            for (choice, index) in self.chooser.all(op, &scene, from == 0)?.iter().zip(0..) {
                let mut decisions = Decisions::default();
                let mut is_open = observer.admits(choice);
                while is_open {
                    self.poll(graph, observer)?;
                    let outcome = self.world.call(&scene, choice, &mut decisions);
                    graph.calls += self.world.effort();
                    let (from, op, taken) = (from as u32, op as u32, decisions.taken[..].into());
                    let edge = Edge {
                        from,
                        op,
                        choice: index,
                        decisions: taken,
                        length,
                        ..Edge::default()
                    };
                    match &outcome {
                        Err(mishap) => graph.note(edge, mishap.clone()),
                        Ok(returned) => {
                            let call = Call { scene: &scene, choice, returned, edge: &edge };
                            if !self.arrive(graph, call, observer)? {
                                return Ok(false);
                            }
                        }
                    }
                    self.world.machine.undo(start);
                    self.world.handles.clone_from(&scene.handles);
                    is_open = decisions.advance();
                }
            }
        }
        Ok(true)
    }

    fn poll(&self, graph: &Graph, observer: &dyn Observer) -> Result<(), Error> {
        if graph.bytes + observer.bytes() > self.search.memory {
            return Err(Error::Memory(self.search.memory));
        }
        Ok(self.search.budget.check()?)
    }

    /// Adds the states that a call leads to. False if the observer has seen enough.
    fn arrive(
        &mut self,
        graph: &mut Graph,
        call: Call,
        observer: &mut dyn Observer,
    ) -> Result<bool, Error> {
        if !observer.call(&self.world, call)? {
            return Ok(true);
        }
        let (edge, from) = (call.edge, call.edge.from as usize);
        for (handles, holding) in call.returned.holdings.iter().zip(0..) {
            self.world.handles.clone_from(handles);
            let state = self.world.capture();
            let fate = match graph.nodes.get_index_of(&state) {
                Some(known) if known == from => continue,
                Some(_) => None,
                None => Some(observer.state(&self.world, graph.nodes.len(), edge.length)?),
            };
            if graph.nodes[from].full {
                let outgrown = &mut graph.outgrown[edge.op as usize];
                *outgrown = outgrown.filter(|_| fate == Some(Fate::Cut)).map(|count| count + 1);
            }
            graph.cut |= fate == Some(Fate::Cut);
            if let Some(fate) = fate.filter(|&fate| fate != Fate::Cut) {
                graph.bytes += state.bytes() as u64 + OVERHEAD;
                graph
                    .nodes
                    .insert(state, Edge { holding, full: fate == Fate::Full, ..edge.clone() });
                if fate == Fate::Last {
                    return Ok(false);
                }
            }
        }
        Ok(true)
    }
}
