//! Finding and running other programs, within a budget.

use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use heapwright_heap::Budget;
use rustix::process::{Pid, Signal, kill_process_group};

use crate::error::Error;

/// How often the budget is looked at. A child that ends is noticed at once.
const PATIENCE: Duration = Duration::from_millis(20);

/// The absolute path of the program that a shell would run for `word`.
pub fn locate(word: &str) -> Option<PathBuf> {
    let runnable = |path: &Path| {
        path.metadata().is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0)
    };
    let path = if word.contains('/') {
        Some(PathBuf::from(word)).filter(|path| runnable(path))
    } else {
        let folders = std::env::var_os("PATH")?;
        std::env::split_paths(&folders).map(|folder| folder.join(word)).find(|path| runnable(path))
    };
    std::path::absolute(path?).ok()
}

/// Runs `command` to its end, or kills it and all that it started when the budget runs out.
pub fn run(command: &mut Command, budget: &Budget) -> Result<Output, Error> {
    budget.check()?;
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command.env("LC_ALL", "C").process_group(0);
    let program = command.get_program().display().to_string();
    let failed =
        |cause: std::io::Error| Error::setup(None, format!("cannot run {program}: {cause}"));
    let child = command.spawn().map_err(failed)?;
    let group = Pid::from_child(&child);
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || sender.send(child.wait_with_output()));
    loop {
        match receiver.recv_timeout(PATIENCE) {
            Ok(output) => {
                return output.map_err(failed).and_then(|output| unhindered(&program, output));
            }
            Err(RecvTimeoutError::Disconnected) => {
                return Err(failed(std::io::ErrorKind::BrokenPipe.into()));
            }
            Err(RecvTimeoutError::Timeout) => {}
        }
        if let Err(halt) = budget.check() {
            // The group may have ended by itself just now.
            let _ = kill_process_group(group, Signal::KILL);
            // Let it die before its folder is removed.
            let _ = receiver.recv_timeout(10 * PATIENCE);
            return Err(halt.into());
        }
    }
}

/// Tells a failure of the machine from one of the user's code. gcc and clang outlive their own children.
fn unhindered(program: &str, output: Output) -> Result<Output, Error> {
    let said = String::from_utf8_lossy(if output.status.success() { &[] } else { &output.stderr });
    let is_killed = [Signal::KILL, Signal::TERM]
        .iter()
        .any(|signal| output.status.signal() == Some(signal.as_raw()))
        || [
            "Killed signal terminated",
            "Terminated signal terminated",
            "unable to execute command: Killed",
        ]
        .iter()
        .any(|text| said.contains(text));
    if is_killed {
        Err(Error::setup(None, format!("{program} was killed"))
            .help("memory may have run out; run the command again"))
    } else if said.contains("No space left on device") || said.contains("Disk quota exceeded") {
        let help = "make room in the cache, which HEAPWRIGHT_CACHE names, and in TMPDIR";
        Err(Error::setup(None, format!("{program} cannot write its files: the disk is full"))
            .help(help))
    } else {
        Ok(output)
    }
}

/// What a program that failed had to say.
pub fn complaint(output: &Output) -> String {
    let text = String::from_utf8_lossy(&output.stderr);
    if text.trim().is_empty() { format!("it ended with {}", output.status) } else { text.into() }
}

/// Applies `work` to each item, a few at a time, and keeps their order.
pub fn in_parallel<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let threads = std::thread::available_parallelism().map_or(1, usize::from);
    let share = items.len().div_ceil(threads).max(1);
    let serially = &|part: &[T]| part.iter().map(&work).collect::<Vec<R>>();
    std::thread::scope(|scope| {
        let start = |part| scope.spawn(move || serially(part));
        let running: Vec<_> = items.chunks(share).map(start).collect();
        let joined = running.into_iter().map(|thread| thread.join());
        joined.flat_map(|part| part.unwrap_or_else(|p| std::panic::resume_unwind(p))).collect()
    })
}
