//! The single changes of a diagram: one value, or one link added, removed or redirected.

use heapwright_ocl::{
    AssociationId, ClassId, Diagram, Link, Model, ObjectId, Objects, Type, Value,
};

use crate::domains::{Domains, holds_object};

pub enum Change {
    Set(ObjectId, usize, Value),
    Add(Link),
    Remove(usize, Link),
    /// A link's number, the link, and what it becomes.
    Redirect(usize, Link, Link),
}

pub fn all(model: &Model, domains: &Domains, diagram: &Diagram) -> Vec<Change> {
    let of = |class: ClassId| {
        diagram.objects().filter(move |(_, own)| model.is_a(own.class, class)).map(|(id, _)| id)
    };
    let mut all = Vec::new();
    for (id, object) in diagram.objects() {
        for (slot, attribute) in
            model.stored(object.class).filter(|&(_, attribute)| domains.varied[attribute])
        {
            let mut values = domains.attributes[attribute].clone();
            if let ty @ Type::Class(class) = &model.attributes[attribute].ty
                && holds_object(model, ty)
            {
                values.extend(of(*class).map(Value::Object));
            }
            all.extend(
                values
                    .into_iter()
                    .filter(|value| *value != object.values[slot])
                    .map(|value| Change::Set(id, slot, value)),
            );
        }
    }
    let is_new = |link: &Link| {
        diagram.find(link).is_none() && link.object.is_none_or(|own| !link.ends.contains(&own))
    };
    for (number, link) in diagram.all_links() {
        all.push(Change::Remove(number, link.clone()));
        for (at, end) in model.associations[link.association].ends.iter().enumerate() {
            for target in of(end.class) {
                let mut moved = link.clone();
                moved.ends[at] = target;
                all.extend(is_new(&moved).then(|| Change::Redirect(number, link.clone(), moved)));
            }
        }
    }
    let can_grow = |id: &AssociationId| {
        model.associations[*id].is_stored()
            && model.associations[*id].class.is_none_or(|class| model.classes[class].has_objects())
    };
    for association in (0..model.associations.len()).filter(can_grow) {
        let tuples = model.associations[association].ends.iter().fold(
            vec![Objects::new()],
            |tuples, end| {
                tuples
                    .iter()
                    .flat_map(|start| {
                        of(end.class).map(|last| start.iter().copied().chain([last]).collect())
                    })
                    .collect()
            },
        );
        for (ends, qualifiers) in tuples
            .iter()
            .flat_map(|ends| domains.qualifiers[association].iter().map(move |own| (ends, own)))
        {
            let link = Link {
                association,
                ends: ends.clone(),
                qualifiers: qualifiers.clone(),
                object: None,
            };
            all.extend(is_new(&link).then_some(Change::Add(link)));
        }
    }
    all
}

impl Change {
    pub fn apply(&self, model: &Model, domains: &Domains, diagram: &Diagram) -> Diagram {
        let mut diagram = diagram.clone();
        match self {
            Change::Set(object, slot, value) => diagram.set(*object, *slot, value.clone()),
            Change::Remove(number, _) => diagram.delete(*number),
            Change::Redirect(number, _, link) => diagram.put(*number, Some(link.clone())),
            Change::Add(link) => {
                let object = model.associations[link.association].class.map(|class| {
                    let number =
                        diagram.objects().filter(|(_, own)| own.class == class).count() + 1;
                    let object =
                        diagram.create(model, crate::roster::name(model, class, number), class);
                    for (slot, attribute) in model.stored(class) {
                        diagram.set(
                            object,
                            slot,
                            domains.attributes[attribute].first().cloned().unwrap_or_default(),
                        );
                    }
                    object
                });
                diagram.insert(Link { object, ..link.clone() });
            }
        }
        diagram
    }

    /// In words, for the diagram before it.
    pub fn describe(&self, model: &Model, diagram: &Diagram) -> String {
        let ends = |link: &Link| {
            Vec::from_iter(link.ends.iter().map(|&end| &*diagram.object(end).name)).join(", ")
        };
        let whole =
            |link: &Link| format!("{}({})", model.associations[link.association].name, ends(link));
        match self {
            Change::Set(id, slot, value) => {
                let object = diagram.object(*id);
                let attribute =
                    &model.attributes[model.classes[object.class].attributes[*slot]].name;
                let [old, new] =
                    [&object.values[*slot], value].map(|value| model.spell(value, diagram));
                format!("{}.{attribute}: {old} becomes {new}", object.name)
            }
            Change::Add(link) => format!("{} is added", whole(link)),
            Change::Remove(_, link) => format!("{} is removed", whole(link)),
            Change::Redirect(_, old, new) => format!("{} becomes ({})", whole(old), ends(new)),
        }
    }
}
