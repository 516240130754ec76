//! Counts the lines and branches of C, with gcov.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use heapwright_c::{CountedFunction, Gcov, Section, function_names};
use heapwright_emit::harness::thunk_name;
use heapwright_report::words::nearby;
use heapwright_report::{FileCoverage, FunctionCoverage, Place};

use super::Recipe;
use super::build::{Instrument, OWN_FILES};
use crate::build::Harness;
use crate::error::Error;

pub struct GcovCounts<'a> {
    recipe: Recipe<'a>,
    gcov: Gcov,
    objects: Vec<PathBuf>,
    linked: HashSet<String>,
    folder: PathBuf,
}

impl<'a> GcovCounts<'a> {
    /// Also gives the program that counts, which leaves its counts in `folder`.
    pub fn build(recipe: Recipe<'a>, folder: &Path) -> Result<(Self, Harness), Error> {
        let gcov = Gcov::of(&recipe.program.compiler)?;
        let mut harness = recipe.link(Instrument::Coverage)?;
        harness.launch.env.push(("GCOV_PREFIX".into(), folder.to_string_lossy().into()));
        harness.launch.env.push(("GCOV_PREFIX_STRIP".into(), "0".into()));
        let (objects, linked) =
            (harness.units().into(), function_names(&harness.launch.executable)?);
        Ok((GcovCounts { recipe, gcov, objects, linked, folder: folder.into() }, harness))
    }

    pub fn reset(&self) -> std::io::Result<()> {
        std::fs::read_dir(&self.folder)?
            .try_for_each(|entry| std::fs::remove_dir_all(entry?.path()))
    }

    pub fn read(&self) -> Result<BTreeMap<PathBuf, FileCoverage>, Error> {
        let mut files = BTreeMap::<PathBuf, FileCoverage>::new();
        for object in &self.objects {
            let (sections, mut unit) = (self.gcov.read(object, &self.folder)?, BTreeMap::new());
            for section in sections.into_iter().filter_map(|section| self.placed(section)) {
                add(unit.entry(nearby(&section.file)).or_default(), section, &self.linked);
            }
            unit.into_iter().for_each(|(path, file)| files.entry(path).or_default().absorb(file));
        }
        Ok(files)
    }

    /// Keeps the user's code. A macro that an op calls counts as the line of its `call`.
    fn placed(&self, mut section: Section) -> Option<Section> {
        if !section.file.ends_with(OWN_FILES[0]) {
            // Neither `main` nor a function that `choose` replaces can ever run.
            let is_replaced = |function: &CountedFunction| {
                let mut choices = self.recipe.spec.choices.iter();
                function.name.starts_with("heapwright_main_")
                    || choices.any(|choice| choice.function.name == function.name)
            };
            let replaced = matches!(&section.functions[..], [only] if is_replaced(only));
            return (!replaced && !is_toolchain(&section.file)).then_some(section);
        }
        let (spec, name) = (self.recipe.spec, &section.functions.first()?.name);
        let &op = self.recipe.ops.iter().find(|&&op| thunk_name(spec, op) == *name)?;
        let place = Place::of(&spec.sources, spec.ops[op].call.span);
        section.lines.retain(|line| !line.branches.is_empty());
        section.lines.iter_mut().for_each(|line| line.number = place.line as u32);
        Some(Section { file: place.file, functions: Vec::new(), lines: section.lines })
    }
}

/// The inline functions of the compiler and the C library.
fn is_toolchain(file: &Path) -> bool {
    file.starts_with("/usr/lib")
        || file.starts_with("/usr/include") && file.iter().any(|part| part == "bits")
}

/// The linker has dropped each function that no op can reach.
fn add(file: &mut FileCoverage, section: Section, linked: &HashSet<String>) {
    let Some(first) = section.lines.first().map(|line| line.number) else { return };
    let mut in_reach = section.functions.is_empty();
    for function in section.functions {
        let reachable = function.calls > 0 || linked.contains(&function.name);
        let (calls, percent) = (function.calls, function.percent);
        let counts = FunctionCoverage { line: first, calls, percent, reachable };
        file.functions.insert(function.name, counts);
        in_reach |= reachable;
    }
    for line in section.lines {
        if in_reach {
            let counts = file.lines.entry(line.number).or_default();
            counts.count += line.count;
            counts.branches.extend(line.branches);
        } else {
            file.lines_out_of_reach.insert(line.number);
        }
    }
}
