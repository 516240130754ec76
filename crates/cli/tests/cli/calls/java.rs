//! The same for Java, where the structures in C and a driver in a JVM are the oracles.

use super::{assert_is_picture, compare, counts};
use crate::project::Project;
use crate::sandbox::repository;

#[test]
fn structures_compare_as_they_do_in_c() {
    let project = Project::copy_of("examples/compare/java");
    let cases = [
        ("avl-tree", "--max-size 4", ["56", "0", "0"], "equal"),
        ("array-heap", "--max-size 3 --values 3", ["24", "0", "0"], "equal"),
        ("fibonacci-heap", "--max-size 2", ["19", "0", "0"], "equal_with_longer_sequences"),
        ("union-find", "--max-size 3", ["15", "16", "0"], "looser_harmless"),
    ];
    for (shape, options, expected, case) in cases {
        let report = compare(&project, shape, options, 0);
        assert_eq!((counts(&report), &report["case"]), (expected, &case.into()), "{shape}");
        assert_eq!(report["closed"], true, "{shape}");
    }
}

#[test]
fn a_red_root_is_a_false_alarm() {
    let project = Project::copy_of("examples/compare/java");
    let report = compare(&project, "red-root", "--max-size 2", 0);
    let alarm = &report["witnesses"]["false_alarms"][0];
    assert_eq!((&alarm["op"], &alarm["size"]), (&"insert".into(), &1.into()));
    assert_is_picture(&project, &alarm["picture"]);
}

#[test]
fn a_strict_order_misses_states() {
    let project = Project::copy_of("examples/compare/java");
    let report = compare(&project, "too-strict", "--max-size 2", 1);
    assert_eq!((counts(&report), &report["case"]), (["7", "0", "3"], &"too_strict".into()));
    let reproducer = report["findings"][0]["reproducer"].as_str().unwrap();
    project.reproduce(reproducer).fails().says("strictly_ordered");
}

#[test]
fn counts_are_those_of_a_jvm_that_runs_every_sequence() {
    let project = Project::copy_of("crates/cli/tests/drivers");
    let classes = ["TreeSet", "LinkedHashSet", "PriorityQueue", "LinkedList", "ArrayDeque"]
        .map(|class| format!("java.util.{class}"));
    let driver = "java -XX:TieredStopAtLevel=1 --add-opens java.base/java.util=ALL-UNNAMED";
    let ran = project.run(&format!("{driver} Sequences.java 6 3 {}", classes.join(" "))).exits(0);
    assert_eq!(ran.stdout.lines().count(), classes.len());
    for (class, expected) in classes.iter().zip(ran.stdout.lines()) {
        let (add, remove) = match class.rsplit('.').next() {
            Some("LinkedList") => ("add_Object", "remove_Object"),
            Some("PriorityQueue" | "ArrayDeque") => ("add", "remove_Object"),
            _ => ("add", "remove"),
        };
        let options = format!("--call {add},{remove} --calls 6 --values 3 --count");
        let counted = project.run(&format!("heapwright generate {class} {options}")).exits(0);
        assert_eq!(counted.stdout.trim(), expected, "{class}");
    }
}

/// As one would test a compiler. Without its checks of types, the predicate gives every tree.
#[test]
fn javac_accepts_exactly_the_well_typed_expressions() {
    let project = Project::empty();
    project.sandbox.copy(&repository().join("examples/expressions"));
    let list = |shape: &str| {
        let line = format!("heapwright generate {shape}.shape --max-size 4 --print print");
        project.run(&line).exits(0).stdout
    };
    let (typed, all) = (list("expressions"), list("untyped"));
    let errors = |ty: &str| -> Vec<usize> {
        let fields =
            all.lines().zip(0..).map(|(text, number)| format!("{ty} e{number} = {text};\n"));
        project.write("All.java", &format!("class All {{ {}}}\n", fields.collect::<String>()));
        let ran = project.run("javac -Xmaxerrs 100000 -XDrawDiagnostics All.java").exits(1);
        let line = |error: &str| error.strip_prefix("All.java:")?.split(':').next()?.parse().ok();
        ran.stderr.lines().filter_map(line).collect()
    };
    let rejected = ["int", "boolean"].map(errors);
    let accepted = all
        .lines()
        .zip(1..)
        .filter(|(_, line)| !rejected.iter().all(|as_one| as_one.contains(line)));
    let (mut accepted, mut typed) =
        (Vec::from_iter(accepted.map(|(text, _)| text)), Vec::from_iter(typed.lines()));
    accepted.sort_unstable();
    typed.sort_unstable();
    assert!(typed.len() > 50 && typed.is_sorted_by(|a, b| a < b));
    assert_eq!(accepted, typed);
}

#[test]
fn a_validator_sees_into_a_field_of_an_interface_type() {
    let project = Project::empty();
    project.write(
        "Keys.java",
        "import java.util.*;
         class Keys {
           Map<Integer, Integer> map = new HashMap<>();
           int count;
           void put(int key) { map.put(key, key); count = map.size(); }
           void remove(int key) { map.remove(key); }
           boolean repOk() { return map.size() == count && !map.containsKey(-1); }
         }",
    );
    let op = |name| format!("op {name}(k: *Keys, key: int) {{ p(k); call k.{name}(key); p(k); }}");
    let start = "source \"Keys.java\"; pred p(k: *Keys) = repOk; op new() { let k = call new Keys(); p(k); }";
    project.write("keys.shape", &[start, &op("put"), &op("remove")].concat());
    project.run("heapwright test keys.shape --calls 3").exits(1).says("remove fails");
}
