//! Fields that only count changes. They would keep equal structures apart for ever.
//!
//! A few random calls suggest which fields those are. States then leave them out, and each call
//! starts with a number in them that is not known. So the machine proves, call by call, that
//! nothing depends on them; where something does, the search starts again without that field.

use std::sync::PoisonError;

use heapwright_heap::{Kind, TypeId, Types, address};
use heapwright_machine::ir::Tag;
use heapwright_machine::{Stop, Value};
use heapwright_shape::Spec;
use heapwright_shape::ir::{Arg, Expr, ExprKind, Step};
use heapwright_shape::visit::walk_exprs;
use rand_core::SeedableRng;
use rand_pcg::Pcg64;

use crate::Map;
use crate::decisions::Decisions;
use crate::error::Error;
use crate::explore::Explorer;
use crate::invoke::FUEL;
use crate::java::links_to_its_kind;
use crate::search::Search;
use crate::world::{Choice, Mishap, Return, Scene, World};

/// The random sequences that suggest counters: how many, how long, and their K.
const WALKS: u32 = 16;
const STEPS: u32 = 32;
const VALUES: u32 = 3;

/// A word of each object that has a tag.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Counter {
    tag: Tag,
    class: TypeId,
    field: usize,
}

impl Counter {
    pub fn name(&self, types: &Types) -> String {
        format!("{}.{}", types[self.class].name, types.fields(self.class)[self.field].name)
    }
}

impl Search<'_> {
    /// Does `work` again whenever it finds that something depends on a counter.
    pub(crate) fn without_counters<T>(
        &self,
        mut work: impl FnMut() -> Result<T, Error>,
    ) -> Result<T, Error> {
        let kept = || self.library.counters.lock().unwrap_or_else(PoisonError::into_inner);
        if self.library.is_java() && kept().is_none() {
            let suggested = Explorer::new(*self, false)?.suggest_counters()?;
            *kept() = Some(suggested);
        }
        loop {
            match work() {
                Err(Error::Observed(counters)) => {
                    kept().iter_mut().for_each(|all| all.retain(|of| !counters.contains(of)));
                }
                outcome => return outcome,
            }
        }
    }
}

impl Explorer<'_> {
    /// The integers that calls raise and never lower, outside nodes, and that no contract reads.
    fn suggest_counters(&mut self) -> Result<Vec<Counter>, Error> {
        let (spec, mut random) = (self.search.spec, Pcg64::seed_from_u64(0));
        let (weights, mut rises) = (vec![1; spec.ops.len()], Map::<Counter, bool>::default());
        self.chooser.values = self.search.values.min(VALUES);
        'walks: for _ in 0..WALKS {
            self.world.reset();
            for turn in 0..STEPS {
                self.search.budget.check()?;
                let scene = self.world.scene();
                let Some(choice) = self.draw(None, &scene, turn == 0, &weights, &mut random)?
                else {
                    break;
                };
                let step = self.step(scene, choice, &[], turn);
                match step.ending {
                    Ok(_) => self.world.note_changes(&step.scene, &mut rises),
                    Err(Mishap::Crash { quiet: true, .. }) => break 'walks,
                    Err(_) => break,
                }
            }
        }
        let is_free = |counter: &Counter| {
            !links_to_its_kind(&spec.schema.types, counter.class) && !may_be_read(spec, counter)
        };
        Ok(rises
            .into_iter()
            .filter(|&(_, rises)| rises)
            .map(|(of, _)| of)
            .filter(is_free)
            .collect())
    }
}

/// Methods with one parameter are run to see what they read. Others may read all that they are given.
fn may_be_read(spec: &Spec, counter: &Counter) -> bool {
    let (types, mut found) = (&spec.schema.types, false);
    let may_hold = |arg: &Expr| {
        let is_structure =
            |&ty: &TypeId| types.boxes(ty).is_none() && !links_to_its_kind(types, ty);
        arg.ty.target().filter(is_structure).is_some()
    };
    let is_counter = |step: &Step| {
        matches!(*step, Step::Field { record, index }
            if index == counter.field && types.extends(counter.class, record))
    };
    let mut look = |expr: &Expr| {
        found |= match &expr.kind {
            ExprKind::Read(place) => place.path.iter().any(is_counter),
            ExprKind::Pure(_, args) => args.len() > 1 && args.iter().any(may_hold),
            _ => false,
        }
    };
    let ops = spec.ops.iter().flat_map(|op| [&op.body.stmts, &op.after]);
    for stmts in spec.preds.iter().map(|pred| &pred.body.stmts).chain(ops) {
        walk_exprs(stmts, &mut look);
    }
    let args = spec.ops.iter().flat_map(|op| &op.call.args).filter_map(Arg::expr);
    args.for_each(|arg| arg.walk(&mut look));
    found
}

