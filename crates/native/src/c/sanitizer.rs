//! Reads what a failing case wrote to standard error: a sanitizer's report, a failed assertion,
//! and the program's own output.

use std::path::Path;

use heapwright_c::Symbolizer;
use heapwright_report::words::nearby;
use heapwright_report::{Frame, Stack};

use super::build::OWN_FILES;
use crate::diagnosis::{last_lines, stack};

/// What the runtime prints before the stack at which it stopped a call.
const STOPPED: &str = "heapwright: stopped here";

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Complaint {
    pub cause: Option<Cause>,
    /// The stacks as they were printed: a label, and each frame's module and offset.
    stacks: Vec<(&'static str, Vec<(String, u64)>)>,
    /// The last lines of the program's own output.
    pub output: String,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Cause {
    /// AddressSanitizer's name for it, `read` or `write` with the size, and the address.
    Address {
        name: String,
        access: Option<(&'static str, Option<u64>)>,
        address: Option<u64>,
    },
    Undefined(String),
    Assertion(String),
}

fn hex(word: &str) -> Option<u64> {
    u64::from_str_radix(word.trim_end_matches([':', ')']).strip_prefix("0x")?, 16).ok()
}

/// `#3 0x55d5  (/path/program+0x1f2e) (BuildId: …)`
fn frame(line: &str) -> Option<(String, u64)> {
    let (_, place) = line.trim_start().strip_prefix('#')?.split_once('(')?;
    let (module, offset) = place.split(" (BuildId").next()?.trim_end().rsplit_once('+')?;
    Some((module.into(), hex(offset)?))
}

impl Complaint {
    pub fn read(text: &str) -> Complaint {
        let (mut complaint, mut own) = (Complaint::default(), Vec::new());
        let (mut label, mut reporting) = (None, false);
        for line in text.lines() {
            let cause = cause(line);
            reporting |= cause.is_some()
                || line == STOPPED
                || line.starts_with("AddressSanitizer:DEADLYSIGNAL");
            if !reporting {
                own.push(line);
            } else if let Some(frame) = frame(line) {
                complaint.stacks.extend(label.take().map(|label| (label, Vec::new())));
                complaint
                    .stacks
                    .last_mut()
                    .into_iter()
                    .for_each(|(_, frames)| frames.push(frame.clone()));
            } else if line.contains("by thread") {
                label = Some(if line.starts_with("freed") { "freed" } else { "allocated" });
            } else if line == STOPPED || cause.is_some() || line.contains("is located") {
                label = Some(if complaint.stacks.is_empty() { "stack" } else { "" });
            } else if let Some(Cause::Address { access: access @ None, .. }) = &mut complaint.cause
            {
                let size = line
                    .split_once(" of size ")
                    .and_then(|(_, rest)| rest.split(' ').next()?.parse().ok());
                *access = [("READ", "read"), ("WRITE", "write")]
                    .iter()
                    .find(|(word, _)| line.contains(word))
                    .map(|(_, verb)| (*verb, size));
            }
            complaint.cause = complaint.cause.or(cause);
        }
        own.retain(|line| !line.is_empty() && !line.starts_with("=========="));
        complaint.output = last_lines(&own);
        complaint
    }

    /// The frames that are the user's, or their libraries'.
    pub fn stacks(&self, symbolizer: &mut Symbolizer) -> Vec<Stack> {
        let labelled = self.stacks.iter().filter(|(label, _)| !label.is_empty());
        let stacks = labelled.map(|(label, printed)| {
            let mut frames: Vec<Frame> = Vec::new();
            for (module, offset) in printed {
                // The sanitizers print an address within the call, not the one after it.
                let found = symbolizer.frames(Path::new(module), *offset);
                for heapwright_c::Frame { function, file, line } in found {
                    let ours = file
                        .as_ref()
                        .is_some_and(|file| OWN_FILES.iter().any(|name| file.ends_with(name)));
                    // The runtime has no debug information, and the program's `main` is renamed.
                    let ours = ours || file.is_none() && function.as_deref() == Some("main");
                    if ours && !frames.is_empty() {
                        return (*label, frames);
                    } else if !ours && !is_scenery(module, function.as_deref()) {
                        let file = file
                            .as_deref()
                            .map(nearby)
                            .or_else(|| Some(Path::new(module).file_name()?.into()));
                        frames.push(Frame { function, file, line });
                    }
                }
            }
            (*label, frames)
        });
        stacks.filter_map(|(label, frames)| stack(label, frames)).collect()
    }
}

/// Frames of the C library and the sanitizers, which tell nothing about the fault.
fn is_scenery(module: &str, function: Option<&str>) -> bool {
    let module = module.rsplit('/').next().unwrap_or_default();
    let prefixes = [
        "__asan",
        "__ubsan",
        "__sanitizer",
        "__interceptor",
        "___interceptor",
        "_ZN",
        "_ZL",
        "_start",
        "hw_",
    ];
    ["libc.so", "libasan", "libubsan", "libclang_rt", "ld-linux"]
        .iter()
        .any(|prefix| module.starts_with(prefix))
        || function.is_none_or(|name| prefixes.iter().any(|prefix| name.starts_with(prefix)))
}

fn cause(line: &str) -> Option<Cause> {
    if let Some((_, rest)) =
        line.split_once("Sanitizer: ").filter(|(before, _)| before.contains("ERROR: "))
    {
        let rest = rest.trim_start_matches("attempting ");
        let name = rest.split([' ', ':']).next().unwrap_or_default().into();
        return Some(Cause::Address {
            name,
            access: None,
            address: rest.split(" (pc").next()?.split(' ').find_map(hex),
        });
    }
    if let Some((_, rest)) = line.split_once(": runtime error: ") {
        return Some(Cause::Undefined(rest.into()));
    }
    let (_, rest) = line.split_once(": Assertion `")?;
    Some(Cause::Assertion(rest.strip_suffix("' failed.")?.into()))
}
