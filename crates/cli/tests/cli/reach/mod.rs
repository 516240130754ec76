//! `reach`, and `cover --function`.

mod competition;
mod random;

use serde_json::{Value, json};

use crate::project::Project;

fn run(project: &Project, line: &str, code: i32) -> Value {
    project.run(&format!("heapwright {line} --format json")).exits(code).json()
}

/// Tries each line whose comment names a function and an exit code, in turns.
fn goals_of(file: &str, (turn, turns): (usize, usize)) {
    let project = Project::copy_of("crates/cli/tests/reach");
    let text = project.read(file);
    let goals = text.lines().zip(1..).filter_map(|(line, number)| {
        let (function, rest) = line.split_once(" // ")?.1.split_once(' ')?;
        Some((number, function, rest[..1].parse::<i32>().ok()?, &rest[1..]))
    });
    let goals = Vec::from_iter(goals.skip(turn).step_by(turns));
    assert!(goals.len() > 2);
    for (number, function, code, options) in goals {
        run(
            &project,
            &format!("reach {file} --function {function} --line {file}:{number}{options}"),
            code,
        );
    }
}

#[test]
fn goals_in_c_are_met_or_refuted() {
    goals_of("goals.c", (0, 2));
}

#[test]
fn more_goals_in_c_are_met_or_refuted() {
    goals_of("goals.c", (1, 2));
}

#[test]
fn goals_in_java_are_met_or_refuted() {
    goals_of("Goals.java", (0, 1));
}

#[test]
fn a_reproducer_exits_with_0_just_when_the_goal_is_met() {
    let project = Project::copy_of("examples/reach");
    let report =
        run(&project, "reach josephus.c --function survivor --line josephus.c:22 --times 20", 0);
    assert_eq!(report["arguments"]["n"], 21);
    let path = report["reproducer"].as_str().unwrap();
    project.reproduce(path).exits(0);
    project.run(&format!("sed -i 's/survivor(21/survivor(22/' {path}")).exits(0);
    project.reproduce(path).exits(1);

    let project = Project::copy_of("crates/cli/tests/reach");
    let report = run(&project, "reach Goals.java --function wraps --line 47", 0);
    assert_eq!(report["arguments"]["x"], i32::MAX);
    project.run("sed -i 's/x + 1 < x/x + 1 == x/' Goals.java").exits(0);
    project.reproduce(report["reproducer"].as_str().unwrap()).exits(1);
}

#[test]
fn a_line_of_a_header_is_reached_in_files_as_people_save_them() {
    let project = Project::empty();
    project.write("my src/it's.h", "\u{feff}#pragma once\r\nstatic int big(int x) {\r\n\tif (x > 1000) /* é */ return 1;\r\n\treturn 0;\r\n}\r\n");
    project.write(
        "my src/a & b.c",
        "#include \"it's.h\"\nint f(int a, int b) { return big(a) ? big(b - 7) : 0; }\n",
    );
    let report = run(
        &project,
        "reach 'my src/a & b.c' --function f --line \"it's.h:3\" --where 'x == 5000' --times 2",
        0,
    );
    assert_eq!(report["arguments"], json!({"a": 5000, "b": 5007}));
    project.reproduce(report["reproducer"].as_str().unwrap()).exits(0);
}

#[test]
fn bad_goals_are_refused() {
    let project = Project::copy_of("examples/reach");
    let refuse = |options: &str, text: &str| {
        _ = project.run(&format!("heapwright reach josephus.c {options}")).exits(2).says(text)
    };
    refuse("--function survivor --line josephus.c:17", "the nearest line that has some is 18");
    refuse("--function survivr --line josephus.c:18", "survivor");
    refuse("--function survivor --line other.c:18", "josephus.c");
    refuse("--function survivor --line 18 --where 'nobody > 1'", "`nobody > 1` does not compile");
    project.write("josephus.c", "int f(void) {\n#if 0\n  return 1;\n#endif\n  return 0;\n}\n");
    refuse("--function f --line 3", "not compiled");
}

