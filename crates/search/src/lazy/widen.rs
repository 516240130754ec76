//! Learns an object's type from the validator's use of it. A link that it takes `container_of`, or
//! what it finds behind a `void *`, is part of something larger than the pointer's type says.

use heapwright_heap::{Kind, TypeId, Types};
use heapwright_machine::{Access, Class};

use super::plan::Form;
use super::search::{Made, Search};
use crate::error::Error;

impl Search<'_> {
    /// True if the object has grown to hold an access that lay outside it, and may stay.
    pub fn widen(&mut self, access: &Access) -> Result<bool, Error> {
        let extent = self.machine.memory.extent(access.address);
        let is_c = !self.quest.spec.schema.types.is_java();
        let Some(extent) = extent.filter(|extent| is_c && extent.class == Class::Input) else {
            return Ok(false);
        };
        let index = self.made_at[extent.object];
        let (old, types) = (self.made[index as usize], &self.quest.spec.schema.types);
        let form = self.plans[old.plan].form;
        let offset = access.address.wrapping_sub(extent.start) as i64;
        let found = match access.usage.member {
            _ if u64::from(form.size) != types[form.ty].size => None,
            Some(member) => self.named(
                &self.machine.program.module().records[member.record as usize],
                form.ty,
                i64::from(member.offset) - offset,
            ),
            None if form.ty == Types::VOID && offset == 0 => {
                integer(types, access.bytes).map(|ty| (ty, 0))
            }
            None => sole_container(types, form.ty, offset, access.bytes),
        };
        let Some((ty, before)) = found.filter(|&(ty, _)| types[ty].size > form.size.into()) else {
            return Ok(false);
        };
        let size = types[ty].size as u32;
        let links_to_its_kind =
            old.payload_of.is_some_and(|holder| self.plans[holder].form.ty == ty);
        let is_node = old.is_node || links_to_its_kind || types.is_recursive(ty);
        // It is made even without room, and then the tally can no longer come out right.
        if is_node && !old.is_node && !self.admits_node() {
            self.tally.nodes += 1;
        }
        let widened = self.machine.memory.widen(extent.object, before, size);
        widened.map_err(|stop| self.not_modelled(&stop))?;
        let plan = self.plans.of(Form { ty, size, values: None });
        self.tally.openings += self.plans[plan].openings;
        self.widened.push((index, old));
        self.made[index as usize] = Made { plan, before: old.before + before, is_node, ..old };
        Ok(true)
    }

    /// The record of this name, if it has an `inner` at byte `offset`.
    fn named(&self, name: &str, inner: TypeId, offset: i64) -> Option<(TypeId, u32)> {
        let (types, offset) = (&self.quest.spec.schema.types, u32::try_from(offset).ok()?);
        let fits = |&ty: &TypeId| {
            let is_around =
                inner == Types::VOID && offset == 0 || types.holds(ty, offset.into(), inner);
            is_around && types[ty].name == name && !types.fields(ty).is_empty()
        };
        types.ids().find(fits).map(|ty| (ty, offset))
    }
}

fn integer(types: &Types, bytes: u64) -> Option<TypeId> {
    types.ids().find(|&ty| matches!(types[ty].kind, Kind::Int { .. }) && types[ty].size == bytes)
}

/// The one way in which a record holds an `inner` and also these bytes, counted from the `inner`.
fn sole_container(types: &Types, inner: TypeId, offset: i64, bytes: u64) -> Option<(TypeId, u32)> {
    let mut ways = types.containers(inner).flat_map(|ty| {
        let size = types[ty].size;
        let holds_access = move |&at: &u64| {
            at.checked_add_signed(offset).is_some_and(|first| first + bytes <= size)
        };
        types
            .offsets_of(inner, ty, size)
            .into_iter()
            .filter(holds_access)
            .map(move |at| (ty, at as u32))
    });
    ways.next().filter(|_| ways.next().is_none())
}
