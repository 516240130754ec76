//! Comparisons, and what follows from some of them at a glance.

use crate::term::{Form, Sort, Term, limits};

pub const LESS: u8 = 1;
pub const EQUAL: u8 = 2;
pub const GREATER: u8 = 4;
pub const UNEQUAL: u8 = LESS | GREATER;
const ANY: u8 = UNEQUAL | EQUAL;

/// Two terms stand in one of some orders. A constant is on the right.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Test {
    pub left: Term,
    pub orders: u8,
    pub right: Term,
}

/// One of them is true.
pub type Clause = Vec<Test>;

/// The orders that numbers of two ranges can stand in.
fn possible(a: (i128, i128), b: (i128, i128)) -> u8 {
    let each = [(LESS, a.0 < b.1), (EQUAL, a.0 <= b.1 && b.0 <= a.1), (GREATER, a.1 > b.0)];
    each.into_iter().filter(|order| order.1).map(|order| order.0).sum()
}

fn judge(orders: u8, possible: u8) -> Option<bool> {
    (orders & possible == 0 || !orders & possible == 0).then_some(orders & possible != 0)
}

impl Test {
    pub fn of(left: Term, orders: u8, right: Term) -> Test {
        if left < right {
            return Test::of(right, orders & EQUAL | (orders & LESS) << 2 | orders >> 2, left);
        }
        let test = Test { left, orders, right };
        if test.truth().is_some() {
            return test;
        } else if let (Sort::Bit, Some(number)) = (test.left.sort(), test.right.constant()) {
            let when_set = orders & possible((1, 1), (number, number)) != 0;
            return match &*test.left {
                Form::If(inner, a, b) if (a.constant(), b.constant()) == (Some(1), Some(0)) => {
                    inner.being(when_set)
                }
                _ => Test { orders: UNEQUAL, right: Term::of(0), ..test }.being(when_set),
            };
        }
        // An unsigned field is compared as it is, and not as a register holds it.
        let unsigned = |term: &Term| match &**term {
            &Form::Wrap(ref inner, width, true) if inner.fits(limits(width, false)) => Some(width),
            _ => None,
        };
        let fit =
            |&width: &u8| [&test.left, &test.right].iter().all(|of| of.fits(limits(width, true)));
        match unsigned(&test.left).or(unsigned(&test.right)).filter(fit) {
            Some(width) if matches!(orders, EQUAL | UNEQUAL) => {
                Test::of(test.left.wrap(width, false), orders, test.right.wrap(width, false))
            }
            _ => test,
        }
    }

    pub fn is_set(term: &Term) -> Test {
        Test::of(term.clone(), UNEQUAL, Term::of(0))
    }

    pub fn negated(&self) -> Test {
        Test { orders: self.orders ^ ANY, ..self.clone() }
    }

    pub fn being(&self, truth: bool) -> Test {
        if truth { self.clone() } else { self.negated() }
    }

    pub fn truth(&self) -> Option<bool> {
        let is_same = self.left == self.right && *self.left != Form::Undefined;
        judge(
            self.orders,
            if is_same { EQUAL } else { possible(self.left.range(), self.right.range()) },
        )
    }

    pub fn bit(&self) -> Term {
        match self.truth() {
            Some(truth) => Term::of(truth),
            None if self.left.sort() == Sort::Bit && *self == Test::is_set(&self.left) => {
                self.left.clone()
            }
            None => Form::If(self.clone(), Term::of(1), Term::of(0)).into(),
        }
    }

    pub fn map(&self, each: &mut dyn FnMut(&Term) -> Term) -> Test {
        Test::of(each(&self.left), self.orders, each(&self.right))
    }

    pub fn is_about(&self, other: &Test) -> bool {
        self.left == other.left && self.right == other.right
    }

    pub fn implies(&self, other: &Test) -> bool {
        self.is_about(other) && self.orders & !other.orders == 0
    }
}

#[derive(Clone, Debug, Default)]
pub struct Facts(pub Vec<Test>);

