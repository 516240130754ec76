//! Reads what a failing case wrote to standard error: its own output, and then the account that
//! `Trial.java` gives, which is a line that says how it failed and a line for each frame.

use heapwright_emit_java::runtime::PACKAGE;
use heapwright_jvm::{Classes, JavaProgram};
use heapwright_report::Frame;
use heapwright_report::words::nearby;
use heapwright_shape::FailureKind;

use crate::diagnosis::{Diagnosis, last_lines, stack, verdict};

/// What a reproducer is called that is run only to be diagnosed.
pub const REPLAY_FILE: &str = "heapwright_replay.java";

/// Frames that tell nothing about the fault.
const SCENERY: [&str; 2] = ["java.lang.invoke.", "jdk.internal."];

pub fn diagnose(errors: &str, program: &JavaProgram) -> Diagnosis {
    let (own, kind, account) = verdict(errors).unwrap_or((errors, FailureKind::Crash, ""));
    let mut lines = account.lines();
    let what = lines.next().filter(|what| kind == FailureKind::Check && what.starts_with("it "));
    // Above an exit lies only the JVM's wait for its hooks.
    let exit = lines.clone().position(|line| line.contains("java.lang.Shutdown.exit("));
    let printed = lines.skip(exit.map_or(0, |at| at + 1)).filter_map(|line| {
        let (method, place) = line.strip_prefix("\tat ")?.strip_suffix(')')?.rsplit_once('(')?;
        // A module and a class loader may come first. A hidden class ends in an address.
        let (class, name) = method.rsplit('/').next()?.rsplit_once('.')?;
        let is_scenery = class.starts_with("0x") || SCENERY.iter().any(|of| class.starts_with(of));
        (!is_scenery).then_some((class, name, place))
    });
    let theirs = printed.take_while(|(class, _, place)| {
        class.split_once('.').is_none_or(|(top, _)| top != PACKAGE)
            && !place.starts_with(REPLAY_FILE)
    });
    let frames = theirs.map(|(class, name, place)| {
        let found = program.classes.find(&class.replace('.', "/")).ok().flatten();
        Frame {
            function: Some(method_title(class, name)),
            file: found.map(|class| nearby(&program.source_of(&class))),
            line: place.rsplit_once(':').and_then(|(_, line)| line.parse().ok()),
        }
    });
    Diagnosis {
        cause: what.map(String::from),
        object: None,
        stacks: Vec::from_iter(stack("stack", frames.collect())),
        output: last_lines(&Vec::from_iter(own.lines().filter(|line| !line.is_empty()))),
    }
}

/// A method under the name of its class, without the package.
pub fn method_title(class: &str, method: &str) -> String {
    format!("{}.{method}", class.rsplit('.').next().unwrap_or(class).replace('$', "."))
}
