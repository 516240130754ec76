//! Which lines and branches of the user's code ran.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Coverage {
    pub subject: String,
    pub files: Vec<FileCoverage>,
    /// Set if only some of the cases were measured, to their number.
    pub measured: Option<u64>,
    /// Where it was saved in lcov's format.
    pub lcov: Option<PathBuf>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct FileCoverage {
    pub path: PathBuf,
    /// The lines that hold code, in the functions that an op can reach.
    pub lines: BTreeMap<u32, LineCoverage>,
    /// The lines of the other functions. Only lcov's totals count them.
    pub lines_out_of_reach: BTreeSet<u32>,
    pub functions: BTreeMap<String, FunctionCoverage>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct FunctionCoverage {
    pub line: u32,
    pub calls: u64,
    /// The share of its basic blocks that ran.
    pub percent: u8,
    pub reachable: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct LineCoverage {
    pub count: u64,
    /// How often each way out of the line was taken.
    pub branches: Vec<u64>,
}

impl FileCoverage {
    /// Adds the counts of another unit that includes the same file.
    pub fn absorb(&mut self, other: FileCoverage) {
        for (number, line) in other.lines {
            let sum = self.lines.entry(number).or_default();
            sum.count += line.count;
            sum.branches.resize(sum.branches.len().max(line.branches.len()), 0);
            sum.branches.iter_mut().zip(line.branches).for_each(|(sum, taken)| *sum += taken);
        }
        self.lines_out_of_reach.extend(other.lines_out_of_reach);
        for (name, function) in other.functions {
            let sum = self.functions.entry(name).or_default();
            sum.line = function.line;
            sum.calls += function.calls;
            sum.percent = sum.percent.max(function.percent);
            sum.reachable |= function.reachable;
        }
    }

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
        let idle = self.functions.iter().filter(|(_, of)| of.reachable && of.calls == 0);
        idle.map(|(name, _)| &**name)
    }

    pub fn functions_out_of_reach(&self) -> impl Iterator<Item = &str> {
        self.functions.iter().filter(|(_, of)| !of.reachable).map(|(name, _)| &**name)
    }

    /// Functions that ran in part and share their line with others, as those of one macro do.
    pub(crate) fn generated_partly_run(&self) -> impl Iterator<Item = (&str, u8)> {
        let shares = |line| self.functions.values().filter(|of| of.line == line).count() > 1;
        let partly = self.functions.iter().filter(|(_, of)| of.calls > 0 && of.percent < 100);
        partly.filter(move |(_, of)| shares(of.line)).map(|(name, of)| (&**name, of.percent))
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
            for (name, FunctionCoverage { line, .. }) in &file.functions {
                let _ = writeln!(out, "FN:{line},{name}");
            }
            for (name, FunctionCoverage { calls, .. }) in &file.functions {
                let _ = writeln!(out, "FNDA:{calls},{name}");
            }
            let functions = file.functions.len();
            let _ = writeln!(
                out,
                "FNF:{functions}\nFNH:{}",
                file.functions.values().filter(|function| function.calls > 0).count()
            );
            for (number, line) in &file.lines {
                for (index, taken) in line.branches.iter().enumerate() {
                    let taken = if line.count == 0 { "-".into() } else { taken.to_string() };
                    let _ = writeln!(out, "BRDA:{number},0,{index},{taken}");
                }
            }
            let (taken, branches) = file.branch_totals();
            let _ = writeln!(out, "BRF:{branches}\nBRH:{taken}");
            let mut counts: BTreeMap<u32, u64> =
                file.lines_out_of_reach.iter().map(|&number| (number, 0)).collect();
            counts.extend(file.lines.iter().map(|(&number, line)| (number, line.count)));
            for (number, count) in &counts {
                let _ = writeln!(out, "DA:{number},{count}");
            }
            let (lines, run) = (counts.len(), file.line_totals().0);
            let _ = writeln!(out, "LF:{lines}\nLH:{run}\nend_of_record");
        }
        out
    }
}
