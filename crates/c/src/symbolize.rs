//! From an address in a program or library to functions, files and lines.

use std::collections::HashMap;
use std::ops::Range;
use std::path::{Path, PathBuf};

use object::{Object, ObjectSymbol, SymbolKind};

use crate::dwarf::{self, Bytes};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Frame {
    pub function: Option<String>,
    pub file: Option<PathBuf>,
    pub line: Option<u32>,
}

/// Reads each module once.
#[derive(Default)]
pub struct Symbolizer {
    modules: HashMap<PathBuf, Option<Module>>,
}

struct Module {
    debug: Option<addr2line::Context<Bytes>>,
    functions: Vec<(Range<u64>, String)>,
}

impl Symbolizer {
    pub fn new() -> Self {
        Self::default()
    }

    /// What is at `offset`, an address as the module was linked, innermost inlined frame first.
    /// It is empty if nothing is known. For a return address, pass one less.
    pub fn frames(&mut self, module: &Path, offset: u64) -> Vec<Frame> {
        let module = self.modules.entry(module.into()).or_insert_with(|| Module::open(module));
        let Some(module) = module else { return Vec::new() };
        let mut frames = module.described(offset).unwrap_or_default();
        if let Some((_, name)) = module.functions.iter().find(|(range, _)| range.contains(&offset))
        {
            let mut outermost = frames.pop().unwrap_or_default();
            outermost.function.get_or_insert_with(|| name.clone());
            frames.push(outermost);
        }
        frames
    }
}

impl Module {
    fn open(path: &Path) -> Option<Module> {
        let bytes = std::fs::read(path).ok()?;
        let file = object::File::parse(&*bytes).ok()?;
        let symbols = file.symbols().chain(file.dynamic_symbols());
        let functions =
            symbols.filter(|symbol| symbol.kind() == SymbolKind::Text).filter_map(|s| {
                Some((s.address()..s.address().checked_add(s.size())?, s.name().ok()?.to_string()))
            });
        let debug = dwarf::load(&file).ok().and_then(|d| addr2line::Context::from_dwarf(d).ok());
        Some(Module { debug, functions: functions.collect() })
    }

    fn described(&self, address: u64) -> Option<Vec<Frame>> {
        let mut found = self.debug.as_ref()?.find_frames(address).skip_all_loads().ok()?;
        let mut frames = Vec::new();
        while let Ok(Some(frame)) = found.next() {
            let location = frame.location.as_ref();
            frames.push(Frame {
                function: frame.function.and_then(|name| Some(name.raw_name().ok()?.into_owned())),
                file: location.and_then(|location| location.file).map(PathBuf::from),
                line: location.and_then(|location| location.line).filter(|&line| line > 0),
            });
        }
        Some(frames)
    }
}
