//! The examples hold, and their broken twins are found.

use crate::project::Project;

#[test]
fn a_reproducer_fails_until_the_fault_is_mended() {
    let project = Project::copy_of("examples/dlist");
    let correct = project.read("dlist.c");
    project.run("patch -p1 < twins/cycle.patch").exits(0);
    let test = "heapwright test dlist.shape --max-size 2 --format json";
    let report = project.run(test).exits(1).json();
    let reproducer = report["findings"][0]["reproducer"].as_str().unwrap();
    project.reproduce(reproducer).fails().says("aliased");
    project.write("dlist.c", &correct);
    project.reproduce(reproducer).exits(0);
}
