//! A heap pattern once lowered: an automaton with a state for each step that is written.

use heapwright_heap::TypeId;

use crate::source::Span;

#[derive(Clone, Debug)]
pub struct Pattern {
    pub name: String,
    pub span: Span,
    /// Each object of this type starts a group.
    pub from: TypeId,
    pub moves: Vec<Move>,
    /// The moves with which a path can begin.
    pub first: Vec<usize>,
}

/// A step to a member or to each element. If that is a pointer, the step follows it.
#[derive(Clone, Debug)]
pub struct Move {
    /// None for `[*]`.
    pub member: Option<String>,
    /// The moves that can come after it.
    pub next: Vec<usize>,
}
