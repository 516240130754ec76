//! Predicates that are code. Each pointer that one reads is tried in every way, and its data stays
//! unknown. Nothing is put off, so the paths grow with the number of shapes.

use heapwright_heap::Types;
use heapwright_logic::{Int, Var};
use heapwright_shape::ir::{PureId, Stmt, StmtKind};
use heapwright_symbolic::{End, FUEL, ObjectId, Origin, Outcome};

use super::inputs::Usage;
use super::pointers::Pointer;
use super::{Errand, Phase, Walk};
use crate::assumption::Assumption;
use crate::value::Value;

/// A validator may make this many jumps, and more for each node.
const FUEL_TO_START: u32 = 1 << 13;
const FUEL_FOR_A_NODE: u32 = 1 << 11;

impl Walk<'_, '_> {
    /// `rest` is the `size` statement, if there is one.
    pub fn validate(&mut self, function: PureId, rest: &[Stmt], locals: &mut [Value]) -> Outcome {
        let (declared, is_before) = (&self.spec.pure[function], self.phase == Phase::Before);
        let args = locals[..declared.params.len()].to_vec();
        // The size comes first, since it may be all that bounds the validator's loops.
        if let ([Stmt { kind: StmtKind::Size(size), .. }], true) = (rest, is_before) {
            self.errand = Errand::Validator;
            let declared = self.declare_size(size, locals);
            self.errand = Errand::None;
            declared?;
        }
        let nodes = self.most_nodes.min(1 << self.bounds.height.unwrap_or(8).min(8)) as u32;
        let fuel = if is_before && self.inherited.is_none() {
            FUEL_TO_START + FUEL_FOR_A_NODE * nodes
        } else {
            FUEL
        };
        let result = match self.run_errand(Errand::Validator, function, &args, fuel) {
            Err(End::Fault(_) | End::OutOfFuel) => return self.fail(),
            result => result?,
        };
        if declared.result != Types::VOID {
            let result =
                self.result_of(result, declared.result, &heapwright_shape::ir::Ty::Int)?.int();
            let rejects = self.logic().eq(result, 0);
            self.demand(!rejects)?;
        }
        if !is_before || self.inherited.is_some() {
            self.own_all_reached(args.iter().map(Value::int).collect());
        }
        Ok(())
    }

    /// Null, each object that fits, or a new one.
    pub fn choose_freely(&mut self, var: Var, pointer: Pointer) -> Outcome {
        let (term, types) = (self.logic().term(var), self.types);
        let is_null = self.logic().eq(term, 0);
        let is_listed = pointer.lengths.is_some() && types.is_java()
            || pointer.values.is_some() && types.boxes(pointer.ty).is_some();
        if !is_listed && pointer.lengths.is_none() && self.state().decide(is_null)? {
            return Ok(());
        } else if types.boxes(pointer.ty).is_some() {
            return self.make_box(var, pointer);
        }
        let is_array = pointer.lengths.is_some() || types.element(pointer.ty).is_some();
        let targets = if is_array { Vec::new() } else { self.known_targets(pointer.ty) };
        if self.alias(term, &targets)? {
            return Ok(());
        }
        let Some(object) = self.make_for_validator(var, pointer)? else {
            return Ok(self.logic().assume(is_null)?);
        };
        let is_node = self.usage(object).ty.is_some_and(|ty| types.is_recursive(ty));
        let (bits, usage) = (0..self.state().memory[object].bytes.end * 8, self.usage(object));
        usage.before.add(bits);
        (usage.is_described, usage.values, usage.depth) =
            (true, pointer.values, pointer.depth + u32::from(is_node));
        if self.bounds.height.is_some_and(|height| self.usage[object].depth > height) {
            return Err(End::Infeasible);
        } else if is_node {
            self.count_node(object)?;
        }
        self.bind(term, object)
    }

    /// None for an empty array in C.
    fn make_for_validator(&mut self, var: Var, pointer: Pointer) -> Outcome<Option<ObjectId>> {
        let (types, ty) = (self.types, pointer.ty);
        if types.is_java() {
            let most = self
                .bounds
                .size
                .filter(|_| pointer.lengths.is_none() && types.element(ty).is_some());
            let length = most.map(|most| self.datum((0, i128::from(most) + 1), None, Types::INT));
            self.worker.assumed.extend(most.map(|most| Assumption::Arrays(most + 1)));
            return self
                .make_instance(var, Pointer { length: length.or(pointer.length), ..pointer }, ty)
                .map(Some);
        }
        let is_member = types.is_recursive(ty) && types.containers(ty).next().is_some();
        if is_member || types.is_flexible(ty) || types[ty].size <= 1 && pointer.lengths.is_none() {
            let what = format!(
                "a validator that follows a `{} *`, which may lead into something larger",
                types[ty].name
            );
            return Err(End::not_modelled(what));
        }
        let length = pointer
            .lengths
            .map_or(Int::ONE, |id| self.datum((0, i32::MAX.into()), Some(id), Types::INT));
        self.impose_domains()?;
        let size = self.known_length(length)? * i128::from(types[ty].size);
        (size > 0).then(|| self.make_object(ty, size)).transpose()
    }

    fn own_all_reached(&mut self, mut pointers: Vec<Int>) {
        while let Some(pointer) = pointers.pop() {
            let known = self
                .logic()
                .constant(pointer)
                .map(|known| known as u64 & heapwright_heap::address::MASK);
            let Some((object, _)) = known.and_then(|known| self.state().locate(known)) else {
                continue;
            };
            let is_new = !self.owns(object, &(0..1));
            let found = &self.worker.state.memory[object];
            if is_new && found.is_live && matches!(found.origin, Origin::Input | Origin::Allocated)
            {
                let is_kept = |bit: i64| {
                    found.written.iter().all(|cell| !(cell.bit..cell.end()).contains(&bit))
                };
                let cells =
                    found.initial.iter().filter(|cell| is_kept(cell.bit)).chain(&found.written);
                pointers.extend(cells.map(|cell| cell.value));
                let Usage { before, after, .. } = &mut self.usage[object];
                let claims = if self.phase == Phase::Before { before } else { after };
                claims.add(found.bytes.start * 8..(found.bytes.end * 8).max(1));
            }
        }
    }
}
