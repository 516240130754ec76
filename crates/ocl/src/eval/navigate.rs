//! Follows links, with those that are derived or that count for a more general association.

use std::rc::Rc;

use super::{Evaluator, Obstacle, Outcome, Stop};
use crate::diagram::{Link, Objects};
use crate::expr::{Expr, Step};
use crate::model::AssociationId;
use crate::types::Kind;
use crate::value::{ObjectId, Value};

impl Evaluator<'_> {
    /// As [`World::links`](crate::World::links), for any association.
    pub(crate) fn links(
        &mut self,
        id: AssociationId,
        end: usize,
        object: ObjectId,
        visit: &mut dyn FnMut(&Link, bool),
    ) -> Result<Option<bool>, Stop> {
        let (model, class) = (self.model, self.world.class_of(object));
        let association = &model.associations[id];
        let mut all = Some(true);
        for own in [id].iter().filter(|_| !association.is_union).chain(&association.includes) {
            let found = match &model.associations[*own] {
                own if !model.is_a(class, own.ends[end].class) => continue,
                association if association.is_derived() => {
                    self.derived_links(*own, end, object, visit)?
                }
                _ => self.world.links(*own, end, object, visit),
            };
            all = all.zip(found).map(|(a, b)| a && b);
        }
        Ok(all)
    }

    /// Each way to have `object` at `end` and any object at the ends but `skipped`.
    pub(crate) fn combinations(
        &mut self,
        id: AssociationId,
        (end, object): (usize, ObjectId),
        skipped: usize,
        visit: &mut dyn FnMut(&mut Self, &mut Objects) -> Result<bool, Stop>,
    ) -> Result<Option<()>, Stop> {
        let mut choices = Vec::new();
        for (at, own) in self.model.associations[id].ends.iter().enumerate() {
            choices.push(match at == end || at == skipped {
                true => Value::many(Kind::Set, vec![Value::Object(object)]),
                false => self.world.instances(self.model, own.class),
            });
        }
        let known = |all: &'_ Value| {
            if let Value::Collection(all) = all { Some(all.clone()) } else { None }
        };
        let Some(choices) = choices.iter().map(known).collect::<Option<Vec<_>>>() else {
            return Ok(None);
        };
        for mut number in
            0..choices.iter().fold(1usize, |count, all| count.saturating_mul(all.items.len()))
        {
            self.tick()?;
            let mut ends = Objects::new();
            for all in &choices {
                ends.extend(objects(&all.items[number % all.items.len()..][..1]));
                number /= all.items.len();
            }
            if !visit(self, &mut ends)? {
                break;
            }
        }
        Ok(Some(()))
    }

    fn derived_links(
        &mut self,
        id: AssociationId,
        end: usize,
        object: ObjectId,
        visit: &mut dyn FnMut(&Link, bool),
    ) -> Result<Option<bool>, Stop> {
        let mut ends = self.model.associations[id].ends.iter().enumerate();
        let Some((derived, body)) = ends.find_map(|(at, end)| Some((at, end.derived.as_ref()?)))
        else {
            return Ok(None);
        };
        let mut in_order = Some(true);
        let listed = self.combinations(id, (end, object), derived, &mut |evaluator, ends| {
            let others = ends.iter().enumerate().filter(|(at, _)| *at != derived);
            let value = evaluator
                .run(body, &Vec::from_iter(others.map(|(_, &other)| Value::Object(other))))?;
            let one =
                (Kind::Set, std::slice::from_ref(&value), value.is_known().then_some(&[][..]));
            let (_, sure, maybe) = value.members().unwrap_or(one);
            in_order = in_order.zip(maybe).map(|(so_far, _)| so_far && value.is_known());
            for (items, is_sure) in [(sure, true), (maybe.unwrap_or_default(), false)] {
                for target in objects(items).filter(|&target| derived != end || target == object) {
                    ends[derived] = target;
                    visit(
                        &Link {
                            association: id,
                            ends: ends.clone(),
                            qualifiers: Vec::new(),
                            object: None,
                        },
                        is_sure,
                    );
                }
            }
            Ok(true)
        })?;
        Ok(listed.and(in_order))
    }

    /// The objects that a step leads to. No qualifiers match any.
    pub fn step(
        &mut self,
        object: ObjectId,
        step: Step,
        qualifiers: &[Value],
        kind: Kind,
    ) -> Outcome {
        let (mut sure, mut maybe) = (Vec::new(), Vec::new());
        let own = self.model.associations[step.association].qualifiers_of(step.from);
        let listed = self.links(step.association, step.from, object, &mut |link, is_sure| {
            if qualifiers.is_empty() || link.qualifiers.get(own.clone()) == Some(qualifiers) {
                let target = step.to.map_or(link.object, |to| Some(link.ends[to]));
                if is_sure { &mut sure } else { &mut maybe }.extend(target.map(Value::Object));
            }
        })?;
        Ok(match listed {
            Some(true) if maybe.is_empty() => Value::many(kind, sure),
            _ => Value::open(kind, sure, listed.map(|_| maybe)),
        })
    }

    pub(super) fn navigate(
        &mut self,
        of: &Expr,
        step: Step,
        qualifiers: &[Rc<Expr>],
        expr: &Expr,
    ) -> Outcome {
        let (source, qualifiers) = (self.eval(of)?, self.eval_all(qualifiers)?);
        let Value::Object(object) = source else { return Ok(source) };
        if !qualifiers.iter().all(Value::is_known) {
            return Ok(Value::Unknown);
        } else if let Some((kind, _)) = expr.ty.collection() {
            return self.step(object, step, &qualifiers, kind);
        }
        Ok(match self.step(object, step, &qualifiers, Kind::Set)? {
            Value::Collection(all) if all.items.len() < 2 => {
                all.items.first().cloned().unwrap_or_default()
            }
            Value::Collection(_) => {
                self.obstacle.get_or_insert(Obstacle::Overfull(expr.span));
                Value::Unknown
            }
            _ => Value::Unknown,
        })
    }
}

/// Those of the values that are objects.
pub fn objects(items: &[Value]) -> impl Iterator<Item = ObjectId> {
    items
        .iter()
        .filter_map(|item| if let Value::Object(object) = item { Some(*object) } else { None })
}
