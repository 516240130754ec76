//! Expressions that read no memory. Their constructors simplify, so that equal addresses look alike.

use std::rc::Rc;

use heapwright_heap::{BoxKind, INF, TypeId};
use heapwright_shape::ir::{Arith, Compare, Ty};

use crate::lower::Obstacle;

#[derive(Clone, Debug, PartialEq)]
pub struct Term {
    pub op: Op,
    pub args: Rc<[Term]>,
    pub ty: Ty,
    /// How many operators it has when written out.
    pub size: usize,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Op {
    Int(i128),
    /// An enum constant or a macro of the program.
    Constant(String, i128),
    Bool(bool),
    Null,
    Var(String),
    Symbol(usize),
    /// The address of a member of what the argument points to.
    Member(Member),
    /// The address of an element, given that of the first and an index.
    Element,
    /// The record that has this member at the argument, or null for null.
    Container(Member),
    /// In VeriFast's Java, the `^` that narrows a predicate's argument.
    Cast,
    /// `instanceof`, of what is not null.
    Is(TypeId),
    ArrayLength,
    /// Never printed: it can only be compared.
    Boxed(BoxKind),
    Unboxed(BoxKind),
    Not,
    And,
    Or,
    If,
    Arith(Arith),
    Compare(Compare),
    /// A sequence. A set is a sequence without repeats, in any order.
    List,
    /// Never printed: records are passed field by field.
    Record,
    Apply(Function),
    /// Has no value yet, or never will. That matters only if a formula comes to use it.
    Blocked(Rc<Obstacle>),
}

/// A field or a view of a record.
#[derive(Clone, Debug, PartialEq)]
pub struct Member {
    pub record: TypeId,
    pub name: String,
    pub ty: TypeId,
}

/// Except for `Abs`, the last argument of each is a list.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Function {
    Abs,
    Append,
    Length,
    Mem,
    Nth,
    IndexOf,
    Take,
    Drop,
    Reverse,
    Flatten,
    Sum,
    Least,
    Greatest,
    Sort,
    SetOf,
    SetAdd,
    Union,
    Minus,
    SameSet,
    /// The bytes of a C string, as unsigned numbers.
    Bytes,
    /// The `char`s of a Java string, as numbers.
    Units,
}

impl Function {
    /// As VeriFast's prelude calls it, where that has it.
    pub fn name(self) -> &'static str {
        match self {
            Function::Abs => "abs",
            Function::Append => "append",
            Function::Length => "length",
            Function::Mem => "mem",
            Function::Nth => "nth",
            Function::IndexOf => "index_of",
            Function::Take => "take",
            Function::Drop => "drop",
            Function::Reverse => "reverse",
            Function::Flatten => "joined",
            Function::Sum => "sum_of",
            Function::Least => "least_of",
            Function::Greatest => "greatest_of",
            Function::Sort => "ascending",
            Function::SetOf => "set_of",
            Function::SetAdd => "set_add",
            Function::Union => "set_union",
            Function::Minus => "set_minus",
            Function::SameSet => "set_equal",
            Function::Bytes => "bytes_of",
            Function::Units => "units_of",
        }
    }
}

/// The type of a collection's elements.
pub fn element(ty: &Ty) -> Option<&Ty> {
    match ty {
        Ty::Seq(element) | Ty::Set(element) => Some(element),
        _ => None,
    }
}

impl Term {
    pub fn new(op: Op, args: impl Into<Rc<[Term]>>, ty: Ty) -> Term {
        let args: Rc<[Term]> = args.into();
        let size = args.iter().fold(1, |size: usize, arg| size.saturating_add(arg.size));
        Term { op, args, ty, size }
    }

    pub fn int(value: i128) -> Term {
        Term::new(Op::Int(value), [], Ty::Int)
    }

    pub fn truth(value: bool) -> Term {
        Term::new(Op::Bool(value), [], Ty::Bool)
    }

