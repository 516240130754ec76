//! Splits text into words, literals and punctuation.

use heapwright_heap::INF;

use crate::source::{Diagnostic, Span};

#[derive(Clone, Debug, PartialEq)]
pub enum TokenKind {
    /// Keywords too: whether a word is one depends on where it stands.
    Word,
    Int(i128),
    Text(Vec<u8>),
    Mark,
    End,
}

#[derive(Clone, Debug)]
pub struct Token<'a> {
    pub kind: TokenKind,
    pub text: &'a str,
    pub span: Span,
}

/// Each comes before any that it starts with.
const MARKS: &[&str] = &[
    "..=", "..", "->", "<<", ">>", "<=", ">=", "==", "!=", "&&", "||", "(", ")", "[", "]", "{",
    "}", "<", ">", "=", "!", "&", "|", "^", "~", "+", "-", "*", "/", "%", "?", ":", ";", ",", ".",
];

/// The tokens of a file, of which the last is `End`.
pub fn tokens(file: u32, text: &str) -> Result<Vec<Token<'_>>, Diagnostic> {
    let mut lexer = Lexer { file, text, at: 0 };
    let mut tokens = Vec::new();
    let mut last_end = 0;
    loop {
        lexer.skip_blanks()?;
        let start = lexer.at;
        let Some(first) = lexer.rest().chars().next() else {
            let span = Span { file, start: last_end, end: last_end };
            tokens.push(Token { kind: TokenKind::End, text: "", span });
            return Ok(tokens);
        };
        let kind = lexer.token(first)?;
        tokens.push(Token { kind, text: &text[start..lexer.at], span: lexer.since(start) });
        last_end = lexer.at as u32;
    }
}

struct Lexer<'a> {
    file: u32,
    text: &'a str,
    at: usize,
}

impl<'a> Lexer<'a> {
    fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    fn since(&self, start: usize) -> Span {
        Span { file: self.file, start: start as u32, end: self.at as u32 }
    }

    fn next_char(&mut self) -> Option<char> {
        let next = self.rest().chars().next()?;
        self.at += next.len_utf8();
        Some(next)
    }

    fn take_while(&mut self, wanted: impl Fn(char) -> bool) -> &'a str {
        let rest = self.rest();
        let length = rest.find(|c| !wanted(c)).unwrap_or(rest.len());
        self.at += length;
        &rest[..length]
    }

    fn word(&mut self) -> &'a str {
        self.take_while(|c| c.is_alphanumeric() || c == '_' || c == '$')
    }

    fn skip_blanks(&mut self) -> Result<(), Diagnostic> {
        loop {
            self.take_while(|c| c.is_ascii_whitespace());
            if self.rest().starts_with("//") {
                self.take_while(|c| c != '\n' && c != '\r');
            } else if self.rest().starts_with("/*") {
                self.at += 2;
                let Some(length) = self.rest().find("*/") else {
                    let error = Diagnostic::error(self.since(self.at - 2), "unclosed comment");
                    return Err(error.help("end it with `*/`"));
                };
                self.at += length + 2;
            } else {
                return Ok(());
            }
        }
    }

    fn token(&mut self, first: char) -> Result<TokenKind, Diagnostic> {
        let start = self.at;
        match first {
            '0'..='9' => self.number().map(TokenKind::Int),
            _ if first.is_alphabetic() || first == '_' || first == '$' => {
                self.word();
                Ok(TokenKind::Word)
            }
            '"' => self.quoted('"').map(TokenKind::Text),
            '\'' => match self.quoted('\'')?[..] {
                [byte] => Ok(TokenKind::Int(byte.into())),
                _ => Err(Diagnostic::error(self.since(start), "a character literal is one byte")
                    .help("a string goes in double quotes")),
            },
            _ => match MARKS.iter().find(|mark| self.rest().starts_with(**mark)) {
                Some(mark) => {
                    self.at += mark.len();
                    Ok(TokenKind::Mark)
                }
                None => Err(self.stray(first)),
            },
        }
    }

    fn stray(&mut self, found: char) -> Diagnostic {
        let start = self.at;
        self.next_char();
        let shown = match found.is_ascii_graphic() {
            true => format!("`{found}`"),
            false => format!("U+{:04X}", u32::from(found)),
        };
        let error = Diagnostic::error(self.since(start), format!("unexpected character {shown}"));
        match found {
            '#' => error.help("comments start with `//`, and `source \"f.h\";` brings in C"),
            _ if !found.is_ascii() => {
                error.help("only comments, strings and the letters of names may go beyond ASCII")
            }
            _ => error,
        }
    }

    fn number(&mut self) -> Result<i128, Diagnostic> {
        let start = self.at;
        let word = self.word().replace('_', "").to_ascii_lowercase();
        if self
            .rest()
            .strip_prefix('.')
            .is_some_and(|r| r.starts_with(|c: char| c.is_ascii_digit()))
        {
            self.at += 1;
            self.word();
            return Err(Diagnostic::error(self.since(start), "numbers must be whole")
                .help("a float can be compared with an integer"));
        }
        let word = word.trim_end_matches(['u', 'l']);
        let (radix, digits) = match word.as_bytes() {
            [b'0', b'x', ..] => (16, &word[2..]),
            [b'0', b'b', ..] => (2, &word[2..]),
            [b'0', _, ..] => (8, &word[1..]),
            _ => (10, word),
        };
        if digits.is_empty() || !digits.chars().all(|c| c.is_digit(radix)) {
            let message = format!("this is not a number in base {radix}");
            return Err(Diagnostic::error(self.since(start), message));
        }
        i128::from_str_radix(digits, radix).ok().filter(|&value| value < INF).ok_or_else(|| {
            Diagnostic::error(self.since(start), "this number is too large")
                .help("integers stay below 2^127 - 1; `inf` lies beyond them all")
        })
    }

    fn quoted(&mut self, quote: char) -> Result<Vec<u8>, Diagnostic> {
        let start = self.at;
        self.at += 1;
        let opening = self.since(start);
        let mut bytes = Vec::new();
        loop {
            match self.next_char() {
                None | Some('\n' | '\r') => {
                    return Err(Diagnostic::error(opening, "this quote is not closed on its line"));
                }
                Some('\\') => bytes.push(self.escape()?),
                Some(c) if c == quote => return Ok(bytes),
                Some(c) => bytes.extend(c.encode_utf8(&mut [0; 4]).bytes()),
            }
        }
    }

    fn escape(&mut self) -> Result<u8, Diagnostic> {
        let start = self.at - 1;
        let byte = match self.next_char() {
            Some('n') => Some(b'\n'),
            Some('r') => Some(b'\r'),
            Some('t') => Some(b'\t'),
            Some('0') if !self.rest().starts_with(|c: char| c.is_digit(8)) => Some(0),
            Some(c @ ('\\' | '"' | '\'')) => Some(c as u8),
            Some('x') => {
                let digits = self.rest().get(..2).filter(|digits| !digits.starts_with('+'));
                digits.and_then(|d| u8::from_str_radix(d, 16).ok()).inspect(|_| self.at += 2)
            }
            _ => None,
        };
        byte.ok_or_else(|| {
            Diagnostic::error(self.since(start), "unknown escape")
                .help(r#"the escapes are \n \r \t \0 \\ \" \' and \x with two hex digits"#)
        })
    }
}
