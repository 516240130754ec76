//! A throwaway C project with a cache of its own.

use std::path::{Path, PathBuf};
use std::process::Command;

use heapwright_c::{CProgram, Compiler, Error, Options};
use heapwright_heap::TypeId;
use heapwright_shape::{Build, Program, Setting, Span};

pub struct Project {
    root: tempfile::TempDir,
    /// Its name is awkward on purpose.
    pub folder: PathBuf,
    pub build: Build,
    pub options: Options,
}

/// Runs a test once with each compiler.
pub fn with_each_compiler(test: impl Fn(Project)) {
    for cc in ["gcc", "clang"] {
        test(Project::new(cc));
    }
}

impl Project {
    pub fn new(cc: &str) -> Project {
        let root = tempfile::tempdir().unwrap();
        let folder = root.path().join("my çode");
        std::fs::create_dir(&folder).unwrap();
        let options = Options { cc: Some(cc.into()), ..Options::default() };
        Project { root, folder, build: Build::default(), options }
    }

    pub fn write(&self, name: &str, text: &str) -> PathBuf {
        let path = self.folder.join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, text).unwrap();
        path
    }

    /// Its span is as long as its text.
    pub fn setting(&self, text: &str) -> Setting {
        let span = Span { end: text.len() as u32, ..Span::default() };
        Setting { text: text.into(), folder: self.folder.clone(), span }
    }

    pub fn name_source(&mut self, name: &str) {
        self.build.sources.push(self.setting(name));
    }

    pub fn source(&mut self, name: &str, text: &str) {
        self.write(name, text);
        self.name_source(name);
    }

    pub fn cflags(&mut self, text: &str) {
        self.build.cflags.push(self.setting(text));
    }

    pub fn cache(&self) -> PathBuf {
        self.root.path().join("cache")
    }

    pub fn compiler(&self) -> Compiler {
        Compiler::with_cache(&self.options, &self.cache()).unwrap()
    }

    pub fn try_open(&self, names: &str) -> Result<CProgram, Error> {
        let names = names.split_whitespace().map(String::from).collect();
        let compiler = Compiler::with_cache(&self.options, &self.cache())?;
        CProgram::open_with(compiler, &Build { names, ..self.build.clone() }, &self.options)
    }

    pub fn open(&self, names: &str) -> CProgram {
        self.try_open(names).unwrap_or_else(|error| panic!("{:?}: {error}", self.options.cc))
    }

    pub fn error(&self) -> Error {
        self.try_open("").err().expect("the project should not open")
    }

    /// Runs a command in the project's folder.
    pub fn run(&self, command: &str) {
        let words: Vec<&str> = command.split(' ').collect();
        let status = Command::new(words[0]).args(&words[1..]).current_dir(&self.folder).status();
        assert!(status.unwrap().success(), "{command}");
    }
}

pub fn words(text: &str) -> Vec<String> {
    text.split_whitespace().map(String::from).collect()
}

pub fn ty(program: &mut CProgram, name: &str) -> TypeId {
    program.type_named(name).unwrap().unwrap_or_else(|| panic!("no type {name}"))
}

pub fn field(program: &CProgram, record: TypeId, name: &str) -> TypeId {
    program.types().fields(record).iter().find(|field| field.name == name).unwrap().ty
}

pub fn output_of(executable: &Path) -> String {
    let output = Command::new(executable).env("ASAN_OPTIONS", "detect_leaks=0").output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// Links all units, with `text` after the first, and gives what the program prints.
pub fn run_after_first_unit(program: &CProgram, text: &str) -> String {
    let objects = program.units.iter().enumerate().map(|(index, unit)| {
        let own = if index == 0 { format!("#include <stdio.h>\n{text}") } else { String::new() };
        let object = program.compiler.compile("unit.c", &(unit.text() + &own), &unit.flags);
        object.unwrap_or_else(|error| panic!("{error}"))
    });
    let linked = program.compiler.link(&objects.collect::<Vec<_>>(), &program.link_flags);
    output_of(&linked.unwrap_or_else(|error| panic!("{error}")))
}
