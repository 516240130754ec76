//! It finds what `test` finds, and what `test` cannot reach.

use std::collections::HashMap;
use std::fs;

use serde_json::json;

use super::verify;
use crate::project::Project;
use crate::sandbox::repository;

fn twins_are_found_at_their_sizes(examples: &[&str]) {
    for example in examples {
        for twin in fs::read_dir(repository().join(format!("examples/{example}/twins"))).unwrap() {
            let (project, twin) =
                (Project::copy_of(format!("examples/{example}")), twin.unwrap().path());
            let patch = fs::read_to_string(&twin).unwrap();
            let line = patch.lines().find_map(|line| line.strip_prefix("expect: ")).unwrap();
            let expected: HashMap<&str, &str> =
                line.split(' ').flat_map(|pair| pair.split_once('=')).collect();
            if patch.contains("--fail-alloc") {
                continue;
            }
            project.run(&format!("patch -p1 < '{}'", twin.display())).exits(0);
            let (op, size) = (expected["op"], expected["size"]);
            let report = verify(
                &project,
                &format!("{example}.shape --op {op} --max-size {size} --case-timeout 0.2"),
                1,
            );
            assert!(
                report["findings"][0]["size"].as_u64().unwrap() <= size.parse().unwrap(),
                "{twin:?}"
            );
        }
    }
}

#[test]
fn the_twins_of_trees() {
    twins_are_found_at_their_sizes(&["search-tree", "avl-tree", "rbtree", "pointer-heap"]);
}

#[test]
fn the_twins_of_lists_and_tables() {
    twins_are_found_at_their_sizes(&[
        "dlist",
        "circular-list",
        "array-heap",
        "hash-table",
        "radix-tree",
    ]);
}

#[test]
fn the_faults_in_java() {
    let project = Project::copy_of("examples/java-findings");
    for (shape, size) in [("search-tree", 2), ("threaded-list", 5)] {
        let found =
            &verify(&project, &format!("{shape}.shape --op remove --height 4"), 1)["findings"][0];
        assert_eq!(found["size"], size);
        project.reproduce(found["reproducer"].as_str().unwrap()).fails();
    }
}

/// Adds a function to the red-black tree, and an op that says it changes nothing.
fn planted(body: &str) -> Project {
    let project = Project::copy_of("examples/rbtree");
    let function =
        format!("void touch(struct tree *t, int key) {{ struct node *n = t->root; {body} }}\n");
    project.write("rbtree.c", &(project.read("rbtree.c") + &function));
    let op = "op touch(t: *tree, key: int) { let keys = rbtree(t); call touch(t, key); check rbtree(t) == keys; }";
    project.write("rbtree.shape", &(project.read("rbtree.shape") + op));
    project
}

#[test]
fn a_fault_six_levels_down() {
    let project = planted(
        "for (int i = 0; i < 5 && n; i++) n = i % 2 ? n->left : n->right; if (n) n->parent = n;",
    );
    project.run("heapwright test rbtree.shape --op touch --max-size 9 --coverage off").exits(0);
    verify(&project, "rbtree.shape --op touch --height 5", 0);
    let found = &verify(&project, "rbtree.shape --op touch --height 8", 1)["findings"][0];
    // The least red-black tree of height 6.
    assert_eq!(json!([found["check"], found["size"]]), json!(["parent_link", 14]));
    project.reproduce(found["reproducer"].as_str().unwrap()).fails();
}

#[test]
fn a_fault_on_one_key_in_four_billion() {
    let project = planted("if (n && (unsigned)key * 2654435761u == 0xdeadbeef) t->count++;");
    let found = &verify(&project, "rbtree.shape --op touch --height 3", 1)["findings"][0];
    let key: i32 = found["arguments"]["key"].as_str().unwrap().parse().unwrap();
    assert_eq!(((key as u32).wrapping_mul(2654435761), &found["size"]), (0xdeadbeef, &json!(1)));
}

/// Making both children of the root red keeps the balance, and never looks below them.
#[test]
fn a_fault_in_a_subtree_that_is_never_read() {
    let both = "n && n->left && n->right && n->left->color == BLACK && n->right->color == BLACK";
    let project = planted(&format!("if ({both}) n->left->color = n->right->color = RED;"));
    let found = &verify(&project, "rbtree.shape --op touch --height 6", 1)["findings"][0];
    assert_eq!(json!([found["check"], found["size"]]), json!(["no_red_red", 4]));
}
