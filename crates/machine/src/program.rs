//! A module with its addresses fixed, and its functions compiled as they are first called.

use std::fmt;
use std::sync::{Mutex, OnceLock};

use heapwright_heap::address;
use rustc_hash::FxHashMap;

use crate::code::Code;
use crate::compile::compile;
use crate::ir::{FunctionId, GlobalId, Module, Name, Operand, Selector, Tag};
use crate::memory::Spare;
use crate::permanent::Deed;
use crate::runtime::{Dispatch, MAX_FUNCTIONS, Runtime};

/// Functions lie below the windows of objects, far above any small integer.
const FIRST_FUNCTION: u64 = 1 << 40;
const FUNCTION_SPACING: u64 = 16;

pub struct Program {
    module: Module,
    globals: Vec<u64>,
    functions: Vec<u64>,
    by_address: FxHashMap<u64, FunctionId>,
    /// `None` for a function that has no body, or is intercepted.
    code: Vec<OnceLock<Option<Box<Code>>>>,
    intercepted: Vec<FunctionId>,
    pub(crate) dispatch: Option<Dispatch>,
    /// What its machines have done permanently, in order.
    pub(crate) deeds: Mutex<Vec<Deed>>,
    pub(crate) spares: Mutex<Vec<Spare>>,
}

impl fmt::Debug for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Program").field("functions", &self.functions.len()).finish_non_exhaustive()
    }
}

impl Program {
    /// Global `i` is object `i` of every machine's memory.
    pub fn new(module: Module) -> Program {
        Program::placed(module, &|_| None)
    }

    /// For running on another process's memory, where `place` says that the symbols lie.
    pub fn placed(module: Module, place: &dyn Fn(&Name) -> Option<u64>) -> Program {
        let globals = (module.globals.iter().enumerate())
            .map(|(index, global)| place(&global.name).unwrap_or(address::of(index)))
            .collect();
        let own = (FIRST_FUNCTION..).step_by(FUNCTION_SPACING as usize);
        let functions: Vec<u64> = (module.functions.iter().zip(own))
            .map(|(function, own)| place(&function.name).unwrap_or(own))
            .collect();
        let by_address = functions.iter().copied().zip(0..).collect();
        let code = module.functions.iter().map(|_| OnceLock::new()).collect();
        let (intercepted, dispatch, deeds, spares) = Default::default();
        Program {
            module,
            globals,
            functions,
            by_address,
            code,
            intercepted,
            dispatch,
            deeds,
            spares,
        }
    }

    /// A program whose functions all come from a runtime. The module has only globals.
    pub fn with_runtime(module: Module, runtime: Box<dyn Runtime>) -> Program {
        let code = (0..MAX_FUNCTIONS).map(|_| OnceLock::new()).collect();
        Program { code, dispatch: Some(Dispatch::new(runtime)), ..Program::new(module) }
    }

    #[inline]
    pub fn runtime(&self) -> Option<&dyn Runtime> {
        self.dispatch.as_ref().map(|dispatch| &*dispatch.runtime)
    }

    /// The runtime's answer for objects with this tag, or 0 if there is no runtime.
    pub fn select(&self, selector: Selector, tag: Tag) -> u32 {
        self.dispatch.as_ref().map_or(0, |dispatch| dispatch.select(selector, tag))
    }

    /// A call of this function will stop the machine, whether or not it has a body.
    pub fn intercept(&mut self, function: FunctionId) {
        self.intercepted.push(function);
        self.code[function as usize] = OnceLock::from(None);
    }

    pub fn module(&self) -> &Module {
        &self.module
    }

    /// The function that `unit` knows by this name.
    pub fn function(&self, name: &str, unit: usize) -> Option<FunctionId> {
        if let Some(runtime) = self.runtime() {
            return runtime.entry(name);
        }
        find(self.module.functions.iter().map(|function| &function.name), name, unit)
    }

    /// The global that `unit` knows by this name.
    pub fn global(&self, name: &str, unit: usize) -> Option<GlobalId> {
        find(self.module.globals.iter().map(|global| &global.name), name, unit)
    }

    /// The address of the global or the function that `unit` knows by this name.
    pub fn address_of(&self, name: &str, unit: usize) -> Option<u64> {
        let global = self.global(name, unit).map(|id| self.globals[id as usize]);
        global.or_else(|| self.function(name, unit).map(|id| self.functions[id as usize]))
    }

    pub fn function_at(&self, address: u64) -> Option<FunctionId> {
        match self.dispatch {
            Some(_) => FunctionId::try_from(address).ok(),
            None => self.by_address.get(&address).copied(),
        }
    }

    pub fn is_intercepted(&self, function: FunctionId) -> bool {
        self.intercepted.contains(&function)
    }

    /// Turns a symbol into its address.
    pub fn resolve(&self, operand: Operand) -> Operand {
        match operand {
            Operand::Global(id, offset) => {
                Operand::Const((self.globals[id as usize] as i64).wrapping_add(offset))
            }
            Operand::Function(id) if self.dispatch.is_some() => Operand::Const(id.into()),
            Operand::Function(id) => Operand::Const(self.functions[id as usize] as i64),
            other => other,
        }
    }

    #[inline]
    pub(crate) fn code(&self, id: FunctionId) -> Option<&Code> {
        self.code[id as usize].get_or_init(|| self.load(id).map(Box::new)).as_deref()
    }

    #[cold]
    fn load(&self, id: FunctionId) -> Option<Code> {
        if let Some(runtime) = self.runtime() {
            return Some(compile(self, id, &runtime.function(id)));
        }
        let function = &self.module.functions[id as usize];
        (!function.blocks.is_empty()).then(|| compile(self, id, function))
    }
}

/// A unit's own name hides a shared one.
fn find<'a>(names: impl Iterator<Item = &'a Name>, text: &str, unit: usize) -> Option<u32> {
    let visible = |name: &Name| name.text == text && name.unit.is_none_or(|own| own == unit);
    let candidates = names.zip(0..).filter(|(name, _)| visible(name));
    candidates.max_by_key(|(name, _)| name.unit).map(|(_, id)| id)
}
