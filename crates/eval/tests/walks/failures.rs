//! Each way for a walk to fail, and what the reader is told.

use heapwright_shape::FailureKind;

use crate::case::{Case, TREE, values};

#[test]
fn a_false_check_tells_the_whole_story() {
    let case = Case::new(TREE);
    let tree = "tree root=#2; node key=5 left=#3; node key=2 color=1 right=#4; node key=7";
    let failure = case.failure("valid", "#1", tree);
    assert_eq!((failure.kind, failure.check.as_deref()), (FailureKind::Check, Some("ordered")));
    assert_eq!(failure.message, "check `ordered` fails at node#4: `n.key < hi` is false");
    assert_eq!(failure.path.as_deref(), Some("t.root.left.right"));
    assert_eq!(failure.object, Some(case.object(4)));
    assert_eq!(failure.fields, [(case.object(4), 128)]);
    assert_eq!(values(&failure), "lo = 2; n.key = 7; hi = 5");
    assert!(case.spec.sources.text(failure.span).starts_with("check ordered"));
    let calls = [
        "valid(t: tree#1)",
        "subtree(n: node#2, lo: -inf, hi: inf)",
        "subtree(n: node#3, lo: -inf, hi: 5)",
        "subtree(n: node#4, lo: 2, hi: 5)",
    ];
    assert_eq!(failure.calls, calls);

    let red = case.failure("valid", "#1", "tree root=#2; node key=5 left=#3; node");
    assert_eq!(values(&red), "n.left = node#3; n.left.color = RED; n.color = RED");
    assert_eq!(red.fields, [(case.object(2), 0), (case.object(3), 160), (case.object(2), 160)]);

    let tall = case.failure("valid", "#1", "tree root=#2; node key=5 left=#3; node color=1");
    assert_eq!(tall.object, Some(case.object(2)));
    assert_eq!(values(&tall), "l.black = 1; r.black = 0");
}

#[test]
fn unequal_collections_are_told_apart() {
    let case = Case::new(
        "pred sets(k: int) { let before = {0, 1}; let after = {0, 3}; check after == before + {k}; }
         pred seqs(k: int) { let s = [1, k, 1]; check same: s == [1, 1, 2]; }
         pred records(k: int) { let r = { a: {k} }; check r == { a: {1} }; }
         pred odd(n: int) { assume len([i for i in 0..n if i % 2 == 1]) == 0; }",
    );
    let sets = case.failure("sets", "2", "");
    assert_eq!(sets.message, "`after == before + {k}` is false");
    assert_eq!(
        values(&sets),
        "after = {0, 3}; before = {0, 1}; k = 2; before + {k} = {0, 1, 2}; \
         missing from after = {1, 2}; extra in after = {3}"
    );
    let told = |pred, arg| values(&case.failure(pred, arg, ""));
    assert_eq!(told("seqs", "1"), "s = [1, 1, 1]; missing from s = [2]; extra in s = [1]");
    assert_eq!(told("seqs", "2"), "s = [1, 2, 1]; order of s = differs from index 1");
    assert_eq!(told("records", "2"), "r = { a: {2} }; missing from r.a = {1}; extra in r.a = {2}");
    assert!(told("odd", "4").starts_with("n = 4; [i for i in 0..n if i % 2 == 1] = [1, 3]; len("));
    assert!(case.run("odd", "4", "").starts_with("check: the assumption `len("));
}

#[test]
fn a_bad_pointer_is_blamed_on_its_holder() {
    let case = Case::new(TREE);
    for (right, target, message) in [
        ("junk", "node", "is junk, as if it was never initialised"),
        ("13744632839234567864", "node", "is junk, as if it was never initialised"),
        ("64", "node", "is 0x40, which is not the address of any object"),
        ("#3", "node freed", "points to node#3, which has been freed"),
        ("#3+4", "node/48", "is node#3+4, but `node` must be aligned to 8 bytes"),
        ("#3", "node/16", "needs bytes 0..24 of node#3, whose size is 16"),
        ("#3+-8", "node", "needs bytes -8..16 of node#3, whose size is 24"),
        ("#2", "node", "leads to node#2, which is already owned through `t.root`"),
    ] {
        let objects = format!("tree root=#2; node right={right}; {target}");
        let failure = case.failure("valid", "#1", &objects);
        let kind = if right == "#2" { FailureKind::Aliased } else { FailureKind::Dangling };
        assert_eq!(failure.kind, kind);
        assert_eq!(failure.message, format!("`t.root.right` {message}"));
        assert_eq!(failure.path.as_deref(), Some("t.root.right"));
        assert_eq!(failure.object, Some(case.object(2)));
        assert_eq!(failure.fields, [(case.object(2), 64)]);
    }
    assert_eq!(case.run("valid", "0", ""), "null: `t` is null, but `own t` needs an object there");
}

