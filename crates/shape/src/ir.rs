//! A shape file once lowered: names resolved, types checked, members turned into offsets.
//! The evaluator, the search and the C emitter all read this and nothing else.

use std::sync::Arc;

use heapwright_heap::{BoxKind, Root, Scalar, Schema, TypeId};
use heapwright_machine::Program;

use crate::pattern::Pattern;
use crate::source::{Sources, Span};

/// An index into [`Spec::preds`].
pub type PredId = usize;
/// An index into the [`Body::locals`] of the enclosing predicate or op.
pub type LocalId = usize;
/// An index into [`Spec::pure`].
pub type PureId = usize;
/// An index into [`Spec::values`].
pub type ValuesId = usize;

#[derive(Clone, Debug)]
pub struct Spec {
    pub sources: Sources,
    pub schema: Schema,
    pub preds: Vec<Pred>,
    pub ops: Vec<Op>,
    pub values: Vec<Values>,
    pub pure: Vec<Function>,
    pub choices: Vec<Choose>,
    pub patterns: Vec<Pattern>,
    pub allocator: Option<Allocator>,
    /// The real code, for the machine. Whoever needs it reads it, after checking.
    pub program: Option<Arc<Program>>,
}

/// The type of an expression.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Ty {
    /// What a predicate without a result gives.
    Unit,
    Int,
    Bool,
    /// A pointer to this C type.
    Ptr(TypeId),
    Seq(Box<Ty>),
    Set(Box<Ty>),
    /// Sorted by name.
    Record(Vec<(String, Ty)>),
}

impl Ty {
    /// What a pointer points to.
    pub fn target(&self) -> Option<TypeId> {
        if let Ty::Ptr(target) = *self { Some(target) } else { None }
    }
}

#[derive(Clone, Debug)]
pub struct Local {
    pub name: String,
    pub ty: Ty,
    pub span: Span,
}

/// Statements with their variables. Each variable is bound at one place, and parameters come first.
#[derive(Clone, Debug)]
pub struct Body {
    pub params: usize,
    pub locals: Vec<Local>,
    pub stmts: Vec<Stmt>,
    /// The parameters with C types (`int` is `long long`), unless one is a collection or a record.
    pub roots: Option<Vec<Root>>,
}

#[derive(Clone, Debug)]
pub struct Pred {
    pub name: String,
    pub span: Span,
    pub shared: bool,
    /// It can reach a call of itself.
    pub recursive: bool,
    /// Another predicate calls it, or it is an instance of a template.
    pub inner: bool,
    /// Unless this is `Unit`, every path ends in a `return`.
    pub result: Ty,
    pub body: Body,
}

#[derive(Clone, Debug)]
pub struct Op {
    pub name: String,
    pub span: Span,
    /// The statements above the call, which hold no `return`, and the variables of the whole op.
    pub body: Body,
    pub call: Call,
    pub after: Vec<Stmt>,
    /// What is needed at the end besides the call's arguments: a `Local` for each variable named
    /// below the call, then a `Read` for each `x.f` named there for a parameter `x` and for each
    /// scalar lvalue argument. A read of what is not owned is skipped.
    pub needed: Vec<Expr>,
}

#[derive(Clone, Debug)]
pub struct Call {
    /// A function or a function-like macro.
    pub callee: String,
    pub unit: usize,
    pub args: Vec<Arg>,
    /// The variable that takes the result, and the result's C type, which is scalar.
    pub result: Option<(LocalId, TypeId)>,
    /// In Java, what `callee` is. Each argument is a `Value`, and a receiver comes first.
    pub method: Option<Method>,
    pub throws: Vec<Throws>,
    pub span: Span,
}