impl Facts {
    pub fn with(&self, test: Test) -> Facts {
        let mut facts = self.clone();
        facts.assume(test);
        facts
    }

    pub fn assume(&mut self, test: Test) {
        if let Form::Read(base, _) = &*test.left
            && test.right.constant() == Some(0)
            && test.orders & EQUAL == 0
        {
            self.assume(Test::is_set(base));
        }
        self.0.push(test);
    }

    /// Assumes each test that is the only one left in its clause.
    pub fn absorb(&mut self, clauses: &[Clause]) {
        let unit = |facts: &Facts, clause: &Clause| {
            let open = facts.clause(clause)?;
            (open.len() == 1).then(|| open[0].clone())
        };
        while let Some(test) = clauses.iter().find_map(|clause| unit(self, clause)) {
            self.assume(test);
        }
    }

    fn range(&self, term: &Term) -> (i128, i128) {
        let (mut least, mut most) = term.range();
        for fact in self.0.iter().filter(|fact| fact.left == *term) {
            let Some(number) = fact.right.constant() else { continue };
            let step = i128::from(fact.orders & EQUAL == 0);
            if fact.orders & LESS == 0 || least == number {
                least = least.max(number + step);
            }
            if fact.orders & GREATER == 0 || most == number {
                most = most.min(number - step);
            }
        }
        (least, most)
    }

    pub fn truth(&self, test: &Test) -> Option<bool> {
        let ranges = possible(self.range(&test.left), self.range(&test.right));
        let known = self.0.iter().filter(|fact| fact.is_about(test));
        test.truth().or(judge(test.orders, known.fold(ranges, |left, fact| left & fact.orders)))
    }

    pub fn term(&self, term: &Term) -> Term {
        match &**term {
            Form::If(test, then, otherwise) => {
                let test = test.map(&mut |side| self.term(side));
                let side = |truth, side| self.with(test.being(truth)).term(side);
                match self.truth(&test) {
                    Some(truth) => self.term(if truth { then } else { otherwise }),
                    None => Term::choice(test.clone(), side(true, then), side(false, otherwise)),
                }
            }
            _ if term.sort() == Sort::Bit
                && let Some(truth) = self.truth(&Test::is_set(term)) =>
            {
                Term::of(truth)
            }
            _ => term.map(&mut |part| self.term(part)),
        }
    }

    /// The tests that may yet be true. None if one is.
    pub fn clause(&self, clause: &Clause) -> Option<Clause> {
        let (mut open, mut facts) = (Vec::new(), self.clone());
        for test in clause {
            let test = test.map(&mut |side| facts.term(side));
            match facts.truth(&test) {
                Some(true) => return None,
                Some(false) => {}
                None => {
                    facts.assume(test.negated());
                    match open.iter_mut().find(|known: &&mut Test| known.is_about(&test)) {
                        Some(known) => known.orders |= test.orders,
                        None => open.push(test),
                    }
                }
            }
        }
        Some(open)
    }
}

pub fn subsumes(strong: &Clause, weak: &Clause) -> bool {
    strong.iter().all(|test| weak.iter().any(|other| test.implies(other)))
}

/// Adds a clause, and drops those that then say nothing. Two that differ only in the orders of one
/// test become one, which is how a three-way comparison comes out as `a < b`.
pub fn require(clauses: &mut Vec<Clause>, clause: &Clause) {
    let Some(mut clause) = Facts::default().clause(clause) else { return };
    for other in
        clauses.iter().filter(|other| !subsumes(other, &clause.clone())).collect::<Vec<_>>()
    {
        let mut odd = other.iter().filter(|test| !clause.contains(test));
        if let (Some(test), None) = (odd.next(), odd.next())
            && let Some(own) = clause.iter_mut().find(|own| own.is_about(test))
        {
            own.orders &= test.orders;
        }
    }
    clause.retain(|test| test.truth().is_none());
    if !clauses.iter().any(|other| subsumes(other, &clause)) {
        clauses.retain(|other| !subsumes(&clause, other));
        clauses.push(clause);
    }
}
