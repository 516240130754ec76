//! Calls whose effects are never wound back: initialisers of classes, and the making of constants.
//!
//! They run when first needed, but as if before the program's start. Every machine of a program
//! makes them in one order, so a permanent object has one address in all, and states can be shared.

use std::sync::PoisonError;

use crate::ir::FunctionId;
use crate::machine::{Machine, STARTING_FUEL};
use crate::stack::Stack;
use crate::stop::Stop;
use crate::value::Value;

/// Initialisers need each other, and each takes some of the real stack.
const MAX_NESTING: u32 = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Deed {
    /// It is due while the word at this address is zero, and sets that to 1 as it starts.
    Once(FunctionId, u64),
    /// With this argument.
    Make(FunctionId, u64),
}

impl Machine<'_> {
    /// What [`Instr::Once`](crate::ir::Instr::Once) does.
    pub fn once(&mut self, function: FunctionId, flag: u64) -> Result<(), Stop> {
        self.permanently(Deed::Once(function, flag)).map(drop)
    }

    /// Gives the call's result, which is kept.
    pub(crate) fn permanently(&mut self, deed: Deed) -> Result<u64, Stop> {
        if self.memory.lasting.nesting > 0 {
            return self.perform(deed);
        }
        let mut deeds = self.program.deeds.lock().unwrap_or_else(PoisonError::into_inner);
        self.repeat(&deeds);
        if !self.memory.lasting.outcomes.contains_key(&deed) {
            deeds.push(deed);
            self.repeat(&deeds);
        }
        self.perform(deed)
    }

    /// Does what other machines have done.
    pub fn catch_up(&mut self) {
        if self.program.runtime().is_some() {
            self.repeat(&self.program.deeds.lock().unwrap_or_else(PoisonError::into_inner));
        }
    }

    fn repeat(&mut self, deeds: &[Deed]) {
        while let Some(&deed) = deeds.get(self.memory.lasting.done) {
            // A failure is kept, for whoever needs the deed.
            let _ = self.perform(deed);
            self.memory.lasting.done += 1;
        }
    }

    fn perform(&mut self, deed: Deed) -> Result<u64, Stop> {
        if let Some(outcome) = self.memory.lasting.outcomes.get(&deed) {
            return outcome.clone().map_err(Stop::NotModelled);
        } else if self.memory.lasting.nesting == MAX_NESTING {
            return Err(Stop::NotModelled(format!(
                "initialisers that nest over {MAX_NESTING} deep"
            )));
        }
        let outer = self.memory.begin_permanent();
        let outcome = match deed {
            Deed::Make(function, argument) => self.aside(function, argument),
            Deed::Once(function, flag) => {
                let _ = self.memory.store(flag, 8, Value::of(1));
                self.aside(function, 0)
                    .inspect_err(|_| _ = self.memory.store(flag, 8, Value::of(0)))
            }
        };
        self.memory.end_permanent(outer);
        self.memory.lasting.outcomes.insert(deed, outcome.clone());
        outcome.map_err(Stop::NotModelled)
    }

    /// Makes a whole call, and leaves the running ones as they are. The error is a noun phrase.
    pub(crate) fn aside(&mut self, function: FunctionId, argument: u64) -> Result<u64, String> {
        let stack = std::mem::replace(&mut self.stack, Stack::new());
        let (fuel, results) = (self.fuel, std::mem::take(&mut self.results));
        self.fuel = STARTING_FUEL;
        let stop = self.call(function, &[Value::of(argument)]).err().unwrap_or_else(|| self.run());
        let outcome = match stop {
            Stop::Returned => Ok(self.result().bits),
            Stop::NotModelled(_) => Err(self.explain(&stop)),
            _ => Err(format!("an initialiser that fails ({})", self.explain(&stop))),
        };
        (self.stack, self.fuel, self.results) = (stack, fuel, results);
        outcome
    }
}
