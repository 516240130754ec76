//! The instructions, and their operands.

use heapwright_heap::{Repr, Scalar, TypeId};
use heapwright_shape::ir::{Arith, Builtin, Compare, PredId, PureId, Reference};

use super::Reg;
use crate::lazy::Sizing;

/// What kind of scalar a cell or a parameter holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Field {
    pub ty: TypeId,
    /// In bits. Zero for an `int` parameter, which has no limit.
    pub width: u8,
    pub repr: Repr,
    pub values: Option<u16>,
}

impl Field {
    pub fn new(scalar: Scalar, values: Option<usize>) -> Field {
        let values = values.map(|id| id as u16);
        Field { ty: scalar.ty, width: scalar.width as u8, repr: scalar.repr, values }
    }

    pub fn scalar(self, bit: u64) -> Scalar {
        Scalar { ty: self.ty, bit, width: self.width.into(), repr: self.repr }
    }

    pub fn is_pointer(self) -> bool {
        matches!(self.repr, Repr::Pointer { .. })
    }
}

/// A place: `bit` bits and `extra` times `stride` bytes on from `base`, which points to a `ty`.
#[derive(Clone, Copy, Debug)]
pub struct Loc {
    pub base: Reg,
    pub ty: TypeId,
    pub extra: Reg,
    pub stride: i32,
    pub bit: i64,
    /// It indexes `base` itself, so the object is an array of `ty` that may grow to hold it.
    pub indexed: bool,
    /// It is what `base` points to, and no part of that.
    pub whole: bool,
}

/// What a comparison may do with a value that is not chosen yet.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// Choose it as usual, then compare.
    Test,
    /// One side of an `||` in a check: it may take these values, or go on to the next side.
    Offer,
    /// The walk fails unless this is true, so it takes these values.
    Must,
}

/// Where an `own` stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Owner {
    Op,
    Pred,
    RecursivePred,
}

#[derive(Clone, Debug)]
pub enum Instr {
    Move {
        to: Reg,
        from: Reg,
    },
    Jump(u32),
    /// Jumps if the condition is `when`.
    Branch {
        condition: Reg,
        when: bool,
        target: u32,
    },
    /// Jumps if the comparison is true.
    Compare {
        op: Compare,
        a: Reg,
        b: Reg,
        target: u32,
    },
    /// Adds one to `index`, and jumps if it is still below `until`.
    Repeat {
        index: Reg,
        until: Reg,
        target: u32,
    },
    /// Jumps, or else goes on to break a check, if the breach with this bit is still to be made.
    Breach {
        bit: u32,
        target: u32,
    },
    Require(Reg),
    /// `Require` of `a < b`, or of `a <= b`, choosing no value that would fail it.
    RequireBelow {
        a: Reg,
        b: Reg,
        strict: bool,
    },

    /// `sum + index * stride`, failing outside `length`.
    Scale {
        to: Reg,
        sum: Reg,
        index: Reg,
        stride: i64,
        length: Option<u64>,
    },
    Read {
        to: Reg,
        loc: Loc,
        field: Field,
    },
    Address {
        to: Reg,
        loc: Loc,
    },
    Container {
        to: Reg,
        pointer: Reg,
        offset: i32,
        ty: TypeId,
    },
    /// Claims `count` times `width` bits.
    Own {
        loc: Loc,
        width: i64,
        count: Reg,
        owner: Owner,
    },
    Owned {
        to: Reg,
        loc: Loc,
    },
    String {
        to: Reg,
        pointer: Reg,
        ty: TypeId,
    },
    Reference {
        to: Reg,
        operator: Reference,
        of: Reg,
    },
    ToInt {
        to: Reg,
        from: Reg,
    },
    ToPointer {
        to: Reg,
        from: Reg,
        ty: TypeId,
    },

    Arith {
        to: Reg,
        op: Arith,
        a: Reg,
        b: Reg,
    },
    /// An equality in a check, from which `a` may take its value.
    Equal {
        to: Reg,
        a: Reg,
        b: Reg,
        mode: Mode,
    },
    In {
        to: Reg,
        item: Reg,
        list: Reg,
        mode: Mode,
    },
    InRange {
        to: Reg,
        item: Reg,
        from: Reg,
        until: Reg,
        inclusive: bool,
        mode: Mode,
    },

    List {
        to: Reg,
        set: bool,
        items: Box<[Reg]>,
    },
    Record {
        to: Reg,
        fields: Box<[Reg]>,
    },
    Member {
        to: Reg,
        record: Reg,
        index: u32,
    },
    Range {
        to: Reg,
        from: Reg,
        until: Reg,
    },
    Join {
        to: Reg,
        a: Reg,
        b: Reg,
    },
    /// Adds an item to the sequence in `to`.
    Append {
        to: Reg,
        item: Reg,
    },
    Subtract {
        to: Reg,
        a: Reg,
        b: Reg,
    },
    Index {
        to: Reg,
        list: Reg,
        index: Reg,
    },
    Slice {
        to: Reg,
        list: Reg,
        from: Reg,
        until: Reg,
    },
    /// `set` says whether the result is one.
    Builtin {
        to: Reg,
        builtin: Builtin,
        of: Reg,
        set: bool,
    },
    /// Fails the search unless this end of a loop is near enough to reach.
    Finite {
        from: Reg,
        until: Reg,
    },

    /// The size being generated.
    TargetSize {
        to: Reg,
    },
    Size(Reg),
    /// With tables, chooses how many objects the next call is to count.
    Share {
        to: Reg,
    },
    Call {
        to: Reg,
        pred: PredId,
        args: Box<[Reg]>,
        share: Reg,
    },
    Pure {
        to: Reg,
        function: PureId,
        args: Box<[Reg]>,
    },
    Return(Reg),

    /// A parameter of the root.
    Fresh {
        to: Reg,
        field: Field,
    },
    /// Fails unless the size is the one asked for, and the breaches with these bits were made.
    Measure {
        breaches: u32,
    },
    Need(Reg),
    /// Needs a field, if it is owned.
    NeedField {
        loc: Loc,
        field: Field,
    },
    /// How much of the size goes to the `Validate` that follows.
    Portion {
        to: Reg,
        sizing: Sizing,
    },
    /// Takes each heap that a validator accepts.
    Validate {
        function: PureId,
        args: Box<[(Reg, Field)]>,
        portion: Reg,
        sizing: Sizing,
    },
    /// Settles the pointers that are left, and gives an instance.
    Finish,
}
