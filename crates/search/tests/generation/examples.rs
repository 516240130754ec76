//! The shape files that the project ships.

use heapwright_heap::Budget;
use heapwright_search::{BigUint, Bounds, Method, Strategy, Subject};

use crate::case::{Case, Trial, in_crate, shape_files};

fn last_pred(case: &Case) -> Trial<'_> {
    Trial { case, subject: Subject::Pred(case.spec.preds.len() - 1) }
}

fn count(trial: Trial, sizes: impl Iterator<Item = u32>, values: Option<u32>) -> BigUint {
    let mut generator = trial.generator(Strategy::Fastest);
    let mut count = |size| generator.space(Bounds::new(size, values), &Budget::default())?.count();
    sizes.map(|size| count(size).unwrap()).sum()
}

#[test]
fn each_count_example_gives_the_count_in_its_header() {
    let files = shape_files(&in_crate("../../examples/counts"));
    assert!(files.len() >= 10);
    for path in files {
        let case = Case::open(&path);
        let words: Vec<_> = case.text.lines().skip(1).take(2).flat_map(|l| l.split(' ')).collect();
        let after = |flag| words.windows(2).find(|w| w[0] == flag).map(|w| w[1].parse().unwrap());
        let sizes = after("--size").map_or_else(|| 0..=after("--max-size").unwrap(), |n| n..=n);
        let (trial, expected) = (last_pred(&case), after("count:").unwrap());
        assert_eq!(count(trial, sizes, after("--values")), expected.into(), "{trial}");
        for size in 0..=4 {
            trial.examine(Bounds::new(size, None)).unwrap();
        }
    }
}

#[test]
fn trees_and_lists_have_their_published_counts() {
    let published: [(&str, &[(u32, u32)]); 6] = [
        ("binary-tree", &[(10, 16_796), (12, 208_012)]),
        ("search-tree", &[(10, 16_796), (12, 208_012)]),
        ("red-black-any-root", &[(1, 2), (2, 2), (3, 3), (4, 8), (5, 14), (6, 20), (9, 122)]),
        ("red-black", &[(1, 1), (2, 2), (3, 2), (4, 4), (5, 8), (6, 16), (8, 56), (9, 90)]),
        ("avl", &[(1, 1), (2, 2), (3, 1), (4, 4), (5, 6)]),
        ("sorted-list", &[(12, 1_352_078)]),
    ];
    for (name, counts) in published {
        let case = Case::open(&in_crate(&format!("../../examples/counts/{name}.shape")));
        for &(size, expected) in counts {
            let found = count(last_pred(&case), size..=size, Some(size));
            assert_eq!(found, expected.into(), "{name} at size {size}");
        }
    }
}

#[test]
fn every_op_of_every_example_has_its_inputs() {
    let folders = in_crate("../../examples").read_dir().unwrap();
    let mut ops = 0;
    for path in folders.flat_map(|folder| shape_files(&folder.unwrap().path())) {
        let case = Case::open(&path);
        for op in 0..case.spec.ops.len() {
            let trial = Trial { case: &case, subject: Subject::Op(op) };
            let mut inputs = 0;
            for size in 0..=3 {
                let examined = trial.examine(Bounds::new(size, None));
                let (method, count) = examined.unwrap_or_else(|error| panic!("{trial}: {error:?}"));
                assert!(!matches!(method, Method::Backtracking(Some(_))), "{trial}: {method:?}");
                inputs += count;
            }
            assert!(inputs > 0, "{trial}");
            ops += 1;
        }
    }
    assert!(ops >= 50, "{ops}");
}

/// Whether walks of the last predicate in `text` were cut off at the limit on objects.
fn is_cut_off(text: &str, strategy: Strategy) -> bool {
    let case =
        Case::with_text(&in_crate("tests/cases/x.shape"), format!("source \"types.h\"; {text}"));
    let observed = last_pred(&case).with_space(strategy, Bounds::new(2, None), |space| {
        space.count().map(|_| space.observed())
    });
    observed.unwrap().object_limit.is_some()
}

#[test]
fn the_limit_on_objects_is_reported_only_where_it_cut_a_walk_off() {
    let counted_down = "pred cells(c: *cell, left: int) {
            if left == 0 { check c == null; return; } own c; cells(c.next, left - 1); }
        pred all(l: *list) { own l; size l.count; cells(l.head, l.count); }";
    let counted_singly =
        "pred cells(c: *cell) { if c == null { return; } own c; size 1; cells(c.next); }
        pred all(l: *list) { own l; cells(l.head); }";
    let in_twenties = "pred cells(c: *cell) -> int { if c == null { return 0; } own c; return 1 + cells(c.next); }
        pred all(l: *list) { own l; size l.count; check cells(l.head) % 20 == l.count; }";
    for strategy in [Strategy::Fastest, Strategy::Backtracking] {
        assert!(!is_cut_off(counted_down, strategy));
        assert!(!is_cut_off(counted_singly, strategy));
        assert!(is_cut_off(in_twenties, strategy));
    }
}

#[test]
fn tables_are_kept_where_backtracking_would_meet_dead_ends() {
    let text = "source \"types.h\"; values node.key in 0..3;
        pred tree(n: *node, lo: int, hi: int) -> { nodes: seq<*node>, levels: int } {
            if n == null { return { nodes: [], levels: 0 }; }
            own n; check lo <= n.key && n.key <= hi;
            let l = tree(n.left, lo, n.key); let r = tree(n.right, n.key, hi);
            check abs(l.levels - r.levels) <= 1 && n.color == (l.levels == r.levels ? RED : BLACK);
            return { nodes: l.nodes + [n] + r.nodes, levels: 1 + max(l.levels, r.levels) }; }
        pred member(root: *node, n: *node) { let all = tree(root, -inf, inf); check n in all.nodes; }";
    let case = Case::with_text(&in_crate("tests/cases/x.shape"), text.into());
    let found = last_pred(&case).with_space(Strategy::Fastest, Bounds::new(8, None), |space| {
        Ok((space.method().clone(), space.count()?))
    });
    // 32 AVL shapes, 45 ascending runs of three values, and 8 members.
    assert_eq!(found.unwrap(), (Method::Tables, (32u32 * 45 * 8).into()));
}
