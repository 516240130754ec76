//! Copies the objects of a Java heap that some roots reach. Nothing has to be guessed.

use heapwright_heap::address::{self, MAX_OBJECT_BYTES, MAX_OBJECTS};
use heapwright_heap::{Boxed, Heap, Instance, Patch, Repr, Schema};
use rustc_hash::FxHashMap;

use crate::cut::{Cut, Reach, Seed};
use crate::memory::Memory;
use crate::objects::{Object, Objects};
use crate::roots::Argument;

/// All objects together may have this many bytes, as in a snapshot.
const MAX_BYTES: u64 = 1 << 30;

struct Search<'a> {
    objects: &'a dyn Objects,
    /// None for a symbol that was not reached.
    found: Vec<Option<Object>>,
    numbers: FxHashMap<u64, usize>,
    /// The symbols, and then the others in the order found. Those from `done` on are not yet followed.
    order: Vec<usize>,
    done: usize,
    most: usize,
    bytes: u64,
    unfollowed: usize,
}

/// `places` has the address of each of the schema's symbols.
pub fn cut(
    (memory, objects): (&dyn Memory, &dyn Objects),
    schema: Schema,
    places: &[Option<u64>],
    (roots, seeds): (&[Argument], &[Seed]),
    reach: Reach,
) -> Cut {
    let most = if let Reach::Nearest(most) = reach { most + places.len() } else { MAX_OBJECTS };
    let mut search = Search {
        objects,
        found: vec![None; places.len()],
        numbers: places
            .iter()
            .enumerate()
            .rev()
            .filter_map(|(index, &at)| Some((at?, index)))
            .collect(),
        order: Vec::new(),
        done: 0,
        most: most.min(MAX_OBJECTS),
        bytes: 0,
        unfollowed: 0,
    };
    let is_object =
        |&address: &u64| memory.block(address).is_some_and(|of| of.range.start == address);
    seeds.iter().map(|seed| seed.address).filter(is_object).for_each(|word| search.add(word));
    let is_word = |argument: &Argument| schema.types.pointee(argument.root.ty).is_some();
    if reach != Reach::Seeds {
        search.follow(&schema);
        roots.iter().filter(|root| is_word(root)).for_each(|root| search.add(root.value as u64));
        search.follow(&schema);
    }
    // What a saved structure merely refers to keeps its class and its identity, but not its fields.
    let whole = search.order.len();
    if reach == Reach::Seeds {
        (0..whole).for_each(|index| search.follow_one(&schema, index));
    }
    let is_stub =
        FxHashMap::from_iter(search.order.iter().zip(0..).map(|(&n, at)| (n, at >= whole)));
    let moved = |word: u64| match search.numbers.get(&word).filter(|&&n| search.found[n].is_some())
    {
        Some(&number) if objects.locate(word).is_some() => address::of(number),
        _ if word == 0 || Boxed::is_word(word) => word,
        // An object that is left out is known by its id, which must not pass for an address.
        _ => objects.boxed(word).map_or_else(|| memory.shown(word) % address::BASE, |of| of.word()),
    };
    let (mut heap, mut shortened) = (Heap::default(), 0);
    for (number, object) in search.found.iter().enumerate() {
        let symbol = schema.symbols.get(number);
        let Some(object) = object else {
            symbol.into_iter().for_each(|symbol| _ = heap.allocate(symbol.ty, 0));
            continue;
        };
        let is_cell = schema.types.class(object.ty).is_none();
        let ty = symbol.filter(|_| is_cell).map_or(object.ty, |symbol| symbol.ty);
        let slots = kept(object);
        shortened += usize::from(slots < object.slots);
        heap.allocate(
            ty,
            if is_cell { schema.types[ty].size } else { slots * object.stride } as u32,
        );
        for slot in (0..slots).filter(|_| !is_stub[&number]) {
            let Some(scalar) = object.scalar(&schema.types, slot) else { continue };
            let bits = match objects.slot(object, slot) {
                Some(word) if matches!(scalar.repr, Repr::Pointer { .. }) => moved(word),
                bits => bits.unwrap_or(1),
            };
            heap.set_bits(number, scalar.bit, scalar.width, bits);
        }
        let bits = 0..heap.objects[number].size * 8;
        heap.patches.extend(symbol.map(|_| Patch { object: number as u32, bits }));
    }
    let argument =
        |root: &Argument| if is_word(root) { moved(root.value as u64).into() } else { root.value };
    Cut {
        instance: Instance { heap, args: roots.iter().map(argument).collect() },
        roots: roots.iter().map(|argument| argument.root.clone()).collect(),
        addresses: search.found.iter().map(|object| object.map_or(0, |of| of.address)).collect(),
        unfollowed: search.unfollowed,
        shortened,
        schema,
    }
}

/// How many slots of an object are copied.
fn kept(object: &Object) -> u64 {
    object.slots.min(MAX_OBJECT_BYTES / object.stride)
}

impl Search<'_> {
    fn add(&mut self, word: u64) {
        let known = self.numbers.get(&word).copied();
        let is_new = known.is_none_or(|number| self.found[number].is_none());
        let Some(object) = self.objects.locate(word).filter(|_| is_new) else { return };
        if known.is_none() && (self.found.len() >= self.most || self.bytes > MAX_BYTES) {
            return self.unfollowed += 1;
        }
        let number = known.unwrap_or_else(|| {
            self.found.push(None);
            self.numbers.insert(word, self.found.len() - 1);
            self.found.len() - 1
        });
        self.found[number] = Some(object);
        self.order.push(number);
        self.bytes += kept(&object) * object.stride;
    }

    fn follow(&mut self, schema: &Schema) {
        while self.done < self.order.len() {
            self.follow_one(schema, self.done);
            self.done += 1;
        }
    }

    fn follow_one(&mut self, schema: &Schema, index: usize) {
        let (objects, types) = (self.objects, &schema.types);
        let Some(object) = self.found[self.order[index]] else { return };
        objects.links(&object, &mut |slot, _| {
            if slot < kept(&object) && object.scalar(types, slot).is_some() {
                self.add(objects.slot(&object, slot).unwrap_or(0));
            }
        });
    }
}
