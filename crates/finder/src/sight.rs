//! What a validator can be given, and what it can see of that.
//!
//! A field that holds one object cannot hold two, and a validator cannot reject a fault in an object
//! to which its arguments do not lead. Such inputs would only make false findings.

use heapwright_heap::Budget;
use heapwright_ocl::expr::Step;
use heapwright_ocl::{
    AttributeId, ClassId, Diagram, Evaluator, Kind, Model, ObjectId, Stop, Value, objects,
};
use rustc_hash::FxHashSet;

/// A field that holds what a step leads to.
#[derive(Clone, Copy, Debug)]
pub struct Holder {
    pub class: ClassId,
    pub step: Step,
    pub is_single: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Sight {
    /// The validator is given the objects of these classes.
    pub roots: Vec<ClassId>,
    /// It gets them all in one call, and not each in its own.
    pub together: bool,
    /// The classes that it can be given objects of.
    pub classes: Vec<ClassId>,
    /// The attributes whose fields cannot be null.
    pub defined: Vec<AttributeId>,
    pub holders: Vec<Holder>,
    /// The attributes that have a field, and may hold objects.
    pub attributes: Vec<AttributeId>,
    /// An association class, and an end for which it has a field.
    pub link_ends: Vec<(ClassId, usize)>,
}

impl Sight {
    /// Whether one call leads to every object, if that is known.
    pub(crate) fn sees_all(
        &self,
        model: &Model,
        evaluator: &mut Evaluator,
    ) -> Result<Option<bool>, Stop> {
        let world = evaluator.world();
        let of = |class| {
            Vec::from_iter(objects(
                world.instances(model, class).members().map_or(&[], |(_, sure, _)| sure),
            ))
        };
        let count = FxHashSet::from_iter((0..model.classes.len()).flat_map(of)).len();
        let roots = Vec::from_iter(self.roots.iter().copied().flat_map(of));
        let mut is_known = true;
        for start in roots.chunks(if self.together { roots.len().max(1) } else { 1 }) {
            if self.reach(model, evaluator, start, false)?.is_some_and(|seen| seen.len() >= count) {
                return Ok(Some(true));
            }
            is_known &=
                self.reach(model, evaluator, start, true)?.is_some_and(|seen| seen.len() < count);
        }
        Ok(is_known.then_some(false))
    }

    /// The objects that the start surely leads to, or else those that it may, unless that is any.
    fn reach(
        &self,
        model: &Model,
        evaluator: &mut Evaluator,
        start: &[ObjectId],
        hopeful: bool,
    ) -> Result<Option<FxHashSet<ObjectId>>, Stop> {
        let world = evaluator.world();
        let (mut seen, mut pending) = (FxHashSet::from_iter(start.iter().copied()), start.to_vec());
        while let Some(object) = pending.pop() {
            let is = |class| model.is_a(world.class_of(object), class);
            let mut found = Vec::new();
            for holder in self.holders.iter().filter(|holder| is(holder.class)) {
                found.push(evaluator.step(object, holder.step, &[], Kind::Set)?);
            }
            let attributes = self.attributes.iter().filter(|&&id| is(model.attributes[id].class));
            found.extend(attributes.map(|&id| world.attribute(model, object, id)));
            found.extend(
                self.link_ends
                    .iter()
                    .filter(|(class, _)| is(*class))
                    .map(|&(_, end)| world.end_of(object, end)),
            );
            for value in &found {
                let one =
                    (Kind::Set, std::slice::from_ref(value), value.is_known().then_some(&[][..]));
                let (_, sure, maybe) = value.members().unwrap_or(one);
                let Some(maybe) = maybe.filter(|_| hopeful).or((!hopeful).then_some(&[])) else {
                    return Ok(None);
                };
                pending
                    .extend(objects(sure).chain(objects(maybe)).filter(|&next| seen.insert(next)));
            }
        }
        Ok(Some(seen))
    }

    /// Removes what the call that sees the most does not see, as a collector would.
    pub(crate) fn trim(
        &self,
        model: &Model,
        diagram: &mut Diagram,
        budget: &Budget,
    ) -> Result<(), Stop> {
        let roots = diagram.objects().filter(|(_, object)| self.roots.contains(&object.class));
        let (roots, mut most) = (Vec::from_iter(roots.map(|(id, _)| id)), FxHashSet::default());
        for start in roots.chunks(if self.together { roots.len().max(1) } else { 1 }) {
            let seen = self
                .reach(model, &mut Evaluator::new(model, diagram, budget), start, false)?
                .unwrap_or_default();
            most = if seen.len() > most.len() { seen } else { most };
        }
        let unseen =
            Vec::from_iter(diagram.objects().map(|(id, _)| id).filter(|id| !most.contains(id)));
        unseen.into_iter().for_each(|object| diagram.destroy(object));
        Ok(())
    }

    /// The fields that may lead to an object of the class: each with its owner, and whether it holds only one.
    pub(crate) fn ways_to(&self, model: &Model, class: ClassId) -> Vec<(ClassId, bool)> {
        let end = |association: Option<usize>, end: usize| {
            association.map(|id| model.associations[id].ends[end].class)
        };
        let holders = self.holders.iter().map(|Holder { class, step, is_single }| {
            (
                step.to.map_or(model.associations[step.association].class, |to| {
                    end(Some(step.association), to)
                }),
                *class,
                *is_single,
            )
        });
        let ends = self
            .link_ends
            .iter()
            .map(|&(owner, at)| (end(model.classes[owner].association, at), owner, true));
        let attributes =
            self.attributes.iter().map(|&id| (Some(class), model.attributes[id].class, false));
        let leading = holders
            .chain(ends)
            .chain(attributes)
            .filter(|(target, ..)| target.is_some_and(|target| model.is_a(class, target)));
        leading.map(|(_, owner, is_single)| (owner, is_single)).collect()
    }

    /// Whether the fields can hold the diagram, and one call sees all of it.
    pub(crate) fn admits(
        &self,
        model: &Model,
        diagram: &Diagram,
        evaluator: &mut Evaluator,
    ) -> Result<bool, Stop> {
        for holder in self.holders.iter().filter(|holder| holder.is_single) {
            for (object, _) in
                diagram.objects().filter(|(_, object)| model.is_a(object.class, holder.class))
            {
                if matches!(evaluator.step(object, holder.step, &[], Kind::Set)?, Value::Collection(all) if all.items.len() > 1)
                {
                    return Ok(false);
                }
            }
        }
        Ok(self.sees_all(model, evaluator)? == Some(true))
    }
}
