//! One call of the real code: its frames, its jumps and its exceptions.

mod merge;
mod steer;
mod step;

use std::borrow::Cow;
use std::sync::Arc;

use heapwright_logic::Int;
use heapwright_machine::ir::{
    BlockId, Catch, Exit, Function, FunctionId, Instr, Line, Operand, Test,
};
use heapwright_machine::{Fault, Program};

use crate::access::{self, View};
use crate::end::{End, Outcome};
use crate::host::{Host, Jump};
use crate::memory::ObjectId;
use crate::natives::Lent;
use crate::numbers;
use crate::state::{ENDLESS, State};

pub use merge::Join;

/// A call that makes more jumps than this is taken not to return.
pub const FUEL: u32 = 1 << 20;
const MAX_DEPTH: usize = 1 << 13;
/// A loop that forks this often, and meets no new object, is not walking the input.
const MAX_IDLE_FORKS: u32 = 1 << 10;
/// What a register holds until it is assigned.
const UNDEFINED: Int = Int::of(i128::MIN);

pub struct Body<'p> {
    function: Cow<'p, Function>,
    registers: usize,
    /// For each block, where the ways out of it meet again, if they are to be merged there.
    joins: Vec<Option<Join>>,
}

struct Frame<'p> {
    function: FunctionId,
    body: Arc<Body<'p>>,
    block: usize,
    step: usize,
    /// Where its registers and its local objects start.
    base: usize,
    locals: usize,
}

struct Call<'h, 'p, H> {
    host: &'h mut H,
    program: &'p Program,
    view: View,
    frames: Vec<Frame<'p>>,
    registers: Vec<Int>,
    /// That of the innermost frame.
    base: usize,
    locals: Vec<ObjectId>,
    fuel: u32,
    /// How many objects there were at the latest block that forked, and the forks since that grew.
    idle: (ObjectId, u32),
    /// An unknown number has been written as 0. That is no matter if it is printed, or is for an exception.
    has_false_text: bool,
}

/// Gives the first result. The arguments are sign-extended.
pub fn call<'p>(
    host: &mut impl Host<'p>,
    function: FunctionId,
    args: &[Int],
    view: View,
    fuel: u32,
) -> Outcome<Int> {
    let (program, (frames, registers, base, locals, idle, has_false_text)) =
        (host.state().machine.program, Default::default());
    let mut call =
        Call { host, program, view, frames, registers, base, locals, fuel, idle, has_false_text };
    call.push(function)?;
    call.registers
        .iter_mut()
        .zip(args)
        .take(call.frames[0].body.function.params as usize)
        .for_each(|(to, &arg)| *to = arg);
    loop {
        match call.run() {
            Ok(Some(result)) => {
                let state = call.host.state();
                state.has_false_text |= call.has_false_text;
                if call.has_false_text && !state.caller.is_some_and(|caller| caller.ignores_text) {
                    return Err(End::false_text());
                }
                return Ok(call.defined(result));
            }
            Ok(None) => {}
            Err(end) => call.recover(end)?,
        }
    }
}

impl<'p> Body<'p> {
    pub fn new(function: Cow<'p, Function>, joins: Vec<Option<Join>>) -> Body<'p> {
        let steps = function.blocks.iter().flat_map(|block| &block.steps);
        let assigned = steps.flat_map(|(instr, _)| step::targets(instr)).map(|&reg| reg + 1);
        let registers = assigned.chain([function.params]).max().unwrap_or(0) as usize;
        Body { function, registers, joins }
    }

    pub fn function(&self) -> &Function {
        &self.function
    }
}

impl<'p> State<'p> {
    fn body(&mut self, id: FunctionId) -> Arc<Body<'p>> {
        let program = self.machine.program;
        let load = || {
            let function = match program.runtime() {
                Some(runtime) => Cow::Owned(runtime.function(id)),
                None => Cow::Borrowed(&program.module().functions[id as usize]),
            };
            Arc::new(Body::new(function, Vec::new()))
        };
        self.bodies.entry(id).or_insert_with(load).clone()
    }
}

impl<'p> Frame<'p> {
    fn instr(&self) -> Option<&Instr> {
        self.body.function.blocks[self.block].steps.get(self.step).map(|(instr, _)| instr)
    }

    /// Unless it is in the model of a library.
    fn place(&self, program: &Program) -> Option<String> {
        let function = &self.body.function;
        let block = &function.blocks[self.block];
        let line: Line = block.steps.get(self.step).map_or(block.exit.1, |step| step.1);
        let scope = |line: Line| function.scopes.get(line.file as usize);
        let mut lines = std::iter::successors(Some(line), |&line| scope(line)?.caller);
        let (name, file, line) = match program.runtime() {
            Some(_) => lines.find_map(|line| {
                Some((&scope(line)?.function, scope(line)?.file.as_ref()?, line))
            })?,
            None if function.library => return None,
            None => (&function.name.text, program.module().files.get(line.file as usize)?, line),
        };
        Some(format!("`{name}` at {}:{}", file.file_name()?.display(), line.number))
    }
}

