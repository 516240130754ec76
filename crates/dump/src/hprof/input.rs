//! The bytes of a dump in order, whether it is plain or gzipped, a file or a pipe.

use std::fs::File;
use std::io::{self, BufReader, ErrorKind, Read};
use std::path::Path;

use flate2::bufread::MultiGzDecoder;
use heapwright_heap::Budget;

use super::{Flaw, Outcome};

const MAGIC: &[u8] = b"JAVA PROFILE ";
const GZIP: &[u8] = b"\x1f\x8b";
/// How much is read at a time.
pub const CHUNK: usize = 1 << 18;

/// Whether a file that starts so is a dump, or what is left of one.
pub fn is_hprof(file: &[u8]) -> bool {
    if !file.starts_with(GZIP) {
        return file.starts_with(&MAGIC[..4]) && MAGIC.iter().zip(file).all(|(a, b)| a == b);
    }
    let mut start = [0; MAGIC.len()];
    match MultiGzDecoder::new(file).read_exact(&mut start) {
        Ok(()) => start == MAGIC,
        // HotSpot signs the gzip header.
        Err(_) => file.get(10..15) == Some(b"HPROF"),
    }
}

/// Where a dump's bytes are.
#[derive(Clone, Copy)]
pub enum Origin<'a> {
    File(&'a Path),
    Bytes(&'a [u8]),
}

pub struct Input<'a> {
    source: Box<dyn Read + 'a>,
    /// The file, if it holds these very bytes.
    pub plain: Option<File>,
    buffer: Vec<u8>,
    /// The part of the buffer that is not yet taken.
    start: usize,
    end: usize,
    /// How many bytes came before the buffer.
    passed: u64,
    pub id_bytes: usize,
    budget: &'a Budget,
}

pub fn failed(cause: io::Error) -> Flaw {
    Flaw::Damaged(match cause.kind() {
        ErrorKind::UnexpectedEof => "the dump is truncated: its gzip stream ends early".into(),
        ErrorKind::InvalidInput | ErrorKind::InvalidData => {
            format!("the dump is corrupt: gzip says: {cause}")
        }
        _ => cause.to_string(),
    })
}

/// A big-endian number of up to eight bytes.
#[inline(always)]
pub fn number(bytes: &[u8]) -> u64 {
    match *bytes {
        [a, b, c, d, e, f, g, h] => u64::from_be_bytes([a, b, c, d, e, f, g, h]),
        [a, b, c, d] => u32::from_be_bytes([a, b, c, d]).into(),
        _ => bytes.iter().fold(0, |number, &byte| number << 8 | u64::from(byte)),
    }
}

impl<'a> Input<'a> {
    pub fn open(origin: Origin<'a>, budget: &'a Budget) -> io::Result<Input<'a>> {
        let (source, plain): (Box<dyn Read>, _) = match origin {
            Origin::Bytes(bytes) if bytes.starts_with(GZIP) => {
                (Box::new(MultiGzDecoder::new(bytes)), None)
            }
            Origin::Bytes(bytes) => (Box::new(bytes), None),
            Origin::File(path) => {
                let (file, mut magic) = (File::open(path)?, [0; GZIP.len()]);
                std::os::unix::fs::FileExt::read_at(&file, &mut magic, 0)?;
                if magic == GZIP {
                    (Box::new(MultiGzDecoder::new(BufReader::with_capacity(CHUNK, file))), None)
                } else {
                    (Box::new(file.try_clone()?), Some(file))
                }
            }
        };
        let buffer = vec![0; CHUNK];
        Ok(Input { source, plain, buffer, start: 0, end: 0, passed: 0, id_bytes: 8, budget })
    }

    #[inline]
    pub fn position(&self) -> u64 {
        self.passed + self.start as u64
    }

    #[cold]
    pub fn corrupt(&self, what: impl std::fmt::Display) -> Flaw {
        Flaw::Damaged(format!("the dump is corrupt near byte {}: {what}", self.position()))
    }

    /// Says whether so many bytes could be had.
    #[cold]
    fn fill(&mut self, count: usize) -> Outcome<bool> {
        self.budget.check().map_err(Flaw::Halted)?;
        self.buffer.copy_within(self.start..self.end, 0);
        (self.passed, self.start, self.end) = (self.position(), 0, self.end - self.start);
        self.buffer.resize(self.buffer.len().max(count), 0);
        while self.end < count {
            match self.source.read(&mut self.buffer[self.end..]) {
                Ok(0) => return Ok(false),
                Ok(read) => self.end += read,
                Err(cause) if cause.kind() == ErrorKind::Interrupted => {}
                Err(cause) => return Err(failed(cause)),
            }
        }
        Ok(true)
    }

    pub fn is_over(&mut self) -> Outcome<bool> {
        Ok(self.start == self.end && !self.fill(1)?)
    }

    /// The caller bounds `count`.
    #[inline(always)]
    pub fn take(&mut self, count: usize) -> Outcome<&[u8]> {
        if self.end - self.start < count && !self.fill(count)? {
            let length = self.passed + self.end as u64;
            return Err(Flaw::Damaged(format!(
                "the dump is truncated: it ends within a record, after {length} bytes"
            )));
        }
        self.start += count;
        Ok(&self.buffer[self.start - count..self.start])
    }

    /// Takes `count` bytes in pieces, each a multiple of eight long but for the last.
    #[inline]
    pub fn pieces(
        &mut self,
        mut count: u64,
        mut each: impl FnMut(&[u8]) -> Outcome<()>,
    ) -> Outcome<()> {
        while count > 0 {
            let piece = count.min(CHUNK as u64 / 2);
            each(self.take(piece as usize)?)?;
            count -= piece;
        }
        Ok(())
    }

    pub fn skip(&mut self, count: u64) -> Outcome<()> {
        self.pieces(count, |_| Ok(()))
    }

    #[inline(always)]
    pub fn number(&mut self, bytes: usize) -> Outcome<u64> {
        self.take(bytes).map(number)
    }

    #[inline(always)]
    pub fn id(&mut self) -> Outcome<u64> {
        self.number(self.id_bytes)
    }
}
