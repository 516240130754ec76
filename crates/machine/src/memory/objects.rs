//! What a runtime's natives need of a memory, so that they can run on another kind too.

use super::Memory;
use crate::ir::Tag;
use crate::stop::Stop;
use crate::value::Value;

pub trait Reading {
    fn tag(&mut self, address: u64) -> Result<Tag, Stop>;

    /// In bytes.
    fn size(&mut self, address: u64) -> Result<u64, Stop>;

    /// Sign-extended.
    fn need(&mut self, address: u64, bytes: u8) -> Result<u64, Stop>;
}

pub trait Objects: Reading {
    fn store(&mut self, address: u64, bytes: u8, bits: u64) -> Result<(), Stop>;

    /// A zeroed object.
    fn make(&mut self, size: u64, tag: Tag) -> Result<u64, Stop>;

    fn copy(&mut self, destination: u64, source: u64, size: u64) -> Result<(), Stop>;
}

impl Reading for &Memory<'_> {
    fn tag(&mut self, address: u64) -> Result<Tag, Stop> {
        Ok(Memory::tag(self, address)?)
    }

    fn size(&mut self, address: u64) -> Result<u64, Stop> {
        Memory::tag(self, address)?;
        Ok(self.extent(address).map_or(0, |extent| extent.size))
    }

    fn need(&mut self, address: u64, bytes: u8) -> Result<u64, Stop> {
        Memory::need(self, address, bytes)
    }
}

impl Reading for Memory<'_> {
    fn tag(&mut self, address: u64) -> Result<Tag, Stop> {
        Reading::tag(&mut &*self, address)
    }

    fn size(&mut self, address: u64) -> Result<u64, Stop> {
        Reading::size(&mut &*self, address)
    }

    fn need(&mut self, address: u64, bytes: u8) -> Result<u64, Stop> {
        Memory::need(self, address, bytes)
    }
}

impl Objects for Memory<'_> {
    fn store(&mut self, address: u64, bytes: u8, bits: u64) -> Result<(), Stop> {
        Memory::store(self, address, bytes, Value::of(bits))
    }

    fn make(&mut self, size: u64, tag: Tag) -> Result<u64, Stop> {
        Memory::make(self, size, tag)
    }

    fn copy(&mut self, destination: u64, source: u64, size: u64) -> Result<(), Stop> {
        Memory::copy(self, destination, source, size)
    }
}
