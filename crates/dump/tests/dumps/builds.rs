//! The same answers, however the program was built.

use crate::stopped::Stopped;

fn reads_back(build: &str) {
    let mut opened = Stopped::by(build).open();
    assert_eq!(opened.reader.stack(&opened.dump)[..2], ["stop", "main"], "{build}");
    for (text, value) in [
        ("kept->buckets[1]->next->key", 1),
        ("table.width", 4),
        ("main::local.key", 42),
        ("((struct item *)((char *)items.prev - 16))->high", 17),
        ("BLACK", 7),
    ] {
        assert_eq!(opened.value(text), value, "{text} after {build}");
    }
}

#[test]
fn gcc() {
    for flags in ["-gdwarf-4 -no-pie", "-gdwarf-5 -O2 -gz", "-g -static", "-g -O1 -flto"] {
        reads_back(&format!("gcc {flags} program.c -o program"));
    }
}

#[test]
fn clang() {
    for flags in ["-gdwarf-4 -O2", "-gdwarf-5 -pie -fPIE", "-g -fno-asynchronous-unwind-tables"] {
        reads_back(&format!("clang {flags} program.c -o program"));
    }
}

#[test]
fn debug_information_elsewhere() {
    reads_back("gcc -g -gsplit-dwarf program.c -o program");
    reads_back("gcc -gdwarf-4 -fdebug-types-section program.c -o program");
    reads_back(
        "gcc -g program.c -o program && mkdir .debug && objcopy --only-keep-debug program .debug/p \
         && strip program && objcopy --add-gnu-debuglink=.debug/p program",
    );
    reads_back("gcc -g program.c -o program && cp program twin && dwz -m shared program twin");
}

#[test]
fn a_library_has_the_types_and_the_globals() {
    reads_back(
        "gcc -g -shared -fPIC program.c -o libp.so && gcc -s -L. -lp -Wl,-rpath,'$ORIGIN' -o program",
    );
}

const SHAPE: &str = "pred p(n: *node_t) { own n; check n.key < WIDTH + limit + BLACK; }";

#[test]
fn macros_come_from_g3_or_from_the_source() {
    for compiler in ["gcc -g3", "clang -g -fdebug-macro"] {
        let stopped = Stopped::by(&format!("{compiler} program.c -o program"));
        let mut opened = stopped.try_open("core", "program", Some(SHAPE)).unwrap();
        assert_eq!(opened.value("WIDTH"), 4);
        assert!(opened.spec.unwrap().schema.symbols.is_empty(), "`limit` is a constant");
    }
    let stopped = Stopped::plain();
    let refusal = format!("{:?}", stopped.try_open("core", "program", Some(SHAPE)).err());
    assert!(refusal.contains("unknown name `WIDTH`") && refusal.contains("-g3"), "{refusal}");
    let shape = format!("source \"program.c\"; {SHAPE}");
    assert!(stopped.try_open("core", "program", Some(&shape)).is_ok());
}
