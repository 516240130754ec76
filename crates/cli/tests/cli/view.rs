//! `view` on cores of real programs and on snapshots. The page itself is tested in `crates/view`.

use serde_json::Value;

use crate::project::Project;
use crate::sandbox::repository;

/// A project with a core of an example, stopped at a function.
fn example(name: &str, at: &str) -> Project {
    let project = Project::copy_of("examples/heaps");
    project
        .run(&format!("gcc -g {name}.c && heapwright capture -o core --at {at} -- ./a.out"))
        .exits(0);
    project
}

fn structures(which: &str) -> Project {
    let (project, source) = (Project::empty(), repository().join("crates/view/tests/structures.c"));
    let capture = format!("heapwright capture -o core --at ready -- ./a.out {which}");
    project.run(&format!("gcc -g '{}' && {capture}", source.display())).exits(0);
    project
}

fn view(project: &Project, options: &str) -> Value {
    project
        .run(&format!("heapwright view --heap core -o out.svg --format json {options}"))
        .exits(0)
        .json()
}

fn each(report: &Value, list: &str, key: &str) -> Vec<String> {
    let items = report[list].as_array().unwrap().iter();
    items.map(|item| item[key].to_string().trim_matches('"').into()).collect()
}

/// How many elements of the picture have these classes.
fn drawn(project: &Project, classes: &str) -> usize {
    let text = project.read("out.svg");
    let picture = roxmltree::Document::parse(&text).unwrap();
    picture.descendants().filter(|node| node.attribute("class") == Some(classes)).count()
}

#[test]
fn a_tree_with_a_cycle_is_three_segments_and_one_wrong_link() {
    let project = example("compiler", "emit");
    let report = view(&project, "");
    assert_eq!(each(&report, "groups", "title"), ["tree segment"; 3]);
    assert_eq!(each(&report, "marks", "kind"), ["cycle"]);
    assert!(each(&report, "marks", "message")[0].contains(".operand[1] leads back to expr@"));
    let folded: u64 =
        each(&report, "groups", "objects").iter().map(|n| n.parse::<u64>().unwrap()).sum();
    assert_eq!((folded + 2).to_string(), report["count"]);
    assert_eq!((drawn(&project, "group"), drawn(&project, "object")), (3, 2));
    assert_eq!(each(&view(&project, "--shape graph"), "groups", "title"), ["graph"]);
    project
        .run("heapwright view --heap core -o out.dot && dot -Tsvg out.dot")
        .exits(0)
        .says("culprit");
    project
        .run("heapwright view --heap core -o out.svg --unfold 99")
        .exits(0)
        .says("left folded for size");
}

#[test]
fn a_table_unfolds_a_level_at_a_time() {
    let project = example("index", "ready");
    for (depth, groups, objects) in [(0, 1, 1), (1, 5, 2), (2, 15, 17)] {
        let report = view(&project, &format!("--unfold {depth}"));
        assert_eq!(each(&report, "groups", "title"), ["array of lists of trees"]);
        assert_eq!((drawn(&project, "group"), drawn(&project, "object")), (groups, objects));
    }
    assert_eq!(each(&view(&project, "index.shape"), "groups", "title"), ["dictionary"]);
    view(&project, "index.shape --unfold 3");
    assert_eq!(project.read("out.svg").matches(">holds<").count(), 15);
}

#[test]
fn a_predicate_blames_and_a_series_marks_changes() {
    let project = example("index", "finish");
    assert_eq!(each(&view(&project, "index.shape"), "marks", "kind"), ["aliased"]);
    project.run("heapwright capture -o before --at ready -- ./a.out").exits(0);
    project.run("heapwright view --heap before --heap core -o out.svg").exits(0);
    assert!(project.read("out.svg").contains("41 new, 2 changed, 9 gone"));
}

#[test]
fn each_idiom_is_known_and_none_is_a_fault() {
    let project = structures("sound");
    let report = view(&project, "");
    let (titles, sizes) = (each(&report, "groups", "title"), each(&report, "groups", "objects"));
    let mut found: Vec<_> =
        titles.iter().zip(sizes).map(|(title, n)| format!("{title} {n}")).collect();
    found.sort();
    let expected = [
        "DAG 36",
        "doubly linked list 300",
        "doubly linked list 4",
        "doubly linked list 40",
        "intrusive circular doubly linked list 4",
        "intrusive parent-linked tree 31",
        "list 60",
        "parent-linked tree 100",
        "parent-linked tree 40",
        "tree 53",
    ];
    assert_eq!(found, expected);
    assert!(each(&report, "marks", "kind").is_empty());
    assert_eq!(each(&view(&project, "--shape tree --root circuit"), "marks", "kind")[0], "shared");
}

