//! Tells a validator that will never end from one that is slow.
//!
//! Candidates get little fuel, since many may loop. The first that run out, and a thinning sample
//! of the rest, get plenty: if one of those ends after all, the allowance was too small.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use heapwright_machine::{Fault, Machine, Stop};

/// Jumps and calls between two choices, past which a validator is taken to be endless.
const PLENTY: u64 = 1 << 20;
const ALWAYS_CONFIRMED: u64 = 4;

/// One serves all the searches of a size, so that each need not learn the same again.
pub struct Fuel {
    allowance: AtomicU64,
    exhaustions: AtomicU64,
}

impl Fuel {
    pub fn new(size: u32) -> Fuel {
        let size = u64::from(size) + 1;
        Fuel { allowance: (500 + 20 * size * size).min(PLENTY).into(), exhaustions: 0.into() }
    }

    /// Gives `OutOfFuel` only for what is taken to be endless.
    #[inline]
    pub fn run(&self, machine: &mut Machine) -> Stop {
        machine.fuel = self.allowance.load(Relaxed);
        match machine.run() {
            Stop::OutOfFuel => self.confirm(machine),
            stop => stop,
        }
    }

    #[cold]
    fn confirm(&self, machine: &mut Machine) -> Stop {
        let earlier = self.exhaustions.load(Relaxed);
        let is_trusted =
            earlier > ALWAYS_CONFIRMED && !(earlier.is_power_of_two() && earlier >= 64);
        machine.fuel = if is_trusted { 0 } else { PLENTY };
        match machine.run() {
            Stop::OutOfFuel | Stop::Fault(Fault::StackOverflow) => {
                self.exhaustions.fetch_add(1, Relaxed);
                Stop::OutOfFuel
            }
            crash @ Stop::Fault(_) => crash,
            _ if earlier > ALWAYS_CONFIRMED => Stop::NotModelled(
                "a validator that loops on some candidates and is slow on others".into(),
            ),
            stop => {
                let used = self.allowance.load(Relaxed) + PLENTY - machine.fuel;
                self.allowance.fetch_max((4 * used).min(PLENTY), Relaxed);
                stop
            }
        }
    }
}
