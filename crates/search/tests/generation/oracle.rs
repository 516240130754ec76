//! What must hold of every space, whatever its predicate.

use std::collections::HashSet;
use std::ops::ControlFlow;

use heapwright_heap::Instance;
use heapwright_search::{Bounds, Cursor, Error, Method, Space, Strategy};

use crate::case::{Trial, all};

/// About `most` items, spread evenly.
pub fn spread<T>(items: &[T], most: usize) -> impl Iterator<Item = &T> {
    items.iter().step_by((items.len() / most) | 1)
}

impl Trial<'_> {
    /// Checks a space in every way, and gives how it was searched and its count.
    pub fn examine(&self, bounds: Bounds) -> Result<(Method, usize), Error> {
        let (method, fastest) = self.listed(Strategy::Fastest, bounds)?;
        let set: HashSet<_> = fastest.iter().cloned().collect();
        assert_eq!(set.len(), fastest.len(), "{self} repeats an instance at {bounds:?}");
        if method == Method::Tables {
            let (_, plain) = self.listed(Strategy::Backtracking, bounds)?;
            let plain_set: HashSet<_> = plain.iter().cloned().collect();
            if let Some(odd) = set.symmetric_difference(&plain_set).next() {
                let by = if set.contains(odd) { "tables" } else { "backtracking" };
                panic!("{self} at {bounds:?}: only {by} gave {}", self.show(odd));
            }
            assert_eq!(plain.len(), set.len(), "{self} repeats an instance at {bounds:?}");
        }
        spread(&fastest, 100).for_each(|instance| self.assert_accepted(instance, bounds));
        self.assert_closed(&fastest, &set, bounds);
        Ok((method, set.len()))
    }

    pub fn assert_accepted(&self, instance: &Instance, bounds: Bounds) {
        let (walk, symbols) = (self.walk(instance), self.case.spec.schema.symbols.len());
        let owned = walk.owned.iter().filter(|&&object| object >= symbols).count();
        let fault = match &walk.outcome {
            Err(stop) => format!("{stop:?}"),
            Ok(_) if walk.size != bounds.size.into() => format!("size {}", walk.size),
            Ok(_) if symbols + owned != instance.heap.objects.len() => "a spare object".into(),
            Ok(_) => return,
        };
        panic!("{self} at {bounds:?}: {fault} in {}", self.show(instance));
    }

    fn listed(&self, strategy: Strategy, bounds: Bounds) -> Result<(Method, Vec<Instance>), Error> {
        self.with_space(strategy, bounds, |space| {
            let instances = all(space)?;
            assert_eq!(space.count()?, instances.len().into(), "{self} at {bounds:?}");
            self.assert_ranked(space, &instances)?;
            Ok((space.method().clone(), instances.iter().map(|one| self.canonical(one)).collect()))
        })
    }

    /// A cursor that starts at a rank sees what one that advanced so far does, and goes on alike.
    pub fn assert_ranked(&self, space: &mut Space, instances: &[Instance]) -> Result<(), Error> {
        let (mut first, stride) = (0, (instances.len() / 200) | 1);
        space.blocks(&mut |block| {
            let count = block.reachable_count() as usize;
            for rank in (0..count).filter(|rank| (first + rank) % stride == 0) {
                let mut cursor = Cursor::new(&block, rank.into());
                for rank in rank..count.min(rank + 3) {
                    assert_eq!(cursor.instance(), &instances[first + rank], "{self}, rank {rank}");
                    assert_eq!(cursor.advance(), rank + 1 < count, "{self}, rank {rank}");
                }
            }
            first += count;
            ControlFlow::Continue(())
        })?;
        assert_eq!(first, instances.len(), "{self}");
        Ok(())
    }
}
