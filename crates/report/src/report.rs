//! The outcome of a command.

use std::path::Path;

use heapwright_shape::{Diagnostic, Sources};
use num_bigint::BigUint;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::stored::Word;

use crate::coverage::Coverage;
use crate::files::write_file;
use crate::finding::{Finding, Place};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Holds,
    Violated,
    Inconclusive,
}

impl Verdict {
    pub fn name(self) -> &'static str {
        match self {
            Verdict::Holds => "holds",
            Verdict::Violated => "violated",
            Verdict::Inconclusive => "inconclusive",
        }
    }

    pub fn exit_code(self) -> u8 {
        match self {
            Verdict::Holds => 0,
            Verdict::Violated => 1,
            Verdict::Inconclusive => 3,
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Format {
    #[default]
    Text,
    Json,
    Junit,
    Sarif,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Report {
    #[serde(deserialize_with = "crate::stored::word")]
    pub command: Word,
    /// What is counted, in the singular: `case`, `instance`.
    #[serde(deserialize_with = "crate::stored::word")]
    pub unit: Word,
    pub runs: Vec<Run>,
    pub findings: Vec<Finding>,
    pub doubts: Vec<Doubt>,
    pub warnings: Vec<Warning>,
    pub notes: Vec<String>,
    pub coverage: Vec<Coverage>,
    /// Text that stands in place of the table of runs.
    pub summary: Option<String>,
    /// What the verdict is about, as it reads after the count: `up to size 7`.
    pub scope: String,
    /// The command's own JSON keys.
    pub extra: Map<String, Value>,
    pub sharing: crate::Sharing,
}

/// The work done on one op or predicate.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Run {
    pub subject: String,
    pub name: String,
    pub sizes: Vec<Tally>,
    /// How its inputs were found.
    pub method: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tally {
    pub size: u32,
    #[serde(with = "crate::stored::count")]
    pub count: BigUint,
    /// Nothing of this size was left out.
    pub complete: bool,
}

/// Why the verdict cannot be `holds`, although nothing was found.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Doubt {
    pub reason: Reason,
    pub subject: String,
    pub op: Option<String>,
    pub message: String,
    pub place: Option<Place>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Reason {
    Timeout,
    Interrupted,
    NoCase,
    NotReplayed,
    NotModelled,
    Memory,
    MissingMemory,
    Solver,
}

pub(crate) fn add_new<T: PartialEq>(all: &mut Vec<T>, more: impl IntoIterator<Item = T>) {
    for item in more {
        if !all.contains(&item) {
            all.push(item);
        }
    }
}

impl Reason {
    /// Whether it lay with this one process, so that another try may come further.
    pub fn is_passing(self) -> bool {
        matches!(self, Reason::Timeout | Reason::Interrupted | Reason::Memory | Reason::Solver)
    }

    pub fn name(self) -> &'static str {
        match self {
            Reason::Timeout => "timeout",
            Reason::Interrupted => "interrupted",
            Reason::NoCase => "no_case",
            Reason::NotReplayed => "not_replayed",
            Reason::NotModelled => "not_modelled",
            Reason::Memory => "memory",
            Reason::MissingMemory => "missing_memory",
            Reason::Solver => "solver",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Warning {
    pub message: String,
    pub help: Option<String>,
    pub place: Option<Place>,
}

impl Warning {
    pub fn of(diagnostic: Diagnostic, sources: &Sources) -> Warning {
        let place = diagnostic.span.map(|span| Place::of(sources, span));
        Warning { message: diagnostic.message, help: diagnostic.help, place }
    }
}

impl Run {
    pub fn count(&self) -> BigUint {
        self.sizes.iter().map(|tally| &tally.count).sum()
    }

    /// The largest size up to which nothing was left out.
    pub fn completed(&self) -> Option<u32> {
        self.sizes.iter().take_while(|tally| tally.complete).last().map(|tally| tally.size)
    }

    /// How far it had come when it was stopped.
    pub fn so_far(&self) -> String {
        self.completed().map_or("before any size was complete".into(), |size| {
            format!("after size {size} was complete")
        })
    }

    pub(crate) fn is(&self, subject: &str, op: Option<&str>) -> bool {
        self.subject == subject && op == Some(&self.name)
    }
}

impl Report {
    pub fn new(command: &'static str, unit: &'static str) -> Report {
        Report { command, unit, ..Report::default() }
    }

    /// Computed, so that nothing can say `holds` beside a finding or a doubt.
    pub fn verdict(&self) -> Verdict {
        match (self.findings.is_empty(), self.doubts.is_empty()) {
            (false, _) => Verdict::Violated,
            (true, false) => Verdict::Inconclusive,
            (true, true) => Verdict::Holds,
        }
    }

    pub fn count(&self) -> BigUint {
        self.runs.iter().map(Run::count).sum()
    }

    /// The largest size up to which every op was run that can grow and has no finding, or else every op.
    pub fn completed_size(&self) -> Option<u32> {
        let is_fixed =
            |run: &Run| self.sharing.fixed.iter().any(|(subject, op)| run.is(subject, Some(op)));
        let growing =
            self.runs.iter().filter(|run| !is_fixed(run) && self.findings_of(run).next().is_none());
        growing
            .map(Run::completed)
            .min()
            .unwrap_or_else(|| self.runs.iter().map(Run::completed).min().flatten())
    }

    /// Adds a subject's coverage and saves it in `out`, or else adds the note on why there is none.
    pub fn cover(&mut self, subject: &str, measured: Result<Coverage, String>, out: &Path) {
        let mut coverage = match measured {
            Ok(coverage) if coverage.files.iter().any(|file| file.line_totals().0 > 0) => coverage,
            Ok(_) if self.verdict() == Verdict::Holds && self.count() > BigUint::ZERO => {
                let note =
                    "there is no coverage: what ran is in a library, or in macros without a branch";
                return self.notes.push(note.into());
            }
            Ok(_) => return,
            Err(note) => return self.notes.push(note),
        };
        let path = out.join("coverage.info");
        match write_file(&path, coverage.to_lcov().as_bytes()) {
            Ok(()) => coverage.lcov = Some(path),
            Err(error) => self.notes.push(error.to_string()),
        }
        self.coverage.push(Coverage { subject: subject.into(), ..coverage });
    }

    /// Takes in the report of another subject. A key on which they differ is dropped.
    pub fn absorb(&mut self, other: Report) {
        self.sharing.absorb(other.sharing);
        self.runs.extend(other.runs);
        self.findings.extend(other.findings);
        self.doubts.extend(other.doubts);
        self.warnings.extend(other.warnings);
        self.coverage.extend(other.coverage);
        add_new(&mut self.notes, other.notes);
        self.extra.retain(|key, value| other.extra.get(key) == Some(value));
        if self.scope != other.scope {
            self.scope = "within the sizes above".into();
        }
    }

    /// Ends in a newline. `color` adds ANSI escapes to text.
    pub fn render(&self, format: Format, color: bool) -> String {
        match format {
            Format::Text => crate::text::write(self, color),
            Format::Json => format!("{:#}\n", crate::json::value(self)),
            Format::Junit => crate::junit::write(self),
            Format::Sarif => format!("{:#}\n", crate::sarif::value(self)),
        }
    }

    pub(crate) fn findings_of<'a>(&'a self, run: &'a Run) -> impl Iterator<Item = &'a Finding> {
        let name = Some(&*run.name);
        self.findings
            .iter()
            .filter(move |found| run.is(&found.subject, found.op.as_deref().or(name)))
    }

    /// With those that concern the whole subject.
    pub(crate) fn doubts_of<'a>(&'a self, run: &'a Run) -> impl Iterator<Item = &'a Doubt> {
        self.doubts
            .iter()
            .filter(|doubt| run.is(&doubt.subject, doubt.op.as_deref().or(Some(&run.name))))
    }

    pub(crate) fn verdict_of(&self, run: &Run) -> Verdict {
        match (self.findings_of(run).next(), self.doubts_of(run).next()) {
            (Some(_), _) => Verdict::Violated,
            (None, Some(_)) => Verdict::Inconclusive,
            (None, None) => Verdict::Holds,
        }
    }
}
