//! Predicates as instructions over one file of registers.
//!
//! Each predicate has registers of its own, and a call saves only those that are still wanted, so
//! that ten million nested calls take a few bytes each. A record is a register for each field.

mod compile;
mod demand;
mod expr;
mod liveness;

use heapwright_shape::ir::{Arith, Builtin, Compare, Expr, Place, PredId, PureId, Reference};
use heapwright_shape::{Span, Spec};

use crate::value::Value;

pub type Register = usize;

pub struct Code<'a> {
    pub instrs: Vec<Instr<'a>>,
    /// One for each predicate of the spec. Those that cannot be reached are empty.
    pub routines: Vec<Routine>,
    /// What each register starts with. A constant's is never written.
    pub registers: Vec<Value>,
    /// The registers that stand for the addresses of symbols, each with its symbol.
    pub symbols: Vec<(Register, usize)>,
}

#[derive(Clone, Default)]
pub struct Routine {
    pub body: std::ops::Range<usize>,
    pub params: Vec<Register>,
    pub results: Vec<Register>,
}

pub struct Instr<'a> {
    pub op: Op<'a>,
    pub ins: Vec<Operand<'a>>,
    pub outs: Vec<Register>,
    pub span: Span,
    /// That of its statement.
    pub statement: Span,
    /// The pointer to the object that its predicate is about, for explanations.
    pub subject: Option<Operand<'a>>,
}

#[derive(Clone, Copy)]
pub struct Operand<'a> {
    pub register: Register,
    /// Nothing wants the register after this, so its value can be moved out.
    pub is_last: bool,
    /// What it is the value of, if that can be shown.
    pub expr: Option<&'a Expr>,
}

/// What the instructions do. Those on collections say whether theirs are sets.
#[derive(Clone)]
pub enum Op<'a> {
    Copy,
    Arith(Arith),
    Compare(Compare),
    Not,
    /// Cuts an integer to 64 bits.
    ToPointer,
    Container {
        offset: u64,
        whole: &'a Expr,
    },
    /// These take a place's base and then its indexes. A value that is only compared is not `kept`.
    Read {
        place: &'a Place,
        kept: bool,
    },
    Address(&'a Place),
    Owned(&'a Place),
    Own(&'a Place),
    /// Takes the bounds last.
    OwnRange(&'a Place, Option<u64>),
    String(&'a Expr),
    Collect {
        set: bool,
    },
    /// A collection and one more item, which a sequence takes at its front or its back.
    Add {
        set: bool,
        front: bool,
    },
    Join {
        set: bool,
    },
    /// `Add` and `Join`, where only the length of the sequence is wanted.
    AddLengths,
    /// From a record in a collection to its fields.
    Unpack,
    Range {
        inclusive: bool,
    },
    InRange {
        inclusive: bool,
    },
    In {
        set: bool,
    },
    Subtract,
    Index,
    Slice,
    Builtin {
        builtin: Builtin,
        of_set: bool,
        to_set: bool,
    },
    /// With its operand.
    Reference(Reference, &'a Expr),
    Pure(PureId, &'a Expr),
    /// The body of a predicate that is code.
    Validate {
        pred: PredId,
        function: PureId,
    },
    /// Its outs are the callee's results.
    Call {
        pred: PredId,
        saved: Vec<Register>,
    },
    Return,
    /// One conjunct of a check. Unless it holds, the walk goes on at `skip`.
    Check {
        name: &'a str,
        condition: &'a Expr,
        conjunct: &'a Expr,
        skip: usize,
    },
    Jump(usize),
    JumpUnless(usize),
    /// Jumps if its operand decides an `&&` or an `||`.
    Shortcut {
        decisive: bool,
        target: usize,
    },
    /// Advances a loop's counter and its number of turns, and jumps back.
    Turn(usize),
}

impl Op<'_> {
    fn target_mut(&mut self) -> Option<&mut usize> {
        match self {
            Op::Jump(target) | Op::JumpUnless(target) | Op::Turn(target) => Some(target),
            Op::Shortcut { target, .. } | Op::Check { skip: target, .. } => Some(target),
            _ => None,
        }
    }
}

impl<'a> Code<'a> {
    /// Code that `explains` also keeps each subject across calls. It takes the same steps.
    pub fn compile(spec: &'a Spec, root: PredId, explains: bool) -> Code<'a> {
        let mut code = compile::compile(spec, root);
        demand::prune(&mut code);
        liveness::mark(&mut code, explains);
        code
    }

    /// The predicate that an instruction belongs to.
    pub fn pred_at(&self, at: usize) -> PredId {
        self.routines.iter().position(|routine| routine.body.contains(&at)).unwrap_or(0)
    }

    fn register(&mut self, value: Value) -> Register {
        self.registers.push(value);
        self.registers.len() - 1
    }
}

impl Operand<'_> {
    fn of(register: Register) -> Self {
        Operand { register, is_last: false, expr: None }
    }
}
