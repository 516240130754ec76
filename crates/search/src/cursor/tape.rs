//! Recordings of small groups. The last wheel of an odometer goes round most often, and each time
//! makes the same changes, only in another place. A tape holds just those changes, free of place.

use std::iter::once;
use std::sync::atomic::{AtomicU32, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use heapwright_heap::{Heap, Object, address};
use num_bigint::BigUint;
use num_traits::ToPrimitive;
use rustc_hash::FxHashMap;

use super::odometer::{Canvas, Odometer, Slot};
use crate::table::{Footprint, Group};

/// The most instances on a tape, which should stay in the processor's cache.
const MAX_INSTANCES: u32 = 1024;
/// Recording costs about as much as this many rounds without a tape.
const ROUNDS: u32 = 8;
/// Edits on all the tapes of a space together.
const MAX_EDITS: usize = 1 << 21;
/// Edits that are filled in before they are played.
const AHEAD: usize = 256;

/// The finished tables, with the tapes made so far. Tapes change the speed, never the order.
#[derive(Debug)]
pub struct Catalogue {
    pub groups: Arc<Vec<Group>>,
    /// For each group, its tape and the rounds that it has made without one.
    tapes: Vec<(OnceLock<Option<Box<Tape>>>, AtomicU32)>,
    edits: AtomicUsize,
}

impl Catalogue {
    pub fn new(groups: Arc<Vec<Group>>) -> Catalogue {
        let shelf = |group: &Group| {
            let small = group.count.to_u32().is_some_and(|count| count <= MAX_INSTANCES);
            (if small { OnceLock::new() } else { OnceLock::from(None) }, AtomicU32::new(0))
        };
        Catalogue { tapes: groups.iter().map(shelf).collect(), groups, edits: AtomicUsize::new(0) }
    }

    #[inline]
    pub fn tape(&self, group: u32, slots: usize) -> Option<&Tape> {
        let (tape, rounds) = &self.tapes[group as usize];
        match tape.get() {
            Some(tape) => tape.as_deref(),
            None if rounds.fetch_add(1, Relaxed) < ROUNDS => None,
            None => tape.get_or_init(|| self.record(group, slots)).as_deref(),
        }
    }

    /// Runs an odometer on slots that stand for any: each far from the others and the region.
    #[cold]
    fn record(&self, group: u32, slots: usize) -> Option<Box<Tape>> {
        let group = &self.groups[group as usize];
        let Footprint { objects, keys, .. } = group.footprint;
        let places = objects as usize + keys as usize + slots;
        if self.edits.load(Relaxed) > MAX_EDITS || places > 1 << 12 {
            return None;
        }
        let slot = |index| Slot {
            word: (index as isize + 1) << 32,
            address: address::of(objects as usize + index),
        };
        let tape = Tape { keys, ..Tape::default() };
        let mut recorder =
            Recorder { tape, objects, slots, moved: false, live: Default::default() };
        let (mut odometer, given) =
            (Odometer::new(&self.groups), Vec::from_iter((0..slots).map(slot)));
        odometer.start(&group.alternatives, &given, BigUint::ZERO, &mut recorder);
        while !recorder.moved {
            recorder.tape.ends.push(recorder.tape.edits.len() as u32);
            if !odometer.turn(&mut recorder) {
                self.edits.fetch_add(recorder.tape.edits.len(), Relaxed);
                return Some(Box::new(recorder.tape));
            }
        }
        None
    }
}

/// Sets the `mask` bits of word `bases[base] + word` to `(terms[term] << shift) + add`. One form
/// serves fills, links and keys, so that a step is one loop without a branch.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Edit {
    mask: u64,
    add: u64,
    word: i32,
    base: u16,
    term: u16,
    shift: u8,
}

/// The terms are zero, the region's distance from the first object, the slots' addresses, then the
/// keys. The bases are the region's first word, then the slots'.
const FIRST_SLOT: usize = 2;

#[derive(Debug, Default)]
pub struct Tape {
    objects: Vec<Object>,
    keys: u32,
    edits: Vec<Edit>,
    /// Where each instance's edits end.
    ends: Vec<u32>,
}

struct Recorder {
    tape: Tape,
    objects: u32,
    slots: usize,
    /// The instances differ in their objects, which a tape cannot say.
    moved: bool,
    /// For each word, the edits whose bits it still holds.
    live: FxHashMap<isize, Vec<Edit>>,
}

