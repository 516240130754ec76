//! One way through a predicate, and the exploration of them all.
//!
//! Neither target lets a variable bound in a branch be used after it. So a branch that owns or
//! returns takes the rest of the body with it: the body is lowered again for each way.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;

use heapwright_heap::TypeId;
use heapwright_shape::Span;
use heapwright_shape::ir::{Arith, Compare, Pred, PredId, Ty};

use super::Pass;
use super::lessons::{Access, Lesson, Obstacle, Supplier};
use crate::logic::{Conjunct, Definition, End, Formula};
use crate::names::Names;
use crate::term::{Function, Op, Term};
use crate::{Refusal, Target};

const MAX_BRANCHES: usize = 255;
pub const MAX_TERM: usize = 2000;

pub enum Stop {
    /// The path has come to a branch, and has not been told which way to go.
    Branch(Term),
    Refused(Refusal),
}

pub type Lowered<T> = Result<T, Stop>;

/// What the paths of one predicate have in common.
#[derive(Default)]
pub struct Shared {
    pub loops: RefCell<Vec<Definition>>,
    branches: Cell<usize>,
}

/// Memory that this path owns itself. For an array, `value` holds the elements from `from` on.
#[derive(Clone)]
pub struct Owned {
    pub address: Term,
    pub value: Term,
    pub from: Option<Term>,
}

/// A value from memory that another owns, and that came as a parameter.
#[derive(Clone)]
pub struct Passed {
    pub holder: Term,
    pub access: Access,
    pub value: Term,
}

#[derive(Clone)]
pub struct Path<'a> {
    pub pass: &'a Pass<'a>,
    pub pred: PredId,
    pub shared: &'a Shared,
    pub names: Names,
    /// The declared parameters, then the loans.
    pub inputs: Vec<Term>,
    pub locals: Vec<Option<Term>>,
    pub conjuncts: Vec<Conjunct>,
    pub owned: Vec<Owned>,
    /// The class of each Java object that it owns.
    pub classes: Vec<(Term, TypeId)>,
    pub yielded: Vec<Passed>,
    pub suppliers: Vec<(Term, Supplier)>,
    /// The variables that may be `inf` or `-inf`.
    pub infinite: Vec<Term>,
    pub facts: Vec<Term>,
    /// The conditions under which what is being lowered is evaluated at all.
    pub guards: Vec<Term>,
    /// What is being lowered, for refusals.
    pub span: Span,
    ways: VecDeque<bool>,
}

impl<'a> Path<'a> {
    pub fn new(pass: &'a Pass<'a>, pred: PredId, shared: &'a Shared) -> Self {
        let declared = &pass.spec.preds[pred];
        Path {
            pass,
            pred,
            shared,
            names: pass.names.clone(),
            inputs: Vec::new(),
            locals: vec![None; declared.body.locals.len()],
            conjuncts: Vec::new(),
            owned: Vec::new(),
            classes: Vec::new(),
            yielded: Vec::new(),
            suppliers: Vec::new(),
            infinite: Vec::new(),
            facts: Vec::new(),
            guards: Vec::new(),
            span: declared.span,
            ways: VecDeque::new(),
        }
    }

