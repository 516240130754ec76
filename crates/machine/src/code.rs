//! A function as the interpreter runs it: one array of fused instructions on numbered slots.

use crate::ir::{
    Arith, Aspect, Catch, Float, FunctionId, Lifetime, Line, Scope, Selector, Tag, Test, Usage,
};
use crate::value::Value;

/// A register of the running call.
pub type Slot = u16;
/// An index into [`Code::ops`].
pub type Pc = u32;

#[derive(Debug, Default)]
pub struct Code {
    pub function: FunctionId,
    pub params: usize,
    pub slots: usize,
    pub ops: Vec<Op>,
    /// One for each op.
    pub sites: Vec<Site>,
    pub scopes: Vec<Scope>,
}

/// What is known of an op, but needed only when it stops.
#[derive(Clone, Copy, Debug, Default)]
pub struct Site {
    pub line: Line,
    pub demand: u64,
    pub usage: Usage,
}

#[derive(Clone, Copy, Debug)]
pub enum Source {
    Slot(Slot),
    Value(Value),
}

#[derive(Debug)]
#[repr(u8)]
pub enum Op {
    Move {
        to: Slot,
        from: Slot,
    },
    Set {
        to: Slot,
        bits: u64,
    },
    Unset {
        to: Slot,
    },
    Arith {
        op: Arith,
        width: u8,
        to: Slot,
        left: Slot,
        right: Slot,
    },
    ArithConst {
        op: Arith,
        width: u8,
        to: Slot,
        left: Slot,
        right: u64,
    },
    /// `exact` faults on signed overflow.
    Increase {
        exact: bool,
        width: u8,
        to: Slot,
        from: Slot,
        by: i64,
    },
    Compare {
        test: Test,
        to: Slot,
        left: Slot,
        right: Slot,
    },
    Narrow {
        width: u8,
        to: Slot,
        from: Slot,
    },
    Float {
        op: Float,
        width: u8,
        to: Slot,
        left: Slot,
        right: Slot,
    },
    Offset {
        to: Slot,
        base: Slot,
        index: Slot,
        scale: i64,
    },
    Load {
        bytes: u8,
        to: Slot,
        base: Slot,
        offset: i32,
    },
    LoadElement {
        bytes: u8,
        to: Slot,
        base: Slot,
        index: Slot,
        scale: i32,
        offset: i32,
    },
    Store {
        bytes: u8,
        from: Slot,
        base: Slot,
        offset: i32,
    },
    StoreElement {
        bytes: u8,
        from: Slot,
        base: Slot,
        index: Slot,
        scale: i32,
        offset: i32,
    },
    New {
        to: Slot,
        size: Slot,
        tag: Tag,
    },
    Describe {
        aspect: Aspect,
        to: Slot,
        base: Slot,
    },
    Lookup {
        to: Slot,
        base: Slot,
        selector: Slot,
    },
    LookupConst {
        to: Slot,
        base: Slot,
        selector: Selector,
    },
    Jump {
        target: Pc,
    },
    JumpEq {
        left: Slot,
        right: Slot,
        target: Pc,
    },
    JumpNe {
        left: Slot,
        right: Slot,
        target: Pc,
    },
    JumpLt {
        left: Slot,
        right: Slot,
        target: Pc,
    },
    JumpLe {
        left: Slot,
        right: Slot,
        target: Pc,
    },
    JumpUnsignedLt {
        left: Slot,
        right: Slot,
        target: Pc,
    },
    JumpUnsignedLe {
        left: Slot,
        right: Slot,
        target: Pc,
    },
    /// Any comparison with a constant: jumps if `on - low`, wrapping, is at most `span`.
    JumpWithin {
        on: Slot,
        target: Pc,
        low: u64,
        span: u64,
    },
    /// The cases are sorted. It goes on to the next op if none matches.
    Switch {
        on: Slot,
        cases: Box<[(u64, Pc)]>,
    },
    Call(Box<Call>),
    Return(Box<[Source]>),
    Rare(Box<Rare>),
}

#[derive(Debug)]
pub struct Call {
    pub callee: Callee,
    pub args: Box<[Source]>,
    pub results: Box<[Slot]>,
    pub catches: Option<Catch>,
}

#[derive(Clone, Copy, Debug)]
pub enum Callee {
    Known(FunctionId),
    At(Source),
    Selected(Selector),
}

/// Ops that do so much that decoding them costs nothing.
#[derive(Debug)]
pub enum Rare {
    Allocate { to: Slot, size: Source, lifetime: Lifetime },
    Free { address: Source },
    SizeOf { to: Slot, address: Source },
    Copy { destination: Source, source: Source, size: Source },
    Fill { destination: Source, byte: Source, size: Source },
    Native { to: Slot, native: u32, args: Box<[Source]> },
    Once { function: FunctionId, flag: Source },
    Throw(Source),
    Raise(&'static str),
    Abort(String),
    NotModelled(String),
}

impl Op {
    /// Where it may jump.
    pub fn targets(&mut self) -> Vec<&mut Pc> {
        match self {
            Op::Jump { target }
            | Op::JumpEq { target, .. }
            | Op::JumpNe { target, .. }
            | Op::JumpLt { target, .. }
            | Op::JumpLe { target, .. }
            | Op::JumpUnsignedLt { target, .. }
            | Op::JumpUnsignedLe { target, .. }
            | Op::JumpWithin { target, .. } => vec![target],
            Op::Switch { cases, .. } => cases.iter_mut().map(|(_, target)| target).collect(),
            _ => Vec::new(),
        }
    }
}
