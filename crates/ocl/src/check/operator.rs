//! The signatures of OCL's standard operations.

use std::cmp::Ordering::{Greater, Less};
use std::rc::Rc;

use heapwright_shape::Span;

use super::Checker;
use crate::expr::{Expr, Logic, Many, Node, Number, Operator, Text};
use crate::model::Model;
use crate::syntax::Word;
use crate::types::{Kind, Type};
use crate::{Checked, error};

const NAMES: &str = "isDefined isUndefined oclIsUndefined toString abs floor round max min mod pow sqrt size concat \
    substring toInteger toReal toBoolean toUpper toUpperCase toLower toLowerCase indexOf equalsIgnoreCase at characters \
    split includes excludes count includesAll excludesAll isEmpty notEmpty sum product asSet asBag asSequence \
    asOrderedSet flatten single union intersection symmetricDifference including excluding append prepend insertAt \
    subSequence subOrderedSet first last reverse";

pub fn names<'a>() -> impl Iterator<Item = &'a str> {
    NAMES
        .split(' ')
        .chain(["select", "reject", "collect", "forAll", "exists", "isUnique", "sortedBy"])
}

pub fn is_named(name: &str) -> bool {
    NAMES.split(' ').any(|known| known == name)
}

impl Checker<'_> {
    pub(super) fn operator(
        &self,
        name: &Word,
        mut args: Vec<Rc<Expr>>,
        span: Span,
    ) -> Checked<Rc<Expr>> {
        let (model, text) = (self.model, &*name.text);
        let logic = [("and", Logic::And), ("or", Logic::Or), ("implies", Logic::Implies)];
        let logic = logic.into_iter().find(|(word, _)| *word == text);
        if logic.is_some() || text == "not" || text == "xor" {
            args.iter().try_for_each(|arg| self.fit(&arg.ty, &Type::Boolean, arg.span))?;
        }
        let types = Vec::from_iter(args.iter().map(|arg| &arg.ty));
        let (operator, ty) = match (text, &types[..]) {
            ("@pre", _) => return error(name.span, "`@pre` has a meaning only in a postcondition"),
            (_, [a, _]) if let Some((_, logic)) = logic => {
                let ty = Type::clone(a);
                return Ok(Expr::new(Node::Logic(logic, args.remove(0), args.remove(0)), ty, span));
            }
            ("+", [a]) if a.is_number() => return Ok(args.remove(0)),
            _ if let Some(found) = general(model, text, &types) => found,
            _ if let Some((number, ty)) = number(text, &types) => (Operator::Number(number), ty),
            (_, [Type::String, rest @ ..]) if let Some((op, ty)) = string(text, rest) => {
                (Operator::Text(op), ty)
            }
            (_, [Type::Collection(kind, element), rest @ ..])
                if let Some((many, ty)) = collection(model, text, (*kind, element), rest) =>
            {
                (Operator::Many(many), ty)
            }
            _ => {
                let types =
                    Vec::from_iter(types.iter().map(|ty| format!("`{}`", model.spell_type(ty))));
                return error(
                    name.span,
                    format!("`{text}` does not apply to {}", types.join(" and ")),
                );
            }
        };
        Ok(Expr::new(Node::Apply(operator, args), ty, span))
    }
}

fn general(model: &Model, name: &str, types: &[&Type]) -> Option<(Operator, Type)> {
    let orders =
        [("<", Less, false), (">", Greater, false), ("<=", Less, true), (">=", Greater, true)];
    let operator = match (name, types) {
        ("not", [a]) => return Some((Operator::Not, Type::clone(a))),
        ("xor", [a, _]) => return Some((Operator::Xor, Type::clone(a))),
        ("toString", [a])
            if a.is_number() || matches!(a, Type::Boolean | Type::Void | Type::Enum(_)) =>
        {
            return Some((Operator::ToString, Type::String));
        }
        ("=", [a, b]) => model.join(a, b).map(|_| Operator::Equal)?,
        ("<>", [a, b]) => model.join(a, b).map(|_| Operator::Unequal)?,
        ("isDefined", [_]) => Operator::IsDefined,
        ("isUndefined" | "oclIsUndefined", [_]) => Operator::IsUndefined,
        (_, [a, b])
            if a.is_number() && b.is_number() || **a == Type::String && **b == Type::String =>
        {
            let (_, order, or_equal) = orders.into_iter().find(|(sign, ..)| *sign == name)?;
            Operator::Compare(order, or_equal)
        }
        _ => return None,
    };
    Some((operator, Type::Boolean))
}

fn number(name: &str, types: &[&Type]) -> Option<(Number, Type)> {
    let whole = types.iter().all(|ty| **ty == Type::Integer);
    let strict = types.iter().all(|ty| ty.is_number());
    let own = if whole { Type::Integer } else { Type::Real };
    types.iter().all(|ty| ty.is_number() || **ty == Type::Void).then_some(())?;
    Some(match (name, types.len()) {
        ("+", 2) => (Number::Add, own),
        ("-", 2) => (Number::Subtract, own),
        ("*", 2) => (Number::Multiply, own),
        ("max", 2) => (Number::Max, own),
        ("min", 2) => (Number::Min, own),
        _ if !strict => return None,
        ("/", 2) => (Number::Divide, Type::Real),
        ("pow", 2) => (Number::Power, Type::Real),
        ("div", 2) if whole => (Number::Quotient, own),
        ("mod", 2) if whole => (Number::Remainder, own),
        ("-", 1) => (Number::Negate, own),
        ("abs", 1) => (Number::Abs, own),
        ("floor", 1) => (Number::Floor, Type::Integer),
        ("round", 1) => (Number::Round, Type::Integer),
        // USE says so, though the value is real.
        ("sqrt", 1) => (Number::Root, Type::Integer),
        _ => return None,
    })
}

