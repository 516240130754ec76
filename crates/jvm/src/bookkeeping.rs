//! Finds the fields that are no part of a structure: counters of changes, and caches that are filled
//! on demand. Zero is as good in them as any value, so nobody need be told that they stay zero.

use heapwright_heap::{TypeId, Types};
use heapwright_shape::Spec;
use heapwright_shape::ir::StmtKind;
use heapwright_shape::visit::walk_stmts;

use crate::catalogue::Catalogue;
use crate::class::Member;
use crate::sketch::{Sketch, Step, kin};

impl Catalogue {
    /// Marks those of the classes that predicates own.
    pub fn mark_bookkeeping(&self, spec: &mut Spec) {
        let mut owned = Vec::new();
        for pred in &spec.preds {
            walk_stmts(&pred.body.stmts, &mut |stmt| {
                if let StmtKind::Own(place) = &stmt.kind {
                    owned.extend(spec.schema.types.choices(place.ty));
                }
            });
        }
        self.mark_bookkeeping_of(&owned, &mut spec.schema.types);
    }

    /// `types` are this catalogue's, or a copy.
    pub fn mark_bookkeeping_of(&self, classes: &[TypeId], types: &mut Types) {
        let code = self.sketches(classes);
        for &ty in classes {
            let fields = self.fields_of(ty).into_iter().enumerate();
            let idle = fields.filter(|(_, field)| is_bookkeeping(field, &code));
            types.class_mut(ty).bookkeeping = idle.map(|(index, _)| index).collect();
        }
    }

    /// The code of these classes, of the named ones, and of their [`kin`].
    pub fn sketches(&self, classes: &[TypeId]) -> Vec<Sketch> {
        let classes = classes.iter().flat_map(|&ty| self.class_of(ty));
        let names = classes.chain(self.named().iter().cloned()).map(|class| class.name.clone());
        kin(&**self.classes(), names).iter().flat_map(|class| class.sketches()).collect()
    }

    /// The declarations of a type's fields, in their order.
    pub fn fields_of(&self, ty: TypeId) -> Vec<Member> {
        let lineage = self.class_of(ty).and_then(|class| self.classes().lineage(&class.name));
        let lineage = lineage.unwrap_or_default();
        lineage.iter().rev().flat_map(|class| class.instance_fields()).cloned().collect()
    }
}

pub fn is_bookkeeping(field: &Member, code: &[Sketch]) -> bool {
    counts_changes(field, code) || is_cache(field, code)
}

/// It goes up by one, and is otherwise only copied, or compared with a copy.
fn counts_changes(field: &Member, code: &[Sketch]) -> bool {
    use Step::*;
    let is_step = |rest: &[Step]| match rest {
        [Number(1), Add, Put(put), ..] | [Number(1), Add, Dup, Put(put), ..] => put.is(field),
        _ => false,
    };
    let is_copy_or_test = |rest: &[Step]| {
        matches!(
            rest,
            [Store(_) | Put(_) | Call(_) | TestEqual | Jump, ..]
                | [Dup, Put(_) | Store(_), ..]
                | [Load(_), TestEqual, ..]
                | [Load(_), Get(_), TestEqual, ..]
                | [Load(_), Get(_), Get(_), TestEqual, ..]
        )
    };
    let reads = || code.iter().flat_map(|sketch| sketch.reads(field));
    reads().any(is_step) && reads().all(|rest| is_step(rest) || is_copy_or_test(rest))
}

/// Only methods that give it, and that first see whether it is set, set it.
fn is_cache(field: &Member, code: &[Sketch]) -> bool {
    let is_zero = |before: &[Step]| matches!(before.last(), Some(Step::Null | Step::Number(0)));
    let mut setters = code.iter().filter(|sketch| !sketch.writes(field).all(is_zero)).peekable();
    let fills = |sketch: &Sketch| {
        let descriptor = &sketch.method.descriptor;
        descriptor.starts_with("()") && descriptor != "()V" && sketch.tests(field)
    };
    setters.peek().is_some() && setters.all(fills)
}
