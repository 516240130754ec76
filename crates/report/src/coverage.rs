//! Which lines and branches of the user's code ran.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::PathBuf;

#[derive(Clone, Debug, Default)]
pub struct Coverage {
    pub subject: String,
    pub files: Vec<FileCoverage>,
    /// Set if only some of the cases were measured, to their number.
    pub measured: Option<u64>,
    /// Where it was saved in lcov's format.
    pub lcov: Option<PathBuf>,
}

#[derive(Clone, Debug, Default)]
pub struct FileCoverage {
    pub path: PathBuf,
    /// The lines that hold code.
    pub lines: BTreeMap<u32, LineCoverage>,
    /// Each function's first line, and how often it was called.
    pub functions: BTreeMap<String, (u32, u64)>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct LineCoverage {
    pub count: u64,
    /// How often each way out of the line was taken.
    pub branches: Vec<u64>,
}

impl FileCoverage {
    /// How many lines ran, and how many there are.
    pub fn line_totals(&self) -> (usize, usize) {
        (self.lines.values().filter(|line| line.count > 0).count(), self.lines.len())
    }

    pub fn branch_totals(&self) -> (usize, usize) {
        let branches = || self.lines.values().flat_map(|line| &line.branches);
        (branches().filter(|&&count| count > 0).count(), branches().count())
    }

    pub fn lines_not_run(&self) -> impl Iterator<Item = u32> {
        self.lines.iter().filter(|(_, line)| line.count == 0).map(|(&number, _)| number)
    }

    /// Lines that ran, but have a branch that did not.
    pub fn lines_partly_run(&self) -> impl Iterator<Item = u32> {
        let partly =
            self.lines.iter().filter(|(_, line)| line.count > 0 && line.branches.contains(&0));
        partly.map(|(&number, _)| number)
    }

    pub fn functions_not_run(&self) -> impl Iterator<Item = &str> {
        self.functions.iter().filter(|(_, (_, calls))| *calls == 0).map(|(name, _)| &**name)
    }

    /// Runs of lines that did not run, with none between that did.
    pub(crate) fn gaps(&self) -> Vec<(u32, u32)> {
        let lines: Vec<_> = self.lines.iter().collect();
        let runs = lines.chunk_by(|a, b| (a.1.count == 0) == (b.1.count == 0));
        runs.filter(|run| run[0].1.count == 0)
            .map(|run| (*run[0].0, *run[run.len() - 1].0))
            .collect()
    }
}

impl Coverage {
    /// An lcov tracefile, as geninfo(1) describes it.
    pub fn to_lcov(&self) -> String {
        let mut out = String::new();
        for file in &self.files {
            let path = std::path::absolute(&file.path).unwrap_or_else(|_| file.path.clone());
            let _ = writeln!(out, "TN:\nSF:{}", path.display());
            for (name, (line, _)) in &file.functions {
                let _ = writeln!(out, "FN:{line},{name}");
            }
            for (name, (_, calls)) in &file.functions {
                let _ = writeln!(out, "FNDA:{calls},{name}");
            }
            let functions = file.functions.len();
            let _ = writeln!(
                out,
                "FNF:{functions}\nFNH:{}",
                functions - file.functions_not_run().count()
            );
            for (number, line) in &file.lines {
                for (index, taken) in line.branches.iter().enumerate() {
                    let taken = if line.count == 0 { "-".into() } else { taken.to_string() };
                    let _ = writeln!(out, "BRDA:{number},0,{index},{taken}");
                }
            }
            let ((taken, branches), (run, lines)) = (file.branch_totals(), file.line_totals());
            let _ = writeln!(out, "BRF:{branches}\nBRH:{taken}");
            for (number, line) in &file.lines {
                let _ = writeln!(out, "DA:{number},{}", line.count);
            }
            let _ = writeln!(out, "LF:{lines}\nLH:{run}\nend_of_record");
        }
        out
    }
}
