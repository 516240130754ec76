//! Carries heaps between a machine and the [`Instance`]s that the other crates speak.

mod tagged;

use heapwright_heap::{Heap, Instance, JUNK, Patch, Schema, Types, address};
use rustc_hash::FxHashMap;

use crate::machine::Machine;
use crate::memory::Class;
use crate::permanent::Deed;
use crate::stop::Stop;
use crate::value::Value;

/// Where the objects of an instance lie in a machine.
#[derive(Clone, Debug, Default)]
pub struct Image {
    /// The address of each object's first byte, the symbols first.
    pub addresses: Vec<u64>,
}

impl Image {
    /// A word of the instance, or an argument, as the machine needs it.
    pub fn translate(&self, word: u64) -> u64 {
        match address::split(word & address::MASK) {
            Some((object, _)) if object < self.addresses.len() => {
                word.wrapping_sub(address::of(object)).wrapping_add(self.addresses[object])
            }
            _ => word,
        }
    }
}

impl Machine<'_> {
    /// The image of an instance that has only the symbols. One that the code lacks is an empty object.
    pub fn symbols(&mut self, schema: &Schema) -> Result<Image, Stop> {
        let mut image = Image::default();
        for symbol in &schema.symbols {
            image.addresses.push(match self.program.address_of(&symbol.name, symbol.unit) {
                _ if let Some(runtime) = self.program.runtime() => {
                    self.permanently(Deed::Make(runtime.locator(symbol), 0))?
                }
                Some(address) => address,
                None => self.memory.allocate(0, Class::Global, Value::default())?,
            });
        }
        Ok(image)
    }

    /// Adds an instance's objects to the memory, and sets the bits of globals that it patches.
    pub fn import(&mut self, schema: &Schema, instance: &Instance) -> Result<Image, Stop> {
        self.import_heap(schema, &instance.heap)
    }

    pub fn import_heap(&mut self, schema: &Schema, heap: &Heap) -> Result<Image, Stop> {
        let mut image = self.symbols(schema)?;
        if self.program.runtime().is_some() {
            return self.import_tagged(schema, heap, &mut image).map(|()| image);
        }
        let (symbols, first) = (image.addresses.len(), self.memory.object_count());
        let objects = heap.objects.get(symbols..).unwrap_or_default();
        image.addresses.extend((first..first + objects.len()).map(address::of));
        for object in objects {
            let start =
                self.memory.allocate(object.size.into(), Class::Allocated, Value::default())?;
            let words = &heap.words[object.words()];
            for (to, &word) in self.memory.newest_words().iter_mut().zip(words) {
                *to = Value::of(image.translate(word));
            }
            if object.freed {
                self.memory.free(start)?;
            }
        }
        for Patch { object, bits } in &heap.patches {
            let words = &heap.words[heap.objects[*object as usize].words()];
            let global = self.memory.extent(image.addresses[*object as usize]);
            let Some(global) = global.filter(|global| global.size * 8 >= bits.end.into()) else {
                continue;
            };
            let (mut bit, end) = (u64::from(bits.start), u64::from(bits.end));
            while bit < end {
                let (word, next) = (image.translate(words[bit as usize / 64]), (bit | 63) + 1);
                self.memory.set_bits(global.object, bit..next.min(end), word >> (bit % 64));
                bit = next;
            }
        }
        Ok(image)
    }

    /// The objects of `image`, which keep their numbers, then whatever else they and `args` reach,
    /// which is added to it. Only symbols and objects with tags get types, and bits that have no
    /// value become junk.
    pub fn export(&self, schema: &Schema, image: &mut Image, args: &[Value]) -> Instance {
        if self.program.runtime().is_some() {
            return self.export_tagged(schema, image, args);
        }
        let memory = &self.memory;
        // A function is in no object, so it is found by its address.
        let key = |address: u64| memory.extent(address).map_or(address, |extent| extent.start);
        let mut numbers: FxHashMap<u64, usize> =
            image.addresses.iter().map(|&address| key(address)).zip(0..).collect();
        let mut translate = |value: Value, addresses: &mut Vec<u64>| {
            let Some(word) = value.known() else { return value.bits | JUNK & value.unknown };
            let start = key(word);
            let number = match numbers.get(&start) {
                Some(&number) => number,
                None if memory.extent(word).is_none() => return word,
                None => {
                    numbers.insert(start, addresses.len());
                    addresses.push(start);
                    addresses.len() - 1
                }
            };
            word.wrapping_sub(start).wrapping_add(address::of(number))
        };
        let mut instance = Instance::default();
        let args = args.iter().map(|&arg| translate(arg, &mut image.addresses) as i64);
        instance.args = args.map(i128::from).collect();
        let heap = &mut instance.heap;
        while let Some(&start) = image.addresses.get(heap.objects.len()) {
            let (symbol, extent) = (schema.symbols.get(heap.objects.len()), memory.extent(start));
            let size = extent.map_or(0, |extent| extent.size as u32);
            let index = heap.allocate(symbol.map_or(Types::VOID, |symbol| symbol.ty), size);
            let Some(extent) = extent else { continue };
            heap.objects[index].freed = !extent.live;
            let words = &mut heap.words[heap.objects[index].words()];
            for (to, &value) in words.iter_mut().zip(memory.words(extent.object)) {
                *to = translate(value, &mut image.addresses);
            }
            if symbol.is_some() && extent.class == Class::Global && size > 0 {
                heap.patches.push(Patch { object: index as u32, bits: 0..size * 8 });
            }
        }
        instance
    }
}
