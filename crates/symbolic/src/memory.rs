//! Objects whose bits are terms. Each keeps what it held at the start apart from what was written.

use std::ops::Range;

use heapwright_heap::address;
use heapwright_logic::Int;
use heapwright_machine::ir::{Operand, Tag};
use heapwright_machine::{Access, Class, Fault};
use rustc_hash::FxHashMap;

use crate::end::{End, Outcome};
use crate::indexing::Entry;
use crate::state::State;

/// Counts from 0 on each path.
pub type ObjectId = usize;

/// The machine's own objects have the windows below this.
const FIRST_WINDOW: usize = address::MAX_OBJECTS / 2;
/// How far from its start an object of open size may be used.
pub const REACH: i64 = address::MAX_OBJECT_BYTES as i64 - 1;
/// An address below this is null, or a member of it.
const NULL_PAGE: u64 = 1 << 16;

#[derive(Clone, Copy, Debug)]
pub struct Cell {
    pub bit: i64,
    pub width: u32,
    /// Its bits are those of the value from this one up, as for a pointer beside its tag.
    pub shift: u8,
    pub value: Int,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Origin {
    #[default]
    Input,
    Allocated,
    Local,
    /// It is the machine's.
    Global,
    Constant,
}

#[derive(Clone, Debug, Default)]
pub struct Object {
    pub address: u64,
    /// From that address. An input may turn out to start before it.
    pub bytes: Range<i64>,
    pub tag: Tag,
    pub origin: Origin,
    pub is_live: bool,
    /// Once it is dead: the objects from this on were made later, and may lie where it did.
    pub heirs: ObjectId,
    /// What has no cell is zero.
    pub is_zeroed: bool,
    /// It is an input that is as large as the code takes it to be.
    pub is_elastic: bool,
    /// In bytes, while that is unknown. `bytes` are then as many as there can be.
    pub size: Option<Int>,
    /// What was stored since the first store at an unknown place, which comes after `written`.
    pub(crate) log: Vec<Entry>,
    /// Both are in order, and neither overlaps itself.
    pub initial: Vec<Cell>,
    pub written: Vec<Cell>,
}

#[derive(Default)]
pub struct Memory {
    /// Those past `count` only keep their room.
    objects: Vec<Object>,
    count: usize,
    /// The machine's objects that the path has met, by their windows.
    adopted: FxHashMap<usize, ObjectId>,
}

impl Cell {
    pub fn new(bit: i64, width: u32, value: Int) -> Cell {
        Cell { bit, width, shift: 0, value }
    }

    #[inline]
    pub fn end(&self) -> i64 {
        self.bit + i64::from(self.width)
    }

    /// The place of the first that ends after a bit.
    #[inline]
    pub fn search(cells: &[Cell], bit: i64) -> usize {
        cells.partition_point(|cell| cell.end() <= bit)
    }

    /// The place of those that have some of these bits.
    #[inline]
    pub fn overlapping(cells: &[Cell], bits: &Range<i64>) -> Range<usize> {
        let first = Cell::search(cells, bits.start);
        first..first + cells[first..].iter().take_while(|cell| cell.bit < bits.end).count()
    }
}

impl Object {
    /// No initial cell has any of its bits.
    pub fn initialise(&mut self, cell: Cell) {
        self.initial.insert(Cell::search(&self.initial, cell.bit), cell);
    }

    pub fn is_made_by_the_code(&self) -> bool {
        matches!(self.origin, Origin::Allocated | Origin::Local)
    }
}

impl std::ops::Index<ObjectId> for Memory {
    type Output = Object;

    #[inline]
    fn index(&self, object: ObjectId) -> &Object {
        &self.objects[object]
    }
}

impl std::ops::IndexMut<ObjectId> for Memory {
    #[inline]
    fn index_mut(&mut self, object: ObjectId) -> &mut Object {
        &mut self.objects[object]
    }
}

impl Memory {
    pub(crate) fn clear(&mut self) {
        self.count = 0;
        self.adopted.clear();
    }

