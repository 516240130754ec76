//! Validity as a shape predicate defines it.

use std::collections::BTreeSet;

use heapwright_eval::{Evaluator, Inquiry, Reading, Role, Violation};
use heapwright_heap::{Boxed, Instance, Root, Schema, TypeId, Types, address};
use heapwright_search::Bounds;
use heapwright_shape::ir::{Expr, PredId, StmtKind};
use heapwright_shape::visit::walk_stmts;

use crate::change::{Holder, Recast, Spot};
use crate::numbers::{self, Listing};
use crate::pointers::Targets;
use crate::quick::Quick;
use crate::references::{self, References};
use crate::validity::{Undecided, Validity};

pub struct Predicate<'a> {
    pub evaluator: Evaluator<'a>,
    pub pred: PredId,
    /// Each conjunct of each check that it can come to, with the name of the check.
    pub(crate) clauses: Vec<(&'a str, &'a Expr)>,
    listings: Vec<Listing>,
    quick: Quick<'a>,
}

/// An argument, or a scalar that the walk read.
struct Read {
    holder: Holder,
    reading: Reading,
    value: i128,
}

impl<'a> Predicate<'a> {
    pub fn new(evaluator: Evaluator<'a>, pred: PredId) -> Self {
        let spec = evaluator.spec;
        let preds = BTreeSet::from_iter(
            spec.reachable(&spec.preds[pred].body.stmts).into_iter().chain([pred]),
        );
        let mut clauses = Vec::new();
        for pred in preds {
            walk_stmts(&spec.preds[pred].body.stmts, &mut |stmt| {
                if let StmtKind::Check { name, condition } = &stmt.kind {
                    clauses
                        .extend(condition.conjuncts().into_iter().map(|clause| (&**name, clause)));
                }
            });
        }
        let listing = |&(_, clause): &(_, &Expr)| Listing::of(&spec.schema.types, clause);
        let listings = clauses.iter().filter_map(listing).collect();
        Predicate { evaluator, pred, clauses, listings, quick: Quick::new(spec) }
    }

