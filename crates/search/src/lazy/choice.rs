//! Choice points: which field a read asks for, and giving it each of its values in turn.

use heapwright_heap::{Repr, Scalar, TypeId, Types, address};
use heapwright_machine::{Access, Class, Mark, Value};
use heapwright_shape::Diagnostic;
use rand_core::Rng;

use super::plan::{Form, Options, PlanId, Plans, Slot};
use super::references::Reference;
use super::search::{Made, Search};
use super::sketch::{Holder, Target};
use crate::error::Error;
use crate::walk::string;

#[derive(Clone, Copy)]
pub struct Tally {
    pub nodes: u32,
    /// When none is left, no further node can be made.
    pub openings: u32,
}

pub struct Choice {
    pub holder: Holder,
    pub plan: PlanId,
    pub slot: usize,
    /// The holder's [`Made::before`] when it had that plan.
    pub before: u32,
    pub value: Target,
    taken: u64,
    count: u64,
    /// Rotates the alternatives.
    first: u64,
    /// Its part of [`Search::targets`].
    targets: (u32, u32),
    // What to go back to:
    mark: Mark,
    made: u32,
    widened: u32,
    tally: Tally,
}

impl Choice {
    /// Whether it is a null that few validators expect: an argument, a box or an array.
    pub fn is_unlikely_null(&self, plans: &Plans) -> bool {
        let Slot { scalar, options, .. } = &plans[self.plan].slots[self.slot];
        let is_unlikely = matches!(self.holder, Holder::Arg(_))
            || matches!(options, Options::Boxes(_))
            || matches!(options, Options::Reference(Reference { shared: None, .. }));
        is_unlikely
            && matches!(scalar.repr, Repr::Pointer { .. })
            && self.value == Target::Number(0)
    }
}

/// An alternative, before any object is made for it.
enum Pick {
    Known(Target),
    New { form: Form, is_node: bool, text: Option<u64> },
}

