//! One change to an instance: where it can be made, making it, and saying what it was.

use heapwright_eval::{object_name, show_scalar};
use heapwright_heap::{Instance, Leaf, Object, Root, Scalar, Schema, TypeId, Types, address};
use rustc_hash::FxHashMap;

use crate::sieve::Input;

/// What holds a scalar.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Holder {
    Argument(usize),
    Object(usize),
}

/// A scalar, and the values to try in it.
#[derive(Clone, Debug, PartialEq)]
pub struct Spot {
    pub holder: Holder,
    pub scalar: Scalar,
    pub values: Vec<i128>,
}

/// Another class or length for a Java object. It keeps its first `kept` bytes, and the references
/// to it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Recast {
    pub object: usize,
    pub ty: TypeId,
    pub size: u32,
    pub kept: u32,
}

/// How a mutant differs from the instance that it was made from, in the mutant's own addresses.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Change {
    /// `old` is `None` for a pointer to an object that the change left unreachable.
    Scalar { holder: Holder, scalar: Scalar, old: Option<i128> },
    /// It was of this type and size.
    Object { object: usize, ty: TypeId, size: u32 },
}

impl Holder {
    pub fn get(self, instance: &Instance, scalar: &Scalar) -> i128 {
        match self {
            Holder::Argument(index) => instance.args[index],
            Holder::Object(object) => instance.heap.get(object, scalar).unwrap_or(0),
        }
    }

    fn set(self, instance: &mut Instance, scalar: &Scalar, value: i128) {
        match self {
            Holder::Argument(index) => instance.args[index] = value,
            Holder::Object(object) => instance.heap.set(object, scalar, value),
        }
    }
}

impl Spot {
    /// Gives `each` the instance with each other value here, in canonical form and without what is
    /// then unreachable. `valid` is left as it was.
    pub(crate) fn vary(
        &self,
        valid: &mut Instance,
        symbols: usize,
        mut each: impl FnMut(Instance, Change),
    ) {
        let Spot { holder, scalar, .. } = *self;
        let old = holder.get(valid, &scalar);
        for &value in self.values.iter().filter(|&&value| value != old) {
            holder.set(valid, &scalar, value);
            let order = valid.reachable(symbols);
            let rank = |object: usize| order.iter().position(|&kept| kept == object);
            let holder = match holder {
                Holder::Object(object) => rank(object).map(Holder::Object),
                argument => Some(argument),
            };
            let old = match valid.heap.locate(old as u64 & address::MASK) {
                Some((from, _)) => rank(from)
                    .map(|to| old + i128::from(address::of(to)) - i128::from(address::of(from))),
                None => Some(old),
            };
            if let Some(holder) = holder {
                each(valid.renumbered(&order), Change::Scalar { holder, scalar, old });
            }
        }
        holder.set(valid, &scalar, old);
    }
}

impl Recast {
    /// The changed instance, in canonical form and without what is then unreachable.
    pub(crate) fn apply(
        &self,
        types: &Types,
        valid: &Instance,
        symbols: usize,
    ) -> (Instance, Change) {
        let (mut changed, Object { ty, size, .. }) =
            (valid.clone(), valid.heap.objects[self.object]);
        let heap = &mut changed.heap;
        let new = heap.allocate(self.ty, self.size);
        for (word, blank) in types.blanks(self.ty) {
            heap.set_bits(new, word as u64 * 64, 64, blank);
        }
        for bit in (0..u64::from(self.kept) * 8).step_by(8) {
            heap.set_bits(new, bit, 8, heap.bits(self.object, bit, 8));
        }
        heap.objects.swap_remove(self.object);
        let order = changed.reachable(symbols);
        let object = order.iter().position(|&kept| kept == self.object).unwrap_or_default();
        (changed.renumbered(&order), Change::Object { object, ty, size })
    }
}

/// Puts changes into words. What depends only on a type and a size is worked out once.
pub struct Describer<'a> {
    schema: &'a Schema,
    roots: &'a [Root],
    leaves: FxHashMap<(TypeId, u32), Vec<Leaf>>,
}

impl<'a> Describer<'a> {
    pub fn new(schema: &'a Schema, roots: &'a [Root]) -> Self {
        Describer { schema, roots, leaves: FxHashMap::default() }
    }

    /// What is wrong with an input, and what was changed to make it.
    pub fn caption(&mut self, input: &Input) -> String {
        let verb = if input.violations.is_empty() { "" } else { "violates " };
        let change = self.changed(input).map(|change| format!("; {change}"));
        format!("{verb}{}{}", input.class(), change.unwrap_or_default())
    }

    /// `node#2.left: null -> node#1`, with objects numbered as in the mutant's snapshot.
    pub fn changed(&mut self, input: &Input) -> Option<String> {
        let mutant = &input.instance;
        let (holder, scalar, old) = match input.change? {
            Change::Scalar { holder, scalar, old } => (holder, scalar, old),
            Change::Object { object, ty, size } => {
                return Some(self.recast(mutant, object, ty, size));
            }
        };
        let place = match holder {
            Holder::Argument(index) => self.roots[index].name.clone(),
            Holder::Object(object) => self.member(mutant, object, &scalar),
        };
        let show = |value| show_scalar(self.schema, &mutant.heap, &scalar, value);
        let old = old.map_or_else(|| "an object now unreachable".into(), show);
        Some(format!("{place}: {old} -> {}", show(holder.get(mutant, &scalar))))
    }

    fn recast(&self, mutant: &Instance, object: usize, ty: TypeId, size: u32) -> String {
        let (types, now) = (&self.schema.types, mutant.heap.objects[object]);
        let name = object_name(self.schema, &mutant.heap, object);
        match types.element(ty).map(|element| types[element].size as u32) {
            Some(step) => format!("{name}.length: {} -> {}", size / step, now.size / step),
            None => format!("the class of {name}: {} -> {}", types[ty].name, types[now.ty].name),
        }
    }

    fn member(&mut self, mutant: &Instance, object: usize, scalar: &Scalar) -> String {
        let (found, types) = (mutant.heap.objects[object], &self.schema.types);
        let leaves = (self.leaves.entry((found.ty, found.size)))
            .or_insert_with(|| types.leaves(found.ty, found.size.into()));
        // Among the members of a union, the one of the same type.
        let here = leaves.iter().filter(|leaf| leaf.scalar.bit == scalar.bit);
        let leaf = here.min_by_key(|leaf| leaf.scalar.ty != scalar.ty);
        let name = object_name(self.schema, &mutant.heap, object);
        match leaf.map(|leaf| leaf.path.as_str()) {
            None => format!("{name}+{}", scalar.bit / 8),
            Some(path) if path.is_empty() || path.starts_with('[') => name + path,
            Some(path) => format!("{name}.{path}"),
        }
    }
}
