//! For instances that were generated, the calls that a client would make to build them.

use heapwright_emit::Sequence;
use heapwright_heap::Instance;
use heapwright_search::{Projection, Subject};
use heapwright_shape::Spec;

use crate::Map;
use crate::chooser::{Chooser, bound};
use crate::error::Error;
use crate::expand::Lookout;
use crate::explore::{Explorer, Fate, Lookouts, Observer};
use crate::graph::Graph;
use crate::identity::{Identifier, Identity};
use crate::judging::with_judging_op;
use crate::search::Search;
use crate::world::{Choice, World};

/// What to chart.
#[derive(Clone, Copy)]
pub struct Charting {
    /// The instances of a predicate, or the inputs of an op.
    pub subject: Subject,
    pub max_size: u32,
    /// How many calls each search may try. A bound on time would give other output on each run.
    pub effort: u64,
}

pub struct Atlas<'a> {
    search: Search<'a>,
    charting: Charting,
    surveyor: Surveyor<'a>,
    /// Through states up to the largest size, and then through those one larger. Each is made when
    /// it is first needed.
    charts: Vec<(Graph, Chart<'a>)>,
}

/// Tells which of the wanted instances a heap is.
enum Surveyor<'a> {
    Pred(Box<Identifier<'a>>, usize),
    Op { op: usize, strict: Chooser<'a>, relaxed: Chooser<'a>, max_size: u32 },
}

struct Chart<'a> {
    search: Search<'a>,
    charting: Charting,
    limit: u32,
    /// The node that is each instance, and the last step there.
    places: Map<Projection, (usize, Choice)>,
    bytes: usize,
}

/// The shape file that an atlas's sequences refer to. For a predicate it has one more op, which has
/// the predicate's parameters and only runs it.
pub fn charted_spec(spec: &Spec, subject: Subject) -> Spec {
    match subject {
        Subject::Pred(pred) => with_judging_op(spec, pred),
        Subject::Op(_) => spec.clone(),
    }
}

impl<'a> Search<'a> {
    /// The library should be [one for clients](crate::Library::for_clients).
    pub fn atlas(&self, charting: Charting) -> Result<Atlas<'a>, Error> {
        let surveyor = Surveyor::new(*self, charting)?;
        Ok(Atlas { search: *self, charting, surveyor, charts: Vec::new() })
    }
}

impl Atlas<'_> {
    /// A shortest sequence that builds what the subject needs of an instance, if one is found. Its
    /// last step is not made: that is the op, or for a predicate the op that runs it.
    pub fn calls(&mut self, instance: &Instance) -> Result<Option<Sequence>, Error> {
        let Some(projection) = self.surveyor.project(instance)? else { return Ok(None) };
        for round in 0..2 {
            if round == self.charts.len() {
                self.charts.push(self.chart(self.charting.max_size + round as u32)?);
            }
            let (graph, chart) = &self.charts[round];
            if let Some((node, last)) = chart.places.get(&projection) {
                let mut explorer = Explorer::new(self.search, false)?;
                let steps = explorer.retrace(&graph.path(*node))?;
                return explorer.sequence_before(&steps, last).map(Some);
            } else if !graph.cut {
                break;
            }
        }
        Ok(None)
    }
}

impl<'a> Atlas<'a> {
    fn chart(&self, limit: u32) -> Result<(Graph, Chart<'a>), Error> {
        let Atlas { search, charting, .. } = *self;
        search.without_counters(|| {
            let mut chart = Chart { search, charting, limit, places: Map::default(), bytes: 0 };
            let (mut explorer, mut graph) = (Explorer::new(search, false)?, Graph::default());
            match explorer.grow(&mut graph, search.calls, charting.effort, &mut chart) {
                Ok(_) | Err(Error::Memory(_) | Error::NotModelled { .. }) => Ok((graph, chart)),
                Err(error) => Err(error),
            }
        })
    }
}

impl<'a> Surveyor<'a> {
    fn new(
        search: Search<'a>,
        Charting { subject, max_size, .. }: Charting,
    ) -> Result<Self, Error> {
        Ok(match subject {
            Subject::Pred(pred) => {
                let identifier = Identifier::new(search, Some(pred), max_size)?;
                Surveyor::Pred(identifier.into(), search.spec.ops.len())
            }
            Subject::Op(op) => {
                let (strict, relaxed) =
                    (search.chooser(search.spec)?, search.chooser(&search.library.relaxed)?);
                Surveyor::Op { op, strict, relaxed, max_size }
            }
        })
    }

    fn project(&mut self, instance: &Instance) -> Result<Option<Projection>, Error> {
        match self {
            Surveyor::Op { op, strict, .. } => strict.project(*op, instance),
            Surveyor::Pred(identifier, _) => {
                let mut found = Vec::new();
                identifier.identify(instance, &bound(instance), &mut found)?;
                Ok(found.into_iter().find_map(|(identity, _)| generated(identity)))
            }
        }
    }
}

fn generated(identity: Identity) -> Option<Projection> {
    if let Identity::Needed(projection, true) = identity { Some(projection) } else { None }
}

impl Lookout for Surveyor<'_> {
    /// The instances in a state, and its size.
    type Sight = (Vec<(Projection, Choice)>, u32);

    fn state(&mut self, world: &mut World, is_first: bool) -> Result<Self::Sight, Error> {
        match self {
            Surveyor::Pred(identifier, op) => {
                let sighting = identifier.state(world, is_first)?;
                let found = sighting.found.into_iter().filter_map(|(identity, reached)| {
                    let last = Choice::judging(*op, &reached.args);
                    Some((generated(identity)?, last))
                });
                Ok((found.collect(), sighting.size))
            }
            Surveyor::Op { op, strict, relaxed, max_size } => {
                let scene = world.scene();
                let found = strict.projected(*op, &scene, is_first, *max_size)?;
                Ok((found, relaxed.size(&scene)?))
            }
        }
    }
}

impl<'a> Observer<'a> for Chart<'a> {
    type Lookout = Surveyor<'a>;

    fn lookouts(&self) -> Lookouts<'a, Surveyor<'a>> {
        let Chart { search, charting, .. } = *self;
        Box::new(move || Surveyor::new(search, charting))
    }

    fn state(
        &mut self,
        (found, size): (Vec<(Projection, Choice)>, u32),
        node: usize,
        _: u32,
    ) -> Fate {
        let fate = if node == 0 { Fate::Keep } else { Fate::by_size(size, Some(self.limit)) };
        for (projection, last) in found.into_iter().filter(|_| fate != Fate::Cut) {
            let bytes = projection.bytes() + 2 * size_of::<(Projection, usize, Choice)>();
            self.places.entry(projection).or_insert_with(|| {
                self.bytes += bytes;
                (node, last)
            });
        }
        fate
    }

    fn bytes(&self) -> u64 {
        self.bytes as u64
    }
}
