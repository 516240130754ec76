//! The comments of an export, and the filling of its lines.

use heapwright_shape::{Span, Spec};

use crate::{MARK, Omission};

pub const WIDTH: usize = 100;

/// Text on one line, which can neither end a comment nor continue it.
pub fn inert(text: &str) -> String {
    let words = text.split(|c: char| c.is_whitespace() || c.is_control());
    let line = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ");
    line.replace("*/", "* /").replace("/*", "/ *").trim_end_matches(['\\', ' ']).into()
}

/// Pieces joined by spaces, in lines that fit after `indent` columns.
pub fn fill<'a>(pieces: impl IntoIterator<Item = &'a str>, indent: usize) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for piece in pieces {
        match lines.last_mut() {
            Some(line) if indent + line.len() + piece.len() < WIDTH => {
                *line += &format!(" {piece}")
            }
            _ => lines.push(piece.into()),
        }
    }
    lines
}

/// Each text as a paragraph, with `lead` before each line.
pub fn comment(lead: &str, texts: &[String]) -> String {
    let lines = texts.iter().flat_map(|text| fill(inert(text).split(' '), lead.len() + 1));
    lines.map(|line| format!("{lead} {}\n", inert(&line))).collect()
}

pub fn place(spec: &Spec, span: Span) -> String {
    let location = spec.sources.locate(span);
    let file = location.path.file_name().unwrap_or_default();
    format!("{}:{}", file.to_string_lossy(), location.line)
}

pub fn omitted(spec: &Spec, Omission { part, cause }: &Omission) -> String {
    format!("LEFT OUT: {part}: {} ({})", cause.what, place(spec, cause.span))
}

pub fn heading(spec: &Spec, omissions: &[Omission]) -> Vec<String> {
    let file = spec.sources.files[0].path.file_name().unwrap_or_default();
    let mut lines = vec![format!("{MARK} from {}.", file.to_string_lossy())];
    lines.extend(omissions.iter().map(|omission| omitted(spec, omission)));
    lines
}

/// The `//` comment directly above a declaration.
pub fn above(spec: &Spec, span: Span) -> Option<String> {
    let before = &spec.sources.files[span.file as usize].text[..span.start as usize];
    let earlier = before[..before.rfind('\n')?].lines().rev();
    let mut lines = Vec::from_iter(earlier.map_while(|line| line.trim().strip_prefix("//")));
    lines.reverse();
    (!lines.is_empty()).then(|| lines.join(" "))
}
