//! `heapwright capture`, and `heapwright gdb-script`.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::value_parser;
use heapwright_capture::{Capture, Captured, Ending, Error, Moment, Target};
use heapwright_report::words::counted;
use heapwright_report::{Doubt, Reason, Report, Run, Tally};

use crate::args::{Format, Running};
use crate::failure::Failure;
use crate::session::{self, Session};
use crate::terminal;

#[derive(clap::Args)]
pub struct Args {
    /// The core to write, or with --every the folder for the series
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// Stop at the entry of this function [default: at a crash]
    #[arg(long, value_name = "FUNCTION")]
    at: Option<String>,
    /// Stop at the Nth entry, counting from 1
    #[arg(long, value_name = "N", requires = "at", value_parser = value_parser!(u64).range(1..1 << 31))]
    nth: Option<u64>,
    /// Take a core at every entry, from the Nth on, and at a crash
    #[arg(long, requires = "at")]
    every: bool,
    /// The most cores in a series
    #[arg(long, value_name = "N", default_value_t = 1000, requires = "every", value_parser = value_parser!(u64).range(1..))]
    limit: u64,
    /// Take a core of this running process, or an HPROF dump if it is a JVM. It then goes on
    #[arg(long, value_name = "P", conflicts_with_all = ["at", "program"], value_parser = value_parser!(u32).range(1..))]
    pid: Option<u32>,
    /// The program to run, and its arguments
    #[arg(last = true, value_name = "PROGRAM", required_unless_present = "pid")]
    program: Vec<OsString>,
    #[command(flatten)]
    running: Running,
}

pub fn run(args: &Args) -> Result<u8, Failure> {
    let session = Session::start(&args.running, false);
    let nth = args.nth.unwrap_or(1);
    let moment = match args.at.as_deref() {
        None => Moment::Crash,
        Some(function) if args.every => Moment::EveryEntry { function, nth, most: args.limit },
        Some(function) => Moment::Entry { function, nth },
    };
    let capture = Capture {
        target: args.pid.map_or(Target::Program(&args.program, moment), Target::Process),
        output: &args.output,
        keeps_stdout_clear: args.running.format != Format::Text,
        budget: &session.budget,
    };
    let name = match args.pid {
        Some(pid) => format!("process {pid}"),
        None => args.program[0].display().to_string(),
    };
    let is_jvm = args.pid.is_some_and(heapwright_capture::is_jvm);
    let mut report = Report::new("capture", if is_jvm { "dump" } else { "core" });
    match capture.run() {
        Ok(captured) => describe(args, &name, &captured, &mut report),
        Err(Error::Input(diagnostic)) => return Err(Failure::unplaced(diagnostic)),
        Err(Error::Halted(halt)) => {
            report.doubts.push(session::halted(halt, &name, "before the capture was done"))
        }
    }
    session.finish(&report)
}

fn describe(
    args: &Args,
    name: &str,
    Captured { cores, entries, ending }: &Captured,
    report: &mut Report,
) {
    let sizes = vec![Tally { size: 0, count: cores.len().into(), complete: true }];
    report.runs.push(Run { subject: name.into(), name: "capture".into(), sizes, ..Run::default() });
    report.extra.insert("files".into(), cores.iter().map(|core| core.to_string_lossy()).collect());
    let ended = match ending {
        Ending::Done => "was stopped".into(),
        Ending::Crashed(signal) => format!("crashed with {signal}"),
        Ending::Exited(how) => how.clone(),
    };
    let story = match &args.at {
        Some(function) => {
            format!("{name} {ended} after {} of `{function}`", counted(entries, "call"))
        }
        None => format!("{name} {ended}"),
    };
    if cores.is_empty() {
        let advice = if args.at.is_some() {
            ""
        } else {
            ", and did not crash; --at FUNCTION stops it sooner"
        };
        let message = format!("no core was taken: {story}{advice}");
        return report.doubts.push(Doubt {
            reason: Reason::NoCase,
            subject: name.into(),
            op: None,
            message,
            place: None,
        });
    }
    if args.every && *ending == Ending::Done {
        report.notes.push(format!(
            "the series ends at {}; --nth and --limit choose others",
            counted(args.limit, "core")
        ));
    }
    let story = if args.pid.is_some() { format!("{name} goes on") } else { story };
    report.scope = format!("in {}; {story}", args.output.display());
}

pub fn print_script() -> Result<u8, Failure> {
    let program = std::env::current_exe().unwrap_or_else(|_| "heapwright".into());
    terminal::print(heapwright_capture::script(&program).as_bytes()).map(|_| 0)
}
