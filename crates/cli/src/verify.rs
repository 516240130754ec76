//! `heapwright verify`.

mod calls;
mod lifting;

use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::value_parser;
use heapwright_calls::Entries;
use heapwright_native::{Extent, Limits, Measure, Test};
use heapwright_report::{Doubt, Portion, Reason, Report};
use heapwright_search::MAX_SIZE;
use heapwright_verify::{Bounds, Suspect, Verified, Verify};

use crate::args::{Building, Running, seconds};
use crate::failure::Failure;
use crate::sequences;
use crate::session::{Session, or_halted};
use crate::shards::{Run, Sharding};
use crate::subject::Subject;
use crate::test::{Native, OpChoice};
use crate::tracer::{Tracer, Tracing};
use lifting::{Lifting, lift_validators};

#[derive(clap::Args)]
#[command(mut_arg("shard", |arg| arg.conflicts_with_all(["calls", "audit"])))]
pub struct Args {
    /// A shape file; with --calls also a C file, a Java source file or the name of a class
    subject: PathBuf,
    #[command(flatten)]
    ops: OpChoice,
    /// Every input whose recursive predicates nest at most this deep
    #[arg(long, value_name = "H", conflicts_with = "calls", help_heading = "Bounds", value_parser = value_parser!(u32).range(..=i64::from(MAX_SIZE)))]
    height: Option<u32>,
    /// Every input of at most this size
    #[arg(long, value_name = "N", conflicts_with = "calls", help_heading = "Bounds", value_parser = value_parser!(u32).range(..=i64::from(MAX_SIZE)))]
    max_size: Option<u32>,
    /// With no bound given, go up for this long
    #[arg(long, value_name = "SECONDS", default_value = "10", help_heading = "Bounds", value_parser = seconds, conflicts_with_all = ["height", "max_size", "calls"])]
    seconds: Duration,
    /// How many calls of a `choose` function fork, on one path
    #[arg(long, value_name = "N", help_heading = "Bounds", default_value_t = Limits::default().choices)]
    choices: u32,
    /// With --calls, a predicate, a boolean C function or a boolean Java method that must always hold
    #[arg(long, value_name = "G", requires = "calls", help_heading = "Sequences of calls")]
    invariant: Option<String>,
    /// Run a predicate that is code as it is, even if it could be lifted to predicates
    #[arg(long)]
    no_lift: bool,
    #[command(flatten)]
    symbolic: crate::symbolic::Args,
    /// Also sum the structures that take each path, as a check at a small bound
    #[arg(long, help_heading = "Bounds")]
    audit: bool,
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

pub fn run(args: &Args) -> Result<u8, Failure> {
    args.sharding.need(args.height.or(args.max_size).is_some(), "--height or --max-size")?;
    let options: [(_, &dyn std::fmt::Debug); _] = [
        ("the bounds", &(args.height, args.max_size)),
        ("the ops", &args.ops),
        ("--no-lift or --choices", &(args.no_lift, args.choices)),
        ("--cflags", &args.building.cflags),
    ];
    let mut run = args.sharding.start("verify", &options, &args.running);
    let session = Session::start(&args.running, true);
    let subject = args.subject.display().to_string();
    let report =
        or_halted(verify(args, &mut run, &session), Report::new("verify", "structure"), &subject)?;
    session.finish(&run.finish(report)?)
}

fn verify(args: &Args, run: &mut Run, session: &Session) -> Result<Report, Failure> {
    if args.symbolic.sequences.calls.is_some() {
        return calls::verify(args, session);
    } else if args.symbolic.sequences.are_given() {
        return Err(Failure::usage("--call is for sequences of calls", "add --calls L"));
    }
    session.progress.stage("reading");
    let mut subject = Subject::open(&args.subject, &args.building, &session.budget)?;
    run.describe(&subject);
    let ops = args.ops.of(&[&subject])?.concat();
    if ops.is_empty() {
        return Err(Failure::usage("no op is left to verify", "--skip-op leaves out every one"));
    }
    args.symbolic.solving.solver(session)?;
    let lifting = if args.no_lift {
        Lifting::default()
    } else {
        lift_validators(args, &mut subject, &ops, session)?
    };
    let prove = |lifting: &Lifting| {
        let is_fixed = args.height.or(args.max_size).is_some() && !args.audit;
        let journal =
            is_fixed.then(|| run.journal(&subject, &lifting.names.join(" "), args.restart));
        run.keep(journal, |portion| {
            prove(args, &subject, (&ops, portion), lifting, (&run.out, session))
        })
    };
    let report = prove(&lifting)?;
    let is_in_the_way =
        |doubt: &&Doubt| matches!(doubt.reason, Reason::NotReplayed | Reason::NotModelled);
    if let Some(doubt) = report
        .doubts
        .iter()
        .find(is_in_the_way)
        // Shards must all cut one tree of paths, so one cannot change course alone.
        .filter(|_| lifting.spec.is_some() && report.findings.is_empty() && run.shard().count == 1)
    {
        let notes = vec![format!(
            "validators are run as they are, since with the predicates lifted from them {}",
            doubt.message
        )];
        return prove(&Lifting { notes, ..Lifting::default() });
    }
    Ok(report)
}

fn prove(
    args: &Args,
    subject: &Subject,
    (ops, portion): (&[usize], Portion),
    lifting: &Lifting,
    (out, session): (&Path, &Session),
) -> Result<Report, Failure> {
    let spec = lifting.spec.as_ref().unwrap_or(&subject.spec);
    let entries = Entries::symbolic(subject.code(), spec);
    let Verified { mut report, suspects } = Verify {
        subject: &subject.name,
        spec,
        entries: &entries.map_err(|error| sequences::failure(error, &spec.sources))?,
        ops,
        assumed: &lifting.assumed,
        is_lifted: lifting.spec.is_some(),
        bounds: Bounds { height: args.height, size: args.max_size },
        time: args.seconds,
        choices: args.choices,
        solver: args.symbolic.solving.solver(session)?,
        audits: args.audit,
        memory: args.symbolic.sequences.memory.bytes(),
        portion,
        jobs: session.jobs,
        budget: &session.budget,
        progress: &session.progress,
    }
    .run();
    report.notes.splice(..0, lifting.notes.iter().cloned());
    report.extra.insert("lifted".into(), lifting.names.clone().into());
    if !suspects.is_empty() {
        replay(args, subject, suspects, &mut report, (out, session))?;
    }
    Ok(report)
}

/// Runs each suspect as `test` would. One that passes is a doubt.
fn replay(
    args: &Args,
    subject: &Subject,
    suspects: Vec<(usize, Suspect)>,
    report: &mut Report,
    (out, session): (&Path, &Session),
) -> Result<(), Failure> {
    let (sanitize, limits) =
        (&args.native.sanitize(), Limits { choices: args.choices, ..args.native.limits() });
    // What has been found is worth the time to confirm it, even if that has run out.
    let budget = &session.budget.without_deadline();
    let test = Test {
        subject: &subject.name,
        program: subject.code(),
        spec: &subject.spec,
        ops: &Vec::from_iter(suspects.iter().map(|suspect| suspect.0)),
        extent: Extent::Given(suspects.iter().map(|(_, of)| (of.size, of.input.clone())).collect()),
        values: None,
        sample: None,
        sanitize,
        limits,
        coverage: Measure::Off,
        portion: Portion::ALL,
        jobs: 1,
        out,
        budget,
        progress: &session.progress,
    };
    let (mut ran, counterexamples) =
        test.run().map_err(|error| Failure::native(error, &subject.spec.sources))?;
    let tracer = Tracer {
        solver: args.symbolic.solving.solver(session)?,
        effort: args.tracing.trace_calls,
        is_complete: &|op| suspects.iter().any(|(of, suspect)| *of == op && suspect.is_plain),
        values: None,
        memory: args.symbolic.sequences.memory.bytes(),
        sanitize,
        limits,
    };
    tracer.trace(subject, (&mut ran, &counterexamples), out, session);
    for (op, suspect) in suspects {
        let op = Some(subject.spec.ops[op].name.clone());
        if let Some(finding) = ran.findings.iter_mut().find(|finding| finding.op == op) {
            finding.details.extend(
                (!suspect.is_smallest).then(|| ("shrunk", "a smaller input may fail too".into())),
            );
        } else if ran.doubts.iter().all(|doubt| doubt.op != op) {
            let objects =
                heapwright_eval::list_objects(&subject.spec.schema, &suspect.input.heap, 6)
                    .join("; ");
            let message = format!(
                "it fails on the machine at size {}, but not when the real code runs; it may read what was never initialised ({objects})",
                suspect.size
            );
            ran.doubts.push(Doubt {
                reason: Reason::NotReplayed,
                subject: subject.name.clone(),
                op,
                message,
                place: None,
            });
        }
    }
    report.findings = ran.findings;
    report.doubts.extend(ran.doubts);
    report.notes.extend(ran.notes);
    Ok(())
}
