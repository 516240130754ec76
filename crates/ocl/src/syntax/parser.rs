//! What the parsers of models, expressions and statements share: tokens, lists and types.

use heapwright_shape::Span;

use super::lexer::{Class, Token, tokens};
use super::{Binder, Params, TypeName, Word};
use crate::types::Kind;
use crate::{Checked, error};

const MAX_NESTING: u32 = 200;

/// No name may be one of these.
const RESERVED: [&str; 26] = [
    "and",
    "or",
    "xor",
    "not",
    "implies",
    "div",
    "if",
    "then",
    "else",
    "endif",
    "let",
    "in",
    "end",
    "true",
    "false",
    "context",
    "inv",
    "pre",
    "post",
    "attributes",
    "operations",
    "constraints",
    "statemachines",
    "existential",
    "between",
    "begin",
];

pub struct Parser<'a> {
    tokens: Vec<Token<'a>>,
    pub(super) at: usize,
    nesting: u32,
}

impl<'a> Parser<'a> {
    pub fn new(file: &'a str, within: Span) -> Checked<Self> {
        Ok(Parser { tokens: tokens(file, within)?, at: 0, nesting: 0 })
    }

    pub(super) fn ahead(&self, by: usize) -> Token<'a> {
        self.tokens[(self.at + by).min(self.tokens.len() - 1)]
    }

    pub(super) fn peek(&self) -> Token<'a> {
        self.ahead(0)
    }

    pub(super) fn bump(&mut self) -> Token<'a> {
        let token = self.peek();
        self.at = (self.at + 1).min(self.tokens.len() - 1);
        token
    }

    /// From `start` to the last token that was taken.
    pub(super) fn since(&self, start: Span) -> Span {
        start.to(self.tokens[self.at.saturating_sub(1)].span)
    }

    pub(super) fn sees(&self, text: &str) -> bool {
        self.peek().text == text
    }

    pub(super) fn sees_name(&self) -> bool {
        self.peek().class == Class::Word && !RESERVED.contains(&self.peek().text)
    }

    pub(super) fn eat(&mut self, text: &str) -> bool {
        self.sees(text) && {
            self.bump();
            true
        }
    }

    pub(super) fn expected<T>(&self, what: &str) -> Checked<T> {
        let found = match self.peek() {
            Token { class: Class::End, .. } => "nothing more".into(),
            token => format!("`{}`", String::from_iter(token.text.chars().take(40))),
        };
        error(self.peek().span, format!("expected {what}, and found {found}"))
    }

    pub(super) fn expect(&mut self, text: &str) -> Checked<()> {
        if self.eat(text) { Ok(()) } else { self.expected(&format!("`{text}`")) }
    }

    pub(super) fn is_done(&self) -> bool {
        self.peek().class == Class::End
    }

    pub fn finish(&self) -> Checked<()> {
        if self.is_done() { Ok(()) } else { self.expected("an operator or the end") }
    }

    pub(super) fn word(&mut self) -> Word {
        let token = self.bump();
        Word { text: token.text.into(), span: token.span }
    }

    pub(super) fn name(&mut self) -> Checked<Word> {
        if self.sees_name() { Ok(self.word()) } else { self.expected("a name") }
    }

    /// `Model#Name` is `Name`, because imported models share one space of names.
    pub(super) fn qualified_name(&mut self) -> Checked<Word> {
        let (first, mark) = (self.peek().span, self.ahead(1));
        if mark.text == "#" && mark.span.start == first.end {
            self.at += 2;
        }
        self.name()
    }

    pub(super) fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Checked<T>) -> Checked<T> {
        if self.nesting == MAX_NESTING {
            return error(self.peek().span, format!("this is nested over {MAX_NESTING} deep"));
        }
        self.nesting += 1;
        let parsed = parse(self);
        self.nesting -= 1;
        parsed
    }

    /// One or more, with commas between.
    pub(super) fn list<T>(&mut self, item: fn(&mut Self) -> Checked<T>) -> Checked<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.eat(",") {
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// Any number, between two signs.
    pub(super) fn enclosed<T>(
        &mut self,
        [open, close]: [&str; 2],
        item: fn(&mut Self) -> Checked<T>,
    ) -> Checked<Vec<T>> {
        self.expect(open)?;
        let items = if self.sees(close) { Vec::new() } else { self.list(item)? };
        self.expect(close).map(|()| items)
    }

    pub(super) fn binder(&mut self) -> Checked<Binder> {
        Ok((self.name()?, self.eat(":").then(|| self.type_name()).transpose()?))
    }

    pub(super) fn param(&mut self) -> Checked<(Word, TypeName)> {
        let name = self.name()?;
        self.expect(":")?;
        Ok((name, self.type_name()?))
    }

    pub(super) fn params(&mut self) -> Checked<Params> {
        self.enclosed(["(", ")"], Self::param)
    }

    pub(super) fn type_name(&mut self) -> Checked<TypeName> {
        self.nested(|parser| match Kind::named(parser.peek().text) {
            Some(kind) => {
                parser.bump();
                Ok(TypeName::Collection(kind, parser.type_argument()?.into()))
            }
            None if parser.eat("Tuple") => parser.params().map(TypeName::Tuple),
            None if parser.sees_name() => parser.qualified_name().map(TypeName::Named),
            None => parser.expected("a type"),
        })
    }

    pub(super) fn type_argument(&mut self) -> Checked<TypeName> {
        self.expect("(")?;
        let ty = self.type_name()?;
        self.expect(")").map(|()| ty)
    }
}
