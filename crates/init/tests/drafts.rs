//! Each `cases/NAME.c` and `cases/NAME.java` must give `cases/NAME.shape`. `BLESS=1` rewrites those.

use std::fs;
use std::path::{Path, PathBuf};

use heapwright_c::{CProgram, Options};
use heapwright_init::{draft, java};

/// As `heapwright lint` does it.
fn assert_checks(path: &Path, text: &str) {
    let parsed = heapwright_shape::load_text(path, text).unwrap();
    let mut program = CProgram::open(&parsed.build(), &Options::default()).unwrap();
    if let Err(rejected) = parsed.check(&mut program) {
        panic!("{rejected}");
    }
}

/// Turns on every check that a comment suggests on a line of its own.
fn with_suggestions(text: &str) -> String {
    text.replace("\n    // check ", "\n    check ")
}

#[test]
fn cases() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases");
    let files = fs::read_dir(&folder).unwrap().map(|entry| entry.unwrap().path());
    for source in files.filter(|path| path.extension().is_some_and(|end| end == "c")) {
        let expected = source.with_extension("shape");
        for cc in ["gcc", "clang"] {
            let options = Options { cc: Some(cc.into()), ..Options::default() };
            let text = draft(source.to_str().unwrap(), &folder, &options).unwrap().text;
            if std::env::var_os("BLESS").is_some() && cc == "gcc" {
                fs::write(&expected, &text).unwrap();
            }
            let wanted = fs::read_to_string(&expected).unwrap_or_default();
            assert!(text == wanted, "with {cc}, {} would be:\n{text}", expected.display());
        }
        let text = fs::read_to_string(&expected).unwrap();
        assert_checks(&expected, &text);
        assert_checks(&expected, &with_suggestions(&text));
    }
}

#[test]
fn java_cases() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases");
    let files = fs::read_dir(&folder).unwrap().map(|entry| entry.unwrap().path());
    for source in files.filter(|path| path.extension().is_some_and(|end| end == "java")) {
        let expected = source.with_extension("shape");
        let draft = java::draft(source.to_str().unwrap(), &folder, &Default::default()).unwrap();
        if std::env::var_os("BLESS").is_some() {
            fs::write(&expected, &draft.text).unwrap();
        }
        let wanted = fs::read_to_string(&expected).unwrap_or_default();
        assert!(draft.text == wanted, "{} would be:\n{}", expected.display(), draft.text);
    }
}

fn write(root: &Path, name: &str, text: &str) -> PathBuf {
    let path = root.join(name);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(&path, text).unwrap();
    path
}

#[test]
fn a_header_brings_its_implementation_and_paths_start_from_the_output() {
    let root = tempfile::tempdir().unwrap();
    let header = write(root.path(), "my \"çode\\'/l.h", "struct l; KEY l_length(struct l *);");
    let definition = "struct l { struct l *next; }; int l_length(struct l *l) { return !!l; }";
    write(root.path(), "my \"çode\\'/l.c", definition);
    let output = write(root.path(), "shapes/l.shape", "");
    let options = Options { cflags: vec!["-DKEY=signed int".into()], ..Options::default() };
    let text = draft(header.to_str().unwrap(), output.parent().unwrap(), &options).unwrap().text;
    let declarations = r#"source "../my \"çode\\'/l.h";
source "../my \"çode\\'/l.c";
cflags "'-DKEY=signed int'";
"#;
    assert!(text.contains(declarations) && text.contains("\nop length("), "{text}");
    assert_checks(&output, &text);
}

#[test]
fn unusable_sources() {
    let root = tempfile::tempdir().unwrap();
    let cases = [
        ("none.c", "#include <stdio.h>\nint f(FILE *f);", "defines no struct"),
        ("broken.c", "struct a { missing_t x; };", "broken.c does not compile"),
        ("letters.c", "struct nœud { int x; };", "cannot name `nœud`"),
        ("first.shape", "", "is a shape file"),
    ];
    for (name, text, expected) in cases {
        let path = write(root.path(), name, text);
        let error = draft(path.to_str().unwrap(), root.path(), &Options::default()).unwrap_err();
        assert!(error.to_string().contains(expected), "{name}: {error}");
    }
}
