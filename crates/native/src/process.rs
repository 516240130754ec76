//! A process at the other end of a socket. Dropping it ends it, and all that it started.

use std::ffi::OsString;
use std::io::{self, ErrorKind, Read, Seek, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use heapwright_heap::Budget;
use heapwright_shape::Diagnostic;
use rustix::process::{Pid, Signal, kill_process_group};

use crate::error::Error;

/// How often the budget is looked at while waiting.
const PATIENCE: Duration = Duration::from_millis(20);
const STARTUP_LIMIT: Duration = Duration::from_secs(20);
/// Older sanitizers fail at random on kernels that scatter addresses widely.
const ATTEMPTS: usize = 8;

/// How to start a test program. The socket is its standard input.
#[derive(Clone, Debug, Default)]
pub struct Launch {
    pub executable: PathBuf,
    pub args: Vec<OsString>,
    pub env: Vec<(String, String)>,
    /// What it is told first, after its limits.
    pub setup: Vec<u64>,
    pub is_jvm: bool,
}

/// Why no reply came. The server is of no more use.
#[derive(Debug)]
pub enum Silence {
    Halted,
    Died,
}

pub struct Process {
    child: Child,
    socket: UnixStream,
    forks: bool,
}

impl Process {
    /// Returns once the program has taken its setup, and has greeted.
    pub fn start(launch: &Launch, limits: &[u64], budget: &Budget) -> Result<Process, Error> {
        let setup = [limits, &launch.setup].concat();
        let refused = |cause: io::Error| {
            let message = format!("cannot run {}: {cause}", launch.executable.display());
            Error::Invalid(
                Diagnostic::unplaced(message)
                    .help("HEAPWRIGHT_CACHE names the folder in which it is built"),
            )
        };
        let mut output = String::new();
        for _ in 0..if launch.is_jvm { 1 } else { ATTEMPTS } {
            let mut log = tempfile::tempfile().map_err(refused)?;
            let mut process = Process::spawn(launch, log.try_clone().map_err(refused)?.into())
                .map_err(refused)?;
            let soon = budget.until(Instant::now() + STARTUP_LIMIT);
            let greeting = process
                .send(bytemuck::cast_slice(&setup), &soon)
                .and_then(|()| process.receive(&mut [0; 8], &soon));
            budget.check()?;
            match greeting {
                Ok(()) => return Ok(process),
                Err(Silence::Halted) => {
                    output = "it hangs before it reaches `main`".into();
                    break;
                }
                Err(Silence::Died) => drop(process),
            }
            let mut said = Vec::new();
            log.rewind().and_then(|()| log.take(4096).read_to_end(&mut said)).map_err(refused)?;
            output = String::from_utf8_lossy(&said).into();
        }
        Err(Error::Build { summary: "the test program does not start".into(), output })
    }

    fn spawn(launch: &Launch, log: Stdio) -> io::Result<Process> {
        let (socket, theirs) = UnixStream::pair()?;
        socket.set_read_timeout(Some(PATIENCE))?;
        socket.set_write_timeout(Some(PATIENCE))?;
        let mut command = Command::new(&launch.executable);
        command.args(&launch.args).envs(launch.env.iter().cloned());
        command.stdin(OwnedFd::from(theirs)).stdout(Stdio::null()).stderr(log).process_group(0);
        Ok(Process { child: command.spawn()?, socket, forks: !launch.is_jvm })
    }

    pub fn send(&mut self, mut bytes: &[u8], budget: &Budget) -> Result<(), Silence> {
        while !bytes.is_empty() {
            bytes = &bytes[moved(self.socket.write(bytes), budget)?..];
        }
        Ok(())
    }

    pub fn receive(&mut self, mut buffer: &mut [u8], budget: &Budget) -> Result<(), Silence> {
        while !buffer.is_empty() {
            let done = moved(self.socket.read(buffer), budget)?;
            buffer = &mut buffer[done..];
        }
        Ok(())
    }
}

/// How many bytes a read or a write moved, which is none if it should be tried again.
fn moved(result: io::Result<usize>, budget: &Budget) -> Result<usize, Silence> {
    match result {
        Ok(done @ 1..) => Ok(done),
        Err(error) if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) => {
            budget.check().map(|()| 0).map_err(|_| Silence::Halted)
        }
        _ => Err(Silence::Died),
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // Given the chance, it reaps its own child, which otherwise might linger as a zombie.
        if self.forks {
            let _ = self.socket.shutdown(std::net::Shutdown::Write);
            let _ = self.socket.set_read_timeout(Some(10 * PATIENCE));
            let _ = self.socket.read(&mut [0]);
        }
        let _ = kill_process_group(Pid::from_child(&self.child), Signal::KILL);
        let _ = self.child.wait();
    }
}
