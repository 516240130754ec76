//! Counts what a validator accepts, on several threads.

use std::sync::atomic::AtomicU64;

use super::levels::{Levels, Progress};
use super::search::{Search, Share, Tickets};
use super::{Quest, Remarks};
use crate::error::Error;

/// With this many subtrees for each thread, none is left long with the last of the work.
const SUBTREES_PER_JOB: u64 = 256;
const MAX_DEPTH: usize = 64;

/// One thread's part of a level.
struct Part {
    found: u64,
    subtrees: u64,
    wanted_more: bool,
    remarks: Remarks,
    remarked_at: [u64; 2],
}

pub fn count(quest: &Quest, jobs: usize) -> Result<(u64, Remarks), Error> {
    let (mut levels, mut total) = (Levels::new(quest.extent), 0);
    loop {
        let parts = level(quest, levels.nodes, jobs)?;
        let found: u64 = parts.iter().map(|part| part.found).sum();
        total += found;
        // The first in the order of the search, so that the report does not depend on `jobs`.
        let first = |kind: usize| parts.iter().min_by_key(|part| part.remarked_at[kind]);
        let crash = first(0).and_then(|part| part.remarks.crash.clone());
        let endless = first(1).and_then(|part| part.remarks.endless.clone());
        levels.remarks.absorb(Remarks { crash, endless, object_limit: None });
        if !levels.step(found > 0, parts.iter().any(|part| part.wanted_more)) {
            return Ok((total, levels.remarks));
        }
    }
}

fn level(quest: &Quest, nodes: u32, jobs: usize) -> Result<Vec<Part>, Error> {
    if jobs <= 1 {
        return Ok(vec![part(quest, nodes, None)?]);
    }
    let (depth, tickets) =
        (depth_of_cut(quest, nodes, SUBTREES_PER_JOB * jobs as u64)?, AtomicU64::new(0));
    let work = || part(quest, nodes, Some(Share::new(depth, Tickets::Drawn(&tickets))));
    std::thread::scope(|scope| {
        let threads: Vec<_> = (0..jobs).map(|_| scope.spawn(work)).collect();
        let ends = threads.into_iter().map(|thread| thread.join());
        ends.map(|end| end.unwrap_or_else(|panic| std::panic::resume_unwind(panic))).collect()
    })
}

/// The least depth that has so many subtrees.
pub fn depth_of_cut(quest: &Quest, nodes: u32, subtrees: u64) -> Result<usize, Error> {
    let mut depth = 2;
    while depth < MAX_DEPTH
        && (1..subtrees)
            .contains(&part(quest, nodes, Some(Share::new(depth, Tickets::None)))?.subtrees)
    {
        depth += 1 + depth / 8;
    }
    Ok(depth)
}

fn part<'a>(quest: &Quest<'a>, nodes: u32, share: Option<Share<'a>>) -> Result<Part, Error> {
    let (mut search, mut found) = (Search::new(quest.clone(), nodes)?, 0);
    search.share = share;
    loop {
        match search.advance()? {
            Progress::Found => found += 1,
            Progress::Paused => {}
            Progress::Done => break,
        }
    }
    let Search { share, wanted_more, remarks, remarked_at, .. } = search;
    let subtrees = share.map_or(0, |share| share.met);
    Ok(Part { found, subtrees, wanted_more, remarks, remarked_at })
}
