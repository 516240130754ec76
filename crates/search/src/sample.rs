//! Random instances: uniform where the space can be counted, and by random walks where it cannot.

use std::ops::ControlFlow;

use heapwright_heap::Instance;
use num_bigint::BigUint;
use num_traits::Zero;
use rand_core::{Rng, SeedableRng};
use rand_pcg::Pcg64;

use crate::cursor::Cursor;
use crate::error::Error;
use crate::space::{Space, into_error};
use crate::walk::{Abort, Leaning, Machine, Whim};

/// Draws that are located in one pass over the blocks, which bounds the memory that they take.
const PASS: u64 = 1 << 16;
/// The steps, some seconds' worth, after which random walks that find nothing are given up.
const FRUITLESS: u64 = 1 << 28;

fn below(limit: &BigUint, random: &mut Pcg64) -> BigUint {
    let mut bytes = vec![0; limit.bits().div_ceil(8) as usize];
    loop {
        random.fill_bytes(&mut bytes);
        let draw = BigUint::from_bytes_le(&bytes) >> (bytes.len() as u64 * 8 - limit.bits());
        if draw < *limit {
            return draw;
        }
    }
}

impl Space<'_> {
    /// Makes independent, uniform draws from the space, which has `count` instances.
    pub fn sample(
        &mut self,
        count: &BigUint,
        draws: u64,
        seed: u64,
        each: &mut dyn FnMut(Instance) -> ControlFlow<()>,
    ) -> Result<(), Error> {
        let mut random = Pcg64::seed_from_u64(seed);
        let budget = self.env.budget.clone();
        let mut left = if count.is_zero() { 0 } else { draws };
        while left > 0 {
            let pass = left.min((PASS * 16 / u64::from(self.env.bounds.size + 16)).max(1));
            let mut wanted: Vec<_> =
                (0..pass as usize).map(|draw| (below(count, &mut random), draw)).collect();
            wanted.sort_unstable_by(|a, b| b.cmp(a));
            let (mut drawn, mut first) = (vec![Instance::default(); pass as usize], BigUint::ZERO);
            self.blocks(&mut |block| {
                let end = &first + block.count();
                while let Some((rank, draw)) =
                    wanted.pop_if(|(rank, _)| *rank < end && budget.check().is_ok())
                {
                    drawn[draw] = Cursor::new(&block, rank - &first).instance().clone();
                }
                first = end;
                if wanted.is_empty() || budget.check().is_err() {
                    ControlFlow::Break(())
                } else {
                    ControlFlow::Continue(())
                }
            })?;
            if !wanted.is_empty() {
                return budget.check().map_err(Error::Halted);
            }
            if drawn.into_iter().try_for_each(&mut *each).is_break() {
                break;
            }
            left -= pass;
        }
        Ok(())
    }

    /// Finds instances by taking choices at random. Every instance can come up, but not equally
    /// often. It gives fewer than `draws` if there are none, or if some seconds of work find none.
    pub fn wander(
        &self,
        draws: u64,
        seed: u64,
        each: &mut dyn FnMut(Instance) -> ControlFlow<()>,
    ) -> Result<(), Error> {
        let (mut random, mut fruitful) = (Pcg64::seed_from_u64(seed), vec![Leaning::FAIR]);
        for _ in 0..draws {
            let walked = self.env.meter.allowing(FRUITLESS, || self.walk(&mut random, &fruitful));
            let (instance, leaning) = match walked {
                Ok(Some(found)) => found,
                Ok(None) | Err(Abort::Spent) => break,
                Err(abort) => return Err(into_error(abort)),
            };
            if each(instance).is_break() {
                break;
            }
            if fruitful.len() < 64 {
                fruitful.push(leaning);
            }
        }
        Ok(())
    }

    /// Walks until one walk ends well. One that is stuck starts again, with more patience.
    fn walk(
        &self,
        random: &mut Pcg64,
        fruitful: &[Leaning],
    ) -> Result<Option<(Instance, Leaning)>, Abort> {
        let bounds = self.env.bounds;
        let mut patience =
            64 + 2 * (u64::from(bounds.size) + u64::from(bounds.values.min(1 << 16)));
        loop {
            let leaning = match random.next_u32() as usize % (fruitful.len() + 4) {
                known if known < fruitful.len() => fruitful[known],
                _ => Leaning::draw(random, bounds.size),
            };
            let mut machine = Machine::root(&self.env);
            machine.whim = Some(Whim::new(random.next_u64(), leaning, patience));
            if machine.next(None)? {
                let mut instance = Instance::default();
                machine.write_instance(self.args, &mut instance);
                return Ok(Some((instance, leaning)));
            }
            if leaning.is_complete() && machine.whim.is_some_and(|whim| !whim.gave_up()) {
                return Ok(None);
            }
            patience = patience.saturating_add(patience / 32);
        }
    }
}
