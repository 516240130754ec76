//! Types for objects that came from `malloc`, worked out from the pointers that lead to them.

use std::collections::{BTreeSet, HashMap};

use heapwright_heap::{Heap, Object, Root, Schema, TypeId, Types, address};

use crate::graph::Leaves;

/// Gives each object of type `void` and nonzero size the type that pointers to it imply,
/// transitively. A pointer to an embedded link implies the type, among those already in the heap,
/// that has the object's size and holds the link at that offset, or else the only such record of
/// the program.
pub fn infer_types(schema: &Schema, heap: &mut Heap, roots: &[Root], args: &[i128]) {
    let types = &schema.types;
    let typed = (0..heap.objects.len()).filter(|&object| heap.objects[object].ty != Types::VOID);
    let mut inference = Inference {
        types,
        unread: typed.collect(),
        present: heap.objects.iter().map(|object| object.ty).collect(),
        heap,
        leaves: Leaves::default(),
        doubtful: Vec::new(),
        declared: HashMap::new(),
    };
    for (root, &arg) in roots.iter().zip(args) {
        inference.follow(root.ty, arg as u64);
    }
    inference.run();
}

/// A pointer says that `object` has a `pointee` at byte `offset`.
#[derive(Clone, Copy)]
struct Hint {
    object: usize,
    offset: u64,
    pointee: TypeId,
}

struct Inference<'a> {
    types: &'a Types,
    heap: &'a mut Heap,
    leaves: Leaves,
    /// Typed objects whose pointers are still to be followed.
    unread: Vec<usize>,
    present: BTreeSet<TypeId>,
    /// Hints that do not cover their whole object. They wait, since a better one may come.
    doubtful: Vec<Hint>,
    declared: HashMap<(TypeId, u64, u64), Option<TypeId>>,
}

impl Inference<'_> {
    fn run(&mut self) {
        self.read_all();
        // A container is stronger evidence than an array, so all of those are tried first.
        while self.settle(Self::container) || self.settle(Self::fallback) {}
    }

    /// Applies a rule to the doubtful hints, and to those that it uncovers. True if any was used.
    fn settle(&mut self, rule: fn(&mut Self, Hint) -> Option<TypeId>) -> bool {
        let (mut next, mut progress) = (0, false);
        while let Some(&hint) = self.doubtful.get(next) {
            next += 1;
            if self.heap.objects[hint.object].ty == Types::VOID
                && let Some(ty) = self.container(hint).or_else(|| rule(self, hint))
            {
                self.assign(hint.object, ty);
                self.read_all();
                progress = true;
            }
        }
        self.doubtful.retain(|hint| self.heap.objects[hint.object].ty == Types::VOID);
        progress
    }

    fn read_all(&mut self) {
        while let Some(object) = self.unread.pop() {
            for leaf in self.leaves.of(self.types, self.heap, object).iter() {
                if self.types.pointee(leaf.scalar.ty).is_some()
                    && let Some(word) = self.heap.get(object, &leaf.scalar)
                {
                    self.follow(leaf.scalar.ty, word as u64);
                }
            }
        }
    }

    fn follow(&mut self, pointer: TypeId, word: u64) {
        let Some(pointee) = self.types.pointee(pointer) else { return };
        let Some((object, offset)) = self.heap.locate(word & address::MASK) else { return };
        let Object { ty, size, .. } = self.heap.objects[object];
        let wanted = &self.types[pointee];
        if ty != Types::VOID || wanted.size == 0 || !(0..i64::from(size)).contains(&offset) {
            return;
        }
        // Bits below the alignment are a tag.
        let offset = offset as u64 - offset as u64 % wanted.align.clamp(1, 8);
        let grown = self.types.is_flexible(pointee) && u64::from(size) > wanted.size;
        if offset == 0 && (u64::from(size) == wanted.size || grown) {
            self.assign(object, pointee);
        } else {
            self.doubtful.push(Hint { object, offset, pointee });
        }
    }

    fn assign(&mut self, object: usize, ty: TypeId) {
        self.heap.objects[object].ty = ty;
        self.present.insert(ty);
        self.unread.push(object);
    }

    fn fits(&self, ty: TypeId, hint: Hint) -> bool {
        let (size, own) = (self.size(hint), self.types[ty].size);
        let sized = own == size || (own < size && self.types.is_flexible(ty));
        sized
            && !self.types.fields(ty).is_empty()
            && self.types.holds(ty, hint.offset, hint.pointee)
    }

    fn size(&self, hint: Hint) -> u64 {
        self.heap.objects[hint.object].size.into()
    }

    fn container(&mut self, hint: Hint) -> Option<TypeId> {
        // A buffer of scalars is not a record that happens to start with one.
        if hint.offset == 0 && self.types.fields(hint.pointee).is_empty() {
            return None;
        }
        self.present.iter().copied().find(|&ty| self.fits(ty, hint))
    }

    fn fallback(&mut self, hint: Hint) -> Option<TypeId> {
        let size = self.size(hint);
        let array = hint.offset == 0 && size.is_multiple_of(self.types[hint.pointee].size);
        if array && self.types.fields(hint.pointee).is_empty() {
            return Some(hint.pointee);
        }
        let key = (hint.pointee, hint.offset, size);
        if !self.declared.contains_key(&key) {
            let fitting: Vec<_> = self.types.ids().filter(|&ty| self.fits(ty, hint)).collect();
            self.declared.insert(key, fitting.first().copied().filter(|_| fitting.len() == 1));
        }
        self.declared[&key].or(array.then_some(hint.pointee))
    }
}
