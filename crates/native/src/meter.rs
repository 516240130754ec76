//! Measures coverage, by running inputs that passed in a second build of the test program.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};

use heapwright_c::{CountedFunction, Gcov, Section, function_names};
use heapwright_emit::harness::thunk_name;
use heapwright_heap::Budget;
use heapwright_report::words::nearby;
use heapwright_report::{Coverage, FileCoverage, FunctionCoverage, Place};
use tempfile::TempDir;

use crate::build::{Harness, Instrument, OWN_FILES, Recipe};
use crate::error::Error;
use crate::protocol::{End, Reply, Request};
use crate::server::{Limits, Server};
use crate::specimens::{Measure, Specimens};

/// How many parcels of specimens may wait before the workers must.
const BACKLOG: usize = 32;
/// Code that is not optimised gets this many times as long for a case.
const SLOWDOWN: u32 = 5;

/// Where a pool sends specimens, each with its op.
#[derive(Clone)]
pub struct Tap {
    pub measure: Measure,
    pub sender: SyncSender<(usize, Specimens)>,
}

pub struct Meter<'a> {
    pub recipe: Recipe<'a>,
    pub limits: Limits,
    pub budget: &'a Budget,
}

impl Meter<'_> {
    /// Measures what `work` sends to the tap. In place of coverage there may be a note on why not.
    pub fn during<T>(
        &self,
        measure: Measure,
        work: impl FnOnce(Option<Tap>) -> T,
    ) -> (T, Option<Result<Coverage, String>>) {
        if measure == Measure::Off {
            return (work(None), None);
        }
        let (sender, receiver) = sync_channel(BACKLOG);
        std::thread::scope(|scope| {
            let meter = scope.spawn(|| self.measure(receiver).map_err(excuse));
            let outcome = work(Some(Tap { measure, sender }));
            (outcome, meter.join().ok())
        })
    }

    fn measure(&self, parcels: Receiver<(usize, Specimens)>) -> Result<Coverage, Error> {
        let (mut counter, mut runs, mut thinned) = (self.counter()?, 0, false);
        for (op, specimens) in parcels {
            counter.request.repeat(op, &specimens.cases);
            runs += Some(counter.run()?)
                .filter(|reply| reply.end == End::Finished)
                .ok_or_else(fails)?
                .runs;
            thinned |= specimens.thinned;
        }
        Ok(Coverage {
            files: counter.read()?,
            measured: thinned.then_some(runs),
            ..Coverage::default()
        })
    }

    /// Builds and starts the program that counts.
    pub fn counter(&self) -> Result<Counter<'_>, Error> {
        let gcov = Gcov::of(&self.recipe.program.compiler)?;
        let counts = tempfile::tempdir().map_err(|cause| Error::Internal(cause.to_string()))?;
        let mut harness = self.recipe.link(Instrument::Coverage)?;
        harness.env.push(("GCOV_PREFIX".into(), counts.path().to_string_lossy().into()));
        harness.env.push(("GCOV_PREFIX_STRIP".into(), "0".into()));
        let limits = Limits { case_time: self.limits.case_time * SLOWDOWN, ..self.limits };
        Ok(Counter {
            meter: self,
            request: Request::new(&self.recipe.spec.schema.types),
            server: Server::start(&harness, limits, self.budget)?,
            linked: function_names(&harness.executable)?,
            harness,
            gcov,
            counts,
        })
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

/// A running test program that counts lines and branches.
pub struct Counter<'a> {
    meter: &'a Meter<'a>,
    pub request: Request<'a>,
    server: Server,
    harness: Harness,
    linked: HashSet<String>,
    gcov: Gcov,
    counts: TempDir,
}

impl Counter<'_> {
    /// Sends the request, whose counts add to those so far.
    pub fn run(&mut self) -> Result<Reply, Error> {
        let reply = self.server.ask(&mut self.request, self.meter.budget);
        self.meter.budget.check()?;
        reply.map_err(|_| fails())
    }

    pub fn reset(&mut self) -> Result<(), Error> {
        let folder = self.counts.path();
        let emptied = std::fs::read_dir(folder).and_then(|mut entries| {
            entries.try_for_each(|entry| std::fs::remove_dir_all(entry?.path()))
        });
        emptied.map_err(|cause| Error::Internal(cause.to_string()))
    }

    pub fn read(&self) -> Result<Vec<FileCoverage>, Error> {
        let mut files = BTreeMap::<PathBuf, FileCoverage>::new();
        for object in self.harness.units() {
            let (sections, mut unit) =
                (self.gcov.read(object, self.counts.path())?, BTreeMap::new());
            for section in sections.into_iter().filter_map(|section| self.meter.placed(section)) {
                add(unit.entry(nearby(&section.file)).or_default(), section, &self.linked);
            }
            unit.into_iter().for_each(|(path, file)| files.entry(path).or_default().absorb(file));
        }
        Ok(named(files))
    }
}

fn fails() -> Error {
    Error::Internal("a case fails in the build that counts".into())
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

fn named(files: BTreeMap<PathBuf, FileCoverage>) -> Vec<FileCoverage> {
    let reached = files.into_iter().filter(|(_, file)| !file.lines.is_empty());
    reached.map(|(path, file)| FileCoverage { path, ..file }).collect()
}

pub fn excuse(error: Error) -> String {
    let cause = match error {
        Error::Invalid(diagnostic) => diagnostic.message,
        Error::Build { summary, output } => {
            let line =
                output.lines().find(|line| line.contains("error") || line.contains("cannot"));
            format!("with -O0 --coverage, {summary} ({})", line.unwrap_or("no message").trim())
        }
        Error::File(error) => error.to_string(),
        Error::Halted(_) => "the run was cut short".into(),
        Error::Internal(what) => what,
    };
    format!("coverage was not measured: {cause}")
}
