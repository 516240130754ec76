//! A dump's objects, side by side in one run of bytes.
//!
//! Each starts on a cell of four bytes, with the number of its layout and the code of its id. An
//! array then has its length. Numbers are big-endian, as in the file.

use std::sync::Arc;

use super::ids::{Codes, Ranked};
use super::input::number;
use super::vault::Vault;
use super::{Basic, Class, Flaw, GcRoot, Outcome, Static};

/// Where an object starts, in fours of bytes. Zero is null.
pub type Cell = u32;
/// Stands for an object that is referred to, but is not in the dump.
pub const MISSING: Cell = 1;

pub(super) const HEADER: usize = 8;
/// An array of numbers with more bytes than this is in the vault, and has its offset there.
pub(super) const MAX_INLINE: u64 = 32;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    Instance,
    Array(Basic),
    /// A static field. Its index is in the place of an id.
    Static(Basic),
    /// A `java.lang.Class`.
    Mirror,
}

pub struct Layout {
    pub form: Form,
    /// None where the form says it all.
    pub class: Option<usize>,
    /// Those of the class, then those of its superclass, and so on.
    pub members: Vec<Member>,
    /// The offsets of the members that are references.
    pub references: Vec<usize>,
    /// That of an object, unless it is an array.
    pub(super) bytes: usize,
}

#[derive(Clone, Copy)]
pub struct Member {
    /// The class that declares it, and its index there.
    pub field: (usize, usize),
    pub basic: Basic,
    pub offset: usize,
}

#[derive(Default)]
pub struct Store {
    pub classes: Vec<Class>,
    pub layouts: Vec<Layout>,
    pub statics: Vec<Static>,
    pub roots: Vec<GcRoot>,
    /// The arrays that are in the vault, in order.
    pub long_arrays: Vec<Cell>,
    pub(super) bytes: Vec<u8>,
    pub(super) codes: Codes,
    pub(super) vault: Vault,
    pub(super) starts: Ranked,
}

impl Layout {
    pub(super) fn new(
        form: Form,
        class: Option<usize>,
        fields: impl IntoIterator<Item = ((usize, usize), Basic)>,
    ) -> Layout {
        let (mut members, mut references, mut offset) = (Vec::new(), Vec::new(), HEADER);
        for (field, basic) in fields {
            members.push(Member { field, basic, offset });
            references.extend((basic == Basic::Reference).then_some(offset));
            offset += basic.bytes();
        }
        Layout { form, class, members, references, bytes: offset.next_multiple_of(4) }
    }
}

impl Store {
    /// In bytes.
    pub fn size(&self) -> usize {
        self.bytes.len()
    }

    #[inline(always)]
    pub fn bits(&self, cell: Cell, offset: usize, basic: Basic) -> u64 {
        let at = cell as usize * 4 + offset;
        number(&self.bytes[at..at + basic.bytes()])
    }

    #[inline(always)]
    pub fn reference(&self, cell: Cell, offset: usize) -> Cell {
        self.bits(cell, offset, Basic::Reference) as Cell
    }

    /// An index into [`Store::layouts`].
    #[inline(always)]
    pub fn kind(&self, cell: Cell) -> usize {
        self.reference(cell, 0) as usize
    }

    #[inline(always)]
    pub fn layout(&self, cell: Cell) -> &Layout {
        &self.layouts[self.kind(cell)]
    }

    /// Zero for a static field.
    pub fn id(&self, cell: Cell) -> u64 {
        if self.as_static(cell).is_some() { 0 } else { self.codes.id(self.reference(cell, 4)) }
    }

    pub fn as_static(&self, cell: Cell) -> Option<&Static> {
        let is_static = matches!(self.layout(cell).form, Form::Static(_));
        is_static.then(|| &self.statics[self.reference(cell, 4) as usize])
    }

    pub fn value(&self, field: &Static) -> u64 {
        self.bits(field.cell, HEADER, field.basic)
    }

    #[inline(always)]
    pub fn length(&self, array: Cell) -> u64 {
        self.reference(array, HEADER).into()
    }

    /// Where the elements are in the vault, if they are.
    #[inline(always)]
    pub fn deposit(&self, array: Cell, basic: Basic) -> Option<u64> {
        let is_long =
            basic != Basic::Reference && self.length(array) * basic.bytes() as u64 > MAX_INLINE;
        is_long.then(|| self.bits(array, HEADER + 4, Basic::Long))
    }

    /// Fills `bytes` with the elements from `first` on, which the array must have.
    #[inline]
    pub fn elements(&self, array: Cell, basic: Basic, first: u64, bytes: &mut [u8]) -> Option<()> {
        let skipped = first * basic.bytes() as u64;
        if let Some(offset) = self.deposit(array, basic) {
            return self.vault.read(offset + skipped, bytes);
        }
        let at = array as usize * 4 + HEADER + 4 + skipped as usize;
        bytes.copy_from_slice(&self.bytes[at..at + bytes.len()]);
        Some(())
    }

    #[inline]
    pub fn element(&self, array: Cell, basic: Basic, index: u64) -> Option<u64> {
        if basic == Basic::Reference {
            return Some(self.reference(array, HEADER + 4 + 4 * index as usize).into());
        }
        let mut bytes = [0; 8];
        self.elements(array, basic, index, &mut bytes[8 - basic.bytes()..])?;
        Some(u64::from_be_bytes(bytes))
    }

