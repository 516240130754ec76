//! What one thread keeps from path to path.

use std::collections::BTreeSet;
use std::sync::Arc;

use heapwright_heap::{Budget, Scalar, TypeId};
use heapwright_logic::Solver;
use heapwright_machine::ir::Tag;
use heapwright_machine::{Image, Machine};
use heapwright_symbolic::{Outcome, State};
use rustc_hash::FxHashMap;

use crate::assumption::Assumption;
use crate::context::Context;

pub struct Worker<'p> {
    pub state: State<'p>,
    pub symbols: Image,
    pub assumed: BTreeSet<Assumption>,
    leaves: FxHashMap<(TypeId, i64), Arc<[Scalar]>>,
    tags: FxHashMap<TypeId, Tag>,
}

impl<'p> Worker<'p> {
    pub fn new(context: &Context<'p>, solver: &str, budget: &'p Budget) -> Outcome<Worker<'p>> {
        let (schema, mut machine) = (&context.spec.schema, Machine::new(&context.entries.program)?);
        let (symbols, (assumed, leaves, tags)) = (machine.symbols(schema)?, Default::default());
        let state = State::new(machine, &schema.types, Solver::new(solver, budget), budget);
        Ok(Worker { state, symbols, assumed, leaves, tags })
    }

    pub fn leaves(&mut self, ty: TypeId, size: i64) -> Arc<[Scalar]> {
        let types = self.state.types;
        let list = || types.leaves(ty, size as u64).into_iter().map(|leaf| leaf.scalar).collect();
        self.leaves.entry((ty, size)).or_insert_with(list).clone()
    }

    /// It is 0 in C.
    pub fn tag(&mut self, ty: TypeId) -> Tag {
        let runtime = self.state.machine.program.runtime();
        runtime.map_or(0, |runtime| *self.tags.entry(ty).or_insert_with(|| runtime.tag_of(ty)))
    }
}
