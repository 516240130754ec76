//! Reads a script line by line, as USE's shell does.

use std::collections::BTreeSet;
use std::path::Path;

use heapwright_heap::Budget;
use heapwright_shape::{Diagnostic, SourceFile, Sources, Span};

use super::run::{Error, Shell, refuse};
use crate::diagram::Diagram;
use crate::load::read_text;
use crate::model::Model;

const MAX_BYTES: u64 = 1 << 30;
/// How deep scripts may open each other.
const MAX_NESTING: usize = 32;
const MAX_FILES: usize = 10_000;

/// Commands that change no diagram.
const PASSIVE: [&str; 10] = [
    "check",
    "c",
    "info",
    "help",
    "h",
    "step",
    "constraints",
    "debug",
    "coverage",
    "statemachines",
];

/// The diagrams in a file: the last, and each that a `reset` ends.
#[derive(Default)]
pub struct Script {
    pub diagrams: Vec<Diagram>,
    pub notes: Vec<String>,
}

/// Reads a script, or snapshots. What it reads is added to `sources`, which start as the model's.
pub fn read(
    model: &Model,
    path: &Path,
    sources: &mut Sources,
    budget: &Budget,
) -> Result<Script, Error> {
    let text = read_text(path, MAX_BYTES).map_err(|why| Box::new(Diagnostic::unplaced(why)))?;
    if text.trim_start().starts_with('{') {
        return crate::snapshot::read(model, path, &text, budget)
            .map(|diagrams| Script { diagrams, notes: Vec::new() });
    }
    let shell = Shell::new(model, budget);
    let mut reader = Reader {
        model,
        budget,
        shell,
        sources,
        script: Script::default(),
        skipped: BTreeSet::new(),
    };
    reader.file(path, text, 0)?;
    let Reader { shell, mut script, mut skipped, .. } = reader;
    skipped.extend(shell.ignored.iter().map(|name| format!("insert into the derived {name}")));
    if shell.diagram.size() > 0 || script.diagrams.is_empty() {
        script.diagrams.push(shell.diagram);
    }
    if !skipped.is_empty() {
        let skipped = Vec::from_iter(skipped).join("`, `");
        script
            .notes
            .push(format!("skipped in {}, as they change no object: `{skipped}`", path.display()));
    }
    Ok(script)
}

struct Reader<'a, 's> {
    model: &'a Model,
    budget: &'a Budget,
    shell: Shell<'a>,
    sources: &'s mut Sources,
    script: Script,
    skipped: BTreeSet<String>,
}

impl Reader<'_, '_> {
    /// False after `quit`.
    fn file(&mut self, path: &Path, text: String, nesting: usize) -> Result<bool, Error> {
        let file = self.sources.files.len();
        self.sources.files.push(SourceFile { path: path.into(), text: String::new() });
        let outcome = self.lines(path, &text, file as u32, nesting);
        self.sources.files[file].text = text;
        outcome
    }

    fn lines(&mut self, path: &Path, text: &str, file: u32, nesting: usize) -> Result<bool, Error> {
        let mut at = 0;
        while at < text.len() {
            let rest = text[at..].trim_start();
            let (mut start, line) =
                (text.len() - rest.len(), rest.lines().next().unwrap_or_default());
            let mut end = start + line.len();
            at = end;
            // A line of `\` opens a command, and one of `.` closes it.
            if line.trim_end() == "\\" {
                let body = text[end..].split_inclusive('\n').take_while(|line| line.trim() != ".");
                (start, end) = (end, end + body.map(str::len).sum::<usize>());
                start = end - text[start..end].trim_start().len();
                at = text[end..].find('\n').map_or(text.len(), |length| end + length);
            } else if let Some(length) = line.strip_prefix("/*").and_then(|_| rest.find("*/")) {
                at = start + length + 2;
                continue;
            }
            let span = Span { file, start: start as u32, end: end as u32 };
            if !self.command(path, text, span, nesting)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn command(
        &mut self,
        path: &Path,
        text: &str,
        span: Span,
        nesting: usize,
    ) -> Result<bool, Error> {
        let line = text[span.start as usize..span.end as usize].trim_end();
        if line.starts_with('!') {
            let marks = line.bytes().take_while(|&byte| byte == b'!').count() as u32;
            return self
                .shell
                .execute(text, Span { start: span.start + marks, ..span })
                .map(|()| true);
        }
        let (word, rest) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
        match word {
            _ if line.is_empty() || line.starts_with("--") || line.starts_with("//") => {}
            _ if line.starts_with(['?', ':']) => _ = self.skipped.insert(line[..1].into()),
            _ if PASSIVE.contains(&word) => _ = self.skipped.insert(word.into()),
            "q" | "quit" | "exit" => return Ok(false),
            "reset" => {
                let Shell { diagram, .. } =
                    std::mem::replace(&mut self.shell, Shell::new(self.model, self.budget));
                self.script.diagrams.extend((diagram.size() > 0).then_some(diagram));
            }
            "open" | "read" | "readq" => {
                let name = rest.trim().trim_start_matches("-q ").trim().trim_matches(['"', '\'']);
                let path = path.parent().unwrap_or(Path::new("")).join(name.replace('\\', "/"));
                if name.ends_with(".use") {
                    self.skipped.insert(line.into());
                } else if nesting == MAX_NESTING || self.sources.files.len() > MAX_FILES {
                    return refuse(
                        span,
                        format!(
                            "scripts may open each other {MAX_NESTING} deep, and {MAX_FILES} times"
                        ),
                    );
                } else {
                    let text = read_text(&path, MAX_BYTES).or_else(|why| refuse(span, why))?;
                    return self.file(&path, text, nesting + 1);
                }
            }
            "gen" | "undo" | "redo" => {
                return refuse(span, format!("the command `{word}` is not modelled"));
            }
            _ => {
                return refuse(
                    span,
                    "expected a command; a statement starts with `!`, as in `!create a : Person`",
                );
            }
        }
        Ok(true)
    }
}
