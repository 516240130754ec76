//! The key `types`, with which a snapshot can be read without its program.

use std::collections::{BTreeSet, HashMap};

use serde_json::{Value, json};

use crate::boxes::BoxKind;
use crate::classes::Class;
use crate::objects::{Heap, Root};
use crate::types::{Field, Kind, Signature, Type, TypeId, Types};

/// Bounds how deeply types can nest, too.
const MAX_TYPES: usize = 1 << 16;
const MAX_TYPE_BYTES: u64 = 1 << 40;

/// The JSON for every type that the objects of a heap and its roots reach.
pub fn definitions(types: &Types, heap: &Heap, roots: &[Root]) -> String {
    let used: BTreeSet<TypeId> = heap
        .objects
        .iter()
        .map(|object| object.ty)
        .chain(roots.iter().map(|root| root.ty))
        .collect();
    // Namesakes are told apart by their order, so they come along.
    let names: BTreeSet<&str> = used.iter().map(|&ty| &*types[ty].name).collect();
    let mut pending: Vec<_> = types.ids().filter(|&ty| names.contains(&*types[ty].name)).collect();
    // A box names its class, and is no object.
    pending.extend(types.ids().filter(|&ty| types.is_value(ty)));
    let mut reached = BTreeSet::new();
    while let Some(ty) = pending.pop() {
        if reached.insert(ty) {
            pending.extend(types.fields(ty).iter().map(|field| field.ty));
            pending.extend(types.class(ty).into_iter().flat_map(|class| &class.supertypes));
            if let Kind::Pointer(part) | Kind::Array { element: part, .. } = types[ty].kind {
                pending.push(part);
            }
        }
    }
    let index: HashMap<TypeId, usize> = reached.iter().copied().zip(0..).collect();
    let define = |&ty: &TypeId| {
        let mut json = write(&types[ty], &index);
        if let Some(class) = types.class(ty) {
            (json["name"], json["class"]) = (json!(types[ty].name), write_class(class, &index));
        }
        json
    };
    reached.iter().map(define).collect::<Value>().to_string()
}

fn write_class(class: &Class, index: &HashMap<TypeId, usize>) -> Value {
    json!({
        "name": class.binary_name,
        "superclass": class.superclass.map(|ty| index[&ty]),
        "supertypes": class.supertypes.iter().map(|ty| index[ty]).collect::<Value>(),
        "abstract": class.is_abstract,
        "interface": class.is_interface,
        "boxes": class.boxes.map(BoxKind::name),
        "value": class.is_value,
        "constants": class.constants,
    })
}

/// A superclass comes before its subclasses, so that no class can be its own.
fn read_class(ids: &[TypeId], index: usize, json: &Value) -> Option<Class> {
    let list = |key: &str| json[key].as_array().map_or(&[][..], Vec::as_slice).iter();
    let kind = |name| BoxKind::PLAIN.into_iter().find(|kind| kind.name() == name);
    Some(Class {
        bookkeeping: Vec::new(),
        binary_name: json["name"].as_str()?.into(),
        superclass: part(&ids[..index], &json["superclass"]),
        supertypes: list("supertypes").map(|json| part(ids, json)).collect::<Option<_>>()?,
        is_abstract: json["abstract"] == true,
        is_interface: json["interface"] == true,
        is_named: false,
        boxes: json["boxes"].as_str().map(|name| kind(name).unwrap_or(BoxKind::Enum(ids[index]))),
        is_value: json["value"] == true,
        constants: list("constants")
            .map(|name| name.as_str().map(String::from))
            .collect::<Option<_>>()?,
    })
}

fn write(ty: &Type, index: &HashMap<TypeId, usize>) -> Value {
    let field = |Field { name, ty, bit, width }: &Field| match width {
        Some(width) => json!({"name": name, "type": index[ty], "bit": bit, "width": width}),
        None => json!({"name": name, "type": index[ty], "bit": bit}),
    };
    let mut json = match &ty.kind {
        Kind::Pointer(to) => return json!({"kind": "pointer", "of": index[to]}),
        Kind::Array { element, length } => {
            return json!({"kind": "array", "of": index[element], "length": length});
        }
        Kind::Void => return json!({"kind": "void"}),
        Kind::Bool => return json!({"kind": "bool"}),
        Kind::Int { signed } => json!({"kind": "int", "signed": signed}),
        Kind::Float => json!({"kind": "float"}),
        Kind::Enum { signed, variants } => {
            let pair = |(name, value): &(String, i128)| json!([name, value.to_string()]);
            json!({"kind": "enum", "signed": signed, "values": variants.iter().map(pair).collect::<Value>()})
        }
        Kind::Record { union, fields, .. } => {
            let kind = if *union { "union" } else { "struct" };
            json!({"kind": kind, "align": ty.align, "fields": fields.iter().map(field).collect::<Value>()})
        }
        Kind::Function(_) => json!({"kind": "function"}),
        Kind::Opaque => json!({"kind": "opaque"}),
    };
    (json["name"], json["size"]) = (json!(ty.name), json!(ty.size));
    json
}

