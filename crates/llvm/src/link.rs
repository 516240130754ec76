//! Decides which definition each name means, and numbers what the module will hold.

use std::collections::VecDeque;
use std::path::PathBuf;

use heapwright_machine::ir::{Function, FunctionId, Global, GlobalId, Line, Module, Name, Operand};
use rustc_hash::FxHashMap;

use crate::read::{Definition, Linkage, Node, Symbol, Unit, unescape};

/// A symbol of one unit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Place {
    pub unit: usize,
    pub symbol: usize,
}

/// An entry of the module that is still to be filled in.
#[derive(Clone, Copy)]
pub enum Pending<'a> {
    Function(FunctionId, &'a str),
    Global(GlobalId, &'a str),
}

pub struct Linker<'u, 'a> {
    /// The last is the library.
    pub units: &'u [Unit<'a>],
    pub module: Module,
    /// Each comes with its unit.
    pub pending: VecDeque<(usize, Pending<'a>)>,
    /// The winner of each public name.
    public: FxHashMap<&'a str, Place>,
    numbered: FxHashMap<Place, Operand>,
    file_nodes: FxHashMap<(usize, Node), u32>,
    files: FxHashMap<PathBuf, u32>,
    records: FxHashMap<&'a str, u32>,
}

pub fn plain(escaped: &str) -> String {
    String::from_utf8_lossy(&unescape(escaped)).into()
}

impl<'u, 'a> Linker<'u, 'a> {
    pub fn new(units: &'u [Unit<'a>]) -> Linker<'u, 'a> {
        let mut linker = Linker {
            units,
            module: Module::default(),
            pending: VecDeque::new(),
            public: FxHashMap::default(),
            numbered: FxHashMap::default(),
            file_nodes: FxHashMap::default(),
            files: FxHashMap::default(),
            records: FxHashMap::default(),
        };
        for place in linker.places() {
            let Symbol { name, linkage, .. } = *linker.symbol(place);
            let rival = linker.public.get(name);
            if linkage != Linkage::Private
                && rival.is_none_or(|&rival| linker.rank(rival) < linker.rank(place))
            {
                linker.public.insert(name, place);
            }
        }
        linker
    }

    pub fn library(&self) -> usize {
        self.units.len() - 1
    }

    pub fn places(&self) -> impl Iterator<Item = Place> + use<'u, 'a> {
        let units = self.units.iter().enumerate();
        units.flat_map(|(unit, read)| {
            (0..read.symbols.len()).map(move |symbol| Place { unit, symbol })
        })
    }

    pub fn symbol(&self, place: Place) -> &'u Symbol<'a> {
        &self.units[place.unit].symbols[place.symbol]
    }

    /// The user's definitions beat the library's, and the largest of common variables wins.
    fn rank(&self, place: Place) -> (bool, Linkage, u64) {
        let Symbol { linkage, definition, .. } = *self.symbol(place);
        let size = match definition {
            Definition::Variable { value: Some(text), .. } if linkage == Linkage::Common => {
                self.units[place.unit].constant(text).map_or(0, |value| value.ty.size())
            }
            _ => 0,
        };
        (linkage > Linkage::Declared && place.unit != self.library(), linkage, size)
    }

    /// What a name means in a unit. The library keeps to its own symbols, but for weak ones.
    pub fn resolve(&self, unit: usize, name: &str) -> Option<Place> {
        let own = self.units[unit].find(name).map(|symbol| Place { unit, symbol });
        let bound = own.filter(|&own| match self.symbol(own).linkage {
            Linkage::Private => true,
            Linkage::Weak => false,
            _ => unit == self.library(),
        });
        bound.or_else(|| self.public.get(name).copied())
    }

    pub fn is_defined(&self, unit: usize, name: &str) -> bool {
        self.resolve(unit, name).is_some_and(|place| self.symbol(place).linkage > Linkage::Declared)
    }

    fn name(&self, place: Place) -> Name {
        let (symbol, unit) = (self.symbol(place).name, Some(place.unit));
        // Each unit may have a `main`, so they were compiled under other names.
        if symbol.starts_with("heapwright_main_") {
            return Name { text: "main".into(), unit };
        }
        let is_public = self.public.get(symbol) == Some(&place);
        Name { text: plain(symbol), unit: unit.filter(|_| !is_public) }
    }

    /// The address of a function or a variable, which joins the module if it is new.
    pub fn address(&mut self, place: Place) -> Operand {
        if let Some(&known) = self.numbered.get(&place) {
            return known;
        }
        let symbol = self.symbol(place);
        let name = self.name(place);
        let address = match symbol.definition {
            _ if symbol.linkage == Linkage::Optional => Operand::Const(0),
            Definition::Function(body) => {
                let id = self.module.functions.len() as FunctionId;
                let library = place.unit == self.library();
                self.module.functions.push(Function { name, library, ..Function::default() });
                self.pending.extend(body.map(|body| (place.unit, Pending::Function(id, body))));
                Operand::Function(id)
            }
            Definition::Variable { constant, value } => {
                let id = self.module.globals.len() as GlobalId;
                self.module.globals.push(Global { name, constant, ..Global::default() });
                self.pending.extend(value.map(|value| (place.unit, Pending::Global(id, value))));
                Operand::Global(id, 0)
            }
            Definition::Alias(_) => Operand::Undefined,
        };
        self.numbered.insert(place, address);
        address
    }

    /// The library has no lines that a user could look at.
    pub fn line(&mut self, unit: usize, location: Option<Node>) -> Option<Line> {
        let lines = &self.units[unit].lines;
        let (node, number) = lines.place(location.filter(|_| unit != self.library())?)?;
        let file = *self.file_nodes.entry((unit, node)).or_insert_with(|| {
            *self.files.entry(lines.path(node)).or_insert_with_key(|path| {
                self.module.files.push(path.clone());
                self.module.files.len() as u32 - 1
            })
        });
        Some(Line { file, number })
    }

    pub fn record(&mut self, name: &'a str) -> u32 {
        *self.records.entry(name).or_insert_with(|| {
            self.module.records.push(plain(name));
            self.module.records.len() as u32 - 1
        })
    }
}
