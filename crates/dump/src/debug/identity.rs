//! Tells one build of a program from another, by what its first page holds.

use std::fmt;

use object::LittleEndian as LE;
use object::elf::{self, FileHeader64};
use object::read::elf::{FileHeader, ProgramHeader};

#[derive(Clone, Debug, Default)]
pub struct Identity {
    pub build_id: Option<Vec<u8>>,
    /// The address and size of each segment, which must do where the linker wrote no build id.
    layout: Vec<(u64, u64)>,
}

impl Identity {
    /// None unless these bytes start an ELF file.
    pub fn of(bytes: &[u8]) -> Option<Identity> {
        let mut identity = Identity::default();
        for segment in FileHeader64::<LE>::parse(bytes).ok()?.program_headers(LE, bytes).ok()? {
            if segment.p_type(LE) == elf::PT_LOAD {
                identity.layout.push((segment.p_vaddr(LE), segment.p_memsz(LE)));
            }
            let Ok(Some(mut notes)) = segment.notes(LE, bytes) else { continue };
            while let Ok(Some(note)) = notes.next() {
                if (note.name(), note.n_type(LE)) == (elf::ELF_NOTE_GNU, elf::NT_GNU_BUILD_ID) {
                    identity.build_id = Some(note.desc().into());
                }
            }
        }
        Some(identity)
    }

    pub fn matches(&self, other: &Identity) -> bool {
        match (&self.build_id, &other.build_id) {
            (Some(ours), Some(theirs)) => ours == theirs,
            _ => self.layout == other.layout,
        }
    }
}

pub fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

impl fmt::Display for Identity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.build_id {
            Some(id) => write!(f, "build id {}", hex(id)),
            None => {
                let bytes = self.layout.iter().fold(0, |sum, part| part.1.wrapping_add(sum));
                write!(f, "no build id and {bytes} bytes of code and data")
            }
        }
    }
}
