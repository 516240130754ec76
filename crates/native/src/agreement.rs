//! Tests that the compiled checker and the plain evaluator agree, on the inputs of an op and on
//! every change to one of their scalars: in whether the walk fails, how, and at which check.

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use heapwright_c::{CProgram, Options};
use heapwright_eval::{Evaluator, Stop};
use heapwright_heap::{Budget, Instance, JUNK, TypeId, address};
use heapwright_search::{Bounds, Generator, Strategy, Subject};
use heapwright_shape::ir::StmtKind;
use heapwright_shape::visit::walk_stmts;
use heapwright_shape::{FailureKind, Span, Spec};

use crate::build::{Harness, Recipe, Sanitize};
use crate::protocol::{End, Mode, Phase, Request};
use crate::pure::NativePure;
use crate::server::Limits;

/// Each is the precondition of an op, over a list's keys `s`, its nodes `ns` and an argument `k`.
const CONDITIONS: &[&str] = &[
    "k in s",
    "sort(s) == s",
    "reverse(s) < s + [k]",
    "len(set(s)) == len(s)",
    "set(s) - {k} == set(s[0..k])",
    "set([x * 40 - 1 for x in s]) + {79} != {-1, 39, 79}",
    "[x for x in {y * 70 - 70 for y in s}][0] < k",
    "min(s) + max(s) >= sum(s) - k",
    "s[k] != 1",
    "(s[0] - 2) / (k - 1) != (s[0] - 3) % (k + 1)",
    "(abs(k - 2) << s[0] >> 1 & 3 ^ 1 | k) < 3",
    "(k == 0 ? inf : -inf) + sum(s) > k",
    "flatten([[x, k] for x in s if x != k]) >= [1]",
    "{ a: k, b: s } in { { a: x, b: sort(s) } for x in s }",
    "[n.key for n in ns if owned(n.next)] == s[0..k]",
    "len(ns) == 0 || ns[len(ns) - 1].key in 1..=k",
];

fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

fn inputs(spec: &Spec, op: usize, pure: &NativePure) -> Vec<Instance> {
    let mut generator = Generator::new(spec, Subject::Op(op), pure, Strategy::Fastest).unwrap();
    let mut chosen = Vec::new();
    for size in [1, 2, 3] {
        let mut space = generator.space(Bounds::new(size, None), &Budget::default()).unwrap();
        let count = space.count().unwrap();
        let mut keep = |input| {
            chosen.push(input);
            ControlFlow::Continue(())
        };
        space.sample(&count, 1, op as u64, &mut keep).unwrap();
    }
    chosen
}

/// A pointer to another type would read addresses as numbers, and the two sides' addresses differ.
fn addresses(spec: &Spec, input: &Instance, target: TypeId) -> Vec<i128> {
    let mut addresses = vec![0, JUNK.into()];
    for (index, object) in input.heap.objects.iter().enumerate() {
        let offsets = spec.schema.types.offsets_of(target, object.ty, object.size.into());
        addresses.extend(offsets.into_iter().map(|at| i128::from(address::of(index) + at)));
    }
    addresses
}

fn mutants(spec: &Spec, input: &Instance) -> Vec<Instance> {
    let objects = spec.schema.symbols.len()..input.heap.objects.len();
    let mut mutants = vec![input.clone()];
    for index in objects {
        let object = input.heap.objects[index];
        for leaf in spec.schema.types.leaves(object.ty, object.size.into()) {
            let Some(old) = input.heap.get(index, &leaf.scalar) else { continue };
            let values: Vec<i128> = match spec.schema.types.pointee(leaf.scalar.ty) {
                Some(target) => addresses(spec, input, target),
                None => vec![old - 1, old + 1],
            };
            for value in values.into_iter().filter(|&value| value != old) {
                let mut mutant = input.clone();
                mutant.heap.set(index, &leaf.scalar, value);
                mutants.push(mutant);
            }
        }
    }
    mutants
}

/// The checker has no need of these, since it is only given generated inputs.
fn is_assumption(spec: &Spec, span: Span) -> bool {
    let mut found = false;
    let bodies = spec.preds.iter().map(|pred| &pred.body).chain(spec.ops.iter().map(|op| &op.body));
    for body in bodies {
        walk_stmts(&body.stmts, &mut |stmt| {
            found |= stmt.span == span && matches!(stmt.kind, StmtKind::Assume(_));
        });
    }
    found
}

