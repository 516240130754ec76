//! A class that is missing or damaged may show only when code first needs it. That is bad input, and
//! says nothing about the code.

use heapwright_jvm::UNLOADABLE;
use heapwright_report::Report;

use crate::failure::Failure;

/// How a JVM says so.
const THROWN: [&str; 3] = [
    "caused by java.lang.ClassNotFoundException",
    "java.lang.ClassFormatError",
    "java.lang.UnsupportedClassVersionError",
];

pub fn in_report(report: &Report) -> Result<(), Failure> {
    let findings = report.findings.iter().map(|finding| &finding.message);
    let mut messages = findings.chain(report.doubts.iter().map(|doubt| &doubt.message));
    messages.find_map(|message| in_message(message)).map_or(Ok(()), Err)
}

pub fn in_message(message: &str) -> Option<Failure> {
    let cause = match message.find(UNLOADABLE) {
        Some(start) => format!("there is {}", &message[start..]),
        None if THROWN.iter().any(|thrown| message.contains(thrown)) => message.into(),
        None => return None,
    };
    Some(Failure::usage(cause, "give each jar and folder that the code needs in `classpath`"))
}
