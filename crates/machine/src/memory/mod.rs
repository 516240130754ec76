//! Objects and their bytes, with a log that winds back every change.
//!
//! An address is that of [`heapwright_heap::address`]: each object has a window to itself, so a
//! pointer carries its object, its offset and any tag bits through every cast.

mod access;
mod objects;
mod outside;
mod tagged;

use heapwright_heap::address::{self, MAX_OBJECT_BYTES, MAX_OBJECTS};

pub use objects::{Objects, Reading};
pub use outside::Outside;
pub use tagged::Spare;

use crate::ir::{Operand, Tag};
use crate::program::Program;
use crate::stop::{Fault, Stop};
use crate::value::Value;
use outside::Overlay;
use tagged::Lasting;

pub const NO_OBJECT: u32 = u32::MAX;
/// A word and its shadow take 16 bytes, so this is a gigabyte.
const MAX_WORDS: usize = 1 << 26;
/// Until there are this many objects no number is used again, so a stale pointer is always caught.
const QUARANTINE: usize = MAX_OBJECTS / 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Global,
    Constant,
    /// A global that is only declared, or too large.
    Missing,
    /// It ends with the call that made it.
    Local,
    Allocated,
    /// Allocated, and reading bits of it that have no value stops the machine to ask for them.
    Input,
}

/// An object, as drivers see it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Extent {
    pub object: usize,
    pub start: u64,
    pub size: u64,
    pub class: Class,
    pub live: bool,
}

#[derive(Clone, Copy, Debug)]
struct Object {
    /// Where its bytes start, in its window and in the words.
    start: u32,
    word: u32,
    /// How many bytes can be read, and written. Both are 0 once it has ended.
    readable: u32,
    writable: u32,
    size: u32,
    /// The local object that the same call made before it.
    previous: u32,
    /// Both are 0 if it has none.
    tag: Tag,
    identity: u32,
    class: Class,
    live: bool,
}

