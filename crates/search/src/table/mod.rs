//! Tables of recursive calls.
//!
//! A *state* is a predicate, the number of objects that the call is to count, and the little that
//! it can see of its caller's heap. Its body runs once. Its paths, the *alternatives*, are put in
//! *groups* by the little that the caller can see of them, and the caller goes on once per group.
//!
//! At first a call shows almost nothing in either direction. When a walk wants something that is
//! hidden, it raises a [`Demand`], and the tables are built again with that showing.

mod demand;
mod export;
mod fragment;
mod hidden;
mod import;
mod keys;
mod layout;
mod product;
mod rival;
mod root;

use std::ops::Range;
use std::sync::Arc;

use heapwright_heap::{TypeId, Types};
use heapwright_shape::Span;
use heapwright_shape::ir::PredId;
use num_bigint::BigUint;
use rustc_hash::{FxHashMap, FxHashSet};

pub use demand::{Demand, Demands, Origin};
pub use hidden::Hidden;
pub use keys::Run;
pub use layout::{Alternative, Footprint, Write};
pub use product::{Product, Source};
pub use root::Tabled;

use crate::walk::{Abort, Env, Machine, Step, Value, overlap};
use fragment::{Export, Fragment};
use hidden::Hull;
use rival::Rival;

/// Past either limit the tables are no longer sharing much, and memory is better spent otherwise.
const MAX_GROUPS: usize = 200_000;
const MAX_ALTERNATIVES: usize = 2_000_000;

/// Alternatives that look alike to a caller. There is at least one.
#[derive(Clone, Debug)]
pub struct Group {
    pub alternatives: Vec<Alternative>,
    pub count: BigUint,
    pub footprint: Footprint,
    outcome: Fragment,
    hulls: Vec<Hull>,
}

/// A tabled call that a path has made.
#[derive(Clone, Debug)]
pub struct Child {
    group: u32,
    /// The caller's objects that the group's outcome lists, in its order.
    slots: Vec<u32>,
    /// Those of them that the call made.
    created: Range<u32>,
    run: Option<u32>,
}

/// The end of one path through a tabled call.
pub struct Returned {
    outcome: Fragment,
    hulls: Vec<Hull>,
    footprint: Footprint,
    alternative: Alternative,
}

/// What a state's body came to.
#[derive(Clone, Default)]
struct Evaluated {
    groups: Range<u32>,
    /// See [`Machine::cramped`].
    cramped: Option<u32>,
}

/// An object that is owned only in part: its type, its size and the bits claimed.
type Partial = (TypeId, u32, Vec<Range<i64>>);

#[derive(Default)]
pub struct Tables {
    pub demands: Demands,
    pub groups: Arc<Vec<Group>>,
    /// `None` while the state is being evaluated.
    states: FxHashMap<(PredId, u32, Fragment), Option<Evaluated>>,
    alternatives: usize,
    depth: u32,
    rival: Rival,
    /// What ordered keys are chosen from, once one has been met.
    key_range: Option<(i128, i128)>,
    partial: FxHashSet<Partial>,
    /// The first claims on new objects, by their type.
    first_claims: FxHashMap<(TypeId, Range<i64>), Span>,
}

impl Tables {
    pub fn new(demands: Demands) -> Self {
        Tables { demands, ..Tables::default() }
    }

    fn groups_of(
        &mut self,
        caller: &Machine,
        pred: PredId,
        nodes: u32,
        input: Fragment,
    ) -> Step<Evaluated> {
        let mut state = (pred, nodes, input);
        match self.states.get(&state) {
            Some(Some(evaluated)) => return Ok(evaluated.clone()),
            None if self.depth < 1000 + 4 * caller.env.node_limit() => {}
            _ => return Err(caller.untabled("this call can recur without owning anything")),
        }
        if caller.env.code.explicit_size && nodes > 0 {
            // A call that never wanted more than one object fewer cannot use this many.
            state.1 = nodes - 1;
            let sated =
                matches!(self.states.get(&state), Some(Some(fewer)) if fewer.cramped.is_none());
            state.1 = nodes;
            if sated {
                self.states.insert(state, Some(Evaluated::default()));
                return Ok(Evaluated::default());
            }
        }
        self.states.insert(state.clone(), None);
        self.depth += 1;
        let (groups, cramped) = stacker::maybe_grow(1 << 17, 1 << 22, || {
            self.evaluate(caller.env, pred, nodes, &state.2)
        })?;
        self.depth -= 1;
        let first = self.groups.len() as u32;
        Arc::make_mut(&mut self.groups).extend(groups);
        let evaluated = Evaluated { groups: first..self.groups.len() as u32, cramped };
        self.states.insert(state, Some(evaluated.clone()));
        Ok(evaluated)
    }

    fn evaluate(
        &mut self,
        env: &Env,
        pred: PredId,
        nodes: u32,
        input: &Fragment,
    ) -> Step<(Vec<Group>, Option<u32>)> {
        let mut machine = Machine::new(env, Some(pred), nodes);
        machine.begin_tabled(pred, input, self.demands.ordered)?;
        let (mut groups, start) = (Vec::<Group>::new(), env.meter.steps());
        let (mut known, mut count) = (FxHashMap::default(), BigUint::ZERO);
        while machine.next(Some(self))? {
            let Some(Returned { outcome, hulls, footprint, alternative }) = machine.returned.take()
            else {
                continue;
            };
            let index = *known.entry((outcome, footprint)).or_insert_with_key(|(outcome, _)| {
                let (outcome, hulls) = (outcome.clone(), hulls.clone());
                groups.push(Group {
                    alternatives: Vec::new(),
                    count: BigUint::ZERO,
                    footprint,
                    outcome,
                    hulls,
                });
                groups.len() - 1
            });
            let group = &mut groups[index];
            group.hulls.iter_mut().zip(hulls).for_each(|(hull, other)| hull.take_in(other));
            group.count += &alternative.count;
            count += &alternative.count;
            group.alternatives.push(alternative);
            self.alternatives += 1;
            if self.alternatives > MAX_ALTERNATIVES
                || self.groups.len() + groups.len() > MAX_GROUPS
                || self.rival.wins(env, groups.len(), &count, start)?
            {
                let span = env.spec.preds[pred].span;
                return Err(
                    Abort::Untabled("its calls have too many different outcomes", span).into()
                );
            }
        }
        Ok((groups, machine.cramped))
    }

