//! Cuts a C expression into tokens.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Token<'a> {
    Word(&'a str),
    /// With the C name of its type.
    Number(i128, &'static str),
    /// Between single quotes: a file's name, or a character.
    Quoted(&'a str),
    Sign(&'a str),
}

const SIGNS: [&str; 19] = [
    "->", "::", "<<", ">>", "(", ")", "[", "]", ".", ",", "&", "*", "+", "-", "/", "%", "|", "^",
    "~",
];

pub fn tokens(text: &str) -> Result<Vec<Token<'_>>, String> {
    let (mut rest, mut tokens) = (text.trim_start(), Vec::new());
    while let Some(first) = rest.chars().next() {
        let in_word = |c: char| c.is_alphanumeric() || c == '_' || c == '$';
        let word = &rest[..rest.find(|c| !in_word(c)).unwrap_or(rest.len())];
        let (token, length) = if first.is_ascii_digit() {
            (number(word).ok_or(format!("`{word}` is not a number"))?, word.len())
        } else if !word.is_empty() {
            (Token::Word(word), word.len())
        } else if first == '\'' {
            let (inside, _) = rest[1..].split_once('\'').ok_or("a `'` is not closed")?;
            (Token::Quoted(inside), inside.len() + 2)
        } else {
            let sign = SIGNS.iter().find(|&&sign| rest.starts_with(sign));
            let sign = sign.ok_or(format!("`{first}` has no meaning here"))?;
            (Token::Sign(sign), sign.len())
        };
        tokens.push(token);
        rest = rest[length..].trim_start();
    }
    Ok(tokens)
}

fn number(word: &str) -> Option<Token<'static>> {
    let word = word.to_ascii_lowercase();
    let (digits, radix) = match word.trim_end_matches(['u', 'l']) {
        hex if hex.starts_with("0x") => (&hex[2..], 16),
        binary if binary.starts_with("0b") => (&binary[2..], 2),
        octal if octal.starts_with('0') => (octal, 8),
        decimal => (decimal, 10),
    };
    let value = u64::from_str_radix(digits, radix).ok()?;
    let (unsigned, long) = (word.contains('u'), word.contains('l'));
    let ty = match value {
        ..=0x7fff_ffff if !unsigned && !long => "int",
        ..=0xffff_ffff if !long && (unsigned || radix != 10) => "unsigned int",
        ..=0x7fff_ffff_ffff_ffff if !unsigned => "long",
        _ => "unsigned long",
    };
    Some(Token::Number(value.into(), ty))
}
