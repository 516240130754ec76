//! A Java program as a shape file describes it: a class path, and the classes that it names.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use heapwright_heap::Budget;
use heapwright_shape::{Build, Diagnostic, Setting};
use heapwright_toolchain::Error;

use crate::catalogue::Catalogue;
use crate::class::Class;
use crate::classpath::ClassPath;
use crate::javac::Compiled;
use crate::jdk::Jdk;

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Lists of folders and jars, which come after the shape file's.
    pub classpath: Vec<String>,
    pub budget: Budget,
}

pub struct JavaProgram {
    /// What the sources compile to is first on it.
    pub classes: Arc<ClassPath>,
    /// It answers the checker.
    pub catalogue: Catalogue,
    /// The files that `source` names, and what they compile to.
    pub sources: Vec<PathBuf>,
    pub compiled: Option<Compiled>,
    pub env: Vec<(String, String)>,
}

impl JavaProgram {
    pub fn open(build: &Build, options: &Options) -> Result<JavaProgram, Error> {
        refuse_c(build)?;
        let mut classes = ClassPath::new(Jdk::find()?);
        for Setting { text, folder, span } in &build.classpath {
            classes.extend(text, folder).map_err(|why| Error::setup(Some(*span), why))?;
        }
        for list in &options.classpath {
            classes.extend(list, Path::new("")).map_err(|why| Error::setup(None, why))?;
        }
        let sources = build.sources.iter().map(source).collect::<Result<Vec<_>, _>>()?;
        let compiled = (!sources.is_empty()).then(|| classes.compile(&sources, &options.budget));
        let compiled = compiled.transpose()?;
        compiled.iter().for_each(|compiled| classes.prepend(compiled.folder.clone()));
        let classes = Arc::new(classes);
        let mut catalogue = Catalogue::new(classes.clone());
        for Setting { text, span, .. } in &build.classes {
            let named = catalogue.name(text);
            named.map_err(|error| {
                Error::Setup(Diagnostic { span: Some(*span).filter(|span| span.end > 0), ..error })
            })?;
        }
        for path in &sources {
            let all = compiled.iter().flat_map(|compiled| &compiled.classes);
            let mut own = Vec::from_iter(all.filter(|(_, from)| from.as_ref() == Some(path)));
            own.sort_by_key(|(name, _)| {
                (!path.with_extension("").ends_with(name.rsplit('/').next().unwrap_or(name)), name)
            });
            let named = own.iter().try_for_each(|(name, _)| catalogue.name_declared(name));
            named.map_err(|why| Error::setup(None, why))?;
        }
        let pair = |setting: &Setting| {
            setting.text.split_once('=').map(|(key, value)| (key.into(), value.into()))
        };
        let env = build.env.iter().filter_map(pair).collect();
        Ok(JavaProgram { classes, catalogue, sources, compiled, env })
    }

    /// Some classes, by their names with slashes, and all those nested in them.
    pub fn nests(&self, mut pending: Vec<String>) -> Vec<Arc<Class>> {
        let mut all = Vec::<Arc<Class>>::new();
        while let Some(name) = pending.pop() {
            if let Ok(Some(class)) = crate::Classes::find(&*self.classes, &name)
                && all.iter().all(|known| known.name != name)
            {
                let inner =
                    class.mentions.iter().chain(class.nested.iter().map(|nested| &nested.name));
                pending
                    .extend(inner.filter(|other| other.starts_with(&format!("{name}$"))).cloned());
                all.push(class);
            }
        }
        all.sort_by(|a, b| a.name.cmp(&b.name));
        all
    }

    /// The file that a class was compiled from: the real one if it is known, and otherwise the
    /// path that it would have in a source tree.
    pub fn source_of(&self, class: &Class) -> PathBuf {
        let mut compiled = self.compiled.iter().flat_map(|compiled| &compiled.classes);
        let known =
            compiled.find(|(name, _)| *name == class.name).and_then(|(_, path)| path.clone());
        known.unwrap_or_else(|| class.source_path())
    }
}

fn source(setting: &Setting) -> Result<PathBuf, Error> {
    let unreadable = |cause| {
        Error::setup(Some(setting.span), format!("cannot read `{}`: {cause}", setting.text))
    };
    setting.folder.join(&setting.text).canonicalize().map_err(unreadable)
}

fn refuse_c(build: &Build) -> Result<(), Error> {
    let sources = build.sources.iter().filter(|source| !source.text.ends_with(".java"));
    let flags = [&build.cflags, &build.ldflags, &build.pkg_config, &build.compile_commands];
    match sources.chain(flags.into_iter().flatten()).next() {
        Some(setting) => {
            Err(Error::setup(Some(setting.span), "this is for C, and the rest is for Java")
                .help("a shape file describes code in one language; jars go in `classpath`"))
        }
        None => Ok(()),
    }
}
