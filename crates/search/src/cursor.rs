//! Lists the instances of a block by turning an odometer, rewriting one heap in place.
//!
//! The wheels are the calls of the current instance, in preorder. A step turns the last wheel that
//! has an alternative left and rebuilds those after it, so it meets no dead end and allocates nothing.

use heapwright_heap::{Instance, Object, address};
use num_bigint::BigUint;
use num_traits::{One, Zero};

use crate::block::{Block, Contents};
use crate::combination;
use crate::table::{Alternative, Footprint, Group, Product, Source, Write};

/// Where an object's origin is: in the heap's words, and as an address.
#[derive(Clone, Copy)]
struct Slot {
    word: isize,
    address: u64,
}

#[derive(Clone, Copy)]
struct Wheel<'a> {
    /// The current alternative, and those still to come.
    current: &'a Alternative,
    rest: &'a [Alternative],
    start: Footprint,
    /// Where its slots start, and where those that its caller gave it end.
    slots: usize,
    given: usize,
    /// The caller's wheel, and which of its parts this is.
    caller: usize,
    part: usize,
}

pub struct Cursor<'a> {
    block: &'a Block,
    instance: Instance,
    wheels: Vec<Wheel<'a>>,
    slots: Vec<Slot>,
    keys: Vec<i128>,
    /// For each run of keys that is left to choose, the current choice.
    chosen: Vec<Vec<u64>>,
}

impl<'a> Cursor<'a> {
    /// A cursor at instance number `rank`, which must be below the block's count.
    pub fn new(block: &'a Block, rank: BigUint) -> Self {
        let (wheels, slots, keys, chosen) = Default::default();
        let mut cursor =
            Cursor { block, instance: Instance::default(), wheels, slots, keys, chosen };
        if let Contents::Many(product, groups) = &block.0 {
            cursor.seek(product, groups, rank);
        }
        cursor
    }

    #[inline]
    pub fn instance(&self) -> &Instance {
        match &self.block.0 {
            Contents::One(instance) => instance,
            Contents::Many(..) => &self.instance,
        }
    }

    /// Moves to the next instance. False if there is none, and then the cursor is spent.
    #[inline]
    pub fn advance(&mut self) -> bool {
        let Contents::Many(product, groups) = &self.block.0 else { return false };
        while let Some(wheel) = self.wheels.last_mut() {
            if let [next, rest @ ..] = wheel.rest {
                (wheel.current, wheel.rest) = (next, rest);
                self.slots.truncate(wheel.given);
                self.apply();
                self.complete(groups);
                return true;
            }
            self.wheels.pop();
        }
        let mut runs = product.runs.iter().zip(&mut self.chosen);
        let more = runs.any(|((_, run), chosen)| combination::advance(run.width, chosen));
        if more {
            self.begin(product);
            self.complete(groups);
        }
        more
    }

    fn seek(&mut self, product: &'a Product, groups: &'a [Group], rank: BigUint) {
        let heap = &mut self.instance.heap;
        let blank = Object { ty: heapwright_heap::Types::VOID, size: 0, word: 0, freed: false };
        heap.objects.resize(product.footprint.objects as usize, blank);
        heap.words.resize(product.footprint.words as usize, 0);
        heap.patches.clone_from(&product.patches);
        self.keys.clone_from(&product.keys);
        let (mut keys, shape) = (&rank / &product.root.count, rank % &product.root.count);
        for (_, run) in &product.runs {
            let (count, mut chosen) =
                (combination::count(run.width, run.len.into()), vec![0; run.len as usize]);
            combination::unrank(run.width, &keys % &count, &mut chosen);
            self.chosen.push(chosen);
            keys /= count;
        }
        self.begin(product);
        if shape.is_zero() {
            return self.complete(groups);
        }
        // The ranks of the calls still to be placed, the next one last.
        let mut ranks = Vec::new();
        split(&product.root, groups, shape, &mut ranks);
        while let Some(((caller, part), mut rank)) = self.next_part().zip(ranks.pop()) {
            let mut alternatives = &self.group(caller, part, groups).alternatives[..];
            while let [first, rest @ ..] = alternatives
                && rank >= first.count
            {
                (rank, alternatives) = (rank - &first.count, rest);
            }
            self.push(caller, part, alternatives);
            split(&alternatives[0], groups, rank, &mut ranks);
        }
    }

