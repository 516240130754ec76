//! Random models, on which the finder must give just what trying every diagram does.
//!
//! The oracle shares the evaluator, but only on whole diagrams, and tells isomorphism by trying every renaming.

use std::collections::BTreeSet;

use heapwright_finder::{Bounds, Finder, Goal, Stance, Way, fingerprint};
use heapwright_heap::Budget;
use heapwright_ocl::{Diagram, Evaluator, Link, Model, Value, World};
use rand_core::{Rng, SeedableRng};
use rand_pcg::Pcg64Mcg;

use crate::{instances, model};

const MULTIPLICITIES: [&str; 8] = ["*", "*", "0..1", "1", "1..*", "0..2", "2", "0,2"];
/// `#` stands for a multiplicity. From an `A`, `r` leads to `A`s.
const ASSOCIATIONS: [&str; 9] = [
    "association R between A[#] role q A[#] role r end",
    "association R between A[#] role q B[#] role r ordered end",
    "association R between B[#] role p ordered A[#] role s ordered end association S between A[0..1] role q B[0..1] role r end",
    "composition R between A[#] role q B[#] role r end composition S between B[0..1] role p B[#] role s end",
    "associationclass R between A[#] role q A[#] role r end",
    "association R between A[#] role q C[#] role c B[#] role r end",
    "association R between A[#] role q qualifier (k : Boolean) B[#] role r end",
    "association R between A[#] role q union A[#] role r union end association S between B[#] role p subsets q B[#] role s subsets r end",
    "association R between A[#] role q A[#] role r derived = A.allInstances->select(o | o.x > self.x) end",
];
const INVARIANTS: [&str; 24] = [
    "x = 1",
    "r->notEmpty()",
    "r->size() <= x",
    "r->excludes(self)",
    "r->forAll(o | o.x < x)",
    "r->exists(o | o.oclIsTypeOf(B))",
    "r->isUnique(x)",
    "r->select(x = 0)->size() + x = 1",
    "r->reject(o | o = self)->isEmpty()",
    "r->one(o | o.x = x)",
    "r->collect(x)->sum() >= 1",
    "r->closure(o | o.r->asSet()->excluding(null))->excludes(self)",
    "r->collect(o | o.r->asSet())->includes(self)",
    "r->asSet()->intersection(B.allInstances) = Set{}",
    "r->asSet()->union(Set{self})->includesAll(B.allInstances)",
    "(A.allInstances - r->asSet())->size() = 1",
    "r->including(self)->excludesAll(A.allInstances->select(x = 1))",
    "r->asSet()->selectByKind(B)->size() * 2 > 1",
    "r->iterate(o; n : Integer = 0 | n + o.x) <> 1",
    "A.allInstances->forAll(o | o <> self implies o.x <> x)",
    "B.allInstances->size() < 2",
    "let n = r->size() in if x = 0 then n = 0 else n > 0 endif",
    "r->asSet() <> A.allInstances->excluding(self)",
    "far(2)->size() <> 1",
];

