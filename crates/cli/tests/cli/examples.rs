//! The examples hold, their broken twins are found as they say, and the counts are the known ones.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::project::Project;
use crate::sandbox::repository;

fn files(folder: &Path, extension: &str) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path());
    let mut files: Vec<PathBuf> =
        entries.filter(|path| path.extension().is_some_and(|own| own == extension)).collect();
    files.sort();
    files
}

fn after<'a>(text: &'a str, label: &str) -> Option<&'a str> {
    text.lines().find_map(|line| line.strip_prefix(label))
}

fn holds(example: &str, flags: &str) {
    let project = Project::copy_of(format!("examples/{example}"));
    let test = format!("heapwright test {example}.shape --max-size 4 --format json {flags}");
    let report = project.run(&test).exits(0).json();
    assert!(report["runs"].as_array().unwrap().iter().all(|run| run["count"] != "0"));
    assert_eq!(report["sanitizers"], serde_json::json!(["address", "undefined"]));
    assert_ne!(report["coverage"][0]["files"][0]["branches_taken"].as_u64().unwrap(), 0);
}

/// The finding is the one that the patch names, and its reproducer fails until the patch is gone.
fn is_found(example: &str, twin: &Path, flags: &str) {
    let project = Project::copy_of(format!("examples/{example}"));
    let patch = fs::read_to_string(twin).unwrap();
    let pairs = after(&patch, "expect: ").unwrap().split(' ');
    let expected: HashMap<&str, &str> = pairs.map(|pair| pair.split_once('=').unwrap()).collect();
    let (op, size, own) =
        (expected["op"], expected["size"], after(&patch, "flags: ").unwrap_or(""));
    project.write("twin.patch", &patch);
    project.run("patch -p1 < twin.patch").exits(0);
    let quick = "--coverage off --trace-calls 0 --format json";
    let options = format!("--op {op} --max-size {size} {quick} {own} {flags}");
    let report = project.run(&format!("heapwright test {example}.shape {options}")).exits(1).json();
    let finding = &report["findings"][0];
    for (key, value) in expected {
        let found = finding[key].to_string();
        assert_eq!(found.trim_matches('"'), value, "{key} of {}: {finding:#}", twin.display());
    }
    let path = |key: &str| finding[key].as_str().unwrap();
    roxmltree::Document::parse(&project.read(path("picture"))).unwrap();
    let failed = project.reproduce(path("reproducer")).fails();
    assert_fails_alike(finding, &failed.stderr);
    project.run("patch -R -p1 < twin.patch").exits(0);
    project.reproduce(path("reproducer")).exits(0);
}

fn assert_fails_alike(finding: &Value, said: &str) {
    assert!(!said.contains(": error: "), "the reproducer does not compile: {said}");
    let kind = finding["kind"].as_str().unwrap();
    if kind != "crash" && kind != "timeout" {
        assert!(said.contains(&format!("FAILED ({kind})")), "{said}");
        assert!(said.contains(finding["check"].as_str().unwrap_or("")), "{said}");
    }
}

fn twins(example: &str) -> Vec<PathBuf> {
    files(&repository().join("examples").join(example).join("twins"), "patch")
}

macro_rules! examples {
    ($($test:ident),*) => {
        const TESTED: &[&str] = &[$(stringify!($test)),*];
        $(#[test]
        fn $test() {
            let example = stringify!($test).replace('_', "-");
            holds(&example, "");
            twins(&example).iter().for_each(|twin| is_found(&example, twin, ""));
        })*
    };
}

examples!(
    array_heap,
    avl_tree,
    bsd_tailq,
    bsd_tree,
    circular_list,
    dlist,
    hash_table,
    pointer_heap,
    radix_tree,
    rbtree,
    search_tree
);

#[test]
fn no_example_with_twins_is_left_out() {
    for entry in fs::read_dir(repository().join("examples")).unwrap() {
        let name = entry.unwrap().file_name().into_string().unwrap();
        assert!(twins(&name).is_empty() || TESTED.contains(&&*name.replace('-', "_")), "{name}");
    }
}

#[test]
fn clang_finds_the_same() {
    holds("search-tree", "--cc clang");
    twins("search-tree").iter().for_each(|twin| is_found("search-tree", twin, "--cc clang"));
}

#[test]
fn faults_are_found_without_sanitizers() {
    for name in ["dropped-result", "missing-free", "uninitialised-child"] {
        let twin = repository().join(format!("examples/search-tree/twins/{name}.patch"));
        is_found("search-tree", &twin, "--sanitize none");
    }
}

/// Each row of the table in the examples' README: a file, its options and its count.
#[test]
fn counts_are_the_known_ones() {
    let project = Project::copy_of("examples/counts");
    let readme = fs::read_to_string(repository().join("examples/README.md")).unwrap();
    for file in files(&project.path(""), "shape") {
        let name = file.file_name().unwrap().to_str().unwrap();
        let row = after(&readme, &format!("| `{name}` | `")).unwrap();
        let (options, count) = row.trim_end_matches(" |").split_once("` | ").unwrap();
        let ran = project.run(&format!("heapwright generate {name} {options} --count")).exits(0);
        assert_eq!(ran.stdout.trim(), count.replace(',', ""), "{name}");
    }
}
