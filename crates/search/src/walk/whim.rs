//! How a random walk leans. Fair coins almost never give a large instance: keys collide or run
//! out, and chains end early. So each walk has a leaning, and those that succeed are used again.

use rand_core::{Rng, SeedableRng};
use rand_pcg::Pcg64;

use super::{Machine, Step, Value, require};

/// How integers that no check decides are drawn.
#[derive(Clone, Copy, PartialEq)]
enum Integers {
    Uniform,
    /// No line of the predicate takes the same one twice.
    Distinct,
    /// Nearly always the least that is allowed, or the greatest.
    Low,
    High,
}

#[derive(Clone, Copy)]
pub struct Leaning {
    integers: Integers,
    /// One time in this many, a pointer is first tried as equal to what it is compared with.
    ending: u64,
}

impl Leaning {
    pub const FAIR: Leaning = Leaning { integers: Integers::Uniform, ending: 2 };

    pub fn draw(random: &mut Pcg64, size: u32) -> Leaning {
        use Integers::*;
        let integers = [Uniform, Distinct, Distinct, Low, High][random.next_u32() as usize % 5];
        let endings = [2, 8, 4 * (u64::from(size) + 1), u64::MAX];
        Leaning { integers, ending: endings[random.next_u32() as usize % 4] }
    }

    /// Whether a walk that runs out of choices has shown that there is no instance.
    pub fn is_complete(self) -> bool {
        self.integers != Integers::Distinct
    }
}

pub struct Whim {
    random: Pcg64,
    leaning: Leaning,
    /// Dead ends that the walk may meet without getting further, and those that it has met.
    patience: u64,
    setbacks: u64,
    furthest: u32,
}

impl Whim {
    pub fn new(seed: u64, leaning: Leaning, patience: u64) -> Whim {
        Whim { random: Pcg64::seed_from_u64(seed), leaning, patience, setbacks: 0, furthest: 0 }
    }

    pub(super) fn below(&mut self, count: u64) -> u64 {
        self.random.next_u64() % count
    }

    /// Notes a dead end, and says whether to go on.
    pub(super) fn endures(&mut self, progress: u32) -> bool {
        self.setbacks = if progress > self.furthest { 0 } else { self.setbacks + 1 };
        self.furthest = self.furthest.max(progress);
        !self.gave_up()
    }

    pub fn gave_up(&self) -> bool {
        self.setbacks > self.patience
    }
}

impl Machine<'_> {
    /// Whether an open pointer is equal to another, which is what ends most structures.
    #[inline]
    pub(super) fn choose_equal(&mut self) -> Step<bool> {
        let first = |whim: &mut Whim| u64::from(whim.below(whim.leaning.ending) != 0);
        Ok(self.choose_leaning(2, first)? == 0)
    }

    /// In a random walk, gives a variable one of the `count` integers from `first` on.
    pub(super) fn draw(&mut self, var: u32, first: i128, count: u64) -> Step {
        let integers = self.whim.as_ref().map_or(Integers::Uniform, |whim| whim.leaning.integers);
        let rarely = u64::from(self.env.bounds.size) + 2;
        let index = self.choose_leaning(count, |whim| match integers {
            Integers::Low | Integers::High => u64::from(whim.below(rarely) == 0),
            _ => whim.below(count),
        })?;
        let index = if integers == Integers::High { count - 1 - index } else { index };
        let value = first + i128::from(index);
        if integers == Integers::Distinct {
            let drawn = (self.store.at.pc, value as u32);
            self.spend(self.store.drawn.len() / 32)?;
            require(!self.store.drawn.contains(&drawn))?;
            self.store.drawn.push(drawn);
        }
        self.bind(var, Value::Int(value))
    }
}
