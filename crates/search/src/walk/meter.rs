//! Counts the work of a search, so that it can stop at the same point on every run.

use std::cell::Cell;

use super::{Abort, Machine, Step};
use crate::error::Error;

/// Steps between looks at the clock.
const INTERVAL: u64 = 1 << 14;

/// A step is one instruction, or about as much work within one.
#[derive(Default)]
pub struct Meter {
    steps: Cell<u64>,
    next_poll: Cell<u64>,
    limit: Cell<Option<u64>>,
}

impl Meter {
    pub fn steps(&self) -> u64 {
        self.steps.get()
    }

    /// Runs `work`, whose machines raise [`Abort::Spent`] after this many more steps.
    pub fn allowing<T>(&self, steps: u64, work: impl FnOnce() -> T) -> T {
        let outer = self.limit.replace(Some(self.steps().saturating_add(steps)));
        self.next_poll.set(0);
        let result = work();
        self.limit.set(outer);
        result
    }
}

impl Machine<'_> {
    #[inline]
    pub fn spend(&self, steps: usize) -> Step {
        let meter = &self.env.meter;
        meter.steps.set(meter.steps() + steps as u64);
        if meter.steps() < meter.next_poll.get() { Ok(()) } else { self.poll() }
    }

    #[cold]
    pub(super) fn poll(&self) -> Step {
        let meter = &self.env.meter;
        meter.next_poll.set(meter.steps() + INTERVAL);
        self.env.budget.check().map_err(|halt| Abort::Error(Error::Halted(halt)))?;
        if meter.limit.get().is_some_and(|limit| meter.steps() > limit) {
            return Err(Abort::Spent.into());
        }
        if self.store.entries() > (1 << 22) + 1024 * self.env.bounds.size as usize {
            let help =
                "a recursive predicate must own something, or come nearer its end, in each call";
            return Err(self.invalid("this walk does not end, or takes millions of steps", help));
        }
        Ok(())
    }
}
