//! What the runner learns from a linked executable.

use std::path::Path;

use heapwright_c::{Symbolizer, symbol_address};

use crate::project::{output_of, with_each_compiler, words};

/// Prints the place of each variable, measured from `anchor`.
const MAIN: &str = r#"
#include <stdio.h>
char anchor;
static int count;
void one(void), two(void);
void show(void *at, unsigned long size) { count++; printf("%ld %lu\n", (char *)at - &anchor, size); }
int main(void) { one(); two(); return !count; }
"#;

#[test]
fn writable_globals_are_exactly_the_subjects_variables() {
    let show = "void show(void *, unsigned long);\n#define SHOW(x) show(&x, sizeof x)\n";
    let one = "static int count; long table[5] = {1}; int common;
        __attribute__((visibility(\"hidden\"))) short hidden = 1;
        const int fixed = 1; long *const pointer = table; _Thread_local int mine;
        void one(void) { static char inner[3]; SHOW(count); SHOW(table); SHOW(inner); SHOW(hidden);
                         SHOW(common); }";
    let two =
        "static long count = 2; void two(void) { static char inner[7]; SHOW(count); SHOW(inner); }";
    with_each_compiler(|project| {
        let program = project.open("");
        let compiler = &program.compiler;
        let variants = [
            "-fcommon",
            "-g -O1 -fsanitize=address,undefined",
            "-O2 -fsanitize=address --coverage -fdata-sections",
        ];
        for flags in variants.map(words) {
            let texts = [MAIN.into(), format!("{show}{one}"), format!("{show}{two}")];
            let objects = texts.map(|text| compiler.compile("unit.c", &text, &flags).unwrap());
            let executable = compiler.link(&objects, &flags).unwrap();
            let anchor = symbol_address(&executable, "anchor").unwrap();
            let printed = output_of(&executable);
            let places =
                printed.lines().map(|line| line.split_once(' ').unwrap()).map(|(at, size)| {
                    (anchor.wrapping_add_signed(at.parse().unwrap()), size.parse().unwrap())
                });
            let mut expected: Vec<(u64, u64)> = places.collect();
            expected.sort();
            let found = program.writable_globals(&executable, &objects[1..]).unwrap();
            assert_eq!(found, expected, "{:?} {flags:?}", project.options.cc);
            assert_eq!(symbol_address(&executable, "absent"), None);
        }
    });
}

#[test]
fn frames_include_inlined_calls_and_fall_back_on_symbols() {
    let text = "static inline __attribute__((always_inline)) void inner(void) {
            __asm__ volatile(\".globl spot\\nspot: nop\");
        }
        int main(void) { inner(); }";
    with_each_compiler(|project| {
        let compiler = project.compiler();
        let frames = |flags| {
            let object = compiler.compile("a.c", text, &words(flags)).unwrap();
            let executable = compiler.link(&[object], &[]).unwrap();
            Symbolizer::new().frames(&executable, symbol_address(&executable, "spot").unwrap())
        };
        let described = frames("-g -O1");
        let places: Vec<_> = described.iter().map(|f| (f.function.as_deref(), f.line)).collect();
        assert_eq!(places, [(Some("inner"), Some(2)), (Some("main"), Some(4))]);
        assert!(described[0].file.as_ref().unwrap().ends_with("a.c"));
        let bare = frames("-O1");
        assert_eq!(
            (bare.len(), bare[0].function.as_deref(), bare[0].line),
            (1, Some("main"), None)
        );
    });
    assert_eq!(Symbolizer::new().frames(Path::new("absent"), 0), []);
}
