//! Finds the equation that picks an iterator's elements, so that an index can stand in for a scan.
//!
//! In `Person.allInstances->forAll(p | p <> self implies p.id <> self.id)` only those with
//! `p.id = self.id` can decide the result.

use std::rc::Rc;

use crate::expr::{Expr, Iterator, Logic, Node, Operator, bit};
use crate::types::Type;

type Key = (Rc<Expr>, Rc<Expr>);

pub fn find(kind: Iterator, variable: usize, body: &Expr) -> Option<Key> {
    match kind {
        _ if variable >= 63 => None,
        Iterator::ForAll => settles(body, true, variable),
        Iterator::Exists | Iterator::Select | Iterator::Any => settles(body, false, variable),
        _ => None,
    }
}

/// Two terms such that `expr` is `outcome` wherever they differ.
fn settles(expr: &Expr, outcome: bool, variable: usize) -> Option<Key> {
    let either = |a, of_a, b| settles(a, of_a, variable).or_else(|| settles(b, outcome, variable));
    match (&expr.node, outcome) {
        (Node::Logic(Logic::And, a, b), false) | (Node::Logic(Logic::Or, a, b), true) => {
            either(a, outcome, b)
        }
        (Node::Logic(Logic::Implies, a, b), true) => either(a, false, b),
        (Node::Apply(Operator::Not, args), _) => settles(&args[0], !outcome, variable),
        (Node::Apply(Operator::Equal, args), false)
        | (Node::Apply(Operator::Unequal, args), true) => {
            // Reals are equal when they are close, which no index can tell.
            let splits = |(own, other): &(&Rc<Expr>, &Rc<Expr>)| {
                own.free == bit(variable) && other.free & bit(variable) == 0 && own.ty != Type::Real
            };
            let sides = [(&args[0], &args[1]), (&args[1], &args[0])].into_iter().find(splits);
            sides.map(|(own, other)| (own.clone(), other.clone()))
        }
        _ => None,
    }
}