    pub fn ids(&self) -> Range<ObjectId> {
        0..self.count
    }

    pub fn allocate(&mut self, size: i128, origin: Origin, tag: Tag) -> Outcome<ObjectId> {
        if !(0..=address::MAX_OBJECT_BYTES.into()).contains(&size) {
            return Err(End::too_large());
        } else if FIRST_WINDOW + self.count == address::MAX_OBJECTS {
            return Err(End::not_modelled("over half a million objects"));
        }
        let id = self.count;
        self.count += 1;
        self.objects.resize_with(self.objects.len().max(self.count), Object::default);
        let object = &mut self.objects[id];
        object.initial.clear();
        object.written.clear();
        object.log.clear();
        (object.is_elastic, object.size) = (false, None);
        (object.address, object.bytes) = (address::of(FIRST_WINDOW + id), 0..size as i64);
        (object.tag, object.origin, object.is_live, object.is_zeroed) = (tag, origin, true, false);
        Ok(id)
    }

    pub(crate) fn release(&mut self, id: ObjectId) {
        (self.objects[id].is_live, self.objects[id].heirs) = (false, self.count);
    }
}

impl State<'_> {
    /// Whether one address is of an object that died before that of the other was made.
    pub(crate) fn may_be_reused(&self, a: u64, b: u64) -> bool {
        let id = |at| {
            address::split(at)?.0.checked_sub(FIRST_WINDOW).filter(|&id| id < self.memory.count)
        };
        let Some((a, b)) = id(a).zip(id(b)) else { return false };
        let (old, new) = (&self.memory[a.min(b)], &self.memory[a.max(b)]);
        !old.is_live && old.heirs <= a.max(b) && old.origin == new.origin
    }

    /// The object whose window holds an address, and the offset in bytes.
    #[inline]
    pub fn locate(&mut self, address: u64) -> Option<(ObjectId, i64)> {
        let (window, offset) = address::split(address)?;
        match window.checked_sub(FIRST_WINDOW) {
            Some(id) => (id < self.memory.count).then_some((id, offset)),
            None => Some((self.adopt(window)?, offset)),
        }
    }

    fn adopt(&mut self, window: usize) -> Option<ObjectId> {
        if let Some(&known) = self.memory.adopted.get(&window) {
            return Some(known);
        }
        let extent = self.machine.memory.extent(address::of(window))?;
        let origin =
            if extent.class == Class::Constant { Origin::Constant } else { Origin::Global };
        let tag = self.machine.memory.tag(extent.start).unwrap_or(0);
        let id = self.memory.allocate(extent.size.into(), origin, tag).ok()?;
        (self.memory[id].address, self.memory[id].is_live) = (extent.start, extent.live);
        self.memory.adopted.insert(window, id);
        let program = self.machine.program;
        let global = program.module().globals.get(window).filter(|_| self.has_short_pointers);
        for &(offset, symbol) in global.into_iter().flat_map(|global| &global.addresses) {
            if let Operand::Const(address) = program.resolve(symbol) {
                self.memory[id].initialise(Cell::new(offset as i64 * 8, 32, address.into()));
            }
        }
        Some(id)
    }

    /// The object of the path's own that a number is the address of, whatever its tag bits.
    pub fn own_object(&self, bits: u64) -> Option<ObjectId> {
        let id = address::split(bits & address::MASK)?.0.checked_sub(FIRST_WINDOW)?;
        (id < self.memory.count).then_some(id)
    }

    /// Whether a number is the address of something, whatever its tag bits.
    #[inline]
    pub fn is_address(&self, bits: u64) -> bool {
        address::split(bits & address::MASK).is_some_and(|(window, _)| {
            window.checked_sub(FIRST_WINDOW).map_or_else(
                || window < self.machine.memory.object_count(),
                |id| id < self.memory.count,
            )
        })
    }