    pub fn name(&self, member: &Member) -> &Arc<str> {
        &self.classes[member.field.0].fields[member.field.1].0
    }

    /// The field that Java means by this name, in an instance.
    pub fn member(&self, layout: &Layout, name: &str) -> Option<Member> {
        let members = layout.members.iter().filter(|_| layout.form == Form::Instance);
        members.copied().find(|member| **self.name(member) == *name)
    }

    /// The UTF-16 units of a `String`. Since Java 9 they are bytes, one or two for each.
    pub fn text(&self, string: Cell, value: Member, coder: Option<Member>) -> Option<Arc<[u16]>> {
        let array = Some(self.reference(string, value.offset)).filter(|&array| array > MISSING)?;
        let Form::Array(basic @ (Basic::Byte | Basic::Char)) = self.layout(array).form else {
            return None;
        };
        let mut bytes = vec![0; self.length(array) as usize * basic.bytes()];
        self.elements(array, basic, 0, &mut bytes)?;
        let pairs = bytes.as_chunks().0.iter().copied();
        Some(match coder.map(|coder| self.bits(string, coder.offset, coder.basic)) {
            _ if basic == Basic::Char => pairs.map(u16::from_be_bytes).collect(),
            Some(1) => pairs.map(u16::from_le_bytes).collect(),
            _ => bytes.iter().copied().map(u16::from).collect(),
        })
    }

    /// The string in a field of an object, if it has both.
    pub fn text_in(&self, object: Cell, field: &str) -> Option<String> {
        let reference = |cell: Cell, name| {
            let member = self.member(self.layout(Some(cell).filter(|&cell| cell > MISSING)?), name);
            member.filter(|member| member.basic == Basic::Reference)
        };
        let string = self.reference(object, reference(object, field)?.offset);
        let (value, layout) = (reference(string, "value")?, self.layout(string));
        Some(String::from_utf16_lossy(&self.text(string, value, self.member(layout, "coder"))?))
    }

    #[inline(always)]
    fn after(&self, cell: Cell) -> Cell {
        let bytes = match self.layout(cell) {
            &Layout { form: Form::Array(basic), .. } => match self.deposit(cell, basic) {
                Some(_) => HEADER + 12,
                None => HEADER + 4 + self.length(cell) as usize * basic.bytes(),
            },
            layout => layout.bytes,
        };
        cell + bytes.div_ceil(4) as Cell
    }

    /// The objects from the one around this cell on.
    pub fn cells_from(&self, cell: Cell) -> impl Iterator<Item = Cell> {
        let within = |cell: Cell| Some(cell).filter(|&cell| (cell as usize) < self.bytes.len() / 4);
        let first = within(cell.max(MISSING + 1)).map(|cell| self.around(cell).unwrap_or(cell));
        std::iter::successors(first, move |&cell| within(self.after(cell)))
    }

    pub fn cells(&self) -> impl Iterator<Item = Cell> {
        self.cells_from(0)
    }

    pub fn around(&self, cell: Cell) -> Option<Cell> {
        self.starts.at_most(cell)
    }

    /// Calls `each` with the offset of each reference of an object, null or not.
    #[inline(always)]
    pub fn offsets(&self, cell: Cell, each: impl FnMut(usize)) {
        match self.layout(cell) {
            Layout { form: Form::Array(Basic::Reference), .. } => {
                (0..self.length(cell) as usize).map(|index| HEADER + 4 + 4 * index).for_each(each)
            }
            layout => layout.references.iter().copied().for_each(each),
        }
    }

    /// The index of the element of an array of references that is at this offset.
    pub fn index_at(offset: usize) -> u64 {
        (offset - HEADER - 4) as u64 / 4
    }

    /// Turns each reference from a code into a cell, and gives what does so for others.
    pub(super) fn resolve(&mut self) -> Outcome<impl Fn(u32) -> Cell + use<>> {
        let has_id = |&cell: &Cell| !matches!(self.layout(cell).form, Form::Static(_));
        let coded = || self.cells().filter(has_id).map(|cell| (self.reference(cell, 4), cell));
        let present = Ranked::new(self.codes.end(), coded().map(|(code, _)| code));
        let present = present.map_err(|code| {
            let id = self.codes.id(code);
            Flaw::Damaged(format!("the dump is corrupt: two objects have the id {id:#x}"))
        })?;
        let mut cells = vec![0; present.count];
        for (rank, cell) in coded().filter_map(|(code, cell)| Some((present.rank(code)?, cell))) {
            cells[rank] = cell;
        }
        let cell_of = move |code| match code {
            0 => 0,
            _ => present.rank(code).map_or(MISSING, |rank| cells[rank]),
        };
        let mut cell = MISSING + 1;
        while (cell as usize) < self.bytes.len() / 4 {
            let (start, next, kind) = (cell as usize * 4, self.after(cell), self.kind(cell));
            let object = &mut self.bytes[start..next as usize * 4];
            let change = |bytes: &mut [u8; 4]| {
                *bytes = cell_of(u32::from_be_bytes(*bytes)).to_be_bytes();
            };
            if self.layouts[kind].form == Form::Array(Basic::Reference) {
                object[HEADER + 4..].as_chunks_mut().0.iter_mut().for_each(change);
            }
            for &offset in &self.layouts[kind].references {
                object[offset..].first_chunk_mut().into_iter().for_each(change);
            }
            cell = next;
        }
        Ok(cell_of)
    }
}
