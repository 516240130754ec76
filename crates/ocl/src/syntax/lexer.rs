//! Cuts text into tokens.

use heapwright_shape::Span;

use crate::{Checked, error};

/// Longer ones come first.
const SIGNS: [&str; 27] = [
    "->", "::", ":=", "..", "<=", ">=", "<>", "@", "|", ":", ",", ".", "=", ">", "#", "{", "[",
    "<", "(", "-", "+", "}", "]", ")", ";", "/", "*",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Word,
    Integer,
    Real,
    /// In single quotes.
    Text,
    /// In double quotes.
    Quoted,
    Sign,
    End,
}

#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    pub class: Class,
    pub text: &'a str,
    pub span: Span,
}

/// `within` is a part of `file`. The last token is the end.
pub fn tokens(file: &str, within: Span) -> Checked<Vec<Token<'_>>> {
    let (mut at, mut all) = (within.start as usize, Vec::with_capacity(16));
    let span = |start: usize, end: usize| Span { start: start as u32, end: end as u32, ..within };
    loop {
        let rest = file[at..within.end as usize].trim_start();
        at = within.end as usize - rest.len();
        let Some(first) = rest.chars().next() else { break };
        let here = span(at, at + first.len_utf8());
        let run = |fits: fn(char) -> bool| rest.find(|c| !fits(c)).unwrap_or(rest.len());
        let (class, length) = if rest.starts_with("--") || rest.starts_with("//") {
            at += run(|c| c != '\n');
            continue;
        } else if let Some(comment) = rest.strip_prefix("/*") {
            let Some(end) = comment.find("*/") else {
                return error(here, "this comment never ends");
            };
            at += end + 4;
            continue;
        } else if first.is_ascii_digit() {
            number(rest)
        } else if first.is_alphabetic() || "_$".contains(first) {
            (Class::Word, run(|c| c.is_alphanumeric() || c == '_' || c == '$'))
        } else if first == '\'' || first == '"' {
            let Some(length) = quoted(rest) else { return error(here, "this string never ends") };
            (if first == '"' { Class::Quoted } else { Class::Text }, length)
        } else if let Some(sign) = SIGNS.iter().find(|sign| rest.starts_with(**sign)) {
            (Class::Sign, sign.len())
        } else {
            let hint = match first {
                '‘' | '’' | '“' | '”' => {
                    "; a string is written in straight quotes, as 'text'"
                }
                '!' | '&' => "; OCL has `<>`, `not`, `and` and `or`",
                _ => "",
            };
            return error(here, format!("unexpected character `{}`{hint}", first.escape_debug()));
        };
        all.push(Token { class, text: &rest[..length], span: span(at, at + length) });
        at += length;
    }
    let end = all.last().map_or(at, |last| last.span.end as usize);
    all.push(Token { class: Class::End, text: "", span: span(end, end) });
    Ok(all)
}

fn number(text: &str) -> (Class, usize) {
    let digits = |from: usize| from + text[from..].bytes().take_while(u8::is_ascii_digit).count();
    let whole = digits(0);
    let mut end = whole;
    for marks in [&["."][..], &["e+", "e-", "E+", "E-", "e", "E"]] {
        if let Some(mark) = marks.iter().find(|mark| text[end..].starts_with(**mark))
            && digits(end + mark.len()) > end + mark.len()
        {
            end = digits(end + mark.len());
        }
    }
    (if end == whole { Class::Integer } else { Class::Real }, end)
}

fn quoted(text: &str) -> Option<usize> {
    let (bytes, mut at) = (text.as_bytes(), 1);
    while *bytes.get(at)? != bytes[0] {
        at += if bytes[at] == b'\\' { 2 } else { 1 };
    }
    Some(at + 1)
}

/// What a string token stands for. Its escapes are Java's.
pub fn unquote(token: Token) -> Checked<String> {
    let (mut rest, mut units) = (&token.text[1..token.text.len() - 1], Vec::new());
    while let Some((plain, escape)) = rest.split_once('\\') {
        units.extend(plain.encode_utf16());
        let octal = escape.bytes().take_while(|digit| (b'0'..=b'7').contains(digit)).count();
        let octal = octal.min(if escape.starts_with(['4', '5', '6', '7']) { 2 } else { 3 });
        let coded = |digits: Option<&str>, radix| u16::from_str_radix(digits?, radix).ok();
        let (unit, length) = match escape.bytes().next() {
            Some(b'n') => (Some(10), 1),
            Some(b'r') => (Some(13), 1),
            Some(b't') => (Some(9), 1),
            Some(b'b') => (Some(8), 1),
            Some(b'f') => (Some(12), 1),
            Some(plain @ (b'"' | b'\'' | b'\\')) => (Some(plain.into()), 1),
            Some(b'u') => (coded(escape.get(1..5), 16), 5),
            _ => (coded(escape.get(..octal), 8), octal),
        };
        let Some(unit) = unit else {
            return error(
                token.span,
                "this string has an unknown escape; write `\\\\` for a backslash",
            );
        };
        units.push(unit);
        rest = &escape[length..];
    }
    Ok(String::from_utf16_lossy(&units) + rest)
}
