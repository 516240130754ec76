//! What cannot be decided is `inconclusive`, and says how far it came.

use super::verify;
use crate::project::Project;

#[test]
fn a_solver_that_fails_proves_nothing() {
    let project = Project::copy_of("examples/verify");
    for (script, said) in [
        ("exit 1", "has died"),
        ("while read -r line; do echo unknown; done", "answers `unknown`"),
        ("echo '(error \"no\")'; cat >/dev/null", "error"),
        ("grep --line-buffered -o check-sat | sed -u s/.*/unsat/", "is wrong"),
    ] {
        project.write("my solver", &format!("#!/bin/sh\n{script}\n"));
        project.run("chmod +x 'my solver'").exits(0);
        let doubt = &verify(&project, "stack.shape --height 2 --solver './my solver'", 3)["inconclusive"]
            [0];
        assert!(
            doubt["reason"] == "solver" && doubt["message"].as_str().unwrap().contains(said),
            "{doubt}"
        );
    }
    project
        .run("heapwright verify stack.shape --height 2 --solver absent")
        .exits(2)
        .says("apt install z3");
    verify(&project, "stack.shape --height 2 --solver 'z3 -in'", 0);
}

#[test]
fn a_run_that_is_cut_short_names_the_bound_that_it_completed() {
    let report = verify(
        &Project::copy_of("examples/rbtree"),
        "rbtree.shape --op remove --height 40 --timeout 6",
        3,
    );
    let message = report["inconclusive"][0]["message"].as_str().unwrap();
    assert_eq!(
        message,
        format!("time ran out; it holds up to height {}", report["completed_bound"])
    );
}

#[test]
fn what_is_not_modelled_is_named() {
    let project = Project::empty();
    project.write(
        "odd.c",
        "struct n { struct n *next, *other; float weight; int rounds; }; int absent(void);
         int follow(struct n *n) { return n && n->other && n->other->rounds; }
         int hash(struct n *n) { return (unsigned long)n % 7; }
         int halve(struct n *n) { return n && n->weight / 2 > 1; }
         int spin(struct n *n) { int i = 0; while (n && i < n->rounds) i++; return 0; }",
    );
    let list = "source \"odd.c\"; pred l(n: *n) { if n != null { own n; l(n.next); } }";
    for (name, what) in [
        ("follow", "(`assume p == null;` would rule that out), in `follow` at odd.c:2"),
        ("hash", "depends on where objects lie"),
        ("halve", "an unknown float"),
        ("spin", "a loop that only unknown data bounds"),
    ] {
        project
            .write("odd.shape", &format!("{list} op it(n: *n) {{ l(n); call {name}(n); l(n); }}"));
        project
            .run("heapwright verify odd.shape --height 2")
            .exits(3)
            .says(what)
            .says("it holds up to height 0");
    }
    project
        .write("odd.shape", &format!("{list} op it(n: *n) {{ l(n); check 1 > 2; call hash(n); }}"));
    project.run("heapwright verify odd.shape --height 2").exits(3).says("no input");
}

#[test]
fn running_out_of_memory_names_the_bound_that_was_completed() {
    let report = verify(
        &Project::copy_of("examples/verify"),
        "queue.shape --max-size 1000 --memory 1 --jobs 64",
        3,
    );
    let doubt = &report["inconclusive"][0];
    assert!(
        doubt["reason"] == "memory"
            && doubt["message"].as_str().unwrap().contains("it holds up to size"),
        "{doubt}"
    );
}
