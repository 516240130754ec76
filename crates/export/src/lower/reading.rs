//! Finds the variable that holds what a read would see: owned here, yielded by a callee, or lent.

use heapwright_heap::Repr;
use heapwright_shape::ir::{Arith, Compare, Place, Step, Ty};

use super::arrays::column_address;
use super::lessons::{Access, Lesson, Loan, Obstacle};
use super::owning::array_start;
use super::path::{Lowered, Owned, Path, blocked};
use crate::term::{Function, Op, Term};

/// Ends a recursion that borrows further along a chain at each call.
const MAX_LOANS: usize = 32;

pub struct Found {
    pub value: Term,
    /// The holder may be null, and then the value means nothing.
    pub nullable: bool,
}

fn certain(value: Term) -> Found {
    Found { value, nullable: false }
}

/// An address as a pointer and the members that lead on from it.
pub fn split(mut address: Term, ty: &Ty) -> (Term, Access) {
    let mut path = Vec::new();
    while let Op::Member(member) = &address.op {
        path.insert(0, member.clone());
        address = address.args[0].clone();
    }
    (address, Access { path, ty: ty.clone() })
}

impl Path<'_> {
    pub fn read(&mut self, place: &Place, ty: &Ty) -> Lowered<Term> {
        if place.scalar.is_some_and(|scalar| scalar.repr == Repr::Float) {
            return Ok(self.unsayable("a floating-point number", ty));
        }
        let Some((Step::Element { index, .. }, steps)) = place.path.split_last() else {
            let address = self.address(place)?;
            return self.load(address, ty);
        };
        let first = array_start(self.follow(&place.base, steps)?);
        let index = self.expr(index)?;
        let (values, from) = self.elements(first, ty)?;
        self.index(&values, index.arith(Arith::Sub, from))
    }

    /// What is owned of an array, and the index at which that starts.
    pub fn elements(&mut self, first: Term, element: &Ty) -> Lowered<(Term, Term)> {
        match self.ranges(&first)[..] {
            [Owned { value, from: Some(from), .. }] => Ok((value.clone(), from.clone())),
            _ => Ok((self.load(first, &Ty::Seq(element.clone().into()))?, Term::int(0))),
        }
    }

    fn ranges(&self, first: &Term) -> Vec<&Owned> {
        self.owned.iter().filter(|owned| owned.from.is_some() && owned.address == *first).collect()
    }

    fn load(&mut self, address: Term, ty: &Ty) -> Lowered<Term> {
        let (holder, access) = split(address, ty);
        if let (Op::Element, [first, index], [field, ..]) =
            (&holder.op, &holder.args[..], &access.path[..])
            && !matches!(ty, Ty::Seq(_))
            && self.held(&holder, &access).is_none()
        {
            let (values, from) =
                self.elements(column_address(first.clone(), field.record, &access.path), ty)?;
            return self.index(&values, index.clone().arith(Arith::Sub, from));
        }
        let Found { value, nullable } = self.find(&holder, &access);
        if nullable {
            self.require(holder.is_null().negated())?;
        }
        Ok(value)
    }

    /// `holder` is a pointer, or a sequence of them.
    pub fn find(&self, holder: &Term, access: &Access) -> Found {
        let found = self.search(holder, access).or_else(|| self.search_equals(holder, access));
        found.unwrap_or_else(|| {
            let what = format!(
                "a read of `{}` through a pointer whose owner cannot be told",
                access.noun()
            );
            certain(self.unsayable(what, &access.through(&holder.ty)))
        })
    }

    /// What this path itself owns there.
    pub fn held(&self, pointer: &Term, access: &Access) -> Option<Term> {
        let address = access.address(pointer);
        if !matches!(access.ty, Ty::Seq(_)) {
            let mut scalars = self.owned.iter().filter(|owned| owned.from.is_none());
            return scalars.find(|owned| owned.address == address).map(|owned| owned.value.clone());
        }
        match self.ranges(&array_start(address))[..] {
            [Owned { value, from: Some(from), .. }] if from.number() == Some(0) => {
                Some(value.clone())
            }
            _ => None,
        }
    }

    fn search(&self, holder: &Term, access: &Access) -> Option<Found> {
        let ty = access.through(&holder.ty);
        match holder.ty {
            _ if matches!(holder.op, Op::Blocked(_)) => {
                Some(certain(Term { ty, ..holder.clone() }))
            }
            Ty::Ptr(_) => {
                if let Some(value) = self.held(holder, access) {
                    return Some(certain(value));
                }
                let (holder, access) = split(array_start(access.address(holder)), &access.ty);
                if self.knows(&holder.is_null()) {
                    return Some(Found { value: Term::zero(&ty), nullable: true });
                }
                let Found { value, nullable } = self.elsewhere(&holder, &access)?;
                Some(Found {
                    value,
                    nullable: nullable && !self.knows(&holder.is_null().negated()),
                })
            }
            Ty::Seq(_) => self.elsewhere(holder, access),
            _ => None,
        }
    }

    fn elsewhere(&self, holder: &Term, access: &Access) -> Option<Found> {
        let ty = access.through(&holder.ty);
        if let Some(found) = self.within(holder, access, &ty) {
            return Some(found);
        }
        let nullable = matches!(holder.ty, Ty::Ptr(_));
        let mut yielded = self.yielded.iter();
        if let Some(passed) =
            yielded.find(|passed| passed.holder == *holder && passed.access == *access)
        {
            return Some(Found { value: passed.value.clone(), nullable });
        }
        if let Some((_, supplier)) = self.suppliers.iter().find(|(offered, _)| offered == holder) {
            let lesson = Lesson::Yield(*supplier, access.clone());
            return Some(certain(blocked(Obstacle::Until(lesson), &ty)));
        }
        self.borrow(Loan { pred: self.pred, holder: holder.clone(), access: access.clone() })
    }

    /// Reading commutes with what only chooses or rearranges pointers.
    fn within(&self, holder: &Term, access: &Access, ty: &Ty) -> Option<Found> {
        use Function::*;
        let all = |part: &Term| {
            self.search(part, access).filter(|found| !found.nullable).map(|found| found.value)
        };
        let each = || holder.args.iter().map(all).collect::<Option<Vec<_>>>();
        let value = match (&holder.op, &holder.args[..]) {
            (Op::If, [test, a, b]) => {
                let (a, b) = (self.search(a, access)?, self.search(b, access)?);
                let nullable = a.nullable || b.nullable;
                return Some(Found { value: test.clone().choose(a.value, b.value), nullable });
            }
            (Op::List, _) => Term::new(Op::List, each()?, ty.clone()),
            (&Op::Apply(function @ (Append | Reverse | Flatten)), _) => {
                Term::apply(function, &each()?, ty.clone())
            }
            (&Op::Apply(function @ (Nth | Take | Drop)), [count, list]) => {
                Term::apply(function, &[count.clone(), all(list)?], ty.clone())
            }
            _ => return None,
        };
        Some(certain(value))
    }

    fn borrow(&self, loan: Loan) -> Option<Found> {
        let known = self.pass.known;
        let is_local = |term: &Term| term.name().is_some() && !self.inputs.contains(term);
        let loans = known.loans(self.pred);
        if !self.declared().inner || loan.holder.any(&is_local) {
            return None;
        }
        let Some(index) = loans.iter().position(|other| **other == loan) else {
            let ty = loan.access.through(&loan.holder.ty);
            // A holder that is itself waiting is settled first.
            let mut waiting = None;
            loan.holder.walk(&mut |part| {
                waiting = waiting.or(matches!(part.op, Op::Blocked(_)).then_some(part))
            });
            let waiting = waiting.map(|part| Term { ty: ty.clone(), ..part.clone() });
            let value =
                waiting.unwrap_or_else(|| blocked(Obstacle::Until(Lesson::Loan(loan)), &ty));
            return (loans.len() < MAX_LOANS).then(|| certain(value));
        };
        let mut value = self.inputs[self.inputs.len() - loans.len() + index].clone();
        for alias in known.aliases(&loan) {
            let alias = &self.inputs[alias];
            let is_same = loan.holder.clone().compare(Compare::Eq, alias.clone());
            value = is_same.choose(self.held(alias, &loan.access)?, value);
        }
        Some(Found { value, nullable: known.has(&Lesson::Nullable(loan)) })
    }

    /// A check may have said which pointer this is, or which sequence holds it.
    fn search_equals(&self, holder: &Term, access: &Access) -> Option<Found> {
        self.assumptions().find_map(|fact| match (&fact.op, &fact.args[..]) {
            (Op::Compare(Compare::Eq), [a, b]) if a == holder => self.search(b, access),
            (Op::Compare(Compare::Eq), [a, b]) if b == holder => self.search(a, access),
            (Op::Apply(Function::Mem), [item, list]) if item == holder => {
                let index = Term::apply(Function::IndexOf, &fact.args, Ty::Int);
                Some(certain(self.search(list, access)?.value.nth(index)))
            }
            _ => None,
        })
    }
}
