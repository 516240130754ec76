//! Gives each class a type, and with it every class that its fields can lead to.

use std::sync::Arc;

use heapwright_heap::{BoxKind, Field, Kind, POINTER_BYTES, Type, TypeId, Types};

use super::Catalogue;
use crate::class::{Class, flags};
use crate::descriptor::{PRIMITIVES, class_name, of_class};

/// Following the fields of these would take in most of the JDK, and they hold no data structure.
const CLOSED: [&str; 5] = [
    "java/lang/Class",
    "java/lang/ClassLoader",
    "java/lang/Module",
    "java/lang/Thread",
    "java/lang/Throwable",
];

impl Catalogue {
    /// The class, array or primitive that a descriptor names. A class that cannot be read is taken
    /// for an interface, since a field may name one that the program never uses.
    pub fn type_of(&mut self, descriptor: &str) -> TypeId {
        let ty = self.outline(descriptor);
        while let Some((ty, lineage)) = self.unfinished.pop() {
            self.add_fields(ty, &lineage);
        }
        ty
    }

    /// The type of a field, a parameter or a result with this descriptor.
    pub fn value_type(&mut self, descriptor: &str) -> TypeId {
        let ty = self.type_of(descriptor);
        self.held(ty)
    }

    fn held(&mut self, ty: TypeId) -> TypeId {
        if self.types.class(ty).is_some() { self.types.pointer_to(ty) } else { ty }
    }

    fn outline(&mut self, descriptor: &str) -> TypeId {
        if let Some(&known) = self.by_descriptor.get(descriptor) {
            return known;
        }
        let ty = match (descriptor.strip_prefix('['), class_name(descriptor)) {
            (Some(element), _) => self.array(descriptor, element),
            (None, Some(name)) => return self.class(name),
            (None, None) => self.primitive(descriptor),
        };
        self.by_descriptor.insert(descriptor.into(), ty);
        ty
    }

    fn primitive(&mut self, letter: &str) -> TypeId {
        let kind = match letter {
            "Z" => return Types::BOOL,
            "F" | "D" => Kind::Float,
            _ => Kind::Int { signed: letter != "C" },
        };
        let found = PRIMITIVES.into_iter().find(|&(known, ..)| known == letter);
        found.map_or(Types::VOID, |(_, name, size)| self.types.primitive(name, size, kind))
    }

    fn array(&mut self, descriptor: &str, element: &str) -> TypeId {
        let (of, object) = (self.outline(element), self.outline("Ljava/lang/Object;"));
        let (name, spelling) =
            (format!("{}[]", self.types[of].name), format!("{}[]", self.types[of].spelling));
        let kind = Kind::Array { element: self.held(of), length: None };
        let ty = self.types.add(Type { name, spelling, size: 0, align: POINTER_BYTES, kind });
        let class = self.types.class_mut(ty);
        class.binary_name = descriptor.replace('/', ".");
        (class.superclass, class.supertypes) = (Some(object), vec![object]);
        ty
    }

    fn class(&mut self, name: &str) -> TypeId {
        let lineage = self.classes.lineage(name).unwrap_or_default();
        let ancestry = self.classes.ancestry(name).unwrap_or_else(|_| lineage.clone());
        // From the top down, so that each finds those above it without recursion.
        for above in lineage.iter().skip(1).rev() {
            self.outline(&of_class(&above.name));
        }
        let words: usize = lineage.iter().map(|class| class.instance_fields().count()).sum();
        let spelling = self.canonical_name(name);
        let package = name.rfind('/').map_or(0, |slash| slash + 1);
        let ty = self.types.add(Type {
            name: spelling.get(package..).unwrap_or(&spelling).into(),
            spelling,
            size: words.max(1) as u64 * POINTER_BYTES,
            align: POINTER_BYTES,
            kind: Kind::Record { union: false, fields: Vec::new(), views: Vec::new() },
        });
        self.by_descriptor.insert(of_class(name), ty);
        self.types.class_mut(ty).binary_name = name.replace('/', ".");
        let mut above = Vec::from_iter(ancestry.iter().skip(1).map(|class| class.name.as_str()));
        if above.is_empty() && name != "java/lang/Object" {
            above.push("java/lang/Object");
        }
        let supertypes =
            Vec::from_iter(above.into_iter().map(|name| self.outline(&of_class(name))));
        let own = lineage.first();
        let constants =
            own.iter().flat_map(|class| class.constants()).map(|field| field.name.clone());
        let is_enum =
            own.is_some_and(|class| class.superclass.as_deref() == Some("java/lang/Enum"));
        let plain = BoxKind::PLAIN
            .into_iter()
            .find(|kind| name.strip_prefix("java/lang/") == Some(kind.name()));
        let value = plain.or(is_enum.then_some(BoxKind::Enum(ty)));
        let class = self.types.class_mut(ty);
        class.is_interface = own.is_none_or(|class| class.is(flags::INTERFACE))
            && plain.is_none()
            && !supertypes.is_empty();
        class.is_abstract =
            class.is_interface || own.is_some_and(|class| class.is(flags::ABSTRACT));
        (class.superclass, class.supertypes) = (supertypes.first().copied(), supertypes);
        (class.boxes, class.is_value) = (value.or(wider_box(name)), value.is_some());
        class.constants = constants.collect();
        if value.is_none() && !lineage.iter().any(|class| CLOSED.contains(&&*class.name)) {
            self.unfinished.push((ty, lineage));
        }
        ty
    }

    /// `java.util.Map.Entry`. A class without such a name keeps its `$`.
    fn canonical_name(&self, name: &str) -> String {
        let class = self.classes.find(name).ok().flatten();
        let nesting = class.as_ref().and_then(|class| class.nesting());
        match nesting.filter(|nested| nested.outer.len() < name.len()) {
            Some(nested) => {
                format!("{}.{}", self.canonical_name(&nested.outer), nested.simple_name)
            }
            None => name.replace('/', "."),
        }
    }

    fn add_fields(&mut self, ty: TypeId, lineage: &[Arc<Class>]) {
        let mut all: Vec<Field> = Vec::new();
        for field in lineage.iter().rev().flat_map(|class| class.instance_fields()) {
            if all.iter().any(|hidden| hidden.name == field.name) {
                let hidden = all
                    .iter_mut()
                    .filter(|hidden| hidden.name.trim_start_matches("super.") == field.name);
                hidden.for_each(|hidden| hidden.name.insert_str(0, "super."));
            }
            let declared = self.outline(&field.descriptor);
            let (name, bit) = (field.name.clone(), all.len() as u64 * POINTER_BYTES * 8);
            all.push(Field { name, ty: self.held(declared), bit, width: None });
        }
        if let Kind::Record { fields, .. } = &mut self.types.get_mut(ty).kind {
            *fields = all;
        }
    }
}

/// The box for a type that boxes fit, among other things.
fn wider_box(name: &str) -> Option<BoxKind> {
    match name {
        "java/lang/Object"
        | "java/lang/Number"
        | "java/lang/Comparable"
        | "java/io/Serializable" => Some(BoxKind::Integer),
        "java/lang/CharSequence" => Some(BoxKind::String),
        _ => None,
    }
}
