//! A program made by hand, so that these tests need no C compiler.

use std::collections::BTreeMap;

use heapwright_heap::{Field, Kind, Signature, Type, TypeId, Types};
use heapwright_shape::{Entity, MacroArg, Program};

/// `name type` for each member. `type:n` is a bit-field, and `type[n]` an array.
const RECORDS: &[(&str, &str)] = &[
    ("node", "key int, color color, left *node, right *node, parent *node"),
    ("tree", "root *node, count size_t"),
    ("avl", "key int, height int, left *avl, right *avl, parent *avl"),
    ("cell", "value int, next *cell, prev *cell"),
    ("link", "next *link, prev *link"),
    ("task", "id int, link link"),
    ("queue", "head link, size int"),
    ("rb_node", "parent_color size_t, left *rb_node, right *rb_node"),
    ("timer", "due int, rb rb_node"),
    (
        "entry",
        "tqe_next *item, tqe_prev **item, le_next *item, le_prev **item, sle_next *item, stqe_next *item",
    ),
    (
        "rb_entry",
        "rbe_left *item, rbe_right *item, rbe_parent *item, rbe_color int, spe_left *item, spe_right *item",
    ),
    ("item", "key int, entry entry, rb rb_entry"),
    (
        "head",
        "tqh_first *item, tqh_last **item, lh_first *item, slh_first *item, stqh_first *item, stqh_last **item, rbh_root *item, sph_root *item",
    ),
    ("vector", "data *int, length int"),
    ("table", "buckets **cell, width int"),
    ("number", "whole long, real double"),
    ("point", "x int, y int"),
    (
        "mixed",
        "flag bool, kind unsigned:3, weight double, name char[8], data *void, at point, number number, compare *compare_fn, secret *hidden, precise long_double, grid int[2], items int[0]",
    ),
];

/// The result, then the parameters.
const FUNCTIONS: &[(&str, &str)] = &[
    ("tree_insert", "int *tree int"),
    ("tree_find", "*node *tree *void"),
    ("tree_free", "void *tree"),
    ("touch", "void *void"),
    ("compare", "int *void *void"),
    ("hash", "size_t int"),
    ("configure", "void bool double *char"),
    ("mirror", "point point"),
    ("report", "int *char ..."),
    ("random", "long"),
    ("grab", "*void size_t"),
];

pub struct Fake {
    types: Types,
    named: BTreeMap<String, TypeId>,
    entities: BTreeMap<String, Entity>,
}

impl Fake {
    pub fn new() -> Self {
        let mut fake =
            Fake { types: Types::default(), named: BTreeMap::new(), entities: BTreeMap::new() };
        fake.scalars();
        for &(name, _) in RECORDS {
            fake.declare(name, 0, Kind::Opaque);
        }
        for &(name, members) in RECORDS {
            fake.define(name, members);
        }
        for &(name, signature) in FUNCTIONS {
            let ty = fake.function(signature);
            fake.entities.insert(name.into(), Entity::Function { ty, unit: 0, defined: true });
        }
        for (name, ty) in
            [("the_tree", "tree"), ("nil", "node"), ("slots", "int[4]"), ("first", "*cell")]
        {
            let ty = fake.parse(ty);
            fake.entities.insert(name.into(), Entity::Global { ty, unit: 0 });
        }
        for (name, value) in [("RED", 0), ("BLACK", 1), ("TAG_MASK", 3)] {
            fake.entities.insert(name.into(), Entity::Constant(value));
        }
        fake.entities.insert("INSERT".into(), Entity::Macro);
        fake
    }

