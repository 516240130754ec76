//! What a validator computes, as terms over unbounded integers. Each is simplified as it is made.

use std::collections::BTreeMap;
use std::rc::Rc;

use heapwright_heap::TypeId;
use heapwright_machine::ir::Reg;

use crate::facts::{EQUAL, Test};

/// An index among the routines that have been read.
pub type RoutineId = usize;
/// The routine that is being read, which has no index yet.
pub const OWN: RoutineId = usize::MAX;
/// Beyond any sum of words.
const FAR: i128 = 1 << 110;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Sort {
    /// 0 or 1. Null is one too, until it meets a pointer.
    Bit,
    Number,
    Pointer(TypeId),
}

/// Where a routine takes or leaves a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Slot {
    Result,
    Register(Reg),
    /// Bytes of one of the validator's own objects.
    Cell {
        object: usize,
        offset: i64,
        bytes: u8,
    },
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Field {
    pub path: String,
    pub sort: Sort,
    pub range: (i128, i128),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Operator {
    Mul,
    Div,
    Rem,
    Shr,
    And,
    Or,
    Xor,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Form {
    Const(i128),
    /// A parameter of the predicate.
    Root(usize, Sort),
    /// What the routine is at.
    Node(TypeId),
    Param(RoutineId, Slot, Sort),
    /// It is 0 through null. Whoever reads also checks for that.
    Read(Term, Rc<Field>),
    /// The number in a box, with its range.
    Unbox(Term, (i128, i128)),
    Boxed(Term, TypeId),
    Sum(Vec<(Term, i128)>, i128),
    Apply(Operator, Term, Term),
    /// The low bits, and whether they have a sign.
    Wrap(Term, u8, bool),
    If(Test, Term, Term),
    /// What a routine leaves in a slot when it is run on a node.
    Result(RoutineId, Term, Slot, Sort),
    /// The size of a set of visited nodes, once it is complete.
    Visited(usize),
    /// The nodes from one down.
    Count(Term),
    /// What a term is at the node above, and whether one of these links leads from there.
    Above(Term),
    Under(u32),
    /// An offset into one of the validator's own objects.
    Local(usize, i64),
    /// Nothing is known of it but that it is at least this. The first number tells it from others.
    Unknown(u32, i128),
    Undefined,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Term(Rc<Form>);

impl std::ops::Deref for Term {
    type Target = Form;

    fn deref(&self) -> &Form {
        &self.0
    }
}

impl From<Form> for Term {
    fn from(form: Form) -> Term {
        Term(form.into())
    }
}

impl Sort {
    pub fn join(self, other: Sort) -> Option<Sort> {
        let (low, high) = (self.min(other), self.max(other));
        (low == high || low == Sort::Bit).then_some(high)
    }
}

pub fn limits(width: u8, is_signed: bool) -> (i128, i128) {
    if is_signed { (-1 << (width - 1), (1 << (width - 1)) - 1) } else { (0, (1 << width) - 1) }
}

impl Term {
    pub fn of(number: impl Into<i128>) -> Term {
        Form::Const(number.into()).into()
    }

    pub fn constant(&self) -> Option<i128> {
        if let Form::Const(number) = **self { Some(number) } else { None }
    }

    pub fn sort(&self) -> Sort {
        match &**self {
            Form::Root(_, sort) | Form::Param(.., sort) | Form::Result(.., sort) => *sort,
            Form::Node(ty) | Form::Boxed(_, ty) => Sort::Pointer(*ty),
            Form::Read(_, field) => field.sort,
            Form::If(_, a, b) => a.sort().max(b.sort()),
            Form::Above(term) => term.sort(),
            Form::Const(0 | 1) | Form::Under(_) => Sort::Bit,
            _ => Sort::Number,
        }
    }

    pub fn target(&self) -> Option<TypeId> {
        if let Sort::Pointer(ty) = self.sort() { Some(ty) } else { None }
    }

    /// A pointer counts as a number without a sign.
    pub fn range(&self) -> (i128, i128) {
        match &**self {
            &Form::Const(number) => (number, number),
            Form::Boxed(..) | Form::Local(..) => (1, i64::MAX.into()),
            Form::If(_, a, b) => (a.range().0.min(b.range().0), a.range().1.max(b.range().1)),
            _ if self.sort() == Sort::Bit => (0, 1),
            _ if self.target().is_some() => (0, i64::MAX.into()),
            Form::Read(_, field) => field.range,
            &Form::Unbox(_, range) => range,
            &Form::Wrap(_, width, is_signed) => limits(width, is_signed),
            Form::Above(term) => term.range(),
            &Form::Unknown(_, least) => (least, i64::MAX.into()),
            Form::Root(..) | Form::Param(..) => limits(64, true),
            Form::Visited(_) | Form::Count(_) => (0, FAR),
            Form::Sum(parts, offset) => {
                parts.iter().fold((*offset, *offset), |sum, (of, times)| {
                    let ends = <[i128; 2]>::from(of.range()).map(|end| end.saturating_mul(*times));
                    let (least, most) = (ends[0].min(ends[1]), ends[0].max(ends[1]));
                    (sum.0.saturating_add(least), sum.1.saturating_add(most))
                })
            }
            Form::Apply(Operator::Mul, ..) | Form::Result(..) | Form::Undefined => (-FAR, FAR),
            Form::Apply(_, a, b) => {
                let ends = [a.range().0, a.range().1, b.range().0, b.range().1];
                let widest = ends.map(i128::unsigned_abs).into_iter().max().unwrap_or(0);
                let top = (widest.min(FAR as u128) + 1).next_power_of_two() as i128;
                (if ends.iter().all(|&end| end >= 0) { 0 } else { -top }, top - 1)
            }
            _ => (-FAR, FAR),
        }
    }

    pub fn fits(&self, (least, most): (i128, i128)) -> bool {
        least <= self.range().0 && self.range().1 <= most
    }

    pub fn sum(parts: impl IntoIterator<Item = (Term, i128)>, mut offset: i128) -> Term {
        let mut all = BTreeMap::<Term, i128>::new();
        for (part, times) in parts {
            let (inner, more) = match &*part {
                &Form::Const(number) => (Vec::new(), number),
                Form::Sum(inner, more) => (inner.clone(), *more),
                _ => (vec![(part, 1)], 0),
            };
            // What would overflow is only ever wanted modulo a word.
            offset = offset.wrapping_add(more.wrapping_mul(times));
            for (part, factor) in inner {
                let sum = all.entry(part).or_default();
                *sum = sum.wrapping_add(factor.wrapping_mul(times));
            }
        }
        match &Vec::from_iter(all.into_iter().filter(|part| part.1 != 0))[..] {
            [] => Term::of(offset),
            [(only, 1)] if offset == 0 => only.clone(),
            parts => Form::Sum(parts.to_vec(), offset).into(),
        }
    }

    pub fn plus(&self, times: i128, other: &Term) -> Term {
        Term::sum([(self.clone(), 1), (other.clone(), times)], 0)
    }

    pub fn apply(operator: Operator, a: Term, b: Term) -> Term {
        use Operator::*;
        match (operator, a.constant(), b.constant()) {
            (Mul, Some(times), _) => Term::sum([(b, times)], 0),
            (Mul, _, Some(times)) => Term::sum([(a, times)], 0),
            (_, Some(a), Some(b)) => Term::of(match operator {
                Div => a / b,
                Rem => a % b,
                Shr => a >> b,
                And => a & b,
                Or => a | b,
                _ => a ^ b,
            }),
            (And, _, Some(mask)) if mask > 0 && (mask + 1).count_ones() == 1 => {
                a.wrap(mask.count_ones() as u8, false)
            }
            (Xor, _, Some(1)) if a.sort() == Sort::Bit => Test::of(a, EQUAL, Term::of(0)).bit(),
            _ => Form::Apply(operator, a, b).into(),
        }
    }

    pub fn wrap(&self, width: u8, is_signed: bool) -> Term {
        let (least, most) = limits(width, is_signed);
        if self.fits((least, most)) {
            return self.clone();
        }
        let inner = self.low_bits(width);
        match inner.constant() {
            Some(number) => Term::of((number.wrapping_sub(least) & (most - least)) + least),
            None if inner.fits((least, most)) => inner,
            None => Form::Wrap(inner, width, is_signed).into(),
        }
    }

    /// A simpler term with the same low bits.
    fn low_bits(&self, width: u8) -> Term {
        match &**self {
            Form::Wrap(inner, own, _) if *own >= width => inner.low_bits(width),
            Form::Sum(parts, offset) => {
                Term::sum(parts.iter().map(|(of, times)| (of.low_bits(width), *times)), *offset)
            }
            _ => self.clone(),
        }
    }

    pub fn choice(test: Test, then: Term, otherwise: Term) -> Term {
        match test.truth() {
            Some(false) => otherwise,
            None if then != otherwise => match (then.constant(), otherwise.constant()) {
                (Some(1), Some(0)) => test.bit(),
                (Some(0), Some(1)) => test.negated().bit(),
                _ => Form::If(test, then, otherwise).into(),
            },
            _ => then,
        }
    }

    pub fn read(&self, field: &Rc<Field>) -> Term {
        self.constant()
            .map_or_else(|| Form::Read(self.clone(), field.clone()).into(), |_| Term::of(0))
    }

    pub fn unbox(&self, range: (i128, i128)) -> Term {
        match &**self {
            Form::Const(_) => Term::of(0),
            Form::Boxed(number, _) => number.clone(),
            _ => Form::Unbox(self.clone(), range).into(),
        }
    }

    /// Replaces the outermost parts that `change` has something for. [`Form::Above`] is one part.
    pub fn replace(&self, change: &mut dyn FnMut(&Term) -> Option<Term>) -> Term {
        change(self).unwrap_or_else(|| self.map(&mut |part| part.replace(change)))
    }

    pub fn substitute(&self, old: &Term, new: &Term) -> Term {
        self.replace(&mut |part| (part == old).then(|| new.clone()))
    }

    /// With each of its direct parts changed.
    pub fn map(&self, each: &mut dyn FnMut(&Term) -> Term) -> Term {
        match &**self {
            Form::Read(base, field) => each(base).read(field),
            Form::Unbox(boxed, range) => each(boxed).unbox(*range),
            Form::Boxed(number, ty) => Form::Boxed(each(number), *ty).into(),
            Form::Sum(parts, offset) => {
                Term::sum(parts.iter().map(|(of, times)| (each(of), *times)), *offset)
            }
            Form::Apply(operator, a, b) => Term::apply(*operator, each(a), each(b)),
            Form::Wrap(inner, width, is_signed) => each(inner).wrap(*width, *is_signed),
            Form::If(test, then, otherwise) => match test.map(each) {
                test if test.truth() == Some(true) => each(then),
                test if test.truth() == Some(false) => each(otherwise),
                test => Term::choice(test, each(then), each(otherwise)),
            },
            Form::Result(routine, of, slot, sort) => {
                Form::Result(*routine, each(of), *slot, *sort).into()
            }
            Form::Count(of) => Form::Count(each(of)).into(),
            _ => self.clone(),
        }
    }

    pub fn parts(&self) -> Vec<&Term> {
        match &**self {
            Form::Read(of, _) | Form::Unbox(of, _) | Form::Boxed(of, _) | Form::Wrap(of, ..) => {
                vec![of]
            }
            Form::Result(_, of, ..) | Form::Count(of) => vec![of],
            Form::Sum(parts, _) => parts.iter().map(|part| &part.0).collect(),
            Form::Apply(_, a, b) => vec![a, b],
            Form::If(test, then, otherwise) => vec![&test.left, &test.right, then, otherwise],
            _ => Vec::new(),
        }
    }

    pub fn any(&self, is_it: &mut dyn FnMut(&Term) -> bool) -> bool {
        is_it(self) || self.parts().into_iter().any(|part| part.any(is_it))
    }

    pub fn has(&self, wanted: &Term) -> bool {
        self.any(&mut |part| part == wanted)
    }

    /// Whether it is the same at every node.
    pub fn is_outer(&self) -> bool {
        use Form::*;
        !self.any(&mut |part| matches!(**part, Node(_) | Param(..) | Above(_) | Under(_)))
    }

    /// What it may come to, once its conditions are decided.
    pub fn leaves(&self) -> Vec<Term> {
        match &**self {
            Form::If(_, a, b) => [a.leaves(), b.leaves()].concat(),
            _ => vec![self.clone()],
        }
    }

    pub fn map_leaves(&self, each: &mut dyn FnMut(&Term) -> Option<Term>) -> Option<Term> {
        let Form::If(test, a, b) = &**self else { return each(self) };
        Some(Term::choice(test.clone(), a.map_leaves(each)?, b.map_leaves(each)?))
    }
}
