//! Diagrams survive being written, and rules name the objects that violate them.

use heapwright_heap::Budget;
use heapwright_ocl::{Evaluator, World, snapshot, soil};

use crate::{SCRIPT, built, school};

#[test]
fn a_diagram_is_read_back_from_its_script_and_its_snapshot() {
    let (model, budget, folder) = (school(), Budget::default(), tempfile::tempdir().unwrap());
    let diagram = built(&model, &budget, SCRIPT).diagram;
    let (script, json) = (soil::write(&model, &diagram), snapshot::write(&model, &diagram));
    for text in [format!("{script}reset\n{script}"), format!("{json}\n{json:#}")] {
        std::fs::write(folder.path().join("saved"), text).unwrap();
        let read =
            soil::read(&model, &folder.path().join("saved"), &mut model.sources.clone(), &budget)
                .unwrap();
        assert_eq!(
            Vec::from_iter(read.diagrams.iter().map(|own| soil::write(&model, own))),
            [script.clone(), script.clone()]
        );
    }
}

#[test]
fn each_kind_of_rule_names_who_violates_it() {
    let (model, budget) = (school(), Budget::default());
    let cases = [
        ("", ""),
        ("!al.name := ''", "named: al"),
        ("!al.name := null", "named: al"),
        ("!al.name := 'Kim'", "distinct: al kim"),
        ("!kim.age := 17", "someone:"),
        ("!insert (al, zoe) into Mentors", "Mentors.mentor: zoe"),
        ("!insert (hall{3}, al) into Seats", "Seats.seated: hall"),
        ("!insert (hall{4}, al) into Seats", ""),
        ("!insert (kim, maths, hall) into Lessons", "Lessons.place: kim"),
        ("!insert (lab, hall) into Holds", "Holds.acyclic: hall lab"),
        ("!insert (al, zoe) into Mentors\n!destroy al", ""),
    ];
    for (change, wanted) in cases {
        let diagram = built(&model, &budget, &format!("{SCRIPT}{change}")).diagram;
        let violations = Evaluator::new(&model, &diagram, &budget).judge_all().unwrap().violations;
        let said = violations.iter().map(|found| {
            let objects = found.objects.iter().map(|&object| format!(" {}", diagram.name(object)));
            format!("{}:{}", model.rules[found.rule].name, String::from_iter(objects))
        });
        assert_eq!(String::from_iter(said), wanted, "{change}");
    }
}

#[test]
fn an_object_takes_its_links_and_their_objects_with_it() {
    let (model, budget) = (school(), Budget::default());
    let shell = built(&model, &budget, &format!("{SCRIPT}!destroy maths"));
    assert_eq!(
        crate::answer(&model, &shell, "Takes.allInstances->size() + kim.place->size()"),
        "0 : Integer"
    );
}