impl World<'_> {
    /// Says, of each integer field that has changed since a scene, whether it has only ever risen.
    fn note_changes(&self, scene: &Scene, rises: &mut Map<Counter, bool>) {
        let (types, heap, memory) =
            (self.library.types(), &scene.instance.heap, &self.machine.memory);
        for (index, (object, &start)) in heap.objects.iter().zip(&scene.image.addresses).enumerate()
        {
            for (field, declared) in types.fields(object.ty).iter().enumerate() {
                let size = types[declared.ty].size;
                let is_wide = size >= 4 && matches!(types[declared.ty].kind, Kind::Int { .. });
                if !is_wide || declared.bit >= u64::from(object.size) * 8 {
                    continue;
                }
                let old = Value::narrowed(heap.bits(index, declared.bit, 64), size as u8 * 8);
                if let (Ok(tag), Ok(new)) =
                    (memory.tag(start), memory.load(start + declared.bit / 8, size as u8))
                    && new != old
                {
                    *rises.entry(Counter { tag, class: object.ty, field }).or_insert(true) &=
                        new.bits as i64 > old.bits as i64;
                }
            }
        }
    }

    /// Puts a number that is not known in the counters that are `vague`, and zero in the others.
    fn set_counters(&mut self, vague: &[Counter]) {
        let (objects, memory) = (self.machine.made_objects(), &mut self.machine.memory);
        let mut origins = 0..;
        for start in objects.map(address::of) {
            let tag = memory.tag(start).unwrap_or(0);
            for counter in self.counters.iter().filter(|counter| counter.tag == tag) {
                let origin = vague.contains(counter).then(|| origins.next()).flatten();
                let value = origin.map_or(Value::of(0), Value::drifting);
                let _ = memory.store(start + 8 * counter.field as u64, 8, value);
            }
        }
    }

    /// As [`call`](Self::call), for every value that the counters may have. They end as zero.
    pub fn call_for_all_counts(
        &mut self,
        scene: &Scene,
        choice: &Choice,
        decisions: &mut Decisions,
    ) -> Result<Result<Return, Mishap>, Error> {
        if self.counters.is_empty() {
            return Ok(self.call(scene, choice, decisions));
        }
        let (start, all) = (self.machine.mark(), self.counters.clone());
        let mut attempt = |vague: &[Counter]| {
            self.machine.undo(start);
            self.set_counters(vague);
            let outcome = self.call(scene, choice, decisions);
            let fuel = self.machine.fuel;
            let gaps = self.gaps(choice, &outcome, vague);
            self.machine.fuel = fuel;
            (outcome, gaps)
        };
        let (outcome, gaps) = attempt(&all);
        if gaps == Gaps::default() {
            return Ok(outcome);
        }
        let (outcome, plain) = attempt(&[]);
        if plain == gaps && !gaps.in_state {
            return Ok(outcome);
        }
        let alone = all.iter().copied().filter(|&counter| attempt(&[counter]).1 != plain);
        let observed = Vec::from_iter(alone);
        Err(Error::Observed(if observed.is_empty() { all.to_vec() } else { observed }))
    }

    /// What the call that has just been made leaves unknown.
    fn gaps(
        &mut self,
        choice: &Choice,
        outcome: &Result<Return, Mishap>,
        vague: &[Counter],
    ) -> Gaps {
        let returned = match outcome {
            Ok(returned) => returned,
            Err(Mishap::NotModelled(what)) => {
                return Gaps { stops: vec![what.clone()], ..Gaps::default() };
            }
            Err(Mishap::Crash { .. }) => return Gaps::default(),
        };
        let method = self.library.relaxed.ops[choice.op].call.method.as_ref();
        let has_result =
            returned.thrown.is_none() && method.is_some_and(|of| of.result != Types::VOID);
        let in_result = has_result && self.machine.result().known().is_none();
        let held = self.handles.iter().chain(returned.holdings.iter().flatten());
        let mut roots = Vec::from_iter(held.map(|handle| Value::of(handle.address)));
        roots.dedup();
        let mut stops = Vec::new();
        if !self.library.readers.is_empty() {
            self.set_counters(vague);
            stops = self.read_all(&roots);
        }
        self.set_counters(&[]);
        Gaps { stops, in_result, in_state: !self.machine.is_definite(&roots) }
    }

    /// Runs each method that judges or measures a structure on each that there is.
    fn read_all(&mut self, roots: &[Value]) -> Vec<String> {
        let (machine, types, mut stops) = (&mut self.machine, self.library.types(), Vec::new());
        let mut objects = Vec::from_iter(roots.iter().map(|root| root.bits));
        let has_counters = |&start: &u64| {
            let tag = machine.memory.tag(start).unwrap_or(0);
            !roots.contains(&Value::of(start)) && self.counters.iter().any(|of| of.tag == tag)
        };
        objects.extend(machine.made_objects().map(address::of).filter(has_counters));
        for (object, reader) in
            objects.iter().flat_map(|of| self.library.readers.iter().map(move |by| (*of, by)))
        {
            if machine.class_at(object).is_some_and(|class| types.extends(class, reader.class)) {
                let start = machine.mark();
                machine.fuel = FUEL;
                let begun = machine.call(reader.function, &[Value::of(object)]);
                match begun.err().unwrap_or_else(|| machine.run()) {
                    Stop::Returned if !reader.has_result || machine.result().known().is_some() => {}
                    stop @ (Stop::Returned | Stop::NotModelled(_)) => {
                        stops.push(machine.explain(&stop))
                    }
                    _ => {}
                }
                machine.undo(start);
            }
        }
        stops
    }
}

/// Where a value was missing. Besides counters, that may be for what is not modelled.
#[derive(Default, PartialEq)]
struct Gaps {
    stops: Vec<String>,
    in_result: bool,
    in_state: bool,
}
