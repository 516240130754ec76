//! Builds the program, and takes its core.

use std::path::PathBuf;
use std::process::Command;

use heapwright_dump::{Dump, Error, Options, Reader, Refusal, list};
use heapwright_shape::Spec;

pub struct Stopped {
    folder: tempfile::TempDir,
}

impl Stopped {
    /// `build` is a shell command that makes `program` from `program.c`.
    pub fn by(build: &str) -> Stopped {
        let stopped = Stopped { folder: tempfile::tempdir().unwrap() };
        std::fs::write(stopped.path("program.c"), include_str!("program.c")).unwrap();
        stopped.run(build);
        stopped.run("gdb -nx -batch --readnever -ex run -ex 'gcore core' ./program");
        stopped
    }

    pub fn plain() -> Stopped {
        Stopped::by("gcc -g program.c -o program")
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn run(&self, line: &str) {
        let ran = Command::new("sh").args(["-c", line]).current_dir(&self.folder).output().unwrap();
        assert!(ran.status.success(), "{line}: {}", String::from_utf8_lossy(&ran.stderr));
    }

    pub fn try_open(&self, heap: &str, exe: &str, shape: Option<&str>) -> Result<Opened, Error> {
        let path = self.path("program.shape");
        std::fs::write(&path, shape.unwrap_or_default()).unwrap();
        let (entries, exe) = (list(&[self.path(heap)])?, self.path(exe));
        let options =
            Options { exe: Some(&exe), shape: shape.map(|_| &*path), ..Options::default() };
        let (mut reader, spec) = Reader::open(&entries[0], &options)?;
        Ok(Opened { dump: reader.read(&entries[0])?, reader, spec })
    }

    pub fn open(&self) -> Opened {
        self.try_open("core", "program", None).unwrap()
    }
}

pub struct Opened {
    pub reader: Reader,
    pub dump: Dump,
    pub spec: Option<Spec>,
}

impl Opened {
    pub fn value(&mut self, text: &str) -> i128 {
        self.reader.evaluate(&self.dump, text).unwrap().value
    }

    /// The message and the help.
    pub fn refusal(&mut self, text: &str) -> String {
        let (Refusal::Invalid(why) | Refusal::Missing(why)) =
            self.reader.evaluate(&self.dump, text).unwrap_err();
        format!("{}; {}", why.message, why.help.unwrap_or_default())
    }
}
