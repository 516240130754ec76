//! Exports are read back and run on instances and their mutants, against the evaluator.

mod annotation;
mod java;
mod memory;
mod refusals;
mod smtlib;
mod verifast;

use std::ops::ControlFlow;
use std::path::Path;

use heapwright_c::CProgram;
use heapwright_eval::{Evaluator, Stop, Value as Walked};
use heapwright_export::{Options, Target, export};
use heapwright_heap::{Budget, Instance};
use heapwright_jvm::JavaProgram;
use heapwright_mutate::{Predicate, single_mutants};
use heapwright_search::{Bounds, Generator, Strategy, Subject};
use heapwright_shape::ir::PredId;
use heapwright_shape::{NoPureFunctions, Spec, load_text};

use Target::{SmtLib, VeriFast};
use memory::{Memory, Reader, Value};

const BOTH: &[Target] = &[VeriFast, SmtLib];
const MACROS: &[(&str, i128)] = &[("RB_BLACK", 0), ("RB_RED", 1), ("RED", 0), ("BLACK", 1)];
/// Of each size, whose mutants are tried.
const MAX_INSTANCES: usize = 6;

/// A file of the repository, with more text after it.
fn open(path: &str, more: &str) -> Spec {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path);
    let text = std::fs::read_to_string(&path).unwrap() + more;
    let parsed = load_text(&path, &text).unwrap_or_else(|error| panic!("{error}"));
    if parsed.build().is_java() {
        let mut program = JavaProgram::open(&parsed.build(), &Default::default()).unwrap();
        return parsed.check(&mut program.catalogue).unwrap_or_else(|error| panic!("{error}"));
    }
    let mut program = CProgram::open(&parsed.build(), &Default::default()).unwrap();
    parsed.check(&mut program).unwrap_or_else(|error| panic!("{error}"))
}

fn inputs(evaluator: Evaluator, pred: PredId, max_size: u32) -> Vec<Instance> {
    let mut generator =
        Generator::new(evaluator.spec, Subject::Pred(pred), evaluator.pure, Strategy::Fastest)
            .unwrap();
    let (predicate, mut inputs) = (Predicate::new(evaluator, pred), Vec::new());
    for size in 0..=max_size {
        let (bounds, mut all) = (Bounds::new(size, Some(size.max(2))), Vec::new());
        let each = |valid: &Instance| {
            all.push(valid.clone());
            ControlFlow::Continue(())
        };
        generator.space(bounds, &Budget::default()).unwrap().instances(each).unwrap();
        for valid in all.iter().step_by(all.len().div_ceil(MAX_INSTANCES).max(1)) {
            inputs.push(valid.clone());
            inputs.extend(
                single_mutants(&predicate, valid, bounds).into_iter().map(|mutant| mutant.instance),
            );
        }
    }
    inputs
}

fn is_same(walked: &Walked, read: &Value) -> bool {
    match walked {
        Walked::Int(number) => read.number() == *number,
        Walked::Bool(truth) => read.holds() == *truth,
        Walked::Ptr(pointer) => read.number() == pointer.address.into(),
        Walked::Seq(items) => {
            items.len() == read.items().len()
                && items.iter().zip(read.items()).all(|(a, b)| is_same(a, &b))
        }
        Walked::Set(items) => {
            let read = read.items();
            items.len() == read.len() && items.iter().all(|a| read.iter().any(|b| is_same(a, b)))
        }
        Walked::Unit | Walked::Record(_) => false,
    }
}

fn parts(result: &Walked) -> Vec<&Walked> {
    match result {
        Walked::Unit => Vec::new(),
        Walked::Record(fields) => fields.iter().flat_map(parts).collect(),
        _ => vec![result],
    }
}

