//! Reads and writes: a quick way for those within one word, and a byte at a time for the rest.

use std::ops::Range;

use heapwright_heap::address::{BASE, WINDOW_BITS};

use super::{Class, Memory, Object, Outside};
use crate::stop::{Access, Fault, Stop};
use crate::value::{Value, narrow, ones};

/// An address nearer to zero than this comes from a null pointer.
const NULL_REACH: u64 = 1 << 24;

impl<'p> Memory<'p> {
    pub(crate) fn attach(&mut self, outside: Box<dyn Outside + 'p>) {
        self.overlay.outside = Some(outside);
    }

    /// The object whose window holds an address, and the address's offset in it. An address before
    /// the object gets a huge one.
    #[inline(always)]
    fn find(&self, address: u64) -> Option<(&Object, u64)> {
        let within = address.wrapping_sub(BASE);
        let object = self.objects.get((within >> WINDOW_BITS) as usize)?;
        let offset = (within as u32 & ((1 << WINDOW_BITS) - 1)).wrapping_sub(object.start);
        Some((object, offset.into()))
    }

    /// Declines unless the bytes are readable, lie in one word, and all have values.
    #[inline(always)]
    pub(crate) fn load_quickly(&self, address: u64, bytes: u8) -> Option<u64> {
        let (object, offset) = self.find(address)?;
        let end = offset % 8 + u64::from(bytes);
        if offset + u64::from(bytes) > object.readable.into() || end > 8 {
            return None;
        }
        let word = self.words.get(object.word as usize + offset as usize / 8)?;
        let (above, spare) = (64 - end as u32 * 8, 64u32.wrapping_sub(u32::from(bytes) * 8));
        let extract = |bits: u64| (bits.wrapping_shl(above) as i64).wrapping_shr(spare) as u64;
        (extract(word.unknown) == 0).then(|| extract(word.bits))
    }

    /// Reads up to 8 bytes, sign-extended.
    pub fn load(&self, address: u64, bytes: u8) -> Result<Value, Stop> {
        self.read(Access { demand: 0, ..Access::plain(address, bytes.into(), false) })
    }

    /// Reads up to 8 bytes that must have values, sign-extended.
    pub fn need(&self, address: u64, bytes: u8) -> Result<u64, Stop> {
        Ok(self
            .read(Access::plain(address, bytes.into(), false))?
            .known()
            .ok_or(Fault::Uninitialised)?)
    }

    /// As `load`, but stops for the demanded bits of an input that have no value.
    pub(crate) fn read(&self, access: Access) -> Result<Value, Stop> {
        let (value, is_input) = match self.locate(access)? {
            Some((object, first)) => {
                let (index, shift) = (first / 8, first as u32 % 8 * 8);
                let mut value = self.words[index].map(|bits| bits >> shift);
                if u64::from(shift) + access.bytes * 8 > 64 {
                    let high = self.words[index + 1].map(|bits| bits << (64 - shift));
                    value = value.merge(high, u64::MAX << (64 - shift));
                }
                (value, object.class == Class::Input)
            }
            None => (self.read_outside(access, 0, access.bytes as u8)?, false),
        };
        let width = access.bytes as u8 * 8;
        let demand = access.demand & value.unknown & ones(width);
        if is_input && demand != 0 {
            return Err(Stop::Unchosen(Access { demand, ..access }));
        }
        Ok(value.map(|bits| narrow(bits, width)))
    }

    /// Writes up to 8 bytes.
    #[inline(always)]
    pub fn store(&mut self, address: u64, bytes: u8, value: Value) -> Result<(), Stop> {
        if let Some((object, offset)) = self.find(address)
            && offset + u64::from(bytes) <= object.writable.into()
            && offset % 8 + u64::from(bytes) <= 8
        {
            let (index, shift) = (object.word as usize + offset as usize / 8, offset % 8 * 8);
            self.set_word(index, value.map(|bits| bits << shift), ones(bytes * 8) << shift);
            return Ok(());
        }
        self.store_by_bytes(address, bytes, value)
    }

    #[cold]
    fn store_by_bytes(&mut self, address: u64, bytes: u8, value: Value) -> Result<(), Stop> {
        let byte = |index: u64| value.map(|bits| bits >> (index * 8));
        self.write_bytes(address, bytes.into(), byte)
    }

