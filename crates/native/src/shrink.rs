//! Looks for a smaller input than the sampled one on which an op fails.
//!
//! Cutting pieces off a structure seldom leaves a valid one, so smaller inputs are generated
//! afresh: every one while they are few, and then samples.

use std::time::{Duration, Instant};

use heapwright_heap::Budget;

use crate::error::Error;
use crate::ledger::Fault;
use crate::pool::Pool;
use crate::supply::{Sample, Supply};

/// Sizes are tried in full until one has more inputs than this.
const MOST_INPUTS: u64 = 30_000;
const LEAST_DRAWS: u64 = 300;
const EFFORT: Duration = Duration::from_secs(10);

/// The smallest fault found, and whether every smaller input passes.
pub fn shrink(
    pool: &Pool,
    op: usize,
    supply: &mut Supply,
    mut best: Fault,
    sample: Sample,
    budget: &Budget,
) -> Result<(Fault, bool), Error> {
    let budget = budget.until(Instant::now() + EFFORT);
    let mut attempt = |size: u32, sample: Option<Sample>| {
        pool.progress.stage(format!("shrinking: size {size}"));
        let mut inputs = None;
        let ledgers = pool.run(&[op], &budget, |feed| {
            supply.feed(feed, 0, size, sample).map(|fed| inputs = fed.map(|fed| fed.inputs))
        })?;
        Ok::<_, Error>((ledgers.into_iter().find_map(|ledger| ledger.fault), inputs))
    };
    let mut untried = 0;
    while untried <= best.size {
        let (fault, inputs) = attempt(untried, None)?;
        if let Some(fault) = fault {
            return Ok((fault, true));
        }
        untried += 1;
        if inputs.is_none_or(|inputs| inputs > MOST_INPUTS) || budget.check().is_err() {
            break;
        }
    }
    // Bisection finds a threshold quickly. The sweep then finds a fault that comes and goes.
    let sample = Some(Sample { draws: sample.draws.max(LEAST_DRAWS), ..sample });
    let mut low = untried;
    while low < best.size && budget.check().is_ok() {
        let middle = low + (best.size - low) / 2;
        match attempt(middle, sample)?.0 {
            Some(fault) => best = fault,
            None => low = middle + 1,
        }
    }
    for size in (untried..best.size).take_while(|_| budget.check().is_ok()) {
        if let Some(fault) = attempt(size, sample)?.0 {
            best = fault;
            break;
        }
    }
    let smallest = best.size <= untried && budget.check().is_ok();
    Ok((best, smallest))
}
