//! A snapshot that is parsed but not yet read, for a reader that does not know what to expect.

use std::collections::BTreeSet;

use serde_json::{Map, Value};

use super::{VERSION, definitions, layout, reader};
use crate::objects::{Instance, Root, Schema, Symbol};
use crate::types::{TypeId, Types};

pub struct Document {
    pub(super) roots: Map<String, Value>,
    pub(super) objects: Vec<Value>,
    types: Option<Value>,
}

impl Document {
    pub fn parse(text: &[u8]) -> Result<Document, String> {
        let mut json: Value = serde_json::from_slice(text)
            .map_err(|error| format!("the snapshot is not JSON: {error}"))?;
        match json.get("version") {
            Some(version) if *version == VERSION => {}
            Some(other) => return Err(format!("the snapshot has version {other}, not {VERSION}")),
            None => return Err("this is not a snapshot: it has no `version`".into()),
        }
        let mut take = |key: &str| json.get_mut(key).map(Value::take);
        let Some(Value::Array(objects)) = take("objects") else {
            return Err("the snapshot has no `objects` array".into());
        };
        let Some(Value::Object(roots)) = take("roots") else {
            return Err("the snapshot has no `roots` object".into());
        };
        Ok(Document { roots, objects, types: take("types") })
    }

    /// The types that it defines itself, if it has the key `types`.
    pub fn types(&self) -> Result<Option<Types>, String> {
        self.types.as_ref().map(definitions::read).transpose()
    }

    /// The types of its objects, as it names them.
    pub fn type_names(&self) -> BTreeSet<&str> {
        let labels = self.objects.iter().filter_map(|object| object["type"].as_str());
        labels.map(|label| label.rsplit_once('~').map_or(label, |(name, _)| name)).collect()
    }

    /// Each global and function that it names, with its type, or `void` if it states none.
    pub fn symbols(&self, types: &Types) -> Vec<Symbol> {
        let (mut seen, mut symbols) = (BTreeSet::new(), Vec::new());
        let parts = ["fields", "views", "raw"];
        let sections = self.objects.iter().flat_map(|o| parts.map(|part| o[part].as_object()));
        let values = sections.flatten().chain([&self.roots]).flat_map(Map::values);
        for value in self.objects.iter().chain(values) {
            if let Some(name) = value["symbol"].as_str().filter(|&name| seen.insert(name)) {
                let ty = stated_type(types, value).unwrap_or(Types::VOID);
                symbols.push(Symbol { name: name.into(), ty, unit: 0 });
            }
        }
        symbols
    }

    /// Reads it with all its roots, which get the types of what they point to. The symbols that
    /// the schema lacks are added to it.
    pub fn read(&self, schema: &mut Schema) -> Result<(Vec<Root>, Instance), String> {
        let known: BTreeSet<String> = schema.symbols.iter().map(|s| s.name.clone()).collect();
        let added = self.symbols(&schema.types).into_iter().filter(|s| !known.contains(&s.name));
        schema.symbols.extend(added);
        let root = |(name, value): (&String, &Value)| {
            let ty = match value {
                Value::Bool(_) => Types::BOOL,
                Value::Null | Value::Object(_) => {
                    let target = self.target(&schema.types, value).unwrap_or(Types::VOID);
                    schema.types.pointer_to(target)
                }
                _ => Types::LONG_LONG,
            };
            Root { name: name.clone(), ty }
        };
        let roots: Vec<Root> = self.roots.iter().map(root).collect();
        let instance = reader::instance(schema, &roots, self)?;
        Ok((roots, instance))
    }

    /// The type of the object to whose start a value points.
    fn target(&self, types: &Types, pointer: &Value) -> Option<TypeId> {
        let is_target = |object: &&Value| {
            object["id"] == pointer["ref"] && object["symbol"] == pointer["symbol"]
        };
        let object = self.objects.iter().find(is_target)?;
        stated_type(types, object).filter(|_| pointer["offset"].as_i64().unwrap_or(0) == 0)
    }
}

fn stated_type(types: &Types, object: &Value) -> Option<TypeId> {
    layout::labelled(types, object["type"].as_str()?)
}