    /// Sets some bits of a live object, counted from its first.
    #[inline]
    pub fn set_bits(&mut self, object: usize, bits: Range<u64>, value: u64) {
        let index = self.objects[object].word as usize + bits.start as usize / 64;
        let (shift, mask) = (bits.start % 64, ones((bits.end - bits.start) as u8));
        self.set_word(index, Value::of(value << shift), mask << shift);
        if shift + (bits.end - bits.start) > 64 {
            self.set_word(index + 1, Value::of(value >> (64 - shift)), mask >> (64 - shift));
        }
    }

    pub(crate) fn fill(&mut self, address: u64, byte: Value, size: u64) -> Result<(), Stop> {
        if size == 0 {
            return Ok(());
        }
        let Some((_, first)) = self.locate(Access::plain(address, size, true))? else {
            return self.write_bytes(address, size, |_| byte);
        };
        let word = byte.map(|bits| (bits & 0xff) * 0x0101_0101_0101_0101);
        let end = first + size as usize;
        for index in first / 8..end.div_ceil(8) {
            let (from, to) = (first.max(index * 8) % 8, end.min(index * 8 + 8) - index * 8);
            self.set_word(index, word, ones((to - from) as u8 * 8) << (from * 8));
        }
        Ok(())
    }

    pub fn copy(&mut self, destination: u64, source: u64, size: u64) -> Result<(), Stop> {
        if size == 0 {
            return Ok(());
        }
        for (address, write) in [(source, false), (destination, true)] {
            self.locate(Access::plain(address, size, write))?;
        }
        // Everything is read first, because the ranges may overlap and a read may stop.
        let pieces = || (0..size).step_by(8).map(|at| (at, (size - at).min(8)));
        let read = |(at, bytes)| self.read(Access::plain(source.wrapping_add(at), bytes, false));
        let values = pieces().map(read).collect::<Result<Vec<_>, _>>()?;
        pieces().zip(values).try_for_each(|((at, bytes), value)| {
            self.store(destination.wrapping_add(at), bytes as u8, value)
        })
    }

    pub(super) fn bytes(&self, address: u64, size: u64) -> Result<Vec<Value>, Stop> {
        (address..address + size).map(|at| self.load(at, 1)).collect()
    }

    fn write_bytes(
        &mut self,
        address: u64,
        size: u64,
        byte: impl Fn(u64) -> Value,
    ) -> Result<(), Stop> {
        let access = Access::plain(address, size, true);
        let Some((_, first)) = self.locate(access)? else {
            (0..size).try_for_each(|at| self.read_outside(access, at, 1).map(drop))?;
            (0..size).for_each(|index| self.overlay.write(address + index, byte(index)));
            return Ok(());
        };
        for (index, at) in (0..size).zip(first..) {
            let shift = at % 8 * 8;
            self.set_word(at / 8, byte(index).map(|bits| bits << shift), 0xff << shift);
        }
        Ok(())
    }

    /// Some bytes of an access, from this offset.
    fn read_outside(&self, access: Access, offset: u64, bytes: u8) -> Result<Value, Stop> {
        let read = self.overlay.read(access.address.wrapping_add(offset), bytes);
        read.map_err(Stop::NotModelled)?.ok_or(Fault::Wild(access).into())
    }

    /// The object, and the position of the first byte among all words. `None` for the outside.
    #[inline]
    fn locate(&self, access: Access) -> Result<Option<(&Object, usize)>, Stop> {
        let Some((object, offset)) = self.find(access.address) else {
            if (access.address as i64).unsigned_abs() < NULL_REACH {
                return Err(Fault::Null(access).into());
            }
            return self.overlay.outside.as_ref().map(|_| None).ok_or(Fault::Wild(access).into());
        };
        let fits = |size: u32| offset.saturating_add(access.bytes) <= size.into();
        if fits(if access.write { object.writable } else { object.readable }) {
            return Ok(Some((object, object.word as usize * 8 + offset as usize)));
        }
        Err(match object.class {
            Class::Missing => self.missing(access.address),
            Class::Local if !object.live => Fault::Expired(access).into(),
            _ if !object.live => Fault::Freed(access).into(),
            _ if fits(object.size) => Fault::ReadOnly(access).into(),
            _ => Fault::OutOfBounds(access).into(),
        })
    }

    #[cold]
    fn missing(&self, address: u64) -> Stop {
        let global = &self.program.module().globals[((address - BASE) >> WINDOW_BITS) as usize];
        let why = if global.size.is_some() { "is over 8 MiB" } else { "no source defines" };
        Stop::NotModelled(format!("the variable `{}`, which {why}", global.name.text))
    }
}
