//! Terms and conditions that belong to no logic, so that they can be kept and taken to another.

use crate::bits::Bitwise;
use crate::formula::{Bool, Node};
use crate::int::{Int, Var};
use crate::store::{Definition, Logic};

/// A constant plus multiples of numbered variables, in order.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Sum {
    pub items: Vec<(usize, i128)>,
    pub offset: i128,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Claim {
    True,
    AtMostZero(Sum),
    Zero(Sum),
    Not(Box<Claim>),
    And(Box<[Claim; 2]>),
}

/// A [`Definition`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Rule {
    Free,
    Choice(Claim, [Sum; 2]),
    Quotient([Sum; 2]),
    Remainder([Sum; 2]),
    Product([Sum; 2]),
    Bits(Bitwise, [Sum; 2]),
}

/// Gives a variable's number, and what must be added to that one to make it.
pub type Numbering<'n> = &'n dyn Fn(Var) -> (usize, i128);

impl Sum {
    fn renumbered(&self, number: &dyn Fn(usize) -> usize) -> Sum {
        let mut items = Vec::from_iter(self.items.iter().map(|&(var, times)| (number(var), times)));
        items.sort_unstable();
        Sum { items, offset: self.offset }
    }
}

impl Claim {
    pub fn variables(&self, each: &mut dyn FnMut(usize)) {
        match self {
            Claim::True => {}
            Claim::AtMostZero(sum) | Claim::Zero(sum) => sum.items.iter().for_each(|it| each(it.0)),
            Claim::Not(inner) => inner.variables(each),
            Claim::And(parts) => parts.iter().for_each(|part| part.variables(each)),
        }
    }

    pub fn renumbered(&self, number: &dyn Fn(usize) -> usize) -> Claim {
        match self {
            Claim::True => Claim::True,
            Claim::AtMostZero(sum) => Claim::AtMostZero(sum.renumbered(number)),
            Claim::Zero(sum) => Claim::zero(sum.renumbered(number)),
            Claim::Not(inner) => Claim::Not(inner.renumbered(number).into()),
            Claim::And(parts) => {
                Claim::And(parts.each_ref().map(|it| it.renumbered(number)).into())
            }
        }
    }

    /// Of a sum and its negation, it always has the same one.
    fn zero(mut sum: Sum) -> Claim {
        if sum.items.first().is_some_and(|first| first.1 < 0) {
            sum.items.iter_mut().for_each(|item| item.1 = -item.1);
            sum.offset = -sum.offset;
        }
        Claim::Zero(sum)
    }
}

impl Logic {
    pub(crate) fn sum_of(&self, term: Int, number: Numbering) -> Sum {
        let mut sum = Sum { items: Vec::new(), offset: term.offset() };
        for &(var, times) in self.items(term) {
            let (place, shift) = number(var);
            sum.items.push((place, times));
            sum.offset += shift * times;
        }
        sum.items.sort_unstable();
        sum
    }

    pub(crate) fn claim_of(&self, condition: Bool, number: Numbering) -> Claim {
        let upright = match self.node(condition) {
            Node::True => Claim::True,
            Node::AtMostZero(term) => Claim::AtMostZero(self.sum_of(term, number)),
            Node::Zero(term) => Claim::zero(self.sum_of(term, number)),
            Node::And(a, b) => Claim::And([a, b].map(|part| self.claim_of(part, number)).into()),
        };
        if condition.is_negated() { Claim::Not(upright.into()) } else { upright }
    }

    pub(crate) fn rule_of(&self, var: Var, number: Numbering) -> Rule {
        let both = |a, b| [a, b].map(|side| self.sum_of(side, number));
        match self.variables[var as usize].definition {
            Definition::Free | Definition::Address => Rule::Free,
            Definition::Choice(condition, a, b) => {
                Rule::Choice(self.claim_of(condition, number), both(a, b))
            }
            Definition::Quotient(a, b) => Rule::Quotient(both(a, b)),
            Definition::Remainder(a, b) => Rule::Remainder(both(a, b)),
            Definition::Product(a, b) => Rule::Product(both(a, b)),
            Definition::Bits(op, a, b) => Rule::Bits(op, both(a, b)),
        }
    }

    fn term_of(&mut self, sum: &Sum, terms: &[Int]) -> Int {
        let add = |so_far, &(var, times): &(usize, i128)| self.combine(so_far, times, terms[var]);
        sum.items.iter().fold(sum.offset.into(), add)
    }

    pub(crate) fn condition_of(&mut self, claim: &Claim, terms: &[Int]) -> Bool {
        match claim {
            Claim::True => Bool::TRUE,
            Claim::AtMostZero(sum) | Claim::Zero(sum) => {
                let term = self.term_of(sum, terms);
                if let Claim::Zero(_) = claim { self.eq(term, 0) } else { self.le(term, 0) }
            }
            Claim::Not(inner) => !self.condition_of(inner, terms),
            Claim::And(parts) => {
                let [a, b] = parts.each_ref().map(|part| self.condition_of(part, terms));
                self.and(a, b)
            }
        }
    }

    /// A term for a variable that has a rule about earlier ones.
    pub(crate) fn follow_rule(&mut self, rule: &Rule, range: (i128, i128), terms: &[Int]) -> Int {
        let (Rule::Choice(_, sides)
        | Rule::Quotient(sides)
        | Rule::Remainder(sides)
        | Rule::Product(sides)
        | Rule::Bits(_, sides)) = rule
        else {
            return self.fresh(range.0, range.1);
        };
        let [a, b] = sides.each_ref().map(|side| self.term_of(side, terms));
        match (rule, b.literal().filter(|&by| by > 0)) {
            (Rule::Choice(claim, _), _) => {
                let condition = self.condition_of(claim, terms);
                self.choice(condition, a, b)
            }
            (Rule::Quotient(_), Some(by)) => self.floor(a, by),
            (Rule::Remainder(_), Some(by)) => self.modulo(a, by),
            (Rule::Quotient(_), None) => self.define(Definition::Quotient(a, b), range).0,
            (Rule::Remainder(_), None) => self.define(Definition::Remainder(a, b), range).0,
            (&Rule::Bits(op, _), _) => self.bitwise(op, a, b),
            _ => self.mul(a, b),
        }
    }
}
