//! Objects whose bits are terms. Each keeps what it held at the start apart from what was written.

use std::ops::Range;

use heapwright_heap::address;
use heapwright_logic::Int;
use heapwright_machine::ir::Tag;
use heapwright_machine::{Access, Class, Fault};
use rustc_hash::FxHashMap;

use crate::end::{End, Outcome};
use crate::state::State;

/// Counts from 0 on each path.
pub type ObjectId = usize;

/// The machine's own objects have the windows below this.
const FIRST_WINDOW: usize = address::MAX_OBJECTS / 2;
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
    /// What has no cell is zero.
    pub is_zeroed: bool,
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
            return Err(End::not_modelled("an object of over 8 MiB"));
        } else if FIRST_WINDOW + self.count == address::MAX_OBJECTS {
            return Err(End::not_modelled("over half a million objects"));
        }
        let id = self.count;
        self.count += 1;
        self.objects.resize_with(self.objects.len().max(self.count), Object::default);
        let object = &mut self.objects[id];
        object.initial.clear();
        object.written.clear();
        (object.address, object.bytes) = (address::of(FIRST_WINDOW + id), 0..size as i64);
        (object.tag, object.origin, object.is_live, object.is_zeroed) = (tag, origin, true, false);
        Ok(id)
    }
}

impl State<'_> {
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
