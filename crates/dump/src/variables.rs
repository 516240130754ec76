//! The variables of a heap: globals, those of its stopped frames, and a snapshot's roots.

use std::collections::HashSet;

use heapwright_heap::{TypeId, address};

use crate::core::unwind::Frame;
use crate::core::{Core, Module};
use crate::debug::location::{Context, Loss, Storage};
use crate::debug::{Linked, scopes};
use crate::reader::{Code, Dump, Reader, State};
use crate::snapshot::Snapshot;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Variable {
    pub name: String,
    pub home: Home,
    pub ty: TypeId,
    pub storage: Storage,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Home {
    /// One of a snapshot's roots.
    Root,
    /// `depth` counts the functions that have debug information, from 0 for the innermost.
    /// Thread 0 stopped the program.
    Frame { thread: usize, depth: usize, function: String, is_parameter: bool },
    /// The name of its source file, or of the function whose `static` it is.
    Global(String),
}

impl Variable {
    /// The function or file that tells it from its namesakes.
    pub fn within(&self) -> &str {
        match &self.home {
            Home::Root => "",
            Home::Frame { function: within, .. } | Home::Global(within) => within,
        }
    }

    /// A root of a snapshot, or a variable of the function in which the program stopped.
    pub fn is_innermost(&self) -> bool {
        matches!(self.home, Home::Root | Home::Frame { thread: 0, depth: 0, .. })
    }

    /// Its name as a root expression, with its function if that is not the innermost.
    pub fn expression(&self) -> String {
        match &self.home {
            Home::Frame { function, .. } if !self.is_innermost() => {
                format!("{function}::{}", self.name)
            }
            _ => self.name.clone(),
        }
    }
}

impl Reader {
    /// In the order in which a root's names are looked up: the innermost frame, the globals, then
    /// the callers and the other threads.
    pub fn variables(&mut self, dump: &Dump) -> Vec<Variable> {
        self.variables_named(dump, None)
    }

    /// Only those with this name, if there is one, which saves converting the others' types.
    pub(crate) fn variables_named(&mut self, dump: &Dump, name: Option<&str>) -> Vec<Variable> {
        let mut found = match (&dump.state, &mut self.code) {
            (State::Snapshot(snapshot), _) => of_snapshot(snapshot),
            (State::Core(core), Code::Linked(linked)) => {
                [globals(core, linked, name), locals(core, linked, name)].concat()
            }
            _ => Vec::new(),
        };
        found.retain(|variable| name.is_none_or(|name| name == variable.name));
        found.sort_by_key(|variable| !variable.is_innermost());
        found
    }

    /// The address of each global and function that the shape file names, if it has one.
    pub fn symbol_addresses(&mut self, dump: &Dump) -> Vec<Option<u64>> {
        if let (State::Hprof(dump), Code::Java(java)) = (&dump.state, &self.code) {
            return self.symbols.iter().map(|symbol| java.address_of(dump, symbol)).collect();
        }
        let names: Vec<String> = self.symbols.iter().map(|symbol| symbol.name.clone()).collect();
        names.iter().map(|name| self.address_of(dump, name)).collect()
    }

    /// That of a global or a function. A snapshot has only those that the shape file names.
    pub fn address_of(&mut self, dump: &Dump, name: &str) -> Option<u64> {
        let (State::Core(core), Code::Linked(linked)) = (&dump.state, &mut self.code) else {
            return self.symbols.iter().position(|symbol| symbol.name == name).map(address::of);
        };
        match globals(core, linked, Some(name)).first() {
            Some(Variable { storage: Storage::At(address), .. }) => Some(*address),
            _ => core.modules.iter().find_map(|module| linked_at(module, name, true)),
        }
    }

    /// The functions that were running in the thread that stopped, innermost first, as far as they
    /// have debug information.
    pub fn stack(&self, dump: &Dump) -> Vec<String> {
        let (State::Core(core), Code::Linked(linked)) = (&dump.state, &self.code) else {
            return Vec::new();
        };
        let frames = core.frames(0);
        let each = frames.iter().flat_map(|frame| running(core, linked, frame));
        each.map(|(_, activation)| activation.function).collect()
    }
}

fn of_snapshot(snapshot: &Snapshot) -> Vec<Variable> {
    let roots = snapshot.roots.iter().zip(&snapshot.instance.args).map(|(root, &value)| Variable {
        name: root.name.clone(),
        home: Home::Root,
        ty: root.ty,
        storage: Storage::Value(value as u64),
    });
    let globals = snapshot.symbols.iter().enumerate().map(|(index, symbol)| Variable {
        name: symbol.name.clone(),
        home: Home::Global(String::new()),
        ty: symbol.ty,
        storage: Storage::At(address::of(index)),
    });
    roots.chain(globals).collect()
}

fn linked_at(module: &Module, name: &str, or_static: bool) -> Option<u64> {
    let symbol = module.image.symbol_named(name).filter(|symbol| or_static || !symbol.is_local)?;
    Some(symbol.address.wrapping_add(module.bias))
}

fn globals(core: &Core, linked: &mut Linked, name: Option<&str>) -> Vec<Variable> {
    let (frames, mut seen, mut found) = (core.frames(0), HashSet::new(), Vec::new());
    for (index, global) in linked.globals(name) {
        let info = linked.infos[index].0.clone();
        let Some(module) = core.modules.iter().find(|module| module.image.path == info.image.path)
        else {
            continue;
        };
        if global.external && !seen.insert(global.name.clone()) {
            continue;
        }
        let unit = Some(info.units.get(global.unit));
        let own =
            global.storage(&Context { core, module, frame: frames.first(), base: None, unit });
        // The executable has its own copy of a library's variable that it uses.
        let is_final = std::ptr::eq(module, &core.modules[0]) && global.location.is_some();
        let shared =
            || core.modules.iter().find_map(|module| linked_at(module, &global.name, false));
        let storage =
            (global.external && !is_final).then(shared).flatten().map_or(own, Storage::At);
        // Link-time optimisation describes a static twice, once without its place.
        let is_echo = |known: &Variable| known.name == global.name;
        if storage == Storage::Lost(Loss::OptimisedAway) && found.iter().any(is_echo) {
            continue;
        }
        let home = Home::Global(global.function.clone().unwrap_or_else(|| info.file(global.unit)));
        let ty = linked.type_of(index, &global);
        found.push(Variable { name: global.name, home, ty, storage });
    }
    found
}

/// The functions of one frame, each with the index of its file's debug information.
fn running(core: &Core, linked: &Linked, frame: &Frame) -> Vec<(usize, scopes::Activation)> {
    let Some(module) = core.module_at(frame.at) else { return Vec::new() };
    let index = linked.infos.iter().position(|(info, _)| info.image.path == module.image.path);
    let context = Context { core, module, frame: Some(frame), base: None, unit: None };
    let within = |index: usize| {
        let found = scopes::activations(&linked.infos[index].0, context);
        found.into_iter().map(move |activation| (index, activation))
    };
    index.into_iter().flat_map(within).collect()
}

fn locals(core: &Core, linked: &mut Linked, name: Option<&str>) -> Vec<Variable> {
    let mut found = Vec::new();
    for thread in 0..core.threads() {
        let frames = core.frames(thread);
        let functions: Vec<_> =
            frames.iter().flat_map(|frame| running(core, linked, frame)).collect();
        for (depth, (index, activation)) in functions.into_iter().enumerate() {
            for (local, storage) in activation.variables {
                if name.is_none_or(|name| name == local.name) {
                    let ty = linked.type_of(index, &local);
                    let (function, is_parameter) =
                        (activation.function.clone(), local.is_parameter);
                    let home = Home::Frame { thread, depth, function, is_parameter };
                    found.push(Variable { name: local.name, home, ty, storage });
                }
            }
        }
    }
    found
}
