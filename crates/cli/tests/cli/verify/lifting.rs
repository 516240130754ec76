//! Validators become predicates where their form allows, and are run as they are where it does not.

use serde_json::{Value, json};

use super::{number, verify};
use crate::project::Project;

fn write_shape(project: &Project, source: &str, (ty, validator): (&str, &str), call: &str) {
    let key = if call.contains("key") { ", key: int" } else { "" };
    let op = format!("op o(t: *{ty}{key}) {{ p(t); call {call}; p(t); }}");
    project
        .write("it.shape", &format!("source \"{source}\"; pred p(t: *{ty}) = {validator}; {op}"));
}

fn says(report: &Value, key: &str, text: &str) -> bool {
    report[key].as_array().unwrap().iter().any(|line| line.as_str().unwrap().contains(text))
}

#[test]
fn validators_in_c_are_lifted_and_still_find_faults() {
    let project = Project::copy_of("crates/cli/tests/validators");
    for (ty, call) in [("list", "(t)"), ("ring", "(t)"), ("tree", "(t, key)"), ("heap", "(t)")] {
        write_shape(&project, "shapes.c", (ty, &format!("{ty}_ok")), &format!("{ty}_op{call}"));
        let report = verify(&project, "it.shape --max-size 4", 0);
        assert_eq!(report["lifted"], json!(["p"]), "{report}");
        assert!(says(&report, "assumptions", "comes to twice"));
        assert_eq!(
            verify(&project, "it.shape --max-size 4 --cflags -DFAULT=1", 1)["lifted"],
            json!(["p"])
        );
    }
}

#[test]
fn validators_in_java_are_lifted_and_still_find_faults() {
    let classes = [("Avl", "()"), ("Weights", "(key)"), ("Counted", "()"), ("Queue", "()")];
    let project = Project::copy_of("crates/cli/tests/validators");
    for code in [0, 1] {
        for (class, call) in classes {
            write_shape(
                &project,
                "Shapes.java",
                (&format!("Shapes.{class}"), "repOk"),
                &format!("t.op{call}"),
            );
            let report = verify(&project, "it.shape --height 2", code);
            assert_eq!(report["lifted"], json!(["p"]), "{report}");
            assert_eq!(says(&report, "assumptions", "comes to twice"), class == "Avl");
        }
        project.run("sed -i 's/FAULT = false/FAULT = true/' Shapes.java").exits(0);
    }
}

#[test]
fn a_validator_that_accepts_shared_nodes_is_run_as_it_is() {
    let project = Project::copy_of("crates/cli/tests/validators");
    write_shape(&project, "shapes.c", ("heap", "heap_ok"), "heap_op(t)");
    let report = verify(&project, "it.shape --max-size 2 --cflags -DSHARING=1", 0);
    assert_eq!(report["lifted"], json!([]));
    assert!(says(&report, "notes", "shared nodes"), "{report}");
}

/// `generate` runs the validator itself, on the machine, and shares no code with the lifting.
#[test]
fn lifted_predicates_have_the_instances_of_their_validators() {
    let project = Project::copy_of("examples/counts/java");
    for class in ["BinaryTree", "SearchTree", "RedBlackTree", "SortedList"] {
        write_shape(&project, &format!("{class}.java"), (class, "repOk"), "t.repOk()");
        verify(&project, "it.shape --height 1", 0);
        project.run("cat heapwright-out/p_lifted.shape >> it.shape").exits(0);
        let count = |pred| {
            project
                .run(&format!(
                    "heapwright generate it.shape --pred {pred} --max-size 5 --values 5 --count"
                ))
                .exits(0)
                .stdout
                .clone()
        };
        assert_eq!(count("p"), count("p_lifted"), "{class}");
    }
}

#[test]
fn a_work_list_proves_the_trees_that_a_predicate_does() {
    let project = Project::copy_of("examples");
    let lifted = verify(&project, "verify/red-black-validator.shape --height 4", 0);
    assert_eq!(number(&lifted["count"]), 2 * 1082);
    let slow = verify(&project, "verify/red-black-validator.shape --max-size 3 --no-lift", 0);
    assert_eq!((number(&slow["count"]), &slow["lifted"]), (2 * 6, &json!([])));
    project.run("sed -i 's/root.red = false;//' compare/java/RedBlackTree.java").exits(0);
    verify(&project, "verify/red-black-validator.shape --height 4", 1);
}

#[test]
fn what_predicates_would_miss_is_not_left_to_them() {
    let project = Project::empty();
    project.write(
        "it.c",
        "#include <stdlib.h>
         struct item { int key; }; struct n { struct n *next; struct item *item; };
         struct list { struct n *first; };
         static int rest_ok(struct n *n) { return !n || (n->item && rest_ok(n->next)); }
         int ok(struct list *l) { return rest_ok(l->first); }
         void drop(struct list *l) { struct n *n = l->first; if (n) { l->first = n->next; free(n); } }",
    );
    write_shape(&project, "it.c", ("list", "ok"), "drop(t)");
    assert_eq!(verify(&project, "it.shape --max-size 2", 1)["findings"][0]["kind"], "leak");
    project.write(
        "Chain.java",
        "class Chain {
           static class Node { Node next; boolean isGood() { return true; } }
           Node first;
           boolean repOk() { for (Node n = first; n != null; n = n.next) if (!n.isGood()) return false; return true; }
           void add() { Node n = new Node() { boolean isGood() { return false; } }; n.next = first; first = n; } }",
    );
    write_shape(&project, "Chain.java", ("Chain", "repOk"), "t.add()");
    verify(&project, "it.shape --max-size 2", 1);
}
