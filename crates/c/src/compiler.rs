//! The user's C compiler: finding it, telling it from others, and compiling through the cache.

mod llvm;

use std::path::{Path, PathBuf};
use std::process::Command;

use heapwright_heap::Budget;

use crate::{flags, messages, process};
use heapwright_toolchain::Error;
use heapwright_toolchain::cache::Cache;
use heapwright_toolchain::stamp::Key;

/// Variables that change what the compiler reads.
const ENVIRONMENT: [&str; 6] =
    ["CPATH", "C_INCLUDE_PATH", "LIBRARY_PATH", "COMPILER_PATH", "GCC_EXEC_PREFIX", "LD_RUN_PATH"];

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The compiler's command, which may have several words. By default it is `$CC`, or else the
    /// first of `cc`, `gcc` and `clang`.
    pub cc: Option<String>,
    /// One argument each. Paths are relative to the current folder.
    pub cflags: Vec<String>,
    pub budget: Budget,
}

impl Options {
    /// The flags as the string of a `cflags` declaration. `respell` is given each path that was
    /// relative, made absolute, and says how to write it.
    pub fn declared_cflags(&self, respell: &dyn Fn(PathBuf) -> PathBuf) -> Result<String, Error> {
        let here = std::env::current_dir().unwrap_or_default();
        let flags = flags::resolve_with(self.cflags.clone(), &here, respell)
            .map_err(|cause| Error::setup(None, format!("in --cflags: {cause}")))?;
        let plain = |word: &str| word.chars().all(|c| c.is_alphanumeric() || "-_=+/.,".contains(c));
        let quoted =
            |word: String| if plain(&word) { word } else { shell_words::quote(&word).into() };
        Ok(flags::words(&flags).into_iter().map(quoted).collect::<Vec<_>>().join(" "))
    }
}

#[derive(Clone, Debug)]
pub struct Compiler {
    command: Vec<String>,
    program: PathBuf,
    version: String,
    pub(crate) identity: Key,
    pub(crate) cache: Cache,
    pub(crate) budget: Budget,
}

/// C text, and how to compile it.
#[derive(Clone, Copy)]
pub(crate) struct Job<'a> {
    pub name: &'a str,
    pub text: &'a str,
    pub flags: &'a [String],
}

impl Job<'_> {
    /// The name of the file that holds the text. One that cannot be `name` gets it from `#line`.
    fn file(&self) -> &str {
        let plain = self.name.starts_with(|c: char| c.is_alphanumeric() || c == '_')
            && self.name.ends_with(".c")
            && !self.name.contains('/');
        if plain { self.name } else { "unit.c" }
    }

    fn object(&self) -> PathBuf {
        Path::new(self.file()).with_extension("o")
    }
}

impl Compiler {
    pub fn find(options: &Options) -> Result<Compiler, Error> {
        Compiler::identify(options, Cache::find()?)
    }

    /// As [`Compiler::find`], with the cache in `folder` whatever the environment says.
    pub fn with_cache(options: &Options, folder: &Path) -> Result<Compiler, Error> {
        Compiler::identify(options, Cache::at(folder)?)
    }

    fn identify(options: &Options, cache: Cache) -> Result<Compiler, Error> {
        let (command, program) = choose(options)?;
        let programs = command.iter().filter_map(|word| process::locate(word));
        let files = programs.fold(Key::default().with_words(&command), |k, p| k.with_file(&p));
        // A wrapper can stay the same while the compiler behind it changes.
        let real = program.canonicalize().unwrap_or_default();
        let real = real.file_name().unwrap_or_default().to_string_lossy();
        let direct = real.contains("gcc") || real.contains("clang");
        let banner = match cache.note(files).filter(|_| direct) {
            Some(banner) => banner,
            None => {
                let mut ask = Command::new(&program);
                let output =
                    process::run(ask.args(&command[1..]).arg("--version"), &options.budget)?;
                if !output.status.success() || output.stdout.is_empty() {
                    let (command, said) = (command.join(" "), process::complaint(&output));
                    let message =
                        format!("`{command}` is not a working C compiler: {}", said.trim());
                    return Err(Error::setup(None, message).help("name gcc or clang with --cc"));
                }
                cache.remember(files, &output.stdout);
                output.stdout
            }
        };
        let values = ENVIRONMENT.iter().map(|name| std::env::var_os(name).unwrap_or_default());
        let identity = values.fold(files.with(&banner), |key, v| key.with(v.as_encoded_bytes()));
        let version = String::from_utf8_lossy(&banner).lines().next().unwrap_or_default().into();
        Ok(Compiler { command, program, version, identity, cache, budget: options.budget.clone() })
    }

