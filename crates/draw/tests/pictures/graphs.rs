//! What pictures say: names, values, marks, and what is left out.

use heapwright_draw::{Culprit, dot, finding, svg};
use heapwright_heap::{JUNK, Patch, Signature, Symbol, Types};

use crate::samples::{self, Change};
use crate::sketch::{Sketch, at, named, words};

fn picture((before, after, culprit): Change) -> String {
    finding("", "", &before.scene(), Some(&after.scene()), &culprit)
}

#[test]
fn changes_new_objects_and_the_culprit_are_marked() {
    let svg = picture(samples::rotation());
    assert_eq!(named(&svg, "object new"), ["node#7"]);
    assert_eq!(named(&svg, "object culprit"), ["node#5"]);
    assert_eq!(named(&svg, "cell culprit"), ["parent"]);
    assert_eq!(named(&svg, "cell changed").len(), 9);
    assert!(named(&svg, "wire changed").contains(&"node#4.left".into()));
    assert_eq!(words(&svg, "legend"), ["culprit: parent_link", "changed", "new", "back pointer"]);
    assert!(words(&svg, "panel").contains(&"key = 80".into()));
    assert!(words(&svg, "label").contains(&"result".into()));
}

#[test]
fn a_plain_picture_has_no_legend() {
    assert!(words(&svg(&samples::list(3).scene(), "list"), "legend").is_empty());
}

#[test]
fn a_freed_object_is_a_ghost_only_while_something_points_to_it() {
    let svg = picture(samples::dangling());
    assert_eq!(named(&svg, "object freed"), ["cell#3"]);
    assert_eq!(named(&svg, "wire dangling"), ["cell#2.next"]);
    assert_eq!(named(&svg, "object unreachable"), ["cell#4"]);

    let svg = picture(samples::corrupt());
    assert!(named(&svg, "object freed").is_empty());
    assert!(words(&svg, "panel").contains(&"freed: node#7".into()));
}

#[test]
fn values_read_as_they_would_in_source() {
    let mut s = Sketch::default();
    let signature = Signature { params: Vec::new(), result: Types::INT, variadic: false };
    let ty = s.schema.types.function(signature);
    s.schema.symbols.push(Symbol { name: "compare".into(), ty, unit: 0 });
    s.heap.allocate(ty, 0);
    s.record("r", "c:colour n:int j:int s:char[4] d:double f:*void w:*r z:*r t:word");
    let numbers = [("c", 1), ("n", u64::MAX), ("j", JUNK), ("d", 1.5f64.to_bits())];
    let object = s.add("r", &numbers);
    s.set(object, &[("s[0]", 97), ("s[1]", 10), ("f", at(0)), ("w", 0xbad), ("t", at(1) | 1)]);
    let graph = s.graph();
    let [node] = &graph.nodes[..] else { panic!("a function has no box") };
    let values: Vec<String> = node.cells.iter().map(|cell| cell.value.text()).collect();
    assert_eq!(values, ["BLACK", "-1", "junk", r#""a\n""#, "1.5", "compare", "0xbad", "∅", "|1"]);
    assert_eq!((node.title.as_str(), node.links().count()), ("r#1", 1));
}

#[test]
fn a_global_appears_only_when_it_takes_part() {
    let mut s = Sketch::default();
    s.record("box", "p:*int");
    let [_, patched, stub] = ["idle", "patched", "stub"].map(|name| s.global(name, "int"));
    s.heap.patches.push(Patch { object: patched as u32, bits: 0..32 });
    s.heap.objects[stub].size = 0;
    s.add("box", &[("p", at(stub))]);
    assert_eq!(named(&svg(&s.scene(), ""), "object"), ["patched", "stub", "box#1"]);
}

#[test]
fn a_long_array_is_elided_around_its_change() {
    let mut before = Sketch::default();
    before.sized("int", 4000);
    before.root("a", "*int", at(0));
    let mut after = before.clone();
    after.set(0, &[("[700]", 5)]);
    let svg = picture((before, after, Culprit::default()));
    assert_eq!(named(&svg, "cell changed"), ["[700]"]);
    assert!(named(&svg, "cell").len() < 20);
}

#[test]
fn names_are_escaped() {
    let name = "<a&\"b\\N>";
    let mut s = Sketch::default();
    s.record(name, &format!("{name}:int"));
    s.add(name, &[]);
    s.root(name, &format!("*{name}"), at(0));
    let culprit = Culprit { object: Some(0), fields: Vec::new(), label: name.into() };
    let svg = finding(name, "\0\u{1b}\u{ffff}]]>", &s.scene(), None, &culprit);
    assert_eq!(named(&svg, "object"), [format!("{name}#1")]);
    assert_eq!(words(&svg, "label"), [name]);
    let dot = dot(&s.scene(), name);
    assert_eq!(dot.matches(r"&lt;a&amp;&quot;b\\N&gt;").count(), 4);
    assert!(!dot.contains("<a&"));
}

#[test]
fn dot_lists_children_in_field_order() {
    let dot = dot(&samples::tree(&[20, 30, 10]).scene(), "tree");
    let place = |edge| dot.find(edge).expect(edge);
    assert!(place("n1:c3 -> n3") < place("n1:c4 -> n2"));
    assert_eq!(dot.matches("constraint=false").count(), 2);
}

#[test]
fn a_big_heap_keeps_what_matters_and_counts_the_rest() {
    let before = samples::list(20_000);
    let mut after = before.clone();
    after.set(9_000, &[("value", 1)]);
    let svg = picture((before, after, Culprit { object: Some(15_000), ..Culprit::default() }));
    let shown = named(&svg, "object");
    assert_eq!(shown.len(), 500);
    assert!(["cell#1", "cell#9001", "cell#15001"].iter().all(|n| shown.contains(&n.to_string())));
    assert_eq!(svg.matches("19500 objects left out").count(), 2);
}

#[test]
fn a_pool_that_changes_throughout_still_makes_a_small_picture() {
    let mut before = samples::list(1);
    let pool = before.sized("cell", 16 * 10_000);
    before.set(0, &[("next", at(pool))]);
    let mut after = before.clone();
    for index in 0..9_999 {
        after.heap.set_bits(pool, index * 128 + 64, 64, at(pool) + (index + 1) * 16);
    }
    let svg = picture((before, after, Culprit::default()));
    assert_eq!(named(&svg, "cell changed").len(), 96);
    assert!(named(&svg, "cell").len() < 300);
}

#[test]
fn an_empty_heap_says_so() {
    let mut s = Sketch::default();
    s.root("root", "*node", 0);
    assert_eq!(words(&svg(&s.scene(), ""), "panel"), ["root = ∅ · no objects"]);
}
