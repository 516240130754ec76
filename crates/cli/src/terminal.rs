//! Standard output and error: colour, closed pipes, and the progress bar.

use std::io::{self, IsTerminal, Write};
use std::sync::Arc;
use std::sync::mpsc::{RecvTimeoutError, Sender, channel};
use std::thread::JoinHandle;
use std::time::Duration;

use heapwright_report::Progress;
use heapwright_report::words::number;
use heapwright_shape::Diagnostic;
use indicatif::{ProgressBar, ProgressStyle};

use crate::failure::Failure;

const REDRAW: Duration = Duration::from_millis(100);

fn has_color(stream: &impl IsTerminal) -> bool {
    !anstyle_query::no_color()
        && (anstyle_query::clicolor_force()
            || stream.is_terminal() && anstyle_query::term_supports_color())
}

pub fn stdout_has_color() -> bool {
    has_color(&io::stdout())
}

pub fn stderr_has_color() -> bool {
    has_color(&io::stderr())
}

/// A line on standard error. If that is closed there is nobody to tell.
pub fn say(line: &str) {
    let _ = writeln!(io::stderr(), "{}", line.trim_end());
}

/// False if the reader has gone, as `head` does.
pub fn print(bytes: &[u8]) -> Result<bool, Failure> {
    let mut stdout = io::stdout().lock();
    match stdout.write_all(bytes).and_then(|()| stdout.flush()) {
        Ok(()) => Ok(true),
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(false),
        Err(error) => Err(Failure::unplaced(Diagnostic::unplaced(format!(
            "cannot write the results: {error}"
        )))),
    }
}

/// Draws progress until it is dropped. Notices are printed even where there is no terminal.
pub struct Display {
    stop: Option<Sender<()>>,
    thread: Option<JoinHandle<()>>,
}

impl Display {
    pub fn start(progress: Arc<Progress>, with_bar: bool) -> Display {
        let (stop, stopped) = channel();
        let thread = std::thread::spawn(move || {
            let bar = if with_bar { ProgressBar::no_length() } else { ProgressBar::hidden() };
            let style = |template| {
                ProgressStyle::with_template(template)
                    .unwrap_or_else(|_| ProgressStyle::default_bar())
            };
            loop {
                let over = stopped.recv_timeout(REDRAW) != Err(RecvTimeoutError::Timeout);
                let status = {
                    let mut status = progress.status();
                    let notices = std::mem::take(&mut status.notices);
                    heapwright_report::Status { notices, ..status.clone() }
                };
                status
                    .notices
                    .iter()
                    .for_each(|notice| bar.suspend(|| say(&format!("note: {notice}"))));
                if over {
                    return bar.finish_and_clear();
                }
                let done = if status.done > 0 {
                    format!(", {} done", number(status.done))
                } else {
                    String::new()
                };
                bar.set_style(
                    style(match status.total {
                        Some(_) => "{elapsed:>4} [{bar:30}] {percent:>3}% {wide_msg}",
                        None => "{elapsed:>4} {spinner} {wide_msg}",
                    })
                    .progress_chars("=> "),
                );
                bar.set_length(1000);
                bar.set_position(
                    status.total.map_or(0, |total| (status.done as f64 / total * 1000.0) as u64),
                );
                bar.set_message(status.stage + &done);
                bar.tick();
            }
        });
        Display { stop: Some(stop), thread: Some(thread) }
    }
}

impl Drop for Display {
    fn drop(&mut self) {
        self.stop = None;
        let _ = self.thread.take().map(JoinHandle::join);
    }
}