    pub fn command(&self) -> &[String] {
        &self.command
    }

    pub fn is_clang(&self) -> bool {
        self.version.contains("clang")
    }

    /// The first line that `--version` prints.
    pub fn version(&self) -> &str {
        &self.version
    }

    /// Compiles C text to an object file in the cache. The key is the compiler's identity, the
    /// flags and the preprocessed text, so any changed header is noticed. `name` is the file name
    /// that the text goes by in messages and debug information. Paths in `flags` must be absolute.
    pub fn compile(&self, name: &str, text: &str, flags: &[String]) -> Result<PathBuf, Error> {
        let job = Job { name, text, flags };
        let build = || self.build(job, &self.preprocess(job, false)?.inputs);
        build().map_err(|error| messages::without_scaffolding(error, name))
    }

    /// Compiles text that reads no files but `inputs`.
    pub(crate) fn build(
        &self,
        job: Job,
        inputs: &crate::preprocess::Inputs,
    ) -> Result<PathBuf, Error> {
        let key = self.key("object", job).with(inputs.digest.to_string());
        if let Some(entry) = self.cache.entry(key) {
            return Ok(entry.join(job.object()));
        }
        if let Some(output) = self.cache.note(key) {
            return Err(messages::rejected(job.name, String::from_utf8_lossy(&output).into()));
        }
        let draft = self.cache.draft(key)?;
        let mut command = self.invocation(draft.path(), job)?;
        let output = process::run(command.arg("-c").arg("-o").arg(job.object()), &self.budget)?;
        if let Some(path) = inputs.changed_file() {
            let message = format!("{} changed while it was being compiled", path.display());
            return Err(Error::setup(None, message).help("run the command again"));
        }
        if output.status.success() {
            return Ok(self.cache.publish(key, draft)?.join(job.object()));
        }
        let said = process::complaint(&output);
        // A full disk or a killed compiler says nothing about the text.
        if messages::errors(&said).next().is_some() && !said.contains("fatal error") {
            self.cache.remember(key, said.as_bytes());
        }
        Err(messages::rejected(job.name, said))
    }

    pub(crate) fn key(&self, purpose: &str, job: Job) -> Key {
        self.identity.with(purpose).with(job.name).with(job.text).with_words(job.flags)
    }

    /// The compiler, set to work in `folder` and to leave nothing elsewhere if it is killed.
    pub(crate) fn start_in(&self, folder: &Path) -> Command {
        let mut command = Command::new(&self.program);
        command.args(&self.command[1..]).current_dir(folder).env("TMPDIR", folder);
        command
    }

    /// Writes the job's text into `folder`, and gives the command that reads it.
    pub(crate) fn invocation(&self, folder: &Path, job: Job) -> Result<Command, Error> {
        let path = folder.join(job.file());
        if job.file() == job.name {
            self.cache.write(&path, job.text)?;
        } else {
            let name = job.name.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', " ");
            self.cache.write(&path, &format!("#line 1 \"{name}\"\n{}", job.text))?;
        }
        let mut command = self.start_in(folder);
        command.args(job.flags).args(["-x", "c", job.file()]);
        Ok(command)
    }
}

/// The words of the compiler's command, and where its program is.
fn choose(options: &Options) -> Result<(Vec<String>, PathBuf), Error> {
    let named = options.cc.clone().or_else(|| std::env::var("CC").ok());
    let Some(named) = named.filter(|text| !text.trim().is_empty()) else {
        let mut usual = ["cc", "gcc", "clang"].into_iter();
        return usual.find_map(|cc| Some((vec![cc.into()], process::locate(cc)?))).ok_or_else(
            || {
                Error::setup(None, "no C compiler was found: tried cc, gcc and clang")
                    .help("install the package gcc or clang, or name a compiler with --cc")
            },
        );
    };
    let mut words = match shell_words::split(&named) {
        Ok(words) if !words.is_empty() && process::locate(&named).is_none() => words,
        _ => vec![named],
    };
    let Some(program) = process::locate(&words[0]) else {
        let package = if words[0].contains("clang") { "clang" } else { "gcc" };
        return Err(Error::setup(None, format!("the C compiler `{}` was not found", words[0]))
            .help(format!("install the package {package}, or name another compiler with --cc")));
    };
    // The command is also run from other folders.
    for word in words.iter_mut().filter(|word| word.contains('/')) {
        if let Some(path) = process::locate(word) {
            *word = path.to_string_lossy().into();
        }
    }
    Ok((words, program))
}
