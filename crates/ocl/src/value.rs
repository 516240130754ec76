//! OCL's values, with those that stand for what a search has not yet decided.

use std::cmp::Ordering;
use std::fmt::Write;
use std::hash::{Hash, Hasher};
use std::rc::Rc;

use crate::diagram::World;
use crate::model::{ClassId, Model};
use crate::types::{Kind, Type};

pub type Name = Rc<str>;
pub type ObjectId = u32;
/// A collection's kind, what it has, and what else it may have.
pub type Members<'v> = (Kind, &'v [Value], Option<&'v [Value]>);

/// Equality is OCL's, so `1` is `1.0`. The order is total, and objects go by their numbers.
#[derive(Clone, Debug, Default)]
pub enum Value {
    #[default]
    Undefined,
    Bool(bool),
    Int(i32),
    Real(f64),
    /// `*`
    Unlimited,
    Text(Name),
    /// An enumeration, and one of its literals.
    Enum(u32, u32),
    Object(ObjectId),
    Collection(Rc<Collection>),
    Tuple(Rc<[(Name, Value)]>),
    /// A data type, with a value for each of its attributes.
    Data(ClassId, Rc<Vec<Value>>),
    /// It may be anything, even undefined. Neither it nor the next two are ever part of a value.
    Unknown,
    /// An integer in this range, which has more than one.
    Between(i32, i32),
    Open(Rc<Open>),
}

/// The items of a set or a bag are sorted.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Collection {
    pub kind: Kind,
    pub items: Vec<Value>,
}

/// A collection that is known in part, and in no order.
#[derive(Clone, Debug)]
pub struct Open {
    pub kind: Kind,
    pub sure: Vec<Value>,
    /// What else it may have. Without a list, that is anything.
    pub maybe: Option<Vec<Value>>,
}

impl Collection {
    pub fn has(&self, value: &Value) -> bool {
        match self.kind.is_ordered() {
            true => self.items.contains(value),
            false => self.items.binary_search(value).is_ok(),
        }
    }
}

impl Value {
    /// Sorts the items, and drops repeats, as the kind asks.
    pub fn many(kind: Kind, mut items: Vec<Value>) -> Value {
        if !kind.is_ordered() {
            items.sort();
        }
        if kind == Kind::Set {
            items.dedup();
        } else if kind == Kind::OrderedSet && items.len() > 1 {
            let mut seen = rustc_hash::FxHashSet::default();
            items.retain(|item| seen.insert(item.clone()));
        }
        Value::Collection(Collection { kind, items }.into())
    }

    /// An unordered collection to which nothing may be added is known.
    pub fn open(kind: Kind, mut sure: Vec<Value>, maybe: Option<Vec<Value>>) -> Value {
        if kind.is_unique() {
            sure.sort();
            sure.dedup();
        }
        match &maybe {
            Some(maybe) if maybe.is_empty() && (!kind.is_ordered() || sure.len() < 2) => {
                Value::many(kind, sure)
            }
            _ => Value::Open(Open { kind, sure, maybe }.into()),
        }
    }

    pub fn between(least: usize, most: usize) -> Value {
        let narrow = |count| i32::try_from(count).unwrap_or(i32::MAX);
        match least == most {
            true => Value::Int(narrow(least)),
            false => Value::Between(narrow(least), narrow(most)),
        }
    }

    pub fn text(text: impl AsRef<str>) -> Value {
        Value::Text(text.as_ref().into())
    }

    pub fn is_known(&self) -> bool {
        !matches!(self, Value::Unknown | Value::Between(..) | Value::Open(_))
    }

    pub fn is_undefined(&self) -> bool {
        matches!(self, Value::Undefined)
    }

    /// Whether it is true, if that is known. The undefined value is not true.
    pub fn truth(&self) -> Option<bool> {
        self.is_known().then_some(matches!(self, Value::Bool(true)))
    }

    pub fn number(&self) -> Option<f64> {
        match *self {
            Value::Int(int) => Some(int.into()),
            Value::Real(real) => Some(real),
            Value::Unlimited => Some(i32::MAX.into()),
            _ => None,
        }
    }