    /// Zero, false, null or the empty list.
    pub fn zero(ty: &Ty) -> Term {
        match ty {
            Ty::Int => Term::int(0),
            Ty::Bool => Term::truth(false),
            Ty::Ptr(_) => Term::new(Op::Null, [], ty.clone()),
            _ => Term::new(Op::List, [], ty.clone()),
        }
    }

    pub fn number(&self) -> Option<i128> {
        match self.op {
            Op::Int(value) | Op::Constant(_, value) => Some(value),
            _ => None,
        }
    }

    pub fn name(&self) -> Option<&str> {
        match &self.op {
            Op::Var(name) => Some(name),
            _ => None,
        }
    }

    pub fn is_null(&self) -> Term {
        self.clone().compare(Compare::Eq, Term::zero(&self.ty))
    }

    pub fn negated(self) -> Term {
        let arg = |index: usize| self.args[index].clone();
        match self.op {
            Op::Bool(value) => Term::truth(!value),
            Op::Not => arg(0),
            Op::And => arg(0).negated().or(arg(1).negated()),
            Op::Or => arg(0).negated().and(arg(1).negated()),
            Op::Compare(compare) => arg(0).compare(opposite(compare), arg(1)),
            _ => Term::new(Op::Not, [self], Ty::Bool),
        }
    }

    pub fn and(self, other: Term) -> Term {
        match (&self.op, &other.op) {
            (Op::Bool(true), _) | (_, Op::Bool(false)) => other,
            (Op::Bool(false), _) | (_, Op::Bool(true)) => self,
            _ => Term::new(Op::And, [self, other], Ty::Bool),
        }
    }

    pub fn or(self, other: Term) -> Term {
        match (&self.op, &other.op) {
            (Op::Bool(false), _) | (_, Op::Bool(true)) => other,
            (Op::Bool(true), _) | (_, Op::Bool(false)) => self,
            _ => Term::new(Op::Or, [self, other], Ty::Bool),
        }
    }

    pub fn choose(self, then: Term, otherwise: Term) -> Term {
        match self.op {
            Op::Bool(true) => then,
            Op::Bool(false) => otherwise,
            _ => {
                let ty = then.ty.clone();
                Term::new(Op::If, [self, then, otherwise], ty)
            }
        }
    }

    pub fn compare(self, compare: Compare, other: Term) -> Term {
        match (self.number(), other.number()) {
            (Some(a), Some(b)) => Term::truth(compare.accepts(a.cmp(&b))),
            _ if self.op == Op::Null && other.op == Op::Null => Term::truth(compare == Compare::Eq),
            _ if self.op == Op::Null => other.compare(compare, self),
            _ => Term::new(Op::Compare(compare), [self, other], Ty::Bool),
        }
    }

    pub fn arith(self, arith: Arith, other: Term) -> Term {
        let folded = self.number().zip(other.number()).and_then(|(a, b)| arith.apply(a, b).ok());
        match (folded, arith, other.number()) {
            (Some(value), ..) => Term::int(value),
            (_, Arith::Add | Arith::Sub, Some(0)) => self,
            _ => Term::new(Op::Arith(arith), [self, other], Ty::Int),
        }
    }

    pub fn apply(function: Function, args: &[Term], ty: Ty) -> Term {
        let is_empty = |list: &Term| list.op == Op::List && list.args.is_empty();
        match (function, args) {
            (Function::Append | Function::Union, [a, b]) if is_empty(a) => b.clone(),
            (Function::Append | Function::Union, [a, b]) if is_empty(b) => a.clone(),
            // Nested to the right, `l + [x] + r` becomes the usual `append(l, cons(x, r))`.
            (Function::Append | Function::Union, [a, b]) if a.op == Op::Apply(function) => {
                let rest = Term::apply(function, &[a.args[1].clone(), b.clone()], ty.clone());
                Term::apply(function, &[a.args[0].clone(), rest], ty)
            }
            (Function::Union, [a, b]) if a.op == Op::List && a.args.len() == 1 => {
                Term::apply(Function::SetAdd, &[a.args[0].clone(), b.clone()], ty)
            }
            (Function::Length, [list]) if list.op == Op::List => Term::int(list.args.len() as i128),
            (Function::Nth, [index, list]) if list.op == Op::List => {
                let known = index.number().and_then(|at| list.args.get(usize::try_from(at).ok()?));
                known.cloned().unwrap_or_else(|| Term::new(Op::Apply(function), args, ty))
            }
            _ => Term::new(Op::Apply(function), args, ty),
        }
    }

