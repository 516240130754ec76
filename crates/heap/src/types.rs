//! The program's types and their layout. Typedefs and qualifiers are already resolved.

use std::collections::HashMap;
use std::ops::Index;

use crate::classes::Class;
use crate::scalar::{Repr, Scalar};

/// Targets are 64-bit and little-endian.
pub const POINTER_BYTES: u64 = 8;

/// Two types are the same exactly when their ids are equal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct TypeId(u32);

impl TypeId {
    /// Its place in [`Types::ids`].
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }

    #[inline]
    pub fn from_index(index: usize) -> TypeId {
        TypeId(index as u32)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Type {
    /// What reports call it: `node`, `unsigned int`, `*node`.
    pub name: String,
    /// C text such that `SPELLING x;` and `SPELLING *p;` are declarations: `struct node`. In Java,
    /// the canonical name: `java.util.Map.Entry`.
    pub spelling: String,
    pub size: u64,
    pub align: u64,
    pub kind: Kind,
}

impl Type {
    /// What an object of this type is called, before its number. One that holds pointers is
    /// `node_ptr#2`, since `*node#2` would read as what some node points to.
    pub fn noun(&self) -> String {
        let target = self.name.trim_start_matches('*');
        match self.kind {
            Kind::Void => "object".into(),
            _ => target.to_string() + &"_ptr".repeat(self.name.len() - target.len()),
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Kind {
    Void,
    Bool,
    Int {
        signed: bool,
    },
    Enum {
        signed: bool,
        variants: Vec<(String, i128)>,
    },
    Float,
    Pointer(TypeId),
    /// No length, or zero, marks a flexible array member.
    Array {
        element: TypeId,
        length: Option<u64>,
    },
    Record {
        union: bool,
        fields: Vec<Field>,
        views: Vec<View>,
    },
    Function(Signature),
    /// Declared but never defined, or a scalar that is not modelled, such as `long double`.
    Opaque,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Signature {
    pub params: Vec<TypeId>,
    pub result: TypeId,
    pub variadic: bool,
}

/// A member of a struct or union. The members of an anonymous member are listed in its place.
#[derive(Clone, Debug, PartialEq)]
pub struct Field {
    pub name: String,
    pub ty: TypeId,
    /// Bits from the start of the record.
    pub bit: u64,
    /// The width of a bit-field.
    pub width: Option<u32>,
}

/// A name that a shape file gives to some bits of a field.
#[derive(Clone, Debug, PartialEq)]
pub struct View {
    pub name: String,
    /// The field that holds the bits, as C reaches it from the record: `link.parent_color`.
    pub field: String,
    /// The whole of that field, measured from the start of the record.
    pub holder: Scalar,
    /// The named bits, measured from the start of the record.
    pub scalar: Scalar,
}

/// Every type of one program.
#[derive(Clone, Debug)]
pub struct Types {
    list: Vec<Type>,
    by_name: HashMap<String, TypeId>,
    pointers: HashMap<TypeId, TypeId>,
    arrays: HashMap<(TypeId, Option<u64>), TypeId>,
    functions: HashMap<Signature, TypeId>,
    /// By [`TypeId::index`]. Empty for C.
    pub(crate) classes: Vec<Option<Class>>,
}

impl Default for Types {
    fn default() -> Self {
        let mut types = Types {
            list: Vec::new(),
            by_name: HashMap::new(),
            pointers: HashMap::new(),
            arrays: HashMap::new(),
            functions: HashMap::new(),
            classes: Vec::new(),
        };
        types.primitive("void", 0, Kind::Void);
        types.primitive("_Bool", 1, Kind::Bool);
        types.primitive("int", 4, Kind::Int { signed: true });
        types.primitive("long long", 8, Kind::Int { signed: true });
        types
    }
}

impl Index<TypeId> for Types {
    type Output = Type;

    fn index(&self, id: TypeId) -> &Type {
        &self.list[id.0 as usize]
    }
}

impl Types {
    pub const VOID: TypeId = TypeId(0);
    pub const BOOL: TypeId = TypeId(1);
    pub const INT: TypeId = TypeId(2);
    pub const LONG_LONG: TypeId = TypeId(3);

    /// Adds a type that is distinct from all others: a record or an enum.
    pub fn add(&mut self, ty: Type) -> TypeId {
        self.list.push(ty);
        TypeId(self.list.len() as u32 - 1)
    }

    /// For completing a record that refers to itself, and for adding views.
    pub fn get_mut(&mut self, id: TypeId) -> &mut Type {
        &mut self.list[id.0 as usize]
    }

    pub fn ids(&self) -> impl Iterator<Item = TypeId> + use<> {
        (0..self.list.len() as u32).map(TypeId)
    }

    /// The built-in type with this C name, added on first use.
    pub fn primitive(&mut self, name: &str, size: u64, kind: Kind) -> TypeId {
        if let Some(&id) = self.by_name.get(name) {
            return id;
        }
        let align = size.max(1);
        let id = self.add(Type { name: name.into(), spelling: name.into(), size, align, kind });
        self.by_name.insert(name.into(), id);
        id
    }

    pub fn pointer_to(&mut self, target: TypeId) -> TypeId {
        if let Some(&id) = self.pointers.get(&target) {
            return id;
        }
        let Type { name, spelling, .. } = &self[target];
        let gap = if spelling.ends_with('*') { "" } else { " " };
        let id = self.add(Type {
            name: format!("*{name}"),
            spelling: format!("{spelling}{gap}*"),
            size: POINTER_BYTES,
            align: POINTER_BYTES,
            kind: Kind::Pointer(target),
        });
        self.pointers.insert(target, id);
        id
    }

    /// The element type must be complete by now, because its size is copied.
    pub fn array_of(&mut self, element: TypeId, length: Option<u64>) -> TypeId {
        if let Some(&id) = self.arrays.get(&(element, length)) {
            return id;
        }
        let Type { name, spelling, size, align, .. } = &self[element];
        let count = length.map(|n| n.to_string()).unwrap_or_default();
        let id = self.add(Type {
            name: format!("{name}[{count}]"),
            spelling: format!("__typeof__({spelling}[{count}])"),
            size: size.saturating_mul(length.unwrap_or(0)),
            align: *align,
            kind: Kind::Array { element, length },
        });
        self.arrays.insert((element, length), id);
        id
    }

    pub fn function(&mut self, signature: Signature) -> TypeId {
        if let Some(&id) = self.functions.get(&signature) {
            return id;
        }
        let mut params: Vec<&str> = signature.params.iter().map(|&p| &*self[p].spelling).collect();
        match (params.is_empty(), signature.variadic) {
            (true, false) => params.push("void"),
            (false, true) => params.push("..."),
            _ => {}
        }
        let name = format!("{} ({})", self[signature.result].spelling, params.join(", "));
        let spelling = format!("__typeof__({name})");
        let kind = Kind::Function(signature.clone());
        let id = self.add(Type { name, spelling, size: 0, align: 1, kind });
        self.functions.insert(signature, id);
        id
    }

    pub fn pointee(&self, id: TypeId) -> Option<TypeId> {
        match self[id].kind {
            Kind::Pointer(target) => Some(target),
            _ => None,
        }
    }

    /// The fields of a record; none for any other type.
    pub fn fields(&self, id: TypeId) -> &[Field] {
        match &self[id].kind {
            Kind::Record { fields, .. } => fields,
            _ => &[],
        }
    }

    pub fn views(&self, id: TypeId) -> &[View] {
        match &self[id].kind {
            Kind::Record { views, .. } => views,
            _ => &[],
        }
    }

    /// How to read a value of type `ty` at `bit`, unless it is an aggregate or not modelled.
    pub fn scalar(&self, ty: TypeId, bit: u64, width: Option<u32>) -> Option<Scalar> {
        let repr = match self[ty].kind {
            Kind::Bool => Repr::Bool,
            Kind::Int { signed: true } | Kind::Enum { signed: true, .. } => Repr::Signed,
            Kind::Int { .. } | Kind::Enum { .. } => Repr::Unsigned,
            Kind::Float => Repr::Float,
            Kind::Pointer(_) => Repr::Pointer { low: 0 },
            _ => return None,
        };
        let width = width.unwrap_or(self[ty].size as u32 * 8);
        (1..=64).contains(&width).then_some(Scalar { ty, bit, width, repr })
    }

    /// Whether a record ends in a flexible array member, so that its objects vary in size.
    pub fn is_flexible(&self, id: TypeId) -> bool {
        match &self[id].kind {
            Kind::Array { length, .. } => length.unwrap_or(0) == 0,
            Kind::Record { fields, .. } => fields.last().is_some_and(|f| self.is_flexible(f.ty)),
            _ => false,
        }
    }

    /// The byte offsets of everything of type `wanted` in an object of `size` bytes and type `ty`.
    pub fn offsets_of(&self, wanted: TypeId, ty: TypeId, size: u64) -> Vec<u64> {
        if self.class(wanted).is_some() {
            return Vec::from_iter(self.extends(ty, wanted).then_some(0));
        }
        let mut offsets = Vec::new();
        self.visit(ty, size, &mut |part, offset| {
            if part == wanted && offsets.last() != Some(&offset) {
                offsets.push(offset);
            }
        });
        offsets
    }

    /// Calls `each` with the type and byte offset of an object and of all its members, outermost
    /// first. An object larger than its type is an array of it, or has a flexible array member.
    pub fn visit(&self, ty: TypeId, size: u64, each: &mut dyn FnMut(TypeId, u64)) {
        for index in 0..self.elements(ty, size) {
            self.visit_part(ty, index * self[ty].size, size, each);
        }
    }

    /// How many values of type `ty` make up an object of `size` bytes.
    pub fn elements(&self, ty: TypeId, size: u64) -> u64 {
        if self.is_flexible(ty) { 1 } else { size.checked_div(self[ty].size).unwrap_or(0) }
    }

    /// The length of an array member at `offset`. A flexible one runs to `end`.
    pub(crate) fn length(
        &self,
        element: TypeId,
        declared: Option<u64>,
        offset: u64,
        end: u64,
    ) -> u64 {
        let room = end.saturating_sub(offset).checked_div(self[element].size).unwrap_or(0);
        declared.filter(|&length| length > 0).unwrap_or(room)
    }

    fn visit_part(&self, ty: TypeId, offset: u64, end: u64, each: &mut dyn FnMut(TypeId, u64)) {
        each(ty, offset);
        match self[ty].kind {
            Kind::Record { ref fields, .. } => {
                for field in fields.iter().filter(|field| field.width.is_none()) {
                    self.visit_part(field.ty, offset + field.bit / 8, end, each);
                }
            }
            Kind::Array { element, length } => {
                for index in 0..self.length(element, length, offset, end) {
                    self.visit_part(element, offset + index * self[element].size, end, each);
                }
            }
            _ => {}
        }
    }

    /// Whether a value of type `outer` is, or has a member that is, an `inner` at byte `offset`.
    pub fn holds(&self, outer: TypeId, offset: u64, inner: TypeId) -> bool {
        if self.class(inner).is_some() {
            return offset == 0 && self.extends(outer, inner);
        } else if outer == inner && offset == 0 {
            return true;
        }
        match self[outer].kind {
            Kind::Record { ref fields, .. } => fields.iter().any(|field| {
                let rest = offset.checked_sub(field.bit / 8);
                field.width.is_none() && rest.is_some_and(|rest| self.holds(field.ty, rest, inner))
            }),
            Kind::Array { element, .. } => {
                let inside = offset < self[outer].size || self.is_flexible(outer);
                let rest = offset.checked_rem(self[element].size);
                inside && rest.is_some_and(|rest| self.holds(element, rest, inner))
            }
            _ => false,
        }
    }
}
