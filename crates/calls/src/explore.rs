//! Breadth-first search over calls. Threads make the calls, in batches, and what they find is entered
//! in the order of the nodes, so that nothing depends on how many threads there are.

use std::sync::Arc;

use crate::chooser::Chooser;
use crate::error::Error;
use crate::expand::{Crew, Haul, Lookout, Sight};
use crate::graph::{Edge, Graph};
use crate::search::Search;
use crate::world::World;

/// A search that has made this many calls is long enough to start more threads for.
const WORTH_THREADS: u64 = 1 << 12;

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

pub type Lookouts<'a, L> = Box<dyn Fn() -> Result<L, Error> + Sync + 'a>;

/// Keeps account of a search. It is told everything in the order in which one thread would meet it.
pub trait Observer<'a> {
    type Lookout: Lookout;

    /// Makes the part of it that each thread has to itself.
    fn lookouts(&self) -> Lookouts<'a, Self::Lookout>;

    /// `node` is the number that the state gets, unless it is cut.
    fn state(&mut self, sight: Sight<Self::Lookout>, node: usize, length: u32) -> Fate;

    /// A call was not admitted.
    fn barred(&mut self) {}

    /// A call returned, from an input of this size.
    fn call(&mut self, _: &Edge, _size: u32, _is_accepted: bool) {}

    /// Roughly the memory that it takes.
    fn bytes(&self) -> u64 {
        0
    }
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

pub struct Explorer<'a> {
    pub search: Search<'a>,
    pub world: World<'a>,
    pub chooser: Chooser<'a>,
}

impl<'a> Explorer<'a> {
    /// With `keeps_loose`, an object that a structure lets go can be passed in again.
    pub fn new(search: Search<'a>, keeps_loose: bool) -> Result<Self, Error> {
        let chooser = search.chooser(&search.library.relaxed)?;
        let world = World::new(search, keeps_loose)?;
        Ok(Explorer { search, world, chooser })
    }

    /// Goes on until sequences have `length` calls, or until the graph has had `most_calls`.
    pub fn grow<O: Observer<'a>>(
        &mut self,
        graph: &mut Graph,
        length: u32,
        most_calls: u64,
        observer: &mut O,
    ) -> Result<End, Error> {
        let (search, lookouts) = (self.search, observer.lookouts());
        let mut lookout = lookouts()?;
        if graph.nodes.is_empty() {
            self.world.reset();
            graph.is_refused = vec![None; search.spec.ops.len()];
            graph.outgrown = vec![Some(0); search.spec.ops.len()];
            Arc::make_mut(&mut graph.nodes).insert(self.world.capture(), Edge::default());
            if observer.state(lookout.state(&mut self.world, true)?, 0, 0) == Fate::Last {
                return Ok(End::Stopped);
            }
        }
        let keeps_loose = self.world.keeps_loose;
        let recruit = || Ok((Explorer::new(search, keeps_loose)?, lookouts()?));
        std::thread::scope(|scope| {
            let (mut crew, mut announced) = (Crew::default(), 0);
            let (mut haul, mut arrivals) = (Haul::default(), Vec::new());
            while let Some((_, edge)) = graph.nodes.get_index(graph.expanded) {
                if edge.length >= length {
                    return Ok(End::Length);
                } else if graph.calls >= most_calls {
                    return Ok(End::Spent);
                } else if edge.length >= announced {
                    announced = edge.length + 1;
                    search.progress.stage(format!("call {announced}"));
                }
                if haul.expansions.is_empty() {
                    if graph.calls >= WORTH_THREADS {
                        crew.muster(scope, search.jobs - 1, &recruit);
                    }
                    haul =
                        crew.run(graph.batch(length, most_calls, search.jobs), self, &mut lookout);
                    arrivals = vec![None; haul.states.len()];
                }
                if graph.bytes() + observer.bytes() > search.memory {
                    return Err(Error::Memory(search.memory));
                } else if !graph.enter(&mut haul, &mut arrivals, observer)? {
                    return Ok(End::Stopped);
                }
                graph.expanded += 1;
                search.progress.advance(1);
            }
            Ok(End::Exhausted)
        })
    }
}
