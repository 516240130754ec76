//! Learns each structure of `zoo.c` from five small cores, then tries larger ones and mutants.
//!
//! `--no-capture` shows the table. `HEAPWRIGHT_STUDY=all` judges every mutant and not a sample.
#![allow(clippy::print_stdout, reason = "the table is the study's result")]

use std::collections::{BTreeMap, BTreeSet};
use std::process::Command;

use heapwright_dump::{Options, Reader, list};
use heapwright_eval::Evaluator;
use heapwright_heap::{Budget, Instance, Repr, Scalar, TypeId};
use heapwright_learn::{Example, Examples, Gathering, Learned, gather, learn};
use heapwright_shape::NoPureFunctions;

const SHOWN: [u32; 5] = [1, 6, 17, 31, 40];
/// The first of these is mutated.
const UNSEEN: [u32; 5] = [45, 0, 2, 120, 700];
const SAMPLE: usize = 500;

/// Which pointer mutants of a structure may be valid, and so are left out if they are accepted.
#[derive(Clone, Copy)]
enum Spared {
    Nothing,
    /// Those that cut nodes off, since it keeps no count.
    Cuts,
    /// All but null: wherever a link of a lasso points, it makes a lasso.
    Lassos,
    /// Those in the header, which take another node of a ring for its sentinel.
    Turns,
}
use Spared::{Cuts, Lassos, Nothing, Turns};

/// Each root, with the checks that it must get.
const ZOO: &[(&str, Spared, &str)] = &[
    ("sorted_queue", Nothing, "sorted count tail_link"),
    ("lasso", Lassos, ""),
    ("ring", Nothing, "prev_link"),
    ("utlist", Nothing, "prev_link"),
    ("sentinel_ring", Turns, "prev_link length"),
    ("intrusive", Nothing, "prev_link owner_link count"),
    ("list_of_lists", Nothing, "head_link length count"),
    ("buckets", Nothing, "pprev_link right_bucket count"),
    ("avl", Nothing, "parent_link height size balanced ordered"),
    ("threaded", Nothing, "next_link prev_link first_link ordered count"),
    ("sentinel_heap", Nothing, "heap_order count"),
    ("nary", Nothing, "parent_link depth"),
    ("skiplist", Nothing, "nested_lanes level sorted length"),
    ("bsd_tailq", Nothing, "prev_link last_link"),
    ("bsd_list", Cuts, "prev_link"),
    ("bsd_stailq", Cuts, "stqh_last_link"),
    ("bsd_rb", Cuts, "parent_link ordered black_height no_red_red black_root"),
    ("bsd_splay", Cuts, "ordered"),
    ("uthash", Nothing, "prev_link tail_link same_nodes right_bucket num_items"),
    ("glib_queue", Nothing, "prev_link tail_link length"),
    ("glib_node", Cuts, "prev_link parent_link"),
];

fn cores() -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("zoo.c"), include_str!("zoo.c")).unwrap();
    let sizes: Vec<String> = SHOWN.iter().chain(&UNSEEN).map(u32::to_string).collect();
    let takes: String =
        (0..sizes.len()).map(|i| format!(" -ex 'gcore cores/{i}' -ex continue")).collect();
    let script = format!(
        "mkdir cores && gcc -g zoo.c $(pkg-config --cflags --libs glib-2.0) -o zoo && \
         G_SLICE=always-malloc gdb -nx -batch -ex 'break built' -ex run {takes} --args ./zoo {}",
        sizes.join(" ")
    );
    let ran = Command::new("sh").args(["-c", &script]).current_dir(&folder).output().unwrap();
    assert!(ran.status.success(), "{}", String::from_utf8_lossy(&ran.stderr));
    folder
}

type Mutant = (usize, Scalar, i128);

