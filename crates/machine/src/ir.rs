//! The code that front ends write and the machine runs. Nothing in it is particular to a language.
//!
//! A register holds 64 bits, and may be assigned many times. An integer of a smaller width is kept
//! sign-extended, whatever its signedness, so that comparisons need no width. A truth value is 0 or
//! 1. A float is its bits, kept as an integer of its width is. A pointer is an address.
//!
//! Front ends need not optimise: the machine removes copies and fuses instructions itself.

use std::path::PathBuf;

pub use crate::builder::{Builder, mask, narrowed};

/// Counts from 0 in each function. A register holds no value until it is assigned.
pub type Reg = u32;
/// An index into [`Function::blocks`].
pub type BlockId = u32;
/// An index into [`Module::functions`].
pub type FunctionId = u32;
/// An index into [`Module::globals`].
pub type GlobalId = u32;
/// What a [`Runtime`](crate::Runtime) knows an object's class by. It is never 0. From bit
/// [`ELEMENT_SHIFT`] up it has the logarithm of the size of an array's elements.
pub type Tag = u32;
pub const ELEMENT_SHIFT: u32 = 30;
/// A question that a runtime answers for each tag.
pub type Selector = u32;

/// A whole program, already linked.
#[derive(Clone, Debug, Default)]
pub struct Module {
    pub functions: Vec<Function>,
    pub globals: Vec<Global>,
    pub files: Vec<PathBuf>,
    /// The names of the record types that [`Member`]s mention.
    pub records: Vec<String>,
    /// What must run before anything else, in this order.
    pub initialisers: Vec<FunctionId>,
    /// Pointers take four bytes, which no address fits. So only a run on terms can execute it, and
    /// must put the addresses into its globals.
    pub has_short_pointers: bool,
}

/// What a function or a global is called in the source.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Name {
    pub text: String,
    /// The translation unit that it is private to.
    pub unit: Option<usize>,
}

#[derive(Clone, Debug, Default)]
pub struct Global {
    pub name: Name,
    /// `None` if the program only declares it.
    pub size: Option<u64>,
    pub constant: bool,
    /// Its first bytes. The rest are zero.
    pub bytes: Vec<u8>,
    /// The byte offset of each address in it, and the operand, a symbol, that gives the address.
    pub addresses: Vec<(u64, Operand)>,
}

#[derive(Clone, Debug, Default)]
pub struct Function {
    pub name: Name,
    /// The arguments arrive in the first registers. Missing ones hold no value, and further ones
    /// are dropped.
    pub params: u32,
    /// It starts at the first. There are none if the program only declares it.
    pub blocks: Vec<Block>,
    /// Part of a front end's model of a library, so a report blames its caller.
    pub library: bool,
    /// Those of a runtime's function, whose lines are in these and not in files.
    pub scopes: Vec<Scope>,
}

/// A function of the source: the one that is being run, or one that was put in place of a call.
#[derive(Clone, Debug)]
pub struct Scope {
    pub function: String,
    /// None if the front end made it up, so that a report leaves it out.
    pub file: Option<PathBuf>,
    pub caller: Option<Line>,
}

#[derive(Clone, Debug)]
pub struct Block {
    pub steps: Vec<(Instr, Line)>,
    pub exit: (Exit, Line),
}

