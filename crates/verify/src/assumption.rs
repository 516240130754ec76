//! What a proof takes for granted, besides its bound.

use heapwright_report::Place;
use heapwright_shape::Spec;

/// The most bytes in a string of an input.
pub const LONGEST_STRING: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Assumption {
    Allocation,
    Globals,
    OwnNodes,
    Values(usize),
    Enums,
    Floats,
    Boxes,
    Classes,
    Caches,
    Strings,
    Arrays(u32),
    Choices(u32),
    Room,
}

impl Assumption {
    pub fn text(self, spec: &Spec) -> String {
        match self {
            Assumption::Allocation => "allocation succeeds, and no other thread runs".into(),
            Assumption::Globals => "a global that is not owned has its initial value".into(),
            Assumption::OwnNodes => "no node of a recursive predicate is a global".into(),
            Assumption::Values(id) => {
                let place = Place::of(&spec.sources, spec.values[id].span);
                format!("inputs keep to the `values` at {place}")
            }
            Assumption::Enums => "an enum holds one of its constants".into(),
            Assumption::Floats => "a float that a predicate reads is a whole number".into(),
            Assumption::Boxes => "a box that is not tested for null is not null, and is an `Integer` where any box would fit".into(),
            Assumption::Classes => "each object is of its declared class, or of a named one".into(),
            Assumption::Caches => "a field that is filled on demand starts empty".into(),
            Assumption::Strings => format!("a string has at most {LONGEST_STRING} bytes"),
            Assumption::Arrays(most) => format!("an array that a validator reads has at most {most} elements"),
            Assumption::Choices(most) => format!("after {most} calls, a `choose` function gives its last value"),
            Assumption::Room => "at every size means below 2^44 objects, which no memory holds".into(),
        }
    }
}
