//! What a quick walk changes as it goes: variables, collections, and the bits that it owns.

use std::ops::Range;

use heapwright_eval::Violation;
use heapwright_heap::{INF, Repr, Scalar, address};
use heapwright_shape::FailureKind;

use super::Walk;

/// Deeper or longer walks are left to the plain evaluator, which tells whether they end.
const MAX_DEPTH: usize = 128;
const MAX_STEPS: usize = 1 << 11;
const MAX_ITEMS: usize = 1 << 16;

#[derive(Clone, Copy)]
pub enum End {
    Failed(Violation<'static>),
    GaveUp,
}

#[derive(Default)]
pub struct State {
    pub end: Option<End>,
    /// The clauses that were false.
    pub failed: Vec<usize>,
    /// The variables of the running calls end at `top`. The innermost start at `base`.
    stack: Vec<i64>,
    base: usize,
    pub top: usize,
    /// A collection or a record is a range of these, packed into one value.
    pub items: Vec<i64>,
    /// Beside each word of the heap, the bits that are owned.
    owned: Vec<u64>,
    /// Bits counted from the start of the heap, and the call that claimed them.
    claims: Vec<(Range<u64>, usize)>,
    /// A number for each running call that no other call has.
    running: Vec<usize>,
    steps: usize,
}

/// The ends of `i64` stand for the infinities.
#[inline]
pub fn narrow(number: i128) -> Option<i64> {
    match i64::try_from(number) {
        Ok(small) => (small.unsigned_abs() < i64::MAX as u64).then_some(small),
        Err(_) => (number.abs() == INF).then_some(i64::MAX * number.signum() as i64),
    }
}

pub fn widen(value: i64) -> i128 {
    if value.abs() == i64::MAX { INF * i128::from(value.signum()) } else { value.into() }
}

/// The mask of each word that some bits lie in.
fn masks(bits: Range<u64>) -> impl Iterator<Item = (usize, u64)> {
    (bits.start / 64..bits.end.div_ceil(64)).map(move |word| {
        let (low, high) = (bits.start.saturating_sub(word * 64), (bits.end - word * 64).min(64));
        (word as usize, u64::MAX >> (64 - (high - low)) << low)
    })
}

impl State {
    pub fn reset(&mut self, words: usize) {
        (self.end, self.base, self.top, self.steps) = (None, 0, 0, 0);
        self.failed.clear();
        self.items.clear();
        self.claims.clear();
        self.owned.clear();
        self.owned.resize(words, 0);
    }

    /// Gives a value that stands in for the one that was wanted.
    #[cold]
    pub fn give_up(&mut self) -> i64 {
        self.end.get_or_insert(End::GaveUp);
        0
    }

    #[inline]
    pub fn or_give_up(&mut self, value: Option<i64>) -> i64 {
        value.unwrap_or_else(|| self.give_up())
    }

    /// Whether the walk goes on.
    #[inline]
    pub fn spend(&mut self, steps: usize) -> bool {
        self.steps = self.steps.saturating_add(steps);
        if self.steps > MAX_STEPS || self.items.len() > MAX_ITEMS {
            self.give_up();
        }
        self.end.is_none()
    }

    #[inline]
    pub fn get(&self, local: usize) -> i64 {
        self.stack[self.base + local]
    }

    #[inline]
    pub fn set(&mut self, local: usize, value: i64) {
        self.stack[self.base + local] = value;
    }

    #[inline(always)]
    pub fn push(&mut self, value: i64) {
        self.raise(self.top + 1);
        self.stack[self.top - 1] = value;
    }

    #[inline(always)]
    fn raise(&mut self, top: usize) {
        if top > self.stack.len() {
            self.stack.resize(2 * top, 0);
        }
        self.top = top;
    }

    /// Gives the caller's base, unless the walk ends here.
    #[inline]
    pub fn enter(&mut self, base: usize, locals: usize) -> Option<usize> {
        if self.running.len() > MAX_DEPTH || !self.spend(1) {
            self.give_up();
            self.top = base;
            return None;
        }
        self.raise(base + locals);
        self.running.push(self.steps);
        Some(std::mem::replace(&mut self.base, base))
    }

