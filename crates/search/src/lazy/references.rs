//! What a Java reference may be chosen from.

use heapwright_heap::{BoxKind, Scalar, TypeId, address};

use super::plan::{Form, Options, PlanId, Plans, Slot};
use super::sketch::Target;
use crate::walk::number_field;

/// Null if it is `nullable`, then whatever exists and fits `shared`, then new objects.
pub struct Reference {
    pub nullable: bool,
    pub shared: Option<TypeId>,
    /// It leads to an inner object's outer one, which is new only where none exists.
    pub is_outer: bool,
    /// Each says whether it is a node.
    pub fresh: Vec<(Form, bool)>,
}

/// Null if it is `nullable`, then a box for each of the numbers.
pub struct Boxes {
    pub nullable: bool,
    kind: BoxKind,
    numbers: Box<Options>,
}

impl Boxes {
    #[inline]
    pub fn count(&self) -> u64 {
        u64::from(self.nullable) + self.numbers.count(0)
    }

    #[inline]
    pub fn word(&self, index: u64) -> u64 {
        let Some(index) = index.checked_sub(self.nullable.into()) else { return 0 };
        match *self.numbers {
            Options::Numbers { first, .. } => self.kind.word(first + i128::from(index)),
            Options::Listed(ref listed) if let Target::Number(number) = listed[index as usize] => {
                self.kind.word(number)
            }
            _ => 0,
        }
    }
}

impl Plans<'_> {
    /// A plan of one slot, which takes a new array of this length unless `values` rules that out.
    pub(super) fn array_of(&mut self, holder: TypeId, scalar: Scalar, length: u64) -> PlanId {
        let (spec, types) = (self.spec, self.types());
        let declared = spec.length_at(holder, scalar.bit / 8);
        let is_allowed =
            declared.is_none_or(|id| self.lengths(id).into_iter().any(|n| n == length));
        let form = |ty: TypeId| {
            let size = u32::try_from(length * types[types.element(ty)?].size).ok()?;
            Some((Form { ty, size, values: spec.values_at(holder, scalar.bit) }, false))
        };
        let fresh = Vec::from_iter(types.pointee(scalar.ty).and_then(form).filter(|_| is_allowed));
        let array = Reference { nullable: false, shared: None, is_outer: false, fresh };
        self.single(Slot { scalar, options: Options::Reference(array), opens: true })
    }

    /// A declaration lists all that there is to choose, so it leaves out null.
    pub(super) fn reference(
        &self,
        declared: TypeId,
        values: Option<usize>,
        length: Option<usize>,
    ) -> Options {
        let types = self.types();
        if let Some(kind) = types.boxes(declared) {
            let scalar: Scalar = number_field(kind, None).scalar(0);
            let numbers = self.numbers(scalar, values).into();
            return Options::Boxes(Boxes { nullable: values.is_none(), kind, numbers });
        }
        let Some(element) = types.element(declared) else {
            let form = |ty: TypeId| Form { ty, size: types[ty].size as u32, values: None };
            let fresh = types.choices(declared).into_iter();
            let fresh = fresh.map(|ty| (form(ty), types.is_recursive(ty))).collect();
            let (nullable, shared, is_outer) = (true, Some(declared), false);
            return Options::Reference(Reference { nullable, shared, is_outer, fresh });
        };
        let lengths = match length {
            Some(declaration) => Vec::from_iter(self.lengths(declaration)),
            None => Vec::from_iter(0..self.domains.bounds.values.into()),
        };
        let sizes = lengths.into_iter().map(|length| length.saturating_mul(types[element].size));
        let fresh = sizes.filter(|&size| size < address::MAX_OBJECT_BYTES);
        let fresh = fresh.map(|size| (Form { ty: declared, size: size as u32, values }, false));
        Options::Reference(Reference {
            nullable: length.is_none(),
            shared: None,
            is_outer: false,
            fresh: fresh.collect(),
        })
    }
}
