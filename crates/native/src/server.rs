//! A running test program. Dropping it ends it, and all that it started.

use std::io::{self, ErrorKind, Read, Seek, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use heapwright_heap::Budget;
use heapwright_shape::Diagnostic;
use rustix::process::{Pid, Signal, kill_process_group};

use crate::build::Harness;
use crate::error::Error;
use crate::protocol::{Reply, Request};

/// How often the budget is looked at while waiting.
const PATIENCE: Duration = Duration::from_millis(20);
const STARTUP_LIMIT: Duration = Duration::from_secs(20);
/// Older sanitizers fail at random on kernels that scatter addresses widely.
const ATTEMPTS: usize = 8;

/// Reports are symbolised here, once. Leaks are the contract's to judge.
const SANITIZER_OPTIONS: [(&str, &str); 2] = [
    (
        "ASAN_OPTIONS",
        "abort_on_error=1:symbolize=0:color=never:detect_leaks=0:detect_stack_use_after_return=0:allocator_may_return_null=1:verify_asan_link_order=0:detect_odr_violation=0:log_path=stderr",
    ),
    (
        "UBSAN_OPTIONS",
        "abort_on_error=1:symbolize=0:color=never:print_stacktrace=1:log_path=stderr",
    ),
];

/// Our options for the sanitizers, after those of the shape file or else of the environment.
pub fn sanitizer_options(env: &[(String, String)]) -> [(&'static str, String); 2] {
    SANITIZER_OPTIONS.map(|(name, ours)| {
        let declared = env.iter().rfind(|(known, _)| known == name).map(|(_, value)| value.clone());
        let theirs = declared.or_else(|| std::env::var(name).ok()).unwrap_or_default();
        (name, format!("{theirs}:{ours}"))
    })
}

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// How long one case may take.
    pub case_time: Duration,
    /// How many times `choose` forks in one call.
    pub choices: u32,
    pub fail_alloc: bool,
}

impl Default for Limits {
    fn default() -> Self {
        Limits { case_time: Duration::from_secs(1), choices: 4, fail_alloc: false }
    }
}

/// Why no reply came. The server is of no more use.
#[derive(Debug)]
pub enum Silence {
    Halted,
    Died,
}

pub struct Server {
    child: Child,
    socket: UnixStream,
}

impl Server {
    pub fn start(harness: &Harness, limits: Limits, budget: &Budget) -> Result<Server, Error> {
        let mut setup = vec![
            limits.case_time.as_millis() as u64,
            limits.choices.into(),
            limits.fail_alloc.into(),
        ];
        setup.push(harness.globals.len() as u64);
        setup.extend(harness.globals.iter().flat_map(|&(offset, size)| [offset, size]));
        let refused = |cause: io::Error| {
            let message = format!("cannot run {}: {cause}", harness.executable.display());
            Error::Invalid(
                Diagnostic::unplaced(message)
                    .help("HEAPWRIGHT_CACHE names the folder in which it is built"),
            )
        };
        let mut output = String::new();
        for _ in 0..ATTEMPTS {
            let mut log = tempfile::tempfile().map_err(refused)?;
            let mut server = Server::spawn(harness, log.try_clone().map_err(refused)?.into())
                .map_err(refused)?;
            let soon = budget.until(Instant::now() + STARTUP_LIMIT);
            let greeting = server
                .send(bytemuck::cast_slice(&setup), &soon)
                .and_then(|()| server.receive(&mut [0; 8], &soon));
            budget.check()?;
            match greeting {
                Ok(()) => return Ok(server),
                Err(Silence::Halted) => {
                    output = "it hangs before it reaches `main`".into();
                    break;
                }
                Err(Silence::Died) => drop(server),
            }
            let mut said = Vec::new();
            log.rewind().and_then(|()| log.take(4096).read_to_end(&mut said)).map_err(refused)?;
            output = String::from_utf8_lossy(&said).into();
        }
        Err(Error::Build { summary: "the test program does not start".into(), output })
    }

    fn spawn(harness: &Harness, log: Stdio) -> io::Result<Server> {
        let (socket, theirs) = UnixStream::pair()?;
        socket.set_read_timeout(Some(PATIENCE))?;
        socket.set_write_timeout(Some(PATIENCE))?;
        let mut command = Command::new(&harness.executable);
        command.envs(harness.env.iter().cloned()).env("LD_BIND_NOW", "1");
        command.envs(sanitizer_options(&harness.env));
        command.stdin(OwnedFd::from(theirs)).stdout(Stdio::null()).stderr(log).process_group(0);
        Ok(Server { child: command.spawn()?, socket })
    }

    pub fn ask(&mut self, request: &mut Request, budget: &Budget) -> Result<Reply, Silence> {
        self.send(request.bytes(), budget)?;
        Reply::read(|buffer| self.receive(buffer, budget))
    }

    fn send(&mut self, mut bytes: &[u8], budget: &Budget) -> Result<(), Silence> {
        while !bytes.is_empty() {
            bytes = &bytes[moved(self.socket.write(bytes), budget)?..];
        }
        Ok(())
    }

    fn receive(&mut self, mut buffer: &mut [u8], budget: &Budget) -> Result<(), Silence> {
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

impl Drop for Server {
    fn drop(&mut self) {
        // Given the chance, it reaps its own child, which otherwise might linger as a zombie.
        let _ = self.socket.shutdown(std::net::Shutdown::Write);
        let _ = self.socket.set_read_timeout(Some(10 * PATIENCE));
        let _ = self.socket.read(&mut [0]);
        let _ = kill_process_group(Pid::from_child(&self.child), Signal::KILL);
        let _ = self.child.wait();
    }
}
