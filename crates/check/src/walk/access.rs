//! The rules that touch memory: finding a place, owning it, and reading it.

use std::ops::Range;

use heapwright_dump::memory::{Absence, Block, BlockKind, extract};
use heapwright_eval::wording;
use heapwright_heap::{Repr, Scalar, TypeId, Types};
use heapwright_shape::ir::{self, Arith, Expr, Place, Ty};

use super::operators::{apply, undefined};
use super::outcome::{Blank, Cause, Claim, Trouble};
use super::{Step, Stop, Walker, known, not_modelled, stop};
use crate::code::{Operand, Register};
use crate::value::{Origin, Value};

/// A place once its base and indexes are evaluated. It may lie anywhere, or nowhere.
struct Site {
    base: u64,
    /// Measured from `base`.
    bits: Range<i128>,
    is_indexed: bool,
}

impl Site {
    /// Its first byte, unless that is beyond all addresses.
    #[inline]
    fn address(&self) -> Option<u64> {
        u64::try_from(i128::from(self.base).checked_add(self.bits.start >> 3)?).ok()
    }

    #[inline]
    fn shift(&self) -> u64 {
        self.bits.start as u64 % 8
    }

    /// How many bytes it touches.
    #[inline]
    fn length(&self) -> i128 {
        (self.bits.end.saturating_add(7) >> 3) - (self.bits.start >> 3)
    }
}

pub fn pointee(pointer: &Expr) -> TypeId {
    if let Ty::Ptr(target) = pointer.ty { target } else { Types::VOID }
}

fn advance(bit: i128, count: i128, stride: u64) -> Step<i128> {
    apply(Arith::Add, bit, apply(Arith::Mul, count, i128::from(stride) * 8)?)
}

impl<'a> Walker<'a> {
    #[inline(always)]
    fn site(&self, place: &Place, ins: &[Operand]) -> Step<Site> {
        let base = known(self.get(&ins[0]).number())? as u64;
        let bit = if ins.len() > 1 { self.indexed(place, &ins[1..])? } else { place.bit.into() };
        Ok(Site {
            base,
            bits: bit..bit.saturating_add(place.width.into()),
            is_indexed: ins.len() > 1,
        })
    }

    fn indexed(&self, place: &Place, indexes: &[Operand]) -> Step<i128> {
        let (mut bit, mut indexes) = (i128::from(place.bit), indexes.iter());
        for step in &place.path {
            let ir::Step::Element { stride, length, .. } = *step else { continue };
            let index = known(indexes.next().and_then(|index| self.get(index).number()))?;
            if let Some(length) = length.filter(|&length| !(0..length.into()).contains(&index)) {
                return undefined(wording::bad_index(index, length));
            }
            bit = advance(bit, index, stride)?;
        }
        Ok(bit)
    }

    /// The position of a byte and the bytes from it on, if the file holds it.
    #[inline(always)]
    fn held(&mut self, address: u64) -> Result<(u64, &'a [u8]), Absence> {
        if self.area.from(address).is_empty() {
            self.area = self.question.memory.area(address)?;
        }
        Ok((self.area.position + (address - self.area.start), self.area.from(address)))
    }