    fn scalars(&mut self) {
        let (signed, unsigned) = (Kind::Int { signed: true }, Kind::Int { signed: false });
        for (alias, name, size, kind) in [
            ("void", "void", 0, Kind::Void),
            ("bool", "_Bool", 1, Kind::Bool),
            ("char", "char", 1, signed.clone()),
            ("int", "int", 4, signed.clone()),
            ("long", "long", 8, signed),
            ("unsigned", "unsigned int", 4, unsigned.clone()),
            ("size_t", "unsigned long", 8, unsigned),
            ("double", "double", 8, Kind::Float),
            ("long_double", "long double", 16, Kind::Opaque),
        ] {
            let ty = self.types.primitive(name, size, kind);
            self.named.extend([(alias.into(), ty), (name.into(), ty)]);
        }
        let variants = vec![("RED".into(), 0), ("BLACK".into(), 1)];
        self.declare("color", 4, Kind::Enum { signed: false, variants });
        self.declare("hidden", 0, Kind::Opaque);
        let compare = self.function("int *void *void");
        self.named.insert("compare_fn".into(), compare);
    }

    fn declare(&mut self, name: &str, size: u64, kind: Kind) {
        let spelling = format!("{} {name}", if size == 0 { "struct" } else { "enum" });
        let ty =
            Type { name: name.into(), spelling: spelling.clone(), size, align: size.max(1), kind };
        let ty = self.types.add(ty);
        self.named.extend([(name.into(), ty), (spelling, ty)]);
    }

    fn define(&mut self, name: &str, members: &str) {
        let union = name == "number";
        let (mut fields, mut size, mut align) = (Vec::new(), 0u64, 1);
        for member in members.split(", ") {
            let (name, ty) = member.split_once(' ').unwrap();
            let (ty, width) = ty.split_once(':').map_or((ty, None), |(ty, n)| (ty, n.parse().ok()));
            let ty = self.parse(ty);
            let offset = if union { 0 } else { size.next_multiple_of(self.types[ty].align) };
            size = size.max(offset + self.types[ty].size);
            align = align.max(self.types[ty].align);
            fields.push(Field { name: name.into(), ty, bit: offset * 8, width });
        }
        let record = self.types.get_mut(self.named[name]);
        (record.size, record.align) = (size.next_multiple_of(align), align);
        record.kind = Kind::Record { union, fields, views: Vec::new() };
    }

    fn function(&mut self, signature: &str) -> TypeId {
        let words = signature.split(' ').filter(|&word| word != "...");
        let mut params: Vec<_> = words.map(|word| self.parse(word)).collect();
        let result = params.remove(0);
        self.types.function(Signature { params, result, variadic: signature.ends_with("...") })
    }

    fn parse(&mut self, ty: &str) -> TypeId {
        if let Some(target) = ty.strip_prefix('*') {
            let target = self.parse(target);
            return self.types.pointer_to(target);
        }
        match ty.strip_suffix(']').and_then(|ty| ty.split_once('[')) {
            Some((element, length)) => {
                self.types.array_of(self.named[element], length.parse().ok())
            }
            None => self.named[ty],
        }
    }
}

impl Program for Fake {
    fn types(&self) -> &Types {
        &self.types
    }

    fn types_mut(&mut self) -> &mut Types {
        &mut self.types
    }

    fn type_named(&mut self, name: &str) -> Result<Option<TypeId>, String> {
        Ok(self.named.get(name).copied())
    }

    fn entity(&self, name: &str) -> Result<Option<Entity>, String> {
        match name {
            "ambiguous" => Err("two sources define `ambiguous`".into()),
            _ => Ok(self.entities.get(name).cloned()),
        }
    }

    fn expand(
        &mut self,
        _: &str,
        args: &[MacroArg],
        value: bool,
    ) -> Result<(usize, TypeId), String> {
        if args.is_empty() {
            return Err("too few arguments provided to function-like macro invocation".into());
        }
        Ok((0, if value { Types::INT } else { Types::VOID }))
    }

    fn type_names(&self) -> Vec<String> {
        self.named.keys().cloned().collect()
    }

    fn value_names(&self) -> Vec<String> {
        self.entities.keys().cloned().collect()
    }
}
