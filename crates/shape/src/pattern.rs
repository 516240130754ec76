//! A heap pattern once lowered: an automaton with a state for each step that is written.

use std::path::Path;

use heapwright_heap::TypeId;

use crate::program::Program;
use crate::source::Span;

const JDK: &str = include_str!("../library/jdk.shape");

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

/// The patterns for those of the JDK's collections that a program has types for.
pub fn of_jdk(program: &mut dyn Program) -> Vec<Pattern> {
    let lower = |line: &str| {
        let class = line.split_once('*')?.1.split(' ').next()?;
        program.types().class_named(class)?;
        crate::load_text(Path::new("jdk.shape"), line).ok()?.check(program).ok()?.patterns.pop()
    };
    JDK.lines().filter(|line| line.starts_with("pattern")).filter_map(lower).collect()
}
