//! A shape file as written.

use crate::ir::{Arith, Compare};
use crate::source::Span;

/// A word. The name of a C type may be several, with one space between: `struct node`. That of a
/// Java type or method may have dots, and an array's ends in `[]`.
#[derive(Clone, Debug)]
pub struct Name {
    pub text: String,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SettingKind {
    Source,
    Cflags,
    Ldflags,
    PkgConfig,
    CompileCommands,
    Env,
    Class,
    Classpath,
}

#[derive(Debug)]
pub enum Decl {
    Setting(SettingKind, String, Span),
    Use(String, Span),
    Allocator { allocate: Name, release: Name },
    Pred(Pred),
    Op(Op),
    Values { record: Name, path: Vec<Name>, among: Expr },
    Pure(Name),
    View(View),
    Choose { function: Name, among: Expr },
    Pattern { name: Name, from: Name, route: Route },
}

/// The paths of a pattern.
#[derive(Debug)]
pub enum Route {
    Member(Name),
    Element(Span),
    Then(Vec<Route>),
    Either(Vec<Route>),
    Times { route: Box<Route>, optional: bool, repeated: bool },
}

#[derive(Debug)]
pub struct Pred {
    pub name: Name,
    pub shared: bool,
    /// The parameters in square brackets, which make it a template.
    pub template: Vec<Name>,
    pub params: Vec<(Name, Type)>,
    pub result: Option<Type>,
    /// The function after `=`. The body then holds at most a `size`.
    pub validator: Option<Name>,
    pub body: Vec<Stmt>,
}

#[derive(Debug)]
pub struct Op {
    pub name: Name,
    pub params: Vec<(Name, Type)>,
    pub body: Vec<Stmt>,
}

#[derive(Debug)]
pub struct View {
    pub record: Name,
    pub name: Name,
    pub ty: Type,
    pub field: Vec<Name>,
    pub mask: Expr,
}

#[derive(Clone, Debug)]
pub struct Type {
    pub kind: TypeKind,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum TypeKind {
    Named(Name),
    Pointer(Box<Type>),
    Seq(Box<Type>),
    Set(Box<Type>),
    Record(Vec<(Name, Type)>),
}

#[derive(Debug)]
pub struct Stmt {
    pub kind: StmtKind,
    pub span: Span,
}

#[derive(Debug)]
pub enum StmtKind {
    Own(Expr),
    Check(Option<Name>, Expr),
    Assume(Expr),
    Let(Box<Binding>, Expr),
    Run(Expr),
    Return(Option<Expr>),
    If(Expr, Vec<Stmt>, Vec<Stmt>),
    For(Name, Expr, Vec<Stmt>),
    Size(Expr),
    Call(Call),
}

/// What stands between `let` and `=`.
#[derive(Debug)]
pub struct Binding {
    pub name: Name,
    pub ty: Option<Type>,
}

#[derive(Debug)]
pub struct Call {
    pub result: Option<Box<Binding>>,
    pub form: CallForm,
    pub callee: Name,
    pub args: Vec<Expr>,
    /// Each exception's class, and when it is thrown.
    pub throws: Vec<(Name, Expr)>,
}

#[derive(Debug)]
pub enum CallForm {
    Plain,
    /// `callee` is a method of this object or class.
    On(Expr),
    /// `callee` is a class.
    New,
}

#[derive(Clone, Debug)]
pub struct Expr {
    pub kind: Box<ExprKind>,
    pub span: Span,
    /// The height of this tree, which bounds the recursion of every later pass.
    pub depth: usize,
}

#[derive(Clone, Debug)]
pub enum ExprKind {
    Int(i128),
    Bool(bool),
    Null,
    Text(Vec<u8>),
    Name(Name),
    Member(Expr, Name),
    Index(Expr, Expr),
    Unary(Unary, Expr),
    Binary(Binary, Expr, Expr),
    Cast(Expr, Type),
    Is(Expr, Name),
    Method(Expr, Name, Vec<Expr>),
    If(Expr, Expr, Expr),
    Collection(Brackets, Vec<Expr>),
    Record(Vec<(Name, Expr)>),
    Comprehension(Comprehension),
    SizeOf(Type),
    ContainerOf(Expr, Name, Vec<Name>),
    Apply(Apply),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Brackets {
    Seq,
    Set,
}

#[derive(Clone, Debug)]
pub struct Comprehension {
    pub brackets: Brackets,
    pub item: Expr,
    pub variable: Name,
    pub source: Expr,
    pub filter: Option<Expr>,
}

/// The use of a predicate, a pure function or a built-in function.
#[derive(Clone, Debug)]
pub struct Apply {
    pub callee: Name,
    pub template: Vec<TemplateArg>,
    pub args: Vec<Expr>,
}

#[derive(Clone, Debug)]
pub enum TemplateArg {
    /// One name, or several with dots between. Where it is used decides what it means.
    Path(Vec<Name>),
    /// An `Int`, a `Bool` or `Null`.
    Literal(Expr),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unary {
    Negate,
    Not,
    Complement,
    Deref,
    Address,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binary {
    Arith(Arith),
    Compare(Compare),
    And,
    Or,
    In,
    Range { inclusive: bool },
}

impl ExprKind {
    pub fn operands(&self) -> Vec<&Expr> {
        use ExprKind::*;
        match self {
            Int(_) | Bool(_) | Null | Text(_) | Name(_) | SizeOf(_) => Vec::new(),
            Member(a, _) | Unary(_, a) | Cast(a, _) | Is(a, _) | ContainerOf(a, ..) => vec![a],
            Method(receiver, _, args) => std::iter::once(receiver).chain(args).collect(),
            Index(a, b) | Binary(_, a, b) => vec![a, b],
            If(a, b, c) => vec![a, b, c],
            Collection(_, items) => items.iter().collect(),
            Record(fields) => fields.iter().map(|(_, field)| field).collect(),
            Comprehension(c) => [&c.source, &c.item].into_iter().chain(&c.filter).collect(),
            Apply(apply) => apply.args.iter().collect(),
        }
    }
}

impl TemplateArg {
    pub fn span(&self) -> Span {
        match self {
            TemplateArg::Path(path) => path_span(path),
            TemplateArg::Literal(literal) => literal.span,
        }
    }
}

/// A path always has a name in it.
pub fn path_span(path: &[Name]) -> Span {
    path.iter().map(|name| name.span).reduce(Span::to).unwrap_or_default()
}

pub fn path_text(path: &[Name]) -> String {
    path.iter().map(|name| name.text.as_str()).collect::<Vec<_>>().join(".")
}
