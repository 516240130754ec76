//! The rules that touch a Java heap. A field or an element is owned whole, so it takes one byte of
//! the footprint, and an object is used only as a class that it has.

use std::ops::Range;

use heapwright_dump::objects::{Object, Objects};
use heapwright_eval::wording;
use heapwright_heap::{BoxKind, Boxed, Repr, TypeId};
use heapwright_shape::ir::{Place, Reference};

use super::access::{fraction, pointee};
use super::operators::undefined;
use super::outcome::{Blank, Cause, Claim, Trouble};
use super::{Step, Stop, Walker, known, not_modelled, stop};
use crate::code::{Operand, Register};
use crate::value::Value;

/// The bits of the footprint for some slots.
#[inline]
pub fn bits(object: &Object, slots: Range<u64>) -> Range<u64> {
    (object.position + slots.start) * 8..(object.position + slots.end) * 8
}

/// A walk's view of a Java heap.
#[derive(Clone, Copy)]
pub struct Java<'a> {
    pub objects: &'a dyn Objects,
    /// That of the last access.
    pub last: Option<Object>,
}

impl<'a> Walker<'a> {
    #[inline(always)]
    fn locate(&mut self, word: u64) -> Option<Object> {
        let java = self.java.as_mut()?;
        if java.last.is_none_or(|last| last.address != word) {
            java.last = java.objects.locate(word);
        }
        java.last
    }

    /// The object of a place, and the slot there. A whole object's is its first.
    #[inline(always)]
    fn slot(
        &mut self,
        objects: &dyn Objects,
        place: &Place,
        ins: &[Operand],
        blame: fn(Trouble) -> Cause,
    ) -> Step<(Object, u64)> {
        let (word, wanted) = (known(self.get(&ins[0]).number())? as u64, pointee(&place.base));
        let types = &self.question.spec.schema.types;
        let fits = |object: &Object| {
            object.ty == wanted
                || types.class(wanted).is_none()
                || objects.extends(types, object.ty, wanted) != Some(false)
        };
        let Some(object) = self.locate(word).filter(fits) else {
            let trouble = if word == 0 { Trouble::Null } else { Trouble::Miscast };
            return stop(Stop::Fault(blame(trouble)));
        };
        let Some(index) = ins.get(1) else { return Ok((object, object.slot_at(place.bit))) };
        match known(self.get(index).number())? {
            index if (0..object.slots.into()).contains(&index) => Ok((object, index as u64)),
            index => undefined(wording::bad_index(index, object.slots)),
        }
    }

    pub(super) fn own_object(
        &mut self,
        of: &dyn Objects,
        place: &Place,
        ins: &[Operand],
    ) -> Step<()> {
        let (object, slot) = self.slot(of, place, ins, Cause::CannotOwn)?;
        self.claim_slots(
            &object,
            if place.path.is_empty() { 0..object.slots } else { slot..slot + 1 },
            ins,
        )
    }

    pub(super) fn own_elements(
        &mut self,
        of: &dyn Objects,
        first: &Place,
        ins: &[Operand],
    ) -> Step<()> {
        let [from, to] = [2, 1].map(|back| self.get(&ins[ins.len() - back]).number());
        let (from, to) = (known(from)?, known(to)?);
        let (array, _) = self.slot(of, first, &ins[..1], Cause::CannotOwn)?;
        if from < 0 || to > array.slots.into() {
            return undefined(wording::bad_range(from, to, array.slots));
        }
        self.claim_slots(&array, from as u64..to as u64, ins)
    }

    #[inline]
    fn claim_slots(&mut self, object: &Object, slots: Range<u64>, ins: &[Operand]) -> Step<()> {
        if slots.is_empty() {
            return Ok(());
        }
        let address = |slot: u64| object.address + slot * object.stride;
        if let Err(taken) = self.footprint.claim(bits(object, slots.clone())) {
            let trouble = Trouble::Owned(address(taken - object.position));
            return stop(Stop::Fault(Cause::CannotOwn(trouble)));
        }
        let bytes = address(slots.start)..address(slots.end);
        self.owned_bytes += bytes.end - bytes.start;
        self.repeats.owned_at(self.depth);
        let is_new = slots == (0..object.slots) || self.counted.insert(object.address);
        self.outcome.objects += u64::from(is_new);
        if let Some(trace) = &mut self.trace {
            trace.claimed(&bytes, self.next - 1, ins, &self.registers);
        }
        if let Some(claims) = &mut self.claims {
            claims.push(Claim { base: object.address, ty: object.ty, bytes });
        }
        Ok(())
    }

    pub(super) fn read_slot(
        &mut self,
        objects: &dyn Objects,
        (place, kept): (&Place, bool),
        ins: &[Operand],
        out: Register,
    ) -> Step<()> {
        let (object, slot) = self.slot(objects, place, ins, Cause::CannotRead)?;
        if !object.is_constant && !self.footprint.covers(bits(&object, slot..slot + 1)) {
            let unowned = Stop::Fault(Cause::CannotRead(Trouble::Unowned));
            return stop(if self.is_partial { Stop::Unknown } else { unowned });
        }
        let (scalar, address) =
            (known(place.scalar.as_ref())?, object.address + slot * object.stride);
        let mut patches = self.patches.iter().rev();
        let patch = patches.find(|patch| patch.base + patch.scalar.bit / 8 == address);
        let bits =
            patch.map(|patch| scalar.encode(patch.value)).or_else(|| objects.slot(&object, slot));
        let Some(bits) = bits else { return stop(Stop::Gap(Blank::Missing(object.address))) };
        self.last_read = address;
        let (origin, bits) = (self.hop(object.address, ins, kept), bits & scalar.ones());
        self.registers[out].put(match scalar.repr {
            Repr::Pointer { .. } => Value::pointer(bits, origin),
            _ => {
                Value::int(scalar.decode(bits).map_or_else(|| fraction(scalar, bits), Ok)?, origin)
            }
        });
        Ok(())
    }

