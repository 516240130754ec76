//! The last touches that make generated C fit to be reviewed.

use crate::text::{Lines, code_in};

const WIDTH: usize = 100;

/// Where a line may break, best first. Each stays at the end of its line.
const BREAKS: [&str; 9] = [", ", "; ", " || ", " && ", " ? ", " : ", " == ", " != ", " + "];

pub fn section(title: &str) -> String {
    let mut out = Lines::default();
    let rule = "-".repeat(WIDTH - 3);
    out.line("");
    out.comment(&format!("{rule}\n{title}\n{rule}"));
    out.text
}

/// Without the marks that keep sanitizers out of a test's checker, and without runs of blank lines.
pub fn plain(text: &str) -> String {
    let mut out = String::new();
    for line in text.lines() {
        match line.strip_prefix("HW_INLINE ") {
            Some(rest) => out.extend(["static inline ", rest, "\n"]),
            None if line.is_empty() && out.ends_with("\n\n") => {}
            None => out.extend([line.strip_prefix("HW_PLAIN ").unwrap_or(line), "\n"]),
        }
    }
    out
}

/// With long lines broken.
pub fn wrapped(text: &str) -> String {
    let mut out = String::new();
    for line in text.lines() {
        let code = line.trim_start();
        let opens_block = code.ends_with('{') || code.starts_with("if (");
        let indent = " ".repeat(line.len() - code.len() + if opens_block { 8 } else { 4 });
        let mut rest = line.to_owned();
        while let Some(at) =
            best_break(&rest).filter(|_| !code.starts_with('#') && !code.ends_with('\\'))
        {
            out.extend([rest[..at].trim_end(), "\n"]);
            rest = format!("{indent}{}", &rest[at..]);
        }
        out.extend([&rest, "\n"]);
    }
    out
}

/// The last break that fits, among those that are least deeply nested.
fn best_break(line: &str) -> Option<usize> {
    if line.len() <= WIDTH {
        return None;
    }
    let (mut depth, mut breaks) = (0, Vec::new());
    let earliest = line.len() - line.trim_start().len() + 24;
    for (at, byte) in code_in(line) {
        depth += i32::from(b"({[".contains(&byte)) - i32::from(b")}]".contains(&byte));
        let found =
            BREAKS.iter().position(|mark| line.as_bytes()[at..].starts_with(mark.as_bytes()));
        if let Some(rank) = found.filter(|_| at >= earliest) {
            let end = at + BREAKS[rank].len();
            breaks.push((end.max(WIDTH + 1), depth, rank, std::cmp::Reverse(end)));
        }
    }
    breaks.into_iter().min().map(|(.., end)| end.0)
}
