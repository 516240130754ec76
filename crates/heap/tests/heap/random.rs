//! Seeded random programs and heaps, for property tests.

use heapwright_heap::{
    Field, Heap, Instance, JUNK, Kind, Patch, Root, Schema, Symbol, TypeId, Types, address,
};

use crate::sample::{field, record, tag_views};

/// SplitMix64.
pub struct Random(pub u64);

impl Random {
    pub fn word(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let x = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let x = (x ^ (x >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        x ^ (x >> 31)
    }

    pub fn below(&mut self, bound: u64) -> u64 {
        self.word() % bound
    }

    pub fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.below(items.len() as u64) as usize]
    }

    /// Records nest, overlap, are packed, share names, and end in flexible arrays.
    pub fn program(&mut self) -> (Schema, Vec<Root>) {
        let mut types = Types::default();
        types.primitive("unsigned char", 1, Kind::Int { signed: false });
        types.primitive("unsigned long", 8, Kind::Int { signed: false });
        types.primitive("float", 4, Kind::Float);
        types.primitive("double", 8, Kind::Float);
        types.primitive("long double", 16, Kind::Opaque);
        let pointer = types.pointer_to(Types::VOID);
        let mut members: Vec<TypeId> = types.ids().skip(1).collect();
        for _ in 0..4 {
            let added = self.record(&mut types, &members, pointer);
            if !types.is_flexible(added) {
                members.extend([added, types.array_of(added, Some(2))]);
            }
        }
        let symbols = (0..self.below(3))
            .map(|index| Symbol { name: format!("g\"{index}"), ty: self.pick(&members), unit: 0 })
            .collect();
        let roots = [("p", pointer), ("n", Types::LONG_LONG), ("b", Types::BOOL)];
        (Schema { types, symbols }, roots.map(|(name, ty)| Root { name: name.into(), ty }).into())
    }

    fn record(&mut self, types: &mut Types, members: &[TypeId], pointer: TypeId) -> TypeId {
        let (union, packed) = (self.below(4) == 0, self.below(4) == 0);
        let (mut fields, mut size) = (Vec::new(), 0u64);
        for index in 0..=self.below(4) {
            let ty = self.pick(members);
            let align = if packed { 1 } else { types[ty].align };
            let at = if union { 0 } else { size.next_multiple_of(align) };
            let mut next = field(&format!("f{index}"), ty, at);
            if ty == Types::INT && self.below(2) == 0 {
                let (bit, width) = (next.bit + self.below(8), 1 + self.below(24) as u32);
                next = Field { bit, width: Some(width), ..next };
            }
            size = size.max(at + types[ty].size);
            fields.push(next);
        }
        if !union && self.below(4) == 0 {
            fields.push(field("rest", types.array_of(self.pick(members), None), size));
        }
        let holder = fields.iter().find(|field| field.ty == Types::LONG_LONG);
        let views = holder.map(|holder| tag_views(types, holder, pointer)).unwrap_or_default();
        let id = types.add(record(self.pick(&["node", "tree"]), size, union, Vec::new()));
        types.get_mut(id).kind = Kind::Record { union, fields, views };
        id
    }

    pub fn instance(&mut self, schema: &Schema) -> Instance {
        let (types, mut heap) = (&schema.types, Heap::default());
        for (object, symbol) in schema.symbols.iter().enumerate() {
            let size = self.pick(&[0, types[symbol.ty].size, types[symbol.ty].size.div_ceil(2)]);
            heap.allocate(symbol.ty, size as u32);
            if size > 0 {
                let start = self.pick(&[0, 0, 3]);
                let end = self.pick(&[size * 8, size * 8, 7]) as u32;
                heap.patches.push(Patch { object: object as u32, bits: start..end });
            }
        }
        let all: Vec<TypeId> = types.ids().collect();
        for _ in 0..=self.below(5) {
            let ty = self.pick(&all);
            let size = types[ty].size * self.pick(&[1, 1, 1, 3, 0]) + self.pick(&[0, 0, 0, 5, 24]);
            let object = heap.allocate(ty, size as u32);
            heap.objects[object].freed = self.below(8) == 0;
        }
        let objects = heap.objects.len();
        heap.words.fill_with(|| self.content(objects));
        let (large, word) = (i128::from(self.word()) << 60, self.content(objects).into());
        let number = self.pick(&[-3, large, -large, word]);
        Instance { heap, args: vec![self.content(objects).into(), number, self.below(2).into()] }
    }

    fn content(&mut self, objects: usize) -> u64 {
        let target = address::of(self.below(objects as u64) as usize);
        match self.below(10) {
            0 => 0,
            1 => self.below(100),
            2 => self.pick(&[JUNK, u64::MAX, 1 << 63, f64::INFINITY.to_bits(), 0xff80_0000]),
            3 | 4 => self.word(),
            5 => target + self.below(64) - 32,
            6 => target | self.word() << 48,
            7 => address::of(objects),
            _ => target,
        }
    }
}
