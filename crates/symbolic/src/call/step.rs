//! The instructions that neither jump nor call.

use heapwright_logic::Int;
use heapwright_machine::ir::{Aspect, ELEMENT_SHIFT, Instr, Lifetime, Operand, Reg};
use heapwright_machine::{Fault, Value};

use super::Call;
use crate::access;
use crate::end::{End, Outcome};
use crate::host::Host;
use crate::indexing;
use crate::memory::{ObjectId, Origin};
use crate::natives::{Lent, known};
use crate::numbers;

/// No [caller](crate::Caller) wants an object of more bytes.
const LARGEST_TRIED: i128 = 1 << 22;

pub fn targets(instr: &Instr) -> &[Reg] {
    use Instr::*;
    match instr {
        Move { to, .. }
        | Arith { to, .. }
        | Compare { to, .. }
        | Narrow { to, .. }
        | Float { to, .. }
        | Offset { to, .. }
        | Load { to, .. }
        | Allocate { to, .. }
        | SizeOf { to, .. }
        | New { to, .. }
        | Describe { to, .. }
        | Lookup { to, .. }
        | Native { to, .. } => std::slice::from_ref(to),
        Call { results, .. } => results,
        Store { .. } | Free { .. } | Copy { .. } | Fill { .. } | Once { .. } | Pass(_) => &[],
    }
}

impl<'p, H: Host<'p>> Call<'_, 'p, H> {
    #[inline]
    pub(super) fn number(&mut self, operand: Operand) -> Outcome<Int> {
        let value = self.get(operand);
        numbers::number(self.host, value)
    }

    fn known(&mut self, operand: Operand, what: &str) -> Outcome<i128> {
        let value = self.get(operand);
        known(self.host, value, what)
    }

    fn spot(&mut self, address: Operand) -> Outcome<Option<indexing::Spot>> {
        let term = self.get(address);
        indexing::spot(self.host, term)
    }

    /// That of a new object.
    fn size(&mut self, operand: Operand, what: &str) -> Outcome<Int> {
        let (size, state) = (self.number(operand)?, self.host.state());
        if let Some(room) = state.caller.map(|caller| caller.block_room) {
            let least = state.logic.range(size).0.max(0);
            let is_small = state.logic.within(size, least, least + i128::from(room));
            if least > LARGEST_TRIED || !state.decide(is_small)? {
                return Err(End::TooLarge);
            }
        }
        if state.pilot.is_some() { Ok(size) } else { state.number(size, what).map(Int::of) }
    }

    #[inline]
    pub(super) fn step(&mut self, instr: &Instr) -> Outcome {
        let (to, value) = match *instr {
            Instr::Move { to, from } => (to, self.raw(from)),
            Instr::Arith { op, width, to, left, right } => {
                let (a, b) = (self.number(left)?, self.number(right)?);
                (to, self.host.state().arith(op, width, a, b)?)
            }
            Instr::Compare { test, to, left, right } => {
                let (a, b) = (self.get(left), self.get(right));
                (to, numbers::test(self.host, test, (a, b), true)?.into())
            }
            Instr::Narrow { width, to, from } => {
                let value = self.number(from)?;
                (to, self.host.state().narrow(value, width))
            }
            Instr::Offset { to, base, index, scale } => {
                let (base, index) = (self.get(base), self.get(index));
                (to, numbers::offset(self.host, base, index, scale)?)
            }
            Instr::Load { to, address, bytes, usage } if H::IS_GUIDED => {
                self.host.state().reading = (usage, bytes);
                let value = match self.spot(address)? {
                    Some(spot) => indexing::load(self.host, spot, bytes, self.view)?,
                    None => {
                        let address = self.address(address)?;
                        access::load(self.host, address, bytes, self.view)?
                    }
                };
                self.host.state().reading = Default::default();
                (to, value)
            }
            Instr::Store { address, bytes, from }
                if H::IS_GUIDED
                    && let Some(spot) = self.spot(address)? =>
            {
                let value = self.get(from);
                return indexing::store(self.host, spot, bytes, value);
            }
            Instr::Load { to, address, bytes, .. } => {
                let address = self.address(address)?;
                (to, access::load(self.host, address, bytes, self.view)?)
            }
            Instr::Store { address, bytes, from } => {
                let (address, value) = (self.address(address)?, self.get(from));
                return access::store(self.host, address, bytes, value);
            }
            Instr::Pass(branch) => {
                self.host.state().passed.push(branch);
                return self.host.pass(branch);
            }
            _ => {
                let value = self.rare(instr)?;
                let &[to] = targets(instr) else { return Ok(()) };
                (to, value)
            }
        };
        self.registers[self.base + to as usize] = value;
        Ok(())
    }

