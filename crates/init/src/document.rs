//! The draft as a whole: its parts in order, and commenting out those that do not check.

use heapwright_c::Function;
use heapwright_shape::Diagnostic;

use crate::code::Code;
use crate::evidence::Evidence;
use crate::guess::Structure;
use crate::names::{Names, is_plain, words};
use crate::sources::Sources;
use crate::{Draft, op, predicate};

const WIDTH: usize = 100;
const MAX_LISTED: usize = 8;

const GUIDE: &str = "\
// These are guesses from types and names, so read them before trusting a verdict.
//
// A `pred` says what a valid structure is. An `op` calls one function on every valid input: the
// lines above `call` choose the inputs, and those below must hold afterwards. A `check` in a comment
// is a guess that may not fit your code. Turn on those that do, since each makes the test stronger.
";

pub struct Document {
    opening: String,
    parts: Vec<Part>,
    structures: Vec<String>,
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
        let (mut parts, mut kinds, mut uses_lists) = (Vec::new(), Vec::new(), false);
        let (mut pred_names, mut op_names) = (Names::default(), Names::default());
        for structure in structures {
            let predicate = predicate::write(code, structure, &mut pred_names);
            uses_lists |= predicate.uses_lists;
            kinds.push(format!("`{}`, {}", structure.name, predicate.kind));
            parts.push(Part { text: predicate.text.clone(), is_op: false, obstacle: None });
            for function in &structure.functions {
                let short = short_name(function, structure).filter(|_| structures.len() == 1);
                let full = if is_plain(&function.name) { &function.name } else { "unnamed" };
                let name =
                    op_names.fresh(short.filter(|name| op_names.is_free(name)).unwrap_or(full));
                let op = op::write(code, structure, &predicate, function, &name);
                parts.extend(op.map(|op| Part {
                    text: op.text,
                    is_op: true,
                    obstacle: op.obstacle,
                }));
            }
            if structure.functions.is_empty() {
                parts.push(skeleton(structure, &predicate.name));
            }
        }
        let mut opening = format!("// A first description of {}.\n{GUIDE}\n", sources.name);
        opening += &sources.declarations;
        opening += &undefined(code, structures);
        if uses_lists {
            opening += "use \"<lists>\";\n";
        }
        Document { opening, parts, structures: kinds }
    }

    pub fn text(&self) -> String {
        self.parts.iter().fold(self.opening.clone(), |text, part| text + "\n" + &part.text())
    }

    /// Comments out the parts that these errors are in. False if that changes nothing.
    pub fn disable_rejected(&mut self, errors: &[Diagnostic]) -> bool {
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

    pub fn into_draft(self) -> Draft {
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
