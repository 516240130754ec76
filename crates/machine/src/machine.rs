//! The machine, as a driver sees it.

use crate::code::Op;
use crate::ir::FunctionId;
use crate::memory::{Memory, MemoryMark, Outside};
use crate::program::Program;
use crate::stack::{Stack, StackMark};
use crate::stop::Stop;
use crate::value::Value;

/// What a program may spend on its initialisers.
pub(crate) const STARTING_FUEL: u64 = 1 << 26;

pub struct Machine<'p> {
    pub program: &'p Program,
    pub memory: Memory<'p>,
    /// How many more jumps and calls it may make. It is not wound back.
    pub fuel: u64,
    pub(crate) stack: Stack<'p>,
    pub(crate) results: Vec<Value>,
    /// The program as it starts.
    pub(crate) start: Mark,
}

/// A moment to come back to, any number of times. Going back to an earlier one spoils it.
#[derive(Clone, Copy, Debug)]
pub struct Mark {
    pub(crate) memory: MemoryMark,
    stack: StackMark,
}

impl<'p> Machine<'p> {
    /// Runs the program's initialisers. The machine then has fuel for ever.
    pub fn new(program: &'p Program) -> Result<Self, Stop> {
        let mut machine = Machine::idle(program)?;
        for &initialiser in &program.module().initialisers {
            machine.call(initialiser, &[])?;
            match machine.run() {
                Stop::Returned => {}
                other => return Err(other),
            }
        }
        (machine.start, machine.fuel) = (machine.mark(), u64::MAX);
        Ok(machine)
    }

    /// A machine for the memory of another process, in which the initialisers have run already.
    pub fn beside(program: &'p Program, outside: Box<dyn Outside + 'p>) -> Result<Self, Stop> {
        let mut machine = Machine::idle(program)?;
        machine.memory.attach(outside);
        Ok(machine)
    }

    fn idle(program: &'p Program) -> Result<Self, Stop> {
        let (mut memory, mut stack) = (Memory::new(program)?, Stack::new());
        let start = Mark { memory: memory.mark(), stack: stack.mark() };
        Ok(Machine { program, memory, fuel: STARTING_FUEL, stack, results: Vec::new(), start })
    }

    /// Goes back to the program's start, which spoils every mark.
    pub fn reset(&mut self) {
        self.undo(self.start);
    }

    /// Abandons any call that is running, and readies one for [`run`](Self::run). The arguments
    /// are sign-extended, as [`ir`](crate::ir) says.
    pub fn call(&mut self, function: FunctionId, args: &[Value]) -> Result<(), Stop> {
        self.stack.clear();
        let code = self.program.code(function).ok_or_else(|| self.without_body(function))?;
        self.stack.push(code, 0)?;
        for (index, param) in self.stack.registers[..code.params].iter_mut().enumerate() {
            *param = args.get(index).copied().unwrap_or(Value::UNDEFINED);
        }
        Ok(())
    }

    /// The first result of the call that has just returned.
    #[inline]
    pub fn result(&self) -> Value {
        self.results.first().copied().unwrap_or(Value::UNDEFINED)
    }

    /// Makes the call that was intercepted return this.
    pub fn answer(&mut self, result: Value) {
        let frame = *self.stack.top();
        if let Op::Call(call) = &frame.code.ops[frame.pc as usize] {
            for &slot in &call.results {
                self.stack.registers[frame.base as usize + usize::from(slot)] = result;
            }
            self.stack.top().pc += 1;
        }
    }

    #[inline]
    pub fn mark(&mut self) -> Mark {
        Mark { memory: self.memory.mark(), stack: self.stack.mark() }
    }

    #[inline]
    pub fn undo(&mut self, mark: Mark) {
        self.memory.undo(mark.memory);
        self.stack.undo(mark.stack);
    }

    /// Code that only inspects a heap of this many objects, and needs more fuel, will never end.
    /// It allows for a search of a list of those visited at each one, up to a point.
    pub fn ample_fuel(objects: u64) -> u64 {
        (1 << 20) + 256 * objects + 4 * objects * objects.min(1 << 14)
    }

    #[cold]
    pub(crate) fn without_body(&self, function: FunctionId) -> Stop {
        if self.program.is_intercepted(function) {
            return Stop::Intercepted(function);
        }
        let name = &self.program.module().functions[function as usize].name.text;
        Stop::NotModelled(format!("a call of `{name}`, whose body is in none of the sources"))
    }
}
