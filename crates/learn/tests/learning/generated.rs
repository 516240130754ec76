//! Learns from snapshots without types, and holds the result against the shapes that made them.

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use heapwright_c::CProgram;
use heapwright_dump::list;
use heapwright_eval::Evaluator;
use heapwright_heap::{Budget, Instance, snapshot};
use heapwright_learn::{Destination, Examples, Gathering, Learned, gather_untyped, learn};
use heapwright_report::{Report, Verdict};
use heapwright_search::{Bounds, Generator, Strategy, Subject};
use heapwright_shape::{NoPureFunctions, Spec};
use serde_json::{Value, json};

fn example(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("../../examples/{name}/{name}"))
}

fn lower(path: &Path, text: &str) -> Spec {
    let parsed = heapwright_shape::load_text(path, text).unwrap().predicates_only();
    let mut program = CProgram::open(&parsed.build(), &Default::default()).unwrap();
    parsed.check(&mut program).unwrap_or_else(|error| panic!("{error}\n{text}"))
}

fn generator(spec: &Spec) -> Generator<'_> {
    let pred = spec.preds.iter().rposition(|pred| !pred.inner).unwrap();
    Generator::new(spec, Subject::Pred(pred), &NoPureFunctions, Strategy::Fastest).unwrap()
}

fn sample(spec: &Spec, size: u32) -> Instance {
    let (mut generator, mut found) = (generator(spec), None);
    let mut space = generator.space(Bounds::new(size, Some(size + 2)), &Budget::default()).unwrap();
    let count = space.count().unwrap();
    let mut keep = |instance| {
        found = Some(instance);
        ControlFlow::Continue(())
    };
    space.sample(&count, 1, size.into(), &mut keep).unwrap();
    found.unwrap()
}

fn examples(valid: &[String], invalid: &[String]) -> Examples {
    let folder = tempfile::tempdir().unwrap();
    let entries = |name: &str, lines: &[String]| {
        std::fs::write(folder.path().join(name), lines.join("\n")).unwrap();
        if lines.is_empty() { Vec::new() } else { list(&[folder.path().join(name)]).unwrap() }
    };
    let (valid, invalid) = (entries("valid", valid), entries("invalid", invalid));
    gather_untyped(&Gathering {
        valid: &valid,
        invalid: &invalid,
        roots: &[],
        budget: &Budget::default(),
    })
    .unwrap()
}

/// The learned file compiles against the real source, and the original accepts its instances.
fn relearns(name: &str) {
    let path = example(name).with_extension("shape");
    let original = lower(&path, &std::fs::read_to_string(&path).unwrap());
    let roots = generator(&original).roots();
    let lines = [3, 9, 11, 12, 13].map(|size| {
        let mut line = Vec::new();
        snapshot::Writer::new(&original.schema, roots).line(
            &sample(&original, size),
            &[],
            &mut line,
        );
        String::from_utf8(line).unwrap()
    });
    let text = learn(&examples(&lines, &[]), &Budget::default()).unwrap().text.predicates;
    let learned = lower(&path, &format!("source \"{name}.c\";\n{text}"));
    let pred = original.preds.iter().rposition(|pred| !pred.inner).unwrap();
    for size in 0..=4 {
        let (mut generator, mut count) = (generator(&learned), 0);
        let mut space = generator.space(Bounds::new(size, None), &Budget::default()).unwrap();
        let judge = |instance: &Instance| {
            let mut line = Vec::new();
            snapshot::Writer::new(&learned.schema, generator_roots(&learned)).line(
                instance,
                &[],
                &mut line,
            );
            let (_, instance) = snapshot::Document::parse(&line)
                .unwrap()
                .read(&mut original.schema.clone())
                .unwrap();
            let walk =
                Evaluator { spec: &original, pure: &NoPureFunctions }.foreign(pred, &instance);
            assert!(walk.outcome.is_ok(), "{:?}\n{text}", walk.outcome);
            count += 1;
            ControlFlow::Continue(())
        };
        space.instances(judge).unwrap();
        assert!(count > 0, "no instance of size {size}\n{text}");
    }
}

fn generator_roots(spec: &Spec) -> &[heapwright_heap::Root] {
    spec.preds.iter().rfind(|pred| !pred.inner).unwrap().body.roots.as_deref().unwrap()
}

#[test]
fn what_is_learnt_without_types_generates_valid_instances_of_the_source() {
    ["rbtree", "avl-tree", "dlist", "circular-list", "bsd-tailq"].into_iter().for_each(relearns);
}

/// A doubly linked list of these keys, after `edit` has seen its nodes.
fn dlist(keys: &[i64], edit: impl Fn(&mut [Value])) -> String {
    let link =
        |id: usize| if (1..=keys.len()).contains(&id) { json!({"ref": id}) } else { Value::Null };
    let node = |(id, key): (usize, &i64)| json!({"id": id, "type": "node", "fields": {"key": key, "next": link(id + 1), "prev": link(id - 1)}});
    let mut objects: Vec<Value> = (1..).zip(keys).map(node).collect();
    edit(&mut objects);
    json!({"version": 1, "roots": {"head": link(1)}, "objects": objects}).to_string()
}

