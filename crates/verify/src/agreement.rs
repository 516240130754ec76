//! Whether two predicates accept the same small inputs, for all values of their data.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use heapwright_calls::Entries;
use heapwright_heap::{Budget, Halt};
use heapwright_shape::Spec;
use heapwright_shape::ir::PredId;
use heapwright_symbolic::{End, Ending, Outcome, explore};

use crate::context::{Bounds, Context};
use crate::lemma::Summaries;
use crate::walk::pointers::Role;
use crate::walk::{Phase, Walk};
use crate::worker::Worker;

/// It takes this many nodes for two subtrees to share one.
pub const AGREED_SIZE: u32 = 4;
const MAX_RUNS: u64 = 1 << 16;

/// The size of the largest input that both accept, unless they differ in what they accept or own.
/// They have the same parameters. What cannot be decided counts as a difference.
pub fn agree(
    spec: &Spec,
    entries: &Entries,
    preds: [PredId; 2],
    solver: &str,
    budget: &Budget,
) -> Result<Option<u32>, Halt> {
    let (bounds, summaries) =
        (Bounds { height: None, size: Some(AGREED_SIZE) }, Summaries::default());
    let (context, runs) = (Context::new(spec, entries, bounds.size, 0), AtomicU64::new(0));
    let largest = AtomicU64::new(0);
    let Ok(mut worker) = Worker::new(&context, solver, budget) else { return Ok(None) };
    let path = |walk: &mut Walk| -> Outcome {
        let first = walk.state().choose(2)?;
        let body = &spec.preds[preds[first]].body;
        walk.most_nodes = AGREED_SIZE.into();
        let args = body.locals[..body.params]
            .iter()
            .map(|param| walk.unknown_argument(&param.ty, Role::Input));
        let args = args.collect::<Outcome<Vec<_>>>()?;
        walk.call_pred(preds[first], args.clone())?;
        walk.phase = Phase::After;
        match walk.call_pred(preds[1 - first], args) {
            Err(_) if !walk.state().is_feasible()? => Ok(()),
            Ok(_)
                if !walk.types.is_java()
                    && walk.find_leaks().is_err()
                    && walk.state().is_feasible()? =>
            {
                Err(End::Broken)
            }
            outcome => outcome.map(|_| _ = largest.fetch_max(walk.nodes as u64, Relaxed)),
        }
    };
    let found = explore(std::slice::from_mut(&mut worker), |worker, script| {
        match Walk::take((&context, &summaries), worker, (script, bounds), path) {
            Ok(()) | Err(End::Infeasible) if runs.fetch_add(1, Relaxed) < MAX_RUNS => {
                Ending::Complete
            }
            _ => Ending::Stop(()),
        }
    });
    budget.check().map(|()| found.stop.is_none().then(|| largest.into_inner() as u32))
}
