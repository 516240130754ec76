//! Cache keys, and stamps that tell whether a file has changed without reading it.

use std::fmt;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::{Duration, SystemTime};

use xxhash_rust::xxh3::xxh3_128_with_seed;

/// A digest of everything that a cached result depends on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Key(u128);

impl Key {
    pub fn with(self, part: impl AsRef<[u8]>) -> Key {
        let part = xxh3_128_with_seed(part.as_ref(), 0);
        Key(xxh3_128_with_seed([self.0.to_le_bytes(), part.to_le_bytes()].as_flattened(), 1))
    }

    pub fn with_words(self, words: &[String]) -> Key {
        self.with(words.join("\0"))
    }

    pub fn with_file(self, path: &Path) -> Key {
        self.with(path.as_os_str().as_bytes()).with(stamp(path))
    }

    pub fn parse(text: &str) -> Option<Key> {
        u128::from_str_radix(text, 16).ok().filter(|_| text.len() == 32).map(Key)
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:032x}", self.0)
    }
}

/// A word that changes whenever the file or folder does, or appears or disappears.
pub fn stamp(path: &Path) -> String {
    match path.metadata() {
        Ok(m) => format!("{}:{}:{}:{}.{}", m.ino(), m.size(), m.mtime(), m.ctime(), m.ctime_nsec()),
        Err(_) => "missing".into(),
    }
}

/// Whether `path` last changed so long before `moment` that any later change alters its stamp.
pub fn settled(path: &Path, moment: SystemTime) -> bool {
    let Ok(file) = path.metadata() else { return true };
    let changed = Duration::new(file.ctime().max(0) as u64, file.ctime_nsec() as u32);
    // Some file systems keep whole seconds only.
    let tick = Duration::from_millis(if file.ctime_nsec() == 0 { 2000 } else { 20 });
    SystemTime::UNIX_EPOCH + changed + tick < moment
}