/// Every pointer of every object set to null or to what another pointer of its type holds, and
/// every integer off by one. They owe nothing to what the learned predicate reads.
fn mutants(examples: &Examples, instance: &Instance) -> (Vec<Mutant>, Vec<Mutant>) {
    let (heap, mut scalars) = (&instance.heap, Vec::new());
    let (mut held, mut links) = (BTreeMap::<TypeId, BTreeSet<i128>>::new(), BTreeSet::new());
    for (index, object) in heap.objects.iter().enumerate() {
        for leaf in examples.types.leaves(object.ty, object.size.into()) {
            let value = heap.get(index, &leaf.scalar).unwrap();
            let member = (object.ty, leaf.path.replace(|c: char| c.is_ascii_digit(), ""));
            if heap.locate(value as u64).is_some() {
                held.entry(leaf.scalar.ty).or_insert(BTreeSet::from([0])).insert(value);
                links.insert(member.clone());
            }
            scalars.push((index, leaf.scalar, value, member));
        }
    }
    let (mut pointers, mut values) = (Vec::new(), Vec::new());
    for (index, scalar, value, member) in scalars {
        if links.contains(&member) && held[&scalar.ty].contains(&value) {
            let others = held[&scalar.ty].iter().filter(|&&other| other != value);
            pointers.extend(others.map(|&other| (index, scalar, other)));
        } else if !matches!(scalar.repr, Repr::Pointer { .. }) {
            values.extend([value - 1, value + 1].map(|other| (index, scalar, other)));
        }
    }
    (pointers, values)
}

/// How many are rejected, of how many that are invalid or may be.
fn score(learned: &Learned, heap: &Example, mutants: &[Mutant], spared: Spared) -> (usize, usize) {
    let evaluator = Evaluator { spec: &learned.judge.spec, pure: &NoPureFunctions };
    let whole = evaluator.foreign(learned.judge.pred, &heap.instance).owned.len();
    let is_all = std::env::var("HEAPWRIGHT_STUDY").is_ok_and(|value| value == "all");
    let step = if is_all { 1 } else { (mutants.len() / SAMPLE) | 1 };
    let (mut rejected, mut judged) = (0, 0);
    for (object, scalar, value) in mutants.iter().step_by(step) {
        let mut mutant = heap.instance.clone();
        mutant.heap.set(*object, scalar, *value);
        let walk = evaluator.foreign(learned.judge.pred, &mutant);
        rejected += usize::from(walk.failure().is_some());
        let is_spared = match spared {
            Nothing => false,
            Cuts => walk.owned.len() < whole,
            Lassos => *value != 0,
            Turns => heap.instance.args[0] == heapwright_heap::address::of(*object).into(),
        };
        judged += usize::from(walk.failure().is_some() || !is_spared);
    }
    (rejected, judged)
}

#[test]
fn five_small_heaps_teach_each_structure() {
    let (folder, budget) = (cores(), Budget::default());
    let entries = list(&[folder.path().join("cores")]).unwrap();
    let (mut reader, _) = Reader::open(&entries[0], &Options::default()).unwrap();
    let mut faults = Vec::new();
    for &(root, spared, wanted) in ZOO {
        let gathering =
            Gathering { valid: &entries, invalid: &[], roots: &[root.into()], budget: &budget };
        let (mut examples, _) = gather(&mut reader, &gathering).unwrap();
        let unseen = examples.valid.split_off(SHOWN.len());
        let learned = match learn(&examples, &budget) {
            Ok(learned) => learned,
            Err(error) => {
                faults.push(format!("{root}: {error:?}"));
                continue;
            }
        };
        let mut fault =
            |what: String| faults.push(format!("{root}: {what}\n{}", learned.text.predicates));
        for heap in examples.valid.iter().chain(&unseen) {
            if let Some(failure) = learned.judge.objection(&heap.instance, &heap.symbols) {
                fault(format!("rejects {}: {}", heap.name, failure.message));
                break;
            }
        }
        let is_on = |name: &&str| {
            learned.checks.iter().any(|check| check.is_on && check.name.starts_with(name))
        };
        let missing: Vec<&str> = wanted.split_whitespace().filter(|name| !is_on(name)).collect();
        if !missing.is_empty() {
            fault(format!("lacks {missing:?}"));
        }
        let (pointers, values) = mutants(&examples, &unseen[0].instance);
        let pointers = score(&learned, &unseen[0], &pointers, spared);
        let values = score(&learned, &unseen[0], &values, Nothing);
        println!("{root:14} pointer mutants rejected {pointers:?}, value mutants {values:?}");
        if pointers.0 * 100 < pointers.1 * 99 || pointers.1 == 0 {
            fault(format!("rejects {} of {} pointer mutants", pointers.0, pointers.1));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}
