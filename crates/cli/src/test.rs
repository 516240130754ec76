//! `heapwright test`.

mod sequences;

use std::path::{Path, PathBuf};
use std::time::Duration;

use heapwright_native::{Extent, Limits, Measure, Sample, Sanitize, Test};
use heapwright_report::{Portion, Report, file_stem};

use crate::args::{Bounds, Building, Running, Sampling, seconds};
use crate::failure::Failure;
use crate::session::{Session, or_halted};
use crate::shards::{Run, Sharding};
use crate::subject::{Subject, unknown};
use crate::tracer::{Tracer, Tracing};

#[derive(clap::Args)]
#[command(mut_arg("calls", |arg| arg.conflicts_with_all(["size", "fail_alloc", "seconds", "shard"])))]
#[command(mut_arg("functions", |arg| arg.conflicts_with_all(["size", "fail_alloc", "seconds", "shard"])))]
#[command(mut_arg("sample", |arg| arg.conflicts_with("shard")))]
pub struct Args {
    /// Shape files, or with --calls C files
    #[arg(required = true, value_name = "SUBJECT")]
    subjects: Vec<PathBuf>,
    #[command(flatten)]
    ops: OpChoice,
    /// Also run each case with each of its allocations failing in turn
    #[arg(long)]
    fail_alloc: bool,
    /// Which cases are run again to measure line and branch coverage
    #[arg(long, value_enum, default_value_t, value_name = "CASES")]
    coverage: Coverage,
    #[command(flatten)]
    bounds: Bounds,
    /// With no size given, go up in size for this long
    #[arg(long, value_name = "SECONDS", default_value = "10", value_parser = seconds, conflicts_with_all = ["size", "max_size"])]
    seconds: Duration,
    #[command(flatten)]
    sampling: Sampling,
    /// How many calls of a `choose` function fork, in one case
    #[arg(long, value_name = "N", default_value_t = Limits::default().choices)]
    choices: u32,
    #[command(flatten)]
    sequences: crate::sequences::Args,
    #[command(flatten)]
    tracing: Tracing,
    #[command(flatten)]
    building: Building,
    #[command(flatten)]
    native: Native,
    #[command(flatten)]
    running: Running,
    #[command(flatten)]
    sharding: Sharding,
    /// Do not go on from a run that was cut short
    #[arg(long, help_heading = "Running")]
    restart: bool,
}

#[derive(clap::Args, Debug)]
pub struct OpChoice {
    /// Only this op; may repeat
    #[arg(long = "op", value_name = "O", value_delimiter = ',')]
    ops: Vec<String>,
    /// Leave this op out; may repeat
    #[arg(long = "skip-op", value_name = "O", value_delimiter = ',')]
    skipped: Vec<String>,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
pub enum Coverage {
    /// Every one
    All,
    /// The smallest few thousand of each op, and a sample of the rest
    #[default]
    Sample,
    /// None
    Off,
}

impl From<Coverage> for Measure {
    fn from(coverage: Coverage) -> Measure {
        match coverage {
            Coverage::All => Measure::All,
            Coverage::Sample => Measure::Sample,
            Coverage::Off => Measure::Off,
        }
    }
}

/// How the real code is run.
#[derive(clap::Args)]
#[command(next_help_heading = "Building")]
pub struct Native {
    /// address, undefined, both with a comma between, or none [default: both, where they work]
    #[arg(long, value_name = "LIST", value_parser = sanitize)]
    sanitize: Option<Sanitize>,
    /// A case that takes longer is a `timeout`
    #[arg(long, value_name = "SECONDS", default_value = "1", value_parser = seconds, help_heading = "Running")]
    case_timeout: Duration,
}

impl Native {
    pub fn sanitize(&self) -> Sanitize {
        self.sanitize.clone().unwrap_or_default()
    }

