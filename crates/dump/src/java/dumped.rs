//! An HPROF dump as objects with types.
//!
//! Its addresses are made up, so that every field can have the eight bytes that its type gives it.
//! Reports show the dump's own ids instead.

use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use heapwright_heap::{BoxKind, Boxed, TypeId};
use rustc_hash::FxHashSet;

use super::typed::{Boxing, Typed};
use super::values::{Values, is_small};
use crate::hprof::{Basic, Cell, Form, MISSING, Member, Store};
use crate::memory::{Absence, Area, Block, BlockKind, Memory};
use crate::objects::{Object, Objects};

/// Where the store's objects start, and how far apart its cells are.
const STORE: u64 = 1 << 40;
const CELL: u64 = 32;
/// An array that is on disk is at its offset from here.
const VAULT: u64 = 1 << 46;

pub struct Dumped {
    pub(super) store: Store,
    pub(super) layouts: Vec<Typed>,
    /// For each static field, what reports call it, and whether it may be `final`.
    pub(super) statics: Vec<(Cell, String, bool)>,
    /// The classes whose interfaces are not known.
    pub(super) guessed: FxHashSet<TypeId>,
    pub(super) values: Mutex<Values>,
}

impl Dumped {
    #[inline(always)]
    fn typed(&self, cell: Cell) -> &Typed {
        &self.layouts[self.store.kind(cell)]
    }

    /// The object that starts at an address, or for one on disk holds it.
    #[inline(always)]
    pub(super) fn cell(&self, word: u64) -> Option<Cell> {
        match word.wrapping_sub(STORE) {
            within if within < self.store.size() as u64 * 8 => Some((within / CELL) as Cell),
            _ if word == 0 || word >> 48 != 0 => None,
            _ => self.long_array(word.checked_sub(VAULT)?),
        }
    }

    fn long_array(&self, offset: u64) -> Option<Cell> {
        let arrays = &self.store.long_arrays;
        let after = arrays.partition_point(|&array| self.address(array) - VAULT <= offset);
        arrays[..after].last().copied()
    }

    #[inline(always)]
    pub(super) fn address(&self, cell: Cell) -> u64 {
        let deposit = match self.typed(cell).form {
            Form::Array(basic) => self.store.deposit(cell, basic),
            _ => None,
        };
        deposit.map_or(STORE + u64::from(cell) * CELL, |offset| VAULT + offset)
    }

    /// None for a box.
    #[inline(always)]
    pub(super) fn object(&self, cell: Cell) -> Option<Object> {
        let Typed { ty, form, slots, boxing: None } = self.typed(cell) else { return None };
        let (slots, stride) = match *form {
            Form::Array(Basic::Reference) => (self.store.length(cell), 8),
            Form::Array(basic) => (self.store.length(cell), basic.bytes() as u64),
            _ => (slots.len().max(1) as u64, 8),
        };
        let address = self.address(cell);
        let position = match address.checked_sub(VAULT) {
            Some(offset) => self.store.size() as u64 + offset,
            None => u64::from(cell) * 4,
        };
        let is_constant = matches!(form, Form::Static(_)) && self.as_static(cell)?.2;
        Some(Object {
            address,
            ty: *ty,
            slots,
            stride,
            position,
            is_constant,
            handle: cell as usize,
        })
    }

    fn as_static(&self, cell: Cell) -> Option<&(Cell, String, bool)> {
        self.statics.get(self.statics.binary_search_by_key(&cell, |field| field.0).ok()?)
    }

    /// What a reference holds. None if the dump lacks it.
    #[inline(always)]
    pub(super) fn word_of(&self, cell: Cell) -> Option<u64> {
        if cell <= MISSING {
            return (cell == 0).then_some(0);
        }
        match self.typed(cell).boxing {
            None => Some(self.address(cell)),
            Some(Boxing::Number(kind, member)) if is_small(kind, self.number(cell, member)) => {
                Some(kind.word(self.number(cell, member)))
            }
            Some(_) => Some(self.shared(&self.value(cell)?, Some(cell))),
        }
    }

    #[inline(always)]
    fn number(&self, cell: Cell, member: Member) -> i128 {
        let bits = self.store.bits(cell, member.offset, member.basic);
        match member.basic {
            Basic::Byte => (bits as i8).into(),
            Basic::Short => (bits as i16).into(),
            Basic::Int => (bits as i32).into(),
            _ => (bits as i64).into(),
        }
    }

    fn value(&self, cell: Cell) -> Option<Boxed> {
        Some(match self.typed(cell).boxing? {
            Boxing::Text { value, coder } => Boxed::Text(self.store.text(cell, value, coder)?),
            Boxing::Number(kind, member) => match (kind, self.number(cell, member)) {
                (BoxKind::Float, bits) => {
                    Boxed::Real(kind, f64::from(f32::from_bits(bits as u32)).to_bits())
                }
                (BoxKind::Double, bits) => Boxed::Real(kind, bits as u64),
                (_, number) => Boxed::Number(kind, number),
            },
        })
    }

    fn shared(&self, value: &Boxed, cell: Option<Cell>) -> u64 {
        let mut values = self.values.lock().unwrap_or_else(PoisonError::into_inner);
        let first = values.first(value, cell, |other| self.value(other));
        first.map_or_else(|| value.word(), |first| self.address(first))
    }

