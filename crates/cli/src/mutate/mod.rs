//! `heapwright mutate`.

mod output;
mod summary;

use std::io::IsTerminal;
use std::ops::{ControlFlow, RangeInclusive};
use std::path::PathBuf;

use clap::{ValueEnum, value_parser};
use heapwright_eval::Evaluator;
use heapwright_mutate::{Input, Kinds, Mutation, Predicate, Scores, ValidWhen};
use heapwright_native::{Audit, Auditor, Validator};
use heapwright_report::Report;
use heapwright_shape::ir::PredId;

use crate::args::{Bounds, Building, Running};
use crate::failure::Failure;
use crate::instances::Emit;
use crate::model;
use crate::session::{Session, or_halted};
use crate::subject::{Code, Form, Subject, unknown};
use crate::test::{Coverage, Native};
use output::Output;
use summary::Summary;
pub use summary::some;

/// What `--ignore` takes besides the names of checks.
const FAILURES: [&str; 7] =
    ["null", "aliased", "cycle", "sharing", "dangling", "unowned", "undefined"];

#[derive(clap::Args)]
pub struct Args {
    /// A shape file or a class model (.use)
    pub subject: PathBuf,
    /// The predicate [default: the one that no other calls]
    #[arg(long, value_name = "P")]
    pub pred: Option<String>,
    /// How to make invalid instances [default: both ways]
    #[arg(long, value_enum)]
    pub by: Option<By>,
    /// By spec, break this many checks at once
    #[arg(long, value_name = "N", value_parser = value_parser!(u8).range(1..=4))]
    pub negate: Option<u8>,
    /// Leave out the inputs that violate this check or have this kind of failure; may repeat
    #[arg(long, value_name = "NAME")]
    pub ignore: Vec<String>,
    /// Keep the fewest inputs that have every class and, with --validator, the same coverage
    #[arg(long)]
    pub minimize: bool,
    /// Print only how many there are
    #[arg(long, conflicts_with = "emit")]
    pub count: bool,
    /// The form of the inputs; `c` and `junit` are test suites [default: json, or none with --validator]
    #[arg(long, value_enum)]
    pub emit: Option<Emit>,
    #[command(flatten)]
    pub validating: Validating,
    #[command(flatten)]
    pub bounds: Bounds,
    #[command(flatten)]
    pub model: model::Args,
    /// By spec, how many instances each negation gives [default: 1, or 10 with --validator]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..), help_heading = "Class models")]
    pub each: Option<u32>,
    #[command(flatten)]
    pub building: Building,
    #[command(flatten)]
    pub native: Native,
    #[command(flatten)]
    pub running: Running,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum By {
    /// Change the root, one pointer or one value of each valid instance
    Instance,
    /// The smallest instances that break one check, or one rule of ownership
    Spec,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Testing a validator")]
pub struct Validating {
    /// Run this C function or Java method on the valid and the invalid instances
    #[arg(long, value_name = "F", value_parser = identifier)]
    pub validator: Option<String>,
    /// Which of its results mean valid [default: told from its type and results]
    #[arg(long, value_enum, value_name = "RESULT", requires = "validator")]
    pub valid_when: Option<Meaning>,
    /// A failed assert, an abort, an exit or an exception thrown on purpose is a way to reject, and no crash
    #[arg(long, requires = "validator")]
    pub abort_rejects: bool,
    /// Also give it inputs whose first fault is that an allocation is too short
    #[arg(long, requires = "validator")]
    pub dangling: bool,
    /// Which inputs are run again to measure line and branch coverage
    #[arg(
        long,
        value_enum,
        default_value_t,
        hide_possible_values = true,
        value_name = "all|sample|off"
    )]
    pub coverage: Coverage,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Meaning {
    /// True, any number but 0, or any pointer but null
    #[value(alias = "true")]
    Nonzero,
    /// False, 0 or null
    #[value(alias = "false")]
    Zero,
    Positive,
    Nonnegative,
    /// Any: it rejects with a failed assert, an abort or an exit
    Returns,
}

impl From<Meaning> for ValidWhen {
    fn from(meaning: Meaning) -> ValidWhen {
        match meaning {
            Meaning::Nonzero => ValidWhen::NonZero,
            Meaning::Zero => ValidWhen::Zero,
            Meaning::Positive => ValidWhen::Positive,
            Meaning::Nonnegative => ValidWhen::NonNegative,
            Meaning::Returns => ValidWhen::Returns,
        }
    }
}

fn identifier(name: &str) -> Result<String, String> {
    let starts_well = name.starts_with(|first: char| !first.is_ascii_digit());
    let is_one = starts_well && name.chars().all(|c| c.is_alphanumeric() || "_$.".contains(c));
    if is_one { Ok(name.into()) } else { Err("expected the name of a function or a method".into()) }
}

impl Args {
    pub fn emit(&self) -> Emit {
        let is_quiet = self.count || self.validating.validator.is_some();
        self.emit.unwrap_or(if is_quiet { Emit::None } else { Emit::Json })
    }

    fn kinds(&self, is_java: bool) -> Kinds {
        let Validating { validator, dangling, .. } = &self.validating;
        Kinds {
            by_instance: self.by != Some(By::Spec),
            by_spec: (self.by != Some(By::Instance)).then_some(self.negate.unwrap_or(1).into()),
            for_validator: validator.is_some(),
            withhold_dangling: validator.is_some() && !dangling && !is_java,
        }
    }

