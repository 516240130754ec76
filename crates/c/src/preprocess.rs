//! Preprocessing, which tells what a piece of C text depends on.
//!
//! A note keeps the stamps of the files that were read, and of the folders where a new file could
//! hide one of them. While none has changed, the preprocessor is not run again.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use crate::compiler::{Compiler, Job};
use crate::{flags, messages, process};
use heapwright_toolchain::Error;
use heapwright_toolchain::stamp::{Key, settled, stamp};

/// What some text reads.
pub struct Inputs {
    /// Of the preprocessed text.
    pub digest: Key,
    /// Files and folders, with their stamps.
    watched: Vec<(PathBuf, String)>,
}

pub struct Preprocessed {
    pub inputs: Inputs,
    /// With `#define` lines. It is empty unless it was asked for.
    pub text: String,
}

impl Inputs {
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.watched.iter().map(|(path, _)| &**path)
    }

    fn changed(&self) -> impl Iterator<Item = &Path> {
        self.watched.iter().filter(|(path, old)| stamp(path) != *old).map(|(path, _)| &**path)
    }

    pub fn changed_file(&self) -> Option<&Path> {
        self.changed().find(|path| path.is_file())
    }

    pub fn reads(&self, file: &Path) -> bool {
        let file = stamp(file);
        self.watched.iter().any(|(_, stamp)| *stamp == file)
    }

    fn encode(&self) -> Option<String> {
        let mut note = self.digest.to_string();
        for (path, stamp) in &self.watched {
            note.extend(["\0", stamp, " ", path.to_str()?]);
        }
        Some(note)
    }

    fn decode(note: &[u8]) -> Option<Inputs> {
        let mut parts = std::str::from_utf8(note).ok()?.split('\0');
        let digest = Key::parse(parts.next()?)?;
        let watched = parts.map(|part| part.split_once(' ').map(|(s, p)| (p.into(), s.into())));
        Some(Inputs { digest, watched: watched.collect::<Option<_>>()? })
    }
}

impl Compiler {
    pub(crate) fn preprocess(&self, job: Job, keep_text: bool) -> Result<Preprocessed, Error> {
        self.budget.check()?;
        let key = self.key(if keep_text { "macros" } else { "inputs" }, job);
        if let Some(known) = self.recall(key, keep_text) {
            return Ok(known);
        }
        let start = SystemTime::now();
        let draft = self.cache.draft(key)?;
        let mut command = self.invocation(draft.path(), job)?;
        command.args(["-E", "-w"]).args(keep_text.then_some("-dD"));
        // gcc would name the draft's folder, which is never the same twice.
        command.args((!self.is_clang()).then_some("-fno-working-directory"));
        let output = process::run(&mut command, &self.budget)?;
        if !output.status.success() {
            return Err(messages::rejected(job.name, process::complaint(&output)));
        }
        let digest = Key::default().with(&output.stdout);
        let text = String::from_utf8_lossy(&output.stdout);
        let watched = watch_list(&text, job.flags).into_iter();
        let watched = watched.map(|path| (path.clone(), stamp(&path))).collect();
        let inputs = Inputs { digest, watched };
        let text = if keep_text { with_letters(&text) } else { String::new() };
        if inputs.watched.iter().all(|(path, _)| settled(path, start))
            && let Some(note) = inputs.encode()
        {
            if keep_text {
                self.cache.remember(digest, text.as_bytes());
            }
            self.cache.remember(key, note.as_bytes());
        }
        Ok(Preprocessed { inputs, text })
    }

    fn recall(&self, key: Key, keep_text: bool) -> Option<Preprocessed> {
        let inputs = Inputs::decode(&self.cache.note(key)?)?;
        if inputs.changed().next().is_some() {
            return None;
        }
        let text = if keep_text { self.cache.note(inputs.digest)? } else { Vec::new() };
        Some(Preprocessed { inputs, text: String::from_utf8(text).ok()? })
    }
}

/// The files that preprocessed text came from, and the folders that were searched for them.
fn watch_list(text: &str, flags: &[String]) -> BTreeSet<PathBuf> {
    let mut entered = BTreeSet::new();
    for marker in text.lines().filter(|line| line.starts_with("# ")) {
        let parts = marker.split_once('"').and_then(|(_, rest)| rest.rsplit_once('"'));
        // The flag 1 marks the start of a file, and 3 a system header.
        entered.extend(parts.filter(|(_, flags)| flags.starts_with(" 1")));
    }
    let mut watched = BTreeSet::new();
    let mut searched: BTreeSet<PathBuf> = flags::search_folders(flags).collect();
    searched.insert("/usr/local/include".into());
    for variable in ["CPATH", "C_INCLUDE_PATH"].into_iter().filter_map(std::env::var_os) {
        searched.extend(std::env::split_paths(&variable));
    }
    let mut homes = BTreeSet::new();
    for (name, flags) in entered {
        let file = unescape(name);
        let Some(home) = file.parent().filter(|_| file.is_absolute()) else { continue };
        if !flags.contains('3') {
            searched.insert(home.into());
        }
        homes.insert(home.to_path_buf());
        watched.insert(file);
    }
    for folder in &searched {
        // A new `sys/queue.h` changes only the stamp of `sys`.
        let below = homes.iter().filter_map(|home| Some(folder.join(home.file_name()?)));
        watched.extend(below.filter(|below| below.is_dir()));
    }
    watched.extend(searched.into_iter().chain(homes));
    watched
}

/// The path in a line marker, which is written as a C string.
pub fn unescape(name: &str) -> PathBuf {
    let mut bytes = Vec::new();
    let mut rest = name.as_bytes();
    loop {
        let byte;
        (byte, rest) = match rest {
            [b'\\', a @ b'0'..=b'3', b @ b'0'..=b'7', c @ b'0'..=b'7', rest @ ..] => {
                ((a - b'0') << 6 | (b - b'0') << 3 | (c - b'0'), rest)
            }
            [b'\\', b't', rest @ ..] => (b'\t', rest),
            [b'\\', b'n', rest @ ..] => (b'\n', rest),
            [b'\\', byte, rest @ ..] | [byte, rest @ ..] => (*byte, rest),
            [] => return OsString::from_vec(bytes).into(),
        };
        bytes.push(byte);
    }
}

/// gcc's preprocessor writes each letter beyond ASCII as `\UXXXXXXXX`.
fn with_letters(escaped: &str) -> String {
    let mut parts = escaped.split("\\U");
    let mut text = String::from(parts.next().unwrap_or_default());
    for part in parts {
        let code = part.get(..8).and_then(|digits| u32::from_str_radix(digits, 16).ok());
        match code.and_then(char::from_u32) {
            Some(letter) => text.extend([letter].into_iter().chain(part[8..].chars())),
            None => text.extend(["\\U", part]),
        }
    }
    text
}
