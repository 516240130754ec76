//! Measures coverage, by running inputs that passed in a second build of the test program.

use std::sync::mpsc::{Receiver, SyncSender, sync_channel};

use heapwright_heap::Budget;
use heapwright_report::{Coverage, FileCoverage};
use tempfile::TempDir;

use crate::build::{Code, Recipe};
use crate::c::counter::GcovCounts;
use crate::error::Error;
use crate::java::Jacoco;
use crate::protocol::{End, Mode, Reply, Request};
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
        let counts = tempfile::tempdir().map_err(|cause| Error::Internal(cause.to_string()))?;
        let (recipe, folder) = (self.recipe, counts.path());
        let (tool, harness) = match recipe.program {
            Code::C(program) => {
                let (gcov, harness) = GcovCounts::build(recipe.of(program), folder)?;
                (Tool::Gcov(gcov), harness)
            }
            Code::Java(program) => {
                let (jacoco, harness) = Jacoco::build(recipe.of(program), folder, self.budget)?;
                (Tool::Jacoco(jacoco), harness)
            }
        };
        let limits = Limits { case_time: self.limits.case_time * SLOWDOWN, ..self.limits };
        Ok(Counter {
            meter: self,
            request: Request::new(&recipe.spec.schema.types),
            server: Server::start(&harness, limits, self.budget)
                .map_err(|error| tool.blame(error))?,
            tool,
            _counts: counts,
        })
    }
}

enum Tool<'a> {
    Gcov(GcovCounts<'a>),
    Jacoco(Jacoco<'a>),
}

impl Tool<'_> {
    fn blame(&self, error: Error) -> Error {
        match (self, error) {
            (Tool::Jacoco(_), Error::Build { output, .. }) => Jacoco::refusal(&output),
            (_, error) => error,
        }
    }
}

/// A running test program that counts lines and branches.
pub struct Counter<'a> {
    meter: &'a Meter<'a>,
    pub request: Request<'a>,
    server: Server,
    tool: Tool<'a>,
    _counts: TempDir,
}

impl Counter<'_> {
    /// Sends the request, whose counts add to those so far.
    pub fn run(&mut self) -> Result<Reply, Error> {
        let reply = self.server.ask(&mut self.request, self.meter.budget);
        self.meter.budget.check()?;
        reply.map_err(|_| fails())
    }

    pub fn reset(&mut self) -> Result<(), Error> {
        let emptied = match &self.tool {
            Tool::Gcov(gcov) => gcov.reset(),
            Tool::Jacoco(jacoco) => jacoco.reset(),
        };
        emptied.map_err(|cause| Error::Internal(cause.to_string()))
    }

    pub fn read(&mut self) -> Result<Vec<FileCoverage>, Error> {
        let files = match self.tool {
            Tool::Gcov(ref gcov) => gcov.read()?,
            Tool::Jacoco(Jacoco { program, .. }) => {
                self.request.begin(Mode::Count, 0, &[]);
                Jacoco::read(program, &self.run()?.dump).ok_or_else(fails)?
            }
        };
        let reached = files.into_iter().filter(|(_, file)| !file.lines.is_empty());
        Ok(reached.map(|(path, file)| FileCoverage { path, ..file }).collect())
    }
}

fn fails() -> Error {
    Error::Internal("a case fails in the build that counts".into())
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
