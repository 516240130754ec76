//! A translation unit: some of the user's sources, which other code can follow.

use std::collections::HashSet;
use std::path::PathBuf;

use heapwright_heap::TypeId;

/// The line of [`Unit::text`] that holds the first `#include`.
const FIRST_INCLUDE: usize = 2;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Include {
    /// An absolute path.
    File(PathBuf),
    /// A name on the include path, without its `<>`.
    System(String),
}

impl Include {
    pub(crate) fn is_header(&self) -> bool {
        !self.name().ends_with(".c")
    }

    pub(crate) fn is_same(&self, other: &Include) -> bool {
        match (self, other) {
            (Include::File(a), Include::File(b)) => a.canonicalize().ok() == b.canonicalize().ok(),
            _ => self == other,
        }
    }

    /// What messages call it.
    pub fn name(&self) -> String {
        match self {
            Include::File(path) => path.file_name().unwrap_or_default().to_string_lossy().into(),
            Include::System(name) => name.clone(),
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Unit {
    pub includes: Vec<Include>,
    /// Every path in them is absolute.
    pub flags: Vec<String>,
    /// Its place among the program's units.
    pub(crate) index: usize,
    /// `inline` functions that would have no external definition unless this unit gave one.
    pub(crate) instantiated: Vec<String>,
    pub(crate) undeclared: HashSet<TypeId>,
}

impl Unit {
    /// The `#include` lines. A `main` among them gets another name, so that ours can follow.
    pub fn text(&self) -> String {
        // Being function-like, the macro leaves members and variables called `main` alone.
        let mut text = format!("#define main(...) {}(__VA_ARGS__)\n", self.main());
        for include in &self.includes {
            text += &match include {
                // A header name has no escapes, but an absolute one works between `<>` too.
                Include::File(path) if path.to_string_lossy().contains('"') => {
                    format!("#include <{}>\n", path.display())
                }
                Include::File(path) => format!("#include \"{}\"\n", path.display()),
                Include::System(name) => format!("#include <{name}>\n"),
            };
        }
        text += "#undef main\n";
        for function in &self.instantiated {
            text += &format!("extern __typeof__({function}) {function};\n");
        }
        text
    }

    /// What its `main` is called, if it has one.
    pub fn main(&self) -> String {
        format!("heapwright_main_{}", self.index)
    }

    /// Whether the complete type can be spelled in this unit. A pointer, array or function type
    /// that was made outside this crate counts as declared, so ask about its parts.
    pub fn declares(&self, ty: TypeId) -> bool {
        !self.undeclared.contains(&ty)
    }

    /// Which of `includes` is on this line of the text.
    pub(crate) fn include_on(&self, line: usize) -> Option<usize> {
        line.checked_sub(FIRST_INCLUDE).filter(|&index| index < self.includes.len())
    }

    /// What messages call it: its `.c` file, or else its last header.
    pub fn name(&self) -> String {
        let source = self.includes.iter().find(|include| !include.is_header());
        source.or(self.includes.last()).map_or("the empty program".into(), Include::name)
    }
}
