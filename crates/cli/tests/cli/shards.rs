//! Shards, their merge, and runs that are cut short.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::project::Project;

fn examples() -> Project {
    Project::copy_of("examples")
}

/// Without the paths of files, which are in the shards' own folders.
fn comparable(mut report: Value) -> Value {
    for finding in report["findings"].as_array_mut().unwrap() {
        (finding["picture"], finding["reproducer"]) = (Value::Null, Value::Null);
    }
    report
}

/// Gives the reports of the shards, once their merge has proved to be that of one machine.
fn merges(line: &str, code: i32) -> Vec<Value> {
    let (project, line) = (examples(), format!("heapwright {line} --format json"));
    let whole = project.run(&line).exits(code).json();
    let shards =
        (1..=3).map(|k| project.run(&format!("{line} --shard {k}/3 | tee {k}.json")).json());
    let shards = Vec::from_iter(shards);
    for reports in ["3.json 1.json 2.json", "heapwright-out"] {
        let merged =
            project.run(&format!("heapwright merge {reports} --format json")).exits(code).json();
        assert_eq!(comparable(merged), comparable(whole.clone()), "{line}");
    }
    shards
}

fn are_even(shards: &[Value], key: &str) {
    let parts = Vec::from_iter(
        shards.iter().map(|shard| shard[key].as_str().unwrap().parse::<f64>().unwrap()),
    );
    let mean = parts.iter().sum::<f64>() / parts.len() as f64;
    assert!(parts.iter().all(|part| (part / mean - 1.0).abs() < 0.2), "{parts:?}");
}

#[test]
fn merged_tests_are_those_of_one_machine() {
    are_even(&merges("test bsd-tree/bsd-tree.shape --max-size 5", 0), "count");
    merges("test first-finding/first-finding.shape --max-size 4", 1);
}

#[test]
fn merged_proofs_are_those_of_one_machine() {
    are_even(&merges("verify bsd-tree/bsd-tree.shape --height 7", 0), "paths");
    merges("verify first-finding/first-finding.shape --max-size 4", 1);
}

#[test]
fn shards_are_even_however_instances_are_found() {
    for subject in [
        "counts/red-black.shape --size 40",
        "counts/binary-tree.shape --size 10 --backtrack",
        "counts/code/korat.shape --pred binary_tree --size 8",
    ] {
        are_even(&merges(&format!("generate {subject} --count"), 0), "count");
    }
}

#[test]
fn listings_are_disjoint_and_complete_and_can_be_taken_up_again() {
    let project = examples();
    for subject in [
        "counts/search-tree.shape",
        "counts/search-tree.shape --backtrack",
        "counts/code/korat.shape --pred search_tree",
    ] {
        let list = |more: &str| {
            project
                .run(&format!("heapwright generate {subject} --max-size 4 {more}"))
                .exits(0)
                .stdout
        };
        let (whole, parts) =
            (list(""), Vec::from_iter((1..=5).map(|k| list(&format!("--shard {k}/5")))).concat());
        assert_eq!(parts.lines().count(), whole.lines().count());
        assert_eq!(BTreeSet::from_iter(parts.lines()), BTreeSet::from_iter(whole.lines()));
        assert!(list("--skip 17").lines().eq(whole.lines().skip(17)));
    }
    // The others' instances would take ages.
    project
        .run("heapwright generate counts/red-black.shape --size 60 --shard 999/1000 | head -1")
        .says("objects");
}

#[test]
fn only_merge_says_that_an_op_had_no_case() {
    let project = Project::copy_of("examples/first-finding");
    project.run("sed -i 's/    call list_insert/    check false; &/' first-finding.shape").exits(0);
    project.run("for k in 1 2; do heapwright test first-finding.shape --max-size 2 --shard $k/2 || exit; done").exits(0);
    project
        .run("heapwright merge heapwright-out")
        .exits(3)
        .says("it has no input within the bounds");
}

