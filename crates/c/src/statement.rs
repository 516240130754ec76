//! Where an expression can be put into C text so that it runs just when a line does. The text is only
//! cut into tokens, with its macros as they stand.

/// The macro that is put in. It stands for an expression of type `void`.
pub const PROBE: &str = "HW_PROBE";

const HEADS: [&str; 4] = ["if", "while", "switch", "for"];
const JUMPS: [&str; 4] = ["return", "goto", "break", "continue"];
/// A statement that starts with one of these does nothing of its own as it runs.
const INERT: [&str; 9] =
    ["else", "do", "case", "default", "static", "typedef", "extern", "_Static_assert", "enum"];

/// Some text, and the byte of a line before which it goes. Lines count from 1.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Insertion {
    pub line: u32,
    pub column: usize,
    pub text: String,
}

#[derive(Clone, Copy, PartialEq)]
enum Context {
    File,
    Block,
    /// Parentheses, brackets, an initialiser, or the members of a type.
    Inner,
}

#[derive(Clone, Copy)]
struct Token<'a> {
    text: &'a [u8],
    line: u32,
    column: usize,
    /// What it lies in. That of a bracket is outside it.
    context: Context,
    /// For a bracket that closes, the token that opened it and what lay between.
    opened: Option<(usize, Context)>,
}

pub struct Statements<'a>(Vec<Token<'a>>);

fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'$' || byte >= 0x80
}

/// The length of the token, comment or space that some text starts with, and whether it is a token.
fn piece(text: &[u8]) -> (usize, bool) {
    let until = |end: &[u8]| {
        text.windows(end.len())
            .skip(2)
            .position(|at| at == end)
            .map_or(text.len(), |at| at + 2 + end.len())
    };
    match *text {
        [b'/', b'*', ..] => (until(b"*/"), false),
        [b'/', b'/', ..] => {
            (text.iter().position(|&byte| byte == b'\n').unwrap_or(text.len()), false)
        }
        [b'\\', b'\n', ..] => (2, false),
        [b'\\', b'\r', b'\n', ..] | [0xef, 0xbb, 0xbf, ..] => (3, false),
        [quote @ (b'"' | b'\''), ..] => {
            let mut at = 1;
            while let Some(&byte) = text.get(at).filter(|&&byte| byte != quote && byte != b'\n') {
                at += 1 + usize::from(byte == b'\\');
            }
            ((at + usize::from(text.get(at) == Some(&quote))).min(text.len()), true)
        }
        [b'&', b'&', ..] | [b'|', b'|', ..] => (2, true),
        [first, ..] if is_word(first) => {
            (text.iter().take_while(|&&byte| is_word(byte)).count(), true)
        }
        _ => (1, !text[0].is_ascii_whitespace()),
    }
}

impl Token<'_> {
    fn is(&self, text: &str) -> bool {
        self.text == text.as_bytes()
    }

    fn is_among(&self, texts: &[&str]) -> bool {
        texts.iter().any(|text| self.is(text))
    }

    fn is_word(&self) -> bool {
        is_word(self.text[0])
    }
}

