//! OCL's types, and how they conform.

use std::rc::Rc;

use crate::model::{ClassId, Model};
use crate::value::Name;

/// In the order in which USE sorts collections of different kinds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Kind {
    Set,
    Sequence,
    Bag,
    OrderedSet,
    /// Only a type has this kind.
    Collection,
}

impl Kind {
    pub(crate) fn named(name: &str) -> Option<Kind> {
        let all = [Kind::Set, Kind::Sequence, Kind::Bag, Kind::OrderedSet, Kind::Collection];
        all.into_iter().find(|kind| kind.name() == name)
    }

    pub fn name(self) -> &'static str {
        match self {
            Kind::Set => "Set",
            Kind::Sequence => "Sequence",
            Kind::Bag => "Bag",
            Kind::OrderedSet => "OrderedSet",
            Kind::Collection => "Collection",
        }
    }

    pub fn of(ordered: bool, unique: bool) -> Kind {
        match (ordered, unique) {
            (false, false) => Kind::Bag,
            (false, true) => Kind::Set,
            (true, false) => Kind::Sequence,
            (true, true) => Kind::OrderedSet,
        }
    }

    pub fn is_ordered(self) -> bool {
        matches!(self, Kind::Sequence | Kind::OrderedSet)
    }

    pub fn is_unique(self) -> bool {
        matches!(self, Kind::Set | Kind::OrderedSet)
    }
}

#[derive(Clone, Debug)]
pub enum Type {
    Void,
    Any,
    Boolean,
    Integer,
    Real,
    String,
    Unlimited,
    Enum(u32),
    /// A class or a data type.
    Class(ClassId),
    Collection(Kind, Rc<Type>),
    Tuple(Rc<[(Name, Type)]>),
}

impl Type {
    pub(crate) const BASIC: [(&str, Type); 7] = [
        ("OclVoid", Type::Void),
        ("OclAny", Type::Any),
        ("Boolean", Type::Boolean),
        ("Integer", Type::Integer),
        ("Real", Type::Real),
        ("String", Type::String),
        ("UnlimitedNatural", Type::Unlimited),
    ];

    pub fn many(kind: Kind, element: Type) -> Type {
        Type::Collection(kind, element.into())
    }

    pub fn collection(&self) -> Option<(Kind, &Type)> {
        match self {
            Type::Collection(kind, element) => Some((*kind, element)),
            _ => None,
        }
    }

    pub fn is_number(&self) -> bool {
        matches!(self, Type::Integer | Type::Real | Type::Unlimited)
    }

    /// Whether a value of it may be, or hold, an object.
    pub fn has_objects(&self) -> bool {
        match self {
            Type::Class(_) | Type::Any => true,
            Type::Collection(_, element) => element.has_objects(),
            Type::Tuple(parts) => parts.iter().any(|(_, ty)| ty.has_objects()),
            _ => false,
        }
    }
}

pub(crate) fn part<'a, T>(parts: &'a [(Name, T)], name: &str) -> Option<&'a T> {
    parts.iter().find(|(own, _)| &**own == name).map(|(_, part)| part)
}

/// The order of a tuple's parts does not count.
impl PartialEq for Type {
    fn eq(&self, other: &Type) -> bool {
        match (self, other) {
            (Type::Enum(a), Type::Enum(b)) => a == b,
            (Type::Class(a), Type::Class(b)) => a == b,
            (Type::Collection(..), Type::Collection(..)) => self.collection() == other.collection(),
            (Type::Tuple(a), Type::Tuple(b)) => {
                a.len() == b.len() && a.iter().all(|(name, ty)| part(b, name) == Some(ty))
            }
            _ => std::mem::discriminant(self) == std::mem::discriminant(other),
        }
    }
}

