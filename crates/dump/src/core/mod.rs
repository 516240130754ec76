//! An ELF core as memory: its own segments, then the files that it mapped, with their blocks.

mod format;
pub mod machine;
mod malloc;
mod modules;
pub mod unwind;

use std::ops::Range;
use std::path::Path;

use heapwright_shape::Diagnostic;

use crate::debug::Images;
use crate::mapped::{Mapped, unreadable};
use crate::memory::{Absence, Area, Block, BlockKind, Memory};
use format::{Contents, Flaw, Segment};
pub use modules::Module;

const WHOLE_CORE: &str = "take it again with room to spare: `ulimit -c unlimited`, and a disk \
                          that is not full";

/// A segment, and the file that has its bytes.
struct Piece {
    segment: Segment,
    file: Mapped,
    position: u64,
}

pub struct Core {
    contents: Contents,
    /// What the core holds, and then the constant parts of programs. Each is ascending.
    pieces: [Vec<Piece>; 2],
    /// The executable, and then the libraries whose files are at hand.
    pub modules: Vec<Module>,
    chunks: malloc::Chunks,
    stacks: Vec<Range<u64>>,
    pub warnings: Vec<Diagnostic>,
}

impl Core {
    pub fn open(
        path: &Path,
        file: Mapped,
        exe: Option<&Path>,
        images: &mut Images,
    ) -> Result<Core, Diagnostic> {
        let contents = format::read(&file).map_err(|flaw| refusal(path, flaw))?;
        let mut core = Core {
            pieces: Default::default(),
            modules: Vec::new(),
            chunks: malloc::Chunks::default(),
            stacks: Vec::new(),
            warnings: contents.truncated.iter().map(|&whole| cut(path, &file, whole)).collect(),
            contents,
        };
        core.add(0, core.contents.held.iter().map(|held| (held.clone(), file.clone())).collect());
        let found = modules::find(&core, path, exe, images)?;
        core.modules = found.modules;
        core.warnings.extend(found.warnings);
        core.add(1, core.modules.iter().flat_map(Module::constants).collect());
        core.stacks = core.contents.threads.iter().filter_map(|t| core.stack(t)).collect();
        Ok(core)
    }

    /// Reads `malloc`'s bookkeeping, which takes a pass over the heap.
    pub fn find_chunks(&mut self) {
        self.chunks = malloc::Chunks::find(self, &self.variables());
        self.warnings.extend(self.chunks.damaged.iter().map(|chunk| {
            let message = format!("malloc's header at {:#x} is overwritten", chunk + 8);
            Diagnostic::unplaced(message)
                .help("look for a write past the end of the block before it")
        }));
    }

    fn add(&mut self, layer: usize, mut segments: Vec<(Segment, Mapped)>) {
        segments.sort_by_key(|(segment, _)| segment.range.start);
        let last = self.pieces.iter().flatten().last();
        let mut position = last.map_or(0, |piece| piece.position + piece.area().bytes.len() as u64);
        for (segment, file) in segments {
            position = position.next_multiple_of(64);
            let piece = Piece { segment, file, position };
            position += piece.area().bytes.len() as u64;
            self.pieces[layer].push(piece);
        }
    }

    pub fn is_truncated(&self) -> bool {
        self.contents.truncated.is_some()
    }

    pub fn module_at(&self, address: u64) -> Option<&Module> {
        self.modules.iter().find(|module| module.range.contains(&address))
    }

    /// The part of a thread's stack that is in use, as far as it can be told from its neighbours.
    fn stack(&self, thread: &machine::Registers) -> Option<Range<u64>> {
        const RED_ZONE: u64 = 128;
        let pointer = thread.get(self.contents.machine.sp)?;
        let end = self.area(pointer).ok()?.end();
        let above = thread.thread_pointer.filter(|&above| above > pointer);
        Some(pointer.saturating_sub(RED_ZONE)..end.min(above.unwrap_or(end)))
    }

