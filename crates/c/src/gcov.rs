//! Reads the counts of a `--coverage` build, through the tool that belongs to the compiler.
//!
//! The text listing is the one form that both `gcov` and `llvm-cov gcov` write.

use std::path::{Path, PathBuf};
use std::process::Command;

use heapwright_heap::Budget;

use crate::compiler::Compiler;
use heapwright_toolchain::Error;
use heapwright_toolchain::process;

pub struct Gcov {
    program: PathBuf,
    is_llvm: bool,
    budget: Budget,
}

/// The lines of one function. `llvm-cov` does not tell apart those that start on one line.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Section {
    pub file: PathBuf,
    pub functions: Vec<CountedFunction>,
    pub lines: Vec<CountedLine>,
}

#[derive(Debug, PartialEq, Eq)]
pub struct CountedFunction {
    pub name: String,
    pub calls: u64,
    /// The share of its basic blocks that ran.
    pub percent: u8,
}

#[derive(Debug, PartialEq, Eq)]
pub struct CountedLine {
    pub number: u32,
    pub count: u64,
    pub branches: Vec<u64>,
}

impl Gcov {
    /// The format changes with each release, so a tool of the compiler's own name comes first.
    pub fn of(compiler: &Compiler) -> Result<Gcov, Error> {
        let is_llvm = compiler.is_clang();
        let (driver, tool, package) =
            if is_llvm { ("clang", "llvm-cov", "llvm") } else { ("gcc", "gcov", "gcc") };
        let beside = |word: &String| {
            let real = process::locate(word)?.canonicalize().ok()?;
            let name = real.file_name()?.to_str().filter(|name| name.contains(driver))?;
            let names = [name.replace(driver, tool), tool.into()];
            names.iter().find_map(|name| process::locate(real.with_file_name(name).to_str()?))
        };
        let program = compiler.command().iter().find_map(beside).or_else(|| process::locate(tool));
        let missing = format!("`{tool}` was not found; install the package {package}");
        let program = program.ok_or_else(|| Error::setup(None, missing))?;
        Ok(Gcov { program, is_llvm, budget: compiler.budget.clone() })
    }

    fn failure(&self, cause: String) -> Error {
        Error::setup(None, format!("{} failed: {cause}", self.program.display()))
    }

    /// The counts of `object`, from runs that had `GCOV_PREFIX` set to `prefix`.
    pub fn read(&self, object: &Path, prefix: &Path) -> Result<Vec<Section>, Error> {
        let failed = |cause: String| self.failure(cause);
        let object = object.canonicalize().map_err(|cause| failed(cause.to_string()))?;
        let counts = prefix.join(object.strip_prefix("/").unwrap_or(&object));
        let counts = counts.with_extension("gcda");
        // A unit with no function leaves no counts.
        if !counts.exists() {
            return Ok(Vec::new());
        }
        std::fs::copy(object.with_extension("gcno"), counts.with_extension("gcno"))
            .map_err(|cause| failed(cause.to_string()))?;
        self.list(&counts, &object.with_file_name(""))
    }

    /// The counts in a file that lies beside its notes. `folder` is where the compiler ran.
    pub fn list(&self, counts: &Path, folder: &Path) -> Result<Vec<Section>, Error> {
        let mut command = Command::new(&self.program);
        command.args(self.is_llvm.then_some("gcov")).args(["-b", "-c", "-t"]).arg(counts);
        let output = process::run(command.current_dir(folder), &self.budget)?;
        if !output.status.success() || output.stdout.is_empty() {
            return Err(self.failure(process::complaint(&output).lines().take(1).collect()));
        }
        Ok(sections(&String::from_utf8_lossy(&output.stdout)))
    }
}

fn sections(listing: &str) -> Vec<Section> {
    let (mut done, mut current) = (Vec::new(), Section::default());
    for row in listing.lines() {
        if let Some(function) = function(row) {
            if !current.lines.is_empty() {
                let next = Section { file: current.file.clone(), ..Section::default() };
                done.push(std::mem::replace(&mut current, next));
            }
            current.functions.push(function);
        } else if let Some(taken) = branch(row) {
            current.lines.last_mut().into_iter().for_each(|line| line.branches.push(taken));
        } else if let Some(file) = source(row) {
            let next = Section { file: file.into(), ..Section::default() };
            done.push(std::mem::replace(&mut current, next));
        } else if let Some(line) = line(row) {
            if let Some(last) = done.last_mut().filter(|_| current.lines.is_empty()) {
                drop_sums(last, &current.file, line.number);
            }
            current.lines.push(line);
        }
    }
    done.push(current);
    done.retain(|section| !section.lines.is_empty());
    done
}

/// `gcov` lists the sums of functions that share a line, before it lists each.
fn drop_sums(earlier: &mut Section, file: &Path, start: u32) {
    let shares = !earlier.functions.is_empty()
        && earlier.lines.first().is_some_and(|first| first.number == start);
    if earlier.file == file && !shares {
        earlier.lines.retain(|line| line.number < start);
    }
}

/// `function NAME called 3 returned 100% blocks executed 80%`
fn function(row: &str) -> Option<CountedFunction> {
    let words: Vec<&str> = row.strip_prefix("function ")?.split(' ').collect();
    let [name, "called", calls, .., percent] = words[..] else { return None };
    let percent = percent.trim_end_matches('%').parse().ok()?;
    Some(CountedFunction { name: name.into(), calls: calls.parse().ok()?, percent })
}

/// `branch  0 taken 3 (fallthrough)`, or `branch  1 never executed`
fn branch(row: &str) -> Option<u64> {
    Some(row.strip_prefix("branch ")?.split_whitespace().nth(2)?.parse().unwrap_or(0))
}

/// `-:    0:Source:PATH`
fn source(row: &str) -> Option<&str> {
    row.trim_start().strip_prefix("-:")?.trim_start().strip_prefix("0:Source:")
}

/// `12*:   17:TEXT`, with `#####` for a count of 0 and `-` for a line without code.
fn line(row: &str) -> Option<CountedLine> {
    let mut parts = row.splitn(3, ':').map(str::trim);
    let count = match parts.next()? {
        "#####" | "=====" => 0,
        count => count.trim_end_matches('*').parse().ok()?,
    };
    Some(CountedLine { number: parts.next()?.parse().ok()?, count, branches: Vec::new() })
}
