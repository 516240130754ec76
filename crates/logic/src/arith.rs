//! Operations that are not linear. Each stays linear where what is known allows.

use crate::formula::{Bool, Node};
use crate::int::Int;
use crate::store::{Definition, Logic};

/// Only this many of the latest definitions are looked at for one that can be used again.
const RECENT: usize = 256;

impl Logic {
    /// The variable with a definition, and whether it is new.
    pub(crate) fn define(&mut self, definition: Definition, range: (i128, i128)) -> (Int, bool) {
        for index in (self.defined.len().saturating_sub(RECENT)..self.defined.len()).rev() {
            let var = self.defined[index];
            if self.is_alike(self.variables[var as usize].definition, definition) {
                return (self.term(var), false);
            }
        }
        (self.declare(definition, range), true)
    }

    /// After a variable has been solved for: a function of equal arguments is equal, and one of
    /// known arguments is known. True if that gives a new fact.
    pub(crate) fn equate_functions(&mut self) -> bool {
        let definition =
            |logic: &Logic, at: usize| logic.variables[logic.defined[at] as usize].definition;
        let first = self.defined.len().saturating_sub(RECENT / 4);
        for at in first..self.defined.len() {
            let (own, result) = (definition(self, at), self.term(self.defined[at]));
            if matches!(own, Definition::Choice(..)) {
                continue;
            }
            let earlier = (first..at).find(|&other| self.is_alike(definition(self, other), own));
            let value = own
                .apply(|term| self.constant(term))
                .map(Int::of)
                .or(earlier.map(|other| self.term(self.defined[other])));
            if let Some(value) = value.filter(|&value| !self.same(value, result)) {
                let is_equal = self.eq(result, value);
                self.queue.new.push(is_equal);
            }
        }
        !self.queue.new.is_empty()
    }

    fn is_alike(&mut self, one: Definition, other: Definition) -> bool {
        use Definition::*;
        match (one, other) {
            (Choice(p, a, b), Choice(q, c, d)) => {
                self.same(a, c) && self.same(b, d) && self.is_same_condition(p, q)
            }
            (Quotient(a, b), Quotient(c, d))
            | (Remainder(a, b), Remainder(c, d))
            | (Product(a, b), Product(c, d)) => self.same(a, c) && self.same(b, d),
            (Bits(p, a, b), Bits(q, c, d)) => p == q && self.same(a, c) && self.same(b, d),
            _ => false,
        }
    }

    fn is_same_condition(&mut self, one: Bool, other: Bool) -> bool {
        one.is_negated() == other.is_negated()
            && match (self.node(one), self.node(other)) {
                (Node::AtMostZero(a), Node::AtMostZero(b)) | (Node::Zero(a), Node::Zero(b)) => {
                    self.same(a, b)
                }
                (Node::And(a, b), Node::And(c, d)) => {
                    self.is_same_condition(a, c) && self.is_same_condition(b, d)
                }
                _ => false,
            }
    }

    /// What a definition implies. A conflict shows that the facts were at odds already, and then
    /// every answer is right.
    fn note(&mut self, consequence: Bool) {
        _ = self.absorb(consequence);
    }

    fn note_cases(&mut self, result: Int, condition: Bool, then: Int, otherwise: Int) {
        let (then, otherwise) = (self.eq(result, then), self.eq(result, otherwise));
        let cases = self.either(condition, then, otherwise);
        self.note(cases);
    }

    /// 1 or 0, if that is a linear term: the condition tells a variable's two values apart.
    fn linear_truth(&mut self, condition: Bool) -> Option<Int> {
        let (Node::AtMostZero(term) | Node::Zero(term)) = self.node(condition) else { return None };
        let term = self.normal(term);
        let (least, most) = self.interval(term);
        let is_true_below = matches!(self.node(condition), Node::AtMostZero(_)) || least == 0;
        (most.abs_diff(least) == 1).then(|| match is_true_below != condition.is_negated() {
            true => self.sub(most.into(), term),
            false => self.sub(term, least),
        })
    }

    pub fn choice(&mut self, condition: Bool, then: Int, otherwise: Int) -> Int {
        if let Some(truth) = self.truth(condition) {
            return if truth { then } else { otherwise };
        }
        let step = self.distance(then, otherwise);
        if let Some(step) =
            step.filter(|&step| step == 0 || (then.len, then.offset, step) != (0, 1, 1))
        {
            let one =
                if step == 0 { Int::ZERO } else { self.choice(condition, Int::ONE, Int::ZERO) };
            return self.combine(otherwise, step, one);
        } else if let Some(one) = step.and_then(|_| self.linear_truth(condition)) {
            return one;
        }
        let (a, b) = (self.range(then), self.range(otherwise));
        let (result, is_new) = self
            .define(Definition::Choice(condition, then, otherwise), (a.0.min(b.0), a.1.max(b.1)));
        if is_new {
            self.note_cases(result, condition, then, otherwise);
        }
        result
    }

    pub fn max(&mut self, a: Int, b: Int) -> Int {
        if self.knows_le(a, b, 0) {
            return b;
        } else if self.knows_le(b, a, 0) {
            return a;
        }
        let (first, second, order) = (self.range(a), self.range(b), self.le(b, a));
        let range = (first.0.max(second.0), first.1.max(second.1));
        let (result, is_new) = self.define(Definition::Choice(order, a, b), range);
        if is_new {
            for (one, other) in [(a, b), (b, a)] {
                let above = self.le(one, result);
                self.note(above);
                // Heights that are balanced differ by one or two.
                if let Some(gap) = (1..=2).find(|&gap| self.knows_le(other, one, gap)) {
                    let ceiling = self.add(one, gap);
                    let below = self.le(result, ceiling);
                    self.note(below);
                }
            }
            let (is_first, is_second) = (self.le(result, a), self.le(result, b));
            let is_one = self.or(is_first, is_second);
            self.note(is_one);
        }
        result
    }

