//! A linked program as the shape checker sees it: names come from debug information, and from the
//! shape file's sources only where that has none.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use heapwright_c::dwarf::{Catalog, Converter, NodeId};
use heapwright_c::{CProgram, scalars};
use heapwright_heap::{Kind, Repr, Symbol, TypeId, Types};
use heapwright_shape::{Entity, MacroArg, Program};

use super::Info;
use super::info::Declared;
use crate::expr;
use crate::memory::extract;

const KEYWORDS: [&str; 3] = ["struct", "union", "enum"];

/// Where a catalog comes from. The first rank that knows a name decides what it means.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    /// A unit that the shape file or a root points to.
    Preferred,
    Executable,
    Library,
    Source,
}

#[derive(Default)]
pub struct Linked {
    /// Each with the index of its first catalog in the converter. The executable's is first.
    pub infos: Vec<(Arc<Info>, usize)>,
    types: Types,
    converter: Converter,
    /// The rank and the file name of each catalog.
    origins: Vec<(Rank, String)>,
    entities: BTreeMap<String, Result<Entity, String>>,
    macros: OnceCell<HashMap<String, String>>,
}

impl Linked {
    /// With no program, but the types and symbols that a snapshot brings.
    pub fn declared(types: Types, symbols: Vec<Symbol>) -> Linked {
        let entity = |Symbol { name, ty, unit }| (name, Ok(Entity::Global { ty, unit }));
        Linked { types, entities: symbols.into_iter().map(entity).collect(), ..Linked::default() }
    }

    pub fn include(&mut self, info: Arc<Info>) {
        let rank = if self.infos.is_empty() { Rank::Executable } else { Rank::Library };
        let first = self.origins.len();
        for (unit, catalog) in info.catalogs.iter().enumerate() {
            self.converter.add(catalog.clone());
            self.origins.push((rank, info.file(unit)));
        }
        self.infos.push((info, first));
    }

    /// Favours the units with these file names, and those that define these globals.
    pub fn prefer(&mut self, files: &[&str], globals: &[&str]) {
        for (info, first) in &self.infos {
            let defined = info.globals.iter().filter(|global| global.location.is_some());
            let named = defined.filter(|global| globals.contains(&&*global.name));
            named.for_each(|global| self.origins[first + global.unit].0 = Rank::Preferred);
        }
        let named = self.origins.iter_mut().filter(|(_, file)| files.contains(&&**file));
        named.for_each(|(rank, _)| *rank = Rank::Preferred);
    }

    /// Works out what each name means, with `source` to fill the gaps.
    pub fn resolve(&mut self, names: &BTreeSet<String>, source: Option<&CProgram>) {
        let first = self.origins.len();
        for (catalog, unit) in
            source.iter().flat_map(|source| source.catalogs().iter().zip(&source.units))
        {
            self.converter.add(catalog.clone());
            self.origins.push((Rank::Source, unit.name()));
        }
        for name in names {
            let own = self.global(name).or_else(|| self.function(name));
            let own = own.or_else(|| self.constant(name, 0).map(Entity::Constant));
            let borrowed = |source: &CProgram| match (source.entity(name), source.declaration(name))
            {
                (Ok(Some(Entity::Global { .. } | Entity::Function { .. })), Some((unit, node))) => {
                    let ty = self.converter.convert(&mut self.types, first + unit, node);
                    Some(Ok(self.object(ty)))
                }
                (other, _) => other.transpose(),
            };
            if let Some(meaning) = own.map(Ok).or_else(|| source.and_then(borrowed)) {
                self.entities.insert(name.clone(), meaning);
            }
        }
    }

    fn object(&self, ty: TypeId) -> Entity {
        match self.types[ty].kind {
            Kind::Function(_) => Entity::Function { ty, unit: 0, defined: true },
            _ => Entity::Global { ty, unit: 0 },
        }
    }

    /// The type of a variable of `infos[info]`.
    pub fn type_of(&mut self, info: usize, variable: &Declared) -> TypeId {
        let (info, first) = &self.infos[info];
        let Some((unit, _)) = info.units.holder(variable.ty) else { return Types::VOID };
        self.converter.convert(&mut self.types, first + unit, variable.ty)
    }

    /// The globals, or those with one name, each with the index of its file. The likeliest meaning
    /// of a name comes first.
    pub fn globals(&self, name: Option<&str>) -> Vec<(usize, Declared)> {
        let mut found = Vec::new();
        for (index, (info, _)) in self.infos.iter().enumerate() {
            let named = info.globals.iter().filter(|global| name.is_none_or(|n| n == global.name));
            found.extend(named.map(|global| (index, global.clone())));
        }
        found.sort_by_key(|(index, global)| {
            let rank = self.origins[self.infos[*index].1 + global.unit].0;
            (global.function.is_some(), global.location.is_none(), rank, !global.external)
        });
        found
    }

    fn global(&mut self, name: &str) -> Option<Entity> {
        let found = self.globals(Some(name)).into_iter().find(|(_, g)| g.function.is_none());
        let (index, global) = found?;
        let ty = self.type_of(index, &global);
        let info = &self.infos[index].0;
        let fixed = || {
            info.units
                .holder(global.ty)
                .filter(|&(unit, _)| info.catalogs[unit].is_constant(global.ty))?;
            let scalar = self.types.scalar(ty, 0, None)?;
            let stored = || Some(extract(info.image.initial(info.link_address(&global)?)?, 0, 64));
            let is_integer = matches!(scalar.repr, Repr::Signed | Repr::Unsigned | Repr::Bool);
            scalar.decode(global.constant.or_else(stored).filter(|_| is_integer)? & scalar.ones())
        };
        Some(fixed().map_or(Entity::Global { ty, unit: 0 }, Entity::Constant))
    }

