//! Integers that are needed, but of which the walk has so far asked only whether they lie above or
//! below something. One keeps an interval in place of a value, and a path that ends with intervals
//! stands for every combination of them. Anything else that looks at one picks its value first.

use super::{Domain, Machine, Step, Value, require};

/// The least and the greatest value that a variable can still take. They differ.
pub type Interval = (i64, i64);

impl Machine<'_> {
    /// Tables hold values, and a random or guided walk wants single instances.
    #[inline]
    pub(super) fn defers(&self) -> bool {
        self.callee.is_none() && self.whim.is_none() && self.given.is_none()
    }

    /// The values that an unchosen integer takes when it is needed, if an interval can hold them.
    #[inline]
    fn interval(&self, var: u32) -> Option<Interval> {
        let state = self.store.var(var);
        if state.interval.is_some() {
            return state.interval;
        }
        if !self.defers() || state.constrained || state.field.is_pointer() {
            return None;
        }
        let (first, last) = match self.domain(state.field) {
            Domain::Listed(_) => self.contiguous(state.field)?,
            Domain::Range(first, last) => (first, last),
            Domain::Default(last) => (0, last),
        };
        let few = self.count_between(first, last).is_ok();
        i64::try_from(first).ok().zip(i64::try_from(last).ok()).filter(|_| few)
    }

    /// Needs an integer, and keeps it from `least` to `most`.
    pub(super) fn narrow(&mut self, var: u32, least: i128, most: i128) -> Step {
        let Some((first, last)) = self.interval(var) else {
            return self.enumerate(var, Some((least, most)));
        };
        let (first, last) = (least.max(first.into()), most.min(last.into()));
        require(first <= last)?;
        let (state, interval) = (self.store.var(var), Some((first as i64, last as i64)));
        if state.interval != interval {
            let defaulted = state.defaulted
                || state.interval.is_none()
                    && matches!(self.domain(state.field), Domain::Default(_));
            self.store.update_var(var, |var| {
                (var.interval, var.needed, var.defaulted) = (interval, true, defaulted);
            });
        }
        if first == last {
            self.store.assign(var, Value::Int(first));
        }
        Ok(())
    }

    /// Resolves a value, choosing it if it is an interval.
    #[inline]
    pub fn firm(&mut self, value: Value) -> Step<Value> {
        match self.store.resolve(value) {
            Value::Var(var, _) if self.store.var(var).interval.is_some() => {
                self.int(value).map(Value::Int)
            }
            resolved => Ok(resolved),
        }
    }

    /// Of two unchosen integers that are compared, chooses the one that has been compared before:
    /// the other is the likelier to be left alone from now on.
    pub(super) fn choose_either(&mut self, a: u32, b: u32) -> Step {
        let met = |var| self.store.var(var).interval.is_some();
        let var = if met(b) && !met(a) { b } else { a };
        self.int(Value::Var(var, 0)).map(drop)
    }

    /// `a < b`, or `a <= b`, where either answer lets the walk go on.
    #[inline]
    pub(super) fn less(&mut self, a: Value, b: Value, strict: bool) -> Step<bool> {
        let gap = i128::from(strict);
        loop {
            match (self.store.resolve(a), self.store.resolve(b)) {
                (Value::Int(a), Value::Int(b)) => return Ok(if strict { a < b } else { a <= b }),
                (Value::Var(var, _), Value::Int(b)) => return self.at_most(var, b - gap),
                (Value::Int(a), Value::Var(var, _)) => {
                    return self.at_most(var, a - (1 - gap)).map(|at_most| !at_most);
                }
                (Value::Var(a, _), Value::Var(b, _)) => self.choose_either(a, b)?,
                _ => return Ok(self.order(a, b)?.then(strict.cmp(&false)).is_le()),
            }
        }
    }

    fn at_most(&mut self, var: u32, bound: i128) -> Step<bool> {
        let Some((first, last)) = self.interval(var) else {
            return Ok(self.int(Value::Var(var, 0))? <= bound);
        };
        let (first, last) = (first.into(), last.into());
        let holds = last <= bound || first <= bound && self.choose(2)? == 0;
        let (least, most) = if holds { (first, bound) } else { (bound + 1, last) };
        self.narrow(var, least, most).map(|()| holds)
    }

    /// How many values each interval that is left has.
    pub fn interval_sizes(&self) -> impl Iterator<Item = u32> {
        let open = self.store.vars.iter().filter(|var| var.value.is_none());
        open.filter_map(|var| var.interval).map(|(first, last)| (last - first + 1) as u32)
    }
}
