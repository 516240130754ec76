//! The values of the shape language. Their derived order is the order in which sets are walked.

use std::cmp::Ordering;
use std::sync::Arc;

use heapwright_shape::ir::Ty;

use crate::list::List;
use crate::route::Route;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Value {
    Unit,
    Int(i128),
    Bool(bool),
    Ptr(Pointer),
    Seq(List<Value>),
    /// Ascending, without repeats.
    Set(List<Value>),
    /// In the order of the type's fields.
    Record(Arc<[Value]>),
}

/// An address that remembers how the walk came by it. Only the address is compared.
#[derive(Clone, Debug)]
pub struct Pointer {
    pub address: u64,
    pub(crate) route: Route,
}

impl Value {
    /// A pointer that no walk produced.
    pub fn pointer(address: u64) -> Value {
        Value::Ptr(Pointer { address, route: Route::named(&format!("{address:#x}")) })
    }

    /// The integer, boolean or pointer that a number stands for, as in an instance's arguments.
    pub fn scalar(ty: &Ty, number: i128) -> Value {
        match ty {
            Ty::Bool => Value::Bool(number != 0),
            Ty::Ptr(_) => Value::pointer(number as u64),
            _ => Value::Int(number),
        }
    }

    /// As [`scalar`](Self::scalar), but a pointer has no history.
    #[inline]
    pub(crate) fn bare(ty: &Ty, number: i128) -> Value {
        match ty {
            Ty::Ptr(_) => Value::Ptr(Pointer { address: number as u64, route: Route::default() }),
            _ => Value::scalar(ty, number),
        }
    }

    /// The inverse of [`scalar`](Self::scalar).
    pub fn number(&self) -> Option<i128> {
        match self {
            Value::Int(number) => Some(*number),
            Value::Bool(truth) => Some((*truth).into()),
            Value::Ptr(pointer) => Some(pointer.address.into()),
            _ => None,
        }
    }

    /// The elements of a sequence or a set.
    pub fn elements(&self) -> Option<&List<Value>> {
        match self {
            Value::Seq(list) | Value::Set(list) => Some(list),
            _ => None,
        }
    }

    /// If it is a pointer, paths through it now start at `name`.
    pub(crate) fn named(mut self, name: &str) -> Value {
        if let Value::Ptr(pointer) = &mut self {
            pointer.route = Route::named(name);
        }
        self
    }
}

impl Ord for Pointer {
    fn cmp(&self, other: &Self) -> Ordering {
        self.address.cmp(&other.address)
    }
}

impl PartialOrd for Pointer {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Pointer {
    fn eq(&self, other: &Self) -> bool {
        self.address == other.address
    }
}

impl Eq for Pointer {}
