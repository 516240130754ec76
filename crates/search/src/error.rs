//! Why a search could not give its instances.

use heapwright_heap::Halt;
use heapwright_shape::{Diagnostic, Span};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Error {
    /// The shape file asks for something without an answer, such as an infinite choice.
    Invalid(Diagnostic),
    /// The shape file makes sense, but the search cannot model this part of it.
    NotModelled {
        what: String,
        span: Span,
    },
    Halted(Halt),
}
