//! Runs the validator on inputs, and says how each call ended.

use heapwright_heap::Instance;
use heapwright_mutate::{Class, Input, Response};
use heapwright_report::{Doubt, Reason};
use heapwright_shape::FailureKind;

use super::Audit;
use crate::build::Harness;
use crate::c::sanitizer::{Cause, Complaint};
use crate::diagnosis::plain_message;
use crate::error::Error;
use crate::protocol::{End, Mode, Phase, Reply, Request};
use crate::server::{Server, Silence};

/// By the word that `runtime/survey.h` writes.
const SURVEYED: [Response; 4] =
    [Response::Zero, Response::Positive, Response::Negative, Response::Stopped];

pub struct Survey<'a> {
    audit: Audit<'a>,
    pub harness: Harness,
    server: Option<Server>,
    request: Request<'a>,
    /// Inputs with all the faults of one of these are not run: each could take seconds.
    fatal: Vec<Class<'a>>,
    /// The run of each input on which it crashed or looped, alone.
    confirmed: Vec<(Instance, Reply)>,
    pub doubts: Vec<Doubt>,
}

impl<'a> Survey<'a> {
    pub fn new(audit: Audit<'a>, harness: Harness, server: Server) -> Self {
        let request = Request::new(&audit.recipe().spec.schema.types);
        let (fatal, confirmed, doubts) = Default::default();
        Survey { audit, harness, server: Some(server), request, fatal, confirmed, doubts }
    }

    /// The response to each input that was run.
    pub fn run(&mut self, inputs: &[Input<'a>]) -> Result<Vec<Option<Response>>, Error> {
        let (mut responses, mut next) = (vec![None; inputs.len()], 0);
        while next < inputs.len() {
            self.request.begin(Mode::Survey, self.audit.validator.op, &[]);
            let mut sent = Vec::new();
            while next < inputs.len() && !self.request.is_full() {
                if !self.is_spared(&inputs[next]) {
                    self.request.add(&inputs[next].instance);
                    sent.push(next);
                }
                next += 1;
            }
            let reply = self.ask()?;
            for (&index, &word) in sent.iter().zip(&reply.dump) {
                responses[index] = SURVEYED.get(word as usize).copied();
            }
            if let Some(&failed) = sent.get(reply.dump.len()) {
                responses[failed] = self.confirm(&inputs[failed], &reply)?;
                next = failed + 1;
            }
        }
        Ok(responses)
    }

    fn is_spared(&self, input: &Input) -> bool {
        !self.fatal.is_empty() && {
            let class = input.class();
            self.fatal.iter().any(|fatal| class == *fatal || class.includes(fatal))
        }
    }

    /// Runs an input that ended its batch again, alone and with the real allocator.
    fn confirm(&mut self, input: &Input<'a>, first: &Reply) -> Result<Option<Response>, Error> {
        let reply = self.alone(&input.instance)?;
        let response = response(&reply);
        // A busy machine makes a case slow.
        let is_explained =
            reply.end != End::Finished || first.end == End::Failed(FailureKind::Timeout);
        if response.is_none() {
            self.doubt(
                Reason::NotModelled,
                input,
                &format!("could not be run: {}", plain_message(&reply)),
            );
        } else if !is_explained {
            let what = format!("failed ({}), but not when run alone", plain_message(first));
            self.doubt(Reason::NotReplayed, input, &what);
        }
        if !is_explained || response.is_none_or(Response::is_fatal) {
            self.fatal.push(input.class());
            self.confirmed.push((input.instance.clone(), reply));
        }
        Ok(response)
    }

    /// Runs an input alone, and gives the reply if the response is the same as before.
    pub fn replay(&mut self, input: &Input, before: Response) -> Result<Option<Reply>, Error> {
        let known = self.confirmed.iter().find(|(instance, _)| *instance == input.instance);
        let reply = match known {
            Some((_, reply)) => reply.clone(),
            None => self.alone(&input.instance)?,
        };
        if response(&reply) == Some(before) {
            return Ok(Some(reply));
        }
        self.doubt(Reason::NotReplayed, input, "was judged wrongly, but otherwise when run alone");
        Ok(None)
    }

    fn alone(&mut self, instance: &Instance) -> Result<Reply, Error> {
        // Any script keeps `choose` from trying more than its first values.
        self.request.begin(Mode::SurveyAlone, self.audit.validator.op, &[0]);
        self.request.add(instance);
        self.ask()
    }

    fn ask(&mut self) -> Result<Reply, Error> {
        let Audit { limits, budget, .. } = self.audit;
        let start = || Server::start(&self.harness, limits, budget);
        let mut server = self.server.take().map_or_else(start, Ok)?;
        let reply = server.ask(&mut self.request, budget).map_err(|silence| match silence {
            Silence::Halted => budget.check().map_or_else(Error::Halted, |()| killed()),
            Silence::Died => killed(),
        })?;
        self.server = Some(server);
        Ok(reply)
    }

    fn doubt(&mut self, reason: Reason, input: &Input, what: &str) {
        let (subject, op) = (self.audit.subject.into(), Some(self.audit.validator.name.clone()));
        let message = format!("an input of size {} ({}) {what}", input.size, input.class());
        self.doubts.push(Doubt { reason, subject, op, message, place: None });
    }
}

fn killed() -> Error {
    let summary = "the test program was killed while the validator ran".into();
    Error::Build { summary, output: String::new() }
}

/// How a case ended that was run alone. `None` if it never came to the call.
fn response(reply: &Reply) -> Option<Response> {
    // These are SIGILL, SIGTRAP and SIGABRT. Without a signal, it called `exit`.
    let is_deliberate = || {
        reply.is_deliberate
            || !reply.is_worded
                && matches!(reply.signal, 0 | 4..=6)
                && matches!(Complaint::read(&reply.output).cause, None | Some(Cause::Assertion(_)))
    };
    Some(match (reply.end, reply.result.unwrap_or(0)) {
        (End::Finished, 0) => Response::Zero,
        (End::Finished, 1..) => Response::Positive,
        (End::Finished, _) => Response::Negative,
        (End::NotModelled, _) => return None,
        _ if reply.phase != Phase::During => return None,
        (End::Failed(FailureKind::Timeout), _) => Response::Looped,
        _ if is_deliberate() => Response::Stopped,
        _ => Response::Crashed,
    })
}
