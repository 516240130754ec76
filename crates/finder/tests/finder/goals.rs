//! Conflicts, classes, samples and large instances.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::ops::ControlFlow;

use heapwright_finder::{Bounds, Finder, Goal, Sampled, fingerprint};
use heapwright_heap::Budget;
use heapwright_ocl::{Evaluator, Value};

use crate::model;

fn conflict(text: &str, size: u32) -> Vec<String> {
    let (model, bounds, budget) = (model(text), Bounds::default(), Budget::default());
    let rules = Finder::new(&model, &bounds, &[], &budget)
        .conflict(&Goal::valid(&model), size..=size)
        .unwrap();
    rules.into_iter().map(|rule| model.rules[rule].name.clone()).collect()
}

#[test]
fn the_conflict_is_the_smallest_and_not_just_a_minimal_one() {
    let text = "class A attributes x : Integer y : Integer z : Integer end constraints context A
        inv a: x < y inv b: y < z inv big: z > 70 inv c: z < x inv small: z < 50";
    assert_eq!(conflict(text, 2), ["big", "small"]);
}

#[test]
fn multiplicities_conflict_where_no_invariant_is_needed() {
    let text = "class A end association R between A[1] role q A[2] role r end constraints context A inv: false";
    assert_eq!(conflict(text, 3), ["R.q", "R.r"]);
}

#[test]
fn each_class_of_values_gets_one_instance() {
    let model = model("class A end association R between A[*] role q A[*] role r end");
    let text = "A.allInstances.r->size()";
    let terms = [model
        .expression(text, heapwright_shape::Span { file: 0, start: 0, end: text.len() as u32 })
        .unwrap()];
    let (bounds, budget, mut links) = (Bounds::default(), Budget::default(), Vec::new());
    let mut each = |diagram: heapwright_ocl::Diagram, values: &[Value]| {
        assert_eq!(values, [Value::Int(diagram.all_links().count() as i32)]);
        links.push(diagram.all_links().count());
        ControlFlow::Continue(())
    };
    Finder::new(&model, &bounds, &terms, &budget)
        .classify(4, &RefCell::default(), &mut each)
        .unwrap();
    links.sort_unstable();
    assert_eq!(links, Vec::from_iter(0..=16));
}

#[test]
fn large_samples_are_valid_distinct_and_repeatable() {
    let text = "class Firm attributes budget : Integer end class Person attributes id : Integer pay : Integer end
        class Project end associationclass Task between Person[1..3] Project[1..2] end
        association Staff between Firm[1] Person[2..*] end association Boss between Person[0..1] role boss Person[*] role team end
        constraints context Firm inv: person.pay->sum() <= budget inv: Firm.allInstances->size() = 2
        context Person inv: Person.allInstances->isUnique(id) inv: pay > 0 inv: boss.isDefined implies boss.firm = firm
        inv: team->closure(team)->excludes(self)";
    let (model, bounds, budget) = (model(text), Bounds::default(), Budget::default());
    let finder = Finder::new(&model, &bounds, &[], &budget);
    let sample = |seed| {
        let mut prints = Vec::new();
        let how = finder.sample((&Goal::valid(&model), 30), (3, seed), &mut |diagram| {
            assert_eq!(diagram.size(), 30);
            assert!(
                Evaluator::new(&model, &diagram, &budget)
                    .judge_all()
                    .unwrap()
                    .violations
                    .is_empty()
            );
            prints.push(fingerprint(&model, &diagram));
            ControlFlow::Continue(())
        });
        assert_eq!((how, BTreeSet::from_iter(&prints).len()), (Ok(Sampled::BySearch), 3));
        prints
    };
    assert_eq!(sample(1), sample(1));
    assert_ne!(sample(1), sample(2));
}