    pub fn limits(&self) -> Limits {
        Limits { case_time: self.case_timeout.max(Duration::from_millis(20)), ..Limits::default() }
    }
}

fn sanitize(list: &str) -> Result<Sanitize, String> {
    let name = |name| match name {
        "none" | "off" | "" => Ok(None),
        "asan" => Ok(Some("address")),
        "ubsan" => Ok(Some("undefined")),
        "thread" | "memory" | "hwaddress" | "leak" => {
            Err(format!("the {name} sanitizer is not supported; use address, undefined or none"))
        }
        _ => Ok(Some(name)),
    };
    let names =
        list.split(',').map(name).filter_map(Result::transpose).collect::<Result<Vec<_>, _>>()?;
    Ok(Sanitize::Exactly(names.join(",")))
}

impl Args {
    fn limits(&self) -> Limits {
        Limits { choices: self.choices, fail_alloc: self.fail_alloc, ..self.native.limits() }
    }
}

pub fn run(args: &Args) -> Result<u8, Failure> {
    if args.sampling.sample.is_some()
        && args.bounds.sizes().is_none()
        && !args.sequences.are_given()
    {
        return Err(Failure::usage("--sample needs a size to draw from", "add --size N"));
    }
    args.sharding.need(args.bounds.sizes().is_some(), "--size or --max-size")?;
    let Args { bounds, native, .. } = args;
    let options: [(_, &dyn std::fmt::Debug); _] = [
        ("the sizes", &bounds.sizes()),
        ("--values", &bounds.values),
        ("the ops", &args.ops),
        ("--fail-alloc or --choices", &(args.fail_alloc, args.choices)),
        ("--cflags", &args.building.cflags),
        ("--sanitize", &native.sanitize),
    ];
    let mut run = args.sharding.start("test", &options, &args.running);
    let session = Session::start(&args.running, true);
    let report = or_halted(
        test_all(args, &mut run, &session),
        Report::new("test", "case"),
        &args.subjects[0].display().to_string(),
    )?;
    session.finish(&run.finish(report)?)
}

/// All are read first, so that a mistake in the last does not cost the wait for the others.
fn test_all(args: &Args, run: &mut Run, session: &Session) -> Result<Report, Failure> {
    session.progress.stage("reading");
    let paths = args.subjects.iter();
    if args.sequences.are_given() {
        let callables = paths.map(|path| args.sequences.open(path, &args.building, session));
        let callables = callables.collect::<Result<Vec<_>, _>>()?;
        let subjects: Vec<&Subject> = callables.iter().map(|callable| &callable.subject).collect();
        return test_each(args, &subjects, &run.out, &|index, ops, out| {
            sequences::test(args, &callables[index], ops, out, session)
        });
    }
    let subjects = paths.map(|path| Subject::open(path, &args.building, &session.budget));
    let subjects = subjects.collect::<Result<Vec<_>, _>>()?;
    subjects.iter().for_each(|subject| run.describe(subject));
    test_each(args, &Vec::from_iter(&subjects), &run.out, &|index, ops, out| {
        let is_fixed = args.bounds.sizes().is_some() && args.sampling.sample.is_none();
        let journal = is_fixed.then(|| run.journal(&subjects[index], "", args.restart));
        run.keep(journal, |portion| {
            test_inputs(args, &subjects[index], (ops, portion), out, session)
        })
    })
}

/// Tests some ops of the subject with this index, and puts its files in a folder.
type Tester<'a> = dyn Fn(usize, &[usize], &Path) -> Result<Report, Failure> + 'a;

fn test_each(
    args: &Args,
    subjects: &[&Subject],
    out: &Path,
    test: &Tester,
) -> Result<Report, Failure> {
    let (mut whole, mut folders) = (None::<Report>, Vec::new());
    for (index, ops) in args.ops.of(subjects)?.iter().enumerate() {
        if ops.is_empty() {
            continue;
        }
        let stem =
            file_stem(&args.subjects[index].file_stem().unwrap_or_default().to_string_lossy());
        let folder =
            if folders.contains(&stem) { format!("{stem}-{}", folders.len() + 1) } else { stem };
        let outcome =
            test(index, ops, &if subjects.len() > 1 { out.join(&folder) } else { out.into() });
        folders.push(folder);
        let report = or_halted(outcome, Report::new("test", "case"), &subjects[index].name)?;
        match &mut whole {
            Some(whole) => whole.absorb(report),
            None => whole = Some(report),
        }
    }
    whole.ok_or_else(|| Failure::usage("no op is left to test", "--skip-op leaves out every one"))
}

fn test_inputs(
    args: &Args,
    subject: &Subject,
    (ops, portion): (&[usize], Portion),
    out: &Path,
    session: &Session,
) -> Result<Report, Failure> {
    let test = Test {
        subject: &subject.name,
        program: subject.code(),
        spec: &subject.spec,
        ops,
        extent: args.bounds.sizes().map_or(Extent::For(args.seconds), Extent::Sizes),
        values: args.bounds.values,
        sample: args.sampling.sample.map(|draws| Sample { draws, seed: args.sampling.seed }),
        sanitize: &args.native.sanitize(),
        limits: args.limits(),
        coverage: args.coverage.into(),
        portion,
        jobs: session.jobs,
        out,
        budget: &session.budget,
        progress: &session.progress,
    };
    let (mut report, counterexamples) =
        test.run().map_err(|error| Failure::native(error, &subject.spec.sources))?;
    let Test { values, sanitize, limits, .. } = test;
    let tracer = Tracer {
        effort: args.tracing.trace_calls,
        solver: "z3",
        is_complete: &|_| true,
        values,
        memory: args.sequences.memory.bytes(),
        sanitize,
        limits,
    };
    tracer.trace(subject, (&mut report, &counterexamples), out, session);
    Ok(report)
}

impl OpChoice {
    /// The ops to take in each subject. A name must be known to at least one.
    pub fn of(&self, subjects: &[&Subject]) -> Result<Vec<Vec<usize>>, Failure> {
        let known: Vec<&str> =
            subjects.iter().flat_map(|subject| &subject.spec.ops).map(|op| &*op.name).collect();
        if let Some(name) =
            self.ops.iter().chain(&self.skipped).find(|name| !known.contains(&name.as_str()))
        {
            return Err(unknown(
                if subjects.len() == 1 { &subjects[0].name } else { "any subject" },
                "op",
                name,
                known,
            ));
        }
        // Among several files, one may only hold predicates for the others to use.
        if known.is_empty() {
            return Err(Failure::usage(
                format!("{} declares no op, so there is nothing to test", subjects[0].name),
                "an `op` names a function to call, and what must hold before and after",
            ));
        }
        let wanted = |name: &String| {
            (self.ops.is_empty() || self.ops.contains(name)) && !self.skipped.contains(name)
        };
        let ops = |subject: &&Subject| {
            (0..subject.spec.ops.len()).filter(|&op| wanted(&subject.spec.ops[op].name)).collect()
        };
        Ok(subjects.iter().map(ops).collect())
    }
}
