//! Gives numbers to routines, questions and static words as code first mentions them.

use std::path::PathBuf;
use std::sync::Arc;

use heapwright_heap::{BoxKind, Schema, Types};
use heapwright_jvm::{Class, JavaProgram};
use heapwright_machine::ir::{FunctionId, Global, GlobalId, Module, Operand, Selector, Tag};
use heapwright_machine::{MAX_FUNCTIONS, MAX_SELECTORS};
use rustc_hash::FxHashMap;

use crate::Result;
use crate::insn::Member;
use crate::kinds::{Kinds, OBJECT};
use crate::library::Reflection;
use crate::loader::Loader;
use crate::table::Table;

const MAX_WORDS: usize = 1 << 15;
/// The global that holds every word, but for the fields that are symbols of the schema.
const WORDS: GlobalId = 0;

/// A function of the machine.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Routine {
    /// It says what is not modelled.
    Missing(String),
    /// A class, and an index among its methods.
    Method(String, usize),
    /// What a driver calls.
    Entry(Member),
    Initialiser(String),
    /// It makes the constant, and puts it in its word.
    Constant(Constant),
    Raiser(&'static str),
    Boxer(BoxKind),
    /// It gives the address of the symbol with this name.
    Locator(String),
    /// It makes an array with this descriptor, from the lengths of several dimensions.
    Grid(String, usize),
    /// A method of the `Class` object for this descriptor.
    Reflection(Reflection, String),
}

/// An object that is made once.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Constant {
    Text(Vec<u16>),
    /// The `Class` object for a descriptor.
    Mirror(String),
    /// An object of this class, whose fields are zero.
    Instance(String),
}

/// What an object's class can be asked.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Question {
    /// Gives [`YES`] or [`NO`] for a descriptor.
    Fits(String),
    /// The same, of the class that a `Class` object describes.
    Describes(String),
    /// The selector of the question whether an object may be stored in this array.
    Element,
    /// These three give a function.
    Method {
        name: String,
        descriptor: String,
        package: Option<String>,
    },
    Mirror,
    Reflection(Reflection),
}

/// Null gives neither.
pub const YES: u32 = 1;
pub const NO: u32 = 2;

/// A static variable.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Word {
    /// It has bits for the uses of identity hash codes.
    Hashed,
    /// Named as its symbol would be.
    Field(String),
    Initialised(String),
    Constant(Constant),
}

pub struct Linker {
    pub loader: Loader,
    pub types: Types,
    pub kinds: Kinds,
    pub routines: Table<Routine>,
    pub questions: Table<Question>,
    words: Table<Word>,
    /// The static fields that instances can set, and their sizes. Each is a global of its own.
    cells: Vec<(String, u64)>,
    sources: FxHashMap<String, PathBuf>,
    /// The code is to run on unknown numbers; see [`symbolic_program`](crate::symbolic_program).
    pub is_symbolic: bool,
    /// It is to be read; see [`plain_program`](crate::plain_program).
    pub is_plain: bool,
    pub marks: crate::branches::Marks,
    /// Where a line starts that is watched.
    pub watched: Vec<(Routine, crate::insn::Label)>,
}

impl Linker {
    pub fn new(java: &JavaProgram, Schema { types, symbols }: &Schema) -> Linker {
        let cells = symbols.iter().filter(|symbol| types.class(symbol.ty).is_none());
        let compiled = java.compiled.iter().flat_map(|compiled| &compiled.classes);
        let missing = Routine::Missing("a call on what is no object".into());
        Linker {
            loader: Loader::new(java.classes.clone()),
            types: types.clone(),
            kinds: Kinds::new(),
            is_symbolic: false,
            is_plain: false,
            marks: Default::default(),
            watched: Vec::new(),
            routines: Table::new(missing, MAX_FUNCTIONS, "methods"),
            // Null answers 0 when it is asked for a selector, and any store into it fails later.
            questions: Table::new(Question::Fits(OBJECT.into()), MAX_SELECTORS, "selectors"),
            words: Table::new(Word::Hashed, MAX_WORDS, "static fields and constants"),
            cells: cells.map(|symbol| (symbol.name.clone(), types[symbol.ty].size)).collect(),
            sources: compiled
                .filter_map(|(name, path)| Some((name.clone(), path.clone()?)))
                .collect(),
        }
    }

    pub fn module(&self) -> Module {
        let sizes = [MAX_WORDS as u64 * 8].into_iter().chain(self.cells.iter().map(|cell| cell.1));
        let globals = sizes.map(|size| Global { size: Some(size), ..Global::default() }).collect();
        Module { globals, ..Module::default() }
    }

    pub fn tag(&self, descriptor: &str) -> Result<Tag> {
        self.kinds.tag(&self.loader, &self.types, descriptor, None)
    }

    /// One that cannot be numbered is the first, which says that something is not modelled.
    pub fn id(&self, routine: &Routine) -> FunctionId {
        self.routines.number(routine).unwrap_or(0)
    }

    pub fn selector(&self, question: &Question) -> Result<Selector> {
        self.questions.number(question)
    }

    pub fn is_cell(&self, name: &str) -> bool {
        self.cells.iter().any(|(cell, _)| cell == name)
    }

    pub fn address(&self, word: &Word) -> Result<Operand> {
        let is_it = |(cell, _): &(String, u64)| matches!(word, Word::Field(name) if name == cell);
        Ok(match self.cells.iter().position(is_it) {
            Some(cell) => Operand::Global(WORDS + 1 + cell as GlobalId, 0),
            None => Operand::Global(WORDS, i64::from(self.words.number(word)?) * 8),
        })
    }

    /// The file that a class was compiled from.
    pub fn source(&self, class: &Arc<Class>) -> PathBuf {
        self.sources.get(&class.name).cloned().unwrap_or_else(|| class.source_path())
    }
}

impl Word {
    pub fn field(class: &Class, name: &str) -> Word {
        Word::Field(format!("{}.{name}", class.binary_name()))
    }
}
