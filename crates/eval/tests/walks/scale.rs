//! Long lists and endless walks: no stack overflows, and every walk ends.

use heapwright_eval::Value;
use heapwright_heap::{Instance, address};

use crate::case::Case;

const LIST: &str = "
pred list(l: *link, depth: int) -> { order: seq<int>, all: set<int> } {
    if l == null { return { order: [], all: {} }; }
    own l;
    let rest = list(l.next, depth + 1);
    return { order: [depth] + rest.order, all: rest.all + {depth * 7919 % 100003} };
}";

/// `length` links, of which the last points to `end`.
fn list(case: &Case, length: usize, end: &str) -> Instance {
    let mut input = case.input("#1 0", "link");
    let (heap, first) = (&mut input.heap, case.object(1));
    for _ in 1..length {
        let next = heap.allocate(heap.objects[first].ty, 8);
        heap.set_bits(next - 1, 0, 64, address::of(next));
    }
    heap.set_bits(case.object(length), 0, 64, case.value(end) as u64);
    input
}

#[test]
fn a_long_list_joins_its_collections() {
    let case = Case::new(LIST);
    let walk = case.evaluator().pred(case.pred("list"), &list(&case, 100_000, "0"));
    let Ok(Value::Record(fields)) = &walk.outcome else { panic!("the list is valid") };
    assert_eq!((walk.size, fields[0].elements().unwrap().len()), (100_000, 100_000));
    assert_eq!(fields[1], Value::Seq((0..100_000).map(Value::Int).collect()));
}

#[test]
fn a_deep_failure_is_told_briefly() {
    let case = Case::new(LIST);
    let walk = case.evaluator().pred(case.pred("list"), &list(&case, 50_000, "#3"));
    let failure = walk.failure().unwrap();
    assert_eq!(
        failure.message,
        "`l.next{50000}` leads to link#3, which is already owned through `l.next.next`"
    );
    assert_eq!(failure.calls.len(), 11);
    assert_eq!(failure.calls[5], "… 49991 more calls");
    assert_eq!(failure.calls[10], "list(l: link#3, depth: 50000)");
}

#[test]
fn a_long_winding_path_keeps_its_ends() {
    let case = Case::new(
        "pred zigzag(n: *node, i: int) { own n; zigzag(i % 2 == 0 ? n.left : n.right, i + 1); }",
    );
    let nodes = (2..42).map(|next| format!("node left=#{next} right=#{next};"));
    let path = case.failure("zigzag", "#1 0", &nodes.collect::<String>()).path.unwrap();
    let turns = |count| ".left.right".repeat(count);
    assert_eq!(path, format!("n{}.left.…{}", turns(5), turns(6)));
}

#[test]
fn a_loop_or_a_sequence_without_end_is_not_modelled() {
    let case = Case::new(
        "pred longer(n: int) { for i in 0..n { } }
         pred double(s: seq<int>) { double(s + s); }
         pred wider() { double([0]); }",
    );
    let limit = "of more than 2^24 elements";
    assert_eq!(case.run("longer", "99999999999", ""), format!("not modelled: a range {limit}"));
    assert_eq!(case.run("wider", "", ""), format!("not modelled: a sequence {limit}"));
}

#[test]
#[ignore = "a million unoptimised calls take over 3 GB of stack"]
fn recursion_without_end_is_not_modelled() {
    let case = Case::new("pred deeper(i: int) { deeper(i + 1); }");
    assert_eq!(case.run("deeper", "0", ""), "not modelled: recursion deeper than 1,000,000 calls");
}
