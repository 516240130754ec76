//! The interpreter.

use crate::arith::offset;
use crate::code::{Call, Callee, Code, Op, Pc, Rare, Slot, Source};
use crate::ir::{Arith, Lifetime, Selector, Test};
use crate::machine::Machine;
use crate::memory::{Class, Memory};
use crate::permanent::Deed;
use crate::runtime::Dispatch;
use crate::stack::{Frame, WINDOW};
use crate::stop::{Access, Fault, Stop};
use crate::value::{Value, narrow};

/// The slots of the running call, and what lies beyond them.
struct Slots<'a>(&'a mut [Value; WINDOW]);

impl<'a> Slots<'a> {
    #[inline(always)]
    fn at(registers: &'a mut [Value], base: u32) -> Self {
        Slots(registers[base as usize..].first_chunk_mut().expect("a call has a whole window"))
    }

    #[inline(always)]
    fn get(&self, slot: Slot) -> Value {
        self.0[usize::from(slot)]
    }

    #[inline(always)]
    fn set(&mut self, slot: Slot, value: Value) {
        self.0[usize::from(slot)] = value;
    }

    #[inline(always)]
    fn value(&self, source: Source) -> Value {
        match source {
            Source::Slot(slot) => self.get(slot),
            Source::Value(value) => value,
        }
    }

    #[inline(always)]
    fn test(&self, test: Test, left: Slot, right: Slot) -> Result<bool, Fault> {
        Ok(needed(test.apply(self.get(left), self.get(right)))? != 0)
    }

    #[inline(always)]
    fn member(&self, base: Slot, offset: i32) -> Result<u64, Fault> {
        Ok(needed(self.get(base))?.wrapping_add_signed(offset.into()))
    }

    #[inline(always)]
    fn element(&self, base: Slot, index: Slot, scale: i32, extra: i32) -> Result<u64, Fault> {
        let element = offset(self.get(base), self.get(index), scale.into());
        Ok(needed(element)?.wrapping_add_signed(extra.into()))
    }
}

#[inline(always)]
fn needed(value: Value) -> Result<u64, Fault> {
    value.known().ok_or(Fault::Uninitialised)
}

