//! Single changes to valid instances.

use std::collections::HashSet;

use heapwright_mutate::{Describer, Kinds, Validity, single_mutants};
use heapwright_search::Bounds;

use crate::case::*;

#[test]
fn the_published_counts_reproduce() {
    for (name, published) in [("search-tree", [2, 19]), ("avl", [3, 30]), ("red-black", [4, 35])] {
        let spec = open(&validator_example(name));
        let predicate = predicate(&spec);
        let counts = [1, 2].map(|bound| mutate(&predicate, BY_INSTANCE, bound).0.len());
        assert_eq!(counts, published, "{name}");
    }
}

#[test]
fn a_colour_that_is_a_plain_integer_takes_the_values_that_its_check_lists() {
    let edit = |text: String| text + "values node.link.rbe_color in {RB_RED, RB_BLACK};";
    let path = in_repository("examples/bsd-tree/bsd-tree.shape");
    let counts = [open(&path), edited(&path, edit)]
        .map(|spec| mutate(&predicate(&spec), BY_INSTANCE, 3).0.len());
    assert_eq!(counts[0], counts[1]);
}

#[test]
fn each_mutant_of_each_example_is_new_and_fails_first_as_the_explaining_walk_says() {
    let folders = in_repository("examples").read_dir().unwrap().map(|entry| entry.unwrap().path());
    let files = folders.flat_map(|folder| folder.read_dir().into_iter().flatten());
    let shapes = files.map(|entry| entry.unwrap().path());
    let mut examined = 0;
    for path in shapes.filter(|path| path.extension().is_some_and(|end| end == "shape")) {
        let spec = open(&path);
        if !spec.pure.is_empty() {
            continue;
        }
        let (predicate, symbols) = (predicate(&spec), spec.schema.symbols.len());
        let (inputs, outcome) = mutate(&predicate, Kinds { by_instance: true, ..BY_SPEC }, 2);
        assert!(!inputs.is_empty() && outcome.undecided.is_none(), "{path:?}");
        let mut seen = HashSet::new();
        for input in &inputs {
            let instance = &input.instance;
            assert!(seen.insert(instance.canonical(symbols)), "{path:?}: a copy");
            assert_eq!(instance.reachable(symbols).len(), instance.heap.objects.len());
            let walk = predicate.evaluator.foreign(predicate.pred, instance);
            let failure = walk.failure().unwrap_or_else(|| panic!("{path:?}: a valid mutant"));
            let name = failure.check.as_deref().unwrap_or(failure.kind.name());
            assert_eq!(name, input.violations[0].name(), "{path:?}");
        }
        examined += 1;
    }
    assert!(examined >= 25, "{examined}");
}

#[test]
fn the_single_mutants_of_a_list_say_what_changed() {
    let spec = open(&validator_example("dlist"));
    let predicate = predicate(&spec);
    let (valid, _) = mutate(&predicate, Kinds { for_validator: true, ..Kinds::default() }, 1);
    let mut describer = Describer::new(predicate.schema(), predicate.roots());
    let mutants = single_mutants(&predicate, &valid[1].instance, Bounds::new(1, None));
    let lines = mutants.iter().map(|mutant| {
        let change = describer.changed(mutant).unwrap();
        format!("{change} ({})", mutant.class())
    });
    let expected = [
        "l: an object now unreachable -> null (null)",
        "list#1.head: node#2 -> null (count + tail)",
        "list#1.tail: node#2 -> null (tail)",
        "list#1.count: 1 -> 0 (count)",
        "node#2.prev: null -> node#2 (back_link)",
        "node#2.next: null -> node#2 (cycle)",
    ];
    assert_eq!(lines.collect::<Vec<_>>(), expected);
}