    pub fn length(&self) -> Term {
        Term::apply(Function::Length, std::slice::from_ref(self), Ty::Int)
    }

    pub fn nth(&self, index: Term) -> Term {
        let ty = element(&self.ty).unwrap_or(&Ty::Int).clone();
        Term::apply(Function::Nth, &[index, self.clone()], ty)
    }

    /// The address of a member.
    pub fn member(self, member: &Member) -> Term {
        match &self.op {
            Op::Container(inner) if inner == member => self.args[0].clone(),
            _ => Term::new(Op::Member(member.clone()), [self], Ty::Ptr(member.ty)),
        }
    }

    pub fn container(self, member: &Member) -> Term {
        let ty = Ty::Ptr(member.record);
        match &self.op {
            Op::Null => Term::zero(&ty),
            Op::Member(inner) if inner == member => self.args[0].clone(),
            _ => Term::new(Op::Container(member.clone()), [self], ty),
        }
    }

    /// A field of a record value.
    pub fn field(&self, index: usize, ty: &Ty) -> Term {
        match (&self.op, &self.args[..]) {
            (Op::Record, fields) => fields[index].clone(),
            (Op::If, [test, a, b]) => test.clone().choose(a.field(index, ty), b.field(index, ty)),
            _ => Term { ty: ty.clone(), ..self.clone() },
        }
    }

    /// Itself or, for a record, what its fields come to.
    pub fn parts(&self) -> Vec<Term> {
        match &self.ty {
            Ty::Unit => Vec::new(),
            Ty::Record(fields) => {
                let fields = fields.iter().enumerate();
                fields.flat_map(|(index, (_, ty))| self.field(index, ty).parts()).collect()
            }
            _ => vec![self.clone()],
        }
    }

    /// The operands of a run of `&&` or of `||`.
    pub fn chain(&self, op: &Op) -> Vec<&Term> {
        if self.op != *op {
            return vec![self];
        }
        self.args.iter().flat_map(|arg| arg.chain(op)).collect()
    }

    pub fn walk<'a>(&'a self, each: &mut dyn FnMut(&'a Term)) {
        each(self);
        self.args.iter().for_each(|arg| arg.walk(each));
    }

    pub fn any(&self, test: &dyn Fn(&Term) -> bool) -> bool {
        test(self) || self.args.iter().any(|arg| arg.any(test))
    }

    pub fn is_infinity(&self) -> bool {
        self.number().is_some_and(|value| value == INF || value == -INF)
    }

    /// Puts each of `to` in the place of its counterpart in `from`.
    pub fn replace(&self, from: &[Term], to: &[Term]) -> Term {
        if let Some((_, new)) = from.iter().zip(to).find(|(old, _)| *old == self) {
            return new.clone();
        }
        let args: Vec<Term> = self.args.iter().map(|arg| arg.replace(from, to)).collect();
        match &self.op {
            Op::Member(member) => args[0].clone().member(member),
            Op::Container(member) => args[0].clone().container(member),
            op => Term::new(op.clone(), args, self.ty.clone()),
        }
    }
}

fn opposite(compare: Compare) -> Compare {
    match compare {
        Compare::Eq => Compare::Ne,
        Compare::Ne => Compare::Eq,
        Compare::Lt => Compare::Ge,
        Compare::Le => Compare::Gt,
        Compare::Gt => Compare::Le,
        Compare::Ge => Compare::Lt,
    }
}
