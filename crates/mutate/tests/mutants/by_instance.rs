//! Single changes to valid instances.

use std::collections::HashSet;
use std::ops::ControlFlow;

use heapwright_eval::{Evaluator, Inquiry};
use heapwright_heap::{Budget, Instance};
use heapwright_mutate::{Describer, Kinds, Predicate, Validity, single_mutants};
use heapwright_search::{Bounds, Generator, Strategy, Subject};
use heapwright_shape::NoPureFunctions;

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
fn each_mutant_of_each_example_is_new_and_fails_as_the_plain_evaluator_says() {
    let folders = in_repository("examples").read_dir().unwrap().map(|entry| entry.unwrap().path());
    let files = folders.flat_map(|folder| folder.read_dir().into_iter().flatten());
    let shapes = files.map(|entry| entry.unwrap().path());
    let mut examined = 0;
    for path in shapes.filter(|path| path.extension().is_some_and(|end| end == "shape")) {
        if heapwright_shape::load(&path).unwrap().build().is_java() {
            continue;
        }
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
            let plain = predicate.evaluator.judge(predicate.pred, instance, Inquiry::Verdict);
            assert_eq!(input.violations, plain.violations, "{path:?}");
            let walk = predicate.evaluator.foreign(predicate.pred, instance);
            let failure = walk.failure().unwrap_or_else(|| panic!("{path:?}: a valid mutant"));
            let name = failure.check.as_deref().unwrap_or(failure.kind.name());
            assert_eq!(name, input.violations[0].name(), "{path:?}");
        }
        examined += 1;
    }
    assert!(examined >= 25, "{examined}");
}

/// These have unions, views, globals, sentinels and payloads.
#[test]
fn the_quick_walk_agrees_with_the_plain_one_on_the_cases_of_the_search() {
    let mut compared = 0;
    for file in in_repository("crates/search/tests/cases").read_dir().unwrap() {
        let path = file.unwrap().path();
        if path.extension().is_none_or(|end| end != "shape") || path.ends_with("errors.shape") {
            continue;
        }
        let spec = open(&path);
        for pred in (0..spec.preds.len()).filter(|&pred| !spec.preds[pred].inner) {
            let evaluator = Evaluator { spec: &spec, pure: &NoPureFunctions };
            let predicate = Predicate::new(evaluator, pred);
            for (valid, size) in some_valid(&predicate) {
                for mutant in single_mutants(&predicate, &valid, Bounds::new(size, None)) {
                    let plain = evaluator.judge(pred, &mutant.instance, Inquiry::Verdict);
                    assert_eq!(mutant.violations, plain.violations, "{}", spec.preds[pred].name);
                    compared += 1;
                }
            }
        }
    }
    assert!(compared > 2000, "{compared}");
}

/// The first few instances of sizes 0 to 3, each with its size.
fn some_valid(predicate: &Predicate) -> Vec<(Instance, u32)> {
    let (Evaluator { spec, pure }, mut all) = (predicate.evaluator, Vec::new());
    let Ok(mut generator) =
        Generator::new(spec, Subject::Pred(predicate.pred), pure, Strategy::Fastest)
    else {
        return all;
    };
    for size in 0..=3 {
        let enough = all.len() + 3;
        let space = generator.space(Bounds::new(size, None), &Budget::default());
        // A predicate that calls real code has none here.
        let _ = space.and_then(|mut space| {
            space.instances(|instance| {
                all.push((instance.clone(), size));
                if all.len() < enough { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
            })
        });
    }
    all
}

#[test]
fn a_pointer_into_a_pool_goes_only_to_slots_in_use() {
    let spec = open(&in_repository("crates/search/tests/cases/pool.shape"));
    let predicate = predicate(&spec);
    let (inputs, outcome) = mutate(&predicate, BY_INSTANCE, 2);
    assert!(inputs.iter().any(|input| input.class().to_string() == "cycle"));
    assert_eq!(outcome.undecided, None);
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
