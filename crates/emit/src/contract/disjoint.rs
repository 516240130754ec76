//! Which unions are of disjoint sets, so that their sizes add up and no set need be built.
//!
//! Each predicate is supposed to keep every claim that it could make about a set that it returns.
//! Claims that some `return` does not bear out are dropped, until the rest hold by induction.

use std::collections::{HashMap, HashSet};

use heapwright_shape::Spec;
use heapwright_shape::ir::{Compare, Expr, ExprKind, LocalId, PredId, Stmt, StmtKind, Ty};

use super::slots::Owner;

/// How many parts of a set one question may look at, since variables can be used twice over.
const MAX_PARTS: usize = 64;

/// The side of a bound on which all elements lie.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Side {
    below: bool,
    strictly: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Claim {
    /// The elements lie on this side of this parameter.
    Bounded(Side, LocalId),
    /// The elements point to what the call itself came to own.
    Fresh,
}

/// A predicate's result, or a field of it.
type Returned = (PredId, Option<usize>);

/// An integer that has one value throughout a call.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Term {
    Number(i128),
    Local(LocalId),
    Read { base: LocalId, bit: u64, width: u64, ty: heapwright_heap::TypeId },
}

/// A set is a union of these.
enum Part<'a> {
    Item(&'a Expr),
    Call { call: &'a Expr, set: Returned, args: &'a [Expr] },
}

/// Why an element differs from those with other origins.
#[derive(PartialEq)]
enum Origin {
    Own(LocalId),
    Call(*const Expr),
}

/// What holds at one point of a predicate.
#[derive(Clone, Default)]
struct Known<'a> {
    lets: HashMap<LocalId, &'a Expr>,
    /// The first is at most the second, or with `true` less.
    order: Vec<(Term, Term, bool)>,
    owned: Vec<LocalId>,
}

#[derive(Default)]
struct Prover {
    refuted: HashSet<(Returned, Claim)>,
    disjoint: HashSet<*const Expr>,
}

pub fn disjoint_unions(spec: &Spec, owners: &[Owner]) -> HashSet<*const Expr> {
    let mut prover = Prover::default();
    loop {
        let refuted = prover.refuted.len();
        prover.disjoint.clear();
        for &owner in owners {
            if let Owner::Pred(pred) = owner {
                prover.block(spec, pred, &spec.preds[pred].body.stmts, Known::default());
            }
        }
        if prover.refuted.len() == refuted {
            return prover.disjoint;
        }
    }
}

fn sides() -> impl Iterator<Item = Side> {
    [true, false]
        .into_iter()
        .flat_map(|below| [true, false].map(|strictly| Side { below, strictly }))
}

impl Prover {
    fn block<'a>(&mut self, spec: &Spec, pred: PredId, stmts: &'a [Stmt], mut known: Known<'a>) {
        for stmt in stmts {
            for operand in stmt.operands() {
                operand.walk(&mut |expr| {
                    if let (ExprKind::Join(a, b), Ty::Set(_)) = (&expr.kind, &expr.ty)
                        && self.are_disjoint(&known, a, b) == Some(true)
                    {
                        self.disjoint.insert(expr);
                    }
                });
            }
            match &stmt.kind {
                StmtKind::Let(local, value) => drop(known.lets.insert(*local, value)),
                StmtKind::Check { condition, .. } => known.learn(condition),
                StmtKind::Own(place) if place.path.is_empty() && place.width > 0 => {
                    if let ExprKind::Local(local) = place.base.kind {
                        known.owned.push(local);
                    }
                }
                StmtKind::If(_, then, otherwise) => {
                    self.block(spec, pred, then, known.clone());
                    self.block(spec, pred, otherwise, known.clone());
                }
                StmtKind::For(_, _, body) => self.block(spec, pred, body, known.clone()),
                StmtKind::Return(Some(result)) => self.test_claims(spec, pred, &known, result),
                _ => {}
            }
        }
    }

    fn test_claims(&mut self, spec: &Spec, pred: PredId, known: &Known, result: &Expr) {
        let fields = match &result.ty {
            Ty::Record(fields) => (0..fields.len()).map(Some).collect(),
            _ => vec![None],
        };
        for field in fields {
            let parts = known.parts(result, field);
            let bounds = sides().flat_map(|side| {
                (0..spec.preds[pred].body.params).map(move |param| Claim::Bounded(side, param))
            });
            for claim in bounds.chain([Claim::Fresh]) {
                let holds = parts.as_ref().is_some_and(|parts| match claim {
                    Claim::Bounded(side, param) => {
                        self.lie(known, parts, side, &Term::Local(param))
                    }
                    Claim::Fresh => {
                        !spec.preds[pred].shared && self.origins(known, parts).is_some()
                    }
                });
                if !holds {
                    self.refuted.insert(((pred, field), claim));
                }
            }
        }
    }

    fn are_disjoint(&self, known: &Known, a: &Expr, b: &Expr) -> Option<bool> {
        let (a, b) = (known.parts(a, None)?, known.parts(b, None)?);
        if let Some((a, b)) = self.origins(known, &a).zip(self.origins(known, &b))
            && !a.iter().any(|origin| b.contains(origin))
        {
            return Some(true);
        }
        let mut pivots = a.iter().chain(&b).flat_map(|part| match part {
            Part::Item(item) => std::slice::from_ref(*item),
            Part::Call { args, .. } => args,
        });
        Some(pivots.any(|pivot| {
            known.term(pivot).is_some_and(|pivot| {
                sides().any(|side| {
                    let other = Side { below: !side.below, strictly: !side.strictly };
                    self.lie(known, &a, side, &pivot) && self.lie(known, &b, other, &pivot)
                })
            })
        }))
    }

    /// Whether all elements lie on this side of `bound`.
    fn lie(&self, known: &Known, parts: &[Part], side: Side, bound: &Term) -> bool {
        let reaches = |value: &Expr, strictly: bool| {
            known.term(value).is_some_and(|value| match side.below {
                true => known.precedes(&value, bound, strictly),
                false => known.precedes(bound, &value, strictly),
            })
        };
        parts.iter().all(|part| match part {
            Part::Item(item) => reaches(item, side.strictly),
            Part::Call { set, args, .. } => args.iter().enumerate().any(|(param, arg)| {
                [true, false].into_iter().any(|strictly| {
                    let claim = Claim::Bounded(Side { strictly, ..side }, param);
                    !self.refuted.contains(&(*set, claim))
                        && reaches(arg, side.strictly && !strictly)
                })
            }),
        })
    }

    fn origins(&self, known: &Known, parts: &[Part]) -> Option<Vec<Origin>> {
        let origin = |part: &Part| match *part {
            Part::Item(&Expr { kind: ExprKind::Local(local), .. }) => {
                known.owned.contains(&local).then_some(Origin::Own(local))
            }
            Part::Item(_) => None,
            Part::Call { call, set, .. } => {
                (!self.refuted.contains(&(set, Claim::Fresh))).then_some(Origin::Call(call))
            }
        };
        parts.iter().map(origin).collect()
    }
}

