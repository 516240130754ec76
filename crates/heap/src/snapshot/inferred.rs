//! Types for snapshots that come with no program and no definitions, from what their objects list.
//!
//! A struct gets its listed fields in order, with the narrowest integers that explain its size.
//! Unions and bit-fields defeat this.

use std::collections::{BTreeMap, HashMap};

use serde_json::Value;

use super::document::Document;
use super::nesting::nest;
use crate::types::{Field, Kind, Type, TypeId, Types};

/// The widths of so many integers are chosen one by one. Any further ones are as the last.
const FREE_WIDTHS: usize = 6;
const WIDTHS: [u64; 4] = [4, 8, 1, 2];
const MAX_STARS: usize = 8;

/// What the values of one field have in common. A later kind includes an earlier one.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Sort<'a> {
    Bool,
    /// The fewest bytes that hold them.
    Int(u64),
    Float,
    /// The type at whose start one of them points.
    Pointer(Option<&'a str>),
}

#[derive(Default)]
struct Sketch<'a> {
    size: u64,
    fields: Vec<(&'a str, Sort<'a>)>,
}

/// None if some type has no layout that explains its size.
pub fn inferred(documents: &[Document]) -> Option<Types> {
    let mut sketches: BTreeMap<&str, Sketch> = BTreeMap::new();
    for document in documents {
        let key =
            |json: &Value, id: &str| (json[id].as_u64(), json["symbol"].as_str().map(String::from));
        let labels: HashMap<_, _> =
            document.objects.iter().map(|o| (key(o, "id"), o["type"].as_str())).collect();
        let target = |value: &Value| {
            *labels.get(&key(value, "ref")).filter(|_| value["offset"].is_null())?
        };
        for object in &document.objects {
            sketches.entry(object["type"].as_str()?).or_default().add(object, &target)?;
        }
    }
    let (mut types, mut named) = (Types::default(), HashMap::from([("void", Types::VOID)]));
    sketches.retain(|label, _| !label.starts_with('*') && *label != "void");
    for (&label, sketch) in &sketches {
        let (name, spelling) = (label.to_string(), format!("struct {label}"));
        let record = Kind::Record { union: false, fields: Vec::new(), views: Vec::new() };
        let ty = match sketch.fields[..] {
            [("", Sort::Float)] => types.primitive(label, sketch.size, Kind::Float),
            [("", _)] => types.primitive(
                label,
                sketch.size,
                Kind::Int { signed: !label.contains("unsigned") },
            ),
            _ => types.add(Type { name, spelling, size: sketch.size, align: 1, kind: record }),
        };
        named.insert(label, ty);
    }
    for (label, sketch) in
        sketches.iter().filter(|(_, sketch)| !matches!(sketch.fields[..], [("", _)]))
    {
        let flat = sketch.lay_out(&mut types, &named)?;
        let fields = nest(&mut types, label, &flat);
        types.set_fields(named[label], fields).then_some(())?;
    }
    Some(types)
}

impl<'a> Sketch<'a> {
    fn add(&mut self, object: &'a Value, target: &dyn Fn(&Value) -> Option<&'a str>) -> Option<()> {
        let (mut count, mut next) = (1, 0);
        for (path, value) in object["fields"].as_object().into_iter().flatten() {
            let mut name =
                if path == "value" && object["fields"].as_object()?.len() == 1 { "" } else { path };
            if let Some((index, rest)) =
                path.strip_prefix('[').and_then(|rest| rest.split_once(']'))
            {
                (count, name) =
                    (index.parse::<u64>().ok()?.checked_add(1)?, rest.trim_start_matches('.'));
            }
            let sort = match value {
                Value::Bool(_) => Sort::Bool,
                Value::Null | Value::Object(_) => Sort::Pointer(target(value)),
                _ if value.is_f64() => Sort::Float,
                _ => Sort::Int(narrowest(value.as_i64())),
            };
            // Fields come in the same order each time, so the search starts where the last ended.
            let mut places = (next..self.fields.len()).chain(0..next);
            let place = places.find(|&at| self.fields[at].0 == name).unwrap_or(self.fields.len());
            match self.fields.get_mut(place) {
                Some((_, known)) => *known = sort.max(*known),
                None => self.fields.push((name, sort)),
            }
            next = place + 1;
        }
        self.size = self.size.max(object["size"].as_u64().unwrap_or(0) / count);
        if self.size == 0 || object["size"].is_null() {
            self.size = self.size.max(8 * self.fields.len() as u64);
        }
        Some(())
    }

    fn lay_out(&self, types: &mut Types, named: &HashMap<&str, TypeId>) -> Option<Vec<Field>> {
        let places =
            (0..WIDTHS.len().pow(FREE_WIDTHS as u32)).find_map(|choice| self.places(choice))?;
        let field = |(&(name, sort), (offset, size)): (&(&str, Sort), (u64, u64))| {
            let ty = match (sort, size) {
                (Sort::Bool, _) => Types::BOOL,
                (Sort::Float, 4) => types.primitive("float", 4, Kind::Float),
                (Sort::Float, _) => types.primitive("double", 8, Kind::Float),
                (Sort::Int(_), _) => {
                    let name = ["signed char", "short", "int", "long"][size.ilog2() as usize];
                    types.primitive(name, size, Kind::Int { signed: true })
                }
                (Sort::Pointer(label), _) => {
                    let label = label.unwrap_or("void");
                    let bare = label.trim_start_matches('*');
                    let stars = (label.len() - bare.len()).min(MAX_STARS);
                    let target = named.get(bare).copied().unwrap_or(Types::VOID);
                    (0..=stars).fold(target, |ty, _| types.pointer_to(ty))
                }
            };
            Field { name: name.into(), ty, bit: offset * 8, width: None }
        };
        Some(self.fields.iter().zip(places).map(field).collect())
    }

    /// The offset and size of each field under one choice of widths, if that explains the size.
    fn places(&self, choice: usize) -> Option<Vec<(u64, u64)>> {
        let (mut places, mut end, mut align, mut numbers) = (Vec::new(), 0u64, 1, 0);
        for (_, sort) in &self.fields {
            let width = WIDTHS
                [choice / WIDTHS.len().pow(numbers.min(FREE_WIDTHS as u32 - 1)) % WIDTHS.len()];
            let size = match *sort {
                Sort::Bool => 1,
                Sort::Pointer(_) => 8,
                Sort::Float => width.max(4),
                Sort::Int(least) => width.max(least),
            };
            numbers += u32::from(matches!(sort, Sort::Int(_) | Sort::Float));
            places.push((end.next_multiple_of(size), size));
            (end, align) = (end.next_multiple_of(size) + size, size.max(align));
        }
        (end.next_multiple_of(align) == self.size).then_some(places)
    }
}

fn narrowest(number: Option<i64>) -> u64 {
    let fits =
        |bytes: &u64| number.is_some_and(|number| matches!(number >> (8 * bytes - 1), 0 | -1));
    [1, 2, 4].into_iter().find(fits).unwrap_or(8)
}
