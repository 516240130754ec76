//! Writing results to files, whole or not at all.

use std::fmt;
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

#[derive(Debug)]
pub struct FileError {
    pub path: PathBuf,
    pub cause: io::Error,
}

impl fmt::Display for FileError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // tempfile adds the name of its draft, which means nothing to the user.
        let cause = self.cause.to_string();
        write!(
            f,
            "cannot write {}: {}",
            self.path.display(),
            cause.split(" at path ").next().unwrap_or(&cause)
        )
    }
}

/// Makes the folder too. A device or a pipe is written in place, and a link is followed.
pub fn write_file(path: &Path, contents: &[u8]) -> Result<(), FileError> {
    let write = || {
        if path.metadata().is_ok_and(|file| !file.is_file()) {
            return std::fs::write(path, contents);
        }
        let path = path.canonicalize().or_else(|_| std::path::absolute(path))?;
        let folder = path.parent().unwrap_or(Path::new("/"));
        std::fs::create_dir_all(folder)?;
        let usual = std::fs::Permissions::from_mode(0o666);
        let mut draft = tempfile::Builder::new().permissions(usual).tempfile_in(folder)?;
        draft.write_all(contents)?;
        draft.persist(&path).map(drop).map_err(|error| error.error)
    };
    write().map_err(|cause| FileError { path: path.into(), cause })
}

/// A name of the user's as part of a file's name.
pub fn file_stem(name: &str) -> String {
    let safe = |c: char| if c.is_alphanumeric() || c == '-' { c } else { '_' };
    name.trim_start_matches('-').chars().take(60).map(safe).collect()
}
