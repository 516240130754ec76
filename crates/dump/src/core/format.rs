//! The ELF core format: segments of memory, and notes on threads and mapped files.

use std::ffi::OsStr;
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use object::LittleEndian as LE;
use object::elf::{self, FileHeader64};
use object::read::elf::{FileHeader, NoteIterator, ProgramHeader};

use super::machine::{Machine, Registers};

pub type Header = FileHeader64<LE>;

/// The entry of the auxiliary vector that holds the executable's entry point.
const AT_ENTRY: u64 = 9;
/// Where the registers lie in a thread's `elf_prstatus`.
const STATUS_REGISTERS: usize = 112;

/// Addresses whose bytes are at `offset` in a file.
#[derive(Clone, Debug)]
pub struct Segment {
    pub range: Range<u64>,
    pub offset: u64,
    pub writable: bool,
}

#[derive(Clone, Debug)]
pub struct MappedFile {
    pub range: Range<u64>,
    /// It maps the start of the file.
    pub from_start: bool,
    pub path: PathBuf,
}

pub struct Contents {
    pub machine: &'static Machine,
    /// What the core holds, ascending. Neighbours in both memory and file are one.
    pub held: Vec<Segment>,
    /// All that the program could touch, held or not, ascending and apart.
    pub mapped: Vec<Range<u64>>,
    pub files: Vec<MappedFile>,
    /// The one that stopped the program comes first.
    pub threads: Vec<Registers>,
    pub entry: u64,
    /// How long the file should be, if it is shorter.
    pub truncated: Option<u64>,
}

#[derive(Debug)]
pub enum Flaw {
    NotCore,
    OtherMachine,
    /// The file ends before its headers or its notes do.
    Truncated,
    NoFiles,
}

pub fn read(bytes: &[u8]) -> Result<Contents, Flaw> {
    let is_ours = bytes.get(4..6) == Some(&[elf::ELFCLASS64, elf::ELFDATA2LSB]);
    let flaw = if is_ours || bytes.len() < 6 { Flaw::Truncated } else { Flaw::OtherMachine };
    let header = Header::parse(bytes).ok().filter(|_| is_ours).ok_or(flaw)?;
    if header.e_type(LE) != elf::ET_CORE {
        return Err(Flaw::NotCore);
    }
    let mut contents = Contents {
        machine: Machine::of(header.e_machine(LE)).ok_or(Flaw::OtherMachine)?,
        held: Vec::new(),
        mapped: Vec::new(),
        files: Vec::new(),
        threads: Vec::new(),
        entry: 0,
        truncated: None,
    };
    for segment in header.program_headers(LE, bytes).map_err(|_| Flaw::Truncated)? {
        if segment.p_type(LE) == elf::PT_LOAD {
            contents.add_segment(segment, bytes.len() as u64);
        } else if let Some(notes) = segment.notes(LE, bytes).map_err(|_| Flaw::Truncated)? {
            contents.add_notes(notes);
        }
    }
    if contents.files.is_empty() {
        return Err(Flaw::NoFiles);
    }
    contents.mapped.extend(contents.files.iter().map(|file| file.range.clone()));
    contents.tidy();
    Ok(contents)
}

impl Contents {
    fn add_segment(&mut self, segment: &elf::ProgramHeader64<LE>, length: u64) {
        let (start, flags) = (segment.p_vaddr(LE), segment.p_flags(LE));
        let (offset, stored) = segment.file_range(LE);
        let end = start.saturating_add(segment.p_memsz(LE));
        if offset.saturating_add(stored) > length && stored > 0 {
            self.truncated = self.truncated.max(Some(offset.saturating_add(stored)));
        }
        // A guard page is mapped, but no more usable than what is not.
        if flags == 0 {
            return;
        }
        self.mapped.push(start..end);
        let held = stored.min(length.saturating_sub(offset)).min(end - start);
        if held > 0 {
            let writable = flags & elf::PF_W != 0;
            self.held.push(Segment { range: start..start + held, offset, writable });
        }
    }

    fn add_notes(&mut self, mut notes: NoteIterator<Header>) {
        while let Ok(Some(note)) = notes.next() {
            let data = note.desc();
            match (note.name(), note.n_type(LE)) {
                (b"CORE", elf::NT_PRSTATUS) if data.len() > STATUS_REGISTERS => {
                    self.threads.push(self.machine.registers(&words(&data[STATUS_REGISTERS..])));
                }
                (b"CORE", elf::NT_AUXV) => {
                    let vector = words(data);
                    let entry = vector.chunks_exact(2).find(|pair| pair[0] == AT_ENTRY);
                    self.entry = entry.map_or(0, |pair| pair[1]);
                }
                (b"CORE", elf::NT_FILE) => self.files = mapped_files(data).unwrap_or_default(),
                _ => {}
            }
        }
    }

    fn tidy(&mut self) {
        self.held.sort_by_key(|segment| segment.range.start);
        self.held.dedup_by(|next, last| {
            let follows = next.range.start == last.range.end
                && next.offset == last.offset + (last.range.end - last.range.start);
            if follows {
                last.range.end = next.range.end;
                last.writable |= next.writable;
            }
            follows || next.range.start < last.range.end
        });
        self.mapped.sort_by_key(|range| range.start);
        self.mapped.dedup_by(|next, last| {
            let touches = next.start <= last.end;
            if touches {
                last.end = last.end.max(next.end);
            }
            touches
        });
    }
}

fn words(bytes: &[u8]) -> Vec<u64> {
    bytes.as_chunks().0.iter().map(|&word| u64::from_le_bytes(word)).collect()
}

/// The note is a count, a page size, three words for each mapping, and then their paths.
fn mapped_files(note: &[u8]) -> Option<Vec<MappedFile>> {
    let count = usize::try_from(*words(note.get(..8)?).first()?).ok()?;
    let (table, paths) = note.get(16..)?.split_at_checked(count.checked_mul(24)?)?;
    let file = |(row, path): (&[u64], &[u8])| MappedFile {
        range: row[0]..row[1].max(row[0]),
        from_start: row[2] == 0,
        path: OsStr::from_bytes(path.strip_suffix(b" (deleted)").unwrap_or(path)).into(),
    };
    Some(words(table).chunks_exact(3).zip(paths.split(|&byte| byte == 0)).map(file).collect())
}
