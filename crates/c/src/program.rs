//! A C program as the checker and the runner see it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use heapwright_heap::{TypeId, Types};
use heapwright_shape::{Build, Entity, MacroArg, Program};

use crate::compiler::{Compiler, Options};
use crate::dwarf::{Catalog, Converter, NodeId};
use crate::macros::{self, Trial};
use crate::preprocess::Inputs;
use crate::probe::Answer;
use crate::scan::{Role, Scan};
use crate::settings::Settings;
use crate::unit::Unit;
use crate::{entities, globals, plan, scalars};
use heapwright_toolchain::Error;

pub struct CProgram {
    pub compiler: Compiler,
    /// Never empty: without sources there is one unit that includes nothing.
    pub units: Vec<Unit>,
    /// Every path in them is absolute.
    pub link_flags: Vec<String>,
    pub env: Vec<(String, String)>,
    types: Types,
    /// Its first catalogs are those of the units, in order.
    converter: Converter,
    entities: BTreeMap<String, Result<Option<Entity>, String>>,
    /// One for each unit.
    known: Vec<Known>,
}

struct Known {
    scan: Scan,
    inputs: Inputs,
    answers: BTreeMap<String, Answer>,
}

impl CProgram {
    pub fn open(build: &Build, options: &Options) -> Result<CProgram, Error> {
        CProgram::open_with(Compiler::find(options)?, build, options)
    }

    /// As [`CProgram::open`], with a compiler that was found already.
    pub fn open_with(
        compiler: Compiler,
        build: &Build,
        options: &Options,
    ) -> Result<CProgram, Error> {
        let settings = Settings::read(build, options)?;
        let (mut units, probes) = plan::choose(&compiler, &settings, &build.names)?;
        // The user's own libraries may hold the definitions, which ours would clash with.
        if !settings.links_own_code {
            plan::instantiate_inlines(&mut units, &probes);
        }
        let (mut types, mut converter) = (Types::default(), Converter::default());
        let unsigned =
            probes.iter().any(|probe| probe.scan.macros.contains_key("__CHAR_UNSIGNED__"));
        scalars::declare_char(&mut types, !unsigned);
        let mut known = Vec::new();
        for probe in probes {
            converter.add(probe.catalog);
            known.push(Known { scan: probe.scan, inputs: probe.inputs, answers: probe.answers });
        }
        let mut entities = BTreeMap::new();
        for name in &build.names {
            let answers = units.iter().zip(&known);
            let answers =
                answers.filter_map(|(unit, known)| Some((unit, known.answers.get(name)?)));
            entities
                .insert(name.clone(), entities::resolve(name, answers, &mut converter, &mut types));
        }
        let Settings { link_flags, env, .. } = settings;
        let mut program =
            CProgram { compiler, units, link_flags, env, types, converter, entities, known };
        program.update_units();
        Ok(program)
    }

    /// The user's own sources, headers and libraries. Those of the system differ from machine to machine.
    pub fn own_files(&self) -> std::collections::BTreeSet<std::path::PathBuf> {
        let all = self
            .known
            .iter()
            .flat_map(|known| known.inputs.paths())
            .chain(self.link_flags.iter().map(std::path::Path::new));
        all.filter(|path| path.is_absolute() && path.is_file() && !path.starts_with("/usr"))
            .map(Into::into)
            .collect()
    }

    /// It changes whenever what is compiled does, on this machine.
    pub fn key(&self) -> heapwright_toolchain::stamp::Key {
        let start = heapwright_toolchain::stamp::Key::default()
            .with(self.compiler.version())
            .with_words(&self.link_flags);
        let units = self.known.iter().zip(&self.units);
        units.fold(start, |key, (known, unit)| {
            key.with(known.inputs.digest.to_string()).with_words(&unit.flags)
        })
    }

    /// A whole program, of which nothing is asked. It has no types or names, so it may be for any target.
    pub fn unprobed(build: &Build, options: &Options) -> Result<CProgram, Error> {
        let (compiler, settings) = (Compiler::find(options)?, Settings::read(build, options)?);
        let (units, (types, converter, entities, known)) =
            (plan::untried(&settings)?, Default::default());
        let Settings { link_flags, env, .. } = settings;
        Ok(CProgram { compiler, units, link_flags, env, types, converter, entities, known })
    }

    /// The link address and size of each writable variable that `objects` define, in order of
    /// address. Sizes leave out redzones. Thread-local variables and instrumentation's own data
    /// are not listed. The objects need no debug information.
    pub fn writable_globals(
        &self,
        executable: &Path,
        objects: &[PathBuf],
    ) -> Result<Vec<(u64, u64)>, Error> {
        globals::writable(executable, objects)
    }

    /// What the compiler said of each unit's types.
    pub fn catalogs(&self) -> &[std::sync::Arc<Catalog>] {
        &self.converter.catalogs()[..self.units.len()]
    }

    /// The unit that declares a global or a function, and its type in that unit's catalog.
    pub fn declaration(&self, name: &str) -> Option<(usize, NodeId)> {
        self.known.iter().enumerate().find_map(|(unit, known)| match known.answers.get(name)? {
            Answer::Object(symbol) => Some((unit, symbol.ty)),
            _ => None,
        })
    }

    pub(crate) fn scan(&self, unit: usize) -> &Scan {
        &self.known[unit].scan
    }

    /// For each parameter of a function, whether it points to something `const`.
    pub(crate) fn read_only_params(&self, unit: usize, function: &str) -> Vec<bool> {
        match self.known[unit].answers.get(function) {
            Some(Answer::Object(f)) => self.converter.catalog(unit).read_only_params(f.ty),
            _ => Vec::new(),
        }
    }