impl<'p, H: Host<'p>> Call<'_, 'p, H> {
    /// It may be [`UNDEFINED`], which can only be copied.
    #[inline]
    fn raw(&self, operand: Operand) -> Int {
        match operand {
            Operand::Reg(reg) => {
                self.registers.get(self.base + reg as usize).copied().unwrap_or(UNDEFINED)
            }
            Operand::Const(number) => number.into(),
            Operand::Undefined | Operand::Selected(_) => UNDEFINED,
            symbol => self.raw(self.program.resolve(symbol)),
        }
    }

    #[inline]
    fn defined(&mut self, value: Int) -> Int {
        if value.offset() == i128::MIN { self.host.state().fresh_junk(64) } else { value }
    }

    #[inline]
    fn get(&mut self, operand: Operand) -> Int {
        self.defined(self.raw(operand))
    }

    #[inline]
    fn address(&mut self, operand: Operand) -> Outcome<u64> {
        let term = self.get(operand);
        access::address(self.host, term)
    }

    #[inline]
    fn burn(&mut self) -> Outcome {
        self.fuel = self.fuel.checked_sub(1).ok_or(End::OutOfFuel)?;
        if self.fuel.is_multiple_of(1 << 12) { self.host.state().check_limits() } else { Ok(()) }
    }

    fn push(&mut self, function: FunctionId) -> Outcome {
        let body = self.host.body(function).unwrap_or_else(|| self.host.state().body(function));
        if body.function.blocks.is_empty() {
            let name = &body.function.name.text;
            return Err(End::not_modelled(format!(
                "a call of `{name}`, whose body is in none of the sources"
            )));
        } else if self.frames.len() == MAX_DEPTH {
            return Err(Fault::StackOverflow.into());
        }
        self.base = self.registers.len();
        self.registers.resize(self.base + body.registers, UNDEFINED);
        self.frames.push(Frame {
            function,
            body,
            block: 0,
            step: 0,
            base: self.base,
            locals: self.locals.len(),
        });
        self.burn()
    }

    fn pop(&mut self) {
        let Some(frame) = self.frames.pop() else { return };
        let memory = &mut self.host.state().memory;
        self.locals.drain(frame.locals..).for_each(|local| memory.release(local));
        self.registers.truncate(frame.base);
        self.base = self.frames.last().map_or(0, |caller| caller.base);
    }

    /// The call that the innermost frame is making is over. A result that is missing is `rest`.
    fn resume(&mut self, results: &[Int], rest: Int) {
        let Some(frame) = self.frames.last_mut() else { return };
        if let Some(Instr::Call { results: registers, catches, .. }) = frame.instr() {
            for (index, &reg) in registers.iter().enumerate() {
                let is_flag = catches.is_some() && index + 1 == registers.len();
                let value = match results.get(index) {
                    Some(&result) if !is_flag => result,
                    _ if is_flag && rest.offset() == i128::MIN => Int::ZERO,
                    _ => rest,
                };
                self.registers[frame.base + reg as usize] = value;
            }
        }
        frame.step += 1;
    }

    /// Until the innermost frame changes. Gives the result once there is none.
    fn run(&mut self) -> Outcome<Option<Int>> {
        let top = self.frames.len() - 1;
        let body = self.frames[top].body.clone();
        if H::IS_GUIDED && (self.frames[top].block, self.frames[top].step) == (0, 0) {
            self.arrive(None, 0, None)?;
        }
        loop {
            let at = self.frames[top].block;
            let (block, mut missed) = (&body.function.blocks[at], None);
            let steps = if H::IS_GUIDED { steer::question(block).0 } else { &block.steps };
            let turns = self.host.state().script.length();
            while let Some((instr, _)) = steps.get(self.frames[top].step) {
                if let Instr::Call { callee, args, .. } = instr {
                    return self.enter(*callee, args).map(|()| None);
                }
                self.step(instr)?;
                self.frames[top].step += 1;
            }
            let next = match &block.exit.0 {
                &Exit::Jump(next) => next,
                Exit::Branch { .. } if H::IS_GUIDED => {
                    let next;
                    (next, missed) = self.steer(&body, at)?;
                    next
                }
                &Exit::Branch { condition, then, otherwise } => {
                    if self.equals(condition, 0, true)? { otherwise } else { then }
                }
                Exit::Switch { on, cases, otherwise } => {
                    let mut taken = None;
                    let better = |best, &(_, next): &(i64, BlockId)| {
                        if self.host.prefers([next, best]) { next } else { best }
                    };
                    let best = cases.iter().rev().fold(*otherwise, better);
                    for &(value, next) in cases {
                        if taken.is_none() && self.equals(*on, value, next == best)? {
                            taken = Some(next);
                        }
                    }
                    taken.unwrap_or(*otherwise)
                }
                Exit::Return(results) => return Ok(self.leave(results)),
                &Exit::Throw(object) => return self.throw(object).map(|()| None),
                Exit::Raise(class) => return Err(Fault::raised(class).into()),
                Exit::Abort(how) => return Err(Fault::Abort(how.clone()).into()),
                Exit::NotModelled(what) => return Err(End::not_modelled(&**what)),
            };
            (self.frames[top].block, self.frames[top].step) = (next as usize, 0);
            match H::IS_GUIDED {
                true => self.arrive(Some(at as BlockId), next, missed)?,
                false => self.count_fork(turns)?,
            }
            self.burn()?;
        }
    }

