//! Reads a shape file and those that it uses.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{ErrorKind, Read};
use std::path::{Path, PathBuf};

use crate::ir::Spec;
use crate::program::{Build, Program, Setting};
use crate::source::{Diagnostic, SourceFile, Sources, Span};
use crate::syntax::ast::{Decl, SettingKind};
use crate::{check, library, names, syntax};

const MAX_BYTES: usize = 1 << 20;
/// More errors than this are not read, and are mostly echoes of the first.
pub(crate) const MAX_ERRORS: usize = 20;

/// Shape files that are well formed, but not yet checked against the program.
#[derive(Debug)]
pub struct Parsed {
    sources: Sources,
    /// The absolute folder of each file.
    folders: Vec<PathBuf>,
    /// With those of a used file in the place of its first `use`.
    decls: Vec<Decl>,
}

/// Why shape files cannot be used. There is at least one diagnostic.
#[derive(Clone, Debug)]
pub struct Rejected {
    pub sources: Sources,
    pub diagnostics: Vec<Diagnostic>,
}

impl Rejected {
    pub(crate) fn new(sources: Sources, mut diagnostics: Vec<Diagnostic>) -> Self {
        diagnostics.sort_by_key(|diagnostic| diagnostic.span);
        diagnostics.truncate(MAX_ERRORS);
        Rejected { sources, diagnostics }
    }
}

impl std::fmt::Display for Rejected {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let each = self.diagnostics.iter().map(|error| error.render(&self.sources, false));
        f.write_str(&each.collect::<Vec<_>>().join("\n\n"))
    }
}

impl std::error::Error for Rejected {}

/// Reads and parses the shape file at `path`, and every file that it uses.
pub fn load(path: &Path) -> Result<Parsed, Rejected> {
    match read(path) {
        Ok(text) => load_text(path, &text),
        Err(error) => Err(Rejected::new(Sources::default(), vec![error])),
    }
}

/// As [`load`], with `text` in place of what the file at `path` holds.
pub fn load_text(path: &Path, text: &str) -> Result<Parsed, Rejected> {
    if text.len() > MAX_BYTES {
        return Err(Rejected::new(Sources::default(), vec![too_large(path)]));
    }
    let mut loader = Loader::default();
    loader.seen.insert(identity(path));
    let mut decls = Vec::new();
    let mut open = vec![loader.add(path, text).into_iter()];
    while let Some(file) = open.last_mut() {
        match file.next() {
            Some(Decl::Use(name, span)) => match loader.follow(&name, span) {
                Ok(used) => open.push(used.into_iter()),
                Err(error) => loader.errors.push(Diagnostic { span: Some(span), ..error }),
            },
            Some(decl) => decls.push(decl),
            None => drop(open.pop()),
        }
    }
    let Loader { sources, folders, errors, .. } = loader;
    if errors.is_empty() {
        Ok(Parsed { sources, folders, decls })
    } else {
        Err(Rejected::new(sources, errors))
    }
}

impl Parsed {
    pub fn sources(&self) -> &Sources {
        &self.sources
    }

    /// Without the declarations that only matter when the code is run or inputs are made.
    pub fn predicates_only(mut self) -> Parsed {
        self.decls.retain(|decl| {
            matches!(decl, Decl::Setting(..) | Decl::Pred(_) | Decl::Pure(_) | Decl::View(_))
                || matches!(decl, Decl::Pattern { .. })
        });
        self
    }

    /// What a front end needs in order to read the program.
    pub fn build(&self) -> Build {
        let names = names::free_names(&self.decls, &self.sources);
        let mut build = Build { names, ..Build::default() };
        for decl in &self.decls {
            let Decl::Setting(kind, text, span) = decl else { continue };
            let settings = match kind {
                SettingKind::Source => &mut build.sources,
                SettingKind::Cflags => &mut build.cflags,
                SettingKind::Ldflags => &mut build.ldflags,
                SettingKind::PkgConfig => &mut build.pkg_config,
                SettingKind::CompileCommands => &mut build.compile_commands,
                SettingKind::Env => &mut build.env,
                SettingKind::Class => &mut build.classes,
                SettingKind::Classpath => &mut build.classpath,
            };
            let folder = self.folders[span.file as usize].clone();
            settings.push(Setting { text: text.clone(), folder, span: *span });
        }
        build
    }