    fn empty_report(&self) -> Report {
        Report::new(
            "mutate",
            if self.validating.validator.is_some() { "input" } else { "invalid instance" },
        )
    }
}

pub fn run(args: &Args) -> Result<u8, Failure> {
    let is_model = Form::of(&args.subject, &args.building) == Form::Model;
    if !is_model {
        model::refuse(
            &[&args.model.given()[..], &[(args.each.is_some(), "--each")]].concat(),
            model::SHAPE,
        )?;
    }
    if args.negate.is_some() && args.by == Some(By::Instance) {
        return Err(Failure::usage("--negate has no meaning with --by instance", "use --by spec"));
    }
    let streams = args.emit() != Emit::None;
    let session = Session::start(&args.running, !(streams && std::io::stdout().is_terminal()));
    let name = args.subject.display().to_string();
    let outcome = match args.bounds.sizes() {
        _ if is_model => model::mutate::run(args, &session),
        Some(sizes) => open(args, sizes, &session),
        None => Err(Failure::usage("`mutate` needs a size", "add --max-size N")),
    };
    let report = or_halted(outcome, args.empty_report(), &name)?;
    session.finish_listing(&report, streams, args.count)
}

fn open(args: &Args, sizes: RangeInclusive<u32>, session: &Session) -> Result<Report, Failure> {
    let (Session { budget, jobs, .. }, name) = (session, args.validating.validator.as_deref());
    session.progress.stage("building");
    let mut subject = Subject::open_naming(&args.subject, name, &args.building, budget)?;
    let pred = subject.pred(args.pred.as_deref())?;
    args.emit().suit(&subject)?;
    let validator = name.map(|name| declare(&mut subject, pred, name)).transpose()?;
    let spec = &subject.spec;
    let pure = subject.pure(*jobs, budget)?;
    let predicate = &Predicate::new(Evaluator { spec, pure: &*pure }, pred);
    let known = [&predicate.checks()[..], &FAILURES].concat();
    if let Some(name) = args.ignore.iter().find(|name| !known.contains(&name.as_str())) {
        return Err(unknown(&subject.name, "check or kind of failure", name, known));
    }
    let auditor =
        validator.as_ref().map(|validator| start(args, &subject, predicate, validator, session));
    let kinds = args.kinds(spec.schema.types.is_java());
    let (values, ignored) = (args.bounds.values, &args.ignore[..]);
    let mutation = Mutation { predicate, sizes, values, kinds, ignored, jobs: *jobs, budget };
    mutate(args, &subject, &mutation, auditor.transpose()?, session)
}

fn declare(subject: &mut Subject, pred: PredId, name: &str) -> Result<Validator, Failure> {
    let declared = if let Code::C(program) = &subject.program {
        Validator::of_function(program, &mut subject.spec, pred, name)
    } else {
        let roots = subject.spec.preds[pred].body.roots.clone().unwrap_or_default();
        Validator::of_method(subject.method(name, &roots)?, &mut subject.spec, pred)
    };
    declared.map_err(|error| Failure::of(&error, &subject.spec.sources))
}

fn start<'a>(
    args: &'a Args,
    subject: &'a Subject,
    predicate: &'a Predicate<'a>,
    validator: &'a Validator,
    session: &'a Session,
) -> Result<Auditor<'a>, Failure> {
    let valid_when = args.validating.valid_when.map(ValidWhen::from);
    if let Some(refusal) = valid_when.and_then(|given| validator.refuses(given)) {
        return Err(Failure::unplaced(refusal));
    }
    let audit = Audit {
        subject: &subject.name,
        program: subject.code(),
        predicate,
        validator,
        valid_when,
        abort_rejects: args.validating.abort_rejects,
        minimize: args.minimize,
        coverage: args.validating.coverage.into(),
        limits: args.native.limits(),
        jobs: session.jobs,
        out: &args.running.out,
        budget: &session.budget,
    };
    audit
        .start(&args.native.sanitize())
        .map_err(|error| Failure::native(error, &subject.spec.sources))
}

fn mutate<'a>(
    args: &'a Args,
    subject: &'a Subject,
    mutation: &Mutation<'a>,
    mut auditor: Option<Auditor<'a>>,
    session: &Session,
) -> Result<Report, Failure> {
    let mut output =
        Output::new(args.emit(), subject, mutation.predicate, auditor.as_ref(), &args.running.out);
    let (mut scores, mut audited, mut size) = (Scores::default(), Ok(()), None);
    let outcome = mutation.run(|input: Input<'a>| {
        if auditor.as_ref().is_some_and(|auditor| !auditor.takes(&input)) {
            return ControlFlow::Continue(());
        }
        if size.replace(input.size) != Some(input.size) {
            session.progress.restart(format!("size {}", input.size));
        }
        session.progress.advance(1);
        if !args.minimize {
            output.push(&input)?;
        }
        match &mut auditor {
            Some(auditor) => audited = auditor.add(input),
            None => scores.add(&input, None),
        }
        if audited.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    });
    let mut summary = Summary { subject, mutation, report: args.empty_report() };
    summary.mutated(outcome, args.validating.validator.as_deref())?;
    let (mut convention, mut kept) = (None, None);
    if let Some(auditor) = auditor {
        session.progress.restart("measuring");
        let (learnt, finished) = auditor.finish(&mut summary.report);
        summary.audited(audited.and(finished))?;
        (scores, convention, kept) = (learnt.scores, Some(learnt.convention), learnt.kept);
    } else if args.minimize {
        kept = Some(scores.examples());
    }
    summary.classes(&scores, convention);
    if let Some(kept) = kept {
        summary.kept(&kept);
        let _ = kept.iter().try_for_each(|input| output.push(input));
    }
    if !output.finish(convention)? {
        summary.report.scope = "before the reader closed the pipe".into();
    }
    Ok(summary.report)
}
