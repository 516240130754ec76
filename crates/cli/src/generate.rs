//! `heapwright generate`.

mod junit;
mod reached;
mod sink;

use std::io::IsTerminal;
use std::ops::{ControlFlow, RangeInclusive};
use std::path::PathBuf;

use heapwright_heap::{Halt, Instance, Shard};
use heapwright_report::{Doubt, Place, Reason, Report, Run, Tally, Warning, words};
use heapwright_search::{BigUint, Bounds, Error, Generator, Space, Strategy, Vacuity, Variety};
use num_traits::{ToPrimitive, Zero};

use crate::args::{self, Building, Running, Sampling};
use crate::failure::Failure;
use crate::instances::Emit;
use crate::model;
use crate::session::{Session, halted, or_halted};
use crate::shards::{self, Sharding};
use crate::subject::{Form, Subject};
use junit::Junit;
use sink::{Sink, declare_printer};

/// A run of more seconds than this is announced.
const LONG_SECONDS: f64 = 20.0;

#[derive(clap::Args)]
#[command(mut_arg("calls", |arg| arg.conflicts_with_all(["op", "backtrack", "sample"])))]
#[command(mut_arg("functions", |arg| arg.conflicts_with_all(["op", "backtrack", "sample"])))]
#[command(mut_arg("shard", |arg| arg.conflicts_with_all(["calls", "functions", "sample"])))]
pub struct Args {
    /// A shape file or a class model (.use), or with --calls a C file or a Java class
    pub subject: PathBuf,
    /// The predicate [default: the one that no other calls]
    #[arg(long, value_name = "P")]
    pub pred: Option<String>,
    /// The inputs of this op, in place of a predicate's instances
    #[arg(long, value_name = "O", conflicts_with = "pred")]
    pub op: Option<String>,
    /// Print only how many there are
    #[arg(long, conflicts_with_all = ["emit", "sample"])]
    pub count: bool,
    /// The form of the instances
    #[arg(long, value_enum, default_value_t)]
    pub emit: Emit,
    /// Print each as the string that this Java method gives for it
    #[arg(long, value_name = "METHOD", conflicts_with_all = ["emit", "count"])]
    pub print: Option<String>,
    /// Search without count tables, as a check on them
    #[arg(long)]
    pub backtrack: bool,
    #[command(flatten)]
    pub bounds: args::Bounds,
    #[command(flatten)]
    pub sampling: Sampling,
    #[command(flatten)]
    pub sequences: crate::sequences::Args,
    #[command(flatten)]
    pub model: model::Args,
    /// One instance for each value of this OCL expression; may repeat
    #[arg(
        long,
        value_name = "EXPR",
        conflicts_with = "sample",
        allow_hyphen_values = true,
        help_heading = "Class models"
    )]
    pub classify: Vec<String>,
    #[command(flatten)]
    pub building: Building,
    #[command(flatten)]
    pub running: Running,
    #[command(flatten)]
    pub sharding: Sharding,
    /// Leave out the first N, to go on from a listing that was cut short
    #[arg(long, value_name = "N", conflicts_with_all = ["count", "sample", "calls"], help_heading = "Running")]
    pub skip: Option<u64>,
}

pub fn run(args: &Args) -> Result<u8, Failure> {
    let streams = !args.count && args.emit != Emit::None;
    let is_model = Form::of(&args.subject, &args.building) == Form::Model;
    if !is_model {
        model::refuse(
            &[&args.model.given()[..], &[(!args.classify.is_empty(), "--classify")]].concat(),
            model::SHAPE,
        )?;
    }
    let options: [(_, &dyn std::fmt::Debug); _] = [
        ("the sizes", &args.bounds.sizes()),
        ("--values", &args.bounds.values),
        ("--pred or --op", &(&args.pred, &args.op)),
        ("--backtrack", &args.backtrack),
        ("--cflags", &args.building.cflags),
    ];
    let mut run = args.sharding.start("generate", &options, &args.running);
    let session = Session::start(&args.running, !(streams && std::io::stdout().is_terminal()));
    let report = or_halted(
        match (args.sequences.are_given(), args.bounds.sizes()) {
            _ if is_model => model::generate::run(args, &session),
            (true, _) => reached::generate(args, &session),
            (false, Some(sizes)) => generate(args, sizes, &mut run, &session),
            (false, None) => {
                Err(Failure::usage("`generate` needs a size", "add --size N or --max-size N"))
            }
        },
        Report::new("generate", "instance"),
        &args.subject.display().to_string(),
    )?;
    session.finish_listing(&run.finish(report)?, streams, args.count)
}

