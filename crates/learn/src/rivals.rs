//! Finds a small heap on which two candidates disagree.

use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use heapwright_draw::{Culprit, Scene};
use heapwright_heap::{Budget, Instance, snapshot};
use heapwright_search::{Bounds, Generator, Strategy, Subject};
use heapwright_shape::NoPureFunctions;

use crate::judge::Judge;

pub const MAX_SIZE: u32 = 4;
const INSTANCES_OF_A_SIZE: usize = 300;
/// Some predicates, such as those with overlays, have few instances among many dead ends.
const PATIENCE: Duration = Duration::from_millis(150);

/// A heap that one candidate accepts and the other rejects.
pub struct Witness {
    pub size: u32,
    pub picture: String,
    pub snapshot: Vec<u8>,
    /// The check, or the kind of failure, that rejects it.
    pub objection: String,
}

/// The smallest instance of `accepting` that `rejecting` rejects.
pub fn separate(accepting: &Judge, rejecting: &Judge, budget: &Budget) -> Option<Witness> {
    let (spec, subject) = (&accepting.spec, Subject::Pred(accepting.pred));
    let mut generator =
        Generator::new(spec, subject, &NoPureFunctions, Strategy::Backtracking).ok()?;
    let deadline = budget.deadline.into_iter().chain([Instant::now() + PATIENCE]).min();
    let (budget, roots) = (Budget { deadline, ..budget.clone() }, generator.roots());
    for size in 0..=MAX_SIZE {
        let (mut found, mut tried) = (None, 0);
        let mut judge = |instance: &Instance| {
            tried += 1;
            found = rejecting
                .objection(instance, &spec.schema.symbols)
                .map(|why| (instance.clone(), why));
            if found.is_some() || tried == INSTANCES_OF_A_SIZE {
                ControlFlow::Break(())
            } else {
                ControlFlow::Continue(())
            }
        };
        generator.space(Bounds::new(size, None), &budget).ok()?.instances(&mut judge).ok()?;
        let Some((instance, why)) = found else { continue };
        let objection = why.check.clone().unwrap_or_else(|| why.kind.name().into());
        let scene =
            Scene { schema: &spec.schema, heap: &instance.heap, roots, args: &instance.args };
        let is_aligned = spec.schema.symbols == rejecting.spec.schema.symbols;
        let culprit = Culprit { object: why.object, fields: why.fields, label: objection.clone() };
        let culprit = if is_aligned { culprit } else { Culprit::default() };
        let picture =
            heapwright_draw::finding("Is this heap valid?", &why.message, &scene, None, &culprit);
        let (types, mut line) =
            (snapshot::definitions(&spec.schema.types, &instance.heap, roots), Vec::new());
        snapshot::Writer::new(&spec.schema, roots).line(&instance, &[("types", types)], &mut line);
        return Some(Witness { size, picture, snapshot: line, objection });
    }
    None
}
