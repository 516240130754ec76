//! Tells a validator that will never end from one that is slow.
//!
//! Candidates get little fuel, since many may loop. The first that run out, and a thinning sample
//! of the rest, get plenty: if one of those ends after all, the allowance was too small.

use heapwright_machine::{Fault, Machine, Stop};

/// Jumps and calls between two choices, past which a validator is taken to be endless.
const PLENTY: u64 = 1 << 20;
const ALWAYS_CONFIRMED: u64 = 8;

pub struct Fuel {
    allowance: u64,
    exhaustions: u64,
}

impl Fuel {
    pub fn new(size: u32) -> Fuel {
        let size = u64::from(size) + 1;
        Fuel { allowance: (500 + 20 * size * size).min(PLENTY), exhaustions: 0 }
    }

    /// Gives `OutOfFuel` only for what is taken to be endless.
    #[inline]
    pub fn run(&mut self, machine: &mut Machine) -> Stop {
        machine.fuel = self.allowance;
        match machine.run() {
            Stop::OutOfFuel => self.confirm(machine),
            stop => stop,
        }
    }

    #[cold]
    fn confirm(&mut self, machine: &mut Machine) -> Stop {
        self.exhaustions += 1;
        if self.exhaustions > ALWAYS_CONFIRMED && !self.exhaustions.is_power_of_two() {
            return Stop::OutOfFuel;
        }
        machine.fuel = PLENTY;
        match machine.run() {
            Stop::OutOfFuel | Stop::Fault(Fault::StackOverflow) => Stop::OutOfFuel,
            crash @ Stop::Fault(_) => crash,
            _ if self.exhaustions > ALWAYS_CONFIRMED => Stop::NotModelled(
                "a validator that loops on some candidates and is slow on others".into(),
            ),
            stop => {
                self.allowance = (4 * (self.allowance + PLENTY - machine.fuel)).min(PLENTY);
                self.exhaustions -= 1;
                stop
            }
        }
    }
}