#[test]
fn inputs_satisfy_the_precondition() {
    let project = Project::empty();
    project.write(
        "it.c",
        "struct node { struct node *next; int key; };
        int f(struct node *n) {
            if (n && n->next && n->next->key < n->key)
                return 1;
            for (int i = 0; n; n = n->next, i++)
                if (i == 9 && n->key == -500)
                    return 2;
            return 0;
        }",
    );
    project.write(
        "it.shape",
        "source \"it.c\";
        pred sorted(n: *node, lo: int) { if n != null { own n; check n.key > lo; sorted(n.next, n.key); } }
        op look(n: *node) { sorted(n, -inf); call f(n); sorted(n, -inf); }",
    );
    run(&project, "reach it.c --function f --line it.c:4", 0);
    run(&project, "reach it.shape --function f --line it.c:4", 1);
    let report = run(&project, "reach it.shape --function f --line it.c:7", 0);
    assert_eq!(report["calls"].to_string().matches("calloc").count(), 10, "{report}");
}

const FAULTY: &str = "#include <assert.h>
#include <stdlib.h>
int f(int n, int i) {
    assert(n != 99);
    if (n < 1 || n > 1000 || i < 0 || i > n)
        return -1;
    if (n < 0)
        return -2;
    int *a = calloc(n, sizeof *a);
    a[i] = 1;
    int first = a[0];
    free(a);
    return first;
}
";

#[test]
fn a_suite_takes_each_feasible_branch_and_faults_are_findings() {
    let project = Project::empty();
    project.write("it.c", FAULTY);
    let report = run(&project, "cover it.c --function f", 1);
    let counts = ["branches", "covered", "infeasible"].map(|key| &report[key]);
    assert_eq!(
        (counts, &report["confirmed"]["covered"]),
        ([&json!(12), &json!(11), &json!(1)], &json!(11)),
        "{report}"
    );
    let finding = &report["findings"][0];
    assert_eq!(finding["stacks"]["stack"][0]["line"], 10, "{finding}");
    project.reproduce(finding["reproducer"].as_str().unwrap()).fails();

    project.write("it.c", &FAULTY.replace("i > n", "i >= n"));
    let report = run(&project, "cover it.c --function f --statements --cc clang", 0);
    assert_eq!(report["infeasible"], 1, "{report}");
    let suite = report["suite"].as_str().unwrap();
    project.reproduce(suite).exits(0);
    project.run("sed -i 's/return -1/return -3/' it.c").exits(0);
    project.reproduce(suite).exits(1);
}

#[test]
fn a_java_method_gets_a_junit_suite() {
    let project = Project::copy_of("crates/cli/tests/reach");
    let report = run(&project, "cover Goals.java --function arrays", 0);
    assert_eq!((&report["covered"], &report["branches"]), (&json!(6), &json!(6)));
    assert_eq!(project.junit(report["suite"].as_str().unwrap(), "Goals.java").1, 0);
}

#[test]
fn what_hangs_on_luck_is_named_and_ends_in_time() {
    let project = Project::empty();
    project.write(
        "unset.c",
        "int main(void) {\n int x;\n if (x == 12345)\n  return 1;\n for (;;) {}\n}\n",
    );
    project
        .run("timeout 40 heapwright reach unset.c --line 4 --timeout 1")
        .exits(3)
        .says("never initialised");
    let reuse = "#include <stdlib.h>\nint f(void) {\n long old = (long)malloc(8);\n free((void *)old);\n return (long)malloc(8) == old ? 1 : 2;\n}\n";
    project.write("reuse.c", reuse);
    project
        .run("heapwright cover reuse.c --function f --seconds 1")
        .exits(3)
        .says("where objects lie");
}

#[test]
fn a_file_that_gcc_has_preprocessed_is_read() {
    let project = Project::copy_of("examples/reach");
    project
        .run("gcc -E task.c >task.i && heapwright reach task.i --property coverage-error-call.prp")
        .exits(0);
}
