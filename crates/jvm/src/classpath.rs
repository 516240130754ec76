//! Finds classes as the JVM does: in the JDK first, and then in each folder and jar in turn.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use heapwright_toolchain::stamp::Key;
use rustc_hash::FxHashMap;

use crate::class::{Class, Classes};
use crate::jar::{Jar, MAX_CLASS_BYTES};
use crate::jdk::Jdk;

/// A folder on the class path may be a whole home folder, so no more of one is listed.
const MAX_LISTED: usize = 20_000;

pub struct ClassPath {
    pub jdk: Jdk,
    /// Each with an absolute path. One without a jar is a folder.
    entries: Vec<(PathBuf, Option<Jar>)>,
    loaded: Mutex<FxHashMap<String, Option<Arc<Class>>>>,
}

impl ClassPath {
    pub fn new(jdk: Jdk) -> ClassPath {
        ClassPath { jdk, entries: Vec::new(), loaded: Mutex::default() }
    }

    /// Adds the entries of a list such as `build:lib/a.jar:lib/*`, which is relative to `folder`.
    pub fn extend(&mut self, list: &str, folder: &Path) -> Result<(), String> {
        for entry in list.split(':').filter(|entry| !entry.is_empty()) {
            let path = folder.join(entry);
            let unreadable =
                |cause| format!("cannot read {entry}, which is on the class path: {cause}");
            if path.ends_with("*") {
                let listed = fs::read_dir(path.with_file_name("")).map_err(unreadable)?;
                let mut jars = Vec::from_iter(listed.flatten().map(|file| file.path()));
                jars.retain(|path| {
                    path.extension().is_some_and(|end| end.eq_ignore_ascii_case("jar"))
                });
                jars.sort();
                jars.iter().try_for_each(|jar| self.add(jar))?;
            } else {
                path.metadata().map_err(unreadable)?;
                self.add(&path)?;
            }
        }
        Ok(())
    }

    fn add(&mut self, path: &Path) -> Result<(), String> {
        let mut pending = vec![path.to_owned()];
        while let Some(path) = pending.pop() {
            // As in the JVM, what a manifest names need not be there.
            let Ok(path) = path.canonicalize() else { continue };
            if self.entries.iter().all(|(known, _)| *known != path) {
                let jar = path.is_file().then(|| Jar::open(&path, self.jdk.feature)).transpose()?;
                pending.extend(jar.iter().flat_map(|jar| jar.further.iter().rev().cloned()));
                self.entries.push((path, jar));
            }
        }
        Ok(())
    }

    /// Puts a folder before the others.
    pub(crate) fn prepend(&mut self, folder: PathBuf) {
        self.entries.insert(0, (folder, None));
        self.loaded = Mutex::default();
    }

    /// The folders and jars, as absolute paths.
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.entries.iter().map(|(path, _)| path.as_path())
    }

    /// Changes whenever the JDK, a jar or a class file in a folder does.
    pub fn key(&self) -> Key {
        let with_entry = |key: Key, (path, jar): &(PathBuf, Option<Jar>)| match jar {
            Some(_) => key.with_file(path),
            None => class_files(path)
                .iter()
                .fold(key.with(path.as_os_str().as_encoded_bytes()), |key, file| {
                    key.with_file(file)
                }),
        };
        self.entries.iter().fold(self.jdk.key(), with_entry)
    }

    fn load(&self, name: &str) -> Result<Option<Class>, String> {
        if let Some((module, bytes)) = self.jdk.class(name) {
            let class = self.read(name, bytes, &self.jdk.home)?;
            return Ok(Some(Class { module: Some(module.into()), ..class }));
        }
        for (path, jar) in &self.entries {
            let bytes = match jar {
                Some(jar) => jar.class(name)?,
                None => read_file(&path.join(format!("{name}.class")))?,
            };
            if let Some(bytes) = bytes {
                return self.read(name, bytes, path).map(Some);
            }
        }
        Ok(None)
    }

    fn read(&self, name: &str, bytes: Vec<u8>, place: &Path) -> Result<Class, String> {
        let file = format!("{name}.class in {}", place.display());
        if let [0xca, 0xfe, 0xba, 0xbe, _, _, high, low, ..] = bytes[..]
            && let version = u16::from_be_bytes([high, low])
            && version > self.jdk.class_version()
        {
            let (wanted, Jdk { feature, home, .. }) = (version - 44, &self.jdk);
            return Err(format!(
                "{file} was compiled for Java {wanted} (class version {version}), but the JDK in {} \
                 is {feature}; set JAVA_HOME to a newer one",
                home.display()
            ));
        }
        let class =
            Class::read(bytes).map_err(|why| format!("{file} is cut short or damaged ({why})"))?;
        if class.name != name {
            let found = class.binary_name();
            return Err(format!(
                "{file} holds `{found}`; the class path must name the folder above its package"
            ));
        }
        Ok(class)
    }
}

impl Classes for ClassPath {
    fn find(&self, name: &str) -> Result<Option<Arc<Class>>, String> {
        let loaded = || self.loaded.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = loaded().get(name) {
            return Ok(known.clone());
        }
        let is_name = !name.contains(['.', '\0']) && !name.split('/').any(str::is_empty);
        let class = if is_name { self.load(name)?.map(Arc::new) } else { None };
        Ok(loaded().entry(name.into()).or_insert(class).clone())
    }

    fn names(&self) -> Vec<String> {
        let listed = self.entries.iter().flat_map(|(path, jar)| match jar {
            Some(jar) => jar.names(),
            None => class_names(path),
        });
        listed.chain(self.jdk.common_names()).collect()
    }
}

fn read_file(path: &Path) -> Result<Option<Vec<u8>>, String> {
    if !path.is_file() {
        return Ok(None);
    }
    let mut bytes = Vec::new();
    let read = File::open(path).and_then(|file| file.take(MAX_CLASS_BYTES).read_to_end(&mut bytes));
    read.map(|_| Some(bytes)).map_err(|cause| format!("cannot read {}: {cause}", path.display()))
}

/// The class files under a folder, in order.
fn class_files(folder: &Path) -> Vec<PathBuf> {
    let (mut files, mut pending, mut listed) = (Vec::new(), vec![folder.to_owned()], 0);
    while let Some(folder) = pending.pop().filter(|_| listed < MAX_LISTED) {
        for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
            let (name, is_folder) =
                (entry.file_name(), entry.file_type().is_ok_and(|kind| kind.is_dir()));
            match name.as_encoded_bytes() {
                // No package has such a name.
                name if is_folder && name.iter().any(|byte| b".-".contains(byte)) => {}
                _ if is_folder => pending.push(entry.path()),
                name if name.ends_with(b".class") => files.push(entry.path()),
                _ => {}
            }
            listed += 1;
        }
    }
    files.sort();
    files
}

/// The internal names of the classes under a folder, in order.
pub(crate) fn class_names(folder: &Path) -> Vec<String> {
    let name =
        |file: &PathBuf| Some(file.strip_prefix(folder).ok()?.with_extension("").to_str()?.into());
    class_files(folder).iter().filter_map(name).collect()
}