impl Search<'_> {
    /// Opens a choice for a field that the access needs. If the bits are only padding, they become
    /// zero and this is false.
    #[inline]
    pub fn choose_for(&mut self, access: &Access) -> bool {
        let Some(extent) = self.machine.memory.extent(access.address) else { return true };
        let holder = self.made_at[extent.object];
        let plan = self.made[holder as usize].plan;
        let first = (access.address - extent.start) * 8;
        let bit = first + u64::from(access.demand.trailing_zeros());
        let words = self.machine.memory.words(extent.object);
        let is_unknown = |bit: u64| words[bit as usize / 64].unknown >> (bit % 64) & 1 == 1;
        let slots = &self.plans[plan].slots;
        let open = self.plans[plan].slots_at(bit / 8).rev().filter(|&slot| {
            let Scalar { bit: start, width, .. } = slots[slot].scalar;
            let last = start + u64::from(width) - 1;
            (start..=last).contains(&bit) && is_unknown(start) && is_unknown(last)
        });
        // Among the members of a union, the one that is most like the access.
        let likeness = |&slot: &usize| {
            let Scalar { bit, width, repr, .. } = slots[slot].scalar;
            let same_kind = matches!(repr, Repr::Pointer { .. }) == access.usage.pointer;
            (bit == first && u64::from(width) == access.bytes * 8, same_kind)
        };
        match open.max_by_key(likeness) {
            Some(slot) => self.open(Holder::Object(holder), plan, slot),
            None => {
                self.machine.memory.set_bits(extent.object, bit..bit + 1, 0);
                return false;
            }
        }
        true
    }

    /// Adds a choice point, with none of its alternatives taken yet.
    #[inline]
    pub fn open(&mut self, holder: Holder, plan: PlanId, slot: usize) {
        let start = self.targets.len();
        match self.plans[plan].slots[slot].options {
            Options::Pointer { pointee, .. } => self.gather_targets(pointee),
            Options::Reference(Reference { shared: Some(declared), .. }) => {
                self.gather_objects(declared);
            }
            _ => {}
        }
        let chosen = &self.plans[plan].slots[slot];
        let count = chosen.options.count((self.targets.len() - start) as u64);
        let before = match holder {
            Holder::Arg(_) => 0,
            Holder::Object(object) => self.made[object as usize].before,
        };
        self.choices.push(Choice {
            holder,
            plan,
            slot,
            before,
            value: Target::Number(0),
            taken: 0,
            count,
            first: self.random.as_mut().map_or(0, |random| random.next_u64() % count.max(1)),
            targets: (start as u32, self.targets.len() as u32),
            mark: self.machine.mark(),
            made: self.made.len() as u32,
            widened: self.widened.len() as u32,
            tally: Tally { openings: self.tally.openings - u32::from(chosen.opens), ..self.tally },
        });
    }

    /// A `void *` may share only another's target, since its type is not known yet.
    fn gather_targets(&mut self, pointee: TypeId) {
        let schema = &self.quest.spec.schema;
        for (symbol, index) in schema.symbols.iter().zip(0..) {
            let form =
                Form { ty: symbol.ty, size: schema.types[symbol.ty].size as u32, values: None };
            let offsets = self.plans.offsets(form, pointee).iter();
            self.targets.extend(offsets.map(|&offset| Target::Symbol(index, offset as i32)));
        }
        for (made, index) in self.made.iter().zip(0..) {
            if pointee == Types::VOID {
                self.targets.extend(made.payload_of.map(|_| Target::Object(index, 0)));
            } else {
                let offsets = self.plans.offsets(self.plans[made.plan].form, pointee).iter();
                let target =
                    |&offset: &u64| Target::Object(index, offset as i32 - made.before as i32);
                self.targets.extend(offsets.map(target));
            }
        }
    }

    fn gather_objects(&mut self, declared: TypeId) {
        let schema = &self.quest.spec.schema;
        let fits = |ty: TypeId| schema.types.extends(ty, declared);
        let symbols = schema.symbols.iter().zip(0..).filter(|(symbol, _)| fits(symbol.ty));
        self.targets.extend(symbols.map(|(_, index)| Target::Symbol(index, 0)));
        let made = self.made.iter().zip(0..);
        let made = made.filter(|(made, _)| fits(self.plans[made.plan].form.ty));
        self.targets.extend(made.map(|(_, index)| Target::Object(index, 0)));
    }

    /// Takes the next alternative of the last choice, or drops that choice if it has none left.
    /// True if the validator can go on.
    #[inline]
    pub fn take_next(&mut self) -> Result<bool, Error> {
        let Some(choice) = self.choices.last_mut() else { return Ok(false) };
        if choice.taken == choice.count {
            self.targets.truncate(choice.targets.0 as usize);
            self.choices.pop();
            return Ok(false);
        }
        if choice.taken > 0 {
            self.machine.undo(choice.mark);
            for (index, old) in self.widened.drain(choice.widened as usize..).rev() {
                self.made[index as usize] = old;
            }
            self.made.truncate(choice.made as usize);
        }
        self.tally = choice.tally;
        let turned = choice.first + choice.taken;
        let index = if turned < choice.count { turned } else { turned - choice.count };
        choice.taken += 1;

        let (holder, plan, last) = (choice.holder, choice.plan, self.choices.len() - 1);
        let value = match self.pick(&self.choices[last], index) {
            Pick::Known(target) => target,
            Pick::New { is_node: true, .. } if !self.admits_node() => return Ok(false),
            Pick::New { form, is_node, text } => {
                let payload_of = (form.ty == Types::VOID).then_some(plan);
                self.make(form, Made { plan, object: 0, before: 0, is_node, payload_of, text })?
            }
        };
        self.choices[last].value = value;
        if let Holder::Object(object) = holder {
            let scalar = self.plans[plan].slots[self.choices[last].slot].scalar;
            let bits = scalar.encode(self.placed(last)?);
            let place = scalar.bit..scalar.bit + u64::from(scalar.width);
            self.machine.memory.set_bits(self.made[object as usize].object, place, bits);
        }
        Ok(self.tally.openings > 0 || self.tally.nodes == self.nodes)
    }

    #[inline]
    fn pick(&self, choice: &Choice, index: u64) -> Pick {
        let new = |form, is_node| Pick::New { form, is_node, text: None };
        let existing = &self.targets[choice.targets.0 as usize..choice.targets.1 as usize];
        match self.plans[choice.plan].slots[choice.slot].options {
            Options::Numbers { first, .. } => {
                Pick::Known(Target::Number(first + i128::from(index)))
            }
            Options::Listed(ref targets) => Pick::Known(targets[index as usize]),
            Options::Array(ref forms) if forms[index as usize].size > 0 => {
                new(forms[index as usize], false)
            }
            Options::Pointer { ref fresh, is_node, .. } if index > 0 => {
                match existing.get(index as usize - 1) {
                    Some(&target) => Pick::Known(target),
                    None => new(fresh[index as usize - 1 - existing.len()], is_node),
                }
            }
            Options::Text { letter, .. } if index > 0 => {
                let size = string(index - 1).len() as u32 + 1;
                let form = Form { ty: letter, size, values: None };
                Pick::New { form, is_node: false, text: Some(index - 1) }
            }
            Options::Reference(Reference { nullable, ref fresh, .. })
                if let Some(index) = (index as usize).checked_sub(nullable.into()) =>
            {
                match existing.get(index) {
                    Some(&target) => Pick::Known(target),
                    None => new(fresh[index - existing.len()].0, fresh[index - existing.len()].1),
                }
            }
            Options::Boxes(ref boxes) => Pick::Known(Target::Number(boxes.word(index).into())),
            _ => Pick::Known(Target::Number(0)),
        }
    }

    /// Counts a further node, if there is room for one.
    pub fn admits_node(&mut self) -> bool {
        let has_room = self.tally.nodes < self.nodes;
        self.tally.nodes += u32::from(has_room);
        self.wanted_more |= !has_room;
        has_room
    }

    /// Adds an object that is like `made`, but for its plan and its number.
    fn make(&mut self, form: Form, made: Made) -> Result<Target, Error> {
        if self.made.len() > 256 + 16 * self.quest.domains.bounds.size as usize {
            let error = Diagnostic::error(
                self.quest.span,
                "there is no end to the objects that this accepts",
            );
            return Err(Error::Invalid(
                error.help("only objects of recursive types add to the size"),
            ));
        }
        let allocated =
            self.machine.allocate(form.ty, form.size.into(), Class::Input, Value::UNDEFINED);
        allocated.map_err(|stop| self.not_modelled(&stop))?;
        let (plan, object) = (self.plans.of(form), self.machine.memory.object_count() - 1);
        for (byte, at) in
            made.text.iter().flat_map(|&text| string(text).into_iter().chain([0])).zip(0..)
        {
            self.machine.memory.set_bits(object, at * 8..at * 8 + 8, byte.into());
        }
        if self.made_at.len() <= object {
            self.made_at.resize(object + 1, 0);
        }
        self.made_at[object] = self.made.len() as u32;
        self.made.push(Made { plan, object, ..made });
        self.tally.openings += self.plans[plan].openings;
        Ok(Target::Object(self.made.len() as u32 - 1, 0))
    }

    /// The value of a choice, as the machine knows it.
    #[inline]
    pub fn placed(&mut self, choice: usize) -> Result<i128, Error> {
        let Choice { value, plan, slot, .. } = self.choices[choice];
        let (start, offset) = match value {
            Target::Number(word @ 1..)
                if let Options::Boxes(_) = self.plans[plan].slots[slot].options =>
            {
                let placed = self.machine.place_box(word as u64);
                return placed.map(i128::from).map_err(|stop| self.not_modelled(&stop));
            }
            Target::Number(number) => return Ok(number),
            Target::Symbol(symbol, offset) => (self.symbols.addresses[symbol as usize], offset),
            Target::Object(object, offset) => {
                (address::of(self.made[object as usize].object), offset)
            }
        };
        Ok(start.wrapping_add_signed(offset.into()).into())
    }
}
