//! Guards agree with the plain evaluator, on instances and on their single mutants: in whether the
//! walk fails, how, and at which check. They are built strictly, and run under the sanitizers.

use std::fs;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::process::Command;

use heapwright_c::{CProgram, Options};
use heapwright_eval::{Evaluator, Stop};
use heapwright_heap::{Budget, Instance};
use heapwright_mutate::{Predicate, single_mutants};
use heapwright_native::{NativePure, Wrap};
use heapwright_search::{Bounds, Generator, Strategy, Subject};
use heapwright_shape::Spec;
use heapwright_shape::ir::{PredId, Ty};

const FLAGS: &str = "-std=gnu11 -Wall -Wextra -pedantic -Werror -fsanitize=address,undefined \
    -fno-sanitize-recover=all -ffunction-sections -Wl,--gc-sections";

struct Case {
    pred: PredId,
    input: Instance,
    /// What the driver must print.
    expected: String,
}

fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

/// Every instance up to a size, each followed by its mutants.
fn inputs(evaluator: Evaluator, pred: PredId, max_size: u32) -> Vec<Instance> {
    let Evaluator { spec, pure } = evaluator;
    let mut generator = Generator::new(spec, Subject::Pred(pred), pure, Strategy::Fastest).unwrap();
    let (predicate, mut inputs) = (Predicate::new(evaluator, pred), Vec::new());
    for size in 0..=max_size {
        let bounds = Bounds::new(size, Some(size.max(2)));
        let each = |valid: &Instance| {
            let mutants = single_mutants(&predicate, valid, bounds);
            inputs.push(valid.clone());
            inputs.extend(mutants.into_iter().map(|mutant| mutant.instance));
            ControlFlow::Continue(())
        };
        generator.space(bounds, &Budget::default()).unwrap().instances(each).unwrap();
    }
    assert!(!inputs.is_empty(), "{}", spec.preds[pred].name);
    inputs
}

fn case(evaluator: Evaluator, pred: PredId, input: Instance) -> Option<Case> {
    let expected = match evaluator.foreign(pred, &input).outcome {
        Ok(_) => "ok".into(),
        Err(Stop::Failed(failure)) => {
            let check = failure.check.iter().flat_map(|check| check.split_whitespace());
            [failure.kind.name()].into_iter().chain(check).collect::<Vec<_>>().join(" ")
        }
        Err(Stop::NotModelled { .. }) => return None,
    };
    Some(Case { pred, input, expected })
}

/// As `driver.c` reads it.
fn encode(Case { pred, input, .. }: &Case) -> Vec<u8> {
    let mut words = vec![*pred as u64, input.heap.objects.len() as u64];
    for object in &input.heap.objects {
        words.extend([u64::from(object.size), u64::from(object.freed)]);
        words.extend(&input.heap.words[object.words()]);
    }
    words.push(input.args.len() as u64);
    words.extend(input.args.iter().map(|&arg| arg as u64));
    words.into_iter().flat_map(u64::to_le_bytes).collect()
}

/// What `driver.c` needs to know of the program.
fn glue(spec: &Spec, preds: &[PredId]) -> String {
    let symbols = spec.schema.symbols.iter().map(|symbol| {
        format!("{{(uintptr_t)&{}, {}}}, ", symbol.name, spec.schema.types[symbol.ty].size)
    });
    let calls = preds.iter().map(|&id| {
        let pred = &spec.preds[id];
        let args = pred.body.locals[..pred.body.params].iter().enumerate().map(|(at, param)| {
            let cast = if let Ty::Ptr(_) = param.ty { "void *" } else { "long long" };
            format!("({cast})args[{at}], ")
        });
        format!(
            "if (pred == {id}) guard_{}_with({}options, &failure); ",
            pred.name,
            String::from_iter(args)
        )
    });
    format!(
        "#define SYMBOLS {}\n#define CALLS {}\n",
        String::from_iter(symbols),
        String::from_iter(calls)
    )
}

