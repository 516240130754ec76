//! Parses declarations, and after a mistake finds the next one.

use super::ast::{Decl, Name, Op, Pred, SettingKind, Stmt, StmtKind, Type, View};
use super::lexer::{self, TokenKind};
use super::parser::{Parse, Parser};
use crate::source::{Diagnostic, Span};

const SETTINGS: &[(&str, SettingKind)] = &[
    ("source", SettingKind::Source),
    ("cflags", SettingKind::Cflags),
    ("ldflags", SettingKind::Ldflags),
    ("pkg_config", SettingKind::PkgConfig),
    ("compile_commands", SettingKind::CompileCommands),
    ("env", SettingKind::Env),
    ("class", SettingKind::Class),
    ("classpath", SettingKind::Classpath),
];

fn keywords() -> impl Iterator<Item = &'static str> {
    let others =
        ["use", "allocator", "pred", "shared", "op", "values", "pure", "view", "choose", "pattern"];
    SETTINGS.iter().map(|&(keyword, _)| keyword).chain(others)
}

/// The declarations that parse. Each that does not adds one error.
pub fn parse(file: u32, text: &str, errors: &mut Vec<Diagnostic>) -> Vec<Decl> {
    let mut decls = Vec::new();
    let mut parser = match lexer::tokens(file, text) {
        Ok(tokens) => Parser { tokens, at: 0, nesting: 0, blocks: 0 },
        Err(error) => {
            errors.push(error);
            return decls;
        }
    };
    while parser.peek().kind != TokenKind::End {
        let start = parser.at;
        match parser.decl() {
            Ok(decl) => decls.push(decl),
            Err(error) => {
                errors.push(*error);
                parser.recover(start, text);
            }
        }
    }
    decls
}

impl Parser<'_> {
    /// Braces may be what is wrong, so this trusts the layout: a keyword in the first column.
    fn recover(&mut self, start: usize, text: &str) {
        (self.nesting, self.blocks) = (0, 0);
        self.at = self.at.max(start + 1);
        while self.peek().kind != TokenKind::End {
            let starts_line = text[..self.peek().span.start as usize].ends_with('\n');
            if starts_line && keywords().any(|keyword| self.sees(keyword)) {
                return;
            }
            self.advance();
        }
    }

    fn decl(&mut self) -> Parse<Decl> {
        let decl = match self.peek().text {
            "pred" | "shared" => return self.pred().map(Decl::Pred),
            "op" => return self.op().map(Decl::Op),
            "use" => self.string().map(|(path, span)| Decl::Use(path, span))?,
            "allocator" => self.allocator()?,
            "values" => self.values()?,
            "view" => self.view()?,
            "pure" => Decl::Pure(self.function()?),
            "choose" => {
                let function = self.function()?;
                self.expect("in")?;
                Decl::Choose { function, among: self.expr()? }
            }
            "pattern" => self.pattern()?,
            word => match SETTINGS.iter().find(|&&(keyword, _)| keyword == word) {
                Some(&(_, kind)) => self.setting(kind)?,
                None => return Err(self.not_a_declaration()),
            },
        };
        self.expect(";")?;
        Ok(decl)
    }

    fn not_a_declaration(&self) -> Box<Diagnostic> {
        let all = format!("one starts with {}", keywords().collect::<Vec<_>>().join(", "));
        self.expected("a declaration").help(all).suggest(self.peek().text, keywords()).into()
    }

    /// The function named after the keyword at the cursor.
    fn function(&mut self) -> Parse<Name> {
        self.advance();
        let first = self.word("a function's name")?;
        Ok(self.qualified(first))
    }

    /// The string after the keyword at the cursor.
    fn string(&mut self) -> Parse<(String, Span)> {
        self.advance();
        let TokenKind::Text(bytes) = &self.peek().kind else {
            return Err(self.expected("a string in double quotes"));
        };
        match String::from_utf8(bytes.clone()) {
            Ok(text) if !text.contains('\0') => Ok((text, self.advance())),
            _ => Err(self.refuse("this string is not text", "it must be UTF-8, without a NUL")),
        }
    }

    fn setting(&mut self, kind: SettingKind) -> Parse<Decl> {
        let (text, span) = self.string()?;
        let error = match kind {
            SettingKind::Source if text.is_empty() => Diagnostic::error(span, "this path is empty"),
            SettingKind::Class if text.is_empty() => Diagnostic::error(span, "this name is empty"),
            SettingKind::Env if text.find('=').unwrap_or(0) == 0 => {
                Diagnostic::error(span, "`env` takes a name and a value")
                    .help("write `env \"NAME=value\";`")
            }
            _ => return Ok(Decl::Setting(kind, text, span)),
        };
        Err(error.into())
    }

    fn allocator(&mut self) -> Parse<Decl> {
        let allocate = self.function()?;
        self.expect(",")?;
        Ok(Decl::Allocator { allocate, release: self.word("a function's name")? })
    }

    fn values(&mut self) -> Parse<Decl> {
        self.advance();
        let record = self.type_name()?;
        self.expect(".")?;
        let path = self.path()?;
        self.expect("in")?;
        Ok(Decl::Values { record, path, among: self.expr()? })
    }

    fn view(&mut self) -> Parse<Decl> {
        self.advance();
        let record = self.type_name()?;
        self.expect(".")?;
        let name = self.word("the view's name")?;
        self.expect(":")?;
        let ty = self.declared_type()?;
        self.expect("=")?;
        let field = self.path()?;
        self.expect("&")?;
        Ok(Decl::View(View { record, name, ty, field, mask: self.expr()? }))
    }

    fn pred(&mut self) -> Parse<Pred> {
        let shared = self.eat("shared");
        self.expect("pred")?;
        let name = self.name("the predicate's name")?;
        let mut template = Vec::new();
        if self.eat("[") {
            template = self.list("]", |parser| parser.name("a template parameter"))?;
        }
        let params = self.params()?;
        let result = if self.eat("->") { Some(self.declared_type()?) } else { None };
        let (validator, body) = match self.sees("=") {
            true => (Some(self.function()?), self.declared_size()?),
            false => (None, self.block()?),
        };
        Ok(Pred { name, shared, template, params, result, validator, body })
    }

    /// What follows the function of a predicate that is code.
    fn declared_size(&mut self) -> Parse<Vec<Stmt>> {
        let (start, mut stmts) = (self.peek().span, Vec::new());
        if self.eat("size") {
            let size = self.expr()?;
            stmts.push(Stmt { span: start.to(size.span), kind: StmtKind::Size(size) });
        } else if self.sees("(") {
            let help = "it is given the predicate's parameters, in order";
            return Err(self.refuse("name only the function here", help));
        }
        self.expect(";")?;
        Ok(stmts)
    }

    fn op(&mut self) -> Parse<Op> {
        self.advance();
        let name = self.word("the op's name")?;
        Ok(Op { name, params: self.params()?, body: self.block()? })
    }

    fn params(&mut self) -> Parse<Vec<(Name, Type)>> {
        self.expect("(")?;
        self.list(")", |parser| {
            let name = parser.name("a parameter's name")?;
            if !parser.eat(":") {
                let help = "a parameter is written `name: type`, as in `n: *node`";
                return Err(parser.expected("`:`").help(help).into());
            }
            Ok((name, parser.declared_type()?))
        })
    }
}