    fn arrive(&mut self, from: Option<BlockId>, to: BlockId, missed: steer::Missed) -> Outcome {
        let depth = self.frames.len() - 1;
        let jump = Jump { depth, function: self.frames[depth].function, from, to, missed };
        self.host.arrive(jump, &self.registers[self.base..])
    }

    #[inline]
    fn equals(&mut self, operand: Operand, number: i64, wanted: bool) -> Outcome<bool> {
        let value = self.get(operand);
        match value.literal() {
            Some(known) => Ok(known == number.into()),
            None => numbers::test(self.host, Test::Eq, (value, number.into()), wanted),
        }
    }

    #[inline]
    fn count_fork(&mut self, turns_before: usize) -> Outcome {
        let state = self.host.state();
        if state.script.length() > turns_before {
            let objects = state.memory.ids().end;
            if state.caller.is_some_and(|caller| state.script.length() > caller.most_forks) {
                return Err(End::TooLong);
            }
            self.idle = (objects, if objects == self.idle.0 { self.idle.1 + 1 } else { 0 });
        }
        if self.idle.1 > MAX_IDLE_FORKS { Err(End::not_modelled(ENDLESS)) } else { Ok(()) }
    }

    fn enter(&mut self, callee: Operand, args: &[Operand]) -> Outcome {
        let function = match (callee, args) {
            (Operand::Selected(selector), &[receiver, ..]) => {
                let (address, state) = (self.address(receiver)?, self.host.state());
                let object = state.referent(address)?;
                self.program.select(selector, state.memory[object].tag)
            }
            _ => self.program.function_at(self.address(callee)?).ok_or(Fault::BadCall)?,
        };
        if self.program.is_intercepted(function) || self.host.answers(function) {
            let result = self.host.answer(function)?;
            self.resume(&[result], UNDEFINED);
            return self.burn();
        }
        let caller = self.base;
        self.push(function)?;
        let params = self.frames[self.frames.len() - 1].body.function.params as usize;
        let callee = std::mem::replace(&mut self.base, caller);
        for (index, &arg) in args.iter().enumerate().take(params) {
            // The caller may name a register that it never assigns.
            let is_own = !matches!(arg, Operand::Reg(reg) if caller + reg as usize >= callee);
            self.registers[callee + index] = if is_own { self.raw(arg) } else { UNDEFINED };
        }
        self.base = callee;
        Ok(())
    }

    fn leave(&mut self, results: &[Operand]) -> Option<Int> {
        let first = results.first().map_or(UNDEFINED, |&result| self.raw(result));
        let all =
            (results.len() > 1).then(|| Vec::from_iter(results.iter().map(|&it| self.raw(it))));
        self.pop();
        self.resume(all.as_deref().unwrap_or(&[first]), UNDEFINED);
        self.frames.is_empty().then_some(first)
    }

    /// How many frames stay if an exception is thrown now.
    fn catcher(&self) -> Option<usize> {
        let catches = |frame: &Frame| {
            matches!(frame.instr(), Some(Instr::Call { catches: Some(Catch::Exception), .. }))
        };
        self.frames.iter().rposition(catches).map(|position| position + 1)
    }

    fn throw(&mut self, object: Operand) -> Outcome {
        let address = self.address(object)?;
        self.host.state().referent(address)?;
        self.has_false_text = false;
        let Some(depth) = self.catcher() else {
            let mut lent = Lent { host: self.host, view: self.view, end: None };
            let thrown =
                self.program.runtime().ok_or(Fault::BadCall)?.exception(address, &mut lent);
            return Err(Fault::Thrown(thrown.into()).into());
        };
        while self.frames.len() > depth {
            self.pop();
        }
        self.resume(&[], address.into());
        Ok(())
    }

    /// Goes on, if the program itself deals with this.
    #[cold]
    fn recover(&mut self, end: End) -> Outcome {
        match end {
            End::Fault(ref fault) if self.catcher().is_some() => {
                let raiser = self.program.runtime().and_then(|runtime| runtime.raiser(fault));
                self.push(raiser.ok_or(end)?)
            }
            End::NotModelled(what) => {
                let place = self.frames.iter().rev().find_map(|frame| frame.place(self.program));
                Err(place.map_or(End::NotModelled(what.clone()), |at| {
                    End::not_modelled(format!("{what}, in {at}"))
                }))
            }
            _ => Err(end),
        }
    }
}