    /// The names of its checks, each once.
    pub fn checks(&self) -> Vec<&'a str> {
        let mut met = BTreeSet::new();
        self.clauses.iter().map(|&(name, _)| name).filter(|name| met.insert(*name)).collect()
    }

    /// As [`Validity::spots`], and numbers also go just past what generation would choose.
    pub(crate) fn wide_spots(&self, valid: &Instance, bounds: Bounds) -> Vec<Spot> {
        let edges = numbers::edges(self.clauses.iter().map(|&(_, clause)| clause));
        self.spots_with(valid, bounds, |value, values| {
            let beyond = values.iter().max().map(|most| most + 1);
            values.extend(edges.iter().copied().chain(beyond).chain([value - 1, value + 1]));
        })
    }

    /// Whether a walk that went through shared objects again would find nothing else wrong.
    pub(crate) fn only_shares(&self, input: &Instance) -> bool {
        let unfolded = self.evaluator.judge(self.pred, input, Inquiry::Unfolded);
        unfolded.violations.iter().all(|&violation| violation == Violation::Sharing)
    }

    fn spots_with(
        &self,
        valid: &Instance,
        bounds: Bounds,
        widen: impl Fn(i128, &mut Vec<i128>),
    ) -> Vec<Spot> {
        let reads = self.reads(valid);
        let pointer = |read: &Read| match read.reading.role {
            Role::Pointer(target) => Some((target, read.value)),
            _ => None,
        };
        let held: Vec<_> = reads.iter().filter_map(pointer).collect();
        let targets = Targets { schema: self.schema(), heap: &valid.heap, held: &held };
        let references = References { schema: self.schema(), heap: &valid.heap };
        let is_java = self.schema().types.is_java();
        let spot = |read: &Read| {
            let scalar = read.reading.scalar;
            let mut values = match read.reading.role {
                Role::Pointer(declared) if is_java => {
                    let mut all = references.objects(declared, &held);
                    all.extend(self.boxes(&references, declared, read, bounds, &widen));
                    all
                }
                Role::Pointer(target) => targets.of(target, read.value),
                Role::Letter => vec![0, read.value - 1, read.value + 1],
                Role::Number => self.numbers(valid, read, bounds),
            };
            if read.reading.role == Role::Number {
                widen(read.value, &mut values);
            } else if pointer(read).is_some() && !is_java {
                // Only a declaration that lists addresses is about the pointer itself.
                let declared = self.declared(read, bounds).into_iter().flatten();
                values.extend(declared.filter(|&value| valid.heap.locate(value as u64).is_some()));
            }
            values.retain(|value| scalar.range().contains(value));
            values.sort_unstable();
            values.dedup();
            Spot { holder: read.holder, scalar, values }
        };
        reads.iter().map(spot).collect()
    }

    /// The arguments, and what the walk reads. No change to anything else can make it fail.
    fn reads(&self, valid: &Instance) -> Vec<Read> {
        let types = &self.schema().types;
        let arguments = self.roots().iter().enumerate().filter_map(|(index, root)| {
            let role = types.pointee(root.ty).map_or(Role::Number, Role::Pointer);
            let scalar = types.scalar(root.ty, 0, None)?;
            Some((Holder::Argument(index), Reading { object: 0, scalar, values: None, role }))
        });
        let readings = self.evaluator.judge(self.pred, valid, Inquiry::Readings).readings;
        let fields = readings.into_iter().map(|reading| (Holder::Object(reading.object), reading));
        let read = |(holder, mut reading): (Holder, Reading)| {
            let value = holder.get(valid, &reading.scalar);
            let is_address = valid.heap.locate(value as u64 & address::MASK).is_some();
            reading.role = match reading.role {
                Role::Pointer(taken) if types.is_java() => {
                    Role::Pointer(self.slot(valid, holder, &reading).unwrap_or(taken))
                }
                role if types.is_java() => role,
                Role::Number if is_address => Role::Pointer(Types::VOID),
                Role::Pointer(Types::VOID) if value != 0 && !is_address => Role::Number,
                role => role,
            };
            Read { holder, reading, value }
        };
        let mut reads: Vec<Read> = arguments.chain(fields).map(read).collect();
        // Of two readings of one scalar, a cast says more than a comparison of `void *`.
        let place = |read: &Read| (read.holder, read.reading.scalar.bit, read.reading.scalar.width);
        reads.sort_by_key(|read| (place(read), read.reading.role == Role::Pointer(Types::VOID)));
        reads.dedup_by_key(|read| place(read));
        reads
    }

    /// What the JVM lets a field or an element hold, whatever the walk took it for.
    fn slot(&self, valid: &Instance, holder: Holder, reading: &Reading) -> Option<TypeId> {
        let Holder::Object(object) = holder else { return None };
        let (ty, word) = (valid.heap.objects[object].ty, reading.scalar.bit as usize / 64);
        references::slot(&self.schema().types, ty, word)
    }

    /// The words of the boxes to try in a Java reference.
    fn boxes(
        &self,
        references: &References,
        declared: TypeId,
        read: &Read,
        bounds: Bounds,
        widen: &impl Fn(i128, &mut Vec<i128>),
    ) -> Vec<i128> {
        let Some((kind, number)) = references.number(declared, read.value) else {
            return Vec::new();
        };
        let unboxed = |value: i128| Boxed::number_of(value as u64).map_or(value, |(_, of)| of);
        let mut numbers = match self.declared(read, bounds) {
            Some(listed) => listed.into_iter().map(unboxed).collect(),
            None => references.usual_numbers(kind, bounds.values),
        };
        widen(number, &mut numbers);
        let range = self.schema().types.box_range(kind);
        numbers.retain(|number| range.contains(number));
        numbers.into_iter().map(|number| kind.word(number).into()).collect()
    }

    fn declared(&self, read: &Read, bounds: Bounds) -> Option<Vec<i128>> {
        self.evaluator.values(read.reading.values?, bounds.size).ok()
    }

    fn numbers(&self, valid: &Instance, read: &Read, bounds: Bounds) -> Vec<i128> {
        let (types, scalar) = (&self.schema().types, &read.reading.scalar);
        let listed = || {
            let Holder::Object(object) = read.holder else { return None };
            let ty = valid.heap.objects[object].ty;
            let covering = self.listings.iter().filter(|list| list.covers(types, ty, scalar.bit));
            let values: Vec<i128> = covering.flat_map(|list| list.values.clone()).collect();
            (values.len() > 1 && values.contains(&read.value)).then_some(values)
        };
        (self.declared(read, bounds).or_else(listed))
            .unwrap_or_else(|| numbers::by_type(types, scalar, bounds.values))
    }
}

impl Validity for Predicate<'_> {
    fn schema(&self) -> &Schema {
        &self.evaluator.spec.schema
    }

    fn roots(&self) -> &[Root] {
        self.evaluator.spec.preds[self.pred].body.roots.as_deref().unwrap_or_default()
    }

    fn violations(&self, input: &Instance) -> Result<Vec<Violation<'_>>, Undecided> {
        if let Some(violations) = self.quick.violations(self.pred, input) {
            return Ok(violations);
        }
        let judgement = self.evaluator.judge(self.pred, input, Inquiry::Verdict);
        match judgement.undecided {
            Some((what, span)) => Err(Undecided { what, span }),
            None => Ok(judgement.violations),
        }
    }

    fn spots(&self, valid: &Instance, bounds: Bounds) -> Vec<Spot> {
        self.spots_with(valid, bounds, |_, _| {})
    }

    fn recasts(&self, valid: &Instance) -> Vec<Recast> {
        let schema = self.schema();
        if !schema.types.is_java() {
            return Vec::new();
        }
        let args = self.roots().iter().zip(&valid.args);
        let args = args.filter_map(|(root, &arg)| Some((schema.types.pointee(root.ty)?, arg)));
        References { schema, heap: &valid.heap }.recasts(&Vec::from_iter(args))
    }
}
