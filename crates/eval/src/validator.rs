//! Predicates that are code: each owns what its arguments reach, and then runs on the machine.

use std::collections::HashSet;

use heapwright_heap::{TypeId, Types, address};
use heapwright_machine::{self as machine, Fault, Machine};
use heapwright_shape::ir::{Expr, PureId, Ty};
use heapwright_shape::{FailureKind, Span};

use crate::footprint::Claim;
use crate::judge::Violation;
use crate::outcome::{Failure, Outcome, Stop};
use crate::route::Route;
use crate::show::extent;
use crate::value::Value;
use crate::walker::Walker;

/// A pointer that is still to be followed, and the type that it is declared to point to.
struct Lead {
    address: u64,
    pointee: TypeId,
    route: Route,
}

impl<'a> Walker<'a, '_> {
    pub fn validate(
        &mut self,
        name: &'a str,
        function: PureId,
        call: &'a Expr,
        span: Span,
    ) -> Outcome<()> {
        let (mut args, mut leads) = (Vec::new(), Vec::new());
        for (arg, local) in call.operands().into_iter().zip(self.parameter_types()) {
            args.push(match (self.expr(arg)?, local) {
                (Value::Ptr(pointer), Ty::Ptr(pointee)) => {
                    leads.push(Lead { address: pointer.address, pointee, route: pointer.route });
                    pointer.address.into()
                }
                (Value::Ptr(boxed), _) => boxed.address.into(),
                (Value::Bool(truth), _) => truth.into(),
                (Value::Int(number), _) => number,
                _ => 0,
            });
        }
        self.reach(leads);
        let verdict = self.run_validator(function, args);
        let Some((stop, how)) = verdict.map_err(|what| Stop::not_modelled(what, span))? else {
            return Ok(());
        };
        if !self.explains() {
            self.violated(match stop {
                machine::Stop::Fault(Fault::Null(_)) => Violation::Other(FailureKind::Null),
                machine::Stop::OutOfFuel | machine::Stop::Fault(Fault::StackOverflow) => {
                    Violation::Cycle
                }
                _ => Violation::Check { name, clause: span },
            });
            return Ok(());
        }
        let message = crate::wording::rejected(name, self.spec.pure[function].title(), &how);
        let failure = self.scene().failure(FailureKind::Check, span, message);
        Err(Failure { check: Some(name.into()), ..failure }.into())
    }

    fn parameter_types(&self) -> Vec<Ty> {
        let locals = self.frame.pred.map(|pred| &self.spec.preds[pred].body.locals);
        locals.into_iter().flatten().map(|local| local.ty.clone()).collect()
    }

    /// How the validator rejects the heap, if it does.
    fn run_validator(
        &self,
        function: PureId,
        args: Vec<i128>,
    ) -> Result<Option<(machine::Stop, String)>, String> {
        let (spec, heap) = (self.spec, self.heap);
        let (mut machine, id) = spec.machine(function)?;
        let start = |machine: &mut Machine| {
            let image = machine.import_heap(&spec.schema, heap)?;
            let args = spec.placed_arguments(function, &args, machine, &image)?;
            machine.call(id, &args)
        };
        machine.fuel = Machine::ample_fuel(heap.objects.len() as u64);
        let stop = start(&mut machine).err().unwrap_or_else(|| machine.run());
        let how = match stop {
            machine::Stop::Returned if spec.accepts(function, machine.result()) => return Ok(None),
            machine::Stop::Returned => "returns false".into(),
            machine::Stop::Fault(_) => format!("crashes: {}", machine.explain(&stop)),
            machine::Stop::OutOfFuel => format!("hangs: {}", machine.explain(&stop)),
            _ => return Err(machine.explain(&stop)),
        };
        Ok(Some((stop, how)))
    }

    /// Owns every live object that can be reached. Types say what is a node. In C, any other word
    /// that holds an address is followed too, since code may cast it.
    fn reach(&mut self, mut leads: Vec<Lead>) {
        let (types, heap) = (&self.spec.schema.types, self.heap);
        let (mut followed, mut scanned, mut untyped) = (HashSet::new(), HashSet::new(), Vec::new());
        while let Some(lead) = leads.pop().or_else(|| untyped.pop()) {
            let found = heap.locate(lead.address & address::MASK);
            let Some((object, offset)) = found.filter(|&(object, _)| !heap.objects[object].freed)
            else {
                continue;
            };
            if scanned.insert(object) {
                self.own_rest(object, &lead.route);
                self.read_whole(address::of(object));
                let words = heap.words[heap.objects[object].words()].iter();
                let lead =
                    |&address| Lead { address, pointee: Types::VOID, route: Route::default() };
                untyped.extend(words.filter(|_| !types.is_java()).map(lead));
            }
            let exact = types.is_java().then_some(heap.objects[object].ty);
            let declared = (offset, exact.unwrap_or(lead.pointee));
            for (offset, ty) in [(0, heap.objects[object].ty), declared] {
                if ty != Types::VOID && followed.insert((object, offset, ty)) {
                    self.used_as(object, ty);
                    self.usage[object].counts |= (offset, ty) == declared && types.is_recursive(ty);
                    leads.extend(self.leads_in(object, offset, ty, &lead.route));
                }
            }
        }
    }

    /// The pointers in the `ty` at this offset of an object, or in the array of them that it is.
    fn leads_in(&self, object: usize, offset: i64, ty: TypeId, route: &Route) -> Vec<Lead> {
        let (types, found) = (&self.spec.schema.types, self.heap.objects[object]);
        let room = u64::try_from(offset).ok().and_then(|at| u64::from(found.size).checked_sub(at));
        let is_whole = offset == 0 && (found.ty == ty || types.fields(ty).is_empty());
        let size = room.map_or(0, |room| if is_whole { room } else { room.min(types[ty].size) });
        let pointers = types.leaves(ty, size).into_iter().filter_map(|leaf| {
            let (pointee, bit) =
                (types.pointee(leaf.scalar.ty)?, offset as u64 * 8 + leaf.scalar.bit);
            (leaf.scalar.bit + u64::from(leaf.scalar.width) <= size * 8).then_some(())?;
            let address =
                leaf.scalar.decode(self.heap.bits(object, bit, leaf.scalar.width))? as u64;
            let dot = if leaf.path.starts_with('[') || leaf.path.is_empty() { "" } else { "." };
            Some(Lead {
                address,
                pointee,
                route: route.load(format!("{dot}{}", leaf.path), (object, bit)),
            })
        });
        pointers.rev().collect()
    }

    /// Claims the bits of an object that nothing owns yet.
    fn own_rest(&mut self, object: usize, route: &Route) {
        let mut end = extent(&self.spec.schema, self.heap, object) * 8;
        while end > 0 {
            let last =
                self.footprint.overlap(object, 0..end).map_or(0..0, |claim| claim.bits.clone());
            if last.end < end {
                let (route, frame) = (route.clone(), self.frame.serial);
                self.footprint.add(object, Claim { bits: last.end..end, route, frame });
                self.claims += 1;
            }
            end = last.start;
        }
        self.usage[object].route.get_or_insert_with(|| route.clone());
    }
}