#[test]
fn merge_refuses_what_is_not_one_whole_run() {
    let project = Project::copy_of("examples/first-finding");
    let shard = |name: &str, options: &str| {
        project.run(&format!("heapwright generate first-finding.shape --op insert --count --format json {options} >{name}")).exits(0)
    };
    shard("a", "--size 2 --shard 1/2");
    shard("b", "--size 2 --shard 2/2");
    shard("size", "--size 3 --shard 2/2");
    shard("third", "--size 2 --shard 2/3");
    shard("whole", "--size 2");
    project.run("echo '// changed' >>first-finding.c; head -c 99 b >cut");
    shard("code", "--size 2 --shard 2/2");
    let refusals = [
        ("a", "shard 2/2 is missing"),
        ("a b a", "shard 1/2 is repeated"),
        ("a size", "differ in the sizes"),
        ("a code", "differ in the code"),
        ("a third", "one of 3"),
        ("a whole", "not the report of a shard"),
        ("a cut", "cut short"),
    ];
    for (reports, why) in refusals {
        project.run(&format!("heapwright merge {reports}")).exits(2).says(why);
    }
    project.run("heapwright test first-finding.shape --shard 1/2").exits(2).says("needs --size");
    project.run("heapwright test first-finding.shape --size 1 --shard 0/2").exits(2).says("K/N");
}

fn pointers(value: &Value, path: String, all: &mut Vec<String>) {
    match value {
        Value::Array(items) => {
            items
                .iter()
                .enumerate()
                .for_each(|(at, item)| pointers(item, format!("{path}/{at}"), all));
        }
        Value::Object(keys) => {
            keys.iter().for_each(|(key, item)| pointers(item, format!("{path}/{key}"), all));
        }
        _ => {}
    }
    all.push(path);
}

#[test]
fn merge_refuses_a_report_in_which_any_value_is_damaged() {
    let project = Project::copy_of("examples/first-finding");
    let line = "heapwright test first-finding.shape --max-size 3 --shard 1/1 --format json";
    let (sound, mut places) = (project.run(line).exits(1).json(), Vec::new());
    pointers(&sound["merge"], "/merge".into(), &mut places);
    assert!(places.len() > 100);
    for (number, place) in places.iter().enumerate() {
        let mut damaged = sound.clone();
        *damaged.pointer_mut(place).unwrap() =
            [json!(u64::MAX), json!("7"), json!([7])][number % 3].clone();
        project.write("damaged", &damaged.to_string());
        project.run("heapwright merge damaged").exits(2);
    }
}

#[test]
fn shards_may_reach_the_shape_file_by_different_paths() {
    let project = Project::copy_of("examples/rbtree");
    let test = |path: &str, more: &str| {
        project
            .run(&format!("heapwright test {path} --max-size 3 --format json {more}"))
            .exits(0)
            .json()
    };
    test("rbtree.shape", "--shard 1/2");
    test("\"$PWD/rbtree.shape\"", "--shard 2/2");
    let merged = project.run("heapwright merge heapwright-out --format json").exits(0).json();
    assert_eq!(merged["runs"], test("rbtree.shape", "")["runs"]);
}

#[test]
fn a_shard_whose_listing_was_cut_short_is_not_whole() {
    let generate = "heapwright generate counts/binary-tree.shape --size 9";
    examples()
        .run(&format!("{generate} --shard 1/2 | head -1; {generate} --shard 2/2 >all; heapwright merge heapwright-out"))
        .exits(3)
        .says("shard 1/2: interrupted by a closed pipe");
}

/// The code is slow until the file `quick` is there.
#[test]
fn a_killed_run_goes_on_where_it_was_unless_the_code_or_the_journal_has_changed() {
    let project = Project::empty();
    project.write("slow.c", "#include <stdio.h>\n#include <unistd.h>\nvoid wait_a_little(int x) { if (access(\"quick\", F_OK)) usleep(200); }\n");
    project.write(
        "slow.shape",
        "source \"slow.c\";\nop wait(x: int) { check x >= 0; call wait_a_little(x); }\n",
    );
    let test =
        "heapwright test slow.shape --max-size 0 --values 3000000 --coverage off --format json";
    let killed = format!(
        "rm -f quick; {test} & until ls heapwright-out/resume-*; do sleep 0.1; done >/dev/null 2>&1; kill -9 $!; touch quick"
    );
    for (change, is_resumed) in [
        ("true", true),
        ("sed -i 's/:\\[/&1/' heapwright-out/resume-*", false),
        ("echo 'int more;' >>slow.c", false),
    ] {
        let report = project.run(&format!("{killed}; {change}; {test}")).exits(0).json();
        assert_eq!(
            (report["count"].as_str(), report["resumed"] == true),
            (Some("3000000"), is_resumed)
        );
    }
}
