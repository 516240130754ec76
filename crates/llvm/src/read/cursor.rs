//! The tokens of LLVM IR. A method that finds no token of its kind consumes nothing.

#[derive(Clone, Copy)]
pub struct Cursor<'a> {
    /// It never starts with white space.
    rest: &'a str,
}

fn is_in_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b'$' | b'-' | b'+')
}

impl<'a> Cursor<'a> {
    #[inline]
    pub fn new(text: &'a str) -> Cursor<'a> {
        Cursor { rest: text.trim_ascii_start() }
    }

    pub fn rest(&self) -> &'a str {
        self.rest
    }

    pub fn peek(&self) -> Option<u8> {
        self.rest.bytes().next()
    }

    #[inline(always)]
    pub fn eat(&mut self, mark: &str) -> bool {
        self.rest.strip_prefix(mark).map(|rest| *self = Cursor::new(rest)).is_some()
    }

    #[inline(always)]
    pub fn expect(&mut self, mark: &str) -> Option<()> {
        self.eat(mark).then_some(())
    }

    /// The keyword, number or bare name that comes next. It is empty if something else does.
    pub fn peek_word(&self) -> &'a str {
        &self.rest[..self.rest.bytes().take_while(|&byte| is_in_word(byte)).count()]
    }

    pub fn word(&mut self) -> Option<&'a str> {
        let word = self.peek_word();
        *self = Cursor::new(&self.rest[word.len()..]);
        (!word.is_empty()).then_some(word)
    }

    pub fn eat_word(&mut self, word: &str) -> bool {
        self.peek_word() == word && self.eat(word)
    }

    pub fn number<N: std::str::FromStr>(&mut self) -> Option<N> {
        let number = self.peek_word().parse().ok()?;
        self.word().and(Some(number))
    }

    /// What stands between quotation marks, with its escapes.
    pub fn string(&mut self) -> Option<&'a str> {
        let (inside, rest) = self.rest.strip_prefix('"')?.split_once('"')?;
        *self = Cursor::new(rest);
        Some(inside)
    }

    /// What follows a `%` or an `@`.
    pub fn name(&mut self) -> Option<&'a str> {
        self.string().or_else(|| self.word())
    }

    /// Passes over words, and the arguments of each, until `stop` accepts one.
    pub fn skip_words(&mut self, stop: impl Fn(&str) -> bool) {
        loop {
            let word = self.peek_word();
            if word.is_empty() || stop(word) {
                return;
            }
            let grouped = self.rest[word.len()..].starts_with('(');
            self.eat(word);
            if grouped {
                self.skip_group();
            } else if word == "align" {
                self.word();
            }
        }
    }

    /// Passes over the `(` that comes next, as far as its `)`.
    fn skip_group(&mut self) {
        let mut depth = 0;
        let close = self.rest.bytes().position(|byte| {
            depth += i64::from(byte == b'(') - i64::from(byte == b')');
            depth == 0
        });
        *self = Cursor::new(close.map_or("", |close| &self.rest[close + 1..]));
    }
}

/// The bytes of a string or a name, in which `\\` is a backslash and `\XX` is hexadecimal.
pub fn unescape(text: &str) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(text.len());
    let digit = |byte: u8| char::from(byte).to_digit(16).unwrap_or(0) as u8;
    let mut rest = text.as_bytes();
    loop {
        let byte;
        (byte, rest) = match rest {
            [b'\\', b'\\', rest @ ..] => (b'\\', rest),
            [b'\\', high, low, rest @ ..] => (digit(*high) << 4 | digit(*low), rest),
            [byte, rest @ ..] => (*byte, rest),
            [] => return bytes,
        };
        bytes.push(byte);
    }
}
