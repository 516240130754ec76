//! Files that are mapped and not loaded, so that only the pages in use are read.

use std::fs::File;
use std::path::Path;
use std::sync::Arc;

use heapwright_shape::Diagnostic;
use memmap2::{Mmap, MmapMut};

/// The largest input that is taken from a pipe.
const MAX_PIPED_BYTES: u64 = 1 << 32;

pub type Mapped = Arc<Mmap>;

pub fn unreadable(path: &Path, cause: impl std::fmt::Display) -> Diagnostic {
    Diagnostic::unplaced(format!("cannot read {}: {cause}", path.display()))
}

/// Maps a regular file.
#[allow(
    unsafe_code,
    reason = "a map is unsound only if the file changes meanwhile; cores and programs are written \
              once, and a core can be larger than memory"
)]
pub fn map(path: &Path) -> Result<Mapped, Diagnostic> {
    if !path.metadata().map_err(|cause| unreadable(path, cause))?.is_file() {
        return Err(unreadable(path, "it is not a regular file"));
    }
    let mapped = File::open(path).and_then(|file| unsafe { Mmap::map(&file) });
    mapped.map(Arc::new).map_err(|cause| unreadable(path, cause))
}

/// As [`map`], but a pipe is read to its end.
pub fn map_or_drain(path: &Path) -> Result<Mapped, Diagnostic> {
    use std::io::Read;
    use std::os::unix::fs::FileTypeExt;
    if !path.metadata().is_ok_and(|file| file.file_type().is_fifo()) {
        return map(path);
    }
    let drain = || {
        let mut bytes = Vec::new();
        if File::open(path)?.take(MAX_PIPED_BYTES).read_to_end(&mut bytes)? as u64
            == MAX_PIPED_BYTES
        {
            return Err(std::io::Error::other("more than 4 GiB came through a pipe"));
        }
        let mut copy = MmapMut::map_anon(bytes.len())?;
        copy.copy_from_slice(&bytes);
        copy.make_read_only()
    };
    drain().map(Arc::new).map_err(|cause| unreadable(path, cause))
}
