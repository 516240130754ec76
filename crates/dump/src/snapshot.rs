//! An instance as memory, in which each object is an area and a block of its own.

use std::ops::Range;

use heapwright_heap::{Boxed, Instance, Kind, Root, Schema, TypeId, address};

use crate::memory::{Absence, Area, Block, BlockKind, Memory, extract};
use crate::objects::{Object, Objects};

pub struct Snapshot {
    pub instance: Instance,
    pub roots: Vec<Root>,
    pub symbols: Vec<heapwright_heap::Symbol>,
    bytes: Vec<u8>,
    objects: Vec<Stored>,
    is_java: bool,
}

struct Stored {
    /// Where it starts in `bytes`.
    position: usize,
    size: usize,
    ty: TypeId,
    is_code: bool,
    /// In Java, the bytes of a field or an element.
    stride: u64,
}

impl Snapshot {
    pub fn new(schema: &Schema, roots: Vec<Root>, instance: Instance) -> Snapshot {
        let (mut bytes, mut objects) = (Vec::new(), Vec::new());
        for (index, object) in instance.heap.objects.iter().enumerate() {
            let declared = schema.symbols.get(index).map(|symbol| &schema.types[symbol.ty]);
            // What a snapshot does not hold of a global reads as zero.
            let whole = declared.map_or(0, |ty| ty.size.min(address::MAX_OBJECT_BYTES));
            let (position, size) = (bytes.len(), whole.max(object.size.into()) as usize);
            bytes.extend(instance.heap.words[object.words()].iter().flat_map(|w| w.to_le_bytes()));
            bytes.resize(position + size.next_multiple_of(8), 0);
            let is_code = declared.is_some_and(|ty| matches!(ty.kind, Kind::Function(_)));
            let stride = match schema.types.element(object.ty) {
                Some(element) => schema.types[element].size,
                None => schema.types[object.ty].size.min(8),
            };
            objects.push(Stored { position, size, ty: object.ty, is_code, stride: stride.max(1) });
        }
        Snapshot {
            instance,
            roots,
            symbols: schema.symbols.clone(),
            bytes,
            objects,
            is_java: schema.types.is_java(),
        }
    }

    fn area_of(&self, object: usize) -> Area<'_> {
        let Stored { position, size, .. } = self.objects[object];
        let bytes = &self.bytes[position..position + size];
        Area { start: address::of(object), bytes, position: position as u64 }
    }
}

impl Objects for Snapshot {
    fn locate(&self, word: u64) -> Option<Object> {
        let (handle, _) = self.instance.heap.locate(word).filter(|&(_, offset)| offset == 0)?;
        let Stored { position, size, ty, stride, .. } = self.objects[handle];
        let (slots, position) = (size as u64 / stride, position as u64);
        Some(Object { address: word, ty, slots, stride, position, is_constant: false, handle })
    }

    fn slot(&self, object: &Object, slot: u64) -> Option<u64> {
        let bytes = self.area_of(object.handle).from(object.address + slot * object.stride);
        Some(extract(bytes, 0, object.stride.min(8) as u32 * 8))
    }

    fn boxed(&self, word: u64) -> Option<Boxed> {
        Boxed::of(word)
    }

    fn word(&self, boxed: &Boxed) -> u64 {
        boxed.word()
    }

    fn within(&self, addresses: Range<u64>) -> Box<dyn Iterator<Item = Object> + '_> {
        let all = (0..self.objects.len()).map(address::of);
        Box::new(all.filter(move |at| addresses.contains(at)).filter_map(|at| self.locate(at)))
    }

    fn links(&self, object: &Object, each: &mut dyn FnMut(u64, u64)) {
        for slot in (0..object.slots).filter(|_| object.stride == 8) {
            let word = self.slot(object, slot).filter(|&word| self.locate(word).is_some());
            word.into_iter().for_each(|word| each(slot, word));
        }
    }
}

impl Memory for Snapshot {
    fn objects(&self) -> Option<&dyn Objects> {
        self.is_java.then_some(self)
    }

    fn area(&self, address: u64) -> Result<Area<'_>, Absence> {
        let area = self.instance.heap.locate(address).map(|(object, _)| self.area_of(object));
        area.filter(|area| !area.from(address).is_empty()).ok_or(Absence::Unmapped)
    }

    fn block(&self, address: u64) -> Option<Block<'_>> {
        let (object, _) = self.instance.heap.locate(address)?;
        let (area, stored) = (self.area_of(object), &self.objects[object]);
        let kind = match self.symbols.get(object) {
            _ if self.instance.heap.objects[object].freed => BlockKind::Freed,
            Some(symbol) if stored.is_code => BlockKind::Function(&symbol.name),
            Some(symbol) => BlockKind::Global(&symbol.name),
            None => BlockKind::Allocated,
        };
        Some(Block { range: area.start..area.end(), kind, ty: Some(stored.ty) })
    }

    fn writable(&self) -> Vec<Area<'_>> {
        (0..self.objects.len()).map(|object| self.area_of(object)).collect()
    }

    fn number(&self, address: u64) -> Option<usize> {
        Some(self.instance.heap.locate(address)?.0.checked_sub(self.symbols.len())? + 1)
    }

    fn granted(&self, size: u64) -> u64 {
        size
    }
}
