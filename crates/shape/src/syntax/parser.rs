//! The parser's cursor over tokens, and the pieces that every rule shares: names, lists and types.

use super::ast::{Name, Type, TypeKind};
use super::lexer::{Token, TokenKind};
use crate::source::{Diagnostic, Span};

pub type Parse<T> = Result<T, Box<Diagnostic>>;

/// Every later pass recurses over the tree, so its height is bounded here, once.
pub const MAX_DEPTH: usize = 200;

/// The words that cannot name a variable or a predicate.
const RESERVED: &[&str] = &[
    "as", "assume", "call", "check", "else", "false", "for", "if", "in", "inf", "let", "null",
    "own", "return", "true",
];

pub fn is_c_scalar_word(word: &str) -> bool {
    matches!(word, "unsigned" | "signed" | "char" | "short" | "int" | "long" | "float" | "double")
}

pub struct Parser<'a> {
    pub tokens: Vec<Token<'a>>,
    pub at: usize,
    /// How many rules that can recur are running.
    pub nesting: usize,
    /// How many of those are blocks.
    pub blocks: usize,
}

impl<'a> Parser<'a> {
    pub fn ahead(&self, distance: usize) -> &Token<'a> {
        &self.tokens[(self.at + distance).min(self.tokens.len() - 1)]
    }

    pub fn peek(&self) -> &Token<'a> {
        self.ahead(0)
    }

    pub fn advance(&mut self) -> Span {
        let span = self.peek().span;
        self.at = (self.at + 1).min(self.tokens.len() - 1);
        span
    }

    /// From `start` to the end of the last token taken.
    pub fn since(&self, start: Span) -> Span {
        start.to(self.tokens[self.at.saturating_sub(1)].span)
    }

    pub fn sees(&self, text: &str) -> bool {
        self.peek().text == text
    }

    pub fn sees_word(&self) -> bool {
        self.peek().kind == TokenKind::Word
    }

    /// `name:`, as it starts a named check or a record.
    pub fn sees_label(&self) -> bool {
        self.sees_word() && self.ahead(1).text == ":"
    }

    pub fn eat(&mut self, text: &str) -> bool {
        let found = self.sees(text);
        if found {
            self.advance();
        }
        found
    }

    pub fn expect(&mut self, text: &str) -> Parse<()> {
        if self.eat(text) {
            return Ok(());
        }
        let mut error = self.expected(&format!("`{text}`"));
        if self.sees("=") {
            error.help = Some("`==` compares, and nothing can be assigned".into());
        } else if text == ";" {
            // The next token is often on another line; the mistake is where the `;` belongs.
            error.span = Some(self.tokens[self.at.saturating_sub(1)].span);
            error.message = "expected `;` after this".into();
        }
        Err(error)
    }

    pub fn expected(&self, what: &str) -> Box<Diagnostic> {
        let token = self.peek();
        let found = match token.kind {
            TokenKind::End => "the end of the file".into(),
            TokenKind::Text(_) => "a string".into(),
            _ => format!("`{}`", token.text),
        };
        Diagnostic::error(token.span, format!("expected {what}, found {found}")).into()
    }

    /// An error at the next token, with a way round.
    pub fn refuse(&self, message: &str, help: &str) -> Box<Diagnostic> {
        Diagnostic::error(self.peek().span, message).help(help).into()
    }

    pub fn too_deep(&self) -> Box<Diagnostic> {
        self.refuse(
            &format!("this is nested more than {MAX_DEPTH} deep"),
            "each operator in a chain and each `else if` counts; name some parts with `let`",
        )
    }

    /// Enters a rule that can recur. An error abandons the declaration, and so need not leave it.
    pub fn descend(&mut self) -> Parse<()> {
        self.nesting += 1;
        if self.nesting > MAX_DEPTH { Err(self.too_deep()) } else { Ok(()) }
    }

    /// Any word, a keyword too.
    pub fn word(&mut self, what: &str) -> Parse<Name> {
        if !self.sees_word() {
            return Err(self.expected(what));
        }
        Ok(Name { text: self.peek().text.into(), span: self.advance() })
    }

    /// A word that is not reserved.
    pub fn name(&mut self, what: &str) -> Parse<Name> {
        if RESERVED.contains(&self.peek().text) {
            let mut error = self.expected(what);
            error.help = Some(format!("`{}` is a keyword", self.peek().text));
            return Err(error);
        }
        self.word(what)
    }

    /// `a.b.c`
    pub fn path(&mut self) -> Parse<Vec<Name>> {
        let mut path = vec![self.word("a member's name")?];
        while self.eat(".") {
            path.push(self.word("a member's name")?);
        }
        Ok(path)
    }

    /// Items with commas between, and perhaps after, up to and with `close`.
    pub fn list<T>(&mut self, close: &str, item: fn(&mut Self) -> Parse<T>) -> Parse<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(close) {
            items.push(item(self)?);
            self.separator(close)?;
        }
        Ok(items)
    }

    pub fn separator(&mut self, close: &str) -> Parse<()> {
        if self.eat(",") || self.sees(close) {
            Ok(())
        } else {
            Err(self.expected(&format!("`,` or `{close}`")))
        }
    }

    /// `struct node` or `unsigned long`.
    pub fn sees_long_type_name(&self) -> bool {
        let (first, second) = (self.peek().text, self.ahead(1));
        (matches!(first, "struct" | "union" | "enum") && second.kind == TokenKind::Word)
            || (is_c_scalar_word(first) && is_c_scalar_word(second.text))
    }

    pub fn type_name(&mut self) -> Parse<Name> {
        if self.sees("const") || self.sees("volatile") {
            return Err(self.refuse("types have no qualifiers here", "leave this word out"));
        }
        let long = self.sees_long_type_name();
        let mut name = self.word("a type")?;
        let scalar = is_c_scalar_word(&name.text);
        let mut more = long;
        while more {
            name.text = name.text + " " + self.peek().text;
            name.span = name.span.to(self.advance());
            more = scalar && is_c_scalar_word(self.peek().text);
        }
        Ok(name)
    }

    /// Adds to a name the words that follow it after dots.
    pub fn qualified(&mut self, mut name: Name) -> Name {
        while self.sees(".") && self.ahead(1).kind == TokenKind::Word {
            self.advance();
            name.text = name.text + "." + self.peek().text;
            name.span = name.span.to(self.advance());
        }
        name
    }

    /// A type's name where no member can follow, so that dots and brackets are Java's.
    pub fn full_type_name(&mut self) -> Parse<Name> {
        let mut name = self.type_name().map(|first| self.qualified(first))?;
        while self.sees("[") && self.ahead(1).text == "]" {
            self.advance();
            name.text += "[]";
            name.span = name.span.to(self.advance());
        }
        Ok(name)
    }

    pub fn ty(&mut self) -> Parse<Type> {
        self.descend()?;
        let start = self.peek().span;
        let kind = if self.eat("*") {
            TypeKind::Pointer(self.ty()?.into())
        } else if self.eat("{") {
            TypeKind::Record(self.list("}", Self::record_field_type)?)
        } else if (self.sees("seq") || self.sees("set")) && self.ahead(1).text == "<" {
            let collection = if self.sees("seq") { TypeKind::Seq } else { TypeKind::Set };
            self.at += 2;
            let element = self.ty()?;
            self.close_angle()?;
            collection(element.into())
        } else {
            TypeKind::Named(self.full_type_name()?)
        };
        self.nesting -= 1;
        Ok(Type { kind, span: self.since(start) })
    }

    /// A type that no operator can follow, so that a `*` after it is C's habit.
    pub fn declared_type(&mut self) -> Parse<Type> {
        let ty = self.ty()?;
        if self.sees("*") {
            return Err(self.refuse("the `*` goes before the type", "write `*T`, not `T *`"));
        } else if self.sees("<") {
            return Err(self.refuse("a class has no type arguments here", "leave them out"));
        }
        Ok(ty)
    }

    fn record_field_type(&mut self) -> Parse<(Name, Type)> {
        let name = self.word("a field's name")?;
        self.expect(":")?;
        Ok((name, self.declared_type()?))
    }

    /// Takes a `>`, which may be the first half of `>>` or `>=`.
    fn close_angle(&mut self) -> Parse<()> {
        if self.sees(">>") || self.sees(">=") {
            let token = &mut self.tokens[self.at];
            token.text = &token.text[1..];
            token.span.start += 1;
            return Ok(());
        }
        self.expect(">")
    }
}
