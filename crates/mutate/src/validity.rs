//! All that mutating an instance needs to know about what is valid.

use heapwright_eval::Violation;
use heapwright_heap::{Instance, Root, Schema};
use heapwright_search::Bounds;
use heapwright_shape::Span;

use crate::change::{Recast, Spot};

/// Why an input is neither valid nor invalid, as far as can be told.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Undecided {
    /// A noun phrase for what is not modelled.
    pub what: String,
    pub span: Span,
}

pub trait Validity: Sync {
    fn schema(&self) -> &Schema;

    fn roots(&self) -> &[Root];

    /// Why an input is invalid, in the order met. Empty if it is valid.
    fn violations(&self, input: &Instance) -> Result<Vec<Violation<'_>>, Undecided>;

    /// The scalars of a valid instance on which its validity may rest, each with what it could
    /// hold in its place.
    fn spots(&self, valid: &Instance, bounds: Bounds) -> Vec<Spot>;

    /// The other classes and lengths that its objects could have. C's have none.
    fn recasts(&self, valid: &Instance) -> Vec<Recast>;
}