    /// Sets the keys, and makes the root the only wheel.
    fn begin(&mut self, product: &'a Product) {
        for ((first, run), chosen) in product.runs.iter().zip(&self.chosen) {
            let keys = self.keys[*first as usize..].iter_mut().zip(chosen);
            keys.for_each(|(key, &index)| *key = run.low + i128::from(index));
        }
        let (current, start) = (&product.root, Footprint::default());
        self.slots.clear();
        self.wheels.push(Wheel {
            current,
            rest: &[],
            start,
            slots: 0,
            given: 0,
            caller: 0,
            part: 0,
        });
        self.apply();
        self.instance.args.clear();
        self.instance.args.extend(product.args.iter().map(|&source| match source {
            Source::Number(number) => number,
            Source::Slot(slot, offset) => {
                self.slots[slot as usize].address.wrapping_add_signed(offset.into()).into()
            }
            Source::Key(rank) => self.keys[rank as usize],
        }));
    }

    /// Adds the wheels that are missing after the last, each at its first alternative.
    #[inline]
    fn complete(&mut self, groups: &'a [Group]) {
        while let Some((caller, part)) = self.next_part() {
            self.push(caller, part, &self.group(caller, part, groups).alternatives);
        }
    }

    /// The wheel and the part of it that come after the last wheel in preorder.
    #[inline]
    fn next_part(&self) -> Option<(usize, usize)> {
        let (mut index, mut part) = (self.wheels.len() - 1, 0);
        loop {
            let wheel = &self.wheels[index];
            if part < wheel.current.parts.len() {
                return Some((index, part));
            }
            if index == 0 {
                return None;
            }
            (index, part) = (wheel.caller, wheel.part + 1);
        }
    }

    #[inline]
    fn group(&self, caller: usize, part: usize, groups: &'a [Group]) -> &'a Group {
        &groups[self.wheels[caller].current.parts[part].group as usize]
    }

    #[inline]
    fn push(&mut self, caller: usize, part: usize, alternatives: &'a [Alternative]) {
        let outer = self.wheels[caller];
        let call = &outer.current.parts[part];
        let slots = self.slots.len();
        for &slot in &call.slots {
            self.slots.push(self.slots[outer.slots + slot as usize]);
        }
        let start = Footprint {
            objects: outer.start.objects + call.start.objects,
            words: outer.start.words + call.start.words,
            keys: outer.start.keys + call.start.keys,
            size: 0,
        };
        let (current, rest, given) = (&alternatives[0], &alternatives[1..], self.slots.len());
        self.wheels.push(Wheel { current, rest, start, slots, given, caller, part });
        self.apply();
    }

    /// Makes the writes of the last wheel.
    #[inline]
    fn apply(&mut self) {
        let Wheel { current, start, slots, .. } = self.wheels[self.wheels.len() - 1];
        let heap = &mut self.instance.heap;
        for (placed, index) in current.objects.iter().zip(start.objects as usize..) {
            let word = start.words + placed.word;
            heap.objects[index] = Object { ty: placed.ty, size: placed.size, word, freed: false };
            let address = address::of(index).wrapping_add_signed(placed.origin.into());
            self.slots
                .push(Slot { word: word as isize + ((placed.origin as isize + 7) >> 3), address });
        }
        let (slots, keys, words) =
            (&self.slots[slots..], &self.keys[start.keys as usize..], &mut heap.words[..]);
        let mut store = |write: &Write, bits: u64| {
            let word = &mut words[(slots[write.slot as usize].word + write.word as isize) as usize];
            *word ^= (*word ^ bits) & write.mask;
        };
        current.fills.iter().for_each(|fill| store(fill, fill.value));
        current.links.iter().for_each(|link| {
            store(link, slots[link.from as usize].address.wrapping_add(link.value))
        });
        current
            .keys
            .iter()
            .for_each(|key| store(key, (keys[key.from as usize] as u64) << key.value));
    }
}

/// Divides an alternative's rank among its parts, pushing the last part's first.
fn split(alternative: &Alternative, groups: &[Group], mut rank: BigUint, ranks: &mut Vec<BigUint>) {
    for part in alternative.parts.iter().rev() {
        let count = &groups[part.group as usize].count;
        if count.is_one() {
            ranks.push(BigUint::ZERO);
        } else {
            ranks.push(&rank % count);
            rank /= count;
        }
    }
}
