//! Familiar structures, whole and broken. The test writes their pictures to
//! `target/tmp/pictures`, to be looked at after a change to the layout.

use heapwright_draw::graph::Graph;
use heapwright_draw::layout::lay_out;
use heapwright_draw::{Culprit, dot, finding};
use heapwright_heap::JUNK;

use crate::sketch::{Sketch, assert_boxes_apart, at, wires_through_boxes};

pub type Change = (Sketch, Sketch, Culprit);

/// A search tree of `keys`, inserted in order into objects 1 and up. `nil` stands for null.
fn grow(s: &mut Sketch, keys: &[u64], nil: u64, [left, right, parent]: [&str; 3], link: u64) {
    let first = s.heap.objects.len();
    let mut children = vec![[None; 2]; keys.len()];
    for (new, &key) in keys.iter().enumerate() {
        s.add(
            "node",
            &[("key", key), ("colour", key / 10 % 2), (left, nil), (right, nil), (parent, nil)],
        );
        let mut above = 0;
        while above != new {
            let side = usize::from(key > keys[above]);
            let below = *children[above][side].get_or_insert(new);
            if below == new {
                s.set(first + above, &[([left, right][side], at(first + new) + link)]);
                s.set(first + new, &[(parent, at(first + above) + link)]);
            }
            above = below;
        }
    }
}

const LINKS: [&str; 3] = ["left", "right", "parent"];

pub fn tree(keys: &[u64]) -> Sketch {
    let mut s = Sketch::default();
    s.record("node", "key:int colour:colour parent:*node left:*node right:*node");
    s.record("tree", "root:*node size:int");
    s.add("tree", &[("root", at(1)), ("size", keys.len() as u64)]);
    grow(&mut s, keys, 0, LINKS, 0);
    s.root("t", "*tree", at(0));
    s
}

/// An insertion whose left rotation forgets one parent pointer.
pub fn rotation() -> Change {
    let mut before = tree(&[30, 10, 60, 50, 70]);
    before.root("key", "int", 80);
    let mut after = before.clone();
    let new = after.add("node", &[("key", 80), ("parent", at(5))]);
    after.set(0, &[("root", at(3)), ("size", 6)]);
    after.set(1, &[("right", at(4)), ("parent", at(3)), ("colour", 0)]);
    after.set(3, &[("left", at(1)), ("parent", 0), ("colour", 1)]);
    after.set(5, &[("right", at(new))]);
    after.root("result", "*node", at(new));
    let fields = vec![(4, after.bit(4, "parent"))];
    (before, after, Culprit { object: Some(4), fields, label: "parent_link".into() })
}

pub fn sentinel_tree() -> Sketch {
    let mut s = Sketch::default();
    s.record("node", "key:int colour:colour left:*node right:*node parent:*node");
    let nil = s.global("nil", "node");
    s.set(nil, &[("colour", 1), ("left", at(nil)), ("right", at(nil))]);
    grow(&mut s, &[50, 20, 70, 10, 30, 80, 40], at(nil), LINKS, 0);
    s.root("root", "*node", at(1));
    s
}

fn intrusive_tree() -> Sketch {
    let mut s = Sketch::default();
    s.record("rb_node", "up:word left:*rb_node right:*rb_node").record("rb_root", "top:*rb_node");
    s.record("node", "key:int colour:colour rb:rb_node");
    s.add("rb_root", &[("top", at(1) + 8)]);
    grow(&mut s, &[50, 20, 70, 10, 30, 80], 0, ["rb.left", "rb.right", "rb.up"], 8);
    s.set(2, &[("rb.up", at(1) + 9)]);
    s.root("root", "*rb_root", at(0));
    s
}

pub fn list(length: usize) -> Sketch {
    let mut s = Sketch::default();
    s.record("cell", "value:int next:*cell");
    for index in 0..length {
        let next = if index + 1 < length { at(index + 1) } else { 0 };
        s.add("cell", &[("value", index as u64 * 3), ("next", next)]);
    }
    s.root("head", "*cell", at(0));
    s
}

