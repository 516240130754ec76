//! Parses OCL.

use heapwright_shape::Span;

use super::lexer::{Class, unquote};
use super::{Binder, Form, Parser, Property, Tail, Term};
use crate::types::Kind;
use crate::value::Value;
use crate::{Checked, error};

/// How deep a tree may be, which bounds a chain such as `a and b and c`.
const MAX_DEPTH: u32 = 2000;

/// From the loosest to the tightest.
const LEVELS: [&[&str]; 8] = [
    &["implies"],
    &["or"],
    &["xor"],
    &["and"],
    &["=", "<>"],
    &["<", ">", "<=", ">="],
    &["+", "-"],
    &["*", "/", "div"],
];
const QUERIES: [&str; 11] = [
    "select",
    "reject",
    "collect",
    "collectNested",
    "forAll",
    "exists",
    "one",
    "any",
    "isUnique",
    "sortedBy",
    "closure",
];
const TYPE_TESTS: [&str; 5] =
    ["oclAsType", "oclIsKindOf", "oclIsTypeOf", "selectByKind", "selectByType"];

fn depth<'t>(terms: impl IntoIterator<Item = &'t Term>) -> u32 {
    terms.into_iter().map(|term| term.depth).max().unwrap_or(0)
}

impl Parser<'_> {
    pub(super) fn term(&self, form: Form, start: Span) -> Checked<Term> {
        let below = match &form {
            Form::Collection(_, items) => {
                depth(items.iter().flat_map(|(first, last)| [first].into_iter().chain(last)))
            }
            Form::Tuple(parts) => depth(parts.iter().map(|(_, part)| part)),
            Form::If(parts) => depth(&**parts),
            Form::Let(_, value, body) => depth([&**value, &**body]),
            Form::Operator(_, args) => depth(args),
            Form::Property(property) => depth(&property.source).max(match &property.tail {
                Tail::Plain(lists) => depth(lists.iter().flatten()),
                Tail::Call(args) => depth(args),
                Tail::Type(_) => 0,
                Tail::Query(binders, body) => body.depth + binders.len() as u32,
                Tail::Iterate(binders, _, start, body) => {
                    depth([start, body]) + binders.len() as u32
                }
            }),
            _ => 0,
        };
        if below >= MAX_DEPTH {
            return error(start, format!("this expression is over {MAX_DEPTH} operations deep"));
        }
        Ok(Term { form, span: self.since(start), depth: below + 1 })
    }

    pub fn expression(&mut self) -> Checked<Term> {
        self.nested(|parser| parser.binary(0))
    }

    fn binary(&mut self, loosest: usize) -> Checked<Term> {
        let start = self.peek().span;
        let mut left = self.unary()?;
        while let Some(level) =
            (loosest..LEVELS.len()).find(|&at| LEVELS[at].contains(&self.peek().text))
        {
            let (operator, right) = (self.word(), self.binary(level + 1)?);
            left = self.term(Form::Operator(operator, vec![left, right]), start)?;
        }
        Ok(left)
    }

    fn unary(&mut self) -> Checked<Term> {
        let start = self.peek().span;
        if self.sees("-") && self.ahead(1).text == "2147483648" {
            self.at += 2;
            return self.term(Form::Constant(Value::Int(i32::MIN)), start);
        } else if ["not", "-", "+"].contains(&self.peek().text) {
            let (operator, operand) = (self.word(), self.nested(Self::unary)?);
            return self.term(Form::Operator(operator, vec![operand]), start);
        }
        let mut term = self.primary()?;
        while self.sees(".") || self.sees("->") {
            let arrow = self.bump().text == "->";
            let form = self.property(Some(term), arrow)?;
            term = self.term(form, start)?;
        }
        Ok(term)
    }

    fn primary(&mut self) -> Checked<Term> {
        let token = self.peek();
        if self.eat("(") {
            let inner = self.expression()?;
            self.expect(")")?;
            return Ok(Term { span: self.since(token.span), ..inner });
        }
        let form = match (self.constant()?, token.text) {
            (Some(value), _) => Form::Constant(value),
            (_, "if") => self.conditional()?,
            (_, "let") => return self.bindings(),
            (_, "#") if self.eat("#") => Form::Literal(None, self.name()?),
            (_, "@") if self.eat("@") => Form::Object(self.name()?),
            (_, "oclEmpty") if self.eat("oclEmpty") => Form::Empty(self.type_argument()?),
            (_, "oclUndefined" | "null") if self.eat(token.text) => {
                Form::Undefined(self.type_argument()?)
            }
            (_, "Tuple") if self.eat("Tuple") => {
                Form::Tuple(self.enclosed(["{", "}"], Self::tuple_part)?)
            }
            (_, text) if Kind::named(text).is_some() => self.collection()?,
            _ if self.sees_name() => self.property(None, false)?,
            _ => return self.expected("an expression"),
        };
        self.term(form, token.span)
    }

    fn constant(&mut self) -> Checked<Option<Value>> {
        let token = self.peek();
        let too_large = || error(token.span, "this number is too large");
        let value = match (token.class, token.text) {
            (Class::Integer, digits) => digits.parse().map(Value::Int).or_else(|_| too_large())?,
            (Class::Real, digits) => match digits.parse::<f64>() {
                Ok(real) if real.is_finite() => Value::Real(real),
                _ => too_large()?,
            },
            (Class::Text, _) => Value::text(unquote(token)?),
            (Class::Quoted, _) => return error(token.span, "OCL writes a string in single quotes"),
            (_, "true" | "false") => Value::Bool(token.text == "true"),
            (_, "*") => Value::Unlimited,
            (_, "Undefined") => Value::Undefined,
            (_, "null") if self.ahead(1).text != "(" => Value::Undefined,
            _ => return Ok(None),
        };
        self.bump();
        Ok(Some(value))
    }

    fn after(&mut self, text: &str) -> Checked<Term> {
        self.expect(text)?;
        self.expression()
    }

    fn conditional(&mut self) -> Checked<Form> {
        let parts = [self.after("if")?, self.after("then")?, self.after("else")?];
        self.expect("endif").map(|()| Form::If(parts.into()))
    }

    fn bindings(&mut self) -> Checked<Term> {
        let (start, mut bindings) = (self.peek().span, Vec::new());
        while self.eat("let") {
            bindings.extend(self.list(|parser| Ok((parser.binder()?, parser.after("=")?)))?);
            self.expect("in")?;
        }
        let body = self.expression()?;
        bindings.into_iter().rev().try_fold(body, |body, (binder, value)| {
            self.term(Form::Let(binder, value.into(), body.into()), start)
        })
    }

    fn collection(&mut self) -> Checked<Form> {
        let kind = Kind::named(self.peek().text).filter(|&kind| kind != Kind::Collection);
        if let Some(kind) = kind.filter(|_| self.ahead(1).text == "{") {
            self.bump();
            let item = |parser: &mut Self| {
                Ok((
                    parser.expression()?,
                    parser.eat("..").then(|| parser.expression()).transpose()?,
                ))
            };
            return Ok(Form::Collection(kind, self.enclosed(["{", "}"], item)?));
        }
        let ty = self.type_name()?;
        self.expect("{")?;
        self.expect("}").map(|()| Form::Empty(ty))
    }

    /// `a = 1`, `a : Integer = 1` or `a : 1`.
    fn tuple_part(&mut self) -> Checked<(Binder, Term)> {
        let start = self.at;
        if let Ok(binder) = self.binder()
            && self.eat("=")
        {
            return Ok((binder, self.expression()?));
        }
        self.at = start;
        Ok(((self.name()?, None), self.after(":")?))
    }

    fn property(&mut self, source: Option<Term>, arrow: bool) -> Checked<Form> {
        let name = self.qualified_name()?;
        if source.is_none() && self.eat("::") {
            return Ok(Form::Literal(Some(name), self.name()?));
        }
        let mut lists = Vec::new();
        while self.sees("[") {
            lists.push(self.enclosed(["[", "]"], Self::expression)?);
        }
        if self.sees("@") && self.ahead(1).text == "pre" {
            self.at += 2;
            let span = self.since(name.span);
            let mark = super::Word { text: "@pre".into(), span };
            let args = self.sees("(").then(|| self.enclosed(["(", ")"], Self::expression));
            return Ok(Form::Operator(mark, args.transpose()?.unwrap_or_default()));
        }
        let tail = match &*name.text {
            _ if !self.sees("(") => Tail::Plain(lists),
            "iterate" => self.iteration()?,
            text if TYPE_TESTS.contains(&text) => Tail::Type(self.type_argument()?),
            text if QUERIES.contains(&text) => {
                self.bump();
                let start = self.at;
                let binders = self.list(Self::binder).ok().filter(|_| self.eat("|"));
                self.at = if binders.is_some() { self.at } else { start };
                let body = self.expression()?;
                self.expect(")")?;
                Tail::Query(binders.unwrap_or_default(), body)
            }
            _ => Tail::Call(self.enclosed(["(", ")"], Self::expression)?),
        };
        Ok(Form::Property(Property { source, arrow, name, tail }.into()))
    }

    fn iteration(&mut self) -> Checked<Tail> {
        self.expect("(")?;
        let binders = self.list(Self::binder)?;
        self.expect(";")?;
        let (total, start, body) = (self.binder()?, self.after("=")?, self.after("|")?);
        self.expect(")").map(|()| Tail::Iterate(binders, total, start, body))
    }
}
