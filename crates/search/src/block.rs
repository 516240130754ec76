//! A run of instances that can be listed without the predicate, on any thread.

use std::sync::Arc;

use heapwright_heap::{BoxKind, Instance, Scalar};
use num_bigint::BigUint;
use num_traits::ToPrimitive;

use crate::cursor::Catalogue;
use crate::table::Product;

/// What one path through the root stands for. Read it with a [`Cursor`](crate::Cursor).
#[derive(Clone, Debug)]
pub struct Block {
    pub(crate) contents: Contents,
    /// If it is only a part of those: the first, and how many.
    pub(crate) window: Option<Box<(BigUint, BigUint)>>,
    /// Of two blocks in different shards, that with the lower number comes first in the whole.
    pub order: u64,
}

#[derive(Clone, Debug)]
pub(crate) enum Contents {
    /// One shape, with every setting of its digits.
    One(Instance, Vec<Digit>),
    Many(Arc<Product>, Arc<Catalogue>),
}

/// An integer that takes each of `count` values from `first` on, whatever the others take.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Digit {
    pub holder: Holder,
    /// It is the number in a box of this kind.
    pub boxed: Option<BoxKind>,
    pub first: i64,
    pub count: u32,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Holder {
    Arg(usize),
    Object(usize, Scalar),
}

impl Digit {
    #[inline]
    pub fn write(&self, index: u32, instance: &mut Instance) {
        let value = i128::from(self.first) + i128::from(index);
        let value = self.boxed.map_or(value, |kind| kind.word(value).into());
        match self.holder {
            Holder::Arg(arg) => instance.args[arg] = value,
            Holder::Object(object, ref scalar) => instance.heap.set(object, scalar, value),
        }
    }
}

impl Block {
    pub(crate) fn of(contents: Contents) -> Block {
        Block { contents, window: None, order: 0 }
    }

    /// Those of its instances whose ranks are in a range, if there are any.
    pub fn part(self, first: &BigUint, end: &BigUint) -> Option<Block> {
        let (end, start) = (
            self.count().min(end.clone()),
            self.window.as_ref().map_or(BigUint::ZERO, |window| window.0.clone()),
        );
        (*first < end).then(|| Block { window: Some((start + first, end - first).into()), ..self })
    }

    pub fn count(&self) -> BigUint {
        match &self.contents {
            _ if let Some(window) = &self.window => window.1.clone(),
            Contents::One(_, digits) => digits.iter().map(|digit| digit.count).product(),
            Contents::Many(product, _) => product.count.clone(),
        }
    }

    /// The count, or `u64::MAX` if it is larger, which is more than can be visited.
    pub fn reachable_count(&self) -> u64 {
        match &self.contents {
            _ if let Some(window) = &self.window => window.1.to_u64().unwrap_or(u64::MAX),
            Contents::One(_, digits) => {
                digits.iter().fold(1, |count, digit| count.saturating_mul(digit.count.into()))
            }
            Contents::Many(product, _) => product.count.to_u64().unwrap_or(u64::MAX),
        }
    }
}

impl From<Instance> for Block {
    fn from(instance: Instance) -> Block {
        Block::of(Contents::One(instance, Vec::new()))
    }
}
