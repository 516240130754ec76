//! Dumps of a running JVM, for `check`, `view` and `learn`.

use serde_json::json;

use crate::project::Project;
use crate::sandbox::repository;

/// With a dump of the demo program under each name.
fn dumped(names: &[&str]) -> Project {
    let project = Project::copy_of("crates/cli/tests/cli/java/dumped");
    let capture = |name: &&str| format!("heapwright capture --pid $pid -o '{name}'");
    let captures = Vec::from_iter(names.iter().map(capture)).join(" && ");
    let start = "javac -d classes demo/*.java; coproc JVM { exec java -cp classes demo.Main; }";
    let script = format!(
        "{start}; pid=$JVM_PID; trap 'kill $pid' EXIT; read -r ready <&${{JVM[0]}}; {captures}"
    );
    project.run(&script).exits(0).says("goes on");
    project
}

#[test]
fn every_instance_is_checked_plain_or_gzipped() {
    let project = dumped(&["a heap.hprof", "heap.hprof.gz"]);
    assert_eq!(project.run("head -c 2 heap.hprof.gz | od -An -tx1").stdout.trim(), "1f 8b");
    for heap in ["'a heap.hprof'", "heap.hprof.gz"] {
        let check = format!("heapwright check tree.shape --heap {heap}");
        project.run(&format!("{check} --root demo.Main.sound")).exits(0);
        let report = project.run(&format!("{check} --format json")).exits(1).json();
        let [finding] = &report["findings"].as_array().unwrap()[..] else { panic!("{report}") };
        assert_eq!(finding["check"], "ordered");
        assert_eq!(finding["culprit"]["valid"], true);
        assert_eq!(finding["path"], "demo.Main.broken.root.left.right");
        project.run(&format!("{check} --root demo.Main.sond")).exits(2).says("`sound`");
        project.run(&format!("head -c 500000 {heap} >short")).exits(0);
        project.run("heapwright check tree.shape --heap short").exits(2).says("short");
    }
    let shape = repository().join("examples/jdk/tree-map.shape");
    let line = format!("heapwright check '{}' --heap heap.hprof.gz", shape.display());
    project.run(&format!("{line} --root demo.Main.index --save cut.json")).exits(0).says("201 obj");
    project.run(&line.replace("heap.hprof.gz", "cut.json")).exits(0).says("201 objects");
}

#[test]
fn the_jdks_collections_fold_by_themselves() {
    let project = dumped(&["heap.hprof"]);
    let view = |more: &str| {
        let line = format!("heapwright view --heap heap.hprof -o heap.svg --format json {more}");
        let report = project.run(&line).exits(0).json();
        assert_eq!(report["marks"], json!([]));
        report["groups"].clone()
    };
    let only = |title: &str, objects: u32| json!([{"title": title, "objects": objects}]);
    assert_eq!(view("--root demo.Main.cache"), only("LinkedHashMap", 202));
    assert_eq!(view("--root demo.Main.index"), only("TreeMap", 202));
    assert_eq!(view("--root demo.Main.rows")[0]["title"], "ArrayList");
    let own =
        "class \"java.util.LinkedHashMap\";\npattern cache from *LinkedHashMap = table[*].next*;";
    project.write("own.shape", own);
    assert_eq!(view("own.shape --root demo.Main.cache"), only("cache", 202));
}

#[test]
fn what_is_learnt_from_a_dump_checks_and_tests() {
    let project = dumped(&["heap.hprof"]);
    let learn = "heapwright learn --heap heap.hprof --root";
    project.run(&format!("{learn} demo.Main.sound --source demo/Tree.java -o own.shape")).exits(0);
    let check = "heapwright check own.shape --heap heap.hprof --root";
    project.run(&format!("{check} demo.Main.sound")).exits(0);
    project.run(&format!("{check} demo.Main.broken")).exits(1).says("ordered");
    // The Catalan number.
    let count = "heapwright generate own.shape --size 5 --values 5 --count";
    assert_eq!(project.run(count).exits(0).stdout.trim(), "42");
    project.run("heapwright test own.shape --op add --max-size 3 --coverage off").exits(0);

    // Red-black trees with a root of either colour.
    project.run(&format!("{learn} demo.Main.index -o jdk.shape")).exits(0);
    let count = "heapwright generate jdk.shape --size 8 --values 8 --count";
    assert_eq!(project.run(count).exits(0).stdout.trim(), "64");
    project.run(&format!("{learn} demo.Main.cache -o map.shape")).exits(0);
    project.run("heapwright check map.shape --heap heap.hprof --root demo.Main.cache").exits(0);
}

#[test]
fn validators_and_pure_methods_run_on_a_dump() {
    let project = dumped(&["heap.hprof"]);
    let check = |shape: &str, root: &str| {
        project.write("code.shape", &format!("source \"demo/Tree.java\"; {shape}"));
        project
            .run(&format!("heapwright check code.shape --heap heap.hprof --root demo.Main.{root}"))
    };
    let pure = "pure repOk; pred p(t: *Tree) { own t; check sound: repOk(t); }";
    for shape in ["pred p(t: *Tree) = repOk;", pure] {
        check(shape, "sound").exits(0);
        check(shape, "broken").exits(1);
    }
    let map = "class \"java.util.TreeMap\"; pure TreeMap.get;
        pred p(m: *TreeMap) { own m; check get(m, 17 as *Object) as int == 17; }";
    check(map, "index").exits(0);
}