/// A removal that frees a cell without unlinking it.
pub fn dangling() -> Change {
    let before = list(4);
    let mut after = before.clone();
    after.heap.objects[2].freed = true;
    let fields = vec![(1, after.bit(1, "next"))];
    (before, after, Culprit { object: None, fields, label: "use after free".into() })
}

pub fn doubly_linked() -> Sketch {
    let mut s = Sketch::default();
    s.record("item", "prev:*item next:*item name:*char").record("list", "head:*item tail:*item");
    s.add("list", &[("head", at(1)), ("tail", at(4))]);
    for i in 1..=4 {
        let (prev, next) = (if i > 1 { at(i - 1) } else { 0 }, if i < 4 { at(i + 1) } else { 0 });
        s.add("item", &[("prev", prev), ("next", next), ("name", at(i + 4))]);
    }
    for name in ["ada", "a longer \"name\"\n", "bob", "<eve>"] {
        s.string(name.as_bytes());
    }
    s.root("list", "*list", at(0));
    s
}

pub fn ring(length: usize) -> Sketch {
    let mut s = Sketch::default();
    s.record("list_head", "next:*list_head prev:*list_head").record("job", "id:int link:list_head");
    let link =
        |i: usize| if i.is_multiple_of(length + 1) { at(0) } else { at(i % (length + 1)) + 8 };
    s.add("list_head", &[("next", link(1)), ("prev", link(length))]);
    for i in 1..=length {
        s.add("job", &[("id", i as u64), ("link.next", link(i + 1)), ("link.prev", link(i - 1))]);
    }
    s.root("head", "*list_head", at(0));
    s
}

pub fn tail_queue() -> Sketch {
    let mut s = Sketch::default();
    s.record("entry", "tqe_next:*task tqe_prev:**task").record("task", "id:int link:entry");
    s.record("queue", "tqh_first:*task tqh_last:**task");
    s.add("queue", &[("tqh_first", at(1)), ("tqh_last", at(3) + 8)]);
    for i in 1..=3 {
        let (prev, next) =
            (if i > 1 { at(i - 1) + 8 } else { at(0) }, if i < 3 { at(i + 1) } else { 0 });
        s.add("task", &[("id", i as u64), ("link.tqe_next", next), ("link.tqe_prev", prev)]);
    }
    s.root("q", "*queue", at(0));
    s.root("elm", "*task", at(2));
    s
}

fn array_heap() -> Change {
    let mut before = Sketch::default();
    before.record("heap", "items:*int size:int capacity:int");
    before.add("heap", &[("items", at(1)), ("size", 6), ("capacity", 8)]);
    before.sized("int", 32);
    for (index, value) in [2, 5, 3, 9, 6, 14, JUNK, JUNK].into_iter().enumerate() {
        before.set(1, &[(&format!("[{index}]"), value)]);
    }
    before.root("h", "*heap", at(0));
    before.root("x", "int", 1);
    let mut after = before.clone();
    after.set(0, &[("size", 7)]);
    after.set(1, &[("[2]", 1), ("[6]", 3)]);
    (before, after, Culprit { object: None, fields: vec![(1, 64)], label: "ordered".into() })
}

pub fn hash_table() -> Sketch {
    let mut s = Sketch::default();
    s.record("entry", "key:int next:*entry").record("table", "count:int buckets:**entry");
    s.add("table", &[("count", 7), ("buckets", at(1))]);
    s.sized("*entry", 64);
    let mut heads = [0; 8];
    for key in [8, 16, 3, 12, 20, 28, 7] {
        let head = &mut heads[key as usize % 8];
        *head = at(s.add("entry", &[("key", key), ("next", *head)]));
        s.set(1, &[(&format!("[{}]", key % 8), *head)]);
    }
    s.root("table", "*table", at(0));
    s
}

