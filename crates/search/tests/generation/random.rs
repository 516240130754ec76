//! Predicates put together at random from the lines that people write, each checked by the oracles.

use std::fmt::Write;

use heapwright_search::Bounds;
use rand_core::{Rng, SeedableRng};
use rand_pcg::Pcg64;

use crate::case::{Case, in_crate};

const AT_THE_END: &[&str] =
    &["check d <= 2;", "check lo < hi;", "check up == null || up.key != 1;"];
const ON_THE_WAY_DOWN: &[&str] = &[
    "check n.parent == up;",
    "check n.parent == null || n.parent == up || n.parent == n;",
    "check lo < n.key && n.key < hi;",
    "check lo < n.key && n.key < hi;",
    "check lo < n.key;",
    "check n.key <= hi;",
    "check up == null || up.key <= n.key;",
    "check up == null || up.left == n || n.color == RED;",
    "check n.color == BLACK || (up != null && up.color == BLACK);",
    "check n.height == d;",
    "check n.height in d..=d + 1;",
    "check n.key != t.count;",
    "check n.left != n.right || n.color == RED;",
    "check d < 2;",
    "if n.color == RED { check n.left == null; }",
    "if n.key > 0 { check n.height == 7; }",
];
const ON_THE_WAY_UP: &[&str] = &[
    "check l.h == r.h;",
    "check abs(l.h - r.h) <= 1;",
    "check n.height == l.h + r.h;",
    "check len(l.keys) >= len(r.keys);",
    "check n.height == len(l.nodes + r.nodes);",
    "check !(n.key in l.keys);",
    "check lo < n.key && n.key < hi;",
    "check n.left == null || n.left.key < n.key;",
    "check n.left == null || n.left.parent == n;",
    "check l.last == null || l.last.key <= n.key;",
    "check n.parent == l.last;",
    "check n.parent in l.nodes || n.parent == null;",
    "check len(sort(l.keys)) < 2;",
    "for k in r.keys { check k >= n.key; }",
];
const AT_THE_ROOT: &[&str] = &[
    "check t.count == len(all.keys);",
    "check t.count == len(all.nodes);",
    "check t.count == all.h;",
    "check t.count < k;",
    "check k in all.keys;",
    "check !(k in all.keys);",
    "check k > all.h;",
    "check p in all.nodes;",
    "check p == all.last;",
    "check p != null;",
    "check t.root == null || t.root.key > 0;",
    "check t.root == null || t.root.color == BLACK;",
    "check all.last == null || all.last.key <= k;",
    "check sum(all.keys) != 2;",
    "check len(all.keys) == 0 || sort(all.keys)[0] < k;",
];
const BELOW_THE_CALL: &[&str] =
    &["len(keys) > 0", "len(all.keys) > 0", "len(sorted) > 0", "t.count > 0", "p.key > 0", "k > 0"];
const ON_ARRAYS: &[&str] = &[
    "check a[i] <= a[i / 2];",
    "check i == 0 || a[i - 1] < a[i];",
    "check a[i] < k || a[i] >= a[0];",
    "check a[i] > 0 || (a[0] < 2 && k > 0);",
    "check a[i] != k;",
    "check a[i] == k || a[i] == 1;",
    "check a[i] in 1..3;",
    "check a[a[i]] >= a[i];",
    "if a[i] >= 1 { check a[0] > a[i]; }",
    "if k < a[i] { check k > 0; }",
    "check len([x for x in a[0..n] if x < 1]) <= 1;",
    "check sort(a[0..n])[i] <= a[0];",
    "check sort(a[0..i]) + [k] >= a[0..n];",
];

struct Author(Pcg64);

