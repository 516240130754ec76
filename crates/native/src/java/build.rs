//! Builds the test program for Java: the runtime and the checker, each cached by its text. The
//! user's classes are only put on its class path.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use heapwright_emit_java::{Checker, runtime};
use heapwright_heap::Budget;
use heapwright_jvm::JavaProgram;
use heapwright_toolchain::cache::Cache;
use heapwright_toolchain::process;

use super::words::Writer;
use super::{QUICK_JVM, Recipe};
use crate::build::Harness;
use crate::error::Error;
use crate::process::Launch;

macro_rules! sources {
    ($($class:literal),*) => {
        [$(($class, include_str!(concat!("../../runtime/java/", $class, ".java")))),*]
    };
}

const SERVER: [(&str, &str); 17] = sources![
    "Batch", "Boxes", "Counter", "Dump", "Hashes", "Input", "Layout", "Outcome", "Runner",
    "Schema", "Server", "Slot", "Snapshot", "Statics", "Subject", "Tail", "Wire"
];
const COVERAGE: [(&str, &str); 1] = sources!["Coverage"];

const UNSAFE: &str = "--add-exports=java.base/jdk.internal.misc=ALL-UNNAMED";
/// The socket moves out of the way, so that the program reads nothing. A JVM that cannot start
/// says why on its standard output.
const SHELL: &str = r#"exec "$@" 3<&0 </dev/null >&2"#;
const JVM_FLAGS: [&str; 8] = [
    "-XX:+IgnoreUnrecognizedVMOptions",
    "-XX:+UseSerialGC",
    "-XX:-UsePerfData",
    // Objects die young, and a small nursery stays in the processor's cache.
    "-Xmn8m",
    // Without these, a thread in a loop over an `int` cannot be asked where it is.
    "-XX:+UseCountedLoopSafepoints",
    "-XX:LoopStripMiningIter=1000",
    "-XX:+SuppressFatalErrorMessage",
    "-XX:-CreateCoredumpOnCrash",
];

/// What a JVM that counts lines and branches needs besides.
pub struct Counting<'a> {
    /// It comes first on the class path.
    pub probed: PathBuf,
    pub jars: &'a [PathBuf],
    pub setup: Writer,
}

/// The options that decide how the code behaves, here and in a reproducer. `-ea` alone leaves out
/// the JDK's classes.
pub fn behaviour(program: &JavaProgram) -> Vec<String> {
    let named = program.catalogue.named().iter().filter(|class| class.module.is_some());
    let mut flags = vec!["-ea".to_owned()];
    flags.extend(named.map(|class| format!("-ea:{}", class.binary_name())));
    let sets_heap = |name: &&str| {
        let declared = program.env.iter().rfind(|(known, _)| known == name);
        let value = declared.map(|(_, value)| value.clone()).or_else(|| std::env::var(name).ok());
        value.is_some_and(|value| value.contains("-Xmx"))
    };
    if !["JDK_JAVA_OPTIONS", "JAVA_TOOL_OPTIONS"].iter().any(sets_heap) {
        flags.push("-Xmx512m".into());
    }
    flags
}

fn joined<'a>(paths: impl Iterator<Item = &'a Path>) -> OsString {
    Vec::from_iter(paths.map(Path::as_os_str)).join(":".as_ref())
}

impl Recipe<'_> {
    pub(crate) fn harness(
        &self,
        counting: Option<Counting>,
        budget: &Budget,
    ) -> Result<Harness, Error> {
        let (program, checker) = (self.program, Checker::of(self.spec, &*self.program.classes));
        let runtime = [self.compile(&[&runtime::CLASSES[..], &SERVER].concat(), &[], budget)?];
        let mut first = runtime.to_vec();
        let (mut last, mut setup) = (Vec::new(), Writer(vec![counting.is_some().into()]));
        first.push(self.compile(&[(Checker::CLASS, &checker.text)], &runtime, budget)?);
        if let Some(counting) = counting {
            let coverage = self.compile(&COVERAGE, &[&runtime, counting.jars].concat(), budget)?;
            first.extend([coverage, counting.probed]);
            last.extend(counting.jars.iter().map(PathBuf::as_path));
            setup.0.extend(counting.setup.0);
        }
        self.write_setup(&mut setup);
        let java = program.classes.jdk.tool("java")?.get_program().to_owned();
        let mut args: Vec<OsString> = vec!["-c".into(), SHELL.into(), "sh".into(), java];
        args.extend(JVM_FLAGS.into_iter().chain([UNSAFE]).map(OsString::from));
        args.extend(behaviour(program).into_iter().chain(checker.opens).map(OsString::from));
        let paths = first.iter().map(PathBuf::as_path).chain(program.classes.paths()).chain(last);
        args.extend(["-cp".into(), joined(paths), format!("{}.Server", runtime::PACKAGE).into()]);
        let (executable, env) = ("/bin/sh".into(), program.env.clone());
        let launch = Launch { executable, args, env, setup: setup.0, is_jvm: true };
        Ok(Harness { launch, ..Harness::default() })
    }

    /// The folder that some classes of our own compile to.
    fn compile(
        &self,
        sources: &[(&str, &str)],
        against: &[PathBuf],
        budget: &Budget,
    ) -> Result<PathBuf, Error> {
        let (jdk, cache) = (&self.program.classes.jdk, Cache::find()?);
        let key = sources.iter().fold(jdk.key().with("harness"), |key, (_, text)| key.with(text));
        let key = against.iter().fold(key, |key, path| key.with_file(path));
        if let Some(entry) = cache.entry(key) {
            return Ok(entry.join("classes"));
        }
        let (draft, mut javac) = (cache.draft(key)?, jdk.tool("javac")?);
        javac.args(QUICK_JVM.split(' ').map(|flag| format!("-J{flag}")));
        // Joining strings in place spares each JVM from linking `invokedynamic` for it.
        javac.args([
            "-proc:none",
            "-nowarn",
            "-XDstringConcat=inline",
            "-encoding",
            "UTF-8",
            UNSAFE,
        ]);
        javac.arg("-d").arg(draft.path().join("classes"));
        javac.arg("-cp").arg(joined(against.iter().map(PathBuf::as_path).chain([draft.path()])));
        for (class, text) in sources {
            let path = draft.path().join(class).with_extension("java");
            cache.write(&path, text)?;
            javac.arg(path);
        }
        let output = process::run(&mut javac, budget)?;
        if !output.status.success() {
            let what = format!("javac refuses the test program: {}", process::complaint(&output));
            return Err(Error::Internal(what));
        }
        Ok(cache.publish(key, draft)?.join("classes"))
    }
}
