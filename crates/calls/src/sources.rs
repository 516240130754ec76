//! Where a caller keeps the structures that a predicate describes.

use heapwright_heap::{Root, Scalar};
use heapwright_shape::ir::{PredId, Ty};

use crate::error::Error;
use crate::roles::{ClassId, Ownership};
use crate::search::Search;

/// Where a parameter's structure is found.
#[derive(Clone, Copy)]
pub enum Source {
    Chosen,
    Held(ClassId),
    /// In this field of what the caller holds.
    Inside(ClassId, Scalar),
}

/// A predicate's parameters, and where the caller keeps the structure that each stands for.
pub fn sources(search: Search, pred: PredId) -> Result<(Vec<Root>, Vec<Source>), Error> {
    let (spec, classes) = (search.spec, &search.library.roles.classes);
    let (body, types) = (&spec.preds[pred].body, &spec.schema.types);
    let held = || classes.iter().enumerate().filter(|(_, class)| class.room > 0);
    let mut sources = vec![Source::Chosen; body.params];
    for &param in Ownership::new(spec).of(pred) {
        let Ty::Ptr(ty) = body.locals[param].ty else { continue };
        let inside = || {
            held().find_map(|(id, class)| {
                let leaves = types.leaves(class.ty, types[class.ty].size).into_iter();
                let mut fields = leaves.map(|leaf| leaf.scalar);
                Some(Source::Inside(id, fields.find(|field| types.pointee(field.ty) == Some(ty))?))
            })
        };
        let direct =
            held().find(|(_, class)| types.extends(class.ty, ty) || types.extends(ty, class.ty));
        let direct = direct.map(|(id, _)| Source::Held(id));
        sources[param] = direct.or_else(inside).ok_or_else(|| {
            let (pred, ty) = (&spec.preds[pred].name, &types[ty].name);
            let message = format!("no op gives the `{ty}` that `{pred}` describes");
            Error::usage(message, "an op gives a structure by naming its predicate below the call")
        })?;
    }
    Ok((body.roots.clone().unwrap_or_default(), sources))
}

/// The structure of a library without contracts, named as the first op that takes it names it.
pub fn held_root(search: Search) -> Option<(Root, Source)> {
    let mut ops = search.library.roles.ops.iter().zip(&search.spec.ops);
    ops.find_map(|(role, op)| {
        let (param, class) = role.takes().next()?;
        Some((op.body.roots.as_ref()?[param].clone(), Source::Held(class)))
    })
}
