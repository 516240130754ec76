//! Compiling and linking through the cache, and stopping in time.

use std::os::unix::fs::PermissionsExt;
use std::time::{Duration, Instant};

use heapwright_c::Error;
use heapwright_heap::Halt;
use heapwright_shape::{Entity, Program};

use crate::project::{Project, output_of, run_after_first_unit, with_each_compiler, words};

const PRINT_N: &str = "#include <stdio.h>\nint main(void) { printf(\"%d\", N); }";

/// Lets new files grow old enough for their stamps to be trusted.
fn settle() {
    std::thread::sleep(Duration::from_millis(50));
}

/// Puts a script in front of the compiler. It answers `--version` without running `before`.
fn wrap_compiler(project: &mut Project, before: &str) {
    let cc = project.options.cc.take().unwrap();
    let text =
        format!("#!/bin/sh\nif [ \"$1\" != --version ]; then\n{before}\nfi\nexec {cc} \"$@\"\n");
    let script = project.write("tools/wrapper", &text);
    std::fs::set_permissions(&script, PermissionsExt::from_mode(0o755)).unwrap();
    project.options.cc = Some(format!("sh '{}'", script.display()));
}

#[test]
fn a_changed_or_hidden_header_is_noticed() {
    with_each_compiler(|project| {
        project.write("near/sub/other.h", "");
        project.write("far/sub/n.h", "#define N 1\n");
        let flags = ["near", "far"].map(|name| format!("-I{}/{name}", project.folder.display()));
        let compiler = project.compiler();
        let build = || {
            settle();
            compiler.compile("a.c", &format!("#include <sub/n.h>\n{PRINT_N}"), &flags).unwrap()
        };
        let print = |object| output_of(&compiler.link(&[object], &[]).unwrap());
        let first = build();
        assert_eq!(build(), first);
        project.write("far/sub/n.h", "#define N 2\n");
        assert_eq!(print(build()), "2");
        project.write("near/sub/n.h", "#define N 3\n");
        assert_eq!(print(build()), "3");
        std::fs::remove_file(project.folder.join("near/sub/n.h")).unwrap();
        project.write("far/sub/n.h", "#define N 1\n");
        assert_eq!(build(), first);
    });
}

#[test]
fn a_changed_static_library_is_noticed() {
    let project = Project::new("gcc");
    let compiler = project.compiler();
    let text = format!("extern int N;\n{PRINT_N}");
    let objects = [compiler.compile("a.c", &text, &[]).unwrap()];
    let folder = project.folder.display();
    for value in ["1", "2"] {
        project.write("n.c", &format!("int N = {value};"));
        project.run("gcc -c n.c");
        project.run("ar rc libn.a n.o");
        for flags in [vec![format!("-L{folder}"), "-ln".into()], vec![format!("{folder}/libn.a")]] {
            assert_eq!(output_of(&compiler.link(&objects, &flags).unwrap()), value);
        }
    }
    let error = compiler.link(&objects, &[]).unwrap_err();
    assert!(matches!(error, Error::Compile { output, .. } if output.contains("undefined")));
}

#[test]
fn a_second_run_starts_no_compiler() {
    with_each_compiler(|mut project| {
        wrap_compiler(&mut project, "echo >> \"${0%/*}/log\"");
        let log = project.write("tools/log", "");
        project.source("a.c", "#define N 5\n#define BROKEN (nope + 1)\n");
        settle();
        let runs = [(); 2].map(|()| {
            let program = project.open("N BROKEN");
            assert_eq!(program.entity("N"), Ok(Some(Entity::Constant(5))));
            assert_eq!(run_after_first_unit(&program, PRINT_N), "5");
            std::fs::read(&log).unwrap().len()
        });
        assert_eq!(runs, [6, 6]);
    });
}

#[test]
fn concurrent_builds_agree() {
    let project = Project::new("gcc");
    let build = || project.compiler().compile("odd name/x", PRINT_N, &words("-DN=1")).unwrap();
    let objects =
        std::thread::scope(|s| [(); 4].map(|()| s.spawn(build)).map(|t| t.join().unwrap()));
    assert!(objects.iter().all(|object| *object == objects[0]));
    assert_eq!(output_of(&project.compiler().link(&objects[..1], &[]).unwrap()), "1");
}

#[test]
fn coverage_files_lie_beside_the_object() {
    with_each_compiler(|project| {
        let (compiler, flags) = (project.compiler(), words("--coverage -DN=1"));
        let objects = [compiler.compile("a.c", PRINT_N, &flags).unwrap()];
        output_of(&compiler.link(&objects, &flags).unwrap());
        assert!(["gcno", "gcda"].iter().all(|end| objects[0].with_extension(end).is_file()));
    });
}

#[test]
fn a_deadline_kills_the_compiler_and_its_children() {
    let mut project = Project::new("gcc");
    wrap_compiler(&mut project, "sleep 60 & echo $! > \"${0%/*}/child\"; wait");
    let start = Instant::now();
    project.options.budget.deadline = Some(start + Duration::from_secs(2));
    assert!(matches!(project.error(), Error::Halted(Halt::Deadline)));
    assert!(start.elapsed() < Duration::from_secs(30));
    let child = std::fs::read_to_string(project.folder.join("tools/child")).unwrap();
    let running = || {
        let state = std::fs::read_to_string(format!("/proc/{}/stat", child.trim()));
        state.is_ok_and(|state| !state.contains(") Z"))
    };
    while running() {
        assert!(start.elapsed() < Duration::from_secs(30), "the child lives on");
        settle();
    }
}

#[test]
fn a_missing_sanitizer_names_its_package() {
    with_each_compiler(|mut project| {
        assert_eq!(project.compiler().sanitizer("address,undefined").unwrap(), Ok(()));
        wrap_compiler(&mut project, "echo 'ld: cannot find the library' >&2; exit 1");
        let compiler = project.compiler();
        let package = if compiler.is_clang() { "libclang-rt-" } else { "libasan" };
        assert!(compiler.sanitizer("address").unwrap().unwrap_err().contains(package));
    });
}
