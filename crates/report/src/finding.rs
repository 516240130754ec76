//! A fault, with everything that tells its story.

use std::fmt;
use std::path::{Path, PathBuf};

use heapwright_shape::{Sources, Span};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::stored::Word;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Finding {
    pub subject: String,
    #[serde(deserialize_with = "crate::stored::word")]
    pub kind: Word,
    pub op: Option<String>,
    pub check: Option<String>,
    /// That of its input.
    pub size: Option<u64>,
    /// One sentence, without a full stop.
    pub message: String,
    /// The statement of the shape file that failed, or the call.
    pub place: Option<Place>,
    /// The call with its arguments' values, and what it returned.
    pub call: Option<String>,
    pub arguments: Vec<(String, String)>,
    /// What `choose` and `--fail-alloc` decided.
    pub decisions: Vec<String>,
    /// The input, an object to a line.
    pub input: Vec<String>,
    /// From a root to the offending object.
    pub path: Option<String>,
    pub values: Vec<(String, String)>,
    /// Further lines of the story, each under a label.
    #[serde(deserialize_with = "crate::stored::details")]
    pub details: Vec<(Word, String)>,
    pub stacks: Vec<Stack>,
    /// What the code wrote to its standard error.
    pub output: String,
    pub reproducer: Option<PathBuf>,
    pub picture: Option<PathBuf>,
    /// The command's own JSON keys.
    pub extra: Map<String, Value>,
}

impl Finding {
    /// The innermost frame that has a line.
    pub fn code(&self) -> Option<&Frame> {
        self.stacks.first()?.frames.iter().find(|frame| frame.line.is_some())
    }

    /// The story as plain text.
    pub fn story(&self) -> String {
        crate::text::finding(self, false)
    }
}

/// A line of a shape file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Place {
    pub file: PathBuf,
    pub line: usize,
    pub column: usize,
    /// The line itself, trimmed.
    pub text: String,
}

impl Place {
    pub fn of(sources: &Sources, span: Span) -> Place {
        let location = sources.locate(span);
        let line = sources.files[span.file as usize].text.lines().nth(location.line - 1);
        let text = line.unwrap_or_default().trim().into();
        Place { file: location.path, line: location.line, column: location.column, text }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file.display(), self.line)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stack {
    /// What happened there: `stack`, `freed`, `allocated`.
    #[serde(deserialize_with = "crate::stored::word")]
    pub label: Word,
    /// Innermost first.
    pub frames: Vec<Frame>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Frame {
    pub function: Option<String>,
    /// A source file, or a library that has no line numbers.
    pub file: Option<PathBuf>,
    pub line: Option<u32>,
}

impl fmt::Display for Frame {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.function.as_deref().unwrap_or("?"))?;
        match (self.file.as_deref().map(Path::display), self.line) {
            (Some(file), Some(line)) => write!(f, " at {file}:{line}"),
            (Some(file), None) => write!(f, " in {file}"),
            (None, _) => Ok(()),
        }
    }
}
