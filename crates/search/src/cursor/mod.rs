//! Lists the instances of a block, rewriting one heap in place. Digits change most often, then
//! shapes, then ordered keys, so that each instance differs little from the one before.

mod dials;
mod odometer;
mod tape;

use std::slice;

use heapwright_heap::{Instance, Object, Types, address};
use num_bigint::BigUint;
use num_traits::Zero;

pub(crate) use dials::Dials;
pub(crate) use tape::Catalogue;

use crate::block::{Block, Contents};
use crate::combination;
use crate::table::{Footprint, Product, Source};
use odometer::{Canvas, Odometer, Slot};
use tape::Player;

#[derive(Default)]
pub struct Cursor<'a> {
    product: Option<&'a Product>,
    dials: Dials,
    odometer: Odometer<'a>,
    /// For each run of keys that is left to choose, the current choice.
    chosen: Vec<Vec<u64>>,
    image: Image<'a>,
}

/// The instance being written.
#[derive(Default)]
struct Image<'a> {
    instance: Instance,
    keys: Vec<i128>,
    catalogue: Option<&'a Catalogue>,
    player: Player<'a>,
}

impl<'a> Cursor<'a> {
    /// A cursor at instance number `rank`, which must be below the block's count. It does
    /// not stop at the end of a block that is a part of another.
    pub fn new(block: &'a Block, rank: BigUint) -> Self {
        let mut cursor = Cursor::default();
        let rank = block.window.as_ref().map_or(rank.clone(), |window| &window.0 + rank);
        match &block.contents {
            Contents::One(instance, digits) => {
                cursor.image.instance.clone_from(instance);
                cursor.dials.set(digits, rank);
            }
            Contents::Many(product, catalogue) => {
                let rank = cursor.dials.set(&product.digits, rank);
                (cursor.product, cursor.image.catalogue) = (Some(&**product), Some(&**catalogue));
                cursor.odometer = Odometer::new(&catalogue.groups);
                cursor.seek(product, rank);
            }
        }
        cursor.dials.write(&mut cursor.image.instance);
        cursor
    }

    #[inline]
    pub fn instance(&self) -> &Instance {
        &self.image.instance
    }

    /// Moves to the next instance. False if there is none, and then the cursor is spent.
    #[inline]
    pub fn advance(&mut self) -> bool {
        let Image { instance, player, .. } = &mut self.image;
        self.dials.turn(instance) || player.play(&mut instance.heap.words) || self.turn()
    }

    fn turn(&mut self) -> bool {
        let Some(product) = self.product else { return false };
        if self.odometer.turn(&mut self.image) {
            return true;
        }
        let mut runs = product.runs.iter().zip(&mut self.chosen);
        let more = runs.any(|((_, run), chosen)| combination::advance(run.width, chosen));
        if more {
            self.begin(product, BigUint::ZERO);
            self.dials.write(&mut self.image.instance);
        }
        more
    }

    fn seek(&mut self, product: &'a Product, rank: BigUint) {
        let heap = &mut self.image.instance.heap;
        let blank = Object { ty: Types::VOID, size: 0, word: 0, freed: false };
        heap.objects.resize(product.footprint.objects as usize, blank);
        heap.words.resize(product.footprint.words as usize, 0);
        heap.patches.clone_from(&product.patches);
        self.image.keys.clone_from(&product.keys);
        let (mut keys, shape) = (&rank / &product.root.count, rank % &product.root.count);
        for (_, run) in &product.runs {
            let mut chosen = Vec::from_iter(0..run.len.into());
            if !keys.is_zero() {
                let count = combination::count(run.width, run.len.into());
                combination::unrank(run.width, &keys % &count, &mut chosen);
                keys /= count;
            }
            self.chosen.push(chosen);
        }
        self.begin(product, shape);
    }

    /// Writes shape number `shape` with the current keys.
    fn begin(&mut self, product: &'a Product, shape: BigUint) {
        for ((first, run), chosen) in product.runs.iter().zip(&self.chosen) {
            let keys = self.image.keys[*first as usize..].iter_mut().zip(chosen);
            keys.for_each(|(key, &index)| *key = run.low + i128::from(index));
        }
        self.odometer.start(slice::from_ref(&product.root), &[], shape, &mut self.image);
        let Image { instance, keys, .. } = &mut self.image;
        instance.args.clear();
        instance.args.extend(product.args.iter().map(|&source| match source {
            Source::Number(number) => number,
            Source::Slot(slot, offset) => {
                let offset = product.root.objects[slot as usize].origin + offset;
                address::of(slot as usize).wrapping_add_signed(offset.into()).into()
            }
            Source::Key(rank, None) => keys[rank as usize],
            Source::Key(rank, Some(kind)) => kind.word(keys[rank as usize]).into(),
        }));
    }
}

impl Canvas for Image<'_> {
    #[inline]
    fn place(&mut self, index: usize, object: Object) {
        self.instance.heap.objects[index] = object;
    }

    #[inline]
    fn fill(&mut self, word: isize, mask: u64, bits: u64) {
        let word = &mut self.instance.heap.words[word as usize];
        *word ^= (*word ^ bits) & mask;
    }

    #[inline]
    fn link(&mut self, word: isize, mask: u64, address: u64) {
        self.fill(word, mask, address);
    }

    #[inline]
    fn key(&mut self, word: isize, mask: u64, rank: u32, shift: u32) {
        self.fill(word, mask, (self.keys[rank as usize] as u64) << shift);
    }

    #[inline]
    fn take_over(&mut self, group: u32, slots: &[Slot], start: Footprint) -> bool {
        let tape = self.catalogue.and_then(|catalogue| catalogue.tape(group, slots.len()));
        let heap = &mut self.instance.heap;
        tape.map(|tape| self.player.load(tape, slots, start, &self.keys, heap)).is_some()
    }
}
