//! A small program's types, laid out as a C compiler would lay them out.

use heapwright_heap::{Field, Kind, Repr, Scalar, Schema, Symbol, Type, TypeId, Types, View};

pub struct Sample {
    /// Its one symbol is `struct item first;`.
    pub schema: Schema,
    /// `struct link { struct link *next; long long word; }`, with views `up` and `red` of `word`.
    pub link: TypeId,
    /// `struct item { int flags : 3; int key; struct link link; int slots[2]; }`
    pub item: TypeId,
    /// `struct blob { int length; int data[]; }`
    pub blob: TypeId,
    /// `union either { int small; struct link *link; }`
    pub either: TypeId,
    pub link_pointer: TypeId,
}

pub fn field(name: &str, ty: TypeId, byte: u64) -> Field {
    Field { name: name.into(), ty, bit: byte * 8, width: None }
}

pub fn record(name: &str, size: u64, union: bool, fields: Vec<Field>) -> Type {
    let kind = Kind::Record { union, fields, views: Vec::new() };
    Type { name: name.into(), spelling: format!("struct {name}"), size, align: 8, kind }
}

/// A tagged pointer and its tag, in the 64-bit field `holder`.
pub fn tag_views(types: &Types, holder: &Field, pointer: TypeId) -> Vec<View> {
    let whole = types.scalar(holder.ty, holder.bit, None).unwrap();
    let up = Scalar { ty: pointer, bit: holder.bit + 2, width: 62, repr: Repr::Pointer { low: 2 } };
    let red = Scalar { ty: Types::BOOL, bit: holder.bit, width: 1, repr: Repr::Bool };
    [("up", up), ("red", red)]
        .map(|(name, scalar)| View {
            name: name.into(),
            field: holder.name.clone(),
            holder: whole,
            scalar,
        })
        .into()
}

pub fn sample() -> Sample {
    let mut types = Types::default();
    let link = types.add(record("link", 16, false, Vec::new()));
    let link_pointer = types.pointer_to(link);
    let fields = vec![field("next", link_pointer, 0), field("word", Types::LONG_LONG, 8)];
    let views = tag_views(&types, &fields[1], link_pointer);
    types.get_mut(link).kind = Kind::Record { union: false, fields, views };

    let fields = vec![
        Field { width: Some(3), ..field("flags", Types::INT, 0) },
        field("key", Types::INT, 4),
        field("link", link, 8),
        field("slots", types.array_of(Types::INT, Some(2)), 24),
    ];
    let item = types.add(record("item", 32, false, fields));

    let data = types.array_of(Types::INT, None);
    let fields = vec![field("length", Types::INT, 0), field("data", data, 4)];
    let blob = types.add(record("blob", 4, false, fields));

    let fields = vec![field("small", Types::INT, 0), field("link", link_pointer, 0)];
    let either = types.add(record("either", 8, true, fields));

    let symbols = vec![Symbol { name: "first".into(), ty: item, unit: 0 }];
    Sample { schema: Schema { types, symbols }, link, item, blob, either, link_pointer }
}