impl<'a> Statements<'a> {
    pub fn of(text: &'a [u8]) -> Statements<'a> {
        let (mut all, mut open) = (Statements(Vec::new()), Vec::<(usize, Context)>::new());
        let (mut at, mut line, mut line_start, mut is_directive) = (0, 1, 0, false);
        while at < text.len() {
            let (length, is_token) = piece(&text[at..]);
            let own = &text[at..at + length];
            is_directive = own != b"\n" && (is_directive || own == b"#");
            if is_token && !is_directive {
                let opened = b")]}".contains(&own[0]).then(|| open.pop()).flatten();
                let context = open.last().map_or(Context::File, |outer| outer.1);
                all.0.push(Token { text: own, line, column: at - line_start, context, opened });
                if b"([{".contains(&own[0]) {
                    let last = all.0.len() - 1;
                    open.push((
                        last,
                        if all.opens_block(last) { Context::Block } else { Context::Inner },
                    ));
                }
            }
            for (offset, _) in own.iter().enumerate().filter(|(_, byte)| **byte == b'\n') {
                (line, line_start) = (line + 1, at + offset + 1);
            }
            at += length;
        }
        all
    }

    fn opens_block(&self, at: usize) -> bool {
        let (token, before) = (self.0[at], at.checked_sub(1).map(|before| self.0[before]));
        token.is("{")
            && match token.context {
                Context::File => before.is_some_and(|it| it.is(";") || self.ends_head(at - 1)),
                Context::Block => self.is_start(at),
                Context::Inner => before.is_some_and(|it| it.is("(")),
            }
    }

    /// Whether it is the `)` of `if (...)`, or of a macro or a function that is written so.
    fn ends_head(&self, at: usize) -> bool {
        let name = self.0[at].opened.and_then(|(open, _)| self.0.get(open.checked_sub(1)?));
        self.0[at].is(")")
            && name.is_some_and(|name| {
                name.is_word() && !name.is_among(&JUMPS) && !name.is("sizeof") || name.is(")")
            })
    }

    /// Whether a statement may start with a token.
    fn is_start(&self, at: usize) -> bool {
        let (token, Some(before)) = (self.0[at], at.checked_sub(1).map(|before| self.0[before]))
        else {
            return false;
        };
        let is_label = || {
            let statement =
                self.0[..at - 1].iter().rev().take_while(|it| !it.is_among(&[";", "{", "}"]));
            !statement.into_iter().any(|it| it.is("?") && it.context == Context::Block)
        };
        let follows_head = || {
            let head = before.opened.and_then(|(open, _)| self.0.get(open.checked_sub(1)?));
            self.ends_head(at - 1)
                && (token.is_word()
                    || token.is("{")
                    || head.is_some_and(|head| head.is_among(&HEADS)))
        };
        token.context == Context::Block
            && (before.is_among(&[";", "{", "else", "do"])
                || before.is("}") && before.opened.is_some_and(|it| it.1 == Context::Block)
                || before.is(":") && is_label()
                || follows_head())
    }

    /// Whether the statement that starts with a token does something as it runs.
    fn acts(&self, at: usize) -> bool {
        let (first, second) = (self.0[at], self.0.get(at + 1));
        let mut rest = self.0[at..].iter().take_while(|it| !it.is(";"));
        let is_declaration = first.is_word() && second.is_some_and(|it| it.is_word() || it.is("*"));
        first.is_among(&JUMPS)
            || !first.is_among(&INERT)
                && !first.is_among(&["{", "}", ";"])
                && !second.is_some_and(|it| it.is(":"))
                && (!is_declaration || rest.any(|it| it.is_among(&["=", "("])))
    }

    fn after(&self, at: usize, text: String) -> Insertion {
        let token = self.0[at];
        Insertion { line: token.line, column: token.column + token.text.len(), text }
    }

    /// For the statement that starts with a token. A loop runs its line each time it makes its test.
    fn for_statement(&self, at: usize) -> Insertion {
        let token = self.0[at];
        if token.is_among(&HEADS) && self.0.get(at + 1).is_some_and(|next| next.is("(")) {
            let test = (at + 1..self.0.len())
                .find(|&it| self.0[it].is(if token.is("for") { ";" } else { "(" }));
            let is_empty = |test: usize| self.0.get(test + 1).is_some_and(|next| next.is(";"));
            if let Some(test) = test {
                return self
                    .after(test, format!("{PROBE}, {}", if is_empty(test) { "1" } else { "" }));
            }
        }
        let text = match self.0[at - 1].is_among(&[";", "{", "}"]) {
            true => format!("{PROBE}; "),
            false => format!("if ({PROBE}, 0) {{}} else "),
        };
        Insertion { line: token.line, column: token.column, text }
    }

    /// For a line whose first token is inside a statement.
    fn for_continuation(&self, first: usize) -> Option<Insertion> {
        let is_operator = |&at: &usize| self.0[at].is_among(&["&&", "||"]);
        let start = (0..first)
            .rev()
            .find(|&at| self.is_start(at) || self.0[at].context == Context::File)?;
        if !self.is_start(start) || !self.acts(start) {
            return None;
        } else if let Some(operator) = [first, first - 1].into_iter().find(is_operator) {
            return Some(self.after(operator, format!(" ({PROBE}, 1) && ")));
        }
        let is_certain =
            !self.0[start..=first].iter().any(|it| it.is_among(&["&&", "||", "?", "for"]));
        is_certain.then(|| self.for_statement(start))
    }

    /// None if a line has no code.
    pub fn insertion(&self, line: u32) -> Option<Insertion> {
        let own = self.0.partition_point(|it| it.line < line)
            ..self.0.partition_point(|it| it.line <= line);
        let first = own.clone().find(|&at| self.0[at].is_word())?;
        if let Some(start) = own.clone().find(|&at| self.is_start(at) && self.acts(at)) {
            return Some(self.for_statement(start));
        } else if self.0[first].context == Context::File {
            let next = (first..self.0.len()).find(|&at| {
                self.0[at].is_among(&[";", "{"]) && self.0[at].context == Context::File
            })?;
            let is_head = self.opens_block(next) && own.clone().any(|at| self.0[at].is("("));
            return is_head.then(|| self.after(next, format!(" {PROBE}; ")));
        }
        (!own.clone().any(|at| self.is_start(at) && !self.0[at].is("{")))
            .then(|| self.for_continuation(own.start))
            .flatten()
    }

    /// The nearest line that has code. Of two, it is the later.
    pub fn nearest(&self, line: u32) -> Option<u32> {
        let mut lines = Vec::from_iter(self.0.iter().map(|token| token.line));
        lines.dedup();
        lines.sort_by_key(|&other| (other.abs_diff(line), other < line));
        lines.into_iter().find(|&other| self.insertion(other).is_some())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each line as it is with its own probe, or as it was if it has no code.
    const PROBED: &str = "#define TWICE(x) \\
    (x); (x)
static int table[] = {
    1, 2 };
int f(int a) { @; 
    int i, *p; // {
    @; struct s x = { ';' };
    for (i = 0;@,  i < a; i++)
        if (@, 0) {} else a += i;
    for (;@, 1;) { a--; }
    @; EACH(p, list)
        if (@, 0) {} else g(p);
    if (@, a &&
        i) {
    } else if (@, a > 1
        || (@, 1) &&  i)
        if (@, 0) {} else (*p)++;
    else
        if (@, 0) {} else return 1;
    switch (@, a) {
    case 1:
    case 2: if (@, 0) {} else break;
    }
    do {
    } while (@, a);
end:
    if (@, 0) {} else return a ? 1 :
        2;
}";

    #[test]
    fn probes_go_where_their_lines_run() {
        let probes = ["if (@, 0) {} else ", " (@, 1) && ", "@, 1", "@, ", " @; \n", "@; "];
        let plain = probes.iter().fold(PROBED.to_owned(), |text, it| {
            text.replace(it, if it.ends_with('\n') { "\n" } else { "" })
        });
        let statements = Statements::of(plain.as_bytes());
        for ((line, wanted), number) in plain.lines().zip(PROBED.lines()).zip(1..) {
            let mut line = line.to_owned();
            if let Some(it) = statements.insertion(number).filter(|it| it.line == number) {
                line.insert_str(it.column, &it.text.replace(PROBE, "@"));
            }
            assert_eq!(line, wanted);
        }
        assert_eq!(statements.insertion(14).map(|it| it.line), Some(13));
        assert_eq!(
            [6, 28, 900].map(|line| statements.nearest(line)),
            [Some(7), Some(27), Some(27)]
        );
    }
}
