//! Models, expressions and statements as they are written.

mod declaration;
mod expression;
mod lexer;
mod parser;
mod statement;

use heapwright_shape::Span;
pub use parser::Parser;

use crate::model::{Multiplicity, Whole};
use crate::types::Kind;
use crate::value::{Name, Value};

#[derive(Clone, Debug)]
pub struct Word {
    pub text: Name,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum TypeName {
    Named(Word),
    Collection(Kind, Box<TypeName>),
    Tuple(Vec<(Word, TypeName)>),
}

/// A variable, with its type if that is given.
pub type Binder = (Word, Option<TypeName>);
pub type Params = Vec<(Word, TypeName)>;

#[derive(Clone, Debug)]
pub struct Term {
    pub form: Form,
    pub span: Span,
    pub depth: u32,
}

#[derive(Clone, Debug)]
pub enum Form {
    Constant(Value),
    /// `Color::red`, or `#red`.
    Literal(Option<Word>, Word),
    /// `@name`
    Object(Word),
    Collection(Kind, Vec<(Term, Option<Term>)>),
    Empty(TypeName),
    Undefined(TypeName),
    Tuple(Vec<(Binder, Term)>),
    If(Box<[Term; 3]>),
    Let(Binder, Box<Term>, Box<Term>),
    Operator(Word, Vec<Term>),
    Property(Box<Property>),
}

/// A name, after `.` or `->` or alone, with what follows it.
#[derive(Clone, Debug)]
pub struct Property {
    pub source: Option<Term>,
    pub arrow: bool,
    pub name: Word,
    pub tail: Tail,
}

#[derive(Clone, Debug)]
pub enum Tail {
    /// Lists in brackets, which give a role or qualifiers.
    Plain(Vec<Vec<Term>>),
    Call(Vec<Term>),
    Type(TypeName),
    Query(Vec<Binder>, Term),
    Iterate(Vec<Binder>, Binder, Term, Term),
}

#[derive(Clone, Debug)]
pub enum Statement {
    /// With the variables that it declares.
    Block(Params, Vec<Statement>),
    Call(Term),
    Assign(Binder, Source),
    Set(Term, Word, Source),
    New(New),
    Destroy(Vec<Term>),
    Insert(Word, Vec<Participant>),
    Delete(Word, Vec<Participant>),
    If(Term, Box<Statement>, Box<Statement>),
    For(Word, Term, Box<Statement>),
    While(Term, Box<Statement>),
    Enter(Term, Word, Vec<Term>),
    Exit,
}

#[derive(Clone, Debug)]
pub enum Source {
    Term(Term),
    New(New),
}

#[derive(Clone, Debug)]
pub struct New {
    pub class: Word,
    pub name: Option<Term>,
    pub between: Vec<Participant>,
}

/// An object, and its qualifiers.
pub type Participant = (Source, Vec<Source>);

#[derive(Default)]
pub struct File {
    pub name: String,
    pub imports: Vec<Word>,
    pub enums: Vec<(Word, Vec<Word>)>,
    pub classes: Vec<ClassText>,
    pub associations: Vec<AssociationText>,
    pub invariants: Vec<InvariantText>,
    /// A class, and one of its operations that has a condition.
    pub contracts: Vec<(Word, Word)>,
    pub signals: usize,
}

pub struct ClassText {
    pub name: Word,
    pub is_abstract: bool,
    pub is_data: bool,
    pub is_association: bool,
    pub parents: Vec<Word>,
    pub attributes: Vec<AttributeText>,
    pub operations: Vec<OperationText>,
    pub machines: usize,
}

pub struct AttributeText {
    pub name: Word,
    pub ty: TypeName,
    pub is_derived: bool,
    pub body: Option<Term>,
}

pub struct OperationText {
    pub name: Word,
    pub params: Params,
    pub result: Option<TypeName>,
    pub query: Option<Term>,
    pub statement: Option<Statement>,
}

pub struct AssociationText {
    pub name: Word,
    pub whole: Option<Whole>,
    pub is_class: bool,
    pub ends: Vec<EndText>,
}

#[derive(Clone)]
pub struct EndText {
    pub class: Word,
    pub span: Span,
    pub role: Option<Word>,
    pub multiplicity: Multiplicity,
    pub is_ordered: bool,
    pub is_union: bool,
    pub subsets: Vec<Word>,
    pub redefines: Vec<Word>,
    pub qualifiers: Params,
    pub derived: Option<(Vec<Binder>, Term)>,
}

pub struct InvariantText {
    pub class: Word,
    pub variables: Vec<Word>,
    pub name: Option<Word>,
    pub span: Span,
    pub is_existential: bool,
    pub body: Term,
}
