//! Takes every path, on several threads. What it finds does not depend on their number.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

use crate::script::Script;

/// Predicates recurse once for each node that a path has met.
const STACK_BYTES: usize = 1 << 28;
/// No further thread starts for a search with fewer runs than this.
const ALONE: u64 = 64;

pub enum Ending<T> {
    Complete,
    /// No input takes it, so it is not counted.
    Void,
    /// The search is over, unless an earlier path stops it too.
    Stop(T),
    /// The search is over at once.
    Abort(T),
}

pub struct Exploration<T> {
    /// How many were complete. It depends on timing if one stopped.
    pub paths: u64,
    pub stop: Option<(Script, T)>,
}

struct Shared<T> {
    board: Mutex<Board<T>>,
    posted: Condvar,
    /// Some thread waits for a task.
    is_wanted: AtomicBool,
    has_stopped: AtomicBool,
}

struct Board<T> {
    tasks: Vec<Script>,
    busy: usize,
    paths: u64,
    stop: Option<(Script, T)>,
    is_aborted: bool,
}

/// `run` takes one path with a worker, and may lend the script to it meanwhile.
pub fn explore<W: Send, T: Send>(
    workers: &mut [W],
    run: impl Fn(&mut W, &mut Script) -> Ending<T> + Sync,
) -> Exploration<T> {
    explore_from(workers, vec![Script::default()], run)
}

/// Takes every path of some tasks.
pub fn explore_from<W: Send, T: Send>(
    workers: &mut [W],
    mut tasks: Vec<Script>,
    run: impl Fn(&mut W, &mut Script) -> Ending<T> + Sync,
) -> Exploration<T> {
    tasks.reverse();
    let start = tasks.pop();
    let board = Board { tasks, busy: 0, paths: 0, stop: None, is_aborted: false };
    let (posted, is_wanted, has_stopped) = Default::default();
    let shared = Shared { board: Mutex::new(board), posted, is_wanted, has_stopped };
    if let Some((first, task)) = workers.first_mut().zip(start) {
        let rest = shared.finish(task, ALONE, &mut |script| run(first, script));
        shared.board().tasks.extend(rest);
    }
    if !shared.board().tasks.is_empty() {
        std::thread::scope(|scope| {
            let (shared, run, mut workers) = (&shared, &run, workers.iter_mut());
            let own = workers.next();
            for worker in workers {
                let thread = std::thread::Builder::new().stack_size(STACK_BYTES);
                // With fewer threads it only takes longer.
                _ = thread
                    .spawn_scoped(scope, move || shared.work(&mut |script| run(worker, script)));
            }
            own.into_iter().for_each(|worker| shared.work(&mut |script| run(worker, script)));
        });
    }
    let Board { paths, stop, .. } =
        shared.board.into_inner().unwrap_or_else(PoisonError::into_inner);
    Exploration { paths, stop }
}

impl<T> Shared<T> {
    fn board(&self) -> MutexGuard<'_, Board<T>> {
        self.board.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn work(&self, run: &mut dyn FnMut(&mut Script) -> Ending<T>) {
        let mut board = self.board();
        loop {
            if let Some(task) = board.tasks.pop() {
                board.busy += 1;
                drop(board);
                self.finish(task, u64::MAX, run);
                board = self.board();
                board.busy -= 1;
            } else if board.busy == 0 {
                return self.posted.notify_all();
            } else {
                self.is_wanted.store(true, Relaxed);
                board = self.posted.wait(board).unwrap_or_else(PoisonError::into_inner);
            }
        }
    }

    /// Gives back what is left after so many runs.
    fn finish(
        &self,
        mut script: Script,
        runs: u64,
        run: &mut dyn FnMut(&mut Script) -> Ending<T>,
    ) -> Option<Script> {
        let (mut paths, mut is_open) = (0, true);
        for _ in 0..runs {
            is_open = !self.is_late(&script);
            if is_open {
                script.rewind();
                let ending = run(&mut script);
                paths += u64::from(matches!(ending, Ending::Complete));
                is_open = self.goes_on(ending, &script) && script.advance();
            }
            if !is_open {
                break;
            } else if self.is_wanted.load(Relaxed)
                && let Some(task) = script.split()
            {
                self.is_wanted.store(false, Relaxed);
                self.board().tasks.push(task);
                self.posted.notify_all();
            }
        }
        self.board().paths += paths;
        is_open.then_some(script)
    }

    fn is_late(&self, script: &Script) -> bool {
        self.has_stopped.load(Relaxed) && {
            let board = self.board();
            board.is_aborted || board.stop.as_ref().is_some_and(|stop| script.comes_after(&stop.0))
        }
    }

    fn goes_on(&self, ending: Ending<T>, script: &Script) -> bool {
        let (reason, aborts) = match ending {
            Ending::Complete | Ending::Void => return true,
            Ending::Stop(reason) => (reason, false),
            Ending::Abort(reason) => (reason, true),
        };
        let mut board = self.board();
        if board
            .stop
            .as_ref()
            .is_none_or(|stop| !aborts && (board.is_aborted || stop.0.comes_after(script)))
        {
            board.stop = Some((script.clone(), reason));
        }
        board.is_aborted |= aborts;
        self.has_stopped.store(true, Relaxed);
        false
    }
}
