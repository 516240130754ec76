//! What can be passed to a method, as far as the types of its parameters tell.

use heapwright_heap::{BoxKind, Kind, TypeId, Types};
use heapwright_shape::ir::{Method, MethodKind};

/// A primitive, or what a box holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Plain {
    Number,
    Truth,
    Letter,
    /// Of an enum that has this many.
    Constant(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Passing {
    Plain(Plain),
    /// A box of this class, which is narrower than the parameter's.
    Boxed(TypeId, Plain),
    /// Of this type.
    Array(TypeId, Plain),
    /// One that earlier calls have built.
    Structure,
}

/// What is passed where the erased type of a parameter does not tell.
#[derive(Clone, Copy)]
pub struct Erased {
    pub class: TypeId,
    /// For an `Object` or a `Comparable`, if it is not an `Integer`.
    pub element: Option<TypeId>,
    /// For a `Comparator`: an enum whose one constant is the natural order.
    pub order: Option<TypeId>,
}

pub struct Signature {
    pub method: Method,
    /// A receiver comes first.
    pub params: Vec<Passing>,
    /// Its result is a structure.
    pub makes: bool,
}

impl Signature {
    /// The error is a clause that says why a client has no use for the method.
    pub fn of(method: &Method, erased: Erased, types: &Types) -> Result<Signature, String> {
        let (class, result) = (erased.class, types.pointee(method.result));
        let result_name = result.and_then(|ty| types.class(ty)).map_or("", |of| &of.binary_name);
        if ["java.util.stream.", "java.util.Spliterator"]
            .iter()
            .any(|of| result_name.starts_with(of))
        {
            return Err("a stream does nothing until it is used".into());
        }
        let is_equals = method.name == "equals" && method.descriptor == "(Ljava/lang/Object;)Z";
        let passing = |(index, &param): (usize, &TypeId)| {
            let is_receiver = index == 0 && method.kind == MethodKind::Instance;
            let target = types.pointee(param).unwrap_or(param);
            let fits = |&ty: &TypeId| types.extends(ty, target);
            match (plain(types, param), types.element(target).and_then(|of| plain(types, of))) {
                _ if is_receiver || is_equals => Ok(Passing::Structure),
                _ if let Some(ty) = erased.element.filter(fits) => {
                    Ok(Passing::Boxed(ty, Plain::Number))
                }
                (Some(plain), _) => Ok(Passing::Plain(plain)),
                (_, Some(plain)) => Ok(Passing::Array(target, plain)),
                _ if types.extends(class, target) => Ok(Passing::Structure),
                _ if let Some(ty) = erased.order.filter(fits) => {
                    Ok(Passing::Boxed(ty, Plain::Constant(1)))
                }
                _ => Err(format!("nothing says which `{}` to pass", types[target].name)),
            }
        };
        let params = method.params.iter().enumerate().map(passing).collect::<Result<_, _>>()?;
        let makes = result.is_some_and(|result| types.extends(result, class));
        Ok(Signature { method: method.clone(), params, makes })
    }

    pub fn takes(&self) -> bool {
        self.params.contains(&Passing::Structure)
    }

    pub fn starts(&self) -> bool {
        self.makes && !self.takes()
    }
}

fn plain(types: &Types, ty: TypeId) -> Option<Plain> {
    Some(match types[ty].kind {
        Kind::Bool => Plain::Truth,
        Kind::Int { signed: false } => Plain::Letter,
        Kind::Pointer(target) => match types.boxes(target)? {
            BoxKind::Boolean => Plain::Truth,
            BoxKind::Character => Plain::Letter,
            BoxKind::Enum(of) => Plain::Constant(types.class(of)?.constants.len()),
            _ => Plain::Number,
        },
        _ => Plain::Number,
    })
}