fn random_model(random: &mut Pcg64Mcg) -> String {
    let mut pick = |all: &[&'static str]| all[random.next_u32() as usize % all.len()];
    let mut association = pick(&ASSOCIATIONS).to_owned();
    while association.contains('#') {
        association = association.replacen('#', pick(&MULTIPLICITIES), 1);
    }
    let mut invariant = || {
        let [a, b] = [pick(&INVARIANTS), pick(&INVARIANTS)];
        let form = pick(&["X", "not (X)", "(X) or (Y)", "(X) implies (Y)", "(X) xor (Y)"]);
        format!("context {} inv: {}", pick(&["A", "B"]), form.replace('X', a).replace('Y', b))
    };
    format!(
        "class A attributes x : Integer operations
           far(n : Integer) : Set(A) = if n = 0 then Set{{self}} else r->collect(o | o.far(n - 1))->asSet() endif end
         class B < A end {} {association} constraints context A inv: x >= 0 and x < 2 {} {}",
        if association.contains("C[") { "class C end" } else { "" },
        invariant(),
        invariant(),
    )
}

fn permutations<T: Clone>(items: &[T]) -> Vec<Vec<T>> {
    let start_with = |at: usize| {
        let rest = [&items[..at], &items[at + 1..]].concat();
        permutations(&rest).into_iter().map(move |rest| [&items[at..=at], &rest].concat())
    };
    if items.is_empty() { vec![vec![]] } else { (0..items.len()).flat_map(start_with).collect() }
}

fn product<T: Clone>(choices: &[Vec<T>]) -> Vec<Vec<T>> {
    choices.iter().fold(vec![vec![]], |all, own| {
        all.iter()
            .flat_map(|start| {
                own.iter().map(|last| [&start[..], std::slice::from_ref(last)].concat())
            })
            .collect()
    })
}

/// The least description of a diagram under any renaming.
fn description(model: &Model, diagram: &Diagram) -> Vec<String> {
    let describe = |names: Vec<u32>| {
        let link = |link: &Link| {
            let objects =
                Vec::from_iter(link.ends.iter().chain(&link.object).map(|&at| names[at as usize]));
            format!("{} {objects:?} {:?}", link.association, link.qualifiers)
        };
        let mut lines = Vec::from_iter(diagram.all_links().map(|(_, own)| link(own)));
        for (id, object) in diagram.objects() {
            let mut line = format!("#{} {} {:?}", names[id as usize], object.class, object.values);
            for (association, own) in model.associations.iter().enumerate() {
                for end in (0..own.ends.len()).filter(|&end| own.is_ordered_from(end)) {
                    diagram.links(association, end, id, &mut |own, _| {
                        line += &format!(" {end}:{}", link(own))
                    });
                }
            }
            lines.push(line);
        }
        lines.sort();
        lines
    };
    permutations(&Vec::from_iter(0..diagram.size() as u32)).into_iter().map(describe).min().unwrap()
}

/// Nothing, if there are too many.
fn every_diagram(model: &Model, size: usize) -> Option<Vec<Diagram>> {
    let mut all = Vec::new();
    for classes in product(&vec![Vec::from_iter(0..model.classes.len()); size])
        .into_iter()
        .filter(|own| own.is_sorted())
    {
        let of = |class| {
            Vec::from_iter((0..size as u32).filter(|&at| model.is_a(classes[at as usize], class)))
        };
        // For each choice, the links that it adds.
        let mut choices: Vec<Vec<Option<Link>>> = Vec::new();
        for (association, own) in
            model.associations.iter().enumerate().filter(|(_, own)| own.is_stored())
        {
            let keys = product(&vec![
                vec![Value::Bool(false), Value::Bool(true)];
                own.ends[0].qualifiers.len()
            ]);
            let links = |object| {
                let tuples = product(&Vec::from_iter(own.ends.iter().map(|end| of(end.class))));
                let link = |ends: &Vec<u32>, key: &Vec<Value>| Link {
                    association,
                    ends: ends[..].into(),
                    qualifiers: key.clone(),
                    object,
                };
                Vec::from_iter(
                    tuples.iter().flat_map(|ends| keys.iter().map(|key| Some(link(ends, key)))),
                )
            };
            match own.class {
                Some(class) => {
                    choices.extend(of(class).into_iter().map(|object| links(Some(object))))
                }
                None => choices.extend(links(None).into_iter().map(|link| vec![None, link])),
            }
        }
        let is_ordered =
            model.associations.iter().flat_map(|own| &own.ends).any(|end| end.is_ordered);
        if choices.len() > if is_ordered { 6 } else { 9 } {
            return None;
        }
        for links in
            product(&choices).into_iter().map(|links| Vec::from_iter(links.into_iter().flatten()))
        {
            let orders = if is_ordered { permutations(&links) } else { vec![links] };
            for (links, values) in orders.iter().flat_map(|links| {
                product(&vec![vec![0, 1]; of(0).len()]).into_iter().map(move |own| (links, own))
            }) {
                let mut diagram = Diagram::default();
                classes.iter().enumerate().for_each(|(at, &class)| {
                    _ = diagram.create(model, format!("o{at}").into(), class)
                });
                of(0)
                    .into_iter()
                    .zip(values)
                    .for_each(|(object, value)| diagram.set(object, 0, Value::Int(value)));
                let is_simple = links.iter().all(|link| {
                    let is_new = diagram.find(link).is_none();
                    diagram.insert(link.clone());
                    is_new
                });
                all.extend(is_simple.then_some(diagram));
            }
        }
    }
    Some(all)
}

fn agree(text: &str) -> usize {
    let (model, budget) = (model(text), Budget::default());
    let bounds =
        Bounds { domains: [(0, vec![Value::Int(0), Value::Int(1)])].into(), ..Bounds::default() };
    let (finder, mut compared) = (Finder::new(&model, &bounds, &[], &budget), 0);
    for (size, diagrams) in (0..=3).map_while(|size| Some((size, every_diagram(&model, size)?))) {
        let judge = |diagram| Evaluator::new(&model, diagram, &budget).judge_all().unwrap();
        let judged = Vec::from_iter(diagrams.iter().map(|diagram| (diagram, judge(diagram))));
        for broken in [None].into_iter().chain((0..model.rules.len()).map(Some)) {
            let mut goal = Goal::valid(&model);
            broken.into_iter().for_each(|rule| goal.stances[rule] = Stance::Break(Way::Any));
            let wanted = judged.iter().filter(|(_, judgement)| {
                judgement.violations.iter().map(|own| own.rule).eq(broken)
            });
            let wanted =
                BTreeSet::from_iter(wanted.map(|(diagram, _)| {
                    (description(&model, diagram), fingerprint(&model, diagram))
                }));
            let found = instances(&finder, &goal, size as u32);
            let mut found = Vec::from_iter(
                found
                    .iter()
                    .map(|diagram| (description(&model, diagram), fingerprint(&model, diagram))),
            );
            found.sort();
            assert_eq!(
                found,
                Vec::from_iter(wanted),
                "size {size}, breaking {broken:?}, of\n{text}"
            );
            compared += found.len();
        }
    }
    compared
}

#[test]
fn it_finds_just_what_trying_every_diagram_does() {
    let rounds = std::env::var("HEAPWRIGHT_FUZZ").map_or(40, |rounds| rounds.parse().unwrap());
    let compared: usize =
        (0..rounds).map(|seed| agree(&random_model(&mut Pcg64Mcg::seed_from_u64(seed)))).sum();
    assert!(compared > 500, "{compared}");
}