/// Gives the kinds of failure that were met. Ops past `most_ops` are left out.
fn compare(path: &Path, most_ops: usize) -> Vec<FailureKind> {
    let (parsed, budget) = (heapwright_shape::load(path).unwrap(), Budget::default());
    let mut program = CProgram::open(&parsed.build(), &Options::default()).unwrap();
    let spec = &parsed.check(&mut program).unwrap();
    let growing = (0..spec.ops.len()).filter(|&op| Subject::Op(op).can_grow(spec));
    let ops: Vec<usize> = growing.take(most_ops).collect();
    let (recipe, limits) =
        (Recipe { program: (&program).into(), spec, ops: &ops, jobs: 1 }, Limits::default());
    let (harness, mut server) =
        Harness::build(recipe, &Sanitize::Exactly(String::new()), limits, &budget).unwrap();
    let pure = NativePure::of(Arc::new(harness), spec, limits, &budget);
    let (mut request, mut kinds) = (Request::new(&spec.schema.types), Vec::new());
    for &op in &ops {
        for input in inputs(spec, op, &pure).iter().flat_map(|input| mutants(spec, input)) {
            let walk = Evaluator { spec, pure: &pure }.before(&spec.ops[op], &input);
            let expected = match walk.outcome {
                Ok(_) => None,
                Err(Stop::Failed(failure)) if !is_assumption(spec, failure.span) => Some(failure),
                Err(_) => continue,
            };
            request.begin(Mode::Fast, op, &[]);
            request.add(&input);
            let reply = server.ask(&mut request, &budget).unwrap();
            let found =
                Some(reply.end).filter(|&end| end != End::Finished && reply.phase == Phase::Before);
            let context =
                format!("{}: {}: {expected:?}\n{input:?}", path.display(), spec.ops[op].name);
            assert_eq!(
                found,
                expected.as_ref().map(|failure| End::Failed(failure.kind)),
                "{context}"
            );
            let Some(failure) = expected else { continue };
            if let Some(check) = &failure.check {
                let label = heapwright_emit::label(spec, check, failure.span);
                assert_eq!(reply.message, label, "{context}");
            }
            kinds.push(failure.kind);
        }
    }
    kinds
}

#[test]
fn on_the_examples() {
    let names = ["array-heap", "bsd-tailq", "circular-list", "hash-table", "radix-tree", "rbtree"];
    let shape = |name| repository().join(format!("examples/{name}/{name}.shape"));
    let kinds: Vec<_> = names.iter().flat_map(|name| compare(&shape(name), 2)).collect();
    use FailureKind::*;
    for kind in [Check, Null, Dangling, Aliased] {
        assert!(kinds.contains(&kind), "{kind:?}");
    }
}

#[test]
fn on_the_idioms() {
    for name in ["view", "unions", "bit-fields", "globals", "shared-pred", "payloads"] {
        let shape = repository().join(format!("crates/cli/tests/cases/test/{name}/{name}.shape"));
        assert!(!compare(&shape, 1).is_empty(), "{name}");
    }
}

#[test]
fn on_each_operator() {
    let folder = tempfile::tempdir().unwrap();
    let mut shape = String::from(
        "source \"list.c\";
        pred nodes(n: *node) -> seq<*node> {
            if n == null { return []; }
            own n;
            return [n] + nodes(n.next);
        }",
    );
    for (index, condition) in CONDITIONS.iter().enumerate() {
        shape += &format!(
            "\nop o{index}(head: *node, k: int) {{
                let ns = nodes(head);
                let s = [n.key for n in ns];
                check {condition};
                call nothing(k);
                nodes(head);
            }}"
        );
    }
    let c = "struct node { struct node *next; int key; };\nvoid nothing(int k) {}\n";
    std::fs::write(folder.path().join("list.c"), c).unwrap();
    std::fs::write(folder.path().join("list.shape"), shape).unwrap();
    let kinds = compare(&folder.path().join("list.shape"), CONDITIONS.len());
    assert!(kinds.contains(&FailureKind::Check) && kinds.contains(&FailureKind::Undefined));
}
