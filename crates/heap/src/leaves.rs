//! An object as a flat list of named scalars, for anything that prints or walks it by type.

use crate::scalar::Scalar;
use crate::types::{Kind, TypeId, Types};

/// One scalar of an object.
#[derive(Clone, Debug, PartialEq)]
pub struct Leaf {
    /// The way to it from the object: `link.next`, `slots[2]`, `[0].key`. Empty for a lone scalar.
    pub path: String,
    /// Measured from the start of the object.
    pub scalar: Scalar,
}

impl Types {
    /// The scalars of an object in declaration order, with every member of a union. Views stand in
    /// for the field that holds them.
    pub fn leaves(&self, ty: TypeId, size: u64) -> Vec<Leaf> {
        self.flatten(ty, size, true)
    }

    /// As [`leaves`](Self::leaves), but only what C declares: no views.
    pub fn declared_leaves(&self, ty: TypeId, size: u64) -> Vec<Leaf> {
        self.flatten(ty, size, false)
    }

    fn flatten(&self, ty: TypeId, size: u64, views: bool) -> Vec<Leaf> {
        let mut walk = Flatten { types: self, size, views, leaves: Vec::new() };
        let count = self.elements(ty, size);
        for index in 0..count {
            let path = if count == 1 { String::new() } else { format!("[{index}]") };
            walk.part(ty, index * self[ty].size * 8, None, path);
        }
        walk.leaves
    }

    /// The way to the outermost member at byte `offset` of an object that has type `wanted`, or
    /// failing that to the outermost one that starts there. Empty for the object itself.
    pub fn path_to(&self, ty: TypeId, size: u64, offset: u64, wanted: TypeId) -> Option<String> {
        if offset >= size {
            return None;
        }
        let stride = self[ty].size;
        let (mut path, mut rest) = (String::new(), offset);
        if self.elements(ty, size) > 1 {
            (path, rest) = (format!("[{}]", offset / stride), offset % stride);
        }
        let exact = self.holds(ty, rest, wanted);
        let mut at = ty;
        loop {
            if rest == 0 && (at == wanted || !exact) {
                return Some(path);
            }
            if let Kind::Array { element, .. } = self[at].kind {
                path += &format!("[{}]", rest.checked_div(self[element].size)?);
                (at, rest) = (element, rest % self[element].size);
                continue;
            }
            let field = self.fields(at).iter().find(|field| {
                let Some(inner) = rest.checked_sub(field.bit / 8) else { return false };
                let inside = inner < self[field.ty].size || self.is_flexible(field.ty);
                field.width.is_none() && inside && (!exact || self.holds(field.ty, inner, wanted))
            })?;
            path = member(&path, &field.name);
            (at, rest) = (field.ty, rest - field.bit / 8);
        }
    }
}

fn member(path: &str, name: &str) -> String {
    if path.is_empty() { name.into() } else { format!("{path}.{name}") }
}

struct Flatten<'a> {
    types: &'a Types,
    size: u64,
    views: bool,
    leaves: Vec<Leaf>,
}

impl Flatten<'_> {
    fn part(&mut self, ty: TypeId, bit: u64, width: Option<u32>, path: String) {
        let types = self.types;
        match types[ty].kind {
            Kind::Record { ref fields, .. } => {
                let first = self.leaves.len();
                for field in fields {
                    self.part(field.ty, bit + field.bit, field.width, member(&path, &field.name));
                }
                if self.views {
                    self.apply_views(ty, bit, &path, first);
                }
            }
            Kind::Array { element, length } => {
                for index in 0..types.length(element, length, bit / 8, self.size) {
                    let at = bit + index * types[element].size * 8;
                    self.part(element, at, None, format!("{path}[{index}]"));
                }
            }
            _ => {
                self.leaves.extend(types.scalar(ty, bit, width).map(|scalar| Leaf { path, scalar }))
            }
        }
    }

    /// Puts a record's views in the place of their holders, among the leaves from `first` on.
    fn apply_views(&mut self, record: TypeId, bit: u64, path: &str, first: usize) {
        let views = self.types.views(record);
        if views.is_empty() {
            return;
        }
        for leaf in self.leaves.split_off(first) {
            let before = self.leaves.len();
            for view in views.iter().filter(|view| member(path, &view.field) == leaf.path) {
                let scalar = Scalar { bit: bit + view.scalar.bit, ..view.scalar };
                self.leaves.push(Leaf { path: member(path, &view.name), scalar });
            }
            if self.leaves.len() == before {
                self.leaves.push(leaf);
            }
        }
    }
}
