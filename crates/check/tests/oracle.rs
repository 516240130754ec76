//! The walker against the plain evaluator, on valid instances and on their single mutants.

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use heapwright_c::{CProgram, Options};
use heapwright_check::{Code, Question, Walker, findings};
use heapwright_dump::{Argument, Snapshot};
use heapwright_eval::{Evaluator, Stop, list_objects};
use heapwright_heap::{Budget, Instance, address};
use heapwright_mutate::{Predicate, single_mutants};
use heapwright_search::{Bounds, Generator, Strategy, Subject};
use heapwright_shape::ir::PredId;
use heapwright_shape::{FailureKind, NoPureFunctions, Spec};

/// How many instances of each predicate and size are taken, and how many mutants of each.
const INSTANCES: usize = 1;
const MUTANTS: usize = 16;

fn shapes(folder: &str) -> Vec<PathBuf> {
    let (mut found, mut pending) =
        (Vec::new(), vec![Path::new(env!("CARGO_MANIFEST_DIR")).join(folder)]);
    while let Some(path) = pending.pop() {
        pending.extend(path.read_dir().into_iter().flatten().map(|entry| entry.unwrap().path()));
        found.extend(path.extension().is_some_and(|end| end == "shape").then_some(path));
    }
    found
}

fn instances(spec: &Spec, pred: PredId, bounds: Bounds) -> Vec<Instance> {
    let (budget, mut all) = (Budget::default(), Vec::new());
    // Some predicates are meant to be impossible to generate.
    let _ = Generator::new(spec, Subject::Pred(pred), &NoPureFunctions, Strategy::Fastest)
        .and_then(|mut generator| {
            generator.space(bounds, &budget)?.instances(|instance| {
                all.push(instance.clone());
                if all.len() < 8 { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
            })
        });
    spread(all, INSTANCES)
}

fn spread<T>(items: Vec<T>, most: usize) -> Vec<T> {
    let stride = items.len().div_ceil(most).max(1);
    items.into_iter().rev().step_by(stride).collect()
}

#[derive(Default)]
struct Score {
    valid: usize,
    invalid: usize,
    /// Invalid ones for which a repair was found that makes them valid.
    cured: usize,
}

fn compare(spec: &Spec, pred: PredId, code: &Code, instance: &Instance, score: &mut Score) {
    let roots = spec.preds[pred].body.roots.clone().unwrap();
    let symbols: Vec<_> = (0..spec.schema.symbols.len()).map(|at| Some(address::of(at))).collect();
    let memory = &Snapshot::new(&spec.schema, roots.clone(), instance.clone());
    let (args, budget) = (&instance.args, &Budget::default());
    let question = Question { spec, pred, memory, args, symbols: &symbols, code: None, budget };
    let outcome = Walker::new(question, code).run();
    let plain = Evaluator { spec, pure: &NoPureFunctions }.pred(pred, instance);
    let case = || {
        format!(
            "{} on {args:x?} {:#?}",
            spec.preds[pred].name,
            list_objects(&spec.schema, &instance.heap, 20)
        )
    };
    match plain.outcome {
        Ok(_) => {
            assert!(outcome.holds(), "{outcome:?}: {}", case());
            assert_eq!(outcome.objects, plain.owned.len() as u64, "{}", case());
            score.valid += 1;
        }
        Err(Stop::NotModelled { .. }) => assert!(!outcome.holds(), "{}", case()),
        // An `assume` says nothing about a captured heap.
        Err(Stop::Failed(failure)) if spec.sources.text(failure.span).starts_with("assume") => {}
        Err(Stop::Failed(failure)) => {
            let first =
                outcome.faults.first().unwrap_or_else(|| panic!("missed {failure:?}: {}", case()));
            assert_eq!(first.cause.kind(), failure.kind, "{failure:?}: {}", case());
            let argument = |(root, &value)| Argument { root, value, address: None };
            let roots: Vec<_> = roots.into_iter().zip(args).map(argument).collect();
            let (told, _) = &findings(question, code, &outcome, &roots).list[0];
            if failure.kind != FailureKind::Cycle {
                assert_eq!((first.span, &told.check), (failure.span, &failure.check), "{}", case());
            }
            if matches!(
                failure.kind,
                FailureKind::Null | FailureKind::Dangling | FailureKind::Aliased
            ) && !failure.message.contains("container_of")
            {
                assert_eq!(told.message, failure.message, "{}", case());
            }
            score.invalid += 1;
            score.cured +=
                usize::from(told.extra.get("culprit").is_some_and(|c| c["valid"] == true));
        }
    }
}

fn compare_all(folder: &str) -> Score {
    let mut score = Score::default();
    for path in shapes(folder) {
        let parsed = heapwright_shape::load(&path).unwrap();
        if parsed.build().is_java() {
            continue;
        }
        let mut program = CProgram::open(&parsed.build(), &Options::default()).unwrap();
        let spec = parsed.check(&mut program).unwrap();
        let is_root = |&pred: &PredId| {
            let pred = &spec.preds[pred];
            !pred.inner && pred.body.roots.is_some() && !spec.sources.is_built_in(pred.span)
        };
        for pred in (0..spec.preds.len()).filter(is_root) {
            let code = Code::compile(&spec, pred, false);
            let validity = Predicate::new(Evaluator { spec: &spec, pure: &NoPureFunctions }, pred);
            for bounds in [1, 3].map(|size| Bounds::new(size, None)) {
                for valid in instances(&spec, pred, bounds) {
                    let mutants = spread(single_mutants(&validity, &valid, bounds), MUTANTS);
                    for instance in mutants.iter().map(|mutant| &mutant.instance).chain([&valid]) {
                        compare(&spec, pred, &code, instance, &mut score);
                    }
                }
            }
        }
    }
    score
}

#[test]
fn the_examples_get_the_same_verdicts_and_most_mutants_are_mended() {
    let Score { valid, invalid, cured } = compare_all("../../examples");
    assert!(valid > 50 && invalid > 300, "{valid} valid and {invalid} invalid");
    assert!(cured * 10 > invalid * 7, "{cured} of {invalid} were mended");
}

#[test]
fn the_generators_cases_get_the_same_verdicts() {
    let Score { valid, invalid, .. } = compare_all("../search/tests/cases");
    assert!(valid > 50 && invalid > 300, "{valid} valid and {invalid} invalid");
}
