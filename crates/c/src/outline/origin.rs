//! Which file each line of preprocessed text came from, and whether that file is the user's.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use crate::preprocess::unescape;
use crate::unit::Include;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Origin {
    /// A source that was named, or the header that has its name.
    Source,
    /// Another of the project's headers.
    Header,
}

/// A line of one of the user's files.
pub struct Line<'a> {
    pub text: &'a str,
    pub origin: Origin,
    pub in_c_file: bool,
}

/// Leaves out line markers and the text of system headers.
pub fn own_lines<'a>(text: &'a str, sources: &[&Include]) -> Vec<Line<'a>> {
    // Only a file's first marker tells its kind: gcc also flags the expansion of a system macro.
    let mut files: HashMap<&str, Option<Origin>> = HashMap::new();
    let (mut lines, mut origin, mut in_c_file) = (Vec::new(), None, false);
    for text in text.lines() {
        let marker = text.strip_prefix("# ").and_then(|rest| rest.split_once('"'));
        match marker.and_then(|(_, rest)| rest.rsplit_once('"')) {
            Some((name, flags)) => {
                in_c_file = name.ends_with(".c");
                // A name that `#line` gives continues the file that holds it.
                let renamed = !flags.starts_with(" 1") && origin.is_some();
                origin = *files.entry(name).or_insert_with(|| match renamed {
                    true => origin,
                    false => classify(&unescape(name), flags.contains('3'), sources),
                });
            }
            None => lines.extend(origin.map(|origin| Line { text, origin, in_c_file })),
        }
    }
    lines
}

fn classify(file: &Path, system: bool, sources: &[&Include]) -> Option<Origin> {
    if !file.is_absolute() {
        return None;
    }
    let is_source = |source: &&Include| match source {
        Include::File(path) => path.file_stem() == file.file_stem() && !system || path == file,
        Include::System(name) => file.ends_with(name),
    };
    // `<name.h>` often only gathers the headers in a folder `name`.
    let is_part = |source: &&Include| {
        let folder = PathBuf::from(source.name()).with_extension("");
        file.parent().is_some_and(|home| home.ends_with(folder))
    };
    if sources.iter().any(is_source) {
        Some(Origin::Source)
    } else {
        (!system || sources.iter().any(is_part)).then_some(Origin::Header)
    }
}
