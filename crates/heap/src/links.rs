//! How types hold and point to each other.

use std::collections::HashSet;

use crate::classes::Class;
use crate::types::{Kind, TypeId, Types};

impl Types {
    /// Whether this is a record whose pointers can lead to a pointer to it.
    pub fn is_recursive(&self, ty: TypeId) -> bool {
        if self.class(ty).is_some() {
            return self.is_recursive_class(ty);
        }
        let (mut seen, mut pending) = (HashSet::new(), self.parts(ty));
        while let Some(part) = pending.pop().filter(|_| !self.fields(ty).is_empty()) {
            match self.pointee(part) {
                Some(target) if target == ty => return true,
                _ if !seen.insert(part) => {}
                Some(target) => pending.push(target),
                None => pending.extend(self.parts(part)),
            }
        }
        false
    }

    /// A class is recursive if its fields can lead to a reference that it fits, and so is a leaf
    /// that fits such a reference, as a literal does in a syntax tree. References that may hold a
    /// box say nothing, or every class with an `Object` in it would be. Nor do those to an outer
    /// object, or to one of the JDK's interfaces, which a collection has for its views.
    fn is_recursive_class(&self, ty: TypeId) -> bool {
        let links = |class: TypeId| {
            let own = self.fields(class).iter().filter(|field| !field.is_outer());
            let parts = own.map(|field| field.ty).chain(self.element(class));
            let is_general =
                |class: &Class| class.is_interface && class.binary_name.starts_with("java.");
            parts.filter_map(|part| self.pointee(part)).filter(move |&target| {
                self.boxes(target).is_none() && !self.class(target).is_some_and(is_general)
            })
        };
        let leads_back = |declared: TypeId| {
            let (mut seen, mut pending) = (HashSet::new(), vec![declared]);
            while let Some(next) = pending.pop() {
                for target in self.choices(next).into_iter().flat_map(links) {
                    if target == declared {
                        return true;
                    }
                    pending.extend(seen.insert(target).then_some(target));
                }
            }
            false
        };
        let above = self.class(ty).into_iter().flat_map(|class| &class.supertypes).copied();
        self.element(ty).is_none() && above.chain([ty]).any(leads_back)
    }

    /// The records that have an `inner` in them, at any depth.
    pub fn containers(&self, inner: TypeId) -> impl Iterator<Item = TypeId> {
        self.ids().filter(move |&ty| !self.fields(ty).is_empty() && self.embeds(ty, inner))
    }

    /// The byte offset and the element type of a record's flexible array member.
    pub fn flexible_member(&self, ty: TypeId) -> Option<(u64, TypeId)> {
        let last = self.fields(ty).last().filter(|last| self.is_flexible(last.ty))?;
        let (offset, element) = match self[last.ty].kind {
            Kind::Array { element, .. } => (0, element),
            _ => self.flexible_member(last.ty)?,
        };
        Some((last.bit / 8 + offset, element))
    }

    fn embeds(&self, outer: TypeId, inner: TypeId) -> bool {
        self.parts(outer).into_iter().any(|part| part == inner || self.embeds(part, inner))
    }

    /// The types of a record's fields and views, or of an array's elements.
    fn parts(&self, ty: TypeId) -> Vec<TypeId> {
        match self[ty].kind {
            Kind::Array { element, .. } => vec![element],
            _ => {
                let views = self.views(ty).iter().map(|view| view.scalar.ty);
                self.fields(ty).iter().map(|field| field.ty).chain(views).collect()
            }
        }
    }
}
