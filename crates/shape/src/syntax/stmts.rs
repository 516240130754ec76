//! Parses blocks and statements.

use super::ast::{Binding, Call, CallForm, Expr, ExprKind, Name, Stmt, StmtKind};
use super::lexer::TokenKind;
use super::parser::{Parse, Parser};
use crate::source::Diagnostic;

const KEYWORDS: [&str; 9] =
    ["own", "check", "assume", "let", "return", "if", "for", "size", "call"];

impl Parser<'_> {
    pub fn block(&mut self) -> Parse<Vec<Stmt>> {
        let opening = self.peek().span;
        self.expect("{")?;
        let mut stmts = Vec::new();
        while !self.eat("}") {
            let declaration = matches!(self.peek().text, "pred" | "op" | "shared")
                && self.ahead(1).kind == TokenKind::Word;
            if declaration || self.peek().kind == TokenKind::End {
                return Err(Diagnostic::error(opening, "this `{` is never closed").into());
            }
            stmts.push(self.stmt()?);
        }
        Ok(stmts)
    }

    fn stmt(&mut self) -> Parse<Stmt> {
        if !self.sees("if") && !self.sees("for") {
            return self.simple();
        }
        self.descend()?;
        self.blocks += 1;
        let stmt = if self.sees("if") { self.branch() } else { self.repeat() };
        self.blocks -= 1;
        self.nesting -= 1;
        stmt
    }

    fn branch(&mut self) -> Parse<Stmt> {
        let start = self.advance();
        let condition = self.expr()?;
        let then = self.block()?;
        let otherwise = match self.eat("else") {
            true if self.sees("if") => vec![self.stmt()?],
            true => self.block()?,
            false => Vec::new(),
        };
        Ok(Stmt { kind: StmtKind::If(condition, then, otherwise), span: self.since(start) })
    }

    fn repeat(&mut self) -> Parse<Stmt> {
        let start = self.advance();
        if self.sees("(") {
            return Err(self.refuse("`for` walks a collection", "write `for i in 0..n { … }`"));
        }
        let variable = self.name("a variable's name")?;
        self.expect("in")?;
        let kind = StmtKind::For(variable, self.expr()?, self.block()?);
        Ok(Stmt { kind, span: self.since(start) })
    }

    /// A statement that ends in a semicolon.
    fn simple(&mut self) -> Parse<Stmt> {
        let start = self.peek().span;
        let kind = if self.eat("own") {
            StmtKind::Own(self.expr()?)
        } else if self.eat("check") {
            let mut name = None;
            if self.sees_label() {
                name = Some(self.word("the check's name")?);
                self.advance();
            }
            StmtKind::Check(name, self.expr()?)
        } else if self.eat("assume") {
            if self.sees_label() {
                return Err(self.refuse("an `assume` has no name", "only a `check` is reported"));
            }
            StmtKind::Assume(self.expr()?)
        } else if self.eat("size") {
            StmtKind::Size(self.expr()?)
        } else if self.eat("return") {
            StmtKind::Return(if self.sees(";") { None } else { Some(self.expr()?) })
        } else if self.eat("let") {
            self.binding()?
        } else if self.eat("call") {
            self.call(None)?
        } else {
            StmtKind::Run(self.run()?)
        };
        self.expect(";")?;
        Ok(Stmt { kind, span: self.since(start) })
    }

    fn binding(&mut self) -> Parse<StmtKind> {
        let name = self.name("a variable's name")?;
        let ty = if self.eat(":") { Some(self.declared_type()?) } else { None };
        self.expect("=")?;
        let binding = Box::new(Binding { name, ty });
        if self.eat("call") {
            self.call(Some(binding))
        } else {
            Ok(StmtKind::Let(binding, self.expr()?))
        }
    }

    fn call(&mut self, result: Option<Box<Binding>>) -> Parse<StmtKind> {
        let (form, callee, args) = self.invocation()?;
        let mut throws = Vec::new();
        while self.eat("throws") {
            let class = self.full_type_name()?;
            if !self.eat("if") {
                let help = "say when, as in `throws NoSuchElementException if len(before) == 0`";
                return Err(self.expected("`if`").help(help).into());
            }
            throws.push((class, self.expr()?));
        }
        Ok(StmtKind::Call(Call { result, form, callee, args, throws }))
    }

    fn invocation(&mut self) -> Parse<(CallForm, Name, Vec<Expr>)> {
        let (form, callee) = if self.sees("new") && self.ahead(1).kind == TokenKind::Word {
            self.advance();
            (CallForm::New, self.full_type_name()?)
        } else if self.sees("(") || matches!(self.ahead(1).text, "." | "->" | "[") {
            return match *self.unary()?.kind {
                ExprKind::Method(on, callee, args) => Ok((CallForm::On(on), callee, args)),
                _ => Err(self.expected("`(`")),
            };
        } else {
            (CallForm::Plain, self.word("the name of a function or a macro")?)
        };
        self.expect("(")?;
        Ok((form, callee, self.list(")", Self::expr)?))
    }

    /// `p(args)`, as a statement.
    fn run(&mut self) -> Parse<Expr> {
        let first = self.peek().clone();
        let not_a_statement = self.expected("a statement");
        if first.kind != TokenKind::Word || first.text == "else" {
            return Err(not_a_statement);
        }
        if first.text == "while" {
            return Err(self.refuse("there is no `while`", "use `for`, or a recursive predicate"));
        }
        let expr = self.expr()?;
        let error = match *expr.kind {
            ExprKind::Apply(_) | ExprKind::Method(..) => return Ok(expr),
            _ if self.sees("=") => Diagnostic::error(self.peek().span, "nothing can be assigned")
                .help("`let` names a value, and `check a == b;` requires one"),
            ExprKind::Name(_) => not_a_statement.suggest(first.text, KEYWORDS),
            _ => Diagnostic::error(expr.span, "this expression does nothing")
                .help("to require it, put `check` in front"),
        };
        Err(error.into())
    }
}
