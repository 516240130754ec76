//! A run of instances that can be listed without the predicate, on any thread.

use std::sync::Arc;

use heapwright_heap::Instance;
use num_bigint::BigUint;
use num_traits::{One, ToPrimitive};

use crate::table::{Group, Product};

/// What one path through the root stands for. Read it with a [`Cursor`](crate::Cursor).
#[derive(Clone, Debug)]
pub struct Block(pub(crate) Contents);

#[derive(Clone, Debug)]
pub(crate) enum Contents {
    One(Instance),
    Many(Arc<Product>, Arc<Vec<Group>>),
}

impl Block {
    pub fn count(&self) -> BigUint {
        match &self.0 {
            Contents::One(_) => BigUint::one(),
            Contents::Many(product, _) => product.count.clone(),
        }
    }

    /// The count, or `u64::MAX` if it is larger, which is more than can be visited.
    pub fn reachable_count(&self) -> u64 {
        match &self.0 {
            Contents::One(_) => 1,
            Contents::Many(product, _) => product.count.to_u64().unwrap_or(u64::MAX),
        }
    }
}

impl From<Instance> for Block {
    fn from(instance: Instance) -> Block {
        Block(Contents::One(instance))
    }
}
