//! A shape file checked against its code, and mutated.

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use heapwright_c::{CProgram, Options};
use heapwright_eval::Evaluator;
use heapwright_heap::Budget;
use heapwright_jvm::JavaProgram;
use heapwright_mutate::{Input, Kinds, Mutation, Outcome, Predicate};
use heapwright_shape::{NoPureFunctions, Spec, load_text};

pub const BY_INSTANCE: Kinds =
    Kinds { by_instance: true, by_spec: None, for_validator: false, withhold_dangling: false };
pub const BY_SPEC: Kinds =
    Kinds { by_instance: false, by_spec: Some(1), for_validator: false, withhold_dangling: false };

pub fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}

pub fn open(path: &Path) -> Spec {
    edited(path, |text| text)
}

pub fn edited(path: &Path, edit: impl FnOnce(String) -> String) -> Spec {
    let text = edit(std::fs::read_to_string(path).unwrap());
    let parsed = load_text(path, &text).unwrap_or_else(|error| panic!("{error}"));
    if parsed.build().is_java() {
        let mut program = JavaProgram::open(&parsed.build(), &Default::default()).unwrap();
        return parsed.check(&mut program.catalogue).unwrap_or_else(|error| panic!("{error}"));
    }
    let mut program = CProgram::open(&parsed.build(), &Options::default()).unwrap();
    parsed.check(&mut program).unwrap_or_else(|error| panic!("{error}"))
}

pub fn validator_example(name: &str) -> PathBuf {
    in_repository(&format!("examples/validators/{name}.shape"))
}

/// The last predicate that no other calls.
pub fn predicate(spec: &Spec) -> Predicate<'_> {
    let pred = spec.preds.iter().rposition(|pred| !pred.inner).unwrap();
    Predicate::new(Evaluator { spec, pure: &NoPureFunctions }, pred)
}

pub fn mutate<'a>(
    predicate: &'a Predicate,
    kinds: Kinds,
    max_size: u32,
) -> (Vec<Input<'a>>, Outcome<'a>) {
    let budget = Box::leak(Box::new(Budget::default()));
    let sizes = 0..=max_size;
    let mutation =
        Mutation { predicate, sizes, values: None, kinds, ignored: &[], jobs: 2, budget };
    let mut inputs = Vec::new();
    let outcome = mutation.run(|input| {
        inputs.push(input);
        ControlFlow::Continue(())
    });
    assert_eq!(outcome.error, None);
    (inputs, outcome)
}