fn generate(
    args: &Args,
    sizes: RangeInclusive<u32>,
    part: &mut shards::Run,
    session: &Session,
) -> Result<Report, Failure> {
    let mut subject = Subject::open(&args.subject, &args.building, &session.budget)?;
    args.emit.suit(&subject)?;
    part.describe(&subject);
    let (shard, mut skip) = (part.shard(), args.skip.unwrap_or(0));
    let root = match &args.op {
        Some(name) => heapwright_search::Subject::Op(subject.op(name)?),
        None => heapwright_search::Subject::Pred(subject.pred(args.pred.as_deref())?),
    };
    let (name, body) = match root {
        heapwright_search::Subject::Op(op) => {
            (&subject.spec.ops[op].name, &subject.spec.ops[op].body)
        }
        heapwright_search::Subject::Pred(pred) => {
            (&subject.spec.preds[pred].name, &subject.spec.preds[pred].body)
        }
    };
    let (name, roots) = (&name.clone(), &body.roots.clone().unwrap_or_default());
    let declare = |method| declare_printer(&mut subject, method, roots);
    let printer = args.print.as_deref().map(declare).transpose()?;
    let (subject, spec) = (&subject, &subject.spec);
    let pure = subject.pure(session.jobs, &session.budget)?;
    let strategy = if args.backtrack { Strategy::Backtracking } else { Strategy::Fastest };
    let mut run = Run { subject: subject.name.clone(), name: name.clone(), ..Run::default() };
    let (mut vacuity, mut variety, mut read) = (Vacuity::default(), Variety::default(), Ok(true));
    let mut report = Report::new("generate", "instance");
    let junit = Junit { args, subject, wanted: Some(root), name, roots, out: &part.out, session };
    let mut sink = Sink::new(junit, printer)?;
    let searched = Generator::new(spec, root, &*pure, strategy).and_then(|mut generator| {
        let searched = sizes.clone().try_for_each(|size| {
            if !sink.is_open() {
                return Ok(());
            }
            session.progress.restart(format!("size {size}"));
            let mut space =
                generator.space(Bounds::new(size, args.bounds.values), &session.budget)?;
            run.method = Some(space.method().describe(spec));
            let mut count = BigUint::ZERO;
            let outcome = match args.count {
                true => space.count_of(shard, session.jobs).map(|all| count = all),
                false => {
                    list(args, (&mut space, shard, &mut skip), session, &mut count, |instance| {
                        variety.add_heap(&instance.heap);
                        sink.push(instance, None, &[])
                    })
                }
            };
            if outcome.is_ok() {
                let is_empty = count.is_zero() && (shard.count == 1 || space.is_empty()?);
                vacuity.observe((0, name), size, is_empty, space.observed());
            }
            run.sizes.push(Tally { size, count, complete: outcome.is_ok() && sink.is_open() });
            outcome
        });
        read = sink.finish(&mut report.notes);
        searched
    });
    let so_far = run.so_far();
    match searched {
        Ok(()) => {}
        Err(Error::Invalid(diagnostic)) => return Err(Failure::of(&diagnostic, &spec.sources)),
        Err(Error::Halted(halt)) => report.doubts.push(halted(halt, &subject.name, &so_far)),
        Err(Error::NotModelled { what, span }) => report.doubts.push(Doubt {
            reason: Reason::NotModelled,
            subject: subject.name.clone(),
            op: None,
            message: format!("this is not modelled: {what}"),
            place: Some(Place::of(&spec.sources, span)),
        }),
    }
    let mut warnings = vacuity.warnings("instance", words::sizes);
    if args.sampling.sample.or(args.skip).is_none()
        && report.doubts.is_empty()
        && *read.as_ref().unwrap_or(&false)
    {
        let own = variety.warnings(spec);
        report.sharing.unanimous = own.iter().map(|warning| warning.message.clone()).collect();
        warnings.extend(own);
    }
    report.warnings =
        warnings.into_iter().map(|warning| Warning::of(warning, &spec.sources)).collect();
    let method = run.method.as_ref().map(|method| format!(", by {method}")).unwrap_or_default();
    if shard.count > 1 && matches!(read, Ok(false)) {
        report.doubts.push(halted(Halt::Interrupted, &subject.name, "by a closed pipe"));
    }
    report.scope = match (read?, args.sampling.sample) {
        (false, _) => "before the reader closed the pipe".into(),
        (true, Some(_)) => {
            format!("drawn uniformly from {}{method}", words::sizes(&sizes.collect::<Vec<_>>()))
        }
        (true, None) => format!("of {}{method}", words::sizes(&sizes.collect::<Vec<_>>())),
    };
    report.runs.push(run);
    Ok(report)
}

/// Builds the instances of one size, or a sample of them, and counts them as it goes.
fn list(
    args: &Args,
    (space, shard, skip): (&mut Space, Shard, &mut u64),
    session: &Session,
    count: &mut BigUint,
    mut show: impl FnMut(&Instance) -> ControlFlow<()>,
) -> Result<(), Error> {
    const STRIDE: u64 = 1 << 14;
    let (start, total) = (
        std::time::Instant::now(),
        space.known_count().map(|all| all / shard.count).filter(|_| args.sampling.sample.is_none()),
    );
    session.progress.status().total = total.as_ref().and_then(ToPrimitive::to_f64);
    let (mut listed, quiet) = (0u64, args.emit == Emit::None);
    let mut each = |instance: &Instance| {
        listed += 1;
        if listed % STRIDE == 0 {
            session.progress.advance(STRIDE);
            if let Some(total) = total.as_ref().filter(|_| listed == STRIDE) {
                announce(session, total, start.elapsed().as_secs_f64() / STRIDE as f64);
            }
        }
        if quiet {
            std::hint::black_box(instance);
            return ControlFlow::Continue(());
        }
        show(instance)
    };
    let to_skip = *skip;
    let outcome = match args.sampling.sample {
        Some(draws) => space.count().and_then(|all| {
            space.sample(&all, draws, args.sampling.seed, &mut |instance| each(&instance))
        }),
        None => space.instances_of(shard, skip, each),
    };
    *count = (listed + to_skip - *skip).into();
    outcome
}

fn announce(session: &Session, total: &BigUint, seconds_each: f64) {
    let seconds = total.to_f64().unwrap_or(f64::INFINITY) * seconds_each;
    if seconds > LONG_SECONDS {
        let (total, time) = (words::counted(total, "instance"), words::duration(seconds));
        session.progress.notice(format!(
            "this size has {total}; the estimate is {time}. --count and --sample are quick"
        ));
    }
}
