//! Parses expressions, by precedence climbing.

use heapwright_heap::INF;

use super::ast::{
    Apply, Binary, Brackets, Comprehension, Expr, ExprKind, Name, TemplateArg, Unary,
};
use super::lexer::TokenKind;
use super::parser::{MAX_DEPTH, Parse, Parser};
use crate::ir::{Arith, Compare};
use crate::source::Span;

/// An operator and how tightly it binds.
fn binary_operator(text: &str) -> Option<(Binary, u8)> {
    Some(match text {
        "||" => (Binary::Or, 1),
        "&&" => (Binary::And, 2),
        "==" => (Binary::Compare(Compare::Eq), 3),
        "!=" => (Binary::Compare(Compare::Ne), 3),
        "<" => (Binary::Compare(Compare::Lt), 4),
        "<=" => (Binary::Compare(Compare::Le), 4),
        ">" => (Binary::Compare(Compare::Gt), 4),
        ">=" => (Binary::Compare(Compare::Ge), 4),
        "in" => (Binary::In, 4),
        ".." => (Binary::Range { inclusive: false }, 5),
        "..=" => (Binary::Range { inclusive: true }, 5),
        "|" => (Binary::Arith(Arith::BitOr), 6),
        "^" => (Binary::Arith(Arith::BitXor), 7),
        "&" => (Binary::Arith(Arith::BitAnd), 8),
        "<<" => (Binary::Arith(Arith::Shl), 9),
        ">>" => (Binary::Arith(Arith::Shr), 9),
        "+" => (Binary::Arith(Arith::Add), 10),
        "-" => (Binary::Arith(Arith::Sub), 10),
        "*" => (Binary::Arith(Arith::Mul), 11),
        "/" => (Binary::Arith(Arith::Div), 11),
        "%" => (Binary::Arith(Arith::Rem), 11),
        _ => return None,
    })
}

fn unary_operator(text: &str) -> Option<Unary> {
    Some(match text {
        "-" => Unary::Negate,
        "!" => Unary::Not,
        "~" => Unary::Complement,
        "*" => Unary::Deref,
        "&" => Unary::Address,
        _ => return None,
    })
}

