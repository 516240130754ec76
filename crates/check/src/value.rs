//! The values of a walk, in sixteen bytes each.

use std::cmp::Ordering;
use std::rc::Rc;

use crate::rope::Rope;

/// How the walk came by a number: an entry of its trail, or zero if it keeps none.
pub type Origin = u32;

#[derive(Clone, Debug, Default)]
pub enum Value {
    /// It depends on a part of the heap that is faulty or missing, or on a call that was not made.
    #[default]
    Unknown,
    /// An integer, a boolean, or the bits of a pointer.
    Small(i64, Origin),
    /// An integer that is not `Small`.
    Wide(Rc<i128>),
    /// A sequence, a set in ascending order, or the fields of a record in a collection.
    List(Rope<Value>),
}

impl Value {
    #[inline]
    pub fn int(number: i128, origin: Origin) -> Value {
        i64::try_from(number)
            .map_or_else(|_| Value::Wide(number.into()), |n| Value::Small(n, origin))
    }

    #[inline]
    pub fn pointer(address: u64, origin: Origin) -> Value {
        Value::Small(address as i64, origin)
    }

    #[inline]
    pub fn truth(truth: bool) -> Value {
        Value::Small(truth.into(), 0)
    }

    #[inline]
    pub fn number(&self) -> Option<i128> {
        match self {
            Value::Small(number, _) => Some((*number).into()),
            Value::Wide(number) => Some(**number),
            _ => None,
        }
    }

    /// Moving a value as a whole just after its parts were written stalls the processor, and a walk
    /// does little else. So this, and `take`, move a number a part at a time.
    #[inline(always)]
    pub fn put(&mut self, value: Value) {
        match (self, value) {
            (Value::Small(old, from), Value::Small(new, origin)) => (*old, *from) = (new, origin),
            (slot, Value::Small(new, origin)) => {
                drop(std::mem::take(slot));
                *slot = Value::Small(new, origin);
            }
            (slot, other) => *slot = other,
        }
    }

    /// Leaves the value as it is, unless it `is_spent` and costs something to copy.
    #[inline(always)]
    pub fn take(&mut self, is_spent: bool) -> Value {
        match *self {
            Value::Small(number, origin) => Value::Small(number, origin),
            _ if is_spent => std::mem::take(self),
            _ => self.clone(),
        }
    }

    #[inline]
    pub fn origin(&self) -> Origin {
        if let Value::Small(_, origin) = self { *origin } else { 0 }
    }

    #[inline]
    pub fn is_known(&self) -> bool {
        !matches!(self, Value::Unknown)
    }

    pub fn list(&self) -> Option<&Rope<Value>> {
        if let Value::List(list) = self { Some(list) } else { None }
    }

    pub fn into_list(self) -> Option<Rope<Value>> {
        if let Value::List(list) = self { Some(list) } else { None }
    }

    /// A sequence of which only the length is wanted may be just that number.
    #[inline]
    pub fn length(&self) -> Option<i128> {
        self.list().map_or_else(|| self.number(), |list| Some(list.len() as i128))
    }
}

impl Ord for Value {
    #[inline]
    fn cmp(&self, other: &Value) -> Ordering {
        match (self, other) {
            (Value::Small(a, _), Value::Small(b, _)) => a.cmp(b),
            (Value::List(a), Value::List(b)) => a.compare(b),
            _ => (self.is_known(), self.number()).cmp(&(other.is_known(), other.number())),
        }
    }
}

impl PartialOrd for Value {
    #[inline]
    fn partial_cmp(&self, other: &Value) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Value {
    #[inline]
    fn eq(&self, other: &Value) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Value {}
