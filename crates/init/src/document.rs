//! The draft as a whole: its parts in order, and commenting out those that do not check.

use heapwright_c::{Error, Function};
use heapwright_shape::{Diagnostic, Rejected};

use crate::code::Code;
use crate::evidence::Evidence;
use crate::guess::Structure;
use crate::names::{Names, is_plain, words};
use crate::predicate::Predicate;
use crate::sources::Sources;
use crate::{Draft, op, predicate, unusable};

const WIDTH: usize = 100;
const MAX_LISTED: usize = 8;

const GUIDE: &str = "\
// These are guesses from types and names, so read them before trusting a verdict.
//
// A `pred` says what a valid structure is. An `op` calls one function on every valid input: the
// lines above `call` choose the inputs, and those below must hold afterwards. A `check` in a comment
// is a guess that may not fit your code. Turn on those that do, since each makes the test stronger.
";

#[derive(Default)]
pub struct Document {
    opening: String,
    parts: Vec<Part>,
    structures: Vec<String>,
    uses_lists: bool,
}

/// An op, or the predicates of one structure.
struct Part {
    text: String,
    is_op: bool,
    /// Why it is commented out.
    obstacle: Option<String>,
}

/// A declaration with a body.
pub fn block(head: &str, lines: &[String]) -> String {
    let head = match head.split_once(" -> ") {
        Some((start, result)) if head.len() + 2 > WIDTH => format!("{start}\n    -> {result}\n"),
        _ => format!("{head} "),
    };
    let body: String = lines.iter().map(|line| format!("    {line}\n")).collect();
    format!("{head}{{\n{body}}}\n")
}

impl Part {
    fn text(&self) -> String {
        let Some(obstacle) = &self.obstacle else { return self.text.clone() };
        let lines =
            self.text.lines().map(|line| format!("// {line}").trim_end().to_string() + "\n");
        format!("// Left out: {obstacle}.\n{}", lines.collect::<String>())
    }
}

impl Document {
    pub fn new(code: &Code, sources: &Sources, structures: &[Structure]) -> Document {
        let mut document = Document::default();
        let (mut pred_names, mut op_names) = (Names::default(), Names::default());
        for structure in structures {
            let predicate = predicate::write(code, structure, &mut pred_names);
            document.add_predicate(&structure.name, &predicate);
            for function in &structure.functions {
                let short = short_name(function, structure).filter(|_| structures.len() == 1);
                let full = if is_plain(&function.name) { &function.name } else { "unnamed" };
                let name =
                    op_names.fresh(short.filter(|name| op_names.is_free(name)).unwrap_or(full));
                if let Some(op) = op::write(code, structure, &predicate, function, &name) {
                    document.add_op(op.text, op.obstacle);
                }
            }
            if structure.functions.is_empty() {
                document.parts.push(skeleton(structure, &predicate.name));
            }
        }
        document.open(sources, &undefined(code, structures));
        document
    }

    /// For ops that follow this text.
    pub fn after(text: &str) -> Document {
        Document { opening: text.into(), ..Document::default() }
    }

    /// Writes what stands above the parts, which are all there.
    pub fn open(&mut self, sources: &Sources, further: &str) {
        let Sources { name, declarations, .. } = sources;
        let lists = if self.uses_lists { "use \"<lists>\";\n" } else { "" };
        self.opening =
            format!("// A first description of {name}.\n{GUIDE}\n{declarations}{further}{lists}");
    }

    pub fn add_predicate(&mut self, structure: &str, predicate: &Predicate) {
        self.uses_lists |= predicate.uses_lists;
        self.structures.push(format!("`{structure}`, {}", predicate.kind));
        self.parts.push(Part { text: predicate.text.clone(), is_op: false, obstacle: None });
    }

    pub fn add_op(&mut self, text: String, obstacle: Option<String>) {
        self.parts.push(Part { text, is_op: true, obstacle });
    }

