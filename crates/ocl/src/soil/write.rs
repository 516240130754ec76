//! Writes a diagram as a script.

use std::fmt::Write;

use crate::diagram::{Diagram, Link};
use crate::model::Model;

fn participants(model: &Model, diagram: &Diagram, link: &Link) -> String {
    let association = &model.associations[link.association];
    let end = |(at, &object): (usize, &u32)| {
        let qualifiers = link.qualifiers[association.qualifiers_of(at)].iter();
        let qualifiers = Vec::from_iter(qualifiers.map(|value| model.spell(value, diagram)));
        let name = &diagram.object(object).name;
        if qualifiers.is_empty() {
            name.to_string()
        } else {
            format!("{name}{{{}}}", qualifiers.join(", "))
        }
    };
    Vec::from_iter(link.ends.iter().enumerate().map(end)).join(", ")
}

pub fn write(model: &Model, diagram: &Diagram) -> String {
    let (mut out, mut exists) = (String::new(), vec![false; diagram.capacity()]);
    for (id, object) in
        diagram.objects().filter(|(_, object)| model.classes[object.class].association.is_none())
    {
        exists[id as usize] = true;
        let _ = writeln!(out, "!new {}('{}')", model.classes[object.class].name, object.name);
    }
    // A link keeps its place, unless it must wait for the object of a later one.
    let mut pending = Vec::from_iter(diagram.all_links().map(|(_, link)| link));
    let mut left = usize::MAX;
    while std::mem::replace(&mut left, pending.len()) > pending.len() {
        pending.retain(|link| {
            if !link.ends.iter().all(|&end| exists[end as usize]) {
                return true;
            }
            let (name, ends) =
                (&model.associations[link.association].name, participants(model, diagram, link));
            let _ = match link.object {
                Some(object) => {
                    exists[object as usize] = true;
                    writeln!(out, "!new {name}('{}') between ({ends})", diagram.object(object).name)
                }
                None => writeln!(out, "!insert ({ends}) into {name}"),
            };
            false
        });
    }
    for (id, object) in diagram.objects() {
        for (slot, attribute) in model.stored(object.class) {
            let (attribute, value) = (&model.attributes[attribute], diagram.value(id, slot));
            if !value.is_undefined() || attribute.body.is_some() {
                let _ = writeln!(
                    out,
                    "!{}.{} := {}",
                    object.name,
                    attribute.name,
                    model.spell(&value, diagram)
                );
            }
        }
    }
    out
}
