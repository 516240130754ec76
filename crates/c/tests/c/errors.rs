//! Each way in which a program can fail to open.

use heapwright_c::Error;

use crate::project::{Project, with_each_compiler};

#[track_caller]
fn assert_refused(project: &Project, about: Option<&str>, expected: &str) {
    let error = project.error();
    assert!(error.to_string().contains(expected), "{error}");
    let Error::Setup(diagnostic) = error else { panic!("{error}") };
    assert_eq!(diagnostic.span, about.map(|text| project.setting(text).span));
}

#[test]
fn bad_sources() {
    let cases = [
        ("lsit.c", "did you mean \"list.c\"?"),
        ("sys/queue.h", "\"<sys/queue.h>\""),
        ("<no/such.h>", "<no/such.h> is not on the include path"),
        ("list.cpp", "C++"),
        ("List.java", "Java"),
        ("list.o", "ldflags"),
        ("a\">b.c", "cannot be written in an #include"),
        ("a\nb.c", "cannot be written in an #include"),
        (".", "is a folder"),
        ("<>", "empty"),
    ];
    with_each_compiler(|mut project| {
        project.write("list.c", "");
        for (name, expected) in cases {
            project.build.sources = vec![project.setting("<stddef.h>"), project.setting(name)];
            assert_refused(&project, Some(name), expected);
        }
    });
}

#[test]
fn bad_settings() {
    let cases = [
        ("cflags", "-D'X", "not closed"),
        ("cflags", "-I", "needs a value"),
        ("cflags", "-x c++", "C++"),
        ("cflags", "@absent", "cannot read absent"),
        ("ldflags", "absent.a", "absent.a does not exist"),
        ("pkg_config", "no-such-package", "PKG_CONFIG_PATH"),
        ("pkg_config", "--version", "names of packages"),
        ("compile_commands", "absent", "cannot read"),
        ("compile_commands", "broken.json", "line 1"),
        ("compile_commands", "odd.json", "entry 1 lacks"),
        ("env", "NAME", "NAME=value"),
    ];
    for (declaration, text, expected) in cases {
        let mut project = Project::new("gcc");
        project.write("broken.json", "[{");
        project.write("odd.json", "[3]");
        let setting = project.setting(text);
        let list = match declaration {
            "cflags" => &mut project.build.cflags,
            "ldflags" => &mut project.build.ldflags,
            "pkg_config" => &mut project.build.pkg_config,
            "compile_commands" => &mut project.build.compile_commands,
            _ => &mut project.build.env,
        };
        list.push(setting);
        assert_refused(&project, Some(text), expected);
    }
}

#[test]
fn bad_compilers_and_caches() {
    assert_refused(&Project::new("clang-0"), None, "install the package clang");
    assert_refused(&Project::new("false"), None, "not a working C compiler");
    let project = Project::new("gcc");
    std::fs::write(project.cache(), "").unwrap();
    assert_refused(&project, None, "HEAPWRIGHT_CACHE");
}

#[test]
fn foreign_targets() {
    for (target, expected) in [("i386-linux-gnu", "32-bit"), ("powerpc64-linux-gnu", "big-endian")]
    {
        let mut project = Project::new("clang");
        project.name_source("<stdio.h>");
        project.cflags(&format!("--target={target}"));
        assert_refused(&project, None, expected);
    }
}

#[test]
fn compile_errors_show_only_the_users_files() {
    let cases = [
        ("int x;\nint f(void) { return nope; }\n", "a.c:2:"),
        ("\n\n#include \"absent.h\"\n", "a.c:3:"),
        ("#include \"bad.h\"\n", "bad.h:1:"),
        ("int x;\nint f(void) {\n", "a.c:"),
        ("int x;\nstruct s { int y; }\n", "a.c:"),
    ];
    with_each_compiler(|mut project| {
        project.write("bad.h", "unknown_type y;\n");
        project.name_source("a.c");
        for (text, place) in cases {
            project.write("a.c", text);
            let Err(error @ Error::Compile { .. }) = project.try_open("x f") else {
                panic!("{text}")
            };
            let message = error.to_string();
            assert!(message.contains(place) && !message.contains("heapwright"), "{message}");
        }
    });
}

#[test]
fn unknown_flags_and_duplicate_definitions() {
    with_each_compiler(|mut project| {
        project.source("a.c", "int f(void) { return 1; }");
        project.source("b.c", "int f(void) { return 2; }");
        assert!(project.error().to_string().contains("`f` is defined in both a.c and b.c"));
        project.cflags("-fno-such-flag");
        let message = project.error().to_string();
        assert!(message.contains("such-flag") && !message.contains("heapwright"), "{message}");
    });
}
