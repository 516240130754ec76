//! Says in words how a run of C ended, from what the program reported.

use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;

use heapwright_c::Symbolizer;
use heapwright_eval::object_name;
use heapwright_heap::{JUNK, Schema};
use heapwright_shape::FailureKind;

use super::sanitizer::{Cause, Complaint};
use crate::aftermath::Aftermath;
use crate::diagnosis::Diagnosis;

const SIGALRM: i32 = 14;

/// From what a run wrote to its standard error.
pub fn diagnose(errors: &str, schema: &Schema, after: Option<&Aftermath>) -> Diagnosis {
    let complaint = Complaint::read(errors);
    let cause = complaint.cause.as_ref().map(|cause| cause_message(cause, schema, after));
    let (cause, object) = cause.unzip();
    let stacks = complaint.stacks(&mut Symbolizer::new());
    Diagnosis { cause, object: object.flatten(), stacks, output: complaint.output }
}

/// How a reproducer failed that did not say so itself.
pub fn silent_ending(status: ExitStatus) -> (FailureKind, String) {
    let signal = status.signal().unwrap_or(0);
    let kind = if signal == SIGALRM { FailureKind::Timeout } else { FailureKind::Crash };
    (kind, ending_message(Some(kind), "", signal, status.code().unwrap_or(0)))
}

/// `what` is the runtime's own account, and may be empty.
pub fn ending_message(kind: Option<FailureKind>, what: &str, signal: i32, status: i32) -> String {
    match kind {
        Some(FailureKind::Check) => format!("check {what} is false"),
        Some(FailureKind::Null) => format!("{what} meets null"),
        Some(FailureKind::Dangling) => {
            format!("{what} meets memory that is freed, unmapped, misaligned or too small")
        }
        Some(FailureKind::Aliased) => format!("{what} meets memory that is owned already"),
        _ if !what.is_empty() => what.into(),
        Some(FailureKind::Timeout) => "the call does not return".into(),
        _ => match signal {
            0 => format!("the call ends the program with status {status}"),
            4 | 5 => "the call runs a trap or an illegal instruction".into(),
            6 => "the call aborts".into(),
            7 | 11 => "the call touches memory that is not there, or overflows the stack".into(),
            8 => "the call divides by zero, or a division overflows".into(),
            signal => format!("the call is killed by signal {signal}"),
        },
    }
}

/// What a sanitizer or an assertion complained of, and the object that was misused.
fn cause_message(
    cause: &Cause,
    schema: &Schema,
    after: Option<&Aftermath>,
) -> (String, Option<usize>) {
    let message = match cause {
        Cause::Assertion(condition) => format!("the assertion `{condition}` fails"),
        Cause::Undefined(what) => format!("undefined behaviour: {}", without_addresses(what)),
        Cause::Address { name, access, address } => {
            let access = match access {
                Some((verb, Some(size))) => {
                    format!("a {verb} of {size} byte{}", if *size == 1 { "" } else { "s" })
                }
                Some((verb, None)) => format!("a {verb}"),
                None => "an access".into(),
            };
            return memory_message(name, &access, *address, schema, after);
        }
    };
    (message, None)
}

fn memory_message(
    name: &str,
    access: &str,
    address: Option<u64>,
    schema: &Schema,
    after: Option<&Aftermath>,
) -> (String, Option<usize>) {
    let near = after.zip(address).and_then(|(after, address)| {
        let (object, offset) = after.near(address)?;
        let size = u64::from(after.heap.objects[object].size);
        // Past the redzone, the address has nothing to do with the object.
        (offset < size + 16)
            .then(|| (object, object_name(schema, &after.heap, object), offset, size))
    });
    let message = match (name, &near) {
        ("heap-use-after-free", Some((_, object, offset, _))) => {
            format!("use after free: {access} at offset {offset} of {object}")
        }
        ("heap-use-after-free", None) => format!("use after free: {access}"),
        ("double-free", Some((_, object, ..))) => format!("double free of {object}"),
        ("double-free", None) => "double free".into(),
        ("free", Some((_, object, offset, _))) => {
            format!("free of an address {offset} bytes into {object}")
        }
        ("free", None) => "free of an address that no allocation gave".into(),
        (_, Some((_, object, offset, size))) if name.ends_with("overflow") => {
            format!("{name}: {access} at offset {offset} of {object}, which has {size} bytes")
        }
        ("SEGV", _) if address.is_some_and(|address| (1..4096).contains(&address)) => {
            format!("{access} through a null pointer")
        }
        ("SEGV" | "BUS", _) => format!("{access} through a null, uninitialised or wild pointer"),
        ("stack-overflow", _) => "the stack overflows".into(),
        ("FPE", _) => "the call divides by zero, or a division overflows".into(),
        _ => format!("{name}: {access}"),
    };
    (message, near.map(|(object, ..)| object))
}

/// Addresses differ from run to run. Junk does not, and tells its own story.
fn without_addresses(text: &str) -> String {
    let junk = format!("{JUNK:#x}");
    let word = |word: &'_ str| match word.starts_with("0x") {
        true if word.starts_with(&junk[..16]) => Some("(uninitialised or freed memory)".to_owned()),
        true => None,
        false => Some(word.to_owned()),
    };
    text.split(' ').filter_map(word).collect::<Vec<_>>().join(" ")
}
