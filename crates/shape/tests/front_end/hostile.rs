//! Odd and broken input gives a clear error, and never a panic.

use std::fs;
use std::path::{Path, PathBuf};

use heapwright_shape::load;

fn diagnose(text: &str) -> String {
    super::diagnose(Path::new("test.shape"), text)
}

fn folder(name: &str) -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("shape").join(name);
    fs::create_dir_all(folder.join("inner")).unwrap();
    folder
}

#[test]
fn files_that_are_not_text_are_named_as_such() {
    let folder = folder("unreadable");
    let error = |name: &str| load(&folder.join(name)).unwrap_err().to_string();
    for (bytes, expected) in [
        (&b"\xff\xfep\0r\0"[..], "it is UTF-16"),
        (b"p\0r\0e\0d\0", "it is UTF-16"),
        (b"// fine\n// caf\xe9\n", "line 2 is not UTF-8"),
        (&vec![b' '; (1 << 20) + 1], "larger than 1 MiB"),
    ] {
        fs::write(folder.join("file"), bytes).unwrap();
        assert!(error("file").contains(expected), "{}", error("file"));
    }
    assert!(error("inner").contains("it is a folder"));
    assert!(error("missing").contains("there is no such file"));
}

#[test]
fn files_that_use_each_other_load_once() {
    let folder = folder("cycle");
    fs::write(folder.join("a.shape"), r#"use "inner/b.shape"; source "a.c";"#).unwrap();
    fs::write(folder.join("inner/b.shape"), r#"use "../a.shape"; source "b.c";"#).unwrap();
    let sources = load(&folder.join("a.shape")).unwrap().build().sources;
    let found: Vec<_> = sources.iter().map(|source| source.folder.join(&source.text)).collect();
    assert_eq!(found, [folder.join("inner/b.c"), folder.join("a.c")]);
}

#[test]
fn other_editors_conventions_are_accepted() {
    let text = "\u{feff}// é\r\npred p(x: int) {\r\n\tcheck x > 0;\r\n}\r\n";
    assert_eq!(diagnose(text), "");
    assert!(diagnose(&text.replace("x > 0", "y > 0")).contains("test.shape:3:8"));
    assert_eq!(diagnose(""), "");
}

#[test]
fn malformed_tokens_are_explained() {
    for (text, expected) in [
        ("/* open", "unclosed comment"),
        ("source \"a.c;\n", "not closed on its line"),
        ("source \"a\\q\";", "unknown escape"),
        ("source \"\\xff\";", "not text"),
        ("#include <a.h>", "unexpected character `#`"),
        ("pred \u{a0}p", "U+00A0"),
        ("'ab'", "one byte"),
        ("1.5", "must be whole"),
        ("09", "not a number in base 8"),
        ("0x", "not a number in base 16"),
        (&"9".repeat(39), "too large"),
    ] {
        assert!(diagnose(text).contains(expected), "{}", diagnose(text));
    }
}

/// Just under the limit must fit the small stack of a test's thread.
#[test]
fn nesting_is_limited_before_the_stack_is() {
    let expression =
        "pred id(x: int) -> int { return x; } pred p(n: *node, x: int, s: seq<int>) { let y = @; }";
    for (frame, open, core, close) in [
        (expression, "(", "x", ")"),
        (expression, "[", "x", "]"),
        (expression, "{ a: ", "x", "}"),
        (expression, "-", "x", ""),
        (expression, "id(", "x", ")"),
        (expression, "abs(", "x", ")"),
        (expression, "s[", "x", "]"),
        (expression, "slots[", "x", "]"),
        (expression, "[x for x in ", "s", "]"),
        (expression, "true ? x : ", "x", ""),
        (expression, "", "x", " + x"),
        (expression, "", "[]", " + [n]"),
        (expression, "", "n", ".left"),
        (expression, "", "x", " as int"),
        ("pred p(b: bool) { @ }", "if b {", "", "}"),
        ("pred p(b: bool) { @ }", "if b { } else ", "{ }", ""),
        ("pred p(s: seq<int>) { @ }", "for x in s {", "", "}"),
        ("pred p(x: @) { }", "seq<", "int", ">"),
        ("pred p(x: @) { }", "*", "int", ""),
    ] {
        let nested = |n| frame.replace('@', &[&open.repeat(n), core, &close.repeat(n)].concat());
        assert_eq!(diagnose(&nested(195)), "", "{open}{core}{close}");
        assert!(diagnose(&nested(20_000)).contains("more than 200 deep"), "{open}{core}{close}");
    }
}

#[test]
fn types_cannot_grow_without_bound() {
    let doubling = "let x = { a: x, b: x };".repeat(100);
    assert!(diagnose(&format!("pred p(x: int) {{ {doubling} }}")).contains("200 parts"));
}

#[test]
fn mutated_files_are_accepted_or_explained() {
    let mut state = 0x9e37_79b9_7f4a_7c15_u64;
    let mut below = |bound: usize| {
        state ^= state << 13;
        state ^= state >> 7;
        state ^= state << 17;
        state as usize % bound
    };
    let rounds = std::env::var("FUZZ_ROUNDS").map_or(100, |rounds| rounds.parse().unwrap());
    let (mut accepted, mut rejected) = (0, 0);
    for (path, text) in super::cases() {
        let pieces: Vec<_> =
            text.split_inclusive(|c: char| !c.is_alphanumeric() && c != '_').collect();
        for _ in 0..rounds {
            let mut mutant: Vec<String> = pieces.iter().map(|&piece| piece.into()).collect();
            for _ in 0..=below(2) {
                let (at, other) = (below(pieces.len()), pieces[below(pieces.len())]);
                let is_word = |c: char| c.is_alphanumeric() || c == '_';
                mutant[at] = match below(6) {
                    0 => String::new(),
                    1 => format!("{other}{}", pieces[at]),
                    2 => ["é", "\"", "\\", "\r", "\0", "&", "*", ".."][below(8)].into(),
                    // Another word in the same place usually gets past the parser.
                    _ => pieces[at].replacen(
                        pieces[at].trim_end_matches(|c| !is_word(c)),
                        other.trim_end_matches(|c| !is_word(c)),
                        1,
                    ),
                };
            }
            let report = super::diagnose(&path, &mutant.concat());
            if report.starts_with("error") {
                assert!(report.contains("-->"), "{report}");
                rejected += 1;
            } else {
                accepted += 1;
            }
        }
    }
    assert!(accepted > 0 && rejected > 0);
}
