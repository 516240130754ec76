//! Evaluates C expressions as it parses them: roots, and the bodies of macros.

mod lexer;
mod operand;

use heapwright_heap::{TypeId, Types};
use heapwright_shape::ir::Arith;
use heapwright_shape::{Diagnostic, Program};

use crate::debug::Linked;
use crate::memory::Absence;
use lexer::Token;
pub use operand::{Form, Operand};

const MAX_NESTING: usize = 32;
/// How deeply one macro may be defined by others.
const MAX_EXPANSION: usize = 12;

/// From loose to tight.
const LEVELS: [&[(&str, Arith)]; 6] = [
    &[("|", Arith::BitOr)],
    &[("^", Arith::BitXor)],
    &[("&", Arith::BitAnd)],
    &[("<<", Arith::Shl), (">>", Arith::Shr)],
    &[("+", Arith::Add), ("-", Arith::Sub)],
    &[("*", Arith::Mul), ("/", Arith::Div), ("%", Arith::Rem)],
];

/// Why an expression has no value.
#[derive(Clone, Debug)]
pub enum Refusal {
    Invalid(Diagnostic),
    /// It needs memory that the file leaves out.
    Missing(Diagnostic),
}

impl From<Diagnostic> for Refusal {
    fn from(diagnostic: Diagnostic) -> Refusal {
        Refusal::Invalid(diagnostic)
    }
}

pub type Outcome<T> = Result<T, Refusal>;

fn refuse<T>(message: impl Into<String>) -> Outcome<T> {
    Err(Diagnostic::unplaced(message).into())
}

/// What names mean, and what memory holds.
pub trait Scope {
    fn program(&mut self) -> &mut dyn Program;

    /// `within` is the function or file before a `::`.
    fn value(&mut self, within: Option<&str>, name: &str) -> Outcome<Operand>;

    fn bits(&self, address: u64, bit: u64, width: u32) -> Result<u64, Absence>;

    fn missing(&self, address: u64) -> Refusal {
        Refusal::Missing(Diagnostic::unplaced(format!(
            "the memory at {address:#x} is not in the core"
        )))
    }
}

pub fn evaluate(text: &str, scope: &mut dyn Scope) -> Outcome<Operand> {
    let tokens = lexer::tokens(text).or_else(refuse)?;
    let mut parser = Parser { rest: &tokens, scope, depth: 0 };
    let value = parser.binary(0)?;
    if parser.rest.is_empty() { Ok(value) } else { refuse("there is more after its end") }
}

/// The words in an expression, which may name variables.
pub fn words(text: &str) -> Vec<&str> {
    let word = |token| if let Token::Word(word) = token { Some(word) } else { None };
    lexer::tokens(text).unwrap_or_default().into_iter().filter_map(word).collect()
}

/// The integer that a macro's body stands for. `depth` counts the macros being expanded.
pub fn constant(body: &str, linked: &mut Linked, depth: usize) -> Option<i128> {
    struct Constants<'a>(&'a mut Linked, usize);
    impl Scope for Constants<'_> {
        fn program(&mut self) -> &mut dyn Program {
            self.0
        }

        fn value(&mut self, _: Option<&str>, name: &str) -> Outcome<Operand> {
            let Some(value) = self.0.constant(name, self.1) else { return refuse(name) };
            Ok(Operand { ty: Types::LONG_LONG, form: Form::Value(value) })
        }

        fn bits(&self, _: u64, _: u64, _: u32) -> Result<u64, Absence> {
            Err(Absence::Unmapped)
        }
    }
    let mut scope = (depth <= MAX_EXPANSION).then_some(Constants(linked, depth))?;
    let (ty, value) = evaluate(body, &mut scope).ok()?.load(&mut scope).ok()?;
    linked.types().pointee(ty).is_none().then_some(value)
}

struct Parser<'a> {
    rest: &'a [Token<'a>],
    scope: &'a mut dyn Scope,
    depth: usize,
}

impl<'a> Parser<'a> {
    fn eat(&mut self, sign: &str) -> bool {
        let found = self.rest.first() == Some(&Token::Sign(sign));
        self.rest = &self.rest[usize::from(found)..];
        found
    }

    fn expect(&mut self, sign: &str) -> Outcome<()> {
        if self.eat(sign) { Ok(()) } else { refuse(format!("a `{sign}` is missing")) }
    }

