//! Conditions on registers and memory, as a few alternatives of a few literals each. To leave a literal
//! out only weakens a condition, which is how all that is too large or unknown is dealt with.

use std::rc::Rc;

use heapwright_machine::ir::{Arith, Operand, Test, narrowed};

use super::regions::Set;

const MOST_NODES: usize = 48;
const MOST_LITERALS: usize = 24;
const MOST_CASES: usize = 6;

#[derive(Clone, Debug, PartialEq)]
pub enum Term {
    Leaf(Operand),
    Arith(Arith, u8, [Rc<Term>; 2]),
    Narrow(u8, Rc<Term>),
    /// A base, an index and a scale.
    Offset([Rc<Term>; 2], i64),
    Test(Test, [Rc<Term>; 2]),
    /// So many bytes, in one of some regions.
    Load(Rc<Term>, u8, Set),
    /// The second if the first is not zero, or else the third.
    Choice([Rc<Term>; 3]),
}

/// A test, and its outcome.
pub type Literal = (Rc<Term>, bool);

/// All the literals of at least one case hold.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Need {
    pub cases: Vec<Vec<Literal>>,
}

impl Term {
    pub fn of(operand: Operand) -> Rc<Term> {
        Term::Leaf(operand).into()
    }

    fn parts(&self) -> &[Rc<Term>] {
        match self {
            Term::Leaf(_) => &[],
            Term::Narrow(_, part) | Term::Load(part, ..) => std::slice::from_ref(part),
            Term::Arith(_, _, parts) | Term::Offset(parts, _) | Term::Test(_, parts) => parts,
            Term::Choice(parts) => parts,
        }
    }

    fn parts_mut(&mut self) -> &mut [Rc<Term>] {
        match self {
            Term::Leaf(_) => &mut [],
            Term::Narrow(_, part) | Term::Load(part, ..) => std::slice::from_mut(part),
            Term::Arith(_, _, parts) | Term::Offset(parts, _) | Term::Test(_, parts) => parts,
            Term::Choice(parts) => parts,
        }
    }

    pub fn has(&self, is_it: &dyn Fn(&Term) -> bool) -> bool {
        is_it(self) || self.parts().iter().any(|part| part.has(is_it))
    }

    fn size(&self) -> usize {
        1 + self.parts().iter().map(|part| part.size()).sum::<usize>()
    }

    fn number(&self) -> Option<i64> {
        if let Term::Leaf(Operand::Const(number)) = *self { Some(number) } else { None }
    }

    /// As a base, if it is not a global's, and a number of bytes from that.
    pub fn split(self: &Rc<Term>) -> (Rc<Term>, i64) {
        match &**self {
            &Term::Leaf(Operand::Global(id, offset)) => (Term::of(Operand::Global(id, 0)), offset),
            Term::Offset([base, index], scale) if let Some(index) = index.number() => {
                let (base, offset) = base.split();
                (base, offset.wrapping_add(index.wrapping_mul(*scale)))
            }
            _ => (self.clone(), 0),
        }
    }

    /// With what is constant worked out.
    pub fn folded(self) -> Rc<Term> {
        let known =
            match (&self, &Vec::from_iter(self.parts().iter().map_while(|it| it.number()))[..]) {
                (&Term::Arith(op, width, _), &[a, b]) => {
                    op.on_known(width, a as u64, b as u64).ok().map(|it| it as i64)
                }
                (&Term::Test(test, _), &[a, b]) => Some(test.holds(a as u64, b as u64).into()),
                (&Term::Narrow(width, _), &[a]) => Some(narrowed(a, width)),
                (Term::Choice(parts), &[first, ..]) => {
                    return parts[1 + usize::from(first == 0)].clone();
                }
                _ => None,
            };
        known.map_or(self, |number| Term::Leaf(Operand::Const(number))).into()
    }

