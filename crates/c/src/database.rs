//! The flags that a `compile_commands.json` gives a source.

use std::path::{Path, PathBuf};

use heapwright_shape::{Setting, Span};
use serde_json::Value;

use crate::flags::{self, Flag};
use heapwright_toolchain::Error;

struct Entry {
    file: PathBuf,
    directory: PathBuf,
    command: Value,
    span: Span,
}

/// The C entries of every database that a shape file names.
#[derive(Default)]
pub struct Database {
    entries: Vec<Entry>,
}

impl Database {
    pub fn add(&mut self, setting: &Setting) -> Result<(), Error> {
        let mut path = flags::join(&setting.folder, &setting.text);
        if path.is_dir() {
            path.push("compile_commands.json");
        }
        let failed = |cause: String| {
            Error::setup(Some(setting.span), format!("cannot read {}: {cause}", path.display()))
        };
        let bytes = std::fs::read(&path).map_err(|cause| {
            failed(cause.to_string())
                .help("`cmake -DCMAKE_EXPORT_COMPILE_COMMANDS=ON` or `bear -- make` writes one")
        })?;
        let list: Vec<Value> = serde_json::from_slice(&bytes).map_err(|e| failed(e.to_string()))?;
        let before = self.entries.len();
        for (index, entry) in list.iter().enumerate() {
            let command = entry.get("arguments").or(entry.get("command"));
            let (Some(file), Some(command)) = (entry["file"].as_str(), command) else {
                return Err(failed(format!("entry {} lacks its file or its command", index + 1)));
            };
            let home = path.parent().unwrap_or(&setting.folder);
            let directory = flags::join(home, entry["directory"].as_str().unwrap_or("."));
            if file.ends_with(".c") {
                let file = real(&directory.join(file));
                let command = command.clone();
                self.entries.push(Entry { file, directory, command, span: setting.span });
            }
        }
        if self.entries.len() == before {
            return Err(failed("it has no entry for a C file".into()));
        }
        Ok(())
    }

    /// The flags of the entry for `file`, or else of the nearest entry.
    pub fn flags_for(&self, file: &Path) -> Result<Vec<Flag>, Error> {
        let file = real(file);
        let nearness = |entry: &&Entry| {
            let shared = entry.file.iter().zip(&file).take_while(|(a, b)| a == b).count();
            let depth = std::cmp::Reverse(entry.file.iter().count());
            (shared, entry.file.file_stem() == file.file_stem(), depth)
        };
        // Reversed, so that the first of equals wins.
        let Some(entry) = self.entries.iter().rev().max_by_key(nearness) else {
            return Ok(Vec::new());
        };
        let words = match &entry.command {
            Value::String(command) => flags::split(command),
            other => serde_json::from_value(other.clone()).map_err(|cause| cause.to_string()),
        };
        let flags =
            words.and_then(|words| flags::resolve(without_clang_pairs(words), &entry.directory));
        let flags = flags.map_err(|cause| {
            let message = format!("in the command for {}: {cause}", entry.file.display());
            Error::setup(Some(entry.span), message)
        })?;
        Ok(flags.into_iter().filter(Flag::is_meaningful).collect())
    }
}

/// CMake hides the header behind a precompiled one in `-Xclang -include -Xclang FILE`.
fn without_clang_pairs(mut words: Vec<String>) -> Vec<String> {
    while let Some(at) = words.windows(3).position(|w| w == ["-Xclang", "-include", "-Xclang"]) {
        words.splice(at..at + 3, ["-include".to_string()]);
    }
    words
}

fn real(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.into())
}
