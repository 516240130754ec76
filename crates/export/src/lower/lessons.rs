//! What lowering learns about predicates from their callers and callees.

use heapwright_heap::TypeId;
use heapwright_shape::ir::{PredId, Ty};
use heapwright_shape::{Span, Spec};

use crate::term::{Member, Term};
use crate::{Omission, Refusal};

/// What is read, given a pointer or a sequence of pointers.
#[derive(Clone, Debug, PartialEq)]
pub struct Access {
    pub path: Vec<Member>,
    /// A sequence for the elements of an array.
    pub ty: Ty,
}

impl Access {
    pub fn address(&self, pointer: &Term) -> Term {
        self.path.iter().fold(pointer.clone(), Term::member)
    }

    /// The type of what it reads from a holder of this type.
    pub fn through(&self, holder: &Ty) -> Ty {
        match holder {
            Ty::Seq(element) => Ty::Seq(self.through(element).into()),
            _ => self.ty.clone(),
        }
    }

    pub fn noun(&self) -> &str {
        let whole = if matches!(self.ty, Ty::Seq(_)) { "values" } else { "value" };
        self.path.last().map_or(whole, |member| &member.name)
    }
}

/// A value that a predicate reads and its caller owns. `holder` is written in the former's inputs.
#[derive(Clone, Debug, PartialEq)]
pub struct Loan {
    pub pred: PredId,
    pub holder: Term,
    pub access: Access,
}

/// Pointers whose targets a callee may own, and whose contents it can therefore yield.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Supplier {
    Input(PredId, usize),
    Result(PredId, usize),
    Loop(PredId, Span),
}

/// Inputs and results are numbered with records taken apart.
#[derive(Clone, Debug, PartialEq)]
pub enum Lesson {
    Loan(Loan),
    /// Some caller passes null for the holder, and so has no value to lend.
    Nullable(Loan),
    /// Some caller passes the holder as this input too, which the borrower itself goes on to own.
    Alias(Loan, usize),
    Yield(Supplier, Access),
    /// A check depends on this result.
    Needed(PredId, usize),
    /// It may be `inf` or `-inf`.
    Infinite(Supplier),
    Cell(TypeId),
    LostResult(PredId, usize, Refusal),
    LostPred(PredId, Refusal),
}

/// Why a term has no value.
#[derive(Debug, PartialEq)]
pub enum Obstacle {
    Until(Lesson),
    Refused(Refusal),
}

#[derive(Default)]
pub struct Knowledge(Vec<Lesson>);

impl Knowledge {
    /// False if there was nothing to learn. Nothing is given up while other lessons still come.
    pub fn absorb(&mut self, mut lessons: Vec<Lesson>) -> bool {
        let is_gain =
            |lesson: &Lesson| !matches!(lesson, Lesson::LostResult(..) | Lesson::LostPred(..));
        if lessons.iter().any(is_gain) {
            lessons.retain(is_gain);
        }
        let before = self.0.len();
        self.0.extend(lessons);
        self.0.len() > before
    }

    pub fn has(&self, lesson: &Lesson) -> bool {
        self.0.contains(lesson)
    }

    pub fn loans(&self, pred: PredId) -> Vec<&Loan> {
        let loans = self.0.iter().filter_map(|lesson| match lesson {
            Lesson::Loan(loan) if loan.pred == pred => Some(loan),
            _ => None,
        });
        loans.collect()
    }

    pub fn aliases(&self, loan: &Loan) -> Vec<usize> {
        let aliases = self.0.iter().filter_map(|lesson| match lesson {
            Lesson::Alias(other, input) if other == loan => Some(*input),
            _ => None,
        });
        aliases.collect()
    }

    pub fn yields(&self, wanted: impl Fn(Supplier) -> bool) -> Vec<(Supplier, &Access)> {
        let yields = self.0.iter().filter_map(|lesson| match lesson {
            Lesson::Yield(supplier, access) if wanted(*supplier) => Some((*supplier, access)),
            _ => None,
        });
        yields.collect()
    }

    pub fn cells(&self) -> Vec<TypeId> {
        let cells = self.0.iter().filter_map(|lesson| match lesson {
            Lesson::Cell(ty) => Some(*ty),
            _ => None,
        });
        cells.collect()
    }

    pub fn lost_pred(&self, pred: PredId) -> Option<&Refusal> {
        self.0.iter().find_map(|lesson| match lesson {
            Lesson::LostPred(lost, refusal) if *lost == pred => Some(refusal),
            _ => None,
        })
    }

    pub fn lost_result(&self, pred: PredId, index: usize) -> Option<&Refusal> {
        self.0.iter().find_map(|lesson| match lesson {
            Lesson::LostResult(lost, at, refusal) if (*lost, *at) == (pred, index) => Some(refusal),
            _ => None,
        })
    }

    pub fn losses(&self, spec: &Spec) -> Vec<Omission> {
        let mut losses = Vec::new();
        for lesson in &self.0 {
            let (part, cause) = match lesson {
                Lesson::LostPred(pred, cause) => (format!("`{}`", spec.preds[*pred].name), cause),
                Lesson::LostResult(pred, index, cause)
                    if self.lost_pred(*pred).is_none()
                        && self.lost_result(*pred, *index) == Some(cause) =>
                {
                    let pred = &spec.preds[*pred];
                    let (name, _) = &named_parts("", &pred.result)[*index];
                    let result = if name.is_empty() {
                        "the result".into()
                    } else {
                        format!("result `{name}`")
                    };
                    (format!("{result} of `{}`", pred.name), cause)
                }
                _ => continue,
            };
            losses.push(Omission { part, cause: cause.clone() });
        }
        losses
    }
}

/// The name and type of each of [`Term::parts`].
pub fn named_parts(name: &str, ty: &Ty) -> Vec<(String, Ty)> {
    match ty {
        Ty::Unit => Vec::new(),
        Ty::Record(fields) => {
            fields.iter().flat_map(|(field, ty)| named_parts(&joined(name, field), ty)).collect()
        }
        _ => vec![(name.into(), ty.clone())],
    }
}

pub fn joined(first: &str, second: &str) -> String {
    let gap = if first.is_empty() || second.is_empty() { "" } else { "_" };
    format!("{first}{gap}{second}")
}