pub(super) fn read(json: &Value) -> Result<Types, String> {
    let listed = json.as_array().filter(|listed| listed.len() <= MAX_TYPES);
    let listed = listed.ok_or_else(|| format!("`types` must list at most {MAX_TYPES} types"))?;
    let (mut types, mut ids) = (Types::default(), Vec::new());
    for (index, json) in listed.iter().enumerate() {
        let ty = outline(&mut types, &ids, json).filter(|&ty| types[ty].size <= MAX_TYPE_BYTES);
        ids.push(ty.ok_or_else(|| format!("types[{index}] is not a well-formed type"))?);
    }
    for (index, json) in listed.iter().enumerate() {
        if json["class"].is_object() {
            let (class, name) = (read_class(&ids, index, &json["class"]), json["name"].as_str());
            let ill_formed = || format!("types[{index}] is not a well-formed class");
            let (class, name) = class.zip(name).ok_or_else(ill_formed)?;
            let ty = types.get_mut(ids[index]);
            (ty.name, ty.spelling) = (name.into(), class.binary_name.replace('$', "."));
            *types.class_mut(ids[index]) = class;
        }
        let Some(fields) = json["fields"].as_array() else { continue };
        let fields: Option<Vec<Field>> = fields.iter().map(|json| field(&ids, json)).collect();
        if !fields.is_some_and(|fields| types.set_fields(ids[index], fields)) {
            return Err(format!("types[{index}] has a field that is ill-formed or does not fit"));
        }
    }
    Ok(types)
}

fn part(ids: &[TypeId], json: &Value) -> Option<TypeId> {
    ids.get(usize::try_from(json.as_u64()?).ok()?).copied()
}

fn field(ids: &[TypeId], json: &Value) -> Option<Field> {
    let width = json["width"].as_u64().map(|width| width.min(64) as u32);
    let (name, ty) = (json["name"].as_str()?.into(), part(ids, &json["type"])?);
    Some(Field { name, ty, bit: json["bit"].as_u64()?, width })
}

/// A type without its fields. A pointer or an array comes after what it is of.
fn outline(types: &mut Types, ids: &[TypeId], json: &Value) -> Option<TypeId> {
    let (word, signed) = (json["kind"].as_str()?, json["signed"] != false);
    let variant = |pair: &Value| Some((pair[0].as_str()?.into(), pair[1].as_str()?.parse().ok()?));
    let kind = match word {
        "void" => return Some(Types::VOID),
        "bool" => return Some(Types::BOOL),
        "pointer" => return Some(types.pointer_to(part(ids, &json["of"])?)),
        "array" => return Some(types.array_of(part(ids, &json["of"])?, json["length"].as_u64())),
        "int" => Kind::Int { signed },
        "float" => Kind::Float,
        "enum" => {
            let variants = json["values"].as_array()?.iter().map(variant).collect::<Option<_>>()?;
            Kind::Enum { signed, variants }
        }
        "struct" | "union" => {
            Kind::Record { union: word == "union", fields: vec![], views: vec![] }
        }
        "function" => {
            Kind::Function(Signature { params: Vec::new(), result: Types::VOID, variadic: true })
        }
        "opaque" => Kind::Opaque,
        _ => return None,
    };
    let (name, size) = (json["name"].as_str()?, json["size"].as_u64()?);
    match kind {
        Kind::Int { .. } | Kind::Enum { .. } if !matches!(size, 1 | 2 | 4 | 8) => None,
        Kind::Float if !matches!(size, 4 | 8) => None,
        Kind::Int { .. } | Kind::Float => Some(types.primitive(name, size, kind)),
        _ => {
            let align = json["align"].as_u64().unwrap_or(size).clamp(1, 1 << 12);
            Some(types.add(Type { name: name.into(), spelling: name.into(), size, align, kind }))
        }
    }
}
