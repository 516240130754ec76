//! Bytecode with its many spellings folded together and its constants resolved, and a few further
//! instructions for the methods that are made up here.

use std::sync::Arc;

use heapwright_jvm::Class;
use heapwright_jvm::descriptor::signature;
use heapwright_machine::ir::{Arith, Float, Test};

use crate::linker::{Constant, Question, Routine, Word};
use crate::natives::Native;

/// An index into [`Body::insns`].
pub type Label = usize;

/// The first letter of a descriptor, with `L` for arrays too.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Letter {
    Z,
    B,
    C,
    S,
    I,
    J,
    F,
    D,
    L,
    V,
}

/// A field or a method, as code names it: through any class that has it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Member {
    pub class: String,
    pub name: String,
    pub descriptor: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Dispatch {
    Static,
    /// A constructor, or a method of a superclass.
    Special,
    Virtual,
}

/// `left test right`, or the other way round.
#[derive(Clone, Copy, Debug)]
pub struct Relation {
    pub test: Test,
    pub is_swapped: bool,
}

/// An `invokedynamic`. `member` has the class that holds it, and its own name and descriptor.
#[derive(Debug)]
pub struct Site {
    pub member: Member,
    /// It tells the sites of a class apart.
    pub number: usize,
    pub bootstrap: Member,
    pub args: Vec<Argument>,
}

#[derive(Debug)]
pub enum Argument {
    Number(Letter, i64),
    Text(Vec<u16>),
    /// These two are descriptors.
    Class(String),
    Signature(String),
    Method(Dispatch, Member),
    Field(Member),
}

