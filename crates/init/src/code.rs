//! Questions about the source's types.

use std::collections::HashMap;

use heapwright_c::{Function, Include, Outline, Record};
use heapwright_heap::{BoxKind, Kind, TypeId, Types};
use heapwright_shape::Program;

use crate::names::{is_keyword, is_plain, says};

pub struct Code<'a> {
    pub types: &'a Types,
    /// These are those of an [`Outline`]. Java has none.
    records: &'a [Record],
    functions: &'a [Function],
    pub globals: &'a [(String, TypeId)],
    pub constants: &'a [String],
    /// How a shape file spells each Java class.
    classes: Option<&'a HashMap<TypeId, String>>,
    /// Whether the sources are all headers, so that a library must define what they only declare.
    pub is_interface: bool,
}

/// A member of a struct, or of a struct embedded in it.
#[derive(Clone, Debug, PartialEq)]
pub struct Member {
    /// `link.next`.
    pub path: String,
    pub ty: TypeId,
}

impl Member {
    /// The last part of its path.
    pub fn name(&self) -> &str {
        self.path.rsplit('.').next().unwrap_or_default()
    }

    /// Its path without its name.
    pub fn holder(&self) -> &str {
        &self.path[..self.path.len() - self.name().len()]
    }

    pub fn says(&self, words: &str) -> bool {
        says(self.name(), words)
    }
}

/// Removes the first member that has the earliest of `words` and passes `test`.
pub fn take(
    members: &mut Vec<Member>,
    words: &str,
    test: impl Fn(TypeId) -> bool,
) -> Option<Member> {
    let find = |word| members.iter().position(|member| test(member.ty) && member.says(word));
    words.split(' ').find_map(find).map(|index| members.remove(index))
}

/// Removes the first member that passes `test`.
pub fn take_any(members: &mut Vec<Member>, test: impl Fn(&Member) -> bool) -> Option<Member> {
    members.iter().position(test).map(|index| members.remove(index))
}

impl<'a> Code<'a> {
    pub fn new(outline: &'a Outline) -> Self {
        let mut includes = outline.program.units.iter().flat_map(|unit| &unit.includes);
        let is_c = |include: &Include| matches!(include, Include::File(path) if path.extension().is_some_and(|end| end == "c"));
        let (Outline { records, functions, globals, constants, .. }, types) =
            (outline, outline.program.types());
        let is_interface = !includes.any(is_c);
        Code { types, records, functions, globals, constants, classes: None, is_interface }
    }

    pub fn of_classes(types: &'a Types, spellings: &'a HashMap<TypeId, String>) -> Self {
        let (records, functions, globals, constants, is_interface) = Default::default();
        Code {
            types,
            records,
            functions,
            globals,
            constants,
            classes: Some(spellings),
            is_interface,
        }
    }

