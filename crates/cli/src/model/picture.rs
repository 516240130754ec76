//! An object diagram as boxes and links, with what violates a rule marked.

use heapwright_draw::MAX_OBJECTS;
use heapwright_draw::graph::{Cell, Graph, Link, Node, Value as Shown};
use heapwright_finder::Reads;
use heapwright_heap::Types;
use heapwright_ocl::{Demand, Diagram, Model, ObjectId, Value, Violation, World};

/// How many links of one role a box shows.
const MAX_ROWS: usize = 24;

/// A link is drawn from its first end, or from its own object.
pub fn graph(model: &Model, diagram: &Diagram, violations: &[Violation]) -> Graph {
    let mut places = vec![0; diagram.capacity()];
    diagram.objects().enumerate().for_each(|(place, (id, _))| places[id as usize] = place);
    let link = |to: ObjectId| {
        Shown::Link(Link { to: places[to as usize], part: None, note: String::new() })
    };
    let mut blamed = vec![Vec::new(); diagram.capacity()];
    let reads =
        Vec::from_iter(violations.iter().map(|violation| Reads::of_rule(model, violation.rule)));
    for (violation, reads) in violations.iter().zip(&reads) {
        violation.objects.iter().for_each(|&object| {
            blamed[object as usize].push((model.rules[violation.rule].demand, reads))
        });
    }
    let node = |(id, object): (ObjectId, &heapwright_ocl::Object)| {
        let (blame, class, mut cells) =
            (&blamed[id as usize], &model.classes[object.class], Vec::new());
        let mut add =
            |name: String, value, culprit| cells.push(Cell { culprit, ..Cell::row(name, value) });
        for (slot, attribute) in model.stored(object.class) {
            let shown = match diagram.value(id, slot) {
                Value::Object(target) => link(target),
                value => Shown::Text(model.spell(&value, diagram)),
            };
            add(
                model.attributes[attribute].name.to_string(),
                shown,
                blame.iter().any(|(_, reads)| reads.attributes.contains(&attribute)),
            );
        }
        for (at, end) in class
            .association
            .iter()
            .flat_map(|&own| model.associations[own].ends.iter().enumerate())
        {
            add(
                end.role.to_string(),
                if let Value::Object(target) = diagram.end_of(id, at) {
                    link(target)
                } else {
                    Shown::Null
                },
                false,
            );
        }
        for (role, step) in model.roles(object.class) {
            let (association, Some(to)) = (&model.associations[step.association], step.to) else {
                continue;
            };
            let is_counted = blame
                .iter()
                .any(|(demand, _)| *demand == Demand::Multiplicity(step.association, to));
            if !is_counted
                && (step.from > 0 || association.class.is_some() || !association.is_stored())
            {
                continue;
            }
            let (culprit, mut targets) = (
                blame.iter().any(|(_, reads)| reads.associations.contains(&step.association)),
                Vec::new(),
            );
            diagram
                .links(step.association, step.from, id, &mut |own, _| targets.push(own.ends[to]));
            match targets[..] {
                [] => add(role.to_string(), Shown::Null, culprit),
                [one] => add(role.to_string(), link(one), culprit),
                _ => targets
                    .iter()
                    .take(MAX_ROWS)
                    .zip(1..)
                    .for_each(|(&one, at)| add(format!("{role}[{at}]"), link(one), culprit)),
            }
            if targets.len() > MAX_ROWS {
                add(
                    role.to_string(),
                    Shown::Text(format!("{} more", targets.len() - MAX_ROWS)),
                    false,
                );
            }
        }
        Node {
            object: places[id as usize],
            ty: Types::VOID,
            title: format!("{} : {}", object.name, class.name),
            short: object.name.to_string(),
            cells,
            global: false,
            freed: false,
            leaked: false,
            new: false,
            culprit: !blame.is_empty(),
            folded: false,
        }
    };
    let names =
        Vec::from_iter(violations.iter().map(|violation| &*model.rules[violation.rule].name));
    Graph {
        nodes: diagram.objects().map(node).collect(),
        blame: names.join(", "),
        ..Graph::default()
    }
    .nearest(MAX_OBJECTS)
}
