//! C and shell text in which the user's words stay words.

use std::collections::HashSet;
use std::fmt::Write;

/// Indented lines of C.
#[derive(Default)]
pub struct Lines {
    pub text: String,
    pub depth: usize,
}

impl Lines {
    pub fn at_depth(depth: usize) -> Lines {
        Lines { text: String::new(), depth }
    }

    pub fn line(&mut self, line: impl AsRef<str>) {
        let line = line.as_ref();
        let indent = if line.is_empty() { 0 } else { self.depth * 4 };
        let _ = writeln!(self.text, "{:indent$}{line}", "");
    }

    pub fn open(&mut self, head: impl AsRef<str>) {
        self.line(format!("{} {{", head.as_ref()).trim_start());
        self.depth += 1;
    }

    pub fn otherwise(&mut self) {
        self.depth -= 1;
        self.open("} else");
    }

    pub fn close(&mut self) {
        self.close_with("");
    }

    pub fn close_with(&mut self, rest: &str) {
        self.depth -= 1;
        self.line(format!("}}{rest}"));
    }

    pub fn comment(&mut self, text: &str) {
        for line in text.lines() {
            let line: String = line.chars().map(|c| if c.is_control() { ' ' } else { c }).collect();
            // A backslash at the end, or its trigraph, would carry the comment on to the next line.
            let line = line.trim_end_matches(['\\', ' ']).replace("??/", "?? /");
            self.line(format!("// {line}").trim_end());
        }
    }
}

/// A C string literal, with runs of white space made single.
pub fn literal(text: &str) -> String {
    let mut out = String::from('"');
    for byte in text.split_whitespace().collect::<Vec<_>>().join(" ").bytes() {
        let _ = match byte {
            b'"' | b'\\' | b'?' => write!(out, "\\{}", byte as char),
            b' '..=b'~' => write!(out, "{}", byte as char),
            _ => write!(out, "\\{byte:03o}"),
        };
    }
    out + "\""
}

/// `ty name`, with the star against the name.
pub fn declare(ty: &str, name: &str) -> String {
    if ty.ends_with('*') { format!("{ty}{name}") } else { format!("{ty} {name}") }
}

/// An expression without the parentheses that enclose the whole of it.
pub fn bare(expr: &str) -> &str {
    let mut depth = 0;
    let closes_early = expr.bytes().take(expr.len().saturating_sub(1)).any(|byte| {
        depth += i32::from(byte == b'(') - i32::from(byte == b')');
        depth == 0
    });
    if closes_early || expr.contains('"') || !expr.starts_with('(') {
        expr
    } else {
        &expr[1..expr.len() - 1]
    }
}

/// `function(args…)`.
pub fn call<S: AsRef<str>>(function: &str, args: impl IntoIterator<Item = S>) -> String {
    let args: Vec<String> = args.into_iter().map(|arg| bare(arg.as_ref()).to_owned()).collect();
    format!("{function}({})", args.join(", "))
}

/// Each byte of a line of C that is outside its strings and its comment, with its offset.
pub fn code_in(line: &str) -> impl Iterator<Item = (usize, u8)> {
    let (mut quoted, mut escaped) = (false, false);
    let code = line.bytes().enumerate().filter(move |&(_, byte)| {
        let inside = quoted;
        quoted ^= byte == b'"' && !escaped;
        escaped = inside && !escaped && byte == b'\\';
        !inside
    });
    code.take_while(|&(at, _)| !line.as_bytes()[at..].starts_with(b"//"))
}

/// The identifiers in some C, other than members and tags.
pub fn variables_in(code: &str) -> HashSet<&str> {
    let is_letter = |c: char| c.is_ascii_alphanumeric() || c == '_';
    let mut found = HashSet::new();
    for line in code.lines() {
        for (at, _) in code_in(line).filter(|&(_, byte)| is_letter(byte.into())) {
            let (before, rest) = line.split_at(at);
            let is_tag = ["struct ", "union ", "->", "."].iter().any(|mark| before.ends_with(mark));
            if !is_tag && !before.ends_with(is_letter) {
                found.extend(rest.split(|c| !is_letter(c)).next());
            }
        }
    }
    found
}

/// `name` with everything that C does not allow in an identifier replaced.
pub fn identifier(name: &str) -> String {
    name.chars().map(|c| if c.is_ascii_alphanumeric() { c } else { '_' }).collect()
}

pub fn integer(value: i128) -> String {
    match value {
        heapwright_heap::INF => "HW_INF".into(),
        _ if value < 0 => format!("(-{})", integer(-value)),
        _ if i64::try_from(value).is_ok() => value.to_string(),
        _ => format!("((hw_int){} << 64 | {}u)", value >> 64, value as u64),
    }
}

/// One word for a POSIX shell, on one line.
pub fn shell_word(word: &str) -> String {
    let plain = |c: char| c.is_ascii_alphanumeric() || "-_./=,+:@%".contains(c);
    if !word.is_empty() && word.chars().all(plain) {
        return word.into();
    }
    format!("'{}'", word.replace('\'', r"'\''").replace(['\n', '\r'], " "))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hostile_text_stays_text() {
        assert_eq!(literal("a\"b\\ ??/\n é"), r#""a\"b\\ \?\?/ \303\251""#);
        assert_eq!(shell_word("it's $HOME"), r"'it'\''s $HOME'");
        let mut lines = Lines::default();
        lines.comment("one \\\ntwo\rthree ??/");
        assert_eq!(lines.text, "// one\n// two three ?? /\n");
    }

    #[test]
    fn only_enclosing_parentheses_go() {
        assert_eq!(bare("(a + (b))"), "a + (b)");
        assert_eq!(bare("(a) + (b)"), "(a) + (b)");
        assert_eq!(bare("(int)(b)"), "(int)(b)");
    }
}
