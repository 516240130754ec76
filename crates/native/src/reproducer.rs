//! Writes a reproducer, in either language, where it will be built.

use std::path::{Path, PathBuf};

use heapwright_emit::{Input, shell_word};
use heapwright_report::{FileError, Finding, write_file};

use crate::build::{Code, Harness, Recipe};
use crate::server::Limits;
use crate::{c, java};

pub struct Case<'a> {
    pub op: usize,
    pub input: Input<'a>,
    pub script: &'a [u64],
    pub story: String,
    pub limits: Limits,
    pub harness: &'a Harness,
}

/// What the reproducer of a fault says of itself.
pub fn story(finding: &Finding) -> String {
    format!(
        "Written by heapwright. It exits with 0 once this fault is mended.\n\n{}",
        finding.story()
    )
}

impl Case<'_> {
    /// After this long, it gives up.
    pub fn seconds(&self) -> u64 {
        self.limits.case_time.as_secs() + 2
    }
}

/// A path from `folder`, unless the two have nothing in common but the root.
pub fn relative(path: &Path, folder: &Path) -> PathBuf {
    let real = path
        .parent()
        .zip(path.file_name())
        .and_then(|(parent, name)| Some(parent.canonicalize().ok()?.join(name)));
    let real = real.or_else(|| path.canonicalize().ok()).unwrap_or_else(|| path.into());
    let related =
        real.components().nth(1) == folder.components().nth(1) && !real.starts_with("/usr/include");
    let relative = pathdiff::diff_paths(&real, folder).filter(|_| related).unwrap_or(real);
    if relative.as_os_str().is_empty() { ".".into() } else { relative }
}

/// The folder that a file will be in.
pub fn folder_of(path: &Path) -> PathBuf {
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty());
    let folder = folder.unwrap_or(Path::new("."));
    folder.canonicalize().unwrap_or_else(|_| folder.into())
}

/// A shell command that is run with these variables.
pub fn with_env(env: &[(String, String)], command: String) -> String {
    let set = env.iter().map(|(name, value)| shell_word(&format!("{name}={value}")) + " ");
    if env.is_empty() { command } else { format!("env {}{command}", set.collect::<String>()) }
}

/// The path is given the language's extension.
pub fn write(recipe: Recipe, case: &Case, path: &Path) -> Result<PathBuf, FileError> {
    let path = path.with_extension(recipe.program.extension());
    let folder = path.parent().unwrap_or(Path::new("."));
    let folder = std::fs::create_dir_all(folder)
        .and_then(|()| folder.canonicalize())
        .map_err(|cause| FileError { path: path.clone(), cause })?;
    let text = match recipe.program {
        Code::C(program) => c::reproducer::text(recipe.of(program), case, &path, &folder),
        Code::Java(program) => java::reproducer::text(recipe.of(program), case, &path, &folder),
    };
    write_file(&path, text.as_bytes())?;
    Ok(path)
}