    fn update_units(&mut self) {
        for unit in &mut self.units {
            unit.undeclared = self.converter.undeclared(&self.types, unit.index);
        }
    }

    /// The one type that `find` picks in the units where it picks any.
    fn agreed_type(
        &mut self,
        name: &str,
        find: impl Fn(&Catalog, &Known) -> Option<NodeId>,
    ) -> Result<Option<TypeId>, String> {
        let mut found = Vec::new();
        for (unit, known) in self.units.iter().zip(&self.known) {
            if let Some(node) = find(self.converter.catalog(unit.index), known) {
                found.push((unit, self.converter.convert(&mut self.types, unit.index, node)));
            }
        }
        // A unit that only declares a tag has no say against those that define it.
        let is_declaration = |ty: TypeId| self.converter.is_incomplete(ty);
        if !found.iter().all(|&(_, ty)| is_declaration(ty)) {
            found.retain(|&(_, ty)| !is_declaration(ty));
        }
        let Some(&(first, ty)) = found.first() else { return Ok(None) };
        match found.iter().find(|other| other.1 != ty) {
            Some((other, _)) => Err(format!(
                "`{name}` is ambiguous: {} and {} define it differently",
                first.name(),
                other.name()
            )),
            None => Ok(Some(ty)),
        }
    }

    fn find_type(&mut self, name: &str) -> Result<Option<TypeId>, String> {
        let words: Vec<&str> = name.split_whitespace().collect();
        if let [keyword @ ("struct" | "union" | "enum"), tag] = words[..] {
            return self.agreed_type(name, |catalog, _| catalog.tag(keyword, tag));
        }
        if let Some(ty) = scalars::spelled(&mut self.types, &words) {
            return Ok(Some(ty));
        }
        let typedef = self.agreed_type(name, |catalog, known| match known.answers.get(name) {
            Some(Answer::Type(node)) => Some(*node),
            _ => catalog.typedefs.get(name).copied(),
        })?;
        let tag = self.agreed_type(name, |catalog, _| {
            ["struct", "union", "enum"].iter().find_map(|keyword| catalog.tag(keyword, name))
        });
        match (typedef, tag) {
            // After `typedef struct node *node;`, `*node` is meant to point to the struct.
            (Some(ty), Ok(Some(tag))) if self.types.pointee(ty) == Some(tag) => Ok(Some(tag)),
            (Some(ty), _) => Ok(Some(ty)),
            (None, tag) => Ok(tag?.or_else(|| scalars::standard(&mut self.types, name))),
        }
    }
}

impl Program for CProgram {
    fn types(&self) -> &Types {
        &self.types
    }

    fn types_mut(&mut self) -> &mut Types {
        &mut self.types
    }

    fn type_named(&mut self, name: &str) -> Result<Option<TypeId>, String> {
        let before = self.types.ids().count();
        let found = self.find_type(name);
        if self.types.ids().count() != before {
            self.update_units();
        }
        found
    }

    fn entity(&self, name: &str) -> Result<Option<Entity>, String> {
        self.entities.get(name).cloned().unwrap_or(Ok(None))
    }

    fn expand(
        &mut self,
        name: &str,
        args: &[MacroArg],
        value: bool,
    ) -> Result<(usize, TypeId), String> {
        let trial = Trial::new(name, args, value, &self.types);
        let mut order: Vec<usize> = (0..self.units.len()).collect();
        order.retain(|&unit| self.known[unit].scan.macros.contains_key(name));
        // A unit that knows the arguments' types is likelier to work, or to fail for the real reason.
        order.sort_by_key(|&unit| {
            let unknown = |ty| !self.units[unit].declares(self.types.pointee(ty).unwrap_or(ty));
            let is_unknown = |arg: &&MacroArg| match **arg {
                MacroArg::Variable(_, ty) | MacroArg::AddressOf(_, ty) => unknown(ty),
                MacroArg::Word(_) => false,
            };
            args.iter().filter(is_unknown).count()
        });
        let mut first_error = None;
        for unit in order {
            match trial.run(&self.compiler, &self.units[unit], &self.known[unit].inputs) {
                Ok(None) => return Ok((unit, Types::VOID)),
                Ok(Some((catalog, node))) => {
                    let catalog = self.converter.add(catalog);
                    let ty = self.converter.convert(&mut self.types, catalog, node);
                    self.update_units();
                    return Ok((unit, ty));
                }
                Err(error) => first_error = first_error.or(Some(macros::reasons(&error))),
            }
        }
        Err(first_error.unwrap_or_else(|| format!("no source defines a macro `{name}`")))
    }

    fn type_names(&self) -> Vec<String> {
        let declared = self.known.iter().flat_map(|Known { scan, .. }| {
            let typedefs = scan.roles.iter().filter(|(_, role)| **role == Role::Typedef);
            typedefs.map(|(name, _)| name).chain(scan.tags.keys())
        });
        suggestions(declared.map(String::as_str).chain(scalars::names()))
    }

    fn value_names(&self) -> Vec<String> {
        let declared = self.known.iter().flat_map(|Known { scan, .. }| {
            let values = scan.roles.iter().filter(|(_, role)| **role != Role::Typedef);
            values.map(|(name, _)| name).chain(scan.macros.keys())
        });
        suggestions(declared.map(String::as_str))
    }
}

/// Sorted, and without the compiler's names and ours.
fn suggestions<'a>(names: impl Iterator<Item = &'a str>) -> Vec<String> {
    let names = names.filter(|name| !name.starts_with("__") && !name.starts_with("heapwright_"));
    names.collect::<BTreeSet<_>>().into_iter().map(String::from).collect()
}
