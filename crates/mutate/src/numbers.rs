//! What else a number could be: any that generation could have chosen there.

use std::collections::BTreeSet;

use heapwright_heap::{INF, Kind, Repr, Scalar, TypeId, Types};
use heapwright_shape::ir::{Expr, ExprKind, Step};

/// A field to which a check gives its values, as `check n.color in {RED, BLACK}` does.
pub struct Listing {
    record: TypeId,
    /// From the start of the record.
    bit: u64,
    pub values: Vec<i128>,
}

impl Listing {
    /// What this conjunct of a check lists, if it has that form.
    pub fn of(types: &Types, clause: &Expr) -> Option<Listing> {
        let ExprKind::In(item, collection) = &clause.kind else { return None };
        let (ExprKind::Read(place), ExprKind::Collection(items)) = (&item.kind, &collection.kind)
        else {
            return None;
        };
        let (record, bit) = match *place.path.last()? {
            Step::Field { record, index } => (record, types.fields(record)[index].bit),
            Step::View { record, index } => (record, types.views(record)[index].scalar.bit),
            Step::Element { .. } => return None,
        };
        Some(Listing { record, bit, values: items.iter().map(constant).collect::<Option<_>>()? })
    }

    /// Whether it is about the scalar at `bit` of an object of type `ty`, or of an array of them.
    pub fn covers(&self, types: &Types, ty: TypeId, bit: u64) -> bool {
        let Some(start) = bit.checked_sub(self.bit).filter(|start| start % 8 == 0) else {
            return false;
        };
        let stride = if types.is_flexible(ty) { 0 } else { types[ty].size };
        types.holds(ty, (start / 8).checked_rem(stride).unwrap_or(start / 8), self.record)
    }
}

fn constant(expr: &Expr) -> Option<i128> {
    if let ExprKind::Int(value) = expr.kind { Some(value) } else { None }
}

/// The values of a scalar about which the shape file says nothing, when K is `values`.
pub fn by_type(types: &Types, scalar: &Scalar, values: u32) -> Vec<i128> {
    match &types[scalar.ty].kind {
        Kind::Enum { variants, .. } => variants.iter().map(|&(_, value)| value).collect(),
        _ if scalar.repr == Repr::Bool || scalar.width <= 4 => scalar.range().collect(),
        _ => (0..values.into()).collect(),
    }
}

/// The numbers on either side of each constant in these conditions.
pub fn edges<'a>(conditions: impl Iterator<Item = &'a Expr>) -> BTreeSet<i128> {
    let mut edges = BTreeSet::from([-1]);
    for condition in conditions {
        condition.walk(&mut |part| {
            let finite = constant(part).filter(|value| value.abs() < INF);
            edges.extend(finite.into_iter().flat_map(|value| value - 1..=value + 1));
        });
    }
    edges
}
