//! Says in words what is wrong with an object diagram.

use heapwright_finder::Reads;
use heapwright_heap::Halt;
use heapwright_ocl::{Demand, Diagram, Evaluator, Kind, Model, ObjectId, Value, Violation, World};
use heapwright_report::words::{counted, list, number};
use heapwright_report::{Finding, Place};

use super::Subject;

/// How many objects are named in a sentence, or values listed for a role.
const NAMED: usize = 5;

fn some(mut names: Vec<String>) -> Vec<String> {
    if names.len() > NAMED + 1 {
        let more = names.split_off(NAMED).len();
        names.push(format!("{} more", number(more)));
    }
    names
}

/// An object with its attributes and roles: those that are read, or all.
pub fn object_line(
    model: &Model,
    evaluator: &mut Evaluator,
    id: ObjectId,
    reads: Option<&Reads>,
) -> Result<String, Halt> {
    let (world, mut parts) = (evaluator.world(), Vec::new());
    let class = &model.classes[world.class_of(id)];
    for &attribute in class
        .attributes
        .iter()
        .filter(|own| reads.is_none_or(|reads| reads.attributes.contains(own)))
    {
        let value = evaluator.attribute(Value::Object(id), attribute)?;
        parts.push(format!("{}: {}", model.attributes[attribute].name, model.spell(&value, world)));
    }
    for (at, end) in
        class.association.iter().flat_map(|&own| model.associations[own].ends.iter().enumerate())
    {
        parts.push(format!("{}: {}", end.role, model.spell(&world.end_of(id, at), world)));
    }
    for (role, step) in model.roles(world.class_of(id)) {
        let all = reads
            .is_none_or(|reads| reads.associations.contains(&step.association))
            .then(|| evaluator.step(id, step, &[], Kind::OrderedSet));
        if let Some(Value::Collection(all)) =
            all.transpose()?.filter(|_| reads.is_some() || step.to > Some(step.from))
        {
            let names = some(all.items.iter().map(|item| model.spell(item, world)).collect());
            parts.push(if let [one] = &names[..] {
                format!("{role}: {one}")
            } else {
                format!("{role}: [{}]", names.join(", "))
            });
        }
    }
    let parts =
        if parts.is_empty() { String::new() } else { format!(" {{ {} }}", parts.join(", ")) };
    Ok(format!("{}: {}{parts}", world.name(id), class.name))
}

impl Subject {
    /// One sentence.
    pub(super) fn complaint(
        &self,
        evaluator: &mut Evaluator,
        Violation { rule, objects }: &Violation,
    ) -> Result<String, Halt> {
        let (model, rule, world) = (&self.model, &self.model.rules[*rule], evaluator.world());
        let who = list(&some(objects.iter().map(|&object| world.name(object).into()).collect()));
        let of = |id: usize| &model.associations[id].name;
        Ok(match rule.demand {
            Demand::Invariant(id) => {
                let invariant = &model.invariants[id];
                let (class, name) = (&model.classes[invariant.class].name, &invariant.name);
                match invariant.is_existential {
                    true => format!("no object meets `{class}::{name}`"),
                    false => format!("`{class}::{name}` does not hold for {who}"),
                }
            }
            Demand::Multiplicity(id, at) => {
                let (end, counts) =
                    (&model.associations[id].ends[at], evaluator.counts(id, at, objects[0])?);
                let wrong = counts
                    .into_iter()
                    .find(|&(least, most)| end.multiplicity.allows(least, most) == Some(false));
                let has = format!(
                    "{} has {}",
                    world.name(objects[0]),
                    counted(wrong.unwrap_or_default().0, "object")
                );
                let others =
                    if objects.len() > 1 { format!("; it fails for {who}") } else { String::new() };
                format!(
                    "{has} at `{}`, where the multiplicity is {}{others}",
                    rule.name, end.multiplicity
                )
            }
            Demand::Subset(id, above) => {
                format!("a link of `{}` is not one of `{}`, at {who}", of(id), of(above))
            }
            Demand::Redefined(id, below) => format!(
                "a link of `{}` must be one of `{}`, which redefines it, at {who}",
                of(id),
                of(below)
            ),
            Demand::Unshared(id) => format!("a part in `{}` has a second whole: {who}", of(id)),
            Demand::Acyclic(id) => format!("a whole in `{}` is among its own parts: {who}", of(id)),
        })
    }

    pub(super) fn finding(
        &self,
        diagram: &Diagram,
        evaluator: &mut Evaluator,
        violation: &Violation,
    ) -> Result<Finding, Halt> {
        let (model, rule) = (&self.model, &self.model.rules[violation.rule]);
        let reads = Reads::of_rule(model, violation.rule);
        let lines = violation
            .objects
            .iter()
            .take(NAMED)
            .map(|&id| object_line(model, evaluator, id, Some(&reads)));
        let input = lines.collect::<Result<_, _>>()?;
        let names = violation.objects.iter().map(|&object| diagram.name(object));
        Ok(Finding {
            subject: self.name.clone(),
            kind: rule.kind(),
            check: Some(rule.name.clone()),
            message: self.complaint(evaluator, violation)?,
            place: Some(Place::of(&model.sources, rule.span)),
            input,
            extra: [("objects".into(), names.collect())].into_iter().collect(),
            ..Finding::default()
        })
    }
}
