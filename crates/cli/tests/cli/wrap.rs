//! `wrap` as a library's maintainer uses it, and its guards on heaps that are made to break them.

use crate::project::Project;

const STRICT: &str = "-std=c11 -Wall -Wextra -pedantic -Werror";
const SANITIZED: &str = "-fsanitize=address,undefined -fno-sanitize-recover=all";

fn wrapped(flags: &str) -> Project {
    let project = Project::copy_of("crates/cli/tests/guards");
    let wrap = format!("heapwright wrap store.shape -o out {flags}");
    project.run(&wrap).exits(0).says("compile guard.c with the rest");
    project
}

#[test]
fn hostile_heaps_are_rejected_and_deep_ones_need_no_stack() {
    let project = wrapped("--no-ops");
    project
        .run(&format!("gcc {STRICT} -O2 -Iout hostile.c out/guard.c -pthread && ./a.out"))
        .exits(0);
}

#[test]
fn a_fuzzer_cannot_crash_a_guard_or_slip_past_it() {
    let project = wrapped("--no-ops");
    let build = format!("clang {STRICT} {SANITIZED} -fsanitize=fuzzer -Iout fuzz.c out/guard.c");
    project.run(&format!("{build} && ./a.out -seed=1 -runs=10000 -max_len=64")).exits(0);
}

#[test]
fn wrappers_stop_bad_input_and_report_broken_contracts() {
    let project = wrapped("--after");
    project.run(&format!("gcc {STRICT} {SANITIZED} -c store.c out/guard.c")).exits(0);
    let cxx = format!("clang -x c++ {} -Iout -c wrappers.cc", STRICT.replace("c11", "c++11"));
    project.run(&format!("{cxx} -fno-exceptions && gcc {SANITIZED} *.o && ./a.out")).exits(0);
}

#[test]
fn a_freestanding_guard_needs_no_library() {
    let project = wrapped("--no-ops");
    let build = format!("gcc {STRICT} -O1 -ffreestanding -fno-stack-protector -c out/guard.c");
    let needed = project.run(&format!("{build} && nm --undefined-only guard.o")).exits(0);
    assert_eq!(needed.stdout, "");
    let writable = project.run("nm guard.o | grep -c ' [bBdD] '");
    assert_eq!(writable.stdout, "0\n", "reentrant code has no variables");
}

#[test]
fn a_changed_layout_does_not_compile() {
    let project = wrapped("");
    let header = project.read("store.h");
    for (old, new) in [("*left, *right", "*right, *left"), ("int key", "short key"), ("64", "65")] {
        project.write("store.h", &header.replace(old, new));
        project.run("gcc -fsyntax-only out/guard.c").fails().says("guard.c is out of date");
    }
}

#[test]
fn private_types_are_guarded_from_the_end_of_their_source() {
    let project = Project::copy_of("examples/rbtree");
    let report =
        project.run("heapwright wrap rbtree.shape -o . --after --format json").exits(0).json();
    assert_eq!(report["include_in"], "rbtree.c");
    project.run("gcc -fsyntax-only guard.c").fails().says("include guard.c at the end of rbtree.c");
    project.write("rbtree.c", &(project.read("rbtree.c") + "#include \"guard.c\"\n"));
    project.run(&format!("clang {STRICT} -fsyntax-only rbtree.c")).exits(0);
    // The source now holds the old guards, and they must not stand in the way of new ones.
    let old = project.read("guard.c");
    project.run("heapwright wrap rbtree.shape -o . --after").exits(0);
    assert_eq!(project.read("guard.c"), old);
    project.write(
        "rbtree.c",
        &project.read("rbtree.c").replace("size_t count;", "size_t spare, count;"),
    );
    project.run("heapwright wrap rbtree.shape -o . && gcc -fsyntax-only rbtree.c").exits(0);
    project.run("heapwright test rbtree.shape --max-size 2 --coverage off").exits(0);
}

#[test]
fn a_predicate_that_is_code_is_refused() {
    let project = Project::copy_of("crates/cli/tests/guards");
    project.write("code.shape", "source \"store.c\";\npred valid(s: *store) = store_first;\n");
    project.run("heapwright wrap code.shape -o out").exits(2).says("`valid` is code");
}

#[test]
fn files_that_a_person_wrote_are_kept() {
    let project = Project::copy_of("crates/cli/tests/guards");
    project.write("guard.c", "int mine;\n");
    project.run("heapwright wrap store.shape -o .").exits(2).says("heapwright did not write it");
    assert_eq!(project.read("guard.c"), "int mine;\n");
    project.run("heapwright wrap store.shape --pred tre").exits(2).says("no predicate `tre`");
}
