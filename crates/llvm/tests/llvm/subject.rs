//! C sources that run both natively and on the machine.

use std::path::{Path, PathBuf};
use std::process::Command;

use heapwright_c::{CProgram, Compiler, Options};
use heapwright_llvm::Assembly;
use heapwright_machine::{Machine, Program, Stop, Value};
use heapwright_shape::{Build, Setting, Span};

const FUEL: u64 = 1 << 30;

/// Prints the notes after all that the case itself prints.
const MAIN: &str = r#"
int printf(const char *, ...);
void run(void);
long note_count(void), note_number(long);
int main(void) {
    run();
    printf("\nnotes:");
    for (long i = 0; i < note_count(); i++) printf(" %ld", note_number(i));
    return 0;
}
"#;

pub fn in_tests(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests").join(path)
}

/// The C files in a folder of cases.
pub fn cases(folder: &str) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(in_tests(folder)).unwrap();
    let mut paths: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "c"));
    paths.sort();
    assert!(!paths.is_empty());
    paths
}

/// The oldest and the newest of those installed, or those that `CLANGS` lists.
fn clangs() -> Vec<String> {
    if let Ok(listed) = std::env::var("CLANGS") {
        return listed.split_whitespace().map(String::from).collect();
    }
    let folders: Vec<_> = std::env::split_paths(&std::env::var_os("PATH").unwrap()).collect();
    let mut found: Vec<_> = (14..=22).map(|version| format!("clang-{version}")).collect();
    found.retain(|name| folders.iter().any(|folder| folder.join(name).exists()));
    match &found[..] {
        [oldest, .., newest] => vec![oldest.clone(), newest.clone()],
        _ => vec!["clang".into()],
    }
}

fn compiler(cc: &str) -> Compiler {
    let options = Options { cc: Some(cc.into()), ..Options::default() };
    let cache = Path::new(env!("CARGO_TARGET_TMPDIR")).join("llvm-cache");
    Compiler::with_cache(&options, &cache).unwrap()
}

#[derive(Clone, Debug)]
pub struct Subject {
    pub sources: Vec<PathBuf>,
    pub flags: Vec<String>,
}

impl Subject {
    /// A case, with the unit that keeps its notes.
    pub fn noting(case: &Path) -> Subject {
        let flags = vec![format!("-I{}", in_tests("").display())];
        Subject { sources: vec![case.into(), in_tests("note.c")], flags }
    }

    /// Each text is written into `folder` as a unit.
    pub fn written(folder: &Path, texts: &[&str]) -> Subject {
        let sources = texts.iter().enumerate().map(|(index, text)| {
            let path = folder.join(format!("part {index} é.c"));
            std::fs::write(&path, text).unwrap();
            path
        });
        Subject { sources: sources.collect(), flags: Vec::new() }
    }

    pub fn with(mut self, flags: &str) -> Subject {
        self.flags.extend(flags.split_whitespace().map(String::from));
        self
    }

    /// As a user of gcc has it, unless it is for another target.
    pub fn open(&self) -> CProgram {
        let is_foreign = self.flags.iter().any(|flag| flag.starts_with("--target"));
        let compiler = compiler(if is_foreign { "clang" } else { "gcc" });
        let options = Options { cflags: self.flags.clone(), ..Options::default() };
        let setting = |path: &PathBuf| Setting {
            text: path.file_name().unwrap().to_str().unwrap().into(),
            folder: path.parent().unwrap().into(),
            span: Span::default(),
        };
        let build =
            Build { sources: self.sources.iter().map(setting).collect(), ..Build::default() };
        CProgram::open_with(compiler, &build, &options).unwrap_or_else(|error| panic!("{error}"))
    }

    /// With the name of each clang that the tests use.
    pub fn assemblies(&self) -> Vec<(String, Assembly)> {
        let mut program = self.open();
        let assemble = |clang: String| {
            program.compiler = compiler(&clang);
            let assembly = Assembly::compile(&program, &|_| String::new());
            (clang, assembly.unwrap_or_else(|error| panic!("{error}")))
        };
        clangs().into_iter().map(assemble).collect()
    }

    pub fn programs(&self) -> impl Iterator<Item = (String, Program)> {
        let assemblies = self.assemblies().into_iter();
        assemblies.map(|(clang, assembly)| (clang, Program::new(assembly.lower().unwrap())))
    }

    /// With the clang that is found for a user of gcc.
    pub fn lower(&self) -> Program {
        Program::new(heapwright_llvm::lower(&self.open(), &|_| String::new()).unwrap())
    }

    /// What a native run notes, or `None` if it takes longer than this.
    pub fn native_notes(&self, seconds: &str) -> Option<Vec<i64>> {
        let program = self.open();
        let units = program.units.iter().enumerate();
        let objects = units.map(|(index, unit)| {
            let is_last = index + 1 == program.units.len();
            let text = unit.text() + if is_last { MAIN } else { "" };
            program.compiler.compile("unit.c", &text, &unit.flags).unwrap_or_else(|e| panic!("{e}"))
        });
        let executable = program.compiler.link(&Vec::from_iter(objects), &["-lm".into()]);
        let executable = executable.unwrap_or_else(|error| panic!("{error}"));
        let output = Command::new("timeout").arg(seconds).arg(executable).output().unwrap();
        if output.status.code() == Some(124) {
            return None;
        }
        assert!(output.status.success(), "{self:?}: {output:?}");
        let printed = String::from_utf8_lossy(&output.stdout);
        let notes = printed.rsplit_once("notes:").unwrap().1.split_whitespace();
        Some(notes.map(|number| number.parse().unwrap()).collect())
    }

    /// Checks that the machine notes the same, whichever clang compiles the case.
    pub fn expect_notes(&self, expected: &[i64]) {
        assert!(!expected.is_empty(), "{self:?} notes nothing");
        let case = self.sources[0].display();
        for (clang, program) in self.programs() {
            let machine = &mut Machine::new(&program).unwrap();
            let stop = call(machine, "run", &[]);
            let trace = Vec::from_iter(machine.backtrace());
            assert_eq!(stop, Stop::Returned, "{case} with {clang}, in {trace:?}");
            let count = result(machine, "note_count", &[]);
            let notes = Vec::from_iter((0..count).map(|at| result(machine, "note_number", &[at])));
            for (at, (got, wanted)) in notes.chunks(2).zip(expected.chunks(2)).enumerate() {
                assert_eq!(got, wanted, "line and value of note {at} of {case} with {clang}");
            }
            assert_eq!(notes.len(), expected.len(), "{case} with {clang}");
        }
    }

    pub fn expect_agreement(&self) {
        self.expect_notes(&self.native_notes("60").unwrap());
    }
}

/// Runs a function of the first unit.
pub fn call(machine: &mut Machine, name: &str, args: &[i64]) -> Stop {
    let function = machine.program.function(name, 0).unwrap_or_else(|| panic!("no `{name}`"));
    let args = Vec::from_iter(args.iter().map(|&arg| Value::of(arg as u64)));
    machine.fuel = FUEL;
    machine.call(function, &args).err().unwrap_or_else(|| machine.run())
}

pub fn result(machine: &mut Machine, name: &str, args: &[i64]) -> i64 {
    assert_eq!(call(machine, name, args), Stop::Returned, "{name}");
    machine.result().known().unwrap() as i64
}
