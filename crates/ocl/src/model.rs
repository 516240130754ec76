//! A class model whose names are resolved and whose expressions are checked.

use std::fmt;
use std::rc::Rc;

use heapwright_shape::{Sources, Span};
use rustc_hash::FxHashMap;

use crate::expr::Body;
use crate::rules::Rule;
use crate::syntax::Statement;
use crate::types::Type;
use crate::value::Name;

pub type ClassId = usize;
pub type AttributeId = usize;
pub type AssociationId = usize;

#[derive(Debug, Default)]
pub struct Model {
    pub name: String,
    pub sources: Sources,
    pub enums: Vec<Enum>,
    pub classes: Vec<Class>,
    pub attributes: Vec<Attribute>,
    pub operations: Vec<Operation>,
    pub associations: Vec<Association>,
    pub invariants: Vec<Invariant>,
    /// All that an instance must keep to: first the structure, then the invariants.
    pub rules: Vec<Rule>,
    /// What was skipped.
    pub notes: Vec<String>,
    pub(crate) types: FxHashMap<Name, Type>,
}

#[derive(Debug)]
pub struct Enum {
    pub name: Name,
    pub literals: Vec<Name>,
}

#[derive(Debug, Default)]
pub struct Class {
    pub name: Name,
    pub span: Span,
    pub is_abstract: bool,
    /// Its instances are values, and not objects.
    pub is_data: bool,
    /// Itself and all its superclasses, nearest first.
    pub lineage: Vec<ClassId>,
    /// Those that it inherits too. An object has a value for each, in this order.
    pub attributes: Vec<AttributeId>,
    /// What a data type's constructor sets.
    pub constructor: Vec<AttributeId>,
    /// Its objects are the links of this.
    pub association: Option<AssociationId>,
    pub(crate) operations: Vec<usize>,
    /// It has a state machine, which may refuse a call.
    pub(crate) has_protocol: bool,
}

#[derive(Debug)]
pub struct Attribute {
    pub name: Name,
    pub class: ClassId,
    pub ty: Type,
    pub is_derived: bool,
    /// Its value if it is derived, and else its first value.
    pub body: Option<Body>,
}

#[derive(Debug)]
pub struct Operation {
    pub name: Name,
    pub class: ClassId,
    pub params: Vec<(Name, Type)>,
    pub result: Option<Type>,
    /// A query's expression, over `self` and the parameters.
    pub body: Option<Body>,
    pub(crate) is_query: bool,
    /// What a script runs when it calls it.
    pub(crate) statement: Option<Rc<Statement>>,
    pub(crate) has_contract: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Whole {
    Aggregation,
    Composition,
}

#[derive(Debug)]
pub struct Association {
    pub name: Name,
    pub span: Span,
    pub ends: Vec<End>,
    /// The first end is the whole, and the second its part.
    pub whole: Option<Whole>,
    /// The class of its links.
    pub class: Option<ClassId>,
    /// Associations whose links count as its own, end for end.
    pub includes: Vec<AssociationId>,
    /// It has no links but those.
    pub is_union: bool,
}

#[derive(Debug)]
pub struct End {
    pub role: Name,
    pub span: Span,
    pub class: ClassId,
    pub multiplicity: Multiplicity,
    pub is_ordered: bool,
    /// What an object at this end gives to pick among those at the other.
    pub qualifiers: Vec<(Name, Type)>,
    /// The objects at this end, from those at the others.
    pub derived: Option<Body>,
    pub(crate) is_derived: bool,
    pub subsets: Vec<(AssociationId, usize)>,
    pub redefines: Vec<(AssociationId, usize)>,
}

/// Ranges that include both their bounds. `*` is `usize::MAX`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Multiplicity(pub Vec<(usize, usize)>);

#[derive(Debug)]
pub struct Invariant {
    pub name: Name,
    pub class: ClassId,
    /// One object that meets it is enough.
    pub is_existential: bool,
    /// Over one object, or for an existential invariant over none.
    pub body: Body,
}

impl Multiplicity {
    pub fn least(&self) -> usize {
        self.0.iter().map(|range| range.0).min().unwrap_or(0)
    }

    pub fn most(&self) -> usize {
        self.0.iter().map(|range| range.1).max().unwrap_or(0)
    }

    /// Whether it allows a count in this range, if that is the same for all of them.
    pub fn allows(&self, least: usize, most: usize) -> Option<bool> {
        if self.0.iter().any(|range| range.0 <= least && most <= range.1) {
            Some(true)
        } else {
            self.0.iter().all(|range| range.1 < least || most < range.0).then_some(false)
        }
    }
}

impl fmt::Display for Multiplicity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let spell = |range: &(usize, usize)| match *range {
            (0, usize::MAX) => "*".into(),
            (least, usize::MAX) => format!("{least}..*"),
            (least, most) if least == most => least.to_string(),
            (least, most) => format!("{least}..{most}"),
        };
        f.write_str(&Vec::from_iter(self.0.iter().map(spell)).join(","))
    }
}

impl Class {
    pub fn slot(&self, attribute: AttributeId) -> Option<usize> {
        self.attributes.iter().position(|&own| own == attribute)
    }

    pub fn has_objects(&self) -> bool {
        !self.is_abstract && !self.is_data
    }
}

impl Association {
    pub fn is_derived(&self) -> bool {
        self.ends.iter().any(|end| end.is_derived)
    }

    /// Whether a diagram has links of it.
    pub fn is_stored(&self) -> bool {
        !self.is_union && !self.is_derived()
    }

    /// Where the qualifiers of an end lie among those of a link.
    pub fn qualifiers_of(&self, end: usize) -> std::ops::Range<usize> {
        let start = self.ends[..end].iter().map(|end| end.qualifiers.len()).sum();
        start..start + self.ends[end].qualifiers.len()
    }

    /// Whether the links that an object has at `end` are in an order that means something.
    pub fn is_ordered_from(&self, end: usize) -> bool {
        self.ends.iter().enumerate().any(|(at, own)| at != end && own.is_ordered)
    }

    /// The end from which the objects at `end` are counted.
    pub fn opposite(&self, end: usize) -> usize {
        usize::from(end == 0)
    }
}

impl Model {
    pub fn is_a(&self, class: ClassId, above: ClassId) -> bool {
        class == above || self.classes[class].lineage.contains(&above)
    }

    pub fn class_named(&self, name: &str) -> Option<ClassId> {
        match self.types.get(name) {
            Some(&Type::Class(class)) => Some(class),
            Some(Type::Unlimited) => self.classes.iter().position(|class| &*class.name == name),
            _ => None,
        }
    }

    pub fn association_named(&self, name: &str) -> Option<AssociationId> {
        self.associations.iter().position(|association| &*association.name == name)
    }

    pub fn attribute_named(&self, class: ClassId, name: &str) -> Option<AttributeId> {
        let mut all = self.classes[class].attributes.iter().copied();
        all.find(|&attribute| &*self.attributes[attribute].name == name)
    }

    /// The attributes for which an object of the class keeps a value, each with its slot.
    pub fn stored(&self, class: ClassId) -> impl Iterator<Item = (usize, AttributeId)> {
        let all = self.classes[class].attributes.iter().copied().enumerate();
        all.filter(|&(_, attribute)| !self.attributes[attribute].is_derived)
    }

    /// The operation that a call on an object of this class runs.
    pub fn operation_named(&self, class: ClassId, name: &str) -> Option<usize> {
        let all = self.classes[class].lineage.iter().flat_map(|&at| &self.classes[at].operations);
        all.copied().find(|&operation| &*self.operations[operation].name == name)
    }
}