/// Why a call's own ops stop.
enum Pause<'p> {
    Call(&'p Call),
    Return(&'p [Source]),
    Rare(&'p Rare),
}

impl<'p> Machine<'p> {
    /// Runs the call that was readied, or goes on from where it stopped.
    pub fn run(&mut self) -> Stop {
        if self.memory.is_over_cap() {
            return Stop::NotModelled("more writes than can be wound back".into());
        }
        while self.stack.depth > 0 {
            let Frame { code, mut pc, base, .. } = *self.stack.top();
            let slots = Slots::at(&mut self.stack.registers, base);
            let mut fuel = self.fuel;
            let dispatch = self.program.dispatch.as_ref();
            let pause = execute(code, &mut pc, slots, &mut self.memory, dispatch, &mut fuel);
            (self.stack.top().pc, self.fuel) = (pc, fuel);
            let outcome = match pause {
                Ok(Pause::Call(call)) => self.enter(call),
                Ok(Pause::Return(results)) => {
                    self.leave(results);
                    Ok(())
                }
                Ok(Pause::Rare(rare)) => self.rare(rare),
                Err(stop @ Stop::Unchosen(_)) => return stop,
                Err(stop) => Err(stop),
            };
            match outcome {
                Ok(()) => {}
                Err(Stop::Fault(Fault::Thrown(thrown))) if thrown.object.is_some() => {
                    return Fault::Thrown(thrown).into();
                }
                Err(stop) => {
                    if let Err(stop) = self.recover(stop) {
                        return stop;
                    }
                }
            }
        }
        Stop::Returned
    }

    #[inline(always)]
    fn enter(&mut self, call: &Call) -> Result<(), Stop> {
        let caller = *self.stack.top();
        let function = match call.callee {
            Callee::Known(function) => function,
            Callee::At(source) => {
                let slots = Slots::at(&mut self.stack.registers, caller.base);
                self.program.function_at(needed(slots.value(source))?).ok_or(Fault::BadCall)?
            }
            Callee::Selected(selector) => {
                let slots = Slots::at(&mut self.stack.registers, caller.base);
                let tag = self.memory.tag(needed(slots.value(call.args[0]))?)?;
                self.program.dispatch.as_ref().ok_or(Fault::BadCall)?.select(selector, tag)
            }
        };
        let code = self.program.code(function).ok_or_else(|| self.without_body(function))?;
        self.fuel = self.fuel.checked_sub(1).ok_or(Stop::OutOfFuel)?;
        self.stack.push(code, caller.base as usize + caller.code.slots)?;
        let mut slots = Slots::at(&mut self.stack.registers, caller.base);
        for index in 0..code.params {
            let arg = call.args.get(index).map_or(Value::UNDEFINED, |&arg| slots.value(arg));
            slots.set((caller.code.slots + index) as Slot, arg);
        }
        Ok(())
    }

    #[inline(always)]
    fn leave(&mut self, results: &[Source]) {
        let callee = *self.stack.top();
        self.memory.end_chain(callee.local);
        self.stack.pop();
        let result = |registers: &[Value], index: usize| match results.get(index) {
            Some(&Source::Slot(slot)) => registers[callee.base as usize + usize::from(slot)],
            Some(&Source::Value(value)) => value,
            None => Value::UNDEFINED,
        };
        if self.stack.depth == 0 {
            self.results.clear();
            self.results.push(result(&self.stack.registers, 0));
            return;
        }
        let caller = *self.stack.top();
        self.stack.top().pc += 1;
        if let Op::Call(call) = &caller.code.ops[caller.pc as usize] {
            for (index, &slot) in call.results.iter().enumerate() {
                let value = result(&self.stack.registers, index);
                self.stack.registers[caller.base as usize + usize::from(slot)] = value;
            }
            if let (Some(_), Some(&caught)) = (call.catches, call.results.last()) {
                self.stack.registers[caller.base as usize + usize::from(caught)] = Value::of(0);
            }
        }
    }

    fn rare(&mut self, rare: &Rare) -> Result<(), Stop> {
        let Frame { base, mut local, .. } = *self.stack.top();
        let (mut slots, memory) = (Slots::at(&mut self.stack.registers, base), &mut self.memory);
        let number = |source| needed(slots.value(source));
        match *rare {
            Rare::Allocate { to, size, lifetime } => {
                let is_local = lifetime == Lifetime::Call;
                let class = if is_local { Class::Local } else { Class::Allocated };
                let address = memory.allocate(number(size)?, class, Value::UNDEFINED)?;
                if is_local {
                    local = memory.chain_newest(local);
                }
                slots.set(to, Value::of(address));
            }
            Rare::Free { address } => match number(address)? {
                0 => {}
                address => memory.free(address)?,
            },
            Rare::SizeOf { to, address } => {
                let size = match number(address)? {
                    0 => 0,
                    address => memory.block(address)?.size,
                };
                slots.set(to, Value::of(size));
            }
            Rare::Copy { destination, source, size } => {
                memory.copy(number(destination)?, number(source)?, number(size)?)?;
            }
            Rare::Fill { destination, byte, size } => {
                memory.fill(number(destination)?, slots.value(byte), number(size)?)?;
            }
            Rare::Native { to, native, ref args } => {
                let args = Vec::from_iter(args.iter().map(|&arg| slots.value(arg)));
                let runtime = self.program.runtime().ok_or(Fault::BadCall)?;
                slots.set(to, runtime.native(native, &args, memory)?);
            }
            Rare::Once { function, flag } => {
                let deed = Deed::Once(function, number(flag)?);
                self.permanently(deed)?;
            }
            Rare::Throw(object) => {
                let object = number(object)?;
                return self.throw(object);
            }
            Rare::Raise(class) => return Err(Fault::raised(class).into()),
            Rare::Abort(ref how) => return Err(Fault::Abort(how.clone()).into()),
            Rare::NotModelled(ref what) => return Err(Stop::NotModelled(what.clone())),
        }
        let frame = self.stack.top();
        (frame.pc, frame.local) = (frame.pc + 1, local);
        Ok(())
    }
}

#[inline(always)]
fn load(memory: &Memory, address: u64, bytes: u8, code: &Code, pc: Pc) -> Result<Value, Stop> {
    if let Some(bits) = memory.load_quickly(address, bytes) {
        return Ok(Value::of(bits));
    }
    let site = &code.sites[pc as usize];
    let (bytes, demand, usage) = (bytes.into(), site.demand, site.usage);
    memory.read(Access { address, bytes, write: false, demand, usage })
}

#[inline(always)]
fn lookup(
    memory: &Memory,
    dispatch: Option<&Dispatch>,
    object: Value,
    selector: Selector,
) -> Result<Value, Fault> {
    match (needed(object)?, dispatch) {
        (0, _) | (_, None) => Ok(Value::of(0)),
        (address, Some(dispatch)) => {
            Ok(Value::of(dispatch.select(selector, memory.tag(address)?).into()))
        }
    }
}

/// Runs ops until one needs more than the slots and the memory. `pc` is left at that op.
#[inline(always)]
fn execute<'p>(
    code: &'p Code,
    pc: &mut Pc,
    mut slots: Slots,
    memory: &mut Memory,
    dispatch: Option<&Dispatch>,
    fuel: &mut u64,
) -> Result<Pause<'p>, Stop> {
    let ops = &code.ops[..];
    loop {
        let jump = |taken: bool, target: Pc| taken.then_some(target);
        let target = match ops[*pc as usize] {
            Op::Jump { target } => Some(target),
            Op::JumpEq { left, right, target } => jump(slots.test(Test::Eq, left, right)?, target),
            Op::JumpNe { left, right, target } => jump(slots.test(Test::Ne, left, right)?, target),
            Op::JumpLt { left, right, target } => jump(slots.test(Test::Lt, left, right)?, target),
            Op::JumpLe { left, right, target } => jump(slots.test(Test::Le, left, right)?, target),
            Op::JumpUnsignedLt { left, right, target } => {
                jump(slots.test(Test::UnsignedLt, left, right)?, target)
            }
            Op::JumpUnsignedLe { left, right, target } => {
                jump(slots.test(Test::UnsignedLe, left, right)?, target)
            }
            Op::JumpWithin { on, target, low, span } => {
                jump(needed(slots.get(on))?.wrapping_sub(low) <= span, target)
            }
            Op::Switch { on, ref cases } => {
                let case = cases.binary_search_by_key(&needed(slots.get(on))?, |&(value, _)| value);
                case.ok().map(|case| cases[case].1)
            }
            Op::Store { bytes, from, base, offset } => {
                memory.store(slots.member(base, offset)?, bytes, slots.get(from))?;
                None
            }
            Op::StoreElement { bytes, from, base, index, scale, offset } => {
                let address = slots.element(base, index, scale, offset)?;
                memory.store(address, bytes, slots.get(from))?;
                None
            }
            Op::Call(ref call) => return Ok(Pause::Call(call)),
            Op::Return(ref results) => return Ok(Pause::Return(results)),
            Op::Rare(ref rare) => return Ok(Pause::Rare(rare)),
            Op::Move { to, from } => assign(slots.get(from), to, &mut slots),
            Op::Set { to, bits } => assign(Value::of(bits), to, &mut slots),
            Op::Unset { to } => assign(Value::UNDEFINED, to, &mut slots),
            Op::Arith { op, width, to, left, right } => {
                assign(op.apply(width, slots.get(left), slots.get(right))?, to, &mut slots)
            }
            Op::ArithConst { op, width, to, left, right } => {
                assign(op.apply(width, slots.get(left), Value::of(right))?, to, &mut slots)
            }
            Op::Increase { exact, width, to, from, by } => {
                let (from, by) = (slots.get(from), Value::of(by as u64));
                let sum = match exact {
                    true => Arith::ExactAdd.apply(width, from, by)?,
                    false => Arith::Add.apply(width, from, by)?,
                };
                assign(sum, to, &mut slots)
            }
            Op::Compare { test, to, left, right } => {
                assign(test.apply(slots.get(left), slots.get(right)), to, &mut slots)
            }
            Op::Narrow { width, to, from } => {
                assign(slots.get(from).map(|bits| narrow(bits, width)), to, &mut slots)
            }
            Op::Float { op, width, to, left, right } => {
                assign(op.apply(width, slots.get(left), slots.get(right)), to, &mut slots)
            }
            Op::Offset { to, base, index, scale } => {
                assign(offset(slots.get(base), slots.get(index), scale), to, &mut slots)
            }
            Op::New { to, size, tag } => {
                assign(Value::of(memory.make(needed(slots.get(size))?, tag)?), to, &mut slots)
            }
            Op::Describe { aspect, to, base } => {
                let answer = memory.describe(needed(slots.get(base))?, aspect)?;
                assign(Value::of(answer.into()), to, &mut slots)
            }
            Op::Lookup { to, base, selector } => {
                let selector = needed(slots.get(selector))? as Selector;
                assign(lookup(memory, dispatch, slots.get(base), selector)?, to, &mut slots)
            }
            Op::LookupConst { to, base, selector } => {
                assign(lookup(memory, dispatch, slots.get(base), selector)?, to, &mut slots)
            }
            Op::Load { bytes, to, base, offset } => {
                assign(load(memory, slots.member(base, offset)?, bytes, code, *pc)?, to, &mut slots)
            }
            Op::LoadElement { bytes, to, base, index, scale, offset } => {
                let address = slots.element(base, index, scale, offset)?;
                assign(load(memory, address, bytes, code, *pc)?, to, &mut slots)
            }
        };
        match target {
            Some(_) if *fuel == 0 => return Err(Stop::OutOfFuel),
            Some(target) => (*pc, *fuel) = (target, *fuel - 1),
            None => *pc += 1,
        }
    }
}

/// The end of an op that has a result, and so does not jump.
#[inline(always)]
fn assign(value: Value, to: Slot, slots: &mut Slots) -> Option<Pc> {
    slots.set(to, value);
    None
}