    /// Resolves names, checks types and lowers. Adds the views to the program's types.
    pub fn check(self, program: &mut dyn Program) -> Result<Spec, Rejected> {
        check::lower(&self.decls, &self.sources, program)
            .map_err(|errors| Rejected::new(self.sources, errors))
    }
}

#[derive(Default)]
struct Loader {
    sources: Sources,
    folders: Vec<PathBuf>,
    seen: HashSet<PathBuf>,
    errors: Vec<Diagnostic>,
}

impl Loader {
    fn add(&mut self, path: &Path, text: &str) -> Vec<Decl> {
        let text = text.strip_prefix('\u{feff}').unwrap_or(text);
        let decls = syntax::parse(self.sources.files.len() as u32, text, &mut self.errors);
        let absolute = std::path::absolute(path).unwrap_or_else(|_| path.into());
        self.folders.push(absolute.parent().unwrap_or(&absolute).into());
        self.sources.files.push(SourceFile { path: path.into(), text: text.into() });
        decls
    }

    /// The declarations that a `use` brings in: none, if the file is in already.
    fn follow(&mut self, name: &str, span: Span) -> Result<Vec<Decl>, Diagnostic> {
        if name.starts_with('<') {
            let Some((_, text)) = library::FILES.iter().find(|&&(path, _)| path == name) else {
                let all: Vec<_> = library::FILES.iter().map(|&(path, _)| path).collect();
                return Err(Diagnostic::unplaced(format!("there is no built-in file `{name}`"))
                    .help(format!("there are {}", all.join(", ")))
                    .suggest(name, all));
            };
            let new = self.seen.insert(name.into());
            return Ok(if new { self.add(Path::new(name), text) } else { Vec::new() });
        }
        let user = &self.sources.files[span.file as usize].path;
        let path = user.parent().unwrap_or(user).join(name);
        if !self.seen.insert(identity(&path)) {
            return Ok(Vec::new());
        }
        if path.extension().is_some_and(|extension| extension == "c" || extension == "h") {
            return Err(Diagnostic::unplaced("`use` takes a shape file").help("C needs `source`"));
        } else if name.ends_with(".java") {
            return Err(
                Diagnostic::unplaced("`use` takes a shape file").help("Java needs `source`")
            );
        }
        Ok(self.add(&path, &read(&path)?))
    }
}

/// The same for every way of spelling one file's path.
fn identity(path: &Path) -> PathBuf {
    fs::canonicalize(path).unwrap_or_else(|_| path.into())
}

fn unreadable(path: &Path, reason: impl std::fmt::Display) -> Diagnostic {
    Diagnostic::unplaced(format!("cannot read `{}`: {reason}", path.display()))
}

fn too_large(path: &Path) -> Diagnostic {
    unreadable(path, "it is larger than 1 MiB").help("split it, and join the parts with `use`")
}

fn read(path: &Path) -> Result<String, Diagnostic> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes))
        .map_err(|error| match error.kind() {
            ErrorKind::NotFound => unreadable(path, "there is no such file"),
            ErrorKind::IsADirectory => unreadable(path, "it is a folder"),
            _ => unreadable(path, error),
        })?;
    if bytes.len() > MAX_BYTES {
        return Err(too_large(path));
    }
    let help = "save it as UTF-8";
    if let [0xff, 0xfe, ..]
    | [0xfe, 0xff, ..]
    | [1..=127, 0, 1..=127, 0, ..]
    | [0, 1..=127, 0, 1..=127, ..] = bytes[..]
    {
        return Err(unreadable(path, "it is UTF-16").help(help));
    }
    String::from_utf8(bytes).map_err(|error| {
        let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
        let line = valid.iter().filter(|&&byte| byte == b'\n').count() + 1;
        unreadable(path, format!("line {line} is not UTF-8")).help(help)
    })
}
