//! What the writer and the reader must agree on: the names of types, and the keys of an object.

use std::collections::HashSet;
use std::ops::Range;

use crate::leaves::Leaf;
use crate::scalar::Scalar;
use crate::types::{TypeId, Types};

/// The scalars of an object of one type and size, each with its key as its path.
pub(super) struct Layout {
    pub fields: Vec<Leaf>,
    pub views: Vec<Leaf>,
}

impl Layout {
    pub fn new(types: &Types, ty: TypeId, size: u32) -> Layout {
        // An object that is smaller than its type still has the fields that fit.
        let whole = types[ty].size.max(size.into());
        let (mut fields, mut views) = (types.declared_leaves(ty, whole), types.leaves(ty, whole));
        let declared: HashSet<_> = fields.iter().map(|leaf| (&leaf.path, leaf.scalar)).collect();
        views.retain(|leaf| !declared.contains(&(&leaf.path, leaf.scalar)));
        for leaves in [&mut fields, &mut views] {
            leaves.retain(|leaf| bits(&leaf.scalar).end <= u64::from(size) * 8);
            for leaf in leaves.iter_mut().filter(|leaf| leaf.path.is_empty()) {
                leaf.path = "value".into();
            }
        }
        Layout { fields, views }
    }
}

pub(super) fn bits(scalar: &Scalar) -> Range<u64> {
    scalar.bit..scalar.bit + u64::from(scalar.width)
}

/// A type's name. The second type with the name `node`, from another source file say, is `node~2`.
pub(super) fn label(types: &Types, ty: TypeId) -> String {
    let name = &types[ty].name;
    match namesakes(types, name).iter().position(|&other| other == ty) {
        Some(rank) if rank > 0 => format!("{name}~{}", rank + 1),
        _ => name.clone(),
    }
}

/// The inverse of [`label`].
pub(super) fn labelled(types: &Types, label: &str) -> Option<TypeId> {
    let (name, rank) = match label.rsplit_once('~') {
        Some((name, rank)) => (name, rank.parse::<usize>().ok()?),
        None => (label, 1),
    };
    namesakes(types, name).get(rank.checked_sub(1)?).copied()
}

/// The types with this name. A mere declaration must not take the plain name from a definition.
fn namesakes(types: &Types, name: &str) -> Vec<TypeId> {
    let mut found: Vec<_> = types.ids().filter(|&id| types[id].name == name).collect();
    found.sort_by_key(|&id| types[id].size == 0);
    found
}