fn publish(valid: &[String], invalid: &[String]) -> (Learned, Report) {
    let (examples, folder) = (examples(valid, invalid), tempfile::tempdir().unwrap());
    let learned = learn(&examples, &Budget::default()).unwrap();
    let output = folder.path().join("x.shape");
    let destination =
        Destination { output: &output, out: folder.path(), declarations: ["", ""], ops: "" };
    let report = destination.publish(&examples, &learned).unwrap();
    (learned, report)
}

#[test]
fn a_check_with_little_evidence_is_off_and_has_a_heap_that_would_settle_it() {
    let valid = [dlist(&[1, 4, 6, 9], |_| {})];
    let (learned, report) = publish(&valid, &[]);
    assert_eq!(report.verdict(), Verdict::Holds);
    assert!(learned.text.predicates.contains("// check sorted: lo <= n.key;"));
    let witness = learned.alternatives[0].witness.as_ref().unwrap();
    assert_eq!((witness.size, &*witness.objection), (2, "sorted"));
    assert!(witness.picture.contains("<svg"));

    let (learned, report) =
        publish(&valid, &[String::from_utf8(witness.snapshot.clone()).unwrap()]);
    assert_eq!(report.verdict(), Verdict::Holds);
    assert!(learned.text.predicates.contains("    check sorted: lo <= n.key;"));
}

#[test]
fn a_heap_that_is_both_valid_and_invalid_is_a_contradiction() {
    let heap = [dlist(&[5, 1, 3], |_| {})];
    assert_eq!(publish(&heap, &heap).1.findings[0].kind, "contradiction");
}

#[test]
fn a_broken_example_gets_the_closest_candidate_and_its_nodes() {
    let keys = [5, 1, 8, 3, 9, 2];
    for (member, node, rule) in [("prev", 4, "n.prev == prev"), ("next", 6, "`n.next` is null")] {
        let broken = dlist(&keys, |nodes| nodes[node - 1]["fields"][member] = json!({"ref": 2}));
        let (learned, report) =
            publish(&[dlist(&keys, |_| {}), broken, dlist(&keys[1..], |_| {})], &[]);
        assert_eq!(report.verdict(), Verdict::Violated);
        let [rejection] = &learned.rejected[..] else { panic!("{}", learned.text.predicates) };
        let [(name, broken)] = &rejection.misfits[..] else { panic!("{:?}", rejection.misfits) };
        assert_eq!((rejection.example, name), (1, &format!("node#{node}")));
        assert!(broken.contains(rule), "{broken}");
    }
}

#[test]
fn a_global_sentinel_ends_a_list_that_starts_out_empty() {
    let heap = |size: usize| {
        let link =
            |id: usize| if id <= size { json!({"ref": id}) } else { json!({"symbol": "nil"}) };
        let node = |id| json!({"id": id, "type": "node", "fields": {"next": link(id + 1)}});
        let nil = json!({"symbol": "nil", "type": "node", "fields": {"next": null}});
        let objects: Vec<Value> = [nil].into_iter().chain((1..=size).map(node)).collect();
        json!({"version": 1, "roots": {"head": link(1)}, "objects": objects}).to_string()
    };
    let (learned, report) = publish(&[0, 3, 5].map(heap), &[]);
    assert_eq!(report.verdict(), Verdict::Holds);
    assert!(
        learned.text.predicates.contains("node_list(head, &nil)"),
        "{}",
        learned.text.predicates
    );
}

#[test]
fn random_graphs_get_a_verdict_that_the_evaluator_agrees_with() {
    let mut state = 1u64;
    for size in (1..=12).cycle().take(40) {
        let mut link = || {
            state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
            Some((state >> 33) % (size + 2))
                .filter(|id| (1..=size).contains(id))
                .map(|id| json!({"ref": id}))
        };
        let links: Vec<_> = (0..size).map(|_| (link(), link())).collect();
        let heap = dlist(&vec![0; size as usize], |nodes| {
            for (node, (next, prev)) in nodes.iter_mut().zip(&links) {
                node["fields"] = json!({"next": next, "prev": prev});
            }
        });
        let examples = examples(std::slice::from_ref(&heap), &[]);
        let learned = learn(&examples, &Budget::default())
            .unwrap_or_else(|error| panic!("{heap}: {error:?}"));
        let objection = learned.judge.objection(&examples.valid[0].instance, &[]);
        assert_eq!(objection.is_some(), !learned.rejected.is_empty(), "{heap}");
        assert!(
            learned.rejected.iter().all(|rejection| !rejection.misfits.is_empty()),
            "{heap}\n{}",
            learned.text.predicates
        );
    }
}