    pub fn functions(&self) -> std::slice::Iter<'a, Function> {
        self.functions.iter()
    }

    /// The structs that a shape file can name.
    pub fn structs(&self) -> impl Iterator<Item = &'a Record> {
        self.records.iter().filter(|r| self.is_struct(r.ty) && self.name(r.ty).is_some())
    }

    /// How a shape file spells a type.
    pub fn name(&self, ty: TypeId) -> Option<String> {
        match &self.types[ty].kind {
            _ if let Some(classes) = self.classes => classes.get(&ty).cloned(),
            Kind::Pointer(target) => Some(format!("*{}", self.name(*target)?)),
            Kind::Void | Kind::Int { .. } | Kind::Float => Some(self.types[ty].name.clone()),
            Kind::Bool => Some("bool".into()),
            Kind::Enum { .. } => Some(self.types[ty].spelling.clone()),
            _ => {
                let record = self.records.iter().find(|record| record.ty == ty)?;
                let usable = |name: &&String| name.split(' ').all(is_plain) && !is_keyword(name);
                record.names.iter().find(usable).cloned()
            }
        }
    }

    /// The members that a shape file can name. An embedded link counts as one member.
    pub fn members(&self, ty: TypeId) -> Vec<Member> {
        let mut members = Vec::new();
        for field in self.types.fields(ty).iter().filter(|field| is_plain(&field.name)) {
            if self.is_struct(field.ty) && !self.is_link(field.ty) {
                let within = |inner: Member| format!("{}.{}", field.name, inner.path);
                let inner = self.members(field.ty).into_iter();
                members.extend(inner.map(|inner| Member { ty: inner.ty, path: within(inner) }));
            } else {
                members.push(Member { path: field.name.clone(), ty: field.ty });
            }
        }
        members
    }

    /// Whether a struct points to others of its kind.
    pub fn is_link(&self, ty: TypeId) -> bool {
        self.types.fields(ty).iter().any(|field| self.leads_to(field.ty, ty))
    }

    /// Whether `ty` is a pointer to `target`, or a pointer to or an array of such pointers.
    pub fn leads_to(&self, ty: TypeId, target: TypeId) -> bool {
        let inner = self.types.pointee(ty).or(self.array(ty).map(|(element, _)| element));
        let inner = self.java_array(ty).or(inner);
        self.points_to(ty, target) || inner.is_some_and(|inner| self.points_to(inner, target))
    }

    /// In Java, a reference to a superclass will do, short of `Object`.
    pub fn points_to(&self, ty: TypeId, target: TypeId) -> bool {
        let mut lineage =
            std::iter::successors(Some(target), |&of| self.types.class(of)?.superclass);
        lineage.any(|above| self.types.pointee(ty) == Some(above)) && !self.is_box(ty)
    }

    /// Whether it is a Java reference that may hold a number.
    pub fn is_box(&self, ty: TypeId) -> bool {
        self.types.pointee(ty).is_some_and(|class| self.types.boxes(class).is_some())
    }

    pub fn is_java_enum(&self, ty: TypeId) -> bool {
        self.types.pointee(ty).is_some_and(|of| self.types.boxes(of) == Some(BoxKind::Enum(of)))
    }

    /// The type of the elements, if it is a reference to a Java array.
    pub fn java_array(&self, ty: TypeId) -> Option<TypeId> {
        self.types.element(self.types.pointee(ty).filter(|_| self.types.is_java())?)
    }

    /// Whether `ty` is `**target`.
    pub fn is_slot(&self, ty: TypeId, target: TypeId) -> bool {
        self.types.pointee(ty).is_some_and(|inner| self.points_to(inner, target))
    }

    /// The element and the length, which is 0 for a flexible member.
    pub fn array(&self, ty: TypeId) -> Option<(TypeId, u64)> {
        match self.types[ty].kind {
            Kind::Array { element, length } => Some((element, length.unwrap_or(0))),
            _ => None,
        }
    }

    pub fn is_struct(&self, ty: TypeId) -> bool {
        matches!(self.types[ty].kind, Kind::Record { union: false, .. })
    }

    pub fn is_int(&self, ty: TypeId) -> bool {
        matches!(self.types[ty].kind, Kind::Int { .. })
    }

    /// Whether it reads as an `int`.
    pub fn is_number(&self, ty: TypeId) -> bool {
        matches!(self.types[ty].kind, Kind::Int { .. } | Kind::Enum { .. } | Kind::Float)
    }

    pub fn is_text(&self, ty: TypeId) -> bool {
        self.types.pointee(ty).is_some_and(|target| self.types[target].name == "char")
    }

    pub fn is_callback(&self, ty: TypeId) -> bool {
        self.types.pointee(ty).is_some_and(|to| matches!(self.types[to].kind, Kind::Function(_)))
    }

    /// A function of the source that a pointer of this type can hold.
    pub fn callback(&self, ty: TypeId) -> Option<&'a Function> {
        let Kind::Function(wanted) = &self.types[self.types.pointee(ty)?].kind else { return None };
        self.functions().find(|f| {
            let fits = f.params.iter().map(|param| &param.ty).eq(&wanted.params);
            let usable = f.body.is_some() && is_plain(&f.name) && !is_keyword(&f.name);
            fits && f.result == wanted.result && usable && f.name != "main"
        })
    }
}
