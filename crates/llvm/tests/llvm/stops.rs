//! Faults, and what is not modelled, are named at their lines.
//!
//! In a case, a `//` comment says how the last public function above it stops, and where.

use heapwright_machine::{Machine, Stop};

use crate::subject::{Subject, call, cases};

struct Expected<'a> {
    function: &'a str,
    line: u32,
    start: &'a str,
}

fn expectations(text: &str) -> Vec<Expected<'_>> {
    let (mut function, mut expected) = ("", Vec::new());
    for (source, line) in text.lines().zip(1..) {
        if let Some((name, _)) = source.strip_prefix("void ").and_then(|s| s.split_once('(')) {
            function = name;
        }
        expected.extend(source.split_once("// ").map(|(_, start)| Expected {
            function,
            line,
            start,
        }));
    }
    assert_eq!(expected.len(), text.matches("\nvoid ").count());
    expected
}

#[test]
fn each_is_named_at_its_line() {
    let mut wrong = Vec::new();
    for case in &cases("stops") {
        let text = std::fs::read_to_string(case).unwrap();
        for (clang, program) in
            (Subject { sources: vec![case.clone()], flags: Vec::new() }).programs()
        {
            for Expected { function, line, start } in expectations(&text) {
                let machine = &mut Machine::new(&program).unwrap();
                let said = match call(machine, function, &[]) {
                    Stop::Fault(fault) => fault.to_string(),
                    Stop::NotModelled(what) => format!("not modelled: {what}"),
                    other => format!("{other:?}"),
                };
                let place = machine.backtrace().next().and_then(|call| call.line);
                if !said.starts_with(start) || place != Some((case, line)) {
                    wrong.push(format!("{function} with {clang}: {said} at {place:?}"));
                }
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}
