//! Goes through the combinations of alternatives in the tables.
//!
//! The wheels are the calls of the current instance, in preorder. A step turns the last wheel that
//! has an alternative left and rebuilds those after it, so it meets no dead end and allocates nothing.

use heapwright_heap::{Object, address};
use num_bigint::BigUint;
use num_traits::{One, Zero};

use crate::table::{Alternative, Footprint, Group, Write};

/// Where an object's origin is: in the heap's words, and as an address.
#[derive(Clone, Copy)]
pub struct Slot {
    pub word: isize,
    pub address: u64,
}

/// What takes an odometer's writes.
pub trait Canvas {
    fn place(&mut self, index: usize, object: Object);
    fn fill(&mut self, word: isize, mask: u64, bits: u64);
    fn link(&mut self, word: isize, mask: u64, address: u64);
    fn key(&mut self, word: isize, mask: u64, rank: u32, shift: u32);
    /// Offers the group that would be the last wheel. True if the canvas has written its first
    /// instance, and will go through the others itself.
    fn take_over(&mut self, group: u32, slots: &[Slot], start: Footprint) -> bool;
}

#[derive(Clone, Copy)]
struct Wheel<'a> {
    /// The current alternative, and those still to come.
    current: &'a Alternative,
    rest: &'a [Alternative],
    start: Footprint,
    /// Where its slots start, and where those that its caller gave it end.
    slots: u32,
    given: u32,
    /// The wheel and the part of it that follow this one and all its own parts.
    then: Option<(u32, u32)>,
}

#[derive(Default)]
pub struct Odometer<'a> {
    groups: &'a [Group],
    wheels: Vec<Wheel<'a>>,
    slots: Vec<Slot>,
}

impl<'a> Odometer<'a> {
    pub fn new(groups: &'a [Group]) -> Self {
        Odometer { groups, ..Odometer::default() }
    }

    /// Writes instance number `rank` of the first of these alternatives.
    pub fn start(
        &mut self,
        alternatives: &'a [Alternative],
        given: &[Slot],
        rank: BigUint,
        canvas: &mut impl Canvas,
    ) {
        self.wheels.clear();
        self.slots.clear();
        self.slots.extend(given);
        let mut next = self.push(alternatives, Footprint::default(), 0, None, canvas);
        if rank.is_zero() {
            return self.complete(next, canvas);
        }
        // The ranks of the calls still to be placed, the next one last.
        let mut ranks = Vec::new();
        self.split(&alternatives[0], rank, &mut ranks);
        while let Some((part, mut rank)) = next.zip(ranks.pop()) {
            let (group, start, slots, then) = self.open(part);
            let mut alternatives = &self.groups[group as usize].alternatives[..];
            while let [first, rest @ ..] = alternatives
                && rank >= first.count
            {
                (rank, alternatives) = (rank - &first.count, rest);
            }
            next = self.push(alternatives, start, slots, then, canvas);
            self.split(&alternatives[0], rank, &mut ranks);
        }
    }

    /// Divides an alternative's rank among its parts, pushing the last part's first.
    fn split(&self, alternative: &Alternative, mut rank: BigUint, ranks: &mut Vec<BigUint>) {
        for part in alternative.parts.iter().rev() {
            let count = &self.groups[part.group as usize].count;
            if count.is_one() {
                ranks.push(BigUint::ZERO);
            } else {
                ranks.push(&rank % count);
                rank /= count;
            }
        }
    }

    /// Writes the next instance, if there is one.
    pub fn turn(&mut self, canvas: &mut impl Canvas) -> bool {
        while let Some(wheel) = self.wheels.last_mut() {
            if let [next, rest @ ..] = wheel.rest {
                (wheel.current, wheel.rest) = (next, rest);
                self.slots.truncate(wheel.given as usize);
                let next = self.apply(canvas);
                self.complete(next, canvas);
                return true;
            }
            self.wheels.pop();
        }
        false
    }

    /// Adds the wheels from `next` on, each at its first alternative.
    #[inline]
    fn complete(&mut self, mut next: Option<(u32, u32)>, canvas: &mut impl Canvas) {
        while let Some(part) = next {
            let (group, start, slots, then) = self.open(part);
            if then.is_none() && canvas.take_over(group, &self.slots[slots as usize..], start) {
                return;
            }
            next = self.push(&self.groups[group as usize].alternatives, start, slots, then, canvas);
        }
    }

    /// Gives a part its slots. Returns its group, its region, its first slot and what follows it.
    #[inline]
    fn open(&mut self, (caller, part): (u32, u32)) -> (u32, Footprint, u32, Option<(u32, u32)>) {
        let outer = &self.wheels[caller as usize];
        let (parts, slots) = (&outer.current.parts, self.slots.len() as u32);
        let call = &parts[part as usize];
        for &slot in &call.slots {
            self.slots.push(self.slots[(outer.slots + slot) as usize]);
        }
        let start = Footprint {
            objects: outer.start.objects + call.start.objects,
            words: outer.start.words + call.start.words,
            keys: outer.start.keys + call.start.keys,
            size: 0,
        };
        let then =
            if part + 1 < parts.len() as u32 { Some((caller, part + 1)) } else { outer.then };
        (call.group, start, slots, then)
    }

    #[inline]
    fn push(
        &mut self,
        alternatives: &'a [Alternative],
        start: Footprint,
        slots: u32,
        then: Option<(u32, u32)>,
        canvas: &mut impl Canvas,
    ) -> Option<(u32, u32)> {
        let (current, rest, given) =
            (&alternatives[0], &alternatives[1..], self.slots.len() as u32);
        self.wheels.push(Wheel { current, rest, start, slots, given, then });
        self.apply(canvas)
    }

    /// Makes the writes of the last wheel, and gives the part that comes next in preorder.
    #[inline]
    fn apply(&mut self, canvas: &mut impl Canvas) -> Option<(u32, u32)> {
        let index = self.wheels.len() - 1;
        let Wheel { current, start, slots, then, .. } = self.wheels[index];
        for (placed, index) in current.objects.iter().zip(start.objects as usize..) {
            let word = start.words + placed.word;
            canvas.place(index, Object { ty: placed.ty, size: placed.size, word, freed: false });
            self.slots.push(Slot {
                word: word as isize + ((placed.origin as isize + 7) >> 3),
                address: address::of(index).wrapping_add_signed(placed.origin.into()),
            });
        }
        let slots = &self.slots[slots as usize..];
        let word = |write: &Write| slots[write.slot as usize].word + write.word as isize;
        for fill in &current.fills {
            canvas.fill(word(fill), fill.mask, fill.value);
        }
        for link in &current.links {
            let address = slots[link.from as usize].address.wrapping_add(link.value);
            canvas.link(word(link), link.mask, address);
        }
        for key in &current.keys {
            canvas.key(word(key), key.mask, start.keys + key.from, key.value as u32);
        }
        if current.parts.is_empty() { then } else { Some((index as u32, 0)) }
    }
}