/// The export must accept what the evaluator does, with the same results and the same footprint.
fn agree_on(spec: &Spec, pred: PredId, inputs: &[Instance], options: Options) {
    let (exported, name) = (export(spec, &[pred], options), &spec.preds[pred].name);
    assert_eq!(exported.omissions, [], "{name} for {options:?}");
    let text = &exported.text;
    let reader: Box<dyn Reader> = match options.target {
        SmtLib => Box::new(smtlib::Script::read(text, &spec.schema)),
        VeriFast => Box::new(verifast::Annotations::read(text, &spec.schema, MACROS)),
    };
    let mut accepted = 0;
    for input in inputs {
        let walk = Evaluator { spec, pure: &NoPureFunctions }.foreign(pred, input);
        let mut memory = Memory::new(&spec.schema.types, &input.heap);
        match (&walk.outcome, reader.run(name, &input.args, &mut memory)) {
            (Ok(result), Some(outputs)) => {
                let results = if options.results { parts(result) } else { Vec::new() };
                assert!(results.len() <= outputs.len());
                assert!(
                    results.iter().zip(&outputs).all(|(a, b)| is_same(a, b)),
                    "{name}: {outputs:?}"
                );
                let has_bytes = |&object: &usize| input.heap.objects[object].size > 0;
                let owned = Vec::from_iter(walk.owned.iter().copied().filter(has_bytes));
                assert_eq!(memory.footprint(), owned, "{name}");
                accepted += 1;
            }
            (Err(Stop::Failed(_)), None) => {}
            (Ok(_), None) => panic!("{name} rejects the valid {input:x?}:\n{text}"),
            (Err(stop), _) => panic!("{name} accepts {input:x?}, despite {stop:?}:\n{text}"),
        }
    }
    assert!(0 < accepted && accepted < inputs.len(), "{name}");
}

/// Tries each predicate of a file that no other calls.
fn agree(path: &str, targets: &[Target], max_size: u32) {
    let spec = &open(path, "");
    for pred in (0..spec.preds.len()).filter(|&pred| !spec.preds[pred].inner) {
        let inputs = inputs(Evaluator { spec, pure: &NoPureFunctions }, pred, max_size);
        for &target in targets {
            let results = [true, false].into_iter().filter(|&results| results || target == SmtLib);
            results.for_each(|results| {
                agree_on(spec, pred, &inputs, Options { target, results, malloc_blocks: false })
            });
        }
    }
}

macro_rules! cases {
    ($($name:ident: $path:literal, $targets:expr, $size:literal;)*) => {
        $(#[test] fn $name() { agree($path, $targets, $size) })*
    };
}

cases! {
    red_black_tree: "examples/rbtree/rbtree.shape", BOTH, 4;
    avl_tree: "examples/avl-tree/avl-tree.shape", BOTH, 4;
    bsd_tree: "examples/bsd-tree/bsd-tree.shape", BOTH, 3;
    dlist: "examples/dlist/dlist.shape", BOTH, 3;
    sorted_list: "examples/first-finding/first-finding.shape", BOTH, 3;
    pointer_heap: "examples/pointer-heap/pointer-heap.shape", BOTH, 4;
    binomial_heap: "examples/counts/binomial-heap.shape", BOTH, 4;
    fibonacci_heap: "examples/counts/fibonacci-heap.shape", BOTH, 3;
    array_heap: "examples/array-heap/array-heap.shape", &[VeriFast], 4;
    union_find: "examples/counts/union-find.shape", &[VeriFast], 3;
    bsd_tailq: "examples/bsd-tailq/bsd-tailq.shape", &[VeriFast], 3;
    intrusive_ring: "examples/circular-list/circular-list.shape", &[VeriFast], 3;
    radix_tree: "examples/radix-tree/radix-tree.shape", &[VeriFast], 2;
    language: "crates/export/tests/export/language.shape", BOTH, 3;
    ready_made: "crates/export/tests/export/ready-made.shape", BOTH, 3;
    tree_map: "examples/jdk/tree-map.shape", BOTH, 3;
    linked_list: "examples/jdk/linked-list.shape", BOTH, 3;
    priority_queue: "examples/jdk/priority-queue.shape", &[VeriFast], 3;
    hash_map: "examples/jdk/hash-map.shape", &[VeriFast], 2;
    expressions: "examples/expressions/expressions.shape", &[VeriFast], 3;
    drawing: "crates/mutate/tests/mutants/java/drawing.shape", &[VeriFast], 2;
    addresses: "crates/export/tests/export/addresses.shape", &[VeriFast], 3;
}
