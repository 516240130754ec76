//! Cuts the search of all paths into tasks, in the same way on every machine.
//!
//! Paths are taken from the top of the tree down, and each leaves a task at every fork. The tasks
//! that are left are many and small, so they can be dealt to shards and ticked off in a journal.

use std::collections::BTreeMap;

use crate::explore::{Ending, Exploration};
use crate::script::Script;

/// Takes up to `runs` paths. What it gives is of those, with the tasks that have all the others, largest first.
pub fn divide<T>(
    runs: u64,
    mut run: impl FnMut(&mut Script) -> Ending<T>,
) -> (Exploration<T>, Vec<Script>) {
    let (mut tasks, mut made) = (BTreeMap::from([((0, 0), Script::default())]), 0u64);
    let mut found = Exploration { paths: 0, stop: None };
    for _ in 0..runs {
        let Some(((forks, _), mut script)) = tasks.pop_first() else { break };
        match run(&mut script) {
            Ending::Complete => found.paths += 1,
            Ending::Void => {}
            Ending::Stop(reason) | Ending::Abort(reason) => {
                found.stop = Some((script, reason));
                break;
            }
        }
        for (forks, task) in script.offshoots(forks) {
            made += 1;
            tasks.insert((forks, made), task);
        }
    }
    (found, tasks.into_values().collect())
}