#[test]
fn each_kind_of_damage_is_named() {
    let report = view(&structures("broken"), "");
    assert_eq!(each(&report, "marks", "kind"), ["dangling", "back link", "shared"]);
}

#[test]
fn patterns_nest_and_report_what_they_share() {
    let project = Project::empty();
    let source = "#include <stdlib.h>
        struct item { long id; struct item *next; };
        struct bag { struct item *first; };
        struct shop { struct bag *bags[2]; } shop;
        void ready(void) {}
        int main(void) {
            struct item *tail = calloc(1, sizeof *tail);
            for (int i = 0; i < 2; i++) {
                shop.bags[i] = calloc(1, sizeof(struct bag));
                shop.bags[i]->first = calloc(1, sizeof *tail);
                shop.bags[i]->first->next = tail;
            }
            ready();
        }";
    project.write("shop.c", source);
    project.run("gcc -g shop.c && heapwright capture -o core --at ready -- ./a.out").exits(0);
    project.write(
        "apart.shape",
        "pattern all from *shop = bags[*].first.next?;\npattern one from *bag = first;",
    );
    let report = view(&project, "apart.shape --root shop --shape dag --unfold 1");
    assert_eq!(each(&report, "groups", "title"), ["all"]);
    assert!(each(&report, "marks", "kind").is_empty());
    assert_eq!(project.read("out.svg").matches(">one<").count(), 2);
    project.write("shared.shape", "pattern one from *bag = first.next*;");
    let messages = each(&view(&project, "shared.shape --shape dag"), "marks", "message");
    assert!(messages.len() == 1 && messages[0].contains("is in the `one` of bag@"), "{messages:?}");
}

#[test]
fn text_from_the_heap_stays_text() {
    let project = structures("text");
    view(&project, "--root note --unfold 9");
    assert_eq!(drawn(&project, "object"), 2);
    assert!(project.read("out.svg").contains("&lt;/script&gt;&lt;img"));
    let dot = "heapwright view --heap core --root note --unfold 9 -o out.dot && dot -Tsvg out.dot";
    project.run(dot).exits(0).says("&lt;/script&gt;").says("\\N &lt;/td&gt;");
    project.run("cp core '<b>core' && heapwright view --heap '<b>core' -o out.html").exits(0);
    assert!(
        !project.read("out.html").contains("<b>") && !project.read("out.html").contains("<img")
    );
}

#[test]
fn every_mutant_can_be_viewed() {
    let project = Project::copy_of("examples/rbtree");
    project.run("heapwright mutate rbtree.shape --max-size 2 > all.json").exits(0);
    project.run("heapwright view rbtree.shape --heap all.json -o all.html").exits(0);
    project.run("heapwright generate rbtree.shape --size 3 | tail -n 1 > core").exits(0);
    assert_eq!(each(&view(&project, "rbtree.shape"), "groups", "title"), ["rbtree"]);
}

#[test]
fn a_broken_ring_is_judged_once() {
    let project = Project::copy_of("examples/circular-list");
    let mutants = "heapwright mutate circular-list.shape --max-size 2 > all.json";
    project.run(&format!("{mutants} && grep back_link all.json | tail -n 1 > core")).exits(0);
    assert_eq!(each(&view(&project, "circular-list.shape"), "marks", "kind"), ["back_link"]);
}

#[test]
fn bad_usage_writes_nothing() {
    let project = example("index", "ready");
    project.run("heapwright view --heap core -o out.png").exits(2).says(".html, .svg or .dot");
    project.run("heapwright view -o out.html").exits(2).says("--heap");
    project.run("heapwright view --heap core --root wrds -o out.html").exits(2).says("words");
    project.run("heapwright view --heap core --timeout 0 -o out.html").exits(3);
    assert!(!project.path("out.html").exists());
}

#[test]
fn gdb_has_the_command() {
    let project = example("compiler", "emit");
    let gdb = "gdb -nx -batch -x hw.py -ex 'break emit' -ex run -ex 'heapwright view -o gdb.html'";
    project
        .run(&format!("heapwright gdb-script > hw.py && {gdb} ./a.out"))
        .exits(0)
        .says("leads back");
    assert!(project.path("gdb.html").exists());
}
