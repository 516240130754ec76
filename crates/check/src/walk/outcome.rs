//! What a walk is given, and what it gives back.

use std::ops::Range;

use heapwright_dump::memory::Memory;
use heapwright_heap::{Budget, Halt, Scalar, TypeId};
use heapwright_machine::Program;
use heapwright_machine::ir::FunctionId;
use heapwright_shape::ir::PredId;
use heapwright_shape::{FailureKind, Span, Spec};

/// A predicate on one heap.
#[derive(Clone, Copy)]
pub struct Question<'a> {
    pub spec: &'a Spec,
    pub pred: PredId,
    pub memory: &'a dyn Memory,
    /// One for each parameter.
    pub args: &'a [i128],
    /// The address of each of the spec's symbols, if it has one.
    pub symbols: &'a [Option<u64>],
    pub code: Option<&'a RealCode>,
    pub budget: &'a Budget,
}

/// The program's code, with its symbols where one heap has them.
pub struct RealCode {
    pub program: Program,
    /// Each of the spec's pure functions and validators, if the program has it.
    pub functions: Vec<Option<FunctionId>>,
    pub is_snapshot: bool,
}

/// Another value for one scalar. `scalar.bit` counts from `base`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Patch {
    pub base: u64,
    pub scalar: Scalar,
    pub value: i128,
}

/// Some bytes that a walk owned, as part of the `ty` or the array of them at `base`.
#[derive(Clone, Debug)]
pub struct Claim {
    pub base: u64,
    pub ty: TypeId,
    pub bytes: Range<u64>,
}

#[derive(Clone, Debug, Default)]
pub struct Outcome {
    /// In the order met.
    pub faults: Vec<Fault>,
    /// One for each place in the shape file.
    pub gaps: Vec<Gap>,
    pub halt: Option<Halt>,
    /// It stopped early, because there were so many faults.
    pub gave_up: bool,
    /// How many objects it owned, whole or in part.
    pub objects: u64,
    /// How many of those lie where freed memory cannot be told from live.
    pub unvouched: u64,
    pub steps: u64,
}

impl Outcome {
    pub fn holds(&self) -> bool {
        self.faults.is_empty() && self.gaps.is_empty() && self.halt.is_none()
    }
}

#[derive(Clone, Debug)]
pub struct Fault {
    pub cause: Cause,
    pub span: Span,
    /// The index of its instruction, and the last address read before it. They tell it from other
    /// faults, also in a walk of a patched heap.
    pub(crate) identity: (usize, u64),
    pub(crate) step: u64,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Cause {
    Check,
    /// By a validator. The text completes a sentence that starts with its name.
    Rejected(String),
    CannotOwn(Trouble),
    CannotRead(Trouble),
    Unterminated,
    /// The length, the number or the text of null was wanted.
    NullReference,
    /// Why, as a clause.
    Undefined(String),
    Cycle,
}

/// Why some memory cannot be owned or read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Trouble {
    Null,
    Wild,
    Freed,
    /// It is not of the class that it is used as.
    Miscast,
    Misaligned(u64),
    /// These bytes, counted from the start of this block, are not all inside it.
    Outside(Range<u64>, Range<i128>),
    /// The byte at this address is owned already.
    Owned(u64),
    Unowned,
}

impl Cause {
    pub fn kind(&self) -> FailureKind {
        match self {
            Cause::Check | Cause::Rejected(_) => FailureKind::Check,
            Cause::CannotOwn(Trouble::Null) | Cause::NullReference => FailureKind::Null,
            Cause::CannotOwn(Trouble::Owned(_)) => FailureKind::Aliased,
            Cause::CannotOwn(_) | Cause::Unterminated => FailureKind::Dangling,
            Cause::CannotRead(_) => FailureKind::Unowned,
            Cause::Undefined(_) => FailureKind::Undefined,
            Cause::Cycle => FailureKind::Cycle,
        }
    }
}

/// Something that kept a part of the predicate from being checked.
#[derive(Clone, Debug)]
pub struct Gap {
    pub blank: Blank,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Blank {
    /// The file leaves out the memory at this address, or in Java an object that this one refers to.
    Missing(u64),
    /// A noun phrase.
    NotModelled(String),
}
