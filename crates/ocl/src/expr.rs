//! Checked expressions, in which every name and every overload is resolved.

use std::rc::Rc;

use heapwright_shape::Span;

use crate::model::{AssociationId, AttributeId, ClassId};
use crate::types::{Kind, Type};
use crate::value::{Name, Value};

/// An expression with its variables. The first of them are its parameters.
#[derive(Clone, Debug)]
pub struct Body {
    pub expr: Rc<Expr>,
    pub variables: usize,
}

#[derive(Debug)]
pub struct Expr {
    pub node: Node,
    pub ty: Type,
    pub span: Span,
    /// A bit for each variable that it reads and does not bind. The last stands for all later ones.
    pub free: u64,
}

#[derive(Debug)]
pub enum Node {
    Constant(Value),
    Variable(usize),
    /// Each item is a value, or a range with its last value.
    Collection(Kind, Vec<(Rc<Expr>, Option<Rc<Expr>>)>),
    Tuple(Vec<(Name, Rc<Expr>)>),
    Part(Rc<Expr>, Name),
    /// A data type's constructor.
    Construct(ClassId, Vec<Rc<Expr>>),
    If([Rc<Expr>; 3]),
    Let(usize, Rc<Expr>, Rc<Expr>),
    Logic(Logic, Rc<Expr>, Rc<Expr>),
    Apply(Operator, Vec<Rc<Expr>>),
    Attribute(Rc<Expr>, AttributeId),
    Navigate(Rc<Expr>, Step, Vec<Rc<Expr>>),
    /// From an object of an association class to one of its ends.
    LinkEnd(Rc<Expr>, usize),
    /// The first argument is `self`, whose class may override the operation.
    Call(usize, Vec<Rc<Expr>>),
    AllInstances(ClassId),
    Test(Test, Rc<Expr>, Type),
    Query(Query),
    Iterate {
        range: Rc<Expr>,
        variables: Vec<usize>,
        total: usize,
        start: Rc<Expr>,
        body: Rc<Expr>,
    },
}

/// A way along an association, from an end to another end or to the link's own object.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Step {
    pub association: AssociationId,
    pub from: usize,
    pub to: Option<usize>,
}

#[derive(Debug)]
pub struct Query {
    pub kind: Iterator,
    pub range: Rc<Expr>,
    pub variable: usize,
    pub body: Rc<Expr>,
    /// An element matters only if the first of these, which reads it alone, equals the second.
    pub key: Option<(Rc<Expr>, Rc<Expr>)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Iterator {
    Select,
    Reject,
    Collect,
    CollectNested,
    ForAll,
    Exists,
    Any,
    IsUnique,
    SortedBy,
    Closure,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Logic {
    And,
    Or,
    Implies,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Test {
    AsType,
    IsKindOf,
    IsTypeOf,
    SelectByKind,
    SelectByType,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    Equal,
    Unequal,
    IsDefined,
    IsUndefined,
    Not,
    Xor,
    ToString,
    /// One object as a set, which is empty for the undefined value.
    AsOne,
    Compare(std::cmp::Ordering, bool),
    Number(Number),
    Text(Text),
    Many(Many),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Number {
    Add,
    Subtract,
    Multiply,
    Divide,
    Quotient,
    Remainder,
    Negate,
    Abs,
    Floor,
    Round,
    Max,
    Min,
    Power,
    Root,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Text {
    Size,
    Concat,
    Substring,
    ToInteger,
    ToReal,
    ToBoolean,
    ToUpper,
    ToLower,
    IndexOf,
    EqualsIgnoreCase,
    At,
    Characters,
    Split,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Many {
    Size,
    Includes,
    Excludes,
    Count,
    IncludesAll,
    ExcludesAll,
    IsEmpty,
    NotEmpty,
    Max,
    Min,
    Sum,
    Product,
    As(Kind),
    Flatten,
    Single,
    Union,
    Intersection,
    Difference,
    SymmetricDifference,
    Including,
    Excluding,
    Prepend,
    InsertAt,
    Slice,
    At,
    IndexOf,
    First,
    Last,
    Reverse,
}

pub(crate) fn bit(variable: usize) -> u64 {
    1 << variable.min(63)
}

impl Expr {
    pub(crate) fn new(node: Node, ty: Type, span: Span) -> Rc<Expr> {
        let mut expr = Expr { node, ty, span, free: 0 };
        // Variables are numbered by depth, so all from a bound one on are bound within.
        let outer = match expr.node {
            Node::Let(first, ..) | Node::Iterate { total: first, .. } => first,
            Node::Query(Query { variable, .. }) => variable,
            _ => usize::MAX,
        };
        let kept = if outer < 63 { bit(outer) - 1 } else { u64::MAX };
        expr.free = match expr.node {
            Node::Variable(variable) => bit(variable),
            _ => expr.children().iter().fold(0, |free, child| free | child.free) & kept,
        };
        expr.into()
    }

    pub fn children(&self) -> Vec<&Rc<Expr>> {
        match &self.node {
            Node::Constant(_) | Node::Variable(_) | Node::AllInstances(_) => Vec::new(),
            Node::Collection(_, items) => {
                items.iter().flat_map(|(first, last)| [first].into_iter().chain(last)).collect()
            }
            Node::Tuple(parts) => parts.iter().map(|(_, part)| part).collect(),
            Node::Part(of, _) | Node::Attribute(of, _) | Node::LinkEnd(of, _) => vec![of],
            Node::Test(_, of, _) => vec![of],
            Node::Construct(_, args) | Node::Apply(_, args) | Node::Call(_, args) => {
                args.iter().collect()
            }
            Node::If(parts) => parts.iter().collect(),
            Node::Let(_, a, b) | Node::Logic(_, a, b) => vec![a, b],
            Node::Navigate(of, _, qualifiers) => [of].into_iter().chain(qualifiers).collect(),
            Node::Query(query) => vec![&query.range, &query.body],
            Node::Iterate { range, start, body, .. } => vec![range, start, body],
        }
    }
}
