//! What a function's parameters and result are, as far as their types tell.

use heapwright_c::{Function, Outline};
use heapwright_heap::{Kind, TypeId};

/// A record, or with `indirect` a pointer to one, by the name that a shape file has for it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Target {
    pub record: String,
    pub indirect: bool,
    /// It can lead to another of its kind.
    pub is_node: bool,
}

impl Target {
    /// The type of a pointer to it.
    pub fn pointer(&self) -> String {
        format!("{}{}", if self.indirect { "**" } else { "*" }, self.record)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Passing {
    Number,
    Truth,
    Enum(Vec<i128>),
    /// A `void *`, which carries a small number.
    Payload,
    Text,
    /// A pointer to a scalar of this type, for the function to fill.
    Out(String),
    Object(Target),
}

#[derive(Clone, Debug)]
pub struct Signature {
    pub name: String,
    pub params: Vec<(Option<String>, Passing)>,
    pub result: Option<Target>,
}

impl Signature {
    /// The error says which parameter nothing can be chosen for.
    pub fn of(function: &Function, outline: &Outline) -> Result<Signature, String> {
        let params = function.params.iter().map(|param| {
            let ty = &heapwright_shape::Program::types(&outline.program)[param.ty];
            let unknown = || format!("nothing says what to pass as its `{}`", ty.spelling);
            Ok((param.name.clone(), passing(param.ty, outline).ok_or_else(unknown)?))
        });
        let params = params.collect::<Result<_, String>>()?;
        let result = match passing(function.result, outline) {
            Some(Passing::Object(target)) => Some(target),
            _ => None,
        };
        Ok(Signature { name: function.name.clone(), params, result })
    }

    pub fn objects(&self) -> impl Iterator<Item = (usize, &Target)> {
        self.params.iter().enumerate().filter_map(|(index, (_, passing))| match passing {
            Passing::Object(target) => Some((index, target)),
            _ => None,
        })
    }
}

fn passing(ty: TypeId, outline: &Outline) -> Option<Passing> {
    let types = heapwright_shape::Program::types(&outline.program);
    let target = |ty: TypeId, indirect: bool| {
        let record = outline.records.iter().find(|record| record.ty == ty)?.names.first()?.clone();
        Some(Passing::Object(Target {
            record,
            indirect,
            is_node: !indirect && types.is_recursive(ty),
        }))
    };
    match &types[ty].kind {
        Kind::Bool => Some(Passing::Truth),
        Kind::Int { .. } | Kind::Float => Some(Passing::Number),
        Kind::Enum { variants, .. } => {
            Some(Passing::Enum(variants.iter().map(|(_, value)| *value).collect()))
        }
        &Kind::Pointer(inner) => match types[inner].kind {
            Kind::Void => Some(Passing::Payload),
            Kind::Int { .. } if types[inner].name == "char" => Some(Passing::Text),
            Kind::Int { .. } | Kind::Float | Kind::Bool => {
                Some(Passing::Out(types[inner].name.clone()))
            }
            Kind::Pointer(record) => target(record, true),
            _ => target(inner, false),
        },
        _ => None,
    }
}
