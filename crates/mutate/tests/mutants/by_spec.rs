//! The smallest instances that break one check, or two.

use std::collections::{BTreeMap, BTreeSet};

use heapwright_mutate::{Input, Kinds};

use crate::case::*;

/// For each class, the sizes of its inputs.
fn sizes(inputs: &[Input]) -> Vec<String> {
    let mut sizes = BTreeMap::<String, BTreeSet<u32>>::new();
    for input in inputs {
        sizes.entry(input.class().to_string()).or_default().insert(input.size);
    }
    sizes.iter().map(|(class, sizes)| format!("{class} {sizes:?}")).collect()
}

#[test]
fn each_check_of_a_red_black_tree_is_broken_alone_at_its_smallest_size() {
    let spec = open(&validator_example("red-black"));
    let predicate = predicate(&spec);
    let (inputs, outcome) = mutate(&predicate, BY_SPEC, 4);
    assert!(inputs.iter().all(|input| input.violations.len() == 1));
    let expected = [
        "balanced {2}",
        "black_root {1}",
        "colored {1}",
        "cycle {1}",
        "no_red_red {3}",
        "ordered {2}",
        "parent_link {1}",
        "sharing {2}",
    ];
    assert_eq!(sizes(&inputs), expected);
    assert_eq!(outcome.unmet, []);
}

#[test]
fn the_search_finds_what_no_single_change_gives() {
    let spec = open(&validator_example("avl"));
    let predicate = predicate(&spec);
    let unbalanced = |kinds| {
        let inputs = mutate(&predicate, kinds, 3).0;
        inputs.iter().filter(|input| input.class().to_string() == "balanced").count()
    };
    // The four chains of three nodes.
    assert_eq!([BY_SPEC, BY_INSTANCE].map(unbalanced), [4, 0]);
}

#[test]
fn a_check_that_others_imply_is_named() {
    let implied = "check child: n.left == null || n.left.key < n.key;\n    subtree(n.right";
    let spec = edited(&validator_example("search-tree"), |text| {
        text.replace("subtree(n.right", implied).replace("n.key < hi", "n.key < hi && lo < hi")
    });
    let predicate = predicate(&spec);
    let unmet = mutate(&predicate, BY_SPEC, 3).1.unmet;
    let named = unmet.iter().map(|unmet| (unmet.checks[0], unmet.in_part));
    assert_eq!(named.collect::<Vec<_>>(), [("ordered", true), ("child", false)]);
    assert_eq!(spec.sources.text(unmet[0].span), "lo < hi");
}

#[test]
fn pairs_break_two_checks_once_each() {
    let spec = open(&validator_example("dlist"));
    let predicate = predicate(&spec);
    let (inputs, _) = mutate(&predicate, Kinds { by_spec: Some(2), ..BY_SPEC }, 3);
    assert!(inputs.iter().all(|input| input.violations.len() == 2));
    let expected = ["back_link + count {1}", "back_link + tail {1}", "count + tail {1}"];
    assert_eq!(sizes(&inputs), expected);
}

#[test]
fn sharing_is_also_given_with_the_count_that_hides_it() {
    let counting = "pred nodes(n: *binary_node) -> int {
        if n == null { return 0; }
        own n;
        return 1 + nodes(n.left) + nodes(n.right);
    }
    pred counted(root: *binary_node, count: int) {
        let found = nodes(root);
        check count: count == found;
    }";
    let path = in_repository("examples/counts/binary-tree.shape");
    let spec = edited(&path, |text| text + counting);
    let predicate = predicate(&spec);
    let (inputs, _) = mutate(&predicate, BY_SPEC, 4);
    let sharing = inputs.iter().filter(|input| input.class().to_string() == "sharing");
    let shapes = sharing.map(|input| (input.instance.heap.objects.len(), input.instance.args[1]));
    assert_eq!(BTreeSet::from_iter(shapes), [(2, 2), (2, 3)].into());
}