    /// The initialised variables of every mapped file, whether or not the file is at hand.
    fn variables(&self) -> Vec<Area<'_>> {
        const LARGEST: u64 = 16 << 20;
        let part = |file: &format::MappedFile| {
            let Range { start, end } = file.range;
            let piece = piece_at(&self.pieces[0], start).filter(|piece| piece.segment.writable)?;
            let bytes = piece.area().from(start);
            let length = bytes.len().min((end - start).min(LARGEST) as usize);
            Some(Area { start, bytes: &bytes[..length], position: 0 })
        };
        self.contents.files.iter().filter_map(part).collect()
    }
}

impl Piece {
    fn area(&self) -> Area<'_> {
        let Segment { range, offset, .. } = &self.segment;
        let rest = self.file.get(*offset as usize..).unwrap_or_default();
        let bytes = rest.get(..(range.end - range.start) as usize).unwrap_or(rest);
        Area { start: range.start, bytes, position: self.position }
    }
}

fn piece_at(pieces: &[Piece], address: u64) -> Option<&Piece> {
    let piece = pieces.get(pieces.partition_point(|piece| piece.segment.range.end <= address))?;
    piece.segment.range.contains(&address).then_some(piece)
}

impl Memory for Core {
    fn area(&self, address: u64) -> Result<Area<'_>, Absence> {
        let piece = self.pieces.iter().find_map(|pieces| piece_at(pieces, address));
        piece.map(Piece::area).ok_or_else(|| {
            let mapped = &self.contents.mapped;
            match mapped.get(mapped.partition_point(|range| range.end <= address)) {
                Some(range) if range.contains(&address) => Absence::Missing,
                _ => Absence::Unmapped,
            }
        })
    }

    fn block(&self, address: u64) -> Option<Block<'_>> {
        let block = |range, kind| Some(Block { range, kind, ty: None });
        if let Some((range, freed)) = self.chunks.around(address) {
            return block(range, if freed { BlockKind::Freed } else { BlockKind::Allocated });
        }
        let module = self.module_at(address);
        if let Some((range, kind)) = module.and_then(|module| module.symbol_at(address)) {
            return block(range, kind);
        }
        if let Some(range) = malloc::mapped_chunk(self, address) {
            return block(range, BlockKind::Allocated);
        }
        let area = self.area(address).ok()?;
        let known = module.is_some() || self.stacks.iter().any(|stack| stack.contains(&address));
        block(area.start..u64::MAX, if known { BlockKind::Unnamed } else { BlockKind::Unknown })
    }

    fn writable(&self) -> Vec<Area<'_>> {
        self.pieces[0].iter().filter(|piece| piece.segment.writable).map(Piece::area).collect()
    }

    fn number(&self, _: u64) -> Option<usize> {
        None
    }

    fn granted(&self, size: u64) -> u64 {
        malloc::granted(size)
    }
}

fn cut(path: &Path, file: &[u8], whole: u64) -> Diagnostic {
    let (path, length) = (path.display(), file.len());
    Diagnostic::unplaced(format!("{path} is truncated: it has {length} of its {whole} bytes"))
        .help(WHOLE_CORE)
}

fn refusal(path: &Path, flaw: Flaw) -> Diagnostic {
    let (cause, help) = match flaw {
        Flaw::NotCore => (
            "it is a program or a library, and not a core",
            "a program goes after --exe; `heapwright capture` takes a core of it",
        ),
        Flaw::OtherMachine => ("it is for another processor", "x86-64 and AArch64 cores are read"),
        Flaw::Truncated => ("the core is truncated, and its notes are lost", WHOLE_CORE),
        Flaw::NoFiles => (
            "the core does not say which files the program had mapped",
            "take it with `heapwright capture`, gdb's `gcore` or the kernel",
        ),
    };
    unreadable(path, cause).help(help)
}