    /// Of a collection, known or not.
    pub fn members(&self) -> Option<Members<'_>> {
        match self {
            Value::Collection(all) => Some((all.kind, &all.items, Some(&[]))),
            Value::Open(open) => Some((open.kind, &open.sure, open.maybe.as_deref())),
            _ => None,
        }
    }

    /// The same value, with something else for each object in it.
    pub fn map_objects(&self, with: &mut dyn FnMut(ObjectId) -> Value) -> Value {
        match self {
            Value::Object(object) => with(*object),
            Value::Collection(all) => {
                Value::many(all.kind, all.items.iter().map(|item| item.map_objects(with)).collect())
            }
            Value::Tuple(parts) => Value::Tuple(
                parts.iter().map(|(name, part)| (name.clone(), part.map_objects(with))).collect(),
            ),
            Value::Data(ty, parts) => {
                Value::Data(*ty, Rc::new(parts.iter().map(|part| part.map_objects(with)).collect()))
            }
            other => other.clone(),
        }
    }

    fn rank(&self) -> u8 {
        match self {
            Value::Undefined => 0,
            Value::Text(_) => 1,
            Value::Int(_) | Value::Real(_) => 2,
            Value::Unlimited => 3,
            Value::Enum(..) => 4,
            Value::Object(_) => 5,
            Value::Bool(_) => 6,
            Value::Collection(_) => 7,
            Value::Tuple(_) => 8,
            Value::Data(..) => 9,
            Value::Unknown | Value::Between(..) | Value::Open(_) => 10,
        }
    }
}

fn by_name(parts: &[(Name, Value)]) -> Vec<&(Name, Value)> {
    let mut sorted = Vec::from_iter(parts);
    sorted.sort_by_key(|(name, _)| name);
    sorted
}

impl Ord for Value {
    fn cmp(&self, other: &Value) -> Ordering {
        match (self, other) {
            (Value::Object(a), Value::Object(b)) => a.cmp(b),
            (Value::Int(a), Value::Int(b)) => a.cmp(b),
            (Value::Int(_) | Value::Real(_), Value::Int(_) | Value::Real(_)) => {
                // Adding zero makes -0.0 into 0.0.
                let plain = |value: &Value| value.number().unwrap_or_default() + 0.0;
                plain(self).total_cmp(&plain(other))
            }
            (Value::Bool(a), Value::Bool(b)) => a.cmp(b),
            (Value::Text(a), Value::Text(b)) => a.cmp(b),
            (Value::Enum(a, i), Value::Enum(b, j)) => (a, i).cmp(&(b, j)),
            (Value::Collection(a), Value::Collection(b)) => {
                (a.kind, a.items.len(), &a.items).cmp(&(b.kind, b.items.len(), &b.items))
            }
            (Value::Tuple(a), Value::Tuple(b)) => by_name(a).cmp(&by_name(b)),
            (Value::Data(a, x), Value::Data(b, y)) => (a, x).cmp(&(b, y)),
            _ => self.rank().cmp(&other.rank()),
        }
    }
}

