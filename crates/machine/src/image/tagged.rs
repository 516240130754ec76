//! Carries objects with tags between a machine and an instance, in which a box is only a word.

use std::sync::Arc;

use heapwright_heap::{Boxed, Heap, Instance, JUNK, Patch, Schema, TypeId, Types, address};
use rustc_hash::FxHashMap;

use super::Image;
use crate::ir::Tag;
use crate::machine::Machine;
use crate::memory::Class;
use crate::permanent::Deed;
use crate::runtime::Layout;
use crate::stop::{Fault, Stop};
use crate::value::Value;

/// Past this many, boxes are made anew each time, so that they cannot fill the permanent room.
const KEPT_BOXES: usize = 1 << 12;

impl Machine<'_> {
    /// A reference of an instance, or a pointer, as the machine needs it.
    #[inline]
    pub fn place(&mut self, image: &Image, word: u64) -> Result<u64, Stop> {
        match self.program.runtime() {
            Some(_) if Boxed::is_word(word) => self.place_box(word),
            _ => Ok(image.translate(word)),
        }
    }

    /// The address of the box for a word. It is made if need be.
    #[inline]
    pub fn place_box(&mut self, word: u64) -> Result<u64, Stop> {
        let known = self.memory.lasting.boxes.get(&word).copied();
        known.map_or_else(|| self.make_box(word), Ok)
    }

    #[cold]
    fn make_box(&mut self, word: u64) -> Result<u64, Stop> {
        let (function, argument) = self.program.runtime().ok_or(Fault::BadCall)?.boxer(word);
        if self.memory.lasting.outcomes.len() >= KEPT_BOXES {
            return self.aside(function, argument).map_err(Stop::NotModelled);
        }
        let address = self.permanently(Deed::Make(function, argument))?;
        self.memory.lasting.boxes.insert(word, address);
        Ok(address)
    }

    /// The word for what a reference leads to, if that is a box.
    pub fn boxed(&self, address: u64) -> Option<u64> {
        self.layout_at(address).filter(|layout| layout.is_box)?;
        self.program.runtime()?.unbox(address, &self.memory)
    }

    /// The class of what a reference leads to, or else the nearest above it that has a type.
    pub fn class_at(&self, address: u64) -> Option<TypeId> {
        self.layout_at(address).map(|layout| layout.ty)
    }

    /// Whether a call that stops in this way throws an exception of this class.
    pub fn throws(&self, stop: &Stop, class: TypeId) -> bool {
        matches!((stop, self.program.runtime()), (Stop::Fault(fault), Some(runtime)) if runtime.is_instance(fault, class))
    }

    fn layout_at(&self, address: u64) -> Option<Arc<Layout>> {
        let (runtime, tag) =
            (self.program.runtime()?, self.memory.tag(address).ok().filter(|&tag| tag != 0)?);
        let mut layouts = self.memory.lasting.layouts.borrow_mut();
        Some(layouts.entry(tag).or_insert_with(|| runtime.layout(tag).into()).clone())
    }

    /// Makes an object of a type with `fill` in each word, and gives its address.
    #[inline]
    pub fn allocate(
        &mut self,
        ty: TypeId,
        size: u64,
        class: Class,
        fill: Value,
    ) -> Result<u64, Stop> {
        let address = self.memory.allocate(size, class, fill)?;
        if let Some(runtime) = self.program.runtime() {
            let tag = *self.memory.lasting.tags.entry(ty).or_insert_with(|| runtime.tag_of(ty));
            self.memory.label_newest(tag, 0);
        }
        Ok(address)
    }

    /// Makes an object like one of a heap, with `fill` in each word.
    pub fn allocate_like(
        &mut self,
        types: &Types,
        heap: &Heap,
        object: usize,
        class: Class,
        fill: Value,
    ) -> Result<u64, Stop> {
        let found = heap.objects[object];
        let size = if found.freed { 0 } else { u64::from(found.size) };
        if !types.is_java() || types.element(found.ty).is_some() || size <= types[found.ty].size {
            return self.allocate(found.ty, size, class, fill);
        }
        let address = self.memory.allocate(size - 8, class, fill)?;
        self.memory.label_newest(heap.words[found.words().end - 1] as Tag, 0);
        Ok(address)
    }

    /// Whether a word of an object that has a tag is a reference.
    pub fn is_reference(&self, address: u64, word: usize) -> bool {
        self.layout_at(address).is_some_and(|layout| layout.is_reference(word))
    }

    pub(super) fn import_tagged(
        &mut self,
        schema: &Schema,
        heap: &Heap,
        image: &mut Image,
    ) -> Result<(), Stop> {
        let (types, symbols) = (&schema.types, schema.symbols.len());
        for object in symbols..heap.objects.len() {
            image.addresses.push(self.allocate_like(
                types,
                heap,
                object,
                Class::Allocated,
                Value::of(0),
            )?);
        }
        let whole = (symbols..heap.objects.len())
            .map(|object| (object, 0..heap.objects[object].size.div_ceil(8)));
        let patched = heap.patches.iter().map(|Patch { object, bits }| {
            (*object as usize, bits.start / 64..bits.end.div_ceil(64))
        });
        for (object, indexes) in whole.chain(patched) {
            let (start, words) =
                (image.addresses[object], &heap.words[heap.objects[object].words()]);
            let Some(extent) = self.memory.extent(start) else { continue };
            let (layout, is_cell) =
                (self.layout_at(start), types.pointee(heap.objects[object].ty).is_some());
            for index in indexes
                .map(|index| index as usize)
                .take_while(|&index| (index as u64) < extent.size.div_ceil(8))
            {
                let is_reference =
                    layout.as_ref().map_or(is_cell, |layout| layout.is_reference(index));
                let word =
                    if is_reference { self.place(image, words[index])? } else { words[index] };
                self.memory.set_bits(
                    extent.object,
                    index as u64 * 64..(index as u64 + 1) * 64,
                    word,
                );
            }
        }
        Ok(())
    }

    pub(super) fn export_tagged(
        &self,
        schema: &Schema,
        image: &mut Image,
        args: &[Value],
    ) -> Instance {
        let mut numbers: FxHashMap<u64, usize> = image.addresses.iter().copied().zip(0..).collect();
        let mut translate = |value: Value, addresses: &mut Vec<u64>| match value.known() {
            None => JUNK,
            Some(word) if self.memory.extent(word).is_none_or(|extent| extent.start != word) => {
                word
            }
            Some(word) => self.boxed(word).unwrap_or_else(|| {
                address::of(*numbers.entry(word).or_insert_with(|| {
                    addresses.push(word);
                    addresses.len() - 1
                }))
            }),
        };
        let args = args.iter().map(|&arg| i128::from(translate(arg, &mut image.addresses) as i64));
        let mut instance = Instance { args: args.collect(), heap: Heap::default() };
        let heap = &mut instance.heap;
        while let Some(&start) = image.addresses.get(heap.objects.len()) {
            let (symbol, layout) = (schema.symbols.get(heap.objects.len()), self.layout_at(start));
            let ty = layout
                .as_ref()
                .map(|layout| layout.ty)
                .or(symbol.map(|symbol| symbol.ty))
                .unwrap_or(Types::VOID);
            let Some(extent) = self.memory.extent(start) else {
                heap.allocate(ty, 0);
                continue;
            };
            let (values, is_below) =
                (self.memory.words(extent.object), layout.as_ref().is_some_and(|of| of.is_below));
            let size = if is_below { (values.len() as u32 + 1) * 8 } else { extent.size as u32 };
            let object = heap.allocate(ty, size);
            let (is_cell, place) =
                (schema.types.pointee(ty).is_some(), heap.objects[object].words());
            let words = &mut heap.words[place];
            for (index, &value) in values.iter().enumerate() {
                let is_reference =
                    layout.as_ref().map_or(is_cell, |layout| layout.is_reference(index));
                words[index] =
                    if is_reference { translate(value, &mut image.addresses) } else { value.bits };
            }
            if is_below {
                words[values.len()] = self.memory.label(extent.object).0.into();
            }
            if symbol.is_some() && extent.size > 0 {
                heap.patches.push(Patch { object: object as u32, bits: 0..extent.size as u32 * 8 });
            }
        }
        instance
    }
}
