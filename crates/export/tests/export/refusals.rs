//! What a target cannot say is named, with its place, and marked in the text.

use heapwright_export::{Options, Target, export};

use crate::open;

const PREDICATES: &str = "
pure hash;
pred hashes(c: *cell) { own c; check spread: hash(c.key) == 0; check c.next == null; }
pred hashed_result(c: *cell) -> { key: int, code: int } { own c; return { key: c.key, code: hash(c.key) }; }
pred overlaid(v: *variant) { own v; }
pred above(v: *variant) { overlaid(v); }
pred packed(f: *flags) { own f; }
pred ranged(v: *vector) { own v; own v.items[0..v.count]; }
pred inside(i: *item) { own i; check loops: i.link.next == &i.link; }
pred stray(c: *cell) { check far: c.key == 0; }
pred seen(c: *cell) { own c; check closed: owned(c.next); }
shared pred dag(t: *tree) { own t; }
pred ahead(c: *cell, n: int) { if n > 0 { check c.key > 0; ahead(c.next, n - 1); } }
pred pieces(a: *int, i: int) { own a[i..i + 1]; if i < 2 { check up: i == 0 || a[i - 1] < a[i]; pieces(a, i + 1); } }
pred behind(c: *cell) { own c; ahead(c, 2); }
";

/// A predicate, the target, and for each omission its part, its cause and the text at its place.
const CASES: &[(&str, Target, &[[&str; 3]])] = &[
    (
        "hashes",
        Target::VeriFast,
        &[["check `spread` of `hashes`", "function `hash`", "hash(c.key)"]],
    ),
    (
        "hashed_result",
        Target::SmtLib,
        &[["result `code` of `hashed_result`", "function `hash`", "hash(c.key)"]],
    ),
    (
        "above",
        Target::VeriFast,
        &[["`overlaid`", "a union", "own v"], ["`above`", "call of `overlaid`", "overlaid(v)"]],
    ),
    ("packed", Target::VeriFast, &[["`packed`", "bit-field `flags.low`", "own f"]]),
    ("packed", Target::SmtLib, &[]),
    ("ranged", Target::SmtLib, &[["`ranged`", "range of an array", "own v.items"]]),
    ("inside", Target::SmtLib, &[["check `loops` of `inside`", "middle of an object", "&i.link"]]),
    ("stray", Target::VeriFast, &[["check `far` of `stray`", "read of `key`", "c.key"]]),
    ("seen", Target::SmtLib, &[["check `closed` of `seen`", "`owned`", "owned(c.next)"]]),
    ("pieces", Target::VeriFast, &[["check `up` of `pieces`", "several pieces", "own a["]]),
    ("dag", Target::VeriFast, &[["`dag`", "`shared`", "dag"]]),
    (
        "behind",
        Target::VeriFast,
        &[["`ahead`", "a read of", "ahead(c.next"], ["`behind`", "a read of", "ahead(c, 2)"]],
    ),
];

#[test]
fn omissions_are_named_placed_and_marked() {
    let spec = open("crates/export/tests/export/language.shape", PREDICATES);
    for &(name, target, expected) in CASES {
        let pred = spec.preds.iter().position(|pred| pred.name == name).unwrap();
        let exported =
            export(&spec, &[pred], Options { target, results: true, malloc_blocks: false });
        assert_eq!(exported.omissions.len(), expected.len(), "{name}: {:?}", exported.omissions);
        for (omission, [part, cause, text]) in exported.omissions.iter().zip(expected) {
            assert_eq!(omission.part, *part);
            assert!(omission.cause.what.contains(cause), "{omission:?}");
            assert!(spec.sources.text(omission.cause.span).starts_with(text), "{omission:?}");
            assert!(exported.text.contains(&format!("LEFT OUT: {part}")), "{}", exported.text);
        }
    }
}