    /// Replaces each part that `is_it`, innermost first.
    fn rewritten(self: &Rc<Term>, change: &Change) -> Option<Rc<Term>> {
        if !self.has(change.0) {
            return Some(self.clone());
        }
        let mut term = Term::clone(self);
        for part in term.parts_mut() {
            *part = part.rewritten(change)?;
        }
        if change.0(self) { change.1(term) } else { Some(term.folded()) }
    }
}

/// Which parts to replace, and by what. None makes a literal unknown.
pub type Change<'a> = (&'a dyn Fn(&Term) -> bool, &'a dyn Fn(Term) -> Option<Rc<Term>>);

/// Adds that a term is not zero, or that it is. False if the case cannot then hold.
fn add(case: &mut Vec<Literal>, term: Rc<Term>, truth: bool) -> bool {
    let literal = match &*term {
        &Term::Leaf(Operand::Const(number)) => return (number != 0) == truth,
        Term::Test(Test::Ne, sides) => {
            return add(case, Term::Test(Test::Eq, sides.clone()).into(), !truth);
        }
        Term::Test(Test::Eq, [a, b]) if matches!(**a, Term::Test(..)) && b.number() == Some(0) => {
            return add(case, a.clone(), !truth);
        }
        Term::Test(..) => (term, truth),
        _ => (Term::Test(Test::Eq, [term, Term::of(Operand::Const(0))]).into(), !truth),
    };
    if let Some(known) = case.iter().find(|known| known.0 == literal.0) {
        return known.1 == literal.1;
    } else if case.len() < MOST_LITERALS && literal.0.size() <= MOST_NODES {
        case.push(literal);
    }
    true
}

fn common(a: &[Literal], b: &[Literal]) -> Vec<Literal> {
    a.iter().filter(|literal| b.contains(literal)).cloned().collect()
}

impl Need {
    pub fn nothing() -> Need {
        Need { cases: vec![Vec::new()] }
    }

    pub fn is_nothing(&self) -> bool {
        self.cases.iter().any(Vec::is_empty)
    }

    /// The literals that every case has.
    pub fn core(&self) -> Vec<Literal> {
        self.cases.iter().cloned().reduce(|a, b| common(&a, &b)).unwrap_or_default()
    }

    /// With that a term is not zero, or that it is.
    pub fn and(mut self, term: &Rc<Term>, truth: bool) -> Need {
        self.cases.retain_mut(|case| add(case, term.clone(), truth));
        self
    }

    pub fn or(mut self, other: Need) -> Need {
        other.cases.into_iter().for_each(|case| self.admit(case));
        self
    }

    fn admit(&mut self, case: Vec<Literal>) {
        if self.cases.iter().any(|known| known.iter().all(|literal| case.contains(literal))) {
            return;
        }
        self.cases.retain(|known| !case.iter().all(|literal| known.contains(literal)));
        let is_opposite = |known: &Vec<Literal>| {
            known.len() == case.len()
                && common(known, &case).len() + 1 == case.len()
                && known.iter().any(|(term, truth)| case.contains(&(term.clone(), !truth)))
        };
        let nearest =
            || (0..self.cases.len()).max_by_key(|&at| common(&self.cases[at], &case).len());
        let is_full = self.cases.len() == MOST_CASES;
        match self.cases.iter().position(is_opposite).or_else(|| nearest().filter(|_| is_full)) {
            Some(at) => {
                let known = self.cases.remove(at);
                self.admit(common(&known, &case));
            }
            None => self.cases.push(case),
        }
    }

    pub fn changed(self, change: Change) -> Need {
        if !self.cases.iter().flatten().any(|literal| literal.0.has(change.0)) {
            return self;
        }
        let mut need = Need::default();
        for old in self.cases {
            let mut case = Vec::new();
            if old.iter().all(|(term, truth)| {
                term.rewritten(&change).is_none_or(|term| add(&mut case, term, *truth))
            }) {
                need.admit(case);
            }
        }
        need
    }

    /// Without the literals that have such a part.
    pub fn without(self, is_it: &dyn Fn(&Term) -> bool) -> Need {
        self.changed((is_it, &|_| None))
    }
}
