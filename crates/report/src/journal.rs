//! What a long run has done so far, kept in a file so that the same run can go on from there.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use heapwright_heap::Shard;

use crate::files::write_file;
use crate::stored::checksum;

/// What is done sooner than this is not worth keeping, and is done again.
const QUIET: Duration = Duration::from_secs(1);
const EVERY: Duration = Duration::from_millis(500);

type Entries = BTreeMap<String, Vec<u64>>;

/// The file's name tells which run it is of. One that is damaged, or cannot be written, only costs time.
pub struct Journal {
    path: PathBuf,
    /// As the earlier run left them.
    earlier: Entries,
    state: Mutex<State>,
}

/// The part of a run that is left to this process.
#[derive(Clone, Copy)]
pub struct Portion<'a> {
    pub shard: Shard,
    pub journal: Option<&'a Journal>,
}

impl Portion<'_> {
    pub const ALL: Portion<'static> = Portion { shard: Shard::WHOLE, journal: None };

    pub fn is_resumed(&self) -> bool {
        self.journal.is_some_and(Journal::is_resumed)
    }
}

struct State {
    entries: Entries,
    started: Option<Instant>,
    saved: Instant,
}

impl Journal {
    pub fn open(path: PathBuf) -> Journal {
        let read = std::fs::read(&path).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok());
        let sound = read.filter(|(sum, entries): &(u64, Entries)| *sum == checksum(entries));
        let earlier = sound.map(|(_, entries)| entries).unwrap_or_default();
        let state = State { entries: earlier.clone(), started: None, saved: Instant::now() };
        Journal { path, earlier, state: state.into() }
    }

    pub fn is_resumed(&self) -> bool {
        !self.earlier.is_empty()
    }

    pub fn recall(&self, key: &str) -> Option<&[u64]> {
        self.earlier.get(key).map(|numbers| &numbers[..])
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn note(&self, key: String, numbers: Vec<u64>) {
        let mut state = self.state();
        if state.started.get_or_insert_with(Instant::now).elapsed() >= QUIET {
            state.entries.insert(key, numbers);
            // A large journal is saved more seldom.
            if state.saved.elapsed() >= EVERY * (1 + state.entries.len() as u32 / 20_000) {
                self.save(&mut state);
            }
        }
    }

    fn save(&self, state: &mut State) {
        let _ = serde_json::to_vec(&(checksum(&state.entries), &state.entries))
            .map(|bytes| write_file(&self.path, &bytes));
        state.saved = Instant::now();
    }

    /// Keeps the file if the run was cut short, and says whether it did.
    pub fn close(&self, is_cut_short: bool) -> bool {
        let mut state = self.state();
        if is_cut_short && !state.entries.is_empty() {
            self.save(&mut state);
        } else {
            let _ = std::fs::remove_file(&self.path);
        }
        self.path.exists()
    }
}