    fn word(&mut self) -> Outcome<&'a str> {
        match self.rest.split_off_first() {
            Some(Token::Word(word)) => Ok(word),
            _ => refuse("a name is missing"),
        }
    }

    fn number(&mut self, ty: TypeId, value: i128) -> Operand {
        Operand::number(self.scope.program().types(), ty, value)
    }

    fn binary(&mut self, level: usize) -> Outcome<Operand> {
        let Some(signs) = LEVELS.get(level) else { return self.unary() };
        let mut left = self.binary(level + 1)?;
        while let Some((_, op)) = signs.iter().find(|(sign, _)| self.eat(sign)) {
            left = left.apply(*op, self.binary(level + 1)?, self.scope)?;
        }
        Ok(left)
    }

    fn unary(&mut self) -> Outcome<Operand> {
        self.depth += 1;
        let value = if self.depth > MAX_NESTING {
            return refuse(format!("it nests more than {MAX_NESTING} deep"));
        } else if self.eat("&") {
            self.unary()?.address(self.scope)?
        } else if self.eat("*") {
            self.unary()?.target(self.scope)?
        } else if self.eat("-") {
            self.number(Types::INT, 0).apply(Arith::Sub, self.unary()?, self.scope)?
        } else if self.eat("~") {
            self.number(Types::INT, -1).apply(Arith::Sub, self.unary()?, self.scope)?
        } else if let Some(ty) = self.parenthesised_type()? {
            let (_, value) = self.unary()?.load(self.scope)?;
            self.number(ty, value)
        } else {
            self.postfix()?
        };
        self.depth -= 1;
        Ok(value)
    }

    /// Takes `(T *)` and the like, if that is what comes next.
    fn parenthesised_type(&mut self) -> Outcome<Option<TypeId>> {
        let [Token::Sign("("), inside @ ..] = self.rest else { return Ok(None) };
        let word =
            |token: &Token<'a>| if let Token::Word(word) = token { Some(*word) } else { None };
        let mut words: Vec<&str> = inside.iter().map_while(word).collect();
        let stars = inside[words.len()..].iter().take_while(|&&t| t == Token::Sign("*")).count();
        let [Token::Sign(")"), after @ ..] = &inside[words.len() + stars..] else {
            return Ok(None);
        };
        words.retain(|word| !matches!(*word, "const" | "volatile"));
        let name = words.join(" ");
        let is_value = words.len() == 1 && stars == 0 && self.scope.value(None, &name).is_ok();
        let program = self.scope.program();
        let ty = match program.type_named(&name).or_else(refuse)? {
            Some(ty) if !is_value => ty,
            _ if words.len() <= 1 && stars == 0 => return Ok(None),
            _ => {
                let unknown = Diagnostic::unplaced(format!("there is no type `{name}`"));
                return Err(unknown
                    .suggest(words.last().unwrap_or(&""), program.type_names())
                    .into());
            }
        };
        self.rest = after;
        Ok(Some((0..stars).fold(ty, |ty, _| program.types_mut().pointer_to(ty))))
    }

    fn postfix(&mut self) -> Outcome<Operand> {
        let mut value = self.primary()?;
        loop {
            value = if self.eat(".") || self.eat("->") {
                value.member(self.word()?, self.scope)?
            } else if self.eat("[") {
                let index = self.binary(0)?;
                self.expect("]")?;
                value.apply(Arith::Add, index, self.scope)?.target(self.scope)?
            } else {
                return Ok(value);
            };
        }
    }

    fn primary(&mut self) -> Outcome<Operand> {
        match self.rest.split_off_first().copied() {
            Some(Token::Word(within) | Token::Quoted(within)) if self.eat("::") => {
                let name = self.word()?;
                self.scope.value(Some(within), name)
            }
            Some(Token::Word("NULL" | "null" | "false")) => Ok(self.number(Types::INT, 0)),
            Some(Token::Word("true")) => Ok(self.number(Types::INT, 1)),
            Some(Token::Word("sizeof")) => {
                let ty =
                    self.parenthesised_type()?.map_or_else(|| self.unary().map(|of| of.ty), Ok)?;
                let size = self.scope.program().types()[ty].size;
                Ok(self.number(Types::LONG_LONG, size.into()))
            }
            Some(Token::Word(name)) => self.scope.value(None, name),
            Some(Token::Quoted(text)) if text.len() == 1 => {
                Ok(self.number(Types::INT, text.as_bytes()[0].into()))
            }
            Some(Token::Number(value, name)) => {
                let ty = self.scope.program().type_named(name).or_else(refuse)?;
                Ok(self.number(ty.unwrap_or(Types::LONG_LONG), value))
            }
            Some(Token::Sign("(")) => {
                let value = self.binary(0)?;
                self.expect(")").map(|()| value)
            }
            _ => refuse("a value is missing"),
        }
    }
}
