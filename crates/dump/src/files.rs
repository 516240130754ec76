//! The heaps that files hold. A file's content tells its kind, and a folder is a series.

use std::ops::Range;
use std::path::{Path, PathBuf};

use heapwright_heap::snapshot::Document;
use heapwright_shape::Diagnostic;

use crate::hprof::is_hprof;
use crate::mapped::{Mapped, map_or_drain, unreadable};

const BOM: &[u8] = b"\xef\xbb\xbf";
/// The first bytes of the files that gzip, zstd, xz and lz4 write.
const COMPRESSED: [&[u8]; 4] = [b"\x1f\x8b", b"\x28\xb5\x2f\xfd", b"\xfd7zXZ", b"\x04\x22\x4d\x18"];

/// One heap that has not been read yet.
#[derive(Clone)]
pub struct Entry {
    pub path: PathBuf,
    /// Where it starts, if its file holds several.
    pub line: Option<usize>,
    pub(crate) content: Content,
}

#[derive(Clone)]
pub(crate) enum Content {
    Core(Mapped),
    Hprof(Mapped),
    Snapshot(Mapped, Range<usize>),
}

impl Entry {
    /// What reports call it.
    pub fn name(&self) -> String {
        let line = self.line.map(|line| format!(":{line}")).unwrap_or_default();
        format!("{}{line}", self.path.display())
    }

    /// Its JSON, if it is a snapshot.
    pub fn snapshot(&self) -> Option<&[u8]> {
        match &self.content {
            Content::Snapshot(file, bytes) => Some(&file[bytes.clone()]),
            _ => None,
        }
    }

    pub(crate) fn flaw(&self, cause: String) -> Diagnostic {
        Diagnostic::unplaced(format!("{}: {cause}", self.name()))
    }

    pub(crate) fn document(&self, text: &[u8]) -> Result<Document, Diagnostic> {
        Document::parse(text).map_err(|cause| self.flaw(cause))
    }
}

/// The heaps at these paths, in order. Those in a folder go by the numbers in their names.
pub fn list(paths: &[PathBuf]) -> Result<Vec<Entry>, Diagnostic> {
    let mut entries = Vec::new();
    for path in paths {
        if path.is_dir() {
            entries.extend(in_folder(path)?);
        } else {
            entries.extend(in_file(path)?);
        }
    }
    Ok(entries)
}

fn in_folder(folder: &Path) -> Result<Vec<Entry>, Diagnostic> {
    let listing = std::fs::read_dir(folder).map_err(|cause| unreadable(folder, cause))?;
    let mut paths: Vec<PathBuf> = listing.flatten().map(|file| file.path()).collect();
    paths.retain(|path| path.is_file());
    paths.sort_by_cached_key(|path| (path.as_os_str().len(), path.clone()));
    let entries = paths.iter().map(|path| in_file(path)).collect::<Result<Vec<_>, _>>()?.concat();
    if entries.is_empty() {
        Err(unreadable(folder, "the folder holds no heap"))
    } else {
        Ok(entries)
    }
}

fn in_file(path: &Path) -> Result<Vec<Entry>, Diagnostic> {
    let file = map_or_drain(path)?;
    let entry = |line, content| Entry { path: path.into(), line, content };
    let start = if file.starts_with(BOM) { BOM.len() } else { 0 };
    match file[start..].trim_ascii_start().first() {
        _ if file.starts_with(b"\x7fELF") => Ok(vec![entry(None, Content::Core(file))]),
        _ if is_hprof(&file) => Ok(vec![entry(None, Content::Hprof(file))]),
        Some(b'{') => {
            let values = values(&file, start);
            let snapshot = |(line, bytes): &(usize, Range<usize>)| {
                let line = (values.len() > 1).then_some(*line);
                entry(line, Content::Snapshot(file.clone(), bytes.clone()))
            };
            Ok(values.iter().map(snapshot).collect())
        }
        None => Err(unreadable(path, "it is empty")),
        _ if COMPRESSED.iter().any(|magic| file.starts_with(magic)) => {
            Err(unreadable(path, "it is compressed").help("unpack it first"))
        }
        _ => Err(unreadable(path, "it is not an ELF core, an HPROF dump or a JSON snapshot in UTF-8")
            .help("`heapwright capture` takes a core or a dump, and `heapwright generate` writes snapshots")),
    }
}

/// The first line and the bytes of each outermost JSON object. What is malformed stays with the
/// last, for the parser to explain.
fn values(text: &[u8], start: usize) -> Vec<(usize, Range<usize>)> {
    let mut found: Vec<(usize, Range<usize>)> = Vec::new();
    let (mut line, mut depth, mut quoted, mut escaped) = (1, 0usize, false, false);
    for (at, &byte) in text.iter().enumerate().skip(start) {
        match byte {
            b'\n' => line += 1,
            _ if escaped => escaped = false,
            b'\\' if quoted => escaped = true,
            b'"' => quoted = !quoted,
            b'{' if !quoted => {
                if depth == 0 {
                    found.last_mut().into_iter().for_each(|last| last.1.end = at);
                    found.push((line, at..text.len()));
                }
                depth += 1;
            }
            b'}' if !quoted => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    found
}
