//! The register code that the search runs. It is flat so that a choice point is just a position:
//! to try the next alternative, the machine runs the instruction that chose once more.

mod check;
mod compile;
mod expr;
mod flow;
mod instr;

use heapwright_shape::Span;

pub use compile::compile;
pub use flow::Growth;
pub use instr::{Field, Instr, Loc, Mode, Owner};

use crate::walk::Value;

/// A register of the running call or, from [`CONSTANT`] up, one of [`Code::constants`].
pub type Reg = u32;
pub const CONSTANT: Reg = 1 << 31;

#[derive(Debug, Default)]
pub struct Code {
    pub instrs: Vec<Instr>,
    /// Beside each instruction, where it came from.
    pub sites: Vec<Site>,
    /// Beside each instruction, what the rest of its function can still add.
    pub later: Vec<Growth>,
    pub constants: Vec<Value>,
    /// The predicates by their ids, then the `values` declarations, then the root.
    pub functions: Vec<Function>,
    /// The names of checks.
    pub names: Vec<String>,
    /// A `size` statement can run, so objects are not what is counted.
    pub explicit_size: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Site {
    pub span: Span,
    /// The enclosing check, in [`Code::names`].
    pub check: Option<u32>,
}

#[derive(Clone, Debug, Default)]
pub struct Function {
    pub entry: u32,
    pub registers: u32,
    /// Its registers are written more than once, so writes must be undone.
    pub loops: bool,
    /// The parameters that checks use as a strict lower and a strict upper bound.
    pub bounds: [Option<usize>; 2],
}