fn string(name: &str, rest: &[&Type]) -> Option<(Text, Type)> {
    let strings = || Type::many(Kind::Sequence, Type::String);
    Some(match (name, rest) {
        ("size", []) => (Text::Size, Type::Integer),
        ("+" | "concat", [Type::String]) => (Text::Concat, Type::String),
        ("substring", [Type::Integer, Type::Integer]) => (Text::Substring, Type::String),
        ("toInteger", []) => (Text::ToInteger, Type::Integer),
        ("toReal", []) => (Text::ToReal, Type::Real),
        ("toBoolean", []) => (Text::ToBoolean, Type::Boolean),
        ("toUpper" | "toUpperCase", []) => (Text::ToUpper, Type::String),
        ("toLower" | "toLowerCase", []) => (Text::ToLower, Type::String),
        ("indexOf", [Type::String]) => (Text::IndexOf, Type::Integer),
        ("equalsIgnoreCase", [Type::String]) => (Text::EqualsIgnoreCase, Type::Boolean),
        ("at", [Type::Integer]) => (Text::At, Type::String),
        ("characters", []) => (Text::Characters, strings()),
        ("split", [Type::String]) => (Text::Split, strings()),
        _ => return None,
    })
}

fn collection(
    model: &Model,
    name: &str,
    (kind, element): (Kind, &Type),
    rest: &[&Type],
) -> Option<(Many, Type)> {
    let (own, one) = (Type::many(kind, element.clone()), element.clone());
    let with = |kind, other: &Type| Some(Type::many(kind, model.join(element, other)?));
    let asks = |many, other: &Type, ty| model.join(element, other).map(|_| (many, ty));
    let (is_ordered, is_concrete) = (kind.is_ordered(), kind != Kind::Collection);
    Some(match (name, rest) {
        ("size", []) => (Many::Size, Type::Integer),
        ("isEmpty", []) => (Many::IsEmpty, Type::Boolean),
        ("notEmpty", []) => (Many::NotEmpty, Type::Boolean),
        ("includes", [item]) => asks(Many::Includes, item, Type::Boolean)?,
        ("excludes", [item]) => asks(Many::Excludes, item, Type::Boolean)?,
        ("count", [item]) => asks(Many::Count, item, Type::Integer)?,
        ("includesAll", [Type::Collection(_, item)]) => {
            asks(Many::IncludesAll, item, Type::Boolean)?
        }
        ("excludesAll", [Type::Collection(_, item)]) => {
            asks(Many::ExcludesAll, item, Type::Boolean)?
        }
        ("sum", []) if matches!(element, Type::Integer | Type::Real) => (Many::Sum, one),
        ("max", []) if element.is_number() || one == Type::Void => (Many::Max, one),
        ("min", []) if element.is_number() || one == Type::Void => (Many::Min, one),
        ("single", []) => (Many::Single, one),
        ("flatten", []) => (
            Many::Flatten,
            element.collection().map_or(own, |(_, flat)| Type::many(kind, flat.clone())),
        ),
        ("product", [Type::Collection(_, item)]) => {
            let pair = [("first".into(), one), ("second".into(), Type::clone(item))];
            (Many::Product, Type::many(Kind::Set, Type::Tuple(pair.into())))
        }
        (_, []) if let Some(kind) = name.strip_prefix("as").and_then(Kind::named) => {
            (kind != Kind::Collection).then(|| (Many::As(kind), Type::many(kind, one)))?
        }
        _ if !is_concrete => return None,
        ("including", [item]) => (Many::Including, with(kind, item)?),
        ("excluding", [item]) => (Many::Excluding, with(kind, item)?),
        ("intersection", [Type::Void]) if kind == Kind::Bag => (Many::Intersection, own),
        (
            "union" | "intersection" | "-" | "symmetricDifference",
            [Type::Collection(other, item)],
        ) => {
            let is_loose = |kind| matches!(kind, Kind::Set | Kind::Bag);
            let (both_loose, both_sets) =
                (is_loose(kind) && is_loose(*other), (kind, *other) == (Kind::Set, Kind::Set));
            let (many, kind) = match name {
                "union" if kind == *other => (Many::Union, kind),
                "union" if both_loose => (Many::Union, Kind::Bag),
                "intersection" if both_loose => (Many::Intersection, kind.min(*other)),
                "-" if both_sets => (Many::Difference, kind),
                "symmetricDifference" if both_sets => (Many::SymmetricDifference, kind),
                _ => return None,
            };
            (many, with(kind, item)?)
        }
        _ if !is_ordered => return None,
        ("append", [item]) => (Many::Including, with(kind, item)?),
        ("prepend", [item]) => (Many::Prepend, with(kind, item)?),
        ("insertAt", [Type::Integer, item]) => (Many::InsertAt, with(kind, item)?),
        (_, [Type::Integer, Type::Integer]) if name.strip_prefix("sub") == Some(kind.name()) => {
            (Many::Slice, own)
        }
        ("at", [Type::Integer]) => (Many::At, one),
        ("indexOf", [item]) => asks(Many::IndexOf, item, Type::Integer)?,
        ("first", []) => (Many::First, one),
        ("last", []) => (Many::Last, one),
        ("reverse", []) => (Many::Reverse, own),
        _ => return None,
    })
}
