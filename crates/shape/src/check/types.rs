//! Written types, and the passage between the language's types and C's.

use heapwright_heap::{Kind, TypeId, Types};

use super::{Check, Checker, distinct, fail, refuse};
use crate::ir::{Expr, Ty};
use crate::source::{Diagnostic, Span};
use crate::syntax::ast::{self, Name, TypeKind};

/// Each variable can double the type of the last, so the depth of the text is no bound.
const MAX_TYPE_PARTS: usize = 200;

pub(super) fn bounded(ty: &Ty, span: Span) -> Check<()> {
    fn parts(ty: &Ty) -> usize {
        1 + match ty {
            Ty::Seq(element) | Ty::Set(element) => parts(element),
            Ty::Record(fields) => fields.iter().map(|(_, field)| parts(field)).sum(),
            _ => 0,
        }
    }
    if parts(ty) > MAX_TYPE_PARTS {
        return fail(span, format!("the type of this has more than {MAX_TYPE_PARTS} parts"));
    }
    Ok(())
}

pub(super) fn is_ordered(ty: &Ty) -> bool {
    match ty {
        Ty::Int => true,
        Ty::Seq(element) => is_ordered(element),
        _ => false,
    }
}

impl Checker<'_> {
    pub(super) fn ty(&mut self, written: &ast::Type) -> Check<Ty> {
        Ok(match &written.kind {
            TypeKind::Seq(element) => Ty::Seq(self.ty(element)?.into()),
            TypeKind::Set(element) => Ty::Set(self.ty(element)?.into()),
            TypeKind::Record(fields) => self.record_type(fields, written.span)?,
            TypeKind::Pointer(target) => Ty::Ptr(self.pointed_type(target)?),
            TypeKind::Named(name) => self.named_value_type(name)?,
        })
    }

    fn pointed_type(&mut self, written: &ast::Type) -> Check<TypeId> {
        match &written.kind {
            _ if !self.is_java() => self.c_type(written),
            TypeKind::Named(name) => self.named_class(name),
            _ => refuse(written.span, "a reference is to a class", "an array is written `*T[]`"),
        }
    }

    fn record_type(&mut self, written: &[(Name, ast::Type)], span: Span) -> Check<Ty> {
        if written.is_empty() {
            return fail(span, "a record needs a field");
        }
        distinct(written.iter().map(|(name, _)| name))?;
        let mut fields = Vec::new();
        for (name, ty) in written {
            fields.push((name.text.clone(), self.ty(ty)?));
        }
        fields.sort_by(|a, b| a.0.cmp(&b.0));
        Ok(Ty::Record(fields))
    }

    fn named_value_type(&mut self, name: &Name) -> Check<Ty> {
        let ty = self.named_type(name)?;
        let message = format!("a value cannot have the type `{}`", self.types()[ty].name);
        let pointer = format!("use a pointer to it: `*{}`", name.text);
        self.value_type(ty).map_or_else(|| refuse(name.span, message, pointer), Ok)
    }

    pub(super) fn c_type(&mut self, written: &ast::Type) -> Check<TypeId> {
        match &written.kind {
            TypeKind::Named(name) => self.named_type(name),
            TypeKind::Pointer(target) => {
                let target = self.c_type(target)?;
                Ok(self.program.types_mut().pointer_to(target))
            }
            _ => fail(written.span, "this is not a C type, so it is never in memory"),
        }
    }

    pub(super) fn named_type(&mut self, name: &Name) -> Check<TypeId> {
        let name = &self.substitute_name(name, "a type")?;
        match name.text.as_str() {
            "void" => return Ok(Types::VOID),
            "int" => return Ok(Types::INT),
            "bool" | "_Bool" => return Ok(Types::BOOL),
            _ => {}
        }
        if let Some(ty) = self.program.type_named(&name.text).or_else(|why| fail(name.span, why))? {
            return Ok(ty);
        }
        let error = Diagnostic::error(name.span, format!("unknown type `{}`", name.text));
        if matches!(name.text.as_str(), "seq" | "set") {
            return Err(error.help(format!("say what it holds: `{}<int>`", name.text)).into());
        }
        let own = ["int", "bool", "void"].map(String::from);
        let word = name.text.rsplit(' ').next().unwrap_or_default();
        let help = match self.is_java() {
            true => "name it with `class`, or write it with its package",
            false => "is the file that declares it named by a `source`?",
        };
        Err(error.help(help).suggest(word, self.program.type_names().into_iter().chain(own)).into())
    }

    /// What reading a C scalar gives.
    pub(super) fn value_type(&self, ty: TypeId) -> Option<Ty> {
        self.types().scalar(ty, 0, None).map(|_| match self.types()[ty].kind {
            Kind::Bool => Ty::Bool,
            Kind::Pointer(target) => Ty::Ptr(target),
            _ => Ty::Int,
        })
    }

    /// The C type that holds a scalar value.
    pub(super) fn c_type_of(&mut self, ty: &Ty) -> Option<TypeId> {
        match *ty {
            Ty::Int => Some(Types::LONG_LONG),
            Ty::Bool => Some(Types::BOOL),
            Ty::Ptr(target) => Some(self.program.types_mut().pointer_to(target)),
            _ => None,
        }
    }

    pub(super) fn element_type(&self, collection: &Expr) -> Check<Ty> {
        match &collection.ty {
            Ty::Seq(element) | Ty::Set(element) => Ok((**element).clone()),
            other => {
                let message = format!("expected a sequence or a set, found `{}`", self.show(other));
                match other {
                    Ty::Ptr(_) => refuse(collection.span, message, "`p[0..n]` reads n elements"),
                    _ => fail(collection.span, message),
                }
            }
        }
    }

    /// A type as the user would write it.
    pub(super) fn show(&self, ty: &Ty) -> String {
        match ty {
            Ty::Unit => "_".into(),
            Ty::Int => "int".into(),
            Ty::Bool => "bool".into(),
            Ty::Ptr(target) => format!("*{}", self.types()[*target].name),
            Ty::Seq(element) => format!("seq<{}>", self.show(element)),
            Ty::Set(element) => format!("set<{}>", self.show(element)),
            Ty::Record(fields) => {
                let each = fields.iter().map(|(name, ty)| format!("{name}: {}", self.show(ty)));
                format!("{{ {} }}", each.collect::<Vec<_>>().join(", "))
            }
        }
    }
}
