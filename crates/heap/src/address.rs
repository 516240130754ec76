//! Addresses in a [`Heap`](crate::Heap). Each object has a window of its own, so an address names
//! its object even when it lies before the start or past the end, as `container_of` can make it.

/// Where the first window starts. Small integers and real addresses of programs lie elsewhere.
pub const BASE: u64 = 1 << 45;
/// A window is `1 << WINDOW_BITS` bytes, and its object starts in the middle.
pub const WINDOW_BITS: u32 = 24;
pub const MAX_OBJECTS: usize = 1 << 20;
pub const MAX_OBJECT_BYTES: u64 = 1 << (WINDOW_BITS - 1);
/// The bits of a word that can hold an address. Programs keep tags in the others.
pub const MASK: u64 = (1 << 48) - 1;

/// The address of the first byte of an object.
#[inline]
pub const fn of(object: usize) -> u64 {
    BASE + ((object as u64) << WINDOW_BITS) + MAX_OBJECT_BYTES
}

/// The object whose window holds `address`, and the offset from that object's start.
#[inline]
pub fn split(address: u64) -> Option<(usize, i64)> {
    let object = (address.checked_sub(BASE)? >> WINDOW_BITS) as usize;
    (object < MAX_OBJECTS).then(|| (object, address as i64 - of(object) as i64))
}