pub fn skip_list() -> Sketch {
    let mut s = Sketch::default();
    s.record("tower", "key:int next:*tower[]");
    let heights = [4, 1, 2, 1, 4, 1, 3];
    for (index, &height) in heights.iter().enumerate() {
        s.sized("tower", 8 + 8 * height);
        s.set(index, &[("key", index as u64 * 10)]);
        for level in 0..height {
            let next = (index + 1..heights.len()).find(|&next| heights[next] > level);
            s.set(index, &[(&format!("next[{level}]"), next.map_or(0, at))]);
        }
    }
    s.root("list", "*tower", at(0));
    s
}

/// Sharing, a cycle, a self-loop, a wild pointer, junk and a leaked subtree.
pub fn corrupt() -> Change {
    let before = tree(&[50, 20, 80, 10, 30, 70, 90, 95]);
    let mut after = before.clone();
    after.set(3, &[("left", at(5)), ("right", 0xdead_beef)]);
    after.set(4, &[("left", at(1)), ("right", at(4))]);
    after.heap.objects[6].freed = true;
    after.add("node", &[("key", JUNK), ("left", JUNK), ("right", JUNK)]);
    (before, after, Culprit { object: Some(5), fields: Vec::new(), label: "aliased".into() })
}

fn b_tree() -> Sketch {
    let mut s = Sketch::default();
    s.record("page", "count:int keys:int[3] child:*page[4]");
    s.add("page", &[("count", 2), ("keys[0]", 20), ("keys[1]", 40)]);
    for i in 0..3 {
        let leaf = s.add("page", &[("count", 1), ("keys[0]", 10 + 20 * i)]);
        s.set(0, &[(&format!("child[{i}]"), at(leaf))]);
    }
    s.root("root", "*page", at(0));
    s
}

#[test]
fn no_box_meets_another_box_or_a_passing_wire() {
    let mut lasso = list(4);
    lasso.set(3, &[("next", at(1))]);
    let mut from_a_link = ring(3);
    from_a_link.root("pos", "*list_head", at(2) + 8);
    let still = |sketch| (sketch, None, Culprit::default());
    let changed = |(before, after, culprit): Change| (before, Some(after), culprit);
    let samples = [
        ("rotation", changed(rotation())),
        ("dangling", changed(dangling())),
        ("array-heap", changed(array_heap())),
        ("corrupt", changed(corrupt())),
        ("first-job", changed((ring(0), ring(1), Culprit::default()))),
        ("sentinel", still(sentinel_tree())),
        ("intrusive-tree", still(intrusive_tree())),
        ("lasso", still(lasso)),
        ("doubly-linked", still(doubly_linked())),
        ("ring", still(from_a_link)),
        ("tail-queue", still(tail_queue())),
        ("hash-table", still(hash_table())),
        ("skip-list", still(skip_list())),
        ("b-tree", still(b_tree())),
    ];
    let folder = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join("pictures");
    std::fs::create_dir_all(&folder).unwrap();
    for (name, (before, after, culprit)) in &samples {
        let after = after.as_ref().map(Sketch::scene);
        let subtitle = if after.is_some() { "the heap before and after one call" } else { "" };
        let svg = finding(name, subtitle, &before.scene(), after.as_ref(), culprit);
        std::fs::write(folder.join(format!("{name}.svg")), &svg).unwrap();
        std::fs::write(folder.join(format!("{name}.dot")), dot(&before.scene(), name)).unwrap();
        roxmltree::Document::parse(&svg).expect(name);
    }
    for (name, (before, after, culprit)) in &samples {
        let last =
            Graph::read(&after.as_ref().unwrap_or(before).scene(), Some(&before.scene()), culprit);
        for layout in lay_out(&[&before.graph(), &last]) {
            assert_boxes_apart(&layout, name);
            assert_eq!(wires_through_boxes(&layout), 0, "{name}");
        }
    }
}