    /// The object and the first bit of an access that is allowed.
    #[inline]
    pub(crate) fn place(
        &mut self,
        address: u64,
        bytes: u64,
        write: bool,
    ) -> Outcome<(ObjectId, i64)> {
        let found = self.locate(address);
        if let Some((id, offset)) = found {
            if self.memory[id].is_elastic || self.memory[id].size.is_some() {
                self.make_room(id, offset, (bytes, write))?;
            }
            let object = &self.memory[id];
            let is_inside =
                object.bytes.start <= offset && bytes <= (object.bytes.end - offset).max(0) as u64;
            if object.is_live && is_inside && !(write && object.origin == Origin::Constant) {
                return Ok((id, offset * 8));
            }
        }
        Err(self.refusal(
            found.map(|(id, _)| id),
            Access { address, bytes, write, demand: 0, usage: Default::default() },
        ))
    }

    /// For an object whose size is open.
    #[cold]
    fn make_room(&mut self, id: ObjectId, offset: i64, (bytes, write): (u64, bool)) -> Outcome {
        let object = &mut self.memory[id];
        let end = offset.saturating_add_unsigned(bytes);
        if !object.is_elastic {
            return self.confine(id, offset.into(), (bytes, write));
        } else if offset.abs().max(end) > REACH {
            return Err(End::too_large());
        }
        object.bytes = object.bytes.start.min(offset)..object.bytes.end.max(end);
        Ok(())
    }

    /// An access is of a live object, and within it.
    pub(crate) fn confine(
        &mut self,
        id: ObjectId,
        offset: Int,
        (bytes, write): (u64, bool),
    ) -> Outcome {
        let Object { address, size, is_live, origin, bytes: Range { start, end }, .. } =
            self.memory[id];
        let last = self.logic.sub(size.unwrap_or(end.into()), bytes);
        let is_inside = self.logic.within(offset, start, last);
        if is_live && !(write && origin == Origin::Constant) && self.expect(is_inside)? {
            return Ok(());
        }
        // A sanitizer only notices what is just outside.
        let edge = self.logic.add(last, bytes);
        let is_near = self.logic.within(offset, start - bytes as i64, edge);
        self.wishes.push(is_near);
        Err(self.refusal(
            Some(id),
            Access { address, bytes, write, demand: 0, usage: Default::default() },
        ))
    }

    /// Gives an object each size that it may have, on a path of its own.
    pub fn fix_size(&mut self, id: ObjectId) -> Outcome<i64> {
        if let Some(size) = self.memory[id].size {
            let size = self.number(size, "the size of an object")?;
            if size > REACH.into() {
                return Err(End::too_large());
            }
            (self.memory[id].size, self.memory[id].bytes) = (None, 0..size as i64);
        }
        Ok(self.memory[id].bytes.end)
    }

    /// An object of some size that may be unknown.
    pub fn allocate(&mut self, size: Int, origin: Origin, tag: Tag) -> Outcome<ObjectId> {
        let known = self.logic.constant(size);
        let id = self.memory.allocate(known.unwrap_or(REACH.into()), origin, tag)?;
        if known.is_none() {
            let is_natural = self.logic.le(0, size);
            self.assume(is_natural)?;
            self.memory[id].size = Some(size);
        }
        Ok(id)
    }

    #[cold]
    fn refusal(&self, object: Option<ObjectId>, access: Access) -> End {
        let extent = self.machine.memory.extent(access.address);
        End::from(match object.map(|id| &self.memory[id]) {
            _ if extent.is_some_and(|extent| extent.class == Class::Missing) => {
                return End::not_modelled("a variable that none of the sources defines");
            }
            None if access.address < NULL_PAGE => Fault::Null(access),
            None => Fault::Wild(access),
            Some(Object { is_live: false, origin: Origin::Local, .. }) => Fault::Expired(access),
            Some(Object { is_live: false, .. }) => Fault::Freed(access),
            Some(Object { origin: Origin::Constant, .. }) if access.write => {
                Fault::ReadOnly(access)
            }
            Some(_) => Fault::OutOfBounds(access),
        })
    }
}
