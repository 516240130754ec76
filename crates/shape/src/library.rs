//! The ready-made shapes that `use "<name>";` loads.

use crate::source::{Sources, Span};

/// Each file's path, as `use` and diagnostics spell it, and its text.
pub const FILES: &[(&str, &str)] = &[
    ("<bsd>", include_str!("../library/bsd.shape")),
    ("<hash>", include_str!("../library/hash.shape")),
    ("<heaps>", include_str!("../library/heaps.shape")),
    ("<lists>", include_str!("../library/lists.shape")),
    ("<trees>", include_str!("../library/trees.shape")),
];

impl Sources {
    /// Whether this lies in a file that ships with heapwright, and not in one of the user's.
    pub fn is_built_in(&self, span: Span) -> bool {
        let file = self.files.get(span.file as usize);
        file.is_some_and(|file| FILES.iter().any(|&(path, _)| file.path.as_os_str() == path))
    }
}

/// The built-in file that has a predicate of this name.
pub fn file_that_declares(name: &str) -> Option<&'static str> {
    let start = format!("\npred {name}[");
    FILES.iter().find(|(_, text)| text.contains(&start)).map(|&(path, _)| path)
}
