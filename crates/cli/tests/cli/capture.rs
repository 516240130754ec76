//! `capture` at each kind of moment, series, saved snapshots and the gdb script.

use crate::project::Project;

fn growing() -> Project {
    let project = Project::copy_of("crates/cli/tests/cli/heaps");
    project.run("gcc -g growing.c -o growing").exits(0);
    project
}

#[test]
fn at_an_entry_or_at_a_crash() {
    let project = growing();
    project.run("heapwright capture -o 'a core' --at step --nth 3 -- ./growing").exits(0);
    project
        .run("heapwright check growing.shape --heap 'a core' --root l")
        .exits(0)
        .says("4 objects");
    project
        .run("heapwright check growing.shape --heap 'a core' --root list.head")
        .exits(2)
        .says("is a `*node`");
    project.run("heapwright capture -o crash -- ./growing crash").exits(0).says("SIGSEGV");
    project.run("heapwright check growing.shape --heap crash").exits(1).says("has been freed");

    project.run("heapwright capture -o crash -- ./growing").exits(3).says("did not crash");
    project.run("heapwright check growing.shape --heap crash").exits(1);
    project
        .run("heapwright capture -o none --at setp -- ./growing")
        .exits(2)
        .says("no function `setp`");
    project.run("heapwright capture -o none -- ./growing.c").exits(2).says("no program");
    project
        .run("H=$(which heapwright); PATH= $H capture -o none -- ./growing")
        .exits(2)
        .says("install the package `gdb`");
}

#[test]
fn memory_that_a_core_leaves_out_is_not_dangling() {
    let project = growing();
    project.run("heapwright capture -o core -- ./growing hidden").exits(0);
    let report =
        project.run("heapwright check growing.shape --heap core --format json").exits(3).json();
    assert_eq!(report["inconclusive"][0]["reason"], "missing_memory");
}

#[test]
fn a_sanitizers_reserved_terabytes_are_not_copied() {
    let project = growing();
    project.run("gcc -g -fsanitize=address growing.c -o growing").exits(0);
    project.run("heapwright capture -o core --at step --nth 2 -- ./growing").exits(0);
    project
        .run("heapwright check growing.shape --heap core")
        .exits(0)
        .says("cannot be told from live");
}

#[test]
fn a_series_names_its_first_failure_and_a_saved_cut_needs_no_program() {
    let project = growing();
    project
        .run("heapwright capture -o cores --at step --every -- ./growing 'bro ken'")
        .exits(0)
        .says("6 cores");
    let line = "heapwright check growing.shape --heap cores --save bug.json --format json";
    let report = project.run(line).exits(1).json();
    let finding = &report["findings"][0];
    assert_eq!(finding["heap"], "cores/0004.core");
    let changes = finding["changes"].as_array().unwrap();
    assert!(
        changes[0].as_str().unwrap().ends_with("-> null")
            && changes.contains(&"list.count: 3 -> 4".into())
    );

    project.run("sed 1d growing.shape > bare.shape").exits(0);
    for options in ["growing.shape", "bare.shape", "bare.shape --exe growing --root '&list'"] {
        project
            .run(&format!("heapwright check {options} --heap bug.json"))
            .exits(1)
            .says("node#3.prev is null; with node#2 there");
    }
    project.run("heapwright capture -o cores --at step --every --limit 2 -- ./growing").exits(0);
    project.run("heapwright check growing.shape --heap cores").exits(0).says("2 heaps");
}

#[test]
fn snapshots_from_generate_hold_and_those_from_mutate_do_not() {
    let project = growing();
    let check = "heapwright check growing.shape --heap /dev/stdin";
    project
        .run(&format!("heapwright generate growing.shape --max-size 3 | {check}"))
        .exits(0)
        .says("4 heaps");
    project
        .run(&format!("heapwright mutate growing.shape --max-size 2 | tail -1 | {check}"))
        .exits(1);
    // With no source and no program, types are inferred from the snapshots.
    project.run("sed 1d growing.shape > bare.shape").exits(0);
    let bare = check.replace("growing", "bare");
    project
        .run(&format!("heapwright generate growing.shape --max-size 3 | {bare}"))
        .exits(0)
        .says("4 objects");
    project.run(&format!("echo '{{\"version\":1,' | {check}")).exits(2).says("not JSON");
}

/// Starts the program, and captures it while it waits for its input.
fn attach(project: &Project, mode: &str) -> crate::project::Ran {
    project.run(&format!(
        "coproc ./growing {mode}; exec 3<&${{COPROC[0]}} 4>&${{COPROC[1]}}; read ready <&3; \
         heapwright capture -o core --pid $COPROC_PID; code=$?; echo x >&4; cat <&3; exit $code"
    ))
}

#[test]
fn a_running_process_goes_on_unharmed() {
    let project = growing();
    attach(&project, "wait").exits(0).says("still here: x");
    project.run("heapwright check growing.shape --heap core").exits(0).says("7 objects");
    attach(&project, "traced")
        .exits(2)
        .says("was refused")
        .says("tracing it already")
        .says("still here: x");
}

#[test]
fn the_gdb_script_checks_at_a_breakpoint() {
    let project = growing();
    project.write("commands", "break step\nrun 'bro ken'\nwhile 1\n heapwright check growing.shape --root l\n if $heapwright\n  loop_break\n end\n continue\nend\nprint l->count\n");
    let ran = project
        .run("heapwright gdb-script > hw.py && gdb -nx -batch -x hw.py -x commands ./growing");
    ran.exits(0).says("holds: 4 objects").says("`back_link` fails").says("$1 = 4");
}

#[test]
fn a_kernel_core_is_read_and_a_truncated_one_is_inconclusive() {
    let project = growing();
    if project.run("ulimit -c unlimited; ./growing crash; mv core* kernel").code != Some(0) {
        // This system sends its cores elsewhere.
        return;
    }
    project
        .run("heapwright check growing.shape --heap kernel --exe growing")
        .exits(1)
        .says("has been freed");
    let ran =
        project.run("head -c -200000 kernel > short && heapwright check growing.shape --heap short --root main::mode");
    ran.exits(3).says("short is truncated").says("ulimit -c unlimited");
}
