//! What Java adds to types: inheritance, and which references are boxes.
//!
//! A class is a record with a word for each field, inherited ones first, and at least one word. An
//! array is its elements alone. An object's type is its exact class, and nothing points into it.

use std::ops::RangeInclusive;

use crate::boxes::{BoxKind, Boxed};
use crate::types::{Field, Kind, TypeId, Types};

/// A class, an interface or an array type.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Class {
    /// As `Class.forName` takes it: `java.util.TreeMap$Entry`, `[I`.
    pub binary_name: String,
    pub superclass: Option<TypeId>,
    /// Every class and interface above it.
    pub supertypes: Vec<TypeId>,
    /// True of an interface too.
    pub is_abstract: bool,
    pub is_interface: bool,
    /// The shape file names it, so a reference of a wider type may be generated to lead to one.
    pub is_named: bool,
    /// The box that stands for a number where this type is declared.
    pub boxes: Option<BoxKind>,
    /// Nothing but those boxes is of this type.
    pub is_value: bool,
    /// Those of an enum, in order.
    pub constants: Vec<String>,
    /// The indexes of the fields that only count changes or cache a result.
    pub bookkeeping: Vec<usize>,
}

impl Field {
    /// Whether it is the `this$0` that leads from an inner class's object to the outer one.
    pub fn is_outer(&self) -> bool {
        self.name.trim_start_matches("super.").starts_with("this$")
    }
}

impl Types {
    #[inline]
    pub fn is_java(&self) -> bool {
        !self.classes.is_empty()
    }

    #[inline]
    pub fn class(&self, ty: TypeId) -> Option<&Class> {
        self.classes.get(ty.index())?.as_ref()
    }

    /// Makes a record or an array a class, if it is none yet.
    pub fn class_mut(&mut self, ty: TypeId) -> &mut Class {
        self.classes.resize(self.classes.len().max(ty.index() + 1), None);
        self.classes[ty.index()].get_or_insert_default()
    }

    pub fn class_named(&self, binary_name: &str) -> Option<TypeId> {
        self.ids().find(|&ty| self.class(ty).is_some_and(|class| class.binary_name == binary_name))
    }

    /// Whether every `sub` is a `sup`.
    #[inline]
    pub fn extends(&self, sub: TypeId, sup: TypeId) -> bool {
        if sub == sup || self.class(sub).is_some_and(|class| class.supertypes.contains(&sup)) {
            return true;
        }
        let referent = |array| self.pointee(self.element(array)?);
        referent(sub).zip(referent(sup)).is_some_and(|(sub, sup)| self.extends(sub, sup))
    }

    /// Whether one object can be of both types.
    pub fn overlap(&self, a: TypeId, b: TypeId) -> bool {
        let is_interface = |ty| self.class(ty).is_some_and(|class| class.is_interface);
        self.extends(a, b) || self.extends(b, a) || is_interface(a) || is_interface(b)
    }

    /// The type of an array's elements.
    #[inline]
    pub fn element(&self, array: TypeId) -> Option<TypeId> {
        match self[array].kind {
            Kind::Array { element, .. } => Some(element),
            _ => None,
        }
    }

    /// The box that a reference to this type holds, where it holds a number.
    #[inline]
    pub fn boxes(&self, ty: TypeId) -> Option<BoxKind> {
        self.class(ty)?.boxes
    }

    pub fn is_value(&self, ty: TypeId) -> bool {
        self.class(ty).is_some_and(|class| class.is_value)
    }

    /// The class of the boxes of a kind.
    pub fn box_class(&self, kind: BoxKind) -> Option<TypeId> {
        match kind {
            BoxKind::Enum(ty) => Some(ty),
            _ => self.ids().find(|&ty| self.is_value(ty) && self.boxes(ty) == Some(kind)),
        }
    }

    pub fn box_range(&self, kind: BoxKind) -> RangeInclusive<i128> {
        match (kind, self.box_class(kind).and_then(|ty| self.class(ty))) {
            (BoxKind::Enum(_), Some(class)) => 0..=class.constants.len() as i128 - 1,
            _ => kind.range(),
        }
    }

    /// The class of the box in a word, if it holds one.
    pub fn class_of_box(&self, word: u64) -> Option<TypeId> {
        self.box_class(Boxed::of(word)?.kind())
    }

    /// The classes of the objects that may be made for a reference to `declared`.
    pub fn choices(&self, declared: TypeId) -> Vec<TypeId> {
        if self.element(declared).is_some() {
            return vec![declared];
        }
        let fits = |&ty: &TypeId| {
            let can_be_made = |class: &Class| {
                !class.is_abstract && !class.is_value && (class.is_named || ty == declared)
            };
            self.class(ty).is_some_and(can_be_made) && self.extends(ty, declared)
        };
        let mut choices: Vec<TypeId> = self.ids().filter(fits).collect();
        // A bare `Object` is made only where nothing else will do.
        if choices.len() > 1 {
            choices.retain(|&ty| self.class(ty).is_some_and(|class| class.superclass.is_some()));
        }
        choices
    }

    /// The class that declares a field. It has the same index there, and its own name, where a
    /// subclass that hides it has a longer one.
    pub fn declarer(&self, mut record: TypeId, index: usize) -> TypeId {
        while let Some(above) = self.class(record).and_then(|class| class.superclass)
            && index < self.fields(above).len()
        {
            record = above;
        }
        record
    }

    /// What a field of this type holds when nothing needs it: zero, in a box where one fits.
    pub fn blank(&self, ty: TypeId) -> u64 {
        let kind = self.pointee(ty).and_then(|target| self.boxes(target));
        kind.filter(|&kind| !matches!(kind, BoxKind::Enum(_)) || !self.box_range(kind).is_empty())
            .map_or(0, |kind| kind.word(0))
    }

    /// A [`blank`](Self::blank), as Java source would have it.
    pub fn blank_literal(&self, ty: TypeId) -> String {
        match (Boxed::of(self.blank(ty)), &self[ty].kind) {
            (Some(boxed), _) => boxed.literal(self),
            (_, Kind::Pointer(_)) => "null".into(),
            (_, Kind::Bool) => "false".into(),
            _ => "0".into(),
        }
    }

    pub fn is_bookkeeping(&self, record: TypeId, index: usize) -> bool {
        self.class(record).is_some_and(|class| class.bookkeeping.contains(&index))
    }

    /// The words of an object that are not zero when nothing needs them, by index. The unused
    /// elements of an array are null.
    pub fn blanks(&self, ty: TypeId) -> impl Iterator<Item = (usize, u64)> {
        let fields = if self.is_java() { self.fields(ty) } else { &[] };
        let words = fields.iter().map(|field| (field.bit as usize / 64, self.blank(field.ty)));
        words.filter(|&(_, word)| word != 0)
    }
}
