//! Conditions, and what is known of them.

use std::ops::Not;

use crate::int::Int;
use crate::store::Logic;

/// A node of the logic, and in the lowest bit whether it is negated.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bool(u32);

#[derive(Clone, Copy, Debug)]
pub enum Node {
    True,
    AtMostZero(Int),
    Zero(Int),
    And(Bool, Bool),
}

impl Bool {
    pub const TRUE: Bool = Bool(0);
    pub const FALSE: Bool = Bool(1);

    #[inline]
    pub fn of(truth: bool) -> Bool {
        Bool(u32::from(!truth))
    }

    /// As it is written; see [`Logic::truth`] for what is known.
    #[inline]
    pub fn literal(self) -> Option<bool> {
        (self.0 < 2).then_some(self.0 == 0)
    }

    #[inline]
    pub fn is_negated(self) -> bool {
        self.0 & 1 == 1
    }

    /// Itself, or else its negation.
    #[inline]
    pub fn being(self, truth: bool) -> Bool {
        Bool(self.0 ^ u32::from(!truth))
    }
}

impl Not for Bool {
    type Output = Bool;

    #[inline]
    fn not(self) -> Bool {
        Bool(self.0 ^ 1)
    }
}

fn common_divisor(a: i128, b: i128) -> i128 {
    if b == 0 { a.abs() } else { common_divisor(b, a % b) }
}

impl Logic {
    #[inline]
    pub(crate) fn node(&self, condition: Bool) -> Node {
        self.nodes[condition.0 as usize / 2]
    }

    #[inline]
    fn formula(&mut self, node: Node) -> Bool {
        self.nodes.push(node);
        Bool((self.nodes.len() as u32 - 1) * 2)
    }

    /// A normal term over the common divisor of its factors, rounded up, and whether that is exact.
    #[inline]
    pub(crate) fn reduced(&mut self, term: Int) -> (Int, bool) {
        let term = self.normal(term);
        if term.len == 0 || self.item(term, 0).1.abs() == 1 {
            return (term, true);
        }
        let divisor =
            self.items(term).iter().fold(0, |so_far, item| common_divisor(so_far, item.1));
        let start = self.items.len() as u32;
        for index in 0..term.len {
            let (var, times) = self.item(term, index);
            self.items.push((var, times / divisor));
        }
        let offset = -(-term.offset).div_euclid(divisor);
        (Int { start, len: term.len, offset }, term.offset % divisor == 0)
    }

    #[inline]
    pub fn le(&mut self, a: impl Into<Int>, b: impl Into<Int>) -> Bool {
        let (a, b) = (self.normal(a.into()), self.normal(b.into()));
        let difference = self.sub(a, b);
        match self.reduced(difference).0 {
            Int { len: 0, offset, .. } => Bool::of(offset <= 0),
            term => self.formula(Node::AtMostZero(term)),
        }
    }

    #[inline]
    pub fn lt(&mut self, a: impl Into<Int>, b: impl Into<Int>) -> Bool {
        !self.le(b, a)
    }

    #[inline]
    pub fn eq(&mut self, a: impl Into<Int>, b: impl Into<Int>) -> Bool {
        let (a, b) = (self.normal(a.into()), self.normal(b.into()));
        if self.items(a) == self.items(b) {
            return Bool::of(a.offset() == b.offset());
        }
        let difference = self.sub(a, b);
        match self.reduced(difference) {
            (Int { len: 0, offset, .. }, _) => Bool::of(offset == 0),
            (term, true) => self.formula(Node::Zero(term)),
            (_, false) => Bool::FALSE,
        }
    }

    pub fn within(&mut self, term: Int, least: impl Into<Int>, most: impl Into<Int>) -> Bool {
        let (above, below) = (self.le(least, term), self.le(term, most));
        self.and(above, below)
    }

    #[inline]
    pub fn and(&mut self, a: Bool, b: Bool) -> Bool {
        match (a, b) {
            (Bool::FALSE, _) | (_, Bool::TRUE) => a,
            (_, Bool::FALSE) | (Bool::TRUE, _) => b,
            _ => self.formula(Node::And(a, b)),
        }
    }

    #[inline]
    pub fn or(&mut self, a: Bool, b: Bool) -> Bool {
        !self.and(!a, !b)
    }

    pub fn either(&mut self, condition: Bool, then: Bool, otherwise: Bool) -> Bool {
        let (first, second) = (self.or(!condition, then), self.or(condition, otherwise));
        self.and(first, second)
    }

    /// What follows directly from the facts.
    #[inline]
    pub fn truth(&mut self, condition: Bool) -> Option<bool> {
        condition.literal().or_else(|| Some(self.judge(condition)? != condition.is_negated()))
    }

    /// Leaves the negation aside.
    fn judge(&mut self, condition: Bool) -> Option<bool> {
        match self.node(condition) {
            Node::True => Some(true),
            Node::AtMostZero(term) => {
                let term = self.normal(term);
                let (least, most) = self.interval(term);
                if most <= 0 || least > 0 {
                    Some(most <= 0)
                } else if self.is_bounded(term, 1, 0) {
                    Some(true)
                } else {
                    self.is_bounded(term, -1, -1).then_some(false)
                }
            }
            Node::Zero(term) => {
                let term = self.normal(term);
                let (least, most) = self.interval(term);
                let differs = least > 0
                    || most < 0
                    || self.is_bounded(term, 1, -1)
                    || self.is_bounded(term, -1, -1)
                    || self.is_excluded(term);
                if differs { Some(false) } else { (least == most).then_some(true) }
            }
            Node::And(a, b) => match self.truth(a) {
                Some(false) => Some(false),
                Some(true) => self.truth(b),
                None => self.truth(b).filter(|&truth| !truth),
            },
        }
    }

    /// Whether `a <= b + slack` is known.
    #[inline]
    pub fn knows_le(&mut self, a: Int, b: Int, slack: i128) -> bool {
        let (a, b) = (self.normal(a), self.normal(b));
        if self.items(a) == self.items(b) {
            return a.offset.saturating_sub(b.offset) <= slack;
        }
        let term = self.sub(a, b);
        self.interval(term).1 <= slack || self.is_bounded(term, 1, slack)
    }

    /// Calls `each` with every term that a condition compares.
    pub fn terms(&self, condition: Bool, each: &mut dyn FnMut(Int)) {
        match self.node(condition) {
            Node::True => {}
            Node::AtMostZero(term) | Node::Zero(term) => each(term),
            Node::And(a, b) => [a, b].into_iter().for_each(|part| self.terms(part, each)),
        }
    }
}
