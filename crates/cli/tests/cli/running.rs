//! How a run behaves: on several cores, when interrupted, on a terminal, and with tools missing.

use std::fs;
use std::io::{BufRead, BufReader};
use std::os::unix::process::CommandExt;
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value;

use crate::project::Project;

const PATIENCE: Duration = Duration::from_secs(60);

fn wait_until(what: &str, mut done: impl FnMut() -> bool) {
    let start = Instant::now();
    while !done() {
        assert!(start.elapsed() < PATIENCE, "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// Starts heapwright with no shell above it.
fn start(project: &Project, arguments: &str) -> Child {
    let mut command = project.sandbox.command(&format!("exec heapwright {arguments}"));
    command.stdout(Stdio::piped()).stderr(Stdio::piped()).process_group(0).spawn().unwrap()
}

/// The processes that work in the project's folder.
fn processes(project: &Project) -> usize {
    let (root, entries) = (project.sandbox.root(), fs::read_dir("/proc").unwrap().flatten());
    entries
        .filter(|entry| entry.path().join("cwd").read_link().is_ok_and(|cwd| cwd == root))
        .count()
}

/// The op passes up to size 2. Then it starts a process, says so, and neither ever ends.
fn stuck() -> (Project, Child) {
    let project = Project::copy_of("crates/cli/tests/cases/test/sample");
    let hang = "length(head) == 3 \\&\\& (fork(), creat(\"stuck\", 0600), pause())";
    project.run(&format!("sed -i 's/length(head) >= LIMIT/{hang}/' list.c")).exits(0);
    let flags = "--cflags '-include unistd.h -include fcntl.h' --case-timeout 1000";
    let child =
        start(&project, &format!("test list.shape --max-size 5 --format json -j 1 {flags}"));
    wait_until("the case hangs", || project.path("stuck").exists());
    assert!(processes(&project) >= 3);
    (project, child)
}

#[test]
fn ctrl_c_reports_how_far_it_got_and_leaves_no_process() {
    let (project, child) = stuck();
    project.run(&format!("kill -INT {}", child.id())).exits(0);
    let output = child.wait_with_output().unwrap();
    assert_eq!(output.status.code(), Some(3));
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(report["inconclusive"][0]["message"], "interrupted after size 2 was complete");
    assert_eq!(report["count"], "32");
    wait_until("no process is left", || processes(&project) == 0);
}

#[test]
fn no_process_outlives_a_killed_run() {
    let (project, mut child) = stuck();
    child.kill().unwrap();
    child.wait().unwrap();
    wait_until("no process is left", || processes(&project) == 0);
}

#[test]
fn a_bound_too_large_is_announced_with_its_count() {
    let project = Project::copy_of("crates/cli/tests/cases/test/sample");
    let mut child = start(&project, "test list.shape --size 12 --values 10 -j 1 --timeout 60");
    let mut note = String::new();
    BufReader::new(child.stderr.take().unwrap()).read_line(&mut note).unwrap();
    child.kill().unwrap();
    child.wait().unwrap();
    assert!(note.contains("has 10,000,000,000,000 cases; the estimate is about"), "{note}");
}

#[test]
fn a_terminal_gets_a_progress_bar() {
    let project = Project::copy_of("crates/cli/tests/cases/test/sample");
    let test = "stty cols 100 rows 24; heapwright test list.shape --seconds 0.7 --coverage off";
    project.run(&format!("TERM=xterm script -qec '{test}' /dev/null")).exits(0).says(" done");
}

#[test]
fn results_do_not_depend_on_jobs() {
    let project = Project::copy_of("examples/rbtree");
    project.run("patch -p1 < twins/repair-stops-early.patch").exits(0);
    let outcome = |jobs: u32| {
        let options =
            format!("--max-size 8 --values 10 --trace-calls 3000 --format json --jobs {jobs}");
        let report =
            project.run(&format!("heapwright test rbtree.shape {options}")).exits(1).json();
        assert!(report["coverage"][0]["sample"].is_string());
        let files = ["insert.c", "insert.svg", "coverage.info"];
        let files = files.map(|name| project.read(&format!("heapwright-out/{name}")));
        format!("{report:#}\n{}", files.concat())
    };
    let (alone, shared) = (outcome(1), outcome(5));
    let differing = alone.lines().zip(shared.lines()).find(|(one, other)| one != other);
    assert_eq!((differing, alone.len()), (None, shared.len()));
}

#[test]
fn a_second_run_compiles_nothing_unless_a_header_changed() {
    let project = Project::copy_of("crates/cli/tests/cases/test/sample");
    project.write("limit.h", "#define LIMIT 9\n");
    project.write("logged", &format!("echo \"$*\" >> {:?}; exec gcc \"$@\"", project.path("log")));
    let test = "heapwright test list.shape --max-size 2 --cflags '-include limit.h' --cc ./logged";
    project.run(&format!("sed -i '1i #!/bin/sh' logged && chmod +x logged && {test}")).exits(0);
    project.run(&format!("rm log && {test}")).exits(0);
    assert!(!project.read("log").contains(" -o "), "{}", project.read("log"));
    project.write("limit.h", "#define LIMIT 1\n");
    project.run(test).exits(1);
}

#[test]
fn missing_sanitizers_and_a_missing_gcov_are_named() {
    let project = Project::copy_of("crates/cli/tests/cases/test/sample");
    let refusal = "case \"$*\" in *-fsanitize=*) echo 'cannot find -lasan' >&2; exit 1; esac";
    project.write("bin/plain", &format!("#!/bin/sh\n{refusal}\nPATH=/usr/bin exec gcc \"$@\"\n"));
    let test = "\"$(type -P heapwright)\" test list.shape --max-size 2 --cc plain";
    let ran = project.run(&format!("chmod +x bin/plain && PATH=$PWD/bin {test}")).exits(0);
    ran.says("made without sanitizers")
        .says("install the package libasan")
        .says("`gcov` was not found");
}

#[test]
fn emitted_c_builds_the_instances() {
    let project = Project::copy_of("examples/counts");
    project
        .run("heapwright generate search-tree.shape --size 4 --values 5 --emit c > trees.c")
        .exits(0);
    project.write("main.c", MAIN);
    let ran = project.run("cc -Wall -Werror main.c && ./a.out | sort -u | wc -l").exits(0);
    // Five sets of four keys, in each of fourteen shapes.
    assert_eq!(ran.stdout.trim(), "70");
}

const MAIN: &str = r#"#include "trees.c"
#include <stdio.h>
static void show(struct search_node *n) {
    if (!n) return;
    printf("%d ", n->key);
    show(n->left);
    show(n->right);
}
int main(void) {
    for (size_t i = 0; i < search_tree_builder_count; i++, puts(""))
        show(search_tree_builders[i]().root);
}
"#;

/// Each op's call returns only once the other's has begun.
#[test]
fn two_jobs_run_at_once() {
    let project = Project::empty();
    let folder = project.path("").display().to_string();
    project.write(
        "meet.c",
        &format!(
            r#"#include <sys/stat.h>
            #include <unistd.h>
            static void meet(const char *mine, const char *other) {{
                mkdir(mine, 0700);
                while (access(other, F_OK)) usleep(1000);
            }}
            void left(void) {{ meet("{folder}/left", "{folder}/right"); }}
            void right(void) {{ meet("{folder}/right", "{folder}/left"); }}"#
        ),
    );
    project.write(
        "meet.shape",
        "source \"meet.c\"; op left() { call left(); } op right() { call right(); }",
    );
    project
        .run("heapwright test meet.shape --max-size 0 --jobs 2 --case-timeout 30 --coverage off")
        .exits(0);
}
