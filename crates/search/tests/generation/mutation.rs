//! Completeness: a change to one scalar of an instance that the plain evaluator still accepts must
//! lead to another instance, apart from the scalars that the walk cares nothing for.

use std::cell::OnceCell;
use std::collections::HashSet;

use heapwright_heap::{Instance, JUNK, Kind, Repr, Scalar, address};
use heapwright_search::Bounds;

use crate::case::Trial;
use crate::oracle::spread;

#[derive(Clone, Copy)]
enum Holder {
    Arg(usize),
    Object(usize),
}

#[derive(Clone, Copy)]
struct Spot {
    holder: Holder,
    scalar: Scalar,
    /// A `values` declaration covers it, which the evaluator knows nothing of.
    declared: bool,
}

impl Spot {
    fn get(self, instance: &Instance) -> Option<i128> {
        match self.holder {
            Holder::Arg(arg) => Some(instance.args[arg]),
            Holder::Object(object) => instance.heap.get(object, &self.scalar),
        }
    }

    fn with(self, instance: &Instance, value: i128) -> Instance {
        let mut changed = instance.clone();
        match self.holder {
            Holder::Arg(arg) => changed.args[arg] = value,
            Holder::Object(object) => changed.heap.set(object, &self.scalar, value),
        }
        changed
    }
}

impl Trial<'_> {
    pub fn assert_closed(&self, instances: &[Instance], set: &HashSet<Instance>, bounds: Bounds) {
        let essences = OnceCell::<HashSet<_>>::new();
        let essence = |instance: &Instance| self.essence(instance, bounds);
        for instance in spread(instances, 4) {
            let spots = self.spots(instance).into_iter().filter(|spot| !spot.declared);
            for spot in spots.filter(|&spot| !self.is_idle(instance, spot, bounds)) {
                for value in self.candidates(instance, spot, bounds) {
                    let mutant = self.canonical(&spot.with(instance, value));
                    let covered = set.contains(&mutant)
                        || !self.accepts(&mutant, bounds)
                        || self.has_slack(&mutant, bounds)
                        || {
                            let mutant = essence(&mutant);
                            let all = || instances.iter().map(essence).collect();
                            set.contains(&mutant) || essences.get_or_init(all).contains(&mutant)
                        };
                    assert!(covered, "{self} at {bounds:?} lacks {}", self.show(&mutant));
                }
            }
        }
    }

    /// The walk succeeds at this size, and owns all the objects.
    fn accepts(&self, instance: &Instance, bounds: Bounds) -> bool {
        let (walk, symbols) = (self.walk(instance), self.case.spec.schema.symbols.len());
        let owned = |object| walk.owned.contains(&object);
        walk.outcome.is_ok()
            && walk.size == bounds.size.into()
            && (symbols..instance.heap.objects.len()).all(owned)
    }

    /// An array is longer than the walk needs, which no instance's is.
    fn has_slack(&self, instance: &Instance, bounds: Bounds) -> bool {
        instance.heap.objects.iter().enumerate().any(|(index, object)| {
            u64::from(object.size) > self.case.spec.schema.types[object.ty].size && {
                let mut shorter = instance.clone();
                shorter.heap.objects[index].size -= 1;
                self.accepts(&shorter, bounds)
            }
        })
    }

    /// The instance with zero in every idle scalar.
    fn essence(&self, instance: &Instance, bounds: Bounds) -> Instance {
        let clear = |instance: Instance, spot: Spot| {
            let idle = spot.get(&instance) != Some(0) && self.is_idle(&instance, spot, bounds);
            if idle { spot.with(&instance, 0) } else { instance }
        };
        let mut essence = self.spots(instance).into_iter().fold(instance.clone(), clear);
        // A mutant does not know which bits of a global it owns now.
        essence.heap.patches.clear();
        self.canonical(&essence)
    }

    /// The walk succeeds whatever is there.
    fn is_idle(&self, instance: &Instance, spot: Spot, bounds: Bounds) -> bool {
        let range = spot.scalar.range();
        let far = match spot.scalar.repr {
            Repr::Pointer { .. } => [JUNK.into(), 0],
            _ => [*range.end(), *range.start()],
        };
        let mut values = far.into_iter().chain(self.candidates(instance, spot, bounds));
        values.all(|value| self.accepts(&spot.with(instance, value), bounds))
    }

    fn spots(&self, instance: &Instance) -> Vec<Spot> {
        let (spec, mut spots) = (&self.case.spec, Vec::new());
        let (types, roots) = (&spec.schema.types, self.subject.body(spec).0.roots.as_ref());
        for (arg, root) in roots.into_iter().flatten().enumerate() {
            let scalar = types.scalar(root.ty, 0, None).unwrap();
            spots.push(Spot { holder: Holder::Arg(arg), scalar, declared: false });
        }
        for (index, object) in instance.heap.objects.iter().enumerate() {
            let scalars = types.leaves(object.ty, object.size.into()).into_iter();
            let scalars: Vec<Scalar> = scalars.map(|leaf| leaf.scalar).collect();
            let end = |scalar: &Scalar| scalar.bit + u64::from(scalar.width);
            for &scalar in &scalars {
                let meets = |other: &&Scalar| other.bit < end(&scalar) && scalar.bit < end(other);
                // Neither the members of a union nor the bytes of a string are chosen one by one.
                let alone = scalars.iter().filter(meets).count() == 1;
                if alone
                    && types[scalar.ty].name != "char"
                    && end(&scalar) <= object.size as u64 * 8
                {
                    let declared = spec.values_at(object.ty, scalar.bit).is_some();
                    spots.push(Spot { holder: Holder::Object(index), scalar, declared });
                }
            }
        }
        spots
    }

    /// What the rules let a scalar be when no check decides it.
    fn candidates(&self, instance: &Instance, spot: Spot, bounds: Bounds) -> Vec<i128> {
        let schema = &self.case.spec.schema;
        match &schema.types[spot.scalar.ty].kind {
            &Kind::Pointer(target) if schema.types[target].size > 1 => {
                let mut addresses = vec![0];
                for (index, object) in instance.heap.objects.iter().enumerate() {
                    let offsets = schema.types.offsets_of(target, object.ty, object.size.into());
                    let base = address::of(index);
                    addresses.extend(offsets.into_iter().map(|at| i128::from(base + at)));
                }
                addresses
            }
            Kind::Pointer(_) => vec![0],
            Kind::Enum { variants, .. } => variants.iter().map(|&(_, value)| value).collect(),
            _ if spot.scalar.width <= 4 || spot.scalar.repr == Repr::Bool => {
                spot.scalar.range().collect()
            }
            _ => (0..bounds.values.into()).collect(),
        }
    }
}
