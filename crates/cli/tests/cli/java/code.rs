//! The Java that heapwright writes: guards, JUnit tests, and suites for validators.

use crate::project::Project;

/// Saves what a command prints, runs it with JUnit, and gives how many tests passed and failed.
fn junit(project: &Project, command: &str, class: &str, sources: &str) -> (u32, u32) {
    project.run(&format!("heapwright {command} --emit junit >{class}.java")).exits(0);
    project.junit(&format!("{class}.java"), sources)
}

#[test]
fn junit_tests_fail_where_the_code_is_wrong() {
    let project = Project::copy_of("examples/java-findings");
    // Of the 23 inputs, three have a right child that is to be removed.
    let command = "generate search-tree.shape --op remove --max-size 2";
    assert_eq!(junit(&project, command, "RemoveTest", "SearchTree.java"), (20, 3));
    let text = project.read("RemoveTest.java");
    assert!(text.contains("t.add(1);") && !text.contains("Heap.make"), "{text}");
    let command = "generate search-tree.shape --calls 3 --values 2";
    assert_eq!(junit(&project, command, "TreeTest", "SearchTree.java"), (5, 0));
}

#[test]
fn junit_tests_use_reflection_where_calls_do_not_reach() {
    let project = Project::copy_of("examples/jdk");
    // A red root is then valid, and no call leaves one.
    project.run("sed -i 's/(parent != null &&/(parent == null ||/' tree-map.shape").exits(0);
    let command = "generate tree-map.shape --op first_key --max-size 3";
    let count = project.run(&format!("heapwright {command} --count")).exits(0).stdout;
    assert_eq!(junit(&project, command, "FirstKeyTest", ""), (count.trim().parse().unwrap(), 0));
    let text = project.read("FirstKeyTest.java");
    assert!(text.contains("m.put(") && text.contains("Heap.make"));
    project.run(&format!("heapwright {command} --emit c")).exits(2).says("--emit junit");
}

#[test]
fn a_validator_is_tested_in_the_jvm() {
    let project = Project::copy_of("examples/java-findings");
    let command = "mutate search-tree.shape --validator repOk --max-size 3";
    project.run(&format!("heapwright {command} --minimize")).exits(0);
    project.reproduce("heapwright-out/repOk-suite.java").exits(0);
    let (passed, failed) = junit(&project, command, "RepOkValidatorTest", "SearchTree.java");
    assert!(passed > 400 && failed == 0);

    project.run("sed -i 's/&& n.key < hi/\\&\\& n.key <= hi/' SearchTree.java").exits(0);
    project.reproduce("heapwright-out/repOk-suite.java").fails();
    let report = project.run(&format!("heapwright {command} --format json")).exits(1).json();
    let finding = &report["findings"][0];
    assert_eq!(
        (&finding["kind"], &finding["class"]),
        (&"wrongly_accepted".into(), &"ordered".into())
    );
    project.reproduce(finding["reproducer"].as_str().unwrap()).fails().says("accepts an invalid");
    project.run(&format!("heapwright {}", command.replace("Ok", "OK"))).exits(2).says("`repOk`");
}

#[test]
fn a_validator_may_reject_by_throwing() {
    let project = Project::empty();
    project.write(
        "Pair.java",
        "package demo; class Pair { int lo, hi;
           static void require(Pair p) { if (p == null || p.lo > p.hi) throw new IllegalStateException(); }
           void trip() { if (lo > hi) lo /= 0; } }",
    );
    let shape = "source \"Pair.java\"; pred pair(p: *Pair) { own p; check order: p.lo <= p.hi; }";
    project.write("pair.shape", shape);
    let mutate = "heapwright mutate pair.shape --max-size 0 --values 3 --coverage off --validator";
    project.run(&format!("{mutate} Pair.require --minimize")).exits(0);
    project.reproduce("heapwright-out/require-suite.java").exits(0);
    project.run(&format!("{mutate} trip")).exits(1).says("ArithmeticException");
}

#[test]
fn guards_reject_before_and_after_the_call() {
    let project = Project::copy_of("examples/jdk");
    project.write(
        "Client.java",
        r#"import java.util.*;
        class Client {
          public static void main(String[] args) throws Exception {
            TreeMap<Integer, Integer> map = new TreeMap<>();
            try { Guard.guardedFirstKey(map); } catch (NoSuchElementException e) { say("empty"); }
            for (int key = 0; key < 100_000; key++) map.put(key, key);
            say(Guard.guardTreeMap(map) + " " + Guard.guardedRemove(map, 7) + " " + map.size());
            var size = TreeMap.class.getDeclaredField("size");
            size.setAccessible(true);
            size.setInt(map, 3);
            say(Guard.guardTreeMap(map) + " " + Guard.guardTreeMap(null));
            try { Guard.guardedPut(map, 7); } catch (Guard.Violation why) {
              say(why.kind() + " " + why.where() + " " + why.isAfter() + " " + map.containsKey(7));
            }
          }
          static void say(String text) { System.out.println(text); }
        }"#,
    );
    let report = project.run("heapwright wrap tree-map.shape -o . --after --format json").json();
    let opens = report["jvm_options"][0].as_str().unwrap();
    let ran = project.run(&format!("javac -Xlint:all -Werror *.java && java {opens} Client"));
    let expected =
        "empty\ntrue 7 99999\nfalse false\ncheck `size` (tree-map.shape:21) false false\n";
    assert_eq!(ran.exits(0).stdout, expected);
    project.write("Guard.java", "class Guard {}");
    project.run("heapwright wrap tree-map.shape -o .").exits(2).says("did not write it");

    let project = Project::copy_of("examples/java-findings");
    project.write(
        "Client.java",
        "class Client { public static void main(String[] args) {
           SearchTree t = Guard.guardedNew(); t.add(0); t.add(1); Guard.guardedRemove(t, 1); } }",
    );
    project.run("heapwright wrap search-tree.shape -o . --after && javac *.java").exits(0);
    project.run("java Client").exits(1).says("check `keys`");
}
