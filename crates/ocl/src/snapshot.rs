//! Diagrams as JSON. `docs/models.md` has the format, which later releases must keep reading.

use std::path::Path;

use heapwright_heap::Budget;
use heapwright_shape::{Diagnostic, Span};
use serde_json::{Map, Value as Json, json};

use crate::diagram::Diagram;
use crate::model::Model;
use crate::soil::{Error, Shell};
use crate::value::Value;

const VERSION: u64 = 1;

/// What JSON has no form for is `{"ocl": EXPRESSION}`.
fn plain(model: &Model, diagram: &Diagram, value: &Value) -> Json {
    match value {
        Value::Undefined => Json::Null,
        Value::Bool(truth) => json!(truth),
        Value::Int(int) => json!(int),
        Value::Real(real) => json!(real),
        Value::Text(text) => json!(**text),
        _ => json!({"ocl": model.spell(value, diagram)}),
    }
}

pub fn write(model: &Model, diagram: &Diagram) -> Json {
    let name = |&object: &u32| &*diagram.object(object).name;
    let objects = diagram.objects().map(|(id, object)| {
        let attributes = model.stored(object.class).map(|(slot, attribute)| {
            (model.attributes[attribute].name.to_string(), plain(model, diagram, &diagram.value(id, slot)))
        });
        json!({"name": *object.name, "class": *model.classes[object.class].name, "attributes": Map::from_iter(attributes)})
    });
    let links = diagram.all_links().map(|(_, link)| {
        let association = &*model.associations[link.association].name;
        let mut out = json!({"association": association, "ends": Json::from_iter(link.ends.iter().map(name))});
        if !link.qualifiers.is_empty() {
            out["qualifiers"] = link.qualifiers.iter().map(|value| plain(model, diagram, value)).collect();
        }
        link.object.iter().for_each(|object| out["object"] = name(object).into());
        out
    });
    json!({"version": VERSION, "model": model.name, "objects": Json::from_iter(objects), "links": Json::from_iter(links)})
}

/// One or more. Each is turned into statements, so that it is checked as a script is.
pub(crate) fn read(
    model: &Model,
    path: &Path,
    text: &str,
    budget: &Budget,
) -> Result<Vec<Diagram>, Error> {
    let mut all = Vec::new();
    let mut stream = serde_json::Deserializer::from_str(text).into_iter::<Json>();
    while let Some(snapshot) = stream.next() {
        let refuse = |why: String| {
            let line = text[..stream.byte_offset()].lines().count().max(1);
            Error::Input(Diagnostic::unplaced(format!("{}:{line}: {why}", path.display())).into())
        };
        let snapshot = snapshot.map_err(|cause| refuse(format!("this is not JSON: {cause}")))?;
        let mut shell = Shell::new(model, budget);
        for statement in statements(model, &snapshot).map_err(refuse)? {
            shell
                .execute(&statement, Span { file: 0, start: 0, end: statement.len() as u32 })
                .map_err(|error| match error {
                    Error::Input(why) => refuse(format!("in `{statement}`: {}", why.message)),
                    halted => halted,
                })?;
        }
        all.push(shell.diagram);
    }
    Ok(all)
}

fn statements(model: &Model, snapshot: &Json) -> Result<Vec<String>, String> {
    if snapshot["version"] != VERSION || !snapshot["model"].is_string() {
        return Err(format!("this is not an object diagram of version {VERSION}"));
    }
    let items = |json: &'_ Json, key: &str| {
        json[key].as_array().cloned().ok_or(format!("`{key}` is not a list"))
    };
    let word = |json: &Json| {
        let is_word = |text: &&str| {
            !text.is_empty() && text.chars().all(|c| c.is_alphanumeric() || "_$".contains(c))
        };
        json.as_str().filter(is_word).map(String::from).ok_or(format!("{json} is not a name"))
    };
    let value = |json: &Json| match json {
        Json::String(text) => Ok(model.spell(&Value::text(text), &Diagram::default())),
        Json::Array(_) | Json::Object(_) => json["ocl"]
            .as_str()
            .map(|text| format!("({text})"))
            .ok_or(format!("{json} is not a value")),
        _ => Ok(json.to_string()),
    };
    let (mut all, mut settings) = (Vec::new(), Vec::new());
    for object in items(snapshot, "objects")? {
        let (name, class) = (word(&object["name"])?, word(&object["class"])?);
        if model.class_named(&class).is_none_or(|class| model.classes[class].association.is_none())
        {
            all.push(format!("new {class}('{name}')"));
        }
        for (attribute, json) in object["attributes"].as_object().into_iter().flatten() {
            settings.push(format!("@{name}.{} := {}", word(&json!(attribute))?, value(json)?));
        }
    }
    for link in items(snapshot, "links")? {
        let (name, qualifiers) =
            (word(&link["association"])?, items(&link, "qualifiers").unwrap_or_default());
        let declared =
            model.association_named(&name).map_or(&[][..], |id| &model.associations[id].ends);
        let (mut qualifiers, mut ends) = (qualifiers.iter(), Vec::new());
        for (at, end) in items(&link, "ends")?.iter().enumerate() {
            let own =
                qualifiers.by_ref().take(declared.get(at).map_or(0, |end| end.qualifiers.len()));
            ends.push(format!(
                "@{}{{{}}}",
                word(end)?,
                own.map(value).collect::<Result<Vec<_>, _>>()?.join(", ")
            ));
        }
        all.push(match &link["object"] {
            Json::Null => format!("insert ({}) into {name}", ends.join(", ")),
            object => format!("new {name}('{}') between ({})", word(object)?, ends.join(", ")),
        });
    }
    Ok([all, settings].concat())
}
