//! `heapwright reach`.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use heapwright_native::Limits;
use heapwright_reach::Goal;
use heapwright_report::Report;

use crate::args::{Building, Running};
use crate::failure::Failure;
use crate::function::{self, Setting};
use crate::memory::Memory;
use crate::session::{Session, or_halted};
use crate::symbolic::Solving;

/// With no --timeout.
const PATIENCE: Duration = Duration::from_secs(60);

#[derive(clap::Args)]
pub struct Args {
    /// A shape file, a C file, a Java source file or the name of a class
    subject: PathBuf,
    #[command(flatten)]
    function: function::Args,
    /// The line that is to run; its file may be left out if it is the subject
    #[arg(long, value_name = "FILE:LINE", value_parser = line, required_unless_present = "property", conflicts_with = "property")]
    line: Option<(Option<PathBuf>, u32)>,
    /// It must run exactly this many times
    #[arg(long, value_name = "K", requires = "line", value_parser = clap::value_parser!(u32).range(..1 << 30))]
    times: Option<u32>,
    /// It only counts where this is true, of what is in scope as the line starts
    #[arg(
        long = "where",
        value_name = "C-EXPRESSION",
        requires = "line",
        allow_hyphen_values = true
    )]
    condition: Option<String>,
    #[command(flatten)]
    building: Building,
    #[command(flatten)]
    running: Running,
    #[command(flatten)]
    solving: Solving,
    #[command(flatten)]
    memory: Memory,
}

fn line(text: &str) -> Result<(Option<PathBuf>, u32), String> {
    let (file, number) =
        text.rsplit_once(':').map_or((None, text), |(file, number)| (Some(file.into()), number));
    Ok((file, number.parse().map_err(|_| "expected a file and a line, as in list.c:42")?))
}

pub fn run(args: &Args) -> Result<u8, Failure> {
    let mut session = Session::start(&args.running, true);
    session.budget.deadline.get_or_insert(Instant::now() + PATIENCE);
    let report = or_halted(
        reach(args, &session),
        Report::new("reach", "path"),
        &args.subject.display().to_string(),
    )?;
    session.finish(&report)
}

fn reach(args: &Args, session: &Session) -> Result<Report, Failure> {
    let (building, solver, out) =
        (&args.building, args.solving.solver(session)?, &args.running.out);
    let setting = Setting {
        building,
        solver,
        memory: args.memory.bytes(),
        limits: Limits::default(),
        out,
        session,
    };
    args.function.run(&args.subject, setting, |task| {
        match (args.line.clone(), task.competition.map(|it| &it.property.goal)) {
            (Some((file, line)), _) => task
                .reach(&Goal::Line { file, line, condition: args.condition.clone() }, args.times),
            (_, Some(goal @ Goal::Call(_))) => task.reach(goal, None),
            _ => Err(heapwright_calls::Error::usage(
                "this property asks for coverage",
                "give it to `heapwright cover`",
            )),
        }
    })
}
