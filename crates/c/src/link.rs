//! Linking through the cache, and finding out whether a sanitizer's run-time library works.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use crate::compiler::{Compiler, Job};
use crate::{flags, process};
use heapwright_toolchain::Error;

const PROGRAM: &str = "program";
/// A run-time library that does not suit the kernel can loop instead of failing.
const STARTUP_LIMIT: Duration = Duration::from_secs(20);

impl Compiler {
    /// Links an executable in the cache. It notices changes to the objects, and to the libraries
    /// and objects that `flags` name. Paths in `flags` must be absolute.
    pub fn link(&self, objects: &[PathBuf], flags: &[String]) -> Result<PathBuf, Error> {
        self.budget.check()?;
        let absolute = |path: &PathBuf| std::path::absolute(path).unwrap_or_else(|_| path.clone());
        let objects: Vec<PathBuf> = objects.iter().map(absolute).collect();
        let key = self.identity.with("link").with_words(flags);
        let key = objects.iter().chain(&named_files(flags)).fold(key, |k, file| k.with_file(file));
        if let Some(entry) = self.cache.entry(key) {
            return Ok(entry.join(PROGRAM));
        }
        let draft = self.cache.draft(key)?;
        let mut command = self.start_in(draft.path());
        let output =
            process::run(command.args(objects).args(flags).args(["-o", PROGRAM]), &self.budget)?;
        if !output.status.success() {
            let summary = "the program does not link".into();
            return Err(Error::Compile { summary, output: process::complaint(&output) });
        }
        Ok(self.cache.publish(key, draft)?.join(PROGRAM))
    }

    /// Whether a program built with `-fsanitize=LIST` links and starts. If not, the inner error
    /// says why, and which package to install.
    pub fn sanitizer(&self, list: &str) -> Result<Result<(), String>, Error> {
        let flags = [format!("-fsanitize={list}")];
        let job = Job { name: "empty.c", text: "int main(void) { return 0; }\n", flags: &flags };
        let key = self.key("sanitizer", job);
        if self.cache.note(key).is_some() {
            return Ok(Ok(()));
        }
        let first_line =
            |output| process::complaint(output).trim().lines().take(1).collect::<String>();
        let draft = self.cache.draft(key)?;
        let mut command = self.invocation(draft.path(), job)?;
        let built = process::run(command.args(["-o", PROGRAM]), &self.budget)?;
        if !built.status.success() {
            let (cc, cause) = (self.command().join(" "), first_line(&built));
            let advice = match cause.contains("argument") {
                true => String::new(),
                false => format!("; install the package {}", self.sanitizer_package(list)),
            };
            return Ok(Err(format!(
                "`{cc}` cannot build with -fsanitize={list} ({cause}){advice}"
            )));
        }
        let mut program = Command::new(draft.path().join(PROGRAM));
        program.env("ASAN_OPTIONS", "detect_leaks=0");
        let cause =
            match process::run(&mut program, &self.budget.until(Instant::now() + STARTUP_LIMIT)) {
                Ok(ran) if ran.status.success() => {
                    self.cache.remember(key, b"");
                    return Ok(Ok(()));
                }
                Ok(ran) => process::complaint(&ran).trim().lines().take(1).collect(),
                Err(Error::Halted(_)) => self.budget.check().map(|()| "it hangs".to_string())?,
                Err(error) => error.to_string(),
            };
        Ok(Err(format!("a program built with -fsanitize={list} does not start here ({cause})")))
    }

    fn sanitizer_package(&self, list: &str) -> String {
        if self.is_clang() {
            let number = self.clang_version();
            return number.map_or("libclang-rt-dev".into(), |n| format!("libclang-rt-{n}-dev"));
        }
        let library = |name| match name {
            "address" => "libasan",
            "thread" => "libtsan",
            "leak" => "liblsan",
            _ => "libubsan",
        };
        let mut packages: Vec<&str> = list.split(',').map(library).collect();
        packages.dedup();
        packages.join(" and ")
    }
}

/// Every file that these flags could make the linker read, whether or not it exists.
fn named_files(flags: &[String]) -> Vec<PathBuf> {
    let words = flags.iter().flat_map(|flag| match flag.strip_prefix("-Wl,") {
        Some(list) => list.split(',').map(String::from).collect(),
        None => vec![flag.clone()],
    });
    let flags = flags::parse(words);
    let values =
        |name| flags.iter().filter(move |f| f.name == name).filter_map(|f| f.value.as_ref());
    let mut folders: Vec<PathBuf> = values("-L").map(PathBuf::from).collect();
    folders.extend(std::env::var_os("LIBRARY_PATH").iter().flat_map(std::env::split_paths));
    folders.extend(["/usr/local/lib", "/usr/lib", "/usr/lib64"].map(PathBuf::from));
    folders.push(format!("/usr/lib/{}-linux-gnu", std::env::consts::ARCH).into());
    let mut files = Vec::new();
    for library in values("-l") {
        let names = match library.strip_prefix(':') {
            Some(exact) => vec![exact.to_string()],
            None => vec![format!("lib{library}.a"), format!("lib{library}.so")],
        };
        files.extend(folders.iter().flat_map(|folder| names.iter().map(|name| folder.join(name))));
    }
    for word in flags.iter().map(|flag| flag.value.as_ref().unwrap_or(&flag.name)) {
        let path = word.split_once('=').filter(|_| word.starts_with('-')).map_or(&**word, |p| p.1);
        files.extend(Some(Path::new(path)).filter(|path| path.is_file()).map(PathBuf::from));
    }
    files
}
