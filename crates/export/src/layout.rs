//! The scalars and arrays that make up an object, as a target sees them.

use heapwright_heap::{Kind, TypeId, Types};
use heapwright_shape::ir::Ty;

use crate::Target;
use crate::term::Member;

/// SL-COMP has no arrays, so each element of one in a struct is a field.
const MAX_ELEMENTS: u64 = 64;
const MAX_PARTS: usize = 1000;

/// A scalar in an object, or an array.
pub struct Shape {
    pub path: Vec<Member>,
    /// Of the scalar, or of each element.
    pub ty: TypeId,
    pub length: Option<u64>,
}

/// What owning a `ty` claims, or else what the target lacks for it.
pub fn layout(types: &Types, ty: TypeId, target: Target) -> Result<Vec<Shape>, String> {
    let name = &types[ty].name;
    let whole = |ty, length| Ok(vec![Shape { path: Vec::new(), ty, length }]);
    match types[ty].kind {
        Kind::Array { length: None | Some(0), .. } => Ok(Vec::new()),
        Kind::Array { length: Some(length), .. }
            if target == Target::SmtLib && length > MAX_ELEMENTS =>
        {
            Err(format!("`{name}`, an array of more than {MAX_ELEMENTS} elements"))
        }
        Kind::Array { element, length }
            if scalar(types, element).is_some() || target == Target::VeriFast =>
        {
            whole(element, length)
        }
        Kind::Array { .. } => Err(format!("`{name}`, an array of structs or arrays")),
        Kind::Record { .. } => record_layout(types, ty, target),
        _ if scalar(types, ty).is_some() => whole(ty, None),
        _ => Err(format!("ownership of a `{name}`")),
    }
}

fn record_layout(types: &Types, record: TypeId, target: Target) -> Result<Vec<Shape>, String> {
    let (mut shapes, mut end, name) = (Vec::new(), 0, &types[record].name);
    for (index, field) in types.fields(record).iter().enumerate() {
        if field.bit < end {
            return Err(format!("a union, in `{name}`"));
        }
        if field.width.is_some() && target == Target::VeriFast {
            return Err(format!("the bit-field `{name}.{}`", field.name));
        }
        end = field.bit + field.width.map_or(types[field.ty].size * 8, u64::from);
        let declarer = types.declarer(record, index);
        // A cell of SL-COMP has no layout, so views can be its fields.
        let views = types
            .views(record)
            .iter()
            .filter(|view| target == Target::SmtLib && view.field == field.name);
        let mut members = Vec::from_iter(views.map(|view| (&view.name, view.scalar.ty)));
        if members.is_empty() {
            members.push((&types.fields(declarer)[index].name, field.ty));
        }
        for (name, ty) in members {
            for mut shape in layout(types, ty, target)? {
                shape.path.insert(0, Member { record: declarer, name: name.clone(), ty });
                shapes.push(shape);
            }
        }
        if shapes.len() > MAX_PARTS {
            return Err(format!("`{name}`, which has more than {MAX_PARTS} fields"));
        }
    }
    Ok(shapes)
}

/// A float counts as a number that is never read.
pub fn scalar(types: &Types, ty: TypeId) -> Option<Ty> {
    match types[ty].kind {
        Kind::Bool => Some(Ty::Bool),
        Kind::Int { .. } | Kind::Enum { .. } | Kind::Float => Some(Ty::Int),
        Kind::Pointer(target) => Some(Ty::Ptr(target)),
        _ => None,
    }
}
