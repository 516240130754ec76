//! Which definition a name means, and how the program gets to clang.

use heapwright_llvm::{APPENDED_FILE, Assembly, Error};
use heapwright_machine::{Fault, Machine, Program, Stop};

use crate::subject::{Subject, call, result};

/// What `run` returns, with each clang.
fn expect(texts: &[&str], flags: &str, expected: i64) {
    let folder = tempfile::tempdir().unwrap();
    let subject = Subject::written(folder.path(), texts).with(flags);
    for (clang, program) in subject.programs() {
        assert_eq!(result(&mut Machine::new(&program).unwrap(), "run", &[]), expected, "{clang}");
    }
}

#[test]
fn names_bind_as_a_linker_binds_them() {
    let first = "
        static int own(void) { return 1; }
        __attribute__((weak)) int hook(void) { return 9; }
        __attribute__((weak)) int absent(void);
        inline int shared(void) { return 4; }
        int table[1], other(void), nickname(void), fill(void);
        int run(void) {
            int digits[] = {own(), other(), hook(), shared(), fill(), table[0], nickname(), !absent};
            int number = 0;
            for (int i = 0; i < 8; i++) number = number * 10 + digits[i];
            return number;
        }";
    let second = r#"
        static int own(void) { return 2; }
        int other(void) { return own(); }
        int hook(void) { return 3; }
        int nickname(void) __attribute__((alias("own")));
        int table[100];
        int fill(void) { table[0] = 6; return table[99] = 5; }"#;
    expect(&[first, second], "-fcommon", 12345621);
}

#[test]
fn the_users_definitions_replace_the_librarys() {
    let text = r#"
        static char arena[16];
        void *malloc(unsigned long size) { return arena; }
        unsigned long strnlen(const char *text, unsigned long limit) { return 7; }
        void *hw_size_of(void) { return *(void **)0; }
        void *realloc(void *, unsigned long);
        char *strdup(const char *);
        int run(void) { return realloc(0, 1) && strdup("abc") == arena && !arena[3] ? strnlen(arena, 9) : 0; }"#;
    expect(&[text], "-fno-builtin", 7);
}

#[test]
fn flags_keep_their_meaning_and_those_for_gcc_alone_are_dropped() {
    let folder = tempfile::tempdir().unwrap();
    let text = "int run(int x) { return x + STEP + ((char)-1 > 0); }";
    let flags = "-DSTEP=2 -O2 -fwrapv -funsigned-char -fsanitize=address -Wlogical-op \
                 -fconserve-stack -fplan9-extensions -fno-tree-vrp -std=gnu2x";
    let program = Subject::written(folder.path(), &[text]).with(flags).lower();
    let sum = result(&mut Machine::new(&program).unwrap(), "run", &[i32::MAX.into()]);
    assert_eq!(sum, i64::from(i32::MIN) + 2);
}

#[test]
fn what_only_gcc_compiles_is_refused_at_its_line() {
    let folder = tempfile::tempdir().unwrap();
    let text = "int outer(void) {\n int inner(void) { return 1; }\n return inner();\n}";
    let subject = Subject::written(folder.path(), &[text]).open();
    let error = heapwright_llvm::lower(&subject, &|_| String::new()).unwrap_err().to_string();
    assert!(error.contains("does not compile with clang") && error.contains("é.c:2:"), "{error}");
}

#[test]
fn appended_text_reaches_macros_and_static_functions() {
    let folder = tempfile::tempdir().unwrap();
    let texts = ["static int f(void) { return 1; }", "#define f() 2\nint main(void) { return 0; }"];
    let subject = Subject::written(folder.path(), &texts).open();
    let appended = |unit| format!("int call_{unit}(int by) {{ return 10 * f() / by; }}\n");
    let program = Program::new(heapwright_llvm::lower(&subject, &appended).unwrap());
    let machine = &mut Machine::new(&program).unwrap();
    assert_eq!([result(machine, "call_0", &[1]), result(machine, "call_1", &[1])], [10, 20]);
    assert_eq!([0, 1].map(|unit| program.function("main", unit).is_some()), [false, true]);
    assert_eq!(call(machine, "call_0", &[0]), Stop::Fault(Fault::DivisionByZero));
    let line = machine.backtrace().next().unwrap().line.unwrap();
    assert_eq!(line.0.to_str(), Some(APPENDED_FILE));
}

#[test]
fn varargs_work_for_aarch64_too() {
    let text = "
        #include <stdarg.h>
        struct floats { float x, y, z; };
        struct pair { long a, b; };
        struct large { long items[4]; };
        static long sum(int first, ...) {
            va_list args, copy;
            va_start(args, first);
            long total = first + va_arg(args, struct floats).z;
            va_copy(copy, args);
            total += va_arg(copy, int);
            total += va_arg(copy, struct pair).b;
            total += va_arg(copy, struct large).items[3];
            return total + va_arg(copy, double);
        }
        int run(void) {
            struct large large = {{0, 0, 0, 10000}};
            return sum(1, (struct floats){0, 0, 10}, 100, (struct pair){0, 1000}, large, 1e5);
        }";
    expect(&[text], "--target=aarch64-linux-gnu -ffreestanding", 111111);
}

#[test]
fn a_big_endian_target_is_refused() {
    let unit = "target datalayout = \"E-m:e-p:32:32\"\ntarget triple = \"mips-linux-gnu\"\n";
    let error = Assembly { units: vec![unit.into()], library: String::new() }.lower().unwrap_err();
    assert!(matches!(&error, Error::Target(triple) if triple.starts_with("mips")), "{error}");
}
