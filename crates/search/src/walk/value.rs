//! What registers and cells hold.

use heapwright_heap::{BoxKind, TypeId};

use super::intervals::Interval;
use crate::code::Field;

/// Booleans are 0 and 1. Null, and any other pointer that holds a number, is an `Int`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Value {
    Int(i128),
    /// An object, and bytes from its origin.
    Ptr(u32, i32),
    /// A variable, which may not be chosen yet, plus bytes if it is a pointer.
    Var(u32, i32),
    /// A key known only by its order: a run of keys, and a rank in it.
    Key(u32, u32),
    /// A Java box whose number is this variable. Once that is chosen, it resolves to its word.
    Boxed(BoxKind, u32),
    Seq(u32),
    Set(u32),
    /// Where its fields start and end in the store's `items`.
    Record(u32, u32),
}

impl Value {
    pub const NULL: Value = Value::Int(0);

    /// This pointer, `bytes` further on.
    #[inline]
    pub fn offset(self, bytes: i32) -> Value {
        match self {
            _ if bytes == 0 => self,
            Value::Ptr(object, offset) => Value::Ptr(object, offset.saturating_add(bytes)),
            Value::Var(var, offset) => Value::Var(var, offset.saturating_add(bytes)),
            Value::Int(address) => {
                Value::Int((address as u64).wrapping_add_signed(bytes.into()).into())
            }
            other => other,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Var {
    pub value: Option<Value>,
    pub field: Field,
    /// For a pointer, the outermost type known to lie around its target, and where that starts.
    pub target: Option<(TypeId, i32)>,
    /// For an integer that is needed but not yet chosen, the values that it can still take.
    pub interval: Option<Interval>,
    /// It has been looked at, so it cannot be left as zero.
    pub needed: bool,
    pub non_null: bool,
    /// It takes part in the store's `unlike`.
    pub constrained: bool,
    /// It took one of 0 to K-1.
    pub defaulted: bool,
    /// The object and the bit at which a given heap holds its value.
    pub given: Option<(u32, u32)>,
    /// For a Java reference: `target` is its object's very class.
    pub exact: bool,
    /// For a Java array: the variable for its length, and the `values` declaration of that.
    pub length: Option<u32>,
    pub lengths: Option<u16>,
}

impl Var {
    pub fn new(field: Field, target: Option<(TypeId, i32)>) -> Var {
        Var {
            value: None,
            field,
            target,
            interval: None,
            needed: false,
            non_null: false,
            constrained: false,
            defaulted: false,
            given: None,
            exact: false,
            length: None,
            lengths: None,
        }
    }
}

/// The elements of a sequence or a set. Joining takes constant time.
#[derive(Clone, Copy, Debug)]
pub enum List {
    /// A run of the store's `items`. For a set, `distinct` says that it is sorted and without repeats.
    Items { start: u32, end: u32, distinct: bool },
    /// Two lists, and how many items and hidden parts they have.
    Join(u32, u32, u32),
    /// The elements of a sequence in ascending order, which is not worked out until it is asked for.
    Sorted(u32),
    /// One of the store's `hidden`.
    Hidden(u32),
}