impl PartialOrd for Value {
    fn partial_cmp(&self, other: &Value) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Value {
    fn eq(&self, other: &Value) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Value {}

impl Hash for Value {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.rank().hash(state);
        match self {
            Value::Bool(truth) => truth.hash(state),
            Value::Int(int) => int.hash(state),
            Value::Real(real) if f64::from(*real as i32) == *real => (*real as i32).hash(state),
            Value::Real(real) => real.to_bits().hash(state),
            Value::Text(text) => text.hash(state),
            Value::Enum(ty, literal) => (ty, literal).hash(state),
            Value::Object(object) => object.hash(state),
            Value::Collection(all) => all.hash(state),
            Value::Tuple(parts) => by_name(parts).hash(state),
            Value::Data(ty, parts) => (ty, parts).hash(state),
            _ => {}
        }
    }
}

/// As Java prints a `double`.
pub(crate) fn spell_real(real: f64) -> String {
    if real.is_infinite() {
        return if real > 0.0 { "Infinity" } else { "-Infinity" }.into();
    } else if real == 0.0 || real.is_nan() || (1e-3..1e7).contains(&real.abs()) {
        return format!("{real:?}");
    }
    let text = format!("{real:E}");
    if text.contains('.') { text } else { text.replace('E', ".0E") }
}

fn quote(text: &str) -> String {
    let mut out = String::from("'");
    for c in text.chars() {
        match c {
            '\'' | '\\' => out.extend(['\\', c]),
            _ if c.is_control() => _ = write!(out, "\\u{:04x}", u32::from(c)),
            _ => out.push(c),
        }
    }
    out + "'"
}

impl Model {
    /// An OCL expression that has this value.
    pub fn spell(&self, value: &Value, world: &dyn World) -> String {
        let list = |items: &[Value]| {
            Vec::from_iter(items.iter().map(|item| self.spell(item, world))).join(",")
        };
        match value {
            Value::Undefined => "null".into(),
            Value::Bool(truth) => truth.to_string(),
            Value::Int(int) => int.to_string(),
            Value::Real(real) => spell_real(*real),
            Value::Unlimited => "*".into(),
            Value::Text(text) => quote(text),
            Value::Enum(ty, literal) => {
                let ty = &self.enums[*ty as usize];
                format!("{}::{}", ty.name, ty.literals[*literal as usize])
            }
            Value::Object(object) => world.name(*object).into(),
            Value::Collection(all) => {
                format!("{}{{{}}}", all.kind.name(), list(&self.in_order(all, world)))
            }
            Value::Tuple(parts) => {
                let spell =
                    |(name, part): &(Name, Value)| format!("{name}={}", self.spell(part, world));
                format!("Tuple{{{}}}", Vec::from_iter(parts.iter().map(spell)).join(","))
            }
            Value::Data(ty, parts) => {
                let class = &self.classes[*ty];
                let slot = |attribute| class.slot(attribute).map(|slot| parts[slot].clone());
                let given = Vec::from_iter(class.constructor.iter().copied().filter_map(slot));
                format!("{}({})", class.name, list(&given))
            }
            Value::Unknown | Value::Between(..) | Value::Open(_) => "?".into(),
        }
    }

    /// The items as `asSequence` has them.
    pub(crate) fn in_order(&self, all: &Collection, world: &dyn World) -> Vec<Value> {
        let mut items = all.items.clone();
        if !all.kind.is_ordered() {
            items.sort_by(|a, b| self.compare(a, b, world));
        }
        items
    }

    /// USE's order: objects and literals go by their names.
    fn compare(&self, a: &Value, b: &Value, world: &dyn World) -> Ordering {
        let pairwise = |a: Vec<Value>, b: Vec<Value>| {
            let each = a.iter().zip(&b).map(|(a, b)| self.compare(a, b, world));
            each.fold(a.len().cmp(&b.len()), Ordering::then)
        };
        let parts = |parts| by_name(parts).into_iter().map(|(_, part)| part.clone()).collect();
        match (a, b) {
            (Value::Object(a), Value::Object(b)) => world.name(*a).cmp(world.name(*b)),
            (Value::Enum(a, i), Value::Enum(b, j)) if a == b => {
                let literals = &self.enums[*a as usize].literals;
                literals[*i as usize].cmp(&literals[*j as usize])
            }
            (Value::Collection(a), Value::Collection(b)) if a.kind == b.kind => {
                pairwise(self.in_order(a, world), self.in_order(b, world))
            }
            (Value::Tuple(a), Value::Tuple(b)) => pairwise(parts(a), parts(b)),
            _ => a.cmp(b),
        }
    }

    /// The least type that a known value has.
    pub(crate) fn type_of(&self, value: &Value, world: &dyn World) -> Type {
        match value {
            Value::Bool(_) => Type::Boolean,
            Value::Int(_) | Value::Between(..) => Type::Integer,
            Value::Real(_) => Type::Real,
            Value::Unlimited => Type::Unlimited,
            Value::Text(_) => Type::String,
            Value::Enum(ty, _) => Type::Enum(*ty),
            Value::Object(object) => Type::Class(world.class_of(*object)),
            Value::Data(ty, _) => Type::Class(*ty),
            Value::Collection(all) => {
                let types = Vec::from_iter(all.items.iter().map(|item| self.type_of(item, world)));
                Type::many(all.kind, self.join_all(&types).unwrap_or(Type::Any))
            }
            Value::Tuple(parts) => Type::Tuple(
                parts
                    .iter()
                    .map(|(name, part)| (name.clone(), self.type_of(part, world)))
                    .collect(),
            ),
            Value::Undefined | Value::Unknown | Value::Open(_) => Type::Void,
        }
    }
}