    #[inline]
    pub fn leave(&mut self, caller: usize) {
        self.top = std::mem::replace(&mut self.base, caller);
        self.running.pop();
    }

    /// Where the elements of a collection or a record are. None, once the walk has ended.
    #[inline]
    pub fn places(&self, packed: i64) -> Range<usize> {
        if self.end.is_some() { 0..0 } else { (packed >> 32) as usize..packed as u32 as usize }
    }

    /// The items from `start` on, as one value.
    #[inline]
    pub fn packed_from(&self, start: usize) -> i64 {
        (start << 32 | self.items.len()) as i64
    }

    /// Moves the top of the stack, from `start` on, into a collection or a record.
    #[inline]
    pub fn gather(&mut self, start: usize) -> i64 {
        let first = self.items.len();
        for place in start..std::mem::replace(&mut self.top, start) {
            self.items.push(self.stack[place]);
        }
        self.packed_from(first)
    }

    /// Where `width` bits lie in the heap, `bit` bits on from a pointer into an allocated object.
    #[inline(always)]
    fn locate(walk: &Walk, pointer: i64, bit: i64, width: u64) -> Option<u64> {
        let (index, offset) = address::split(pointer as u64)?;
        let object = walk.input.heap.objects.get(index)?;
        let start = u64::try_from((offset * 8).checked_add(bit)?).ok()?;
        let is_inside = start.checked_add(width)? <= u64::from(object.size) * 8;
        (is_inside && index >= walk.symbols && !object.freed)
            .then(|| u64::from(object.word) * 64 + start)
    }

    /// A scalar that spans two words is never found to be owned.
    #[inline(always)]
    pub fn read(&mut self, walk: &Walk, pointer: i64, bit: i64, scalar: &Scalar) -> i64 {
        let Some(start) = State::locate(walk, pointer, bit, scalar.width.into()) else {
            return self.give_up();
        };
        let (word, shift, ones) = ((start / 64) as usize, start % 64, scalar.ones());
        let (bits, spare) = (walk.input.heap.words[word] >> shift & ones, 64 - scalar.width);
        let (value, least) = match scalar.repr {
            Repr::Pointer { low } => ((bits << low) as i64, 0),
            Repr::Signed => ((bits << spare) as i64 >> spare, 1 - i64::MAX),
            Repr::Unsigned => (bits as i64, 0),
            Repr::Bool => ((bits != 0).into(), 0),
            Repr::Float => return self.give_up(),
        };
        let is_owned = self.owned[word] >> shift & ones == ones;
        if is_owned && (least..i64::MAX).contains(&value) { value } else { self.give_up() }
    }

    pub fn own(&mut self, walk: &Walk, pointer: i64, bit: i64, width: u64) -> i64 {
        if pointer == 0 {
            self.end.get_or_insert(End::Failed(Violation::Other(FailureKind::Null)));
        }
        let start = State::locate(walk, pointer, bit, width).filter(|_| width > 0);
        let Some(bits) = start.map(|start| start..start + width) else { return self.give_up() };
        let mut taken = 0;
        for (word, mask) in masks(bits.clone()) {
            taken |= self.owned[word] & mask;
            self.owned[word] |= mask;
        }
        let (&current, callers) = self.running.split_last().unwrap_or((&0, &[]));
        if taken != 0 {
            let earlier = self.claims.iter().filter(|(claim, _)| claim.start < bits.end);
            let owner = earlier.max_by_key(|(claim, _)| claim.start).map(|(_, owner)| owner);
            let is_cycle = owner.is_some_and(|owner| callers.contains(owner));
            self.end.get_or_insert(End::Failed(if is_cycle {
                Violation::Cycle
            } else {
                Violation::Sharing
            }));
        }
        self.claims.push((bits, current));
        0
    }
}
