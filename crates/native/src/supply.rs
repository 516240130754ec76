//! Makes the inputs of one op at one size, all of them or a sample, and feeds them to the pool.

use heapwright_heap::Shard;
use heapwright_report::Reason;
use heapwright_search::{BigUint, Bounds, Generator, Method, Observed, Space, Strategy, Subject};
use heapwright_shape::{PureFunctions, Spec};

use crate::error::Error;
use crate::feed::{Feed, Level};
use crate::ledger::Obstacle;

/// Without tables, a uniform sample means visiting every input. Past this many, it is not uniform.
const MOST_VISITED: u64 = 200_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sample {
    pub draws: u64,
    pub seed: u64,
}

/// What came of one size.
pub struct Fed {
    pub inputs: u64,
    /// No shard has an input.
    pub is_empty: bool,
    pub observed: Observed,
}

pub struct Supply<'a> {
    generator: Generator<'a>,
    values: Option<u32>,
    pub grows: bool,
    pub method: Option<Method>,
    /// A sample was drawn by random walks.
    pub biased: bool,
    pub shard: Shard,
    /// Another shard has an input where this has none.
    pub has_others: bool,
}

impl<'a> Supply<'a> {
    pub fn new(
        spec: &'a Spec,
        op: usize,
        pure: &'a dyn PureFunctions,
        values: Option<u32>,
    ) -> Result<Self, Error> {
        let generator =
            Generator::new(spec, Subject::Op(op), pure, Strategy::Fastest).map_err(|error| {
                match error {
                    heapwright_search::Error::Invalid(diagnostic) => Error::Invalid(diagnostic),
                    other => Error::Internal(format!("{other:?}")),
                }
            })?;
        Ok(Supply {
            generator,
            values,
            grows: Subject::Op(op).can_grow(spec),
            method: None,
            biased: false,
            shard: Shard::WHOLE,
            has_others: false,
        })
    }

    /// Gives nothing if it was cut short.
    pub fn feed(
        &mut self,
        feed: &Feed,
        lane: usize,
        size: u32,
        sample: Option<Sample>,
    ) -> Result<Option<Fed>, Error> {
        let mut level = feed.level(lane, size);
        let observed = self.generator.space(Bounds::new(size, self.values), feed.budget).and_then(
            |mut space| {
                self.method = Some(space.method().clone());
                match sample {
                    Some(sample) => self.biased |= draw(&mut space, sample, &mut level)?,
                    None if level.is_done => {}
                    None => space.blocks_of(self.shard, &mut |block| level.push(block))?,
                }
                let is_empty = level.inputs == 0 && (self.shard.count == 1 || space.is_empty()?);
                self.has_others |= level.inputs == 0 && !is_empty;
                Ok(Fed { inputs: level.inputs, is_empty, observed: space.observed() })
            },
        );
        let complete = observed.is_ok() && feed.is_open(lane);
        level.finish(complete);
        match observed {
            Ok(observed) => Ok(complete.then_some(observed)),
            Err(heapwright_search::Error::Invalid(diagnostic)) => Err(Error::Invalid(diagnostic)),
            Err(heapwright_search::Error::NotModelled { what, span })
                if feed.budget.check().is_ok() =>
            {
                let message =
                    format!("its inputs of size {size} need what is not modelled: {what}");
                feed.stop(
                    lane,
                    size,
                    Obstacle { reason: Reason::NotModelled, message, span: Some(span) },
                );
                Ok(None)
            }
            Err(_) => Ok(None),
        }
    }
}

/// True if the sample is not uniform.
fn draw(
    space: &mut Space,
    Sample { draws, seed }: Sample,
    level: &mut Level,
) -> Result<bool, heapwright_search::Error> {
    let count: Option<BigUint> = match space.known_count() {
        Some(count) => Some(count.clone()),
        None => space.count_up_to(MOST_VISITED)?,
    };
    let mut each = |input: heapwright_heap::Instance| level.push(input.into());
    match &count {
        Some(count) => space.sample(count, draws, seed, &mut each)?,
        None => space.wander(draws, seed, &mut each)?,
    }
    Ok(count.is_none())
}