    /// The bytes from an address on, if `width` bits after the first `shift` are owned.
    #[inline(always)]
    fn if_owned(&mut self, address: u64, shift: u64, width: u64) -> Option<&'a [u8]> {
        let (position, bytes) = self.held(address).ok()?;
        let (first, is_held) = (position * 8 + shift, shift + width <= bytes.len() as u64 * 8);
        (is_held && self.footprint.covers(first..first + width)).then_some(bytes)
    }

    /// The live block that holds all of a site. No index can reach from one block into another.
    #[inline(always)]
    fn resolve(&mut self, site: &Site, blame: fn(Trouble) -> Cause) -> Step<(u64, Block<'a>)> {
        let (memory, fault) = (self.question.memory, |trouble| Stop::Fault(blame(trouble)));
        let absent = |absence, address| match absence {
            Absence::Unmapped => fault(Trouble::Wild),
            Absence::Missing => Stop::Gap(Blank::Missing(address)),
        };
        if site.base == 0 {
            return stop(fault(Trouble::Null));
        }
        let anchor = site.address().filter(|_| !site.is_indexed).unwrap_or(site.base);
        let Some(block) = memory.block(anchor) else {
            return stop(absent(memory.area(anchor).err().unwrap_or(Absence::Unmapped), anchor));
        };
        let from = (i128::from(site.base) - i128::from(block.range.start))
            .saturating_add(site.bits.start >> 3);
        let to = from.saturating_add(site.length());
        if block.kind == BlockKind::Freed {
            return stop(fault(Trouble::Freed));
        } else if from < 0 || to > (block.range.end - block.range.start).into() {
            return stop(fault(Trouble::Outside(block.range, from..to)));
        }
        let (address, length) = (block.range.start + from as u64, site.length() as u64);
        if length > 0 && !self.held(address).is_ok_and(|(_, bytes)| bytes.len() as u64 >= length) {
            return stop(absent(
                memory.bytes(address, length).err().unwrap_or(Absence::Missing),
                address,
            ));
        }
        Ok((address, block))
    }

    #[inline]
    pub(super) fn own(&mut self, place: &Place, ins: &[Operand]) -> Step<()> {
        if let Some(java) = self.java {
            return self.own_object(java.objects, place, ins);
        }
        let (site, ty) = (self.site(place, ins)?, pointee(&place.base));
        let (address, block) = self.resolve(&site, Cause::CannotOwn)?;
        let align = self.question.spec.schema.types[ty].align.max(1);
        if place.path.is_empty() && site.base & (align - 1) != 0 {
            return stop(Stop::Fault(Cause::CannotOwn(Trouble::Misaligned(align))));
        }
        self.claim(&site, address, &block, ty, ins)
    }

    pub(super) fn own_range(
        &mut self,
        first: &Place,
        length: Option<u64>,
        ins: &[Operand],
    ) -> Step<()> {
        if let Some(java) = self.java {
            return self.own_elements(java.objects, first, ins);
        }
        let (place, bounds) = ins.split_at(ins.len() - 2);
        let (from, to) =
            (known(self.get(&bounds[0]).number())?, known(self.get(&bounds[1]).number())?);
        let mut site = self.site(first, place)?;
        if let Some(length) = length.filter(|&length| from < 0 || to > length.into()) {
            return undefined(wording::bad_range(from, to, length));
        }
        let (start, stride) = (site.bits.start, self.question.spec.schema.types[first.ty].size);
        site.bits = advance(start, from, stride)?..advance(start, to, stride)?;
        site.is_indexed = true;
        let (address, block) = self.resolve(&site, Cause::CannotOwn)?;
        self.claim(&site, address, &block, pointee(&first.base), ins)
    }

    /// The site is resolved, and so lies in the current area.
    #[inline]
    fn claim(
        &mut self,
        site: &Site,
        address: u64,
        block: &Block,
        ty: TypeId,
        ins: &[Operand],
    ) -> Step<()> {
        if site.bits.is_empty() {
            return Ok(());
        }
        let position = self.area.position + (address - self.area.start);
        let first = position * 8 + site.shift();
        if let Err(taken) =
            self.footprint.claim(first..first + (site.bits.end - site.bits.start) as u64)
        {
            return stop(Stop::Fault(Cause::CannotOwn(Trouble::Owned(
                address + (taken - position),
            ))));
        }
        let bytes = address..address + site.length() as u64;
        self.owned_bytes += bytes.end - bytes.start;
        self.repeats.owned_at(self.depth);
        self.count(site, block, ty);
        if let Some(trace) = &mut self.trace {
            trace.claimed(&bytes, self.next - 1, ins, &self.registers);
        }
        if let Some(claims) = &mut self.claims {
            claims.push(Claim { base: site.base, ty, bytes });
        }
        Ok(())
    }

    /// Counts an object once, although it may be owned a member at a time.
    #[inline]
    fn count(&mut self, site: &Site, block: &Block, ty: TypeId) {
        let is_inline_string = || {
            let is_interior = block.kind == BlockKind::Allocated && site.base != block.range.start;
            is_interior && self.question.spec.schema.types[ty].size <= 1
        };
        let is_new = match block.ty {
            Some(_) => self.counted.insert(block.range.start),
            None if is_inline_string() && self.if_owned(block.range.start, 0, 1).is_some() => false,
            None if site.bits.start == 0 => !self.counted.contains(&site.base),
            None => self.if_owned(site.base, 0, 1).is_none() && self.counted.insert(site.base),
        };
        self.outcome.objects += u64::from(is_new);
        self.outcome.unvouched += u64::from(is_new && block.kind == BlockKind::Unknown);
    }

    #[inline(always)]
    pub(super) fn read(
        &mut self,
        place: &Place,
        ins: &[Operand],
        kept: bool,
        out: Register,
    ) -> Step<()> {
        if !self.get(&ins[0]).is_known() {
            self.forget(&[out]);
            return Ok(());
        } else if let Some(java) = &self.java {
            return self.read_slot(java.objects, (place, kept), ins, out);
        }
        let (site, scalar) = (self.site(place, ins)?, known(place.scalar.as_ref())?);
        let address = site.address().filter(|_| site.base != 0).unwrap_or(0);
        let Some(bytes) = self.if_owned(address, site.shift(), place.width) else {
            return self.cannot_read(&site);
        };
        let bits = self.patched(
            address,
            site.shift(),
            extract(bytes, site.shift() as u32, scalar.width),
            scalar.width,
        );
        self.last_read = address;
        let origin = self.hop(site.base, ins, kept);
        let (slot, spare) = (&mut self.registers[out], 64 - scalar.width);
        match scalar.repr {
            Repr::Pointer { low } => slot.put(Value::pointer(bits << low, origin)),
            Repr::Signed => slot.put(Value::Small((bits << spare) as i64 >> spare, origin)),
            _ => slot.put(Value::int(
                scalar.decode(bits).map_or_else(|| fraction(scalar, bits), Ok)?,
                origin,
            )),
        }
        Ok(())
    }

    #[cold]
    fn cannot_read(&mut self, site: &Site) -> Step<()> {
        self.resolve(site, Cause::CannotRead)?;
        stop(if self.is_partial {
            Stop::Unknown
        } else {
            Stop::Fault(Cause::CannotRead(Trouble::Unowned))
        })
    }

    /// Bits that were read, with the patches applied.
    #[inline(always)]
    fn patched(&self, address: u64, shift: u64, mut bits: u64, width: u32) -> u64 {
        for patch in self.patches {
            let from = i128::from(patch.base) * 8 + i128::from(patch.scalar.bit);
            if let offset @ -63..64 = from - (i128::from(address) * 8 + i128::from(shift)) {
                let moved = |word: u64| if offset < 0 { word >> -offset } else { word << offset };
                bits = bits & !moved(patch.scalar.ones()) | moved(patch.scalar.encode(patch.value));
                bits &= u64::MAX >> (64 - width);
            }
        }
        bits
    }

    /// Enters the current instruction in the trail, if there is one.
    #[inline(always)]
    pub(super) fn hop(&mut self, base: u64, ins: &[Operand], kept: bool) -> Origin {
        match &mut self.trace {
            Some(trace) => trace.hop(self.next - 1, base, ins, &self.registers, kept),
            None => 0,
        }
    }

    pub(super) fn address(&mut self, place: &Place, ins: &[Operand]) -> Step<Value> {
        let site = self.site(place, ins)?;
        let address = site.base.wrapping_add((site.bits.start >> 3) as u64);
        Ok(Value::pointer(address, self.hop(site.base, ins, true)))
    }

    pub(super) fn owned(&mut self, place: &Place, ins: &[Operand]) -> Step<Value> {
        let site = self.site(place, ins)?;
        let address = site.address().filter(|_| site.base != 0);
        let is_owned = match self.java {
            Some(java) => self.owns_slot(java.objects, place, ins)?,
            None => address.and_then(|address| self.if_owned(address, site.shift(), 1)).is_some(),
        };
        Ok(if is_owned || !self.is_partial { Value::truth(is_owned) } else { Value::Unknown })
    }

    /// Owns whichever of these bytes are held and not owned yet, for the `ty` at `base`.
    pub(super) fn own_unowned(&mut self, bytes: Range<u64>, base: u64, ty: TypeId) {
        let Ok((position, held)) = self.held(bytes.start) else { return };
        let (first, end) =
            (position * 8, (position + (bytes.end - bytes.start).min(held.len() as u64)) * 8);
        if first == end || self.footprint.covers(first..end) {
            return;
        }
        let is_new = self.footprint.claim(first..end).is_ok();
        if !is_new {
            (first..end).for_each(|bit| _ = self.footprint.claim(bit..bit + 1));
        }
        self.outcome.objects += u64::from(is_new);
        self.owned_bytes += (end - first) / 8;
        self.repeats.owned_at(self.depth);
        if let Some(claims) = &mut self.claims {
            let extent = self.question.spec.schema.types[ty].size;
            let is_array =
                base == bytes.start && self.question.spec.schema.types.fields(ty).is_empty();
            claims.push(Claim {
                base,
                ty,
                bytes: if is_array { bytes } else { base..base + extent },
            });
        }
    }

    pub(super) fn string(&mut self, pointer: &Expr, ins: &[Operand]) -> Step<Value> {
        let base = known(self.get(&ins[0]).number())? as u64;
        let mut site = Site { base, bits: 0..8, is_indexed: false };
        let (_, block) = self.resolve(&site, Cause::CannotOwn)?;
        let (held, room) = (self.area.from(base), block.range.end - base);
        let held = held.get(..room as usize).unwrap_or(held);
        let Some(length) = held.iter().position(|&byte| byte == 0) else {
            let end = base + held.len() as u64;
            let is_missing = end < block.range.end && self.held(end) != Err(Absence::Unmapped);
            return stop(if is_missing {
                Stop::Gap(Blank::Missing(end))
            } else {
                Stop::Fault(Cause::Unterminated)
            });
        };
        site.bits.end += 8 * length as i128;
        self.claim(&site, base, &block, pointee(pointer), ins)?;
        Ok(Value::List(held[..length].iter().map(|&byte| Value::int(byte.into(), 0)).collect()))
    }
}

#[cold]
pub(super) fn fraction(scalar: &Scalar, bits: u64) -> Step<i128> {
    not_modelled(&format!("a float that is not a whole number ({})", scalar.float(bits)))
}
