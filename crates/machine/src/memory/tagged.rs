//! Objects with tags, and the room that is set aside for the permanent ones.

use std::sync::PoisonError;

use heapwright_heap::address::{self, MAX_OBJECT_BYTES};
use rustc_hash::FxHashMap;

use super::{Class, Memory, MemoryMark, Object};
use crate::ir::{Aspect, ELEMENT_SHIFT, Tag};
use crate::permanent::Deed;
use crate::runtime::Layout;
use crate::stop::{Access, Fault, Stop};
use crate::value::Value;

const PERMANENT_OBJECTS: usize = 1 << 15;
const PERMANENT_WORDS: usize = 1 << 18;

/// What winding back leaves as it is.
#[derive(Default)]
pub struct Lasting {
    /// The next free places in the room, and the memory as it starts, which takes in that room.
    object: usize,
    word: usize,
    start: MemoryMark,
    /// How many permanent calls are running.
    pub nesting: u32,
    /// How many of the program's deeds have been done here.
    pub done: usize,
    pub outcomes: FxHashMap<Deed, Result<u64, String>>,
    /// The address of each permanent box, by its word.
    pub boxes: FxHashMap<u64, u64>,
    pub tags: FxHashMap<heapwright_heap::TypeId, Tag>,
    pub layouts: std::cell::RefCell<FxHashMap<Tag, std::sync::Arc<Layout>>>,
}

/// A memory that a machine has left, as it started but for what is permanent. Some drivers make a
/// machine for each heap that they judge, and it would take each far longer to initialise classes.
pub struct Spare(Vec<Object>, Vec<Value>, Lasting);

impl Memory<'_> {
    pub(super) fn take_spare(&mut self) -> bool {
        let spare = self.program.spares.lock().unwrap_or_else(PoisonError::into_inner).pop();
        let Some(Spare(objects, words, lasting)) = spare else { return false };
        (self.objects, self.words, self.lasting) = (objects, words, lasting);
        true
    }

    pub(super) fn set_room_aside(&mut self) {
        (self.lasting.object, self.lasting.word) = (self.objects.len(), self.words.len());
        let unused = Object { live: false, ..Object::new(0, 0, Class::Global) };
        self.objects.resize(self.objects.len() + PERMANENT_OBJECTS, unused);
        self.words.resize(self.words.len() + PERMANENT_WORDS, Value::of(0));
        self.lasting.start = self.mark();
    }

    /// Until the end, nothing is logged and new objects are permanent.
    pub(crate) fn begin_permanent(&mut self) -> MemoryMark {
        self.lasting.nesting += 1;
        std::mem::take(&mut self.marked)
    }

    pub(crate) fn end_permanent(&mut self, outer: MemoryMark) {
        self.lasting.nesting -= 1;
        self.marked = outer;
    }

    /// Makes a zeroed object, and gives its address.
    #[inline]
    pub fn make(&mut self, size: u64, tag: Tag) -> Result<u64, Stop> {
        if self.lasting.nesting > 0 {
            return self.make_permanent(size, tag);
        }
        let word = self.reserve(size, Value::of(0))?;
        self.objects.push(Object { tag, ..Object::new(word, size as u32, Class::Allocated) });
        Ok(address::of(self.objects.len() - 1))
    }

    #[cold]
    fn make_permanent(&mut self, size: u64, tag: Tag) -> Result<u64, Stop> {
        let Lasting { object, word, start, .. } = self.lasting;
        let end = word + size.min(MAX_OBJECT_BYTES).div_ceil(8) as usize;
        if object == start.objects as usize || end > start.words as usize {
            return Err(Stop::NotModelled(
                "initialisers that make over 32,768 objects or 2 MiB".into(),
            ));
        }
        self.objects[object] =
            Object { tag, ..Object::new(word as u32, size as u32, Class::Global) };
        (self.lasting.object, self.lasting.word) = (object + 1, end);
        Ok(address::of(object))
    }

    /// Gives its tag and its identity, which is 0 until it is asked for, to the newest object.
    #[inline]
    pub(crate) fn label_newest(&mut self, tag: Tag, identity: u32) {
        if let Some(newest) = self.objects.last_mut() {
            (newest.tag, newest.identity) = (tag, identity);
        }
    }

    pub(crate) fn label(&self, object: usize) -> (Tag, u32) {
        (self.objects[object].tag, self.objects[object].identity)
    }

    #[inline(always)]
    fn tagged(&self, address: u64) -> Result<(usize, &Object), Fault> {
        let index = (address.wrapping_sub(address::BASE) >> address::WINDOW_BITS) as usize;
        match self.objects.get(index) {
            Some(object) => Ok((index, object)),
            None => Err(no_object(address)),
        }
    }

    #[inline(always)]
    pub fn tag(&self, address: u64) -> Result<Tag, Fault> {
        self.tagged(address).map(|(_, object)| object.tag)
    }

    #[inline(always)]
    pub fn describe(&mut self, address: u64, aspect: Aspect) -> Result<u32, Fault> {
        let (index, object) = self.tagged(address)?;
        Ok(match aspect {
            Aspect::Tag => object.tag,
            Aspect::Size => object.size,
            Aspect::Length => object.size >> (object.tag >> ELEMENT_SHIFT),
            Aspect::Identity if object.identity != 0 => object.identity,
            Aspect::Identity => self.identify(index),
        })
    }

    /// Objects are renumbered between calls, so one keeps the number that it had when first asked.
    fn identify(&mut self, index: usize) -> u32 {
        let object = self.objects[index];
        // Objects of one class often come at even steps, and would crowd a few buckets.
        let identity = (index as u32).wrapping_mul(0x9e37_79b1) >> 8 | 1 << 24;
        if object.class != Class::Global {
            self.replace(index, Object { identity, ..object });
        }
        identity
    }
}

#[cold]
fn no_object(address: u64) -> Fault {
    let access = Access::plain(address, 8, false);
    if address == 0 { Fault::Null(access) } else { Fault::Wild(access) }
}

impl Drop for Memory<'_> {
    fn drop(&mut self) {
        if self.program.runtime().is_some() && !std::thread::panicking() {
            self.undo(self.lasting.start);
            let (objects, words) =
                (std::mem::take(&mut self.objects), std::mem::take(&mut self.words));
            let spare = Spare(objects, words, std::mem::take(&mut self.lasting));
            self.program.spares.lock().unwrap_or_else(PoisonError::into_inner).push(spare);
        }
    }
}
