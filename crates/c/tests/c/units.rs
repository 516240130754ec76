//! Programs of several files: how they are divided, and what their units share.

use heapwright_c::CProgram;
use heapwright_shape::{Entity, Program};

use crate::project::{field, run_after_first_unit, ty, with_each_compiler};

fn sizes(program: &CProgram) -> Vec<usize> {
    program.units.iter().map(|unit| unit.includes.len()).collect()
}

#[test]
fn headers_join_the_next_source() {
    with_each_compiler(|mut project| {
        for name in ["a.h", "a.c", "b.c", "c.h", "d.h"] {
            project.source(
                name,
                if name.ends_with('c') { "int main(void) { return 1; }" } else { "" },
            );
        }
        project.name_source("./a.c");
        let program = project.open("");
        assert_eq!(sizes(&program), [2, 3]);
        assert_eq!(run_after_first_unit(&program, "int main(void) { puts(\"ours\"); }"), "ours\n");
    });
}

#[test]
fn other_plans_are_tried_when_the_usual_one_fails() {
    let guarded = "#pragma once\nint f(void) { return 1; }\n";
    let cases = [
        ("struct s { int x; };\n", "#include \"a.h\"\n", "", vec![1, 1, 1]),
        (guarded, "", "#include \"a.h\"\n", vec![3]),
        ("int f(void) { return 1; }\n", "#include \"a.h\"\n", "", vec![1, 1]),
    ];
    for (header, a, b, expected) in cases {
        with_each_compiler(|mut project| {
            project.source("a.h", header);
            project.source("a.c", a);
            project.source("b.c", b);
            let program = project.open("");
            assert_eq!(sizes(&program), expected);
            assert_eq!(run_after_first_unit(&program, "int main(void) {}"), "");
        });
    }
}

#[test]
fn units_share_types_and_keep_their_statics() {
    with_each_compiler(|mut project| {
        project.write(
            "api.h",
            "typedef struct { struct node *root; struct { int n; } stats; } tree;
             int insert(tree *); extern const int limit;
             static inline int empty(tree *t) { return !t->root; }
             struct holder { struct own *own; };\n",
        );
        project.source(
            "a.c",
            "#include \"api.h\"\nstruct own { int a; }; static int count; static void step(void) {}",
        );
        project.source(
            "sub/b.c",
            "#include \"../api.h\"
             struct node { tree *owner; }; int insert(tree *t) { return 0; } const int limit = 8;
             struct own { long b; }; static int count; static void step(void) {}",
        );
        let mut program = project.open("insert limit empty count step node");
        let (tree, node) = (ty(&mut program, "tree"), ty(&mut program, "node"));
        assert_eq!(program.types().pointee(field(&program, tree, "root")), Some(node));
        assert_eq!(program.types().pointee(field(&program, node, "owner")), Some(tree));
        let declared = |ty| program.units.iter().map(|unit| unit.declares(ty)).collect::<Vec<_>>();
        assert_eq!(declared(node), [false, true]);
        assert_eq!(declared(field(&program, tree, "root")), [true, true]);
        assert_eq!(declared(field(&program, tree, "stats")), [true, true]);
        let insert = program.entity("insert");
        assert!(matches!(insert, Ok(Some(Entity::Function { unit: 1, defined: true, .. }))));
        assert!(matches!(program.entity("empty"), Ok(Some(Entity::Function { unit: 0, .. }))));
        assert_eq!(program.entity("limit"), Ok(Some(Entity::Constant(8))));
        for name in ["count", "step"] {
            assert!(program.entity(name).unwrap_err().contains("a.c and b.c"));
        }
        for name in ["own", "holder"] {
            assert!(program.type_named(name).unwrap_err().contains("a.c and b.c"));
        }
    });
}

#[test]
fn compile_commands_give_each_source_its_flags() {
    with_each_compiler(|mut project| {
        project.write("include/config.h", "#define FOUND 1\n");
        project.source("src/a.c", "#include <config.h>\nenum { A = N };");
        project.source("lib/b.h", "enum { B = N };");
        project.write(
            "build/compile_commands.json",
            r#"[{ "directory": ".", "file": "../src/a.c",
                  "command": "ccache cc -I ../include '-DN=(1 + 1)' -O2 -Wall -flto -fsanitize=thread -MD -MF a.d -o a.o -c ../src/a.c" },
                { "directory": "../lib", "file": "x.cpp", "arguments": ["c++", "-std=c++17", "x.cpp"] },
                { "directory": "../lib", "file": "b.c", "arguments": ["cc", "-D", "N=3", "-std=c11", "--coverage", "b.c"] }]"#,
        );
        project.build.compile_commands.push(project.setting("build"));
        let header = project.build.sources.pop().unwrap();
        let program = project.open("A");
        assert_eq!(program.entity("A"), Ok(Some(Entity::Constant(2))));
        let include = format!("-I{}/build/../include", project.folder.display());
        assert_eq!(program.units[0].flags, [&include, "-DN=(1 + 1)"]);
        project.build.sources = vec![header];
        assert_eq!(project.open("").units[0].flags, ["-DN=3", "-std=c11"]);
    });
}

#[test]
fn paths_in_flags_are_relative_to_the_shape_file() {
    with_each_compiler(|mut project| {
        project.write("lib/one.c", "int one(void) { return 1; }");
        project.write("two.c", "int two(void) { return 2; }");
        project.run("gcc -shared -fPIC lib/one.c -o lib/libone.so");
        project.run("gcc -shared -fPIC two.c -o two.so");
        project.write("my include/api.h", "int one(void), two(void);");
        project.write("forced.h", "#define THREE 3");
        project.write("more flags", "-include forced.h -include stddef.h");
        project.name_source("<api.h>");
        project.cflags("-isystem 'my include' '@more flags'");
        project.build.ldflags.push(project.setting("-L lib -lone two.so"));
        project.build.env.push(project.setting("A=b=c"));
        let program = project.open("");
        assert_eq!(program.env, [("A".into(), "b=c".into())]);
        let main = "int main(void) { printf(\"%d%d%d\", one(), two(), THREE); }";
        assert_eq!(run_after_first_unit(&program, main), "123");
    });
}