impl Parser<'_> {
    /// The expression that ends at the last token taken.
    fn node(&self, start: Span, kind: ExprKind) -> Parse<Expr> {
        let depth = 1 + kind.operands().iter().map(|operand| operand.depth).max().unwrap_or(0);
        if depth + self.blocks > MAX_DEPTH {
            return Err(self.too_deep());
        }
        Ok(Expr { kind: Box::new(kind), span: self.since(start), depth })
    }

    pub fn expr(&mut self) -> Parse<Expr> {
        let first = self.binary(0)?;
        if self.eat("?") { self.conditional(first) } else { Ok(first) }
    }

    fn conditional(&mut self, condition: Expr) -> Parse<Expr> {
        self.descend()?;
        let then = self.expr()?;
        self.expect(":")?;
        let otherwise = self.expr()?;
        self.nesting -= 1;
        self.node(condition.span, ExprKind::If(condition, then, otherwise))
    }

    /// Takes the operators that bind more tightly than `floor`.
    fn binary(&mut self, floor: u8) -> Parse<Expr> {
        self.descend()?;
        let mut left = self.unary().and_then(|operand| self.casts(operand))?;
        while let Some((operator, level)) = binary_operator(self.peek().text)
            && level > floor
        {
            self.advance();
            let right = self.binary(level)?;
            left = self.node(left.span, ExprKind::Binary(operator, left, right))?;
        }
        self.nesting -= 1;
        Ok(left)
    }

    fn casts(&mut self, mut operand: Expr) -> Parse<Expr> {
        loop {
            let start = operand.span;
            let kind = if self.eat("as") {
                ExprKind::Cast(operand, self.ty()?)
            } else if self.eat("is") {
                self.eat("*");
                ExprKind::Is(operand, self.full_type_name()?)
            } else if self.sees("instanceof") {
                return Err(self.refuse("there is no `instanceof`", "write `p is T`"));
            } else {
                return Ok(operand);
            };
            operand = self.node(start, kind)?;
        }
    }

    pub fn unary(&mut self) -> Parse<Expr> {
        match unary_operator(self.peek().text) {
            Some(operator) => self.prefixed(operator),
            None => self.primary().and_then(|primary| self.postfixes(primary)),
        }
    }

    fn prefixed(&mut self, operator: Unary) -> Parse<Expr> {
        let start = self.advance();
        self.descend()?;
        let operand = self.unary()?;
        self.nesting -= 1;
        match (operator, &*operand.kind) {
            (Unary::Negate, &ExprKind::Int(value)) => self.node(start, ExprKind::Int(-value)),
            _ => self.node(start, ExprKind::Unary(operator, operand)),
        }
    }

    fn postfixes(&mut self, mut expr: Expr) -> Parse<Expr> {
        loop {
            if self.eat(".") || self.eat("->") {
                let member = self.word("a member's name")?;
                let start = expr.span;
                let kind = match self.eat("(") {
                    true => ExprKind::Method(expr, member, self.list(")", Self::expr)?),
                    false => ExprKind::Member(expr, member),
                };
                expr = self.node(start, kind)?;
            } else if self.eat("[") {
                let index = self.expr()?;
                self.expect("]")?;
                expr = self.node(expr.span, ExprKind::Index(expr, index))?;
            } else {
                return Ok(expr);
            }
        }
    }

    fn primary(&mut self) -> Parse<Expr> {
        let applied = self.ahead(1).text == "(";
        match self.peek().text {
            "(" => self.parenthesised(),
            "[" => self.collection(Brackets::Seq, "]"),
            "{" if self.ahead(1).kind == TokenKind::Word && self.ahead(2).text == ":" => {
                self.record()
            }
            "{" => self.collection(Brackets::Set, "}"),
            "sizeof" if applied => self.size_of(),
            "container_of" if applied => self.container_of(),
            _ if self.sees_word() && (applied || self.sees_template_use()) => self.apply(),
            _ => self.atom(),
        }
    }

    fn literal(&self) -> Option<ExprKind> {
        Some(match (&self.peek().kind, self.peek().text) {
            (&TokenKind::Int(value), _) => ExprKind::Int(value),
            (_, "inf") => ExprKind::Int(INF),
            (_, "true") => ExprKind::Bool(true),
            (_, "false") => ExprKind::Bool(false),
            (_, "null" | "NULL") => ExprKind::Null,
            _ => return None,
        })
    }

    fn atom(&mut self) -> Parse<Expr> {
        let start = self.peek().span;
        let kind = if let Some(literal) = self.literal() {
            self.advance();
            literal
        } else if let TokenKind::Text(bytes) = self.peek().kind.clone() {
            self.advance();
            ExprKind::Text(bytes)
        } else if self.sees_long_type_name() {
            ExprKind::Name(self.type_name()?)
        } else if self.sees("call") {
            return Err(self.refuse(
                "`call` cannot be part of an expression",
                "write `let r = call f(…);` and then use `r`",
            ));
        } else if self.sees("new") && self.ahead(1).kind == TokenKind::Word {
            return Err(self
                .refuse("only `call` can make an object", "take it as a parameter, and `own` it"));
        } else if self.sees("..") || self.tokens[self.at - 1].text == ".." && self.sees("]") {
            return Err(self.refuse("a range needs both its ends", "as in `s[1..len(s)]`"));
        } else {
            ExprKind::Name(self.name("an expression")?)
        };
        self.node(start, kind)
    }

    fn parenthesised(&mut self) -> Parse<Expr> {
        let start = self.advance();
        let inner = self.expr()?;
        self.expect(")")?;
        Ok(Expr { span: self.since(start), ..inner })
    }

    fn collection(&mut self, brackets: Brackets, close: &str) -> Parse<Expr> {
        let start = self.advance();
        let mut items = Vec::new();
        while !self.eat(close) {
            let item = self.expr()?;
            if items.is_empty() && self.eat("for") {
                return self.comprehension(start, brackets, item, close);
            }
            items.push(item);
            self.separator(close)?;
        }
        self.node(start, ExprKind::Collection(brackets, items))
    }

    fn comprehension(
        &mut self,
        start: Span,
        brackets: Brackets,
        item: Expr,
        close: &str,
    ) -> Parse<Expr> {
        let variable = self.name("a variable's name")?;
        self.expect("in")?;
        let source = self.expr()?;
        let filter = if self.eat("if") { Some(self.expr()?) } else { None };
        self.expect(close)?;
        let comprehension = Comprehension { brackets, item, variable, source, filter };
        self.node(start, ExprKind::Comprehension(comprehension))
    }

    fn record(&mut self) -> Parse<Expr> {
        let start = self.advance();
        let fields = self.list("}", Self::record_field)?;
        self.node(start, ExprKind::Record(fields))
    }

    fn record_field(&mut self) -> Parse<(Name, Expr)> {
        let name = self.word("a field's name")?;
        self.expect(":")?;
        Ok((name, self.expr()?))
    }

    fn size_of(&mut self) -> Parse<Expr> {
        let start = self.advance();
        self.expect("(")?;
        let ty = self.declared_type()?;
        self.expect(")")?;
        self.node(start, ExprKind::SizeOf(ty))
    }

    fn container_of(&mut self) -> Parse<Expr> {
        let start = self.advance();
        self.expect("(")?;
        let pointer = self.expr()?;
        self.expect(",")?;
        let record = self.type_name()?;
        self.expect(",")?;
        let member = self.path()?;
        self.eat(",");
        self.expect(")")?;
        self.node(start, ExprKind::ContainerOf(pointer, record, member))
    }

    /// `name[…](`. An element is never called, so this cannot be an index.
    fn sees_template_use(&self) -> bool {
        if self.ahead(1).text != "[" {
            return false;
        }
        let bracket = (2..).find(|&distance| matches!(self.ahead(distance).text, "[" | "]" | ""));
        bracket.is_some_and(|at| self.ahead(at).text == "]" && self.ahead(at + 1).text == "(")
    }

    fn apply(&mut self) -> Parse<Expr> {
        let callee = self.name("an expression")?;
        let template = if self.eat("[") { self.list("]", Self::template_arg)? } else { Vec::new() };
        self.expect("(")?;
        let args = self.list(")", Self::expr)?;
        self.node(callee.span, ExprKind::Apply(Apply { callee, template, args }))
    }

    fn template_arg(&mut self) -> Parse<TemplateArg> {
        if self.sees_long_type_name() {
            return Ok(TemplateArg::Path(vec![self.type_name()?]));
        }
        if self.sees_word() && self.literal().is_none() {
            return self.path().map(TemplateArg::Path);
        }
        let unfit = self.refuse(
            "a template argument is a type, a member, a constant, a predicate or a pure function",
            "other values go in the round brackets",
        );
        let literal = self.unary()?;
        match *literal.kind {
            ExprKind::Int(_) | ExprKind::Bool(_) | ExprKind::Null => {
                Ok(TemplateArg::Literal(literal))
            }
            _ => Err(unfit),
        }
    }
}