impl<'a> Known<'a> {
    fn term(&self, expr: &Expr) -> Option<Term> {
        match &expr.kind {
            _ if expr.ty != Ty::Int => None,
            ExprKind::Int(value) => Some(Term::Number(*value)),
            ExprKind::Local(local) => self
                .lets
                .get(local)
                .and_then(|value| self.term(value))
                .or(Some(Term::Local(*local))),
            ExprKind::Read(place) => match (&place.base.kind, place.operands().len()) {
                (&ExprKind::Local(base), 1) => {
                    Some(Term::Read { base, bit: place.bit, width: place.width, ty: place.ty })
                }
                _ => None,
            },
            _ => None,
        }
    }

    fn learn(&mut self, condition: &Expr) {
        for conjunct in condition.conjuncts() {
            let pairs = match &conjunct.kind {
                ExprKind::Compare(op @ (Compare::Lt | Compare::Le), a, b) => {
                    vec![(a, b, *op == Compare::Lt)]
                }
                ExprKind::Compare(op @ (Compare::Gt | Compare::Ge), a, b) => {
                    vec![(b, a, *op == Compare::Gt)]
                }
                ExprKind::In(item, range) => match &range.kind {
                    ExprKind::Range { from, to, inclusive } => {
                        vec![(from, item, false), (item, to, !inclusive)]
                    }
                    _ => Vec::new(),
                },
                _ => Vec::new(),
            };
            for (low, high, strictly) in pairs {
                if let Some((low, high)) = self.term(low).zip(self.term(high)) {
                    self.order.push((low, high, strictly));
                }
            }
        }
    }

    fn precedes(&self, low: &Term, high: &Term, strictly: bool) -> bool {
        let (mut reached, mut next) = (vec![(low, false)], 0);
        while let Some(&(term, strict)) = reached.get(next) {
            if term == high && (strict || !strictly) {
                return true;
            }
            for (_, above, step) in self.order.iter().filter(|(below, ..)| below == term) {
                if !reached.contains(&(above, strict || *step)) {
                    reached.push((above, strict || *step));
                }
            }
            next += 1;
        }
        false
    }

    /// What the set `expr`, or that field of it, may be a union of.
    fn parts(&self, expr: &'a Expr, field: Option<usize>) -> Option<Vec<Part<'a>>> {
        let (mut parts, mut pending) = (Vec::new(), vec![(expr, field)]);
        for _ in 0..MAX_PARTS {
            let Some((expr, field)) = pending.pop() else { return Some(parts) };
            match (&expr.kind, field) {
                (ExprKind::Local(local), _) => pending.push((self.lets.get(local)?, field)),
                (ExprKind::If(_, a, b) | ExprKind::Join(a, b), _) => {
                    pending.extend([(&**a, field), (&**b, field)]);
                }
                (ExprKind::Member(record, index), None) => pending.push((record, Some(*index))),
                (ExprKind::Record(fields), Some(wanted)) => {
                    pending.push((&fields.iter().find(|(at, _)| *at == wanted)?.1, None));
                }
                (ExprKind::Collection(items), None) => parts.extend(items.iter().map(Part::Item)),
                (ExprKind::Pred(pred, args), _) => {
                    parts.push(Part::Call { call: expr, set: (*pred, field), args });
                }
                _ => return None,
            }
        }
        None
    }
}