    pub fn add_note(&mut self, note: &str) {
        let mut lines: Vec<String> = Vec::new();
        for word in note.replace(char::is_control, " ").split(' ') {
            match lines.last_mut().filter(|line| line.len() + word.len() < WIDTH) {
                Some(line) => *line += &format!(" {word}"),
                None => lines.push(format!("// {word}")),
            }
        }
        self.parts.push(Part { text: lines.join("\n") + "\n", is_op: false, obstacle: None });
    }

    /// Comments out what `check` rejects, until it rejects nothing.
    pub fn settle(
        mut self,
        check: impl Fn(&str) -> Result<Option<Rejected>, Error>,
    ) -> Result<Draft, Error> {
        while let Some(rejected) = check(&self.text())? {
            if !self.disable_rejected(&rejected.diagnostics) {
                return Err(unusable(rejected));
            }
        }
        Ok(self.into_draft())
    }

    fn text(&self) -> String {
        self.parts.iter().fold(self.opening.clone(), |text, part| text + "\n" + &part.text())
    }

    /// Comments out the parts that these errors are in. False if that changes nothing.
    fn disable_rejected(&mut self, errors: &[Diagnostic]) -> bool {
        let (mut start, mut changed) = (self.opening.len(), false);
        for part in &mut self.parts {
            let range = start..start + 1 + part.text().len();
            start = range.end;
            let here = errors.iter().find(|error| {
                let related = error.related.iter().map(|(span, _)| *span);
                let mut spans = error.span.into_iter().chain(related);
                spans.any(|span| span.file == 0 && range.contains(&(span.start as usize)))
            });
            if let Some(error) = here.filter(|_| part.obstacle.is_none()) {
                part.obstacle = Some(error.message.replace(char::is_control, " "));
                changed = true;
            }
        }
        changed
    }

    fn into_draft(self) -> Draft {
        let ops = || self.parts.iter().filter(|part| part.is_op);
        let disabled = ops().filter(|op| op.obstacle.is_some()).count();
        Draft {
            text: self.text(),
            ops: ops().count() - disabled,
            disabled,
            structures: self.structures,
        }
    }
}

/// A function's name without the prefix that it shares with the others.
fn short_name<'a>(function: &'a Function, structure: &Structure) -> Option<&'a str> {
    let shared =
        |at: &usize| structure.functions.iter().all(|f| f.name.starts_with(&function.name[..*at]));
    let mut cuts = function.name.match_indices('_').map(|(at, _)| at + 1).filter(shared);
    let cut = if structure.functions.len() > 1 { cuts.next_back() } else { cuts.next() };
    let short = &function.name[cut?..];
    (is_plain(short) && words(short).first().is_some_and(|w| short.to_lowercase().starts_with(w)))
        .then_some(short)
}

fn skeleton(structure: &Structure, predicate: &str) -> Part {
    let valid = format!("{predicate}(s);");
    let lines = [valid.clone(), "call FUNCTION_OR_MACRO(s);".into(), valid];
    Part {
        text: block(&format!("op example(s: *{})", structure.name), &lines),
        is_op: true,
        obstacle: Some(format!(
            "no function takes a `{}`, so this is a pattern to fill in",
            structure.name
        )),
    }
}

/// A comment on the project's functions that the program will need and the sources lack.
fn undefined(code: &Code, structures: &[Structure]) -> String {
    let everywhere: Evidence = code.everywhere();
    let called: Vec<&str> = everywhere.calls().map(|(name, _)| name).collect();
    let unbuilt = structures.iter().filter(|_| code.is_interface);
    let tested: Vec<&str> = unbuilt.flat_map(|s| &s.functions).map(|f| &*f.name).collect();
    let missing = code.functions().filter(|function| function.body.is_none()).map(|f| &*f.name);
    let mut missing: Vec<&str> =
        missing.filter(|f| called.contains(f) || tested.contains(f)).collect();
    if missing.is_empty() {
        return String::new();
    }
    let more = missing.split_off(missing.len().min(MAX_LISTED)).len();
    let more = if more > 0 { format!(" and {more} more") } else { String::new() };
    format!(
        "// To run, this may need a `source` or `ldflags \"-l...\";` for what is only declared:\n\
         // {}{more}.\n",
        missing.join(", ")
    )
}
