//! Long arrays of numbers, which stay on disk: in the dump itself, or if that is compressed in a
//! temporary file. They are read and not mapped, since mapped pages would count as memory.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::os::unix::fs::FileExt;
use std::sync::{Mutex, PoisonError};

use super::input::{CHUNK, Input};
use super::{Flaw, Outcome};

const PAGE: usize = 1 << 10;
const PAGES: usize = 1 << 12;

/// A vault that is being filled.
#[derive(Default)]
pub struct Deposits {
    copy: Option<BufWriter<File>>,
    length: u64,
}

fn unwritable(cause: io::Error) -> Flaw {
    let folder = std::env::temp_dir();
    Flaw::Damaged(format!("its arrays cannot be unpacked into {}: {cause}", folder.display()))
}

impl Deposits {
    /// Takes the next `count` bytes, and gives their offset.
    pub fn take(&mut self, input: &mut Input, count: u64) -> Outcome<u64> {
        if input.plain.is_some() {
            let offset = input.position();
            return input.skip(count).map(|()| offset);
        }
        let create = || tempfile::tempfile().map(|file| BufWriter::with_capacity(CHUNK, file));
        let copy = self.copy.take().map_or_else(create, Ok).map_err(unwritable)?;
        let copy = self.copy.insert(copy);
        input.pieces(count, |piece| copy.write_all(piece).map_err(unwritable))?;
        self.length += count;
        Ok(self.length - count)
    }

    pub fn close(self, input: Input) -> Outcome<Vault> {
        let copy = self.copy.map(BufWriter::into_inner).transpose();
        let file = copy.map_err(|error| unwritable(error.into_error()))?.or(input.plain);
        Ok(Vault { file, pages: Mutex::new(vec![None; PAGES]) })
    }
}

#[derive(Default)]
pub struct Vault {
    file: Option<File>,
    /// Those that were read last, each with its number.
    pages: Mutex<Vec<Option<Page>>>,
}

type Page = (u64, Vec<u8>);

impl Vault {
    /// None if the file has changed.
    pub fn read(&self, offset: u64, bytes: &mut [u8]) -> Option<()> {
        let (file, number, within) =
            (self.file.as_ref()?, offset / PAGE as u64, offset as usize % PAGE);
        if within + bytes.len() > PAGE {
            return file.read_exact_at(bytes, offset).ok();
        }
        let mut pages = self.pages.lock().unwrap_or_else(PoisonError::into_inner);
        let (held, page) = pages[number as usize % PAGES].get_or_insert((u64::MAX, Vec::new()));
        if *held != number {
            page.resize(PAGE, 0);
            let length = file.read_at(page, number * PAGE as u64).unwrap_or(0);
            page.truncate(length);
            *held = number;
        }
        bytes.copy_from_slice(page.get(within..within + bytes.len())?);
        Some(())
    }
}