    #[inline(always)]
    fn read(&self, cell: Cell, member: Member) -> Option<u64> {
        let bits = self.store.bits(cell, member.offset, member.basic);
        if member.basic == Basic::Reference { self.word_of(bits as Cell) } else { Some(bits) }
    }

    /// The object that holds an address, which need not come from this heap.
    fn around(&self, address: u64) -> Option<Object> {
        let cell = self.cell(address)?;
        let object = self.object(if address < VAULT { self.store.around(cell)? } else { cell })?;
        (address == object.address || object.bytes().contains(&address)).then_some(object)
    }
}

impl Objects for Dumped {
    #[inline]
    fn locate(&self, word: u64) -> Option<Object> {
        self.object(self.cell(word)?)
    }

    #[inline]
    fn slot(&self, object: &Object, slot: u64) -> Option<u64> {
        let cell = object.handle as Cell;
        let Typed { form, slots, .. } = self.typed(cell);
        match *form {
            Form::Array(Basic::Reference) => {
                self.word_of(self.store.element(cell, Basic::Reference, slot)? as Cell)
            }
            Form::Array(basic) => self.store.element(cell, basic, slot),
            _ => slots.get(slot as usize).map_or(Some(0), |&member| self.read(cell, member?)),
        }
    }

    fn boxed(&self, word: u64) -> Option<Boxed> {
        match self.cell(word) {
            Some(cell) => {
                self.value(self.store.around(cell).filter(|&at| self.address(at) == word)?)
            }
            None => Boxed::of(word),
        }
    }

    fn word(&self, boxed: &Boxed) -> u64 {
        match *boxed {
            Boxed::Number(kind, number) if is_small(kind, number) => kind.word(number),
            Boxed::Number(kind @ (BoxKind::Float | BoxKind::Double), number) => {
                self.shared(&Boxed::Real(kind, (number as f64).to_bits()), None)
            }
            Boxed::Number(BoxKind::String, _) => {
                self.shared(&Boxed::of(boxed.word()).unwrap_or(boxed.clone()), None)
            }
            _ => self.shared(boxed, None),
        }
    }

    fn within(&self, addresses: Range<u64>) -> Box<dyn Iterator<Item = Object> + '_> {
        let [from, to] = [addresses.start, addresses.end].map(|address| {
            Cell::try_from(address.saturating_sub(STORE) / CELL).unwrap_or(Cell::MAX)
        });
        let cells = self.store.cells_from(from).take_while(move |&cell| cell < to);
        Box::new(
            cells
                .filter_map(|cell| self.object(cell))
                .filter(move |object| addresses.contains(&object.address)),
        )
    }

    fn links(&self, object: &Object, each: &mut dyn FnMut(u64, u64)) {
        let cell = object.handle as Cell;
        let mut link = |slot, offset| match self.store.reference(cell, offset) {
            ..=MISSING => {}
            target => each(slot, STORE + u64::from(target) * CELL),
        };
        let Typed { form, slots, .. } = self.typed(cell);
        if let Form::Array(_) = form {
            return self.store.offsets(cell, |offset| link(Store::index_at(offset), offset));
        }
        for (slot, member) in (0..).zip(slots) {
            let reference = member.filter(|member| member.basic == Basic::Reference);
            reference.into_iter().for_each(|member| link(slot, member.offset));
        }
    }

    fn hidden_field(&self, object: &Object, name: &str) -> Option<(TypeId, Option<u64>)> {
        let cell = object.handle as Cell;
        let member = self.store.member(self.store.layout(cell), name)?;
        let alike = self.layouts.iter().find(|typed| typed.form == Form::Static(member.basic))?;
        Some((alike.ty, self.read(cell, member)))
    }

    fn knows_interfaces(&self, ty: TypeId) -> bool {
        !self.guessed.contains(&ty)
    }
}

impl Memory for Dumped {
    fn objects(&self) -> Option<&dyn Objects> {
        Some(self)
    }

    fn area(&self, _: u64) -> Result<Area<'_>, Absence> {
        Err(Absence::Missing)
    }

    fn block(&self, address: u64) -> Option<Block<'_>> {
        let object = self.around(address)?;
        let field = self.as_static(object.handle as Cell);
        let kind = field.map_or(BlockKind::Allocated, |(_, name, _)| BlockKind::Global(name));
        Some(Block { range: object.bytes(), kind, ty: Some(object.ty) })
    }

    fn writable(&self) -> Vec<Area<'_>> {
        Vec::new()
    }

    fn number(&self, _: u64) -> Option<usize> {
        None
    }

    fn shown(&self, address: u64) -> u64 {
        self.around(address).map_or(address, |object| self.store.id(object.handle as Cell))
    }

    fn granted(&self, size: u64) -> u64 {
        size
    }

    fn bits(&self, address: u64, bit: u64, width: u32) -> Result<u64, Absence> {
        let address = address.wrapping_add(bit / 8);
        let object = self.around(address).filter(|object| object.slots > 0);
        let object = object.ok_or(Absence::Unmapped)?;
        let bits = self.slot(&object, (address - object.address) / object.stride);
        Ok(bits.ok_or(Absence::Missing)? & u64::MAX >> (64 - width))
    }
}