impl Recorder {
    fn edit(&mut self, word: isize, mask: u64, term: usize, shift: u32, add: u64) {
        let (base, live) = ((word + (1 << 31)) >> 32, self.live.entry(word).or_default());
        let (base, term, shift) = (base as u16, term as u16, shift as u8);
        let edit = Edit { mask, add, word: word as i32, base, term, shift };
        if !live.contains(&edit) {
            live.retain(|old| old.mask & mask == 0);
            live.push(edit);
            self.tape.edits.push(edit);
        }
    }
}

impl Canvas for Recorder {
    fn place(&mut self, index: usize, object: Object) {
        let objects = &mut self.tape.objects;
        objects.resize(self.objects as usize, object);
        self.moved |= !self.tape.ends.is_empty() && objects[index] != object;
        objects[index] = object;
    }

    fn fill(&mut self, word: isize, mask: u64, bits: u64) {
        self.edit(word, mask, 0, 0, bits);
    }

    fn link(&mut self, word: isize, mask: u64, to: u64) {
        match address::split(to) {
            Some((object, _)) if object < self.objects as usize => self.edit(word, mask, 1, 0, to),
            Some((object, offset)) if object < self.objects as usize + self.slots => {
                self.edit(word, mask, FIRST_SLOT + object - self.objects as usize, 0, offset as u64)
            }
            _ => self.moved = true,
        }
    }

    fn key(&mut self, word: isize, mask: u64, rank: u32, shift: u32) {
        self.edit(word, mask, FIRST_SLOT + self.slots + rank as usize, shift, 0);
    }

    fn take_over(&mut self, _: u32, _: &[Slot], _: Footprint) -> bool {
        false
    }
}

/// An edit with its place and terms filled in.
#[derive(Clone, Copy)]
struct Stroke {
    word: usize,
    mask: u64,
    bits: u64,
}

/// A tape being played in one place.
#[derive(Default)]
pub struct Player<'a> {
    tape: Option<&'a Tape>,
    ends: &'a [u32],
    done: u32,
    bases: Vec<isize>,
    terms: Vec<u64>,
    /// The tape's edits, as far as they have been played here. The wheels before a tape mostly
    /// turn without moving it, so these serve for many rounds.
    strokes: Vec<Stroke>,
}

impl<'a> Player<'a> {
    /// Writes a tape's first instance.
    pub fn load(
        &mut self,
        tape: &'a Tape,
        slots: &[Slot],
        start: Footprint,
        keys: &[i128],
        heap: &mut Heap,
    ) {
        let bases = once(start.words as isize).chain(slots.iter().map(|slot| slot.word));
        let keys = &keys[start.keys as usize..][..tape.keys as usize];
        let terms = [0, u64::from(start.objects) << address::WINDOW_BITS]
            .into_iter()
            .chain(slots.iter().map(|slot| slot.address))
            .chain(keys.iter().map(|&key| key as u64));
        let same_tape = self.tape.replace(tape).is_some_and(|old| std::ptr::eq(old, tape));
        if !(same_tape
            && bases.clone().eq(self.bases.iter().copied())
            && terms.clone().eq(self.terms.iter().copied()))
        {
            self.bases.clear();
            self.bases.extend(bases);
            self.terms.clear();
            self.terms.extend(terms);
            self.strokes.clear();
        }
        (self.ends, self.done) = (&tape.ends, 0);
        for (to, object) in heap.objects[start.objects as usize..].iter_mut().zip(&tape.objects) {
            *to = Object { word: start.words + object.word, ..*object };
        }
        self.play(&mut heap.words);
    }

    /// Writes the next instance, if the tape has one.
    #[inline]
    pub fn play(&mut self, words: &mut [u64]) -> bool {
        let [end, ref rest @ ..] = *self.ends else { return false };
        if end as usize > self.strokes.len() {
            self.fill_in(end as usize + AHEAD);
        }
        for stroke in &self.strokes[self.done as usize..end as usize] {
            let word = &mut words[stroke.word];
            *word ^= (*word ^ stroke.bits) & stroke.mask;
        }
        (self.done, self.ends) = (end, rest);
        true
    }

    #[inline(never)]
    fn fill_in(&mut self, end: usize) {
        let edits = self.tape.map_or(&[][..], |tape| &tape.edits);
        let Player { bases, terms, strokes, .. } = self;
        strokes.extend(edits[strokes.len()..end.min(edits.len())].iter().map(|edit| Stroke {
            word: (bases[usize::from(edit.base)] + edit.word as isize) as usize,
            mask: edit.mask,
            bits: (terms[usize::from(edit.term)] << edit.shift).wrapping_add(edit.add),
        }));
    }
}
