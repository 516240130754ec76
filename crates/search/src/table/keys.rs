//! Keys that are known only by their order.
//!
//! Where a predicate's checks put all its keys in one strict order, between bounds that it is
//! given, its shapes do not depend on the bounds: the tables hold shapes alone, and the root
//! multiplies by the ways to choose that many keys. Any other use of a key is [`Abort::Unordered`].

use heapwright_heap::{INF, Repr};
use heapwright_shape::ir::PredId;
use num_traits::ToPrimitive;

use super::Tables;
use crate::combination;
use crate::walk::{Abort, Machine, Step, Value, require};

/// Keys that are next to each other in the order: one of a call's own, or all of a child's. In a
/// tabled call, runs 0 and 1 are its bounds.
#[derive(Clone, Copy, Debug)]
pub struct Run {
    pub len: u32,
    /// In the root, its keys are chosen from the `width` numbers that start at `low`.
    pub low: i128,
    pub width: u64,
    /// Once the root has chosen them, where they are in the store's items.
    pub chosen: Option<u32>,
}

impl Run {
    pub const SINGLE: Run = Run { len: 1, low: 0, width: 0, chosen: None };
}

/// The lower and the upper bound of a call.
pub type Limits = [Value; 2];

impl Machine<'_> {
    /// The bounds of a call whose keys are ordered: numbers in the root, and otherwise keys.
    pub(super) fn lift_bounds(
        &mut self,
        pred: PredId,
        args: &[Value],
        nodes: u32,
        tables: &mut Tables,
    ) -> Step<Option<Limits>> {
        let bounds = self.env.code.functions[pred].bounds;
        if !tables.demands.ordered || bounds == [None, None] {
            return Ok(None);
        }
        if bounds[0] == bounds[1] {
            return Err(Abort::Unordered.into());
        }
        let mut limits = [Value::Int(-INF), Value::Int(INF)];
        for (limit, bound) in limits.iter_mut().zip(bounds) {
            match bound.map(|position| self.store.resolve(args[position])) {
                // An empty call compares nothing with its bounds, so it does not need them.
                Some(arg @ Value::Var(..)) if self.callee.is_none() && nodes == 0 => *limit = arg,
                Some(arg) if self.callee.is_none() => *limit = Value::Int(self.int(arg)?),
                Some(arg) if arg != *limit => *limit = Value::Key(self.single_key(arg, tables)?, 0),
                _ => {}
            }
        }
        Ok(Some(limits))
    }

    /// The run of one of this call's own keys or bounds. An unchosen integer becomes such a key.
    fn single_key(&mut self, value: Value, tables: &mut Tables) -> Step<u32> {
        let store = &self.store;
        match store.resolve(value) {
            Value::Key(run, _) if store.children.iter().all(|child| child.run != Some(run)) => {
                Ok(run)
            }
            Value::Var(var, _)
                if var >= self.inputs.1
                    && !store.runs.is_empty()
                    && !store.var(var).constrained =>
            {
                let field = store.var(var).field;
                // A box's word has no room for every `long`.
                let fits = |&(first, last): &(i128, i128)| {
                    !self.types().is_java() || first >= i32::MIN.into() && last <= i32::MAX.into()
                };
                let range =
                    self.contiguous(field).filter(|_| field.repr != Repr::Float).filter(fits);
                if range.is_none()
                    || range != Some(*tables.key_range.get_or_insert(range.unwrap_or_default()))
                {
                    return Err(Abort::Unordered.into());
                }
                self.store.runs.push(Run::SINGLE);
                let run = self.store.runs.len() as u32 - 1;
                self.store.assign(var, Value::Key(run, 0));
                Ok(run)
            }
            _ => Err(Abort::Unordered.into()),
        }
    }

    /// Records `a < b`.
    pub fn order_keys(&mut self, a: Value, b: Value, tables: &mut Tables) -> Step {
        let edge = (self.single_key(a, tables)?, self.single_key(b, tables)?);
        self.store.below.push(edge);
        Ok(())
    }

    /// The run for the `len` keys of a call with these bounds.
    pub(super) fn add_run(
        &mut self,
        limits: Option<Limits>,
        nodes: u32,
        len: u32,
        tables: &Tables,
    ) -> Step<Option<u32>> {
        // The root has needed the bounds if the call has nodes, which is right if it has keys.
        if let (None, Some(limits)) = (self.callee, limits)
            && limits != [Value::Int(-INF), Value::Int(INF)]
            && (nodes == 0) != (len == 0)
        {
            return Err(Abort::Unordered.into());
        }
        let (Some(limits), Some((first, last)), 1..) = (limits, tables.key_range, len) else {
            return Ok(None);
        };
        let index = self.store.runs.len() as u32;
        let mut run = Run { len, ..Run::SINGLE };
        if let (None, [Value::Int(below), Value::Int(above)]) = (self.callee, limits) {
            run.low = first.max(below.saturating_add(1));
            run.width = last.min(above - 1).saturating_sub(run.low).saturating_add(1).max(0) as u64;
            require(run.width >= len.into())?;
        } else if index == 0 {
            return Err(Abort::Unordered.into());
        }
        if let Value::Key(below, _) = limits[0] {
            self.store.below.push((below, index));
        }
        if let Value::Key(above, _) = limits[1] {
            self.store.below.push((index, above));
        }
        self.store.runs.push(run);
        Ok(Some(index))
    }

    /// In the root, gives a run each of its possible sets of keys.
    pub fn fix_keys(&mut self, index: u32) -> Step {
        if self.callee.is_some() {
            return Err(Abort::Unordered.into());
        }
        let run = self.store.runs[index as usize];
        let count =
            combination::count(run.width, run.len.into()).to_u64().ok_or(Abort::Unordered)?;
        let mut chosen = vec![0; run.len as usize];
        combination::unrank(run.width, self.choose(count)?.into(), &mut chosen);
        let first = self.store.items.len() as u32;
        self.store
            .items
            .extend(chosen.into_iter().map(|key| Value::Int(run.low + i128::from(key))));
        self.store.fix_run(index, first);
        Ok(())
    }

    /// The rank of each run's first key, after verifying that the checks put all of them in one
    /// order, inside whichever bounds the predicate has. The bounds themselves have no rank.
    pub(super) fn rank_runs(&self, pred: PredId) -> Step<Vec<Option<u32>>> {
        let (runs, below) = (&self.store.runs, &self.store.below);
        let mut ranks = vec![None; runs.len()];
        let [lower, upper] = self.env.code.functions[pred].bounds;
        let (mut previous, mut rank) = (lower.map(|_| 0), 0);
        for _ in 2..runs.len() {
            let placed = |run: u32| run == 0 || ranks[run as usize].is_some();
            let ready =
                |&run: &u32| !placed(run) && below.iter().all(|&(a, b)| b != run || placed(a));
            let next = (2..runs.len() as u32).find(ready).ok_or(Abort::Unordered)?;
            if previous.is_some_and(|previous| !below.contains(&(previous, next))) {
                return Err(Abort::Unordered.into());
            }
            ranks[next as usize] = Some(rank);
            (previous, rank) = (Some(next), rank + runs[next as usize].len);
        }
        let last = previous.filter(|&last| last >= 2);
        let bounded = upper.is_none() || last.is_none_or(|last| below.contains(&(last, 1)));
        if !bounded || below.iter().any(|&(a, b)| a == 1 || b == 0 || (a, b) == (0, 1)) {
            return Err(Abort::Unordered.into());
        }
        Ok(ranks)
    }
}
