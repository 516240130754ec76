//! Gives a record its fields, from a description that cannot be trusted.

use std::collections::HashSet;

use crate::types::{Field, Kind, TypeId, Types};

impl Types {
    /// Completes a record, unless it would then hold itself, or a member that does not fit.
    pub fn set_fields(&mut self, record: TypeId, members: Vec<Field>) -> bool {
        let (mut parts, mut seen): (Vec<TypeId>, _) =
            (members.iter().map(|field| field.ty).collect(), HashSet::new());
        while let Some(part) = parts.pop() {
            if seen.insert(part) {
                parts.extend(self.fields(part).iter().map(|field| field.ty));
                if let Kind::Array { element, .. } = self[part].kind {
                    parts.push(element);
                }
            }
        }
        let fits = |field: &Field| {
            let size = if field.width.is_some() { 0 } else { self[field.ty].size };
            (field.bit / 8).saturating_add(size) <= self[record].size
        };
        let is_sound = !seen.contains(&record) && members.iter().all(fits);
        if let (Kind::Record { fields, .. }, true) = (&mut self.get_mut(record).kind, is_sound) {
            *fields = members;
        }
        is_sound
    }
}
