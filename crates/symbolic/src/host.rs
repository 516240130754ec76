//! What the driver of a path supplies: its inputs, as the code comes to need them.

use std::ops::Range;

use heapwright_logic::{Bool, Int};
use heapwright_machine::ir::FunctionId;

use crate::end::Outcome;
use crate::memory::ObjectId;
use crate::state::State;

/// A pointer of the input is an [address variable](heapwright_logic::Logic::address) until the host
/// says where it leads. Copying it needs no answer.
pub trait Host<'p> {
    fn state(&mut self) -> &mut State<'p>;

    /// The code computes with a term that has such a variable. One may stay, as a number.
    fn settle(&mut self, term: Int) -> Outcome<Int>;

    /// The code compares two terms, and one has such a variable.
    fn equal(&mut self, a: Int, b: Int) -> Outcome<Bool>;

    /// The code goes through a term that has such a variable. The result has none.
    fn follow(&mut self, term: Int) -> Outcome<Int>;

    /// Gives an input object an initial cell that covers this bit, unless the bit is no input.
    fn fill(&mut self, object: ObjectId, bit: i64) -> Outcome<bool>;

    /// The code is about to read or write these bits of an object that it did not make.
    fn access(&mut self, object: ObjectId, bits: Range<i64>, writes: bool) -> Outcome;

    /// The result of a function that is intercepted.
    fn answer(&mut self, function: FunctionId) -> Outcome<Int>;
}