    fn rare(&mut self, instr: &Instr) -> Outcome<Int> {
        Ok(match *instr {
            Instr::Float { op, width, left, right, .. } => {
                let (a, b) =
                    (self.number(left)?, self.number(if op.is_unary() { left } else { right })?);
                let [a, b] = [a, b].map(|side| side.literal().map(|bits| Value::of(bits as u64)));
                let (a, b) =
                    a.zip(b).ok_or_else(|| End::not_modelled("arithmetic on an unknown float"))?;
                Int::from(op.apply(width, a, b).bits as i64)
            }
            Instr::Allocate { size, lifetime, .. } => {
                let origin =
                    if lifetime == Lifetime::Call { Origin::Local } else { Origin::Allocated };
                let (size, state) = (self.size(size, "the size of a block")?, self.host.state());
                let object = state.allocate(size, origin, 0)?;
                self.locals.extend((origin == Origin::Local).then_some(object));
                state.memory[object].address.into()
            }
            Instr::New { size, tag, .. } => {
                let (size, state) = (self.size(size, "the size of an array")?, self.host.state());
                let object = state.allocate(size, Origin::Allocated, tag)?;
                state.memory[object].is_zeroed = true;
                state.memory[object].address.into()
            }
            Instr::Free { address } => {
                if let Some(object) = self.block(address)? {
                    let bytes = self.host.state().memory[object].bytes.clone();
                    if !self.host.state().memory[object].is_made_by_the_code() {
                        self.host.access(object, bytes.start * 8..bytes.end * 8, true)?;
                    }
                    self.host.state().memory.release(object);
                }
                Int::ZERO
            }
            Instr::SizeOf { address, .. } => {
                let object = self.block(address)?.map(|object| &self.host.state().memory[object]);
                object.map_or(Int::ZERO, |it| {
                    it.size.unwrap_or((it.bytes.end - it.bytes.start).into())
                })
            }
            Instr::Copy { destination, source, size }
                if self.is_open(size) && {
                    let [to, from, size] = [destination, source, size].map(|it| self.get(it));
                    self.host.state().move_whole(to, from, size)
                } =>
            {
                Int::ZERO
            }
            Instr::Fill { destination, byte, size }
                if self.is_open(size) && {
                    let [to, byte, size] = [destination, byte, size].map(|it| self.get(it));
                    byte.literal() == Some(0) && self.host.state().clear_whole(to, size)
                } =>
            {
                Int::ZERO
            }
            Instr::Copy { destination, source, size } => {
                let size = self.known(size, "the size of a copy")? as u64;
                if size > 0 {
                    let (to, from) = (self.address(destination)?, self.address(source)?);
                    access::copy(self.host, to, from, size, self.view)?;
                }
                Int::ZERO
            }
            Instr::Fill { destination, byte, size } => {
                let (size, byte) =
                    (self.known(size, "the size of a fill")? as u64, self.number(byte)?);
                let to = self.address(destination)?;
                access::fill(self.host, to, byte, size).map(|()| Int::ZERO)?
            }
            Instr::Describe { address, aspect, .. } => {
                let (address, state) = (self.address(address)?, self.host.state());
                let id = state.referent(address)?;
                let object = &state.memory[id];
                let (tag, size) = (object.tag, object.size.unwrap_or(object.bytes.end.into()));
                match aspect {
                    Aspect::Tag => tag.into(),
                    Aspect::Size => size,
                    Aspect::Length => state.logic.floor(size, 1 << (tag >> ELEMENT_SHIFT)),
                    Aspect::Identity => {
                        state.hashed.push(id);
                        (((address >> 24) as u32 % (1 << 24)) | (1 << 24)).into()
                    }
                }
            }
            Instr::Lookup { address, selector, .. } => {
                let (selector, address) =
                    (self.known(selector, "a class")? as u32, self.address(address)?);
                let state = self.host.state();
                let tag = state.locate(address).map(|(object, _)| state.memory[object].tag);
                tag.map_or(0, |tag| self.program.select(selector, tag)).into()
            }
            Instr::Native { native, ref args, .. } => self.native(native, args)?,
            Instr::Once { function, flag } => {
                let flag = self.address(flag)?;
                self.host.state().machine.once(function, flag).map(|()| Int::ZERO)?
            }
            _ => Int::ZERO,
        })
    }

    /// Whether a size is unknown, and may stay so.
    fn is_open(&mut self, size: Operand) -> bool {
        let (size, state) = (self.get(size), self.host.state());
        state.pilot.is_some() && state.logic.constant(size).is_none()
    }

    /// The live block that starts at an address, or none for null.
    fn block(&mut self, address: Operand) -> Outcome<Option<ObjectId>> {
        if self.equals(address, 0, true)? {
            return Ok(None);
        }
        let (address, state) = (self.address(address)?, self.host.state());
        let (id, offset) = state.locate(address).ok_or(Fault::BadFree)?;
        let object = &mut state.memory[id];
        if object.is_elastic {
            object.bytes.start = object.bytes.start.min(offset);
        }
        if offset != object.bytes.start
            || !matches!(object.origin, Origin::Allocated | Origin::Input)
        {
            return Err(Fault::BadFree.into());
        }
        if object.is_live { Ok(Some(id)) } else { Err(Fault::DoubleFree.into()) }
    }

    fn native(&mut self, native: u32, args: &[Operand]) -> Outcome<Int> {
        let runtime = self.program.runtime().ok_or(Fault::BadCall)?;
        if let (&[number], true) = (args, runtime.is_spelling(native)) {
            let known = self.number(number)?.literal();
            self.has_false_text |= known.is_none();
            return Ok(known.unwrap_or(0).into());
        } else if runtime.is_spelling(native) {
            self.has_false_text = false;
            return Ok(Int::ZERO);
        }
        let known =
            |&arg| self.known(arg, "an argument of a native method").map(|it| Value::of(it as u64));
        let args = args.iter().map(known).collect::<Outcome<Vec<_>>>()?;
        let mut lent = Lent { host: self.host, view: self.view, end: None };
        let result = runtime.native(native, &args, &mut lent);
        lent.end.map_or_else(|| Ok(Int::from(result?.bits as i64)), Err)
    }
}
