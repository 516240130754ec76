//! Class models, from the command line.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::project::Project;

const INVARIANTS: [&str; 4] = [
    "experienceIsGreaterThanZero",
    "pilotAndCopilotAreDistinct",
    "seniorFAHasMostExperience",
    "seniorFAIsAmongFAs",
];

fn crew() -> Project {
    Project::copy_of("examples/models")
}

fn lines(project: &Project, line: &str) -> Vec<Value> {
    project
        .run(line)
        .exits(0)
        .stdout
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

#[test]
fn each_invariant_of_the_crew_is_violated_alone_and_check_agrees() {
    let project = crew();
    let mutants =
        lines(&project, "heapwright mutate crew.use --max-size 5 --by spec | tee all.json");
    let alone = BTreeSet::from_iter(mutants.iter().map(|mutant| mutant["class"].as_str().unwrap()));
    assert!(INVARIANTS.iter().all(|name| alone.contains(name)), "{alone:?}");
    project.run("heapwright mutate crew.use --max-size 5 --by spec --emit soil >all.soil").exits(0);
    for file in ["all.json", "all.soil"] {
        let report = project
            .run(&format!("heapwright check crew.use --heap {file} --format json"))
            .exits(1)
            .json();
        let found =
            report["findings"].as_array().unwrap().iter().map(|finding| json!([finding["check"]]));
        assert_eq!(
            Vec::from_iter(found),
            Vec::from_iter(mutants.iter().map(|mutant| mutant["violates"].clone()))
        );
    }
}

#[test]
fn a_number_alone_bounds_every_class() {
    let project = Project::empty();
    project.write("two.use", "model Two\nclass A end\nclass B end\n");
    let report = project.run("heapwright generate two.use --objects 2 --count --format json");
    assert_eq!(report.exits(0).json()["count"], "9");
}

/// A senior attendant without experience, and a pilot who is also the copilot.
#[test]
fn both_of_the_papers_mutations_are_instance_mutants() {
    let mutants = lines(&crew(), "heapwright mutate crew.use --size 5 --by instance");
    let has = |violates: Value, change: &[&str]| {
        mutants.iter().any(|mutant| {
            mutant["violates"] == violates
                && change.iter().all(|part| mutant["changed"].as_str().unwrap().contains(part))
        })
    };
    assert!(has(json!([INVARIANTS[2], INVARIANTS[0]]), &[".experience", "becomes 0"]));
    assert!(has(json!([INVARIANTS[1]]), &["IsPilot(", "becomes ("]));
}

#[test]
fn pairs_are_negated_on_request() {
    let mutants = lines(&crew(), "heapwright mutate crew.use --max-size 5 --by spec --negate 2");
    assert!(
        mutants.len() > 10
            && mutants.iter().all(|mutant| mutant["violates"].as_array().unwrap().len() == 2)
    );
}

#[test]
fn conflicts_and_implied_invariants_are_named() {
    let project = Project::empty();
    let model = "model M class A attributes x : Integer end constraints context A inv adult: x >= 18 inv born: x >= 0 ";
    project.write("my model.use", model);
    let report = project
        .run("heapwright mutate 'my model.use' --max-size 2 --count --format json")
        .exits(0)
        .json();
    assert_eq!(report["implied"], json!([{"check": "born", "by": ["adult"]}]));
    project.write("m.use", &format!("{model} inv child: x < 12"));
    let report =
        project.run("heapwright generate m.use --size 2 --count --format json").exits(1).json();
    assert_eq!(report["conflict"], json!(["adult", "child"]));
    project
        .run("heapwright generate m.use --max-size 2 --count")
        .exits(0)
        .says("meets `adult` and `child` together");
}

#[test]
fn bounds_and_domains_decide_the_count() {
    let count = |options: &str| {
        crew().run(&format!("heapwright generate crew.use {options} --count")).exits(0).stdout
    };
    let classes = "--objects CabinCrew=1,Pilot=2,FlightAttendant=2";
    // With one attendant outside the crew there are 2 * 2, and with both in it 3.
    assert_eq!(count(&format!("{classes} --domain FlightAttendant.experience=0,4,9")), "7\n");
    assert_eq!(count("--size 3 --objects Pilot=3"), "1\n");
}

#[test]
fn a_validator_is_held_to_the_model() {
    let project = crew();
    let mutate = "heapwright mutate crew.use --max-size 5 --source CabinCrew.java --validator";
    project.run(&format!("{mutate} CabinCrew.isValid")).exits(0);
    // The pilot who is replaced is then out of the validator's sight.
    project
        .run("mkdir lax; sed 's/ || pilot == copilot//' CabinCrew.java >lax/CabinCrew.java")
        .exits(0);
    project
        .run(&format!("{} isValid --by instance", mutate.replace("CabinCrew", "lax/CabinCrew")))
        .exits(1)
        .says(INVARIANTS[1]);
    let report = project
        .run(&format!("{mutate} isValidInHaste --format json --emit junit 2>&1 >CrewTest.java"))
        .exits(1)
        .json();
    let found = &report["findings"][0];
    assert_eq!(
        json!([found["kind"], found["check"], found["size"]]),
        json!(["wrongly_accepted", INVARIANTS[0], 4])
    );
    project.reproduce(found["reproducer"].as_str().unwrap()).exits(1);
    assert!(project.junit("CrewTest.java", "CabinCrew.java").1 > 0);
    project.run("sed -i 's/experience >= 0/experience > 0/' CabinCrew.java").exits(0);
    project.reproduce(found["reproducer"].as_str().unwrap()).exits(0);
    assert_eq!(
        project.junit("CrewTest.java", "CabinCrew.java"),
        (report["count"].as_str().unwrap().parse().unwrap(), 0)
    );
}

#[test]
fn validators_of_every_form_are_called_and_their_accidents_are_found() {
    let project = Project::empty();
    project.write("m.use", "model M enum Tone {darkRed, pale} class Item attributes tone : Tone label : String end class Box end
        association In between Box[0..1] Item[0..2] end
        constraints context Item inv lit: tone = #pale implies label <> 'a\"\\\\u' context Box inv few: Box.allInstances->size() < 2");
    project.write("p/V.java", r#"package p; import java.util.*;
        public class V { enum Tone { DARK_RED, PALE } record Item(Tone tone, String label) {} static class Box { private Item[] items; Box(int no) {} }
          static List<String> all(Set<Box> boxes, List<? extends Item> items) { List<String> out = new ArrayList<>();
            if (boxes.size() > 1) out.add("few"); for (Box b : boxes) if (b.items.length > 2) out.add("full");
            for (Item i : items) if (i.tone == Tone.PALE && i.label.equals("a\"\\u")) out.add("lit"); return out; }
          void must(Box b) { if (!all(Set.of(b), List.of(b.items)).isEmpty()) throw new IllegalStateException(); }
          static boolean first(Box b) { return b.items[0] != null; }
          static boolean spins(Box b) { while (b.items.length == 0) { } return true; } }"#);
    let mutate = |name: &str| {
        project.run(&format!(
            "heapwright mutate m.use --max-size 4 --values 1 --source p/V.java --validator {name}"
        ))
    };
    mutate("p.V.all").exits(0);
    mutate("must").exits(0);
    mutate("V.first").exits(1).says("crashes on a valid instance: java.lang.ArrayIndexOutOfBounds");
    mutate("spins --case-timeout 0.1").exits(1).says("does not return on a valid instance");
    mutate("frist").exits(2).says("first");
}

#[test]
fn a_picture_marks_the_violation_and_keeps_text_as_text() {
    let project = Project::empty();
    project.write(
        "m.use",
        "model M class A attributes s : String end constraints context A inv short: s.size() < 3",
    );
    project.write("m.soil", "!create a : A\r\n!set a.s := '<script>'\r\n");
    project.run("heapwright view m.use --heap m.soil -o m.svg && heapwright view m.use --heap m.soil -o m.html").exits(0);
    let picture = project.read("m.svg");
    assert!(
        roxmltree::Document::parse(&picture).is_ok()
            && picture.contains("culprit")
            && picture.contains("short")
    );
    assert!(!project.read("m.html").contains("<script>"));
}

#[test]
fn bad_input_is_refused_with_its_place() {
    let project = crew();
    project
        .run("sed 's/experience > 0/experiense > 0/' crew.use >bad.use; heapwright lint bad.use")
        .exits(2)
        .says("bad.use:42")
        .says("^^^")
        .says("`experience`");
    project.run("echo '!insert (ada, ada) into IsPilot' >>crew.soil; heapwright check crew.use --heap crew.soil").exits(2).says("crew.soil:12").says("takes a `CabinCrew`");
    project
        .run("heapwright generate crew.use --size 2 --classify 'Pilot.allInstances'")
        .exits(2)
        .says("no identity");
    project.run("heapwright generate crew.use --size 2 --objects Pilt=1").exits(2).says("`Pilot`");
    project.run("heapwright test crew.use").exits(2).says("is a class model");
    for deep in ["(".repeat(100_000), "true and ".repeat(100_000), "not ".repeat(100_000)] {
        project.write(
            "deep.use",
            &format!("model M class A end constraints context A inv: {deep} true"),
        );
        project.run("heapwright lint deep.use").exits(2).says("deep");
    }
}

#[test]
fn a_recursion_that_is_too_deep_is_inconclusive() {
    let project = Project::empty();
    project.write("m.use", "model M class A operations f(n : Integer) : Boolean = Set{n}->forAll(i | f(i + 1)) end constraints context A inv: f(0)");
    project
        .run("echo '!create a : A' >m.soil; heapwright check m.use --heap m.soil")
        .exits(3)
        .says("too deep");
}