    pub(super) fn owns_slot(
        &mut self,
        of: &dyn Objects,
        place: &Place,
        ins: &[Operand],
    ) -> Step<bool> {
        match self.slot(of, place, ins, Cause::CannotRead) {
            Ok((object, slot)) => {
                Ok(slot < object.slots && self.footprint.covers(bits(&object, slot..slot + 1)))
            }
            Err(why) if matches!(*why, Stop::Fault(Cause::CannotRead(_))) => Ok(false),
            Err(why) => Err(why),
        }
    }

    /// Owns whatever these words reach that is not owned yet. Gives how many objects they reach.
    pub(super) fn reach_objects(&mut self, objects: &dyn Objects, mut pending: Vec<u64>) -> u64 {
        let (types, mut seen, mut count) =
            (&self.question.spec.schema.types, super::Footprint::default(), 0);
        while let Some(word) = pending.pop() {
            let Some(object) = objects.locate(word).filter(|object| object.slots > 0) else {
                continue;
            };
            if seen.claim(bits(&object, 0..1)).is_err() {
                continue;
            }
            count += 1;
            let trace = self.trace.take();
            if self.claim_slots(&object, 0..object.slots, &[]).is_err() {
                (0..object.slots)
                    .for_each(|slot| _ = self.footprint.claim(bits(&object, slot..slot + 1)));
            }
            self.trace = trace;
            objects.links(&object, &mut |slot, word| {
                pending.extend(object.scalar(types, slot).map(|_| word));
            });
        }
        count
    }

    pub(super) fn reference(&mut self, operator: Reference, operand: &Operand) -> Step<Value> {
        let (types, objects) = (&self.question.spec.schema.types, known(self.java)?.objects);
        let origin = self.get(operand).origin();
        if operator == Reference::Text {
            let unit = |unit: &Value| u16::try_from(unit.number()?).ok();
            let units = known(self.get(operand).list())?.iter().map(unit).collect::<Option<_>>();
            let units = units.map_or_else(|| undefined("an element is not a `char`".into()), Ok)?;
            return Ok(Value::pointer(objects.word(&Boxed::Text(units)), 0));
        }
        let number = known(self.get(operand).number())?;
        let word = number as u64;
        let answer = match operator {
            Reference::Box(kind) if self.box_fits(kind, number) => {
                Some(Value::pointer(objects.word(&Boxed::Number(kind, number)), 0))
            }
            Reference::Box(kind) => {
                return undefined(format!("it does not fit in a `{}`", kind.name()));
            }
            Reference::Is(class) => return self.is(objects, word, class),
            _ if word == 0 => return stop(Stop::Fault(Cause::NullReference)),
            Reference::Unbox => {
                let stored = || match objects.boxed(word)? {
                    Boxed::Number(kind, number) => Some((kind, number)),
                    other => Boxed::number_of(other.word()),
                };
                Boxed::number_of(word).or_else(stored).map(|(_, number)| Value::int(number, origin))
            }
            Reference::Length => {
                let array = self.locate(word).filter(|array| types.element(array.ty).is_some());
                array.map(|array| Value::int(array.slots.into(), 0))
            }
            _ => match objects.boxed(word) {
                Some(Boxed::Text(units)) => Some(Value::List(
                    units.iter().map(|&unit| Value::int(unit.into(), 0)).collect(),
                )),
                _ => None,
            },
        };
        answer.map_or_else(|| self.misused(objects, operator, word), Ok)
    }

    fn box_fits(&self, kind: BoxKind, number: i128) -> bool {
        match kind {
            BoxKind::Enum(_) => self.question.spec.schema.types.box_range(kind).contains(&number),
            _ => kind.range().contains(&number),
        }
    }

    fn is(&mut self, objects: &dyn Objects, word: u64, class: TypeId) -> Step<Value> {
        let types = &self.question.spec.schema.types;
        let Some(own) = objects.class_at(types, word) else { return Ok(Value::truth(false)) };
        objects.extends(types, own, class).map(Value::truth).map_or_else(
            || {
                let (own, class) = (&types[own].name, &types[class].name);
                not_modelled(&format!(
                    "the class file of `{own}`, to tell whether it is a `{class}`"
                ))
            },
            Ok,
        )
    }

    #[cold]
    fn misused(&self, objects: &dyn Objects, operator: Reference, word: u64) -> Step<Value> {
        let types = &self.question.spec.schema.types;
        let class = objects.class_at(types, word).map_or("?", |class| &types[class].name);
        let wanted = match operator {
            Reference::Unbox if objects.boxed(word).is_some() => {
                return not_modelled(&format!("`as int` of a `{class}` that has no number"));
            }
            Reference::Unbox => "a box",
            Reference::Chars => "a string",
            _ => "an array",
        };
        undefined(format!("a `{class}` is not {wanted}"))
    }
}
