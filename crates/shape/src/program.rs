//! The boundary with the real code: what a shape file asks of a front end, and what it learns.

use std::collections::BTreeSet;
use std::path::PathBuf;

use heapwright_heap::{Boxed, Symbol, TypeId, Types};

use crate::ir::Method;
use crate::source::Span;

/// The string of one build declaration, untouched.
#[derive(Clone, Debug, PartialEq)]
pub struct Setting {
    pub text: String,
    /// The absolute folder of the file that holds it. Paths in `text` are relative to this.
    pub folder: PathBuf,
    pub span: Span,
}

/// How to build and run the code, in the order declared.
#[derive(Clone, Debug, Default)]
pub struct Build {
    pub sources: Vec<Setting>,
    pub cflags: Vec<Setting>,
    pub ldflags: Vec<Setting>,
    pub pkg_config: Vec<Setting>,
    pub compile_commands: Vec<Setting>,
    pub env: Vec<Setting>,
    pub classes: Vec<Setting>,
    pub classpath: Vec<Setting>,
    /// Every name that the shape files use as a value, a function or a type and do not define.
    pub names: BTreeSet<String>,
}

impl Build {
    pub fn is_java(&self) -> bool {
        !self.classes.is_empty()
            || !self.classpath.is_empty()
            || self.sources.iter().any(|source| source.text.ends_with(".java"))
    }
}

/// A static field of a Java class.
#[derive(Clone, Debug, PartialEq)]
pub enum Static {
    Number(i128),
    Truth(bool),
    /// A string constant, or a constant of an enum.
    Boxed(Boxed),
    /// Its name is the class's binary name, a dot and the field's; see
    /// [`ExprKind::Symbol`](crate::ir::ExprKind::Symbol) for its type.
    Symbol(Symbol),
}

/// What a name means in the program. A `unit` is the translation unit to use it from.
#[derive(Clone, Debug, PartialEq)]
pub enum Entity {
    /// An enum constant, an integer macro or a `const` integer global.
    Constant(i128),
    Global {
        ty: TypeId,
        unit: usize,
    },
    /// `defined` is false when the sources only declare it.
    Function {
        ty: TypeId,
        unit: usize,
        defined: bool,
    },
    /// A function-like macro.
    Macro,
}

/// An argument of a macro, as far as its expansion's type depends on it.
#[derive(Clone, Debug, PartialEq)]
pub enum MacroArg {
    /// Text that is passed as it stands: a member, a type or a constant.
    Word(String),
    /// A C variable with this name and type.
    Variable(String, TypeId),
    /// The address of such a variable.
    AddressOf(String, TypeId),
}

/// The real code, as the checker sees it.
pub trait Program {
    fn types(&self) -> &Types;

    fn types_mut(&mut self) -> &mut Types;

    /// A typedef name, a tag, or a C scalar type such as `unsigned long`. With `struct`, `union` or
    /// `enum` in front it is only a tag. The error says why a name that exists cannot be used.
    fn type_named(&mut self, name: &str) -> Result<Option<TypeId>, String>;

    /// One of [`Build::names`]. The error says why a name that exists cannot be used.
    fn entity(&self, name: &str) -> Result<Option<Entity>, String>;

    /// The unit in which this use of a macro compiles, and its type there, which is `void` unless
    /// `value` is wanted. The error is the compiler's message.
    fn expand(
        &mut self,
        name: &str,
        args: &[MacroArg],
        value: bool,
    ) -> Result<(usize, TypeId), String>;

    /// Candidates for a misspelt type.
    fn type_names(&self) -> Vec<String>;

    /// Candidates for a misspelt function, global, constant or macro.
    fn value_names(&self) -> Vec<String>;

    /// In Java: a static field of `owner`, or else one that the named classes see by this name.
    fn static_field(&mut self, _owner: Option<TypeId>, _: &str) -> Result<Option<Static>, String> {
        Ok(None)
    }

    /// In Java: the methods with this name of `owner`, or else those that the named classes see.
    fn methods(&mut self, _owner: Option<TypeId>, _: &str) -> Result<Vec<Method>, String> {
        Ok(Vec::new())
    }

    /// In Java: the objects in `static final` fields of the named classes that a link may lead to.
    fn sentinels(&mut self) -> Vec<Symbol> {
        Vec::new()
    }

    /// In Java: why a type's class cannot be read, if it cannot.
    fn unreadable(&self, _: TypeId) -> Option<String> {
        None
    }

    /// In Java: candidates for a misspelt method or static field of `owner`.
    fn member_names(&self, _owner: TypeId) -> Vec<String> {
        Vec::new()
    }
}