/// A line of one of [`Module::files`]. Number 0 means that it is not known.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Line {
    pub file: u32,
    pub number: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operand {
    Reg(Reg),
    Const(i64),
    /// The address of a global, plus this many bytes.
    Global(GlobalId, i64),
    Function(FunctionId),
    /// As a callee only: the function that the first argument's tag selects.
    Selected(Selector),
    /// No value. It can be copied, but nothing may depend on it.
    Undefined,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Instr {
    Move {
        to: Reg,
        from: Operand,
    },
    /// `width` is in bits, from 1 to 64.
    Arith {
        op: Arith,
        width: u8,
        to: Reg,
        left: Operand,
        right: Operand,
    },
    Compare {
        test: Test,
        to: Reg,
        left: Operand,
        right: Operand,
    },
    /// Keeps the low `width` bits, sign-extended. Zero extension is an `And`.
    Narrow {
        width: u8,
        to: Reg,
        from: Operand,
    },
    /// On floats of 32 or 64 bits. An operation of one operand ignores `right`.
    Float {
        op: Float,
        width: u8,
        to: Reg,
        left: Operand,
        right: Operand,
    },
    /// `base + index * scale`. Unlike an `Add`, it cannot lead from one object into another.
    Offset {
        to: Reg,
        base: Operand,
        index: Operand,
        scale: i64,
    },
    /// Reads from 1 to 8 bytes, little-endian, and sign-extends them.
    Load {
        to: Reg,
        address: Operand,
        bytes: u8,
        usage: Usage,
    },
    Store {
        address: Operand,
        bytes: u8,
        from: Operand,
    },
    /// Makes an object whose bytes hold no value. One that is too large is not modelled.
    Allocate {
        to: Reg,
        size: Operand,
        lifetime: Lifetime,
    },
    /// Ends an object of [`Lifetime::Manual`]. Null is allowed.
    Free {
        address: Operand,
    },
    /// The size of the object that `Free` would end, with the same faults. It is 0 for null.
    SizeOf {
        to: Reg,
        address: Operand,
    },
    /// The two ranges may overlap.
    Copy {
        destination: Operand,
        source: Operand,
        size: Operand,
    },
    Fill {
        destination: Operand,
        byte: Operand,
        size: Operand,
    },
    /// A result that the callee does not give holds no value.
    Call {
        callee: Operand,
        args: Vec<Operand>,
        results: Vec<Reg>,
        /// The last result is then what was caught, or zero.
        catches: Option<Catch>,
    },
    /// Makes a zeroed object with a tag, which lasts for ever.
    New {
        to: Reg,
        size: Operand,
        tag: Tag,
    },
    /// Null is a fault.
    Describe {
        to: Reg,
        address: Operand,
        aspect: Aspect,
    },
    /// The runtime's answer for an object's tag, and 0 for null.
    Lookup {
        to: Reg,
        address: Operand,
        selector: Operand,
    },
    /// See [`Runtime::native`](crate::Runtime::native).
    Native {
        to: Reg,
        native: u32,
        args: Vec<Operand>,
    },
    /// Sets the word at `flag`, which is zero, and calls a function. None of that is ever wound
    /// back, so it is as if it had been done before the program's start.
    Once {
        function: FunctionId,
        flag: Operand,
    },
    /// Does nothing, but says that the [branch](crate::Branch) with this number has been taken.
    Pass(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Catch {
    Exception,
    /// The callee does what is not modelled. What is caught is 1.
    NotModelled,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Aspect {
    Tag,
    /// In bytes.
    Size,
    /// In elements.
    Length,
    /// A number that stays with the object, and that few others have.
    Identity,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Exit {
    Jump(BlockId),
    /// To `then` unless the condition is zero.
    Branch {
        condition: Operand,
        then: BlockId,
        otherwise: BlockId,
    },
    Switch {
        on: Operand,
        cases: Vec<(i64, BlockId)>,
        otherwise: BlockId,
    },
    Return(Vec<Operand>),
    /// Ends calls up to one that catches this object.
    Throw(Operand),
    /// Throws a new exception of this class, which is only made if a call would catch it.
    Raise(&'static str),
    /// The program is wrong. The text says how, as a clause: "an assertion fails".
    Abort(String),
    /// The front end cannot say what happens here. The text is a noun phrase: "inline assembly".
    NotModelled(String),
}

/// Division by zero, signed division that overflows, and a shift by `width` or more are faults.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arith {
    Add,
    Sub,
    Mul,
    /// These three fault where the signed result does not fit.
    ExactAdd,
    ExactSub,
    ExactMul,
    Div,
    Rem,
    UnsignedDiv,
    UnsignedRem,
    Shl,
    Shr,
    UnsignedShr,
    And,
    Or,
    Xor,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Test {
    Eq,
    Ne,
    Lt,
    Le,
    UnsignedLt,
    UnsignedLe,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Float {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    /// These three give a truth value, which is false if either side is not a number.
    Eq,
    Lt,
    Le,
    Sqrt,
    Floor,
    /// From a float of the other width.
    Resize,
    /// From a 64-bit integer.
    FromSigned,
    FromUnsigned,
    /// To a 64-bit integer, toward zero. What does not fit saturates, and not-a-number gives 0.
    ToSigned,
    ToUnsigned,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lifetime {
    /// Until the function that made it returns.
    Call,
    /// Until it is freed.
    Manual,
}

/// How the source uses what it loads. It changes no result, but tells the type of an input that is
/// being made up as the code reads it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Usage {
    pub pointer: bool,
    pub member: Option<Member>,
}

/// The address lies `offset` bytes into a record: the outermost that its computation names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Member {
    /// An index into [`Module::records`].
    pub record: u32,
    pub offset: u32,
}
