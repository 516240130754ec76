//! Compiles Java sources into the cache. Other sources that they need are found beside them.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use heapwright_heap::Budget;
use heapwright_toolchain::cache::Cache;
use heapwright_toolchain::stamp::Key;
use heapwright_toolchain::{Error, process};

use crate::class::Class;
use crate::classpath::{ClassPath, class_names};

/// The JVM that runs javac lives for a second, so it should start fast and optimise little.
const FLAGS: [&str; 8] = [
    "-J-XX:TieredStopAtLevel=1",
    "-J-XX:+UseSerialGC",
    "-J-XX:-UsePerfData",
    "-g",
    "-proc:none",
    "-nowarn",
    "-Xprefer:source",
    "-encoding",
];
const BOM: &[u8] = b"\xef\xbb\xbf";

/// What some sources compile to.
pub struct Compiled {
    pub folder: PathBuf,
    /// Each class's internal name, and its source.
    pub classes: Vec<(String, Option<PathBuf>)>,
    /// The folders that the sources' packages start in.
    pub roots: Vec<PathBuf>,
}

struct Source<'a> {
    path: &'a Path,
    text: Vec<u8>,
    /// With slashes.
    package: String,
}

impl ClassPath {
    /// Compiles sources against this class path, unless that has been done before.
    pub fn compile(&self, paths: &[PathBuf], budget: &Budget) -> Result<Compiled, Error> {
        let sources = paths.iter().map(|path| Source::read(path)).collect::<Result<Vec<_>, _>>()?;
        let mut roots: Vec<PathBuf> = sources.iter().map(Source::root).collect();
        roots.dedup();
        let with_source = |key: Key, source: &Source| {
            key.with(source.path.as_os_str().as_encoded_bytes()).with(&source.text)
        };
        let (cache, key) =
            (Cache::find()?, sources.iter().fold(self.key().with("javac"), with_source));
        // Only a compilation tells which other sources matter, so a note keeps the last one's list.
        let with_others = |list: &str| {
            list.lines()
                .fold(key, |key, path| key.with(fs::read(path).unwrap_or_default()).with(path))
        };
        let known = cache.note(key).map(|list| with_others(&String::from_utf8_lossy(&list)));
        if let Some(folder) = known.and_then(|key| cache.entry(key)) {
            return Ok(Compiled::at(folder, &sources, roots));
        }
        let draft = cache.draft(key)?;
        self.run_javac(&sources, &roots, draft.path(), budget)?;
        let made = Compiled::at(draft.path().into(), &sources, roots);
        let mut used =
            Vec::from_iter(made.classes.iter().filter_map(|(_, source)| source.as_ref()?.to_str()));
        used.dedup();
        let list = used.join("\n");
        cache.remember(key, list.as_bytes());
        Ok(Compiled { folder: cache.publish(with_others(&list), draft)?.join("classes"), ..made })
    }

    fn run_javac(
        &self,
        sources: &[Source],
        roots: &[PathBuf],
        draft: &Path,
        budget: &Budget,
    ) -> Result<(), Error> {
        let is_utf8 = sources.iter().all(|source| std::str::from_utf8(&source.text).is_ok());
        let mut javac = self.jdk.tool("javac")?;
        javac.args(FLAGS).arg(if is_utf8 { "UTF-8" } else { "ISO-8859-1" });
        javac.arg("-d").arg(draft.join("classes"));
        javac.arg("-cp").arg(joined(self.paths().chain([draft])));
        javac.arg("-sourcepath").arg(joined(roots.iter().map(PathBuf::as_path)));
        let mut copies = Vec::new();
        for source in sources {
            // javac refuses a byte order mark.
            let Some(text) = source.text.strip_prefix(BOM) else {
                javac.arg(source.path);
                continue;
            };
            let folder = draft.join(copies.len().to_string());
            let copy = folder.join(source.path.file_name().unwrap_or_default());
            let written = fs::create_dir(folder).and_then(|()| fs::write(&copy, text));
            written.map_err(|cause| {
                Error::setup(None, format!("cannot write {}: {cause}", copy.display()))
            })?;
            javac.arg(&copy);
            copies.push((copy, source.path));
        }
        let output = process::run(&mut javac, budget)?;
        if output.status.success() {
            return Ok(());
        }
        let restore = |text: String, (copy, path): &(PathBuf, &Path)| {
            text.replace(&*copy.to_string_lossy(), &path.to_string_lossy())
        };
        let output = copies.iter().fold(process::complaint(&output), restore);
        Err(Error::Compile { summary: "the Java sources do not compile".into(), output })
    }
}

fn joined<'a>(paths: impl Iterator<Item = &'a Path>) -> OsString {
    Vec::from_iter(paths.map(Path::as_os_str)).join(":".as_ref())
}

impl Compiled {
    fn at(entry: PathBuf, sources: &[Source], roots: Vec<PathBuf>) -> Compiled {
        let folder = entry.join("classes");
        let source_of = |name: &str| {
            let class = Class::read(fs::read(folder.join(format!("{name}.class"))).ok()?).ok()?;
            let (file, package) = (class.source_file.as_deref()?, class.package());
            let given = sources
                .iter()
                .find(|source| source.package == package && source.path.ends_with(file));
            let beside = || {
                roots.iter().map(|root| root.join(package).join(file)).find(|path| path.is_file())
            };
            given.map(|source| source.path.to_owned()).or_else(beside)
        };
        let classes = class_names(&folder).into_iter().map(|name| (source_of(&name), name));
        Compiled { classes: classes.map(|(source, name)| (name, source)).collect(), folder, roots }
    }
}

impl Source<'_> {
    fn read(path: &Path) -> Result<Source<'_>, Error> {
        let unreadable =
            |cause| Error::setup(None, format!("cannot read {}: {cause}", path.display()));
        let text = fs::read(path).map_err(unreadable)?;
        Ok(Source { path, package: package(&String::from_utf8_lossy(&text)), text })
    }

    fn root(&self) -> PathBuf {
        let folder = self.path.parent().unwrap_or(self.path);
        let depth = if folder.ends_with(&self.package) {
            Path::new(&self.package).iter().count()
        } else {
            0
        };
        folder.ancestors().nth(depth).unwrap_or(folder).into()
    }
}

/// The package that a source declares, with slashes.
fn package(text: &str) -> String {
    let mut rest = text.trim_start_matches('\u{feff}').trim_start();
    while let Some(end) =
        [("//", "\n"), ("/*", "*/")].into_iter().find(|(start, _)| rest.starts_with(start))
    {
        rest = rest[2..].split_once(end.1).map_or("", |(_, after)| after).trim_start();
    }
    let declared = rest.strip_prefix("package").and_then(|rest| rest.split_once(';'));
    declared.map_or(String::new(), |(name, _)| {
        name.split_whitespace().collect::<String>().replace('.', "/")
    })
}
