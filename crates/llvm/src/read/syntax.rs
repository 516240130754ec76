//! The values, instructions and functions of LLVM IR, as far as lowering needs them.

use heapwright_machine::ir::{Arith, Float};

use super::types::Type;

/// The number of a value or a block. The two share one sequence in each function.
pub type Local = u32;
/// The number of a metadata node.
pub type Node = u32;

#[derive(Clone, Debug, PartialEq)]
pub enum Value<'a> {
    Local(Local),
    Symbol(&'a str),
    /// An integer, the bits of a float, or the address of a label, which is its number.
    Bits(i64),
    /// The same for more than 64 bits, lowest first.
    Limbs(Vec<u64>),
    Zero,
    Undefined,
    /// An array of bytes, with its escapes.
    Text(&'a str),
    Aggregate(Vec<Typed<'a>>),
    Expression(Box<Op<'a>>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Typed<'a> {
    pub ty: Type<'a>,
    pub value: Value<'a>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Op<'a> {
    Arith(Arith, Typed<'a>, Typed<'a>),
    Float(Float, Typed<'a>, Typed<'a>),
    Negate(Typed<'a>),
    /// These two start with LLVM's name for the predicate.
    Compare(&'a str, Typed<'a>, Typed<'a>),
    FloatCompare(&'a str, Typed<'a>, Typed<'a>),
    Cast(Cast, Typed<'a>, Type<'a>),
    Select {
        condition: Typed<'a>,
        then: Typed<'a>,
        otherwise: Typed<'a>,
    },
    Extract {
        from: Typed<'a>,
        path: Vec<u64>,
    },
    Insert {
        into: Typed<'a>,
        element: Typed<'a>,
        path: Vec<u64>,
    },
    /// `getelementptr`.
    Address {
        source: Type<'a>,
        base: Typed<'a>,
        indices: Vec<Typed<'a>>,
    },
    Alloca {
        ty: Type<'a>,
        count: Option<Typed<'a>>,
    },
    Load {
        ty: Type<'a>,
        address: Typed<'a>,
    },
    Store {
        value: Typed<'a>,
        address: Typed<'a>,
    },
    /// `atomicrmw`, with LLVM's name for the operation.
    Modify {
        how: &'a str,
        address: Typed<'a>,
        value: Typed<'a>,
    },
    /// `cmpxchg`.
    Exchange {
        address: Typed<'a>,
        expected: Typed<'a>,
        new: Typed<'a>,
    },
    /// A fence, for one.
    Nothing,
    Call(Call<'a>),
    /// Each value comes with the block that it comes from.
    Phi(Type<'a>, Vec<(Typed<'a>, Local)>),
    Jump(Local),
    Branch {
        condition: Typed<'a>,
        then: Local,
        otherwise: Local,
    },
    Switch {
        on: Typed<'a>,
        cases: Vec<(i64, Local)>,
        otherwise: Option<Local>,
    },
    Return(Option<Typed<'a>>),
    Unreachable,
    /// The opcode of an instruction that could not be read.
    Unknown(&'a str),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cast {
    /// Truncates, extends with zeros, or only changes the type.
    Unsigned,
    Signed,
    Resize,
    FromSigned,
    FromUnsigned,
    ToSigned,
    ToUnsigned,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Call<'a> {
    pub result: Type<'a>,
    pub callee: Callee<'a>,
    pub args: Vec<Argument<'a>>,
    /// For a variadic callee, how many arguments come before the `...`.
    pub fixed: Option<usize>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Callee<'a> {
    Value(Value<'a>),
    Assembly { template: &'a str, constraints: &'a str },
}

#[derive(Clone, Debug, PartialEq)]
pub struct Argument<'a> {
    pub typed: Typed<'a>,
    /// `byval`: the argument is the address of an object of this type, and the callee gets a copy.
    pub copied: Option<Type<'a>>,
    /// The alignment of that copy, which can be more than its type's.
    pub align: u64,
}

#[derive(Debug)]
pub struct Instruction<'a> {
    pub result: Option<Local>,
    pub op: Op<'a>,
    pub location: Option<Node>,
}

#[derive(Debug)]
pub struct Block<'a> {
    pub label: Local,
    pub instructions: Vec<Instruction<'a>>,
}

#[derive(Debug)]
pub struct Body<'a> {
    /// They are the first locals.
    pub params: Vec<Argument<'a>>,
    pub variadic: bool,
    pub location: Option<Node>,
    /// Never empty.
    pub blocks: Vec<Block<'a>>,
    /// How often each value is used. Every local of the function is an index into this.
    pub uses: Vec<u32>,
}
