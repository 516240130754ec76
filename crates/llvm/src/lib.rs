//! The machine's C front end: has clang compile a program to LLVM IR, and lowers that.
//!
//! Internal to heapwright; this interface may change in any release.

mod error;
mod link;
mod lower;
mod read;
mod runtime;

use heapwright_c::{CProgram, Compiler, Unit};
use heapwright_machine::ir::Module;

pub use error::Error;

/// The file that the lines of appended text are in.
pub const APPENDED_FILE: &str = "heapwright-unit.c";

/// Whether a file is the user's, and neither that nor one of the compiler's headers.
pub fn is_users(file: &std::path::Path) -> bool {
    !file.ends_with(APPENDED_FILE) && !file.starts_with("/usr/lib")
}

/// The program's code, linked with what it uses of the C library's model. `appended` gives the C
/// text that follows each unit's sources.
pub fn lower(program: &CProgram, appended: &dyn Fn(usize) -> String) -> Result<Module, Error> {
    Assembly::compile(program, appended)?.lower()
}

/// A program as textual LLVM IR.
#[derive(Clone, Debug)]
pub struct Assembly {
    pub units: Vec<String>,
    /// The model of the C library.
    pub library: String,
}

impl Assembly {
    pub fn compile(
        program: &CProgram,
        appended: &dyn Fn(usize) -> String,
    ) -> Result<Assembly, Error> {
        Assembly::of_units(&program.compiler, &program.units, appended)
    }

    pub fn of_units(
        compiler: &Compiler,
        units: &[Unit],
        appended: &dyn Fn(usize) -> String,
    ) -> Result<Assembly, Error> {
        let sources = units.iter().enumerate();
        let sources: Vec<_> =
            sources.map(|(index, unit)| (unit.text() + &appended(index), &*unit.flags)).collect();
        let units = compiler.llvm_ir(APPENDED_FILE, &sources)?;
        let target = read::Target::of(units.first().map_or("", |text| text))?;
        let library = runtime::compile(compiler, target.triple)?;
        Ok(Assembly { units, library })
    }

    /// It fails only for a target that the machine cannot be. Whatever else is not understood
    /// stops the machine if it gets there.
    pub fn lower(&self) -> Result<Module, Error> {
        let texts = self.units.iter().chain([&self.library]);
        let units: Result<Vec<_>, _> = texts.map(|text| read::Unit::read(text)).collect();
        Ok(lower::module(&units?))
    }
}
