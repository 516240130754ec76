//! Mutants of Java heaps.

use heapwright_eval::Inquiry;
use heapwright_heap::{Boxed, Instance, Schema, TypeId};
use heapwright_mutate::{Describer, Kinds, Validity};

use crate::case::*;

const DRAWING: &str = "crates/mutate/tests/mutants/java/drawing.shape";

fn fits(schema: &Schema, instance: &Instance, declared: TypeId, word: u64) -> bool {
    let types = &schema.types;
    let class = match instance.heap.locate(word) {
        Some((object, 0)) => Some(instance.heap.objects[object].ty),
        _ => Boxed::of(word).and_then(|boxed| types.box_class(boxed.kind())),
    };
    word == 0 || class.is_some_and(|class| types.extends(class, declared))
}

#[test]
fn a_jvm_could_hold_every_mutant_and_the_plain_evaluator_agrees_on_it() {
    let examples =
        ["jdk/tree-map", "jdk/hash-map", "jdk/priority-queue", "expressions/expressions"];
    let paths = examples.map(|name| format!("examples/{name}.shape"));
    for path in paths.iter().map(String::as_str).chain([DRAWING]) {
        let spec = open(&in_repository(path));
        let (predicate, schema) = (predicate(&spec), &spec.schema);
        let (inputs, outcome) = mutate(&predicate, Kinds { by_instance: true, ..BY_SPEC }, 3);
        assert!(inputs.len() > 50 && outcome.undecided.is_none(), "{path}");
        for input in &inputs {
            let heap = &input.instance.heap;
            for (index, object) in heap.objects.iter().enumerate().skip(schema.symbols.len()) {
                assert!(!schema.types.class(object.ty).unwrap().is_abstract, "{path}");
                for leaf in schema.types.leaves(object.ty, object.size.into()) {
                    let Some(declared) = schema.types.pointee(leaf.scalar.ty) else { continue };
                    let word = heap.bits(index, leaf.scalar.bit, 64);
                    assert!(fits(schema, &input.instance, declared, word), "{path}: {}", leaf.path);
                }
            }
            let plain =
                predicate.evaluator.judge(predicate.pred, &input.instance, Inquiry::Verdict);
            assert_eq!(input.violations, plain.violations, "{path}");
        }
    }
}

#[test]
fn boxes_lengths_and_classes_change() {
    let spec = open(&in_repository(DRAWING));
    let predicate = predicate(&spec);
    let (inputs, _) = mutate(&predicate, BY_INSTANCE, 1);
    let mut describer = Describer::new(predicate.schema(), predicate.roots());
    let captions = Vec::from_iter(inputs.iter().map(|input| describer.caption(input)));
    for expected in [
        "violates visible; Drawing#1.visible: true -> false",
        "violates null; Drawing#1.visible: true -> null",
        "violates flags; byte[]#2.length: 0 -> 1",
        "violates empty; Object[]#3[0]: null -> 0",
        "violates heavy; Drawing.Dot#2.weight: 6L -> 5L",
        "violates pen; Drawing.Dot#2.pen: THIN -> DOTTED",
        "violates cycle; Drawing.Dot#2.next: Drawing.END -> Drawing.Dot#2",
        "violates text; the class of Drawing.Label#2: Drawing.Dot -> Drawing.Label",
    ] {
        assert!(captions.iter().any(|caption| caption == expected), "{expected}\n{captions:#?}");
    }
}
