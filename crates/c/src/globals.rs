//! Finding, in a linked executable, the writable variables that some of its objects define.
//!
//! This reads symbols, not debug information, which misses compound literals and misleads once an
//! optimiser has split or narrowed a variable.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use object::elf::{SHF_ALLOC, SHF_TLS, SHF_WRITE};
use object::{
    File, Object, ObjectSection, ObjectSymbol, RelocationTarget, SectionFlags, SectionIndex,
    Symbol, SymbolKind,
};

use crate::elf;
use heapwright_toolchain::Error;

/// How the names of instrumentation's own data begin.
const INSTRUMENTATION: &[&str] = &[
    ".L",
    "__unnamed_",
    "__asan",
    "___asan",
    "__odr_asan",
    "__hwasan",
    "__msan",
    "__tsan",
    "__ubsan",
    "__sancov",
    "__gcov",
    "__llvm_",
    "__profc_",
    "__profd_",
    "__profvp_",
    "__profbm_",
];

/// The local symbols that the linker copied from one object: each one's name, size and address.
struct Locals<'a> {
    file: &'a str,
    symbols: Vec<(&'a str, u64, u64)>,
}

pub fn writable(executable: &Path, objects: &[PathBuf]) -> Result<Vec<(u64, u64)>, Error> {
    let bytes = elf::read(executable)?;
    let program = elf::parse(&bytes, executable)?;
    if program.symbol_table().is_none() {
        return Err(elf::unreadable(executable, "it was stripped of its symbols"));
    }
    let mut groups: Vec<Locals> = Vec::new();
    // Linkers list globals last, and make hidden ones local, so the last of a name is the global.
    let mut by_name = HashMap::new();
    for symbol in program.symbols().filter(|symbol| !symbol.is_undefined()) {
        let name = symbol.name().unwrap_or_default();
        if symbol.kind() == SymbolKind::File {
            groups.push(Locals { file: name, symbols: Vec::new() });
        } else if symbol.size() > 0 {
            by_name.insert(name, (symbol.address(), symbol.size()));
            if let Some(group) = groups.last_mut().filter(|_| symbol.is_local()) {
                group.symbols.push((name, symbol.size(), symbol.address()));
            }
        }
    }
    let mut found = BTreeSet::new();
    for path in objects {
        let bytes = elf::read(path)?;
        let object = elf::parse(&bytes, path)?;
        let locals = take_locals(&mut groups, &object);
        let unpadded = unpadded_sizes(&object);
        for symbol in object.symbols().filter(|symbol| is_variable(&object, symbol)) {
            let name = symbol.name().unwrap_or_default();
            let linked = match symbol.is_local() {
                true => locals.get(name).map(|&address| (address, symbol.size())),
                false => by_name.get(name).copied(),
            };
            // The linker may have discarded it, or preferred another object's definition.
            let Some((address, size)) =
                linked.filter(|l| symbol.is_common() || l.1 == symbol.size())
            else {
                continue;
            };
            let place = symbol.section_index().map(|section| (section, symbol.address(), size));
            found.insert((address, place.and_then(|p| unpadded.get(&p).copied()).unwrap_or(size)));
        }
    }
    Ok(found.into_iter().filter(|&(_, size)| size > 0).collect())
}

/// The addresses of an object's local symbols. Objects may share a file name, so this takes the
/// first group whose symbols fit best.
fn take_locals<'a>(groups: &mut Vec<Locals<'a>>, object: &File) -> HashMap<&'a str, u64> {
    let file = object.symbols().find(|symbol| symbol.kind() == SymbolKind::File);
    let file = file.and_then(|symbol| symbol.name().ok()).unwrap_or_default();
    let own = object.symbols().filter_map(|symbol| Some((symbol.name().ok()?, symbol.size())));
    let own: HashSet<_> = own.collect();
    let fits =
        groups.iter().enumerate().filter(|(_, group)| group.file == file).map(|(at, group)| {
            let shared = group.symbols.iter().filter(|s| own.contains(&(s.0, s.1))).count();
            (std::cmp::Reverse(shared), group.symbols.len(), at)
        });
    let Some((_, _, at)) = fits.filter(|fit| fit.0.0 > 0).min() else { return HashMap::new() };
    groups.remove(at).symbols.into_iter().map(|(name, _, address)| (name, address)).collect()
}

fn is_variable(object: &File, symbol: &Symbol) -> bool {
    let name = symbol.name().unwrap_or_default();
    if symbol.kind() != SymbolKind::Data || INSTRUMENTATION.iter().any(|p| name.starts_with(p)) {
        return false;
    }
    let section = symbol.section_index().and_then(|index| object.section_by_index(index).ok());
    symbol.is_common() || section.is_some_and(|section| stays_writable(&section))
}

fn stays_writable(section: &object::Section) -> bool {
    let SectionFlags::Elf { sh_flags } = section.flags() else { return false };
    let name = section.name().unwrap_or_default();
    // The loader protects these once it has relocated them.
    let protected =
        [".data.rel.ro", ".init_array", ".fini_array", ".preinit_array", ".ctors", ".dtors"];
    sh_flags as u32 & (SHF_ALLOC | SHF_WRITE | SHF_TLS) == SHF_ALLOC | SHF_WRITE
        && !protected.iter().any(|prefix| name.starts_with(prefix))
}

/// The true size of each variable that AddressSanitizer padded, by its section, offset and padded
/// size, which is what clang gives its symbol. The sanitizer's own descriptors tell: each begins
/// with the variable's address, its size, its padded size, and the addresses of two names.
fn unpadded_sizes(object: &File) -> HashMap<(SectionIndex, u64, u64), u64> {
    let mut sizes = HashMap::new();
    if !object.symbols().any(|s| s.name().is_ok_and(|name| name.starts_with("__asan_register"))) {
        return sizes;
    }
    for section in object.sections().filter(stays_writable) {
        let data = section.data().unwrap_or_default();
        let word = |at: u64| Some(u64::from_le_bytes(*data.get(at as usize..)?.first_chunk()?));
        let pointers: HashMap<_, _> = section.relocations().collect();
        sizes.extend(pointers.iter().filter_map(|(&at, pointer)| {
            let RelocationTarget::Symbol(target) = pointer.target() else { return None };
            let target = object.symbol_by_index(target).ok()?;
            let offset = target.address().wrapping_add_signed(pointer.addend());
            let (size, padded) = (word(at + 8)?, word(at + 16)?);
            let named = pointers.contains_key(&(at + 24)) && pointers.contains_key(&(at + 32));
            let place = (target.section_index()?, offset, padded);
            (named && size < padded && padded % 32 == 0).then_some((place, size))
        }));
    }
    sizes
}
