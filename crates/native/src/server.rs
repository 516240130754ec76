//! A running test program, which answers requests.

use std::time::Duration;

use heapwright_heap::Budget;

use crate::build::Harness;
use crate::error::Error;
use crate::java::Jvm;
use crate::process::Process;
pub use crate::process::Silence;
use crate::protocol::{Reply, Request};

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

pub enum Server {
    C(Process),
    Java(Box<Jvm>),
}

impl Server {
    pub fn start(harness: &Harness, limits: Limits, budget: &Budget) -> Result<Server, Error> {
        let (launch, millis) = (&harness.launch, limits.case_time.as_millis() as u64);
        if launch.is_jvm {
            return Ok(Server::Java(Jvm::start(launch, millis, budget)?.into()));
        }
        let limits = [millis, limits.choices.into(), limits.fail_alloc.into()];
        Process::start(launch, &limits, budget).map(Server::C)
    }

    pub fn ask(&mut self, request: &mut Request, budget: &Budget) -> Result<Reply, Silence> {
        match self {
            Server::C(process) => {
                process.send(request.bytes(), budget)?;
                Reply::read(|buffer| process.receive(buffer, budget))
            }
            Server::Java(jvm) => jvm.ask(request, budget),
        }
    }
}
