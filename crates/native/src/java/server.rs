//! A JVM that serves requests, and is replaced when a case has ended or spoilt it.
//!
//! Before a request come a word that says whether to be careful, and the boxes that have lately
//! been too large for a word. Before a reply come the number of each case as it starts, if the JVM
//! is careful, and then the complement of the flags of `Outcome.java`.

use heapwright_heap::{Boxed, Budget};
use heapwright_shape::FailureKind;

use super::words::Writer;
use crate::error::Error;
use crate::process::{Launch, Process, Silence};
use crate::protocol::{End, Reply, Request};

const SPENT: u64 = 1;
const HASHES: u64 = 2;
const UNSTEADY: u64 = 4;
const THREW: u64 = 8;
const DELIBERATE: u64 = 16;

pub struct Jvm {
    launch: Launch,
    case_millis: u64,
    running: Option<Running>,
}

struct Running {
    process: Process,
    has_run_cases: bool,
    /// How many large boxes it has been told of.
    boxes: usize,
}

impl Jvm {
    pub fn start(launch: &Launch, case_millis: u64, budget: &Budget) -> Result<Jvm, Error> {
        let mut jvm = Jvm { launch: launch.clone(), case_millis, running: None };
        jvm.running = Some(jvm.fresh(budget)?);
        Ok(jvm)
    }

    fn fresh(&self, budget: &Budget) -> Result<Running, Error> {
        let process = Process::start(&self.launch, &[self.case_millis], budget)?;
        Ok(Running { process, has_run_cases: false, boxes: 0 })
    }

    /// If the JVM dies without a word, another runs the request again to find the case.
    pub fn ask(&mut self, request: &mut Request, budget: &Budget) -> Result<Reply, Silence> {
        let (is_alone, mut started) = (request.is_alone(), 0);
        for is_careful in [false, true].into_iter().skip(is_alone.into()) {
            let usable = self.running.take().filter(|jvm| !(is_alone && jvm.has_run_cases));
            let mut running = match usable.map_or_else(|| self.fresh(budget), Ok) {
                Ok(running) => running,
                Err(Error::Halted(_)) => return Err(Silence::Halted),
                Err(_) => return Err(Silence::Died),
            };
            match running.ask(request, is_careful, &mut started, budget) {
                Ok((reply, is_spent)) => {
                    self.running = (!is_spent).then_some(running);
                    return Ok(reply);
                }
                Err(Silence::Halted) => return Err(Silence::Halted),
                Err(Silence::Died) => {}
            }
        }
        let death = Reply {
            end: End::Failed(FailureKind::Crash),
            message: "the call halts the JVM, or crashes it".into(),
            is_worded: true,
            started,
            runs: started,
            runs_of_last: 1,
            ..Reply::default()
        };
        (started > 0).then_some(death).ok_or(Silence::Died)
    }
}

impl Running {
    /// Also says whether this JVM is spent.
    fn ask(
        &mut self,
        request: &mut Request,
        is_careful: bool,
        started: &mut u64,
        budget: &Budget,
    ) -> Result<(Reply, bool), Silence> {
        let (large, process) = (Boxed::large_from(self.boxes), &mut self.process);
        let mut preface = Writer(vec![is_careful.into(), large.len() as u64]);
        large.iter().for_each(|boxed| preface.large(boxed));
        (self.boxes, self.has_run_cases) = (self.boxes + large.len(), true);
        process.send(bytemuck::cast_slice(&preface.0), budget)?;
        process.send(request.bytes(), budget)?;
        let flags = loop {
            let mut word = [0; 8];
            process.receive(&mut word, budget)?;
            match i64::from_ne_bytes(word) {
                number @ 0.. => *started = number as u64,
                complement => break !complement as u64,
            }
        };
        let has = |flag| flags & flag != 0;
        let mut reply = Reply::read(|buffer| process.receive(buffer, budget))?;
        (reply.hashes, reply.threw, reply.is_deliberate) =
            (has(HASHES), has(THREW), has(DELIBERATE));
        match reply.end {
            End::Failed(FailureKind::Check) => {}
            End::Failed(FailureKind::Timeout) => reply.message.clear(),
            _ => reply.is_worded = true,
        }
        if has(UNSTEADY) {
            reply.message = crate::diagnosis::plain_message(&reply);
            (reply.end, reply.is_worded) = (End::Unsteady, true);
        }
        Ok((reply, has(SPENT)))
    }
}