fn build(program: &CProgram, spec: &Spec, preds: &[PredId], folder: &Path) {
    let ops = Vec::from_iter(0..spec.ops.len());
    let wrap = Wrap { program, spec, origin: "x.shape", preds, ops: &ops, after: false, folder };
    let (wrapped, unit) = (wrap.run().unwrap(), &program.units[0]);
    let files = [
        ("guard.h", wrapped.header),
        ("guard.c", wrapped.source),
        ("program.h", format!("#pragma GCC system_header\n{}", unit.text())),
        ("glue.h", glue(spec, preds)),
        ("driver.c", include_str!("driver.c").into()),
    ];
    files.iter().for_each(|(name, text)| fs::write(folder.join(name), text).unwrap());
    let mut gcc = Command::new("gcc");
    gcc.current_dir(folder).args(&unit.flags).args(FLAGS.split_whitespace()).arg("driver.c");
    let built = gcc.args(&program.link_flags).output().unwrap();
    assert!(built.status.success(), "{}", String::from_utf8_lossy(&built.stderr));
}

/// Gives the kinds of outcome that were met.
fn compare(shape: &str, max_size: u32) -> Vec<String> {
    let parsed = heapwright_shape::load(&repository().join(shape)).unwrap();
    let mut program = CProgram::open(&parsed.build(), &Options::default()).unwrap();
    let spec = &parsed.check(&mut program).unwrap();
    let is_root = |&pred: &PredId| !spec.preds[pred].inner && spec.preds[pred].body.roots.is_some();
    let preds: Vec<PredId> = (0..spec.preds.len()).filter(is_root).collect();
    let pure = NativePure::build(&program, spec, 1, &Budget::default()).unwrap();
    let (evaluator, folder) = (Evaluator { spec, pure: &pure }, tempfile::tempdir().unwrap());
    let cases = preds.iter().flat_map(|&pred| {
        inputs(evaluator, pred, max_size)
            .into_iter()
            .filter_map(move |input| case(evaluator, pred, input))
    });
    let (cases, folder): (Vec<Case>, _) = (cases.collect(), folder.path());
    build(&program, spec, &preds, folder);
    fs::write(folder.join("cases"), Vec::from_iter(cases.iter().flat_map(encode))).unwrap();
    let ran = Command::new(folder.join("a.out")).current_dir(folder).output().unwrap();
    assert!(ran.status.success(), "{shape}: {}", String::from_utf8_lossy(&ran.stderr));
    let answers = String::from_utf8(ran.stdout).unwrap();
    assert_eq!(answers.lines().count(), cases.len());
    for (Case { pred, input, expected }, answer) in cases.iter().zip(answers.lines()) {
        assert_eq!(answer, expected, "`{}` of {shape} on {input:x?}", spec.preds[*pred].name);
    }
    answers.lines().filter_map(|answer| Some(answer.split(' ').next()?.into())).collect()
}

fn assert_met(kinds: &[String], wanted: &str) {
    for kind in wanted.split(' ') {
        assert!(kinds.iter().any(|met| met == kind), "no case was `{kind}`");
    }
}

#[test]
fn on_the_examples() {
    let mut kinds = Vec::new();
    for entry in fs::read_dir(repository().join("examples")).unwrap() {
        let name = entry.unwrap().file_name().into_string().unwrap();
        let shape = format!("examples/{name}/{name}.shape");
        if heapwright_shape::load(&repository().join(&shape)).is_ok_and(|it| !it.build().is_java())
        {
            kinds.extend(compare(&shape, 3));
        }
    }
    assert_met(&kinds, "ok check null aliased unowned");
}

#[test]
fn on_the_idioms() {
    for name in ["view", "unions", "bit-fields", "globals", "function-pointers"] {
        assert_met(&compare(&format!("crates/cli/tests/cases/test/{name}/{name}.shape"), 2), "ok");
    }
}

#[test]
fn on_the_whole_language() {
    let kinds = compare("crates/native/tests/guards/language.shape", 3);
    assert_met(&kinds, "ok check null aliased unowned cycle undefined");
}
