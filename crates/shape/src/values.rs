//! Which `values` declaration covers a piece of memory.

use heapwright_heap::{Kind, TypeId};

use crate::ir::{Spec, Step, Stmt, Ty, Values, ValuesId};

/// The members on a path, without its elements, in a form that can be compared.
fn members(path: &[Step]) -> Vec<(TypeId, usize, bool)> {
    let each = path.iter().filter_map(|step| match *step {
        Step::Field { record, index } => Some((record, index, false)),
        Step::View { record, index } => Some((record, index, true)),
        Step::Element { .. } => None,
    });
    each.collect()
}

impl Values {
    /// For a pointer, integers are what it points to or holds, and not the pointers themselves.
    pub fn lists_integers(&self) -> bool {
        let mut results = self.body.stmts.iter().flat_map(Stmt::operands);
        results.any(|among| matches!(&among.ty, Ty::Seq(of) | Ty::Set(of) if **of == Ty::Int))
    }

    pub(crate) fn names(&self, path: &[Step]) -> bool {
        members(&self.path) == members(path)
    }
}

impl Spec {
    /// The declaration that names the most of the end of this path.
    pub(crate) fn values_on(&self, path: &[Step]) -> Option<ValuesId> {
        let path = members(path);
        let covers = |values: &Values| !values.is_length && path.ends_with(&members(&values.path));
        let covering = (0..self.values.len()).filter(|&id| covers(&self.values[id]));
        covering.max_by_key(|&id| self.values[id].path.len())
    }

    /// The declaration of lengths for the pointer, or the flexible array member, at byte `offset`
    /// of an object of type `ty`, or of an array of them.
    pub fn length_at(&self, ty: TypeId, offset: u64) -> Option<ValuesId> {
        let types = &self.schema.types;
        let offset =
            if types.is_flexible(ty) { offset } else { offset.checked_rem(types[ty].size)? };
        self.values.iter().position(|values| {
            let path = members(&values.path);
            let bits = path.iter().map(|&(record, index, _)| types.fields(record).get(index));
            let within: u64 = bits.flatten().map(|field| field.bit / 8).sum();
            let start = offset.checked_sub(within).filter(|_| values.is_length);
            start.is_some_and(|start| types.holds(ty, start, path[0].0))
        })
    }

    /// The declaration for the scalar that starts at `bit` of an object of type `ty`, or of an
    /// array of them. For what is needed without being named, as a pure function's input is.
    pub fn values_at(&self, ty: TypeId, bit: u64) -> Option<ValuesId> {
        if self.values.is_empty() { None } else { self.values_within(ty, bit, &[], true) }
    }

    fn values_within(
        &self,
        ty: TypeId,
        bit: u64,
        path: &[Step],
        repeated: bool,
    ) -> Option<ValuesId> {
        let types = &self.schema.types;
        let width = types[ty].size.saturating_mul(8);
        let bit = match (types.is_flexible(ty), repeated) {
            (true, _) => bit,
            (false, true) => bit.checked_rem(width)?,
            (false, false) => Some(bit).filter(|&bit| bit < width)?,
        };
        let then = |step| [path, &[step]].concat();
        match &types[ty].kind {
            &Kind::Array { element, .. } => self.values_within(element, bit, path, true),
            Kind::Record { fields, views, .. } => {
                if let Some(index) = views.iter().position(|view| view.scalar.bit == bit) {
                    return self.values_on(&then(Step::View { record: ty, index }));
                }
                fields.iter().enumerate().find_map(|(index, field)| {
                    let rest = bit.checked_sub(field.bit)?;
                    self.values_within(
                        field.ty,
                        rest,
                        &then(Step::Field { record: types.declarer(ty, index), index }),
                        false,
                    )
                })
            }
            _ if bit == 0 => self.values_on(path),
            _ => None,
        }
    }
}
