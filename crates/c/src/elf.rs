//! Opening ELF files.

use std::collections::HashSet;
use std::fmt::Display;
use std::path::Path;

use object::{Object, ObjectSymbol, SymbolKind};

use heapwright_toolchain::Error;

pub fn unreadable(path: &Path, cause: impl Display) -> Error {
    Error::setup(None, format!("cannot read {}: {cause}", path.display()))
}

pub fn read(path: &Path) -> Result<Vec<u8>, Error> {
    std::fs::read(path).map_err(|cause| unreadable(path, cause))
}

pub fn parse<'a>(bytes: &'a [u8], path: &Path) -> Result<object::File<'a>, Error> {
    object::File::parse(bytes).map_err(|cause| unreadable(path, format!("it is not ELF ({cause})")))
}

/// The link address of a symbol that the executable defines. A global wins over a static.
pub fn symbol_address(executable: &Path, name: &str) -> Option<u64> {
    let bytes = std::fs::read(executable).ok()?;
    let file = object::File::parse(&*bytes).ok()?;
    let symbols = file.symbols().chain(file.dynamic_symbols());
    let found = symbols.filter(|symbol| !symbol.is_undefined() && symbol.name() == Ok(name));
    found.min_by_key(|symbol| symbol.is_local()).map(|symbol| symbol.address())
}

/// The functions that an executable defines.
pub fn function_names(executable: &Path) -> Result<HashSet<String>, Error> {
    let bytes = read(executable)?;
    let file = parse(&bytes, executable)?;
    let functions = file.symbols().filter(|s| s.kind() == SymbolKind::Text && !s.is_undefined());
    Ok(functions.filter_map(|symbol| Some(symbol.name().ok()?.into())).collect())
}
