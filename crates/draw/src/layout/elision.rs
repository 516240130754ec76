//! Which cells of a large object are shown, and which are counted instead.

use std::ops::Range;

use super::forest::Way;
use crate::graph::{Node, Value};

/// The most cells of one box that are shown for being changed, linked or pointed to.
const MOST_NOTABLE: usize = 96;

/// For each cell, whether it must not be elided. `aimed_at` says where interior pointers end.
pub(super) fn notable(node: &Node, ways: &[Option<Way>], aimed_at: &[bool]) -> Vec<bool> {
    let cells = node.cells.iter().zip(ways);
    let essential = cells
        .clone()
        .map(|(cell, way)| cell.culprit || matches!(way, Some(Way::Down | Way::Right)));
    let mut notable: Vec<bool> = essential.collect();
    let changed = cells.clone().enumerate().filter(|(_, (cell, _))| cell.changed);
    let linked = cells.enumerate().filter(|&(index, (cell, way))| {
        let drawn = way.is_some_and(|way| way != Way::Named);
        drawn || aimed_at[index] || matches!(cell.value, Value::Wild(_))
    });
    for (index, _) in changed.chain(linked).take(MOST_NOTABLE) {
        notable[index] = true;
    }
    notable
}

/// Splits `0..count` into items to show, alone, and runs to elide. Up to `most` are all shown;
/// of more, the first `lead`, the last, and those that are not dull.
pub(super) fn elide(
    count: usize,
    most: usize,
    lead: usize,
    dull: impl Fn(usize) -> bool,
) -> Vec<Range<usize>> {
    let mut runs: Vec<Range<usize>> = Vec::new();
    let mut eliding = false;
    for at in 0..count {
        let hide = count > most && at >= lead && at + 1 < count && dull(at);
        match runs.last_mut() {
            Some(run) if hide && eliding => run.end += 1,
            _ => runs.push(at..at + 1),
        }
        eliding = hide;
    }
    runs
}