/// A Java method or constructor.
#[derive(Clone, Debug, PartialEq)]
pub struct Method {
    /// The class that declares it.
    pub owner: TypeId,
    /// `<init>` for a constructor.
    pub name: String,
    /// As in a class file: `(Ljava/lang/Object;)Z`.
    pub descriptor: String,
    pub kind: MethodKind,
    pub is_public: bool,
    /// A receiver comes first. A constructor has none, and its result is the new object.
    pub params: Vec<TypeId>,
    pub result: TypeId,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MethodKind {
    Static,
    /// The receiver's class decides what runs.
    Instance,
    Constructor,
}

/// `throws E if e`. An `E` is caught only if `expected`, which is bound above the call, is true.
/// `thrown` says whether one was; the call's result is then zero. A check below the call wants it.
#[derive(Clone, Debug)]
pub struct Throws {
    pub class: TypeId,
    pub expected: LocalId,
    pub thrown: LocalId,
}

/// An argument of the real code. `name` is a C variable to hold it, unique to its value in this
/// call: a macro's bare variable keeps its own name, which may double as a member name.
#[derive(Clone, Debug)]
pub enum Arg {
    /// A scalar, converted to `ty` as C would.
    Value { name: String, ty: TypeId, value: Expr },
    /// The address of a temporary that holds a scalar: `&key` for a variable `key`.
    Temporary { name: String, ty: TypeId, value: Expr },
    /// The `ty` at `address` itself: a macro's lvalue, or a struct passed by value.
    Lvalue { name: String, ty: TypeId, address: Expr },
    /// C text passed to a macro as it stands: a member, a type, a function or a literal.
    Word(String),
}

/// A function of the real code. Its parameters and result are scalars, or the result is `void`.
#[derive(Clone, Debug)]
pub struct Function {
    pub name: String,
    pub params: Vec<TypeId>,
    pub result: TypeId,
    pub unit: usize,
    pub defined: bool,
    /// In Java, what it is. Its name is then that of [`Method::symbol`].
    pub method: Option<Method>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Choose {
    pub function: Function,
    /// Not empty, and in the order written.
    pub values: Vec<i128>,
}

#[derive(Clone, Debug)]
pub struct Allocator {
    pub allocate: Function,
    pub release: Function,
}

/// `values T.f in c;`
#[derive(Clone, Debug)]
pub struct Values {
    /// The fields and views that it names, outermost first.
    pub path: Vec<Step>,
    /// These are lengths of the array that the field is, or points to.
    pub is_length: bool,
    /// Returns the collection. It has no parameters, reads no memory, and may use `Size`.
    pub body: Body,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Stmt {
    pub kind: StmtKind,
    pub span: Span,
}

#[derive(Clone, Debug)]
#[allow(
    clippy::large_enum_variant,
    reason = "a file has few statements, and boxes hinder matching"
)]
pub enum StmtKind {
    /// `own p;` has a place with an empty path, and `own &p.f;` the place `p.f`. In Java, an empty
    /// path claims the whole object, whichever subclass or length it has.
    Own(Place),
    /// Elements `from..to` of the array whose element 0 is `first`. The bounds are evaluated
    /// first; if `to <= from` nothing else is. `length` is the array's, where it has one.
    OwnRange {
        first: Place,
        from: Expr,
        to: Expr,
        length: Option<u64>,
    },
    /// An unnamed check is named by its text.
    Check {
        name: String,
        condition: Expr,
    },
    Assume(Expr),
    Let(LocalId, Expr),
    /// Runs a predicate, or `string`, for what it owns.
    Run(Expr),
    Return(Option<Expr>),
    If(Expr, Vec<Stmt>, Vec<Stmt>),
    /// Over a sequence or a set.
    For(LocalId, Expr, Vec<Stmt>),
    Size(Expr),
    /// The body of a predicate that is code. It owns whatever the arguments reach that is not
    /// owned yet, and fails as a check does if the function returns zero, crashes or never ends.
    /// `call` is a `Pure` of the predicate's parameters, in order. Only a `Size` may follow.
    Validate {
        name: String,
        function: PureId,
        call: Expr,
    },
}

/// Somewhere in memory: a pointer, then members and elements that need no further read.
#[derive(Clone, Debug)]
pub struct Place {
    /// Has type `Ptr`.
    pub base: Box<Expr>,
    pub path: Vec<Step>,
    /// The C type of what is there.
    pub ty: TypeId,
    /// The sum of the path's constant offsets, in bits.
    pub bit: u64,
    /// Its extent in bits: that of `ty`, or less for a bit-field, a view or a struct whose
    /// flexible array member starts in its padding.
    pub width: u64,
    /// How to read it, if it is a scalar. `scalar.bit` equals `bit`.
    pub scalar: Option<Scalar>,
    /// The `values` declaration that covers it; that of an array covers its elements.
    pub values: Option<ValuesId>,
}

#[derive(Clone, Debug)]
pub enum Step {
    /// Field number `index` of a record.
    Field { record: TypeId, index: usize },
    /// View number `index` of a record.
    View { record: TypeId, index: usize },
    /// Moves by `index * stride` bytes. As the first step it indexes the pointer, as in `p[i]`;
    /// later it indexes an array, and is `undefined` outside `length`, where there is one.
    Element { index: Expr, stride: u64, length: Option<u64> },
}

#[derive(Clone, Debug)]
pub struct Expr {
    pub kind: ExprKind,
    pub ty: Ty,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum ExprKind {
    /// `inf` is [`heapwright_heap::INF`].
    Int(i128),
    Bool(bool),
    Null,
    Local(LocalId),
    /// The address of this symbol of the schema. In Java, one whose type is a class is the object
    /// that a `static final` field refers to, and any other is a static field itself.
    Symbol(usize),
    /// The size being generated, in a `values` declaration.
    Size,
    /// `alloc_failed`, below a call: an allocation was made to fail during it.
    AllocFailed,
    /// The scalar at a place.
    Read(Place),
    /// The address of a place, which starts on a byte. Plain arithmetic, on null too.
    Address(Place),
    /// `pointer` less `offset` bytes, or null if it is null. `member` is the path in C.
    Container {
        pointer: Box<Expr>,
        offset: u64,
        member: String,
    },
    /// Pointer to pointer, integer to pointer (modulo 2^64), pointer to integer (signed, as
    /// `intptr_t`), or `bool` to integer.
    Cast(Box<Expr>),
    Not(Box<Expr>),
    /// On integers. `-x` is `0 - x`, and `~x` is `-1 - x`.
    Arith(Arith, Box<Expr>, Box<Expr>),
    /// Both sides have one type, except that pointers may differ in their targets. Only integers,
    /// and sequences of what is ordered, are ordered.
    Compare(Compare, Box<Expr>, Box<Expr>),
    And(Box<Expr>, Box<Expr>),
    Or(Box<Expr>, Box<Expr>),
    If(Box<Expr>, Box<Expr>, Box<Expr>),
    /// A sequence or a set, as the type says.
    Collection(Vec<Expr>),
    /// Fields in the order written, each with its index in the type.
    Record(Vec<(usize, Expr)>),
    Member(Box<Expr>, usize),
    /// The `seq<int>` from the first up to the second, which `inclusive` takes in.
    Range {
        from: Box<Expr>,
        to: Box<Expr>,
        inclusive: bool,
    },
    /// `a + b` on two sequences or two sets.
    Join(Box<Expr>, Box<Expr>),
    /// `a - b` on two sets.
    Subtract(Box<Expr>, Box<Expr>),
    /// An element, and a collection. A `Range` there is not built, and may have infinite ends.
    In(Box<Expr>, Box<Expr>),
    /// Of a sequence.
    Index(Box<Expr>, Box<Expr>),
    /// A sequence, from, to. `undefined` unless `0 <= from <= to <= len`.
    Slice(Box<Expr>, Box<Expr>, Box<Expr>),
    /// Gives a sequence.
    Comprehension {
        local: LocalId,
        source: Box<Expr>,
        filter: Option<Box<Expr>>,
        item: Box<Expr>,
    },
    Builtin(Builtin, Box<Expr>),
    /// The walk owns the first bit of this place. False for null.
    Owned(Place),
    /// Owns the bytes up to and with the NUL, and gives those before it, each from 1 to 255.
    String(Box<Expr>),
    Pred(PredId, Vec<Expr>),
    Pure(PureId, Vec<Expr>),
    Reference(Reference, Box<Expr>),
}

/// What Java adds to references. None needs or claims ownership, since none can ever change.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reference {
    /// Whether it leads to an object or a box of this type. False for null.
    Is(TypeId),
    /// Of an array; `null` fails.
    Length,
    /// The box of an `int` or a `bool`; `undefined` if that does not fit.
    Box(BoxKind),
    /// The number in a box; `null` fails, and what has no number is `undefined`.
    Unbox,
    /// The UTF-16 units of a string; `null` fails, and what is no string is `undefined`.
    Chars,
    /// The string of such a sequence.
    Text,
}

/// Division and remainder truncate as in C. `inf` absorbs a finite addend; see [`Arith::apply`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arith {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    Shl,
    Shr,
    BitAnd,
    BitOr,
    BitXor,
    Min,
    Max,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Compare {
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Builtin {
    Len,
    /// Of an integer.
    Abs,
    /// Of a collection whose elements are ordered; `undefined` if it is empty.
    Min,
    Max,
    Sum,
    /// A collection's elements, which are ordered, as an ascending sequence.
    Sort,
    /// Of a sequence.
    Reverse,
    /// Joins the elements of a collection of sequences, or of sets.
    Flatten,
    /// A collection's elements as a set.
    Set,
}
