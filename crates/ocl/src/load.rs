//! Reads a model, with those that it imports.

use std::io::Read;
use std::path::Path;

use heapwright_shape::{Diagnostic, Rejected, SourceFile, Sources, Span};

use crate::model::Model;
use crate::syntax::{File, Parser};
use crate::{Checked, error};

const MAX_MODEL_BYTES: u64 = 16 << 20;
const MAX_FILES: usize = 1000;

/// What Windows-1252 has where Latin-1 has control codes.
const WINDOWS: &str = "€\u{81}‚ƒ„…†‡ˆ‰Š‹Œ\u{8d}Ž\u{8f}\u{90}‘’“”•–—˜™š›œ\u{9d}žŸ";

/// A file of at most so many bytes in UTF-8, UTF-16 or Latin-1, with any kind of line end.
pub fn read_text(path: &Path, limit: u64) -> Result<String, String> {
    let (mut bytes, name) = (Vec::new(), path.display());
    let read =
        std::fs::File::open(path).and_then(|file| file.take(limit + 1).read_to_end(&mut bytes));
    if read.map_err(|cause| format!("cannot read {name}: {cause}"))? as u64 > limit {
        return Err(format!("{name} is over the limit of {} MiB", limit >> 20));
    }
    let wide = |rest: &[u8], unit: fn([u8; 2]) -> u16| {
        String::from_utf16_lossy(&Vec::from_iter(rest.as_chunks().0.iter().copied().map(unit)))
    };
    let latin = |&byte: &u8| {
        WINDOWS.chars().nth(usize::from(byte).wrapping_sub(0x80)).unwrap_or(byte.into())
    };
    let text = match &bytes[..] {
        [0xff, 0xfe, rest @ ..] => wide(rest, u16::from_le_bytes),
        [0xfe, 0xff, rest @ ..] => wide(rest, u16::from_be_bytes),
        [0xef, 0xbb, 0xbf, rest @ ..] | rest => {
            str::from_utf8(rest).map_or_else(|_| rest.iter().map(latin).collect(), String::from)
        }
    };
    if text.contains('\0') {
        return Err(format!("{name} is not text"));
    }
    Ok(if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n") } else { text })
}

pub fn load(path: &Path) -> Result<Model, Rejected> {
    let text = read_text(path, MAX_MODEL_BYTES).map_err(|why| Rejected {
        sources: Sources::default(),
        diagnostics: vec![Diagnostic::unplaced(why)],
    })?;
    load_text(path, &text)
}

pub fn load_text(path: &Path, text: &str) -> Result<Model, Rejected> {
    let mut sources = Sources { files: vec![SourceFile { path: path.into(), text: text.into() }] };
    let model = parse(&mut sources).map_err(|error| vec![*error]).and_then(crate::check::model);
    match model {
        Ok(model) => Ok(Model { sources, ..model }),
        Err(diagnostics) => Err(Rejected { sources, diagnostics }),
    }
}

fn parse(sources: &mut Sources) -> Checked<File> {
    let (mut file, mut done) = (File::default(), 0);
    while let Some(SourceFile { path, text }) = sources.files.get(done).cloned() {
        let all = Span { file: done as u32, start: 0, end: text.len() as u32 };
        Parser::new(&text, all)?.model(&mut file)?;
        for import in file.imports.drain(..) {
            let path = path.parent().unwrap_or(Path::new("")).join(&*import.text);
            let real = path.canonicalize().ok();
            if real.is_some()
                && sources.files.iter().any(|file| file.path.canonicalize().ok() == real)
            {
                continue;
            } else if sources.files.len() == MAX_FILES {
                return error(import.span, format!("a model may have {MAX_FILES} files"));
            }
            let text = read_text(&path, MAX_MODEL_BYTES).or_else(|why| error(import.span, why))?;
            sources.files.push(SourceFile { path, text });
        }
        done += 1;
    }
    Ok(file)
}
