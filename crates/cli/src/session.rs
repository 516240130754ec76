//! What every long command has: a budget, progress, and a report at the end.

use std::sync::Arc;
use std::time::Instant;

use heapwright_heap::{Budget, Halt};
use heapwright_report::{Doubt, Progress, Reason, Report};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

use crate::args::{Format, Running};
use crate::failure::Failure;
use crate::terminal::{self, Display};
use crate::unloadable;

pub struct Session {
    pub budget: Budget,
    pub progress: Arc<Progress>,
    pub jobs: usize,
    format: Format,
    display: Display,
}

impl Session {
    /// A bar would garble results that are streamed to the same terminal.
    pub fn start(running: &Running, with_bar: bool) -> Session {
        let budget = Budget {
            deadline: running.timeout.map(|limit| Instant::now() + limit),
            ..Budget::default()
        };
        for signal in [SIGINT, SIGTERM, SIGHUP] {
            // Without a handler the signal still ends the run, only without a report.
            let _ = signal_hook::flag::register(signal, budget.interrupted.clone());
        }
        let cores = || std::thread::available_parallelism().map_or(1, usize::from);
        let progress = Arc::new(Progress::default());
        let display = Display::start(progress.clone(), with_bar);
        Session {
            budget,
            progress,
            jobs: running.jobs.map_or_else(cores, usize::from),
            format: running.format,
            display,
        }
    }

    /// Prints the report, and gives the exit code.
    pub fn finish(self, report: &Report) -> Result<u8, Failure> {
        drop(self.display);
        unloadable::in_report(report)?;
        terminal::print(
            report.render(self.format.into(), terminal::stdout_has_color()).as_bytes(),
        )?;
        Ok(report.verdict().exit_code())
    }

    /// For a command that may stream what it makes, or print only how much that is.
    pub fn finish_listing(
        self,
        report: &Report,
        streams: bool,
        counts: bool,
    ) -> Result<u8, Failure> {
        if !streams && (!counts || self.format != Format::Text) {
            return self.finish(report);
        }
        unloadable::in_report(report)?;
        let code = self.finish_aside(report);
        if counts && report.doubts.is_empty() {
            terminal::print(format!("{}\n", report.count()).as_bytes())?;
        }
        Ok(code)
    }

    /// For a command whose standard output holds something else.
    fn finish_aside(self, report: &Report) -> u8 {
        drop(self.display);
        terminal::say(&report.render(self.format.into(), terminal::stderr_has_color()));
        report.verdict().exit_code()
    }
}

/// `when` says how far the work had come.
pub fn halted(halt: Halt, subject: &str, when: &str) -> Doubt {
    let (reason, what) = match halt {
        Halt::Deadline => (Reason::Timeout, "time ran out"),
        Halt::Interrupted => (Reason::Interrupted, "interrupted"),
    };
    Doubt {
        reason,
        subject: subject.into(),
        op: None,
        message: format!("{what} {when}"),
        place: None,
    }
}

/// A report in place of a halt that came before there was anything to report.
pub fn or_halted(
    outcome: Result<Report, Failure>,
    mut empty: Report,
    subject: &str,
) -> Result<Report, Failure> {
    empty.doubts.push(match outcome {
        Err(Failure::Halted(halt)) => halted(halt, subject, "while the code was being built"),
        Err(Failure::NotModelled(what)) => Doubt {
            reason: Reason::NotModelled,
            subject: subject.into(),
            op: None,
            message: format!("this is not modelled: {what}"),
            place: None,
        },
        other => return other,
    });
    Ok(empty)
}