    fn function(&mut self, name: &str) -> Option<Entity> {
        let found = self.lookup(|catalog| Some(catalog.functions.get(name)?.ty));
        Some(self.object(found.first()?.1))
    }

    /// An enum constant, or a macro that stands for an integer. `depth` counts the macros that
    /// are being expanded.
    pub fn constant(&mut self, name: &str, depth: usize) -> Option<i128> {
        let lists = self.lookup(|catalog| catalog.enumerators.get(name).copied());
        let variant = |ty| match &self.types[ty].kind {
            Kind::Enum { variants, .. } => variants.iter().find(|(known, _)| known == name),
            _ => None,
        };
        if let Some((_, value)) =
            lists.iter().map(|list| list.1).chain(self.types.ids()).find_map(variant)
        {
            return Some(*value);
        }
        let macros = self.macros.get_or_init(|| {
            let mut macros = HashMap::new();
            self.infos.iter().for_each(|(info, _)| info.add_macros(&mut macros));
            macros
        });
        let body = macros.get(name)?.clone();
        expr::constant(&body, self, depth + 1)
    }

    /// Converts every struct, union and enum.
    pub fn convert_all(&mut self) {
        for (index, catalog) in self.converter.catalogs().to_vec().iter().enumerate() {
            for (_, node) in catalog.compounds() {
                self.converter.convert(&mut self.types, index, node);
            }
        }
    }

    /// The distinct types that `find` picks in the best rank that has any, each with its catalog.
    /// A mere declaration counts only if nothing defines the type.
    fn lookup(&mut self, find: impl Fn(&Catalog) -> Option<NodeId>) -> Vec<(usize, TypeId)> {
        let mut found = Vec::new();
        for index in 0..self.origins.len() {
            if let Some(node) = find(self.converter.catalog(index)) {
                let ty = self.converter.convert(&mut self.types, index, node);
                found.push(((self.converter.is_incomplete(ty), self.origins[index].0), index, ty));
            }
        }
        let (best, mut seen) = (found.iter().map(|found| found.0).min(), BTreeSet::new());
        found.retain(|&(rank, _, ty)| Some(rank) == best && seen.insert(ty));
        found.into_iter().map(|(_, index, ty)| (index, ty)).collect()
    }

    fn only(&self, name: &str, found: &[(usize, TypeId)]) -> Result<Option<TypeId>, String> {
        let [(first, _), (second, _), ..] = found else {
            return Ok(found.first().map(|one| one.1));
        };
        Err(format!(
            "`{name}` is ambiguous: {} and {} define it differently; name the right file with `source`",
            self.origins[*first].1, self.origins[*second].1
        ))
    }
}

impl Program for Linked {
    fn types(&self) -> &Types {
        &self.types
    }

    fn types_mut(&mut self) -> &mut Types {
        &mut self.types
    }

    fn type_named(&mut self, name: &str) -> Result<Option<TypeId>, String> {
        let words: Vec<&str> = name.split_whitespace().collect();
        if let Some(ty) = scalars::spelled(&mut self.types, &words) {
            return Ok(Some(ty));
        }
        let (keywords, word) = match &words[..] {
            [keyword, tag] if KEYWORDS.contains(keyword) => (&words[..1], *tag),
            _ => (&KEYWORDS[..], name),
        };
        let tags = self.lookup(|catalog| keywords.iter().find_map(|kind| catalog.tag(kind, word)));
        let mut typedefs = self.lookup(|catalog| catalog.typedefs.get(name).copied());
        // After `typedef struct node *node;`, `*node` is meant to point to the struct.
        typedefs.retain(|(_, ty)| !tags.iter().any(|tag| self.types.pointee(*ty) == Some(tag.1)));
        let found = self.only(name, if typedefs.is_empty() { &tags } else { &typedefs })?;
        let found = found.or_else(|| scalars::standard(&mut self.types, name));
        Ok(found.or_else(|| self.types.ids().find(|&ty| self.types[ty].name == word)))
    }

    fn entity(&self, name: &str) -> Result<Option<Entity>, String> {
        self.entities.get(name).cloned().transpose()
    }

    fn expand(&mut self, name: &str, _: &[MacroArg], _: bool) -> Result<(usize, TypeId), String> {
        Err(format!("a linked program cannot expand the macro `{name}`"))
    }

    fn type_names(&self) -> Vec<String> {
        let named = self.converter.catalogs().iter().flat_map(|catalog| {
            catalog.compounds().map(|(name, _)| name).chain(catalog.typedefs.keys().map(|k| &**k))
        });
        named
            .chain(scalars::names())
            .collect::<BTreeSet<_>>()
            .into_iter()
            .map(String::from)
            .collect()
    }

    fn value_names(&self) -> Vec<String> {
        let catalogs = self.converter.catalogs().iter();
        let named = catalogs.flat_map(|one| one.functions.keys().chain(one.enumerators.keys()));
        let globals = self.infos.iter().flat_map(|(info, _)| &info.globals).map(|g| &g.name);
        named.chain(globals).collect::<BTreeSet<_>>().into_iter().cloned().collect()
    }
}
