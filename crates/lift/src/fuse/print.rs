//! Spells terms in the shape language.

use crate::Obstacle;
use crate::facts::{Clause, EQUAL, Facts, GREATER, LESS, Test, UNEQUAL};
use crate::term::{Form, Operator, Sort, Term, limits};

pub type Text = Result<String, Obstacle>;

/// What a scope puts in the place of a term that it cannot work out itself.
pub enum StandIn {
    Name(String),
    Term(Term),
}

pub trait Scope {
    fn stand_in(&mut self, term: &Term) -> Result<Option<StandIn>, Obstacle>;
}

pub struct Printer<'s> {
    pub scope: &'s mut dyn Scope,
    /// A read through a pointer that may be null is guarded.
    pub facts: Facts,
}

/// Text, with whether it needs no brackets as an operand.
struct Piece(String, bool);

impl Piece {
    fn operand(self) -> String {
        if self.1 { self.0 } else { format!("({})", self.0) }
    }
}

impl Printer<'_> {
    /// A [bit](Sort::Bit) is written as a `bool`.
    pub fn value(&mut self, term: &Term, sort: Sort) -> Text {
        self.piece(&self.facts.term(term), sort).map(|piece| piece.0)
    }

    pub fn clause(&mut self, clause: &Clause) -> Text {
        let (outer, mut tests) = (self.facts.clone(), Vec::new());
        for test in clause {
            tests.push(self.test(test)?.0);
            self.facts.assume(test.negated());
        }
        self.facts = outer;
        Ok(if tests.is_empty() { "false".into() } else { tests.join(" || ") })
    }

    fn test(&mut self, test: &Test) -> Result<Piece, Obstacle> {
        let is_flag = test.left.sort() == Sort::Bit && test.right.constant() == Some(0);
        // A test and its negation have one stand-in.
        let is_upright = test.orders & EQUAL == 0;
        let flag = match is_flag {
            true => Some(self.piece(&test.left, Sort::Bit)?),
            false => self.stand_in(&test.being(is_upright).bit(), Sort::Bit)?,
        };
        if let Some(flag) = flag {
            return Ok(Piece(
                format!("{}{}", if is_upright { "" } else { "!" }, flag.operand()),
                true,
            ));
        }
        let sign = match test.orders {
            LESS => "<",
            EQUAL => "==",
            GREATER => ">",
            UNEQUAL => "!=",
            orders if orders & LESS != 0 => "<=",
            _ => ">=",
        };
        let sort = test.left.sort().max(test.right.sort()).max(Sort::Number);
        Ok(Piece(
            format!(
                "{} {sign} {}",
                self.operand(&test.left, sort)?,
                self.operand(&test.right, sort)?
            ),
            false,
        ))
    }

    fn operand(&mut self, term: &Term, sort: Sort) -> Text {
        self.piece(term, sort).map(Piece::operand)
    }

    fn stand_in(&mut self, term: &Term, sort: Sort) -> Result<Option<Piece>, Obstacle> {
        match self.scope.stand_in(term)? {
            Some(StandIn::Name(name)) => Ok(Some(converted(Piece(name, true), term.sort(), sort))),
            Some(StandIn::Term(other)) => self.piece(&self.facts.term(&other), sort).map(Some),
            None => Ok(None),
        }
    }

    fn piece(&mut self, term: &Term, sort: Sort) -> Result<Piece, Obstacle> {
        if let Some(number) = term.constant() {
            return Ok(Piece(literal(number, sort), true));
        } else if let Some(piece) = self.stand_in(term, sort)? {
            return Ok(piece);
        }
        let piece = match &**term {
            Form::Read(base, _) | Form::Unbox(base, _)
                if self.facts.truth(&Test::is_set(base)) != Some(true) =>
            {
                return self.choice(&Test::is_set(base), [term, &Term::of(0)], sort);
            }
            Form::If(test, then, otherwise) => return self.choice(test, [then, otherwise], sort),
            Form::Read(base, field) => {
                Piece(format!("{}.{}", self.operand(base, base.sort())?, field.path), true)
            }
            Form::Unbox(boxed, _) => {
                Piece(format!("{} as int", self.operand(boxed, boxed.sort())?), false)
            }
            _ => self.number(term)?,
        };
        Ok(converted(piece, term.sort(), sort))
    }

    fn number(&mut self, term: &Term) -> Result<Piece, Obstacle> {
        let mut operand = |part: &Term| match part.target() {
            Some(_) => Err("it uses the address of a member".to_owned()),
            None => self.operand(part, Sort::Number),
        };
        let text = match &**term {
            Form::Sum(parts, offset) => {
                let mut text = String::new();
                for (part, times) in parts {
                    let factor = if times.abs() == 1 {
                        String::new()
                    } else {
                        format!("{} * ", times.abs())
                    };
                    text += &format!(
                        " {} {factor}{}",
                        if *times < 0 { '-' } else { '+' },
                        operand(part)?
                    );
                }
                if *offset != 0 {
                    text += &format!(" {} {}", if *offset < 0 { '-' } else { '+' }, offset.abs());
                }
                text.strip_prefix(" + ").map_or_else(|| format!("0{text}"), String::from)
            }
            Form::Apply(operator, a, b) => {
                use Operator::*;
                let signs =
                    [(Mul, "*"), (Div, "/"), (Rem, "%"), (Shr, ">>"), (And, "&"), (Or, "|")];
                let sign = signs.iter().find(|sign| sign.0 == *operator).map_or("^", |sign| sign.1);
                format!("{} {sign} {}", operand(a)?, operand(b)?)
            }
            &Form::Wrap(ref inner, width, is_signed) => {
                match (operand(inner)?, limits(width, false).1) {
                    (inner, mask) if is_signed => {
                        format!("({inner} + {0:#x} & {mask:#x}) - {0:#x}", mask / 2 + 1)
                    }
                    (inner, mask) => format!("{inner} & {mask:#x}"),
                }
            }
            _ => return Err("it depends on more than the fields of its input".into()),
        };
        Ok(Piece(text, false))
    }

    fn choice(&mut self, test: &Test, sides: [&Term; 2], sort: Sort) -> Result<Piece, Obstacle> {
        let (condition, outer) = (self.test(test)?, self.facts.clone());
        if sides.map(Term::constant) == [Some(1), Some(0)] {
            return Ok(converted(condition, Sort::Bit, sort));
        }
        let mut texts = Vec::new();
        for (side, truth) in sides.into_iter().zip([true, false]) {
            self.facts = outer.with(test.being(truth));
            texts.push(self.piece(side, sort)?);
        }
        self.facts = outer;
        let (is_direct, is_crossed) =
            (sides == [&test.left, &test.right], sides == [&test.right, &test.left]);
        if (is_direct || is_crossed)
            && sort == Sort::Number
            && !matches!(test.orders, EQUAL | UNEQUAL)
        {
            let name = if is_direct == (test.orders & LESS != 0) { "min" } else { "max" };
            return Ok(Piece(format!("{name}({}, {})", texts[0].0, texts[1].0), true));
        }
        let texts = Vec::from_iter(texts.into_iter().map(Piece::operand));
        Ok(Piece(format!("{} ? {}", condition.0, texts.join(" : ")), false))
    }
}

fn literal(number: i128, sort: Sort) -> String {
    match sort {
        Sort::Bit => (number != 0).to_string(),
        Sort::Pointer(_) if number == 0 => "null".into(),
        _ => number.to_string(),
    }
}

fn converted(piece: Piece, from: Sort, to: Sort) -> Piece {
    match (from, to) {
        (Sort::Bit, Sort::Number) => Piece(format!("{} ? 1 : 0", piece.0), false),
        (Sort::Number, Sort::Bit) => Piece(format!("{} != 0", piece.operand()), false),
        _ => piece,
    }
}
