//! The values of a predicate, when parts of them are unknown.

use std::rc::Rc;

use heapwright_logic::{Bool, Int};
use heapwright_shape::ir::Ty;

/// `inf`. It is a number above all others, with room left for sums.
pub const INFINITY: i128 = 1 << 120;

pub type FoldId = usize;
/// The parts of a result.
pub type Slots = smallvec::SmallVec<[Value; 3]>;

#[derive(Clone, Debug, Default)]
pub enum Value {
    #[default]
    Unit,
    /// An integer or a pointer.
    Int(Int),
    Bool(Bool),
    List(Form, Rc<[Piece]>),
    /// From the first up to, and without, the second.
    Range(Rc<(Int, Int)>),
    Record(Rc<[Value]>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Seq,
    /// The pieces may repeat each other.
    Set,
    /// A sequence whose pieces are yet to be sorted.
    Unsorted,
}

#[derive(Clone, Debug)]
pub enum Piece {
    One(Value),
    Hidden(Hidden),
}

/// The elements of a collection that a fold gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Hidden {
    pub fold: FoldId,
    /// Which part of the fold's result it is.
    pub slot: usize,
    /// In place of each pointer, this field of what it points to.
    pub field: Option<usize>,
    pub is_reversed: bool,
}

impl Value {
    /// The checker has seen to the types, so the fallback is never taken.
    #[inline]
    pub fn int(&self) -> Int {
        if let Value::Int(number) = *self { number } else { Int::ZERO }
    }

    #[inline]
    pub fn bool(&self) -> Bool {
        if let Value::Bool(truth) = *self { truth } else { Bool::FALSE }
    }

    #[inline]
    pub fn member(&self, index: usize) -> Value {
        if let Value::Record(fields) = self { fields[index].clone() } else { Value::Unit }
    }

    /// Its parts, with records taken apart.
    pub fn flatten(self, slots: &mut Slots) {
        match self {
            Value::Unit => {}
            Value::Record(fields) => fields.iter().for_each(|field| field.clone().flatten(slots)),
            other => slots.push(other),
        }
    }

    /// Undoes [`flatten`](Self::flatten).
    pub fn assemble(ty: &Ty, slots: &mut impl Iterator<Item = Value>) -> Value {
        match ty {
            Ty::Unit => Value::Unit,
            Ty::Record(fields) => {
                Value::Record(fields.iter().map(|(_, ty)| Value::assemble(ty, slots)).collect())
            }
            _ => slots.next().unwrap_or_default(),
        }
    }
}

impl Form {
    pub fn of(ty: &Ty) -> Form {
        if let Ty::Set(_) = ty { Form::Set } else { Form::Seq }
    }
}

impl Piece {
    pub fn hidden(&self) -> Option<Hidden> {
        if let Piece::Hidden(hidden) = *self { Some(hidden) } else { None }
    }
}

/// The type of a collection's elements.
pub fn element(ty: &Ty) -> &Ty {
    if let Ty::Seq(element) | Ty::Set(element) = ty { element } else { ty }
}

/// The types of a value's parts, each with the way to it.
pub fn slots(ty: &Ty, path: &str) -> Vec<(String, Ty)> {
    match ty {
        Ty::Unit => Vec::new(),
        Ty::Record(fields) => {
            fields.iter().flat_map(|(name, ty)| slots(ty, &format!("{path}.{name}"))).collect()
        }
        _ => vec![(path.into(), ty.clone())],
    }
}
