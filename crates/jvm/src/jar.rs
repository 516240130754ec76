//! Jars, with what their manifests add: further jars, and classes for later versions of Java.

use std::fs::File;
use std::io::{BufReader, Read};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use zip::ZipArchive;
use zip::result::ZipError;

/// Far above any class file that a compiler writes.
pub const MAX_CLASS_BYTES: u64 = 1 << 26;

pub struct Jar {
    path: PathBuf,
    archive: Mutex<ZipArchive<BufReader<File>>>,
    /// The folders in it to look in, best first.
    prefixes: Vec<String>,
    /// What its manifest adds to the class path.
    pub further: Vec<PathBuf>,
}

impl Jar {
    pub fn open(path: &Path, feature: u16) -> Result<Jar, String> {
        let file =
            File::open(path).map_err(|cause| format!("cannot read {}: {cause}", path.display()))?;
        let archive =
            ZipArchive::new(BufReader::new(file)).map_err(|cause| damaged(path, cause))?;
        let (prefixes, further) = (vec![String::new()], Vec::new());
        let mut jar = Jar { path: path.into(), archive: archive.into(), prefixes, further };
        let manifest = jar.entry("META-INF/MANIFEST.MF")?.unwrap_or_default();
        let manifest = String::from_utf8_lossy(&manifest).replace("\r\n", "\n").replace("\n ", "");
        let value = |key| manifest.lines().find_map(|line| line.strip_prefix(key)).map(str::trim);
        if value("Multi-Release:") == Some("true") {
            let versions =
                (9..=feature).rev().map(|version| format!("META-INF/versions/{version}/"));
            jar.prefixes.splice(..0, versions);
        }
        let listed = value("Class-Path:").unwrap_or_default().split_whitespace();
        jar.further = listed.map(|other| path.with_file_name(other.replace("%20", " "))).collect();
        Ok(jar)
    }

    pub fn class(&self, name: &str) -> Result<Option<Vec<u8>>, String> {
        let mut found =
            self.prefixes.iter().map(|prefix| self.entry(&format!("{prefix}{name}.class")));
        found.find_map(Result::transpose).transpose()
    }

    pub fn names(&self) -> Vec<String> {
        let archive = self.archive();
        let names = (0..archive.len()).filter_map(|index| archive.name_for_index(index)?.ok());
        names.filter_map(|name| name.strip_suffix(".class").map(String::from)).collect()
    }

    fn archive(&self) -> MutexGuard<'_, ZipArchive<BufReader<File>>> {
        self.archive.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn entry(&self, name: &str) -> Result<Option<Vec<u8>>, String> {
        let (mut archive, mut bytes) = (self.archive(), Vec::new());
        let read = match archive.by_name(name) {
            Err(ZipError::FileNotFound) => return Ok(None),
            Err(cause) => Err(cause),
            Ok(entry) => entry.take(MAX_CLASS_BYTES).read_to_end(&mut bytes).map_err(ZipError::Io),
        };
        read.map(|_| Some(bytes)).map_err(|cause| damaged(&self.path, cause))
    }
}

fn damaged(path: &Path, cause: ZipError) -> String {
    format!("{} is not a jar, or is cut short or damaged ({cause})", path.display())
}
