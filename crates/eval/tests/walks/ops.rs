//! The two halves of an op, on heaps that stand for what the call left.

use heapwright_eval::{Value, Walk, show};
use heapwright_heap::Types;
use heapwright_shape::FailureKind;

use crate::case::{Case, TREE, values};

const INPUT: &str = "tree root=#2; node key=5 color=1 left=#3; node key=2";

fn case() -> Case {
    Case::new(&format!(
        "{TREE}
         op insert(t: *tree, key: int) {{
             let before = valid(t);
             assume key >= 0;
             let added = call change(t, key + 1);
             let after = valid(t);
             assume false;
             if alloc_failed {{ return; }}
             check keys: after == before + {{key}};
             check result: added.key == key;
         }}"
    ))
}

/// Inserts 7. Objects that are new have no type, as after a real call.
fn after(case: &Case, objects: &str, result: &str, alloc_failed: bool) -> Walk {
    let (op, input) = (&case.spec.ops[0], case.input("#1 7", INPUT));
    let before = case.evaluator().before(op, &input);
    let mut heap = case.heap(objects);
    heap.objects[input.heap.objects.len()..].iter_mut().for_each(|new| new.ty = Types::VOID);
    case.evaluator().after(op, &before, &heap, Some(case.value(result)), alloc_failed)
}

#[test]
fn before_gives_the_arguments_of_the_call() {
    let case = case();
    let (op, input) = (&case.spec.ops[0], case.input("#1 7", INPUT));
    let walk = case.evaluator().before(op, &input);
    assert_eq!((&walk.outcome, walk.size), (&Ok(Value::Unit), 2));
    let shown = walk.arguments.iter().map(|(text, ty, value)| {
        format!("{text} = {}", show(&case.spec.schema, &input.heap, ty, value))
    });
    assert_eq!(shown.collect::<Vec<_>>(), ["t = tree#1", "key + 1 = 8"]);

    let refused = case.evaluator().before(op, &case.input("#1 -1", INPUT));
    assert_eq!(refused.failure().unwrap().check.as_deref(), Some("key >= 0"));
    let after = case.evaluator().after(op, &refused, &input.heap, Some(0), false);
    assert_eq!(after.outcome, refused.outcome);
}

#[test]
fn after_keeps_the_variables_and_owns_afresh() {
    let case = case();
    let grown = "tree root=#2; node key=5 color=1 left=#3 right=#4; node key=2; node key=7";
    let walk = after(&case, grown, "#4", false);
    assert_eq!((&walk.outcome, walk.size), (&Ok(Value::Unit), 3));
    assert_eq!(walk.types[case.object(4)], walk.types[case.object(3)]);

    let wrong = after(&case, grown, "#3", false);
    assert_eq!(values(wrong.failure().unwrap()), "added.key = 2; key = 7");
    let misplaced = after(&case, &grown.replace("key=7", "key=1"), "#4", false);
    assert!(misplaced.failure().unwrap().message.starts_with("check `ordered` fails at node#4"));

    let unchanged = after(&case, INPUT, "0", false);
    assert!(values(unchanged.failure().unwrap()).ends_with("missing from after = {7}"));
    assert_eq!(after(&case, INPUT, "0", true).outcome, Ok(Value::Unit));
}

#[test]
fn what_is_neither_owned_nor_freed_leaks() {
    let case = case();
    let leak = |objects: &str| after(&case, objects, "0", true).failure().cloned();
    assert_eq!(leak("tree; node freed; node freed; node freed"), None);

    let lost = leak("tree; node; node right=#2").unwrap();
    assert_eq!((lost.kind, lost.object), (FailureKind::Leak, Some(case.object(3))));
    assert_eq!(lost.path.as_deref(), Some("t.root.left"));
    assert_eq!(
        lost.message,
        "node#3, which came with the input as `t.root.left`, is neither owned nor freed after \
         the call; 1 other object leaks too"
    );
    assert_eq!(
        leak(&format!("{INPUT}; node")).unwrap().message,
        "object#4, which was allocated during `change` with size 24, is neither owned nor freed \
         after the call"
    );
}