impl Author {
    fn one<'a>(&mut self, of: &[&'a str]) -> &'a str {
        of[self.0.next_u32() as usize % of.len()]
    }

    fn some(&mut self, of: &[&str], most: u32) -> String {
        let count = self.0.next_u32() % (most + 1);
        (0..count).map(|_| self.one(of)).collect::<Vec<_>>().join("\n    ")
    }

    fn tree(&mut self, name: &str) -> String {
        let kind = self.one(&["seq", "set"]);
        let of =
            |item: &str| if kind == "seq" { format!("[{item}]") } else { format!("{{{item}}}") };
        let result = format!("{{ h: int, keys: {kind}<int>, nodes: {kind}<*node>, last: *node }}");
        let (none, key, node) = (of(""), of("n.key"), of("n"));
        let left = self.one(&["lo, n.key", "lo, n.key", "lo, n.key", "lo, hi", "n.key, hi"]);
        let right = self.one(&["n.key, hi", "n.key, hi", "n.key, hi", "lo, hi", "n.key, inf"]);
        let (second, depth) =
            (self.one(&["n.right", "n.right", "null"]), self.one(&["d", "d + 1"]));
        let height =
            self.one(&["0", "1 + max(l.h, r.h)", "l.h + (n.color == RED ? 0 : 1)", "n.key"]);
        let last = self.one(&["n", "null", "n.right == null ? n : r.last", "n.left"]);
        let bounds = self.one(&["-inf, inf", "-inf, inf", "0, inf", "k, inf", "-inf, t.count"]);
        let counted = self.one(&["", "", "", "", "size 1;"]);
        let (end, down) = (self.some(AT_THE_END, 1), self.some(ON_THE_WAY_DOWN, 3));
        let (up, root) = (self.some(ON_THE_WAY_UP, 2), self.some(AT_THE_ROOT, 2));
        let (sorted, below) = (self.one(&["[0]", "sort(keys)"]), self.one(BELOW_THE_CALL));
        format!(
            "pred {name}_walk(n: *node, up: *node, lo: int, hi: int, d: int, t: *tree) -> {result} {{
    if n == null {{ {end} return {{ h: 0, keys: {none}, nodes: {none}, last: null }}; }}
    own n; {counted}
    {down}
    let l = {name}_walk(n.left, n, {left}, {depth}, t);
    let r = {name}_walk({second}, n, {right}, {depth}, t);
    {up}
    return {{
        h: {height}, keys: l.keys + {key} + r.keys, nodes: l.nodes + {node} + r.nodes, last: {last},
    }};
}}
op {name}(t: *tree, p: *node, k: int) {{
    own t;
    let all = {name}_walk(t.root, null, {bounds}, 0, t);
    let keys = all.keys;
    let sorted = {sorted};
    {root}
    call touch_two(t, p);
    check {below};
}}\n"
        )
    }

    fn array(&mut self, name: &str) -> String {
        let (each, result) =
            (self.some(ON_ARRAYS, 3), self.one(&["[k]", "a[0..n]", "sort(a[0..n])"]));
        format!(
            "pred {name}(a: *int, n: int, k: int) -> seq<int> {{
    size n;
    own a[0..n];
    for i in 0..n {{ {each} }}
    return {result};
}}\n"
        )
    }
}

/// Examines the predicates with these seeds, and gives how many instances they had.
pub fn examine(seeds: std::ops::Range<u64>, sizes: u32) -> usize {
    let write = |seed: u64| {
        let (mut author, name) = (Author(Pcg64::seed_from_u64(seed)), format!("seed{seed}"));
        if seed % 4 == 3 { author.array(&name) } else { author.tree(&name) }
    };
    let mut text = String::from("source \"types.h\";\n");
    seeds.clone().for_each(|seed| write!(text, "{}", write(seed)).unwrap());
    let case = Case::with_text(&in_crate("tests/cases/random.shape"), text);
    let examine = |seed| {
        let trial = case.named(&format!("seed{seed}"));
        let count = |size| trial.examine(Bounds::new(size, Some(3))).unwrap().1;
        let counted = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
            (0..sizes).map(count).sum::<usize>()
        }));
        counted.unwrap_or_else(|_| panic!("in\n{}", write(seed)))
    };
    seeds.map(examine).sum()
}

#[test]
fn random_predicates_satisfy_the_oracles() {
    assert!(examine(0..60, 3) > 1000);
}