impl Object {
    #[inline]
    fn new(word: u32, size: u32, class: Class) -> Object {
        let (start, readable, writable, previous) =
            (MAX_OBJECT_BYTES as u32, size, size, NO_OBJECT);
        Object {
            start,
            word,
            readable,
            writable,
            size,
            previous,
            tag: 0,
            identity: 0,
            class,
            live: true,
        }
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct MemoryMark {
    pub(crate) objects: u32,
    pub(crate) words: u32,
    object_log: u32,
    word_log: u32,
    overlay: u32,
}

pub struct Memory<'p> {
    program: &'p Program,
    objects: Vec<Object>,
    words: Vec<Value>,
    object_log: Vec<(u32, Object)>,
    word_log: Vec<(u32, Value)>,
    /// What is newer than the last mark needs no log.
    marked: MemoryMark,
    overlay: Overlay<'p>,
    pub(crate) lasting: Lasting,
}

impl<'p> Memory<'p> {
    pub(crate) fn new(program: &'p Program) -> Result<Self, Stop> {
        let (objects, words, object_log, word_log, marked, overlay, lasting) = Default::default();
        let mut memory =
            Memory { program, objects, words, object_log, word_log, marked, overlay, lasting };
        if memory.take_spare() {
            return Ok(memory);
        }
        for global in &program.module().globals {
            let Some(size) = global.size.filter(|&size| size <= MAX_OBJECT_BYTES) else {
                memory.allocate(0, Class::Missing, Value::of(0))?;
                continue;
            };
            let start = memory.allocate(size, Class::Global, Value::of(0))?;
            for (word, bytes) in memory.newest_words().iter_mut().zip(global.bytes.chunks(8)) {
                word.bits = bytes.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte));
            }
            let fit = !program.module().has_short_pointers;
            for &(offset, symbol) in global.addresses.iter().filter(|_| fit) {
                if let Operand::Const(address) = program.resolve(symbol) {
                    memory.store(start + offset, 8, Value::of(address as u64))?;
                }
            }
            if let Some(object) = memory.objects.last_mut().filter(|_| global.constant) {
                (object.class, object.writable) = (Class::Constant, 0);
            }
        }
        if program.runtime().is_some() {
            memory.set_room_aside();
        }
        Ok(memory)
    }

    /// Makes an object with `fill` in each word, and gives its address.
    #[inline]
    pub fn allocate(&mut self, size: u64, class: Class, fill: Value) -> Result<u64, Stop> {
        let word = self.reserve(size, fill)?;
        self.objects.push(Object::new(word, size as u32, class));
        Ok(address::of(self.objects.len() - 1))
    }

    #[inline]
    fn reserve(&mut self, size: u64, fill: Value) -> Result<u32, Stop> {
        let word = self.words.len();
        let limit = if size > MAX_OBJECT_BYTES {
            "an object of over 8 MiB"
        } else if self.objects.len() == MAX_OBJECTS {
            "over a million objects"
        } else if word + self.word_log.len() > MAX_WORDS {
            "more memory than the cap of 1 GiB"
        } else {
            self.words.resize(word + size.div_ceil(8) as usize, fill);
            return Ok(word as u32);
        };
        Err(Stop::NotModelled(limit.into()))
    }

    /// Makes a live object part of a larger one of `size` bytes, which starts `before` bytes
    /// earlier. Its addresses stay as they are, and the new bytes have no value.
    pub fn widen(&mut self, object: usize, before: u32, size: u32) -> Result<(), Stop> {
        let (old, word) = (self.objects[object], self.reserve(size.into(), Value::UNDEFINED)?);
        let start = address::of(object) - MAX_OBJECT_BYTES + u64::from(old.start);
        let bytes = self.bytes(start, old.size.into())?;
        let (readable, writable) = (size, size);
        self.replace(
            object,
            Object { start: old.start - before, word, readable, writable, size, ..old },
        );
        bytes.into_iter().zip(start..).try_for_each(|(byte, at)| self.store(at, 1, byte))
    }

    /// The object whose window holds this address, whatever its tag bits.
    pub fn extent(&self, address: u64) -> Option<Extent> {
        let (object, _) = address::split(address & address::MASK)?;
        let &Object { start, size, class, live, .. } = self.objects.get(object)?;
        let start = address::of(object) - MAX_OBJECT_BYTES + u64::from(start);
        Some(Extent { object, start, size: size.into(), class, live })
    }

    pub fn object_count(&self) -> usize {
        self.objects.len()
    }

    /// The words of an object; none if it has ended.
    pub fn words(&self, object: usize) -> &[Value] {
        let Object { word, readable, .. } = self.objects[object];
        self.words.get(word as usize..(word + readable.div_ceil(8)) as usize).unwrap_or_default()
    }

    /// The words of the object that was made last, to be set before the next mark.
    #[inline]
    pub fn newest_words(&mut self) -> &mut [Value] {
        let first = self.objects.last().map_or(0, |object| object.word as usize);
        &mut self.words[first..]
    }

    /// The live, allocated block that starts at this address.
    pub(crate) fn block(&self, address: u64) -> Result<Extent, Fault> {
        let is_block = |extent: &Extent| {
            extent.start == address && matches!(extent.class, Class::Allocated | Class::Input)
        };
        let block = self.extent(address).filter(is_block).ok_or(Fault::BadFree)?;
        if block.live { Ok(block) } else { Err(Fault::DoubleFree) }
    }

    pub fn free(&mut self, address: u64) -> Result<(), Fault> {
        self.block(address).map(|block| self.end(block.object))
    }

    /// Adds the newest object to a call's chain of local objects, and gives the chain's new end.
    pub(crate) fn chain_newest(&mut self, previous: u32) -> u32 {
        let newest = self.objects.len() - 1;
        self.objects[newest].previous = previous;
        newest as u32
    }

    #[inline]
    pub(crate) fn end_chain(&mut self, mut local: u32) {
        while local != NO_OBJECT {
            let previous = self.objects[local as usize].previous;
            self.end(local as usize);
            if self.objects.len() > QUARANTINE.max(self.marked.objects as usize)
                && self.objects.len() == local as usize + 1
            {
                self.objects.pop();
            }
            local = previous;
        }
    }

    pub(crate) fn end(&mut self, index: usize) {
        let object = self.objects[index];
        let is_last = (object.word + object.size.div_ceil(8)) as usize == self.words.len();
        if is_last && object.word >= self.marked.words {
            self.words.truncate(object.word as usize);
        }
        self.replace(index, Object { readable: 0, writable: 0, live: false, ..object });
    }

    fn replace(&mut self, index: usize, object: Object) {
        let old = std::mem::replace(&mut self.objects[index], object);
        if index < self.marked.objects as usize {
            self.object_log.push((index as u32, old));
        }
    }

    #[inline]
    pub(crate) fn set_word(&mut self, index: usize, value: Value, mask: u64) {
        let word = &mut self.words[index];
        if index < self.marked.words as usize {
            self.word_log.push((index as u32, *word));
        }
        *word = word.merge(value, mask);
    }

    /// The words older than `mark` that differ from what they held then, in order.
    pub(crate) fn changed_words(&self, mark: MemoryMark) -> Vec<(u32, Value)> {
        let log = self.word_log[mark.word_log as usize..].iter().copied();
        let mut olds: Vec<(u32, Value)> = log.filter(|&(index, _)| index < mark.words).collect();
        olds.sort_by_key(|&(index, _)| index);
        olds.dedup_by_key(|&mut (index, _)| index);
        olds.retain(|&(index, old)| self.words[index as usize] != old);
        olds.into_iter().map(|(index, _)| (index, self.words[index as usize])).collect()
    }

    /// The objects older than `mark` that have ended since, in order.
    pub(crate) fn ended_objects(&self, mark: MemoryMark) -> Vec<u32> {
        let logged = self.object_log[mark.object_log as usize..].iter().map(|&(index, _)| index);
        let mut ended: Vec<u32> = logged
            .filter(|&index| index < mark.objects && !self.objects[index as usize].live)
            .collect();
        ended.sort_unstable();
        ended
    }

    #[inline]
    pub(crate) fn is_over_cap(&self) -> bool {
        self.word_log.len() > MAX_WORDS
    }

    #[inline]
    pub(crate) fn mark(&mut self) -> MemoryMark {
        self.marked = MemoryMark {
            objects: self.objects.len() as u32,
            words: self.words.len() as u32,
            object_log: self.object_log.len() as u32,
            word_log: self.word_log.len() as u32,
            overlay: self.overlay.len() as u32,
        };
        self.marked
    }

    #[inline]
    pub(crate) fn undo(&mut self, mark: MemoryMark) {
        while self.word_log.len() > mark.word_log as usize
            && let Some((index, old)) = self.word_log.pop()
        {
            self.words[index as usize] = old;
        }
        while self.object_log.len() > mark.object_log as usize
            && let Some((index, old)) = self.object_log.pop()
        {
            self.objects[index as usize] = old;
        }
        self.objects.truncate(mark.objects as usize);
        self.words.truncate(mark.words as usize);
        self.overlay.truncate(mark.overlay as usize);
        self.marked = mark;
    }
}
