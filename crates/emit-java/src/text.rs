//! Java text in which the user's words stay words.

use std::collections::HashSet;
use std::fmt::Write;

/// Java's keywords, and names that would hide a package or a constant that generated code uses.
const RESERVED: &str = "_ abstract assert boolean break byte case catch char class const continue \
    default do double else enum extends false final finally float for goto if implements import \
    instanceof int interface java long native new null package private protected public record \
    return short static strictfp super switch synchronized this throw throws transient true try \
    var void volatile while yield";

/// Indented lines of Java.
#[derive(Clone, Default)]
pub struct Lines {
    pub text: String,
    pub depth: usize,
}

impl Lines {
    /// Adds each line of `lines`.
    pub fn line(&mut self, lines: impl AsRef<str>) {
        for line in lines.as_ref().trim_end_matches('\n').split('\n') {
            let indent = if line.is_empty() { 0 } else { self.depth * 2 };
            let _ = writeln!(self.text, "{:indent$}{line}", "");
        }
    }

    /// A blank line, unless a block has just begun.
    pub fn gap(&mut self) {
        if !self.text.is_empty() && !self.text.ends_with("{\n") && !self.text.ends_with("\n\n") {
            self.text.push('\n');
        }
    }

    /// Some members of a class, set apart from those before.
    pub fn member(&mut self, text: &str) {
        if !text.is_empty() {
            self.gap();
            self.line(text);
        }
    }

    pub fn open(&mut self, head: impl AsRef<str>) {
        self.line(format!("{} {{", head.as_ref()).trim_start());
        self.depth += 1;
    }

    /// `} else {`, `} catch (…) {` and the like.
    pub fn reopen(&mut self, head: impl AsRef<str>) {
        self.depth -= 1;
        self.open(format!("}} {}", head.as_ref()));
    }

    pub fn close(&mut self) {
        self.depth -= 1;
        self.line("}");
    }

    pub fn comment(&mut self, text: &str) {
        for line in text.lines() {
            let line: String = line.chars().map(|c| if c.is_control() { ' ' } else { c }).collect();
            // Java reads Unicode escapes even in a comment.
            self.line(format!("// {}", line.replace("\\u", "\\ u")).trim_end());
        }
    }
}

/// The comment at the top of a file. Its first line may be a shell command.
pub fn banner(text: &str) -> String {
    let ((first, rest), mut out) = (text.split_once('\n').unwrap_or((text, "")), Lines::default());
    // A backslash before a `u` can only be within quotes, which may be closed and opened again.
    out.comment(&format!("{}\n{rest}", first.replace("\\u", "\\''u")));
    out.text
}

/// A Java string literal, in ASCII.
pub fn string(text: &str) -> String {
    let types = heapwright_heap::Types::default();
    heapwright_heap::Boxed::text(text).literal(&types)
}

/// `name` with everything but ASCII letters and digits replaced.
pub fn identifier(name: &str) -> String {
    let plain: String =
        name.chars().map(|c| if c.is_ascii_alphanumeric() { c } else { '_' }).collect();
    if plain.starts_with(|c: char| !c.is_ascii_digit()) { plain } else { format!("v{plain}") }
}

/// `remove_at` as `RemoveAt`.
pub fn upper_camel(name: &str) -> String {
    let word = |word: &str| word[..1].to_ascii_uppercase() + &word[1..];
    let words = identifier(name);
    identifier(&words.split('_').filter(|word| !word.is_empty()).map(word).collect::<String>())
}

/// `TreeMap` as `treeMap`.
pub fn lower_camel(name: &str) -> String {
    let name = upper_camel(name);
    name[..1].to_ascii_lowercase() + &name[1..]
}

/// `TreeMap.Entry` as `TREE_MAP_ENTRY`.
pub fn upper_snake(name: &str) -> String {
    let (mut out, mut last) = (String::new(), '_');
    for letter in identifier(name).chars() {
        if letter.is_ascii_uppercase() && last.is_ascii_lowercase() {
            out.push('_');
        }
        out.push(letter.to_ascii_uppercase());
        last = letter;
    }
    out
}

/// An expression without the parentheses that enclose the whole of it.
pub fn bare(expr: &str) -> &str {
    let (mut depth, mut quote, mut escaped) = (0, None, false);
    for (at, letter) in expr.char_indices() {
        match (quote, letter) {
            (Some(_), _) if escaped => escaped = false,
            (Some(_), '\\') => escaped = true,
            (Some(open), _) => quote = Some(open).filter(|&open| open != letter),
            (None, '"' | '\'') => quote = Some(letter),
            (None, '(') => depth += 1,
            (None, ')') => depth -= 1,
            _ => {}
        }
        if depth == 0 {
            return if at > 0 && at + 1 == expr.len() { &expr[1..at] } else { expr };
        }
    }
    expr
}

/// `method(args…)`.
pub fn call<S: AsRef<str>>(method: &str, args: impl IntoIterator<Item = S>) -> String {
    let args: Vec<String> = args.into_iter().map(|arg| bare(arg.as_ref()).to_owned()).collect();
    format!("{method}({})", args.join(", "))
}

/// Every run of the letters that identifiers have.
pub fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_' && c != '$').filter(|w| !w.is_empty())
}

/// A source of names that differ from each other and from Java's own.
#[derive(Clone)]
pub struct Names(HashSet<String>);

impl Default for Names {
    fn default() -> Self {
        Names(RESERVED.split_whitespace().map(String::from).collect())
    }
}

impl Names {
    /// False if it was taken already.
    pub fn take(&mut self, name: &str) -> bool {
        self.0.insert(name.into())
    }

    pub fn fresh(&mut self, wanted: &str) -> String {
        let stem = identifier(wanted);
        let mut names = std::iter::once(stem.clone()).chain((2..).map(|n| format!("{stem}{n}")));
        names.find(|name| self.take(name)).unwrap_or_default()
    }

    /// As [`fresh`](Self::fresh), but it starts in lower case, so that it hides no class or constant.
    pub fn variable(&mut self, wanted: &str) -> String {
        let stem = identifier(wanted);
        self.fresh(&(stem[..1].to_ascii_lowercase() + &stem[1..]))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hostile_text_stays_text() {
        assert_eq!(string("a\"\\u000a\né"), r#""a\"\\u000a\012\u00e9""#);
        let mut lines = Lines::default();
        lines.comment("one \\u000a two\rthree");
        assert_eq!(lines.text, "// one \\ u000a two three\n");
        let mut names = Names::default();
        assert_eq!(["new", "Walk", "1é"].map(|name| names.variable(name)), ["new2", "walk", "v1_"]);
    }

    #[test]
    fn only_enclosing_parentheses_go() {
        assert_eq!(bare("(a + f(\")\"))"), "a + f(\")\")");
        for kept in ["(a) + (b)", "(int) (b)", "a", "f(a)", "\"(a)\""] {
            assert_eq!(bare(kept), kept);
        }
    }
}
