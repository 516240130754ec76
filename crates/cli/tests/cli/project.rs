//! A user's project in a temporary folder, and what commands run in it give.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::sandbox::{Sandbox, repository};

const JUNIT: &str = "JUNIT=$(cd /usr/share/java; printf \"$PWD/%s.jar:\" junit-jupiter-{api,engine} \
    junit-platform-{commons,console,engine,launcher,reporting} apiguardian-api picocli \
    opentest4j{,-reporting-events,-reporting-schema})";

pub struct Project {
    pub sandbox: Sandbox,
}

impl Project {
    pub fn empty() -> Project {
        Project { sandbox: Sandbox::new() }
    }

    /// A copy of a folder, named from the repository's root: `examples/dlist`.
    pub fn copy_of(folder: impl AsRef<Path>) -> Project {
        let project = Project::empty();
        project.sandbox.copy(&repository().join(folder));
        project
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.sandbox.root().join(name)
    }

    pub fn write(&self, name: &str, text: &str) {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    #[track_caller]
    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
    }

    /// Runs a bash command line, such as `heapwright test list.shape --max-size 3`.
    pub fn run(&self, line: &str) -> Ran {
        let output = self.sandbox.command(line).output().unwrap();
        Ran {
            line: line.into(),
            code: output.status.code(),
            stdout: String::from_utf8_lossy(&output.stdout).into(),
            stderr: String::from_utf8_lossy(&output.stderr).into(),
        }
    }

    /// Runs a suite with JUnit, and gives how many tests passed and failed.
    pub fn junit(&self, suite: &str, sources: &str) -> (u32, u32) {
        let class = Path::new(suite).file_stem().unwrap().display();
        let ran = self.run(&format!(
            "{JUNIT}; javac -Xlint:all,-path -Werror -cp $JUNIT -d classes {suite} {sources} && \
             java $(sed -n 's|^// The JVM needs||p' {suite}) -cp $JUNIT:classes \
             org.junit.platform.console.ConsoleLauncher --details summary -c {class}"
        ));
        let count = |what: &str| {
            let line = ran.stdout.lines().find(|line| line.contains(what));
            let number = line.and_then(|line| line.split_whitespace().nth(1)?.parse().ok());
            number.unwrap_or_else(|| panic!("no `{what}` in {ran}"))
        };
        (count("tests successful"), count("tests failed"))
    }

    /// Builds and runs a reproducer as its first line says.
    pub fn reproduce(&self, name: &str) -> Ran {
        self.run(&format!("reproduce {}", shell_words::quote(name)))
    }
}

pub struct Ran {
    line: String,
    /// None after a signal.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Ran {
    #[track_caller]
    pub fn exits(self, code: i32) -> Ran {
        assert_eq!(self.code, Some(code), "{self}");
        self
    }

    #[track_caller]
    pub fn fails(self) -> Ran {
        assert_ne!(self.code, Some(0), "{self}");
        self
    }

    /// On either stream.
    #[track_caller]
    pub fn says(self, text: &str) -> Ran {
        assert!(self.stdout.contains(text) || self.stderr.contains(text), "no `{text}` in {self}");
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error} in {self}"))
    }
}

impl std::fmt::Display for Ran {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "$ {}\n{}{}", self.line, self.stdout, self.stderr)
    }
}
