//! The instances of a predicate that is code: the heaps that a validator accepts.
//!
//! The validator runs on objects whose fields have no values yet. Each read of one is a choice
//! point, and the next alternative resumes at that read, so no candidate is run from the start.
//! A pointer is null, something that exists, or one new object, which rules out isomorphic copies.

mod bare;
mod choice;
mod count;
mod fuel;
mod inspect;
mod levels;
mod plan;
mod references;
mod search;
mod sketch;
mod widen;

use heapwright_heap::{Budget, Scalar, TypeId};
use heapwright_shape::ir::{ExprKind, Place, PureId, Reference, Stmt, StmtKind};
use heapwright_shape::{Span, Spec};

pub use bare::Bare;
pub use fuel::Fuel;
pub use inspect::{Inspect, Inspector};
pub use levels::{Progress, Validation};
pub use sketch::{Holder, Sketch, Target};

use crate::walk::Domains;

/// What to search for. Threads share it.
#[derive(Clone)]
pub struct Quest<'a> {
    pub spec: &'a Spec,
    pub domains: Domains<'a>,
    pub budget: &'a Budget,
    pub fuel: &'a Fuel,
    pub function: PureId,
    pub span: Span,
    /// The type of each argument, and its value if that is settled.
    pub args: Vec<(TypeId, Option<i128>)>,
    pub extent: Extent,
    /// Takes the alternatives of each choice in a random order.
    pub shuffle: Option<u64>,
}

#[derive(Clone, Copy, Debug)]
pub struct Extent {
    pub sizing: Sizing,
    pub size: u32,
}

/// What the size of a predicate that is code measures.
#[derive(Clone, Copy, Debug)]
pub enum Sizing {
    /// Its objects of recursive types.
    Nodes,
    /// A field of the object that an argument points to, which can be set before the code runs.
    Field { arg: usize, scalar: Scalar },
    /// The length of the Java array in such a field.
    Length { arg: usize, holder: TypeId, scalar: Scalar },
    /// Any other expression, which only the walk around the validator can evaluate.
    Computed,
}

impl Sizing {
    /// `size` is the statement after the validator, in a body with `params` parameters.
    pub fn of(size: Option<&Stmt>, params: usize) -> Sizing {
        let Some(Stmt { kind: StmtKind::Size(size), .. }) = size else { return Sizing::Nodes };
        let (field, is_length) = match &size.kind {
            ExprKind::Reference(Reference::Length, array) => (&**array, true),
            _ => (size, false),
        };
        if let ExprKind::Read(place @ Place { scalar: Some(scalar), .. }) = &field.kind
            && let ExprKind::Local(arg) = place.base.kind
            && arg < params
            && place.operands().len() == 1
        {
            return match place.base.ty.target().filter(|_| is_length) {
                Some(holder) => Sizing::Length { arg, holder, scalar: *scalar },
                None => Sizing::Field { arg, scalar: *scalar },
            };
        }
        Sizing::Computed
    }
}

/// What the validator did, besides accepting and rejecting.
#[derive(Clone, Debug, Default)]
pub struct Remarks {
    /// How it first crashed, and where it first ran without end.
    pub crash: Option<String>,
    pub endless: Option<String>,
    /// Candidates with more objects than this were left out.
    pub object_limit: Option<u32>,
}

impl Remarks {
    pub fn absorb(&mut self, later: Remarks) {
        self.crash = self.crash.take().or(later.crash);
        self.endless = self.endless.take().or(later.endless);
        self.object_limit = self.object_limit.or(later.object_limit);
    }
}
