//! Turning the catalogs' types into the program's, on demand, with one id for each distinct type.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use heapwright_heap::{Field, Kind, Signature, Type, TypeId, Types};

use super::catalog::{Catalog, Compound, Label, MAX_DEPTH, Node, NodeId};
use super::same::same;
use crate::scalars;

/// A catalog's index, and a node in it.
type Place = (usize, NodeId);

#[derive(Default)]
pub struct Converter {
    catalogs: Vec<Arc<Catalog>>,
    compounds: HashMap<Place, TypeId>,
    /// The catalogs in which each compound type is defined and can be spelled.
    homes: HashMap<TypeId, Vec<usize>>,
    /// Tags without one definition, by their spelling.
    incomplete: HashMap<String, TypeId>,
    proven: HashMap<(usize, usize), HashSet<(NodeId, NodeId)>>,
    /// Records that have their size but not yet their fields. Putting these off breaks cycles.
    unfilled: Vec<(TypeId, Place)>,
}

impl Converter {
    /// Gives the catalog's index.
    pub fn add(&mut self, catalog: impl Into<Arc<Catalog>>) -> usize {
        self.catalogs.push(catalog.into());
        self.catalogs.len() - 1
    }

    pub fn catalog(&self, index: usize) -> &Catalog {
        &self.catalogs[index]
    }

    pub fn catalogs(&self) -> &[Arc<Catalog>] {
        &self.catalogs
    }

    /// Converts a type and all that it reaches.
    pub fn convert(&mut self, types: &mut Types, catalog: usize, node: NodeId) -> TypeId {
        let ty = self.outline(types, (catalog, node), 0);
        while let Some((record, (index, node))) = self.unfilled.pop() {
            let catalog = self.catalogs[index].clone();
            let field = |(name, member, bit): (&str, &super::catalog::Member, u64)| {
                let ty = self.outline(types, (index, member.ty), 0);
                Field { name: name.into(), ty, bit, width: member.width }
            };
            let converted = catalog.fields(node).into_iter().map(field).collect();
            // Only damaged debug information is refused, and the record then has no fields.
            types.set_fields(record, converted);
        }
        ty
    }

    pub fn is_incomplete(&self, ty: TypeId) -> bool {
        self.incomplete.values().any(|&incomplete| incomplete == ty)
    }

    /// The types so far that cannot be spelled, or are not complete, in a catalog's unit.
    pub fn undeclared(&self, types: &Types, catalog: usize) -> HashSet<TypeId> {
        // A type's parts have lower ids, unless it is a record.
        let (mut undeclared, mut unspellable) = (HashSet::new(), HashSet::new());
        for id in types.ids() {
            let lost = match &types[id].kind {
                Kind::Pointer(target) => unspellable.contains(target),
                Kind::Array { element, .. } => undeclared.contains(element),
                Kind::Function(Signature { params, result, .. }) => {
                    params.iter().chain([result]).any(|part| unspellable.contains(part))
                }
                _ if self.homes.get(&id).is_some_and(|homes| !homes.contains(&catalog)) => {
                    undeclared.insert(id);
                    // Any unit can point to a tagged record, by declaring its tag.
                    !["struct ", "union "].iter().any(|word| types[id].spelling.starts_with(word))
                }
                _ => false,
            };
            if lost {
                undeclared.insert(id);
                unspellable.insert(id);
            }
        }
        undeclared
    }

    /// Converts a type, but leaves the fields of records for later.
    fn outline(&mut self, types: &mut Types, (index, node): Place, depth: usize) -> TypeId {
        let catalog = self.catalogs[index].clone();
        let node = catalog.bare(node);
        let mut part = |types: &mut Types, node| self.outline(types, (index, node), depth + 1);
        match catalog.node(node) {
            _ if depth > MAX_DEPTH => Types::VOID,
            Node::Void | Node::Alias { .. } => Types::VOID,
            Node::Base { name, encoding, size } => base(types, name, *encoding, *size),
            Node::Pointer(target) => {
                let target = part(types, *target);
                types.pointer_to(target)
            }
            Node::Array { element, lengths, vector: true } => {
                let (size, element) =
                    (catalog.vector_size(*element, lengths), part(types, *element));
                let element = &types[element].spelling;
                let name = format!("__typeof__({element} __attribute__((vector_size({size}))))");
                scalars::opaque(types, &name, size, size)
            }
            Node::Array { element, lengths, .. } => {
                let element = part(types, *element);
                lengths.iter().rev().fold(element, |inner, &length| types.array_of(inner, length))
            }
            Node::Function { result, params, variadic } => {
                let result = part(types, *result);
                let params = params.iter().map(|&param| part(types, param)).collect();
                types.function(Signature { params, result, variadic: *variadic })
            }
            Node::Compound(compound) => match self.compounds.get(&(index, node)) {
                Some(&ty) => ty,
                None if compound.size.is_some() => self.define(types, (index, node), compound),
                None => self.complete(types, compound),
            },
        }
    }

    /// The definitions of `spelling` in all catalogs.
    fn definitions(&self, spelling: &str) -> Vec<Place> {
        let found = self.catalogs.iter().enumerate().filter_map(|(index, catalog)| {
            let &node = catalog.spelled.get(spelling)?;
            catalog.compound(node)?.size.map(|_| (index, node))
        });
        found.collect()
    }

