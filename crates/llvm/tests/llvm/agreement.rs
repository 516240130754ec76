//! The machine computes what a native run does.

use std::ops::Range;
use std::path::Path;
use std::process::Command;

use crate::subject::{Subject, cases, in_tests};

#[test]
fn on_the_language_and_its_library() {
    for case in cases("agree") {
        Subject::noting(&case).expect_agreement();
    }
}

#[test]
fn on_the_examples_and_on_libraries() {
    for case in cases("drivers") {
        let mut subject = Subject::noting(&case);
        subject.flags.push(format!("-I{}", in_tests("../../../examples").display()));
        subject.expect_agreement();
    }
}

/// Follows a program of csmith's, and notes its checksum.
const CHECKSUM: &str = r#"
#include "note.h"
void run(void) {
    heapwright_main_0(1, (char *[]){"program", 0});
    note(crc32_context);
}
"#;

/// Returns how many programs were compared. Those that run for longer natively are left out.
fn compare_random_programs(seeds: Range<u32>, options: &[&str], seconds: &str) -> usize {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("csmith");
    std::fs::create_dir_all(&folder).unwrap();
    let compared = seeds.filter(|seed| {
        let mut csmith = Command::new("csmith");
        csmith.current_dir(&folder).args(["--seed", &seed.to_string()]).args(options);
        let output = csmith.output().expect("the package csmith is installed");
        let path = folder.join(format!("seed-{seed}.c"));
        std::fs::write(&path, [&output.stdout, CHECKSUM.as_bytes()].concat()).unwrap();
        let subject = Subject::noting(&path).with("-I/usr/include/csmith -w");
        subject.native_notes(seconds).map(|notes| subject.expect_notes(&notes)).is_some()
    });
    compared.count()
}

#[test]
fn on_random_programs() {
    assert!(compare_random_programs(1..5, &["--max-funcs", "4"], "5") > 0);
}

#[test]
#[ignore = "takes minutes"]
fn on_many_random_programs() {
    assert!(compare_random_programs(100..330, &[], "0.3") > 150);
}
