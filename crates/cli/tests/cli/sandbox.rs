//! A temporary folder in which shell commands see the binary under test.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use tempfile::TempDir;

/// Builds and runs a reproducer as its first line says.
const REPRODUCE: &str =
    r#"reproduce() (cd "$(dirname "$1")" && sh -c "$(head -n 1 "$(basename "$1")" | cut -c 4-)")"#;

pub fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").canonicalize().unwrap()
}

pub struct Sandbox {
    folder: TempDir,
}

impl Sandbox {
    pub fn new() -> Sandbox {
        Sandbox { folder: TempDir::new().unwrap() }
    }

    pub fn root(&self) -> PathBuf {
        self.folder.path().canonicalize().unwrap()
    }

    /// Copies in all that `folder` holds.
    pub fn copy(&self, folder: &Path) {
        copy_tree(folder, &self.root());
    }

    /// A bash command line, with `heapwright`, `reproduce FILE` and `$EXAMPLES` at hand.
    pub fn command(&self, line: &str) -> Command {
        let binary = Path::new(env!("CARGO_BIN_EXE_heapwright"));
        let path = format!("{}:{}", binary.parent().unwrap().display(), env::var("PATH").unwrap());
        let mut command = Command::new("bash");
        command
            .args(["-o", "pipefail", "-c", &format!("{REPRODUCE}\n{line}")])
            .current_dir(self.root())
            .stdin(Stdio::null());
        command.env("PATH", path).env("EXAMPLES", repository().join("examples"));
        // One cache serves all tests and runs, so that the harness runtime is compiled once.
        command.env("HEAPWRIGHT_CACHE", Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache"));
        command.env("NO_COLOR", "1").env("LC_ALL", "C.UTF-8").env_remove("CC");
        command
    }
}

fn copy_tree(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
        let target = to.join(entry.file_name());
        if entry.path().is_dir() {
            copy_tree(&entry.path(), &target);
        } else {
            fs::copy(entry.path(), target).unwrap();
        }
    }
}