    /// A tag that is only declared is the type that other units define, if they agree on one.
    fn complete(&mut self, types: &mut Types, declared: &Compound) -> TypeId {
        let name = declared.tag.clone().unwrap_or_default();
        let spelling = format!("{} {name}", declared.keyword);
        let defined = self.definitions(&spelling).into_iter();
        let defined: Vec<TypeId> = defined.map(|place| self.outline(types, place, 0)).collect();
        if let Some(&ty) = defined.first().filter(|&first| defined.iter().all(|ty| ty == first)) {
            return ty;
        }
        *self.incomplete.entry(spelling.clone()).or_insert_with(|| {
            let ty = types.add(Type { name, spelling, size: 0, align: 1, kind: Kind::Opaque });
            self.homes.insert(ty, Vec::new());
            ty
        })
    }

    fn define(&mut self, types: &mut Types, (index, node): Place, compound: &Compound) -> TypeId {
        let catalog = self.catalogs[index].clone();
        let label = catalog.labels.get(&node);
        let mut twins = label.map(|label| self.definitions(&label.spelling)).unwrap_or_default();
        twins.retain(|&(other, twin)| {
            let proven = self.proven.entry((index, other)).or_default();
            (other, twin) == (index, node)
                || same((&catalog, node), (&self.catalogs[other], twin), proven)
        });
        let known = twins.iter().find_map(|twin| self.compounds.get(twin).copied());
        let ty = known.unwrap_or_else(|| {
            let ty = types.add(new_type(&catalog, node, compound));
            self.unfilled.push((ty, (index, node)));
            ty
        });
        self.compounds.insert((index, node), ty);
        for &twin in &twins {
            self.compounds.entry(twin).or_insert(ty);
        }
        if !is_plain_enum(compound, label) {
            self.homes.entry(ty).or_default().extend(twins.iter().map(|twin| twin.0));
        }
        ty
    }
}

/// An enum without a tag or a typedef, which is spelled as its integer type: `__typeof__` cannot
/// be applied to a bit-field.
fn is_plain_enum(compound: &Compound, label: Option<&Label>) -> bool {
    compound.keyword == "enum" && label.is_none_or(|label| label.spelling.starts_with("__typeof__"))
}

fn new_type(catalog: &Catalog, node: NodeId, compound: &Compound) -> Type {
    let (size, label) = (compound.size.unwrap_or(0), catalog.labels.get(&node));
    // Only a type that is local to a function has no label.
    let Label { name, mut spelling } = label.cloned().unwrap_or_else(|| {
        let name = compound.tag.clone().unwrap_or_else(|| format!("unnamed_{node}"));
        Label { spelling: format!("{} {name}", compound.keyword), name }
    });
    let kind = if compound.keyword == "enum" {
        let signed = match catalog.node(catalog.bare(compound.base)) {
            Node::Base { encoding, .. } => is_signed(*encoding),
            _ => compound.variants.iter().any(|(_, value)| *value < 0),
        };
        if is_plain_enum(compound, label) {
            spelling = scalars::integer_name(size, signed).unwrap_or("int").into();
        }
        // clang writes the bits of an unsigned constant as if they were signed, or the reverse.
        let spare = 128 - 8 * size.clamp(1, 8);
        let fit = |value: i128| match signed {
            true => value << spare >> spare,
            false => ((value as u128) << spare >> spare) as i128,
        };
        let variants = compound.variants.iter().map(|(name, value)| (name.clone(), fit(*value)));
        Kind::Enum { signed, variants: variants.collect() }
    } else {
        Kind::Record { union: compound.keyword == "union", fields: Vec::new(), views: Vec::new() }
    };
    Type { name, spelling, size, align: catalog.alignment(node, 0), kind }
}

fn is_signed(encoding: gimli::DwAte) -> bool {
    matches!(encoding, gimli::DW_ATE_signed | gimli::DW_ATE_signed_char)
}

fn base(types: &mut Types, name: &str, encoding: gimli::DwAte, size: u64) -> TypeId {
    if name == "char" {
        return scalars::declare_char(types, is_signed(encoding));
    }
    let words: Vec<&str> = name.split(' ').collect();
    let known = scalars::spelled(types, &words).filter(|&ty| types[ty].size == size);
    let by_encoding = |types: &mut Types| match (encoding, size) {
        (gimli::DW_ATE_boolean, 1) => Some(Types::BOOL),
        (gimli::DW_ATE_float, 4) => scalars::spelled(types, &["float"]),
        (gimli::DW_ATE_float, 8) => scalars::spelled(types, &["double"]),
        (gimli::DW_ATE_complex_float, 8 | 16 | 32) => {
            let part = ["float", "double", "long double"][size as usize / 16];
            Some(scalars::opaque(types, &format!("_Complex {part}"), size, size / 2))
        }
        _ if name.contains("_BitInt") => {
            // `_BitInt` has one name for every width.
            let spelling = format!("{}({})", name.split('(').next()?, size.saturating_mul(8));
            Some(scalars::opaque(types, &spelling, size, size.min(8)))
        }
        (gimli::DW_ATE_signed | gimli::DW_ATE_signed_char, _) => {
            scalars::integer(types, size, true)
        }
        (gimli::DW_ATE_unsigned | gimli::DW_ATE_unsigned_char | gimli::DW_ATE_UTF, _) => {
            scalars::integer(types, size, false)
        }
        _ => None,
    };
    known.or_else(|| by_encoding(types)).unwrap_or_else(|| scalars::opaque(types, name, size, size))
}