impl Model {
    /// As in USE, a collection does not conform to `OclAny`.
    pub fn conforms(&self, ty: &Type, wanted: &Type) -> bool {
        match (ty, wanted) {
            (Type::Void, _) => true,
            (Type::Collection(kind, element), Type::Collection(other, wanted)) => {
                (kind == other || *other == Kind::Collection) && self.conforms(element, wanted)
            }
            (Type::Collection(..), _) => false,
            (_, Type::Any) => true,
            (Type::Integer | Type::Unlimited, _) => wanted.is_number(),
            (Type::Class(class), Type::Class(above)) => self.is_a(*class, *above),
            (Type::Tuple(parts), Type::Tuple(wanted)) => {
                let fits = |(name, ty): &(Name, Type)| {
                    part(wanted, name).is_some_and(|wanted| self.conforms(ty, wanted))
                };
                parts.iter().all(fits)
            }
            _ => ty == wanted,
        }
    }

    /// The least type to which both conform.
    pub(crate) fn join(&self, a: &Type, b: &Type) -> Option<Type> {
        Some(match (a, b) {
            (Type::Void, other) | (other, Type::Void) => other.clone(),
            (Type::Collection(kind, a), Type::Collection(other, b)) => {
                Type::many(if kind == other { *kind } else { Kind::Collection }, self.join(a, b)?)
            }
            (Type::Collection(..), _) | (_, Type::Collection(..)) => return None,
            _ if a == b => a.clone(),
            (Type::Real, other) | (other, Type::Real) if other.is_number() => Type::Real,
            _ if a.is_number() && b.is_number() => Type::Integer,
            (Type::Class(a), Type::Class(b)) => {
                let shared = self.classes[*a].lineage.iter().find(|&&above| self.is_a(*b, above));
                shared.map_or(Type::Any, |&class| Type::Class(class))
            }
            (Type::Tuple(a), Type::Tuple(b)) if a.len() == b.len() => {
                let joined = |(name, ty): &(Name, Type)| {
                    Some((name.clone(), self.join(ty, part(b, name)?)?))
                };
                a.iter().map(joined).collect::<Option<_>>().map_or(Type::Any, Type::Tuple)
            }
            _ => Type::Any,
        })
    }

    /// The type of a collection's elements. Of two common superclasses, neither is preferred.
    pub(crate) fn join_all(&self, types: &[Type]) -> Option<Type> {
        let joined = types.iter().try_fold(Type::Void, |all, ty| self.join(&all, ty))?;
        let Type::Class(nearest) = joined else { return Some(joined) };
        let Some(&Type::Class(first)) = types.iter().find(|ty| **ty != Type::Void) else {
            return Some(joined);
        };
        if types.iter().all(|ty| *ty == Type::Void || *ty == Type::Class(nearest)) {
            return Some(joined);
        }
        let covers =
            |class: &ClassId| types.iter().all(|ty| self.conforms(ty, &Type::Class(*class)));
        let shared = Vec::from_iter(self.classes[first].lineage.iter().copied().filter(covers));
        let is_in_line = |a: &ClassId| shared.iter().all(|&b| self.is_a(*a, b) || self.is_a(b, *a));
        let least = shared.iter().copied().filter(is_in_line);
        Some(
            least
                .max_by_key(|&class| self.classes[class].lineage.len())
                .map_or(Type::Any, Type::Class),
        )
    }

    pub fn spell_type(&self, ty: &Type) -> String {
        match ty {
            Type::Enum(id) => self.enums[*id as usize].name.to_string(),
            Type::Class(class) => self.classes[*class].name.to_string(),
            Type::Collection(kind, element) => {
                format!("{}({})", kind.name(), self.spell_type(element))
            }
            Type::Tuple(parts) => {
                let spelt =
                    parts.iter().map(|(name, ty)| format!("{name}:{}", self.spell_type(ty)));
                format!("Tuple({})", Vec::from_iter(spelt).join(","))
            }
            _ => {
                Type::BASIC.iter().filter(|(_, basic)| basic == ty).map(|(name, _)| *name).collect()
            }
        }
    }
}
