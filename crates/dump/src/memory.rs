//! What a walk needs of a heap, whichever kind of file holds it.

use std::ops::Range;

use heapwright_heap::TypeId;

use crate::objects::Objects;

/// A run of addresses whose bytes are at hand.
#[derive(Clone, Copy, Debug, Default)]
pub struct Area<'a> {
    pub start: u64,
    pub bytes: &'a [u8],
    /// Numbers its first byte. Areas are numbered densely and do not overlap, so that one bitmap
    /// can say something about every byte of a heap.
    pub position: u64,
}

impl<'a> Area<'a> {
    /// Its bytes from `address` on; none if that lies outside.
    #[inline]
    pub fn from(&self, address: u64) -> &'a [u8] {
        self.bytes.get(address.wrapping_sub(self.start) as usize..).unwrap_or_default()
    }

    pub fn end(&self) -> u64 {
        self.start + self.bytes.len() as u64
    }
}

/// Why an address has no bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Absence {
    /// The program had no memory there.
    Unmapped,
    /// It had, or may have had, but the file leaves it out.
    Missing,
}

/// The allocation or the variable around an address. No object reaches out of its block.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Block<'a> {
    pub range: Range<u64>,
    pub kind: BlockKind<'a>,
    /// That of its elements, where the file states it.
    pub ty: Option<TypeId>,
}

impl<'a> Block<'a> {
    /// That of the global or the function that it is.
    pub fn name(&self) -> Option<&'a str> {
        match self.kind {
            BlockKind::Global(name) | BlockKind::Function(name) => Some(name),
            _ => None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BlockKind<'a> {
    Allocated,
    Freed,
    Global(&'a str),
    Function(&'a str),
    /// A stack, or a program's data that has no symbol.
    Unnamed,
    /// Memory whose allocator is not known, and which may have been freed.
    Unknown,
}

pub trait Memory: Sync {
    /// Those of a Java heap, which need not have areas.
    fn objects(&self) -> Option<&dyn Objects> {
        None
    }

    /// An object's address as the program had it.
    fn shown(&self, address: u64) -> u64 {
        address
    }

    fn area(&self, address: u64) -> Result<Area<'_>, Absence>;

    /// The block that an address belongs to. It may lie just outside, as in an allocator's header.
    fn block(&self, address: u64) -> Option<Block<'_>>;

    /// Every area that the program could write.
    fn writable(&self) -> Vec<Area<'_>>;

    /// The number by which the file itself calls the object around an address, if it has numbers.
    fn number(&self, address: u64) -> Option<usize>;

    /// How many bytes of a block are usable if `size` were asked for.
    fn granted(&self, size: u64) -> u64;

    fn bytes(&self, address: u64, count: u64) -> Result<&[u8], Absence> {
        let area = self.area(address)?;
        match area.from(address).get(..count as usize) {
            Some(bytes) => Ok(bytes),
            None => Err(self.area(area.end()).err().unwrap_or(Absence::Missing)),
        }
    }

    /// The `width` bits, at most 64, that start `bit` bits after `address`.
    fn bits(&self, address: u64, bit: u64, width: u32) -> Result<u64, Absence> {
        let count = (bit % 8 + u64::from(width)).div_ceil(8);
        Ok(extract(self.bytes(address.wrapping_add(bit / 8), count)?, bit as u32 % 8, width))
    }

    fn word(&self, address: u64) -> Result<u64, Absence> {
        self.bits(address, 0, 64)
    }
}

/// The `width` bits, from 1 to 64, that start at bit `shift` of the first byte. Bytes past the
/// end read as zero.
#[inline]
pub fn extract(bytes: &[u8], shift: u32, width: u32) -> u64 {
    let window = bytes.first_chunk().copied().unwrap_or_else(|| {
        let mut padded = [0; 16];
        padded[..bytes.len()].copy_from_slice(bytes);
        padded
    });
    (u128::from_le_bytes(window) >> shift) as u64 & (u64::MAX >> (64 - width))
}
