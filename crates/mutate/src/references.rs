//! What else a Java reference could hold, and what else an object could be, in a heap that a JVM
//! can still hold.

use heapwright_heap::{BoxKind, Boxed, Heap, Object, Schema, TypeId, Types, address};

use crate::change::Recast;

pub struct References<'a> {
    pub schema: &'a Schema,
    pub heap: &'a Heap,
}

impl References<'_> {
    fn types(&self) -> &Types {
        &self.schema.types
    }

    /// Null, and the objects that fit a reference to `declared`. Where it could hold a box, only
    /// the classes that such references are `seen` to lead to: anything fits an `Object`.
    pub fn objects(&self, declared: TypeId, seen: &[(TypeId, i128)]) -> Vec<i128> {
        let (types, heap) = (self.types(), self.heap);
        let is_usual = |ty| {
            let alike = seen.iter().filter(|&&(other, _)| other == declared);
            let mut targets = alike.filter_map(|&(_, word)| heap.locate(word as u64));
            targets.any(|(object, _)| heap.objects[object].ty == ty)
        };
        let fits = |&object: &usize| {
            let ty = self.schema.symbols.get(object).map_or(heap.objects[object].ty, |of| of.ty);
            types.class(ty).is_some()
                && types.extends(ty, declared)
                && (types.boxes(declared).is_none() || is_usual(ty))
        };
        let objects = (0..heap.objects.len()).filter(fits);
        [0].into_iter().chain(objects.map(|object| address::of(object).into())).collect()
    }

    /// The kind of box to try in the place of `current`, with the number that that holds.
    pub fn number(&self, declared: TypeId, current: i128) -> Option<(BoxKind, i128)> {
        let usual = || Some((self.types().boxes(declared)?, 0));
        Boxed::number_of(current as u64).or_else(usual)
    }

    /// The numbers in a box about which the shape file says nothing, when K is `values`.
    pub fn usual_numbers(&self, kind: BoxKind, values: u32) -> Vec<i128> {
        match kind {
            BoxKind::Boolean | BoxKind::Enum(_) => self.types().box_range(kind).collect(),
            _ => (0..values.into()).collect(),
        }
    }

    /// Each array one element shorter and longer, and each object as every other named class that
    /// the references to it allow. `args` are the roots, with the classes that they declare.
    pub fn recasts(&self, args: &[(TypeId, i128)]) -> Vec<Recast> {
        let (types, mut all) = (self.types(), Vec::new());
        let allocated = self.heap.objects.iter().enumerate().skip(self.schema.symbols.len());
        for (object, &Object { ty, size, .. }) in allocated {
            if let Some(element) = types.element(ty) {
                let step = types[element].size as u32;
                let sizes = size.checked_sub(step).into_iter().chain([size + step]);
                all.extend(sizes.map(|new| Recast { object, ty, size: new, kept: new.min(size) }));
                continue;
            }
            let declared = self.declared_for(object, args);
            let narrowest = declared.iter().copied().find(|&one| types.boxes(one).is_none());
            for class in narrowest.map(|one| types.choices(one)).unwrap_or_default() {
                if class != ty && declared.iter().all(|&one| types.extends(class, one)) {
                    let (size, kept) = (types[class].size as u32, self.shared_bytes(ty, class));
                    all.push(Recast { object, ty: class, size, kept });
                }
            }
        }
        all
    }

    /// What each reference to an object declares it to be.
    fn declared_for(&self, object: usize, args: &[(TypeId, i128)]) -> Vec<TypeId> {
        let (types, heap) = (self.types(), self.heap);
        let fields = heap.objects.iter().flat_map(|holder| {
            let words = heap.words[holder.words()].iter().enumerate();
            words.filter_map(|(index, &word)| Some((slot(types, holder.ty, index)?, word.into())))
        });
        let all = args.iter().copied().chain(fields);
        all.filter(|&(_, word)| word == address::of(object).into()).map(|(ty, _)| ty).collect()
    }

    /// The size of the fields that two classes inherit from one.
    fn shared_bytes(&self, a: TypeId, b: TypeId) -> u32 {
        let types = self.types();
        let mut lineage = std::iter::successors(Some(a), |&ty| types.class(ty)?.superclass);
        let common = lineage.find(|&above| types.extends(b, above));
        common.map_or(0, |common| types.fields(common).len() as u32 * 8)
    }
}

/// The class that word `index` of an object must fit, if it is a reference. An array may be of a
/// narrower type than the walk takes it for, and a static field is its own holder.
pub fn slot(types: &Types, holder: TypeId, index: usize) -> Option<TypeId> {
    let field = || Some(types.fields(holder).get(index)?.ty);
    types.pointee(types.element(holder).or_else(field).unwrap_or(holder))
}
