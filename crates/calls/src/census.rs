//! Keeps the first state of each instance that calls reach.

use heapwright_shape::ir::PredId;

use crate::Map;
use crate::explore::{Fate, Lookouts, Observer};
use crate::identity::{Identifier, Identity, Reached, Sighting, Standing};
use crate::search::Search;

/// An entry's share of a table that has just grown, with what the allocator adds.
const OVERHEAD: usize = 2 * size_of::<(u64, Identity, Reached, usize)>();

pub struct Census<'a> {
    search: Search<'a>,
    pred: Option<PredId>,
    /// Larger states are not recorded, and those larger than `limit` are cut.
    max_size: u32,
    limit: Option<u32>,
    pub reached: Map<Identity, Reached>,
    /// How many of those are generated too, and how many of these stop the search, once.
    pub generated: u64,
    pub goal: Option<u64>,
    bytes: usize,
}

impl<'a> Census<'a> {
    pub fn new(search: Search<'a>, pred: Option<PredId>, max_size: u32) -> Self {
        let (limit, reached, generated, goal, bytes) = Default::default();
        Census { search, pred, max_size, limit, reached, generated, goal, bytes }
    }

    pub fn restart(&mut self, limit: u32, goal: Option<u64>) {
        (self.limit, self.goal, self.generated, self.bytes) = (Some(limit), goal, 0, 0);
        self.reached.clear();
    }
}

impl<'a> Observer<'a> for Census<'a> {
    type Lookout = Identifier<'a>;

    fn lookouts(&self) -> Lookouts<'a, Identifier<'a>> {
        let Census { search, pred, max_size, .. } = *self;
        Box::new(move || Identifier::new(search, pred, max_size))
    }

    fn state(&mut self, Sighting { found, size }: Sighting, node: usize, length: u32) -> Fate {
        let fate = if node == 0 { Fate::Keep } else { Fate::by_size(size, self.limit) };
        for (identity, reached) in found.into_iter().filter(|_| fate != Fate::Cut) {
            let bytes = OVERHEAD + identity.bytes();
            self.reached.entry(identity).or_insert_with(|| {
                self.generated += u64::from(reached.standing == Standing::Generated);
                self.bytes += bytes;
                Reached { node, length, ..reached }
            });
        }
        let is_met = |goal: &mut u64| fate != Fate::Cut && node > 0 && self.generated >= *goal;
        if self.goal.take_if(is_met).is_some() { Fate::Last } else { fate }
    }

    fn bytes(&self) -> u64 {
        self.bytes as u64
    }
}
