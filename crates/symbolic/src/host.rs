//! What the driver of a path supplies: its inputs, as the code comes to need them.

use std::ops::Range;
use std::sync::Arc;

use heapwright_logic::{Bool, Int};
use heapwright_machine::ir::{BlockId, FunctionId};

use crate::call::Body;
use crate::end::Outcome;
use crate::memory::ObjectId;
use crate::state::State;

/// A step into a block.
#[derive(Clone, Copy, Debug)]
pub struct Jump {
    /// How many calls are below it.
    pub depth: usize,
    pub function: FunctionId,
    /// None as the function starts.
    pub from: Option<BlockId>,
    pub to: BlockId,
    /// The other way of a branch, and by how much its test was missed if that is known.
    pub missed: Option<(BlockId, Option<u128>)>,
}

/// A pointer of the input is an [address variable](heapwright_logic::Logic::address) until the host
/// says where it leads. Copying it needs no answer.
pub trait Host<'p> {
    /// Only then is it asked and told what follows `answer`.
    const IS_GUIDED: bool = false;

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

    /// Whether it intercepts a function, though the program does not.
    fn answers(&self, _: FunctionId) -> bool {
        false
    }

    /// Code that runs in place of a function's own.
    fn body(&self, _: FunctionId) -> Option<Arc<Body<'p>>> {
        None
    }

    /// Whether the running function had better go to the first of two blocks.
    fn prefers(&self, _: [BlockId; 2]) -> bool {
        true
    }

    /// It is given the registers of the function.
    fn arrive(&mut self, _: Jump, _: &[Int]) -> Outcome {
        Ok(())
    }

    /// The code has come to a mark.
    fn pass(&mut self, _: u32) -> Outcome {
        Ok(())
    }
}