    /// Fails if a pointer that was given a new object could have led into one from another call.
    pub fn check_separate(&self, types: &Types) -> Result<(), Abort> {
        let fits = |(wanted, bits): &(TypeId, Range<i64>), (ty, size, claimed): &Partial| {
            types.offsets_of(*wanted, *ty, (*size).into()).into_iter().any(|offset| {
                let bits = bits.start + offset as i64 * 8..bits.end + offset as i64 * 8;
                bits.end <= i64::from(*size) * 8
                    && !claimed.iter().any(|claim| overlap(claim, &bits))
            })
        };
        let shared = self
            .first_claims
            .iter()
            .filter(|(claim, _)| self.partial.iter().any(|part| fits(claim, part)));
        match shared.map(|(_, &span)| span).min() {
            Some(span) => Err(Abort::Untabled("calls may own different parts of one object", span)),
            None => Ok(()),
        }
    }
}

impl Machine<'_> {
    fn begin_tabled(&mut self, pred: PredId, input: &Fragment, ordered: bool) -> Step {
        if ordered && self.env.code.functions[pred].bounds != [None, None] {
            self.store.runs.extend([Run::SINGLE; 2]);
        }
        let (args, _) = self.import(input, Export::default(), pred, None)?;
        self.inputs = (self.store.at.objects, self.store.vars.len() as u32);
        self.store.registers.extend(&args);
        self.enter(pred, args.len());
        Ok(())
    }

    /// Looks a call up, and takes each group of its outcomes in turn.
    pub fn call_tabled(
        &mut self,
        pred: PredId,
        args: Vec<Value>,
        nodes: u32,
        tables: &mut Tables,
    ) -> Step<Value> {
        self.spend(32)?;
        let bounds = self.lift_bounds(pred, &args, nodes, tables)?;
        let (input, given) = self.export_input(pred, &args, bounds.is_some(), &tables.demands)?;
        self.note_partial(tables);
        let Evaluated { groups, cramped } = tables.groups_of(self, pred, nodes, input)?;
        if let Some(size) = cramped.filter(|_| self.store.at.nodes + nodes == self.node_limit) {
            self.note_cramped(size);
        }
        let index = groups.start + self.choose(groups.len() as u64)? as u32;
        let group = &tables.groups[index as usize];
        self.store.at.nodes += nodes;
        self.store.at.size += group.footprint.size;
        crate::walk::require(self.store.at.size <= self.env.bounds.size)?;
        let run = self.add_run(bounds, nodes, group.footprint.keys, tables)?;
        let first = self.store.at.objects;
        let (values, slots) =
            self.import(&group.outcome, given, pred, Some((run, &group.hulls)))?;
        self.store.children.push(Child {
            group: index,
            slots,
            created: first..self.store.at.objects,
            run,
        });
        Ok(values.last().copied().unwrap_or(Value::NULL))
    }

    /// Ends a path through a tabled call, first choosing what no caller will be able to.
    pub fn return_tabled(&mut self, pred: PredId, tables: &mut Tables) -> Step {
        loop {
            let ranks = self.rank_runs(pred)?;
            let (mut outcome, export) = self.export_outcome(pred, &ranks, &tables.demands)?;
            let lost = |var: &u32| {
                let state = self.store.var(*var);
                let shown = self.is_open_pointer(*var) && export.vars.contains(var);
                state.needed && state.value.is_none() && !shown
            };
            if let Some(var) = (0..self.store.vars.len() as u32).find(lost) {
                self.settle(var)?;
            } else if let Some(hulls) =
                self.summarise(pred, &mut outcome, &export, &tables.demands)?
            {
                self.note_partial(tables);
                let (alternative, footprint) =
                    self.lay_out(&export.objects, &export.cells, &ranks, tables)?;
                self.returned = Some(Returned { outcome, hulls, footprint, alternative });
                return Ok(());
            }
        }
    }

    /// Notes that the open pointer `var` is about to have these bits after it claimed.
    pub fn note_new_object(&self, var: u32, bits: &Range<i64>, tables: &mut Tables) {
        if let Some((ty, start)) = self.store.var(var).target {
            let start = i64::from(start) * 8;
            tables
                .first_claims
                .entry((ty, bits.start - start..bits.end - start))
                .or_insert(self.site().span);
        }
    }

    fn note_partial(&self, tables: &mut Tables) {
        for object in &self.store.objects()[self.env.symbols()..] {
            let (shape, extent) = (object.shape, object.shape.bits());
            if !object.owns(&extent) {
                let claimed = object.claimed(|_| true).into_iter();
                let claimed =
                    claimed.map(|bits| bits.start - extent.start..bits.end - extent.start);
                tables.partial.insert((shape.ty, shape.size, claimed.collect()));
            }
        }
    }
}