    pub fn declared(&self) -> &'a Pred {
        &self.pass.spec.preds[self.pred]
    }

    pub fn is_smtlib(&self) -> bool {
        self.pass.options.target == Target::SmtLib
    }

    /// The formula for all that `run` can do from here. It gives the values of the outputs.
    pub fn explore(
        &self,
        run: &dyn Fn(&mut Self) -> Lowered<Vec<Term>>,
    ) -> Result<Formula, Refusal> {
        self.explore_from(&[], self.conjuncts.len(), run)
    }

    fn explore_from(
        &self,
        ways: &[bool],
        said: usize,
        run: &dyn Fn(&mut Self) -> Lowered<Vec<Term>>,
    ) -> Result<Formula, Refusal> {
        let mut path = Path { ways: ways.iter().copied().collect(), ..self.clone() };
        let end = match run(&mut path) {
            Ok(values) => End::Return(values),
            Err(Stop::Refused(refusal)) => return Err(refusal),
            Err(Stop::Branch(test)) => {
                if self.shared.branches.replace(self.shared.branches.get() + 1) >= MAX_BRANCHES {
                    return Err(path.refusal(format!("more than {MAX_BRANCHES} branches")));
                }
                let go =
                    |way| self.explore_from(&[ways, &[way]].concat(), path.conjuncts.len(), run);
                End::Branch(test, go(true)?.into(), go(false)?.into())
            }
        };
        Ok(Formula { conjuncts: path.conjuncts.split_off(said), end })
    }

    /// Which way this path goes.
    pub fn branch(&mut self, test: Term) -> Lowered<bool> {
        self.settle(&test)?;
        let negated = test.clone().negated();
        if self.knows(&test) || self.knows(&negated) {
            return Ok(self.knows(&test));
        }
        let way = self.ways.pop_front().ok_or_else(|| Stop::Branch(test.clone()))?;
        self.facts.push(if way { test } else { negated });
        Ok(way)
    }

    /// Lowers something that owns nothing, and is evaluated only if `guard` holds.
    pub fn guarded<T>(&mut self, guard: Term, run: impl FnOnce(&mut Self) -> T) -> T {
        self.guards.push(guard);
        let result = run(self);
        self.guards.pop();
        result
    }

    pub fn assumptions(&self) -> impl Iterator<Item = &Term> {
        self.facts.iter().chain(&self.guards).flat_map(|fact| fact.chain(&Op::And))
    }

    /// Whether it follows at a glance from what has been said.
    pub fn knows(&self, claim: &Term) -> bool {
        let is_known =
            |part: &&Term| is_evident(part) || self.assumptions().any(|fact| implies(fact, part));
        claim.size <= MAX_TERM && claim.chain(&Op::And).iter().all(is_known)
    }

    /// Says that a condition holds wherever it is evaluated.
    pub fn check(&mut self, condition: Term, label: Option<String>) -> Lowered<()> {
        let skipped = self.guards.iter().map(|guard| guard.clone().negated());
        let condition = skipped.fold(Term::truth(false), Term::or).or(condition);
        self.settle(&condition)?;
        self.facts.push(condition.clone());
        self.conjuncts.push(Conjunct::Holds { condition, label });
        Ok(())
    }

    /// The walk fails unless this holds, where the target would go on with some value.
    pub fn require(&mut self, condition: Term) -> Lowered<()> {
        let is_said = |path: &Self| {
            let mut said = path.facts.iter().map(|fact| fact.chain(&Op::Or));
            let is_excluded =
                |case: &&Term| **case == condition || path.knows(&(*case).clone().negated());
            said.any(|cases| cases.iter().all(is_excluded))
        };
        if self.knows(&condition) || is_said(self) { Ok(()) } else { self.check(condition, None) }
    }

    /// To be called on each term that goes into a formula.
    pub fn settle(&self, term: &Term) -> Lowered<()> {
        let mut lessons = Vec::new();
        let mut refusal = None;
        term.walk(&mut |part| match &part.op {
            Op::Blocked(obstacle) => match &**obstacle {
                Obstacle::Until(lesson) => lessons.push(lesson.clone()),
                Obstacle::Refused(cause) => refusal = refusal.take().or(Some(cause.clone())),
            },
            Op::Boxed(_) if refusal.is_none() => {
                refusal = Some(self.refusal("a box that is made and not just compared"));
            }
            _ if self.is_smtlib() && refusal.is_none() => {
                refusal = crate::smtlib::lacks(part, &self.pass.known.cells())
                    .map(|what| self.refusal(what));
            }
            _ => {}
        });
        if let Some(refusal) = refusal {
            return Err(Stop::Refused(refusal));
        }
        lessons.into_iter().for_each(|lesson| self.pass.learn(lesson));
        Ok(())
    }

    pub fn variable(&mut self, wishes: &[&str], ty: &Ty) -> Term {
        Term::new(Op::Var(self.names.fresh(wishes)), [], ty.clone())
    }

    pub fn refusal(&self, what: impl Into<String>) -> Refusal {
        Refusal { what: what.into(), span: self.span }
    }

    pub fn refuse<T>(&self, what: impl Into<String>) -> Lowered<T> {
        Err(Stop::Refused(self.refusal(what)))
    }

    pub fn unsayable(&self, what: impl Into<String>, ty: &Ty) -> Term {
        blocked(Obstacle::Refused(self.refusal(what)), ty)
    }

    pub fn may_be_infinite(&self, term: &Term) -> bool {
        match term.op {
            _ if term.ty == Ty::Bool => false,
            Op::Apply(Function::Length) => false,
            Op::Var(_) => self.infinite.contains(term),
            _ => term.is_infinity() || term.args.iter().any(|arg| self.may_be_infinite(arg)),
        }
    }

    /// Notes a variable that stands for an input or a result.
    pub fn receive(&mut self, variable: &Term, source: Supplier) {
        if self.pass.known.has(&Lesson::Infinite(source)) {
            self.infinite.push(variable.clone());
        }
    }

    /// Notes a value that is given for an input or a result.
    pub fn send(&self, value: &Term, sink: Supplier) {
        if self.may_be_infinite(value) {
            self.pass.learn(Lesson::Infinite(sink));
        }
    }
}

pub fn blocked(obstacle: Obstacle, ty: &Ty) -> Term {
    Term::new(Op::Blocked(obstacle.into()), [], ty.clone())
}

/// `a <= max(a, b)`, and `0 <= a.length`.
fn is_evident(claim: &Term) -> bool {
    let is_bound = |(low, high, is_strict): (&Term, &Term, bool)| {
        !is_strict && high.op == Op::Arith(Arith::Max) && high.args.contains(low)
    };
    let is_length = |(low, high, is_strict): (&Term, &Term, bool)| {
        !is_strict && high.op == Op::ArrayLength && low.number() == Some(0)
    };
    claim.op == Op::Bool(true)
        || ordering(claim).is_some_and(is_length)
        || ordering(claim).is_some_and(is_bound)
}

fn implies(fact: &Term, claim: &Term) -> bool {
    let (Some((low, high, is_strict)), Op::Compare(wanted)) = (ordering(fact), &claim.op) else {
        return fact == claim;
    };
    let is_below =
        |a: &Term, b: &Term| a == b || a.number().zip(b.number()).is_some_and(|(a, b)| a <= b);
    match ordering(claim) {
        Some((a, b, strictly)) => is_below(a, low) && is_below(high, b) && (is_strict || !strictly),
        None => {
            *wanted == Compare::Ne
                && is_strict
                && claim.args.contains(low)
                && claim.args.contains(high)
        }
    }
}

/// The lower side, the higher, and whether they must differ.
fn ordering(term: &Term) -> Option<(&Term, &Term, bool)> {
    match (&term.op, &term.args[..]) {
        (Op::Compare(Compare::Lt), [a, b]) | (Op::Compare(Compare::Gt), [b, a]) => {
            Some((a, b, true))
        }
        (Op::Compare(Compare::Le), [a, b]) | (Op::Compare(Compare::Ge), [b, a]) => {
            Some((a, b, false))
        }
        _ => None,
    }
}