/// Classes are named by descriptors, except in a `Member`, `New` and `Initialise`.
#[derive(Clone, Debug)]
pub enum Insn {
    /// A float is its bits, and null is 0.
    Number(Letter, i64),
    Constant(Constant),
    Load(Letter, u16),
    Store(Letter, u16),
    Increment(u16, i64),
    /// Takes so many slots, and pushes these of them. The deepest is 0.
    Shuffle(usize, &'static [usize]),
    Arith(Letter, Arith),
    Real(Letter, Float),
    Negate(Letter),
    Convert(Letter, Letter),
    /// Gives -1, 0 or 1, and this number if either side is not a number.
    Compare(Letter, i64),
    If(Relation, Label),
    /// The right side is zero or null.
    IfZero(Relation, Label),
    Goto(Label),
    Switch(Vec<(i64, Label)>, Label),
    Return(Letter),
    Throw,
    Get(Member),
    Put(Member),
    GetStatic(Member),
    PutStatic(Member),
    Call(Dispatch, Member),
    Site(Arc<Site>),
    New(String),
    /// With the lengths of so many dimensions.
    NewArray(String, usize),
    Length,
    Element(Letter),
    SetElement(Letter),
    Cast(String),
    Is(String),
    /// Takes a reference, which must not be null.
    Touch,

    // The rest are in no class file.
    /// A value that nothing may depend on.
    Unknown(Letter),
    Initialise(String),
    /// Calls a routine that has this descriptor. Where it does what is not modelled, this goes to
    /// the label without a result.
    Attempt(Routine, String, Label),
    /// Calls the routine that the first argument's class answers with. It has this descriptor.
    Ask(Question, String),
    /// The answer of a reference's class, as an `int`.
    Answer(Question),
    Native(Native, String),
    /// Addresses take one slot, as references do.
    Address(Word),
    /// From a reference and a `long` count of bytes to an address.
    Displace,
    Peek(Letter),
    Poke(Letter),
    Identity,
    Raise(&'static str),
    Abort(String),
    NotModelled(String),
}

#[derive(Clone, Debug)]
pub struct Handler {
    pub range: std::ops::Range<Label>,
    pub target: Label,
    /// A descriptor. Without one it catches everything.
    pub class: Option<String>,
}

#[derive(Debug, Default)]
pub struct Body {
    /// Its class and its name, unless it is made up, and so is left out of reports.
    pub method: Option<(Arc<Class>, String)>,
    /// A receiver comes first.
    pub params: Vec<Letter>,
    pub has_receiver: bool,
    pub insns: Vec<Insn>,
    /// Where each line of the source starts, in order.
    pub lines: Vec<(Label, u32)>,
    pub handlers: Vec<Handler>,
}

impl Letter {
    pub fn of(descriptor: &str) -> Letter {
        match descriptor.bytes().next() {
            Some(b'Z') => Letter::Z,
            Some(b'B') => Letter::B,
            Some(b'C') => Letter::C,
            Some(b'S') => Letter::S,
            Some(b'I') => Letter::I,
            Some(b'J') => Letter::J,
            Some(b'F') => Letter::F,
            Some(b'D') => Letter::D,
            Some(b'V') => Letter::V,
            _ => Letter::L,
        }
    }

    /// Those of a method's parameters, after any receiver, and that of its result.
    pub fn all(descriptor: &str, has_receiver: bool) -> (Vec<Letter>, Letter) {
        let (params, result) = signature(descriptor);
        let receiver = has_receiver.then_some(Letter::L);
        (
            receiver.into_iter().chain(params.into_iter().map(Letter::of)).collect(),
            Letter::of(result),
        )
    }

    /// On the stack, and among the variables.
    pub fn slots(self) -> usize {
        match self {
            Letter::V => 0,
            Letter::J | Letter::D => 2,
            _ => 1,
        }
    }

    /// In memory.
    pub fn bytes(self) -> u8 {
        match self {
            Letter::Z | Letter::B | Letter::V => 1,
            Letter::C | Letter::S => 2,
            Letter::I | Letter::F => 4,
            Letter::J | Letter::D | Letter::L => 8,
        }
    }

    /// In bits.
    pub fn width(self) -> u8 {
        self.bytes() * 8
    }
}

impl Member {
    pub fn new(class: &str, name: &str, descriptor: &str) -> Member {
        Member { class: class.into(), name: name.into(), descriptor: descriptor.into() }
    }
}

impl Relation {
    pub const EQ: Relation = Relation { test: Test::Eq, is_swapped: false };
    pub const NE: Relation = Relation { test: Test::Ne, is_swapped: false };
    pub const LT: Relation = Relation { test: Test::Lt, is_swapped: false };
    pub const LE: Relation = Relation { test: Test::Le, is_swapped: false };
    pub const GT: Relation = Relation { test: Test::Lt, is_swapped: true };
    pub const GE: Relation = Relation { test: Test::Le, is_swapped: true };
}

impl Insn {
    pub const DUP: Insn = Insn::Shuffle(1, &[0, 0]);
    pub const NULL: Insn = Insn::Number(Letter::L, 0);
    pub const NOTHING: Insn = Insn::Shuffle(0, &[]);

    pub fn int(number: i64) -> Insn {
        Insn::Number(Letter::I, number)
    }

    pub fn text(text: &str) -> Insn {
        Insn::Constant(Constant::Text(text.encode_utf16().collect()))
    }

    pub fn mirror(descriptor: &str) -> Insn {
        Insn::Constant(Constant::Mirror(descriptor.into()))
    }

    pub fn pop(letter: Letter) -> Insn {
        Insn::Shuffle(letter.slots(), &[])
    }

    pub fn call(dispatch: Dispatch, class: &str, name: &str, descriptor: &str) -> Insn {
        Insn::Call(dispatch, Member::new(class, name, descriptor))
    }

    pub fn labels(&self) -> Vec<Label> {
        match self {
            Insn::If(_, to) | Insn::IfZero(_, to) | Insn::Goto(to) | Insn::Attempt(.., to) => {
                vec![*to]
            }
            Insn::Switch(cases, other) => cases.iter().map(|case| case.1).chain([*other]).collect(),
            _ => Vec::new(),
        }
    }
}

/// For writing a body by hand.
impl Body {
    pub fn taking(params: Vec<Letter>) -> Body {
        Body { params, ..Body::default() }
    }

    pub fn with(mut self, insns: impl IntoIterator<Item = Insn>) -> Body {
        self.insns.extend(insns);
        self
    }

    pub fn add(&mut self, insns: impl IntoIterator<Item = Insn>) {
        self.insns.extend(insns);
    }

    pub fn param(&self, index: usize) -> Insn {
        let slot: usize = self.params.iter().take(index).map(|letter| letter.slots()).sum();
        Insn::Load(self.params.get(index).copied().unwrap_or(Letter::L), slot as u16)
    }

    pub fn all_params(&self) -> Vec<Insn> {
        (0..self.params.len()).map(|index| self.param(index)).collect()
    }

    /// Adds a jump over what `write` adds.
    pub fn unless(&mut self, jump: impl Fn(Label) -> Insn, write: impl FnOnce(&mut Body)) {
        let at = self.insns.len();
        self.insns.push(Insn::NOTHING);
        write(self);
        self.insns[at] = jump(self.insns.len());
    }

    /// Adds code that takes an `int` or a reference, and goes through these if that is zero or null.
    pub fn if_zero(&mut self, insns: impl IntoIterator<Item = Insn>) {
        self.unless(|over| Insn::IfZero(Relation::NE, over), |body| body.add(insns));
    }

    pub fn unless_zero(&mut self, insns: impl IntoIterator<Item = Insn>) {
        self.unless(|over| Insn::IfZero(Relation::EQ, over), |body| body.add(insns));
    }

    pub fn line_at(&self, at: Label) -> u32 {
        let started = self.lines.partition_point(|&(start, _)| start <= at);
        started.checked_sub(1).map_or(0, |last| self.lines[last].1)
    }
}
