//! Results kept on disk between runs, which may be concurrent.
//!
//! An entry is built in a folder of its own, `KEY.RANDOM`, and published by making the link `KEY`.
//! The folder never moves, because objects record it: for debuggers, and for coverage counts.
//! A note is a small file, `KEY.note`, that is replaced by renaming.

use std::fs::{self, DirBuilder, File};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, symlink};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use tempfile::TempDir;

use crate::error::Error;
use crate::stamp::Key;

/// The subfolder that is ours. Its number changes when the meaning of an entry does.
const FORMAT: &str = "c1";
const LIMIT_BYTES: u64 = 1 << 30;
const PRUNE_EVERY: Duration = Duration::from_secs(10 * 60);
/// Another run may still need what was used this recently.
const IN_USE: Duration = Duration::from_secs(60 * 60);

#[derive(Clone, Debug)]
pub struct Cache {
    root: PathBuf,
}

impl Cache {
    /// The cache that the environment names, or else the first usual place that can be written.
    pub fn find() -> Result<Cache, Error> {
        let variable = |name| std::env::var_os(name).filter(|v| !v.is_empty()).map(PathBuf::from);
        if let Some(folder) = variable("HEAPWRIGHT_CACHE") {
            return Cache::at(&folder);
        }
        let usual = [variable("XDG_CACHE_HOME"), variable("HOME").map(|home| home.join(".cache"))];
        let mut usual = usual.into_iter().flatten().filter(|folder| folder.is_absolute());
        match usual.find_map(|folder| Cache::at(&folder.join("heapwright")).ok()) {
            Some(cache) => Ok(cache),
            None => Cache::at(&private_folder()?),
        }
    }

    pub fn at(folder: &Path) -> Result<Cache, Error> {
        let open = || {
            let root = std::path::absolute(folder)?.join(FORMAT);
            fs::create_dir_all(&root)?;
            tempfile::tempfile_in(&root)?;
            Ok(Cache { root })
        };
        open().map_err(|cause| unwritable(folder, cause))
    }

    /// The folder of a published entry, which now counts as recently used.
    pub fn entry(&self, key: Key) -> Option<PathBuf> {
        let path = self.root.join(key.to_string());
        touch(&path).then_some(path)
    }

    /// An empty folder, which is removed unless it is published.
    pub fn draft(&self, key: Key) -> Result<TempDir, Error> {
        let draft = tempfile::Builder::new().prefix(&format!("{key}.")).tempdir_in(&self.root);
        draft.map_err(|cause| unwritable(&self.root, cause))
    }

    /// Makes `draft` the entry for `key`, unless another run was quicker.
    pub fn publish(&self, key: Key, draft: TempDir) -> Result<PathBuf, Error> {
        let link = self.root.join(key.to_string());
        if link.is_symlink() && !link.exists() {
            let _ = fs::remove_file(&link);
        }
        match symlink(draft.path().file_name().unwrap_or_default(), &link) {
            Ok(()) => drop(draft.keep()),
            Err(cause) if cause.kind() == io::ErrorKind::AlreadyExists => {}
            Err(cause) => return Err(unwritable(&self.root, cause)),
        }
        self.prune_if_due();
        Ok(link)
    }

    pub fn write(&self, path: &Path, text: &str) -> Result<(), Error> {
        fs::write(path, text).map_err(|cause| unwritable(&self.root, cause))
    }

    pub fn note(&self, key: Key) -> Option<Vec<u8>> {
        let path = self.root.join(format!("{key}.note"));
        touch(&path).then(|| fs::read(path).ok())?
    }

    /// A note only saves time, so failing to keep one is no error.
    pub fn remember(&self, key: Key, bytes: &[u8]) {
        let draft = tempfile::Builder::new().prefix(&format!("{key}.")).tempfile_in(&self.root);
        if let Ok(mut draft) = draft
            && draft.write_all(bytes).is_ok()
        {
            let _ = draft.persist(self.root.join(format!("{key}.note")));
        }
    }

    fn prune_if_due(&self) {
        let marker = self.root.join("pruned");
        let last = marker.metadata().and_then(|marker| marker.modified());
        let recent = last.is_ok_and(|last| last.elapsed().is_ok_and(|age| age < PRUNE_EVERY));
        if !recent && fs::write(&marker, "\n").is_ok() {
            self.prune(LIMIT_BYTES);
        }
    }

    /// Removes the least recently used entries and notes until the rest fit in `limit` bytes.
    fn prune(&self, limit: u64) {
        let mut items = Vec::new();
        for item in fs::read_dir(&self.root).into_iter().flatten().flatten() {
            let name = item.file_name();
            let key = name.to_str().and_then(|name| Key::parse(name.split_once('.')?.0));
            let (Some(key), Ok(file)) = (key, item.metadata()) else { continue };
            let inside = fs::read_dir(item.path()).into_iter().flatten().flatten();
            let bytes: u64 = inside.filter_map(|part| Some(part.metadata().ok()?.len())).sum();
            let used = file.modified().unwrap_or(SystemTime::UNIX_EPOCH);
            items.push((used, bytes + file.len(), name, key));
        }
        items.sort_by_key(|item| item.0);
        let mut total: u64 = items.iter().map(|item| item.1).sum();
        for (used, bytes, name, key) in items {
            if total <= limit || used.elapsed().unwrap_or_default() < IN_USE {
                break;
            }
            let (link, path) = (self.root.join(key.to_string()), self.root.join(&name));
            if fs::read_link(&link).is_ok_and(|target| target == name) {
                let _ = fs::remove_file(link);
            }
            let _ = fs::remove_dir_all(&path).or_else(|_| fs::remove_file(&path));
            total -= bytes;
        }
    }
}

/// Marks `path` as used, and tells whether it exists.
fn touch(path: &Path) -> bool {
    File::open(path).map(|file| file.set_modified(SystemTime::now())).is_ok()
}

/// A temporary folder that no other user can write, since programs are run from it.
fn private_folder() -> Result<PathBuf, Error> {
    let user = rustix::process::geteuid().as_raw();
    let folder = std::env::temp_dir().join(format!("heapwright-{user}"));
    let _ = DirBuilder::new().mode(0o700).create(&folder);
    let found = folder.symlink_metadata().map_err(|cause| unwritable(&folder, cause))?;
    if found.is_dir() && found.uid() == user && found.mode() & 0o077 == 0 {
        Ok(folder)
    } else {
        Err(unwritable(&folder, io::Error::other("it is not private to this user")))
    }
}

fn unwritable(folder: &Path, cause: io::Error) -> Error {
    Error::setup(None, format!("cannot write to the cache in {}: {cause}", folder.display()))
        .help("set HEAPWRIGHT_CACHE to a folder that can be written")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pruning_takes_the_least_recently_used_and_spares_what_is_in_use() {
        let folder = tempfile::tempdir().unwrap();
        let cache = Cache::at(folder.path()).unwrap();
        let entries = [3, 4, 2, 0].map(|hours: u32| {
            let key = Key::default().with(hours.to_le_bytes());
            let draft = cache.draft(key).unwrap();
            fs::write(draft.path().join("unit.o"), vec![0; 100_000]).unwrap();
            let entry = cache.publish(key, draft).unwrap();
            File::open(&entry).unwrap().set_modified(SystemTime::now() - IN_USE * hours).unwrap();
            entry
        });
        cache.prune(250_000);
        assert_eq!(entries.each_ref().map(|e| e.is_symlink()), [false, false, true, true]);
        cache.prune(0);
        assert_eq!(entries.each_ref().map(|e| e.exists()), [false, false, false, true]);
    }
}
