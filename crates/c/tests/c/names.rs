//! What names mean: constants, globals, functions and macros.

use heapwright_heap::{Kind, Signature, Types};
use heapwright_shape::{Entity, MacroArg, Program};

use crate::project::{run_after_first_unit, ty, with_each_compiler};

#[test]
fn constants() {
    let expected = [
        ("NEGATIVE", -7),
        ("HUGE", u64::MAX.into()),
        ("LEAST", i64::MIN.into()),
        ("SIZE", 12),
        ("LETTER", 97),
        ("ALIAS", -3),
        ("RED", -3),
        ("INNER", 5),
        ("SELF", 9),
        ("small", -2),
        ("zero", 0),
        ("wide", u64::MAX.into()),
        ("yes", 1),
        ("FROM_FLAGS", 4),
    ];
    with_each_compiler(|mut project| {
        project.cflags("-std=c99 -pedantic-errors -Werror -flto -g0 -O2 '-DFROM_FLAGS=2 + 2'");
        project.source(
            "a.c",
            "#define NEGATIVE -7
             #define HUGE 0xffffffffffffffffull
             #define LEAST (-0x7fffffffffffffffl - 1)
             #define SIZE (3 * sizeof(int))
             #define LETTER 'a'
             #define ALIAS RED
             enum { RED = -3, SELF = (4 + 5) }; struct s { enum { INNER = 5 } e; };
             #define SELF SELF
             static const signed char small = -2; const int zero = 0;
             const unsigned long wide = -1; static const _Bool yes = 1;",
        );
        let program = project.open(&expected.map(|(name, _)| name).join(" "));
        for (name, value) in expected {
            assert_eq!(program.entity(name), Ok(Some(Entity::Constant(value))), "{name}");
        }
    });
}

#[test]
fn functions_and_globals_that_nothing_uses() {
    with_each_compiler(|mut project| {
        project.source(
            "a.c",
            "typedef void sorter(int (*compare)(int), int key);
             static int compare(int a) { int local = a; return local; }
             static inline int twice(int a) { return 2 * a; }
             inline int bare(int a) { return a; }
             int (both)(int a) { return a; }
             #define both(a) (a)
             int old(a) int a; { return a; }
             int promised(int);
             #define other_name twice
             static int counter; extern int elsewhere; const volatile int port = 1;
             #define tally (counter)
             struct s { int member; };
             int main(void) { return 1; }",
        );
        let mut program = project.open(
            "compare twice bare both old promised other_name counter elsewhere port tally \
             member local key malloc sorter",
        );
        let signature = Signature { params: vec![Types::INT], result: Types::INT, variadic: false };
        let ty = program.types_mut().function(signature);
        for name in ["compare", "twice", "bare", "both", "old", "other_name", "promised"] {
            let function = Entity::Function { ty, unit: 0, defined: name != "promised" };
            assert_eq!(program.entity(name), Ok(Some(function)), "{name}");
        }
        for name in ["counter", "elsewhere", "port", "tally"] {
            let global = Entity::Global { ty: Types::INT, unit: 0 };
            assert_eq!(program.entity(name), Ok(Some(global)), "{name}");
        }
        for name in ["member", "local", "key", "malloc", "sorter"] {
            assert_eq!(program.entity(name), Ok(None), "{name}");
        }
        assert!(program.value_names().contains(&"twice".into()));
        let main = "int main(void) { printf(\"%d\", bare(3)); }";
        assert_eq!(run_after_first_unit(&program, main), "3");
    });
}

#[test]
fn names_that_cannot_be_used_say_why_and_spoil_no_others() {
    with_each_compiler(|mut project| {
        project.source(
            "a.c",
            "int g; _Thread_local int mine; extern __thread int theirs;
             #define BEGIN do {
             #define NESTED BEGIN
             #define EMPTY
             #define KEYWORD static
             #define TEXT \"text\"
             #define HALF 0.5
             #define NIL (&g)
             #define VARYING (g + 1)
             #define BROKEN (undeclared + 1)
             #define BROKEN_TOO (undeclared + 2)
             #define WIDE ((__int128)1 << 70)
             #define GOOD 1
             #define ZED 2",
        );
        let macros = "BEGIN NESTED EMPTY KEYWORD TEXT HALF NIL VARYING BROKEN BROKEN_TOO WIDE";
        let program = project.open(&format!("{macros} GOOD ZED mine theirs"));
        for name in macros.split(' ') {
            assert!(program.entity(name).unwrap_err().contains(&format!("macro `{name}`")));
        }
        for name in ["mine", "theirs"] {
            assert!(program.entity(name).unwrap_err().contains("thread-local"));
        }
        assert_eq!(program.entity("GOOD"), Ok(Some(Entity::Constant(1))));
        assert_eq!(program.entity("ZED"), Ok(Some(Entity::Constant(2))));
    });
}

#[test]
fn a_macro_is_tried_in_each_unit() {
    with_each_compiler(|mut project| {
        project.write(
            "m.h",
            "typedef struct { int key; char name[4]; unsigned flag: 1; } node;
             #define GET(n, member) ((n)->member)
             #define CLEAR(n) do { (n)->key = 0; } while (0)
             #define PRIVATE(n) private(n)\n",
        );
        project.source("a.c", "#include \"m.h\"\n");
        project.source("b.c", "#include \"m.h\"\nstatic node *private(node *n) { return n; }");
        let mut program = project.open("GET CLEAR PRIVATE");
        assert_eq!(program.entity("GET"), Ok(Some(Entity::Macro)));
        let node = ty(&mut program, "node");
        let pointer = program.types_mut().pointer_to(node);
        let n = [MacroArg::Variable("node".into(), pointer)];
        let get =
            |member: &str| [MacroArg::AddressOf("n".into(), node), MacroArg::Word(member.into())];
        assert_eq!(program.expand("GET", &get("key"), true), Ok((0, Types::INT)));
        let (_, name) = program.expand("GET", &get("name"), true).unwrap();
        assert_eq!(program.types()[name].spelling, "char *");
        let (_, flag) = program.expand("GET", &get("flag"), true).unwrap();
        assert!(matches!(program.types()[flag].kind, Kind::Int { .. }));
        assert_eq!(program.expand("CLEAR", &n, false), Ok((0, Types::VOID)));
        assert_eq!(program.expand("PRIVATE", &n, true), Ok((1, pointer)));
        assert_eq!(program.expand("PRIVATE", &n, false), Ok((1, Types::VOID)));
        assert!(program.expand("CLEAR", &n, true).is_err());
        let message = program.expand("GET", &get("nope"), true).unwrap_err();
        assert!(message.contains("nope") && !message.contains("heapwright"), "{message}");
    });
}
