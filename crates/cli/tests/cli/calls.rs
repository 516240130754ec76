//! Sequences of calls: the five outcomes of `compare`, and counts against drivers that merge nothing.

mod java;

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use crate::project::Project;
use crate::sandbox::repository;

fn compare(project: &Project, shape: &str, options: &str, code: i32) -> Value {
    let line = format!("heapwright compare {shape}.shape {options} --format json");
    project.run(&line).exits(code).json()
}

fn counts(report: &Value) -> [&str; 3] {
    ["both", "only_predicate", "only_calls"].map(|key| report[key].as_str().unwrap())
}

fn assert_is_picture(project: &Project, path: &Value) {
    roxmltree::Document::parse(&project.read(path.as_str().unwrap())).unwrap();
}

#[test]
fn avl_trees_and_array_heaps_are_equal() {
    let project = Project::copy_of("examples");
    // Of 5 keys: 1, 5, 10 * 2, 10 * 1 and 5 * 4 trees. Of 3 values: 1, 3, 6 and 14 heaps.
    let cases = [
        ("avl-tree/avl-tree", "--max-size 4", "56"),
        ("compare/array-heap", "--max-size 3 --values 3", "24"),
    ];
    for (shape, options, both) in cases {
        let report = compare(&project, shape, options, 0);
        assert_eq!((counts(&report), &report["count"]), ([both, "0", "0"], &both.into()));
        assert_eq!((&report["case"], &report["closed"]), (&"equal".into(), &true.into()));
    }
}

#[test]
fn fibonacci_heaps_need_longer_sequences() {
    let (project, shape) = (Project::copy_of("examples"), "compare/fibonacci-heap");
    let short = compare(&project, shape, "--max-size 2 --calls 3", 0);
    assert_eq!((counts(&short), &short["closed"]), (["13", "6", "0"], &false.into()));
    assert_is_picture(&project, &short["witnesses"]["only_predicate"]["picture"]);
    let long = compare(&project, shape, "--max-size 2", 0);
    assert_eq!((counts(&long), &long["closed"]), (["19", "0", "0"], &true.into()));
    for report in [short, long] {
        assert_eq!(report["case"], "equal_with_longer_sequences");
        assert_eq!(report["sizes"][2]["calls_needed"], 5);
    }
}

#[test]
fn union_find_is_looser_but_harmless() {
    let report = compare(&Project::copy_of("examples"), "compare/union-find", "--max-size 3", 0);
    assert_eq!(counts(&report), ["15", "16", "0"]);
    assert_eq!((&report["case"], &report["closed"]), (&"looser_harmless".into(), &true.into()));
    assert_eq!(report["witnesses"]["only_predicate"]["size"], 2);
}

#[test]
fn a_red_root_is_a_false_alarm() {
    let project = Project::copy_of("examples");
    let report = compare(&project, "compare/red-root", "--max-size 3", 0);
    assert_eq!(report["case"], "looser_false_alarms");
    let alarm = &report["witnesses"]["false_alarms"][0];
    assert_eq!((&alarm["op"], &alarm["size"]), (&"insert".into(), &1.into()));
    assert_is_picture(&project, &alarm["picture"]);
}

#[test]
fn a_strict_order_misses_states() {
    let project = Project::copy_of("examples");
    let report = compare(&project, "compare/too-strict", "--max-size 2", 1);
    assert_eq!((counts(&report), &report["case"]), (["7", "0", "3"], &"too_strict".into()));
    let finding = &report["findings"][0];
    assert_eq!((&finding["check"], &finding["size"]), (&"strictly_ordered".into(), &2.into()));
    assert_is_picture(&project, &finding["picture"]);
    project.reproduce(finding["reproducer"].as_str().unwrap()).fails().says("strictly_ordered");
}

#[test]
fn counts_are_those_of_drivers_that_run_every_sequence() {
    let project = Project::copy_of("examples");
    project.sandbox.copy(&repository().join("crates/cli/tests/drivers"));
    let cases =
        [("red-root", 6, 5), ("array-heap", 6, 3), ("fibonacci-heap", 7, 2), ("union-find", 4, 5)];
    for (name, calls, values) in cases {
        let driver = format!("cc -I. {name}.c -o driver && ./driver {calls} {values}");
        let (ran, mut expected) = (project.run(&driver).exits(0), BTreeMap::new());
        for state in ran.stdout.lines().collect::<BTreeSet<_>>() {
            *expected.entry(state.split(' ').next().unwrap().to_owned()).or_insert(0) += 1;
        }
        let options = format!("--calls {calls} --values {values} --count --format json");
        let report = project.run(&format!("heapwright generate compare/{name}.shape {options}"));
        let report = report.exits(0).json();
        let tally =
            |of: &Value| (of["size"].to_string(), of["count"].as_str().unwrap().parse().unwrap());
        let found = report["runs"][0]["sizes"].as_array().unwrap().iter().map(tally);
        assert_eq!(found.collect::<BTreeMap<String, u64>>(), expected, "{name}");
    }
}

/// Intrusive lists, macros, strings and two structures at once, as the examples' twins have them.
#[test]
fn broken_twins_fail_along_sequences() {
    let twins = [
        ("circular-list", "shared-after-splice", "splice"),
        ("radix-tree", "leaked-label", "remove"),
        ("pointer-heap", "stale-count", "remove"),
    ];
    for (example, twin, op) in twins {
        let project = Project::copy_of(format!("examples/{example}"));
        let test = format!("heapwright test {example}.shape --calls 5 --values 2 --format json");
        project.run(&test).exits(0);
        project.run(&format!("patch -p1 < twins/{twin}.patch")).exits(0);
        let report = project.run(&format!("{test} --op {op}")).exits(1).json();
        let reproducer = report["findings"][0]["reproducer"].as_str().unwrap();
        project.reproduce(reproducer).fails().says("FAILED");
        project.run(&format!("patch -R -p1 < twins/{twin}.patch")).exits(0);
        project.reproduce(reproducer).exits(0);
    }
}

#[test]
fn calls_that_break_an_assumption_do_not_replace_a_finding() {
    let project = Project::empty();
    project
        .write("V.java", "public class V { int[] a = {}; public int room() { return a.length; } }");
    let shape = "source \"V.java\"; op new() { let v = call new V(); own v; own v.a; }
        op room(v: *V) { own v; assume v.a.length in 3..=4; own v.a; let r = call v.room(); own v; own v.a; check differs: r != v.a.length; }";
    project.write("v.shape", shape);
    let report = project
        .run("heapwright verify v.shape --max-size 0 --op room --trace-calls 2000 --format json")
        .exits(1)
        .json();
    assert_eq!(report["findings"][0]["check"], "differs");
    assert_ne!(report["findings"][0]["reachable"], "yes");
}
