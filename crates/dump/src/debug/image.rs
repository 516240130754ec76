//! One program or library on disk: its segments, its symbols and where its DWARF is.

use std::borrow::Cow;
use std::collections::HashMap;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use heapwright_c::dwarf::Units;
use heapwright_shape::Diagnostic;
use object::read::elf::{ElfFile64, ProgramHeader};
use object::{LittleEndian as LE, Object, ObjectSection, ObjectSymbol, SymbolKind, elf};

use super::{Identity, separate};
use crate::mapped::{Mapped, map, unreadable};

/// A segment that the loader maps. Addresses here are the linker's.
pub struct Load {
    pub address: u64,
    pub offset: u64,
    /// How many of its bytes the file holds.
    pub stored: u64,
    pub writable: bool,
}

pub struct Symbol {
    pub name: String,
    pub address: u64,
    pub size: u64,
    pub is_code: bool,
    pub is_local: bool,
}

pub struct Image {
    pub path: PathBuf,
    pub file: Mapped,
    pub identity: Identity,
    pub entry: u64,
    /// From the address of the file's first byte to the end of its last segment.
    pub span: Range<u64>,
    pub loads: Vec<Load>,
    /// The room that its thread-local variables take.
    pub thread_bytes: u64,
    /// Ascending.
    symbols: Vec<Symbol>,
    /// The file that has its DWARF, which may be itself.
    debug: Option<(PathBuf, Mapped)>,
}

/// Opens each file once, however many cores use it.
#[derive(Default)]
pub struct Images(HashMap<PathBuf, Result<Arc<Image>, Diagnostic>>);

impl Images {
    pub fn open(&mut self, path: &Path) -> Result<Arc<Image>, Diagnostic> {
        self.0.entry(path.into()).or_insert_with(|| Image::open(path).map(Arc::new)).clone()
    }
}

impl Image {
    fn open(path: &Path) -> Result<Image, Diagnostic> {
        let file = map(path)?;
        let parse = || {
            Some((ElfFile64::<LE>::parse(&file[..]).ok()?, object::File::parse(&file[..]).ok()?))
        };
        let is_program = |file: &object::File| file.kind() != object::ObjectKind::Core;
        let (elf, object) = parse().filter(|(_, object)| is_program(object)).ok_or_else(|| {
            unreadable(path, "it is not a whole 64-bit ELF program")
                .help("name the program itself, and not a script that starts it")
        })?;
        let identity = Identity::of(&file).unwrap_or_default();
        let debug = match separate::has_dwarf(&object) {
            true => Some((path.into(), file.clone())),
            false => separate::debug_file(path, &object, &identity),
        };
        let described = debug.as_ref().and_then(|(_, bytes)| object::File::parse(&bytes[..]).ok());
        let mut image = Image {
            path: path.into(),
            file: file.clone(),
            identity,
            entry: object.entry(),
            span: Range { start: u64::MAX, end: 0 },
            loads: Vec::new(),
            thread_bytes: 0,
            symbols: symbols(&object, described.as_ref().unwrap_or(&object)),
            debug: debug.clone(),
        };
        // A debug file has the program's headers, but none of its bytes.
        let is_hollow = object.section_by_name(".text").is_some_and(|s| s.file_range().is_none());
        elf.elf_program_headers().iter().for_each(|segment| image.add(segment, is_hollow));
        Ok(image)
    }

    fn add(&mut self, segment: &elf::ProgramHeader64<LE>, is_hollow: bool) {
        let (address, size) = (segment.p_vaddr(LE), segment.p_memsz(LE));
        let (offset, stored) = segment.file_range(LE);
        if segment.p_type(LE) == elf::PT_TLS {
            let align = segment.p_align(LE).max(1);
            self.thread_bytes = size.checked_next_multiple_of(align).unwrap_or(0);
        } else if segment.p_type(LE) == elf::PT_LOAD {
            self.span.start = self.span.start.min(address & !0xfff);
            self.span.end = self.span.end.max(address.saturating_add(size));
            let stored = stored.min((self.file.len() as u64).saturating_sub(offset));
            let writable = segment.p_flags(LE) & elf::PF_W != 0;
            self.loads.extend((!is_hollow).then_some(Load { address, offset, stored, writable }));
        }
    }

    /// None if it has no debug information.
    pub fn units(&self) -> Result<Option<Units>, String> {
        let Some((path, bytes)) = &self.debug else { return Ok(None) };
        let file = object::File::parse(&bytes[..]).map_err(|cause| cause.to_string())?;
        let shared = separate::supplement(path, &file)?;
        let shared = shared.as_ref().and_then(|bytes| object::File::parse(&bytes[..]).ok());
        Units::read(&file, shared.as_ref()).map(Some)
    }

    /// The address and the bytes of a section, from the file or else its debug file.
    pub fn section(&self, name: &str) -> Option<(u64, Cow<'_, [u8]>)> {
        let files = [&self.file].into_iter().chain(self.debug.as_ref().map(|(_, bytes)| bytes));
        files.filter_map(|bytes| object::File::parse(&bytes[..]).ok()).find_map(|file| {
            let section = file.section_by_name(name)?;
            Some((section.address(), section.uncompressed_data().ok()?))
        })
    }

    /// The bytes that the file holds from an address on.
    pub fn initial(&self, address: u64) -> Option<&[u8]> {
        let load =
            self.loads.iter().find(|load| address.wrapping_sub(load.address) < load.stored)?;
        self.file.get((load.offset + (address - load.address)) as usize..)
    }

    pub fn symbol_at(&self, address: u64) -> Option<&Symbol> {
        let after = self.symbols.partition_point(|symbol| symbol.address <= address);
        self.symbols[..after].last().filter(|symbol| address - symbol.address < symbol.size)
    }

    /// One that other files can see wins over a static.
    pub fn symbol_named(&self, name: &str) -> Option<&Symbol> {
        let namesakes = self.symbols.iter().filter(|symbol| symbol.name == name);
        namesakes.min_by_key(|symbol| symbol.is_local)
    }

    /// Whether it is a part of the C runtime, whose debug information is large and of no use here.
    pub fn is_runtime(&self) -> bool {
        const RUNTIME: [&str; 11] = [
            "ld",
            "libc",
            "libm",
            "libdl",
            "librt",
            "libpthread",
            "libgcc_s",
            "libstdc++",
            "libasan",
            "libubsan",
            "libtsan",
        ];
        let name = self.path.file_name().unwrap_or_default().to_string_lossy();
        name.split(['.', '-']).next().is_some_and(|stem| RUNTIME.contains(&stem))
    }
}

fn symbols(file: &object::File, described: &object::File) -> Vec<Symbol> {
    let symbol = |symbol: object::Symbol| {
        let is_code = symbol.kind() == SymbolKind::Text;
        let is_placed = !symbol.is_undefined() && (is_code || symbol.kind() == SymbolKind::Data);
        let name = symbol.name().ok().filter(|_| is_placed && symbol.size() > 0)?;
        Some(Symbol {
            name: name.split('@').next()?.into(),
            address: symbol.address(),
            size: symbol.size(),
            is_code,
            is_local: symbol.is_local(),
        })
    };
    let all = described.symbols().chain(file.dynamic_symbols());
    let mut symbols: Vec<Symbol> = all.filter_map(symbol).collect();
    symbols.sort_by_key(|symbol| (symbol.address, symbol.size));
    symbols
}