#[test]
fn only_what_is_owned_can_be_read() {
    let case = Case::new(
        "pred peek(t: *tree) -> int { own t; return t.root.key; }
         pred part(n: *node) -> int { own &n.left; return n.key; }",
    );
    let peek = |objects| case.run("peek", "#1", objects);
    let cannot = "unowned: `t.root.key` cannot be read:";
    assert_eq!(peek("tree"), format!("{cannot} `t.root` is null"));
    assert!(peek("tree root=junk").starts_with(&format!("{cannot} `t.root` is junk")));
    assert!(peek("tree root=#2; node freed").ends_with("node#2, which has been freed"));
    assert_eq!(
        peek("tree root=#2; node"),
        format!("{cannot} nothing has owned node#2 (`t.root`) yet")
    );
    let part = case.failure("part", "#1", "node");
    assert!(part.message.ends_with("nothing has owned that part of node#1 (`n`) yet"));
    assert_eq!(part.fields, [(case.object(1), 128)]);
}

#[test]
fn a_call_that_makes_no_progress_is_a_cycle() {
    let case = Case::new(
        "pred chase(l: *link) { if l == null { return; } if !owned(l) { own l; } chase(l.next); }
         pred twice_over(l: *link) { chase(l); chase(l); }",
    );
    assert_eq!(case.run("twice_over", "#1", "link next=#2; link"), "()");
    let failure = case.failure("chase", "#1", "link next=#2; link next=#1");
    assert_eq!(failure.kind, FailureKind::Cycle);
    assert_eq!(
        failure.message,
        "`chase(l: link#1)` is called again while it is still running, \
         and nothing has been owned since"
    );
    assert_eq!(failure.object, Some(case.object(2)));
}

#[test]
fn a_shared_predicate_allows_sharing_but_no_cycle() {
    let case = Case::new(
        "shared pred dag(n: *node) -> int {
             if n == null { return 0; }
             own n;
             return 1 + dag(n.left) + dag(n.right);
         }",
    );
    let shared = "node left=#2 right=#2; node left=#3 right=#3; node";
    assert_eq!(case.run("dag", "#1", shared), "7");
    assert_eq!(case.walk("dag", "#1", shared).size, 3);
    assert_eq!(
        case.run("dag", "#1", "node left=#2; node right=#1"),
        "cycle: `dag(n: node#1)` is called again while it is still running"
    );
}

#[test]
fn paths_read_as_the_user_would_write_them() {
    let case = Case::new(
        "view tagged.up: *tagged = word & ~3;
         pred items(l: *link) {
             let e = container_of(l, item, link);
             own e;
             items(e.link.next);
         }
         pred buckets() { own &table; for i in 0..4 { if table[i] != null { own table[i]; } } }
         pred global() { own &forest; own forest.root; }
         pred slot(p: **node) { own p; own *p; own (*p).left; }
         pred member(t: *tree) { slot(&t.root); }
         pred masked(t: *tagged) { own t; masked((t.word & ~3) as *tagged); }
         pred viewed(t: *tagged) { own t; viewed(t.up); }",
    );
    for (pred, args, objects, path) in [
        (
            "items",
            "#1+8",
            "item link.next=#2+8; item link.next=junk",
            "container_of(l.next.next, item, link)",
        ),
        ("buckets", "", "table [2]=junk", "table[2]"),
        ("global", "", "", "forest.root"),
        ("slot", "#1", "tree root=#2; node", "(*p).left"),
        ("member", "#1", "tree root=#2; node", "t.root.left"),
        ("masked", "#1", "tagged word=#2+1; tagged word=#1+2", "t.word.word"),
        ("viewed", "#1", "tagged word=#2+1; tagged word=3", "t.up.up"),
    ] {
        assert_eq!(case.failure(pred, args, objects).path.as_deref(), Some(path));
    }
}
