//! Exceptions. One that no call would catch stops the machine where it is thrown, so that the
//! running calls can still be told.

use crate::code::Op;
use crate::ir::Catch;
use crate::machine::Machine;
use crate::stack::Frame;
use crate::stop::{Fault, Stop};
use crate::value::Value;

const UNKNOWN: &str = "a use of a value that could not be worked out, such as a formatted string or \
    a static field whose initialiser is not modelled";

impl Machine<'_> {
    /// Goes on after a stop, if the program itself deals with that.
    #[cold]
    pub(crate) fn recover(&mut self, stop: Stop) -> Result<(), Stop> {
        let Some(runtime) = self.program.runtime() else { return Err(stop) };
        match stop {
            Stop::Fault(Fault::Uninitialised) => self.recover(Stop::NotModelled(UNKNOWN.into())),
            Stop::NotModelled(_) if self.catch(Catch::NotModelled, 1) => Ok(()),
            Stop::Fault(ref fault) if self.catcher(Catch::Exception).is_some() => {
                let raiser = runtime.raiser(fault).and_then(|raiser| self.program.code(raiser));
                let (raiser, top) = (raiser.ok_or(stop)?, *self.stack.top());
                Ok(self.stack.push(raiser, top.base as usize + top.code.slots)?)
            }
            _ => Err(stop),
        }
    }

    pub(crate) fn throw(&mut self, object: u64) -> Result<(), Stop> {
        self.memory.tag(object)?;
        match self.program.runtime() {
            _ if self.catch(Catch::Exception, object) => Ok(()),
            Some(runtime) => {
                Err(Fault::Thrown(runtime.exception(object, &mut self.memory).into()).into())
            }
            None => Err(Fault::BadCall.into()),
        }
    }

    /// The depth of the innermost call that catches this.
    fn catcher(&self, wanted: Catch) -> Option<usize> {
        let catches = |frame: &Frame| matches!(&frame.code.ops[frame.pc as usize], Op::Call(call) if call.catches == Some(wanted));
        self.stack.frames().iter().rposition(catches).map(|position| position + 1)
    }

    fn catch(&mut self, wanted: Catch, caught: u64) -> bool {
        let Some(depth) = self.catcher(wanted) else { return false };
        while self.stack.depth > depth {
            self.stack.pop();
        }
        // Every result gets it, and only the last is looked at.
        self.answer(Value::of(caught));
        true
    }
}