    pub fn min(&mut self, a: Int, b: Int) -> Int {
        let (a, b) = (self.scale(a, -1), self.scale(b, -1));
        let most = self.max(a, b);
        self.scale(most, -1)
    }

    pub fn mul(&mut self, a: Int, b: Int) -> Int {
        match (self.constant(a), self.constant(b)) {
            (Some(factor), _) => self.scale(b, factor),
            (_, Some(factor)) => self.scale(a, factor),
            _ => {
                let ((p, q), (r, s)) = (self.range(a), self.range(b));
                let corners = [(p, r), (p, s), (q, r), (q, s)].map(|(x, y)| x.saturating_mul(y));
                let ends = corners.iter().fold((i128::MAX, i128::MIN), |(least, most), &corner| {
                    (least.min(corner), most.max(corner))
                });
                self.define(Definition::Product(a, b), ends).0
            }
        }
    }

    /// `term` as `modulus * whole + rest`, where `whole` has each variable that it can.
    fn divided(&mut self, term: Int, modulus: i128) -> (Int, Int) {
        let term = self.normal(term);
        let mut whole = Int::of(term.offset.div_euclid(modulus));
        for index in 0..term.len {
            let (var, times) = self.item(term, index);
            if times % modulus == 0 {
                whole = self.combine(whole, times / modulus, self.term(var));
            }
        }
        (whole, self.combine(term, -modulus, whole))
    }

    /// The least and the greatest of `term / modulus`, rounded down.
    fn quotients(&mut self, term: Int, modulus: i128) -> (i128, i128) {
        let (least, most) = self.range(term);
        let (least, most) = (least.div_euclid(modulus), most.div_euclid(modulus));
        if most.abs_diff(least) != 1 {
            return (least, most);
        }
        let border = Int::of(most * modulus);
        match (self.knows_le(border, term, 0), self.knows_le(term, border, -1)) {
            (true, _) => (most, most),
            (_, true) => (least, least),
            _ => (least, most),
        }
    }

    /// Rounded down. The divisor is positive.
    pub fn floor(&mut self, term: Int, divisor: i128) -> Int {
        let (whole, rest) = self.divided(term, divisor);
        let range = self.quotients(rest, divisor);
        let part = self.define(Definition::Quotient(rest, divisor.into()), range).0;
        self.add(whole, part)
    }

    /// From 0 up to the modulus, which is positive.
    pub fn modulo(&mut self, term: Int, modulus: i128) -> Int {
        let mut rest = self.normal(term);
        for is_peeled in [false, true] {
            let (least, most) = self.quotients(rest, modulus);
            if least == most {
                return self.combine(rest, -least, modulus.into());
            }
            rest = if is_peeled { rest } else { self.peeled(rest, modulus) };
            rest = self.divided(rest, modulus).1;
        }
        let (least, most) = self.quotients(rest, modulus);
        let below = self.combine(rest, -least, modulus.into());
        if least == most {
            return below;
        }
        let (result, is_new) =
            self.define(Definition::Remainder(rest, modulus.into()), (0, modulus - 1));
        if is_new && most == least + 1 {
            let (fits, wrapped) = (self.lt(below, modulus), self.sub(below, modulus));
            self.note_cases(result, fits, below, wrapped);
        }
        result
    }

    /// A congruent term, without the remainders that the modulus makes needless.
    fn peeled(&mut self, term: Int, modulus: i128) -> Int {
        let mut sum = term;
        for index in 0..term.len {
            let (var, times) = self.item(term, index);
            if let Definition::Remainder(inner, by) = self.variables[var as usize].definition
                && by.literal().is_some_and(|by| by % modulus == 0)
                && self.range(inner).1.abs_diff(self.range(inner).0) >> 66 == 0
                && times.abs() >> 32 == 0
            {
                let change = self.sub(inner, self.term(var));
                sum = self.combine(sum, times, change);
            }
        }
        sum
    }

    /// As C divides, toward zero. The divisor is not zero.
    pub fn quotient(&mut self, a: Int, b: Int) -> Int {
        self.odd(a, |logic, a| match logic.constant(b) {
            Some(divisor) => {
                let quotient = logic.floor(a, divisor.abs().max(1));
                logic.scale(quotient, divisor.signum())
            }
            None => {
                let (least, most) = logic.range(a);
                let reach = most.max(-least);
                logic.define(Definition::Quotient(a, b), (-reach, reach)).0
            }
        })
    }

    /// With the sign of `a`, as in C.
    pub fn remainder(&mut self, a: Int, b: Int) -> Int {
        self.odd(a, |logic, a| match logic.range(b) {
            (least, most) if least == most => logic.modulo(a, most.abs().max(1)),
            (least, most) => logic.define(Definition::Remainder(a, b), (0, most.max(-least) - 1)).0,
        })
    }

    /// Extends a function of what is not negative so that `f(-x)` is `-f(x)`.
    fn odd(&mut self, a: Int, function: impl Fn(&mut Logic, Int) -> Int) -> Int {
        let (is_natural, upright) = (self.le(0, a), function(self, a));
        if self.truth(is_natural) == Some(true) {
            return upright;
        }
        let opposite = self.scale(a, -1);
        let mirrored = function(self, opposite);
        let mirrored = self.scale(mirrored, -1);
        self.choice(is_natural, upright, mirrored)
    }
}
