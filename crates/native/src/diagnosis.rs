//! What a run that failed had to say, in either language.

use std::time::Duration;

use heapwright_heap::Schema;
use heapwright_report::{Frame, Stack};
use heapwright_shape::FailureKind;

use crate::aftermath::Aftermath;
use crate::build::Code;
use crate::protocol::{End, Reply};
use crate::{c, java};

const MAX_FRAMES: usize = 12;
const MAX_OUTPUT_LINES: usize = 10;

#[derive(Debug, Default)]
pub struct Diagnosis {
    /// What a sanitizer or an assertion complained of, or what a validator threw.
    pub cause: Option<String>,
    /// The object that was misused.
    pub object: Option<usize>,
    pub stacks: Vec<Stack>,
    /// The last lines of the program's own output.
    pub output: String,
}

impl Diagnosis {
    /// From what a run wrote to its standard error.
    pub fn of(program: Code, errors: &str, schema: &Schema, after: Option<&Aftermath>) -> Self {
        match program {
            Code::C(_) => c::diagnosis::diagnose(errors, schema, after),
            Code::Java(program) => java::diagnose(errors, program),
        }
    }

    /// Why the call did not return.
    pub fn message(&self, reply: &Reply, limit: Duration) -> String {
        match &self.cause {
            Some(cause) => cause.clone(),
            None if reply.end == End::Failed(FailureKind::Timeout) && reply.message.is_empty() => {
                format!("the call does not return within {} s", limit.as_secs_f64())
            }
            None => plain_message(reply),
        }
    }
}

/// What can be said with nothing but the reply.
pub fn plain_message(reply: &Reply) -> String {
    let kind = if let End::Failed(kind) = reply.end { Some(kind) } else { None };
    if reply.is_worded {
        return reply.message.clone();
    }
    c::diagnosis::ending_message(kind, &reply.message, reply.signal, reply.status)
}

/// What comes before a reproducer's last word, the kind of failure, and what follows that.
pub fn verdict(errors: &str) -> Option<(&str, FailureKind, &str)> {
    let (before, rest) = errors.rsplit_once("FAILED (")?;
    let (name, what) = rest.split_once("): ")?;
    Some((before, FailureKind::named(name)?, what.trim_end()))
}

pub fn last_lines(lines: &[&str]) -> String {
    let last = lines[lines.len().saturating_sub(MAX_OUTPUT_LINES)..].iter();
    Vec::from_iter(last.map(|line| line.chars().take(200).collect::<String>())).join("\n")
}

pub fn stack(label: &'static str, mut frames: Vec<Frame>) -> Option<Stack> {
    // Runaway recursion repeats itself.
    frames.dedup();
    frames.truncate(MAX_FRAMES);
    (!frames.is_empty()).then_some(Stack { label, frames })
}
